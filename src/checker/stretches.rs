//! Portions as stretches of one line, so that it is easy to see what is left.
//!
//! The line has a place for each of the smallest portions, in the order of their indices with the bits reversed. Then
//! every portion is a stretch whose length is a power of two, and which starts at a multiple of that length.

use std::ops::Range;

use kernel::check::portions::MAX_PORTIONS;
use kernel::evidence::Portion;

pub const LINE: Range<u64> = 0..MAX_PORTIONS;

fn reversed(number: u64, below: u64) -> u64 {
    number.reverse_bits().unbounded_shr(64 - below.ilog2())
}

/// `None` if it is not one of those that halving gives.
pub fn stretch(Portion { index, of }: Portion) -> Option<Range<u64>> {
    (of.is_power_of_two() && of <= MAX_PORTIONS && index < of).then(|| {
        let length = MAX_PORTIONS / of;
        let start = reversed(index, of) * length;
        start..start + length
    })
}

pub fn portion(stretch: &Range<u64>) -> Portion {
    let length = stretch.end - stretch.start;
    let of = MAX_PORTIONS / length;
    Portion {
        index: reversed(stretch.start / length, of),
        of,
    }
}

/// The part of the line that falls to shard `index`, counting from 1.
pub fn of_shard(index: u64, of: u64) -> Range<u64> {
    // With round ends, a shard needs few portions.
    let unit = (MAX_PORTIONS / of.next_power_of_two() / 16).max(1);
    let end = |index: u64| MAX_PORTIONS / unit * index / of * unit;
    end(index - 1)..end(index)
}

/// Stretches that do not overlap, ascending.
pub struct Stretches(Vec<Range<u64>>);

impl Stretches {
    pub fn new(all: Range<u64>) -> Self {
        Self(Vec::from_iter((!all.is_empty()).then_some(all)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn remove(&mut self, gone: &Range<u64>) {
        let sides = |own: &Range<u64>| [own.start..own.end.min(gone.start), own.start.max(gone.end)..own.end];
        self.0 = self.0.iter().flat_map(sides).filter(|side| !side.is_empty()).collect();
    }

    /// Puts back one that was taken.
    pub fn restore(&mut self, stretch: Range<u64>) {
        self.0
            .insert(self.0.partition_point(|own| own.start < stretch.start), stretch);
    }

    /// The first portion that is no longer than this power of two.
    pub fn take(&mut self, longest: u64) -> Option<Range<u64>> {
        let first = self.0.first()?;
        let aligned = 1 << (first.start | longest).trailing_zeros();
        let length = u64::min(aligned, 1 << (first.end - first.start).ilog2());
        let taken = first.start..first.start + length;
        self.remove(&taken);
        Some(taken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_halves_of_a_portion_are_those_of_its_stretch() {
        let mut whole = Portion::WHOLE;
        for turn in 0..20 {
            let [all, first, second] = [whole, whole.halves()[0], whole.halves()[1]].map(|part| stretch(part).unwrap());
            assert_eq!((first.start, first.end, second.end), (all.start, second.start, all.end));
            assert_eq!([portion(&first), portion(&second)], whole.halves());
            whole = whole.halves()[turn % 3 % 2];
        }
    }

    #[test]
    fn shards_take_the_whole_line_once() {
        for shards in [1, 2, 3, 7, 1000] {
            let mut end = 0;
            for index in 1..=shards {
                let mut left = Stretches::new(of_shard(index, shards));
                while let Some(taken) = left.take(1 << 14) {
                    assert_eq!((taken.start, stretch(portion(&taken))), (end, Some(taken.clone())));
                    end = taken.end;
                }
            }
            assert_eq!(end, LINE.end);
        }
    }
}
