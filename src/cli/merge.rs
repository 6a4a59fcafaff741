//! `everycase merge`, and the receipts by which it knows that every shard of a round has done its share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::load::Selection;
use super::options::Resources;
use super::verify::{Run, Style};
use super::{Ending, Exit, remark};
use crate::budget::Halt;
use crate::certificate::json;
use crate::check::command::files_in;
use crate::job::{Share, write_atomically};
use crate::lang::source::Diagnostic;
use crate::lang::tree::Program;
use crate::search::verdict::Outcome;

/// Join what `verify --shard I/N` left in the same --out, and report as `verify` would
#[derive(clap::Args)]
#[command(
    after_help = "Exit status 4 means that another round of shards is needed.\n\nExample:\n  everycase merge conjecture.claims --out shared/run"
)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Print one JSON object for each claim
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    resources: Resources,
}

/// Says that one shard has done its share of the round. Its work is in checkpoints, keyed by question.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Receipt {
    format: u32,
    /// Stands for the claims and their bounds.
    run: String,
    shard: u64,
    of: u64,
}

fn folder(resources: &Resources) -> PathBuf {
    resources.out.join("shards")
}

fn fingerprint(selection: &Selection, programs: &[Program]) -> String {
    let claims: Vec<_> =
        programs.iter().map(|program| (program.source(), &program.sequences, selection.reach(program))).collect();
    blake3::hash(format!("{claims:?}").as_bytes()).to_string()
}

/// Shards that each ran to a time limit of their own would not agree on a range.
pub fn require_bounds(selection: &Selection, programs: &[Program]) -> Result<(), Diagnostic> {
    let is_boundless = |program: &&Program| {
        program.statement.is_open() && selection.upto.is_none() && program.statement.upto.is_none()
    };
    let unproved = |program: &&Program| {
        crate::proof::recurrence::order_bound(program, &crate::budget::Budget::unlimited()).is_none()
    };
    match programs.iter().filter(is_boundless).find(|program| {
        unproved(program)
            && program.statement.form != crate::lang::tree::Form::Claim(crate::lang::tree::Expectation::Refuted)
    }) {
        Some(program) => Err(program
            .statement
            .span
            .error("an open claim needs a bound to be shared among shards: give it `upto`, or pass --upto")),
        None => Ok(()),
    }
}

impl Receipt {
    /// Does one shard's share of the work that is ready.
    pub fn work(run: &mut Run, programs: &[Program], shard: u64, of: u64) -> Ending {
        require_bounds(run.selection, programs)?;
        let path = folder(run.resources).join(format!("{shard}-of-{of}.json"));
        let mut interrupted = None;
        run.decide_all(programs, |_, decided| {
            if let Outcome::Undecided { halt: halt @ (Halt::Stopped | Halt::Time), .. } = decided.outcome {
                interrupted = Some(halt);
            }
            Ok(())
        })?;
        run.verifier.driver.save()?;
        if let Some(halt) = interrupted {
            remark(format!("shard {shard}/{of}: {halt}; the same command carries on"));
            return Ok(Exit::Undecided);
        }
        write_atomically(&path, &json(&Self { format: 1, run: fingerprint(run.selection, programs), shard, of }))?;
        remark(format!("shard {shard}/{of} has done its share"));
        Ok(Exit::Expected)
    }

    /// The number of shards, if the folder holds one receipt from each and no other.
    fn count(folder: &Path, run: &str) -> Result<u64, String> {
        let mut found: BTreeMap<(u64, u64), PathBuf> = BTreeMap::new();
        for path in files_in(folder, "json").unwrap_or_default() {
            let receipt = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
            let receipt = receipt.filter(|receipt| receipt.format == 1 && (1..=receipt.of).contains(&receipt.shard));
            let Self { run: theirs, shard, of, .. } =
                receipt.ok_or(format!("{} is damaged: run that shard again", path.display()))?;
            if theirs != run {
                return Err(format!(
                    "shard {shard}/{of} is foreign: it ran other claims or bounds. Run it again, or remove {}",
                    path.display()
                ));
            }
            if let Some(earlier) = found.insert((of, shard), path.clone()) {
                return Err(format!(
                    "shard {shard}/{of} is repeated, in {} and {}: remove one",
                    earlier.display(),
                    path.display()
                ));
            }
        }
        let votes = |of: &u64| found.keys().filter(|key| key.0 == *of).count();
        let of = found
            .keys()
            .map(|key| key.0)
            .max_by_key(votes)
            .ok_or(format!("every shard is missing: there is none in {}", folder.display()))?;
        if let Some(((other, shard), path)) = found.iter().find(|(key, _)| key.0 != of) {
            return Err(format!("shard {shard}/{other} is foreign to a run of {of} shards: remove {}", path.display()));
        }
        let missing: Vec<String> = (1..=of)
            .filter(|&shard| !found.contains_key(&(of, shard)))
            .take(20)
            .map(|shard| format!("{shard}/{of}"))
            .collect();
        if missing.is_empty() {
            Ok(of)
        } else {
            Err(format!("missing shard {}: nothing was merged", missing.join(", ")))
        }
    }
}

impl Arguments {
    pub fn run(&self) -> Ending {
        let (programs, receipts) = (self.selection.programs()?, folder(&self.resources));
        let of = Receipt::count(&receipts, &fingerprint(&self.selection, &programs)).map_err(Diagnostic::unplaced)?;
        let (mut run, mut results) = (Run::start(&self.selection, &self.resources, Share::Merge { of })?, Vec::new());
        run.decide_all(&programs, |_, decided| {
            results.push(decided);
            Ok(())
        })?;
        let exit = if run.exit() == Exit::AnotherRound {
            run.verifier.driver.save()?;
            remark("another round of shards is needed");
            Exit::AnotherRound
        } else {
            let style = if self.json { Style::Json } else { Style::Terminal };
            programs.iter().zip(&results).try_for_each(|(program, decided)| style.print(program, decided))?;
            run.finish()?
        };
        if exit != Exit::Undecided {
            std::fs::remove_dir_all(&receipts)
                .map_err(|error| Diagnostic::unplaced(format!("cannot remove {}: {error}", receipts.display())))?;
        }
        Ok(exit)
    }
}
