//! Tables, pages and pictures, which are written among the user's own files.
//!
//! One replaces a file only if that is known to be an earlier output, unedited. The folder of results keeps a hash of
//! each output and its place for that purpose.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use kernel::source::Diagnostic;
use search::job::write_atomically;

use super::{append_line, cannot, require_writable, turn};

pub struct Outputs {
    results: PathBuf,
    hashes: BTreeSet<String>,
    /// The files that the claims read. None is ever replaced, whoever wrote it.
    inputs: BTreeSet<PathBuf>,
}

/// Where a file is or will be, however it is reached.
fn location(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or(path.into());
    let resolved = |known: &Path| Some(known.canonicalize().ok()?.join(absolute.strip_prefix(known).ok()?));
    absolute.ancestors().find_map(resolved).unwrap_or(absolute.clone())
}

impl Outputs {
    pub fn new(results: &Path, inputs: BTreeSet<PathBuf>) -> Self {
        let hashes = std::fs::read_to_string(results.join(".outputs")).unwrap_or_default();
        Self {
            results: results.into(),
            hashes: hashes.lines().map(String::from).collect(),
            inputs,
        }
    }

    /// The place is taken from the folder of results, so that the two can move together.
    fn hash(&self, path: &Path, text: &str) -> String {
        let [results, path] = [&self.results, path].map(location);
        let shared = results
            .components()
            .zip(path.components())
            .take_while(|(a, b)| a == b)
            .count();
        let up = results.components().skip(shared).map(|_| Component::ParentDir);
        let place: PathBuf = up.chain(path.components().skip(shared)).collect();
        // Version control may change the ends of lines.
        blake3::hash(format!("{}\n{}", place.display(), text.replace("\r\n", "\n")).as_bytes()).to_string()
    }

    /// What is at this path now, if it may be written at all.
    pub fn present(&self, path: &Path) -> Result<Option<String>, Diagnostic> {
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(
                Diagnostic::unplaced(format!("{} is not an ordinary file", path.display()))
                    .note("name a file for the output, or leave that out to have it printed"),
            );
        }
        require_writable(
            path.parent()
                .filter(|parent| *parent != Path::new(""))
                .unwrap_or(".".as_ref()),
        )?;
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        if path.canonicalize().is_ok_and(|path| self.inputs.contains(&path)) {
            return Err(
                Diagnostic::unplaced(format!("{} would be replaced, but the claims read it", path.display()))
                    .note("write the output to another place"),
            );
        }
        let bytes = std::fs::read(path).map_err(cannot("read", path))?;
        Ok(Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n")))
    }

    pub fn is_ours(&self, path: &Path, text: &str) -> bool {
        text.is_empty() || self.hashes.contains(&self.hash(path, text))
    }

    pub fn refusal(path: &Path) -> Diagnostic {
        let message = format!(
            "{} would be replaced, but everycase did not write it as it stands",
            path.display()
        );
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
            Some(old) if old != text && !self.is_ours(path, &old) && !is_earlier_output(&old) => {
                Err(Self::refusal(path))
            }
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
        let hash = self.hash(path, text);
        // A folder of results that was received may be closed to writing. The output then only goes unrecognised.
        if self.hashes.insert(hash.clone())
            && let Ok(_turn) = turn(&self.results)
        {
            append_line(&self.results.join(".outputs"), &hash)?;
        }
        // A link stays a link.
        Ok(write_atomically(&path.canonicalize().unwrap_or(path.into()), text)?)
    }
}
