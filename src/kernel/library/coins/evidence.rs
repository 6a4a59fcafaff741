//! Evidence about coins. `docs/families/coins.md` specifies it.

use serde::{Deserialize, Serialize};

use super::{CoinKind, CoinsQuestion};
use crate::evidence::{Coverage, Finding, Piece};

pub type Evidence = Piece<Witness, Proof, Recount>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "form", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Witness {
    /// An adaptive strategy. The root comes first, and every node before its branches.
    Tree { nodes: Vec<Node> },
    /// An oblivious strategy: for each suspect, a letter `L`, `R` or `-` (off the scale) for each weighing.
    Schedule { itineraries: Vec<String> },
}

/// A weighing, as the number of coins of each class on each pan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Node {
    pub left: Vec<u64>,
    pub right: Vec<u64>,
    /// By outcome. There is no branch where at most one answer is left.
    pub next: [Option<usize>; 3],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "form", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Proof {
    /// Two hypotheses with different answers give the same outcomes whatever is weighed.
    InseparablePair {},
    /// Coins that may follow these words cannot take more outcome words than the words can produce.
    CountingBound { words: Vec<CoinKind> },
    /// Every weighing in one of these positions has an outcome that leads to a lost position.
    LostPositions { lemma: Lemma, positions: Vec<Loss> },
    /// Weights for outcome words, by the set of weighings that tilt. Oblivious suspects must share out the total.
    PackingBound { weights: Vec<u32> },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lemma {
    /// A position is no easier with more suspects, fewer coins in all, or fewer weighings.
    Domination,
}

/// So many weighings are too few for this number of coins in each class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Loss {
    pub coins: Vec<u64>,
    pub weighings: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "form", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Recount {
    /// The strategies were counted by classes of coins.
    StrategiesByClass {},
    /// Every schedule for this many suspects was tried.
    NoSchedule { coins: u64 },
}

pub fn coverage(question: &CoinsQuestion, finding: &Finding<Evidence>) -> Option<Coverage> {
    if matches!(question, CoinsQuestion::Strategies { .. }) {
        return Some(Coverage {
            count: finding.answer.clone(),
            noun: "strategies",
        });
    }
    finding.evidence.iter().find_map(|piece| match piece {
        Piece::Proof(Proof::LostPositions { positions, .. }) => Some(Coverage {
            count: positions.len().into(),
            noun: "lost positions",
        }),
        _ => None,
    })
}
