//! How many boards each block holds, and how far the search has come. The bits themselves are kept elsewhere.
//!
//! Step d adds to the blocks of colour d mod 2 the boards one move from those of the other colour. So it never
//! writes what it reads, its segments are independent, and the state between any two of them can be saved.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::cast_slice_mut;
use multiversion::multiversion;

use super::absorb::{BITS, Reorder, absorb};
use super::layout::{Bit, BlockLayout, Extent};
use crate::job::{fits, read_list, write_list};

/// Marks the count of a block that grew in the last step of its colour. Only such a block has anything new to give.
const GREW: u32 = 1 << 31;

pub struct Census {
    pub layout: BlockLayout,
    /// The sizes of the finished layers, so their number is the step under way.
    pub layers: Vec<u64>,
    /// A block that is not kept has its twin's count from the end of each step.
    counts: Vec<AtomicU32>,
    /// The last step that each segment has had.
    steps: Vec<AtomicU32>,
    /// The boards that the step under way has found, if they are wanted.
    pub harvest: Option<Mutex<Vec<Bit>>>,
}

impl Census {
    /// The census of the start alone.
    pub fn new(layout: BlockLayout) -> Self {
        let zeros = |length| (0..length).map(|_| AtomicU32::new(0)).collect::<Vec<_>>();
        let counts = zeros(layout.extent.blocks());
        let steps = zeros(2 * layout.extent.segments);
        counts[layout.start.block].store(GREW | 1, Relaxed);
        Self {
            layout,
            layers: vec![1],
            counts,
            steps,
            harvest: None,
        }
    }

    pub fn bytes(&self) -> u64 {
        4 * self.counts.len() as u64
    }

    pub fn step(&self) -> u32 {
        self.layers.len() as u32
    }

    /// The segments that the step under way writes.
    pub fn segments(&self) -> Range<usize> {
        let colour = self.layers.len() % 2;
        let segments = self.layout.extent.segments;
        colour * segments..(colour + 1) * segments
    }

    pub fn is_done(&self, segment: usize) -> bool {
        self.steps[segment].load(Relaxed) == self.step()
    }

    pub fn blocks(&self, segment: usize) -> Range<usize> {
        let blocks = self.layout.extent.segment_blocks();
        segment * blocks..(segment + 1) * blocks
    }

    #[inline]
    fn count(&self, block: usize) -> u32 {
        self.counts[block].load(Relaxed) & !GREW
    }

    #[inline]
    fn grew(&self, block: usize) -> bool {
        self.counts[block].load(Relaxed) & GREW != 0
    }

    /// Whether a block is kept, and is neither empty nor full. Only such a block has words that mean anything.
    #[inline]
    pub fn is_partial(&self, block: usize) -> bool {
        (1..self.layout.extent.full()).contains(&self.count(block)) && self.layout.is_kept(block)
    }

    /// How many blocks have something new to give in the step under way.
    pub fn givers(&self) -> usize {
        let half = self.counts.len() / 2;
        let first = half - self.layers.len() % 2 * half;
        (first..first + half).filter(|&block| self.grew(block)).count()
    }

    /// A segment's counts, as [`Census::take_counts`] wants them.
    pub fn counts_of(&self, segment: usize) -> Vec<u32> {
        self.counts[self.blocks(segment)]
            .iter()
            .map(|count| count.load(Relaxed))
            .collect()
    }

    /// Gives the step to a segment that another process has advanced.
    pub fn take_counts(&self, segment: usize, counts: &[u32]) {
        for (own, &count) in self.counts[self.blocks(segment)].iter().zip(counts) {
            own.store(count, Relaxed);
        }
        self.steps[segment].store(self.step(), Relaxed);
    }

    /// The runs of partial blocks in a segment, as ranges of its words.
    pub fn partial_runs(&self, segment: usize) -> Vec<Range<usize>> {
        let words = self.layout.extent.block_words;
        let mut runs = Vec::<Range<usize>>::new();
        for (at, _) in self
            .blocks(segment)
            .enumerate()
            .filter(|&(_, block)| self.is_partial(block))
        {
            match runs.last_mut() {
                Some(run) if run.end == at * words => run.end += words,
                _ => runs.push(at * words..(at + 1) * words),
            }
        }
        runs
    }

    /// The blocks that [`Census::advance`] will read for a segment, ascending; `None` if none of its blocks can grow.
    pub fn sources(&self, segment: usize) -> Option<Vec<usize>> {
        let full = self.layout.extent.full();
        let mut read = Vec::new();
        let mut grows = false;
        self.layout.for_each_block(
            segment,
            |source| self.grew(source),
            |block, sources| {
                if self.count(block) < full && !sources.is_empty() && self.layout.is_kept(block) {
                    grows = true;
                    if sources.iter().all(|&(source, _)| self.count(source) < full) {
                        read.extend(sources.iter().map(|&(source, _)| source));
                    }
                }
            },
        );
        read.sort_unstable();
        read.dedup();
        grows.then_some(read)
    }

    /// Gives the step to a segment that cannot grow.
    pub fn pass_over(&self, segment: usize) {
        self.blocks(segment)
            .for_each(|block| self.counts[block].store(self.count(block), Relaxed));
        self.steps[segment].store(self.step(), Relaxed);
    }

    /// Gives the step to a segment, whose partial blocks are in their places in `words`.
    pub fn advance<'a>(&self, segment: usize, words: &mut [u64], source: impl Fn(usize) -> &'a [u64]) {
        let before = self.harvest.as_ref().map(|_| self.written_out(segment, words));
        advance(self, segment, words, source);
        self.steps[segment].store(self.step(), Relaxed);
        let Some((harvest, before)) = self.harvest.as_ref().zip(before) else {
            return;
        };
        let length = self.layout.extent.block_words;
        let mut found = Vec::new();
        for (at, (new, old)) in self.written_out(segment, words).into_iter().zip(before).enumerate() {
            let bits = (0..BITS)
                .take_while(|_| new != old)
                .filter(|bit| (new & !old) >> bit & 1 == 1);
            found.extend(bits.map(|bit| Bit {
                block: self.blocks(segment).start + at / length,
                word: at % length,
                bit,
            }));
        }
        harvest.lock().expect("no holder panics").append(&mut found);
    }

    /// A segment's words, with those of its empty and full blocks too.
    fn written_out(&self, segment: usize, words: &[u64]) -> Vec<u64> {
        let mut words = words.to_vec();
        for (block, words) in self
            .blocks(segment)
            .zip(words.chunks_mut(self.layout.extent.block_words))
        {
            if !self.is_partial(block) {
                words.fill(if self.count(block) == 0 { 0 } else { (1 << BITS) - 1 });
            }
        }
        words
    }

    /// Ends the step once every segment has had it, and says whether it found any board.
    pub fn finish_step(&mut self) -> bool {
        let blocks = self.segments().flat_map(|segment| self.blocks(segment));
        if self.layout.is_halved() {
            for block in blocks
                .clone()
                .filter(|&block| self.count(block) > 0 && self.layout.is_kept(block))
            {
                self.counts[self.layout.twin(block)].store(self.counts[block].load(Relaxed), Relaxed);
            }
        }
        let population: u64 = blocks.map(|block| u64::from(self.count(block))).sum();
        let layer = population - self.layers.iter().rev().skip(1).step_by(2).sum::<u64>();
        self.layers.extend((layer > 0).then_some(layer));
        layer > 0
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write_list(out, &self.layers)?;
        let mut numbers = self.counts.iter().chain(&self.steps);
        numbers.try_for_each(|number| out.write_all(&number.load(Relaxed).to_ne_bytes()))
    }

    pub fn read(&mut self, input: &mut dyn Read) -> io::Result<()> {
        self.layers = read_list(input)?;
        fits(!self.layers.is_empty())?;
        let mut buffer = [0; 1 << 10];
        for numbers in self.counts.chunks(buffer.len()).chain(self.steps.chunks(buffer.len())) {
            input.read_exact(cast_slice_mut(&mut buffer[..numbers.len()]))?;
            for (number, &read) in numbers.iter().zip(&buffer) {
                number.store(read, Relaxed);
            }
        }
        Ok(())
    }
}

#[multiversion(targets("x86_64+avx2+popcnt"))]
fn advance<'a, F: Fn(usize) -> &'a [u64]>(census: &Census, segment: usize, words: &mut [u64], source: F) {
    let extent = &census.layout.extent;
    let first = census.blocks(segment).start;
    census.layout.for_each_block(
        segment,
        |source| census.grew(source),
        |block, sources| {
            let before = census.count(block);
            let after = if before == extent.full() || sources.is_empty() || !census.layout.is_kept(block) {
                before
            } else if sources.iter().any(|&(source, _)| census.count(source) == extent.full()) {
                extent.full()
            } else {
                let words = &mut words[(block - first) * extent.block_words..][..extent.block_words];
                if before == 0 {
                    words.fill(0);
                }
                let mut inputs: [(&[u64], _); 4] = [(&[], &Reorder::None); 4];
                inputs
                    .iter_mut()
                    .zip(sources)
                    .for_each(|(input, &(block, reorder))| *input = (source(block), reorder));
                absorb(words, &inputs[..sources.len()])
            };
            debug_assert!(after <= extent.full(), "a block holds each of its boards at most once");
            census.counts[block].store(if after > before { GREW | after } else { after }, Relaxed);
        },
    );
}

/// The memory that a search needs apart from its bits.
pub fn overhead(extent: &Extent) -> u64 {
    8 * extent.blocks() as u64
}
