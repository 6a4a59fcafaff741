//! Deciding a quantifier over `reachable` on one state of each orbit.
//!
//! By the rules in [`super::symmetry`], the rest of such a loop gives the same for every state of an orbit, provided that it
//! reads no other interchangeable value, gives none, and singles none out. It may name the start, since every renaming fixes
//! a system's first state.

use std::collections::HashSet;
use std::mem::discriminant;

use super::Checked;
use super::symmetry::{CHOOSING, is_run_over, meets_shuffled, refused};
use crate::library;
use crate::tree::{Expr, Fold, Form, Op, Program, Reducer};

/// The three ways in which a well-typed node can still single out a value. Another call of the system may have fewer values.
fn singles_out(node: &Expr) -> bool {
    match (&node.op, node.as_fold()) {
        (_, Some(fold)) => fold.reducer == Reducer::First && meets_shuffled(fold),
        (Op::Start(..), _) => node.ty.has_id(),
        _ => CHOOSING.iter().any(|name| node.is_call_of(name)) && node.args.iter().any(|arg| arg.ty.has_id()),
    }
}

/// The call of a system that an expression is, or that it names as a constant.
fn as_start<'p>(program: &'p Program, expr: &'p Expr) -> Option<&'p Expr> {
    let expr = match expr.op {
        Op::Call(_, index) if expr.args.is_empty() => &program.functions[index].clauses[0].body,
        _ => expr,
    };
    matches!(expr.op, Op::Start(..)).then_some(expr)
}

/// The same words are not enough: each name must be of the same kind, and each variable from outside the same one.
fn is_same(a: &Expr, b: &Expr) -> bool {
    let meanings = |expr: &Expr| {
        let outer = expr.free();
        let mut meanings = Vec::new();
        expr.visit(&mut |node| {
            let slot = match &node.op {
                Op::Var(variable) => outer.contains_key(&variable.slot).then_some(variable.slot),
                _ => None,
            };
            meanings.push((discriminant(&node.op), slot));
        });
        meanings
    };
    a.to_string() == b.to_string() && meanings(a) == meanings(b)
}

/// Whether a loop gives the same for all the states of an orbit, as values of this binder.
fn is_invariant(program: &Program, fold: Fold, binder: usize) -> bool {
    let start = as_start(program, &fold.node.args[binder].args[0]);
    let is_start = |node: &Expr| start.zip(as_start(program, node)).is_some_and(|(a, b)| is_same(a, b));
    let mut is_fixed = !fold.body.ty.has_id() && fold.captured(binder).iter().all(|(_, ty)| !ty.has_id());
    for part in &fold.node.args[binder + 1..] {
        part.visit(&mut |node| {
            is_fixed &= match node.op {
                _ if is_start(node) => true,
                Op::Call(_, index) => {
                    let mut clauses = program.functions[index].clauses.iter();
                    !clauses.any(|clause| program.reaches(&clause.body, |_| true, singles_out))
                }
                _ => !singles_out(node),
            }
        });
    }
    is_fixed
}

/// Has each quantifier over `reachable` run over `orbits` where that gives the same, and refuses any use of `orbits` that
/// would show which state stands for an orbit.
pub fn replace_reachable_by_orbits(program: &mut Program) -> Checked<()> {
    for system in program.systems.iter().filter(|system| system.state_type().has_id()) {
        if let Some(part) = system
            .expressions()
            .find(|part| program.reaches(part, |_| true, singles_out))
        {
            return Err(refused(part, "a search of such a system, from inside one,"));
        }
    }
    let address = |node: &Expr| std::ptr::from_ref(node);
    let mut reducible = HashSet::new();
    let mut harmless = HashSet::new();
    harmless.extend((program.statement.form == Form::Expression).then(|| address(&program.statement.body)));
    let mut shown = None;
    for root in program.roots() {
        root.visit(&mut |node| {
            if node.is_call_of("len") {
                harmless.insert(address(&node.args[0]));
            }
            if node.is_call_of("orbits") && node.ty.has_id() && !harmless.contains(&address(node)) {
                shown.get_or_insert(node);
            }
            let Some(fold) = node.as_fold() else { return };
            for (binder, domain) in node.args.iter().enumerate() {
                let is_walk = is_run_over(fold, binder)
                    && domain.ty.has_id()
                    && (domain.is_call_of("reachable") || domain.is_call_of("orbits"));
                // The order of the orbits depends on which state stands for each.
                if is_walk && fold.reducer != Reducer::First && is_invariant(program, fold, binder) {
                    harmless.insert(address(domain));
                    reducible
                        .extend(matches!(fold.reducer, Reducer::Forall | Reducer::Exists).then(|| address(domain)));
                }
            }
        });
    }
    if let Some(orbits) = shown {
        let error = orbits
            .span
            .error("this would depend on which state stands for each orbit");
        return Err(error.note("`orbits` can be counted, or run over by a loop that is given no other state or interchangeable value and gives none"));
    }
    let orbits = library::builtin("orbits").expect("the library has it");
    for root in program.roots_mut() {
        root.visit_mut(&mut |node| {
            if reducible.contains(&address(node)) {
                node.op = Op::Builtin(orbits);
            }
        });
    }
    Ok(())
}
