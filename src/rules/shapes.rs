//! The classical domains, as lists of digits in lexicographic order.
//!
//! [`Shape::advance`] steps from one member to the next, and [`Shape::seek`] jumps to a rank by counting the members
//! under each prefix. They are written independently, and a test compares them.

use super::numbers::choose;
use crate::budget::{Halt, Meter};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Orders of `1..=n`.
    Perms(usize),
    /// Ascending lists from `0..n`.
    Subsets(usize),
    /// Ascending lists of k from `0..n`.
    Combinations(usize, usize),
    /// Lists of n from `0..letters`, given as `(letters, n)`.
    Words(usize, usize),
    Partitions(usize),
    Compositions(usize),
    /// The blocks of a partition of `1..=n`, by least member, each ascending and followed by 0.
    SetPartitions(usize),
}

/// Saturating, as are all the counts here.
fn power(base: u64, exponent: usize) -> u64 {
    base.saturating_pow(exponent.min(64) as u32)
}

fn bell(n: usize) -> u64 {
    let mut bells = vec![1u64];
    for m in 0..n.min(30) {
        bells.push((0..=m).fold(0, |sum: u64, k| sum.saturating_add(choose(m, k).saturating_mul(bells[k]))));
    }
    bells[bells.len() - 1]
}

/// Partitions of n with no part above `largest`.
fn bounded_partitions(n: usize, largest: usize) -> u64 {
    let mut ways = vec![0u64; n + 1];
    ways[0] = 1;
    for part in 1..=largest.min(n) {
        (part..=n).for_each(|total| ways[total] = ways[total].saturating_add(ways[total - part]));
        if ways[n] == u64::MAX {
            break;
        }
    }
    ways[n]
}

fn total(digits: &[i64]) -> usize {
    digits.iter().sum::<i64>() as usize
}

impl Shape {
    /// The number of members that begin with `prefix`, which some member does.
    pub fn count(self, prefix: &[i64]) -> u64 {
        let after = prefix.last().map_or(0, |&last| last as usize + 1);
        match self {
            Self::Perms(n) => (1..=(n - prefix.len()).min(21) as u64).fold(1, u64::saturating_mul),
            Self::Subsets(n) => power(2, n - after),
            Self::Combinations(n, k) => choose(n - after, k - prefix.len()),
            Self::Words(letters, n) => power(letters as u64, n - prefix.len()),
            Self::Partitions(n) => {
                bounded_partitions(n - total(prefix), prefix.last().map_or(n, |&last| last as usize))
            }
            Self::Compositions(n) => power(2, (n - total(prefix)).saturating_sub(1)),
            Self::SetPartitions(n) => {
                let left = unused(n, prefix);
                let joinable = if after > 1 { left.iter().filter(|&&x| x >= after as i64).count() } else { 0 };
                (0..=joinable)
                    .fold(0, |sum: u64, j| sum.saturating_add(choose(joinable, j).saturating_mul(bell(left.len() - j))))
            }
        }
    }

    /// The digits that can follow `prefix`, ascending.
    fn continuations(self, prefix: &[i64]) -> Vec<i64> {
        let (length, last) = (prefix.len(), prefix.last().copied());
        let ascending = last.map_or(0, |last| last + 1);
        match self {
            Self::Perms(n) => unused(n, prefix),
            Self::Subsets(n) => (ascending..n as i64).collect(),
            Self::Combinations(n, k) if length < k => (ascending..=n as i64 - (k - length) as i64).collect(),
            Self::Words(letters, n) if length < n => (0..letters as i64).collect(),
            Self::Combinations(..) | Self::Words(..) => Vec::new(),
            Self::Partitions(n) => (1..=((n - total(prefix)) as i64).min(last.unwrap_or(i64::MAX))).collect(),
            Self::Compositions(n) => (1..=(n - total(prefix)) as i64).collect(),
            Self::SetPartitions(n) if ascending <= 1 => unused(n, prefix).into_iter().take(1).collect(),
            Self::SetPartitions(n) => {
                [0].into_iter().chain(unused(n, prefix).into_iter().filter(|&x| x >= ascending)).collect()
            }
        }
    }

    /// The member of this rank, which is less than the count.
    pub fn seek(self, mut rank: u64, meter: &Meter) -> Result<Vec<i64>, Halt> {
        let mut digits = Vec::new();
        loop {
            let choices = self.continuations(&digits);
            meter.tick(1 + choices.len() as u64 + digits.len() as u64)?;
            // Only among subsets is a member the prefix of others.
            let is_member = choices.is_empty() || matches!(self, Self::Subsets(_));
            if is_member && (rank == 0 || choices.is_empty()) {
                return Ok(digits);
            }
            rank -= u64::from(is_member);
            for digit in choices {
                digits.push(digit);
                let below = if rank == 0 { 1 } else { self.count(&digits) };
                if rank < below {
                    break;
                }
                rank -= below;
                digits.pop();
            }
        }
    }

    /// Whether its digits stand for the members of a ground set.
    pub fn has_ground(self) -> bool {
        matches!(self, Self::Subsets(_) | Self::Combinations(..) | Self::Words(..))
    }

    /// [`Shape::advance`] for the shapes whose members all have one length.
    #[inline(always)]
    pub fn advance_in_place(self, digits: &mut [i64]) -> Option<()> {
        match self {
            Self::Perms(_) => {
                let pivot = digits.windows(2).rposition(|pair| pair[0] < pair[1])?;
                let larger = digits.iter().rposition(|&digit| digit > digits[pivot])?;
                digits.swap(pivot, larger);
                digits[pivot + 1..].reverse();
            }
            Self::Combinations(n, k) => {
                let pivot = (0..k).rfind(|&i| digits[i] < (n - k + i) as i64)?;
                let first = digits[pivot] + 1;
                digits[pivot..].iter_mut().zip(first..).for_each(|(digit, value)| *digit = value);
            }
            Self::Words(letters, _) => {
                let pivot = digits.iter().rposition(|&digit| digit + 1 < letters as i64)?;
                digits[pivot] += 1;
                digits[pivot + 1..].fill(0);
            }
            _ => unreachable!("the members of {self:?} differ in length"),
        }
        Some(())
    }

    /// Steps to the next member, if there is one.
    #[inline]
    pub fn advance(self, digits: &mut Vec<i64>) -> Option<()> {
        match self {
            Self::Perms(_) | Self::Combinations(..) | Self::Words(..) => self.advance_in_place(digits)?,
            Self::Subsets(n) => match digits.last().map_or(0, |last| last + 1) {
                next if next < n as i64 => digits.push(next),
                _ => {
                    digits.pop();
                    *digits.last_mut()? += 1;
                }
            },
            Self::Partitions(_) | Self::Compositions(_) => {
                let may_grow =
                    |&i: &usize| matches!(self, Self::Compositions(_)) || i == 0 || digits[i] < digits[i - 1];
                let pivot = (0..digits.len().checked_sub(1)?).rfind(may_grow)?;
                let ones = total(&digits[pivot + 1..]) - 1;
                digits[pivot] += 1;
                digits.truncate(pivot + 1);
                digits.resize(pivot + 1 + ones, 1);
            }
            Self::SetPartitions(_) => {
                let mut freed: Vec<i64> = Vec::new();
                let next = loop {
                    let digit = digits.pop()?;
                    let before = digits.last().copied().unwrap_or(0);
                    let next = freed.iter().copied().filter(|&x| before != 0 && x > digit.max(before)).min();
                    freed.extend((digit != 0).then_some(digit));
                    if let Some(next) = next {
                        break next;
                    }
                };
                freed.sort_unstable();
                digits.extend([next].into_iter().chain(freed.into_iter().filter(|&x| x != next)).flat_map(|x| [x, 0]));
            }
        }
        Some(())
    }
}

fn unused(n: usize, digits: &[i64]) -> Vec<i64> {
    let mut used = vec![false; n + 1];
    digits.iter().for_each(|&digit| used[digit as usize] = true);
    (1..=n as i64).filter(|&x| !used[x as usize]).collect()
}

#[cfg(test)]
mod tests {
    use super::Shape::*;
    use crate::budget::Budget;

    #[test]
    fn stepping_and_seeking_agree_and_ascend() {
        let meter = Budget::unlimited().meter();
        for n in 0..=6 {
            let pairs = (0..=4).flat_map(|k| [Combinations(n, k), Words(k, n)]);
            for shape in
                [Perms(n), Subsets(n), Partitions(2 * n), Compositions(n), SetPartitions(n)].into_iter().chain(pairs)
            {
                let members: Vec<_> = (0..shape.count(&[])).map(|rank| shape.seek(rank, &meter).unwrap()).collect();
                assert!(members.is_sorted_by(|a, b| a < b), "{shape:?}");
                for (rank, member) in members.iter().enumerate() {
                    let mut next = member.clone();
                    assert_eq!(shape.advance(&mut next).map(|()| &next), members.get(rank + 1), "{shape:?}");
                }
            }
        }
        assert_eq!(
            [Partitions(100), SetPartitions(10), Perms(21)].map(|shape| shape.count(&[])),
            [190_569_292, 115_975, u64::MAX]
        );
    }
}
