//! The domains whose members reach compiled code as values.

use std::sync::Arc;

use kernel::budget::{Halt, Meter};
use kernel::library::domains::{lists, sets};
use kernel::value::{Class, Listing, Value};

use super::stepper::{self, Stepper, choose, unrank, unused};

pub fn listing(class: &dyn Class) -> Option<Arc<dyn Listing>> {
    if let Some(&sets::SetPartitions { n }) = class.downcast() {
        return Some(stepper::listing(SetPartitions { n }));
    }
    class
        .downcast()
        .map(|&lists::DyckPaths { n }| stepper::listing(DyckPaths { n }))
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

/// The digits are the steps.
struct DyckPaths {
    n: usize,
}

fn ups(steps: &[i64]) -> usize {
    steps.iter().filter(|&&step| step == 1).count()
}

impl DyckPaths {
    fn continuations(&self, steps: &[i64]) -> Vec<i64> {
        let down = (2 * ups(steps) > steps.len()).then_some(-1);
        let up = (ups(steps) < self.n).then_some(1);
        down.into_iter().chain(up).collect()
    }

    /// Each entry of `ways` is for a number of steps down still to come, and each pass allows one more step up.
    fn count_from(&self, steps: &[i64]) -> u64 {
        let downs_left = self.n + ups(steps) - steps.len();
        let mut ways = vec![1u64; downs_left + 1];
        for ups_left in 1..=self.n - ups(steps) {
            ways[ups_left - 1] = 0;
            for downs in ups_left..=downs_left {
                ways[downs] = ways[downs].saturating_add(ways[downs - 1]);
            }
            if ways[downs_left] == u64::MAX {
                break;
            }
        }
        ways[downs_left]
    }
}

impl Stepper for DyckPaths {
    fn count(&self) -> u64 {
        self.count_from(&[])
    }

    fn seek(&self, rank: u64, meter: &Meter) -> Result<Vec<i64>, Halt> {
        unrank(
            rank,
            meter,
            |steps| self.continuations(steps),
            |steps| self.count_from(steps),
        )
    }

    /// The last valley becomes a peak. The path then falls to the ground, and ends in the lowest zigzag.
    fn advance(&self, steps: &mut Vec<i64>) -> Option<()> {
        let valley = steps.windows(2).rposition(|pair| pair == [-1, 1])?;
        steps.truncate(valley);
        steps.push(1);
        steps.resize(2 * ups(steps), -1);
        while steps.len() < 2 * self.n {
            steps.extend([1, -1]);
        }
        Some(())
    }

    fn member(&self, steps: &[i64]) -> Value {
        Value::list(steps.iter().copied())
    }
}
