//! Breadth-first search with one bit for each board, in memory or on disk.

use std::io::{self, Read};
use std::sync::Mutex;

use bytemuck::{cast_slice, cast_slice_mut};
use kernel::budget::Halt;
use memmap2::MmapMut;

use super::census::{Census, overhead};
use super::disk::Disk;
use super::format;
use super::layout::{Bit, BlockLayout, Extent};
use crate::job::{Duty, Job, PENDING};

/// A merge does a step itself if no more than one block in so many has something to give, up to so many bytes.
const SMALL_SHARE: usize = 4;
const SMALL_BYTES: usize = 1 << 30;

/// Where the bits are to be kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Memory,
    /// With room for so many bytes.
    Disk(u64),
}

enum Store {
    Memory(MmapMut),
    Disk(Box<Disk>),
}

pub struct Dense {
    census: Census,
    store: Store,
    /// Whether the last checkpoint is of the search as it stands.
    is_saved: bool,
}

impl Dense {
    /// Takes the room first, so that a search which cannot have it is refused at once. There are no bits yet.
    fn open(extent: &Extent, layout: impl FnOnce() -> BlockLayout, place: Place, job: &Job) -> Result<Self, Halt> {
        let store = match place {
            Place::Disk(bytes) => Store::Disk(Box::new(Disk::open(extent, bytes, job)?)),
            Place::Memory => {
                let needed = extent.bytes() + overhead(extent);
                job.budget.reserve(needed)?;
                let refused = |_| Halt::Memory {
                    needed,
                    limit: job.budget.memory_limit().min(needed - 1),
                };
                let bits = MmapMut::map_anon(extent.bytes() as usize).map_err(refused)?;
                // Large pages are only for speed.
                #[cfg(target_os = "linux")]
                let _ = bits.advise(memmap2::Advice::HugePage);
                Store::Memory(bits)
            }
        };
        Ok(Self {
            census: Census::new(layout()),
            store,
            is_saved: false,
        })
    }

    pub fn start(extent: &Extent, layout: impl FnOnce() -> BlockLayout, place: Place, job: &Job) -> Result<Self, Halt> {
        let mut search = Self::open(extent, layout, place, job)?;
        let start = search.census.layout.start;
        let first_board = |block: &mut [u64]| {
            block.fill(0);
            block[start.word] = 1 << start.bit;
            Ok(())
        };
        search.load(first_board, job).expect("nothing is read")?;
        Ok(search)
    }

    /// Carries on from saved state. Bits that were saved from memory may go to either place.
    pub fn resume(
        extent: &Extent,
        layout: impl FnOnce() -> BlockLayout,
        place: Place,
        (format, input): (u32, &mut dyn Read),
        job: &Job,
    ) -> io::Result<Result<Self, Halt>> {
        let mut search = match Self::open(extent, layout, place, job) {
            Ok(search) => search,
            Err(halt) => return Ok(Err(halt)),
        };
        search.census.read(input)?;
        let loaded = match &mut search.store {
            Store::Disk(disk) if format != format::BLOCKS_INLINE => {
                search.is_saved = true;
                disk.adopt(&search.census, input, job)?
            }
            _ => search.load(|words| input.read_exact(cast_slice_mut(words)), job)?,
        };
        Ok(loaded.map(|()| search))
    }

    /// Has `fill` give the words of each run of partial blocks, in order.
    fn load(&mut self, mut fill: impl FnMut(&mut [u64]) -> io::Result<()>, job: &Job) -> io::Result<Result<(), Halt>> {
        let census = &self.census;
        let mut fill = |segment, words: &mut [u64]| {
            census
                .partial_runs(segment)
                .into_iter()
                .try_for_each(|run| fill(&mut words[run]))
        };
        match &mut self.store {
            Store::Memory(bits) => {
                let mut segments = cast_slice_mut(bits)
                    .chunks_mut(census.layout.extent.segment_words())
                    .enumerate();
                segments.try_for_each(|(segment, words)| fill(segment, words)).map(Ok)
            }
            Store::Disk(disk) => disk.load(census, fill, job),
        }
    }

    /// The sizes of the layers up to `depth`.
    pub fn run(mut self, depth: u64, job: &Job) -> Result<Vec<u64>, Halt> {
        self.deepen(depth, job)?;
        Ok(self.census.layers)
    }

    /// The words that `pack` gives for each board at a distance of 1 or more. The job must be one that saves nothing.
    pub fn harvest(
        mut self,
        distance: u64,
        job: &Job,
        pack: &(dyn Fn(&BlockLayout, Bit) -> Vec<u64> + Sync),
    ) -> Result<Vec<u64>, Halt> {
        self.deepen(distance - 1, job)?;
        if u64::from(self.census.step()) < distance {
            return Ok(Vec::new());
        }
        self.census.harvest = Some(Mutex::default());
        self.deepen(distance, job)?;
        let bits = self.census.harvest.take().unwrap_or_default();
        let bits = bits.into_inner().expect("no holder panics");
        drop(self.store);
        let batches: Vec<&[Bit]> = bits.chunks(1 << 12).collect();
        let pack = |batch: u64, _: &_| {
            let bits = batches[batch as usize].iter();
            Ok(Vec::from_iter(bits.flat_map(|&bit| pack(&self.census.layout, bit))))
        };
        Ok(job.local("boards", batches.len() as u64, pack)?.concat())
    }

    fn deepen(&mut self, depth: u64, job: &Job) -> Result<(), Halt> {
        while u64::from(self.census.step()) <= depth {
            let shared = self.share_step(job)?;
            self.is_saved = false;
            if let Err(halt) = self.sweep(job) {
                if job.save_on(&halt) {
                    self.save(job)?;
                }
                return Err(halt);
            }
            if self.census.segments().all(|segment| self.census.is_done(segment)) && !self.census.finish_step() {
                break;
            }
            if u64::from(self.census.step()) <= depth && (shared.is_some() || self.save_due(job)) {
                self.save(job)?;
                shared.inspect(|start| job.forget_step(start));
            }
        }
        match &self.store {
            Store::Disk(disk) => disk.confirm(&self.census, job),
            Store::Memory(_) => Ok(()),
        }
    }

    /// Has the shards do the step under way, if it is theirs to do, and then names the state that it started from.
    fn share_step(&mut self, job: &Job) -> Result<Option<String>, Halt> {
        let extent = self.census.layout.extent;
        let small = (extent.blocks() / 2 / SMALL_SHARE).clamp(1, SMALL_BYTES / 8 / extent.block_words);
        let is_small = || self.census.givers() <= small;
        let disk = match (&self.store, job.duty()) {
            (Store::Memory(_), _) | (_, Duty::Alone) => return Ok(None),
            (_, Duty::Lead) if is_small() => return Ok(None),
            _ if !self.is_saved => return self.save(job).and(Err(PENDING)),
            (_, Duty::Help) if is_small() => return Err(PENDING),
            (Store::Disk(disk), _) => disk,
        };
        let census = &self.census;
        let start = disk.fingerprint(census);
        let due = Vec::from_iter(census.segments().filter(|&segment| !census.is_done(segment)));
        let advance = |chunk: u64, _: &_| disk.advance_for_merge(census, due[chunk as usize]);
        let reports = job.step((&self.step_name(), &start), due.len() as u64, job.threads(), advance)?;
        for (&segment, report) in due.iter().zip(reports) {
            disk.take(census, segment, report, job)?;
        }
        Ok(Some(start))
    }

    fn step_name(&self) -> String {
        format!("layer {}", self.census.step())
    }

    /// Gives the step to the segments that have not had it. A search on disk breaks off when it should be saved.
    fn sweep(&mut self, job: &Job) -> Result<(), Halt> {
        let census = &self.census;
        let extent = &self.census.layout.extent;
        let name = self.step_name();
        let first = census.segments().start;
        let chunks = extent.segments as u64;
        let due = |chunk: u64| Some(first + chunk as usize).filter(|&segment| !census.is_done(segment));
        match &mut self.store {
            Store::Memory(bits) => {
                let (even, odd) = cast_slice_mut::<_, u64>(bits).split_at_mut(extent.segments * extent.segment_words());
                let (written, read, skipped) = if first == 0 {
                    (even, &*odd, extent.blocks() / 2)
                } else {
                    (odd, &*even, 0)
                };
                let source = |block: usize| &read[(block - skipped) * extent.block_words..][..extent.block_words];
                let written: Vec<_> = written.chunks_mut(extent.segment_words()).map(Mutex::new).collect();
                let advance = |chunk, _: &_| {
                    if let Some(segment) = due(chunk) {
                        census.advance(
                            segment,
                            &mut written[segment - first].lock().expect("no holder panics"),
                            source,
                        );
                    }
                    Ok(())
                };
                job.local(&name, chunks, advance).map(drop)
            }
            Store::Disk(disk) => {
                let advance = |chunk, _: &_| {
                    let Some(segment) = due(chunk) else { return Ok(false) };
                    disk.advance(census, segment).map(|()| disk.save_due(census, job))
                };
                let outcome = job.local_until(&name, chunks, advance, |&save_due| save_due).whole();
                disk.soundness().and(outcome.map(drop))
            }
        }
    }

    fn save_due(&self, job: &Job) -> bool {
        let census = &self.census;
        let extent = &self.census.layout.extent;
        let partial = || (0..extent.blocks()).filter(|&block| census.is_partial(block)).count();
        match &self.store {
            Store::Memory(_) => {
                job.save_due(0) && job.save_due(census.bytes() + (8 * extent.block_words * partial()) as u64)
            }
            Store::Disk(disk) => disk.save_due(census, job),
        }
    }

    fn save(&mut self, job: &Job) -> Result<(), Halt> {
        self.is_saved = true;
        match &self.store {
            Store::Disk(disk) => disk.save(&self.census, job),
            Store::Memory(bits) => job.save(format::BLOCKS_INLINE, |out| {
                self.census.write(out)?;
                for (segment, words) in cast_slice::<_, u64>(bits)
                    .chunks(self.census.layout.extent.segment_words())
                    .enumerate()
                {
                    self.census
                        .partial_runs(segment)
                        .into_iter()
                        .try_for_each(|run| out.write_all(cast_slice(&words[run])))?;
                }
                Ok(())
            }),
        }
    }
}
