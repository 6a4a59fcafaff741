//! Syntax, types, the built-ins and the plain evaluator: what a claim means.

pub mod question;

/// The stack of every thread that evaluates claims.
pub const STACK_BYTES: usize = 64 << 20;
