//! Tables, pages and pictures, which are written among the user's own files.
//!
//! One replaces a file only if that is known to be an earlier output, unedited. The folder of results keeps a hash of
//! each output for that purpose.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{append_line, cannot, require_writable, turn};
use crate::job::write_atomically;
use crate::lang::source::Diagnostic;

pub struct Outputs {
    results: PathBuf,
    hashes: BTreeSet<String>,
    /// The files that the claims read. None is ever replaced, whoever wrote it.
    inputs: BTreeSet<PathBuf>,
}

fn hash(text: &str) -> String {
    // Version control may change the ends of lines.
    blake3::hash(text.replace("\r\n", "\n").as_bytes()).to_string()
}

impl Outputs {
    pub fn new(results: &Path, inputs: BTreeSet<PathBuf>) -> Self {
        let hashes = std::fs::read_to_string(results.join(".outputs")).unwrap_or_default();
        Self { results: results.into(), hashes: hashes.lines().map(String::from).collect(), inputs }
    }

    /// What is at this path now, if it may be written at all.
    pub fn present(&self, path: &Path) -> Result<Option<String>, Diagnostic> {
        require_writable(path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(".".as_ref()))?;
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        if path.canonicalize().is_ok_and(|path| self.inputs.contains(&path)) {
            return Err(Diagnostic::unplaced(format!("{} would be replaced, but the claims read it", path.display()))
                .note("write the output to another place"));
        }
        let bytes = std::fs::read(path).map_err(cannot("read", path))?;
        Ok(Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n")))
    }

    pub fn is_ours(&self, text: &str) -> bool {
        text.is_empty() || self.hashes.contains(&hash(text))
    }

    pub fn refusal(path: &Path) -> Diagnostic {
        let message = format!("{} would be replaced, but everycase did not write it as it stands", path.display());
        Diagnostic::unplaced(message).note("if it is no longer wanted, remove it; otherwise write to another place")
    }

    /// Refuses unless the path is free for this text. `is_earlier_output` may vouch for what is there.
    pub fn require_free(
        &self,
        path: &Path,
        text: &str,
        is_earlier_output: impl Fn(&str) -> bool,
    ) -> Result<(), Diagnostic> {
        match self.present(path)? {
            Some(old) if old != text && !self.is_ours(&old) && !is_earlier_output(&old) => Err(Self::refusal(path)),
            _ => Ok(()),
        }
    }

    /// Writes a file whole, or not at all.
    pub fn write(
        &mut self,
        path: &Path,
        text: &str,
        is_earlier_output: impl Fn(&str) -> bool,
    ) -> Result<(), Diagnostic> {
        self.require_free(path, text, is_earlier_output)?;
        // A folder of results that was received may be closed to writing. The output then only goes unrecognised.
        if self.hashes.insert(hash(text))
            && let Ok(_turn) = turn(&self.results)
        {
            append_line(&self.results.join(".outputs"), &hash(text))?;
        }
        // A link stays a link.
        Ok(write_atomically(&path.canonicalize().unwrap_or(path.into()), text)?)
    }
}
