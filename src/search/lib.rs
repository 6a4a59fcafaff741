//! The search: everything that exists only to be fast. None of it has to be trusted.
//!
//! Each module uses only those before it.

#![deny(unsafe_code)]

pub mod job;

mod room;

mod forms;

mod twins;

mod numbers;

mod matrices;

mod domains;

mod coins;
mod graphs;
pub mod heaps;
mod infection;
mod perms;
mod sliding;

mod families;

mod structured;

mod packed;

mod orbits;

mod level;

mod plainly;

mod ir;

mod jit;

mod keys;

pub mod shared;

mod unrolled;

mod answered;

pub mod sat;

mod statespace;

mod numbered;

mod cases;

mod memo;

mod engines;

pub mod explain;

pub mod spelling;

mod certifying;

pub mod verdict;

mod undivided;

pub mod plan;
pub mod verifier;

#[cfg(test)]
mod tests;
