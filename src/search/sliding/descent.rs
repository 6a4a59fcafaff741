//! One depth-first search for a walk of at most so many moves, in the order of the boards.

use kernel::budget::{Budget, Halt};
use kernel::library::sliding::{Board, Metric};

use super::around;
use super::database::{Database, MAX_CELLS};
use super::grouping::Frame;

const NOWHERE: u8 = u8::MAX;
const BETWEEN_POLLS: u64 = 1 << 15;
/// The direction before the first move.
pub const NO_DIRECTION: usize = 4;

/// The blank goes so many cells in one direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub direction: usize,
    pub length: usize,
}

/// The board as the databases see it, once it is turned or mirrored.
#[derive(Clone)]
struct View<'d> {
    cell: [u8; MAX_CELLS],
    /// For each tile, its group and its place value in that group's index.
    group: [u8; MAX_CELLS],
    weight: [u32; MAX_CELLS],
    tables: [&'d [u8]; MAX_CELLS],
    /// For each group, its index and its entry.
    index: [u32; MAX_CELLS],
    entry: [u8; MAX_CELLS],
    sum: u32,
}

/// What a slide changes in a view.
#[derive(Clone, Copy, Default)]
struct Change {
    group: usize,
    index: u32,
    entry: u8,
    sum: u32,
}

impl View<'_> {
    #[inline(always)]
    fn after(&self, tile: usize, from: usize, to: usize) -> Change {
        let group = usize::from(self.group[tile]) % MAX_CELLS;
        let step = u32::from(self.cell[to]).wrapping_sub(self.cell[from].into());
        let index = self.index[group].wrapping_add(step.wrapping_mul(self.weight[tile]));
        let entry = self.tables[group][index as usize];
        Change {
            group,
            index,
            entry,
            sum: self.sum + u32::from(entry) - u32::from(self.entry[group]),
        }
    }

    /// Gives the change that undoes it.
    #[inline(always)]
    fn make(&mut self, change: Change) -> Change {
        let group = change.group;
        Change {
            group,
            index: std::mem::replace(&mut self.index[group], change.index),
            entry: std::mem::replace(&mut self.entry[group], change.entry),
            sum: std::mem::replace(&mut self.sum, change.sum),
        }
    }
}

#[derive(Clone)]
pub struct Descent<'d> {
    tiles: [u8; MAX_CELLS],
    blank: usize,
    around: [[u8; 4]; MAX_CELLS],
    metric: Metric,
    longest_push: u32,
    views: [View<'d>; 2],
    pub boards: u64,
    /// Of a walk that has been found, last move first.
    found: Vec<Move>,
}

impl<'d> Descent<'d> {
    /// `maps` take the boards' cells to those of the databases' frame.
    pub fn new(from: &Board, to: &Board, frame: Frame, maps: &[Vec<usize>], databases: &'d [Database]) -> Self {
        let view = |map: &Vec<usize>| {
            let mut view = View {
                cell: std::array::from_fn(|cell| map.get(cell).map_or(0, |&image| image as u8)),
                group: [0; MAX_CELLS],
                weight: [0; MAX_CELLS],
                tables: std::array::from_fn(|group| databases.get(group).map_or(&[][..], |found| &found.slides)),
                index: [0; MAX_CELLS],
                entry: [0; MAX_CELLS],
                sum: 0,
            };
            for (group, database) in databases.iter().enumerate() {
                for (&home, digit) in database.homes.iter().zip(0..) {
                    let tile = to.tiles[map.iter().position(|&image| image == home).expect("it is onto")];
                    let cell = from
                        .tiles
                        .iter()
                        .position(|&own| own == tile)
                        .expect("both have every tile");
                    let weight = (frame.cells() as u32).pow(digit);
                    view.group[usize::from(tile)] = group as u8;
                    view.weight[usize::from(tile)] = weight;
                    view.index[group] += map[cell] as u32 * weight;
                }
                view.entry[group] = database.slides[view.index[group] as usize];
                view.sum += u32::from(view.entry[group]);
            }
            view
        };
        let around = |cell| around(from.rows, from.cols, cell).map(|cell| cell.map_or(NOWHERE, |cell| cell as u8));
        Self {
            tiles: std::array::from_fn(|cell| from.tiles.get(cell).map_or(0, |&tile| tile as u8)),
            blank: from.blank(),
            around: std::array::from_fn(around),
            metric: from.metric,
            longest_push: from.longest_push() as u32,
            views: [view(&maps[0]), view(&maps[maps.len() - 1])],
            boards: 0,
            found: Vec::new(),
        }
    }

    /// No walk to the goal has fewer moves. It is 0 only at the goal.
    pub fn least_moves(&self) -> u32 {
        self.views[0].sum.max(self.views[1].sum).div_ceil(self.longest_push)
    }

    /// The moves that can follow one in this direction on a shortest walk, in the order of the boards that they give.
    pub fn moves(&self, last: usize) -> Vec<Move> {
        let is_wasted = |direction: usize| direction + last == 3 || (direction == last && self.metric == Metric::Multi);
        let mut moves = Vec::new();
        for direction in self.directions().into_iter().filter(|&direction| !is_wasted(direction)) {
            let mut cell = self.around[self.blank][direction];
            let first = moves.len();
            for length in 1..=self.longest_push as usize {
                if cell == NOWHERE {
                    break;
                }
                moves.push(Move { direction, length });
                cell = self.around[usize::from(cell)][direction];
            }
            // Boards first differ at a cell where one of them has the blank, which is least. So the blank ascends.
            if direction < 2 {
                moves[first..].reverse();
            }
        }
        moves
    }

    /// Up and left put the blank earlier. Right and down put a tile in its place, and the lesser tile comes first.
    #[inline(always)]
    fn directions(&self) -> [usize; 4] {
        let tile = |direction: usize| self.tiles[usize::from(self.around[self.blank][direction]) % MAX_CELLS];
        if tile(3) < tile(2) { [0, 1, 3, 2] } else { [0, 1, 2, 3] }
    }

    pub fn play(&mut self, Move { direction, length }: Move) {
        for _ in 0..length {
            let cell = usize::from(self.around[self.blank][direction]);
            for view in &mut self.views {
                view.make(view.after(self.tiles[cell].into(), cell, self.blank));
            }
            self.tiles.swap(cell, self.blank);
            self.blank = cell;
        }
    }

    /// The first walk from here to the goal in at most `left` moves. It leaves the board anywhere.
    pub fn finish(&mut self, left: u32, last: usize, budget: &Budget) -> Result<Option<Vec<Move>>, Halt> {
        let is_found = match self.metric {
            _ if self.least_moves() > left => false,
            Metric::Single => self.slide_on(left, last, budget).map_err(|halt| *halt)?,
            Metric::Multi => self.push_on(left, last, budget).map_err(|halt| *halt)?,
        };
        Ok(is_found.then(|| self.found.drain(..).rev().collect()))
    }

    #[inline(always)]
    fn count_board(&mut self, budget: &Budget) -> Result<(), Box<Halt>> {
        self.boards += 1;
        if self.boards.is_multiple_of(BETWEEN_POLLS) {
            budget.poll()?;
        }
        Ok(())
    }

    fn slide_on(&mut self, left: u32, last: usize, budget: &Budget) -> Result<bool, Box<Halt>> {
        if self.views[0].sum == 0 {
            return Ok(true);
        }
        let blank = self.blank % MAX_CELLS;
        // All the entries are asked for before any is looked at, so that their cache misses overlap.
        let mut options = [(0, 0, [Change::default(); 2]); 4];
        let mut count = 0;
        for direction in self.directions() {
            let cell = self.around[blank][direction];
            if cell != NOWHERE && direction + last != 3 {
                let cell = usize::from(cell) % MAX_CELLS;
                let tile = usize::from(self.tiles[cell]) % MAX_CELLS;
                let changes = [0, 1].map(|view| self.views[view].after(tile, cell, blank));
                options[count % 4] = (direction, cell, changes);
                count += usize::from(changes[0].sum.max(changes[1].sum) < left);
                self.count_board(budget)?;
            }
        }
        for &(direction, cell, changes) in &options[..count] {
            let undoing = [self.views[0].make(changes[0]), self.views[1].make(changes[1])];
            self.tiles[blank] = self.tiles[cell];
            self.blank = cell;
            if self.slide_on(left - 1, direction, budget)? {
                self.found.push(Move { direction, length: 1 });
                return Ok(true);
            }
            self.tiles[cell] = self.tiles[blank];
            self.views[0].make(undoing[0]);
            self.views[1].make(undoing[1]);
        }
        Ok(false)
    }

    fn push_on(&mut self, left: u32, last: usize, budget: &Budget) -> Result<bool, Box<Halt>> {
        if self.views[0].sum == 0 {
            return Ok(true);
        }
        for push in self.moves(last) {
            self.count_board(budget)?;
            self.play(push);
            if self.least_moves() < left && self.push_on(left - 1, push.direction, budget)? {
                self.found.push(push);
                return Ok(true);
            }
            self.play(Move {
                direction: 3 - push.direction,
                ..push
            });
        }
        Ok(false)
    }
}
