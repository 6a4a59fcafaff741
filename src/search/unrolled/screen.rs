//! Pruning a loop over avoiders. Their own listing walks them, and a loop nest over all orders says which prefixes are dead.
//!
//! Only members at which nothing happens are left out, so every chunk has the result that it would have had.

use std::any::Any;
use std::ops::Range;

use kernel::budget::{Halt, Meter};
use kernel::eval::{Evaluator, Sweep};
use kernel::source::Span;
use kernel::value::{Flow, Listing, Visitor};

use super::estimate::Estimate;
use crate::ir::{self, Counting, Goal, Passes, Product, Schedule, Tree};
use crate::jit::{Nest, Sign};
use crate::perms::Listed;
use crate::shared::Handover;

/// Shorter avoiders are too few to repay it.
const LEAST_LENGTH: usize = 11;
const FUEL: usize = 200_000;
/// Asking about a prefix costs as much as walking past a few.
const SELECTIVITY: f64 = 16.0;

pub struct Screened {
    listed: Listed,
    nest: Nest,
    /// The parts of the condition that say something of a prefix.
    pub pruning: Vec<Span>,
}

impl Screened {
    /// `None` if the loop is over something else, or little would be pruned.
    pub fn new(evaluator: &Evaluator, sweep: &Sweep, passes: Passes, handover: Handover) -> Option<Self> {
        let listed: &Listed = (sweep.listing as &dyn Any).downcast_ref()?;
        if !passes.unroll || listed.length < handover.allow(LEAST_LENGTH) {
            return None;
        }
        let tree = Tree::of_orders(listed.length)?;
        let space = Product::from(tree.space);
        let mut unrolling = ir::unroll(evaluator, sweep, std::slice::from_ref(&tree), space, FUEL);
        let search = match unrolling.goal? {
            Goal::Sieve {
                finder,
                counting: Counting::AsRun,
                premise: None,
                ..
            } => finder,
            Goal::Sieve { .. } | Goal::Total { .. } => unrolling.filter?,
        };
        let schedule = Schedule::new(&mut unrolling.circuit, space, &search, passes, unrolling.fuel_left);
        let nest = Nest::new(&unrolling.circuit, &schedule)?;
        let orders = tree.count(&[]).to_f64().value();
        (Estimate::of(&nest, &tree).prefixes * handover.allow(SELECTIVITY) < orders).then(|| Self {
            listed: listed.clone(),
            nest,
            pruning: unrolling.pruning,
        })
    }
}

impl Listing for Screened {
    fn positions(&self) -> u64 {
        self.listed.positions()
    }

    fn weight(&self) -> u64 {
        self.listed.weight()
    }

    fn walk(&self, positions: Range<u64>, meter: &Meter, visit: &mut Visitor) -> Result<Flow, Halt> {
        let mut walker = self.nest.walker();
        let mut digits = Vec::new();
        let mut is_alive = |entries: &[u8]| {
            digits.clear();
            digits.extend(entries.iter().map(|&entry| usize::from(entry) - 1));
            walker.sign(&digits) != Sign::Dead
        };
        self.listed.walk_where(positions, meter, &mut is_alive, visit)
    }
}
