//! The engines.

pub mod coins;
pub mod infection;
pub mod perms;
pub mod sliding;
