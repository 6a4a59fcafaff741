//! The intermediate form: a loop over a tree of prefixes, unrolled into a circuit on the choices that make a member.
//!
//! Invariant: no node of a circuit can fail. Whatever might is not unrolled, so nodes may be evaluated early, late, or not
//! at all. The result is backtracking with forward checking, after Haralick and Elliott, "Increasing tree search efficiency
//! for constraint satisfaction problems" (1980).
//!
//! | step | module |
//! |---|---|
//! | a member becomes a row of choices | `space`, `tree`, `product`, `member` |
//! | the claim becomes a circuit, with the range of every value | `unroll`, `terms`, `relations`, `numbers`, `sets`, `identities`, `builtins`, `perms`, `infection`, `seeds` |
//! | a loop becomes searches, each with its conditions | `goal` |
//! | of the seeds that a grid's symmetries exchange, one is tried | `symmetry` |
//! | a condition on an entry at an unknown place becomes one for each place | `split` |
//! | sums and extremes are bounded before they are known | `relax` |
//! | conditions become masks of the values that a choice may take | `solve` |
//! | what depends on a prefix alone is worked out once for that prefix | `hoist` |
//! | each node and test gets its depth | `schedule` |

mod bits;
mod builtins;
mod circuit;
mod constants;
mod cover;
mod gate;
mod goal;
mod hoist;
mod identities;
mod infection;
mod member;
mod numbers;
mod perms;
mod product;
mod relations;
mod relax;
mod schedule;
mod seeds;
mod sets;
mod solve;
mod space;
mod split;
mod symmetry;
mod terms;
mod tree;
mod unroll;

pub use circuit::Circuit;
pub use constants::Constants;
pub use cover::{Interval, Piece, Visit, cover};
pub use gate::{Gate, Infection, Node, Range};
pub use goal::{Counting, Exit, Gather, Goal, Search, Unrolling, unroll};
pub use product::Product;
pub use schedule::{Leaf, Passes, Schedule};
pub use sets::Packing;
pub use space::{Space, WORDS};
pub use symmetry::Symmetries;
pub use tree::Tree;
