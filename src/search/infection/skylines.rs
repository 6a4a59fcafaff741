//! The states of the scan for rectangles, and the numbers that it counts with.

use std::hash::BuildHasher;
use std::ops::{AddAssign, Range};

use dashu_int::UBig;
use foldhash::fast::FixedState;
use hashbrown::HashTable;

/// A number of seeds. Each scan takes the narrowest type that holds the number of all its seeds, so none overflows.
pub trait Count:
    Clone + Default + PartialEq + Send + Sync + From<u64> + Into<UBig> + TryFrom<UBig> + for<'a> AddAssign<&'a Self>
{
    fn add_product(&mut self, a: &Self, b: &Self);
}

macro_rules! counts {
    ($($number:ty),*) => {$(
        impl Count for $number {
            #[inline(always)]
            fn add_product(&mut self, a: &Self, b: &Self) {
                *self += a * b;
            }
        }
    )*};
}
counts!(u64, u128, UBig);

/// For each column, the number of cells from the top that are passed or ruled out. Columns past the grid are full.
pub type Skyline<const N: usize> = [u8; N];

pub fn hash<const N: usize>(skyline: &Skyline<N>) -> u64 {
    FixedState::default().hash_one(skyline)
}

/// Skylines, each with its numbers of seeds by size. All those lists end at one size, and have no leading zeros.
#[derive(Default)]
pub struct Skylines<C, const N: usize> {
    places: HashTable<(Skyline<N>, Range<u32>)>,
    counts: Vec<C>,
}

impl<C: Count, const N: usize> Skylines<C, N> {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn bytes(&self) -> u64 {
        (self.places.len() * N + self.counts.len() * size_of::<C>()) as u64
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Skyline<N>, &[C])> {
        self.places.iter().map(|(skyline, at)| (skyline, &self.counts[at.start as usize..at.end as usize]))
    }

    #[inline]
    pub fn add(&mut self, hashed: u64, skyline: &Skyline<N>, ways: &[C]) {
        let entry = self.places.entry(hashed, |(known, _)| known == skyline, |(known, _)| hash(known));
        let (_, at) = entry.or_insert((*skyline, 0..0)).into_mut();
        let known = at.start as usize..at.end as usize;
        if known.len() < ways.len() {
            let start = self.counts.len();
            self.counts.resize(start + ways.len() - known.len(), C::default());
            self.counts.extend_from_within(known);
            *at = start as u32..u32::try_from(self.counts.len()).expect("one shard of one cell is under 32 GiB");
        }
        let sums = &mut self.counts[at.end as usize - ways.len()..at.end as usize];
        sums.iter_mut().zip(ways).for_each(|(sum, ways)| *sum += ways);
    }
}
