//! The type of each kind of expression.

use super::numeric::{as_numbers, needs_numbers};
use super::passing::Callee;
use super::places::{self, require_listed};
use super::{Checked, MAX_TYPE_SIZE, Resolver, Scope, symmetry, want};
use crate::library;
use crate::source::Span;
use crate::syntax::two_readings;
use crate::tree::{Binding, Expr, Op, Pattern, Reducer, Relation};
use crate::value::number::Operator;
use crate::value::{Refinement, Type, Value};

/// The type of a sum or product of these.
fn algebraic(operands: &[Expr], user: &str) -> Checked {
    let mut ty = Type::Number;
    for operand in operands {
        match operand.ty {
            Type::Polynomial => ty = Type::Polynomial,
            _ => want(operand, &Type::Number, user)?,
        }
    }
    Ok(ty)
}

pub fn unite(so_far: &Type, next: &Expr, what: &str) -> Checked {
    so_far.join(&next.ty).ok_or_else(|| {
        next.span.error(format!(
            "{what} must have one type, but a {} follows a {so_far}",
            next.ty
        ))
    })
}

pub fn describe(types: &[Type]) -> String {
    format!("({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
}

pub fn type_of(literal: &Value) -> Type {
    match literal {
        Value::Bool(_) => Type::Bool,
        Value::Str(_) => Type::Str,
        Value::List(_) => Type::Never.list(),
        _ => Type::Number,
    }
}

/// Among dashed patterns, a list of numbers is a pattern too.
fn as_patterns(members: &mut [Expr]) {
    let pattern = Type::Structure(&library::perms::patterns::PATTERN);
    if members.iter().any(|member| member.ty == pattern) {
        let call = Op::Builtin(library::builtin("vincular").expect("it is a built-in"));
        for list in members.iter_mut().filter(|member| member.ty == Type::Number.list()) {
            *list = Expr {
                ty: pattern.clone(),
                ..Expr::new(call.clone(), vec![list.clone()], list.span.clone())
            };
        }
    }
}

fn member(collection: &Expr) -> Checked {
    collection.ty.member().ok_or_else(|| {
        collection
            .span
            .error(format!("`in` needs a list or a set, but this is a {}", collection.ty))
    })
}

fn sequence(expr: &Expr, user: &str) -> Checked {
    match expr.ty {
        Type::List(_) | Type::Str | Type::Never => Ok(expr.ty.clone()),
        _ if expr.ty.fits(&Type::Str) => Ok(Type::Str),
        _ => Err(expr
            .span
            .error(format!("{user} needs a list or a string, but this is a {}", expr.ty))),
    }
}

fn bind(pattern: &Pattern, ty: &Type, span: &Span, scope: &mut Scope) -> Checked<()> {
    match (pattern, ty) {
        (Pattern::Var(variable), _) => {
            scope.slots[variable.slot] = ty.clone();
            scope.visible.push(variable.clone());
            Ok(())
        }
        (_, Type::Refined(refinement)) if let Refinement::Record(..) = **refinement => {
            bind(pattern, &refinement.base(), span, scope)
        }
        (Pattern::Tuple(parts), Type::Never) => parts.iter().try_for_each(|part| bind(part, ty, span, scope)),
        (Pattern::Tuple(parts), Type::Tuple(types)) if parts.len() == types.len() => parts
            .iter()
            .zip(types.iter())
            .try_for_each(|(part, ty)| bind(part, ty, span, scope)),
        _ => Err(span.error(format!("the pattern `{pattern}` does not fit a {ty}"))),
    }
}

fn compare(relation: Relation, left: &Expr, right: &Expr) -> Checked<()> {
    let span = left.span.to(&right.span);
    let other = if matches!(relation, Relation::In | Relation::NotIn) {
        member(right)?
    } else {
        right.ty.clone()
    };
    let joined = left
        .ty
        .join(&other)
        .ok_or_else(|| span.error(format!("a {} cannot be compared with a {other}", left.ty)))?;
    require_listed(left, &other)?;
    require_listed(
        right,
        &if relation.is_membership() {
            left.ty.clone().list()
        } else {
            left.ty.clone()
        },
    )?;
    match (relation, joined) {
        (Relation::Less | Relation::AtMost | Relation::Greater | Relation::AtLeast, Type::Set(_)) => {
            let error = span.error(format!(
                "`{}` on sets is refused, as it reads like inclusion",
                relation.symbol()
            ));
            Err(error.note("write `is_subset(a, b)`, or `list(a) < list(b)` for their order"))
        }
        (relation, Type::Graph) if relation.is_order() => {
            let error = span.error(format!(
                "`{}` on graphs is refused, as it reads like inclusion",
                relation.symbol()
            ));
            Err(error.note("write `has_subgraph(g, h)`"))
        }
        (Relation::Unequal, Type::Number) if span.file.text[left.span.bytes.end..].starts_with("!=") => {
            let a = left.span.quote();
            let b = right.span.quote();
            Err(two_readings(&span, &format!("{a}! = {b}"), &format!("{a} != {b}")))
        }
        _ => Ok(()),
    }
}

impl Resolver<'_> {
    pub(super) fn expr(&mut self, expr: &mut Expr, scope: &mut Scope) -> Checked<()> {
        self.refuse_call_of_variable(expr, scope)?;
        expr.ty = if let Op::Unresolved(name, options) = &expr.op {
            let options = options.clone();
            match self.callee(name, &expr.span, scope) {
                Callee::Own(definition) => self.call_of_own(&definition, &options, expr, scope)?,
                Callee::BuiltIn(name) => self
                    .arguments(expr, scope)
                    .and_then(|()| self.built_in(&name, &options, expr, scope))?,
                Callee::Unknown => Type::Never,
            }
        } else {
            self.arguments(expr, scope)?;
            self.node(expr, scope)?
        };
        if expr.ty.size() > MAX_TYPE_SIZE {
            return Err(expr.span.error(format!(
                "the type of this has more than {MAX_TYPE_SIZE} parts, or grows without end"
            )));
        }
        symmetry::refuse_if_order_shows(expr)
    }

    fn arguments(&mut self, expr: &mut Expr, scope: &mut Scope) -> Checked<()> {
        let outer = scope.visible.len();
        for (i, arg) in expr.args.iter_mut().enumerate() {
            self.expr(arg, scope)?;
            if needs_numbers(&expr.op, i) {
                as_numbers(arg);
            }
            match &expr.op {
                Op::Let(pattern) if i == 0 => bind(pattern, &arg.ty, &arg.span, scope)?,
                Op::Fold(_, binders) if i < binders.len() => {
                    let ty = match binders[i].binding {
                        Binding::In => member(arg)?,
                        Binding::Let => arg.ty.clone(),
                        Binding::From => want(arg, &Type::Number, "an open binder").map(|()| Type::Number)?,
                    };
                    bind(&binders[i].pattern, &ty, &arg.span, scope)?;
                }
                _ => {}
            }
        }
        scope.visible.truncate(outer);
        Ok(())
    }

    /// `k(5)`, where k is both a variable and a definition.
    fn refuse_call_of_variable(&mut self, expr: &Expr, scope: &Scope) -> Checked<()> {
        let Op::Var(variable) = &expr.op else { return Ok(()) };
        let after = &expr.span.file.text[expr.span.bytes.end..];
        if expr.span.text() != &*variable.name || !after.starts_with('(') || after[1..].trim_start().starts_with("mod ")
        {
            return Ok(());
        }
        let name = &variable.name;
        self.take(name, &expr.span, scope);
        match self.definition(name, scope) {
            Some(definition) => Err(expr
                .span
                .error(format!(
                    "`{name}(…)` has two readings, as `{name}` is both a variable and the definition at {}",
                    definition.spans()[0]
                ))
                .note(format!(
                    "write `{name} * (…)` for the product, or rename the variable for the call"
                ))),
            None => Ok(()),
        }
    }

    /// The type of a node whose arguments have theirs.
    fn node(&mut self, expr: &mut Expr, scope: &mut Scope) -> Checked {
        if let Op::List | Op::Set = expr.op {
            as_patterns(&mut expr.args);
        }
        let args = &expr.args;
        let span = &expr.span;
        let all = |wanted: Type, user: &str| {
            args.iter()
                .try_for_each(|arg| want(arg, &wanted, user))
                .map(|()| wanted)
        };
        let common = |exprs: &[Expr], what| {
            exprs
                .iter()
                .try_fold(Type::Never, |so_far, next| unite(&so_far, next, what))
        };
        Ok(match &mut expr.op {
            Op::Literal(value) => type_of(value),
            Op::Var(variable) => scope.slots[variable.slot].clone(),
            Op::Tuple => Type::Tuple(args.iter().map(|arg| arg.ty.clone()).collect()),
            Op::List => common(args, "the members of a list")?.list(),
            Op::Set => common(args, "the members of a set")?.set(),
            Op::Negate => algebraic(args, "`-`")?,
            Op::Not => all(Type::Bool, "`not`")?,
            Op::Arithmetic(Operator::Add) if matches!(args[0].ty, Type::List(_) | Type::Str) => {
                return Err(span
                    .error(format!("`+` needs a number, but this is a {}", args[0].ty))
                    .note("lists and strings are joined by `++`"));
            }
            Op::Arithmetic(Operator::Multiply | Operator::Power)
                if matches!(args[0].ty.member(), Some(Type::List(_))) =>
            {
                return Err(span
                    .error(format!("this needs a number, but has a {}", args[0].ty))
                    .note("matrices are multiplied by `matrix_product(A, B)`"));
            }
            Op::Arithmetic(operator) => algebraic(args, &format!("`{}`", operator.symbol()))?,
            Op::Logic(_) => all(Type::Bool, "this connective")?,
            Op::Compare(relations) => {
                relations
                    .iter()
                    .zip(args.windows(2))
                    .try_for_each(|(relation, sides)| compare(*relation, &sides[0], &sides[1]))?;
                Type::Bool
            }
            Op::Congruent => all(Type::Number, "a congruence").map(|_| Type::Bool)?,
            Op::Range => all(Type::Number, "`..`")?.list(),
            Op::Concat => unite(&sequence(&args[0], "`++`")?, &args[1], "the sides of `++`")
                .and_then(|ty| sequence(&args[1], "`++`").map(|_| ty))?,
            Op::Index => places::part(&args[0].ty.clone(), &mut expr.args[1], span)?,
            Op::Slice => {
                args[1..]
                    .iter()
                    .try_for_each(|end| want(end, &Type::Number, "a slice"))?;
                sequence(&args[0], "a slice")?
            }
            Op::Field(..) => places::dotted(expr)?,
            Op::With(name, index) => {
                let field = places::field(&args[0], name, index)?;
                let ([state, value], indices) = expr.args.split_first_chunk_mut().expect("it has a state and a value");
                if state.ty != Type::Never {
                    places::store(value, &field, indices, &format!("`{name}`"))?;
                }
                state.ty.clone()
            }
            Op::UnresolvedRecord(names) => {
                let record = Refinement::Record(names[..].into(), args.iter().map(|arg| arg.ty.clone()).collect());
                expr.op = Op::Tuple;
                record.into()
            }
            Op::UnresolvedPart(_) => Type::Number,
            Op::If => want(&args[0], &Type::Bool, "`if`").and_then(|()| common(&args[1..], "the branches of `if`"))?,
            Op::Let(_) => args[1].ty.clone(),
            Op::Fold(reducer, binders) => {
                let body = &args[binders.len() + 1];
                want(&args[binders.len()], &Type::Bool, "a condition")?;
                let user = format!("`{}`", reducer.name());
                match reducer {
                    Reducer::Forall | Reducer::Exists => want(body, &Type::Bool, &user).map(|()| Type::Bool)?,
                    Reducer::Sum | Reducer::Product => algebraic(std::slice::from_ref(body), &user)?,
                    Reducer::Count => Type::Number,
                    Reducer::First | Reducer::Min | Reducer::Max => body.ty.clone(),
                    Reducer::Tally => body.ty.clone().pair(Type::Number).list(),
                    Reducer::List => symmetry::comprehension(expr.as_fold().expect("it is one")),
                    Reducer::Set => body.ty.clone().set(),
                }
            }
            Op::Builtin(_) | Op::Defined(..) | Op::Call(..) | Op::Start(..) | Op::Runs(..) => expr.ty.clone(),
            &mut Op::UnresolvedSymbol(symbol) => self.symbol(symbol, expr, scope)?,
            Op::UnresolvedCases(name) => {
                let name = name.clone();
                self.call_with_cases(&name, expr, scope)?
            }
            Op::Unresolved(..) => unreachable!("a call is resolved with its arguments"),
        })
    }
}
