//! The choices of a loop: those of its own binder's space, and then those of the next few binders, end to end.
//!
//! Chunks and results name only members of the first space. The others are walked beneath each of them.

use super::circuit::{Ascent, Circuit};
use super::gate::{Gate, Node, Range};
use super::space::{MAX_CHOICES, Space};

const MAX_FACTORS: usize = 6;

/// If there are several spaces, all the members of each have one length.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    pub first: Space,
    later: [Option<Space>; MAX_FACTORS - 1],
}

#[derive(Clone, Copy)]
pub struct Factor {
    pub space: Space,
    /// The number of its first choice.
    pub start: usize,
}

impl Factor {
    pub fn end(self) -> usize {
        self.start + self.space.choices()
    }
}

impl From<Space> for Product {
    fn from(first: Space) -> Self {
        Self {
            first,
            later: Default::default(),
        }
    }
}

impl Product {
    /// `None` if the two cannot be walked as one.
    pub fn times(mut self, space: Space) -> Option<Self> {
        self.first = self.first.with_one_length()?;
        *self.later.iter_mut().find(|later| later.is_none())? = Some(space.with_one_length()?);
        (self.choices() <= MAX_CHOICES).then_some(self)
    }

    pub fn has_several(self) -> bool {
        self.later[0].is_some()
    }

    pub fn factors(self) -> impl Iterator<Item = Factor> {
        let spaces = [self.first].into_iter().chain(self.later.into_iter().flatten());
        spaces.scan(0, |start, space| {
            let factor = Factor { space, start: *start };
            *start = factor.end();
            Some(factor)
        })
    }

    /// The one that a choice belongs to.
    pub fn factor(self, number: usize) -> Factor {
        let factor = self.factors().find(|factor| number < factor.end());
        factor.expect("there is such a choice")
    }

    /// The most that a case has.
    pub fn choices(self) -> usize {
        self.factors().map(|factor| factor.space.choices()).sum()
    }

    /// The fewest that a case has.
    pub fn least_choices(self) -> usize {
        self.factors().map(|factor| factor.space.least_choices()).sum()
    }

    pub fn has_many_lengths(self) -> bool {
        self.least_choices() < self.choices()
    }

    /// Every choice is less than this.
    pub fn values(self) -> usize {
        self.factors().fold(0, |most, factor| most.max(factor.space.values()))
    }

    pub fn range(self, number: usize) -> Range {
        let Factor { space, start } = self.factor(number);
        space.range(number - start)
    }

    /// The most that a choice can take after any one prefix.
    pub fn most_values(self, number: usize) -> usize {
        let Factor { space, start } = self.factor(number);
        space.most_values(number - start)
    }

    /// A circuit that knows how these choices are related.
    pub fn circuit(self) -> Circuit {
        let mut circuit = Circuit::default();
        for factor in self.factors() {
            if let Space::Combinations { .. } | Space::Subsets { .. } = factor.space {
                circuit.ascents.push(Ascent {
                    start: factor.start,
                    end: factor.end(),
                    slack: factor.space.range(0).high,
                });
            }
        }
        circuit
    }

    pub fn choice(self, circuit: &mut Circuit, number: usize) -> Node {
        circuit.intern(Gate::Choice(number), self.range(number))
    }

    pub fn prefix(self, circuit: &mut Circuit, length: usize) -> Vec<Node> {
        (0..length).map(|number| self.choice(circuit, number)).collect()
    }

    /// Whether a prefix, of a length that a case can have, is one.
    pub fn is_member(self, circuit: &mut Circuit, length: usize) -> Node {
        let prefix = self.prefix(circuit, length);
        self.first.is_member(circuit, &prefix)
    }

    /// Masks of the 64 values from `first` on. Together they leave a choice just those with which some case goes on.
    pub fn allowed(self, circuit: &mut Circuit, number: usize, first: i64) -> Vec<Node> {
        let Factor { space, start } = self.factor(number);
        let prefix = self.prefix(circuit, number);
        space.allowed(circuit, &prefix[start..], first)
    }
}
