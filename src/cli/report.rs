//! `everycase report`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::load::Selection;
use super::{Ending, Exit, remark};
use crate::check::command::{certificates_at, check_all, selects};
use crate::check::{Effort, Status};
use crate::job::write_atomically;
use crate::lang::source::Diagnostic;
use crate::report::entry::{Entry, Unsettled};
use crate::report::{counted, html, summary};

/// Check a folder's certificates, and write DIR/report.html: one self-contained page for a co-author or referee
#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 if a certificate is rejected; the page says why.

Examples:
  everycase report results
  everycase report results --markdown --claims note.claims > results/README.md")]
pub struct Arguments {
    /// The folder that `verify --out` wrote
    #[arg(value_name = "DIR", default_value = "results")]
    folder: PathBuf,
    /// Only this id, or the ids with this prefix if it ends in a dot; may be repeated
    #[arg(long, value_name = "ID")]
    only: Vec<String>,
    /// Have the checker redo every recount completely, however long it takes
    #[arg(long)]
    full: bool,
    /// How many certificates to examine at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Also write each picture to an SVG file in this folder
    #[arg(long, value_name = "DIR")]
    pictures: Option<PathBuf>,
    /// Print a summary by source and a table of errata instead, as Markdown
    #[arg(long, conflicts_with = "pictures")]
    markdown: bool,
    /// The claims files that say where each statement stands; may be repeated [default: the built-in ledger]
    #[arg(long, value_name = "PATH", requires = "markdown")]
    claims: Vec<PathBuf>,
}

impl Arguments {
    pub fn run(&self) -> Ending {
        let sources = Selection { paths: self.claims.clone(), only: Vec::new(), upto: None };
        let programs = if self.markdown { sources.programs()? } else { Vec::new() };
        let entries = self.entries()?;
        if self.markdown {
            std::io::stdout().write_all(summary::markdown(&entries, &programs).as_bytes())?;
        } else {
            let mut unsettled = Unsettled::of_last_run(&self.folder);
            unsettled.retain(|claim| self.is_wanted(&claim.id) && entries.iter().all(|entry| entry.id() != claim.id));
            let pictures: Vec<_> = entries.iter().map(html::pictures).collect();
            if let Some(folder) = &self.pictures {
                for (entry, pictures) in entries.iter().zip(&pictures) {
                    for picture in pictures {
                        write_atomically(&folder.join(format!("{}.{}.svg", entry.id(), picture.kind)), &picture.svg)?;
                    }
                }
            }
            let path = self.folder.join("report.html");
            write_atomically(&path, &html::page(&entries, &pictures, &unsettled))?;
            writeln!(std::io::stdout(), "{}", path.display())?;
        }
        let rejected = entries.iter().filter(|entry| entry.examination.status == Status::Rejected).count();
        remark(format!("{}, {rejected} rejected", counted(&entries.len(), "certificate")));
        Ok(if rejected == 0 { Exit::Expected } else { Exit::Unexpected })
    }

    fn is_wanted(&self, id: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|pattern| selects(pattern, id))
    }

    fn entries(&self) -> Result<Vec<Entry>, Diagnostic> {
        if self.folder.is_file() {
            return Err(Diagnostic::unplaced(format!("{} is not a folder of results", self.folder.display())));
        }
        let id = |file: &PathBuf| file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut files = certificates_at(&self.folder).map_err(Diagnostic::unplaced)?;
        if let Some(pattern) = self.only.iter().find(|pattern| !files.iter().any(|file| selects(pattern, &id(file)))) {
            return Err(Diagnostic::unplaced(format!("--only {pattern} selects nothing")));
        }
        files.retain(|file| self.is_wanted(&id(file)));
        files.sort_by_cached_key(id);
        let (effort, mut entries) = (if self.full { Effort::Full } else { Effort::Bounded }, Vec::new());
        // Each file is read again after its check, and a run in progress must not swap it in between.
        let stamp = |file: &PathBuf| file.metadata().and_then(|metadata| metadata.modified()).ok();
        let stamps: Vec<_> = files.iter().map(stamp).collect();
        check_all(&files, effort, self.threads.map(usize::from), |examination| {
            let (file, before) = (&files[entries.len()], stamps[entries.len()]);
            entries.push(Entry::read(file, examination));
            let changed = || Diagnostic::unplaced(format!("{} changed while it was being checked", file.display()));
            if stamp(file) == before { Ok(()) } else { Err(changed()) }
        })?;
        Ok(entries)
    }
}
