//! An exhaustive verifier for combinatorial claims.
//!
//! `load` or `parse` claims and `verify` them, `eval` an expression, or [`check`] a certificate. Without the
//! default feature `search` there is only the checker.

#![warn(missing_docs)]
#![cfg_attr(feature = "search", deny(unsafe_code))]
#![cfg_attr(not(feature = "search"), forbid(unsafe_code))]
#![cfg_attr(not(feature = "search"), allow(unused, reason = "the shared modules also serve the search"))]

// Each group may use only those before it.
mod budget;

mod value;

mod rules;

mod lang;

mod certificate;

mod proof;

mod check;

#[cfg(feature = "search")]
mod reading;

#[cfg(feature = "search")]
mod job;

#[cfg(feature = "search")]
mod search;

#[cfg(feature = "search")]
mod folder;

#[cfg(feature = "search")]
mod report;

#[cfg(feature = "search")]
mod api;
#[cfg(feature = "search")]
mod cli;

#[cfg(all(feature = "search", any(test, fuzzing)))]
#[doc(hidden)]
pub mod fuzzing;

#[cfg(feature = "search")]
pub use api::{Claim, Error, Options, Value, Verdict, Verification, eval, load, parse};
pub use check::{Effort, Examination, Status};

/// Re-examines the text of a certificate by the plain rules.
///
/// ```
/// use everycase::{Effort, Status};
///
/// assert_eq!(everycase::check("{\"format\": 1}", Effort::Bounded).status, Status::Rejected);
/// ```
pub fn check(certificate: &str, effort: Effort) -> Examination {
    check::check_text("certificate", certificate, effort, &effort.budget())
}

/// The two programs' entry points. They are not for other callers, and may change.
#[doc(hidden)]
pub mod programs {
    pub use crate::check::command::main as check;
    #[cfg(feature = "search")]
    pub use crate::cli::main as everycase;
}
