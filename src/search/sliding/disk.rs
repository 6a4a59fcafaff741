//! The bits of a search that outgrow memory: a file for each segment, holding its partial blocks alone.
//!
//! A file is never changed. A step that changes a segment writes a new file, named by the segment and the step. The
//! checkpoint lists the files of one moment, with their checksums, and they stay until the next checkpoint is
//! durable. So whenever the process dies, the files of the last checkpoint are whole, and all others can go.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicU64};
use std::sync::{Mutex, MutexGuard, OnceLock};

use bytemuck::{cast_slice, cast_slice_mut};
use kernel::budget::Halt;
use kernel::evidence::json;
use serde::{Deserialize, Serialize};

use super::census::{Census, overhead};
use super::layout::{BlockLayout, Extent};
use super::{format, segments};
use crate::job::{
    Duty, Job, Workspace, contradiction, fits, read_list, stem, sync_file, sync_folder, unusable, write_list,
};

/// A checkpoint is made once the files that are kept only for the last one come to this many bytes.
const SLACK: u64 = 16 << 30;
const SUFFIX: &str = "blocks";

/// The room that a search needs if its partial blocks may come to `bytes`.
pub fn room(bytes: u64, duty: Duty) -> u64 {
    // Until a merge has saved a step, one colour has both its old files and its new ones.
    let retired = if duty == Duty::Alone { 0 } else { bytes / 2 };
    bytes + retired.max(bytes.min(SLACK))
}

/// The memory of one worker: a segment, and the blocks one move from it.
pub fn worker_bytes(extent: &Extent) -> u64 {
    5 * 8 * extent.segment_words() as u64
}

#[derive(Clone, Copy)]
struct Version {
    step: u32,
    checksum: u32,
    bytes: u64,
    /// Whether the last checkpoint lists it.
    listed: bool,
}

/// What a shard says of the file that it wrote for a segment.
#[derive(Serialize, Deserialize)]
pub struct Report {
    bytes: u64,
    checksum: u32,
    counts_checksum: u32,
}

#[derive(Default)]
struct Buffers {
    segment: Vec<u64>,
    sources: Vec<u64>,
}

pub struct Disk {
    workspace: Workspace,
    extent: Extent,
    /// Each segment's file, unless it has no partial block.
    files: Vec<Mutex<Option<Version>>>,
    /// Each partial block's place in its file.
    places: Vec<AtomicU16>,
    /// The size of the files that only the last checkpoint needs.
    retired_bytes: AtomicU64,
    /// As many as there are threads, or as memory allows.
    workers: Vec<Mutex<Buffers>>,
    failure: OnceLock<Halt>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl Disk {
    pub fn open(extent: &Extent, bytes: u64, job: &Job) -> Result<Self, Halt> {
        let workspace = job.workspace(bytes)?;
        job.budget.reserve(overhead(extent) + worker_bytes(extent))?;
        let spare = job
            .budget
            .memory_left()
            .saturating_sub(overhead(extent) + job.budget.memory_limit() / 16);
        let workers = (spare / worker_bytes(extent)).clamp(1, job.threads() as u64);
        Ok(Self {
            workspace,
            extent: *extent,
            files: (0..2 * extent.segments).map(|_| Mutex::default()).collect(),
            places: (0..extent.blocks()).map(|_| AtomicU16::new(0)).collect(),
            retired_bytes: AtomicU64::new(0),
            workers: (0..workers).map(|_| Mutex::default()).collect(),
            failure: OnceLock::new(),
        })
    }

    fn path(&self, segment: usize, step: u32) -> PathBuf {
        self.workspace.folder.join(format!("{segment}.{step}.{SUFFIX}"))
    }

    fn current(&self, segment: usize) -> Option<(PathBuf, Version)> {
        lock(&self.files[segment]).map(|version| (self.path(segment, version.step), version))
    }

    fn buffers(&self, segment: usize) -> MutexGuard<'_, Buffers> {
        let free = self.workers.iter().find_map(|worker| worker.try_lock().ok());
        let mut buffers = free.unwrap_or_else(|| lock(&self.workers[segment % self.workers.len()]));
        if buffers.segment.is_empty() {
            let words = self.extent.segment_words();
            *buffers = Buffers {
                segment: vec![0; words],
                sources: vec![0; 4 * words],
            };
        }
        buffers
    }

    /// Removes the files that this search does not use.
    fn remove_strays(&self) -> Result<(), Halt> {
        let kept: HashSet<PathBuf> = (0..self.files.len())
            .filter_map(|at| Some(self.current(at)?.0))
            .collect();
        let folder = &self.workspace.folder;
        for entry in fs::read_dir(folder).map_err(unusable(folder))? {
            let path = entry.map_err(unusable(folder))?.path();
            let is_ours = path
                .extension()
                .is_some_and(|suffix| suffix == SUFFIX || suffix == "draft");
            if is_ours && !kept.contains(&path) {
                fs::remove_file(&path).map_err(unusable(&path))?;
            }
        }
        Ok(())
    }

    /// Under shards, files that no checkpoint lists may be the work of the round.
    fn remove_strays_if_alone(&self, job: &Job) -> Result<(), Halt> {
        if job.duty() == Duty::Alone {
            self.remove_strays()
        } else {
            Ok(())
        }
    }

    /// Writes the first files, of the partial blocks that `fill` puts in each segment. The outer error is `fill`'s.
    pub fn load(
        &self,
        census: &Census,
        mut fill: impl FnMut(usize, &mut [u64]) -> io::Result<()>,
        job: &Job,
    ) -> io::Result<Result<(), Halt>> {
        let mut outcome = self.workspace.mark().and_then(|()| self.remove_strays_if_alone(job));
        let mut buffers = self.buffers(0);
        for segment in 0..self.files.len() {
            if outcome.is_ok() {
                fill(segment, &mut buffers.segment)?;
                outcome = self.write(census, segment, 0, &buffers.segment);
            }
        }
        Ok(outcome)
    }

    /// Takes over the files that a checkpoint lists. The outer error says that one of them is damaged.
    ///
    /// Shards and merges start in every round, and so cannot read all the files. A damaged one is still found, when
    /// its segment next grows or by [`Disk::confirm`].
    pub fn adopt(&self, census: &Census, input: &mut dyn Read, job: &Job) -> io::Result<Result<(), Halt>> {
        if let Err(halt) = self.workspace.require_begun() {
            return Ok(Err(halt));
        }
        for [segment, step, checksum] in read_list::<[u32; 3]>(input)? {
            let segment = segment as usize;
            fits(segment < self.files.len())?;
            let bytes = self.number_blocks(census, segment);
            let path = self.path(segment, step);
            if job.duty() == Duty::Alone {
                segments::read(census, segment, &path, checksum, &mut self.buffers(0).segment)
                    .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
            }
            *lock(&self.files[segment]) = Some(Version {
                step,
                checksum,
                bytes,
                listed: true,
            });
            if let Err(halt) = job.budget.poll() {
                return Ok(Err(halt));
            }
        }
        fits((0..self.files.len()).all(|at| self.current(at).is_some() || census.partial_runs(at).is_empty()))?;
        Ok(self.remove_strays_if_alone(job))
    }

    /// Reads the files that are left at the end, as the answer may rest on blocks that were taken from them unchecked.
    pub fn confirm(&self, census: &Census, job: &Job) -> Result<(), Halt> {
        let confirm =
            |segment: u64, _: &_| self.read(census, segment as usize, &mut self.buffers(segment as usize).segment);
        job.local("checksums", self.files.len() as u64, confirm).map(drop)
    }

    fn read(&self, census: &Census, segment: usize, words: &mut [u64]) -> Result<(), Halt> {
        let Some((path, version)) = self.current(segment) else {
            return Ok(());
        };
        segments::read(census, segment, &path, version.checksum, words).map_err(unusable(&path))
    }

    /// Notes the places of a segment's partial blocks in its file, and returns the file's length.
    fn number_blocks(&self, census: &Census, segment: usize) -> u64 {
        let partial = census.blocks(segment).filter(|&block| census.is_partial(block));
        let count = partial
            .zip(0..)
            .map(|(block, place)| self.places[block].store(place, Relaxed))
            .count();
        (8 * count * self.extent.block_words) as u64
    }

    /// Gives the step to a segment.
    pub fn advance(&self, census: &Census, segment: usize) -> Result<(), Halt> {
        let outcome = self.grow(census, segment, |words| {
            self.write(census, segment, census.step(), words)
        });
        outcome
            .map(drop)
            .map_err(|halt| self.failure.get_or_init(|| halt).clone())
    }

    /// Fails if any segment has failed. The census may then be ahead of the files, so the search can neither go on
    /// nor be saved, even if its round ended for another reason.
    pub fn soundness(&self) -> Result<(), Halt> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Gives the step to a segment as a shard does. `None` if it cannot grow.
    pub fn advance_for_merge(&self, census: &Census, segment: usize) -> Result<Option<Report>, Halt> {
        self.grow(census, segment, |words| {
            let path = self.path(segment, census.step());
            let counts = census.counts_of(segment);
            Ok(Report {
                bytes: self.number_blocks(census, segment),
                checksum: segments::write(census, segment, &path, words, Some(&counts)).map_err(unusable(&path))?,
                counts_checksum: crc32fast::hash(cast_slice(&counts)),
            })
        })
    }

    /// Takes in what a shard did for a segment. If its file is lost, the segment is left without the step.
    pub fn take(&self, census: &Census, segment: usize, report: Option<Report>, job: &Job) -> Result<(), Halt> {
        let Some(Report {
            bytes,
            checksum,
            counts_checksum,
        }) = report
        else {
            census.pass_over(segment);
            return Ok(());
        };
        let step = census.step();
        let path = self.path(segment, step);
        match segments::read_counts(&path, bytes, self.extent.segment_blocks(), counts_checksum) {
            Ok(counts) => census.take_counts(segment, &counts),
            Err(error) => {
                job.say(&format!("{} is made again: {error}", path.display()));
                return Ok(());
            }
        }
        let bytes = self.number_blocks(census, segment);
        self.replace(
            segment,
            (bytes > 0).then_some(Version {
                step,
                checksum,
                bytes,
                listed: false,
            }),
        )
    }

    /// Gives the step to a segment, and its new words to `keep` if it can grow.
    fn grow<T>(
        &self,
        census: &Census,
        segment: usize,
        keep: impl FnOnce(&[u64]) -> Result<T, Halt>,
    ) -> Result<Option<T>, Halt> {
        let Some(wanted) = census.sources(segment) else {
            census.pass_over(segment);
            return Ok(None);
        };
        let Buffers {
            segment: words,
            sources,
        } = &mut *self.buffers(segment);
        self.read(census, segment, words)?;
        if let Some((path, Version { listed: true, .. })) = self.current(segment) {
            segments::evict(&path);
        }
        self.read_sources(&census.layout, &wanted, sources)?;
        let length = self.extent.block_words;
        let source =
            |block| &sources[wanted.binary_search(&block).expect("every source was listed") * length..][..length];
        census.advance(segment, words, source);
        keep(words).map(Some)
    }

    /// Reads blocks that are neither empty nor full, whether they are kept or their twins are.
    fn read_sources(&self, layout: &BlockLayout, blocks: &[usize], words: &mut [u64]) -> Result<(), Halt> {
        let kept = |&block: &usize| {
            if layout.is_kept(block) {
                block
            } else {
                layout.twin(block)
            }
        };
        let kept = Vec::from_iter(blocks.iter().map(kept));
        self.read_blocks(&kept, words)?;
        for ((&block, kept), words) in blocks.iter().zip(kept).zip(words.chunks_mut(self.extent.block_words)) {
            if block != kept {
                let twin = words.to_vec();
                layout.reflect(block, &twin, words);
            }
        }
        Ok(())
    }

    /// Reads partial blocks, with one read for each run that is unbroken in its file.
    fn read_blocks(&self, blocks: &[usize], words: &mut [u64]) -> Result<(), Halt> {
        let segment = |block| block / self.extent.segment_blocks();
        let place = |block: usize| self.places[block].load(Relaxed);
        let mut rest = cast_slice_mut::<_, u8>(words);
        let length = 8 * self.extent.block_words;
        for blocks in blocks.chunk_by(|&a, &b| segment(a) == segment(b)) {
            let (path, _) = self.current(segment(blocks[0])).ok_or_else(contradiction)?;
            let mut file = File::open(&path).map_err(unusable(&path))?;
            for run in blocks.chunk_by(|&a, &b| place(a) + 1 == place(b)) {
                let bytes = rest
                    .split_off_mut(..run.len() * length)
                    .expect("a block has at most four sources");
                let start = SeekFrom::Start(u64::from(place(run[0])) * length as u64);
                file.seek(start)
                    .and_then(|_| file.read_exact(bytes))
                    .map_err(unusable(&path))?;
            }
        }
        Ok(())
    }

    fn write(&self, census: &Census, segment: usize, step: u32, words: &[u64]) -> Result<(), Halt> {
        let path = self.path(segment, step);
        let bytes = self.number_blocks(census, segment);
        let checksum = (bytes > 0).then(|| segments::write(census, segment, &path, words, None));
        let checksum = checksum.transpose().map_err(unusable(&path))?;
        self.replace(
            segment,
            checksum.map(|checksum| Version {
                step,
                checksum,
                bytes,
                listed: false,
            }),
        )
    }

    fn replace(&self, segment: usize, version: Option<Version>) -> Result<(), Halt> {
        match self.current(segment) {
            Some((_, old)) if old.listed => drop(self.retired_bytes.fetch_add(old.bytes, Relaxed)),
            Some((path, _)) => fs::remove_file(&path).map_err(unusable(&path))?,
            None => {}
        }
        *lock(&self.files[segment]) = version;
        Ok(())
    }

    /// The segment, step and checksum of each file.
    fn list(&self) -> Vec<[u32; 3]> {
        let entry = |at| {
            self.current(at)
                .map(|(_, version)| [at as u32, version.step, version.checksum])
        };
        (0..self.files.len()).filter_map(entry).collect()
    }

    /// Stands for the files and the progress of the step under way.
    pub fn fingerprint(&self, census: &Census) -> String {
        let done = Vec::from_iter(census.segments().filter(|&segment| census.is_done(segment)));
        stem(&json(&(&census.layers, done, self.list(), census.layout.is_halved())))
    }

    pub fn save_due(&self, census: &Census, job: &Job) -> bool {
        self.retired_bytes.load(Relaxed) >= SLACK || job.save_due(census.bytes())
    }

    pub fn save(&self, census: &Census, job: &Job) -> Result<(), Halt> {
        let files = (0..self.files.len()).filter_map(|at| self.current(at));
        let unlisted = Vec::from_iter(files.filter(|(_, version)| !version.listed));
        let format = if census.layout.is_halved() {
            format::HALF_IN_FILES
        } else {
            format::BLOCKS_IN_FILES
        };
        // Making the files durable is part of the cost by which saves are spaced.
        job.save(format, |out| {
            for (path, _) in &unlisted {
                sync_file(&File::options().write(true).open(path)?)?;
            }
            sync_folder(&self.workspace.folder)?;
            census.write(out).and_then(|()| write_list(out, &self.list()))
        })?;
        for file in &self.files {
            lock(file).iter_mut().for_each(|version| version.listed = true);
        }
        self.retired_bytes.store(0, Relaxed);
        if job.duty() == Duty::Help {
            Ok(())
        } else {
            self.remove_strays()
        }
    }
}
