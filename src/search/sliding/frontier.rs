//! Breadth-first search that keeps one layer of packed boards, for boards of any size.
//!
//! Each board records the moves that lead back to the layer before. Every move changes the colour of the blank's
//! cell, so all its other moves lead to the next layer, and no earlier layer is needed. Where a move may push several
//! tiles, a board records the lines along which it was reached, and a move along the other may also stay in its layer.
//!
//! A layer is cut into buckets by the cells of the blank and of a few marked tiles. A move takes a whole bucket to one
//! other, so each new bucket is gathered from at most four, and its repeats are merged within the cache.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use foldhash::HashSet;
use kernel::budget::{Budget, Halt};
use kernel::library::sliding::{Board, Metric};

use super::{apart, around};
use crate::job::{Job, fits, read_list, write_list};

/// The blank's cell, then those of the marked tiles ascending, then `u16::MAX`.
type Label = [u16; 8];

/// The boards that one chunk of work starts from.
const CHUNK: usize = 1 << 17;

/// Boards as words that compare as their tiles do. The blank's field holds a bit for each direction that leads back.
pub struct Packing {
    rows: usize,
    cols: usize,
    metric: Metric,
    longest_push: usize,
    pub words: usize,
    mask: u64,
    /// Each cell's word and shift.
    fields: Vec<(usize, usize)>,
    marked: Vec<u16>,
}

/// Buckets ascending by label, none of them empty.
#[derive(Default)]
pub struct Layer {
    buckets: Vec<(Label, Vec<u64>)>,
    pub boards: u64,
}

/// What to make of the next layer.
#[derive(Clone, Copy)]
pub enum Keep<'a> {
    /// Its size alone.
    Count,
    All,
    /// The boards that pass a test, which is given a packed board with an empty field for the blank.
    Passing(&'a (dyn Fn(&[u64]) -> bool + Sync)),
}

/// One bucket's move into a bucket of the next layer.
struct Arrival {
    label: Label,
    source: u32,
    direction: u8,
    /// The tiles that it shifts.
    length: u16,
}

impl Packing {
    pub fn new(start: &Board) -> Self {
        let cells = start.tiles.len();
        let blank = start.blank();
        let bits = (cells.next_power_of_two().ilog2() as usize).max(4);
        let fields = (0..cells)
            .map(|cell| (cell / (64 / bits), 64 - bits - cell % (64 / bits) * bits))
            .collect();
        // Tiles of one colour near the blank are the soonest to be mixed with the others.
        let mut near: Vec<usize> = (0..cells)
            .filter(|&cell| apart(start.cols, cell, blank) % 2 == 1)
            .collect();
        near.sort_by_key(|&cell| apart(start.cols, cell, blank));
        let marked = near
            .iter()
            .take(cells.saturating_sub(8).min(7))
            .map(|&cell| start.tiles[cell])
            .collect();
        Self {
            rows: start.rows,
            cols: start.cols,
            metric: start.metric,
            longest_push: start.longest_push(),
            words: cells.div_ceil(64 / bits),
            mask: (1 << bits) - 1,
            fields,
            marked,
        }
    }

    fn pack(&self, board: &Board) -> (Label, Vec<u64>) {
        let mut label = [u16::MAX; 8];
        let mut packed = vec![0; self.words];
        let marks = (0..board.tiles.len()).filter(|&cell| self.marked.contains(&board.tiles[cell]));
        label
            .iter_mut()
            .zip([board.blank()].into_iter().chain(marks))
            .for_each(|(slot, cell)| *slot = cell as u16);
        for (&tile, &(word, shift)) in board.tiles.iter().zip(&self.fields) {
            packed[word] |= u64::from(tile) << shift;
        }
        (label, packed)
    }

    pub fn words_of(&self, board: &Board) -> Vec<u64> {
        self.pack(board).1
    }

    #[inline]
    pub fn tiles(&self, packed: &[u64]) -> impl Iterator<Item = u16> {
        self.fields
            .iter()
            .map(|&(word, shift)| (packed[word] >> shift & self.mask) as u16)
    }

    pub fn first_layer(&self, start: &Board) -> Layer {
        Layer {
            buckets: vec![self.pack(start)],
            boards: 1,
        }
    }

    pub fn contains(&self, layer: &Layer, board: &Board) -> bool {
        let (label, packed) = self.pack(board);
        let bucket = layer.buckets.binary_search_by_key(&label, |(label, _)| *label);
        bucket.is_ok_and(|at| {
            self.bare(&layer.buckets[at])
                .chunks(self.words)
                .any(|known| known == packed)
        })
    }

    /// A bucket's boards without their ways back.
    fn bare(&self, (label, packed): &(Label, Vec<u64>)) -> Vec<u64> {
        let (word, shift) = self.fields[usize::from(label[0])];
        let mut packed = packed.clone();
        packed
            .iter_mut()
            .skip(word)
            .step_by(self.words)
            .for_each(|word| *word &= !(self.mask << shift));
        packed
    }

    /// All of a layer's boards without their ways back, in no useful order.
    pub fn boards(&self, layer: &Layer) -> Vec<u64> {
        let mut boards = Vec::with_capacity(layer.boards as usize * self.words);
        layer.buckets.iter().for_each(|bucket| boards.extend(self.bare(bucket)));
        boards
    }

    pub fn bytes(&self, boards: u64) -> u64 {
        boards.saturating_mul(8 * self.words as u64)
    }

    pub fn next_layer(&self, layer: &Layer, keep: Keep, name: &str, job: &Job) -> Result<Layer, Halt> {
        if layer.buckets.len() > 1 << 12 {
            job.budget
                .reserve((256 * self.longest_push * layer.buckets.len()) as u64)?;
        }
        let arrivals = self.arrivals(layer);
        let targets: Vec<&[Arrival]> = arrivals.chunk_by(|a, b| a.label == b.label).collect();
        let mut load = 0;
        let chunks: Vec<&[&[Arrival]]> = targets
            .split_inclusive(|target| {
                load = if load < CHUNK { load } else { 0 };
                load += target
                    .iter()
                    .map(|arrival| 16 + layer.buckets[arrival.source as usize].1.len())
                    .sum::<usize>();
                load >= CHUNK
            })
            .collect();
        // With the width a constant, a board stays in registers.
        let gather = match self.words {
            1 => Self::gather::<1>,
            3 => Self::gather::<3>,
            4 => Self::gather::<4>,
            _ => Self::gather::<0>,
        };
        let parts = job.local(name, chunks.len() as u64, |chunk, budget| {
            gather(self, layer, chunks[chunk as usize], keep, budget)
        })?;
        let boards = parts.iter().map(|part| part.boards).sum();
        Ok(Layer {
            buckets: parts.into_iter().flat_map(|part| part.buckets).collect(),
            boards,
        })
    }

    fn beside(&self, cell: u16, direction: u8) -> Option<u16> {
        around(self.rows, self.cols, cell.into())[usize::from(direction)].map(|cell| cell as u16)
    }

    fn arrivals(&self, layer: &Layer) -> Vec<Arrival> {
        let mut arrivals = Vec::with_capacity(4 * layer.buckets.len());
        for ((from, _), source) in layer.buckets.iter().zip(0..) {
            for direction in 0..4 {
                let mut label = *from;
                for length in 1..=self.longest_push as u16 {
                    let was = label[0];
                    let Some(cell) = self.beside(was, direction) else { break };
                    label = label.map(|at| if at == cell { was } else { at });
                    label[0] = cell;
                    label[1..].sort_unstable();
                    arrivals.push(Arrival {
                        label,
                        source,
                        direction,
                        length,
                    });
                }
            }
        }
        arrivals.sort_unstable_by_key(|arrival| arrival.label.iter().fold(0, |key, &at| key << 16 | u128::from(at)));
        arrivals
    }

    /// Builds the buckets that these arrivals lead to. `WORDS` is the width of a board, or 0 for any.
    fn gather<const WORDS: usize>(
        &self,
        layer: &Layer,
        targets: &[&[Arrival]],
        keep: Keep,
        budget: &Budget,
    ) -> Result<Layer, Halt> {
        let words = if WORDS == 0 { self.words } else { WORDS };
        let mut next = Layer::default();
        let mut boards = Vec::new();
        let mut table = Vec::new();
        for arrivals in targets {
            let label = arrivals[0].label;
            let source = |arrival: &Arrival| &layer.buckets[arrival.source as usize];
            let most: usize = arrivals.iter().map(|arrival| source(arrival).1.len()).sum();
            if most > 8 * CHUNK {
                budget.poll()?;
                budget.reserve(32 * most as u64)?;
            }
            if most / words >= u32::MAX as usize {
                return Err(Halt::TooLarge("a bucket of one layer has 2^32 boards".into()));
            }
            boards.resize(boards.len().max(most), 0);
            let blank = self.fields[usize::from(label[0])];
            let mut count = 0;
            for arrival in *arrivals {
                let (from, packed) = source(arrival);
                let was = self.fields[usize::from(from[0])];
                let out = &mut boards[count * words..];
                count += match self.metric {
                    Metric::Single => self.slide::<WORDS>(packed, was, blank, arrival.direction, out),
                    Metric::Multi => self.push::<WORDS>(packed, from[0], arrival, out),
                };
            }
            count = self.merge::<WORDS>(&mut boards[..count * words], blank, keep, &mut table);
            if self.metric == Metric::Multi {
                count = self.without_those_of(layer, label, &mut boards[..count * words]);
            }
            next.boards += count as u64;
            if count > 0 && !matches!(keep, Keep::Count) {
                next.buckets.push((label, boards[..count * words].to_vec()));
            }
        }
        Ok(next)
    }

    /// Moves the blank between two fields on each board where that does not lead back. Returns how many there are.
    #[inline]
    fn slide<const WORDS: usize>(
        &self,
        boards: &[u64],
        from: (usize, usize),
        to: (usize, usize),
        direction: u8,
        out: &mut [u64],
    ) -> usize {
        let words = if WORDS == 0 { self.words } else { WORDS };
        let mask = self.mask;
        let mut count = 0;
        let (from_word, to_word) = if WORDS == 1 { (0, 0) } else { (from.0, to.0) };
        for board in boards.chunks_exact(words) {
            // Writing every board and counting only some needs no branch.
            let next = &mut out[count * words..][..words];
            let tile = board[to_word] >> to.1 & mask;
            next.copy_from_slice(board);
            next[from_word] = next[from_word] & !(mask << from.1) | tile << from.1;
            next[to_word] ^= (tile ^ 8 >> direction) << to.1;
            count += (!board[from_word] >> (from.1 + usize::from(direction)) & 1) as usize;
        }
        count
    }

    /// The same for a push from the cell `blank`. Both ways along its line are then marked as leading back.
    fn push<const WORDS: usize>(&self, boards: &[u64], mut blank: u16, arrival: &Arrival, out: &mut [u64]) -> usize {
        let mut boards = Cow::Borrowed(boards);
        let mut count = 0;
        for pushed in 1..=arrival.length {
            let next = self
                .beside(blank, arrival.direction)
                .expect("the push stays on the board");
            let [from, to] = [blank, next].map(|cell| self.fields[usize::from(cell)]);
            count = self.slide::<WORDS>(&boards, from, to, arrival.direction, out);
            if pushed < arrival.length {
                boards = Cow::Owned(out[..count * self.words].to_vec());
            }
            blank = next;
        }
        let (word, shift) = self.fields[usize::from(blank)];
        for board in out.chunks_exact_mut(self.words).take(count) {
            board[word] |= 1 << arrival.direction << shift;
        }
        count
    }

    /// Moves the boards that a layer lacks to the front. Returns how many there are.
    fn without_those_of(&self, layer: &Layer, label: Label, boards: &mut [u64]) -> usize {
        let Ok(at) = layer.buckets.binary_search_by_key(&label, |(label, _)| *label) else {
            return boards.len() / self.words;
        };
        let known = self.bare(&layer.buckets[at]);
        let known: HashSet<&[u64]> = known.chunks(self.words).collect();
        let mut count = 0;
        for (at, bare) in self.bare(&(label, boards.to_vec())).chunks(self.words).enumerate() {
            if !known.contains(bare) {
                boards.copy_within(at * self.words..(at + 1) * self.words, count * self.words);
                count += 1;
            }
        }
        count
    }

    /// Moves the boards that are kept to the front, each once and with all its ways back. Returns how many there are.
    #[inline]
    fn merge<const WORDS: usize>(
        &self,
        boards: &mut [u64],
        blank: (usize, usize),
        keep: Keep,
        table: &mut Vec<u32>,
    ) -> usize {
        let words = if WORDS == 0 { self.words } else { WORDS };
        let blank_word = if WORDS == 1 { 0 } else { blank.0 };
        let bare = |word: usize, bits: u64| {
            if word == blank_word {
                bits & !(self.mask << blank.1)
            } else {
                bits
            }
        };
        let slots = (4 * boards.len() / words).next_power_of_two().max(2);
        table.clear();
        table.resize(slots, u32::MAX);
        let mut count = 0;
        'boards: for at in (0..boards.len() / words).map(|board| board * words) {
            let back = boards[at + blank_word] & self.mask << blank.1;
            if let Keep::Passing(test) = keep {
                boards[at + blank_word] ^= back;
                if !test(&boards[at..at + words]) {
                    continue;
                }
            }
            let mix = |hash: u64, word| {
                let product = u128::from(hash ^ bare(word, boards[at + word])) * 0x9e37_79b9_7f4a_7c15;
                product as u64 ^ (product >> 64) as u64
            };
            let mut slot =
                ((0..words).fold(0, mix).wrapping_mul(0xd6e8_feb8_6659_fd93) >> (64 - slots.ilog2())) as usize;
            while table[slot] != u32::MAX {
                let known = table[slot] as usize * words;
                if (0..words).all(|word| bare(word, boards[known + word] ^ boards[at + word]) == 0) {
                    boards[known + blank_word] |= back;
                    continue 'boards;
                }
                slot = (slot + 1) & (slots - 1);
            }
            table[slot] = count as u32;
            boards[at + blank_word] |= back;
            (0..words).for_each(|word| boards[count * words + word] = boards[at + word]);
            count += 1;
        }
        count
    }
}

impl Layer {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write_list(out, &Vec::from_iter(self.buckets.iter().map(|(label, _)| *label)))?;
        self.buckets.iter().try_for_each(|(_, packed)| write_list(out, packed))
    }

    pub fn read(input: &mut dyn Read, packing: &Packing, boards: u64) -> io::Result<Self> {
        let labels: Vec<Label> = read_list(input)?;
        let buckets: Vec<(Label, Vec<u64>)> = labels
            .into_iter()
            .map(|label| Ok((label, read_list(input)?)))
            .collect::<io::Result<_>>()?;
        let is_sound = |(label, packed): &(Label, Vec<u64>)| {
            usize::from(label[0]) < packing.fields.len() && packed.len().is_multiple_of(packing.words)
        };
        let held = buckets.iter().map(|(_, packed)| (packed.len() / packing.words) as u64);
        fits(buckets.iter().all(is_sound) && held.sum::<u64>() == boards).map(|()| Self { buckets, boards })
    }
}
