//! What the checker may spend on a certificate, and how much it has had to take on trust.

use std::sync::Mutex;
use std::{fmt, io};

use super::portion::{Divider, Portion};
use crate::budget::{Budget, Halt};
use crate::value::Failure;

/// Why a piece of evidence did not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It breaks the rule named.
    Rejected(String),
    /// The checker could not finish with it, so the answer stays unchecked.
    Halted(Halt),
}

impl Fault {
    /// For an error in reading `what`, which may be a halt of the budget that it is read under.
    pub fn of_reading(what: &str, error: io::Error) -> Self {
        match error.downcast::<Halt>() {
            Ok(halt) => Self::Halted(halt),
            Err(cause) => Self::Rejected(format!("{what}: {cause}")),
        }
    }
}

impl From<Halt> for Fault {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        failure.into_outcome().map_or_else(
            |error| Self::Rejected(format!("evaluation fails: {}", error.one_line())),
            Self::Halted,
        )
    }
}

/// Rejects the evidence unless the condition holds. The message names the rule.
macro_rules! require {
    ($condition:expr, $($rule:tt)+) => {
        if !$condition {
            return Err($crate::evidence::Fault::Rejected(format!($($rule)+)));
        }
    };
}
pub(crate) use require;

/// Something that was not redone in full.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub what: String,
    pub redone: Redone,
}

/// How much of something was redone. It is the checker's own measure, and owes nothing to the certificate.
#[derive(Clone, Debug, PartialEq)]
pub enum Redone {
    Nothing,
    /// Nothing, and no effort would change that.
    Never,
    /// Above 0 and below 1.
    Share(f64),
    /// Where only the certificate says how much there is in all: "the first 12 layers".
    Amount(String),
}

impl Redone {
    pub fn share(share: f64) -> Self {
        if share > 0.0 { Self::Share(share) } else { Self::Nothing }
    }

    pub fn first(count: u64, noun: &str) -> Self {
        if count > 0 {
            Self::Amount(format!("the first {count} {noun}"))
        } else {
            Self::Nothing
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let what = &self.what;
        match &self.redone {
            Redone::Nothing | Redone::Never => write!(f, "could not redo {what}"),
            Redone::Share(share) if *share < 0.0001 => write!(f, "redid under 0.01% of {what}"),
            Redone::Share(share) => write!(f, "redid {:.2}% of {what}", (100.0 * share).min(99.99)),
            Redone::Amount(amount) => write!(f, "redid {amount} of {what}"),
        }
    }
}

#[derive(Debug)]
pub struct Audit {
    /// The certificate's one budget. Witnesses and proofs, whose cost follows from their size, may use all of it.
    pub replay: Budget,
    /// The part of it that is for redoing searches in full.
    pub recount: Budget,
    pub divider: Divider,
    gaps: Mutex<Vec<Gap>>,
}

impl Audit {
    pub fn new(replay: Budget, recount: Budget) -> Self {
        Self {
            replay,
            recount,
            divider: Divider::new(Portion::WHOLE),
            gaps: Mutex::default(),
        }
    }

    pub fn note_gap(&self, what: impl Into<String>, redone: Redone) {
        self.gaps.lock().expect("no holder panics").push(Gap {
            what: what.into(),
            redone,
        });
    }

    pub fn gaps(&self) -> Vec<Gap> {
        self.gaps.lock().expect("no holder panics").clone()
    }

    /// The steps for one recount: what is left for recounts, but some however much earlier ones took.
    pub fn allowance(&self) -> Budget {
        self.at_least(10_000_000)
    }

    pub fn at_least(&self, floor: u64) -> Budget {
        if self.recount.steps_left() < floor {
            self.glance(floor)
        } else {
            self.recount.clone()
        }
    }

    /// At most so many steps, and never more than a small part of what is left, so that later pieces get some too.
    pub fn glance(&self, steps: u64) -> Budget {
        self.replay.with_steps(steps.min(self.replay.steps_left() / 32))
    }

    /// Redoes its own among chunks `0..chunks` in a fresh random order until all are done or the steps run out, and notes any gap.
    /// Chunks should be small enough that one fits an allowance of a few million steps.
    pub fn sample(
        &self,
        what: &str,
        chunks: usize,
        mut redo: impl FnMut(usize, &Budget) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let budget = self.allowance();
        let own = self.divider.own(what, chunks as u64);
        for (done, chunk) in own.chunks().enumerate() {
            match budget
                .poll()
                .map_err(Fault::from)
                .and_then(|()| redo(chunk as usize, &budget))
            {
                Err(Fault::Halted(_)) => {
                    self.note_gap(what, Redone::share(done as f64 / chunks as f64));
                    break;
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }
}
