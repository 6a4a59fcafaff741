//! What evidence is made of, and what examining it may cost. Each family of the library adds forms of its own.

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
