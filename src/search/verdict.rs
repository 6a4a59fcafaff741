//! How far a claim is to run, and how it ended.

use std::fmt;
use std::time::Duration;

use dashu_int::{IBig, UBig};
use kernel::budget::Halt;
use kernel::certificate::{Certificate, Decision};
use kernel::evidence::cases::Bound;
use kernel::source::Diagnostic;
use kernel::tree::Statement;
use serde::{Deserialize, Serialize};

/// What an open claim with no bound is given, when the run has no time limit.
pub const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// How far an open claim is to run.
#[derive(Clone, Debug)]
pub enum Reach {
    To(IBig),
    /// As far as the budget allows.
    Onward,
}

/// How a claim ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// It is finite and was exhausted, or a proof covers all n.
    Proved,
    /// It is true as far as it was tried.
    Holds,
    /// It has a counterexample.
    Refuted,
    /// Its innermost assertion was never reached.
    Vacuous,
    /// Time or memory ran out.
    Undecided,
    /// Evaluating it failed.
    Error,
}

impl From<Decision> for Verdict {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Proved => Self::Proved,
            Decision::Holds => Self::Holds,
            Decision::Refuted => Self::Refuted,
            Decision::Vacuous => Self::Vacuous,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(["proved", "holds", "refuted", "vacuous", "undecided", "error"][*self as usize])
    }
}

#[derive(Clone)]
pub enum Outcome {
    Decided {
        certificate: Box<Certificate>,
        /// For a counterexample, its traces and why it fails. For a true `exists`, its witness.
        explanation: Vec<String>,
        /// The variables of the `exists` that a true claim asserts.
        witness: Vec<Bound>,
        /// What ended a run that had no bound.
        limit: Option<Halt>,
        /// What the certificate lacks, or where it came from.
        remarks: Vec<String>,
    },
    Undecided {
        halt: Halt,
        /// For the values of the open binder that were finished.
        so_far: Option<Box<Certificate>>,
        /// The cases that were finished.
        cases: UBig,
        /// How far the round in hand had got.
        progress: Option<String>,
    },
    Error(Diagnostic),
}

impl Outcome {
    /// With nothing to say of how far the work got.
    pub fn halted(halt: Halt) -> Self {
        match halt {
            Halt::Io(cause) => Self::Error(Diagnostic::unplaced(cause)),
            halt => Self::Undecided {
                halt,
                so_far: None,
                cases: UBig::ZERO,
                progress: None,
            },
        }
    }

    pub fn certificate(&self) -> Option<&Certificate> {
        if let Self::Decided { certificate, .. } = self {
            Some(certificate)
        } else {
            None
        }
    }

    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Decided { certificate, .. } => certificate.verdict.into(),
            Self::Undecided { .. } => Verdict::Undecided,
            Self::Error(_) => Verdict::Error,
        }
    }

    pub fn is_expected(&self, statement: &Statement) -> bool {
        self.certificate()
            .is_some_and(|certificate| certificate.is_expected(statement))
    }

    /// What kept it from going further.
    pub fn halt(&self) -> Option<&Halt> {
        match self {
            Self::Decided { limit, .. } => limit.as_ref(),
            Self::Undecided { halt, .. } => Some(halt),
            Self::Error(_) => None,
        }
    }
}
