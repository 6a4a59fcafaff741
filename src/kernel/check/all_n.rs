//! That the cases up to a bound settle an open claim for all n.

use dashu_int::IBig;

use super::horizon::Horizon;
use super::{periodicity, recurrence};
use crate::eval::Context;
use crate::evidence::cases::ClaimProof;
use crate::evidence::{Audit, Fault, require};

/// The checker finds a horizon of its own, which may lie no further off than the certificate's.
pub fn require_all_n(proof: &ClaimProof, bound: Option<&IBig>, context: &Context, audit: &Audit) -> Result<(), Fault> {
    let rejected = |rule: &str| Fault::Rejected(rule.into());
    let (derived, length, from) = match proof {
        ClaimProof::OrderBound { order, from } => {
            let derived = recurrence::horizon(context.program, &audit.replay)?;
            let derived = derived.ok_or(rejected("the claim is not an identity between C-finite sequences"))?;
            (derived, *order, from)
        }
        ClaimProof::Period { period, from } => {
            let periods = &mut |game: &_, _| context.heaps.period(game, &audit.replay.meter()).map(Some);
            let derived = periodicity::horizon(context.program, &audit.replay, periods)?;
            let derived = derived.filter(|derived| period % derived.length == 0);
            let derived = derived.ok_or(rejected("the claim does not have that period"))?;
            (derived, *period, from)
        }
    };
    let Horizon {
        length: least,
        from: earliest,
        ..
    } = derived;
    require!(
        length >= least,
        "the recurrence's order may be as high as {least}, not {length}"
    );
    let from = from.as_integer().filter(|from| *from >= earliest);
    let from = from.ok_or(rejected("the recurrence starts later"))?;
    require!(
        bound >= Some(&(from + length)),
        "the range is too short for a recurrence of that order"
    );
    Ok(())
}
