//! What a weighing shows, and the plain searches that follow from that.

mod census;
mod classes;
mod hopeless;
mod hypotheses;
mod minimax;
pub mod oblivious;
mod several;
mod strategies;
#[cfg(test)]
pub(crate) mod tests;
pub mod trees;
mod weighing;

pub use classes::{Classes, Position, Weighing};
pub use hopeless::is_hopeless;
pub use hypotheses::{Fake, Hypothesis, MAX_HYPOTHESES, Situation, volume};
pub use minimax::{capacity, strategy, weighings};
pub use several::{NumberedMinimax, schedule_for, tells_apart};
pub use strategies::{MAX_LISTED_COINS, count_strategies, strategies};
pub use weighing::{MAX_DEPTH, Place, weigh, within_depth};
