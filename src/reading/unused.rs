//! Quantified names that nothing reads, which is often a sign of a slip in another name.

use std::collections::{BTreeSet, HashSet};

use kernel::tree::{Expr, Op, Origin, Program, Reducer, System};

/// A line for each such name in a program.
pub fn unused_names(program: &Program) -> BTreeSet<String> {
    let clauses = program
        .functions
        .iter()
        .filter(|function| function.origin == Origin::User)
        .flat_map(|function| &function.clauses)
        .map(|clause| &clause.body);
    let systems = program.systems.iter().flat_map(System::expressions);
    let mut lines = BTreeSet::new();
    for root in clauses.chain(systems).chain([&program.statement.body]) {
        find(root, &mut lines);
    }
    lines
}

fn find(root: &Expr, lines: &mut BTreeSet<String>) {
    // Every variable of an item has a slot of its own.
    let mut read = HashSet::new();
    root.visit(&mut |node| {
        if let Op::Var(variable) = &node.op {
            read.insert(variable.slot);
        }
    });
    root.visit(&mut |node| {
        let Some(fold) = node.as_fold() else { return };
        if !matches!(fold.reducer, Reducer::Forall | Reducer::Exists) {
            return;
        }
        for variable in fold.variables() {
            if !variable.name.starts_with('_') && !read.contains(&variable.slot) {
                let name = &variable.name;
                lines.insert(format!(
                    "{}: `{name}` is quantified but never used; write `_` if that is meant",
                    node.span
                ));
            }
        }
    });
}
