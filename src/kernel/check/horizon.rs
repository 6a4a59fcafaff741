//! How many cases of an open claim stand for all the rest.

use dashu_int::IBig;

use crate::evidence::cases::ClaimProof;

/// If the claim is true for all n up to `from + length`, it is true for all n.
#[derive(Clone, Debug, PartialEq)]
pub struct Horizon {
    pub length: u64,
    pub from: IBig,
    pub argument: Argument,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Each difference of sides obeys a recurrence whose order is at most the length.
    Recurrence,
    /// The claim's truth has the length for a period.
    Period,
}

impl From<Horizon> for ClaimProof {
    fn from(Horizon { length, from, argument }: Horizon) -> Self {
        match argument {
            Argument::Recurrence => Self::OrderBound {
                order: length,
                from: from.into(),
            },
            Argument::Period => Self::Period {
                period: length,
                from: from.into(),
            },
        }
    }
}
