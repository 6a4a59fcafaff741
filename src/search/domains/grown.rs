//! The listing of a domain that is grown level by level. Its positions are the nodes of one level, as in the kernel's.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use kernel::budget::{Halt, Meter};
use kernel::value::growth::{ENOUGH_POSITIONS, MOST_POSITIONS, weight};
use kernel::value::{Flow, Listing, stop_if};

use super::worded::{Generator, Sink, Walked, Worded, go_on};
use crate::forms::Form;

/// A node is as many words as its level.
pub trait Grower: Send + Sync + 'static {
    fn form(&self) -> Form;

    /// The level of the members, or `None` if not even the root is allowed.
    fn levels(&self) -> Option<usize>;

    /// Visits the nodes of this level that are beneath a node, or are that node.
    fn descend(&self, node: &[i64], level: usize, meter: &Meter, sink: &mut Sink) -> Walked;

    /// The words of the member that a node of the last level stands for, or of the part of one that a node above does. `room` is empty.
    fn spell<'w>(&self, node: &'w [i64], room: &'w mut Vec<i64>) -> &'w [i64];
}

/// Says whether anything beneath a node is wanted.
pub type Test<'t> = Box<dyn FnMut(&[i64]) -> bool + 't>;

pub trait Screen: Send + Sync {
    /// For one thread.
    fn test<'t>(&'t self, meter: &'t Meter) -> Test<'t>;
}

/// A screen that reads what the nodes stand for. A tree's node, for one, is a list of depths and no graph.
struct Spelled<S> {
    grower: Arc<dyn Grower>,
    screen: S,
}

impl<S: Screen> Screen for Spelled<S> {
    fn test<'t>(&'t self, meter: &'t Meter) -> Test<'t> {
        let mut test = self.screen.test(meter);
        let mut room = Vec::new();
        Box::new(move |node| {
            room.clear();
            test(self.grower.spell(node, &mut room))
        })
    }
}

#[derive(Clone)]
pub struct Grown {
    grower: Arc<dyn Grower>,
    screen: Option<Arc<dyn Screen>>,
    nodes: Arc<Vec<Vec<i64>>>,
    last_level: usize,
    levels_beneath: usize,
}

pub fn listing(grower: Box<dyn Grower>, meter: &Meter) -> Result<Arc<dyn Listing>, Halt> {
    let last_level = grower.levels().unwrap_or(0);
    let mut nodes = Vec::from_iter(grower.levels().map(|_| Vec::new()));
    let mut level = 0;
    'levels: while level + 1 < last_level && nodes.len() < ENOUGH_POSITIONS {
        let mut next = Vec::new();
        for node in &nodes {
            let mut keep = |child: &[i64]| {
                next.push(child.to_vec());
                Ok(stop_if(next.len() > MOST_POSITIONS))
            };
            if grower.descend(node, level + 1, meter, &mut keep)?.is_break() {
                break 'levels;
            }
        }
        nodes = next;
        level += 1;
    }
    let levels_beneath = last_level - level;
    Ok(Worded::listing(Grown {
        grower: grower.into(),
        screen: None,
        nodes: nodes.into(),
        last_level,
        levels_beneath,
    }))
}

impl Grown {
    pub fn behind(listing: &dyn Listing) -> Option<&Self> {
        (Worded::behind(listing)? as &dyn Any).downcast_ref()
    }

    /// The same positions, without the members that the screen rules out.
    pub fn screened(&self, screen: impl Screen + 'static) -> Arc<dyn Listing> {
        Worded::listing(Self {
            screen: Some(Arc::new(screen)),
            ..self.clone()
        })
    }

    /// The same, for a screen on parts of members.
    pub fn screened_as_spelled(&self, screen: impl Screen + 'static) -> Arc<dyn Listing> {
        let grower = Arc::clone(&self.grower);
        self.screened(Spelled { grower, screen })
    }

    fn descend_where(&self, node: &[i64], is_wanted: &mut Test, meter: &Meter, sink: &mut Sink) -> Walked {
        match self.last_level - node.len() {
            0 => sink(node),
            _ if !is_wanted(node) => Ok(Flow::Continue(())),
            _ => self.grower.descend(node, node.len() + 1, meter, &mut |child| {
                self.descend_where(child, is_wanted, meter, sink)
            }),
        }
    }
}

impl Generator for Grown {
    fn form(&self) -> Form {
        self.grower.form()
    }

    fn positions(&self) -> u64 {
        self.nodes.len() as u64
    }

    fn weight(&self) -> u64 {
        weight(self.levels_beneath)
    }

    fn each(&self, positions: Range<u64>, meter: &Meter, sink: &mut Sink) -> Walked {
        let mut room = Vec::new();
        let mut spell = |node: &[i64]| {
            room.clear();
            sink(self.grower.spell(node, &mut room))
        };
        let mut test = self.screen.as_ref().map(|screen| screen.test(meter));
        for node in &self.nodes[positions.start as usize..positions.end as usize] {
            go_on!(match &mut test {
                Some(test) => self.descend_where(node, test, meter, &mut spell),
                None => self.grower.descend(node, self.last_level, meter, &mut spell),
            });
        }
        Ok(Flow::Continue(()))
    }
}
