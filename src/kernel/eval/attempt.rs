//! Running a statement through its cases. The search and the checker both do it this way.

use std::ops::ControlFlow;

use dashu_int::{IBig, UBig};

use super::{Evaluator, Nesting, Total};
use crate::tree::{Expr, Fold, Form, Op, Reducer};
use crate::value::number::rational;
use crate::value::{Failure, Flow, Notes, Res, Value, integers, stop_if};

/// The first values of an open binder are run one at a time, and the loops inside them are looked into.
const SINGLY: u8 = 64;

/// What the cases run so far have shown.
#[derive(Clone, Debug)]
pub struct SoFar {
    /// The last value of the open binder that has been finished.
    pub reached: Option<IBig>,
    pub cases: UBig,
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
    pub seen: SoFar,
    pub rows: Vec<Value>,
}

impl SoFar {
    /// The number of cases, if it is known.
    pub fn count(&self) -> Option<Value> {
        (!self.notes.is_uncounted).then(|| self.cases.clone().into())
    }

    /// Whether there has been no case, or none that met the first premise.
    pub fn has_no_case(&self, body: &Expr) -> bool {
        self.cases.is_zero() || (body.has_premise() && !self.premise_met)
    }

    pub fn is_vacuous(&self, body: &Expr) -> bool {
        self.has_no_case(body) || self.probe == Probe::Unmet
    }
}

impl<'a> Evaluator<'a> {
    /// Binds the `let`s that stand before the outermost `forall`, and returns it.
    pub fn enter_statement(&mut self) -> Res<Option<Fold<'a>>> {
        let statement = &self.context.program.statement;
        let (Some(fold), mut node) = (statement.outermost(), &statement.body) else {
            return Ok(None);
        };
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
        Ok(rational(&self.value(from)?)
            .map_err(|error| Failure::from(error).at(&from.span))?
            .ceil())
    }

    /// Runs a claim or table. An open binder runs to `bound`, or for ever; `finished` hears of its progress.
    pub fn attempt(&mut self, bound: Option<&IBig>, probe: Probe, finished: &mut dyn FnMut(&SoFar)) -> Attempt {
        let statement = &self.context.program.statement;
        let mut total = Total::new(if let Form::Table { .. } = statement.form {
            Reducer::List
        } else {
            Reducer::Forall
        });
        let mut seen = self.seen(None, probe, &total);
        let mut ending = self.enter_statement().and_then(|fold| match fold {
            Some(fold) if fold.is_open() => self.run_open(fold, bound, &mut total, &mut seen, finished),
            Some(fold) => self.bind(fold, 0, &mut total),
            None => {
                total.cases = UBig::ONE;
                Ok(stop_if(!self.truth(&statement.body)?))
            }
        });
        if ending.is_ok() || !statement.is_open() {
            seen = self.seen(seen.reached, seen.probe, &total);
        }
        if matches!(ending, Ok(ControlFlow::Continue(()))) && !statement.is_open() {
            self.nesting = Nesting::TOP;
            ending = self.try_probe(&mut seen, Self::truth).map(ControlFlow::Continue);
        }
        Attempt {
            ending,
            rows: total.items()[..seen.rows].to_vec(),
            seen,
        }
    }

    /// `is_met` evaluates the probe on the cases just finished. It is no part of the verdict's evidence.
    fn try_probe(&mut self, seen: &mut SoFar, is_met: impl FnOnce(&mut Self, &'a Expr) -> Res<bool>) -> Res<()> {
        let program = self.context.program;
        if seen.probe == Probe::Met || seen.has_no_case(&program.statement.body) {
            return Ok(());
        }
        let notes = std::mem::take(&mut self.notes);
        let outcome = program.probe.as_ref().map_or(Ok(true), |probe| is_met(self, probe));
        self.notes = notes;
        if outcome? {
            seen.probe = Probe::Met;
        }
        Ok(())
    }

    fn seen(&self, reached: Option<IBig>, probe: Probe, total: &Total) -> SoFar {
        SoFar {
            reached,
            cases: total.cases.clone(),
            rows: total.items().len(),
            premise_met: self.premise_met,
            probe,
            notes: self.notes.clone(),
        }
    }

    fn run_open(
        &mut self,
        fold: Fold,
        bound: Option<&IBig>,
        total: &mut Total,
        seen: &mut SoFar,
        finished: &mut dyn FnMut(&SoFar),
    ) -> Res<Flow> {
        for batch in batches(self.first_value(fold)?, bound) {
            let Some(further) = self.run_batch(fold, &batch, total, seen.probe)? else {
                return Ok(ControlFlow::Break(()));
            };
            *seen = further;
            finished(seen);
        }
        Ok(ControlFlow::Continue(()))
    }

    /// What is known after these values of the open binder, or `None` at a counterexample.
    pub fn run_batch(&mut self, fold: Fold, batch: &Batch, total: &mut Total, probe: Probe) -> Res<Option<SoFar>> {
        self.nesting = batch.nesting;
        self.meter.budget().poll()?;
        let values = integers(batch.first.clone(), batch.last.clone());
        if self.over(fold, 0, &values, total)?.is_break() {
            return Ok(None);
        }
        let mut seen = self.seen(Some(batch.last.clone()), probe, total);
        self.try_probe(&mut seen, |evaluator, probe| {
            let probe = probe.as_fold().expect("the probe of a `forall` is an `exists`");
            Ok(evaluator
                .over(probe, 0, &values, &mut Total::new(probe.reducer))?
                .is_break())
        })?;
        Ok(Some(seen))
    }
}

/// Consecutive values of an open binder.
pub struct Batch {
    pub first: IBig,
    pub last: IBig,
    nesting: Nesting,
}

/// All but the last do not depend on the bound, so neither does anything recorded in them.
pub fn batches(least: IBig, bound: Option<&IBig>) -> impl Iterator<Item = Batch> {
    let mut next = least.clone();
    std::iter::from_fn(move || {
        let first = next.clone();
        let done = &first - &least;
        let is_single = done < SINGLY.into();
        let mut last = if is_single { first.clone() } else { &first + done / 16u8 };
        if let Some(bound) = bound {
            last = last.min(bound.clone());
        }
        next = &last + 1u8;
        // No breadth is left after the first values, so each batch is one sweep.
        let breadth = if is_single { 16 } else { u32::MAX.into() };
        (first <= last).then_some(Batch {
            first,
            last,
            nesting: Nesting::Outside { breadth },
        })
    })
}
