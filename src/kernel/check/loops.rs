//! Redoing long loops by the plain rules: all of one where the steps allow, otherwise a fresh random sample.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::Ordering::Relaxed;

use super::examiner::Examiner;
use crate::eval::{Evaluator, Role, Sweep, Total};
use crate::evidence::cases::{LoopQuestion, LoopRecount, LoopWitness, chunk_starts};
use crate::evidence::{Fault, Piece, Redone, require, shuffled};
use crate::library::Exhibit;
use crate::tree::Reducer;
use crate::value::{Flow, Res, Spacing, Value};

pub fn sweep(examiner: &Examiner, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
    let positions = sweep.listing.positions();
    if sweep.role == Role::Outermost && total.reducer == Reducer::Forall && !examiner.in_order {
        return sample(examiner, evaluator, sweep, positions, total);
    }
    let recorded = (sweep.role == Role::Outer)
        .then(|| LoopQuestion::new(evaluator, sweep))
        .and_then(|question| examiner.exhibit(&question));
    let Some((Exhibit::Loop { question, finding }, _)) = recorded else {
        return evaluator.run(sweep, 0..positions, total);
    };
    let reject = |rule: &str| Err(examiner.reject(format!("{rule}, in {:.200}", question.of)));
    match (&finding.evidence[..], total.reducer.stops_early()) {
        ([Piece::Recount(LoopRecount::Exhausted {})], true) if finding.answer == false.into() => {
            match sample(examiner, evaluator, sweep, positions, total)? {
                ControlFlow::Break(()) => reject("a case ends a loop that is said to be exhausted"),
                flow => Ok(flow),
            }
        }
        (&[Piece::Witness(LoopWitness::Stop { from, to })], true)
            if from < to && to <= positions && finding.answer == true.into() =>
        {
            // A witness counts only if the loop gets that far: an earlier case might be an error.
            if sample(examiner, evaluator, sweep, from, total)?.is_break() {
                return reject("an earlier case ends the loop");
            }
            if evaluator.run(sweep, from..to, total)?.is_break() {
                Ok(ControlFlow::Break(()))
            } else {
                reject("the witness does not end the loop")
            }
        }
        ([Piece::Recount(LoopRecount::Chunks { cases, values })], false) => {
            let recounted = recount(examiner, evaluator, sweep, cases, values, &finding.answer);
            examiner.settle(question, recounted)?;
            total
                .merge(
                    &evaluator.meter,
                    cases.iter().fold(0, |sum, &cases| sum.saturating_add(cases)),
                    &finding.answer,
                )
                .map(ControlFlow::Continue)
        }
        _ => reject("the evidence does not fit the loop"),
    }
}

/// Runs the positions below `end` in small pieces, in random order, until one stops the loop or the steps run out.
fn sample(examiner: &Examiner, evaluator: &mut Evaluator, sweep: &Sweep, end: u64, total: &mut Total) -> Res<Flow> {
    let size = (end / 256).min(4096 / sweep.listing.weight().max(1)).max(1);
    let pieces = end.div_ceil(size);
    let before = total.cases;
    let allowance = examiner.audit.allowance();
    for (done, piece) in shuffled(pieces).enumerate() {
        let positions = piece * size..end.min((piece * size).saturating_add(size));
        match evaluator.with_budget(&allowance, |evaluator| evaluator.run(sweep, positions, total)) {
            Ok(ControlFlow::Continue(())) => {}
            Err(failure) if failure.halt().is_some() && examiner.rejection.get().is_none() => {
                // The case in hand was not finished.
                let begun = if total.cases > before + 1 {
                    f64::MIN_POSITIVE
                } else {
                    0.0
                };
                examiner.audit.note_gap(
                    format!("the cases {:.200}", describe(evaluator, sweep)),
                    Redone::share(done as f64 / pieces as f64 + begun),
                );
                examiner.skipped.store(true, Relaxed);
                if sweep.fold.is_one_each(sweep.binder) && sweep.collection.spacing() == Spacing::Dense {
                    total.cases = before.saturating_add(end);
                } else if sweep.role == Role::Outermost {
                    examiner.uncounted.store(true, Relaxed);
                }
                break;
            }
            outcome => return outcome,
        }
    }
    Ok(ControlFlow::Continue(()))
}

fn describe(evaluator: &Evaluator, sweep: &Sweep) -> String {
    format!(
        "{} in {:.100}",
        sweep.fold.binders[sweep.binder].pattern,
        LoopQuestion::new(evaluator, sweep).over
    )
}

fn recount(
    examiner: &Examiner,
    evaluator: &mut Evaluator,
    sweep: &Sweep,
    cases: &[u64],
    values: &[Value],
    answer: &Value,
) -> Result<(), Fault> {
    let starts = chunk_starts(sweep.listing);
    let reducer = sweep.fold.reducer;
    let nothing = Value::List([].into());
    let chunks = starts.len() - 1;
    require!(
        cases.len() == chunks && values.len() == if reducer == Reducer::Count { 0 } else { chunks },
        "a chunk is missing or extra"
    );
    let mut merged = Total::new(reducer);
    values
        .iter()
        .try_for_each(|value| merged.merge(&evaluator.meter, 0, value))?;
    require!(merged.summary() == *answer, "the chunks do not add up to the answer");
    let what = format!("the cases {}", describe(evaluator, sweep));
    let gaps = examiner.audit.gaps().len();
    let mut redo = |chunk: usize, budget: &crate::budget::Budget| {
        let mut part = Total::new(reducer);
        let positions: Range<u64> = starts[chunk]..starts[chunk + 1];
        let _ = evaluator.with_budget(budget, |evaluator| evaluator.run(sweep, positions, &mut part))?;
        require!(
            part.cases == cases[chunk] && part.summary() == *values.get(chunk).unwrap_or(&nothing),
            "chunk {chunk} gives another result"
        );
        Ok(())
    };
    // An extreme value has a witness, in the first chunk that attains it.
    if let (Reducer::Min | Reducer::Max, Some(chunk)) = (reducer, values.iter().position(|value| value == answer)) {
        redo(chunk, &examiner.audit.replay)?;
    }
    examiner.audit.sample(&what, chunks, redo)?;
    examiner.skipped.fetch_or(examiner.audit.gaps().len() > gaps, Relaxed);
    Ok(())
}
