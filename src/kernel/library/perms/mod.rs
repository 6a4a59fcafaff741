//! Permutations and their patterns.

mod builtins;
mod check;
pub mod evidence;
pub mod patterns;
mod question;
mod statistics;

pub use question::PermsQuestion;

use super::Topic;
use crate::evidence::{Audit, Coverage, Family, Fault, Finding};
use crate::value::{Host, Res};

pub const TOPIC: Topic = Topic {
    name: "Permutations",
    builtins: &[builtins::BUILTINS],
    definitions: include_str!("perms.claims"),
};

impl Family for PermsQuestion {
    type Evidence = evidence::Evidence;

    fn answer_plainly(&self, host: &mut dyn Host) -> Res {
        let Self::Avoiders { length, patterns } = self;
        Ok(patterns::count_avoiders(*length, patterns, host.meter())?.into())
    }

    fn examine(&self, finding: &Finding<Self::Evidence>, audit: &Audit) -> Result<(), Fault> {
        check::examine(self, finding, audit)
    }

    fn coverage(&self, finding: &Finding<Self::Evidence>) -> Option<Coverage> {
        evidence::coverage(self, finding)
    }
}
