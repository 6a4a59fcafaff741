//! Statistics of a sequence, whose terms may repeat.

use crate::budget::{Halt, Meter};

/// The length of the longest subsequence in which each term `precedes` the next, by patience sorting.
pub fn longest_chain<T>(terms: &[T], precedes: impl Fn(&T, &T) -> bool) -> usize {
    // `ends[i]` is the best last term of a chain of length i + 1.
    let mut ends: Vec<&T> = Vec::new();
    for term in terms {
        let length = ends.partition_point(|end| precedes(end, term));
        if length == ends.len() {
            ends.push(term)
        } else {
            ends[length] = term
        }
    }
    ends.len()
}

pub fn inversions<T: Ord>(terms: &[T], meter: &Meter) -> Result<usize, Halt> {
    (0..terms.len())
        .map(|i| {
            meter
                .tick(i as u64 / 4)
                .map(|()| terms[..i].iter().filter(|&earlier| *earlier > terms[i]).count())
        })
        .sum()
}
