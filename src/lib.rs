//! An exhaustive verifier for combinatorial claims.

#![deny(unsafe_code)]

pub mod budget;
pub mod certificate;
pub mod check;
#[cfg(feature = "search")]
pub mod job;
pub mod lang;
pub mod proof;
pub mod rules;
#[cfg(feature = "search")]
pub mod search;
pub mod value;
