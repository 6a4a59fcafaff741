//! A bound from below on the moves from any board to one goal.
//!
//! The tiles are put in groups. For each group, a table has the fewest times that its own tiles must slide to bring them and
//! the blank home, if all other tiles are taken to be alike. A tile in no group must slide at least the rows and columns
//! between it and its home. No slide is counted twice, so the bounds add up (Korf and Felner, "Disjoint pattern database
//! heuristics", 2002). The checker makes its own tables, and any grouping is sound.

use super::Board;
use super::rules::beside;
use crate::budget::{Halt, Meter};

const MAX_GROUP: usize = 7;
/// Of all the tables together.
const MAX_BYTES: u64 = 1300 << 20;
/// For one arrangement of a group and the blank.
const STEPS_EACH: u64 = 8;

/// The cell of the blank, and then those of a group's tiles.
type Places = [u8; MAX_GROUP + 1];

pub struct Guide {
    pub goal: Board,
    groups: Vec<Group>,
    /// The tiles in no group, each with its home.
    loose: Vec<(usize, usize)>,
}

struct Group {
    /// The blank comes first.
    tiles: Vec<usize>,
    /// By [`index`]. The greatest entry stands for that many or more.
    slides: Vec<u8>,
}

fn index(cells: usize, places: impl Iterator<Item = usize>) -> usize {
    places.fold(0, |index, place| index * cells + place)
}

/// The cell of each tile.
fn cells_of(board: &Board) -> Vec<usize> {
    let mut cells = vec![0; board.tiles.len()];
    for (cell, &tile) in board.tiles.iter().enumerate() {
        cells[usize::from(tile)] = cell;
    }
    cells
}

impl Guide {
    /// With no groups, it gives the taxicab distance.
    pub fn by_taxicab(goal: &Board) -> Self {
        Self {
            goal: goal.clone(),
            groups: Vec::new(),
            loose: cells_of(goal).into_iter().enumerate().skip(1).collect(),
        }
    }

    /// The steps that it takes to make tables for groups of this size, unless they are past the limits.
    pub fn cost(goal: &Board, size: usize) -> Option<u64> {
        let cells = Some(goal.tiles.len() as u64)
            .filter(|&cells| size <= MAX_GROUP && (size as u64) < cells && cells <= 256)?;
        let groups = (cells - 1) / size as u64;
        let bytes = cells.checked_pow(size as u32 + 1)?.checked_mul(groups)?;
        let arrangements: u64 = (cells - size as u64..=cells).product();
        (bytes <= MAX_BYTES).then_some(STEPS_EACH * arrangements * groups)
    }

    /// The size must have a [`Guide::cost`].
    pub fn by_groups(goal: &Board, size: usize, meter: &Meter) -> Result<Self, Halt> {
        // Tiles that are near one another make the best group, so they are taken two rows at a time, to and fro.
        let along_the_way = |&cell: &usize| {
            let band = cell / goal.cols / 2;
            let col = cell % goal.cols;
            (band, if band.is_multiple_of(2) { col } else { goal.cols - col })
        };
        let mut homes: Vec<usize> = (0..goal.tiles.len()).filter(|&cell| cell != goal.blank()).collect();
        homes.sort_by_key(along_the_way);
        let groups = homes.chunks(size).map(|homes| Group::new(goal, homes, meter));
        Ok(Self {
            goal: goal.clone(),
            groups: groups.collect::<Result<_, _>>()?,
            loose: Vec::new(),
        })
    }

    /// No walk from the board to the goal has fewer moves.
    pub fn least_moves(&self, board: &Board) -> usize {
        let cells = cells_of(board);
        let cols = board.cols;
        let mut slides = 0;
        for group in &self.groups {
            let places = group.tiles.iter().map(|&tile| cells[tile]);
            slides += usize::from(group.slides[index(cells.len(), places)]);
        }
        for &(tile, home) in &self.loose {
            slides += (cells[tile] / cols).abs_diff(home / cols) + (cells[tile] % cols).abs_diff(home % cols);
        }
        slides.div_ceil(board.longest_push())
    }
}

impl Group {
    /// Every slide can be undone, so the search spreads from the goal.
    fn new(goal: &Board, homes: &[usize], meter: &Meter) -> Result<Self, Halt> {
        let cells = goal.tiles.len();
        let homes = [&[goal.blank()], homes].concat();
        let entries = cells.pow(homes.len() as u32);
        meter.budget().reserve(2 * entries as u64)?;
        let mut slides = vec![u8::MAX; entries];
        let entry = |places: &Places| index(cells, places[..homes.len()].iter().map(|&place| place.into()));
        let mut layer: Vec<Places> = vec![std::array::from_fn(|at| homes.get(at).map_or(0, |&home| home as u8))];
        for distance in 0..u8::MAX {
            let mut next_layer = Vec::new();
            while let Some(places) = layer.pop() {
                if slides[entry(&places)] != u8::MAX {
                    continue;
                }
                slides[entry(&places)] = distance;
                meter.tick(STEPS_EACH)?;
                for cell in beside(goal, places[0].into()) {
                    let mut next = places;
                    next[0] = cell as u8;
                    match (1..homes.len()).find(|&tile| places[tile] == next[0]) {
                        Some(tile) => {
                            next[tile] = places[0];
                            next_layer.push(next);
                        }
                        None => layer.push(next),
                    }
                }
            }
            layer = next_layer;
        }
        let tiles = homes.iter().map(|&home| goal.tiles[home].into()).collect();
        Ok(Self { tiles, slides })
    }
}
