//! Permutation patterns. A pattern is a permutation of `1..=k`.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::sync::Arc;

use dashu_int::UBig;

use super::question::PermsQuestion;
use crate::budget::{Halt, Meter};
use crate::library::ask;
use crate::library::numbers::counting::arrangements;
use crate::value::prefixes::{Growing, PrefixTree, Pruned, by_prefix};
use crate::value::{Class, Host, Listing, Res, Spacing, Value, is_permutation};

/// The longest pattern, and the longest permutation that `avoiders` builds.
pub const MAX_LENGTH: usize = 64;

/// Whether some entries of `p`, read from left to right, are in the strict order of the pattern.
pub fn contains<T: Ord>(p: &[T], pattern: &[u8], meter: &Meter) -> Result<bool, Halt> {
    extends(p, pattern, &mut Vec::with_capacity(pattern.len()), meter)
}

/// Whether the entries matched so far can be completed from `rest` to an occurrence.
fn extends<'a, T: Ord>(rest: &'a [T], pattern: &[u8], matched: &mut Vec<&'a T>, meter: &Meter) -> Result<bool, Halt> {
    let Some(letter) = pattern.get(matched.len()) else {
        return Ok(true);
    };
    let candidates = (rest.len() + matched.len() + 1).saturating_sub(pattern.len());
    meter.tick(1 + candidates as u64 / 2)?;
    for (i, entry) in rest[..candidates].iter().enumerate() {
        if matched
            .iter()
            .zip(pattern)
            .all(|(&earlier, its_letter)| earlier.cmp(entry) == its_letter.cmp(letter))
        {
            matched.push(entry);
            if extends(&rest[i + 1..], pattern, matched, meter)? {
                return Ok(true);
            }
            matched.pop();
        }
    }
    Ok(false)
}

fn avoids_all<T: Ord>(p: &[T], patterns: &[Vec<u8>], meter: &Meter) -> Result<bool, Halt> {
    meter.tick(2)?;
    for pattern in patterns {
        if contains(p, pattern, meter)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The prefix of this lexicographic rank, and the values that it leaves, ascending.
fn unrank(length: usize, prefix: usize, rank: u64) -> Result<(Vec<u8>, Vec<u8>), Halt> {
    if length > MAX_LENGTH {
        return Err(Halt::TooLarge(format!("avoiders longer than {MAX_LENGTH}")));
    }
    let mut unused: Vec<u8> = (1..=length as u8).collect();
    let digit = |i| rank / arrangements(length - i - 1, prefix - i - 1) % (length - i) as u64;
    Ok(((0..prefix).map(|i| unused.remove(digit(i) as usize)).collect(), unused))
}

pub fn count_avoiders(length: usize, patterns: &[Vec<u8>], meter: &Meter) -> Result<UBig, Halt> {
    count_with_prefix(length, patterns, 0, 0, meter).map(UBig::from)
}

/// The number of avoiders whose first `prefix` entries have this lexicographic rank.
pub fn count_with_prefix(
    length: usize,
    patterns: &[Vec<u8>],
    prefix: usize,
    rank: u64,
    meter: &Meter,
) -> Result<u64, Halt> {
    let (mut p, unused) = unrank(length, prefix, rank)?;
    count_insertions(&mut p, prefix, &unused, patterns, meter)
}

/// Inserts the unused values one by one, anywhere after the prefix. Whatever is part of an avoider is an avoider.
fn count_insertions(
    p: &mut Vec<u8>,
    prefix: usize,
    unused: &[u8],
    patterns: &[Vec<u8>],
    meter: &Meter,
) -> Result<u64, Halt> {
    if !avoids_all(p, patterns, meter)? {
        return Ok(0);
    }
    let Some((&value, later)) = unused.split_first() else {
        return Ok(1);
    };
    let mut count = 0;
    for site in prefix..=p.len() {
        p.insert(site, value);
        count += count_insertions(p, prefix, later, patterns, meter)?;
        p.remove(site);
    }
    Ok(count)
}

/// A digit is the place of the next entry among those not yet used.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Avoiders {
    pub length: usize,
    /// Ascending, without repeats.
    pub patterns: Vec<Vec<u8>>,
}

impl Avoiders {
    /// The entries that these digits choose, and the values that they leave.
    fn entries(&self, prefix: &[usize]) -> (Vec<u8>, Vec<u8>) {
        let mut unused: Vec<u8> = (1..=self.length as u8).collect();
        let entries = prefix.iter().map(|&digit| unused.remove(digit)).collect();
        (entries, unused)
    }
}

impl Display for Avoiders {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "avoiders({}, {:?})", self.length, self.patterns)
    }
}

impl PrefixTree for Avoiders {
    fn children(&self, prefix: &[usize]) -> Range<usize> {
        0..self.length - prefix.len()
    }

    fn is_member(&self, prefix: &[usize]) -> bool {
        prefix.len() == self.length
    }

    fn member(&self, prefix: &[usize]) -> Value {
        Value::list(self.entries(prefix).0)
    }
}

impl Pruned for Avoiders {
    fn is_viable(&self, prefix: &[usize], meter: &Meter) -> Result<bool, Halt> {
        let (mut entries, unused) = self.entries(prefix);
        // Each unused value comes somewhere later, so one that completes a pattern rules out every completion.
        for value in unused {
            entries.push(value);
            if !avoids_all(&entries, &self.patterns, meter)? {
                return Ok(false);
            }
            entries.pop();
        }
        // A whole permutation was tested at its parent, unless it is empty and has none.
        Ok(self.length > 0 || avoids_all(&entries, &self.patterns, meter)?)
    }
}

impl Class for Avoiders {
    fn spacing(&self) -> Spacing {
        Spacing::Uneven
    }

    /// A position is a prefix of up to three entries that leaves at least five.
    fn listing(self: Arc<Self>, meter: &Meter) -> Result<Arc<dyn Listing>, Halt> {
        let prefix = self.length.saturating_sub(5).min(3);
        let left = self.length - prefix;
        by_prefix(self, prefix, arrangements(left, left).min(1 << 20), meter)
    }

    fn growing(self: Arc<Self>) -> Option<Arc<dyn Growing>> {
        None
    }

    fn length(&self, host: &mut dyn Host) -> Res {
        ask(
            host,
            PermsQuestion::Avoiders {
                length: self.length,
                patterns: self.patterns.clone(),
            },
        )
    }

    fn contains(&self, host: &mut dyn Host, value: &Value) -> Res<bool> {
        let p = value.items();
        Ok(p.len() == self.length && is_permutation(p) && avoids_all(p, &self.patterns, host.meter())?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;
    use crate::value::Flow;

    fn members(listing: &dyn Listing, positions: Range<u64>) -> Vec<Value> {
        let mut members = Vec::new();
        let flow = listing.walk(positions, &Budget::unlimited().meter(), &mut |member| {
            members.push(member);
            Flow::Continue(())
        });
        assert_eq!(flow, Ok(Flow::Continue(())));
        members
    }

    #[test]
    fn an_occurrence_is_strict_and_is_not_of_the_inverse() {
        let has = |p: &[i32], pattern: &[u8]| contains(p, pattern, &Budget::unlimited().meter()).unwrap();
        assert!(has(&[5, 1, 7, 3], &[2, 3, 1]) && !has(&[2, 3, 1], &[3, 1, 2]));
        assert!(!has(&[4, 4], &[1, 2]) && !has(&[4, 4], &[2, 1]));
        assert!(has(&[], &[]) && !has(&[], &[1]));
    }

    #[test]
    fn avoiders_are_the_permutations_that_contain_no_pattern() {
        let meter = Budget::unlimited().meter();
        for patterns in [
            vec![],
            vec![vec![]],
            vec![vec![1]],
            vec![vec![2, 3, 1]],
            vec![vec![1, 3, 2, 4], vec![3, 2, 1]],
        ] {
            for n in 0..=7 {
                let all = (0..arrangements(n, n)).map(|rank| unrank(n, n, rank).unwrap().0);
                let wanted: Vec<Value> = all
                    .filter(|p| avoids_all(p, &patterns, &meter).unwrap())
                    .map(Value::list)
                    .collect();
                let listing = Arc::new(Avoiders {
                    length: n,
                    patterns: patterns.clone(),
                })
                .listing(&meter)
                .unwrap();
                assert!(wanted.is_sorted());
                assert_eq!(members(&*listing, 0..listing.positions()), wanted);
                assert_eq!(count_avoiders(n, &patterns, &meter), Ok(wanted.len().into()));
            }
        }
    }
}
