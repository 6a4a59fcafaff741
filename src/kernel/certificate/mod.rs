//! The certificate file format. `docs/certificates.md` specifies it.

mod writing;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::evidence::cases::{
    Bound, ClaimEvidence, ClaimProof, ClaimWitness, LoopEvidence, LoopProof, Refutation, SystemProof, SystemQuestion,
    first_format,
};
use crate::evidence::{Piece, json};
use crate::library::infection::InfectionQuestion;
use crate::library::perms::PermsQuestion;
use crate::library::{Exhibit, coins};
use crate::value::Value;
use crate::value::spool::{Digest, Lines, Proofs};

/// The latest version of the format. Each has all that the one before it has.
pub const FORMAT: u64 = 2;

/// The evidence of a loop that is longer than this has a side file.
const MAX_INLINE_BYTES: usize = 1 << 20;

/// What a finished run found out about a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Proved,
    Holds,
    Refuted,
    Vacuous,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(["proved", "holds", "refuted", "vacuous"][*self as usize])
    }
}

/// Who answered the big questions. The plain rules leave no evidence, as the checker has them too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Search {
    #[default]
    Engines,
    Plain,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Certificate {
    pub format: u64,
    pub tool: String,
    pub id: String,
    /// A claims file with this one statement and all that it uses.
    pub source: String,
    /// The b-file terms read, as pairs of an index and a term.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub data: BTreeMap<String, Vec<(Value, Value)>>,
    /// The graph6 files that it names, each of which is a side file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Digest>,
    /// The contents of those of them that are at hand.
    #[serde(skip)]
    pub attached: Vec<Arc<Lines>>,
    /// Those of its refutations and tables that are at hand.
    #[serde(skip)]
    pub proofs: Proofs,
    pub verdict: Decision,
    pub upto: Option<Value>,
    /// `None` if a solver has settled them without counting.
    pub cases: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<Vec<Vec<String>>>,
    /// Probable primes that were taken to be prime.
    pub assumes: Vec<Value>,
    pub search: Search,
    pub evidence: Vec<ClaimEvidence>,
    pub answers: Vec<Exhibit>,
    /// The side files of further answers. One that is taken in moves to `answers`, until the certificate is written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answer_files: Vec<Digest>,
}

impl Certificate {
    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        let text = text.trim_start_matches('\u{feff}');
        let malformed = |error| format!("malformed: {error}");
        let format = serde_json::from_str::<Version>(text).map_err(malformed)?.format;
        if !(1..=FORMAT).contains(&format) {
            return Err(format!(
                "unknown format version {format}: this release reads versions 1 to {FORMAT}"
            ));
        }
        let certificate: Self = serde_json::from_str(text).map_err(malformed)?;
        match certificate.least_format() {
            least if least == format => Ok(certificate),
            least => Err(format!("malformed: it is in format version {least}, and says {format}")),
        }
    }

    /// A certificate is in the first format that can express it, so that as many checkers as possible can read it.
    pub fn least_format(&self) -> u64 {
        let of_answer = |exhibit: &Exhibit| match exhibit {
            Exhibit::Loop { finding, .. } => finding.evidence.iter().map(first_format).fold(1, u64::max),
            Exhibit::System {
                question: SystemQuestion::Game { .. },
                ..
            } => 2,
            Exhibit::Sliding { question, .. } if !question.first_board().metric.is_single() => 2,
            Exhibit::Infection {
                question: InfectionQuestion::Filling { grid, .. },
                ..
            } if !(2..=3).contains(&grid.sides.len()) || !grid.rule.is_standard() => 2,
            Exhibit::Perms {
                question: PermsQuestion::Avoiders { patterns, .. },
                ..
            } if patterns.iter().any(|pattern| !pattern.glued.is_empty()) => 2,
            Exhibit::Coins { question, finding } => coins::evidence::first_format(question, finding),
            _ => 1,
        };
        let has_side_files = !self.files.is_empty() || !self.answer_files.is_empty();
        let is_countable = self.cases.as_ref().is_some_and(|cases| *cases <= u64::MAX.into());
        let has_lasso = self
            .counterexample()
            .into_iter()
            .flatten()
            .any(|bound| bound.cycle.is_some());
        let of_fields = if !is_countable || has_side_files || has_lasso || self.period().is_some() {
            2
        } else {
            1
        };
        self.answers.iter().map(of_answer).fold(of_fields, u64::max)
    }

    pub fn counterexample(&self) -> Option<&[Bound]> {
        self.evidence.iter().find_map(|piece| {
            if let Piece::Witness(ClaimWitness::Counterexample { bindings }) = piece {
                Some(&bindings[..])
            } else {
                None
            }
        })
    }

    /// That of an open claim's truth, if it is proved by one.
    pub fn period(&self) -> Option<u64> {
        self.evidence.iter().find_map(|piece| {
            if let Piece::Proof(ClaimProof::Period { period, .. }) = piece {
                Some(*period)
            } else {
                None
            }
        })
    }

    fn pieces_of_loops(&self) -> impl Iterator<Item = &LoopEvidence> {
        self.answers.iter().flat_map(|exhibit| match exhibit {
            Exhibit::Loop { finding, .. } => &finding.evidence[..],
            _ => &[],
        })
    }

    pub fn refutations(&self) -> impl Iterator<Item = &Refutation> {
        self.pieces_of_loops().filter_map(|piece| match piece {
            Piece::Proof(
                LoopProof::Refutation(refutation) | LoopProof::Emptiness(refutation) | LoopProof::Safety(refutation),
            ) => Some(refutation),
            Piece::Witness(_) | Piece::Recount(_) => None,
        })
    }

    /// The side files of its refutations and its tables of outcomes.
    pub fn proof_files(&self) -> impl Iterator<Item = &Digest> {
        let pieces = self.answers.iter().flat_map(|exhibit| {
            if let Exhibit::System { finding, .. } = exhibit {
                &finding.evidence[..]
            } else {
                &[]
            }
        });
        let tables = pieces.filter_map(|piece| {
            if let Piece::Proof(SystemProof::Table { file, .. }) = piece {
                Some(file)
            } else {
                None
            }
        });
        self.refutations().map(|refutation| &refutation.proof).chain(tables)
    }
}

/// The contents of an answer's side file, if it is to have one.
pub fn apart(answer: &Exhibit) -> Option<(Digest, String)> {
    let text = matches!(answer, Exhibit::Loop { .. }).then(|| json(answer))?;
    (text.len() > MAX_INLINE_BYTES).then(|| (Digest::of(blake3::Hasher::new().update(text.as_bytes())), text))
}
