//! A certificate with what the checker made of it, put into words.

use std::path::Path;

use serde::Deserialize;

use super::{assumed, counted, grouped};
use crate::certificate::cases::Bound;
use crate::certificate::evidence::Piece;
use crate::certificate::{Certificate, Decision};
use crate::check::{self, Examination, Status};
use crate::lang::source::brief;
use crate::lang::tree::{Expectation, Form, Program};

pub struct Entry {
    pub examination: Examination,
    /// Nothing that a rejected certificate says is repeated.
    pub accepted: Option<Accepted>,
}

pub struct Accepted {
    pub certificate: Certificate,
    pub program: Program,
}

/// A claim that the last run left without a certificate.
#[derive(Deserialize)]
pub struct Unsettled {
    pub id: String,
    pub verdict: String,
}

impl Unsettled {
    pub fn of_last_run(folder: &Path) -> Vec<Self> {
        #[derive(Deserialize)]
        struct Record {
            claims: Vec<Unsettled>,
        }
        let text = std::fs::read_to_string(folder.join("run.jsonl")).unwrap_or_default();
        let record = text.lines().last().and_then(|line| serde_json::from_str::<Record>(line).ok());
        let claims = record.into_iter().flat_map(|record| record.claims);
        claims.filter(|claim| matches!(claim.verdict.as_str(), "undecided" | "error")).collect()
    }
}

impl Entry {
    pub fn read(file: &Path, examination: Examination) -> Self {
        let read = || {
            let certificate = Certificate::parse(&std::fs::read_to_string(file).ok()?).ok()?;
            Some(Accepted { program: check::program(&certificate).ok()?, certificate })
        };
        Self { accepted: (examination.status != Status::Rejected).then(read).flatten(), examination }
    }

    pub fn id(&self) -> &str {
        &self.examination.id
    }

    pub fn verdict(&self) -> String {
        self.accepted.as_ref().map_or("rejected".into(), |accepted| accepted.certificate.verdict.to_string())
    }
}

pub fn spell(bindings: &[Bound]) -> String {
    bindings.iter().map(|bound| format!("{} = {}", bound.name, brief(&bound.value))).collect::<Vec<_>>().join(", ")
}

impl Accepted {
    pub fn is_expected(&self) -> bool {
        let expects_refutation = self.program.statement.form == Form::Claim(Expectation::Refuted);
        self.certificate.verdict != Decision::Vacuous
            && (self.certificate.verdict == Decision::Refuted) == expects_refutation
    }

    /// The open binder's variable, and its lower bound as written.
    fn open_binder(&self) -> Option<(String, String)> {
        let fold = self.program.statement.outermost().filter(|fold| fold.is_open())?;
        Some((fold.binders[0].pattern.to_string(), fold.node.args[0].to_string()))
    }

    fn has_proof(&self) -> bool {
        self.certificate.verdict == Decision::Proved
            && matches!(self.certificate.evidence.first(), Some(Piece::Proof(_)))
    }

    /// "36 cases; 721,076,148 seeds".
    pub fn extent(&self) -> String {
        let cases = counted(&self.certificate.cases, if self.certificate.rows.is_some() { "row" } else { "case" });
        let coverage = self.certificate.coverage().into_iter();
        coverage.fold(cases, |text, coverage| format!("{text}; {} {}", grouped(&coverage.count), coverage.noun))
    }

    /// What the verdict speaks of.
    pub fn range(&self) -> String {
        match (self.open_binder(), &self.certificate.upto) {
            _ if self.certificate.verdict == Decision::Refuted => "up to the counterexample".into(),
            (Some((variable, from)), _) if self.has_proof() => format!("all {variable} ≥ {from}"),
            (Some((variable, from)), Some(upto)) => format!("{from} ≤ {variable} ≤ {upto}"),
            _ => "every case".into(),
        }
    }

    /// A sentence for a paper. It says no more than the verdict does.
    pub fn sentence(&self) -> String {
        let Certificate { verdict, upto, cases, tool, assumes, data, rows, .. } = &self.certificate;
        let (extent, open) = (self.extent(), self.open_binder().zip(upto.as_ref()));
        let finding = match (verdict, open) {
            (Decision::Refuted, _) => match self.certificate.counterexample() {
                None | Some([]) => "The statement was found to be false".into(),
                Some(bindings) => format!("The statement fails at {}, a counterexample found", spell(bindings)),
            },
            (Decision::Vacuous, open) => {
                let within = open.map(|((variable, _), upto)| format!(" with {variable} ≤ {upto}")).unwrap_or_default();
                let lack = if *cases == 0.into() { "" } else { " that meets its hypothesis" };
                format!("The statement remains untested: no case{within}{lack} was found")
            }
            _ if rows.is_some() => format!("The values in this table ({extent}) were computed"),
            (_, Some(((variable, from), _))) if self.has_proof() => format!(
                "The statement was proved for all {variable} ≥ {from}, from a bound on the order of a linear \
                 recurrence and a test of {extent},"
            ),
            (_, Some(((variable, from), upto))) => {
                format!(
                    "The statement, made for {variable} ≥ {from}, was verified for all {variable} ≤ {upto} ({extent})"
                )
            }
            (_, None) if self.program.statement.outermost().is_none() => {
                "The statement was verified by computation".into()
            }
            (_, None) => format!("The statement was verified exhaustively ({extent})"),
        };
        let given: String = data.keys().map(|file| format!(", given the terms in {file}")).collect();
        let assuming =
            if assumes.is_empty() { String::new() } else { format!(", assuming {}", assumed(assumes.len())) };
        format!("{finding} with {tool}{given}{assuming}.")
    }
}
