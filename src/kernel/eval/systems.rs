//! The states and moves of a user's system.

use std::fmt::{self, Formatter};
use std::mem::{replace, take};
use std::sync::Arc;

use super::calls::STACK_HEIGHT;
use super::memo::weight;
use super::operations::offset;
use super::{Bounds, Evaluator, Nesting, Plain};
use crate::budget::Halt;
use crate::source::brief;
use crate::tree::{Declared, Expr, Move};
use crate::value::number::integer;
use crate::value::{
    Failure, Host, Instance, Method, MoveVisitor, Res, State, StateQuestion, StateSpace, Transition, Value, join, state,
};

/// The summed height that each level of systems within systems counts for.
const SYSTEM_HEIGHT: usize = 200;

/// The state space of a `system` called with particular arguments.
#[derive(Debug)]
pub struct WrittenSystem {
    /// Its place among the program's systems.
    pub index: usize,
    pub bounds: Vec<Bounds>,
    pub start: Vec<Value>,
}

impl StateSpace for WrittenSystem {
    fn each_move(&self, host: &mut dyn Host, from: &State, visit: &mut MoveVisitor) -> Res<()> {
        host.moves_of_system(self.index, from, visit)
    }

    fn with_field(&self, state: &State, field: usize, value: Value) -> Res<State> {
        admit(&state.instance.names[field], &self.bounds[field], &value)?;
        let mut fields = state.fields.clone();
        fields[field] = value;
        Ok(state.with_fields(fields))
    }

    fn spell(&self, state: &State, f: &mut Formatter) -> fmt::Result {
        let instance = &state.instance;
        join(f, &format!("{}(", instance.name), &instance.arguments, ")")?;
        for ((name, start), value) in instance.names.iter().zip(&self.start).zip(&state.fields) {
            if value != start {
                write!(f, " with {name}: {value}")?;
            }
        }
        Ok(())
    }

    fn layers(&self, host: &mut dyn Host, start: &Arc<State>, depth: Option<u64>, _: Method) -> Res {
        host.explore(&StateQuestion::Layers {
            start: start.clone(),
            depth,
        })
    }

    fn count(&self, host: &mut dyn Host, start: &Arc<State>, depth: Option<u64>) -> Res {
        host.count_by_layers(start, depth)
    }

    fn connects(&self, host: &mut dyn Host, from: &Arc<State>, to: &Arc<State>) -> Res<bool> {
        Ok(self.distance(host, from, to)? != Value::Infinity)
    }

    fn distance(&self, host: &mut dyn Host, from: &Arc<State>, to: &Arc<State>) -> Res {
        host.explore(&StateQuestion::Distance {
            from: from.clone(),
            to: to.clone(),
        })
    }

    fn path(&self, host: &mut dyn Host, from: &Arc<State>, to: &Arc<State>) -> Res {
        host.explore(&StateQuestion::Path {
            from: from.clone(),
            to: to.clone(),
        })
    }
}

impl Evaluator<'_> {
    /// Evaluates part of a system in a frame of its own, by the plain rules, so that it means the same to every engine.
    pub fn in_system<T>(&mut self, index: usize, given: &[&[Value]], work: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        let system = &self.context.program.systems[index];
        if self.height > STACK_HEIGHT + 20 * SYSTEM_HEIGHT {
            return Err(format!("the system `{}` depends on itself without end", system.name).into());
        }
        let frame = self.stack.len();
        given.iter().for_each(|values| self.stack.extend_from_slice(values));
        self.stack.resize(frame + system.slots, Value::Int(0));

        let base = replace(&mut self.base, frame);
        let oracle = replace(&mut self.oracle, &Plain);
        let memo = replace(&mut self.memo, &*self.context.system_memo);
        let nesting = replace(&mut self.nesting, Nesting::Inside);
        let recursing = replace(&mut self.recursing, false);
        let notes = take(&mut self.notes);
        self.height += SYSTEM_HEIGHT;

        let outcome = work(self);
        let rests_on_more = !self.notes.is_empty();

        self.height -= SYSTEM_HEIGHT;
        self.notes = notes;
        self.recursing = recursing;
        self.nesting = nesting;
        self.memo = memo;
        self.oracle = oracle;
        self.base = base;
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
        let mut bounds = Vec::new();
        let mut start = Vec::new();
        self.in_system(index, &[&arguments], |evaluator| {
            for field in &system.fields {
                let declared = evaluator.bounds(&field.declared)?;
                let value = evaluator.value(&field.initial)?;
                admit(&field.name, &declared, &value).map_err(|failure| failure.at(&field.initial.span))?;
                evaluator.stack[evaluator.base + arguments.len() + start.len()] = value.clone();
                bounds.push(declared);
                start.push(value);
            }
            Ok(())
        })?;
        let names = system.fields.iter().map(|field| field.name.to_string()).collect();
        let space = Box::new(WrittenSystem {
            index,
            bounds,
            start: start.clone(),
        });
        let instance = Instance {
            name: system.name.to_string(),
            arguments,
            names,
            space,
        };
        Ok(State {
            instance: Arc::new(instance),
            fields: start,
        }
        .into())
    }

    fn bounds(&mut self, declared: &Declared) -> Res<Bounds> {
        let mut whole = |expr: &Expr| -> Res<Value> {
            Ok(integer(&self.value(expr)?)
                .map_err(|error| Failure::from(error).at(&expr.span))?
                .into())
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

    /// Visits the moves that are possible, in the order written.
    pub(super) fn each_move(&mut self, index: usize, from: &State, visit: &mut MoveVisitor) -> Res<()> {
        let moves = &self.context.program.systems[index].moves;
        self.in_system(index, &[&from.instance.arguments, &from.fields], |evaluator| {
            for transition in moves {
                for case in evaluator.value(&transition.cases)?.items() {
                    let parameters = case.items()[0].items();
                    let assignments = &case.items()[1..];
                    evaluator
                        .meter
                        .tick(20 + from.fields.iter().map(weight).sum::<u64>() / 2)?;
                    let blame = |failure: Failure| {
                        failure
                            .at(&transition.cases.span)
                            .within(|| Transition::label(&transition.name, parameters))
                    };
                    visit(
                        &transition.name,
                        parameters,
                        apply(from, transition, assignments).map_err(blame)?.into(),
                    );
                }
            }
            Ok(())
        })
    }

    /// For each step of a path, the first move that makes it.
    pub fn move_names(&mut self, path: &[Value]) -> Res<Vec<String>> {
        let name = |step: &[Value]| {
            let transition = self
                .host()
                .transitions(state(&step[0]))?
                .into_iter()
                .find(|transition| transition.to == step[1]);
            transition
                .map(|transition| transition.name)
                .ok_or_else(|| Halt::Io("an engine gave a path that the rules refuse; try --fresh".into()).into())
        };
        path.windows(2).map(name).collect()
    }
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
    let WrittenSystem { bounds, .. } = from.space_as().expect("only a written system has moves to apply");
    let instance = &from.instance;
    let mut fields = from.fields.clone();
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
        .try_for_each(|&target| admit(&instance.names[target], &bounds[target], &fields[target]))?;
    Ok(from.with_fields(fields))
}

fn replaced(whole: &Value, indices: &[Value], value: &Value) -> Res {
    let Some((index, deeper)) = indices.split_first() else {
        return Ok(value.clone());
    };
    let mut items = whole.items().to_vec();
    let at = offset(index, items.len())?;
    items[at] = replaced(&items[at], deeper, value)?;
    Ok(if let Value::Tuple(_) = whole {
        Value::tuple(items)
    } else {
        Value::list(items)
    })
}
