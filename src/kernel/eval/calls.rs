//! Calls of the user's definitions.
//!
//! Recursion is memoised, which also lets it go deeper than the stack: a call that would overflow is handed to the
//! outermost recursive call, which makes it first and then starts again.

use std::hash::BuildHasher;
use std::sync::Arc;

use super::memo::{Arguments, Remembered, weight};
use super::{Evaluator, Nesting};
use crate::budget::Halt;
use crate::tree::{Calling, Expr, Function};
use crate::value::{Cause, Failure, Res, Transition, Value};

/// The stack of every thread that evaluates claims.
pub const STACK_BYTES: usize = 64 << 20;
/// The summed heights of the recursive calls on one stack.
pub const STACK_HEIGHT: usize = 24_000;
/// Stacks' worth of calls that may be waiting, if they bring the arguments no nearer to zero and so may be endless. That is
/// about a million calls of a short definition.
const MAX_CLIMBS: usize = 400;
/// The same while the arguments shrink. A resumed run or a sample may start such a descent cold, where a run from the first
/// case would find everything remembered. So it gets more, and is never an error.
const MAX_DESCENT: usize = 40_000;

/// Runs `work` on a stack that deep recursion and the deepest nesting allowed cannot overflow.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        let outcome = thread.expect("one thread can be started").join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn magnitude(arguments: &[Value]) -> u64 {
    arguments
        .iter()
        .map(|argument| argument.as_i64().map_or(weight(argument), i64::unsigned_abs))
        .fold(0, u64::saturating_add)
}

impl Evaluator<'_> {
    pub(super) fn call(&mut self, index: usize, arguments: &[Expr]) -> Res {
        let frame = self.stack.len();
        let outcome = self.push_values(arguments).and_then(|()| self.call_at(index, frame));
        self.stack.truncate(frame);
        outcome
    }

    fn push_values(&mut self, arguments: &[Expr]) -> Res<()> {
        for argument in arguments {
            let value = self.lazy(argument)?;
            self.stack.push(value);
        }
        Ok(())
    }

    pub fn apply(&mut self, index: usize, arguments: &[Value]) -> Res {
        let frame = self.stack.len();
        self.stack.extend_from_slice(arguments);
        let outcome = self.call_at(index, frame);
        self.stack.truncate(frame);
        outcome
    }

    /// The arguments are on the stack from `frame` on.
    fn call_at(&mut self, index: usize, frame: usize) -> Res {
        let function = &self.context.program.functions[index];
        match (function.calling, self.nesting) {
            // Where loops leave evidence, it must not depend on what happens to be remembered.
            (Calling::Direct, _) | (Calling::Remembered, Nesting::Outside { .. }) => self.enter(function, frame),
            (Calling::Recursive, _) if !self.recursing => {
                self.recursing = true;
                let outcome = self.outermost_call(index, self.stack[frame..].to_vec());
                self.recursing = false;
                outcome
            }
            _ => self.remembered(index, frame),
        }
    }

    fn outermost_call(&mut self, index: usize, arguments: Vec<Value>) -> Res {
        let mut waiting = vec![(index, arguments)];
        let mut climbs = 0;
        loop {
            let (index, arguments) = &waiting[waiting.len() - 1];
            match self.apply(*index, arguments) {
                Ok(value) if waiting.len() == 1 => return Ok(value),
                Ok(_) => {
                    waiting.pop();
                    climbs = climbs.min(waiting.len());
                }
                Err(failure) => match *failure.0 {
                    Cause::Deep(..) if waiting.len() == MAX_DESCENT => {
                        return Err(Halt::TooLarge(
                            "a recursion is deeper than the limit of about 100 million calls".into(),
                        )
                        .into());
                    }
                    Cause::Deep(index, deeper)
                        if climbs < MAX_CLIMBS && !waiting.iter().any(|call| call.0 == index && call.1 == deeper) =>
                    {
                        climbs += usize::from(magnitude(&deeper) >= magnitude(arguments));
                        waiting.push((index, deeper));
                    }
                    Cause::Deep(index, _) => {
                        let functions = &self.context.program.functions;
                        let endless = format!(
                            "the recursion of `{}` is endless, or deeper than the limit of about a million calls",
                            functions[index].name
                        );
                        return Err(Failure::from(endless)
                            .at(&functions[index].clauses[functions[index].clauses.len() - 1].span)
                            .within(|| spell(&functions[waiting[0].0], &waiting[0].1)));
                    }
                    cause => return Err(Failure(Box::new(cause))),
                },
            }
        }
    }

    fn remembered(&mut self, index: usize, frame: usize) -> Res {
        let function = &self.context.program.functions[index];
        let size = self.stack[frame..].iter().map(weight).sum::<u64>();
        self.meter.tick(4 + size / 8)?;
        let key = self.context.hasher.hash_one((index, &self.stack[frame..]));
        let known = self.memo.table(key).get(key, index, &self.stack[frame..]);
        if let Some(Remembered { value, notes }) = known {
            notes.inspect(|notes| self.notes.merge(notes));
            return Ok(value);
        }
        let arguments = Arguments::from(&self.stack[frame..]);
        if function.calling == Calling::Recursive && self.height > STACK_HEIGHT {
            return Err(Failure(Box::new(Cause::Deep(index, self.stack[frame..].into()))));
        }
        // Large arguments count as depth, so that endless recursion on a growing list ends soon too.
        let height = function.height + 3 + (size as usize / 16).min(STACK_HEIGHT / 8);
        let nesting = if function.calling == Calling::Constant {
            Nesting::TOP
        } else {
            Nesting::Inside
        };
        let outer_notes = std::mem::take(&mut self.notes);
        let outer_nesting = std::mem::replace(&mut self.nesting, nesting);
        self.height += height;
        let outcome = self.enter(function, frame);
        self.height -= height;
        self.nesting = outer_nesting;
        let notes = std::mem::replace(&mut self.notes, outer_notes);
        let notes = (!notes.is_empty())
            .then(|| Arc::new(notes))
            .inspect(|notes| self.notes.merge(notes));
        let value = outcome?;
        self.meter.tick(12)?;
        let result = Remembered {
            value: value.clone(),
            notes,
        };
        self.memo
            .table(key)
            .put(key, index, arguments, result, self.meter.budget().memory_limit());
        Ok(value)
    }

    fn enter(&mut self, function: &Function, frame: usize) -> Res {
        let arity = function.parameters.len();
        let Some(clause) = function.clause_for(&self.stack[frame..]) else {
            return Err(format!("no clause matches {}", spell(function, &self.stack[frame..])).into());
        };
        self.stack.resize(frame + clause.slots, Value::Int(0));
        let outer = std::mem::replace(&mut self.base, frame);
        let outcome = self.lazy(&clause.body);
        self.base = outer;
        outcome.map_err(|failure| failure.within(|| spell(function, &self.stack[frame..frame + arity])))
    }
}

fn spell(function: &Function, arguments: &[Value]) -> String {
    Transition::label(&function.name, arguments)
}
