//! A loop as clauses, whose models are the cases that meet a goal. `docs/solver.md` says what has an encoding.
//!
//! The loop's members are unknown, and its condition is evaluated on them as far as it can be. Beside the goal there is a
//! condition for a failure. If that has no model the loop has no error, and it matters not in what order its cases are tried.

pub mod circuit;
pub mod clauses;
mod encoder;
mod expressions;
mod failures;
mod families;
mod operations;
mod relations;
pub mod symmetry;
pub mod terms;
mod unknowns;

use circuit::{Circuit, Literal};
use dashu_int::UBig;
use encoder::{Encoder, Failures};
use terms::{Term, not_encoded};
use unknowns::Space;

use crate::budget::Budget;
use crate::eval::{Context, Evaluator, Nesting, Plain, Sweep};
use crate::source::Diagnostic;
use crate::tree::{Binding, Connective, Expr, Fold, Op, Reducer, Relation};
use crate::value::{Notes, Res, Type, Value};

/// What a case is sought for.
#[derive(Clone, Debug)]
pub enum Goal {
    /// To end a `forall` or an `exists`.
    Ends,
    /// To do better than this in a `min` or a `max`.
    Betters(Value),
    /// Only to pass the `where`, and to meet the claim's premise if that is in the loop.
    Asserts,
}

pub struct Encoding {
    pub circuit: Circuit,
    /// It is true of just those inputs that stand for members with a case that meets the goal.
    pub root: Literal,
    /// It is true at least of the members with a case that fails. The root means nothing for those.
    pub fails: Literal,
    /// The ways in which it may be true.
    pub failures: Vec<(Literal, Diagnostic)>,
    /// For the loop's binder, and for those straight after it whose domains are known and have an encoding.
    pub members: Vec<Term>,
    /// The product of those domains' lengths.
    pub size: UBig,
    /// What the parts that were known rest on.
    pub notes: Notes,
}

pub fn has_encoding(collection: &Value) -> bool {
    Space::of(collection).is_some()
}

/// Whether the loop's own form allows an encoding.
pub fn is_suited(sweep: &Sweep) -> bool {
    matches!(
        sweep.fold.reducer,
        Reducer::Forall | Reducer::Exists | Reducer::Min | Reducer::Max
    ) && has_encoding(sweep.collection)
        && sweep.fold.node.args[sweep.binder].ty.is_data()
}

fn condition(op: Op, args: Vec<Expr>, place: &Expr) -> Expr {
    Expr {
        ty: Type::Bool,
        ..Expr::new(op, args, place.span.clone())
    }
}

/// The `exists` with the same cases, and this body.
fn some_case(fold: Fold, body: Expr) -> Expr {
    let cases = &fold.node.args[..=fold.binders.len()];
    condition(
        Op::Fold(Reducer::Exists, fold.binders.to_vec()),
        [cases, &[body]].concat(),
        fold.node,
    )
}

/// The premise lies beneath nothing but `let` and `forall`.
fn meets_premise(expr: &Expr) -> Expr {
    match (&expr.op, expr.as_fold()) {
        (Op::Logic(Connective::Premise), _) => expr.args[0].clone(),
        (Op::Let(_), _) if expr.has_premise() => condition(
            expr.op.clone(),
            vec![expr.args[0].clone(), meets_premise(&expr.args[1])],
            expr,
        ),
        (_, Some(fold)) if expr.has_premise() => some_case(fold, meets_premise(fold.body)),
        _ => condition(Op::Literal(true.into()), Vec::new(), expr),
    }
}

impl Goal {
    fn as_condition(&self, fold: Fold) -> Expr {
        let body = fold.body;
        match self {
            Self::Ends if fold.reducer == Reducer::Forall => condition(Op::Not, vec![body.clone()], body),
            Self::Ends => body.clone(),
            Self::Betters(best) => {
                let relation = if fold.reducer == Reducer::Min {
                    Relation::Less
                } else {
                    Relation::Greater
                };
                condition(
                    Op::Compare(vec![relation]),
                    vec![body.clone(), Expr::literal(best.clone(), &body.span)],
                    body,
                )
            }
            Self::Asserts => meets_premise(body),
        }
    }
}

/// An error that is no halt says what has no encoding, or always fails. The steps taken depend on the loop alone.
pub fn encode(outer: &Evaluator, sweep: &Sweep, goal: &Goal, budget: &Budget) -> Res<Encoding> {
    if !is_suited(sweep) {
        return Err(not_encoded());
    }
    let wanted = some_case(sweep.fold, goal.as_condition(sweep.fold));
    let fold = wanted.as_fold().expect("it was made as a fold");
    let context = Context::new(outer.context.program);
    let mut evaluator = Evaluator::in_frame(&context, &Plain, budget, outer.frame().to_vec(), Nesting::Inside);
    let mut circuit = Circuit::default();
    let mut failures = Failures::default();
    let mut encoder = Encoder {
        failures: &mut failures,
        evaluator: &mut evaluator,
        unknown: vec![None; outer.frame().len()],
        circuit: &mut circuit,
        slots_read: &mut Default::default(),
        height: 0,
    };

    let mut domains = vec![sweep.collection.clone()];
    let mut members = Vec::new();
    while let Some(space) = domains.get(members.len()).and_then(Space::of) {
        let index = sweep.binder + members.len();
        let pattern = &fold.binders[index].pattern;
        let member = space.member(encoder.circuit, &pattern.to_string())?;
        encoder.assign(pattern, member.clone())?;
        members.push(member);
        let next = &wanted.args[index + 1];
        if fold
            .binders
            .get(index + 1)
            .is_some_and(|binder| binder.binding == Binding::In)
            && next.ty.is_data()
            && encoder.is_known(next)
        {
            domains.push(encoder.evaluator.lazy(next)?);
        }
    }

    let mut size = UBig::ONE;
    let mut conditions = Vec::new();
    for (domain, member) in domains.iter().zip(&members) {
        size *= encoder
            .evaluator
            .host()
            .length(domain)?
            .as_count()
            .expect("a length is a whole number");
        conditions.extend(Space::of(domain).map(|space| space.constraint(encoder.circuit, member)));
    }
    let meets_goal = encoder.fold(fold, sweep.binder + members.len())?.literal();
    let are_members = circuit.all(conditions);
    let fails = circuit.any(failures.noted.iter().map(|noted| noted.0));
    Ok(Encoding {
        root: circuit.all([are_members, meets_goal]),
        fails: circuit.all([are_members, fails]),
        failures: failures.noted,
        circuit,
        members,
        size,
        notes: std::mem::take(&mut evaluator.notes),
    })
}
