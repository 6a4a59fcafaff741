//! The layers of `reachable` and `layer`, as listings of states.

use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex};

use kernel::budget::{Halt, Meter};
use kernel::library::sliding::Board;
use kernel::value::{Listing, State, Visitor};

use super::frontier::{Keep, Layer, Packing};
use super::layers::boards_at;
use crate::job::Job;

/// The layers that have been listed from the latest start.
#[derive(Default)]
pub struct KeptLayers(Mutex<Option<Listed>>);

struct Listed {
    start: Arc<State>,
    frontiers: Frontiers,
    /// From the start on.
    layers: Vec<Arc<dyn Listing>>,
    /// The last that was asked for without those before it, and its distance.
    far: Option<(u64, Arc<dyn Listing>)>,
}

impl KeptLayers {
    /// `None` unless the start is a board.
    pub fn layer(&self, start: &Arc<State>, distance: u64, job: &Job) -> Result<Option<Arc<dyn Listing>>, Halt> {
        let kept = self
            .0
            .lock()
            .expect("no holder panics")
            .take_if(|listed| listed.start == *start);
        let fresh = || {
            Some(Listed {
                start: start.clone(),
                frontiers: Frontiers::new(&Board::of(start)?)?,
                layers: Vec::new(),
                far: None,
            })
        };
        let Some(mut listed) = kept.or_else(fresh) else {
            return Ok(None);
        };
        if listed.layers.len() as u64 == distance {
            listed.layers.push(listed.frontiers.next(job)?);
        }
        let far = listed.far.as_ref().filter(|far| far.0 == distance).map(|far| &far.1);
        let layer = match listed.layers.get(distance as usize).or(far) {
            Some(layer) => Arc::clone(layer),
            None => {
                listed.far = None;
                let layer = listed.frontiers.alone(distance, job)?;
                Arc::clone(&listed.far.insert((distance, layer)).1)
            }
        };
        *self.0.lock().expect("no holder panics") = Some(listed);
        Ok(Some(layer))
    }
}

pub struct Frontiers {
    start: Board,
    packing: Arc<Packing>,
    /// The layer that was listed last.
    layer: Option<Layer>,
}

impl Frontiers {
    /// `None` if the cells cannot be numbered in 16 bits.
    pub fn new(start: &Board) -> Option<Self> {
        (start.tiles.len() < u16::MAX.into()).then(|| Self {
            start: start.clone(),
            packing: Arc::new(Packing::new(start)),
            layer: None,
        })
    }

    /// The next layer, ascending by tiles; empty after the last. A halt changes nothing.
    pub fn next(&mut self, job: &Job) -> Result<Arc<dyn Listing>, Halt> {
        let packing = &self.packing;
        let layer = match &self.layer {
            None => packing.first_layer(&self.start),
            Some(last) => packing.next_layer(last, Keep::All, "boards", job)?,
        };
        if layer.boards > 1 << 12 {
            job.budget.reserve(packing.bytes(layer.boards))?;
        }
        let listing = self.sorted(packing.boards(&layer), job)?;
        self.layer = Some(layer);
        Ok(listing)
    }

    /// Any one layer. Those before it are neither sorted nor kept.
    pub fn alone(&self, distance: u64, job: &Job) -> Result<Arc<dyn Listing>, Halt> {
        self.sorted(boards_at(&self.start, distance, &self.packing, job)?, job)
    }

    fn sorted(&self, boards: Vec<u64>, job: &Job) -> Result<Arc<dyn Listing>, Halt> {
        let packing = &self.packing;
        let count = boards.len() / packing.words;
        if count > 1 << 12 {
            job.budget.reserve(8 * count as u64)?;
        }
        let mut order: Vec<usize> = (0..count).collect();
        sort(&mut order, &|at| &boards[at * packing.words..][..packing.words], job)?;
        let shape = self.start.clone();
        let state = self.start.to_state();
        Ok(Arc::new(Sorted {
            packing: Arc::clone(packing),
            boards,
            order,
            shape,
            state,
        }))
    }
}

/// Sorts in pieces, so that the budget is polled.
fn sort<'a>(order: &mut [usize], key: &impl Fn(usize) -> &'a [u64], job: &Job) -> Result<(), Halt> {
    job.budget.poll()?;
    if order.len() < 1 << 18 {
        order.sort_unstable_by_key(|&at| key(at));
        return Ok(());
    }
    let (below, _, above) = order.select_nth_unstable_by_key(order.len() / 2, |&at| key(at));
    sort(below, key, job).and_then(|()| sort(above, key, job))
}

struct Sorted {
    packing: Arc<Packing>,
    boards: Vec<u64>,
    order: Vec<usize>,
    shape: Board,
    state: State,
}

impl Listing for Sorted {
    fn positions(&self) -> u64 {
        self.order.len() as u64
    }

    fn walk(&self, positions: Range<u64>, meter: &Meter, visit: &mut Visitor) -> Result<ControlFlow<()>, Halt> {
        let mut board = self.shape.clone();
        let words = self.packing.words;
        for position in positions.start..positions.end.min(self.positions()) {
            meter.tick(8 + board.tiles.len() as u64 / 4)?;
            board.tiles.clear();
            board.tiles.extend(
                self.packing
                    .tiles(&self.boards[self.order[position as usize] * words..][..words]),
            );
            if visit(self.state.with_fields(board.fields()).into()).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}
