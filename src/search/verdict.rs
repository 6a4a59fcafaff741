//! From a program to its verdict and certificate.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use dashu_int::IBig;

use super::engines::{Answers, Eagerness, Engines};
use super::{explain, undivided};
use crate::budget::{Budget, Halt};
use crate::certificate::cases::{Bound, ClaimProof, ClaimRecount, ClaimWitness};
use crate::certificate::evidence::Piece;
use crate::certificate::{Certificate, Decision, FORMAT, Search};
use crate::job::{Driver, Share};
use crate::lang::attempt::{Attempt, Standing};
use crate::lang::eval::{Context, Evaluator, Nesting, Notes, Res, Total};
use crate::lang::oracle::{Oracle, Plain};
use crate::lang::source::Diagnostic;
use crate::lang::tree::{Expectation, Form, Program};
use crate::lang::types::Type;
use crate::proof::recurrence::{OrderBound, order_bound};
use crate::value::Value;

/// What an open claim with no bound is given, when the run has no time limit.
pub const DEFAULT_TIME: Duration = Duration::from_secs(10);
/// A proved identity is still run through its range, as a test of the proof, but for no more values than this.
const CROSS_CHECK: u32 = 1000;

/// How far an open claim is to run.
#[derive(Clone, Debug)]
pub enum Reach {
    To(IBig),
    /// As far as the budget allows.
    Onward,
}

pub enum Outcome {
    Decided {
        certificate: Box<Certificate>,
        /// For a counterexample, its traces and why it fails.
        explanation: Vec<String>,
        /// What ended a run that had no bound.
        limit: Option<Halt>,
    },
    Undecided {
        halt: Halt,
        /// The last value of the open binder that was finished, and the cases up to it.
        reached: Option<IBig>,
        cases: u64,
        /// How far the round in hand had got.
        progress: Option<String>,
    },
    Error(Diagnostic),
}

impl Outcome {
    /// With nothing to say of how far the work got.
    pub fn halted(halt: Halt) -> Self {
        match halt {
            Halt::Io(cause) => Self::Error(Diagnostic::unplaced(cause)),
            halt => Self::Undecided { halt, reached: None, cases: 0, progress: None },
        }
    }

    pub fn certificate(&self) -> Option<&Certificate> {
        if let Self::Decided { certificate, .. } = self { Some(certificate) } else { None }
    }

    pub fn verdict(&self) -> String {
        match self {
            Self::Decided { certificate, .. } => certificate.verdict.to_string(),
            Self::Undecided { .. } => "undecided".into(),
            Self::Error(_) => "error".into(),
        }
    }

    pub fn is_expected(&self, form: &Form) -> bool {
        self.certificate().is_some_and(|certificate| match certificate.verdict {
            Decision::Vacuous => false,
            verdict => (verdict == Decision::Refuted) == (*form == Form::Claim(Expectation::Refuted)),
        })
    }
}

/// All that the claims of one run share.
pub struct Verifier {
    pub driver: Driver,
    pub search: Search,
    pub eagerness: Eagerness,
    answers: Answers,
}

impl Verifier {
    pub fn new(driver: Driver, search: Search) -> Self {
        Self { driver, search, eagerness: Eagerness::default(), answers: Answers::default() }
    }

    pub fn with_evaluator<T>(&self, program: &Program, budget: &Budget, work: impl FnOnce(&mut Evaluator) -> T) -> T {
        let (context, engines) =
            (Context::new(program), Engines::new(&self.driver, &self.answers, program, self.eagerness));
        let oracle: &dyn Oracle = if self.search == Search::Plain { &Plain } else { &engines };
        self.driver.begin(&program.source());
        self.driver.progress.begin(&program.statement.id);
        let outcome = work(&mut Evaluator::new(&context, oracle, budget));
        self.driver.progress.clear();
        outcome
    }

    /// The value of an expression, and lines about its counterexample or witness.
    pub fn evaluate(&self, program: &Program, budget: &Budget) -> Res<(Value, Vec<String>)> {
        let (body, started) = (&program.statement.body, Instant::now());
        // It outlives the evaluator, whose engines know loops by their address.
        let mut attaining = None;
        self.with_evaluator(program, budget, |evaluator| {
            let value = evaluator.value(body)?;
            let mut lines: Vec<String> =
                evaluator.notes.probable_primes.iter().map(|prime| format!("assumes that {prime} is prime")).collect();
            evaluator.meter = time_to_explain(budget, started).meter();
            attaining = explain::attaining(body, &value);
            if let Some(fold) = attaining.as_ref().and_then(|expr| expr.as_fold()) {
                let found =
                    evaluator.bind(fold, 0, &mut Total::new(fold.reducer)).and_then(|_| explain::case(evaluator, fold));
                lines.extend(found.iter().flat_map(|case| {
                    [vec![format!("witness: {}", explain::spell_case(case))], explain::spell_traces(case)].concat()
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
        finished: &mut dyn FnMut(&Standing),
    ) -> Outcome {
        let (statement, started) = (&program.statement, Instant::now());
        let ends = !statement.is_open() || matches!(reach, Reach::To(_));
        if self.driver.share() != Share::Whole && ends && undivided::is_one_walk(program) {
            return undivided::decide(self, program, reach, budget, finished);
        }
        let proof = order_bound(program, budget);
        let bound = match (&proof, reach) {
            _ if !statement.is_open() => None,
            (Some(OrderBound { order, from }), Reach::To(bound)) => {
                Some((from + *order).max(bound.clone().min(from + CROSS_CHECK)))
            }
            (Some(OrderBound { order, from }), Reach::Onward) => Some(from + *order),
            (None, Reach::To(bound)) => Some(bound.clone()),
            (None, Reach::Onward) => None,
        };
        self.with_evaluator(program, budget, |evaluator| {
            let Attempt { ending, standing, rows } = evaluator.attempt(bound.as_ref(), finished);
            let mut certificate = self.draft(program, &standing, &rows);
            let (mut explanation, mut limit) = (Vec::new(), None);
            let ending = ending.and_then(|flow| {
                if flow.is_break() {
                    explanation = refute(evaluator, &mut certificate, budget, started)?;
                }
                Ok(flow)
            });
            let can_end = bound.is_none() && standing.reached.is_some();
            let ending = ending.map_err(|failure| if can_end { failure.limit_as_halt() } else { failure });
            match ending.map_err(|failure| failure.into_outcome()) {
                Ok(ControlFlow::Break(())) => {
                    // A proof may have looked past the bound, and then the range is what was looked at.
                    certificate.upto =
                        if let (Reach::To(_), Some(bound)) = (reach, bound) { Some(bound.into()) } else { None };
                }
                Ok(ControlFlow::Continue(())) => {
                    certificate.upto = bound.map(Value::from);
                    conclude(&mut certificate, program, &standing, proof);
                }
                Err(Ok(halt @ (Halt::Time | Halt::Memory { .. } | Halt::Disk { .. } | Halt::TooLarge(_))))
                    if can_end =>
                {
                    certificate.upto = standing.reached.clone().map(Value::from);
                    conclude(&mut certificate, program, &standing, None);
                    limit = Some(halt);
                }
                Err(Ok(halt @ Halt::Io(_))) => return Outcome::halted(halt),
                Err(Ok(halt)) => {
                    return Outcome::Undecided {
                        halt,
                        reached: standing.reached,
                        cases: standing.cases,
                        progress: self.driver.progress.latest(),
                    };
                }
                Err(Err(diagnostic)) => return Outcome::Error(diagnostic),
            }
            Outcome::Decided { certificate: Box::new(certificate), explanation, limit }
        })
    }

    /// The certificate's facts, before its verdict is known.
    fn draft(&self, program: &Program, standing: &Standing, rows: &[Value]) -> Certificate {
        let Notes { exhibits, probable_primes, terms } = &standing.notes;
        let mut data = BTreeMap::<String, Vec<_>>::new();
        for (name, index) in terms {
            let term = index.as_integer().and_then(|index| program.sequences.get(name)?.get(&index));
            data.entry(name.clone()).or_default().extend(term.map(|term| (index.clone(), term.clone().into())));
        }
        let mut exhibits: Vec<&str> = exhibits.values().map(|json| &**json).collect();
        exhibits.sort_unstable();
        let is_table = matches!(program.statement.form, Form::Table { .. });
        Certificate {
            format: FORMAT,
            tool: concat!("everycase ", env!("CARGO_PKG_VERSION")).into(),
            id: program.statement.id.clone(),
            source: program.source(),
            data,
            verdict: Decision::Holds,
            upto: None,
            cases: standing.cases.into(),
            rows: is_table.then(|| rows.iter().map(|row| row.items().iter().map(Value::to_string).collect()).collect()),
            assumes: probable_primes.iter().cloned().collect(),
            search: self.search,
            evidence: vec![Piece::Recount(ClaimRecount::Cases {})],
            answers: exhibits
                .into_iter()
                .map(|json| serde_json::from_str(json).expect("an exhibit reads back as it was written"))
                .collect(),
        }
    }
}

/// An explanation evaluates parts again, mostly from answers already known. It may not take much longer than they did.
fn time_to_explain(budget: &Budget, started: Instant) -> Budget {
    budget.within(Duration::from_secs(2) + 2 * started.elapsed())
}

fn conclude(certificate: &mut Certificate, program: &Program, standing: &Standing, proof: Option<OrderBound>) {
    certificate.verdict = match proof {
        _ if standing.is_vacuous(&program.statement.body) => Decision::Vacuous,
        _ if !certificate.assumes.is_empty() => Decision::Holds,
        Some(OrderBound { order, from }) => {
            certificate.evidence.insert(0, Piece::Proof(ClaimProof::OrderBound { order, from: from.into() }));
            Decision::Proved
        }
        None if program.statement.is_open() => Decision::Holds,
        None => Decision::Proved,
    };
}

/// Writes down the counterexample that the evaluator's frame holds, and returns its explanation.
fn refute(
    evaluator: &mut Evaluator,
    certificate: &mut Certificate,
    budget: &Budget,
    started: Instant,
) -> Res<Vec<String>> {
    let statement = &evaluator.context.program.statement;
    let fold = statement.outermost();
    evaluator.nesting = Nesting::TOP;
    evaluator.notes = Notes::default();
    let case = fold.map_or(Ok(Vec::new()), |fold| explain::case(evaluator, fold))?;
    if let (Some(fold), false) = (fold, certificate.assumes.is_empty()) {
        // The verdict rests on the counterexample alone, and not on what earlier cases assumed.
        evaluator.enter_statement()?;
        fold.node.args.iter().try_for_each(|part| evaluator.lazy(part).map(drop))?;
        certificate.assumes = evaluator.notes.probable_primes.iter().cloned().collect();
    }
    let bound = |assignment: &explain::Assignment| Bound {
        name: assignment.name.clone(),
        value: assignment.value.to_string(),
        trace: assignment.trace.as_ref().map(|(_, moves)| moves.clone()),
    };
    certificate.verdict = Decision::Refuted;
    certificate.evidence =
        vec![Piece::Witness(ClaimWitness::Counterexample { bindings: case.iter().map(bound).collect() })];
    evaluator.meter = time_to_explain(budget, started).meter();
    Ok([explain::spell_traces(&case), explain::why(evaluator, fold.map_or(&statement.body, |fold| fold.body), false)]
        .concat())
}
