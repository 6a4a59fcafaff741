//! Claims and moves compiled with Cranelift, on checked machine integers.
//!
//! Invariant: compiled code changes speed and never meaning. It evaluates the same parts in the same order as the plain
//! evaluator, and on an overflow, an error or anything else unusual it fails the case, which the evaluator then runs.

mod arithmetic;
mod builtins;
mod collections;
mod compile;
mod cursor;
mod emit;
mod expressions;
mod folds;
mod heap;
mod held;
mod machine;
mod moves;
mod pruning;
mod sequences;
mod service;
mod serving;
mod sweeps;
mod unit;

#[cfg(test)]
pub use builtins::compiled_names;
pub use moves::{CompiledMoves, IdleMoves, Mover};
pub use sweeps::{CompiledLoop, Specialisation};
pub use unit::Optimisation;
