//! Whether two certificates are about the same statement.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;

use crate::lang::bfile::Sequences;
use crate::lang::library::Library;
use crate::lang::resolve::{self, Data};
use crate::lang::tree::{Declared, Form, Function, Program, System};

/// The titles, bounds, expectations, headings and layout of the two may differ. Each b-file term that `stored` rests
/// on must be as `current` has it.
pub fn is_same_statement(stored: &Program, current: &Program) -> bool {
    let has_term = |public: &String, index, term| {
        let name = current.public_names.iter().find(|(_, name)| *name == public).map(|(written, _)| written);
        name.is_some_and(|name| current.sequences[name].get(index) == Some(term))
    };
    let has_same_data = stored
        .sequences
        .iter()
        .all(|(name, terms)| terms.iter().all(|(index, term)| has_term(&stored.public_names[name], index, term)));
    let [stored, current] = [stored, current].map(|program| program.quoted.source());
    has_same_data && (stored == current || meaning(&stored).is_some_and(|found| Some(found) == meaning(&current)))
}

/// The statement in a certificate's source and all that it uses, fully bracketed.
fn meaning(source: &str) -> Option<BTreeSet<String>> {
    let no_files = BTreeMap::<PathBuf, String>::new();
    let mut library = Library::new(&no_files);
    let module = library.add("source".as_ref(), source).ok()?;
    let mut statement = library.modules[module].statements.first()?.clone();
    statement.expected_at.clear();
    let program = resolve::program(&library, module, &statement, Data::Given(&Sequences::new())).ok()?;
    let kind = if let Form::Table { .. } = statement.form { "table" } else { "claim" };
    let mut parts = BTreeSet::from([format!("{kind}: {}", program.statement.body)]);
    parts.extend(program.functions.iter().map(spell_function));
    parts.extend(program.systems.iter().map(spell_system));
    Some(parts)
}

fn spell_function(function: &Function) -> String {
    let mut text = format!("def {}", function.name);
    for clause in &function.clauses {
        let _ = write!(text, "\n{:?} = {}", clause.parameters, clause.body);
    }
    text
}

fn spell_system(system: &System) -> String {
    let mut text = format!("system {}{:?}", system.name, system.parameters);
    for field in &system.fields {
        let _ = write!(text, "\nvar {}: {} = {}", field.name, spell_type(&field.declared), field.initial);
    }
    for transition in &system.moves {
        let _ = write!(text, "\nmove {} {:?} := {}", transition.name, transition.targets, transition.cases);
    }
    text
}

fn spell_type(declared: &Declared) -> String {
    match declared {
        Declared::Range(low, high) => format!("{low}..{high}"),
        Declared::Bool => "bool".into(),
        Declared::Int => "int".into(),
        Declared::Array(item, length) => format!("[{}; {length}]", spell_type(item)),
        Declared::Perm(length) => format!("perm({length})"),
        Declared::Tuple(parts) => format!("({})", Vec::from_iter(parts.iter().map(spell_type)).join(", ")),
        Declared::Set(item) => format!("{{{}}}", spell_type(item)),
    }
}
