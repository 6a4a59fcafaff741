//! Evidence about sliding puzzles. `docs/families/sliding.md` specifies it.
//!
//! Moves are words over `U`, `L`, `R` and `D`, the directions in which the blank goes. Under the metric "multi", a run
//! of one letter is one move.

use serde::{Deserialize, Serialize};

use super::SlidingQuestion;
use crate::evidence::{Coverage, Finding, Piece};
use crate::value::Value;

pub type Evidence = Piece<Witness, Proof, Recount>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "form", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Witness {
    /// A walk from the first board to the second.
    Moves { moves: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "form", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Proof {
    /// For each cell, `0` or `1`: the parity of the inversions on every reachable board whose blank is there.
    Parity { by_blank: String },
    /// Walks from the solved board that each cycle three tiles. Together they give every even permutation.
    ThreeCycles { walks: Vec<String> },
    /// The board is one row or column, so its tiles keep their order.
    Line {},
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "form", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Recount {
    /// A breadth-first search met so many boards, in the layers that the answer lists.
    Layers { boards: u64 },
    /// No walk has fewer moves, by a search that drops a board once it is surely too far from the end.
    TaxicabSearch { moves: usize },
}

pub fn coverage(question: &SlidingQuestion, finding: &Finding<Evidence>) -> Option<Coverage> {
    let count = match (question, finding.evidence.first()?) {
        (SlidingQuestion::Reachable { .. }, _) => finding.answer.clone(),
        (_, Piece::Recount(Recount::Layers { boards })) => Value::from(*boards),
        _ => return None,
    };
    Some(Coverage { count, noun: "boards" })
}
