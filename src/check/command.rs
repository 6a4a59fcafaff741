//! The command `everycase check`, which is all of `everycase-check`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use super::{Effort, Examination, Status, check_file};

/// Re-examine certificates by the plain rules, trusting nothing that they say
#[derive(Debug, clap::Parser)]
#[command(version, after_help = "Example:\n  everycase check --strict results")]
pub struct Arguments {
    /// Certificates, or folders of them
    #[arg(default_value = "results")]
    paths: Vec<PathBuf>,
    /// Redo every recount completely, however long it takes
    #[arg(long)]
    full: bool,
    /// Exit 1 unless every certificate is `checked`
    #[arg(long)]
    strict: bool,
    /// Print one JSON object for each certificate
    #[arg(long)]
    json: bool,
    /// Only this id, or the ids with this prefix if it ends in a dot
    #[arg(long, value_name = "ID")]
    only: Vec<String>,
    /// How many certificates to examine at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,
}

pub fn selects(pattern: &str, id: &str) -> bool {
    id == pattern || (pattern.ends_with('.') && id.starts_with(pattern))
}

/// The files with this extension directly in a folder, by name.
pub fn files_in(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let is_hidden = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("._"));
    let mut files: Vec<_> = entries
        .into_iter()
        .filter(|path| path.extension().is_some_and(|found| found == extension) && !path.is_dir() && !is_hidden(path))
        .collect();
    files.sort();
    Ok(files)
}

/// The certificates that a path stands for.
pub fn certificates_at(path: &Path) -> Result<Vec<PathBuf>, String> {
    let unreadable = |error| format!("cannot read {}: {error}", path.display());
    if !path.metadata().map_err(unreadable)?.is_dir() {
        return Ok(vec![path.into()]);
    }
    let folders = [path.to_path_buf(), path.join("certificates")];
    let files = folders
        .iter()
        .filter(|folder| folder.is_dir())
        .map(|folder| files_in(folder, "json"))
        .collect::<io::Result<Vec<_>>>()
        .map_err(unreadable)?
        .concat();
    if files.is_empty() { Err(format!("there are no certificates in {}", path.display())) } else { Ok(files) }
}

/// Examines files on several threads, and hands over the results in order.
pub fn check_all<E>(
    files: &[PathBuf],
    effort: Effort,
    threads: Option<usize>,
    mut each: impl FnMut(Examination) -> Result<(), E>,
) -> Result<(), E> {
    let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let (senders, receivers): (Vec<_>, Vec<_>) = files.iter().map(|_| mpsc::channel()).unzip();
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..threads.min(files.len()) {
            scope.spawn(|| {
                let jobs =
                    std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < files.len());
                jobs.map(|index| senders[index].send(check_file(&files[index], effort))).all(|sent| sent.is_ok())
            });
        }
        receivers.into_iter().filter_map(|receiver| receiver.recv().ok()).try_for_each(&mut each)
    })
}

impl Arguments {
    /// Returns the exit status.
    pub fn run(&self) -> u8 {
        self.examine().unwrap_or_else(|error| {
            let _ = writeln!(io::stderr(), "error: {error}");
            2
        })
    }

    fn examine(&self) -> Result<u8, Box<dyn std::error::Error>> {
        let mut files = self.paths.iter().map(|path| certificates_at(path)).collect::<Result<Vec<_>, _>>()?.concat();
        let picks = |pattern: &String, file: &PathBuf| {
            selects(pattern, &file.file_stem().unwrap_or_default().to_string_lossy())
        };
        if let Some(pattern) = self.only.iter().find(|pattern| !files.iter().any(|file| picks(pattern, file))) {
            return Err(format!("--only {pattern} selects nothing").into());
        }
        files.retain(|file| self.only.is_empty() || self.only.iter().any(|pattern| picks(pattern, file)));
        let (mut out, mut counts) = (io::stdout(), [0; 4]);
        check_all(
            &files,
            if self.full { Effort::Full } else { Effort::Bounded },
            self.threads.map(usize::from),
            |examination| {
                counts[examination.status as usize] += 1;
                if self.json {
                    return writeln!(out, "{}", crate::certificate::json(&examination));
                }
                writeln!(out, "{:9} {}", examination.status, examination.id)?;
                // With many certificates the definitions would drown the statements.
                let definitions = examination.definitions.lines().filter(|_| files.len() == 1);
                let lines = definitions
                    .chain(examination.statement.as_deref())
                    .chain(examination.reasons.iter().map(String::as_str));
                lines
                    .into_iter()
                    .try_for_each(|line| writeln!(out, "          {}", line.replace(char::is_control, " ")))
            },
        )?;
        if !self.json {
            writeln!(
                out,
                "{} checked, {} sampled, {} unchecked, {} rejected",
                counts[0], counts[1], counts[2], counts[3]
            )?;
        }
        Ok(u8::from(
            counts[Status::Rejected as usize] > 0 || (self.strict && counts[Status::Checked as usize] < files.len()),
        ))
    }
}

/// The program `everycase-check`.
pub fn main() -> std::process::ExitCode {
    sigpipe::reset();
    <Arguments as clap::Parser>::parse().run().into()
}
