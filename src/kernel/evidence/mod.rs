//! What evidence is made of, and what examining it may cost. Each family of the library adds forms of its own.
//!
//! An *exhibit* is one member of a certificate's `answers`: a question and its *finding*, which is an answer with its
//! *pieces* of evidence. Its *heading* is the question as JSON.

mod audit;
pub mod cases;
mod family;
mod finding;
mod portion;

pub(crate) use audit::require;
pub use audit::{Audit, Fault, Gap, Redone};
pub(crate) use family::families;
pub use family::{Family, json};
pub use finding::{Absent, Coverage, Finding, Piece};
pub use portion::{Divider, Portion, shuffled};
