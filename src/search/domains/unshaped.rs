//! The domains whose members reach compiled code as values.

use std::sync::Arc;

use kernel::budget::{Halt, Meter};
use kernel::library::domains::sets;
use kernel::value::{Class, Listing, Value};

use super::stepper::{self, Stepper, choose, unrank, unused};

pub fn listing(class: &dyn Class) -> Option<Arc<dyn Listing>> {
    class
        .downcast()
        .map(|&sets::SetPartitions { n }| stepper::listing(SetPartitions { n }))
}

/// The digits are the blocks, by least member, each ascending and followed by 0.
struct SetPartitions {
    n: usize,
}

fn bell(n: usize) -> u64 {
    let mut bells = vec![1u64];
    for m in 0..n.min(30) {
        bells.push((0..=m).fold(0, |sum: u64, k| {
            sum.saturating_add(choose(m, k).saturating_mul(bells[k]))
        }));
    }
    bells[bells.len() - 1]
}

impl SetPartitions {
    /// The unused points that could join the last block, or `None` if that has ended.
    fn joinable(&self, prefix: &[i64]) -> Option<Vec<i64>> {
        let last = *prefix.last().filter(|&&last| last != 0)?;
        Some(
            unused(self.n, prefix)
                .into_iter()
                .filter(|&point| point > last)
                .collect(),
        )
    }

    fn continuations(&self, prefix: &[i64]) -> Vec<i64> {
        match self.joinable(prefix) {
            Some(points) => [0].into_iter().chain(points).collect(),
            None => unused(self.n, prefix).into_iter().take(1).collect(),
        }
    }

    fn count_from(&self, prefix: &[i64]) -> u64 {
        let left = unused(self.n, prefix).len();
        let joinable = self.joinable(prefix).map_or(0, |points| points.len());
        let with_joining = |joining| choose(joinable, joining).saturating_mul(bell(left - joining));
        (0..=joinable).map(with_joining).fold(0, u64::saturating_add)
    }
}

impl Stepper for SetPartitions {
    fn count(&self) -> u64 {
        bell(self.n)
    }

    fn seek(&self, rank: u64, meter: &Meter) -> Result<Vec<i64>, Halt> {
        unrank(
            rank,
            meter,
            |prefix| self.continuations(prefix),
            |prefix| self.count_from(prefix),
        )
    }

    /// The last digit that can be replaced by a greater point is, and the points after it each get a block.
    fn advance(&self, digits: &mut Vec<i64>) -> Option<()> {
        let mut freed: Vec<i64> = Vec::new();
        let next = loop {
            let digit = digits.pop()?;
            let before = digits.last().copied().unwrap_or(0);
            let next = freed
                .iter()
                .copied()
                .filter(|&point| before != 0 && point > digit.max(before))
                .min();
            freed.extend((digit != 0).then_some(digit));
            if let Some(next) = next {
                break next;
            }
        };
        freed.sort_unstable();
        freed.retain(|&point| point != next);
        digits.extend([next].into_iter().chain(freed).flat_map(|point| [point, 0]));
        Some(())
    }

    fn member(&self, digits: &[i64]) -> Value {
        let blocks = digits.split(|&digit| digit == 0).filter(|block| !block.is_empty());
        Value::set(blocks.map(|block| Value::set(block.iter().copied())))
    }
}
