//! The states of the scan for rectangles, and the numbers that it counts with.

use std::hash::{BuildHasher, Hasher};
use std::io;
use std::ops::{AddAssign, Range};
use std::sync::{Mutex, MutexGuard};

use dashu_int::UBig;
use foldhash::fast::FixedState;
use hashbrown::HashTable;

/// A number of seeds. Each scan takes the narrowest type that holds the number of all its seeds, so none overflows.
pub trait Count:
    Clone + Default + Ord + Send + Sync + From<u64> + Into<UBig> + TryFrom<UBig> + for<'a> AddAssign<&'a Self>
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

#[inline]
fn hash<const N: usize>(skyline: &Skyline<N>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    skyline
        .as_chunks()
        .0
        .iter()
        .for_each(|&part| hasher.write_u128(u128::from_ne_bytes(part)));
    hasher.finish()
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

    fn bytes(&self) -> u64 {
        (self.places.len() * N + self.counts.len() * size_of::<C>()) as u64
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Skyline<N>, &[C])> {
        self.places
            .iter()
            .map(|(skyline, at)| (skyline, &self.counts[at.start as usize..at.end as usize]))
    }

    #[inline]
    fn add(&mut self, hashed: u64, skyline: &Skyline<N>, ways: &[C]) {
        let entry = self
            .places
            .entry(hashed, |(known, _)| known == skyline, |(known, _)| hash(known));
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

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

/// The skylines that the scan has yet to visit, by shard and then by their first free cell.
pub struct Waiting<C, const N: usize> {
    width: usize,
    shards: Vec<Mutex<Vec<Skylines<C, N>>>>,
}

impl<C: Count, const N: usize> Waiting<C, N> {
    pub fn new(height: usize, width: usize) -> Self {
        let shard = |_| Mutex::new((0..height * width).map(|_| Skylines::default()).collect());
        Self {
            width,
            shards: (0..if width < 9 { 1 } else { 16 }).map(shard).collect(),
        }
    }

    pub fn shards(&self) -> usize {
        self.shards.len()
    }

    pub fn len_at(&self, cell: usize) -> usize {
        self.shards.iter().map(|shard| lock(shard)[cell].len()).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.shards
            .iter()
            .map(|shard| lock(shard).iter().map(Skylines::bytes).sum::<u64>())
            .sum()
    }

    pub fn take(&self, cell: usize, shard: usize) -> Skylines<C, N> {
        std::mem::take(&mut lock(&self.shards[shard])[cell])
    }

    pub fn try_for_each(&self, mut visit: impl FnMut(&Skyline<N>, &[C]) -> io::Result<()>) -> io::Result<()> {
        self.shards.iter().try_for_each(|shard| {
            lock(shard)
                .iter()
                .flat_map(Skylines::iter)
                .try_for_each(|(skyline, ways)| visit(skyline, ways))
        })
    }

    pub fn outbox(&self) -> Outbox<'_, C, N> {
        Outbox {
            waiting: self,
            batches: self.shards.iter().map(|_| Batch::default()).collect(),
        }
    }
}

/// One thread's skylines on their way to the shards. In batches, they share a lock and their cache misses overlap.
/// What is left is delivered when the outbox is dropped.
pub struct Outbox<'a, C: Count, const N: usize> {
    waiting: &'a Waiting<C, N>,
    batches: Vec<Batch<C, N>>,
}

#[derive(Default)]
struct Batch<C, const N: usize> {
    /// Each with its hash, its first free cell and the length of its list of counts.
    skylines: Vec<(Skyline<N>, u64, u32, u32)>,
    counts: Vec<C>,
}

impl<C: Count, const N: usize> Outbox<'_, C, N> {
    const BATCH: usize = 256;

    #[inline]
    pub fn send(&mut self, skyline: &Skyline<N>, ways: &[C]) {
        let first = (0..N).fold(u16::MAX, |first, col| {
            first.min(u16::from(skyline[col]) << 8 | col as u16)
        });
        let cell = u32::from(first >> 8) * self.waiting.width as u32 + u32::from(first & 0xff);
        let hashed = hash(skyline);
        let shard = (hashed >> 40) as usize & (self.batches.len() - 1);
        let batch = &mut self.batches[shard];
        batch.skylines.push((*skyline, hashed, cell, ways.len() as u32));
        ways.iter().for_each(|count| batch.counts.push(count.clone()));
        if batch.skylines.len() == Self::BATCH {
            self.deliver(shard);
        }
    }

    fn deliver(&mut self, shard: usize) {
        let batch = &mut self.batches[shard];
        let mut cells = lock(&self.waiting.shards[shard]);
        let mut at = 0;
        for (skyline, hashed, cell, length) in batch.skylines.drain(..) {
            cells[cell as usize].add(hashed, &skyline, &batch.counts[at..][..length as usize]);
            at += length as usize;
        }
        batch.counts.clear();
    }
}

impl<C: Count, const N: usize> Drop for Outbox<'_, C, N> {
    fn drop(&mut self) {
        (0..self.batches.len()).for_each(|shard| self.deliver(shard));
    }
}
