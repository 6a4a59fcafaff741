//! The engines.

mod cases;
pub mod coins;
mod compiled;
mod engines;
pub mod explain;
pub mod infection;
pub mod perms;
pub mod plan;
pub mod sliding;
mod systems;
pub mod verdict;

#[cfg(test)]
mod tests;
