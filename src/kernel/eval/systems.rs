//! The states of a user's system.

use std::fmt::{self, Formatter};
use std::mem::{replace, take};
use std::sync::Arc;

use super::calls::STACK_HEIGHT;
use super::{Bounds, Evaluator, Nesting, Plain};
use crate::source::brief;
use crate::tree::System;
use crate::value::{Failure, Host, Instance, MoveVisitor, Res, State, StateQuestion, StateSpace, Value, join};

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
        require_within_bounds(&state.instance.names[field], &self.bounds[field], &value)?;
        let mut fields = state.fields.clone();
        fields[field] = value;
        Ok(state.with_fields(fields))
    }

    fn spell(&self, state: &State, f: &mut Formatter) -> fmt::Result {
        let instance = &state.instance;
        join(f, &format!("{}(", instance.name), &instance.arguments, ")")?;
        for (field, value) in state.fields.iter().enumerate() {
            if *value != self.start[field] {
                write!(
                    f,
                    " with {}: {}",
                    instance.names[field],
                    self.bounds[field].spell(value)
                )?;
            }
        }
        Ok(())
    }

    fn distance(&self, host: &mut dyn Host, from: &Arc<State>, to: &Arc<State>) -> Res {
        host.explore(&StateQuestion::Distance {
            from: from.clone(),
            to: to.clone(),
        })
    }
}

impl<'a> Evaluator<'a> {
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
                let declared = evaluator.bounds(&field.declared, &bounds)?;
                let value = evaluator.value(&field.initial)?;
                require_within_bounds(&field.name, &declared, &value)
                    .map_err(|failure| failure.at(&field.initial.span))?;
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

    /// The system whose state this is, unless it comes with the library.
    pub fn system_of(&self, state: &State) -> Option<&'a System> {
        state
            .space_as()
            .map(|written: &WrittenSystem| &self.context.program.systems[written.index])
    }
}

pub(super) fn require_within_bounds(name: &str, bounds: &Bounds, value: &Value) -> Res<()> {
    if bounds.admits(value) {
        Ok(())
    } else {
        Err(format!("`{name}` would be {}, outside its declared type {bounds}", brief(value)).into())
    }
}
