//! Solving a condition for the last choice that it reads. The answer is a mask of the values that the choice may take,
//! so the others are never tried.

use std::collections::BTreeMap;

use super::circuit::{Circuit, Reads};
use super::gate::{Gate, Node};
use super::product::Product;

/// The most gates that are evaluated to make one table.
const MAX_EVALUATIONS: usize = 1 << 18;

/// Solves for the 64 values of one choice from `first` on.
struct Solver<'c> {
    circuit: &'c mut Circuit,
    space: Product,
    /// The number of the choice.
    number: usize,
    first: i64,
}

/// For each word of the choice's values, the masks for some conditions that end at it. Also the conditions that are left.
pub fn solve(circuit: &mut Circuit, space: Product, number: usize, conditions: &[Node]) -> (Vec<Vec<Node>>, Vec<Node>) {
    let mut unsolved = Vec::new();
    let for_word = |first| {
        Solver {
            circuit,
            space,
            number,
            first,
        }
        .masks(conditions, &mut unsolved)
    };
    let masks = (0..=space.range(number).high).step_by(64).map(for_word).collect();
    circuit.sort(&mut unsolved);
    (masks, unsolved)
}

impl Solver<'_> {
    fn masks(&mut self, conditions: &[Node], unsolved: &mut Vec<Node>) -> Vec<Node> {
        let mut masks = Vec::new();
        let mut others = Vec::new();
        // Conditions on the same one or two choices share a table.
        let mut by_choices = BTreeMap::<Reads, Vec<Node>>::new();
        for &condition in conditions {
            let reads = self.circuit.reads(condition);
            if reads.is_at_most_two() {
                by_choices.entry(reads).or_default()
            } else {
                &mut others
            }
            .push(condition);
        }
        for conditions in by_choices.into_values() {
            let together = self.circuit.all(conditions.iter().copied());
            match self.tabulated(together) {
                Some(mask) => masks.push(mask),
                None => others.extend(conditions),
            }
        }
        // Any of several truths about earlier choices may call for the same mask.
        let mut by_mask = BTreeMap::<Node, Vec<Node>>::new();
        let mut known = BTreeMap::new();
        for condition in others {
            let (applies, required) = self.as_implication(condition);
            match *known
                .entry(required)
                .or_insert_with(|| self.shifted(required).or_else(|| self.tabulated(required)))
            {
                Some(mask) => by_mask.entry(mask).or_default().push(applies),
                None => unsolved.push(condition),
            }
        }
        for (mask, reasons) in by_mask {
            let applies = self.circuit.any(reasons);
            let everything = self.circuit.constant(-1);
            masks.push(self.circuit.select(applies, mask, everything));
        }
        masks
    }

    fn is_late(&self, node: Node) -> bool {
        self.circuit.depth(node) > self.number
    }

    /// Reads a condition as "if this truth about earlier choices holds, so must this one".
    fn as_implication(&mut self, condition: Node) -> (Node, Node) {
        let denied = self.circuit.not(condition);
        let (late, early): (Vec<Node>, Vec<Node>) = self
            .circuit
            .conjuncts(denied)
            .into_iter()
            .partition(|&part| self.is_late(part));
        let forbidden = self.circuit.all(late);
        (self.circuit.all(early), self.circuit.not(forbidden))
    }

    /// For an equation in the choice, or its place in a set.
    fn shifted(&mut self, condition: Node) -> Option<Node> {
        match *self.circuit.gate(condition) {
            Gate::Not(denied) => self.shifted(denied).map(|mask| self.circuit.complement(mask)),
            Gate::IsZero(number) => {
                let root = self.root(number, [1, -1])?;
                Some(self.circuit.bit(root))
            }
            Gate::Has(word, place) if !self.is_late(word) => {
                let root = self.root(place, [1])?;
                Some(self.circuit.shift(word, root))
            }
            _ => None,
        }
    }

    /// The place in the mask of the value that makes a number 0, if the number is one of these multiples of it plus an earlier one.
    fn root<const N: usize>(&mut self, number: Node, multiples: [i64; N]) -> Option<Node> {
        let (mut terms, constant) = self.circuit.as_linear(number);
        let (last, times) = terms.pop()?;
        let is_alone =
            *self.circuit.gate(last) == Gate::Choice(self.number) && !terms.iter().any(|term| self.is_late(term.0));
        (is_alone && multiples.contains(&times)).then(|| {
            let rest = self.circuit.linear(terms, constant);
            self.circuit.linear([(rest, -times)], -self.first)
        })
    }

    /// For a condition that reads at most one other choice.
    fn tabulated(&mut self, condition: Node) -> Option<Node> {
        let reads = Some(self.circuit.reads(condition)).filter(|reads| reads.is_at_most_two())?;
        let rows = reads
            .second()
            .map_or(1, |other| self.space.range(other).high as usize + 1);
        let values = self.first..(self.first + 64).min(self.space.range(self.number).high + 1);
        let cone = self.circuit.cone([condition]);
        if !self.is_late(condition) || cone.len() * rows * values.clone().count() > MAX_EVALUATIONS {
            return None;
        }
        let place = |node: Node| Node(cone.binary_search(&node).expect("a cone has its operands"));
        let gates: Vec<Gate> = cone
            .iter()
            .map(|&node| self.circuit.gate(node).with_operands(place))
            .collect();
        let mut results = vec![0; gates.len()];
        let mut table = vec![0; rows];
        for (other, mask) in (0..).zip(&mut table) {
            for value in values.clone() {
                for (at, gate) in gates.iter().enumerate() {
                    results[at] = match *gate {
                        Gate::Choice(number) if number == self.number => value,
                        Gate::Choice(_) => other,
                        _ => gate.apply(&self.circuit.tables, |operand| results[operand.0]),
                    };
                }
                *mask |= (results[gates.len() - 1] & 1) << (value - self.first);
            }
        }
        let Some(other) = reads.second() else {
            return Some(self.circuit.constant(table[0]));
        };
        let other = self.space.choice(self.circuit, other);
        Some(self.circuit.lookup(table, other))
    }
}
