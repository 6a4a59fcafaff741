//! What the checker has found of each certificate, kept so that a report need not find it again.
//!
//! A finding is filed under every byte that it rests on, in a folder of the user's own. So none comes with a certificate.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use kernel::certificate::Certificate;
use kernel::check::{Confirmed, Examination, MAX_CERTIFICATE_BYTES, Status};
use kernel::side_files::{file_name, folder_beside};
use serde::{Deserialize, Serialize};

use super::files::write_json;

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    pub status: Status,
    pub reasons: Vec<String>,
    pub confirmed: Confirmed,
    pub asserts_nothing: bool,
    /// The day of the check.
    pub date: String,
}

impl From<&Examination> for Finding {
    fn from(examination: &Examination) -> Self {
        Self {
            id: examination.id.clone(),
            status: examination.status,
            reasons: examination.reasons.clone(),
            confirmed: examination.confirmed,
            asserts_nothing: examination.asserts_nothing,
            date: format!("{:.10}", humantime::format_rfc3339(SystemTime::now()).to_string()),
        }
    }
}

/// Where the finding for one certificate is kept.
#[derive(PartialEq, Eq)]
pub struct Place(PathBuf);

impl Place {
    /// For the certificate and its side files as they are now. `None` if any of them cannot be read.
    pub fn of(file: &Path) -> Option<Self> {
        file.metadata()
            .ok()
            .filter(|file| file.is_file() && file.len() <= MAX_CERTIFICATE_BYTES)?;
        let text = fs::read_to_string(file).ok()?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(text.as_bytes());
        for digest in Certificate::parse(&text).ok()?.missing_files() {
            let path = folder_beside(file).join(file_name(digest)?);
            let side_file = path.is_file().then(|| File::open(path).ok())??;
            hasher.update(
                blake3::Hasher::new()
                    .update_reader(side_file)
                    .ok()?
                    .finalize()
                    .as_bytes(),
            );
        }
        let name = format!("{}-{}.json", env!("CARGO_PKG_VERSION"), hasher.finalize());
        Some(Self(
            super::record::usual_folder()?.with_file_name("findings").join(name),
        ))
    }

    pub fn recall(&self) -> Option<Finding> {
        serde_json::from_slice(&fs::read(&self.0).ok()?).ok()
    }

    /// Keeps the finding, unless the files changed while they were examined, or it says less than the one that is there.
    pub fn keep(&self, file: &Path, examination: &Examination) {
        if examination.status == Status::Rejected {
            let _ = fs::remove_file(&self.0);
            return;
        }
        let is_settled = self.recall().is_some_and(|earlier| earlier.status == Status::Checked);
        if !is_settled && Self::of(file).as_ref() == Some(self) {
            // If it cannot be kept, the report checks again.
            let _ = write_json(&self.0, &Finding::from(examination));
        }
    }
}
