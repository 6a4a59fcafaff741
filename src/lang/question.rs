//! What the evaluator asks when something is too big to evaluate plainly.
//!
//! The engines answer by searching, the checker by examining evidence, and `--plain` by the rules. A question's
//! JSON is the key of its saved work and the heading of its evidence.

use serde::{Deserialize, Serialize};

use crate::value::{Board, CoinPuzzle, FillingMethod, Grid};

/// Which lemmas an answer may lean on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Any lemma whose proof goes into the certificate.
    Any,
    /// No counting bound and no parity.
    Exhaustive,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "kebab-case", deny_unknown_fields)]
pub enum CoinsQuestion {
    /// The least worst-case number of weighings for at least one coin, or infinity.
    Weighings { coins: u32, puzzle: CoinPuzzle, method: Method },
    /// The most coins that so many weighings handle, or 0.
    Capacity { weighings: u32, puzzle: CoinPuzzle, method: Method },
    /// The number of adaptive strategies of at most this depth.
    Strategies { coins: u32, puzzle: CoinPuzzle, depth: u32 },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "kebab-case", deny_unknown_fields)]
pub enum PermsQuestion {
    /// The number of permutations of this length that avoid every pattern.
    Avoiders { length: usize, patterns: Vec<Vec<u8>> },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "kebab-case", deny_unknown_fields)]
pub enum InfectionQuestion {
    /// The number of seeds of this size that fill the grid.
    Filling { grid: Grid, size: usize, method: FillingMethod },
}

/// Where two boards appear they have the same shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "kebab-case", deny_unknown_fields)]
pub enum SlidingQuestion {
    /// The list of the numbers of boards at each distance, with no trailing zeros.
    Layers { start: Board, depth: Option<u64>, method: Method },
    /// The number of reachable boards.
    Reachable { start: Board },
    /// Whether `to` is reachable: a boolean.
    Connected { from: Board, to: Board },
    /// The least number of moves, or infinity.
    Distance { from: Board, to: Board },
    /// The first of the shortest walks, as a list of `tiles` lists with both ends; empty if there is none.
    Path { from: Board, to: Board },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Question {
    Coins(CoinsQuestion),
    Perms(PermsQuestion),
    Infection(InfectionQuestion),
    Sliding(SlidingQuestion),
}
