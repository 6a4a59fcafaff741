//! What is asked about infection.

use serde::{Deserialize, Serialize};

use super::grid::Grid;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "kebab-case", deny_unknown_fields)]
pub enum InfectionQuestion {
    /// The number of seeds of this size that fill the grid.
    Filling {
        grid: Grid,
        size: usize,
        method: FillingMethod,
    },
}

/// How `filling` is asked to count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FillingMethod {
    Fastest,
    Enumerate,
    Rectangles,
}
