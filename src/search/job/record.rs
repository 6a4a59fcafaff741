//! What is saved about one question, apart from an engine's own state.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::store::unknown_format;

pub const RECORD_FORMAT: u32 = 1;
/// Begins the question under which a claim keeps the list of its own questions.
pub const CLAIM: &str = "claim ";

/// Records only ever grow: two of the same question join into one that has all the work of both.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// As text, which takes a tenth of the memory of a tree.
    pub answer: Option<Box<RawValue>>,
    /// The results of finished chunks, by round and number.
    pub rounds: BTreeMap<String, BTreeMap<u64, serde_json::Value>>,
    /// In a claim's own record, the stems of the questions that any run of it has met. No other claim may clear them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub met: BTreeSet<String>,
    /// Those of them on which no work had been saved before. They go when the claim is settled.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub begun: BTreeSet<String>,
    /// A later run could take the claim further, so its work stays until the user clears it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_kept: bool,
    /// In format 1, a merge under `--fresh` may have left it for the next round, so that it is that run's own work.
    #[serde(default, skip_serializing)]
    pub between_fresh_rounds: bool,
    #[serde(skip)]
    pub unsaved: bool,
    #[serde(skip)]
    pub from_disk: bool,
}

impl Record {
    pub fn read(format: u32, input: &mut dyn Read) -> io::Result<Self> {
        if format == RECORD_FORMAT {
            Ok(serde_json::from_reader(input)?)
        } else {
            Err(unknown_format(format))
        }
    }

    /// Takes in what another record has and this one lacks.
    pub fn join(&mut self, other: Self) {
        self.met.extend(other.met);
        self.begun.extend(other.begun);
        self.is_kept |= other.is_kept;
        self.answer = self.answer.take().or(other.answer);
        for (round, chunks) in other.rounds {
            let own = self.rounds.entry(round).or_default();
            for (chunk, result) in chunks {
                own.entry(chunk).or_insert(result);
            }
        }
        if self.answer.is_some() {
            self.rounds.clear();
        }
    }
}

/// What becomes of the work on a claim that has its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// No run can add to the verdict.
    Settled,
    /// A later run could go further, and would use this work.
    Kept,
    /// A later run could go further, but this work is not worth a file.
    Trifling,
}
