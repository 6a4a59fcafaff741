//! The engines.

pub mod coins;
pub mod perms;
pub mod infection;
