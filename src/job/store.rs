//! Checkpoint files: atomic, checksummed and versioned, with the previous one kept.
//!
//! A file is a line of JSON, a payload, and the BLAKE3 hash of both. Files are only ever renamed into place and
//! their contents depend on the question alone, so runs that share a folder cannot corrupt it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::state::unknown_format;
use crate::budget::{Budget, Halt};

const FORMAT: u32 = 1;
const BUFFER: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    everycase_checkpoint: u32,
    question: String,
    /// The version of the payload, which belongs to whoever wrote it.
    payload: u32,
}

#[derive(Debug)]
pub struct Store {
    folder: PathBuf,
    /// Writing, in all.
    pub spent: Mutex<Duration>,
}

/// The part of a file name that stands for a question.
pub fn stem(question: &str) -> String {
    blake3::hash(question.as_bytes()).to_hex()[..32].to_string()
}

pub fn io_halt(path: &Path, error: &io::Error) -> Halt {
    Halt::Io(format!("cannot write {}: {error}. Work saved earlier is whole", path.display()))
}

struct Hashing<W>(W, blake3::Hasher);

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.0.write(bytes)?;
        self.1.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl From<Halt> for io::Error {
    fn from(halt: Halt) -> Self {
        Self::other(halt)
    }
}

/// A file that heeds the budget while it is read, as a large one takes both time and memory.
struct Polled<'a> {
    file: &'a File,
    budget: &'a Budget,
    unpolled: usize,
}

impl Read for Polled<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.unpolled >= BUFFER {
            self.unpolled = 0;
            self.budget.poll()?;
        }
        self.file.read(bytes).inspect(|length| self.unpolled += length)
    }
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, spent: Mutex::default() }
    }

    fn path(&self, question: &str, part: &str, age: &str) -> PathBuf {
        self.folder.join(format!("{}.{part}.{age}", stem(question)))
    }

    pub fn write(
        &self,
        question: &str,
        part: &str,
        payload: u32,
        write: impl Fn(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Halt> {
        let (path, started) = (self.path(question, part, "checkpoint"), Instant::now());
        let attempt = || -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            let prefix = format!("{}.{part}.", stem(question));
            let draft = crate::job::draft_in(&self.folder, &prefix)?;
            let mut out = BufWriter::with_capacity(BUFFER, Hashing(draft.as_file(), blake3::Hasher::new()));
            serde_json::to_writer(
                &mut out,
                &Header { everycase_checkpoint: FORMAT, question: question.into(), payload },
            )?;
            out.write_all(b"\n")?;
            write(&mut out)?;
            let Hashing(mut file, hasher) = out.into_inner().map_err(|error| error.into_error())?;
            file.write_all(hasher.finalize().as_bytes())?;
            file.sync_all()?;
            if path.exists() {
                fs::rename(&path, self.path(question, part, "previous"))?;
            }
            draft.persist(&path)?;
            super::sync_folder(&self.folder)
        };
        // Another run that has finished this question may clear the draft or the folder meanwhile.
        let is_cleared =
            |outcome: &io::Result<()>| outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        let outcome = std::iter::repeat_with(attempt).take(8).find(|outcome| !is_cleared(outcome));
        *self.spent.lock().expect("no holder panics") += started.elapsed();
        outcome.unwrap_or(Err(io::ErrorKind::NotFound.into())).map_err(|error| io_halt(&path, &error))
    }

    /// The newest sound file's contents. `read` is given the payload's version; `warn` hears of each damaged file.
    pub fn read<T>(
        &self,
        question: &str,
        part: &str,
        budget: &Budget,
        mut read: impl FnMut(u32, &mut dyn Read) -> io::Result<T>,
        warn: impl Fn(String),
    ) -> Result<Option<T>, Halt> {
        for path in ["checkpoint", "previous"].map(|age| self.path(question, part, age)) {
            let Ok(file) = File::open(&path) else { continue };
            let contents = open(&file, question, budget).and_then(|(version, mut payload)| read(version, &mut payload));
            match contents.map_err(io::Error::downcast::<Halt>) {
                Ok(contents) => return Ok(Some(contents)),
                Err(Ok(halt)) => return Err(halt),
                Err(Err(error)) => {
                    warn(format!("the checkpoint {} is damaged and is not used: {error}", path.display()))
                }
            }
        }
        Ok(None)
    }

    /// Removes the files whose names, split into the question's stem and the rest, are `unwanted`.
    pub fn remove(&self, unwanted: impl Fn(&str, &str) -> bool) {
        // What cannot be removed is only clutter, so failures are passed over.
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().split_once('.').is_some_and(|(stem, rest)| unwanted(stem, rest)) {
                let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
        let _ = fs::remove_dir(&self.folder);
    }
}

fn open<'a>(mut file: &'a File, question: &str, budget: &'a Budget) -> io::Result<(u32, impl Read + use<'a>)> {
    let length = file.metadata()?.len().checked_sub(32).ok_or_else(|| io::Error::other("it is cut short"))?;
    let contents = move || Polled { file, budget, unpolled: 0 }.take(length);
    let found = blake3::Hasher::new().update_reader(contents())?.finalize();
    let mut stored = [0; 32];
    file.read_exact(&mut stored)?;
    if found != stored {
        return Err(io::Error::other("its checksum is wrong"));
    }
    file.rewind()?;
    let mut reader = BufReader::with_capacity(BUFFER, contents());
    let mut line = String::new();
    reader.read_line(&mut line)?;
    let header: Header = serde_json::from_str(&line)?;
    if header.everycase_checkpoint != FORMAT {
        return Err(unknown_format(header.everycase_checkpoint));
    }
    if header.question != question {
        return Err(io::Error::other("it belongs to another question"));
    }
    Ok((header.payload, reader))
}
