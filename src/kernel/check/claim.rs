//! A certificate as a whole: its source, its verdict and its range.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use dashu_int::IBig;
use serde::{Deserialize, Serialize};

use super::all_n::require_all_n;
use super::counterexample::replay;
use super::examiner::Examiner;
use crate::budget::Budget;
use crate::certificate::{Certificate, Decision};
use crate::eval::attempt::{Attempt, Probe, SoFar};
use crate::eval::{Context, Evaluator, Plain};
use crate::evidence::cases::{Bound, ClaimRecount, ClaimWitness};
use crate::evidence::{Audit, Fault, Gap, Piece, Redone, require};
use crate::resolve::modules::Modules;
use crate::resolve::{self, Data};
use crate::side_files;
use crate::tree::{Expr, Fold, Form, Program};
use crate::value::spool::{Digest, Lines};
use crate::value::{Res, Value};

/// For a test that is worth making only if it is quick.
const QUICK_STEPS: u64 = 1_000_000;

/// What the checker makes of a certificate that breaks no rule.
pub struct Assessment {
    /// What had to be taken on trust.
    pub gaps: Vec<Gap>,
    pub confirmed: Confirmed,
    /// It is true as it says, but only because its innermost assertion is never reached.
    pub asserts_nothing: bool,
    /// The cases before its counterexample were not all redone. The verdict does not rest on them.
    pub may_not_be_first: bool,
    /// What is left to be added up with that of other portions.
    pub counts: Option<Counts>,
}

impl Assessment {
    /// It confirms nothing, and has nothing more to say.
    pub fn with(gaps: Vec<Gap>) -> Self {
        Self {
            gaps,
            confirmed: Confirmed::Nothing,
            asserts_nothing: false,
            may_not_be_first: false,
            counts: None,
        }
    }
}

/// What one portion has seen of a claim that is said to have no counterexample.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counts {
    pub cases: Value,
    /// It is also true if the claim has none.
    pub has_met_premise: bool,
    /// As [`Examiner::asked`] gives it.
    pub asked: Value,
}

/// Which of a certificate's counts the checker has arrived at itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Confirmed {
    Nothing,
    Cases,
    /// Also what each engine went through.
    Everything,
}

/// The statement in a certificate's source, with nothing from outside.
pub fn program(certificate: &Certificate) -> Result<Program, Fault> {
    let unreadable = |error: crate::source::Diagnostic| {
        Fault::Rejected(format!("its source is not a valid claim: {}", error.one_line()))
    };
    let terms = |terms: &Vec<(Value, Value)>| {
        terms
            .iter()
            .filter_map(|(index, term)| index.as_integer().zip(term.as_integer()))
            .collect()
    };
    let sequences = certificate
        .data
        .iter()
        .map(|(name, pairs)| (name.clone(), terms(pairs)))
        .collect();
    let no_files = BTreeMap::<PathBuf, String>::new();
    let mut modules = Modules::new(&no_files);
    let module = modules
        .add(Path::new("source"), &certificate.source)
        .map_err(unreadable)?;
    let [statement] = &modules.all[module].statements[..] else {
        return Err(Fault::Rejected("its source must hold one claim".into()));
    };
    require!(
        statement.id == certificate.id,
        "its id is not that of the claim in its source"
    );
    let lines = |digest: &Digest| {
        certificate
            .lines(digest)
            .cloned()
            .unwrap_or_else(|| Lines::missing(digest.clone()).into())
    };
    let graph_files = certificate
        .files
        .iter()
        .map(|(name, digest)| (name.clone(), lines(digest)))
        .collect();
    let data = Data::Given {
        sequences: &sequences,
        graph_files: &graph_files,
    };
    resolve::program(&modules, module, statement, data).map_err(unreadable)
}

pub fn examine(certificate: &Certificate, program: &Program, audit: &Audit) -> Result<Assessment, Fault> {
    require!(
        program.graph_files.keys().eq(certificate.files.keys()),
        "it has a side file that its source does not name"
    );
    let missing = certificate.missing_files().map(|digest| Gap {
        what: format!(
            "the claim, as {}/{:.64}.lz4 is missing",
            side_files::FOLDER,
            digest.blake3
        ),
        redone: Redone::Never,
    });
    let missing = Vec::from_iter(missing);
    if !missing.is_empty() {
        return Ok(Assessment::with(missing));
    }
    let examiner = Examiner::new(certificate, audit)?;
    let context = Context::new(program);
    let outcome = examine_with(certificate, &examiner, &context);
    examiner
        .rejection
        .into_inner()
        .map_or(outcome, |rule| Err(Fault::Rejected(rule)))
}

fn examine_with(certificate: &Certificate, examiner: &Examiner, context: &Context) -> Result<Assessment, Fault> {
    let statement = &context.program.statement;
    let audit = examiner.audit;
    let open = statement.is_open();
    let is_table = matches!(statement.form, Form::Table { .. });
    let bound = certificate.upto.as_ref().and_then(Value::as_integer);
    require!(
        bound.is_some() == certificate.upto.is_some() && (open || bound.is_none()),
        "`upto` is an integer, and only for an open claim"
    );
    require!(
        bound.is_some() || !open || certificate.verdict == Decision::Refuted,
        "an open claim needs its range"
    );
    require!(
        certificate.rows.is_some() == is_table,
        "tables, and only tables, have rows"
    );
    require!(
        certificate.cases.iter().all(|cases| cases.as_count().is_some()),
        "`cases` is a whole number"
    );
    let evaluator = &mut Evaluator::new(context, examiner, &audit.replay);
    match (certificate.verdict, &certificate.evidence[..]) {
        (Decision::Refuted, [Piece::Witness(ClaimWitness::Counterexample { bindings })]) if !is_table => {
            replay(evaluator, bindings, bound.as_ref())?;
            let gaps = with_assumptions(certificate, evaluator, audit)?;
            let Some(_under_way) = audit.divider.undivided("the earlier cases") else {
                return Ok(Assessment::with(gaps));
            };
            let confirmed = confirm_first(certificate, examiner, context, bindings)?;
            return Ok(Assessment {
                confirmed: confirmed.unwrap_or(Confirmed::Nothing),
                may_not_be_first: confirmed.is_none() || !audit.gaps().is_empty(),
                ..Assessment::with(gaps)
            });
        }
        (Decision::Proved, [Piece::Proof(proof), Piece::Recount(_)]) if open => {
            require_all_n(proof, bound.as_ref(), context, audit)?
        }
        (Decision::Proved, _) if open => {
            return Err(Fault::Rejected(
                "an open claim is proved only by an order bound or a period".into(),
            ));
        }
        (Decision::Proved | Decision::Holds | Decision::Vacuous, [Piece::Recount(ClaimRecount::Cases {})]) => {}
        _ => return Err(Fault::Rejected("the evidence does not fit the verdict".into())),
    }
    require!(
        certificate.verdict != Decision::Proved || certificate.assumes.is_empty(),
        "a verdict that rests on a probable prime is not proved"
    );
    require!(
        certificate.verdict != Decision::Holds || open || !certificate.assumes.is_empty(),
        "a finite claim is proved, and does not merely hold"
    );
    // That nothing is asserted cannot be told from a portion.
    let under_way = (certificate.verdict == Decision::Vacuous).then(|| audit.divider.undivided("the claim"));
    if let Some(None) = under_way {
        return with_assumptions(certificate, evaluator, audit).map(Assessment::with);
    }
    redo_cases(certificate, examiner, evaluator, bound.as_ref())
}

/// That a counterexample is the first is tested where that is cheap, but the verdict does not rest on it. `None` if it is not cheap.
fn confirm_first(
    certificate: &Certificate,
    examiner: &Examiner,
    context: &Context,
    bindings: &[Bound],
) -> Result<Option<Confirmed>, Fault> {
    // Orbits have no order that the search and the checker share.
    if context.program.calls(&["orbits"]) {
        return Ok(Some(Confirmed::Nothing));
    }
    let bound = certificate.upto.as_ref().and_then(Value::as_integer);
    let evaluator = &mut Evaluator::new(context, examiner, &examiner.audit.allowance());
    let Attempt { ending, seen, .. } = evaluator.attempt(bound.as_ref(), Probe::Met, &mut |_| {});
    if let Err(Fault::Halted(_)) = ending.map_err(Fault::from) {
        return Ok(None);
    }
    let variables = context
        .program
        .statement
        .outermost()
        .map(|fold| fold.variables())
        .unwrap_or_default();
    let first = variables
        .iter()
        .map(|variable| evaluator.value_of(variable))
        .collect::<Res<Vec<_>>>()?;
    require!(
        first
            .iter()
            .map(Value::to_string)
            .eq(bindings.iter().map(|bound| bound.value.clone())),
        "an earlier case is a counterexample, or fails"
    );
    require_cases(certificate, seen.count())?;
    Ok(Some(confirmed(examiner)))
}

pub fn spell_count(count: Option<&Value>) -> String {
    count.map_or("uncounted".into(), Value::to_string)
}

fn require_cases(certificate: &Certificate, cases: Option<Value>) -> Result<(), Fault> {
    let [found, said] = [&cases, &certificate.cases].map(|count| spell_count(count.as_ref()));
    require!(certificate.cases == cases, "it has {found} cases, not {said}");
    Ok(())
}

/// What is confirmed once the claim has been run to its end.
fn confirmed(examiner: &Examiner) -> Confirmed {
    if examiner.count_is_partial.load(Relaxed) {
        Confirmed::Nothing
    } else if examiner.audit.gaps().is_empty() && examiner.unasked().is_none() {
        Confirmed::Everything
    } else {
        Confirmed::Cases
    }
}

/// Runs a claim or table that is said to have no counterexample.
fn redo_cases(
    certificate: &Certificate,
    examiner: &Examiner,
    evaluator: &mut Evaluator,
    bound: Option<&IBig>,
) -> Result<Assessment, Fault> {
    let audit = examiner.audit;
    let program = evaluator.context.program;
    let statement = &program.statement;
    let body = &statement.body;
    require_one_case_each(certificate, program, bound)?;
    let is_said_to_be_vacuous = certificate.verdict == Decision::Vacuous;
    let probe = if is_said_to_be_vacuous {
        Probe::Unmet
    } else {
        Probe::Met
    };
    let Attempt { ending, seen, rows } = evaluator.attempt(bound, probe, &mut |_| {});
    let stored = certificate.rows.as_deref().unwrap_or_default();
    require_rows(&rows, stored)?;
    match ending.map_err(Fault::from) {
        Ok(flow) => require!(flow.is_continue(), "the claim is false in its range"),
        Err(Fault::Halted(halt)) => {
            let redone = cut_short(certificate, statement.outermost(), &seen)?;
            // A portion passes over parts of the cases that it goes through.
            let redone = if audit.divider.is_whole() {
                redone
            } else {
                Redone::Nothing
            };
            audit.note_gap(format!("the claim ({halt})"), redone);
            return with_assumptions(certificate, evaluator, audit).map(Assessment::with);
        }
        Err(rejected) => return Err(rejected),
    }
    require!(rows.len() == stored.len(), "the table has {} rows", rows.len());
    let assessment = Assessment {
        asserts_nothing: !is_said_to_be_vacuous && asserts_nothing(program, bound),
        ..Assessment::with(with_assumptions(certificate, evaluator, audit)?)
    };
    require!(
        seen.notes.is_uncounted == certificate.cases.is_none(),
        "`cases` is null just if a solver has left them uncounted"
    );
    if !audit.divider.is_whole() {
        let counts = Counts {
            cases: seen.cases.into(),
            has_met_premise: seen.premise_met || !body.has_premise(),
            asked: examiner.asked().into(),
        };
        return Ok(Assessment {
            counts: Some(counts),
            ..assessment
        });
    }
    if !examiner.count_is_partial.load(Relaxed) {
        require_cases(certificate, seen.count())?;
    }
    require_vacuity(certificate, &seen, body, audit)?;
    if let (Some(question), false) = (examiner.unasked(), examiner.may_have_unasked.load(Relaxed)) {
        return Err(Fault::Rejected(format!("the claim never asks {question:.200}")));
    }
    Ok(Assessment {
        confirmed: confirmed(examiner),
        ..assessment
    })
}

/// As far as they have been redone.
fn require_rows(found: &[Value], stored: &[Vec<String>]) -> Result<(), Fault> {
    for ((row, stored), number) in found.iter().zip(stored).zip(1u64..) {
        let cells = row.items().iter().map(Value::to_string);
        require!(cells.eq(stored.iter().cloned()), "row {number} is {row}");
    }
    Ok(())
}

/// The premise of a claim may be met in just the cases that a sample has left out.
fn require_vacuity(certificate: &Certificate, seen: &SoFar, body: &Expr, audit: &Audit) -> Result<(), Fault> {
    if certificate.verdict == Decision::Vacuous {
        require!(seen.is_vacuous(body), "the claim is not vacuous");
    } else if audit.gaps().is_empty() {
        require!(!seen.has_no_case(body), "the claim is vacuous");
    }
    Ok(())
}

/// Where each value of the open binder is one case, the range tells their number, however little of it is redone.
fn require_one_case_each(certificate: &Certificate, program: &Program, bound: Option<&IBig>) -> Result<(), Fault> {
    let context = &Context::new(program);
    let mut evaluator = Evaluator::new(context, &Plain, &Budget::unlimited().with_steps(QUICK_STEPS));
    if let Some(bound) = bound
        && let Ok(Some(fold)) = evaluator.enter_statement()
        && fold.is_one_each(0)
        && let Ok(first) = evaluator.first_value(fold)
    {
        require_cases(certificate, Some((bound - first + 1u8).max(IBig::ZERO).into()))?;
    }
    Ok(())
}

/// How much of a claim was redone before the budget ran out. The certificate's counts must fit what was seen.
fn cut_short(certificate: &Certificate, outermost: Option<Fold>, seen: &SoFar) -> Result<Redone, Fault> {
    let Certificate { cases, rows, .. } = certificate;
    require!(
        cases.iter().all(|cases| *cases >= seen.cases.clone().into()),
        "it has at least {} cases, not {}",
        seen.cases,
        spell_count(cases.as_ref())
    );
    require!(
        rows.as_ref().is_none_or(|rows| *cases == Some(rows.len().into())),
        "its rows are not as many as its cases"
    );
    Ok(match (outermost.filter(Fold::is_open), &seen.reached) {
        (Some(fold), Some(reached)) => {
            Redone::Amount(format!("the cases with {} <= {reached}", fold.binders[0].pattern))
        }
        (Some(_), None) => Redone::Nothing,
        // The case in hand was not finished.
        (None, _) => Redone::first(
            u64::try_from(&seen.cases).unwrap_or(u64::MAX).saturating_sub(1),
            "cases",
        ),
    })
}

/// Format 1 lets such a claim be `proved`, which is true of it. The reader is told, where that is cheap to find out.
fn asserts_nothing(program: &Program, bound: Option<&IBig>) -> bool {
    if program.probe.is_none() {
        return false;
    }
    let context = &Context::new(program);
    let mut evaluator = Evaluator::new(context, &Plain, &Budget::unlimited().with_steps(QUICK_STEPS));
    let Attempt { ending, seen, .. } = evaluator.attempt(bound, Probe::Unmet, &mut |_| {});
    ending.is_ok() && seen.is_vacuous(&context.program.statement.body)
}

fn with_assumptions(certificate: &Certificate, evaluator: &Evaluator, audit: &Audit) -> Result<Vec<Gap>, Fault> {
    require!(
        evaluator
            .notes
            .probable_primes
            .iter()
            .all(|prime| certificate.assumes.contains(prime)),
        "it rests on a probable prime that it does not list"
    );
    let assumed = certificate.assumes.iter().map(|prime| Gap {
        what: format!("that {:.40} is prime", prime.to_string()),
        redone: Redone::Never,
    });
    Ok(audit.gaps().into_iter().chain(assumed).collect())
}
