//! A certificate as a whole: its source, its verdict and its range.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use dashu_int::IBig;

use super::audit::{Audit, Fault, Gap, require};
use super::examiner::{Examiner, follow};
use crate::certificate::cases::{Bound, ClaimProof, ClaimRecount, ClaimWitness};
use crate::certificate::evidence::Piece;
use crate::certificate::{Certificate, Decision};
use crate::lang::attempt::Attempt;
use crate::lang::domain::source;
use crate::lang::eval::{Context, Evaluator, Nesting, Res, stop_if};
use crate::lang::library::Library;
use crate::lang::resolve::{self, Data};
use crate::lang::tree::{Binding, Fold, Form, Pattern, Program};
use crate::lang::types::Type;
use crate::proof::recurrence::order_bound;
use crate::value::{Source, Value};

/// The statement in a certificate's source, with nothing from outside.
pub fn program(certificate: &Certificate) -> Result<Program, Fault> {
    let unreadable = |error: crate::lang::source::Diagnostic| {
        Fault::Rejected(format!("its source is not a valid claim: {}", error.one_line()))
    };
    let terms = |terms: &Vec<(Value, Value)>| {
        terms.iter().filter_map(|(index, term)| index.as_integer().zip(term.as_integer())).collect()
    };
    let sequences = certificate.data.iter().map(|(name, pairs)| (name.clone(), terms(pairs))).collect();
    let no_files = BTreeMap::<PathBuf, String>::new();
    let mut library = Library::new(&no_files);
    let module = library.add(Path::new("source"), &certificate.source).map_err(unreadable)?;
    let [statement] = &library.modules[module].statements[..] else {
        return Err(Fault::Rejected("its source must hold one claim".into()));
    };
    require!(statement.id == certificate.id, "its id is not that of the claim in its source");
    resolve::program(&library, module, statement, Data::Given(&sequences)).map_err(unreadable)
}

/// What had to be taken on trust, if the certificate breaks no rule.
pub fn examine(certificate: &Certificate, program: &Program, audit: &Audit) -> Result<Vec<Gap>, Fault> {
    let (examiner, context) = (Examiner::new(certificate, audit)?, Context::new(program));
    let outcome = examine_with(certificate, &examiner, &context);
    examiner.rejection.into_inner().map_or(outcome, |rule| Err(Fault::Rejected(rule)))
}

fn examine_with(certificate: &Certificate, examiner: &Examiner, context: &Context) -> Result<Vec<Gap>, Fault> {
    let (statement, audit) = (&context.program.statement, examiner.audit);
    let (open, is_table) = (statement.is_open(), matches!(statement.form, Form::Table { .. }));
    let bound = certificate.upto.as_ref().and_then(Value::as_integer);
    require!(
        bound.is_some() == certificate.upto.is_some() && (open || bound.is_none()),
        "`upto` is an integer, and only for an open claim"
    );
    require!(bound.is_some() || !open || certificate.verdict == Decision::Refuted, "an open claim needs its range");
    require!(certificate.rows.is_some() == is_table, "tables, and only tables, have rows");
    let evaluator = &mut Evaluator::new(context, examiner, &audit.replay);
    match (certificate.verdict, &certificate.evidence[..]) {
        (Decision::Refuted, [Piece::Witness(ClaimWitness::Counterexample { bindings })]) if !is_table => {
            replay(evaluator, bindings, bound.as_ref())?;
            let gaps = with_assumptions(certificate, evaluator, audit)?;
            // That it is the first is tested where that is cheap, but the verdict does not rest on it.
            let evaluator = &mut Evaluator::new(context, examiner, &audit.allowance());
            let Attempt { ending, standing, .. } = evaluator.attempt(bound.as_ref(), &mut |_| {});
            if let Ok(_) | Err(Fault::Rejected(_)) = ending.map_err(Fault::from) {
                let first = statement
                    .outermost()
                    .iter()
                    .flat_map(Fold::variables)
                    .map(|variable| evaluator.value_of(variable))
                    .collect::<Res<Vec<_>>>()?;
                require!(
                    first.iter().map(Value::to_string).eq(bindings.iter().map(|bound| bound.value.clone())),
                    "an earlier case is a counterexample, or fails"
                );
                require!(
                    certificate.cases == standing.cases.into(),
                    "it has {} cases, not {}",
                    standing.cases,
                    certificate.cases
                );
            }
            return Ok(gaps);
        }
        (Decision::Proved, [Piece::Proof(ClaimProof::OrderBound { order, from }), Piece::Recount(_)]) if open => {
            let derived = order_bound(context.program, &audit.replay)
                .ok_or(Fault::Rejected("the claim is not an identity between C-finite sequences".into()))?;
            require!(
                *order >= derived.order,
                "the recurrence's order may be as high as {}, not {order}",
                derived.order
            );
            let from = from
                .as_integer()
                .filter(|from| *from >= derived.from)
                .ok_or(Fault::Rejected("the recurrence starts later".into()))?;
            require!(bound >= Some(from + *order), "the range is too short for a recurrence of that order");
        }
        (Decision::Proved, _) if open => {
            return Err(Fault::Rejected("an open claim is proved only by an order bound".into()));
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
    let Attempt { ending, standing, rows } = evaluator.attempt(bound.as_ref(), &mut |_| {});
    let stored = certificate.rows.as_deref().unwrap_or_default();
    for (number, (row, stored)) in rows.iter().zip(stored).enumerate() {
        require!(row.items().iter().map(Value::to_string).eq(stored.iter().cloned()), "row {} is {row}", number + 1);
    }
    match ending.map_err(Fault::from) {
        Ok(flow) => require!(flow.is_continue(), "the claim is false in its range"),
        Err(Fault::Halted(halt)) => {
            let share = standing.cases.saturating_sub(u64::from(!open)) as f64
                / certificate.cases.as_u64().map_or(f64::MAX, |cases| cases as f64);
            audit.note_gap(format!("the claim's own cases ({halt})"), share.min(0.99));
            return with_assumptions(certificate, evaluator, audit);
        }
        Err(rejected) => return Err(rejected),
    }
    require!(rows.len() == stored.len(), "the table has {} rows", rows.len());
    require!(
        examiner.uncounted.load(Relaxed) || certificate.cases == standing.cases.into(),
        "it has {} cases, not {}",
        standing.cases,
        certificate.cases
    );
    let (vacuous, whole) = (standing.is_vacuous(&statement.body), !examiner.skipped.load(Relaxed));
    require!(vacuous || certificate.verdict != Decision::Vacuous, "the claim is not vacuous");
    if vacuous && certificate.verdict != Decision::Vacuous {
        require!(!audit.gaps().is_empty(), "the claim is vacuous");
    }
    if let (Some(question), true) = (examiner.unasked(), whole) {
        return Err(Fault::Rejected(format!("the claim never asks {question:.200}")));
    }
    with_assumptions(certificate, evaluator, audit)
}

fn with_assumptions(certificate: &Certificate, evaluator: &Evaluator, audit: &Audit) -> Result<Vec<Gap>, Fault> {
    require!(
        evaluator.notes.probable_primes.iter().all(|prime| certificate.assumes.contains(prime)),
        "it rests on a probable prime that it does not list"
    );
    let assumed = certificate
        .assumes
        .iter()
        .map(|prime| Gap { what: format!("that {:.40} is prime", prime.to_string()), share: 0.0 });
    Ok(audit.gaps().into_iter().chain(assumed).collect())
}

/// Confirms that the bindings are a case of the claim, and that the claim is false in it.
fn replay(evaluator: &mut Evaluator, bindings: &[Bound], bound: Option<&IBig>) -> Result<(), Fault> {
    let Some(fold) = evaluator.enter_statement()? else {
        require!(bindings.is_empty(), "the counterexample's variables are not the claim's");
        require!(!evaluator.truth(&evaluator.context.program.statement.body)?, "the claim is true");
        return Ok(());
    };
    require!(
        fold.variables().iter().map(|variable| &*variable.name).eq(bindings.iter().map(|bound| &bound.name)),
        "the counterexample's variables are not the claim's"
    );
    let mut rest = bindings;
    evaluator.nesting = Nesting::TOP;
    for (binder, argument) in fold.binders.iter().zip(&fold.node.args) {
        let own;
        (own, rest) = rest.split_at(binder.pattern.variables().len());
        let (given, text) = (evaluator.lazy(argument)?, spelling(&binder.pattern, &mut own.iter()));
        let member = match binder.binding {
            Binding::Let => Some(evaluator.force(given)?),
            Binding::From => text
                .parse::<Value>()
                .ok()
                .filter(|n| *n >= given && n.as_integer().is_some_and(|n| bound.is_none_or(|bound| n <= *bound))),
            Binding::In => find(
                evaluator,
                &given,
                &argument.ty.member().unwrap_or(Type::Never),
                &text,
                own.first().and_then(|bound| bound.trace.as_deref()),
            )?,
        };
        let member = member.filter(|member| member.to_string() == text);
        evaluator.assign(
            &binder.pattern,
            member.ok_or_else(|| {
                Fault::Rejected(format!("the counterexample's {} is outside its range", binder.pattern))
            })?,
        );
    }
    require!(evaluator.truth(fold.filter)?, "the counterexample fails the `where` condition");
    require!(!evaluator.truth(fold.body)?, "the claim is true at the counterexample");
    Ok(())
}

fn spelling<'b>(pattern: &Pattern, bindings: &mut impl Iterator<Item = &'b Bound>) -> String {
    match pattern {
        Pattern::Var(_) => bindings.next().map(|bound| bound.value.clone()).unwrap_or_default(),
        Pattern::Tuple(parts) => {
            format!("({})", parts.iter().map(|part| spelling(part, bindings)).collect::<Vec<_>>().join(", "))
        }
    }
}

/// The member of a collection that is spelled `text`.
fn find(
    evaluator: &mut Evaluator,
    collection: &Value,
    ty: &Type,
    text: &str,
    trace: Option<&[String]>,
) -> Result<Option<Value>, Fault> {
    if let Some(Source::Reachable { start, depth }) = source(collection) {
        let moves = trace.filter(|moves| depth.is_none_or(|depth| moves.len() as u64 <= depth));
        return moves.map(|moves| follow(evaluator, start, moves)).transpose();
    }
    require!(trace.is_none(), "only a reachable state has a trace");
    if ty.is_data() {
        let Some(value) = text.parse().ok().filter(|value| ty.describes(value)) else { return Ok(None) };
        return Ok(evaluator.contains(collection, &value)?.then_some(value));
    }
    let mut last = None;
    let flow = evaluator.each(collection, |evaluator, member| {
        evaluator.afford(400).map(|()| stop_if(last.insert(member).to_string() == text))
    })?;
    Ok(last.filter(|_| flow == ControlFlow::Break(())))
}
