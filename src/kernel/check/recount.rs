//! Examining a loop whose evidence is the result of each of its chunks.

use std::sync::atomic::Ordering::Relaxed;

use dashu_int::UBig;

use super::examiner::Examiner;
use super::pruning::{Cases, Interval, Pruner};
use super::sampling::describe;
use crate::budget::Budget;
use crate::eval::{Evaluator, Sweep, Total};
use crate::evidence::cases::chunk_starts;
use crate::evidence::{Fault, require};
use crate::tree::Reducer;
use crate::value::{Flow, Res, Value};

/// How a loop is said to be divided into chunks.
#[derive(Clone, Copy)]
pub enum Division<'v> {
    /// At [`chunk_starts`].
    Positions,
    Cuts(&'v [Value]),
}

enum Chunks<'s> {
    Positions(Vec<u64>, Option<Pruner<'s>>),
    Intervals(&'s [Value], Pruner<'s>),
}

impl<'s> Chunks<'s> {
    fn new(evaluator: &Evaluator, sweep: &'s Sweep, division: Division<'s>) -> Result<Self, Fault> {
        let pruner = Pruner::of(sweep, Cases::Counted);
        let Division::Cuts(cuts) = division else {
            sweep.listing.require_whole()?;
            let is_useful = |pruner: &Pruner| pruner.is_useful(evaluator, &Total::new(sweep.fold.reducer));
            return Ok(Self::Positions(chunk_starts(sweep.listing), pruner.filter(is_useful)));
        };
        require!(cuts.is_sorted_by(|a, b| a < b), "the cuts do not ascend");
        let pruner = pruner.ok_or(Fault::Rejected("only a tree of prefixes has cuts".into()))?;
        Ok(Self::Intervals(cuts, pruner))
    }

    fn count(&self) -> usize {
        match self {
            Self::Positions(starts, _) => starts.len() - 1,
            Self::Intervals(cuts, _) => cuts.len() + 1,
        }
    }

    fn run(&self, evaluator: &mut Evaluator, sweep: &Sweep, chunk: usize, total: &mut Total) -> Res<Flow> {
        match self {
            Self::Positions(starts, None) => evaluator.run(sweep, starts[chunk]..starts[chunk + 1], total),
            Self::Positions(starts, Some(pruner)) => {
                let from = pruner.at(evaluator, starts[chunk])?;
                let before = pruner.at(evaluator, starts[chunk + 1])?;
                pruner.run(
                    evaluator,
                    Interval {
                        from: from.as_ref(),
                        before: before.as_ref(),
                    },
                    total,
                )
            }
            Self::Intervals(cuts, pruner) => pruner.run(evaluator, Interval::between(cuts, chunk), total),
        }
    }
}

pub fn recount(
    examiner: &Examiner,
    evaluator: &mut Evaluator,
    sweep: &Sweep,
    division: Division,
    cases: &[UBig],
    values: &[Value],
    answer: &Value,
) -> Result<(), Fault> {
    let chunks = Chunks::new(evaluator, sweep, division)?;
    let reducer = sweep.fold.reducer;
    let nothing = Value::List([].into());
    let summaries = if reducer == Reducer::Count { 0 } else { chunks.count() };
    require!(
        cases.len() == chunks.count() && values.len() == summaries,
        "a chunk is missing or extra"
    );
    let mut merged = Total::new(reducer);
    values
        .iter()
        .try_for_each(|value| merged.merge(&evaluator.meter, 0u8, value))?;
    require!(merged.summary() == *answer, "the chunks do not add up to the answer");
    let what = format!("the cases {}", describe(evaluator, sweep));
    let gaps = examiner.audit.gaps().len();
    let mut redo = |chunk: usize, budget: &Budget| {
        let mut part = Total::new(reducer);
        let _ = evaluator.with_budget(budget, |evaluator| chunks.run(evaluator, sweep, chunk, &mut part))?;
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
    examiner.audit.sample(&what, chunks.count(), redo)?;
    examiner
        .may_have_unasked
        .fetch_or(examiner.audit.gaps().len() > gaps, Relaxed);
    Ok(())
}
