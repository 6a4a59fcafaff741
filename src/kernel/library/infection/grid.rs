//! Grids, as data and as values.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::value::{Tag, Value, join};

/// The parts are the list of the sides, whether the edges are joined, and the threshold.
pub static GRID: Tag = Tag { name: "grid", spell };
/// The same in three dimensions, where a cell has another type.
pub static BOX: Tag = Tag { name: "box", spell };

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Edges {
    Flat,
    Wrapped,
}

/// A rectangle, box or torus. Cells are numbered from 0 in lexicographic order of their coordinates.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grid {
    /// Two or three lengths, each at least 1.
    pub sides: Vec<u32>,
    pub edges: Edges,
    /// The infected neighbours that it takes to infect a cell.
    pub threshold: u32,
}

impl Grid {
    pub fn cell_count(&self) -> usize {
        self.sides.iter().map(|&side| side as usize).product()
    }

    /// The grid in a value, if it is one.
    pub fn of(value: &Value) -> Option<Self> {
        GRID.parts_of(value).or(BOX.parts_of(value)).map(Self::from_parts)
    }

    fn from_parts(parts: &[Value]) -> Self {
        let [sides, is_wrapped, threshold] = parts else {
            unreachable!("a grid has three parts")
        };
        let number = |value: &Value| value.as_i64().expect("a grid holds small integers") as u32;
        Self {
            sides: sides.items().iter().map(number).collect(),
            edges: if is_wrapped.is_true() {
                Edges::Wrapped
            } else {
                Edges::Flat
            },
            threshold: number(threshold),
        }
    }
}

impl From<Grid> for Value {
    fn from(grid: Grid) -> Self {
        let tag = if grid.sides.len() == 3 { &BOX } else { &GRID };
        tag.with_parts([
            Value::list(grid.sides),
            (grid.edges == Edges::Wrapped).into(),
            grid.threshold.into(),
        ])
    }
}

fn spell(parts: &[Value], f: &mut Formatter) -> fmt::Result {
    Grid::from_parts(parts).fmt(f)
}

impl Display for Grid {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        join(
            f,
            if self.edges == Edges::Flat { "grid(" } else { "torus(" },
            &self.sides,
            "",
        )?;
        if self.threshold == 2 {
            f.write_str(")")
        } else {
            write!(f, ", threshold: {})", self.threshold)
        }
    }
}
