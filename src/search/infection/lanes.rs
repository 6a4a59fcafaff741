//! Closures of 256 seeds at once. Each cell is a vector, and each seed has one bit of it: its lane.

use std::array::from_fn;
use std::ops::{BitAnd, BitOr, BitXor};

use kernel::library::infection::{Edges, Grid};
use multiversion::multiversion;

pub const LANES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(32))]
pub struct Lanes([u64; 4]);

impl Lanes {
    pub const NONE: Self = Self([0; 4]);
    pub const ALL: Self = Self([u64::MAX; 4]);

    /// For each lane and one past the last, the lanes from that one on.
    pub const FROM: &[Self; LANES + 1] = &{
        let mut table = [Self::NONE; LANES + 1];
        let mut lane = LANES;
        while lane > 0 {
            lane -= 1;
            table[lane] = table[lane + 1];
            table[lane].0[lane / 64] |= 1 << (lane % 64);
        }
        table
    };

    pub fn has(&self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 == 1
    }

    pub fn count(self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }
}

macro_rules! lanewise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(from_fn(|word| self.0[word].$method(other.0[word])))
            }
        }
    )*};
}
lanewise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

/// The places beside `at` along one axis.
pub fn line_neighbours(at: usize, side: usize, edges: Edges) -> impl Iterator<Item = usize> {
    let wraps = edges == Edges::Wrapped && side > 2;
    let back = (at > 0 || wraps).then(|| (at + side - 1) % side);
    let on = (at + 1 < side || wraps).then(|| (at + 1) % side);
    back.into_iter().chain(on)
}

/// A cell and its neighbours. One past the last cell stands for a missing neighbour, and is never infected.
#[derive(Clone, Copy)]
struct Site {
    cell: u32,
    neighbours: [u32; 6],
}

type Sweep = fn(&[Site], &mut [Lanes]) -> bool;

pub struct Closer {
    /// The cells by distance from each of four corners. Updating in place carries an infection right across the
    /// grid in one sweep if it runs the same way, and cells at one distance do not wait for each other.
    orders: [Vec<Site>; 4],
    sweep: Sweep,
}

impl Closer {
    pub fn new(grid: &Grid) -> Self {
        let cells = grid.cell_count();
        let locate = |cell: usize| {
            let mut neighbours = [cells as u32; 6];
            let mut place = [0; 3];
            let mut found = 0;
            let mut stride = cells;
            for (axis, side) in grid.sides.iter().map(|&side| side as usize).enumerate() {
                stride /= side;
                let at = cell / stride % side;
                place[axis] = at as i64;
                for next in line_neighbours(at, side, grid.edges) {
                    neighbours[found] = (cell - at * stride + next * stride) as u32;
                    found += 1;
                }
            }
            (
                place,
                Site {
                    cell: cell as u32,
                    neighbours,
                },
            )
        };
        let mut sites: Vec<([i64; 3], Site)> = (0..cells).map(locate).collect();
        let orders = [[1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]].map(|[a, b, c]| {
            sites.sort_by_key(|([x, y, z], _)| a * x + b * y + c * z);
            sites.iter().map(|&(_, site)| site).collect()
        });
        let sweep: Sweep = match (grid.sides.len(), grid.threshold) {
            (_, 0) => sweep::<0, 0>,
            (2, 2) => sweep::<4, 2>,
            (2, 3) => sweep::<4, 3>,
            (_, 1) => sweep::<6, 1>,
            (_, 2) => sweep::<6, 2>,
            (_, 3) => sweep::<6, 3>,
            (_, 4) => sweep::<6, 4>,
            (_, 5) => sweep::<6, 5>,
            (_, 6) => sweep::<6, 6>,
            _ => |_, _| false,
        };
        Self { orders, sweep }
    }

    /// Sweeps once, from the corner whose turn it is, and says whether anything changed.
    pub fn advance(&self, turn: usize, board: &mut [Lanes]) -> bool {
        (self.sweep)(&self.orders[turn % 4], board)
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn sweep<const DEGREE: usize, const THRESHOLD: usize>(order: &[Site], board: &mut [Lanes]) -> bool {
    let mut changed = Lanes::NONE;
    for site in order {
        let mut at_least = [Lanes::NONE; 7];
        at_least[0] = Lanes::ALL;
        for &neighbour in &site.neighbours[..DEGREE] {
            let ill = board[neighbour as usize];
            for count in (0..THRESHOLD).rev() {
                at_least[count + 1] = at_least[count + 1] | (at_least[count] & ill);
            }
        }
        let cell = &mut board[site.cell as usize];
        let next = *cell | at_least[THRESHOLD];
        changed = changed | (next ^ *cell);
        *cell = next;
    }
    changed != Lanes::NONE
}
