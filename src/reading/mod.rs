//! Where readers could disagree about what a claim says, its author must choose.
//!
//! The parser gives each form here one meaning, and keeps it, because stored certificates rest on that meaning. It is
//! only new input that is refused, and the checker does not run this module.

mod layout;
mod operators;
mod unused;
mod words;

use std::path::PathBuf;
use std::sync::Arc;

use kernel::resolve::modules::{Module, Modules};
use kernel::source::{Diagnostic, File};
use kernel::syntax as parse;
use kernel::syntax::tokens;
use kernel::tree::{Expr, Program};

pub use unused::unused_names;

/// Refuses the first form with two readings in the files that have been loaded.
pub fn refuse_ambiguities(modules: &Modules) -> Result<(), Diagnostic> {
    modules
        .all
        .iter()
        .enumerate()
        .try_for_each(|(index, module)| refuse_in(&module.file, &roots(module, index)))
}

/// An expression that has one reading, and may use the definitions of these files.
pub fn expression(modules: &mut Modules, text: &str, with: &[PathBuf]) -> Result<Program, Diagnostic> {
    for path in with {
        modules.load(path)?;
    }
    refuse_ambiguities(modules)?;
    let file = File::new("expression", text);
    refuse_in(&file, &[&parse::expression(&file)?.body])?;
    kernel::resolve::expression(modules, text, with)
}

/// The expressions written in a module that are not part of another.
fn roots(module: &Module, index: usize) -> Vec<&Expr> {
    let mut roots = Vec::new();
    for definition in module.names.values().filter(|definition| definition.module == index) {
        roots.extend(definition.expressions());
    }
    for statement in &module.statements {
        roots.extend(statement.expected_at.iter().map(|(_, value)| value));
        roots.extend(statement.written_bound.as_deref());
        roots.push(&statement.body);
    }
    roots.sort_by_key(|root| root.span.bytes.start);
    roots
}

fn refuse_in(file: &Arc<File>, roots: &[&Expr]) -> Result<(), Diagnostic> {
    let tokens = tokens::tokens(file)?;
    words::refuse(&tokens)?;
    for root in roots {
        operators::refuse(root)?;
        layout::refuse(root, &tokens)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests;
