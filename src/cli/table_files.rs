//! The files into which `everycase table` writes.

use std::path::PathBuf;

use kernel::source::Diagnostic;

use super::remark;
use crate::folder::outputs::Outputs;
use crate::report::tables::Format;

pub struct Target {
    pub path: PathBuf,
    pub format: Format,
    /// The places of its tables among those of the run.
    pub tables: Vec<usize>,
    /// What the certificates that were in the folder before the run would have put in it.
    pub earlier: Vec<String>,
    /// One of its tables has no bound, so it has as many rows as there was time for.
    pub is_boundless: bool,
}

/// Whether `longer` is `shorter` with more rows, if any.
fn extends(longer: &str, shorter: &str) -> bool {
    let mut lines = longer.lines();
    longer.lines().next() == shorter.lines().next() && shorter.lines().all(|line| lines.any(|found| found == line))
}

impl Target {
    /// Whether nothing in the old file is lost to the new text, or else lies in a certificate.
    /// A b-file never is: rows that agree are just what someone else's would have, and claims are tested against it.
    fn can_spare(&self, old: &str, new: &str) -> bool {
        self.format != Format::Bfile && (extends(new, old) || self.earlier.iter().any(|earlier| extends(earlier, old)))
    }

    /// Refuses, before any time is spent, a file that is plainly not this table. `empty` is its text with no rows.
    pub fn require_free(&self, outputs: &Outputs, empty: &str) -> Result<(), Diagnostic> {
        let begins_alike = |old: &str| self.format == Format::Bfile || old.lines().next() == empty.lines().next();
        outputs.require_free(&self.path, empty, |old| begins_alike(old) || self.can_spare(old, empty))
    }

    fn has_more_rows(&self, old: &str, new: &str) -> bool {
        self.is_boundless && old != new && extends(old, new)
    }
}

/// Writes every file, or none if one is not ours to replace.
pub fn write(outputs: &mut Outputs, files: &[(&Target, String)]) -> Result<(), Diagnostic> {
    for (target, text) in files {
        outputs.require_free(&target.path, text, |old| {
            target.can_spare(old, text) || target.has_more_rows(old, text)
        })?;
    }
    for (target, text) in files {
        let old = outputs.present(&target.path)?;
        // A b-file that already has these terms does not become ours by that.
        let is_theirs = target.format == Format::Bfile && old.as_ref() == Some(text);
        if old.is_some_and(|old| target.has_more_rows(&old, text)) {
            remark(format!(
                "{} has more rows than this run finished, and stays",
                target.path.display()
            ));
        } else if !is_theirs {
            outputs.write(&target.path, text, |old| target.can_spare(old, text))?;
        }
    }
    Ok(())
}
