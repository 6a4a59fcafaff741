//! From a program to its verdict and certificate.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use dashu_int::IBig;
use kernel::budget::{Budget, Halt};
use kernel::certificate::Search;
use kernel::check::horizon::Horizon;
use kernel::eval::attempt::{Attempt, Probe, SoFar};
use kernel::eval::{Context, Evaluator, Oracle, Plain, Total};
use kernel::evidence::Fault;
use kernel::evidence::cases::Bound;
use kernel::tree::{Program, Route};
use kernel::value::{MAX_EXHIBITS, Notes, Res, Type, Value};

use crate::certifying::{conclude, draft, refute, time_to_explain};
use crate::engines::{Answers, Engines};
use crate::heaps::horizon;
use crate::ir::Passes;
use crate::job::{Driver, PENDING};
use crate::keys::Work;
use crate::memo::ShardedMemo;
use crate::plainly::work_ahead;
use crate::sat::{self, Formulas};
use crate::shared::{Handover, Shared};
use crate::verdict::{Outcome, Reach};
use crate::{explain, undivided};

/// A proved identity is still run through its range, as a test of the proof, but for no more values than this.
const CROSS_CHECK: u32 = 1000;

/// All that the claims of one run share.
pub struct Verifier {
    pub driver: Driver,
    pub search: Search,
    pub handover: Handover,
    /// It overrides each statement's own.
    pub route: Option<Route>,
    /// Those on which the last certificate rests.
    formulas: Mutex<Formulas>,
    pub(crate) passes: Passes,
    answers: Answers,
}

/// A halt ends the claim, so the searches that were waiting for their next question save their work.
fn saving_on_halt<T>(engines: &Engines, outcome: Res<T>) -> Res<T> {
    if let Some(halt) = outcome.as_ref().err().and_then(|failure| failure.halt()) {
        engines.systems.save(halt)?;
    }
    outcome
}

impl Verifier {
    pub fn new(driver: Driver, search: Search) -> Self {
        Self {
            driver,
            search,
            handover: Handover::default(),
            route: None,
            formulas: Mutex::default(),
            passes: Passes::default(),
            answers: Answers::default(),
        }
    }

    pub fn take_formulas(&self) -> Formulas {
        std::mem::take(&mut self.formulas.lock().expect("no holder panics"))
    }

    fn with_evaluator<T>(
        &self,
        program: &Program,
        budget: &Budget,
        work: impl FnOnce(&mut Evaluator, &Engines) -> T,
    ) -> T {
        let memos = [ShardedMemo::default(), ShardedMemo::default()];
        let context = Context::with_memos(program, memos.clone().map(|memo| Box::new(memo) as _));
        let shared = Shared::new(program, &self.driver, self.handover, self.passes, self.route);
        self.driver.begin(shared.keys.of(&Work::Claim));
        let engines = Engines::new(shared, &self.answers, budget);
        let oracle: &dyn Oracle = if self.search == Search::Plain { &Plain } else { &engines };
        self.driver.progress.begin(&program.statement.id);
        let outcome = work(&mut Evaluator::new(&context, oracle, budget), &engines);
        self.driver.progress.clear();
        drop(context);
        // Freeing millions of remembered calls takes seconds, which a run that is over does not have.
        if let Err(Halt::Time | Halt::Stopped) = budget.poll() {
            let _ = std::thread::Builder::new().spawn(move || drop(memos));
        }
        outcome
    }

    /// The value of an expression, and lines about its counterexample or witness.
    pub fn evaluate(&self, program: &Program, budget: &Budget) -> Res<(Value, Vec<String>)> {
        let body = &program.statement.body;
        let started = Instant::now();
        // It outlives the evaluator, whose engines know loops by their address.
        let mut attaining = None;
        self.with_evaluator(program, budget, |evaluator, engines| {
            let value = saving_on_halt(engines, evaluator.value(body))?;
            let mut lines: Vec<String> = evaluator
                .notes
                .probable_primes
                .iter()
                .map(|prime| format!("assumes that {prime} is prime"))
                .collect();
            lines.extend(remarks(evaluator.context, engines, &Notes::default()));
            evaluator.meter = time_to_explain(budget, started).meter();
            attaining = explain::attaining(body, &value);
            if let Some(fold) = attaining.as_ref().and_then(|expr| expr.as_fold()) {
                let found = evaluator
                    .bind(fold, 0, &mut Total::new(fold.reducer))
                    .and_then(|_| explain::case(evaluator, fold));
                lines.extend(found.iter().flat_map(|case| {
                    [
                        vec![format!("witness: {}", explain::spell_case(case))],
                        explain::spell_details(case),
                    ]
                    .concat()
                }));
            } else if body.ty == Type::Bool {
                let why = explain::why(evaluator, body, value.is_true());
                lines.extend(
                    why.iter()
                        .any(|line| line.starts_with("witness") || !value.is_true())
                        .then_some(why)
                        .into_iter()
                        .flatten(),
                );
            }
            Ok((value, lines))
        })
    }

    /// `finished` hears each time that the open binder has got further.
    pub fn decide(
        &self,
        program: &Program,
        reach: &Reach,
        budget: &Budget,
        finished: &mut dyn FnMut(&SoFar),
    ) -> Outcome {
        let statement = &program.statement;
        let ends = !statement.is_open() || matches!(reach, Reach::To(_));
        if !self.driver.share().is_whole() && ends && undivided::is_one_walk(program) {
            let alone = |driver, budget: &Budget| {
                let alone = Self {
                    route: self.route,
                    ..Self::new(driver, self.search)
                };
                let outcome = alone.decide(program, reach, budget, finished);
                alone.driver.save().map(|()| outcome)
            };
            if let Some(outcome) = undivided::decide(&self.driver, self.search, program, reach, budget, alone) {
                return outcome;
            }
        }
        let proof = horizon(program, budget);
        let bound = match (&proof, reach) {
            _ if !statement.is_open() => None,
            (Some(Horizon { length, from, .. }), Reach::To(bound)) => {
                Some((from + *length).max(bound.clone().min(from + CROSS_CHECK)))
            }
            (Some(Horizon { length, from, .. }), Reach::Onward) => Some(from + *length),
            (None, Reach::To(bound)) => Some(bound.clone()),
            (None, Reach::Onward) => None,
        };
        let range = Range { reach, bound, proof };
        let (outcome, last_within_limits) = self.with_evaluator(program, budget, |evaluator, engines| {
            self.run(evaluator, engines, range, budget, finished)
        });
        // A limit in the middle of a batch leaves the values before it to be finished.
        let Some(last) = last_within_limits else { return outcome };
        match (self.decide(program, &Reach::To(last), budget, finished), outcome.halt()) {
            (
                Outcome::Decided {
                    certificate,
                    explanation,
                    witness,
                    remarks,
                    ..
                },
                limit,
            ) => Outcome::Decided {
                certificate,
                explanation,
                witness,
                remarks,
                limit: limit.cloned(),
            },
            _ => outcome,
        }
    }

    /// The outcome, and the value before one that met a limit, if that is past the last batch finished.
    fn run(
        &self,
        evaluator: &mut Evaluator,
        engines: &Engines,
        Range { reach, bound, proof }: Range,
        budget: &Budget,
        finished: &mut dyn FnMut(&SoFar),
    ) -> (Outcome, Option<IBig>) {
        let program = evaluator.context.program;
        let started = Instant::now();
        let Attempt { ending, seen, rows } = evaluator.attempt(bound.as_ref(), Probe::Unmet, finished);
        let is_pending = ending.as_ref().is_err_and(|failure| failure.halt() == Some(&PENDING));
        if is_pending && let Some((fold, bound)) = program.statement.outermost().zip(bound.as_ref()) {
            // Whatever stops it will be met again, in order, once the earlier batches are done.
            let _ = work_ahead(evaluator, fold, bound, &seen);
        }
        let mut certificate = Box::new(draft(self.search, program, &seen, &rows));
        let formulas = engines.sat.formulas(certificate.answers.iter());
        for (_, formula) in &formulas {
            if let sat::Decision::Refuted(proof) = &formula.decision {
                certificate
                    .proofs
                    .0
                    .insert(proof.digest.clone(), proof.contents.clone());
            }
        }
        *self.formulas.lock().expect("no holder panics") = formulas;
        for table in engines.games.tables() {
            if certificate.proof_files().any(|digest| *digest == table.digest) {
                certificate.proofs.0.insert(table.digest, table.contents);
            }
        }
        let remarks = remarks(evaluator.context, engines, &seen.notes);
        let failure = match saving_on_halt(engines, ending) {
            Ok(ControlFlow::Continue(())) => {
                certificate.upto = bound.map(Value::from);
                conclude(&mut certificate, program, &seen, proof);
                evaluator.meter = time_to_explain(budget, started).meter();
                let case = explain::witnesses(evaluator, &program.statement.body).unwrap_or_default();
                let heading = (!case.is_empty()).then(|| format!("witness: {}", explain::spell_case(&case)));
                return (
                    Outcome::Decided {
                        certificate,
                        explanation: heading.into_iter().chain(explain::spell_details(&case)).collect(),
                        witness: case.iter().map(explain::Assignment::bound).collect(),
                        limit: None,
                        remarks,
                    },
                    None,
                );
            }
            Ok(ControlFlow::Break(())) => match refute(evaluator, &mut certificate, budget, started) {
                Ok(explanation) => {
                    // A proof may have looked past the bound, and then the range is what was looked at.
                    certificate.upto = bound.filter(|_| matches!(reach, Reach::To(_))).map(Value::from);
                    return (
                        Outcome::Decided {
                            certificate,
                            explanation,
                            witness: Vec::new(),
                            limit: None,
                            remarks,
                        },
                        None,
                    );
                }
                // There is a counterexample, so the claim must not be left to hold.
                Err(failure) => {
                    return (
                        failure.into_outcome().map_or_else(Outcome::Error, Outcome::halted),
                        None,
                    );
                }
            },
            Err(failure) => failure,
        };
        let can_end = bound.is_none() && seen.reached.is_some();
        let failed_at = program
            .statement
            .outermost()
            .filter(|_| can_end && failure.halt().is_none());
        let failed_at = failed_at.and_then(|fold| evaluator.read(fold.variables()[0]).as_integer());
        let halt = match (if can_end { failure.limit_as_halt() } else { failure }).into_outcome() {
            Ok(halt @ Halt::Io(_)) => return (Outcome::halted(halt), None),
            Ok(halt) => halt,
            Err(diagnostic) => return (Outcome::Error(diagnostic), None),
        };
        certificate.upto = seen.reached.clone().map(Value::from);
        conclude(&mut certificate, program, &seen, None);
        if can_end && !matches!(halt, Halt::Declined(_) | Halt::Steps) {
            let last = failed_at
                .map(|value| value - 1u8)
                .filter(|last| Some(last) > seen.reached.as_ref());
            return (
                Outcome::Decided {
                    certificate,
                    explanation: Vec::new(),
                    witness: Vec::new(),
                    limit: Some(halt),
                    remarks,
                },
                last,
            );
        }
        let so_far = seen.reached.is_some().then_some(certificate);
        (
            Outcome::Undecided {
                halt,
                so_far,
                cases: seen.cases,
                progress: self.driver.progress.latest(),
            },
            None,
        )
    }

    /// Tries the counterexample of a certificate of the same statement. If it is one, says why.
    pub fn replay(&self, program: &Program, bindings: &[Bound], budget: &Budget) -> Result<Vec<String>, Fault> {
        let started = Instant::now();
        self.with_evaluator(program, budget, |evaluator, _| {
            kernel::check::replay(evaluator, bindings, None)?;
            let statement = &program.statement;
            evaluator.meter = time_to_explain(budget, started).meter();
            let fold = statement.outermost();
            let case = fold
                .and_then(|fold| explain::case(evaluator, fold).ok())
                .unwrap_or_default();
            let why = explain::why(evaluator, fold.map_or(&statement.body, |fold| fold.body), false);
            Ok([explain::spell_details(&case), why].concat())
        })
    }
}

/// How far one attempt runs.
struct Range<'a> {
    reach: &'a Reach,
    bound: Option<IBig>,
    proof: Option<Horizon>,
}

/// What a reader should know beside the verdict.
fn remarks(context: &Context, engines: &Engines, notes: &Notes) -> Vec<String> {
    let mut remarks = engines.walks.remarks();
    if context.worths.has_met_no_move.load(Relaxed) {
        remarks.push("it rests on the rule that a player with no move loses".into());
    }
    if context.program.calls(&["orbits"]) {
        remarks.push("states that differ only in their interchangeable values are one case".into());
    }
    if notes.exhibits.len() >= MAX_EXHIBITS {
        remarks.push(
            "a certificate has the evidence of only 2,000 answers, so the checker must work out any others".into(),
        );
    }
    remarks
}
