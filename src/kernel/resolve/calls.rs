//! What a name calls: the user's definition if there is one, and otherwise the built-in.

use std::sync::Arc;

use super::expressions::{describe, type_of};
use super::modules::{Definition, Meaning};
use super::numeric::as_numbers;
use super::passing::{Callee, NOT_A_VALUE};
use super::{Checked, Resolver, Scope, argument_types, places, symmetry, want};
use crate::library::{self, Defined};
use crate::source::{Diagnostic, Span};
use crate::syntax::foreign;
use crate::tree::{Binder, Binding, Builtin, Choice, Expr, Gives, Name, Op, Pattern, Reducer, Symbol, Takes, Variable};
use crate::value::Type;

fn misused(call: &Expr, name: &str, usage: &str, help: &str) -> Diagnostic {
    let error = call
        .span
        .error(format!("`{name}` cannot take {}", describe(&argument_types(call))));
    let error = error.note(format!("{usage}: {help}"));
    let pairs = Type::Number.pair(Type::Number).set();
    match call.args.first() {
        Some(edges) if edges.ty == pairs && usage.starts_with(&format!("{name}(g")) => error.note(format!(
            "a set of pairs is not yet a graph: write `graph(n, {})`",
            edges.span.quote()
        )),
        Some(_) => error,
        None => error.note(NOT_A_VALUE),
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn definition(&self, name: &str, scope: &Scope) -> Option<&'a Arc<Definition>> {
        self.modules.all[scope.module?].names.get(name)
    }

    /// Notes that a name in the user's text means something other than a definition.
    pub(super) fn take(&mut self, name: &Name, place: &Span, scope: &Scope) {
        if scope.module.is_some() {
            self.taken.insert(name.clone(), place.clone());
        }
    }

    pub(super) fn call_with_cases(&mut self, place: &Span, expr: &mut Expr, scope: &mut Scope) -> Checked {
        let name = place.text();
        if library::builtin(name).is_none_or(|builtin| builtin.takes != Takes::ValuesOrCases) {
            return Err(place.error(format!(
                "`{name}` does not take `for`: give it a list, `{name}([… for …])`"
            )));
        }
        match self.callee(&name.into(), place, scope) {
            Callee::BuiltIn(name) => self.built_in(&name, &[], expr, scope),
            Callee::Own(definition) if definition.arity() == 1 => {
                let (op, ty) = self.instantiate(&definition, &[], argument_types(expr), &expr.span)?;
                expr.op = op;
                Ok(ty)
            }
            Callee::Own(_) | Callee::Unknown => Err(place.error(format!("this `{name}` does not take `for`"))),
        }
    }

    /// A symbol always means the built-in. It is printed by name, so the claim may not also use a definition of that name.
    pub(super) fn symbol(&mut self, symbol: Symbol, expr: &mut Expr, scope: &mut Scope) -> Checked {
        let name = match symbol {
            Symbol::Size if matches!(expr.args[0].ty, Type::Number | Type::Polynomial) => "abs",
            _ => symbol.name(),
        };
        // The one is printed as `n!`, and the other is in no loop.
        if !matches!(symbol, Symbol::Factorial | Symbol::FloorOfABound) {
            self.take(&name.into(), &expr.span, scope);
        }
        self.built_in(name, &[], expr, scope)
    }

    pub(super) fn built_in(&mut self, name: &str, options: &[Name], expr: &mut Expr, scope: &mut Scope) -> Checked {
        let values = expr.args.split_off(expr.args.len() - options.len());
        let given = options.iter().cloned().zip(values).collect();
        if let Some(builtin) = library::builtin(name) {
            return self.primitive(builtin, given, expr, scope);
        }
        let is_visible = |defined: &&Defined| !defined.is_helper() || scope.module.is_none();
        if let Some(defined) = library::definition(name).filter(is_visible) {
            return self.defined(defined, given, expr, scope);
        }
        if expr.args.is_empty()
            && let Some(ty) = self.interchangeable_type(name, expr, scope)
        {
            return ty;
        }
        let unknown = expr.span.error(format!("unknown name `{name}`"));
        if let Some(ours) = foreign::spelling(name) {
            return Err(unknown.note(ours));
        }
        let definitions = scope
            .module
            .into_iter()
            .flat_map(|module| self.modules.all[module].names.keys());
        let mut known: Vec<&str> = scope
            .visible
            .iter()
            .map(|variable| &variable.name)
            .chain(definitions)
            .map(|name| &**name)
            .collect();
        for name in library::names() {
            known.push(name);
        }
        Err(unknown.suggest(name, known))
    }

    /// Outside its system, `Id` stands for `s.Id`, where s is the latest variable that holds such a state.
    fn interchangeable_type(&self, name: &str, expr: &mut Expr, scope: &Scope) -> Option<Checked> {
        let declares = |ty: &Type| matches!(ty, Type::State(system) if system.fields.iter().any(|(field, ty)| **field == *name && ty.is_id_list(name)));
        let is_declared = |definition: &Arc<Definition>| matches!(&definition.meaning, Meaning::System(system) if declares(&system.state_type()));
        if !self
            .modules
            .all
            .iter()
            .any(|module| module.names.values().any(is_declared))
        {
            return None;
        }
        let latest =
            |test: &dyn Fn(&Type) -> bool| scope.visible.iter().rfind(|variable| test(&scope.slots[variable.slot]));
        let Some(state) = latest(&declares).or(latest(&|ty| *ty == Type::Never)) else {
            return Some(Err(expr.span.error(format!(
                "`{name}` belongs to a system: write `s.{name}`, where s is one of its states"
            ))));
        };
        expr.op = Op::Field(name.into(), 0);
        expr.args = vec![Expr {
            ty: scope.slots[state.slot].clone(),
            ..Expr::new(Op::Var(state.clone()), Vec::new(), expr.span.clone())
        }];
        Some(places::dotted(expr))
    }

    fn primitive(
        &mut self,
        builtin: &'static Builtin,
        options: Vec<(Name, Expr)>,
        expr: &mut Expr,
        scope: &mut Scope,
    ) -> Checked {
        let orders = [Reducer::Min.name(), Reducer::Max.name()].contains(&builtin.name);
        if orders || result_type(builtin, expr)?.is_none() {
            expr.args.iter_mut().for_each(as_numbers);
        }
        let Some(ty) = result_type(builtin, expr)? else {
            return Err(misused(expr, builtin.name, builtin.usage, builtin.help));
        };
        add_options(expr, builtin.name, builtin.options, options)?;
        if let Takes::FileName(kind) = builtin.takes {
            let Expr {
                op: Op::Literal(file),
                span,
                ..
            } = &expr.args[0]
            else {
                let advice = format!("`{}` takes its file name written out, in quotes", builtin.name);
                return Err(expr.args[0].span.error(advice));
            };
            self.load(
                kind,
                &file.text(),
                scope.module.expect("the library reads no file"),
                span,
            )?;
        }
        expr.op = Op::Builtin(builtin);
        if builtin.name == Symbol::Size.name()
            && matches!(expr.args[0].op, Op::Builtin(domain) if domain.gives == Gives::UncountedDomain)
        {
            count_by_a_loop(expr, scope);
        }
        Ok(ty)
    }

    /// It takes the types for which its definition can be checked. An error inside that would not help the user.
    fn defined(
        &mut self,
        defined: &'static Defined,
        options: Vec<(Name, Expr)>,
        expr: &mut Expr,
        scope: &Scope,
    ) -> Checked {
        let has_arity = defined.clauses[0].parameters.len() == expr.args.len();
        let checked = has_arity.then(|| self.instantiate_defined(defined, without_names(expr), &expr.span));
        let Some(Ok((op, ty))) = checked else {
            return Err(misused(expr, &defined.name, &defined.usage, &defined.help));
        };
        add_options(expr, &defined.name, &[], options)?;
        // What has no fast twin is called as a user's definition is.
        expr.op = match op {
            Op::Defined(_, index) if defined.is_helper() || scope.within.as_ref() == Some(&defined.name) => {
                Op::Call(defined.name.clone(), index)
            }
            op => op,
        };
        Ok(ty)
    }
}

fn without_names(call: &Expr) -> Vec<Type> {
    call.args.iter().map(|arg| arg.ty.without_names()).collect()
}

/// `None` if the built-in does not take such arguments. One that wants a plain tuple also takes one with named parts.
fn result_type(builtin: &Builtin, call: &Expr) -> Checked<Option<Type>> {
    if call.args.iter().any(|arg| arg.ty.has_id()) {
        return symmetry::type_of_call(builtin.name, call, builtin.signature);
    }
    // Without their names, the parts of two arguments would be matched by place, whatever they were called.
    let may_drop_names = call.args.iter().filter(|arg| arg.ty.has_named_parts()).count() <= 1;
    let plain_types = || Vec::from_iter(call.args.iter().map(|arg| arg.ty.plain()));
    let plain = || may_drop_names.then(|| (builtin.signature)(&plain_types()))?;
    Ok((builtin.signature)(&without_names(call)).or_else(plain))
}

/// Turns `len(D)` into `count(_ in D)`, which is shared out, saved and checked as any loop is.
fn count_by_a_loop(call: &mut Expr, scope: &mut Scope) {
    let variable = Variable {
        name: "_".into(),
        slot: scope.slots.len(),
    };
    scope.slots.push(Type::Never);
    let binder = Binder {
        pattern: Pattern::Var(variable),
        binding: Binding::In,
    };
    let always = Expr {
        ty: Type::Bool,
        ..Expr::literal(true, &call.span)
    };
    let args = vec![call.args.remove(0), always.clone(), always];
    *call = Expr::new(Op::Fold(Reducer::Count, vec![binder]), args, call.span.clone());
}

/// Puts every option among the arguments of a call, in the descriptor's order.
fn add_options(call: &mut Expr, callee: &str, options: &[Choice], mut given: Vec<(Name, Expr)>) -> Checked<()> {
    for option in options {
        let default = option.default_value();
        let mut value = match given.iter().position(|(name, _)| **name == *option.name) {
            Some(at) => given.remove(at).1,
            None => Expr {
                ty: type_of(&default),
                ..Expr::literal(default.clone(), &call.span)
            },
        };
        if !matches!(&value.op, Op::Literal(literal) if *literal == default) {
            as_numbers(&mut value);
            want(&value, &(option.ty)(), &format!("`{}`", option.name))?;
        }
        if let Op::Literal(choice) = &value.op
            && !option.choices.is_empty()
        {
            option.choose(choice).map_err(|cause| value.span.error(cause))?;
        }
        call.args.push(value);
    }
    let Some((name, value)) = given.first() else {
        return Ok(());
    };
    let known = || options.iter().map(|option| option.name);
    Err(if known().any(|known| *known == **name) {
        value.span.error(format!("the option `{name}` is given twice"))
    } else {
        value
            .span
            .error(format!("`{callee}` has no option `{name}`"))
            .suggest(name, known())
    })
}
