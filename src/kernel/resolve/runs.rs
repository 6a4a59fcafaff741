//! Quantifiers over `runs`, and the places where `always`, `eventually` and `until` may stand.
//!
//! `forall s in runs(S), i in 1..3: F` is decided for each i, so the choice of a run moves inside the later binders. As a domain,
//! `runs(S)` then has one member, a start state, from which those binders can read the system's interchangeable types.

use super::Checked;
use crate::tree::{Binding, Connective, Expr, Op, Pattern, Program, Reducer, Variable};
use crate::value::Type;

pub fn prepare(program: &mut Program) -> Checked<()> {
    for root in program.roots_mut() {
        let mut outcome = Ok(());
        root.visit_mut(&mut |node| {
            if outcome.is_ok() {
                outcome = choose_run_last(node);
            }
        });
        outcome.and_then(|()| refuse_strays(root))?;
    }
    Ok(())
}

fn varies(expr: &Expr, current: &Variable) -> bool {
    match &expr.op {
        Op::Var(variable) => variable.slot == current.slot,
        Op::Field(name, _) if expr.ty.is_id_list(name) && matches!(expr.args[0].op, Op::Var(_)) => false,
        _ => expr.args.iter().any(|arg| varies(arg, current)),
    }
}

fn require_fixed(values: &[Expr], current: &Variable) -> Checked<()> {
    let Some(value) = values
        .iter()
        .find(|value| varies(value, current) || value.is_temporal())
    else {
        return Ok(());
    };
    let error = value.span.error(format!(
        "this changes with `{}` along a run, so it cannot be bound around a formula",
        current.name
    ));
    Err(error.note("run over all its possible values, and say `… implies …` of the current state"))
}

fn choose_run_last(node: &mut Expr) -> Checked<()> {
    let Some(fold) = node.as_fold() else { return Ok(()) };
    let is_run = |&binder: &usize| fold.binders[binder].binding == Binding::In && node.args[binder].is_call_of("runs");
    let Some(binder) = (0..fold.binders.len()).find(is_run) else {
        return Ok(());
    };
    let (Pattern::Var(current), Reducer::Forall | Reducer::Exists, 1) = (
        &fold.binders[binder].pattern,
        fold.reducer,
        (0..fold.binders.len()).filter(is_run).count(),
    ) else {
        return Err(node.args[binder]
            .span
            .error("`runs` needs a `forall` or an `exists`, with no other `runs` in it"));
    };
    // The start is copied below, so starts within starts would double at each level.
    let mut is_nested = false;
    node.args[binder].visit(&mut |part| is_nested |= matches!(part.op, Op::Runs(..)));
    if is_nested {
        let error = node.args[binder].span.error("the start of these runs has `runs` in it");
        return Err(error.note("give that start a `def` of its own"));
    }
    require_fixed(&node.args[binder + 1..fold.binders.len()], current)?;
    let truth = |op, args| Expr {
        ty: Type::Bool,
        ..Expr::new(op, args, fold.body.span.clone())
    };
    let (filter, formula) = if varies(fold.filter, current) || fold.filter.is_temporal() {
        let connective = if fold.reducer == Reducer::Forall {
            Connective::Implies
        } else {
            Connective::And
        };
        (
            truth(Op::Literal(true.into()), Vec::new()),
            truth(Op::Logic(connective), vec![fold.filter.clone(), fold.body.clone()]),
        )
    } else {
        (fold.filter.clone(), fold.body.clone())
    };
    let body = truth(
        Op::Runs(fold.reducer, current.clone()),
        vec![node.args[binder].clone(), formula],
    );
    node.args.truncate(node.args.len() - 2);
    node.args.extend([filter, body]);
    Ok(())
}

fn require_formula(expr: &Expr, current: &Variable) -> Checked<()> {
    let bound = match &expr.op {
        _ if !expr.is_temporal() => return refuse_strays(expr),
        Op::Not | Op::Logic(_) | Op::If => 0,
        _ if expr.is_temporal_operator() => 0,
        Op::Let(_) => 1,
        Op::Fold(Reducer::Forall | Reducer::Exists, binders) => binders.len(),
        _ => {
            return Err(expr.span.error(
                "a formula about a run may stand only under the logical operators, `if`, `let` and quantifiers",
            ));
        }
    };
    require_fixed(&expr.args[..bound], current)?;
    expr.args.iter().try_for_each(|arg| require_formula(arg, current))
}

fn refuse_strays(expr: &Expr) -> Checked<()> {
    if let Op::Runs(_, current) = &expr.op {
        return require_formula(&expr.args[1], current);
    }
    if expr.is_temporal_operator() || expr.is_call_of("runs") {
        let error = expr
            .span
            .error("this needs a quantifier over runs, in the same claim or definition");
        return Err(error.note("write `forall s in runs(start): always(…)`"));
    }
    let is_over_runs = expr.as_fold().is_some_and(|fold| matches!(fold.body.op, Op::Runs(..)));
    for (place, arg) in expr.args.iter().enumerate() {
        let is_domain = expr
            .as_fold()
            .and_then(|fold| fold.binders.get(place))
            .is_some_and(|binder| binder.binding == Binding::In);
        refuse_strays(if is_over_runs && is_domain && arg.is_call_of("runs") {
            &arg.args[0]
        } else {
            arg
        })?;
    }
    Ok(())
}
