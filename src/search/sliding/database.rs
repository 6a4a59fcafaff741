//! Pattern databases: for each placing of a group of tiles, the fewest slides of those tiles that bring them home.
//!
//! The search goes through a placing and the region in which the blank can wander. An entry is the least over the regions,
//! so it never overestimates (Korf and Felner, "Disjoint pattern database heuristics", 2002).

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize};

use kernel::budget::{Budget, Halt};

use super::grouping::Frame;

/// A set of cells is one word of 32 bits.
pub const MAX_CELLS: usize = 32;
pub const MAX_GROUP: usize = 7;
/// The states that a thread takes at a time.
const BATCH: usize = 1 << 12;
/// Those whose slides are looked up together.
const FEW: usize = 32;

pub struct Database {
    pub homes: Vec<usize>,
    /// The index has the tiles' cells as its digits, the first tile's lowest. So a slide adds to it.
    pub slides: Vec<u8>,
}

/// A placing, as an index, and the blank's region.
#[derive(Clone, Copy)]
struct State {
    index: u32,
    region: u32,
}

/// A placing that a slide leads to, and the blank's cell.
#[derive(Clone, Copy)]
struct Arrival {
    index: u32,
    rank: u32,
    /// The cells of the group's tiles.
    taken: u32,
    blank: u32,
}

#[derive(Default)]
struct Met {
    states: Vec<State>,
    /// The indices of the placings that had not been met in any region.
    firsts: Vec<u32>,
}

pub fn entries(frame: Frame, size: usize) -> u64 {
    (frame.cells() as u64).pow(size as u32)
}

pub fn placings(frame: Frame, size: usize) -> u64 {
    (frame.cells() - size + 1..=frame.cells()).map(|n| n as u64).product()
}

/// The memory that building one takes, beside the database itself.
pub fn working_bytes(frame: Frame, size: usize) -> u64 {
    8 * placings(frame, size)
}

struct Builder {
    frame: Frame,
    size: usize,
    slides: Vec<AtomicU8>,
    /// By the rank of a placing: the cells in which the blank has been.
    seen: Vec<AtomicU32>,
    all: u32,
    first_col: u32,
    last_col: u32,
    /// The place value of each tile.
    weights: [u32; MAX_GROUP],
}

impl Database {
    /// It starts threads of its own, as whoever needs it may be within a chunk while the others wait for it.
    pub fn build(frame: Frame, homes: &[usize], threads: usize, budget: &Budget) -> Result<Self, Halt> {
        let builder = Builder::new(frame, homes.len());
        let mut places = [0; MAX_GROUP];
        places
            .iter_mut()
            .zip(homes)
            .for_each(|(place, &home)| *place = home as u32);
        let mut home = Met::default();
        builder.meet(builder.arrival(&places, frame.blank as u32), &mut home);
        let mut layer = home.states;
        for distance in 1usize.. {
            if layer.is_empty() {
                break;
            }
            let taken = AtomicUsize::new(0);
            let work = || {
                let mut met = Met::default();
                let mut arrivals = Vec::new();
                while let Some(states) = layer.chunks(BATCH).nth(taken.fetch_add(1, Relaxed)) {
                    budget.poll()?;
                    for few in states.chunks(FEW) {
                        arrivals.clear();
                        few.iter().for_each(|&state| builder.expand(state, &mut arrivals));
                        for &arrival in builder.unseen(&mut arrivals) {
                            builder.meet(arrival, &mut met);
                        }
                    }
                    // An atomic update waits for all earlier stores, so these are made apart.
                    for index in met.firsts.drain(..) {
                        builder.slides[index as usize].store(distance.min(u8::MAX.into()) as u8, Relaxed);
                    }
                }
                Ok(met.states)
            };
            layer = std::thread::scope(|scope| {
                let helpers = threads.min(layer.len().div_ceil(BATCH));
                // If a thread cannot be started, the others do its share.
                let start = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
                let helpers: Vec<_> = (1..helpers).filter_map(start).collect();
                let mut next: Vec<State> = work()?;
                for helper in helpers {
                    next.append(&mut helper.join().expect("no helper panics")?);
                }
                Ok::<_, Halt>(next)
            })?;
        }
        Ok(Self {
            homes: homes.to_vec(),
            slides: builder.slides.into_iter().map(AtomicU8::into_inner).collect(),
        })
    }
}

impl Builder {
    fn new(frame: Frame, size: usize) -> Self {
        let first_col = (0..frame.rows).fold(0, |col, row| col | 1 << (row * frame.cols));
        Self {
            frame,
            size,
            slides: (0..entries(frame, size)).map(|_| AtomicU8::new(0)).collect(),
            seen: (0..placings(frame, size)).map(|_| AtomicU32::new(0)).collect(),
            all: u32::MAX >> (32 - frame.cells()),
            first_col,
            last_col: first_col << (frame.cols - 1),
            weights: std::array::from_fn(|tile| entries(frame, tile.min(size - 1)) as u32),
        }
    }

    #[inline]
    fn beside(&self, cells: u32) -> u32 {
        let cols = self.frame.cols as u32;
        let along = (cells & !self.last_col) << 1 | (cells & !self.first_col) >> 1;
        (along | cells.unbounded_shl(cols) | cells.unbounded_shr(cols)) & self.all
    }

    fn expand(&self, state: State, arrivals: &mut Vec<Arrival>) {
        let cells = self.frame.cells() as u32;
        let mut places = [0; MAX_GROUP];
        let mut digits = state.index;
        for place in &mut places[..self.size] {
            *place = digits % cells;
            digits /= cells;
        }
        for tile in 0..self.size {
            let from = places[tile];
            let mut targets = self.beside(1 << from) & state.region;
            while targets != 0 {
                places[tile] = targets.trailing_zeros();
                arrivals.push(self.arrival(&places, from));
                targets &= targets - 1;
            }
            places[tile] = from;
        }
    }

    #[inline]
    fn arrival(&self, places: &[u32; MAX_GROUP], blank: u32) -> Arrival {
        let mut taken = 0u32;
        let mut rank = 0;
        let mut index = 0;
        for (tile, &place) in places[..self.size].iter().enumerate() {
            let free_before = place - (taken & ((1 << place) - 1)).count_ones();
            rank = rank * (self.frame.cells() - tile) as u32 + free_before;
            index += place * self.weights[tile];
            taken |= 1 << place;
        }
        Arrival {
            index,
            rank,
            taken,
            blank,
        }
    }

    /// It has no branch that waits for memory, so its cache misses overlap.
    fn unseen<'a>(&self, arrivals: &'a mut [Arrival]) -> &'a [Arrival] {
        let mut count = 0;
        for at in 0..arrivals.len() {
            let arrival = arrivals[at];
            arrivals[count] = arrival;
            count += (!self.seen[arrival.rank as usize].load(Relaxed) >> arrival.blank & 1) as usize;
        }
        &arrivals[..count]
    }

    #[inline]
    fn meet(
        &self,
        Arrival {
            index,
            rank,
            taken,
            blank,
        }: Arrival,
        met: &mut Met,
    ) {
        let mut region = 1 << blank;
        while let new @ 1.. = self.beside(region) & !taken & !region {
            region |= new;
        }
        let before = self.seen[rank as usize].fetch_or(region, Relaxed);
        if before == 0 {
            met.firsts.push(index);
        }
        if before & region == 0 {
            met.states.push(State { index, region });
        }
    }
}
