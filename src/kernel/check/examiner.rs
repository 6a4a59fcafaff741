//! The evidence of one certificate, and what has been made of it so far.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use dashu_int::UBig;

use crate::budget::Halt;
use crate::certificate::{Certificate, Search};
use crate::evidence::{Audit, Fault, Redone, json, require};
use crate::library::Exhibit;
use crate::value::spool::Proofs;
use crate::value::{Failure, MAX_EXHIBITS, Res};

pub struct Examiner<'a> {
    pub audit: &'a Audit,
    pub proofs: &'a Proofs,
    /// By question, with a mark once it has been asked.
    exhibits: HashMap<String, (&'a Exhibit, AtomicBool)>,
    /// Whether every question to an engine must have its exhibit.
    pub expects_evidence: bool,
    pub rejection: OnceLock<String>,
    /// Some cases were passed over, so not every question has been asked.
    pub may_have_unasked: AtomicBool,
    /// The count of the claim's own cases is incomplete.
    pub count_is_partial: AtomicBool,
    /// The claim's own cases are to be run in order, to find the first counterexample.
    pub in_order: bool,
}

impl<'a> Examiner<'a> {
    pub fn new(certificate: &'a Certificate, audit: &'a Audit) -> Result<Self, Fault> {
        let exhibits: HashMap<_, _> = certificate
            .answers
            .iter()
            .map(|exhibit| (exhibit.heading(), (exhibit, false.into())))
            .collect();
        require!(
            exhibits.len() == certificate.answers.len(),
            "a question is answered twice"
        );
        let expects_evidence = certificate.search == Search::Engines && exhibits.len() < MAX_EXHIBITS;
        let in_order = certificate.counterexample().is_some();
        Ok(Self {
            audit,
            proofs: &certificate.proofs,
            exhibits,
            expects_evidence,
            rejection: OnceLock::new(),
            may_have_unasked: false.into(),
            count_is_partial: false.into(),
            in_order,
        })
    }

    /// A question's exhibit, and whether it has been asked for before. If not, the caller must examine it now.
    pub fn exhibit(&self, question: &impl serde::Serialize) -> Option<(&'a Exhibit, bool)> {
        self.exhibits
            .get(&json(question))
            .map(|(exhibit, asked)| (*exhibit, asked.swap(true, Relaxed)))
    }

    pub fn unasked(&self) -> Option<&String> {
        self.exhibits
            .iter()
            .filter(|(_, (_, asked))| !asked.load(Relaxed))
            .map(|(question, _)| question)
            .min()
    }

    /// A bit for each question that has been asked, by the order of their headings.
    pub fn asked(&self) -> UBig {
        let marks = self
            .exhibits
            .iter()
            .map(|(question, (_, asked))| (question, asked.load(Relaxed)));
        let marks = BTreeMap::from_iter(marks).into_values();
        marks.fold(UBig::ZERO, |bits, is_asked| (bits << 1) + u8::from(is_asked))
    }

    /// Ends the evaluation.
    pub fn reject(&self, rule: String) -> Failure {
        self.rejection.get_or_init(|| rule);
        Halt::Declined("the certificate is rejected").into()
    }

    /// Goes on past evidence that could not be examined, having noted the gap.
    pub fn note_or_reject(&self, question: &impl serde::Serialize, outcome: Result<(), Fault>) -> Res<()> {
        match outcome {
            Ok(()) => {}
            Err(Fault::Halted(halt)) => self
                .audit
                .note_gap(format!("{:.200} ({halt})", json(question)), Redone::Nothing),
            Err(Fault::Rejected(rule)) => {
                return Err(self.reject(format!("{rule}, in the answer to {:.200}", json(question))));
            }
        }
        Ok(())
    }
}
