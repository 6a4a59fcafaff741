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
    pub probe: Probe,
    pub notes: Notes,
}

/// What is known of the claim's probe, the condition that it asserts anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// It is tried until it is met.
    Unmet,
    /// It has been true, or the claim has none, or it is of no interest.
    Met,
}

pub struct Attempt {
    /// `Break` is a counterexample, which the evaluator's frame then holds.
    pub ending: Res<Flow>,
    /// After a failure, this is how things stood at `reached`.
    pub standing: Standing,
    pub rows: Vec<Value>,
}

impl Standing {
    /// Whether there has been no case, or none that met the first premise.
    pub fn has_no_case(&self, body: &Expr) -> bool {
        self.cases == 0 || (body.has_premise() && !self.premise_met)
    }

    pub fn is_vacuous(&self, body: &Expr) -> bool {
        self.has_no_case(body) || self.probe == Probe::Unmet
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
    pub fn attempt(&mut self, bound: Option<&IBig>, probe: Probe, finished: &mut dyn FnMut(&Standing)) -> Attempt {
        let statement = &self.context.program.statement;
        let mut total =
            Total::new(if let Form::Table { .. } = statement.form { Reducer::List } else { Reducer::Forall });
        let mut standing = self.standing(None, probe, &total);
        let mut ending = self.enter_statement().and_then(|fold| match fold {
            Some(fold) if fold.is_open() => self.run_open(fold, bound, &mut total, &mut standing, finished),
            Some(fold) => self.bind(fold, 0, &mut total),
            None => {
                total.cases = 1;
                Ok(stop_if(!self.truth(&statement.body)?))
            }
        });
        if ending.is_ok() || !statement.is_open() {
            standing = self.standing(standing.reached, standing.probe, &total);
        }
        if matches!(ending, Ok(ControlFlow::Continue(()))) && !statement.is_open() {
            self.nesting = Nesting::TOP;
            ending = self.try_probe(&mut standing, Self::truth).map(ControlFlow::Continue);
        }
        Attempt { ending, rows: total.items()[..standing.rows].to_vec(), standing }
    }

    /// `is_met` evaluates the probe on the cases just finished. It is no part of the verdict's evidence.
    fn try_probe(&mut self, standing: &mut Standing, is_met: impl FnOnce(&mut Self, &'a Expr) -> Res<bool>) -> Res<()> {
        let program = self.context.program;
        if standing.probe == Probe::Met || standing.has_no_case(&program.statement.body) {
            return Ok(());
        }
        let notes = std::mem::take(&mut self.notes);
        let outcome = program.probe.as_ref().map_or(Ok(true), |probe| is_met(self, probe));
        self.notes = notes;
        if outcome? {
            standing.probe = Probe::Met;
        }
        Ok(())
    }

    fn standing(&self, reached: Option<IBig>, probe: Probe, total: &Total) -> Standing {
        Standing {
            reached,
            cases: total.cases,
            rows: total.items().len(),
            premise_met: self.premise_met,
            probe,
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
            let values = integers(next, last.clone());
            match self.run_batch(fold, &values, &last, total, standing.probe) {
                Ok(None) => return pending.map_or(Ok(ControlFlow::Break(())), Err),
                Ok(Some(further)) if pending.is_none() => {
                    *standing = further;
                    finished(standing);
                }
                Ok(Some(further)) => standing.probe = further.probe,
                // Later values may have work that is ready for this shard.
                Err(failure) if failure.halt() == Some(&Halt::Pending) && bound.is_some() => pending = Some(failure),
                Err(failure) => return Err(pending.unwrap_or(failure)),
            }
            next = last + 1u8;
        }
        pending.map_or(Ok(ControlFlow::Continue(())), Err)
    }

    /// How things stand after these values of the open binder, or `None` at a counterexample.
    fn run_batch(
        &mut self,
        fold: Fold,
        values: &Value,
        last: &IBig,
        total: &mut Total,
        probe: Probe,
    ) -> Res<Option<Standing>> {
        self.meter.budget().poll()?;
        if self.over(fold, 0, values, total)?.is_break() {
            return Ok(None);
        }
        let mut standing = self.standing(Some(last.clone()), probe, total);
        self.try_probe(&mut standing, |evaluator, probe| {
            let probe = probe.as_fold().expect("the probe of a `forall` is an `exists`");
            Ok(evaluator.over(probe, 0, values, &mut Total::new(probe.reducer))?.is_break())
        })?;
        Ok(Some(standing))
    }
}
