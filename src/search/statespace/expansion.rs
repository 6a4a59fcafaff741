//! The successors of packed states, by compiled moves where those suffice.

use std::sync::Arc;

use kernel::budget::{Budget, Halt};
use kernel::eval::{Context, Evaluator, Nesting, Plain};
use kernel::tree::Program;
use kernel::value::{Failure, State, state};

use crate::jit::{CompiledMoves, IdleMoves, Mover};
use crate::packed::KeyLayout;

/// Why the packed search gave no answer.
pub enum NoAnswer {
    Halted(Halt),
    /// A move from this state is an error.
    Failed(State),
    /// Something needs the plain search after all.
    Outgrown,
    Cycle,
}

impl NoAnswer {
    pub fn halt(&self) -> Option<&Halt> {
        if let Self::Halted(halt) = self {
            Some(halt)
        } else {
            None
        }
    }
}

impl From<Halt> for NoAnswer {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

/// A system with its layout and compiled moves.
pub struct Packed {
    pub layout: Arc<KeyLayout>,
    pub moves: CompiledMoves,
}

impl Packed {
    pub fn new(program: &Program, like: &State, idle_moves: IdleMoves) -> Result<Self, String> {
        let layout = Arc::new(KeyLayout::new(like)?);
        Ok(Self {
            moves: CompiledMoves::new(program, &layout, idle_moves)?,
            layout,
        })
    }

    pub fn with_mover<T>(
        &self,
        evaluator: &mut Evaluator,
        work: impl FnOnce(&mut Mover) -> Result<T, NoAnswer>,
    ) -> Result<T, NoAnswer> {
        self.moves
            .with_mover(evaluator, &self.layout, |mover| Ok(work(mover)))
            .unwrap_or(Err(NoAnswer::Outgrown))
    }

    /// Gives `found` the successors of some states, of up to `step` of them at a time, with the place of the first.
    /// A halt is the outer error, as a round wants it.
    pub fn expand_all<const W: usize>(
        &self,
        context: &Context,
        budget: &Budget,
        states: &[[u64; W]],
        step: usize,
        mut found: impl FnMut(usize, &[[u64; W]]),
    ) -> Result<Result<(), NoAnswer>, Halt> {
        let evaluator = &mut Evaluator::in_frame(context, &Plain, budget, Vec::new(), Nesting::Inside);
        let outcome = self.with_mover(evaluator, |mover| {
            let mut at = 0;
            while at < states.len() {
                let end = states.len().min(at + step);
                at += self.expand(mover, &states[at..end], |successors| found(at, successors))?;
            }
            Ok(())
        });
        if let Err(NoAnswer::Halted(halt)) = outcome {
            Err(halt)
        } else {
            Ok(outcome)
        }
    }

    /// Gives `found` the successors of one or more of these states, and says of how many.
    pub fn expand<const W: usize>(
        &self,
        mover: &mut Mover,
        states: &[[u64; W]],
        found: impl FnOnce(&[[u64; W]]),
    ) -> Result<usize, NoAnswer> {
        let no_answer = |failure: Failure| {
            failure
                .halt()
                .cloned()
                .map_or_else(|| NoAnswer::Failed(self.layout.unpack(&states[0])), NoAnswer::Halted)
        };
        if let (done @ 1.., successors) = mover.expand(states).map_err(no_answer)? {
            found(successors);
            return Ok(done);
        }
        let successors = mover
            .evaluator()
            .host()
            .successors(&self.layout.unpack(&states[0]))
            .map_err(no_answer)?;
        found(
            &successors
                .iter()
                .map(|next| self.layout.pack(state(next)))
                .collect::<Option<Vec<_>>>()
                .ok_or(NoAnswer::Outgrown)?,
        );
        Ok(1)
    }
}
