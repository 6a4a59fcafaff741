//! Whether two certificates are about the same statement.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use kernel::resolve::modules::Modules;
use kernel::resolve::{self, Data};
use kernel::tree::{Form, Function, Program, System};
use kernel::value::Sequences;

/// The titles, bounds, expectations, headings and layout of the two may differ. Each b-file term that `stored` rests
/// on must be as `current` has it.
pub fn is_same_statement(stored: &Program, current: &Program) -> bool {
    let has_term = |public: &String, index, term| {
        let name = current
            .public_names
            .iter()
            .find(|(_, name)| *name == public)
            .map(|(written, _)| written);
        name.is_some_and(|name| current.sequences[name].get(index) == Some(term))
    };
    let has_same_data = stored.sequences.iter().all(|(name, terms)| {
        terms
            .iter()
            .all(|(index, term)| has_term(&stored.public_names[name], index, term))
    });
    let [stored, current] = [stored, current].map(|program| program.quoted.source());
    has_same_data && (stored == current || meaning(&stored).is_some_and(|found| Some(found) == meaning(&current)))
}

/// The statement in a certificate's source and all that it uses, fully bracketed.
fn meaning(source: &str) -> Option<BTreeSet<String>> {
    let no_files = BTreeMap::<PathBuf, String>::new();
    let mut modules = Modules::new(&no_files);
    let module = modules.add("source".as_ref(), source).ok()?;
    let mut statement = modules.all[module].statements.first()?.clone();
    statement.expected_at.clear();
    let program = resolve::program(&modules, module, &statement, Data::Given(&Sequences::new())).ok()?;
    let kind = if let Form::Table { .. } = statement.form {
        "table"
    } else {
        "claim"
    };
    let mut parts = BTreeSet::from([format!("{kind}: {}", program.statement.body)]);
    parts.extend(program.functions.iter().map(Function::to_string));
    parts.extend(program.systems.iter().map(System::to_string));
    Some(parts)
}
