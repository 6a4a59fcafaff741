//! The checker: re-examines a certificate by the plain rules, trusting nothing that it says.

pub mod audit;
mod claim;
pub mod coins;
pub mod command;
mod examiner;
pub mod infection;
mod loops;
pub mod perms;
pub mod sliding;

use std::fmt;
use std::io::Read;
use std::path::Path;

use serde::Serialize;

use crate::budget::Budget;
use crate::certificate::{Certificate, Decision};
use crate::lang::tree::Program;
use audit::{Audit, Fault, Gap};
pub use claim::program;

const MAX_CERTIFICATE_BYTES: u64 = 256 << 20;
/// For redoing searches, in each certificate: about three seconds.
const RECOUNT_STEPS: u64 = 300_000_000;
/// For witnesses, proofs and all else, in each certificate.
const REPLAY_STEPS: u64 = 1_000_000_000;
const MEMORY: u64 = 3 << 30;

/// How much of a search the checker redoes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// What a fixed number of steps allows, and a fresh random sample beyond that.
    Bounded,
    /// All of it, however long that takes.
    Full,
}

/// How far a certificate's verdict has been confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Nothing that the verdict rests on was taken on trust.
    Checked,
    /// Part of some search was redone.
    Sampled,
    /// No part of some piece could be redone.
    Unchecked,
    /// It breaks a rule.
    Rejected,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(["checked", "sampled", "unchecked", "rejected"][*self as usize])
    }
}

/// What the checker found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Examination {
    /// The claim's id, or the file's name if it has none that can be read.
    pub id: String,
    /// The checker's own verdict on the certificate.
    pub status: Status,
    /// What the certificate says, read back from its source.
    pub statement: Option<String>,
    /// The definitions that the statement uses.
    #[serde(skip)]
    pub definitions: String,
    /// The rule broken, or each piece that was not redone in full.
    pub reasons: Vec<String>,
}

pub fn check_file(path: &Path, effort: Effort) -> Examination {
    let (name, mut text) = (path.file_stem().unwrap_or_default().to_string_lossy(), String::new());
    match std::fs::File::open(path).and_then(|file| file.take(MAX_CERTIFICATE_BYTES + 1).read_to_string(&mut text)) {
        Ok(length) if length as u64 > MAX_CERTIFICATE_BYTES => {
            rejected(&name, "it is larger than the limit of 256 MiB".into())
        }
        Ok(_) => check_text(&name, &text, effort),
        Err(error) => rejected(&name, format!("cannot read {}: {error}", path.display())),
    }
}

fn rejected(id: &str, rule: String) -> Examination {
    Examination {
        id: id.into(),
        status: Status::Rejected,
        statement: None,
        definitions: String::new(),
        reasons: vec![rule],
    }
}

pub fn check_text(name: &str, text: &str, effort: Effort) -> Examination {
    let (unlimited, bounded) = (Budget::unlimited(), |steps| Budget::unlimited().with_memory(MEMORY).with_steps(steps));
    let audit = if effort == Effort::Full {
        Audit::new(unlimited.clone(), unlimited)
    } else {
        Audit::new(bounded(REPLAY_STEPS), bounded(RECOUNT_STEPS))
    };
    let examine =
        || Certificate::parse(text).map_or_else(|rule| rejected(name, rule), |certificate| check(&certificate, &audit));
    // A fault of the checker's own must never pass for acceptance, nor hide the other certificates.
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| crate::lang::on_large_stack(examine)));
    outcome.unwrap_or_else(|_| rejected(name, "the checker failed on it, which is a bug".into()))
}

pub fn check(certificate: &Certificate, audit: &Audit) -> Examination {
    let mut examination = rejected(&certificate.id, String::new());
    let outcome = program(certificate).and_then(|program| {
        examination.statement = Some(read_back(certificate, &program));
        examination.definitions = program.prelude.clone();
        claim::examine(certificate, &program, audit)
    });
    let gaps = match outcome {
        Ok(gaps) => gaps,
        Err(Fault::Halted(halt)) => vec![Gap { what: format!("the claim ({halt})"), share: 0.0 }],
        Err(Fault::Rejected(rule)) => return Examination { reasons: vec![rule], ..examination },
    };
    let least = gaps.iter().map(|gap| gap.share).reduce(f64::min);
    let status = least.map_or(Status::Checked, |share| if share > 0.0 { Status::Sampled } else { Status::Unchecked });
    let reason = |Gap { what, share }| match 100.0 * share {
        percent if percent >= 0.01 => format!("redid {:.2}% of {what}", percent.min(99.99)),
        percent if percent > 0.0 => format!("redid under 0.01% of {what}"),
        _ => format!("could not redo {what}"),
    };
    Examination { status, reasons: gaps.into_iter().map(reason).collect(), ..examination }
}

fn read_back(certificate: &Certificate, program: &Program) -> String {
    let range = match (certificate.verdict, &certificate.upto, certificate.counterexample()) {
        (_, _, Some(bindings)) => bindings
            .iter()
            .enumerate()
            .map(|(i, bound)| format!("{} {} = {}", if i == 0 { " at" } else { "," }, bound.name, bound.value))
            .collect(),
        (Decision::Holds | Decision::Vacuous, Some(upto), _) => format!(" up to {upto}"),
        _ => String::new(),
    };
    let data: String =
        certificate.data.iter().map(|(name, terms)| format!(", given {} terms of {name}", terms.len())).collect();
    format!("{}{range}{data}: {}", certificate.verdict, program.statement.body)
}
