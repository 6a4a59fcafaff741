//! Resolves names and types, once, before any search.
//!
//! A definition is checked afresh for each list of argument types. A recursive call sees the result type found so
//! far, at first [`Type::Never`], and the whole statement is checked again until no result type grows.

mod expressions;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::bfile::{self, Sequences};
use super::builtins::is_built_in;
use super::clauses::ClauseIndex;
use super::eval::{Context, Evaluator};
use super::library::{Definition, Library, Meaning};
use super::oracle::Plain;
use super::quotation::{public_names, quote};
use super::source::{Diagnostic, Span};
use super::tree::{
    Binding, Calling, Clause, Declared, Expr, Form, Function, Name, Op, Parameter, Program, Statement, System, Text,
};
use super::types::Type;
use super::vacuity::{add_probe, mark_premise};
use crate::budget::Budget;

const MAX_CALL_CHAIN: usize = 200;
/// The lists of argument types for which definitions are checked: so many in all, and so many more for each definition.
const MAX_INSTANCES: usize = 10_000;
const INSTANCES_EACH: usize = 16;
/// For the values after `expect refuted at`.
const EXPECTATION_STEPS: u64 = 10_000_000;
const MAX_TYPE_SIZE: usize = 500;

type Checked<T = Type> = Result<T, Diagnostic>;

/// Where the terms of b-files come from.
#[derive(Clone, Copy)]
pub enum Data<'a> {
    Files,
    Given(&'a Sequences),
}

struct Resolver<'a> {
    library: &'a Library<'a>,
    data: Data<'a>,
    /// Result types, which outlast a pass.
    results: HashMap<(Name, Vec<Type>), Type>,
    grew: bool,
    instances: HashMap<(Name, Vec<Type>), usize>,
    functions: Vec<Function>,
    systems: Vec<Option<System>>,
    used: BTreeMap<Name, Arc<Definition>>,
    /// Names that meant something other than a definition, which a definition used elsewhere must not capture.
    taken: BTreeMap<Name, Span>,
    sequences: Sequences,
    origins: BTreeMap<String, std::path::PathBuf>,
    /// The places that name a b-file, each with the path written there.
    mentions: Vec<(Span, String)>,
    chain: usize,
}

/// The item being checked.
struct Scope {
    module: usize,
    slots: Vec<Type>,
    visible: Vec<Name>,
}

impl Scope {
    fn new(module: usize, slots: usize, given: impl IntoIterator<Item = (Name, Type)>) -> Self {
        let (visible, mut types): (Vec<Name>, Vec<Type>) = given.into_iter().unzip();
        types.resize(slots, Type::Never);
        Self { module, slots: types, visible }
    }
}

pub fn program(library: &Library, module: usize, statement: &Statement, data: Data) -> Checked<Program> {
    let mut resolver = Resolver::new(library, data);
    let mut statement = resolver.until_stable(|resolver| {
        let mut statement = statement.clone();
        let scope = &mut Scope::new(module, statement.slots, []);
        resolver.expr(&mut statement.body, scope)?;
        for (variable, value) in &mut statement.expected_at {
            resolver.expr(value, scope)?;
            expressions::unite(&scope.slots[variable.slot], value, &format!("`{}` and its value", variable.name))?;
        }
        Ok(statement)
    })?;
    if let Form::Claim(_) = statement.form {
        expressions::want(&statement.body, &Type::Bool, "a claim")?;
        if statement.outermost().is_some() {
            mark_premise(&mut statement.body);
        }
    }
    if let Some((name, span)) = resolver.taken.iter().find(|(name, _)| resolver.used.contains_key(*name)) {
        let clash =
            format!("this claim also uses the `{name}` defined at {}: rename that one", resolver.used[name].spans()[0]);
        return Err(span.error(clash));
    }
    let mut spans: Vec<(usize, &Span)> = resolver
        .used
        .values()
        .flat_map(|definition| definition.spans().into_iter().map(|span| (definition.module, span)))
        .collect();
    spans.sort_by_key(|(module, span)| (*module, span.bytes.start));
    let public_names = public_names(resolver.sequences.keys().map(String::as_str).collect());
    let quoted = |span: &Span| quote(span, &resolver.mentions, &public_names);
    let text = |spell: &dyn Fn(&Span) -> String| Text {
        prelude: spans.iter().map(|(_, span)| spell(span) + "\n").collect(),
        statement: spell(&statement.span),
    };
    let hiding = resolver.used.values().filter(|definition| is_built_in(&definition.name));
    let mut program = Program {
        quoted: text(&quoted),
        written: text(&|span| span.text().into()),
        hiding: hiding.map(|hider| Vec::from_iter(hider.spans().into_iter().map(quoted)).join("\n")).collect(),
        statement,
        functions: resolver.functions,
        systems: resolver.systems.into_iter().flatten().collect(),
        probe: None,
        sequences: resolver.sequences,
        public_names,
    };
    refuse_open_binders(&program)?;
    classify_calls(&mut program);
    add_probe(&mut program);
    for place in 0..program.statement.expected_at.len() {
        program.statement.expected_at[place].1 = as_literal(&program, &program.statement.expected_at[place].1)?;
    }
    Ok(program)
}

/// Works out a value that follows `expect refuted at`.
fn as_literal(program: &Program, expr: &Expr) -> Checked<Expr> {
    let context = Context::new(program);
    let mut evaluator = Evaluator::new(&context, &Plain, &Budget::unlimited().with_steps(EXPECTATION_STEPS));
    match evaluator.value(expr).map_err(|failure| failure.into_outcome()) {
        Ok(value) if evaluator.notes.is_empty() => Ok(Expr::literal(value, &expr.span)),
        Err(Err(error)) => Err(error),
        Ok(_) | Err(Ok(_)) => Err(expr.span.error("this takes a search or a b-file to work out: write the value out")),
    }
}

/// Finds unknown names and plain type errors in a module's definitions, whether or not a claim calls them.
pub fn definitions(library: &Library, module: usize) -> Checked<()> {
    Resolver::new(library, Data::Files).until_stable(|resolver| {
        for definition in library.modules[module].names.values().filter(|definition| definition.module == module) {
            resolver.instantiate(definition, vec![Type::Never; definition.arity()], definition.spans()[0])?;
        }
        Ok(())
    })
}

impl<'a> Resolver<'a> {
    fn new(library: &'a Library<'a>, data: Data<'a>) -> Self {
        Self {
            library,
            data,
            results: HashMap::new(),
            grew: false,
            instances: HashMap::new(),
            functions: Vec::new(),
            systems: Vec::new(),
            used: BTreeMap::new(),
            taken: BTreeMap::new(),
            sequences: Sequences::new(),
            origins: BTreeMap::new(),
            mentions: Vec::new(),
            chain: 0,
        }
    }

    fn until_stable<T>(&mut self, mut pass: impl FnMut(&mut Self) -> Checked<T>) -> Checked<T> {
        loop {
            (self.grew, self.instances, self.functions, self.systems) = Default::default();
            let outcome = pass(self)?;
            if !self.grew {
                return Ok(outcome);
            }
        }
    }

    /// Checks a definition for these argument types, and returns the node that calls it and its type.
    fn instantiate(&mut self, definition: &Arc<Definition>, arguments: Vec<Type>, call: &Span) -> Checked<(Op, Type)> {
        let name = &definition.name;
        let key = (name.clone(), arguments.clone());
        self.used.insert(name.clone(), Arc::clone(definition));
        let index = match self.instances.get(&key) {
            Some(&index) => index,
            None if self.instances.len() >= MAX_INSTANCES + INSTANCES_EACH * self.used.len()
                || (self.chain == MAX_CALL_CHAIN && self.used.len() < MAX_CALL_CHAIN) =>
            {
                return Err(call.error(format!("`{name}` is called with ever new types")));
            }
            None if self.chain == MAX_CALL_CHAIN => {
                return Err(call.error(format!("`{name}` is called through more than {MAX_CALL_CHAIN} definitions")));
            }
            None => {
                self.chain += 1;
                let checked = match &definition.meaning {
                    Meaning::Def(clauses) => self.function(definition, clauses.clone(), &key, call),
                    Meaning::System(system) => self.system(definition.module, system.clone(), &key),
                };
                self.chain -= 1;
                let informative =
                    |error: &Diagnostic| error.notes.len() < 3 && arguments.iter().any(|ty| *ty != Type::Never);
                checked.map_err(|error| match informative(&error) {
                    true => {
                        error.note(format!("`{name}` is called at {call} with {}", expressions::describe(&arguments)))
                    }
                    false => error,
                })?
            }
        };
        Ok(match definition.meaning {
            Meaning::Def(_) => (Op::Call(name.clone(), index), self.results.get(&key).cloned().unwrap_or(Type::Never)),
            Meaning::System(_) => (Op::Start(name.clone(), index), Type::State(name.clone())),
        })
    }

    fn function(
        &mut self,
        definition: &Definition,
        mut clauses: Vec<Clause>,
        key: &(Name, Vec<Type>),
        call: &Span,
    ) -> Checked<usize> {
        let (name, parameters) = key.clone();
        let (index, known) = (self.functions.len(), self.results.get(key).cloned().unwrap_or(Type::Never));
        self.instances.insert(key.clone(), index);
        self.functions.push(Function {
            name: name.clone(),
            parameters: parameters.clone(),
            result: Type::Never,
            clauses: Vec::new(),
            index: ClauseIndex::default(),
            height: 0,
            calling: Calling::Direct,
        });
        let mut result = known.clone();
        for clause in &mut clauses {
            let mut given = Vec::new();
            for (parameter, ty) in clause.parameters.iter().zip(&parameters) {
                given.push(match parameter {
                    Parameter::Name(name) => (name.clone(), ty.clone()),
                    Parameter::Match(value) if ty.fits(&expressions::type_of(value)) => (name.clone(), ty.clone()),
                    Parameter::Match(value) => {
                        return Err(
                            call.error(format!("`{name}` matches this argument against {value}, but it is a {ty}"))
                        );
                    }
                });
            }
            self.expr(&mut clause.body, &mut Scope::new(definition.module, clause.slots, given))?;
            result = expressions::unite(&result, &clause.body, &format!("the results of `{name}`"))?;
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

    fn system(&mut self, module: usize, mut system: System, key: &(Name, Vec<Type>)) -> Checked<usize> {
        let index = self.systems.len();
        self.instances.insert(key.clone(), index);
        self.systems.push(None);
        let types: Vec<Type> = system.fields.iter().map(|field| field.declared.ty()).collect();
        let fields = system.fields.iter().map(|field| field.name.clone()).zip(types.clone());
        let scope =
            &mut Scope::new(module, system.slots, system.parameters.iter().cloned().zip(key.1.clone()).chain(fields));
        for (field, ty) in system.fields.iter_mut().zip(&types) {
            self.declared(&mut field.declared, scope)?;
            self.expr(&mut field.initial, scope)?;
            expressions::want(&field.initial, ty, &format!("`{}`", field.name))?;
        }
        for transition in &mut system.moves {
            self.expr(&mut transition.cases, scope)?;
            let assignments = transition.cases.args.last().map_or(&[][..], |body| &body.args[1..]);
            for (assignment, &target) in assignments.iter().zip(&transition.targets) {
                let Some((value, indices)) = assignment.args.split_last() else { continue };
                let place = indices.iter().try_fold(types[target].clone(), |whole, index| {
                    expressions::part(&whole, index, &assignment.span)
                })?;
                expressions::want(value, &place, "this place")?;
            }
        }
        self.systems[index] = Some(system);
        Ok(index)
    }

    fn declared(&mut self, declared: &mut Declared, scope: &mut Scope) -> Checked<()> {
        let (sizes, parts): (Vec<&mut Expr>, Vec<&mut Declared>) = match declared {
            Declared::Bool | Declared::Int => return Ok(()),
            Declared::Range(low, high) => (vec![low, high], vec![]),
            Declared::Array(item, length) => (vec![length], vec![item]),
            Declared::Perm(length) => (vec![length], vec![]),
            Declared::Tuple(parts) => (vec![], parts.iter_mut().collect()),
            Declared::Set(item) => (vec![], vec![item]),
        };
        for size in sizes {
            self.expr(size, scope)?;
            expressions::want(size, &Type::Number, "a size")?;
        }
        parts.into_iter().try_for_each(|part| self.declared(part, scope))
    }

    /// Reads a b-file that the module names, so that a bad one is reported before any search.
    fn load_sequence(&mut self, name: &str, module: usize, span: &Span) -> Checked<()> {
        self.mentions.push((span.clone(), name.into()));
        let path = self.library.modules[module].path.with_file_name(name);
        let identity = self.library.files.identity(&path);
        match self.origins.insert(name.into(), identity.clone()) {
            Some(earlier) if earlier == identity => return Ok(()),
            Some(_) => return Err(span.error(format!("this claim reads two different files called {name}"))),
            None => {}
        }
        let terms = match self.data {
            Data::Given(sequences) => sequences.get(name).cloned().unwrap_or_default(),
            Data::Files => {
                let text = self
                    .library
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

fn refuse_open_binders(program: &Program) -> Checked<()> {
    let statement = &program.statement;
    let allowed = statement.outermost().filter(|_| statement.form != Form::Expression).map(|fold| fold.node);
    let functions = program.functions.iter().flat_map(|function| function.clauses.iter().map(|clause| &clause.body));
    let systems = program.systems.iter().flat_map(System::expressions);
    let expected = statement.expected_at.iter().map(|(_, value)| value);
    let mut outcome = Ok(());
    for root in functions.chain(systems).chain(expected).chain([&statement.body]) {
        root.visit(&mut |node| {
            let Some(fold) = node.as_fold() else { return };
            let exempt = usize::from(allowed.is_some_and(|outermost| std::ptr::eq(outermost, node)));
            if let Some((binder, from)) =
                fold.binders.iter().zip(&node.args).skip(exempt).find(|(binder, _)| binder.binding == Binding::From)
            {
                let error = from
                    .span
                    .error("only the first binder of a claim's outermost `forall`, or of a table, may be open");
                outcome =
                    Err(error.note(format!("give it an end: `{} in {}..100`", binder.pattern, from.span.quote())));
            }
        });
    }
    outcome
}

fn classify_calls(program: &mut Program) {
    let callees = |function: &Function| {
        let mut callees = BTreeSet::new();
        for clause in &function.clauses {
            clause.body.visit(&mut |node| {
                if let Op::Call(_, callee) = node.op {
                    callees.insert(callee);
                }
            });
        }
        callees
    };
    let graph: Vec<BTreeSet<usize>> = program.functions.iter().map(callees).collect();
    for (index, function) in program.functions.iter_mut().enumerate() {
        let (mut reached, mut todo) = (BTreeSet::new(), vec![index]);
        while let Some(caller) = todo.pop() {
            todo.extend(graph[caller].iter().filter(|&&callee| reached.insert(callee)));
        }
        let mut loops = false;
        function.clauses.iter().for_each(|clause| clause.body.visit(&mut |node| loops |= node.as_fold().is_some()));
        function.calling = match &function.parameters[..] {
            _ if reached.contains(&index) => Calling::Recursive,
            [] => Calling::Constant,
            parameters if loops && parameters.iter().all(|ty| *ty == Type::Number) => Calling::Remembered,
            _ => Calling::Direct,
        };
    }
}
