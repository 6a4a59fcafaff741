//! Pattern databases as files in the user's cache folder. A file that is lost or damaged costs only time.
//!
//! A file appears whole, by a rename, and its contents follow from its name. So any number of runs may share the folder.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::database::{Database, entries};
use super::grouping::Frame;
use crate::job::draft_in;

/// It must change if the meaning of an entry or of an index does.
const FORMAT: u32 = 1;

fn name(frame: Frame, homes: &[usize]) -> String {
    let Frame { rows, cols, blank } = frame;
    let homes: Vec<String> = homes.iter().map(usize::to_string).collect();
    format!("sliding-{rows}x{cols}-{blank}-{}.{FORMAT}.patterns", homes.join("."))
}

pub fn path(folder: &Path, frame: Frame, homes: &[usize]) -> PathBuf {
    folder.join(name(frame, homes))
}

/// It covers the name too, so that one database cannot pass for another.
fn checksum(frame: Frame, homes: &[usize], slides: &[u8]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(name(frame, homes).as_bytes()).update(slides).finalize()
}

pub fn read(folder: &Path, frame: Frame, homes: &[usize]) -> io::Result<Database> {
    let mut file = File::open(path(folder, frame, homes))?;
    let mut stored = [0; blake3::OUT_LEN];
    let mut slides = vec![0; entries(frame, homes.len()) as usize];
    file.read_exact(&mut stored)?;
    file.read_exact(&mut slides)?;
    if checksum(frame, homes, &slides) != stored {
        return Err(io::Error::other("its checksum is wrong"));
    }
    Ok(Database {
        homes: homes.to_vec(),
        slides,
    })
}

pub fn write(folder: &Path, frame: Frame, Database { homes, slides }: &Database) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut draft = draft_in(folder, ".")?;
    draft.write_all(checksum(frame, homes, slides).as_bytes())?;
    draft.write_all(slides)?;
    Ok(draft.persist(path(folder, frame, homes)).map(drop)?)
}
