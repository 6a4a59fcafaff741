//! Resolves names and types, once, before any search.
//!
//! A definition is checked afresh for each list of argument types. A recursive call sees the result type found so
//! far, at first [`Type::Never`], and the whole statement is checked again until no result type grows.

mod calls;
mod definitions;
mod expressions;
mod files;
pub mod modules;
mod numeric;
mod passing;
mod places;
pub mod quotation;
mod recursion;
mod reduction;
mod runs;
mod symmetry;
mod systems;
mod vacuity;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use modules::Modules;
use passing::Callee;

use crate::budget::Budget;
use crate::eval::{Context, Evaluator, Plain};
use crate::library::is_built_in;
use crate::resolve::modules::Definition;
use crate::resolve::quotation::{public_names, quote};
use crate::resolve::vacuity::{add_probe, mark_premise};
use crate::source::{Diagnostic, Span};
use crate::tree::{Binding, Expr, FileKind, Form, Function, Name, Origin, Program, Statement, System, Text, Variable};
use crate::value::spool::GraphFiles;
use crate::value::{Sequences, Type};

/// For the values after `expect refuted at`.
const EXPECTATION_STEPS: u64 = 10_000_000;
const MAX_TYPE_SIZE: usize = 500;

type Checked<T = Type> = Result<T, Diagnostic>;

/// Where the contents of the files that a claim names come from.
#[derive(Clone, Copy)]
pub enum Data<'a> {
    Files,
    Given {
        sequences: &'a Sequences,
        graph_files: &'a GraphFiles,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Program,
    /// Finding faults in definitions that nothing may call.
    LookingOver,
}

struct Resolver<'a> {
    modules: &'a Modules<'a>,
    data: Data<'a>,
    purpose: Purpose,
    /// Result types, which outlast a pass.
    results: HashMap<Typed, Type>,
    grew: bool,
    instances: HashMap<Typed, usize>,
    /// For each definition, the lists of types with named parts that it has been called with.
    named_parts: HashMap<Name, Vec<String>>,
    functions: Vec<Function>,
    systems: Vec<Option<System>>,
    used: BTreeMap<Name, Arc<Definition>>,
    /// Names that meant something other than a definition, which a definition used elsewhere must not capture.
    taken: BTreeMap<Name, Span>,
    sequences: Sequences,
    graph_files: GraphFiles,
    origins: BTreeMap<String, (PathBuf, FileKind)>,
    /// The places that name a file, each with the path written there.
    mentions: Vec<(Span, String)>,
    chain: usize,
    arguments_open: usize,
    /// The defaults of options that have been written into calls in this pass.
    defaults_copied: usize,
}

/// A definition, with one list of argument types.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Typed {
    origin: Origin,
    name: Name,
    arguments: Vec<Type>,
}

/// The item being checked.
struct Scope {
    /// The module whose names it sees, or `None` for the library.
    module: Option<usize>,
    slots: Vec<Type>,
    visible: Vec<Variable>,
    /// The parameters that stand for functions.
    passed: BTreeMap<Name, Callee>,
    /// The definition that it is a clause of.
    within: Option<Name>,
}

impl Scope {
    fn new(module: Option<usize>, slots: usize, given: impl IntoIterator<Item = (Name, Type)>) -> Self {
        let given = given
            .into_iter()
            .zip(0..)
            .map(|((name, ty), slot)| (Variable { name, slot }, ty));
        let (visible, mut types): (Vec<Variable>, Vec<Type>) = given.unzip();
        types.resize(slots, Type::Never);
        Self {
            module,
            slots: types,
            visible,
            passed: BTreeMap::new(),
            within: None,
        }
    }
}

pub fn program(modules: &Modules, module: usize, statement: &Statement, data: Data) -> Checked<Program> {
    let mut resolver = Resolver::new(modules, data, Purpose::Program);
    let statement = resolver.until_stable(|resolver| {
        let mut statement = statement.clone();
        let scope = &mut Scope::new(Some(module), statement.slots, []);
        resolver.expr(&mut statement.body, scope)?;
        for (variable, value) in &mut statement.expected_at {
            resolver.expr(value, scope)?;
            expressions::unite(
                &scope.slots[variable.slot],
                value,
                &format!("`{}` and its value", variable.name),
            )?;
        }
        statement.slots = scope.slots.len();
        Ok(statement)
    })?;
    if let Form::Claim(_) = statement.form {
        want(&statement.body, &Type::Bool, "a claim")?;
    }
    if let Some((name, span)) = resolver
        .taken
        .iter()
        .find(|(name, _)| resolver.used.contains_key(*name))
    {
        let clash = format!(
            "this means another `{name}` than the one defined at {}, which the claim also uses: rename that one",
            resolver.used[name].spans()[0]
        );
        return Err(span.error(clash));
    }
    let mut spans: Vec<(usize, &Span)> = resolver
        .used
        .values()
        .flat_map(|definition| definition.spans().into_iter().map(|span| (definition.module, span)))
        .collect();
    spans.sort_by_key(|(module, span)| (*module, span.bytes.start));
    let public_names = public_names(resolver.origins.keys().map(String::as_str).collect());
    let quoted = |span: &Span| quote(span, &resolver.mentions, &public_names);
    let text = |spell: &dyn Fn(&Span) -> String| Text {
        prelude: spans.iter().map(|(_, span)| spell(span) + "\n").collect(),
        statement: spell(&statement.span),
    };
    let hiding = resolver
        .used
        .values()
        .filter(|definition| is_built_in(&definition.name));
    let mut program = Program {
        quoted: text(&quoted),
        written: text(&|span| span.text().into()),
        hiding: hiding
            .map(|hider| Vec::from_iter(hider.spans().into_iter().map(quoted)).join("\n"))
            .collect(),
        statement,
        functions: resolver.functions,
        systems: resolver.systems.into_iter().flatten().collect(),
        probe: None,
        sequences: resolver.sequences,
        graph_files: resolver.graph_files,
        public_names,
    };
    refuse_open_binders(&program)?;
    runs::prepare(&mut program)?;
    reduction::replace_reachable_by_orbits(&mut program)?;
    make_types_plain(&mut program);
    if matches!(program.statement.form, Form::Claim(_)) && program.statement.outermost().is_some() {
        mark_premise(&mut program.statement.body);
    }
    recursion::classify(&mut program.functions);
    add_probe(&mut program);
    for place in 0..program.statement.expected_at.len() {
        program.statement.expected_at[place].1 = as_literal(&program, &program.statement.expected_at[place].1)?;
    }
    Ok(program)
}

/// An expression that may use the definitions of these files.
pub fn expression(modules: &mut Modules, expression: &Statement, with: &[PathBuf]) -> Checked<Program> {
    let used = with.iter().map(|path| modules.load(path)).collect::<Result<_, _>>()?;
    let module = modules.add_after(Path::new("expression"), "", used)?;
    (0..module).try_for_each(|module| definitions(modules, module))?;
    program(modules, module, expression, Data::Files)
}

fn want(expr: &Expr, wanted: &Type, user: &str) -> Checked<()> {
    if expr.ty.fits(wanted) {
        Ok(())
    } else {
        Err(expr
            .span
            .error(format!("{user} needs a {wanted}, but this is a {}", expr.ty)))
    }
}

/// Works out a value that follows `expect refuted at`.
fn as_literal(program: &Program, expr: &Expr) -> Checked<Expr> {
    let context = Context::new(program);
    let mut evaluator = Evaluator::new(&context, &Plain, &Budget::unlimited().with_steps(EXPECTATION_STEPS));
    match evaluator.value(expr).map_err(|failure| failure.into_outcome()) {
        Ok(value) if evaluator.notes.is_empty() => Ok(Expr::literal(value, &expr.span)),
        Err(Err(error)) => Err(error),
        Ok(_) | Err(Ok(_)) => Err(expr
            .span
            .error("this takes a search or a b-file to work out: write the value out")),
    }
}

/// Finds unknown names and plain type errors in a module's definitions, whether or not a claim calls them.
pub fn definitions(modules: &Modules, module: usize) -> Checked<()> {
    Resolver::new(modules, Data::Files, Purpose::LookingOver).until_stable(|resolver| {
        for definition in modules.all[module]
            .names
            .values()
            .filter(|definition| definition.module == module)
        {
            let passed = Vec::from_iter(
                definition
                    .called_places()
                    .into_iter()
                    .map(|place| (place, Callee::Unknown)),
            );
            let others = vec![Type::Never; definition.arity() - passed.len()];
            resolver.instantiate(definition, &passed, others, definition.spans()[0])?;
        }
        Ok(())
    })
}

impl<'a> Resolver<'a> {
    fn new(modules: &'a Modules<'a>, data: Data<'a>, purpose: Purpose) -> Self {
        Self {
            modules,
            data,
            purpose,
            graph_files: GraphFiles::new(),
            arguments_open: 0,
            defaults_copied: 0,
            results: HashMap::new(),
            grew: false,
            instances: HashMap::new(),
            named_parts: HashMap::new(),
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
            self.grew = false;
            self.defaults_copied = 0;
            self.instances.clear();
            self.named_parts.clear();
            self.functions.clear();
            self.systems.clear();
            let outcome = pass(self)?;
            if !self.grew {
                return Ok(outcome);
            }
        }
    }
}

fn refuse_open_binders(program: &Program) -> Checked<()> {
    let statement = &program.statement;
    let allowed = statement
        .outermost()
        .filter(|_| statement.form != Form::Expression)
        .map(|fold| fold.node);
    let mut outcome = Ok(());
    for root in program.roots() {
        root.visit(&mut |node| {
            let Some(fold) = node.as_fold() else { return };
            let exempt = usize::from(allowed.is_some_and(|outermost| std::ptr::eq(outermost, node)));
            if let Some((binder, from)) = fold
                .binders
                .iter()
                .zip(&node.args)
                .skip(exempt)
                .find(|(binder, _)| binder.binding == Binding::From)
            {
                let error = from
                    .span
                    .error("only the first binder of a claim's outermost `forall`, or of a table, may be open");
                outcome = Err(error.note(format!(
                    "give it an end: `{} in {}..100`",
                    binder.pattern,
                    from.span.quote()
                )));
            }
        });
    }
    outcome
}

/// Refinements have done their work once everything is checked.
fn make_types_plain(program: &mut Program) {
    for root in program.roots_mut() {
        root.visit_mut(&mut |node| node.ty = node.ty.plain());
    }
    for function in &mut program.functions {
        for ty in function.parameters.iter_mut().chain([&mut function.result]) {
            *ty = ty.plain();
        }
    }
}

fn argument_types(call: &Expr) -> Vec<Type> {
    call.args.iter().map(|arg| arg.ty.clone()).collect()
}
