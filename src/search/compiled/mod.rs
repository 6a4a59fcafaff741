//! Claims and moves compiled with Cranelift, on checked machine integers.
//!
//! Compiled code changes speed and never meaning. It evaluates the same parts in the same order as the plain
//! evaluator, and on an overflow, an error or anything else unusual it fails the case, which the evaluator then runs.

mod arithmetic;
mod builtins;
mod emit;
mod expressions;
mod folds;
mod machine;
mod moves;
mod natives;
mod pruning;
mod sequences;
mod services;
mod sweeps;
mod unit;

pub use moves::{CompiledMoves, Loops, Mover};
pub use sweeps::{CompiledLoop, Specialisation};
pub use unit::Effort;
