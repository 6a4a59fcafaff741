//! The states and moves of a user's system.

use std::sync::Arc;

use super::{Evaluator, Failure, Nesting, Res, STACK_HEIGHT};
use crate::budget::Halt;
use crate::lang::graph::state;
use crate::lang::oracle::Plain;
use crate::lang::source::brief;
use crate::lang::tree::{Declared, Expr, Move};
use crate::rules::sliding;
use crate::value::number::integer;
use crate::value::{Bounds, Instance, State, SystemId, Value};

/// One move from a state.
pub struct Transition {
    /// As a trace shows it: `shift(1, 3)`.
    pub name: String,
    pub to: Value,
}

impl Evaluator<'_> {
    /// Evaluates part of a system in a frame of its own, by the plain rules, so that it means the same to every engine.
    pub fn in_system<T>(&mut self, index: usize, given: &[&[Value]], work: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        let system = &self.context.program.systems[index];
        const HEIGHT: usize = 200;
        if self.height > STACK_HEIGHT + 20 * HEIGHT {
            return Err(format!("the system `{}` depends on itself without end", system.name).into());
        }
        let frame = self.stack.len();
        given.iter().for_each(|values| self.stack.extend_from_slice(values));
        self.stack.resize(frame + system.slots, Value::Int(0));
        let outer = (self.base, self.oracle, self.memo, self.nesting, self.recursing, std::mem::take(&mut self.notes));
        (self.base, self.oracle, self.memo, self.nesting, self.recursing) =
            (frame, &Plain, &self.context.system_memo, Nesting::Inside, false);
        self.height += HEIGHT;
        let outcome = work(self);
        self.height -= HEIGHT;
        let rests_on_more = !self.notes.is_empty();
        (self.base, self.oracle, self.memo, self.nesting, self.recursing, self.notes) = outer;
        self.stack.truncate(frame);
        if rests_on_more {
            return Err(Failure::from(
                "a system may not read a b-file or rest on a probable prime: pass the value in as an argument"
                    .to_string(),
            )
            .at(&system.span));
        }
        outcome
    }

    pub fn start(&mut self, index: usize, arguments: Vec<Value>) -> Res {
        let system = &self.context.program.systems[index];
        let (mut bounds, mut start) = (Vec::new(), Vec::new());
        self.in_system(index, &[&arguments], |evaluator| {
            for field in &system.fields {
                let (declared, value) = (evaluator.bounds(&field.declared)?, evaluator.value(&field.initial)?);
                admit(&field.name, &declared, &value).map_err(|failure| failure.at(&field.initial.span))?;
                evaluator.stack[evaluator.base + arguments.len() + start.len()] = value.clone();
                bounds.push(declared);
                start.push(value);
            }
            Ok(())
        })?;
        let names = system.fields.iter().map(|field| field.name.to_string()).collect();
        let instance = Instance {
            system: SystemId::User(index),
            name: system.name.to_string(),
            arguments,
            names,
            bounds,
            start: start.clone(),
        };
        Ok(State { instance: Arc::new(instance), fields: start }.into())
    }

    fn bounds(&mut self, declared: &Declared) -> Res<Bounds> {
        let mut whole = |expr: &Expr| -> Res<Value> {
            Ok(integer(&self.value(expr)?).map_err(|error| Failure::from(error).at(&expr.span))?.into())
        };
        let length = |value: Value, expr: &Expr| {
            value
                .as_u64()
                .map(|length| length as usize)
                .ok_or_else(|| Failure::from(format!("{value} is not a length")).at(&expr.span))
        };
        Ok(match declared {
            Declared::Range(low, high) => Bounds::Range(whole(low)?, whole(high)?),
            Declared::Bool => Bounds::Bool,
            Declared::Int => Bounds::Int,
            Declared::Perm(size) => Bounds::Perm(length(whole(size)?, size)?),
            Declared::Array(item, size) => {
                let size = length(whole(size)?, size)?;
                Bounds::Array(Box::new(self.bounds(item)?), size)
            }
            Declared::Tuple(parts) => Bounds::Tuple(parts.iter().map(|part| self.bounds(part)).collect::<Res<_>>()?),
            Declared::Set(item) => Bounds::Set(Box::new(self.bounds(item)?)),
        })
    }

    /// Calls `found` with each move that is possible, in the order written: its name, its parameters and its result.
    fn each_move(&mut self, from: &State, mut found: impl FnMut(&str, &[Value], Value)) -> Res<()> {
        let SystemId::User(index) = from.instance.system else {
            let board = from.as_board().expect("the one built-in system has boards");
            self.meter.tick(20 + 2 * board.tiles.len() as u64)?;
            for next in sliding::slides(&board) {
                found("slide", &[next.tiles[board.blank()].into()], from.with_board(&next).into());
            }
            return Ok(());
        };
        let moves = &self.context.program.systems[index].moves;
        self.in_system(index, &[&from.instance.arguments, &from.fields], |evaluator| {
            for transition in moves {
                for case in evaluator.value(&transition.cases)?.items() {
                    let (parameters, assignments) = (case.items()[0].items(), &case.items()[1..]);
                    evaluator.meter.tick(20 + from.fields.iter().map(super::memo::weight).sum::<u64>() / 2)?;
                    let blame = |failure: Failure| {
                        failure.at(&transition.cases.span).within(|| spell(&transition.name, parameters))
                    };
                    found(&transition.name, parameters, apply(from, transition, assignments).map_err(blame)?.into());
                }
            }
            Ok(())
        })
    }

    /// Ascending, without repeats.
    pub fn successors(&mut self, from: &State) -> Res<Vec<Value>> {
        let mut successors = Vec::new();
        self.each_move(from, |_, _, to| successors.push(to))?;
        successors.sort_unstable();
        successors.dedup();
        Ok(successors)
    }

    pub fn transitions(&mut self, from: &State) -> Res<Vec<Transition>> {
        let mut transitions = Vec::new();
        self.each_move(from, |name, parameters, to| {
            transitions.push(Transition { name: spell(name, parameters), to })
        })?;
        Ok(transitions)
    }

    /// For each step of a path, the first move that makes it.
    pub fn move_names(&mut self, path: &[Value]) -> Res<Vec<String>> {
        let name = |step: &[Value]| {
            let transition = self.transitions(state(&step[0]))?.into_iter().find(|transition| transition.to == step[1]);
            transition
                .map(|transition| transition.name)
                .ok_or_else(|| Halt::Io("an engine gave a path that the rules refuse; try --fresh".into()).into())
        };
        path.windows(2).map(name).collect()
    }

    pub(super) fn with_field(&mut self, state: &State, index: usize, value: Value) -> Res {
        let instance = &state.instance;
        if let Some(mut board) = state.as_board() {
            if index != 0 {
                return Err("the blank follows from the tiles: change `tiles`".to_string().into());
            }
            board.tiles = crate::lang::builtins::states::tiles(value.items(), board.tiles.len())?;
            return Ok(state.with_board(&board).into());
        }
        admit(&instance.names[index], &instance.bounds[index], &value)?;
        let mut fields = state.fields.clone();
        fields[index] = value;
        Ok(state.with_fields(fields).into())
    }
}

fn spell(name: &str, parameters: &[Value]) -> String {
    if parameters.is_empty() { name.into() } else { format!("{name}{}", Value::Tuple(parameters.into())) }
}

fn admit(name: &str, bounds: &Bounds, value: &Value) -> Res<()> {
    if bounds.admits(value) {
        Ok(())
    } else {
        Err(format!("`{name}` would be {}, outside its declared type {bounds}", brief(value)).into())
    }
}

/// Makes a move's assignments together. Each is a tuple of indices and then a value.
fn apply(from: &State, transition: &Move, assignments: &[Value]) -> Res<State> {
    let (mut fields, instance) = (from.fields.clone(), &from.instance);
    let parts = |i: usize| assignments[i].items().split_last().expect("an assignment has a value");
    for (i, &target) in transition.targets.iter().enumerate() {
        let (value, indices) = parts(i);
        if (0..i).any(|j| transition.targets[j] == target && parts(j).1.iter().zip(indices).all(|(a, b)| a == b)) {
            let place: String = indices.iter().map(|index| format!("[{index}]")).collect();
            return Err(format!("`{}{place}` is assigned twice in one move", instance.names[target]).into());
        }
        fields[target] = replaced(&fields[target], indices, value)?;
    }
    transition
        .targets
        .iter()
        .try_for_each(|&target| admit(&instance.names[target], &instance.bounds[target], &fields[target]))?;
    Ok(from.with_fields(fields))
}

fn replaced(whole: &Value, indices: &[Value], value: &Value) -> Res {
    let Some((index, deeper)) = indices.split_first() else { return Ok(value.clone()) };
    let mut items = whole.items().to_vec();
    let at = super::offset(index, items.len())?;
    items[at] = replaced(&items[at], deeper, value)?;
    Ok(if let Value::Tuple(_) = whole { Value::tuple(items) } else { Value::list(items) })
}
