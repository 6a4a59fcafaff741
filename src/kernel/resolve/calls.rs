//! What a name calls: the user's definition if there is one, and otherwise the built-in.

use std::sync::Arc;

use super::expressions::{describe, type_of, want};
use super::modules::Definition;
use super::{Checked, Data, Resolver, Scope};
use crate::library::{self, Defined};
use crate::source::{Diagnostic, Span};
use crate::syntax::bfile;
use crate::tree::{Builtin, Choice, Expr, Name, Op, Takes};
use crate::value::Type;

fn argument_types(call: &Expr) -> Vec<Type> {
    call.args.iter().map(|arg| arg.ty.clone()).collect()
}

fn misused(call: &Expr, name: &str, usage: &str, help: &str) -> Diagnostic {
    let error = call
        .span
        .error(format!("`{name}` cannot take {}", describe(&argument_types(call))));
    error.note(format!("{usage}: {help}"))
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

    pub(super) fn call(&mut self, name: &Name, options: &[Name], expr: &mut Expr, scope: &Scope) -> Checked {
        let Some(definition) = self.definition(name, scope) else {
            self.take(name, &expr.span, scope);
            return self.built_in(name, options, expr, scope);
        };
        if let Some(option) = options.first() {
            return Err(expr.span.error(format!(
                "`{name}` has no option `{option}`: only built-ins take options"
            )));
        }
        let wanted = definition.arity();
        let given = expr.args.len();
        if wanted != given {
            return Err(expr
                .span
                .error(format!("`{name}` takes {wanted} argument(s), but is given {given}")));
        }
        let (op, ty) = self.instantiate(definition, argument_types(expr), &expr.span)?;
        expr.op = op;
        Ok(ty)
    }

    pub(super) fn call_with_cases(&mut self, place: &Span, expr: &mut Expr, scope: &Scope) -> Checked {
        let name = place.text();
        if library::builtin(name).is_none_or(|builtin| builtin.takes != Takes::ValuesOrCases) {
            return Err(place.error(format!(
                "`{name}` does not take `for`: give it a list, `{name}([… for …])`"
            )));
        }
        self.call(&name.into(), &[], expr, scope)
    }

    pub(super) fn built_in(&mut self, name: &str, options: &[Name], expr: &mut Expr, scope: &Scope) -> Checked {
        let values = expr.args.split_off(expr.args.len() - options.len());
        let given = options.iter().cloned().zip(values).collect();
        if let Some(builtin) = library::builtin(name) {
            return self.primitive(builtin, given, expr, scope);
        }
        if let Some(defined) = library::defined().find(|defined| *defined.name == *name) {
            return self.defined(defined, given, expr);
        }
        let definitions = scope
            .module
            .into_iter()
            .flat_map(|module| self.modules.all[module].names.keys());
        let mut known: Vec<&str> = scope.visible.iter().chain(definitions).map(|name| &**name).collect();
        for name in library::names() {
            known.push(name);
        }
        Err(expr.span.error(format!("unknown name `{name}`")).suggest(name, known))
    }

    fn primitive(
        &mut self,
        builtin: &'static Builtin,
        options: Vec<(Name, Expr)>,
        expr: &mut Expr,
        scope: &Scope,
    ) -> Checked {
        let Some(ty) = (builtin.signature)(&argument_types(expr)) else {
            return Err(misused(expr, builtin.name, builtin.usage, builtin.help));
        };
        add_options(expr, builtin.name, builtin.options, options)?;
        if builtin.takes == Takes::FileName {
            let Expr {
                op: Op::Literal(file),
                span,
                ..
            } = &expr.args[0]
            else {
                let advice = format!("`{}` takes its file name written out, in quotes", builtin.name);
                return Err(expr.args[0].span.error(advice));
            };
            self.load_sequence(&file.text(), scope.module.expect("the library reads no file"), span)?;
        }
        expr.op = Op::Builtin(builtin);
        Ok(ty)
    }

    /// It takes the types for which its definition can be checked. An error inside that would not help the user.
    fn defined(&mut self, defined: &'static Defined, options: Vec<(Name, Expr)>, expr: &mut Expr) -> Checked {
        let has_arity = defined.clauses[0].parameters.len() == expr.args.len();
        let checked = has_arity.then(|| self.instantiate_defined(defined, argument_types(expr), &expr.span));
        let Some(Ok((op, ty))) = checked else {
            return Err(misused(expr, &defined.name, &defined.usage, &defined.help));
        };
        add_options(expr, &defined.name, &[], options)?;
        expr.op = op;
        Ok(ty)
    }

    /// Reads a b-file that the module names, so that a bad one is reported before any search.
    fn load_sequence(&mut self, name: &str, module: usize, span: &Span) -> Checked<()> {
        self.mentions.push((span.clone(), name.into()));
        let path = self.modules.all[module].path.with_file_name(name);
        let identity = self.modules.files.identity(&path);
        match self.origins.insert(name.into(), identity.clone()) {
            Some(earlier) if earlier == identity => return Ok(()),
            Some(_) => return Err(span.error(format!("this claim reads two different files called {name}"))),
            None => {}
        }
        let terms = match self.data {
            Data::Given(sequences) => sequences.get(name).cloned().unwrap_or_default(),
            Data::Files => {
                let text = self
                    .modules
                    .files
                    .read(&path)
                    .map_err(|cause| span.error(format!("cannot read {}: {cause}", path.display())))?;
                bfile::parse(&path.to_string_lossy(), &text)?
            }
        };
        self.sequences.insert(name.into(), terms);
        Ok(())
    }
}

/// Puts every option among the arguments of a call, in the descriptor's order.
fn add_options(call: &mut Expr, callee: &str, options: &[Choice], mut given: Vec<(Name, Expr)>) -> Checked<()> {
    for option in options {
        let default = option.default_value();
        let value = match given.iter().position(|(name, _)| **name == *option.name) {
            Some(at) => given.remove(at).1,
            None => Expr {
                ty: type_of(&default),
                ..Expr::literal(default.clone(), &call.span)
            },
        };
        if !matches!(&value.op, Op::Literal(literal) if *literal == default) {
            want(&value, &option.ty, &format!("`{}`", option.name))?;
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
