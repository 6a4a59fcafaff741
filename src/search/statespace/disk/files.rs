//! Ascending entries in files.
//!
//! A file is pages of entries and then a row for each page: its first stem, the states before it, and its checksum.
//! So any part can be found, read and checked alone. A file is never changed, and its name is never used again.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytemuck::{cast_slice, cast_slice_mut};
use kernel::budget::Halt;
use serde::{Deserialize, Serialize};

use super::order::Entry;
use crate::job::{sync_file, unusable};

pub const SUFFIX: &str = "states";
/// The entries to a page.
pub const PAGE: usize = 512;
/// The pages to a file, so that its rows are quickly read.
const MAX_PAGES: usize = 2048;

/// What is known of a file without opening it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Piece {
    pub name: u64,
    pub entries: u64,
    pub states: u64,
    pub first: Vec<u64>,
    pub last: Vec<u64>,
    /// Of its rows.
    checksum: u32,
}

/// A set of states, as pieces in ascending order.
pub type Sorted = Vec<Piece>;

pub fn entries(sorted: &Sorted) -> u64 {
    sorted.iter().map(|piece| piece.entries).sum()
}

#[derive(Clone, Copy)]
pub struct Page<const W: usize> {
    pub number: usize,
    pub first: [u64; W],
    pub states_before: u64,
    checksum: u32,
}

fn confirm(words: &[u64], checksum: u32) -> io::Result<()> {
    if crc32fast::hash(cast_slice(words)) == checksum {
        Ok(())
    } else {
        Err(io::Error::new(io::ErrorKind::InvalidData, "its checksum is wrong"))
    }
}

#[inline(always)]
pub fn entry_at<const W: usize>(words: &[u64]) -> Option<Entry<W>> {
    let (&stem, rest) = words.split_first_chunk()?;
    rest.first().map(|&members| Entry { stem, members })
}

impl Piece {
    pub fn path(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{:016x}.{SUFFIX}", self.name))
    }

    pub fn bytes(&self) -> u64 {
        8 * self.entries * (self.first.len() as u64 + 1)
    }

    pub fn sync(&self, folder: &Path) -> io::Result<()> {
        sync_file(&File::options().write(true).open(self.path(folder))?)
    }

    fn read_words(&self, folder: &Path, range: Range<usize>, words: &mut Vec<u64>) -> io::Result<()> {
        let mut file = File::open(self.path(folder))?;
        words.resize(range.len(), 0);
        file.seek(SeekFrom::Start(8 * range.start as u64))?;
        file.read_exact(cast_slice_mut(words))
    }

    pub fn pages<const W: usize>(&self, folder: &Path) -> Result<Vec<Page<W>>, Halt> {
        let entries = self.entries as usize;
        let start = entries * (W + 1);
        let mut rows = Vec::new();
        self.read_words(folder, start..start + entries.div_ceil(PAGE) * (W + 2), &mut rows)
            .and_then(|()| confirm(&rows, self.checksum))
            .map_err(unusable(&self.path(folder)))?;
        let page = |(number, row): (usize, &[u64])| Page {
            number,
            first: std::array::from_fn(|word| row[word]),
            states_before: row[W],
            checksum: row[W + 1] as u32,
        };
        Ok(rows.chunks(W + 2).enumerate().map(page).collect())
    }

    /// Reads the entries of one or more consecutive pages.
    pub fn read<const W: usize>(&self, folder: &Path, pages: &[Page<W>], words: &mut Vec<u64>) -> Result<(), Halt> {
        let first = pages[0].number * PAGE;
        let end = (first + pages.len() * PAGE).min(self.entries as usize);
        let mut read = || {
            self.read_words(folder, first * (W + 1)..end * (W + 1), words)?;
            let mut contents = words.chunks(PAGE * (W + 1)).zip(pages);
            contents.try_for_each(|(words, page)| confirm(words, page.checksum))
        };
        read().map_err(|error| unusable(&self.path(folder))(error))
    }
}

/// Where files go, and how much of the disk they must leave free.
#[derive(Clone, Copy)]
pub struct Shelf<'a> {
    pub folder: &'a Path,
    /// What the search's files took when the step began.
    pub held: u64,
}

impl Shelf<'_> {
    /// A search may have no end, so it stops while about a fifth of the room that it had is still free.
    fn require_room(&self) -> Result<(), Halt> {
        let free = fs4::available_space(self.folder).map_err(unusable(self.folder))?;
        let spare = self.held / 4 + (64 << 20);
        if free < spare {
            return Err(Halt::Disk {
                needed: self.held + spare,
                free: self.held + free,
            });
        }
        Ok(())
    }
}

struct Unfinished {
    piece: Piece,
    file: BufWriter<File>,
    rows: Vec<u64>,
}

/// Takes entries in ascending order.
pub struct Writer<'a, const W: usize> {
    shelf: Shelf<'a>,
    page: Vec<u64>,
    unfinished: Option<Unfinished>,
    finished: Sorted,
}

impl<'a, const W: usize> Writer<'a, W> {
    pub fn new(shelf: Shelf<'a>) -> Self {
        Self {
            shelf,
            page: Vec::new(),
            unfinished: None,
            finished: Vec::new(),
        }
    }

    #[inline]
    pub fn push(&mut self, entry: Entry<W>) -> Result<(), Halt> {
        self.page.extend(entry.stem);
        self.page.push(entry.members);
        if self.page.len() == PAGE * (W + 1) {
            self.end_page()
        } else {
            Ok(())
        }
    }

    fn begin_file(&self) -> Result<Unfinished, Halt> {
        self.shelf.require_room()?;
        // Shards on other machines name files too, so the name needs the system's own randomness.
        let name = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
        let piece = Piece {
            name,
            entries: 0,
            states: 0,
            first: self.page[..W].to_vec(),
            last: Vec::new(),
            checksum: 0,
        };
        let path = piece.path(self.shelf.folder);
        let file = File::create_new(&path).map_err(unusable(&path))?;
        Ok(Unfinished {
            piece,
            file: BufWriter::with_capacity(1 << 16, file),
            rows: Vec::new(),
        })
    }

    fn end_page(&mut self) -> Result<(), Halt> {
        let unfinished = self.unfinished.take().map_or_else(|| self.begin_file(), Ok)?;
        let Unfinished { piece, file, rows } = self.unfinished.insert(unfinished);
        let page = &self.page;
        rows.extend(&page[..W]);
        rows.extend([piece.states, crc32fast::hash(cast_slice(page)).into()]);
        piece.entries += (page.len() / (W + 1)) as u64;
        piece.states += page
            .chunks(W + 1)
            .map(|entry| u64::from(entry[W].count_ones()))
            .sum::<u64>();
        piece.last = page[page.len() - W - 1..][..W].to_vec();
        file.write_all(cast_slice(page))
            .map_err(|error| unusable(&piece.path(self.shelf.folder))(error))?;
        self.page.clear();
        if rows.len() == MAX_PAGES * (W + 2) {
            self.end_file()
        } else {
            Ok(())
        }
    }

    fn end_file(&mut self) -> Result<(), Halt> {
        if let Some(Unfinished {
            mut piece,
            mut file,
            rows,
        }) = self.unfinished.take()
        {
            piece.checksum = crc32fast::hash(cast_slice(&rows));
            let written = file.write_all(cast_slice(&rows)).and_then(|()| file.flush());
            written.map_err(unusable(&piece.path(self.shelf.folder)))?;
            self.finished.push(piece);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Sorted, Halt> {
        if !self.page.is_empty() {
            self.end_page()?;
        }
        self.end_file().map(|()| self.finished)
    }
}
