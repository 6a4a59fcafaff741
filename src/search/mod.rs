//! The engines.

mod cases;
pub mod coins;
mod engines;
pub mod explain;
pub mod infection;
pub mod perms;
pub mod sliding;
pub mod verdict;

pub use engines::Engines;
