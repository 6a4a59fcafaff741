//! The gates that take a word as a row of bits.

use super::circuit::Circuit;
use super::gate::{Gate, Node, Range};

impl Circuit {
    pub fn and(&mut self, mut words: Vec<Node>) -> Node {
        words.retain(|&word| self.known(word) != Some(-1));
        self.sort(&mut words);
        let natural = words
            .iter()
            .map(|&word| self.range(word))
            .filter(|range| range.low >= 0);
        let range = natural
            .map(|range| range.high)
            .min()
            .map_or(Range::WORD, |high| Range::new(0, high));
        match words[..] {
            [only] => only,
            _ => self.node(Gate::And(words), range),
        }
    }

    pub fn or(&mut self, mut words: Vec<Node>) -> Node {
        words.retain(|&word| self.known(word) != Some(0));
        self.sort(&mut words);
        let range = Range::of_bits(words.iter().map(|&word| self.range(word)));
        match words[..] {
            [only] => only,
            _ => self.node(Gate::Or(words), range),
        }
    }

    pub fn xor(&mut self, a: Node, b: Node) -> Node {
        self.node(
            Gate::Xor(a.min(b), a.max(b)),
            Range::of_bits([self.range(a), self.range(b)]),
        )
    }

    pub fn complement(&mut self, word: Node) -> Node {
        let ones = self.constant(-1);
        self.xor(word, ones)
    }

    pub fn shift(&mut self, word: Node, amount: Node) -> Node {
        let Range { low, high } = self.range(word);
        let range = match self.range(amount) {
            Range { low: 0, high: 0 } => return word,
            Range { low: 64.., .. } | Range { high: ..=-64, .. } => Range::new(0, 0),
            Range { high: most, .. } if low >= 0 && most < high.leading_zeros().into() => {
                Range::new(0, high << most.max(0))
            }
            _ => Range::WORD,
        };
        self.node(Gate::Shift(word, amount), range)
    }

    /// The word with just the bit at this place.
    pub fn bit(&mut self, place: Node) -> Node {
        let one = self.constant(1);
        self.shift(one, place)
    }

    pub fn has(&mut self, word: Node, place: Node) -> Node {
        let Range { low, high } = self.range(place);
        let is_possible = self.known(word) != Some(0) && low < 64 && high >= 0;
        self.node(Gate::Has(word, place), Range::new(0, is_possible.into()))
    }

    pub fn popcount(&mut self, word: Node) -> Node {
        let most = 64 - Range::of_bits([self.range(word)]).high.leading_zeros() as i64;
        self.node(
            Gate::Popcount(word),
            Range::new(0, if self.range(word).low < 0 { 64 } else { most }),
        )
    }
}
