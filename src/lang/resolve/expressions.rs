//! The type of each kind of expression.

use super::{Checked, MAX_TYPE_SIZE, Resolver, Scope};
use crate::lang::builtins::{self, Builtin};
use crate::lang::library::Meaning;
use crate::lang::parse::two_readings;
use crate::lang::source::Span;
use crate::lang::tree::{Binding, Expr, Name, Op, Pattern, Reducer, Relation};
use crate::lang::types::Type;
use crate::value::Value;
use crate::value::number::Operator;

pub fn want(expr: &Expr, wanted: &Type, user: &str) -> Checked<()> {
    if expr.ty.fits(wanted) {
        Ok(())
    } else {
        Err(expr.span.error(format!("{user} needs a {wanted}, but this is a {}", expr.ty)))
    }
}

pub fn unite(so_far: &Type, next: &Expr, what: &str) -> Checked {
    so_far
        .join(&next.ty)
        .ok_or_else(|| next.span.error(format!("{what} must have one type, but a {} follows a {so_far}", next.ty)))
}

pub fn describe(types: &[Type]) -> String {
    format!("({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
}

pub fn type_of(literal: &Value) -> Type {
    match literal {
        Value::Bool(_) => Type::Bool,
        Value::Str(_) => Type::Str,
        _ => Type::Number,
    }
}

/// The type of `whole[index]`.
pub fn part(whole: &Type, index: &Expr, span: &Span) -> Checked {
    want(index, &Type::Number, "an index")?;
    match (whole, &index.op) {
        (Type::Tuple(parts), Op::Literal(Value::Int(i))) if (1..=parts.len() as i64).contains(i) => {
            Ok(parts[*i as usize - 1].clone())
        }
        (Type::Tuple(parts), _) => {
            Err(index.span.error(format!("this tuple takes only a constant index, from 1 to {}", parts.len())))
        }
        (Type::Set(_), _) => Err(span.error("a set has no index: `list(s)` gives its members in ascending order")),
        _ => whole.member().ok_or_else(|| span.error(format!("a {whole} has no index"))),
    }
}

fn member(collection: &Expr) -> Checked {
    collection
        .ty
        .member()
        .ok_or_else(|| collection.span.error(format!("`in` needs a list or a set, but this is a {}", collection.ty)))
}

fn sequence(expr: &Expr, user: &str) -> Checked {
    match expr.ty {
        Type::List(_) | Type::Str | Type::Never => Ok(expr.ty.clone()),
        _ => Err(expr.span.error(format!("{user} needs a list or a string, but this is a {}", expr.ty))),
    }
}

fn bind(pattern: &Pattern, ty: &Type, span: &Span, scope: &mut Scope) -> Checked<()> {
    match (pattern, ty) {
        (Pattern::Var(variable), _) => {
            scope.slots[variable.slot] = ty.clone();
            scope.visible.push(variable.name.clone());
            Ok(())
        }
        (Pattern::Tuple(parts), Type::Never) => parts.iter().try_for_each(|part| bind(part, ty, span, scope)),
        (Pattern::Tuple(parts), Type::Tuple(types)) if parts.len() == types.len() => {
            parts.iter().zip(types.iter()).try_for_each(|(part, ty)| bind(part, ty, span, scope))
        }
        _ => Err(span.error(format!("the pattern `{pattern}` does not fit a {ty}"))),
    }
}

fn compare(relation: Relation, left: &Expr, right: &Expr) -> Checked<()> {
    let span = left.span.to(&right.span);
    let other = if matches!(relation, Relation::In | Relation::NotIn) { member(right)? } else { right.ty.clone() };
    let joined =
        left.ty.join(&other).ok_or_else(|| span.error(format!("a {} cannot be compared with a {other}", left.ty)))?;
    match (relation, joined) {
        (Relation::Less | Relation::AtMost | Relation::Greater | Relation::AtLeast, Type::Set(_)) => {
            let error = span.error(format!("`{}` on sets is refused, as it reads like inclusion", relation.symbol()));
            Err(error.note("write `is_subset(a, b)`, or `list(a) < list(b)` for their order"))
        }
        (Relation::Unequal, Type::Number) if span.file.text[left.span.bytes.end..].starts_with("!=") => {
            let (a, b) = (left.span.quote(), right.span.quote());
            Err(two_readings(&span, &format!("{a}! = {b}"), &format!("{a} != {b}")))
        }
        _ => Ok(()),
    }
}

impl Resolver<'_> {
    pub(super) fn expr(&mut self, expr: &mut Expr, scope: &mut Scope) -> Checked<()> {
        let outer = scope.visible.len();
        self.refuse_call_of_variable(expr, scope)?;
        for (i, arg) in expr.args.iter_mut().enumerate() {
            self.expr(arg, scope)?;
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
        expr.ty = self.node(expr, scope)?;
        if expr.ty.size() > MAX_TYPE_SIZE {
            return Err(expr
                .span
                .error(format!("the type of this has more than {MAX_TYPE_SIZE} parts, or grows without end")));
        }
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
        self.taken.insert(name.clone(), expr.span.clone());
        match self.library.modules[scope.module].names.get(name) {
            Some(definition) => Err(expr
                .span
                .error(format!(
                    "`{name}(…)` has two readings, as `{name}` is both a variable and the definition at {}",
                    definition.spans()[0]
                ))
                .note(format!("write `{name} * (…)` for the product, or rename the variable for the call"))),
            None => Ok(()),
        }
    }

    /// The type of a node whose arguments have theirs.
    fn node(&mut self, expr: &mut Expr, scope: &Scope) -> Checked {
        let (args, span) = (&expr.args, &expr.span);
        let all = |wanted: Type, user: &str| args.iter().try_for_each(|arg| want(arg, &wanted, user)).map(|()| wanted);
        let common =
            |exprs: &[Expr], what| exprs.iter().try_fold(Type::Never, |so_far, next| unite(&so_far, next, what));
        Ok(match &mut expr.op {
            Op::Literal(value) => type_of(value),
            Op::Var(variable) => scope.slots[variable.slot].clone(),
            Op::Tuple => Type::Tuple(args.iter().map(|arg| arg.ty.clone()).collect()),
            Op::List => common(args, "the members of a list")?.list(),
            Op::Set => common(args, "the members of a set")?.set(),
            Op::Negate => all(Type::Number, "`-`")?,
            Op::Not => all(Type::Bool, "`not`")?,
            Op::Arithmetic(Operator::Add) if matches!(args[0].ty, Type::List(_) | Type::Str) => {
                return Err(span
                    .error(format!("`+` needs a number, but this is a {}", args[0].ty))
                    .note("lists and strings are joined by `++`"));
            }
            Op::Arithmetic(operator) => all(Type::Number, &format!("`{}`", operator.symbol()))?,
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
            Op::Index => part(&args[0].ty, &args[1], span)?,
            Op::Slice => {
                args[1..].iter().try_for_each(|end| want(end, &Type::Number, "a slice"))?;
                sequence(&args[0], "a slice")?
            }
            Op::Field(name, index) => self.field(&args[0], name, index)?,
            Op::With(name, index) => {
                let field = self.field(&args[0], name, index)?;
                if args[0].ty != Type::Never {
                    want(&args[1], &field, &format!("`{name}`"))?;
                }
                args[0].ty.clone()
            }
            Op::If => want(&args[0], &Type::Bool, "`if`").and_then(|()| common(&args[1..], "the branches of `if`"))?,
            Op::Let(_) => args[1].ty.clone(),
            Op::Fold(reducer, binders) => {
                let body = &args[binders.len() + 1];
                want(&args[binders.len()], &Type::Bool, "a condition")?;
                let user = format!("`{}`", reducer.name());
                match reducer {
                    Reducer::Forall | Reducer::Exists => want(body, &Type::Bool, &user).map(|()| Type::Bool)?,
                    Reducer::Sum | Reducer::Product => want(body, &Type::Number, &user).map(|()| Type::Number)?,
                    Reducer::Count => Type::Number,
                    Reducer::First | Reducer::Min | Reducer::Max => body.ty.clone(),
                    Reducer::Tally => body.ty.clone().pair(Type::Number).list(),
                    Reducer::List => body.ty.clone().list(),
                    Reducer::Set => body.ty.clone().set(),
                }
            }
            &mut Op::Builtin(builtin) => self.builtin(builtin, &[], expr, scope)?,
            Op::Call(..) | Op::Start(..) => expr.ty.clone(),
            Op::Unresolved(name, options) => {
                let (name, options) = (name.clone(), options.clone());
                self.call(&name, &options, expr, scope)?
            }
        })
    }

    fn field(&self, state: &Expr, name: &Name, index: &mut usize) -> Checked {
        let fields: Vec<(&str, Type)> = match &state.ty {
            Type::Never => return Ok(Type::Never),
            ty if *ty == Type::board() => Type::board_fields().into(),
            Type::State(system) => match self.used.get(system).map(|definition| &definition.meaning) {
                Some(Meaning::System(system)) => {
                    system.fields.iter().map(|field| (&*field.name, field.declared.ty())).collect()
                }
                _ => Vec::new(),
            },
            other => return Err(state.span.error(format!("only a state has fields, and this is a {other}"))),
        };
        let unknown = || {
            state
                .span
                .error(format!("a {} has no field `{name}`", state.ty))
                .suggest(name, fields.iter().map(|field| field.0))
        };
        *index = fields.iter().position(|field| field.0 == &**name).ok_or_else(unknown)?;
        Ok(fields[*index].1.clone())
    }

    fn call(&mut self, name: &Name, options: &[Name], expr: &mut Expr, scope: &Scope) -> Checked {
        let names = &self.library.modules[scope.module].names;
        if let Some(definition) = names.get(name) {
            if let Some(option) = options.first() {
                return Err(expr.span.error(format!("`{name}` has no option `{option}`: only built-ins take options")));
            }
            if definition.arity() != expr.args.len() {
                return Err(expr.span.error(format!(
                    "`{name}` takes {} argument(s), but is given {}",
                    definition.arity(),
                    expr.args.len()
                )));
            }
            let (op, ty) =
                self.instantiate(definition, expr.args.iter().map(|arg| arg.ty.clone()).collect(), &expr.span)?;
            expr.op = op;
            return Ok(ty);
        }
        let Some(entry) = builtins::TABLE.iter().find(|entry| entry.name == &**name) else {
            let known = scope
                .visible
                .iter()
                .chain(names.keys())
                .map(|name| &**name)
                .chain(builtins::TABLE.iter().map(|entry| entry.name));
            return Err(expr.span.error(format!("unknown name `{name}`")).suggest(name, known));
        };
        self.taken.insert(name.clone(), expr.span.clone());
        self.builtin(entry.builtin, options, expr, scope)
    }

    /// Leaves every option among the arguments, in the order of the table.
    fn builtin(&mut self, builtin: Builtin, options: &[Name], expr: &mut Expr, scope: &Scope) -> Checked {
        let entry = builtin.entry();
        let mut given: Vec<(&Name, Expr)> =
            options.iter().zip(expr.args.split_off(expr.args.len() - options.len())).collect();
        let types: Vec<Type> = expr.args.iter().map(|arg| arg.ty.clone()).collect();
        let misused = || {
            expr.span
                .error(format!("`{}` cannot take {}", entry.name, describe(&types)))
                .note(format!("{}: {}", entry.usage, entry.help))
        };
        let ty = (entry.signature)(&types).ok_or_else(misused)?;
        for option in entry.options {
            let default = option.default_value();
            let wanted = option.ty.clone();
            let value = match given.iter().position(|(name, _)| ***name == *option.name) {
                Some(at) => given.remove(at).1,
                None => Expr { ty: type_of(&default), ..Expr::literal(default, &expr.span) },
            };
            if wanted != Type::Strategy || !matches!(value.op, Op::Literal(Value::Bool(false))) {
                want(&value, &wanted, &format!("`{}`", option.name))?;
            }
            if let (Op::Literal(choice @ Value::Str(_)), false) = (&value.op, option.choices.is_empty()) {
                option.choose(choice).map_err(|cause| value.span.error(cause))?;
            }
            expr.args.push(value);
        }
        if let Some((name, value)) = given.first() {
            let known = entry.options.iter().map(|option| option.name);
            return Err(match known.clone().any(|known| *known == ***name) {
                true => value.span.error(format!("the option `{name}` is given twice")),
                false => value.span.error(format!("`{}` has no option `{name}`", entry.name)).suggest(name, known),
            });
        }
        if builtin == Builtin::Bfile {
            let Op::Literal(Value::Str(name)) = &expr.args[0].op else {
                return Err(expr.args[0].span.error("`bfile` takes its file name written out, in quotes"));
            };
            self.load_sequence(&name.iter().collect::<String>(), scope.module, &expr.args[0].span)?;
        }
        expr.op = Op::Builtin(builtin);
        Ok(ty)
    }
}
