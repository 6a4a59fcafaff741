//! Evidence that does not suit JSON. It lies in a folder beside the certificate, compressed, under its hash.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytesize::ByteSize;
use lz4_flex::frame::FrameDecoder;

use crate::budget::{Budget, Halt};
use crate::certificate::{Certificate, apart};
use crate::evidence::Fault;
use crate::library::Exhibit;
use crate::library::graphs::formats;
use crate::value::spool::{Digest, Lines};

pub const FOLDER: &str = "side-files";

const ALTERED: &str = "its size or its hash is not the one named";

/// An answer is examined in memory.
const MAX_ANSWER_BYTES: u64 = 4 << 30;
const MAX_PROOF_BYTES: u64 = 16 << 40;

/// `None` if the hash is not one, and so might be a path.
pub fn file_name(digest: &Digest) -> Option<String> {
    let hash = blake3::Hash::from_hex(&digest.blake3).ok()?;
    Some(format!("{hash}.lz4"))
}

/// The folder of the side files of the certificate at this path.
pub fn folder_beside(certificate: &Path) -> PathBuf {
    certificate.with_file_name(FOLDER)
}

/// The contents of a side file, cut off just past the size that they should have. `None` if it is missing.
fn open(folder: &Path, digest: &Digest, budget: &Budget) -> io::Result<Option<impl Read + use<>>> {
    let path = folder.join(file_name(digest).ok_or_else(|| io::Error::other("its name is no hash"))?);
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        // To open a pipe would be to wait for ever.
        Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("it is not a plain file")),
        metadata => metadata?,
    };
    let contents = FrameDecoder::new(File::open(path)?).take(digest.size.saturating_add(1));
    Ok(Some(budget.reader(contents)))
}

fn require_same(found: &Digest, named: &Digest) -> io::Result<()> {
    if found == named {
        Ok(())
    } else {
        Err(io::Error::other(ALTERED))
    }
}

/// Whether the folder has the file. It is an error if that has other contents.
pub fn is_there(folder: &Path, digest: &Digest, budget: &Budget) -> io::Result<bool> {
    let Some(file) = open(folder, digest, budget)? else {
        return Ok(false);
    };
    let found = blake3::Hasher::new()
        .update_reader(file)
        .map(|hasher| Digest::of(hasher));
    match found.map_err(io::Error::downcast::<Halt>) {
        Ok(found) => require_same(&found, digest).map(|()| true),
        Err(Ok(halt)) => Err(halt.into()),
        Err(Err(cause)) => Err(io::Error::other(format!("it cannot be unpacked as LZ4 ({cause})"))),
    }
}

/// Nothing is made of a file until its hash is known to be right.
fn open_intact(folder: &Path, digest: &Digest, most: u64, budget: &Budget) -> io::Result<Option<impl Read + use<>>> {
    if digest.size > most {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {}",
            ByteSize(most)
        )));
    }
    is_there(folder, digest, budget)?;
    open(folder, digest, budget)
}

fn graphs(folder: &Path, digest: &Digest, budget: &Budget) -> io::Result<Option<Lines>> {
    let Some(file) = open_intact(folder, digest, formats::MAX_FILE_BYTES, budget)? else {
        return Ok(None);
    };
    let lines = formats::read_file(file)?;
    require_same(&lines.digest, digest).map(|()| Some(lines))
}

fn answer(folder: &Path, digest: &Digest, budget: &Budget) -> io::Result<Option<Exhibit>> {
    let Some(file) = open_intact(folder, digest, MAX_ANSWER_BYTES, budget)? else {
        return Ok(None);
    };
    let answer: Exhibit = serde_json::from_reader(io::BufReader::new(file))?;
    let (found, _) = apart(&answer).ok_or_else(|| io::Error::other("it belongs in the certificate"))?;
    require_same(&found, digest).map(|()| Some(answer))
}

fn proof(folder: &Path, digest: &Digest, budget: &Budget) -> io::Result<Option<PathBuf>> {
    let file = open_intact(folder, digest, MAX_PROOF_BYTES, budget)?;
    Ok(file.and(file_name(digest)).map(|name| folder.join(name)))
}

impl Certificate {
    /// Reads a certificate, with those of its side files that are in the folder.
    pub fn open(text: &str, side_files: Option<&Path>, budget: &Budget) -> Result<Self, Fault> {
        let mut certificate = Self::parse(text).map_err(Fault::Rejected)?;
        side_files.map_or(Ok(()), |folder| certificate.attach(folder, budget))?;
        Ok(certificate)
    }

    /// An error says which of them has been altered.
    fn attach(&mut self, folder: &Path, budget: &Budget) -> Result<(), Fault> {
        let altered = |digest: &Digest, cause| {
            Fault::of_reading(&format!("the side file {:.64} cannot be used", digest.blake3), cause)
        };
        for digest in self.files.values() {
            let lines = graphs(folder, digest, budget).map_err(|cause| altered(digest, cause))?;
            self.attached.extend(lines.map(Arc::new));
        }
        for digest in std::mem::take(&mut self.answer_files) {
            match answer(folder, &digest, budget).map_err(|cause| altered(&digest, cause))? {
                Some(answer) => self.answers.push(answer),
                None => self.answer_files.push(digest),
            }
        }
        for digest in Vec::from_iter(self.proof_files().cloned()) {
            if let Some(path) = proof(folder, &digest, budget).map_err(|cause| altered(&digest, cause))? {
                self.proofs.0.insert(digest, Arc::new(path));
            }
        }
        Ok(())
    }

    /// The lines that it has for one of its `files`.
    pub fn lines(&self, digest: &Digest) -> Option<&Arc<Lines>> {
        self.attached.iter().find(|lines| lines.digest == *digest)
    }

    /// The side files that it names, and has not taken in.
    pub fn missing_files(&self) -> impl Iterator<Item = &Digest> {
        self.files
            .values()
            .filter(|digest| self.lines(digest).is_none())
            .chain(&self.answer_files)
            .chain(self.proof_files().filter(|digest| !self.proofs.0.contains_key(digest)))
    }
}
