//! Evidence about permutations. `docs/families/permutations.md` specifies it.

use serde::{Deserialize, Serialize};

use super::PermsQuestion;
use crate::evidence::{Absent, Coverage, Finding, Piece};
use crate::value::Value;

pub type Evidence = Piece<Absent, Absent, Recount>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "form", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Recount {
    /// The number of avoiders that begin with each sequence of `prefix` entries, in lexicographic order.
    AvoidersByPrefix { prefix: usize, counts: Vec<Value> },
}

pub fn coverage(_: &PermsQuestion, finding: &Finding<Evidence>) -> Option<Coverage> {
    Some(Coverage {
        count: finding.answer.clone(),
        noun: "avoiders",
    })
}
