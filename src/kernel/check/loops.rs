//! Redoing long loops by the plain rules: all of one where the steps allow, otherwise a fresh random sample.

use std::ops::ControlFlow;

use dashu_int::UBig;

use super::examiner::Examiner;
use super::pruning::{Cases, Interval, Pruner};
use super::recount::{Division, recount};
use super::sampling::{End, redo_in_pieces};
use super::{encoding, solved};
use crate::eval::{Evaluator, Role, Sweep, Total};
use crate::evidence::Finding;
use crate::evidence::Piece::{Proof, Recount, Witness};
use crate::evidence::cases::{LoopEvidence, LoopQuestion, LoopRecount, LoopWitness};
use crate::library::Exhibit;
use crate::tree::Reducer;
use crate::value::{Flow, Res, Type, Value};

/// A loop that ends within so many members does not repay pruning.
const OPENING: u64 = 1024;
const UNFIT: &str = "the evidence does not fit the loop";

fn recorded<'a>(
    examiner: &Examiner<'a>,
    evaluator: &Evaluator,
    sweep: &Sweep,
) -> Option<(&'a LoopQuestion, &'a Finding<LoopEvidence>)> {
    let question = (sweep.role != Role::Inner).then(|| LoopQuestion::new(evaluator, sweep))?;
    match examiner.exhibit(&question)? {
        (Exhibit::Loop { question, finding }, _) => Some((question, finding)),
        _ => None,
    }
}

/// A short loop has evidence only if a solver has settled it.
pub fn look_into(examiner: &Examiner, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
    let is_solvable = sweep.role != Role::Inner && encoding::is_suited(sweep);
    match is_solvable.then(|| recorded(examiner, evaluator, sweep)).flatten() {
        Some(exhibit) => solved::sweep(examiner, evaluator, sweep, exhibit, total),
        None => evaluator.run(sweep, 0..sweep.listing.positions(), total),
    }
}

pub fn sweep(examiner: &Examiner, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
    let Some((question, finding)) = recorded(examiner, evaluator, sweep) else {
        if sweep.role == Role::Outermost && total.reducer == Reducer::Forall && !examiner.in_order {
            return redo_in_pieces(examiner, evaluator, sweep, End::Last, total);
        }
        return run_whole(evaluator, sweep, total);
    };
    let recorded = Recorded {
        examiner,
        sweep,
        question,
        answer: &finding.answer,
    };
    let is_extreme = matches!(total.reducer, Reducer::Min | Reducer::Max);
    match (&finding.evidence[..], total.reducer.stops_early()) {
        ([Witness(LoopWitness::Case { .. }) | Proof(_), ..], _) => {
            solved::sweep(examiner, evaluator, sweep, (question, finding), total)
        }
        ([Recount(LoopRecount::Opened {})], _) if finding.answer == Value::List([].into()) => {
            evaluator.nesting = solved::OPENED;
            evaluator.run(sweep, 0..sweep.listing.positions(), total)
        }
        _ if sweep.role == Role::Outermost => recorded.reject(UNFIT),
        ([Recount(LoopRecount::Exhausted {})], true) if finding.answer == false.into() => {
            recorded.exhausted(evaluator, total)
        }
        ([Witness(witness)], true) if finding.answer == true.into() => recorded.ended(evaluator, witness, total),
        ([Witness(LoopWitness::Member { member })], false) if is_extreme && is_member(evaluator, sweep, member)? => {
            recorded.extreme(evaluator, member, total)
        }
        ([Recount(LoopRecount::Chunks { cases, values })], false) => {
            let cases = Vec::from_iter(cases.iter().map(|&cases| cases.into()));
            recorded.chunked(evaluator, Division::Positions, &cases, values, total)
        }
        ([Recount(LoopRecount::Intervals { cuts, cases, values })], false) => {
            recorded.chunked(evaluator, Division::Cuts(cuts), cases, values, total)
        }
        _ => recorded.reject(UNFIT),
    }
}

/// A loop, and what the certificate says that it gives.
struct Recorded<'r> {
    examiner: &'r Examiner<'r>,
    sweep: &'r Sweep<'r>,
    question: &'r LoopQuestion,
    answer: &'r Value,
}

impl Recorded<'_> {
    fn reject(&self, rule: &str) -> Res<Flow> {
        Err(self.examiner.reject(format!("{rule}, in {:.200}", self.question.of)))
    }

    fn redo(&self, evaluator: &mut Evaluator, end: End, total: &mut Total) -> Res<Flow> {
        redo_in_pieces(self.examiner, evaluator, self.sweep, end, total)
    }

    fn case(&self, evaluator: &mut Evaluator, member: &Value, total: &mut Total) -> Res<Flow> {
        evaluator.case(self.sweep.fold, self.sweep.binder, member.clone(), total)
    }

    fn exhausted(&self, evaluator: &mut Evaluator, total: &mut Total) -> Res<Flow> {
        match self.redo(evaluator, End::Last, total)? {
            ControlFlow::Break(()) => self.reject("a case ends a loop that is said to be exhausted"),
            flow => Ok(flow),
        }
    }

    fn ended(&self, evaluator: &mut Evaluator, witness: &LoopWitness, total: &mut Total) -> Res<Flow> {
        let end = match *witness {
            LoopWitness::Stop { from, to } if from < to && to <= self.sweep.listing.positions() => End::Position(from),
            LoopWitness::Member { ref member } if is_member(evaluator, self.sweep, member)? => End::Member(member),
            _ => return self.reject(UNFIT),
        };
        // A witness counts only if the loop gets that far: an earlier case might be an error.
        if self.redo(evaluator, end, total)?.is_break() {
            return self.reject("an earlier case ends the loop");
        }
        let flow = match *witness {
            LoopWitness::Stop { from, to } => evaluator.run(self.sweep, from..to, total)?,
            LoopWitness::Member { ref member } => self.case(evaluator, member, total)?,
            LoopWitness::Case { .. } => unreachable!("that is a solver's witness"),
        };
        match flow {
            ControlFlow::Continue(()) => self.reject("the witness does not end the loop"),
            flow => Ok(flow),
        }
    }

    fn extreme(&self, evaluator: &mut Evaluator, member: &Value, total: &mut Total) -> Res<Flow> {
        let mut own = Total::new(total.reducer);
        let _ = self.case(evaluator, member, &mut own)?;
        if own.kept().is_none() || own.summary() != *self.answer {
            return self.reject("the witness does not attain the answer");
        }
        let _ = self.redo(evaluator, End::Last, &mut own)?;
        if own.summary() != *self.answer {
            return self.reject("another case is better than the witness");
        }
        total
            .merge(&evaluator.meter, own.cases, self.answer)
            .map(ControlFlow::Continue)
    }

    fn chunked(
        &self,
        evaluator: &mut Evaluator,
        division: Division,
        cases: &[Value],
        values: &[Value],
        total: &mut Total,
    ) -> Res<Flow> {
        let Some(cases) = cases.iter().map(Value::as_count).collect::<Option<Vec<_>>>() else {
            return self.reject("a number of cases is not a whole number");
        };
        let outcome = recount(
            self.examiner,
            evaluator,
            self.sweep,
            division,
            &cases,
            values,
            self.answer,
        );
        self.examiner.note_or_reject(self.question, outcome)?;
        let cases = cases.iter().sum::<UBig>();
        total
            .merge(&evaluator.meter, cases, self.answer)
            .map(ControlFlow::Continue)
    }
}

/// Only of a tree of prefixes.
fn is_member(evaluator: &mut Evaluator, sweep: &Sweep, value: &Value) -> Res<bool> {
    let ty = sweep.fold.node.args[sweep.binder].ty.member().unwrap_or(Type::Never);
    let is_plausible = Pruner::of(sweep, Cases::Ignored).is_some() && ty.is_data() && ty.describes(value);
    Ok(is_plausible && evaluator.host().contains(sweep.collection, value)?)
}

/// In order, and with no evidence.
fn run_whole(evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
    let positions = sweep.listing.positions();
    let opening = OPENING / sweep.listing.weight();
    let Some(pruner) = (positions > opening)
        .then(|| Pruner::of(sweep, Cases::of(evaluator, sweep)))
        .flatten()
    else {
        return evaluator.run(sweep, 0..positions, total);
    };
    if evaluator.run(sweep, 0..opening, total)?.is_break() {
        return Ok(ControlFlow::Break(()));
    }
    if !pruner.is_useful(evaluator, total) {
        return evaluator.run(sweep, opening..positions, total);
    }
    let from = pruner.at(evaluator, opening)?;
    pruner.run(
        evaluator,
        Interval {
            from: from.as_ref(),
            before: None,
        },
        total,
    )
}
