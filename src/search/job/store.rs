//! Checkpoint files: atomic, checksummed and versioned, with the previous one kept.
//!
//! A file is a line of JSON, a payload, and the BLAKE3 hash of both. Files are only ever renamed into place and
//! whatever they hold is true of their question, so runs that share a folder cannot corrupt it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use kernel::budget::{Budget, Halt};
use serde::{Deserialize, Serialize};

use super::files::{draft_in, io_halt, sync_file, sync_folder};
use super::lock::Lock;

const FORMAT: u32 = 1;
const BUFFER: usize = 1 << 20;
/// A survey reads files of up to this size in full, and only the first line of larger ones.
const SURVEYED_BYTES: u64 = 16 << 20;
/// In a question's folder of large files, held by the run that uses them.
pub const SCRATCH_LOCK: &str = "lock";

#[derive(Serialize, Deserialize)]
struct Header {
    everycase_checkpoint: u32,
    question: String,
    #[serde(flatten)]
    payload: Payload,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Payload {
    /// Its version, which belongs to whoever wrote it.
    #[serde(rename = "payload")]
    pub format: u32,
    /// For an engine's state, the milliseconds that threads have spent on it. Two states cannot be joined as records
    /// are, so this tells which of them to keep.
    #[serde(default)]
    pub work: u64,
}

impl Payload {
    pub fn new(format: u32) -> Self {
        Self { format, work: 0 }
    }
}

#[derive(Debug)]
pub struct Store {
    folder: PathBuf,
    /// Writing, in all.
    pub spent: Mutex<Duration>,
    /// The files that could not be read, each of which has been named once.
    unreadable: Mutex<HashSet<PathBuf>>,
}

/// The part of a file name that stands for a question.
pub fn stem(question: &str) -> String {
    blake3::hash(question.as_bytes()).to_hex()[..32].to_string()
}

pub fn unknown_format(format: u32) -> io::Error {
    io::Error::other(format!("its format, {format}, is unknown"))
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

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            spent: Mutex::default(),
            unreadable: Mutex::default(),
        }
    }

    fn path(&self, question: &str, part: &str, age: &str) -> PathBuf {
        self.folder.join(format!("{}.{part}.{age}", stem(question)))
    }

    pub fn write(
        &self,
        question: &str,
        part: &str,
        payload: Payload,
        write: impl Fn(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Halt> {
        self.write_if(question, part, payload, write, None).map(drop)
    }

    /// Says whether the file was put in place. Another run may save while this one writes, or is suspended, so
    /// `is_still_wanted` is asked at the last moment, under a lock.
    pub fn write_if(
        &self,
        question: &str,
        part: &str,
        payload: Payload,
        write: impl Fn(&mut dyn Write) -> io::Result<()>,
        is_still_wanted: Option<&dyn Fn() -> bool>,
    ) -> Result<bool, Halt> {
        let path = self.path(question, part, "checkpoint");
        let started = Instant::now();
        let attempt = || -> io::Result<bool> {
            fs::create_dir_all(&self.folder)?;
            let prefix = format!("{}.{part}.", stem(question));
            let draft = draft_in(&self.folder, &prefix)?;
            let mut out = BufWriter::with_capacity(BUFFER, Hashing(draft.as_file(), blake3::Hasher::new()));
            serde_json::to_writer(
                &mut out,
                &Header {
                    everycase_checkpoint: FORMAT,
                    question: question.into(),
                    payload,
                },
            )?;
            out.write_all(b"\n")?;
            write(&mut out)?;
            let Hashing(mut file, hasher) = out.into_inner().map_err(|error| error.into_error())?;
            file.write_all(hasher.finalize().as_bytes())?;
            sync_file(file)?;
            let lock = is_still_wanted.map(|_| Lock::exclusive(&self.path(question, part, "lock")));
            let lock = lock.transpose()?;
            if is_still_wanted.is_some_and(|is_wanted| !is_wanted()) {
                return Ok(false);
            }
            // A file that cannot be read here may be a later release's, and must not push out a sound one either.
            let is_unreadable = self.unreadable.lock().expect("no holder panics").remove(&path);
            if path.exists() {
                fs::rename(
                    &path,
                    self.path(question, part, if is_unreadable { "unreadable" } else { "previous" }),
                )?;
            }
            draft.persist(&path)?;
            drop(lock);
            sync_folder(&self.folder).map(|()| true)
        };
        // Another run that has finished this question may clear the draft or the folder meanwhile.
        let is_cleared = |outcome: &io::Result<bool>| {
            outcome
                .as_ref()
                .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        };
        let outcome = std::iter::repeat_with(attempt)
            .take(8)
            .find(|outcome| !is_cleared(outcome));
        *self.spent.lock().expect("no holder panics") += started.elapsed();
        outcome
            .unwrap_or(Err(io::ErrorKind::NotFound.into()))
            .map_err(|error| io_halt(&path, &error))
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
            let contents = File::open(&path).and_then(|file| {
                let (header, mut payload) = open(&file, budget)?;
                if header.question != question {
                    return Err(io::Error::other("it belongs to another question"));
                }
                read(header.payload.format, &mut payload)
            });
            match contents.map_err(io::Error::downcast::<Halt>) {
                Ok(contents) => return Ok(Some(contents)),
                Err(Ok(halt)) => return Err(halt),
                Err(Err(error)) => self.note_unreadable(&path, &error, &warn),
            }
        }
        Ok(None)
    }

    fn note_unreadable(&self, path: &Path, error: &io::Error, warn: impl Fn(String)) {
        let fault = if error.raw_os_error().is_some() {
            "cannot be read"
        } else {
            "is damaged"
        };
        if path.symlink_metadata().is_ok() && self.unreadable.lock().expect("no holder panics").insert(path.into()) {
            warn(format!(
                "the checkpoint {} {fault} and is not used: {error}",
                path.display()
            ));
        }
    }

    pub fn has(&self, question: &str, part: &str) -> bool {
        ["checkpoint", "previous"]
            .iter()
            .any(|age| self.path(question, part, age).exists())
    }

    /// The work in a question's newest state, or 0.
    pub fn work(&self, question: &str) -> u64 {
        header_of(&self.path(question, "state", "checkpoint")).map_or(0, |header| header.payload.work)
    }

    /// The newest files, each with the name of its part.
    fn files(&self) -> Vec<(PathBuf, String)> {
        let part = |path: &Path| {
            Some(
                split_name(path.file_name()?.to_str()?)?
                    .1
                    .strip_suffix(".checkpoint")?
                    .into(),
            )
        };
        let paths = fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        paths.filter_map(|path| part(&path).map(|part| (path, part))).collect()
    }

    /// The stems of the questions that have saved work.
    pub fn stems(&self) -> HashSet<String> {
        let names = fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        names
            .filter_map(|name| Some(split_name(name.to_str()?)?.0.to_string()))
            .collect()
    }

    /// The question and part of each file.
    pub fn contents(&self) -> Vec<(String, String)> {
        self.files()
            .into_iter()
            .filter_map(|(path, part)| Some((header_of(&path).ok()?.question, part)))
            .collect()
    }

    /// Has `warn` hear now of the files that will turn out to be unreadable, as far as that is quick to tell.
    pub fn survey(&self, warn: impl Fn(String)) {
        for (path, _) in self.files() {
            let outcome = File::open(&path).and_then(|file| match file.metadata()?.len() {
                ..=SURVEYED_BYTES => open(&file, &Budget::unlimited()).map(drop),
                _ => read_header(&mut BufReader::new(file)).map(drop),
            });
            if let Err(error) = outcome {
                self.note_unreadable(&path, &error, &warn);
            }
        }
    }

    /// Removes the files whose names, split into the question's stem and the rest, are `unwanted`, and counts them.
    pub fn remove(&self, unwanted: impl Fn(&str, &str) -> bool) -> usize {
        let mut removed = 0;
        // What cannot be removed is only clutter, so failures are passed over.
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if entry
                .file_name()
                .to_str()
                .and_then(split_name)
                .is_some_and(|(stem, rest)| unwanted(stem, rest))
            {
                let is_free = || matches!(Lock::if_free(&path.join(SCRATCH_LOCK)), Ok(Some(_)));
                removed +=
                    usize::from(fs::remove_file(&path).is_ok() || (is_free() && fs::remove_dir_all(&path).is_ok()));
            }
        }
        let _ = fs::remove_dir(&self.folder);
        removed
    }
}

/// Removes all the saved work in a folder, and nothing else. Returns the number of files.
pub fn remove_saved_work(folder: &Path) -> usize {
    Store::new(folder.into()).remove(|_, _| true)
}

/// The stem and the rest of a name, if it is one that saved work has.
fn split_name(name: &str) -> Option<(&str, &str)> {
    let (stem, rest) = name.split_once('.')?;
    let is_stem = stem.len() == 32 && stem.bytes().all(|digit| digit.is_ascii_hexdigit());
    let is_ours =
        ["checkpoint", "previous", "unreadable", "draft", "lock", "scratch"].contains(&rest.rsplit('.').next()?);
    (is_stem && is_ours).then_some((stem, rest))
}

fn header_of(path: &Path) -> io::Result<Header> {
    read_header(&mut BufReader::new(File::open(path)?))
}

fn read_header(reader: &mut impl BufRead) -> io::Result<Header> {
    let mut line = String::new();
    reader.read_line(&mut line)?;
    let header: Header = serde_json::from_str(&line)?;
    if header.everycase_checkpoint == FORMAT {
        Ok(header)
    } else {
        Err(unknown_format(header.everycase_checkpoint))
    }
}

fn open<'a>(mut file: &'a File, budget: &Budget) -> io::Result<(Header, impl Read + use<'a>)> {
    let length = file
        .metadata()?
        .len()
        .checked_sub(32)
        .ok_or_else(|| io::Error::other("it is cut short"))?;
    let contents = move || budget.reader(file).take(length);
    let found = blake3::Hasher::new().update_reader(contents())?.finalize();
    let mut stored = [0; 32];
    file.read_exact(&mut stored)?;
    if found != stored {
        return Err(io::Error::other("its checksum is wrong"));
    }
    file.rewind()?;
    let mut reader = BufReader::with_capacity(BUFFER.min(length as usize), contents());
    Ok((read_header(&mut reader)?, reader))
}
