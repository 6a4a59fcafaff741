//! Running a loop in small pieces, in random order, until one stops it or the steps run out.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use dashu_int::UBig;

use super::examiner::Examiner;
use super::pruning::{Cases, Interval, Pruner};
use crate::eval::{Evaluator, Role, Sweep, Total};
use crate::evidence::cases::LoopQuestion;
use crate::evidence::{Redone, json};
use crate::value::{Flow, Res, Spacing, Value};

/// The pieces of a loop that is pruned.
const INTERVALS: usize = 1024;

/// Where the part of a loop that is to be run ends.
#[derive(Clone, Copy)]
pub enum End<'v> {
    Last,
    /// Just before this.
    Position(u64),
    /// Just before this member of a tree of prefixes.
    Member(&'v Value),
}

enum Pieces<'s> {
    /// The positions below `end`.
    Positions { end: u64, size: u64 },
    /// The members that come before `end`.
    Intervals {
        pruner: Pruner<'s>,
        cuts: Vec<Value>,
        end: Option<Value>,
    },
}

impl<'s> Pieces<'s> {
    fn new(evaluator: &mut Evaluator, sweep: &'s Sweep, end: End, total: &Total) -> Res<Self> {
        let positions = match end {
            End::Last | End::Member(_) => sweep.listing.positions(),
            End::Position(position) => position,
        };
        let pruner = Pruner::of(sweep, Cases::of(evaluator, sweep));
        let is_needed = |pruner: &Pruner| {
            matches!(end, End::Member(_))
                || (positions.saturating_mul(sweep.listing.weight()) > INTERVALS as u64
                    && pruner.is_useful(evaluator, total))
        };
        let Some(pruner) = pruner.filter(is_needed) else {
            if let End::Last = end {
                sweep.listing.require_whole()?;
            }
            let size = (positions / 256).min(4096 / sweep.listing.weight().max(1)).max(1);
            return Ok(Self::Positions { end: positions, size });
        };
        let end = match end {
            End::Last => None,
            End::Position(position) => pruner.at(evaluator, position)?,
            End::Member(member) => Some(member.clone()),
        };
        let mut cuts = pruner.cuts(evaluator, total, INTERVALS);
        cuts.retain(|cut| end.as_ref().is_none_or(|end| cut < end));
        Ok(Self::Intervals { pruner, cuts, end })
    }

    fn name(&self) -> String {
        match self {
            Self::Positions { end, size } => json(&(end, size)),
            Self::Intervals { cuts, end, .. } => json(&(cuts, end)),
        }
    }

    fn count(&self) -> u64 {
        match self {
            Self::Positions { end, size } => end.div_ceil(*size),
            Self::Intervals { cuts, .. } => cuts.len() as u64 + 1,
        }
    }

    fn run(&self, evaluator: &mut Evaluator, sweep: &Sweep, piece: u64, total: &mut Total) -> Res<Flow> {
        match self {
            &Self::Positions { end, size } => {
                let start = piece * size;
                evaluator.run(sweep, start..end.min(start.saturating_add(size)), total)
            }
            Self::Intervals { pruner, cuts, end } => {
                let mut interval = Interval::between(cuts, piece as usize);
                interval.before = interval.before.or(end.as_ref());
                pruner.run(evaluator, interval, total)
            }
        }
    }
}

/// This is the complete check too, when the steps last. Any order will do, as no piece may end the loop or fail.
pub fn redo_in_pieces(
    examiner: &Examiner,
    evaluator: &mut Evaluator,
    sweep: &Sweep,
    end: End,
    total: &mut Total,
) -> Res<Flow> {
    let before = total.cases.clone();
    let allowance = examiner.audit.allowance();
    // Every portion must cut the loop alike, whatever its own cases have shown so far.
    let premise_met = std::mem::replace(&mut evaluator.premise_met, true);
    let pieces = Pieces::new(evaluator, sweep, end, total);
    evaluator.premise_met = premise_met;
    let pieces = pieces?;
    let own = examiner.audit.divider.own(&pieces.name(), pieces.count());
    for (done, piece) in own.chunks().enumerate() {
        let run = |evaluator: &mut Evaluator| {
            allowance.poll()?;
            pieces.run(evaluator, sweep, piece, total)
        };
        match evaluator.with_budget(&allowance, run) {
            Ok(ControlFlow::Continue(())) => {}
            Err(failure) if failure.halt().is_some() && examiner.rejection.get().is_none() => {
                let has_begun = match &pieces {
                    // The case in hand was not finished.
                    Pieces::Positions { .. } => total.cases > &before + 1u8,
                    Pieces::Intervals { pruner, .. } => pruner.has_begun.get(),
                };
                let begun = if has_begun { f64::MIN_POSITIVE } else { 0.0 };
                examiner.audit.note_gap(
                    format!("the cases {:.200}", describe(evaluator, sweep)),
                    Redone::share(done as f64 / pieces.count() as f64 + begun),
                );
                examiner.may_have_unasked.store(true, Relaxed);
                if sweep.role == Role::Outermost {
                    count_unseen(examiner, evaluator, sweep, before, total)?;
                }
                break;
            }
            outcome => return outcome,
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Counts the cases of a loop that was not run in full, if its form tells their number.
fn count_unseen(
    examiner: &Examiner,
    evaluator: &mut Evaluator,
    sweep: &Sweep,
    before: UBig,
    total: &mut Total,
) -> Res<()> {
    if !sweep.fold.is_one_each(sweep.binder) || sweep.collection.spacing() != Spacing::Dense {
        examiner.count_is_partial.store(true, Relaxed);
        return Ok(());
    }
    total.cases = before
        + evaluator
            .host()
            .length(sweep.collection)?
            .as_count()
            .expect("a length is a whole number");
    Ok(())
}

pub fn describe(evaluator: &Evaluator, sweep: &Sweep) -> String {
    format!(
        "{} in {:.100}",
        sweep.fold.binders[sweep.binder].pattern,
        LoopQuestion::new(evaluator, sweep).over
    )
}
