//! Certificates of claims that have since been edited into something that cannot be read.
//!
//! With no tree to compare, this goes by words. It moves no file: it has the report leave the certificate out until the
//! claim has been run again.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::time::SystemTime;

use super::remark;
use crate::folder::history::{Bearing, Ending, Run};
use crate::folder::shelf::{Shelf, Stored};
use crate::lang::source::{Diagnostic, uncommented};
use crate::search::verdict::Verdict;

/// A claim, table, definition or system.
#[derive(PartialEq, Eq, Hash)]
struct Item {
    keyword: String,
    name: String,
    /// All of it, without spaces or comments.
    words: String,
}

fn items(text: &str) -> Vec<Item> {
    let text = uncommented(text.trim_start_matches('\u{feff}'));
    let words: Vec<&str> = text.split_whitespace().collect();
    let begins_item = |word: &str| ["claim", "table", "def", "system", "use"].contains(&word);
    let item = |words: &[&str]| {
        let name = words.get(1)?.split(|letter: char| !letter.is_alphanumeric() && !"._-'′".contains(letter)).next()?;
        Some(Item { keyword: words[0].into(), name: name.into(), words: words.concat() })
    };
    words.chunk_by(|_, next| !begins_item(next)).filter_map(item).collect()
}

/// `texts` are those of the files that were read before the error.
pub fn note(folder: &Path, texts: &[String]) -> Result<(), Diagnostic> {
    let written: HashSet<Item> = texts.iter().flat_map(|text| items(text)).collect();
    let heads: HashSet<_> = written.iter().map(|item| (&item.keyword, &item.name)).collect();
    let is_edited = |item: &Item| heads.contains(&(&item.keyword, &item.name)) && !written.contains(item);
    let statements = written.iter().filter(|item| item.keyword == "claim" || item.keyword == "table");
    let shelf = Shelf::open(folder);
    let mut run = Run::since(SystemTime::now());
    for id in BTreeSet::from_iter(statements.map(|item| &item.name)) {
        let Some(stored) = Stored::read(&shelf.path(id)) else { continue };
        if items(&stored.certificate.source).iter().any(is_edited) {
            remark(format!("{id}: {} is of an earlier wording, and reports will leave it out", stored.path.display()));
            let stored = Some(Bearing::Outdated);
            run.claims.push(Ending { id: id.clone(), verdict: Verdict::Error, seconds: 0.0, stored });
        }
    }
    if run.claims.is_empty() { Ok(()) } else { run.append_to(folder) }
}
