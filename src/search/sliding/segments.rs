//! The file of one segment: its partial blocks in order, and nothing else unless a shard wrote it. A shard adds the
//! counts of all its blocks, for the merge.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use bytemuck::{cast_slice, cast_slice_mut};

use super::census::Census;
use crate::job::{draft_in, sync_file};

fn confirm(is_whole: bool) -> io::Result<()> {
    if is_whole {
        Ok(())
    } else {
        Err(io::Error::new(io::ErrorKind::InvalidData, "its checksum is wrong"))
    }
}

/// Returns the checksum of the blocks. A file with `counts` is for another process, and so is made durable.
pub fn write(census: &Census, segment: usize, path: &Path, words: &[u64], counts: Option<&[u32]>) -> io::Result<u32> {
    // A repeated shard must not cut short a file that the first has reported.
    let draft = draft_in(path.parent().expect("it is in a workspace"), "")?;
    let mut file = BufWriter::with_capacity(1 << 16, draft.as_file());
    let mut checksum = crc32fast::Hasher::new();
    for run in census.partial_runs(segment) {
        checksum.update(cast_slice(&words[run.clone()]));
        file.write_all(cast_slice(&words[run]))?;
    }
    file.write_all(cast_slice(counts.unwrap_or_default()))?;
    file.into_inner()?;
    if counts.is_some() {
        sync_file(draft.as_file())?;
    }
    draft.persist(path)?;
    Ok(checksum.finalize())
}

/// Reads a segment's partial blocks into their places.
pub fn read(census: &Census, segment: usize, path: &Path, expected: u32, words: &mut [u64]) -> io::Result<()> {
    let mut file = File::open(path)?;
    let mut checksum = crc32fast::Hasher::new();
    for run in census.partial_runs(segment) {
        file.read_exact(cast_slice_mut(&mut words[run.clone()]))?;
        checksum.update(cast_slice(&words[run]));
    }
    confirm(checksum.finalize() == expected)
}

/// Says that a durable file will not be read again. It stays until the next checkpoint, but its place in the system's
/// cache can go to the file that replaces it.
pub fn evict(path: &Path) {
    #[cfg(target_os = "linux")]
    if let Ok(file) = File::open(path) {
        let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = path;
}

/// The counts at the end of a shard's file, which should have `bytes` before them.
pub fn read_counts(path: &Path, bytes: u64, blocks: usize, expected: u32) -> io::Result<Vec<u32>> {
    let mut file = File::open(path)?;
    let mut counts = vec![0; blocks];
    file.seek(SeekFrom::Start(bytes))?;
    file.read_exact(cast_slice_mut(&mut counts))?;
    confirm(crc32fast::hash(cast_slice(&counts)) == expected).map(|()| counts)
}
