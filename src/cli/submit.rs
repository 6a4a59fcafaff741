//! `everycase submit`.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use clap::{ValueEnum, value_parser};
use kernel::source::Diagnostic;
use search::job::write_atomically;

use super::load::Selection;
use super::options::Resources;
use super::receipts::{self, require_bounds};
use super::{Ending, Exit, remark};
use crate::slurm::{Jobs, Limits, Submission, is_script, utf8};

/// Run claims on a Slurm cluster: rounds of shards as job arrays, each followed by a merge
#[derive(clap::Args)]
#[command(
    after_help = "Every node must see this program, the claims and --out at the same paths. \
--time, --memory and --threads apply to each job; by default a job uses what Slurm gives it.

Example:
  everycase submit conjecture.claims --shards 64 --out /shared/run -- --cpus-per-task=8 --mem=16G --time=4:00:00"
)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// How many shards to split the work into
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000))]
    shards: u64,
    /// Run at most this many tasks of an array at a time
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    at_once: Option<u64>,
    /// Run every round within one job, with a task for each shard, so as to wait in the queue only once
    #[arg(long, conflicts_with = "at_once")]
    one_job: bool,
    /// End undecided after this many rounds
    #[arg(long, value_name = "N", default_value = "1000", value_parser = value_parser!(u64).range(1..=1_000_000))]
    rounds: u64,
    /// How long before Slurm's time limit a job stops to save, as in 10m [default: a minute, and more with more memory]
    #[arg(long, value_name = "TIME", value_parser = parse_warning)]
    warning: Option<Duration>,
    /// An option for sbatch, as in --sbatch=--partition=long; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Print the script with its sbatch commands; write and queue nothing
    #[arg(long)]
    dry_run: bool,
    /// Have the last merge write one JSON object for each claim
    #[arg(long)]
    json: bool,
    /// More options for sbatch
    #[arg(last = true, value_name = "SBATCH_OPTIONS")]
    passed_on: Vec<String>,
    #[command(flatten)]
    resources: Resources,
}

/// `--comment=two words` is one option, while `-p long --mem=1G` is split as a shell would split it.
fn words(option: &str) -> Result<Vec<String>, String> {
    let has_value = option
        .split(' ')
        .next()
        .is_some_and(|first| first.starts_with("--") && first.contains('='));
    if has_value && !option.contains(" -") {
        return Ok(vec![option.into()]);
    }
    shlex::split(option).ok_or_else(|| format!("--sbatch {option} has an unclosed quote"))
}

fn parse_warning(text: &str) -> Result<Duration, String> {
    let warning = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    let is_sensible = (1..=24 * 3600).contains(&warning.as_secs());
    if is_sensible {
        Ok(warning)
    } else {
        Err("it must be from a second to a day".into())
    }
}

/// Refuses a folder in which the jobs would replace a file that `submit` did not write.
fn require_ours(folder: &Path) -> Result<(), String> {
    let text = |name: &str| std::fs::read_to_string(folder.join(name)).unwrap_or_default();
    // The script is written first, so without it nothing here is ours.
    let has_script = is_script(&text("job.sh"));
    for name in ["job.sh", "round", "status", "verdicts"] {
        let path = folder.join(name);
        let Ok(found) = path.symlink_metadata() else { continue };
        let has_our_form = match name {
            "round" | "status" => text(name).trim_end().bytes().all(|byte| byte.is_ascii_digit()),
            _ => true,
        };
        if !(has_script && found.is_file() && has_our_form) {
            return Err(format!(
                "{} was not written by everycase: move it, or give another --out",
                path.display()
            ));
        }
    }
    Ok(())
}

impl Arguments {
    /// `program` is the file that the jobs are to run.
    pub fn run(&self, program: std::io::Result<std::path::PathBuf>) -> Ending {
        require_bounds(&self.selection, &self.selection.programs()?)?;
        let submission = self.submission(program).map_err(Diagnostic::unplaced)?;
        let script = submission
            .script(Limits::of_clusters(&submission.sbatch))
            .map_err(Diagnostic::unplaced)?;
        if self.dry_run {
            std::io::stdout().write_all(script.as_bytes())?;
            return Ok(Exit::Expected);
        }
        if Command::new("sbatch").arg("--version").output().is_err() {
            return Err(Diagnostic::unplaced("cannot run sbatch: is Slurm installed here?")
                .note("without Slurm, run `verify --shard I/N` for each I, then `merge`"));
        }
        let folder = submission.folder();
        let path = folder.join("job.sh");
        require_ours(&folder).map_err(Diagnostic::unplaced)?;
        // Receipts of an earlier submission would spoil this one's merge. Its saved work stays.
        receipts::clear(&receipts::folder(&self.resources)).map_err(Diagnostic::unplaced)?;
        for earlier in [folder.join("status"), folder.join("verdicts")] {
            let removed = std::fs::remove_file(&earlier);
            if let Some(error) = removed.err().filter(|error| error.kind() != ErrorKind::NotFound) {
                return Err(Diagnostic::unplaced(format!(
                    "cannot remove {}: {error}",
                    earlier.display()
                )));
            }
        }
        write_atomically(&path, &script)?;
        let queued = Command::new("/bin/sh").arg(&path).args(["round", "1"]).status();
        if !queued.is_ok_and(|status| status.success()) {
            return Err(Diagnostic::unplaced("sbatch refused a job, so nothing is queued"));
        }
        remark(format!(
            "the last merge will write `verdicts` and `status` beside the logs, in {}",
            folder.display()
        ));
        Ok(Exit::Expected)
    }

    fn submission(&self, program: std::io::Result<std::path::PathBuf>) -> Result<Submission, String> {
        let Resources {
            out,
            time,
            memory,
            threads,
            scratch,
            checkpoint,
            fresh,
            plain,
            method,
            grace,
        } = &self.resources;
        if *plain {
            return Err("--plain saves no work, so it cannot be shared among shards".into());
        }
        // A requeued task and a later round both depend on saved work.
        if *fresh && out.join("checkpoints").exists() {
            return Err(format!(
                "shards cannot ignore the work saved in {}: give another --out",
                out.display()
            ));
        }
        let lost = |error| format!("cannot tell where this program is running: {error}");
        let directory = std::env::current_dir().map_err(lost)?;
        let program = program.map_err(lost)?;
        let out = directory.join(out);
        let duration = |time| humantime::format_duration(time).to_string();
        let flags = [
            ("out", Some(utf8(&out)?.into())),
            ("upto", self.selection.upto.as_ref().map(ToString::to_string)),
            ("time", time.map(duration)),
            (
                "method",
                method.and_then(|method| Some(method.to_possible_value()?.get_name().into())),
            ),
            ("scratch", scratch.as_deref().map(utf8).transpose()?.map(String::from)),
            ("checkpoint", Some(duration(*checkpoint))),
            ("grace", grace.map(duration)),
        ];
        let flags = flags
            .into_iter()
            .chain(self.selection.only.iter().map(|id| ("only", Some(id.clone()))));
        let mut arguments: Vec<String> = flags
            .filter_map(|(name, value)| Some(format!("--{name}={}", value?)))
            .collect();
        arguments.push("--".into());
        for path in &self.selection.paths {
            arguments.push(utf8(path)?.into());
        }
        let sbatch = self
            .sbatch
            .iter()
            .map(|option| words(option))
            .collect::<Result<Vec<_>, _>>()?
            .concat();
        Ok(Submission {
            directory,
            program,
            out,
            arguments,
            merge_arguments: self.json.then(|| "--json".into()).into_iter().collect(),
            threads: threads.map(usize::from),
            memory: memory.map(|size| size.as_u64()),
            warning: self.warning,
            shards: self.shards,
            jobs: if self.one_job {
                Jobs::One
            } else {
                Jobs::ForEachRound { at_once: self.at_once }
            },
            max_rounds: self.rounds,
            sbatch: [sbatch, self.passed_on.clone()].concat(),
        })
    }
}
