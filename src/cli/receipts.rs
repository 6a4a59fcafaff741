//! The receipts by which `merge` knows that every shard of a round has done its share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kernel::budget::{Budget, Halt};
use kernel::evidence::json;
use kernel::source::Diagnostic;
use kernel::tree::{Expectation, Form, Program};
use search::heaps::horizon;
use search::job::write_atomically;
use search::verdict::Reach;
use serde::{Deserialize, Serialize};

use super::load::Selection;
use super::options::Resources;
use crate::checker::files::files_in;
use crate::run::setbacks::GivenUp;

/// Says that one shard has done its share of the round. Its work is in checkpoints, keyed by question.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Receipt {
    format: u32,
    /// Stands for the claims and their bounds.
    run: String,
    shard: u64,
    of: u64,
    #[serde(default, skip_serializing_if = "GivenUp::is_empty")]
    given_up: GivenUp,
}

pub fn folder(resources: &Resources) -> PathBuf {
    resources.out.join("shards")
}

pub fn fingerprint(selection: &Selection, programs: &[Program]) -> String {
    let claims: Vec<_> = programs
        .iter()
        .map(|program| (program.written.source(), &program.sequences, selection.reach(program)))
        .collect();
    let graph_files = programs.iter().flat_map(|program| program.graph_files.values());
    let hashes = String::from_iter(graph_files.map(|lines| lines.digest.blake3.as_str()));
    blake3::hash(format!("{claims:?}{hashes}").as_bytes()).to_string()
}

/// Shards that each ran to a time limit of their own would not agree on a range.
pub fn require_bounds(selection: &Selection, programs: &[Program]) -> Result<(), Diagnostic> {
    let never_ends = |program: &&Program| {
        program.statement.is_open()
            && matches!(selection.reach(program), Reach::Onward)
            && program.statement.form != Form::Claim(Expectation::Refuted)
            && horizon(program, &Budget::unlimited()).is_none()
    };
    match programs.iter().find(never_ends) {
        Some(program) => Err(program
            .statement
            .span
            .error("an open claim needs a bound to be shared among shards: give it `upto`, or pass --upto")),
        None => Ok(()),
    }
}

pub fn write(resources: &Resources, run: String, shard: u64, of: u64, given_up: GivenUp) -> Result<(), Halt> {
    let path = folder(resources).join(format!("{shard}-of-{of}.json"));
    if path.exists() && read(&path).is_none() {
        return Err(Halt::Io(not_a_receipt(&path)));
    }
    write_atomically(
        &path,
        &json(&Receipt {
            format: 1,
            run,
            shard,
            of,
            given_up,
        }),
    )
}

fn not_a_receipt(path: &Path) -> String {
    format!(
        "{} has a receipt's name but is not one: move it, or give another --out",
        path.display()
    )
}

fn read(path: &Path) -> Option<Receipt> {
    let receipt: Receipt = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    (receipt.format == 1 && (1..=receipt.of).contains(&receipt.shard)).then_some(receipt)
}

/// Whether a file is named `I-of-N.json`.
fn has_receipt_name(path: &Path) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let numbers = path.file_stem().and_then(|stem| stem.to_str()?.split_once("-of-"));
    numbers.is_some_and(|(shard, of)| is_number(shard) && is_number(of))
}

/// Removes the receipts and nothing else, as the folder may be the user's too.
/// The first shard's goes first, which tells a requeued Slurm job that they have been used.
pub fn clear(folder: &Path) -> Result<(), String> {
    let mut paths = files_in(folder, "json").unwrap_or_default();
    paths.retain(|path| has_receipt_name(path));
    if let Some(path) = paths.iter().find(|path| read(path).is_none()) {
        return Err(not_a_receipt(path));
    }
    for path in &paths {
        std::fs::remove_file(path).map_err(|error| format!("cannot remove {}: {error}", path.display()))?;
    }
    if !paths.is_empty() {
        // This fails if anything else is there.
        let _ = std::fs::remove_dir(folder);
    }
    Ok(())
}

/// The number of shards and what they gave up, if the folder holds one receipt from each and no other.
pub fn gather(folder: &Path, run: &str) -> Result<(u64, GivenUp), String> {
    let mut all_given_up = GivenUp::new();
    let mut found: BTreeMap<(u64, u64), PathBuf> = BTreeMap::new();
    for path in files_in(folder, "json").unwrap_or_default() {
        let receipt = read(&path);
        if receipt.is_none() && !has_receipt_name(&path) {
            continue;
        }
        let Receipt {
            run: theirs,
            shard,
            of,
            given_up,
            ..
        } = receipt.ok_or(format!(
            "{} is damaged: remove it, and run that shard again",
            path.display()
        ))?;
        if theirs != run {
            return Err(format!(
                "shard {shard}/{of} is foreign: it ran other claims or bounds. Run it again, or remove {}",
                path.display()
            ));
        }
        all_given_up.extend(given_up);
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
        return Err(format!(
            "shard {shard}/{other} is foreign to a run of {of} shards: remove {}",
            path.display()
        ));
    }
    let missing: Vec<String> = (1..=of)
        .filter(|&shard| !found.contains_key(&(of, shard)))
        .take(20)
        .map(|shard| format!("{shard}/{of}"))
        .collect();
    if missing.is_empty() {
        Ok((of, all_given_up))
    } else {
        Err(format!("missing shard {}: nothing was merged", missing.join(", ")))
    }
}
