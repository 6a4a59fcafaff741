//! Boards, as data.

use serde::{Deserialize, Serialize};

/// A sliding-puzzle board: `tiles` holds each of `0..rows * cols` once, row by row, and 0 is the blank.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    pub rows: usize,
    pub cols: usize,
    pub tiles: Vec<u16>,
    #[serde(default, skip_serializing_if = "Metric::is_single")]
    pub metric: Metric,
}

/// What counts as one move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    /// One tile slides.
    #[default]
    Single,
    /// Any number of the tiles in line with the blank are pushed towards it.
    Multi,
}

impl Metric {
    pub fn is_single(&self) -> bool {
        *self == Self::Single
    }
}

impl Board {
    pub fn solved(rows: usize, cols: usize) -> Self {
        Self {
            rows,
            cols,
            tiles: (1..rows * cols).map(|tile| tile as u16).chain([0]).collect(),
            metric: Metric::Single,
        }
    }

    /// The most tiles that one move shifts.
    pub fn longest_push(&self) -> usize {
        match self.metric {
            Metric::Single => 1,
            Metric::Multi => self.rows.max(self.cols).max(2) - 1,
        }
    }

    /// The blank's cell, from 0 in reading order.
    pub fn blank(&self) -> usize {
        self.tiles.iter().take_while(|&&tile| tile != 0).count()
    }
}
