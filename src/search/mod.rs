//! The engines.

pub mod coins;
pub mod perms;
