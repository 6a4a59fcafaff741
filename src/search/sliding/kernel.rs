//! The inner loops: one block takes in the boards of the blocks one move away.

use std::collections::BTreeMap;

use multiversion::multiversion;

use super::layout::factorial;

/// The boards in a word.
pub const BITS: usize = 60;

/// Where each board of a block was in its source block.
pub enum Reorder {
    None,
    /// Each word is a union of masked rotations of the source's word.
    Bits(Vec<(u32, u64)>),
    /// Within each group of `from.len()` runs of words, run i was run `from[i]`.
    Runs {
        run: usize,
        from: Vec<u16>,
    },
}

impl Reorder {
    /// For a tile of the first class, given its place within the class now and before.
    pub fn bits(now: usize, before: usize) -> Self {
        let bit = |order: &[usize]| {
            let mut places = [0; 5];
            order.iter().enumerate().for_each(|(place, &tile)| places[tile] = place);
            rank(&places) as u32 / 2
        };
        let mut masks = BTreeMap::new();
        for mut order in orders(5) {
            let to = bit(&order);
            reinsert(&mut order, now, before);
            *masks.entry(to.wrapping_sub(bit(&order)) % 64).or_default() |= 1 << to;
        }
        Self::Bits(masks.into_iter().collect())
    }

    /// For a tile of another class, of `size` tiles, each of whose orders has runs of `run` words.
    pub fn runs(size: usize, run: usize, now: usize, before: usize) -> Self {
        let earlier = |mut order: Vec<usize>| {
            reinsert(&mut order, now, before);
            rank(&order) as u16
        };
        Self::Runs { run, from: orders(size).map(earlier).collect() }
    }
}

/// The permutations of `0..size` in lexicographic order.
fn orders(size: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..factorial(size)).map(move |rank| {
        let mut order: Vec<usize> = (0..size).collect();
        for place in 0..size {
            reinsert(&mut order, place + rank / factorial(size - 1 - place) % (size - place), place);
        }
        order
    })
}

fn rank(order: &[usize]) -> usize {
    let smaller_later = |place: usize| order[place..].iter().filter(|&&later| later < order[place]).count();
    (0..order.len()).fold(0, |rank, place| rank * (order.len() - place) + smaller_later(place))
}

fn reinsert(order: &mut [usize], from: usize, to: usize) {
    if from < to { order[from..=to].rotate_left(1) } else { order[to..=from].rotate_right(1) }
}

/// Adds the boards of the sources to a block, and returns how many it then holds.
#[multiversion(targets("x86_64+avx2+popcnt"))]
pub fn absorb(block: &mut [u64], sources: &[(&[u64], &Reorder)]) -> u32 {
    for &(source, reorder) in sources {
        match reorder {
            Reorder::None => unite(block, source),
            Reorder::Bits(rotations) => {
                let ((groups, rest), (from_groups, from_rest)) = (block.as_chunks_mut::<24>(), source.as_chunks());
                groups.iter_mut().zip(from_groups).for_each(|(group, from)| rotate(group, from, rotations));
                let singles = rest.as_chunks_mut::<1>().0.iter_mut().zip(from_rest.as_chunks().0);
                singles.for_each(|(word, from)| rotate(word, from, rotations));
            }
            Reorder::Runs { run: 1, from } => {
                for (group, source) in block.chunks_exact_mut(from.len()).zip(source.chunks_exact(from.len())) {
                    group.iter_mut().zip(from).for_each(|(word, &from)| *word |= source[usize::from(from)]);
                }
            }
            Reorder::Runs { run, from } => {
                let words = run * from.len();
                for (group, source) in block.chunks_exact_mut(words).zip(source.chunks_exact(words)) {
                    for (words, &from) in group.chunks_exact_mut(*run).zip(from) {
                        unite(words, &source[usize::from(from) * run..][..*run]);
                    }
                }
            }
        }
    }
    block.iter().map(|word| u64::from(word.count_ones())).sum::<u64>() as u32
}

#[inline(always)]
fn unite(words: &mut [u64], source: &[u64]) {
    words.iter_mut().zip(source).for_each(|(word, source)| *word |= source);
}

#[inline(always)]
fn rotate<const N: usize>(words: &mut [u64; N], source: &[u64; N], rotations: &[(u32, u64)]) {
    let mut sum = *words;
    for &(turn, mask) in rotations {
        (0..N).for_each(|word| sum[word] |= source[word].rotate_left(turn) & mask);
    }
    *words = sum;
}
