//! Evidence for the number of seeds that fill a grid. `docs/families/infection.md` specifies it.

use serde::{Deserialize, Serialize};

use super::InfectionQuestion;
use crate::evidence::{Absent, Coverage, Finding, Piece};
use crate::value::Value;

pub type Evidence = Piece<Absent, Proof, Recount>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "form", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Proof {
    /// A seed's perimeter is at most `cell` for each of its cells, and infecting a cell adds at most `step`. That
    /// cannot come to `full`, the perimeter of the whole grid.
    Perimeter { cell: u64, step: i64, full: u64 },
}

/// The record of a search through all `seeds` of the size asked. Its list is empty if none fills the grid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "form", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Recount {
    /// The filling seeds in each of so many equal ranges of ranks; the last may be shorter.
    Ranks {
        seeds: Value,
        lemma: Lemma,
        counts: Vec<u64>,
    },
    /// The filling seeds of the grid cut down to at most 1, 2, 3, ... rows and columns. The last is the whole grid.
    Rectangles { seeds: Value, corners: Vec<Value> },
}

/// What enumeration used for speed. The checker does without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lemma {
    /// A fort is a set that stays healthy though all else is infected, so a filling seed meets every fort.
    Forts,
}

pub fn coverage(_: &InfectionQuestion, finding: &Finding<Evidence>) -> Option<Coverage> {
    finding.evidence.iter().find_map(|piece| match piece {
        Piece::Recount(Recount::Ranks { seeds, .. } | Recount::Rectangles { seeds, .. }) => Some(Coverage {
            count: seeds.clone(),
            noun: "seeds",
        }),
        _ => None,
    })
}
