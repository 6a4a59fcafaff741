//! Sliding puzzles.

mod board;
mod builtins;
mod check;
pub mod evidence;
pub mod guide;
mod layers;
mod question;
pub mod rules;
mod shortest;
mod space;
pub mod walks;

pub use board::{Board, Metric};
pub use check::replay;
pub use question::SlidingQuestion;

use super::Topic;
use crate::evidence::{Audit, Coverage, Family, Fault, Finding};
use crate::value::{Host, Res};

pub const TOPIC: Topic = Topic {
    name: "States",
    builtins: &[builtins::BUILTINS],
    definitions: "",
};

impl Family for SlidingQuestion {
    type Evidence = evidence::Evidence;

    fn answer_plainly(&self, host: &mut dyn Host) -> Res {
        space::answer_plainly(self, host)
    }

    fn examine(&self, finding: &Finding<Self::Evidence>, audit: &Audit) -> Result<(), Fault> {
        check::examine(self, finding, audit)
    }

    fn coverage(&self, finding: &Finding<Self::Evidence>) -> Option<Coverage> {
        evidence::coverage(self, finding)
    }
}
