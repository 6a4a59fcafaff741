//! Nothing may tell the values of an interchangeable type apart.
//!
//! They have no literals, no arithmetic and no order, and the rules here keep the order in which a loop meets them from
//! showing. So renaming them in the variables of an expression renames them in its value, and changes nothing else. In
//! particular a system's moves commute with renaming, and a condition on one state has one value throughout its orbit (Ip and
//! Dill, "Better verification through symmetry", 1996). Only an error is not kept: a quantifier may end before it meets one.

use super::Checked;
use crate::source::Diagnostic;
use crate::tree::{Binding, Expr, Fold, Op, Reducer};
use crate::value::{Refinement, Type};

/// The built-ins that take no notice of the order of their arguments' members, or of which value is which.
const BLIND: &[&str] = &[
    "len",
    "set",
    "union",
    "intersection",
    "difference",
    "sum",
    "product",
    "subsets",
    "moves",
    "reachable",
    "orbits",
    "layer",
    "layers",
    "distance",
    "runs",
    "wins",
    "grundy",
    "outcome",
    "remoteness",
];
/// The same, of one collection whose members have no interchangeable values. Several would themselves be put in order.
const SORTING: &[&str] = &["min", "max", "sort", "tally"];
/// They choose the first of several ways, so no loop that calls them is decided on orbits.
pub const CHOOSING: &[&str] = &["path", "solve"];

pub fn refused(expr: &Expr, what: &str) -> Diagnostic {
    let error = expr
        .span
        .error(format!("{what} would tell interchangeable values apart"));
    error.note("they can be compared for equality, run over, stored, and used as indices")
}

fn is_unordered(ty: &Type) -> bool {
    matches!(ty.refinement(), Some(Refinement::Unordered(_)))
}

/// Whether renaming can change the order in which a binder meets the members.
fn is_shuffled(ty: &Type) -> bool {
    ty.has_id() && !matches!(ty, Type::List(_))
}

/// The type of a call of a built-in that is written in Rust, whose arguments have interchangeable values.
pub fn type_of_call(name: &str, call: &Expr, signature: fn(&[Type]) -> Option<Type>) -> Checked<Option<Type>> {
    let is_allowed = |arg: &Expr| match name {
        "reverse" => !is_shuffled(&arg.ty),
        _ if SORTING.contains(&name) => call.args.len() == 1 && arg.ty.member().is_some_and(|member| !member.has_id()),
        _ => BLIND.contains(&name) || CHOOSING.contains(&name),
    };
    if !call.args.iter().all(is_allowed) {
        return Err(refused(call, &format!("`{name}`")));
    }
    let as_list = |arg: &Expr| match arg.ty.refinement() {
        Some(list @ (Refinement::ById(..) | Refinement::Unordered(_))) => list.base().without_names(),
        _ => arg.ty.without_names(),
    };
    Ok(
        signature(&Vec::from_iter(call.args.iter().map(as_list))).map(|ty| match ty {
            Type::List(member) if member.has_id() && BLIND.contains(&name) => {
                Refinement::Unordered((*member).clone()).into()
            }
            ty => ty,
        }),
    )
}

/// The type of a list comprehension.
pub fn comprehension(fold: Fold) -> Type {
    let member = fold.body.ty.clone();
    match fold.node.args.first().and_then(|domain| domain.ty.refinement()) {
        Some(Refinement::ById(id, _)) if is_run_over(fold, 0) && fold.is_one_each(0) => {
            Refinement::ById(id.clone(), member).into()
        }
        _ if meets_shuffled(fold) => Refinement::Unordered(member).into(),
        _ => member.list(),
    }
}

pub fn is_run_over(fold: Fold, binder: usize) -> bool {
    fold.binders
        .get(binder)
        .is_some_and(|binder| binder.binding == Binding::In)
}

pub fn meets_shuffled(fold: Fold) -> bool {
    (0..fold.binders.len()).any(|binder| is_run_over(fold, binder) && is_shuffled(&fold.node.args[binder].ty))
}

/// Examines a node that has its type.
pub fn refuse_if_order_shows(expr: &Expr) -> Checked<()> {
    if expr.ty.any(&|part| is_unordered(part) && !std::ptr::eq(part, &expr.ty)) {
        return Err(refused(expr, "keeping a list in the order of a loop"));
    }
    match (&expr.op, expr.as_fold()) {
        (Op::Compare(relations), _) => relations
            .iter()
            .zip(expr.args.windows(2))
            .try_for_each(|(relation, sides)| {
                let compared = if relation.is_membership() { &sides[..1] } else { sides };
                let shows = |side: &Expr| is_unordered(&side.ty) || (relation.is_order() && side.ty.has_id());
                if compared.iter().any(shows) {
                    Err(refused(expr, &format!("this `{}`", relation.symbol())))
                } else {
                    Ok(())
                }
            }),
        (Op::Start(..), _) if expr.args.iter().any(|arg| arg.ty.has_id()) => {
            Err(refused(expr, "an argument of a system"))
        }
        (_, Some(fold)) => match fold.reducer {
            Reducer::Min | Reducer::Max | Reducer::Tally if fold.body.ty.has_id() => {
                Err(refused(expr, &format!("`{}`", fold.reducer.name())))
            }
            Reducer::First if meets_shuffled(fold) && !expr.args[0].is_call_of("reachable") => {
                Err(refused(expr, "`first`"))
            }
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}
