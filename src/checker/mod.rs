//! The command that checks certificates. The checker itself is in the kernel.

pub mod command;
pub mod files;
