//! Pruning a loop over a domain that has a listing of its own. A test on its prefixes says which are dead.
//!
//! For orders and relations the test is a loop nest over all the orders, or all the sets of pairs. Only members at which
//! nothing happens are left out, so every chunk has the result that it would have had.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use kernel::budget::{Halt, Meter};
use kernel::eval::{Evaluator, Sweep};
use kernel::library::classes::augmentation::{Augmented, Kind};
use kernel::library::domains::extensions::Extensions;
use kernel::source::Span;
use kernel::value::{Flow, Listing, Source, Type, Value, Visitor};

use super::estimate::Estimate;
use super::hereditary::Limits;
use crate::domains::grown::{Grown, Screen, Test};
use crate::ir::{self, Counting, Goal, Passes, Product, Schedule, Tree};
use crate::jit::{Nest, Sign};
use crate::perms::Listed;
use crate::shared::Handover;

/// Shorter orders, and relations on fewer points, are too few to repay it.
const LEAST_LENGTH: usize = 11;
const LEAST_POINTS: usize = 9;
const FUEL: usize = 200_000;

/// Asking about a prefix costs as much as walking past a few.
const SELECTIVITY: f64 = 16.0;

pub struct Screened {
    pub listing: Arc<dyn Listing>,
    /// The parts of the condition that say something of a prefix.
    pub pruning: Vec<Span>,
}

impl Screened {
    /// `None` if the loop is over something else, or little would be pruned.
    pub fn new(evaluator: &Evaluator, sweep: &Sweep, passes: Passes, handover: Handover) -> Option<Self> {
        let Some(Source::Class(class)) = sweep.collection.source().filter(|_| passes.unroll) else {
            return None;
        };
        let nest = |tree: Option<Tree>| nest(evaluator, sweep, &tree?, passes, handover);
        let of_orders =
            |length: usize| (length >= handover.allow(LEAST_LENGTH)).then(|| nest(Tree::of_orders(length)))?;
        if let Some(listed) = (sweep.listing as &dyn Any).downcast_ref::<Listed>() {
            let (nest, pruning) = of_orders(listed.length)?;
            return Some(Self {
                listing: Arc::new(Avoiders {
                    listed: listed.clone(),
                    nest,
                }),
                pruning,
            });
        }
        let grown = Grown::behind(sweep.listing)?;
        let (listing, pruning) = if sweep.fold.node.args[sweep.binder].ty == Type::Graph.list() {
            Limits::of(evaluator, sweep).map(|(limits, pruning)| (grown.screened_as_spelled(limits), pruning))?
        } else if let Some(Extensions { below, shape: None }) = class.downcast() {
            of_orders(below.len()).map(|(nest, pruning)| (grown.screened(Orders(nest)), pruning))?
        } else {
            let Augmented { order, kind } = class
                .downcast()
                .filter(|class: &&Augmented| class.order >= handover.allow(LEAST_POINTS))?;
            let arrows = arrows(*order, kind);
            let pairs = Vec::from_iter(arrows.iter().map(|&(from, to)| Value::tuple([from + 1, to + 1])));
            nest(Tree::of_subsets(&pairs))
                .map(|(nest, pruning)| (grown.screened(Relations { nest, arrows }), pruning))?
        };
        Some(Self { listing, pruning })
    }
}

/// A nest over a tree that has all the loop's members, and the parts of the condition by which it prunes.
fn nest(
    evaluator: &Evaluator,
    sweep: &Sweep,
    tree: &Tree,
    passes: Passes,
    handover: Handover,
) -> Option<(Nest, Vec<Span>)> {
    let space = Product::from(tree.space);
    let mut unrolling = ir::unroll(evaluator, sweep, std::slice::from_ref(tree), space, FUEL);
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
    let members = tree.count(&[]).to_f64().value();
    (Estimate::of(&nest, tree).prefixes * handover.allow(SELECTIVITY) < members).then_some((nest, unrolling.pruning))
}

struct Avoiders {
    listed: Listed,
    nest: Nest,
}

impl Listing for Avoiders {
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

/// For linear extensions.
struct Orders(Nest);

impl Screen for Orders {
    fn test<'t>(&'t self, _: &'t Meter) -> Test<'t> {
        let mut walker = self.0.walker();
        Box::new(move |node| walker.sign(&Vec::from_iter(node.iter().map(|&element| element as usize))) != Sign::Dead)
    }
}

/// For tournaments and posets.
struct Relations {
    nest: Nest,
    /// What each choice is about.
    arrows: Vec<(usize, usize)>,
}

/// All that there can be, with those among the first vertices first.
fn arrows(order: usize, kind: &Kind) -> Vec<(usize, usize)> {
    let ways = if *kind == Kind::Posets { 1 } else { 2 };
    let pairs = (0..order).flat_map(|new| (0..new).map(move |old| (old, new)));
    pairs
        .flat_map(|(old, new)| [(old, new), (new, old)].into_iter().take(ways))
        .collect()
}

impl Screen for Relations {
    fn test<'t>(&'t self, _: &'t Meter) -> Test<'t> {
        let mut walker = self.nest.walker();
        Box::new(move |node| {
            let known = self.arrows.iter().take_while(|&&(from, to)| from.max(to) < node.len());
            let choices = Vec::from_iter(known.map(|&(from, to)| (node[from] >> to & 1) as usize));
            walker.sign_of_choices(&choices) != Sign::Dead
        })
    }
}
