//! Examining one portion of a certificate, and adding portions up. [`crate::evidence::Portion`] has the argument.

use std::collections::HashMap;

use dashu_int::{IBig, UBig};
use serde::{Deserialize, Serialize};

use super::claim::{Counts, spell_count};
use super::{Examination, Status, assess, guarded, rejected};
use crate::budget::Budget;
use crate::certificate::Certificate;
use crate::evidence::{Audit, Divider, Fault, Portion, require};
use crate::value::Value;

/// No portion is a smaller part of the whole.
pub const MAX_PORTIONS: u64 = 1 << 20;

/// Says that a portion was redone in full and broke no rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub portion: Portion,
    /// How many it redid, unless it is the whole. This is only to tell progress by.
    pub chunks: u64,
    /// The hash of the recounts that it met.
    recounts: String,
    counts: Option<Counts>,
}

/// What all the portions of a certificate share.
pub struct Survey {
    /// Of all its recounts together.
    pub chunks: u64,
    receipt: Receipt,
    /// It stands once the portions add up.
    examination: Examination,
    cases: Option<Value>,
    questions: usize,
}

/// An error says why the portion has no receipt: it breaks a rule, or was not finished.
pub fn examine(certificate: &Certificate, portion: Portion, budget: &Budget) -> Result<Receipt, Box<Examination>> {
    Survey::of_portion(certificate, portion, budget).map(|survey| survey.receipt)
}

impl Survey {
    pub fn new(certificate: &Certificate, budget: &Budget) -> Result<Self, Box<Examination>> {
        Self::of_portion(certificate, Portion::NONE, budget)
    }

    fn of_portion(certificate: &Certificate, portion: Portion, budget: &Budget) -> Result<Self, Box<Examination>> {
        let mut audit = Audit::new(budget.clone(), budget.clone());
        audit.divider = Divider::new(portion);
        let (examination, counts) = guarded(&certificate.id, || assess(certificate, &audit))?;
        if examination.status == Status::Rejected || examination.is_unfinished || examination.may_not_be_first {
            return Err(examination.into());
        }
        let divided = audit.divider.divided();
        Ok(Self {
            chunks: divided.chunks,
            receipt: Receipt {
                portion,
                chunks: divided.own_chunks,
                recounts: blake3::Hash::from(divided.hash).to_string(),
                counts,
            },
            examination,
            cases: certificate.cases.clone(),
            questions: certificate.answers.len(),
        })
    }

    /// Whether a receipt can be added to others. One for the whole needs none.
    pub fn accepts(&self, receipt: &Receipt) -> bool {
        receipt.portion == Portion::WHOLE || receipt.recounts == self.receipt.recounts
    }

    /// The examination of a certificate whose portions do not yet make up the whole.
    pub fn unfinished(&self, has_begun: bool, reasons: Vec<String>) -> Examination {
        Examination {
            status: if has_begun && self.examination.status == Status::Checked {
                Status::Sampled
            } else {
                Status::Unchecked
            },
            reasons: [reasons, self.examination.reasons.clone()].concat(),
            is_unfinished: true,
            ..self.examination.clone()
        }
    }

    /// `None` unless some of the receipts make up the whole. They must be for this certificate.
    pub fn add_up<'r>(&self, receipts: impl Iterator<Item = &'r Receipt>) -> Option<Examination> {
        let accepted = receipts.filter(|receipt| self.accepts(receipt));
        let by_portion = accepted.map(|receipt| (receipt.portion, receipt)).collect();
        let cover = if self.chunks == 0 {
            Vec::new()
        } else {
            cover(Portion::WHOLE, &by_portion)?
        };
        let is_whole = cover.iter().any(|receipt| receipt.portion == Portion::WHOLE);
        let outcome = match &self.receipt.counts {
            Some(shared) if !is_whole => {
                let own = cover.iter().map(|receipt| receipt.counts.as_ref());
                self.require_counts(shared, &own.collect::<Option<Vec<_>>>()?)
            }
            _ => Ok(()),
        };
        Some(match outcome {
            Err(Fault::Rejected(rule)) => Examination {
                statement: self.examination.statement.clone(),
                ..rejected(&self.examination.id, rule)
            },
            _ => self.examination.clone(),
        })
    }

    /// Each portion has counted the shared cases too.
    fn require_counts(&self, shared: &Counts, portions: &[&Counts]) -> Result<(), Fault> {
        let number = |value: &Value| value.as_integer().unwrap_or_default();
        let mut cases = number(&shared.cases);
        let mut asked = number(&shared.asked);
        let mut has_met_premise = shared.has_met_premise;
        for portion in portions {
            cases += number(&portion.cases) - number(&shared.cases);
            asked |= number(&portion.asked);
            has_met_premise |= portion.has_met_premise;
        }
        require!(
            self.cases.iter().all(|said| *said == cases.clone().into()),
            "it has {cases} cases, not {}",
            spell_count(self.cases.as_ref())
        );
        require!(cases > IBig::ZERO && has_met_premise, "the claim is vacuous");
        // Bit i says that answer i was asked for, and every bit must be set.
        require!(
            asked + 1u8 == IBig::from(UBig::ONE << self.questions),
            "the claim never asks one of the questions that are answered"
        );
        Ok(())
    }
}

/// Receipts whose portions do not overlap, and together are this one.
fn cover<'r>(portion: Portion, receipts: &HashMap<Portion, &'r Receipt>) -> Option<Vec<&'r Receipt>> {
    if let Some(receipt) = receipts.get(&portion) {
        return Some(vec![receipt]);
    }
    let [first, second] = (portion.of < MAX_PORTIONS).then(|| portion.halves())?;
    Some([cover(first, receipts)?, cover(second, receipts)?].concat())
}
