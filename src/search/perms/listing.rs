//! Lists avoiders in lexicographic order.

use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;
use kernel::budget::{Halt, Meter};
use kernel::value::{Listing, Value, Visitor};

use super::prefix_count;
use super::threats::{Scratch, State, Threats, effort};

/// The completions of a state with this many unused values are remembered, up to a number of states.
const ENDING: usize = 5;
const MAX_REMEMBERED: usize = 1 << 12;

#[derive(Clone)]
pub struct Listed {
    pub threats: Arc<Threats>,
    pub length: usize,
}

/// Whether any order that begins with these entries is wanted.
pub type Wanted<'w> = dyn FnMut(&[u8]) -> bool + 'w;

struct Walk<'a, 'w> {
    is_wanted: &'a mut Wanted<'w>,
    threats: &'a Threats,
    meter: &'a Meter,
    scratch: Scratch,
    /// The prefix, then the unused values in ascending order.
    entries: Vec<u8>,
    /// Each ending is the order in which it takes the unused values.
    endings: HashMap<State, Rc<[[u8; ENDING]]>>,
}

impl Walk<'_, '_> {
    fn endings(&mut self, state: &State) -> Result<Rc<[[u8; ENDING]]>, Halt> {
        if state[0] == 0 {
            return Ok(Rc::new([[0; ENDING]]));
        }
        if let Some(endings) = self.endings.get(state) {
            return Ok(Rc::clone(endings));
        }
        self.meter.tick(effort(state))?;
        let mut endings = Vec::new();
        let mut next = State::new();
        for rank in 0..state[0] {
            if self.threats.step(state, rank, &mut self.scratch, &mut next) {
                endings.extend(self.endings(&next)?.iter().map(|rest| {
                    std::array::from_fn(|i| {
                        if i == 0 {
                            rank
                        } else {
                            rest[i - 1] + u8::from(rest[i - 1] >= rank)
                        }
                    })
                }));
            }
        }
        if self.endings.len() >= MAX_REMEMBERED {
            self.endings.clear();
        }
        Ok(Rc::clone(self.endings.entry(state.clone()).or_insert(endings.into())))
    }

    fn complete(&mut self, state: &State, visit: &mut Visitor) -> Result<ControlFlow<()>, Halt> {
        let length = self.entries.len();
        let placed = self.entries.len() - usize::from(state[0]);
        if !(self.is_wanted)(&self.entries[..placed]) {
            return Ok(Continue(()));
        }
        if length - placed <= ENDING {
            let endings = self.endings(state)?;
            self.meter.tick((endings.len() * length) as u64)?;
            return Ok(endings.iter().try_for_each(|ending| {
                let source = |i| {
                    if i < placed {
                        i
                    } else {
                        placed + usize::from(ending[i - placed])
                    }
                };
                visit(Value::list((0..length).map(|i| self.entries[source(i)])))
            }));
        }
        self.meter.tick(effort(state))?;
        let mut next = State::new();
        for rank in 0..state[0] {
            if self.threats.step(state, rank, &mut self.scratch, &mut next) {
                self.entries[placed..=placed + usize::from(rank)].rotate_right(1);
                if self.complete(&next, visit)?.is_break() {
                    return Ok(Break(()));
                }
                self.entries[placed..=placed + usize::from(rank)].rotate_left(1);
            }
        }
        Ok(Continue(()))
    }
}

impl Listed {
    /// A position is a prefix of this length, as in the plain listing.
    fn prefix(&self) -> usize {
        self.length.saturating_sub(5).min(3)
    }

    /// It may also visit some members that are not wanted.
    pub fn walk_where(
        &self,
        positions: Range<u64>,
        meter: &Meter,
        is_wanted: &mut Wanted,
        visit: &mut Visitor,
    ) -> Result<ControlFlow<()>, Halt> {
        let mut walk = Walk {
            is_wanted,
            threats: &self.threats,
            meter,
            scratch: Scratch::default(),
            entries: vec![],
            endings: HashMap::new(),
        };
        for position in positions {
            meter.tick(50)?;
            let Some((state, ranks)) = self.threats.after_prefix(self.prefix(), position) else {
                continue;
            };
            walk.entries = (1..=self.length as u8).collect();
            ranks
                .iter()
                .enumerate()
                .for_each(|(i, &rank)| walk.entries[i..=i + usize::from(rank)].rotate_right(1));
            if walk.complete(&state, visit)?.is_break() {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }
}

impl Listing for Listed {
    fn positions(&self) -> u64 {
        prefix_count(self.length, self.prefix())
    }

    fn weight(&self) -> u64 {
        let unused = self.length - self.prefix();
        prefix_count(unused, unused).min(1 << 20)
    }

    fn walk(&self, positions: Range<u64>, meter: &Meter, visit: &mut Visitor) -> Result<ControlFlow<()>, Halt> {
        self.walk_where(positions, meter, &mut |_| true, visit)
    }
}
