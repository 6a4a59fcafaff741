//! The engines.

mod cases;
pub mod coins;
mod compiled;
pub mod engines;
pub mod explain;
pub mod infection;
pub mod perms;
pub mod plan;
pub mod sliding;
mod systems;
mod undivided;
pub mod verdict;

#[cfg(test)]
mod tests;
