//! Reading sets of states from their files, in order.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use kernel::budget::Halt;

use super::files::{Page, Piece, Sorted, entry_at};
use super::order::{Entry, Order};
use crate::job::{Duty, Workspace};
use crate::level::Keys;

/// The stems from one on, and before another if there is one.
#[derive(Clone, Copy)]
pub struct Stretch<const W: usize> {
    pub from: [u64; W],
    pub before: Option<[u64; W]>,
}

impl<const W: usize> Stretch<W> {
    fn ends_after(&self, stem: &[u64]) -> bool {
        self.before.is_none_or(|before| stem < &before[..])
    }
}

/// Goes through the entries of a set that are in a stretch. It reads no page that it can pass over.
pub struct Reader<'a, const W: usize> {
    folder: &'a Path,
    stretch: Stretch<W>,
    unopened: &'a [Piece],
    /// The piece in hand, and its pages that are not yet read.
    open: Option<(&'a Piece, std::vec::IntoIter<Page<W>>)>,
    words: Vec<u64>,
    at: usize,
    /// The pages to read at once. It grows for as long as none is passed over.
    ahead: usize,
    most_ahead: usize,
}

impl<'a, const W: usize> Reader<'a, W> {
    pub fn new(folder: &'a Path, sorted: &'a Sorted, stretch: Stretch<W>, most_ahead: usize) -> Self {
        Self {
            folder,
            stretch,
            unopened: &sorted[..sorted.partition_point(|piece| stretch.ends_after(&piece.first))],
            open: None,
            words: Vec::new(),
            at: 0,
            ahead: 1,
            most_ahead,
        }
    }

    /// Reads on from the page that would hold this stem, and says whether there was any.
    #[inline(never)]
    fn refill(&mut self, stem: [u64; W]) -> Result<bool, Halt> {
        let from_page = |pages: &[Page<W>]| pages.partition_point(|page| page.first <= stem).saturating_sub(1);
        loop {
            if let Some((piece, pages)) = &mut self.open
                && pages.len() > 0
                && piece.last[..] >= stem[..]
            {
                let passed = from_page(pages.as_slice());
                self.ahead = if passed > 0 {
                    1
                } else {
                    self.most_ahead.min(2 * self.ahead)
                };
                let wanted = Vec::from_iter(pages.skip(passed).take(self.ahead));
                self.at = 0;
                return piece.read(self.folder, &wanted, &mut self.words).map(|()| true);
            }
            self.unopened = &self.unopened[self.unopened.partition_point(|piece| piece.last[..] < stem[..])..];
            let Some(piece) = self.unopened.split_off_first() else {
                self.open = None;
                return Ok(false);
            };
            let pages = piece.pages(self.folder)?;
            let pages = pages[from_page(&pages)..].iter().copied();
            let pages = Vec::from_iter(pages.take_while(|page| self.stretch.ends_after(&page.first)));
            self.open = Some((piece, pages.into_iter()));
        }
    }

    /// Passes over the entries before this stem, and gives the next.
    #[inline]
    fn seek(&mut self, stem: [u64; W]) -> Result<Option<Entry<W>>, Halt> {
        loop {
            while let Some(entry) = entry_at::<W>(&self.words[self.at..]) {
                if entry.stem >= stem {
                    return Ok(Some(entry));
                }
                self.at += W + 1;
            }
            if !self.refill(stem)? {
                return Ok(None);
            }
        }
    }

    /// The members that the set has with this stem. Stems must be asked about in order.
    #[inline]
    pub fn members(&mut self, stem: [u64; W]) -> Result<u64, Halt> {
        Ok(self
            .seek(stem)?
            .filter(|entry| entry.stem == stem)
            .map_or(0, |entry| entry.members))
    }

    #[inline]
    fn next(&mut self) -> Result<Option<Entry<W>>, Halt> {
        let entry = self.seek(self.stretch.from)?;
        let entry = entry.filter(|entry| self.stretch.before.is_none_or(|before| entry.stem < before));
        self.at += entry.map_or(0, |_| W + 1);
        Ok(entry)
    }
}

/// Goes through the union of some sets.
pub struct Union<'a, const W: usize> {
    /// Each with the members of its next entry.
    readers: Vec<(Reader<'a, W>, u64)>,
    /// The stem of each reader's next entry.
    heads: BinaryHeap<Head<W>>,
}

struct Head<const W: usize>(Reverse<[u64; W]>, usize);

impl<const W: usize> Ord for Head<W> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

impl<const W: usize> PartialOrd for Head<W> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<const W: usize> PartialEq for Head<W> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<const W: usize> Eq for Head<W> {}

impl<'a, const W: usize> Union<'a, W> {
    pub fn new(sets: impl Iterator<Item = Reader<'a, W>>) -> Result<Self, Halt> {
        let mut readers = Vec::new();
        let mut heads = BinaryHeap::new();
        for mut reader in sets {
            if let Some(Entry { stem, members }) = reader.next()? {
                heads.push(Head(Reverse(stem), readers.len()));
                readers.push((reader, members));
            }
        }
        Ok(Self { readers, heads })
    }

    #[inline]
    pub fn next_stem(&self) -> Option<[u64; W]> {
        self.heads.peek().map(|head| head.0.0)
    }

    /// Takes the members with this stem, which must not be after the next.
    #[inline]
    pub fn take(&mut self, stem: [u64; W]) -> Result<u64, Halt> {
        let mut all = 0;
        while let Some(mut head) = self.heads.peek_mut().filter(|head| head.0.0 == stem) {
            let (reader, members) = &mut self.readers[head.1];
            all |= *members;
            match reader.next()? {
                Some(next) => {
                    head.0 = Reverse(next.stem);
                    *members = next.members;
                }
                None => drop(PeekMut::pop(head)),
            }
        }
        Ok(all)
    }
}

/// A level whose states are found by their positions.
pub struct Level<const W: usize> {
    pub workspace: Arc<Workspace>,
    pub order: Arc<Order>,
    pub duty: Duty,
    pub sorted: Sorted,
}

impl<const W: usize> Level<W> {
    /// Adds the keys at some positions within a piece.
    fn list(&self, piece: &Piece, positions: Range<u64>, keys: &mut Vec<[u64; W]>) -> Result<(), Halt> {
        let folder = &self.workspace.folder;
        let pages = piece.pages::<W>(folder)?;
        let page_of = |position| pages.partition_point(|page| page.states_before <= position) - 1;
        let pages = &pages[page_of(positions.start)..=page_of(positions.end - 1)];
        let mut words = Vec::new();
        piece.read(folder, pages, &mut words)?;
        let mut position = pages[0].states_before;
        for mut entry in words.chunks(W + 1).filter_map(entry_at::<W>) {
            let mut left = entry.members;
            while left != 0 {
                let lowest = left & left.wrapping_neg();
                left ^= lowest;
                if !positions.contains(&position) {
                    entry.members ^= lowest;
                }
                position += 1;
            }
            self.order.list(entry, keys);
        }
        Ok(())
    }
}

impl<const W: usize> Keys for Level<W> {
    fn words(&self) -> u64 {
        W as u64 * self.sorted.iter().map(|piece| piece.states).sum::<u64>()
    }

    fn read(&self, words: Range<u64>) -> Result<Cow<'_, [u64]>, Halt> {
        let [mut start, mut end] = [words.start, words.end].map(|word| word / W as u64);
        let mut keys = Vec::with_capacity((end - start) as usize);
        for piece in &self.sorted {
            let positions = start..end.min(piece.states);
            if !positions.is_empty() {
                self.list(piece, positions, &mut keys)?;
            }
            [start, end] = [start, end].map(|position| position.saturating_sub(piece.states));
        }
        Ok(keys.into_flattened().into())
    }

    fn is_shared(&self) -> bool {
        self.duty != Duty::Alone
    }
}
