//! The inner loops: one block takes in the boards of the blocks one move away.

use std::collections::BTreeMap;

use super::factorial;

/// The boards in a word.
pub const BITS: usize = 60;
/// The words that the vector code holds in registers. It divides the orders of four tiles or more.
const GROUP: usize = 24;

/// Where each board of a block was in its source block.
pub enum Reorder {
    None,
    /// Each word is a union of masked rotations of the source's word.
    Bits(Vec<(u32, u64)>),
    /// Word i was word `from[i]`.
    Words(Vec<u16>),
    /// The same, where each group of words moves whole.
    Groups(Vec<u16>),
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

    /// For a tile of another class, of `size` tiles, each of whose orders has runs of `run` of a block's `words`.
    pub fn runs(size: usize, run: usize, words: usize, now: usize, before: usize) -> Self {
        let earlier = |mut order: Vec<usize>| {
            reinsert(&mut order, now, before);
            rank(&order)
        };
        let ranks: Vec<usize> = orders(size).map(earlier).collect();
        let source = |word: usize| {
            let order = word / run % ranks.len();
            (word + ranks[order] * run - order * run) as u16
        };
        let from = (0..words).map(source).collect();
        if run.is_multiple_of(GROUP) {
            Self::Groups(from)
        } else {
            Self::Words(from)
        }
    }
}

/// The permutations of `0..size` in lexicographic order.
pub fn orders(size: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..factorial(size)).map(move |rank| order_at(size, rank))
}

pub fn order_at(size: usize, rank: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..size).collect();
    for place in 0..size {
        reinsert(
            &mut order,
            place + rank / factorial(size - 1 - place) % (size - place),
            place,
        );
    }
    order
}

pub fn rank(order: &[usize]) -> usize {
    let smaller_later = |place: usize| order[place..].iter().filter(|&&later| later < order[place]).count();
    (0..order.len()).fold(0, |rank, place| rank * (order.len() - place) + smaller_later(place))
}

fn reinsert(order: &mut [usize], from: usize, to: usize) {
    if from < to {
        order[from..=to].rotate_left(1)
    } else {
        order[to..=from].rotate_right(1)
    }
}

/// Adds the boards of the sources to a block, and returns how many it then holds.
#[inline]
pub fn absorb(block: &mut [u64], sources: &[(&[u64], &Reorder)]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if block.len().is_multiple_of(GROUP) && is_x86_feature_detected!("avx2") {
        #[allow(unsafe_code)]
        // SAFETY: the function is safe but for needing AVX2, which this processor has.
        return unsafe { avx2::absorb(block, sources) };
    }
    absorb_portably(block, sources)
}

pub fn absorb_portably(block: &mut [u64], sources: &[(&[u64], &Reorder)]) -> u32 {
    for &(source, reorder) in sources {
        match reorder {
            Reorder::None => block.iter_mut().zip(source).for_each(|(word, source)| *word |= source),
            Reorder::Bits(rotations) => rotations.iter().for_each(|&(turn, mask)| {
                block
                    .iter_mut()
                    .zip(source)
                    .for_each(|(word, source)| *word |= source.rotate_left(turn) & mask);
            }),
            Reorder::Words(from) | Reorder::Groups(from) => {
                block
                    .iter_mut()
                    .zip(from)
                    .for_each(|(word, &from)| *word |= source[usize::from(from)]);
            }
        }
    }
    block.iter().map(|word| word.count_ones()).sum()
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{GROUP, Reorder};

    /// How many words ahead to fetch. The block that follows in memory is usually the next one wanted.
    const AHEAD: usize = 576;

    type Group = [__m256i; GROUP / 4];

    #[inline(always)]
    fn load(words: &[u64], at: usize) -> Group {
        cast::<[u64; GROUP], _>(words[at..at + GROUP].try_into().expect("the range is one group"))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn prefetch(words: &[u64], at: usize) {
        for line in 0..GROUP / 8 {
            _mm_prefetch::<_MM_HINT_T1>(words.as_ptr().wrapping_add(at + AHEAD + 8 * line).cast());
        }
    }

    /// Takes each group through all its sources at once, so that their reads from memory overlap.
    #[target_feature(enable = "avx2")]
    pub fn absorb(block: &mut [u64], sources: &[(&[u64], &Reorder)]) -> u32 {
        let zero = _mm256_setzero_si256();
        let nibble = _mm256_set1_epi8(15);
        let ones_in = cast([[0u8, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]; 2]);
        let mut counts = zero;
        for at in (0..block.len()).step_by(GROUP) {
            prefetch(block, at);
            let mut sum = load(block, at);
            for &(source, reorder) in sources {
                prefetch(source, at);
                let words = match reorder {
                    Reorder::None => load(source, at),
                    Reorder::Groups(from) => load(source, from[at].into()),
                    Reorder::Words(from) => {
                        let mut words = [zero; GROUP / 4];
                        for (vector, from) in words.iter_mut().zip(from[at..at + GROUP].as_chunks::<4>().0) {
                            let word = |lane: usize| source[usize::from(from[lane])] as i64;
                            *vector = _mm256_setr_epi64x(word(0), word(1), word(2), word(3));
                        }
                        words
                    }
                    Reorder::Bits(rotations) => {
                        let words = load(source, at);
                        for &(turn, mask) in rotations {
                            let left = _mm256_set1_epi64x(turn.into());
                            let right = _mm256_set1_epi64x((64 - turn).into());
                            let mask = _mm256_set1_epi64x(mask as i64);
                            for (sum, &words) in sum.iter_mut().zip(&words) {
                                let turned =
                                    _mm256_or_si256(_mm256_sllv_epi64(words, left), _mm256_srlv_epi64(words, right));
                                *sum = _mm256_or_si256(*sum, _mm256_and_si256(turned, mask));
                            }
                        }
                        continue;
                    }
                };
                for (sum, &words) in sum.iter_mut().zip(&words) {
                    *sum = _mm256_or_si256(*sum, words);
                }
            }
            block[at..at + GROUP].copy_from_slice(&cast::<_, [u64; GROUP]>(sum));
            // No byte passes 8 for each of the six vectors.
            let mut bytes = zero;
            for &words in &sum {
                for half in [words, _mm256_srli_epi64::<4>(words)] {
                    bytes = _mm256_add_epi8(bytes, _mm256_shuffle_epi8(ones_in, _mm256_and_si256(half, nibble)));
                }
            }
            counts = _mm256_add_epi64(counts, _mm256_sad_epu8(bytes, zero));
        }
        cast::<_, [u64; 4]>(counts).iter().sum::<u64>() as u32
    }
}
