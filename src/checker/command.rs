//! The command `everycase check`, which is all of `everycase-check`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use kernel::check::{Effort, Examination, Status, check_file};
use kernel::resolve::quotation::hiding_line;

use super::files::{certificates_at, id_of, selects};

/// Re-examine certificates by the plain rules, trusting nothing that they say
#[derive(Debug, clap::Parser)]
#[command(
    version,
    after_help = "The exit status is 0 if every certificate is checked, 1 if one is rejected, and otherwise 3.\n\nExample:\n  everycase check results"
)]
pub struct Arguments {
    /// Certificates, or folders of them
    #[arg(default_value = "results")]
    paths: Vec<PathBuf>,
    /// Redo every recount completely, however long it takes
    #[arg(long)]
    full: bool,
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

/// Examines files on several threads, and hands over the results in order. Progress goes to stderr.
pub fn check_all<E>(
    files: &[PathBuf],
    effort: Effort,
    threads: Option<usize>,
    mut each: impl FnMut(&PathBuf, Examination) -> Result<(), E>,
) -> Result<(), E> {
    let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let (senders, receivers): (Vec<_>, Vec<_>) = files.iter().map(|_| mpsc::channel()).unzip();
    let budgets: Vec<_> = files.iter().map(|_| effort.budget()).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        loop {
            let index = next.fetch_add(1, Relaxed);
            if index >= files.len()
                || senders[index]
                    .send(check_file(&files[index], effort, &budgets[index]))
                    .is_err()
            {
                return;
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..threads.min(files.len()) {
            scope.spawn(work);
        }
        for ((file, budget), receiver) in files.iter().zip(&budgets).zip(receivers) {
            let started = Instant::now();
            // The pauses grow, so that a night's log stays short.
            let pause = || (started.elapsed() / 2).clamp(Duration::from_secs(3), Duration::from_secs(300));
            loop {
                match receiver.recv_timeout(pause()) {
                    Ok(examination) => break each(file, examination)?,
                    Err(RecvTimeoutError::Timeout) => {
                        say(&format!("checking {}: {}", id_of(file), effort.spent(budget)))
                    }
                    Err(RecvTimeoutError::Disconnected) => unreachable!("the senders outlive this loop"),
                }
            }
        }
        Ok(())
    })
}

/// A log that is full must not end the work.
fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

impl Arguments {
    /// Returns the exit status. `program` is the words that ran this command.
    pub fn run(&self, program: &str) -> u8 {
        self.examine(program).unwrap_or_else(|error| {
            say(&format!("error: {error}"));
            2
        })
    }

    fn files(&self) -> Result<Vec<PathBuf>, String> {
        let mut files = Vec::new();
        for path in &self.paths {
            let found = certificates_at(path, say)?;
            if found.is_empty() {
                return Err(format!("there are no certificates in {}", path.display()));
            }
            files.extend(found);
        }
        if let Some(pattern) = self
            .only
            .iter()
            .find(|pattern| !files.iter().any(|file| selects(pattern, &id_of(file))))
        {
            return Err(format!("--only {pattern} selects nothing"));
        }
        files.retain(|file| self.only.is_empty() || self.only.iter().any(|pattern| selects(pattern, &id_of(file))));
        Ok(files)
    }

    fn examine(&self, program: &str) -> Result<u8, Box<dyn std::error::Error>> {
        let files = self.files()?;
        let effort = if self.full { Effort::Full } else { Effort::Bounded };
        let mut statuses = Vec::new();
        let mut unfinished = Vec::new();
        check_all(&files, effort, self.threads.map(usize::from), |file, examination| {
            statuses.push(examination.status);
            if examination.is_unfinished && !self.full {
                unfinished.push(file.to_string_lossy().into_owned());
            }
            if self.json {
                return writeln!(io::stdout(), "{}", kernel::evidence::json(&examination));
            }
            // With many certificates, all their definitions would drown the statements.
            let definitions = if files.len() == 1 { &examination.definitions } else { "" };
            print(&examination, definitions)
        })?;
        let count = |status| statuses.iter().filter(|&&found| found == status).count();
        if !self.json {
            let all = [Status::Checked, Status::Sampled, Status::Unchecked, Status::Rejected];
            writeln!(
                io::stdout(),
                "{}",
                all.map(|status| format!("{} {status}", count(status))).join(", ")
            )?;
        }
        if !unfinished.is_empty() {
            let paths = shlex::try_join(unfinished.iter().map(String::as_str))?;
            say(&format!(
                "to redo the rest, however long it takes: {program} --full {paths}"
            ));
        }
        Ok(match (count(Status::Rejected), count(Status::Checked)) {
            (1.., _) => 1,
            (0, checked) if checked < files.len() => 3,
            (0, _) => 0,
        })
    }
}

fn print(examination: &Examination, definitions: &str) -> io::Result<()> {
    let mut lines: Vec<String> = definitions.lines().map(String::from).collect();
    lines.extend(examination.statement.clone());
    lines.extend(examination.hiding.iter().map(|definition| hiding_line(definition)));
    lines.extend(examination.reasons.iter().cloned());
    let mut out = io::stdout().lock();
    writeln!(
        out,
        "{:9} {}",
        examination.status,
        examination.id.replace(char::is_control, " ")
    )?;
    lines
        .iter()
        .try_for_each(|line| writeln!(out, "          {}", line.replace(char::is_control, " ")))
}

/// The program `everycase-check`.
pub fn main() -> std::process::ExitCode {
    sigpipe::reset();
    <Arguments as clap::Parser>::parse().run("everycase-check").into()
}
