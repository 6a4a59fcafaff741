//! Checking a definition for one list of argument types.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::modules::{Definition, Meaning};
use super::passing::{Callee, Passed};
use super::{Checked, Resolver, Scope, Typed, expressions};
use crate::library::Defined;
use crate::source::Span;
use crate::syntax::clause_with_functions;
use crate::tree::{Calling, Clause, ClauseIndex, Function, Name, Op, Origin, Parameter};
use crate::value::Type;

const MAX_CALL_CHAIN: usize = 200;
/// The lists of argument types for which definitions are checked: so many in all, and so many more for each definition.
const MAX_INSTANCES: usize = 10_000;
const INSTANCES_EACH: usize = 16;

impl Resolver<'_> {
    /// Checks a definition for these functions and the types of its other arguments, and returns the node that calls it and its type.
    pub(super) fn instantiate(
        &mut self,
        definition: &Arc<Definition>,
        passed: &[Passed],
        arguments: Vec<Type>,
        call: &Span,
    ) -> Checked<(Op, Type)> {
        let functions = passed
            .iter()
            .map(|(place, function)| format!("[{}: {}]", place + 1, function.name()));
        let name = Name::from(definition.name.to_string() + &String::from_iter(functions));
        let name = self.told_from_namesakes(name, definition, &arguments, call)?;
        let key = Typed {
            origin: Origin::User,
            name: name.clone(),
            arguments,
        };
        self.used.insert(definition.name.clone(), Arc::clone(definition));
        let index = match self.instances.get(&key) {
            Some(&index) => index,
            None => self.check_afresh(definition, passed, &key, call)?,
        };
        Ok(match &definition.meaning {
            Meaning::Def(_) => (Op::Call(name, index), self.result(&key)),
            Meaning::System(system) => (Op::Start(name, index), system.state_type()),
        })
    }

    /// `r.a` is another place in `(a: 1, b: 2)` than in `(b: 1, a: 2)`, and the two values are printed alike. Loops and states
    /// are known by their spelling, so instances for differently named parts may not share a name.
    fn told_from_namesakes(
        &mut self,
        name: Name,
        definition: &Definition,
        given: &[Type],
        call: &Span,
    ) -> Checked<Name> {
        if !given.iter().any(Type::has_named_parts) {
            return Ok(name);
        }
        let spelled = expressions::describe(given);
        let met = self.named_parts.entry(name.clone()).or_default();
        let place = met.iter().position(|earlier| *earlier == spelled).unwrap_or(met.len());
        met.extend((place == met.len()).then_some(spelled));
        match definition.meaning {
            _ if place == 0 => Ok(name),
            Meaning::Def(_) => Ok(format!("{name}#{}", place + 1).into()),
            Meaning::System(_) => Err(call.error(format!(
                "`{name}` is given {} here, and {} elsewhere: give it tuples of one kind",
                met[place], met[0]
            ))),
        }
    }

    /// The same for a definition of the library.
    pub(super) fn instantiate_defined(
        &mut self,
        defined: &'static Defined,
        arguments: Vec<Type>,
        call: &Span,
    ) -> Checked<(Op, Type)> {
        let key = Typed {
            origin: Origin::Library,
            name: defined.name.clone(),
            arguments,
        };
        let index = match self.instances.get(&key) {
            Some(&index) => index,
            None => self.function(None, &defined.clauses, &[], &key, call)?,
        };
        Ok((Op::Defined(&defined.name, index), self.result(&key)))
    }

    /// The result type found so far.
    fn result(&self, key: &Typed) -> Type {
        self.results.get(key).cloned().unwrap_or(Type::Never)
    }

    fn check_afresh(&mut self, definition: &Definition, passed: &[Passed], key: &Typed, call: &Span) -> Checked<usize> {
        let name = &definition.name;
        let arguments = &key.arguments;
        let is_too_deep = self.chain == MAX_CALL_CHAIN;
        if self.instances.len() >= MAX_INSTANCES + INSTANCES_EACH * self.used.len()
            || (is_too_deep && self.used.len() < MAX_CALL_CHAIN)
        {
            return Err(call.error(format!("`{name}` is called with ever new types")));
        }
        if is_too_deep {
            return Err(call.error(format!(
                "`{name}` is called through more than {MAX_CALL_CHAIN} definitions"
            )));
        }
        self.chain += 1;
        let checked = match &definition.meaning {
            Meaning::Def(clauses) => self.function(Some(definition.module), clauses, passed, key, call),
            Meaning::System(system) => self.system(definition.module, system.clone(), key),
        };
        self.chain -= 1;
        checked.map_err(|error| {
            if error.notes.len() < 3 && arguments.iter().any(|ty| *ty != Type::Never) {
                error.note(format!(
                    "`{name}` is called at {call} with {}",
                    expressions::describe(arguments)
                ))
            } else {
                error
            }
        })
    }

    fn function(
        &mut self,
        module: Option<usize>,
        written: &[Clause],
        passed: &[Passed],
        key: &Typed,
        call: &Span,
    ) -> Checked<usize> {
        let Typed {
            origin,
            name,
            arguments: parameters,
        } = key;
        let index = self.functions.len();
        let known = self.result(key);
        self.instances.insert(key.clone(), index);
        self.functions.push(Function {
            name: name.clone(),
            origin: *origin,
            parameters: parameters.clone(),
            result: Type::Never,
            clauses: Vec::new(),
            index: ClauseIndex::default(),
            height: 0,
            calling: Calling::Direct,
        });
        let mut result = known.clone();
        let mut clauses = Vec::new();
        for clause in written {
            let (mut clause, passed) = with_functions(clause, passed, call)?;
            let mut given = Vec::new();
            for (parameter, ty) in clause.parameters.iter().zip(parameters) {
                given.push(match parameter {
                    Parameter::Name(name) => (name.clone(), ty.clone()),
                    Parameter::Match(value) if ty.join(&expressions::type_of(value)).is_some() => {
                        (name.clone(), ty.clone())
                    }
                    Parameter::Match(value) => {
                        return Err(call.error(format!(
                            "`{name}` matches this argument against {value}, but it is a {ty}"
                        )));
                    }
                });
            }
            let scope = &mut Scope {
                passed,
                within: Some(name.clone()),
                ..Scope::new(module, clause.slots, given)
            };
            self.expr(&mut clause.body, scope)?;
            clause.slots = scope.slots.len();
            result = expressions::unite(&result, &clause.body, &format!("the results of `{name}`"))?;
            clauses.push(clause);
        }
        if result != known {
            self.results.insert(key.clone(), result.clone());
            self.grew = true;
        }
        let function = &mut self.functions[index];
        for (number, clause) in clauses.iter().enumerate() {
            function.index.insert(&clause.parameters, number);
            function.height = function.height.max(clause.body.height);
        }
        function.clauses = clauses;
        function.result = result;
        Ok(index)
    }
}

/// A clause as it reads when these functions are passed, and what it calls each of them.
fn with_functions(clause: &Clause, passed: &[Passed], call: &Span) -> Checked<(Clause, BTreeMap<Name, Callee>)> {
    let mut functions = BTreeMap::new();
    for (place, function) in passed {
        let matched = || {
            call.error(format!(
                "the clause at {} cannot match a function against a value",
                clause.span
            ))
        };
        functions.insert(
            clause.parameters[*place].name().ok_or_else(matched)?.clone(),
            function.clone(),
        );
    }
    let clause = match &clause.refusal {
        _ if !passed.is_empty() => clause_with_functions(clause, &Vec::from_iter(functions.keys().cloned()))?,
        Some(refusal) => return Err(refusal.clone()),
        None => clause.clone(),
    };
    Ok((clause, functions))
}
