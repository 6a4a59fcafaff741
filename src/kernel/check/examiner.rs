//! The checker's oracle: it answers the evaluator's big questions from the evidence alone.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use super::loops;
use crate::budget::Halt;
use crate::certificate::{Certificate, Search};
use crate::eval::{Evaluator, Oracle, Plain, Sweep, Total, graph};
use crate::evidence::cases::{SystemEvidence, SystemQuestion, SystemRecount, SystemWitness};
use crate::evidence::{Audit, Fault, Finding, Piece, Redone, json, require};
use crate::library::{Exhibit, Question};
use crate::value::{Failure, Flow, Inquiry, MAX_EXHIBITS, Res, State, StateQuestion, Value, state};

pub struct Examiner<'a> {
    pub audit: &'a Audit,
    /// By question, with a mark once it has been asked.
    exhibits: HashMap<String, (&'a Exhibit, AtomicBool)>,
    /// Whether every question to an engine must have its exhibit.
    expects_evidence: bool,
    pub rejection: OnceLock<String>,
    /// Some cases were passed over, so not every question has been asked.
    pub skipped: AtomicBool,
    /// The count of the claim's own cases is incomplete.
    pub uncounted: AtomicBool,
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
            exhibits,
            expects_evidence,
            rejection: OnceLock::new(),
            skipped: false.into(),
            uncounted: false.into(),
            in_order,
        })
    }

    /// A question's exhibit, and whether it has been asked for before.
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

    /// Ends the evaluation.
    pub fn reject(&self, rule: String) -> Failure {
        self.rejection.get_or_init(|| rule);
        Halt::Declined("the certificate is rejected").into()
    }

    /// Goes on past evidence that could not be examined, having noted the gap.
    pub fn settle(&self, question: &impl serde::Serialize, outcome: Result<(), Fault>) -> Res<()> {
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

    fn examine_system(
        &self,
        evaluator: &mut Evaluator,
        question: &StateQuestion,
        finding: &Finding<SystemEvidence>,
    ) -> Result<(), Fault> {
        let [Piece::Recount(SystemRecount::Layers { sizes }), witness @ ..] = &finding.evidence[..] else {
            return Err(Fault::Rejected("a search of states needs its layers".into()));
        };
        require!(!sizes.is_empty() && !sizes.contains(&0), "a layer is empty");
        let (start, target, last) = match question {
            StateQuestion::Layers { start, depth } => {
                require!(
                    witness.is_empty() && finding.answer == Value::list(sizes.iter().copied()),
                    "the answer is not the layers"
                );
                require!(
                    depth.is_none_or(|depth| sizes.len() as u64 - 1 <= depth),
                    "the layers go past the depth asked for"
                );
                (start, None, depth.unwrap_or(u64::MAX))
            }
            StateQuestion::Distance { from, to } | StateQuestion::Path { from, to } => {
                let to = Value::State(to.clone());
                let distance = match witness {
                    [] if finding.answer == Value::Infinity => u64::MAX,
                    [Piece::Witness(SystemWitness::Trace { moves })] if finding.answer == moves.len().into() => {
                        require!(follow(evaluator, from, moves)? == to, "the trace ends elsewhere");
                        require!(sizes.len() == moves.len() + 1, "the layers do not end at the distance");
                        moves.len() as u64
                    }
                    _ => return Err(Fault::Rejected("a finite distance needs a trace of that length".into())),
                };
                (from, Some(to), distance)
            }
        };
        let allowance = self.audit.allowance();
        for (distance, &size) in (0..=last).zip(sizes.iter().chain([&0])) {
            let layer = match evaluator
                .with_budget(&allowance, |evaluator| graph::layer(evaluator, start, distance))
                .map_err(Fault::from)
            {
                Err(Fault::Halted(_)) => {
                    self.audit.note_gap(
                        format!("the states of {:.100}", start.to_string()),
                        Redone::first(distance, "layers"),
                    );
                    break;
                }
                outcome => outcome?,
            };
            require!(
                layer.len() as u64 == size,
                "layer {distance} has {} states, not {size}",
                layer.len()
            );
            require!(
                distance == last || target.as_ref().is_none_or(|to| layer.binary_search(to).is_err()),
                "a shorter trace exists"
            );
        }
        Ok(())
    }
}

/// The state that these moves lead to.
pub fn follow(evaluator: &mut Evaluator, start: &Arc<State>, moves: &[String]) -> Result<Value, Fault> {
    moves.iter().try_fold(Value::State(start.clone()), |at, name| {
        let made = evaluator
            .host()
            .transitions(state(&at))?
            .into_iter()
            .find(|transition| transition.name == *name);
        made.map(|transition| transition.to)
            .ok_or_else(|| Fault::Rejected(format!("the move {name} is illegal at {at}")))
    })
}

impl Oracle for Examiner<'_> {
    fn ask(&self, evaluator: &mut Evaluator, inquiry: &dyn Inquiry) -> Res {
        let question = Question::of(inquiry);
        let Some((exhibit, is_examined)) = self.exhibit(question) else {
            if self.expects_evidence {
                return Err(self.reject(format!("there is no evidence for the question {:.200}", json(question))));
            }
            return Plain.ask(evaluator, inquiry);
        };
        if !is_examined {
            self.settle(question, exhibit.examine(self.audit))?;
        }
        Ok(exhibit.answer().clone())
    }

    fn explore(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res {
        let heading = SystemQuestion::from(question);
        let Some((Exhibit::System { finding, .. }, examined)) = self.exhibit(&heading) else {
            return graph::explore(evaluator, question);
        };
        if !examined {
            self.settle(&heading, self.examine_system(evaluator, question, finding))?;
        }
        // A trace shows a shortest path, but not that it is the first one.
        if let StateQuestion::Path { .. } = question {
            graph::explore(evaluator, question)
        } else {
            Ok(finding.answer.clone())
        }
    }

    fn sweep(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        loops::sweep(self, evaluator, sweep, total)
    }
}
