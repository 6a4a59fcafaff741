//! The lines of a file that may be larger than memory.
//!
//! They are copied to a temporary file that has no name. So they cannot change during a run, and are just what was hashed.
//! It can be read with `side_files`.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::Flow;
use crate::budget::Halt;

/// The lines that are read at once.
const BLOCK: u64 = 1024;

/// The graph6 files of a program, by the path written in it.
pub type GraphFiles = BTreeMap<String, Arc<Lines>>;

/// What identifies the contents of a side file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Digest {
    pub size: u64,
    pub blake3: String,
}

impl Digest {
    pub fn of(hasher: &blake3::Hasher) -> Self {
        Self {
            size: hasher.count(),
            blake3: hasher.finalize().to_string(),
        }
    }
}

/// A side file as it is stored, which is compressed.
pub trait Packed: Debug + Send + Sync {
    fn open(&self) -> io::Result<Box<dyn Read + '_>>;
}

impl Packed for PathBuf {
    fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(File::open(self)?))
    }
}

/// Refutations and tables of outcomes.
#[derive(Clone, Debug, Default)]
pub struct Proofs(pub BTreeMap<Digest, Arc<dyn Packed>>);

impl Proofs {
    pub fn open(&self, digest: &Digest) -> io::Result<Box<dyn Read + '_>> {
        self.0.get(digest).ok_or(io::ErrorKind::NotFound)?.open()
    }
}

impl PartialEq for Proofs {
    fn eq(&self, other: &Self) -> bool {
        self.0.keys().eq(other.0.keys())
    }
}

#[derive(Debug)]
pub struct Lines {
    pub digest: Digest,
    /// `None` if a certificate names them, and they are not at hand.
    spool: Option<Spool>,
}

#[derive(Debug)]
struct Spool {
    file: Mutex<File>,
    count: u64,
    /// Where each block of lines starts, and last where the file ends.
    starts: Vec<u64>,
}

impl Lines {
    pub fn missing(digest: Digest) -> Self {
        Self { digest, spool: None }
    }

    /// `write` is given a function that adds a line, which must have no line end in it.
    pub fn collect(write: impl FnOnce(&mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()>) -> io::Result<Self> {
        let mut file = BufWriter::new(tempfile::tempfile()?);
        let mut hasher = blake3::Hasher::new();
        let mut starts = Vec::new();
        let mut count = 0u64;
        write(&mut |line| {
            starts.extend(count.is_multiple_of(BLOCK).then(|| hasher.count()));
            count += 1;
            hasher.update(line).update(b"\n");
            file.write_all(line).and_then(|()| file.write_all(b"\n"))
        })?;
        starts.push(hasher.count());
        let file = Mutex::new(file.into_inner()?);
        Ok(Self {
            digest: Digest::of(&hasher),
            spool: Some(Spool { file, count, starts }),
        })
    }

    fn spool(&self) -> Result<&Spool, Halt> {
        self.spool.as_ref().ok_or(Halt::Declined("a side file is missing"))
    }

    pub fn count(&self) -> Result<u64, Halt> {
        Ok(self.spool()?.count)
    }

    /// Visits the lines with these numbers, counting from 0.
    pub fn each(&self, numbers: Range<u64>, visit: &mut dyn FnMut(&[u8]) -> Result<Flow, Halt>) -> Result<Flow, Halt> {
        for block in numbers.start / BLOCK..numbers.end.div_ceil(BLOCK) {
            let text = self.spool()?.block(block as usize);
            let text = text.map_err(|cause| Halt::Io(format!("cannot read a temporary file: {cause}")))?;
            for (line, number) in text
                .split(|&byte| byte == b'\n')
                .zip(block * BLOCK..(block + 1) * BLOCK)
            {
                if numbers.contains(&number) && visit(line)?.is_break() {
                    return Ok(Flow::Break(()));
                }
            }
        }
        Ok(Flow::Continue(()))
    }
}

impl Spool {
    fn block(&self, block: usize) -> io::Result<Vec<u8>> {
        let mut text = vec![0; (self.starts[block + 1] - self.starts[block]) as usize];
        let mut file = self.file.lock().expect("no holder panics");
        file.seek(SeekFrom::Start(self.starts[block]))?;
        file.read_exact(&mut text)?;
        Ok(text)
    }
}

/// The same contents are the same lines, wherever they are kept.
impl PartialEq for Lines {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Lines {}

impl Ord for Lines {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.digest.cmp(&other.digest)
    }
}

impl PartialOrd for Lines {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl std::hash::Hash for Lines {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.digest.hash(hasher);
    }
}
