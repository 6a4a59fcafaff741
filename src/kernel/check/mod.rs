//! The checker: re-examines a certificate by the plain rules, trusting nothing that it says.

mod all_n;
mod claim;
mod counterexample;
pub mod encoding;
mod examiner;
pub mod horizon;
mod lasso;
mod loops;
pub mod lrat;
mod oracle;
pub mod periodicity;
pub mod portions;
mod pruning;
mod recount;
pub mod recurrence;
mod sampling;
mod sequences;
pub mod solved;
mod systems;
pub mod table;

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use claim::{Assessment, Counts};
pub use claim::{Confirmed, program};
pub use counterexample::replay;
use serde::Serialize;

use crate::budget::Budget;
use crate::certificate::{Certificate, Decision};
use crate::evidence::{Audit, Fault, Gap, Redone};
use crate::side_files::folder_beside;
use crate::tree::Program;

pub const MAX_CERTIFICATE_BYTES: u64 = 256 << 20;
/// The budget of one certificate. It is in steps, so that a status does not depend on the machine.
const STEPS: u64 = 1_000_000_000;
/// The part of that which may go on redoing searches in full.
const RECOUNT_STEPS: u64 = 300_000_000;
/// For work whose steps are slower than they are reckoned to be.
const TIME: Duration = Duration::from_secs(30);
const MAX_REASONS: usize = 12;
const MEMORY: u64 = 3 << 30;

/// How much of a search the checker redoes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// What a fixed number of steps allows, and a fresh random sample beyond that.
    Bounded,
    /// All of it, however long that takes.
    Full,
}

impl Effort {
    /// The budget of one certificate, whose time has not begun.
    #[doc(hidden)]
    pub fn budget(self) -> Budget {
        match self {
            Self::Bounded => Budget::unlimited().with_memory(MEMORY).with_steps(STEPS),
            Self::Full => Budget::unlimited().with_steps(u64::MAX),
        }
    }

    /// How much of such a budget has been spent, in words.
    #[doc(hidden)]
    pub fn spent(self, budget: &Budget) -> String {
        match self {
            Self::Bounded => format!("{}% of its steps", 100 * (STEPS - budget.steps_left()) / STEPS),
            Self::Full => format!("{} million steps", (u64::MAX - budget.steps_left()) / 1_000_000),
        }
    }

    fn audit(self, budget: &Budget) -> Audit {
        match self {
            Self::Bounded => {
                let whole = budget.within(TIME);
                Audit::new(whole.clone(), whole.with_steps(RECOUNT_STEPS))
            }
            Self::Full => Audit::new(budget.clone(), budget.clone()),
        }
    }
}

/// How far a certificate's verdict has been confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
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

impl Status {
    /// From best to worst.
    pub const ALL: [Self; 4] = [Self::Checked, Self::Sampled, Self::Unchecked, Self::Rejected];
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
    /// Each definition that has the name of a built-in, and so changes what the statement seems to say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hiding: Vec<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub confirmed: Confirmed,
    /// Whether [`Effort::Full`] would close any of its gaps.
    #[doc(hidden)]
    #[serde(skip)]
    pub is_unfinished: bool,
    #[doc(hidden)]
    #[serde(skip)]
    pub asserts_nothing: bool,
    #[doc(hidden)]
    #[serde(skip)]
    pub may_not_be_first: bool,
}

/// The text of the certificate in a file, or else its rejection.
pub fn read(path: &Path) -> Result<String, Box<Examination>> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut text = String::new();
    match std::fs::File::open(path).and_then(|file| file.take(MAX_CERTIFICATE_BYTES + 1).read_to_string(&mut text)) {
        Ok(length) if length as u64 > MAX_CERTIFICATE_BYTES => {
            Err(rejected(&name, "it is larger than the limit of 256 MiB".into()).into())
        }
        Ok(_) => Ok(text),
        Err(error) => Err(rejected(&name, format!("it cannot be read: {error}")).into()),
    }
}

pub fn check_file(path: &Path, effort: Effort, budget: &Budget) -> Examination {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    read(path).map_or_else(
        |rejection| *rejection,
        |text| check_text(&name, &text, Some(&folder_beside(path)), effort, budget),
    )
}

fn rejected(id: &str, rule: String) -> Examination {
    Examination {
        id: id.into(),
        status: Status::Rejected,
        statement: None,
        definitions: String::new(),
        reasons: vec![rule],
        hiding: Vec::new(),
        confirmed: Confirmed::Nothing,
        is_unfinished: false,
        asserts_nothing: false,
        may_not_be_first: false,
    }
}

/// Without a folder for its side files, they are missing.
pub fn check_text(name: &str, text: &str, side_files: Option<&Path>, effort: Effort, budget: &Budget) -> Examination {
    let audit = effort.audit(budget);
    let examine = || match Certificate::open(text, side_files, &audit.replay) {
        Ok(certificate) => check(&certificate, &audit),
        Err(Fault::Rejected(rule)) => rejected(name, rule),
        Err(Fault::Halted(halt)) => Examination {
            status: Status::Unchecked,
            is_unfinished: true,
            ..rejected(name, format!("its side files were not read ({halt})"))
        },
    };
    guarded(name, examine).unwrap_or_else(|rejection| *rejection)
}

/// A fault of the checker's own must never pass for acceptance, nor hide the other certificates.
fn guarded<T: Send>(name: &str, examine: impl FnOnce() -> T + Send) -> Result<T, Box<Examination>> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| crate::eval::on_large_stack(examine)));
    outcome.map_err(|_| rejected(name, "the checker failed on it, which is a bug".into()).into())
}

pub fn check(certificate: &Certificate, audit: &Audit) -> Examination {
    assert!(audit.divider.is_whole(), "a portion has no status of its own");
    assess(certificate, audit).0
}

fn assess(certificate: &Certificate, audit: &Audit) -> (Examination, Option<Counts>) {
    let mut examination = rejected(&certificate.id, String::new());
    let outcome = program(certificate).and_then(|program| {
        examination.statement = Some(read_back(certificate, &program));
        examination.definitions = program.quoted.prelude.clone();
        examination.hiding = program.hiding.clone();
        claim::examine(certificate, &program, audit)
    });
    let Assessment {
        mut gaps,
        confirmed,
        asserts_nothing,
        may_not_be_first,
        counts,
    } = match outcome {
        Ok(assessment) => assessment,
        Err(Fault::Halted(halt)) => {
            let gap = Gap {
                what: format!("the claim ({halt})"),
                redone: Redone::Nothing,
            };
            Assessment::with(vec![gap])
        }
        Err(Fault::Rejected(rule)) => {
            examination.reasons = vec![rule];
            return (examination, None);
        }
    };
    let is_begun = |gap: &Gap| !matches!(gap.redone, Redone::Nothing | Redone::Never);
    gaps.sort_by_key(is_begun);
    let status = match gaps.first() {
        None => Status::Checked,
        Some(gap) if is_begun(gap) => Status::Sampled,
        Some(_) => Status::Unchecked,
    };
    let mut reasons: Vec<String> = gaps.iter().take(MAX_REASONS).map(Gap::to_string).collect();
    if gaps.len() > MAX_REASONS {
        reasons.push(format!(
            "{} more pieces were not redone in full",
            gaps.len() - MAX_REASONS
        ));
    }
    if asserts_nothing {
        reasons.push("it is vacuously true: its innermost assertion is never reached".into());
    }
    let is_unfinished = gaps.iter().any(|gap| gap.redone != Redone::Never);
    let examination = Examination {
        status,
        reasons,
        confirmed,
        is_unfinished,
        asserts_nothing,
        may_not_be_first,
        ..examination
    };
    (examination, counts)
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
    let data: String = program
        .sequences
        .iter()
        .map(|(name, terms)| format!(", given {} terms of {name}", terms.len()))
        .chain(
            certificate
                .files
                .iter()
                .map(|(name, digest)| format!(", given the graphs of {name} (blake3 {:.16})", digest.blake3)),
        )
        .collect();
    format!("{}{range}{data}: {}", certificate.verdict, program.statement.body)
}
