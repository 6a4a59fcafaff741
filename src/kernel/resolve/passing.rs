//! Calls of a user's definitions, with their options and the functions that are passed to them by name.
//!
//! A function is never a value. A definition gets an instance for the functions passed, which has only the other parameters.

use std::sync::Arc;

use super::modules::{Definition, Meaning};
use super::{Checked, Purpose, Resolver, Scope, argument_types};
use crate::library;
use crate::source::Span;
use crate::syntax::MAX_COPIED;
use crate::tree::{Expr, Name, Op};
use crate::value::Type;

pub const NOT_A_VALUE: &str = "a function may be passed to a definition by name, but cannot be stored or returned";

/// What a name calls.
#[derive(Clone)]
pub enum Callee {
    Own(Arc<Definition>),
    BuiltIn(Name),
    /// Whatever may be passed, while a definition is looked over before anything calls it.
    Unknown,
}

impl Callee {
    pub fn name(&self) -> &str {
        match self {
            Self::Own(definition) => &definition.name,
            Self::BuiltIn(name) => name,
            Self::Unknown => "?",
        }
    }
}

/// A function, with the place of the parameter that it is passed for.
pub type Passed = (usize, Callee);

/// An argument, and whether it is written in the call or is an option's default.
enum Argument {
    Given(Expr),
    Default(Expr),
}

impl Resolver<'_> {
    pub(super) fn callee(&mut self, name: &Name, place: &Span, scope: &Scope) -> Callee {
        if let Some(passed) = scope.passed.get(name) {
            return passed.clone();
        }
        if let Some(definition) = self.definition(name, scope) {
            return Callee::Own(Arc::clone(definition));
        }
        self.take(name, place, scope);
        Callee::BuiltIn(name.clone())
    }

    /// The function that an argument names, if it is the bare name of one.
    fn function_named(&mut self, argument: &Expr, scope: &Scope) -> Option<Callee> {
        let (Op::Unresolved(name, _), []) = (&argument.op, &argument.args[..]) else {
            return None;
        };
        Some(self.callee(name, &argument.span, scope)).filter(|callee| match callee {
            Callee::Own(definition) => definition.arity() > definition.options().len(),
            Callee::BuiltIn(name) => library::names().any(|known| *known == **name),
            Callee::Unknown => false,
        })
    }

    pub(super) fn call_of_own(
        &mut self,
        definition: &Arc<Definition>,
        options: &[Name],
        call: &mut Expr,
        scope: &mut Scope,
    ) -> Checked {
        let home = &mut Scope::new(Some(definition.module), 0, []);
        let mut passed = Vec::new();
        for (place, argument) in arrange(definition, options, call)?.into_iter().enumerate() {
            let (mut argument, origin) = match argument {
                Argument::Given(argument) => (argument, &mut *scope),
                Argument::Default(argument) => {
                    self.count_default(&argument, call)?;
                    (argument, &mut *home)
                }
            };
            match (self.function_named(&argument, origin), &definition.meaning) {
                (Some(function), Meaning::Def(_)) => passed.push((place, function)),
                _ => {
                    self.argument(&mut argument, origin)?;
                    if place >= definition.arity() - definition.options().len() {
                        argument.visit_mut(&mut |node| tell_from_variables(node, scope));
                    }
                    call.args.push(argument);
                }
            }
        }
        if !home.slots.is_empty() {
            return Err(call
                .span
                .error("a default of this definition needs a loop: give it a `def` of its own"));
        }
        if self.purpose == Purpose::LookingOver && !definition.called_places().is_empty() {
            return Ok(Type::Never);
        }
        let (op, ty) = self.instantiate(definition, &passed, argument_types(call), &call.span)?;
        call.op = op;
        tell_from_variables(call, scope);
        Ok(ty)
    }

    /// Defaults that call definitions with defaults can double at each step.
    fn count_default(&mut self, default: &Expr, call: &Expr) -> Checked<()> {
        self.defaults_copied += default.size();
        if self.defaults_copied > MAX_COPIED {
            let limit = format!("written out, the defaults of the options have over {MAX_COPIED} parts");
            return Err(call.span.error(limit));
        }
        Ok(())
    }

    /// A default may call the definition whose default it is, so its depth is bounded as that of calls is.
    fn argument(&mut self, argument: &mut Expr, scope: &mut Scope) -> Checked<()> {
        if self.arguments_open == crate::syntax::MAX_HEIGHT {
            return Err(argument.span.error("an option's default needs itself"));
        }
        self.arguments_open += 1;
        let checked = self.expr(argument, scope);
        self.arguments_open -= 1;
        checked
    }
}

/// A default, or a system's own definition, can bring a constant to where a variable has its name. It is then printed apart.
fn tell_from_variables(node: &mut Expr, scope: &Scope) {
    if let (Op::Call(name, _), []) = (&mut node.op, &node.args[..])
        && scope.visible.iter().any(|variable| variable.name == *name)
    {
        *name = format!("(def {name})").into();
    }
}

/// Takes the arguments out of a call, and gives one for each parameter.
fn arrange(definition: &Definition, named: &[Name], call: &mut Expr) -> Checked<Vec<Argument>> {
    let name = &definition.name;
    let options = definition.options();
    let values = call.args.split_off(call.args.len() - named.len());
    let mut given: Vec<(&Name, Expr)> = named.iter().zip(values).collect();
    let count = call.args.len();
    let mut arguments: Vec<Argument> = call.args.drain(..).map(Argument::Given).collect();
    for &(option, default) in &options {
        arguments.push(match given.iter().position(|(name, _)| *name == option) {
            Some(place) => Argument::Given(given.remove(place).1),
            None => Argument::Default(default.clone()),
        });
    }
    let known = || options.iter().map(|(option, _)| &***option);
    if let Some((option, value)) = given.first() {
        return Err(if known().any(|known| *known == ***option) {
            value.span.error(format!("the option `{option}` is given twice"))
        } else {
            value
                .span
                .error(format!("`{name}` has no option `{option}`"))
                .suggest(option, known())
        });
    }
    let wanted = definition.arity() - options.len();
    if count == wanted {
        return Ok(arguments);
    }
    let error = call
        .span
        .error(format!("`{name}` takes {wanted} argument(s), but is given {count}"));
    Err(match known().next() {
        _ if count == 0 => error.note(NOT_A_VALUE),
        Some(option) if count > wanted => error.note(format!("an option is given by name: `{option}: …`")),
        _ => error,
    })
}
