//! Boards, as data.

use serde::{Deserialize, Serialize};

/// A sliding-puzzle board: `tiles` holds each of `0..rows * cols` once, row by row, and 0 is the blank.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    pub rows: usize,
    pub cols: usize,
    pub tiles: Vec<u16>,
}

impl Board {
    pub fn solved(rows: usize, cols: usize) -> Self {
        Self {
            rows,
            cols,
            tiles: (1..rows * cols).map(|tile| tile as u16).chain([0]).collect(),
        }
    }

    /// The blank's cell, from 0 in reading order.
    pub fn blank(&self) -> usize {
        self.tiles.iter().take_while(|&&tile| tile != 0).count()
    }
}
