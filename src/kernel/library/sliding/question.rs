//! What is asked about sliding puzzles.

use serde::{Deserialize, Serialize};

use super::board::Board;
use crate::value::Method;

/// Where two boards appear they have the same shape and metric.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "kebab-case", deny_unknown_fields)]
pub enum SlidingQuestion {
    /// The list of the numbers of boards at each distance, with no trailing zeros.
    Layers {
        start: Board,
        depth: Option<u64>,
        method: Method,
    },
    /// The number of reachable boards.
    Reachable { start: Board },
    /// Whether `to` is reachable: a boolean.
    Connected { from: Board, to: Board },
    /// The least number of moves, or infinity.
    Distance { from: Board, to: Board },
    /// The first of the shortest walks, as a list of `tiles` lists with both ends; empty if there is none.
    Path { from: Board, to: Board },
}

impl SlidingQuestion {
    pub fn first_board(&self) -> &Board {
        match self {
            Self::Layers { start, .. } | Self::Reachable { start } => start,
            Self::Connected { from, .. } | Self::Distance { from, .. } | Self::Path { from, .. } => from,
        }
    }
}
