//! Running a statement through its cases. The search and the checker both do it this way.

use std::ops::ControlFlow;

use dashu_int::IBig;

use super::domain::integers;
use super::eval::{Evaluator, Failure, Flow, Nesting, Notes, Res, Total, stop_if};
use super::tree::{Expr, Fold, Form, Op, Reducer};
use crate::budget::Halt;
use crate::value::Value;
use crate::value::number::rational;

/// The first values of an open binder are run one at a time, and the loops inside them are looked into.
const SINGLY: u8 = 64;

/// What the cases run so far have shown.
#[derive(Clone, Debug)]
pub struct Standing {
    /// The last value of the open binder that has been finished.
    pub reached: Option<IBig>,
    pub cases: u64,
    pub rows: usize,
    pub premise_met: bool,
    pub notes: Notes,
}

pub struct Attempt {
    /// `Break` is a counterexample, which the evaluator's frame then holds.
    pub ending: Res<Flow>,
    /// After a failure, this is how things stood at `reached`.
    pub standing: Standing,
    pub rows: Vec<Value>,
}

impl Standing {
    pub fn is_vacuous(&self, body: &Expr) -> bool {
        self.cases == 0 || (body.has_premise() && !self.premise_met)
    }
}

impl<'a> Evaluator<'a> {
    /// Binds the `let`s that stand before the outermost `forall`, and returns it.
    pub fn enter_statement(&mut self) -> Res<Option<Fold<'a>>> {
        let statement = &self.context.program.statement;
        let (Some(fold), mut node) = (statement.outermost(), &statement.body) else { return Ok(None) };
        while let Op::Let(pattern) = &node.op {
            let value = self.lazy(&node.args[0])?;
            self.assign(pattern, value);
            node = &node.args[1];
        }
        Ok(Some(fold))
    }

    /// The least value of an open binder.
    pub fn first_value(&mut self, fold: Fold) -> Res<IBig> {
        let from = &fold.node.args[0];
        Ok(rational(&self.value(from)?).map_err(|error| Failure::from(error).at(&from.span))?.ceil())
    }

    /// Runs a claim or table. An open binder runs to `bound`, or for ever; `finished` hears of its progress.
    pub fn attempt(&mut self, bound: Option<&IBig>, finished: &mut dyn FnMut(&Standing)) -> Attempt {
        let statement = &self.context.program.statement;
        let mut total =
            Total::new(if let Form::Table { .. } = statement.form { Reducer::List } else { Reducer::Forall });
        let mut standing = self.standing(None, &total);
        let ending = self.enter_statement().and_then(|fold| match fold {
            Some(fold) if fold.is_open() => self.run_open(fold, bound, &mut total, &mut standing, finished),
            Some(fold) => self.bind(fold, 0, &mut total),
            None => {
                total.cases = 1;
                Ok(stop_if(!self.truth(&statement.body)?))
            }
        });
        if ending.is_ok() || !statement.is_open() {
            standing = self.standing(standing.reached, &total);
        }
        Attempt { ending, rows: total.items()[..standing.rows].to_vec(), standing }
    }

    fn standing(&self, reached: Option<IBig>, total: &Total) -> Standing {
        Standing {
            reached,
            cases: total.cases,
            rows: total.items().len(),
            premise_met: self.premise_met,
            notes: self.notes.clone(),
        }
    }

    /// The batches do not depend on the bound, so neither does anything recorded in them.
    fn run_open(
        &mut self,
        fold: Fold,
        bound: Option<&IBig>,
        total: &mut Total,
        standing: &mut Standing,
        finished: &mut dyn FnMut(&Standing),
    ) -> Res<Flow> {
        let first = self.first_value(fold)?;
        let (mut next, mut pending) = (first.clone(), None);
        while bound.is_none_or(|bound| next <= *bound) {
            let done = &next - &first;
            let singly = done < SINGLY.into();
            let last = if singly { next.clone() } else { &next + done / 16u8 };
            let last = bound.map_or(last.clone(), |bound| last.min(bound.clone()));
            // No breadth is left after the first values, so each batch is one sweep.
            self.nesting = Nesting::Open { breadth: if singly { 16 } else { u32::MAX.into() } };
            match self
                .meter
                .budget()
                .poll()
                .map_err(Failure::from)
                .and_then(|()| self.over(fold, 0, &integers(next, last.clone()), total))
            {
                Ok(ControlFlow::Continue(())) if pending.is_none() => {
                    *standing = self.standing(Some(last.clone()), total);
                    finished(standing);
                }
                Ok(ControlFlow::Continue(())) => {}
                // Later values may have work that is ready for this shard.
                Err(failure) if failure.halt() == Some(&Halt::Pending) && bound.is_some() => pending = Some(failure),
                outcome => return pending.map_or(outcome, Err),
            }
            next = last + 1u8;
        }
        pending.map_or(Ok(ControlFlow::Continue(())), Err)
    }
}
