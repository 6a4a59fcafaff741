//! Checkpoint files: atomic, checksummed and versioned, with the previous one kept.
//!
//! A file is a line of JSON, a payload, and the BLAKE3 hash of both. Files are only ever renamed into place and
//! their contents depend on the question alone, so runs that share a folder cannot corrupt it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::budget::Halt;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    everycase_checkpoint: u32,
    question: String,
    /// The version of the payload, which belongs to whoever wrote it.
    payload: u32,
}

#[derive(Debug)]
pub struct Store {
    pub folder: PathBuf,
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

impl Store {
    fn path(&self, question: &str, part: &str, age: &str) -> PathBuf {
        self.folder.join(format!("{}.{part}.{age}", stem(question)))
    }

    pub fn write(
        &self,
        question: &str,
        part: &str,
        payload: u32,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Halt> {
        let path = self.path(question, part, "checkpoint");
        let attempt = || -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            let prefix = format!("{}.{part}.", stem(question));
            let draft = crate::job::draft_in(&self.folder, &prefix)?;
            let mut out = BufWriter::with_capacity(1 << 20, Hashing(draft.as_file(), blake3::Hasher::new()));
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
            // A rename is durable only once its folder is.
            File::open(&self.folder)?.sync_all()
        };
        match attempt() {
            // Another run has finished this question and cleared its files.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            outcome => outcome.map_err(|error| io_halt(&path, &error)),
        }
    }

    /// The newest sound file's contents. `read` is given the payload's version; `warn` hears of each damaged file.
    pub fn read<T>(
        &self,
        question: &str,
        part: &str,
        mut read: impl FnMut(u32, &mut dyn Read) -> io::Result<T>,
        warn: impl Fn(String),
    ) -> Option<T> {
        ["checkpoint", "previous"].into_iter().find_map(|age| {
            let path = self.path(question, part, age);
            let file = File::open(&path).ok()?;
            open(file, question)
                .and_then(|(version, mut payload)| read(version, &mut payload))
                .inspect_err(|error| {
                    warn(format!("the checkpoint {} is damaged and is not used: {error}", path.display()))
                })
                .ok()
        })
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

fn open(mut file: File, question: &str) -> io::Result<(u32, impl Read)> {
    let length = file.metadata()?.len().checked_sub(32).ok_or_else(|| io::Error::other("it is cut short"))?;
    let found = blake3::Hasher::new().update_reader((&file).take(length))?.finalize();
    let mut stored = [0; 32];
    file.read_exact(&mut stored)?;
    if found != stored {
        return Err(io::Error::other("its checksum is wrong"));
    }
    file.rewind()?;
    let mut reader = BufReader::with_capacity(1 << 20, file.take(length));
    let mut line = String::new();
    reader.read_line(&mut line)?;
    let header: Header = serde_json::from_str(&line)?;
    if header.everycase_checkpoint != FORMAT {
        return Err(io::Error::other(format!("its format, {}, is unknown", header.everycase_checkpoint)));
    }
    if header.question != question {
        return Err(io::Error::other("it belongs to another question"));
    }
    Ok((header.payload, reader))
}
