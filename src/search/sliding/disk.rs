//! The bits of a search that outgrow memory: a file for each segment, holding its partial blocks alone.
//!
//! A file is never changed. A step that changes a segment writes a new file, named by the segment and the step. The
//! checkpoint lists the files of one moment, with their checksums, and they stay until the next checkpoint is
//! durable. So whenever the process dies, the files of the last checkpoint are whole, and all others can go.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicU64};
use std::sync::{Mutex, MutexGuard, OnceLock};

use bytemuck::{cast_slice, cast_slice_mut};
use kernel::budget::Halt;

use super::census::{Census, overhead};
use super::format;
use super::layout::Extent;
use crate::job::{Job, Workspace, fits, read_list, sync_file, sync_folder, write_list};

/// A checkpoint is made once the files that are kept only for the last one come to this many bytes.
const SLACK: u64 = 16 << 30;
const SUFFIX: &str = "blocks";

/// The room that a search needs if its partial blocks may come to `bytes`.
pub fn room(bytes: u64) -> u64 {
    bytes + bytes.min(SLACK)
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
    /// The files that only the last checkpoint needs.
    retired: Mutex<Vec<PathBuf>>,
    retired_bytes: AtomicU64,
    /// As many as there are threads, or as memory allows.
    workers: Vec<Mutex<Buffers>>,
    failure: OnceLock<Halt>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

fn failure(path: &Path) -> impl Fn(io::Error) -> Halt {
    move |error| {
        Halt::Io(format!(
            "cannot use {}: {error}. Work saved earlier is kept",
            path.display()
        ))
    }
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
            retired: Mutex::default(),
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

    /// Removes the files of an earlier run that this one has not taken over.
    fn remove_strays(&self) -> Result<(), Halt> {
        let kept: HashSet<PathBuf> = (0..self.files.len())
            .filter_map(|at| Some(self.current(at)?.0))
            .collect();
        let folder = &self.workspace.folder;
        for entry in fs::read_dir(folder).map_err(failure(folder))? {
            let path = entry.map_err(failure(folder))?.path();
            if path.extension().is_some_and(|suffix| suffix == SUFFIX) && !kept.contains(&path) {
                fs::remove_file(&path).map_err(failure(&path))?;
            }
        }
        Ok(())
    }

    /// Writes the first files, of the partial blocks that `fill` puts in each segment. The outer error is `fill`'s.
    pub fn load(
        &self,
        census: &Census,
        mut fill: impl FnMut(usize, &mut [u64]) -> io::Result<()>,
    ) -> io::Result<Result<(), Halt>> {
        let mut outcome = self.remove_strays();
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
    pub fn adopt(&self, census: &Census, input: &mut dyn Read, job: &Job) -> io::Result<Result<(), Halt>> {
        for [segment, step, checksum] in read_list::<[u32; 3]>(input)? {
            let segment = segment as usize;
            let mut buffers = self.buffers(0);
            fits(segment < self.files.len())?;
            let version = Version {
                step,
                checksum,
                bytes: self.number_blocks(census, segment),
                listed: true,
            };
            let path = self.path(segment, step);
            read_segment(census, segment, &path, version, &mut buffers.segment)
                .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
            *lock(&self.files[segment]) = Some(version);
            if let Err(halt) = job.budget.poll() {
                return Ok(Err(halt));
            }
        }
        Ok(self.remove_strays())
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
        self.rewrite(census, segment)
            .map_err(|halt| self.failure.get_or_init(|| halt).clone())
    }

    /// Fails if any segment has failed. The census may then be ahead of the files, so the search can neither go on
    /// nor be saved, even if its round ended for another reason.
    pub fn soundness(&self) -> Result<(), Halt> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    fn rewrite(&self, census: &Census, segment: usize) -> Result<(), Halt> {
        let Some(wanted) = census.sources(segment) else {
            census.pass_over(segment);
            return Ok(());
        };
        let Buffers {
            segment: words,
            sources,
        } = &mut *self.buffers(segment);
        if let Some((path, version)) = self.current(segment) {
            read_segment(census, segment, &path, version, words).map_err(failure(&path))?;
        }
        self.read_blocks(&wanted, sources)?;
        let length = self.extent.block_words;
        let source =
            |block| &sources[wanted.binary_search(&block).expect("every source was listed") * length..][..length];
        census.advance(segment, words, source);
        self.write(census, segment, census.step(), words)
    }

    /// Reads partial blocks, given ascending, with one read for each run that is unbroken in its file.
    fn read_blocks(&self, blocks: &[usize], words: &mut [u64]) -> Result<(), Halt> {
        let segment = |block| block / self.extent.segment_blocks();
        let place = |block: usize| self.places[block].load(Relaxed);
        let mut rest = cast_slice_mut::<_, u8>(words);
        let length = 8 * self.extent.block_words;
        for blocks in blocks.chunk_by(|&a, &b| segment(a) == segment(b)) {
            let (path, _) = self.current(segment(blocks[0])).expect("a partial block is in a file");
            let mut file = File::open(&path).map_err(failure(&path))?;
            for run in blocks.chunk_by(|&a, &b| place(a) + 1 == place(b)) {
                let bytes = rest
                    .split_off_mut(..run.len() * length)
                    .expect("a block has at most four sources");
                let start = SeekFrom::Start(u64::from(place(run[0])) * length as u64);
                file.seek(start)
                    .and_then(|_| file.read_exact(bytes))
                    .map_err(failure(&path))?;
            }
        }
        Ok(())
    }

    fn write(&self, census: &Census, segment: usize, step: u32, words: &[u64]) -> Result<(), Halt> {
        let path = self.path(segment, step);
        let bytes = self.number_blocks(census, segment);
        let write = || -> io::Result<Version> {
            let mut file = BufWriter::with_capacity(1 << 16, File::create(&path)?);
            let mut checksum = crc32fast::Hasher::new();
            for run in census.partial_runs(segment) {
                checksum.update(cast_slice(&words[run.clone()]));
                file.write_all(cast_slice(&words[run]))?;
            }
            file.flush().map(|()| Version {
                step,
                checksum: checksum.finalize(),
                bytes,
                listed: false,
            })
        };
        let version = (bytes > 0).then(write).transpose().map_err(failure(&path))?;
        match self.current(segment) {
            Some((
                old,
                Version {
                    listed: true, bytes, ..
                },
            )) => {
                lock(&self.retired).push(old);
                self.retired_bytes.fetch_add(bytes, Relaxed);
            }
            Some((old, _)) => fs::remove_file(&old).map_err(failure(&old))?,
            None => {}
        }
        *lock(&self.files[segment]) = version;
        Ok(())
    }

    pub fn save_due(&self, census: &Census, job: &Job) -> bool {
        self.retired_bytes.load(Relaxed) >= SLACK || job.save_due(census.bytes())
    }

    pub fn save(&self, census: &Census, job: &Job) -> Result<(), Halt> {
        let sync = |path: &Path| sync_file(&File::options().write(true).open(path)?);
        let files = Vec::from_iter((0..self.files.len()).filter_map(|at| Some((at, self.current(at)?))));
        let list = Vec::from_iter(
            files
                .iter()
                .map(|(at, (_, version))| [*at as u32, version.step, version.checksum]),
        );
        // Making the files durable is part of the cost by which saves are spaced.
        job.save(format::BLOCKS_IN_FILES, |out| {
            files
                .iter()
                .filter(|(_, (_, version))| !version.listed)
                .try_for_each(|(_, (path, _))| sync(path))?;
            sync_folder(&self.workspace.folder)?;
            census.write(out).and_then(|()| write_list(out, &list))
        })?;
        files.iter().for_each(|&(at, (_, version))| {
            *lock(&self.files[at]) = Some(Version {
                listed: true,
                ..version
            })
        });
        self.retired_bytes.store(0, Relaxed);
        lock(&self.retired)
            .drain(..)
            .try_for_each(|path| fs::remove_file(&path).map_err(failure(&path)))
    }
}

/// Reads a segment's partial blocks into their places.
fn read_segment(census: &Census, segment: usize, path: &Path, version: Version, words: &mut [u64]) -> io::Result<()> {
    let mut file = File::open(path)?;
    let mut checksum = crc32fast::Hasher::new();
    for run in census.partial_runs(segment) {
        file.read_exact(cast_slice_mut(&mut words[run.clone()]))?;
        checksum.update(cast_slice(&words[run]));
    }
    if checksum.finalize() == version.checksum {
        Ok(())
    } else {
        Err(io::Error::other("its checksum is wrong"))
    }
}
