//! The files that claims read.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use crate::lang::builtins::Builtin;
use crate::lang::library::{Disk, Files, Library};
use crate::lang::tree::{Expr, Op, Statement};
use crate::value::Value;

/// The disk, keeping the text of all that is read from it.
#[derive(Default)]
pub struct Recorder {
    pub texts: RefCell<Vec<String>>,
}

impl Files for Recorder {
    fn read(&self, path: &Path) -> io::Result<String> {
        Disk.read(path).inspect(|text| self.texts.borrow_mut().push(text.clone()))
    }

    fn identity(&self, path: &Path) -> PathBuf {
        Disk.identity(path)
    }
}

/// Every file that a library has loaded or names, even in a claim that is not to run.
pub fn all(library: &Library) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::new();
    for (index, module) in library.modules.iter().enumerate() {
        files.insert(Disk.identity(&module.path));
        files.extend(b_files(library, index, &module.statements));
    }
    files
}

/// A line for each file outside the module's folder that is read for the sake of these statements of it.
pub fn from_outside<'a>(
    library: &Library,
    module: usize,
    statements: impl IntoIterator<Item = &'a Statement>,
) -> BTreeSet<String> {
    let mut files = b_files(library, module, statements);
    let mut seen = BTreeSet::new();
    let mut todo = library.modules[module].used.clone();
    while let Some(used) = todo.pop() {
        if seen.insert(used) {
            files.insert(Disk.identity(&library.modules[used].path));
            files.extend(b_files(library, used, []));
            todo.extend(&library.modules[used].used);
        }
    }
    let own = &library.modules[module].path;
    let folder = Disk.identity(&own.with_file_name("."));
    let line = |file: &PathBuf| format!("read {}, from outside the folder of {}", file.display(), own.display());
    files.iter().filter(|file| !file.starts_with(&folder)).map(line).collect()
}

/// The b-files that a module's own definitions and these statements name.
fn b_files<'a>(
    library: &Library,
    index: usize,
    statements: impl IntoIterator<Item = &'a Statement>,
) -> BTreeSet<PathBuf> {
    let module = &library.modules[index];
    let mut files = BTreeSet::new();
    let mut note = |node: &Expr| {
        let is_read = match &node.op {
            Op::Unresolved(name, _) => **name == *Builtin::Bfile.entry().name,
            op => matches!(op, Op::Builtin(Builtin::Bfile)),
        };
        if let (true, Some(Op::Literal(Value::Str(name)))) = (is_read, node.args.first().map(|name| &name.op)) {
            files.insert(Disk.identity(&module.path.with_file_name(String::from_iter(name.iter()))));
        }
    };
    for definition in module.names.values().filter(|definition| definition.module == index) {
        definition.expressions().into_iter().for_each(|root| root.visit(&mut note));
    }
    statements.into_iter().for_each(|statement| statement.body.visit(&mut note));
    files
}
