//! The portions of certificates that the checking party has redone, a file for each.
//!
//! A file appears whole and is never changed. So runs may share a record, and records may be copied into one another.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use kernel::check::portions::Receipt;
use serde::{Deserialize, Serialize};

use super::files::{files_in, write_json};

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub receipt: Receipt,
    pub took: Duration,
}

/// Of one certificate, to the byte, and one release of the checker.
pub struct Record {
    pub folder: PathBuf,
}

/// The user's own, and so never one that came with a certificate.
pub fn usual_folder() -> Option<PathBuf> {
    Some(
        dirs::state_dir()
            .or_else(dirs::data_local_dir)?
            .join("everycase")
            .join("checks"),
    )
}

impl Record {
    pub fn of(folder: &Path, certificate: &str) -> Self {
        let hash = blake3::hash(certificate.as_bytes());
        Self {
            folder: folder.join(format!("{}-{hash}", env!("CARGO_PKG_VERSION"))),
        }
    }

    /// A file that cannot be read stands for nothing, so its portion is redone.
    pub fn entries(&self) -> Vec<Entry> {
        let files = files_in(&self.folder, "json").unwrap_or_default();
        let read = |file: &PathBuf| serde_json::from_slice(&fs::read(file).ok()?).ok();
        files.iter().filter_map(read).collect()
    }

    pub fn add(&self, entry: &Entry) -> io::Result<()> {
        let portion = entry.receipt.portion;
        let name = format!("{}-of-{}.json", portion.index + 1, portion.of);
        write_json(&self.folder.join(name), entry)
    }
}
