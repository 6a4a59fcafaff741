//! Claims files and the files that they `use`.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::parse::{self, Item};
use super::resolve::{self, Data};
use super::source::{Diagnostic, File, Span};
use super::tree::{Clause, Name, Parameter, Program, Statement, System};

pub const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_USE_DEPTH: usize = 100;

/// Where files come from: the disk, the binary, or a certificate.
pub trait Files {
    fn read(&self, path: &Path) -> io::Result<String>;

    /// One name for a file however it is reached.
    fn identity(&self, path: &Path) -> PathBuf {
        path.components().fold(PathBuf::new(), |mut plain, part| {
            match part {
                Component::ParentDir if plain.pop() => {}
                Component::CurDir => {}
                part => plain.push(part),
            }
            plain
        })
    }
}

pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<String> {
        let mut text = String::new();
        let read = std::fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_string(&mut text);
        match read {
            Ok(length) if length as u64 > MAX_FILE_BYTES => {
                Err(io::Error::other("it is larger than the limit of 16 MiB"))
            }
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                Err(io::Error::other("its encoding is not UTF-8: save it as UTF-8"))
            }
            _ => read.map(|_| text),
        }
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.into())
    }
}

/// Files held in memory, by path.
impl Files for BTreeMap<PathBuf, String> {
    fn read(&self, path: &Path) -> io::Result<String> {
        self.get(&self.identity(path)).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

#[derive(Debug)]
pub enum Meaning {
    Def(Vec<Clause>),
    System(System),
}

#[derive(Debug)]
pub struct Definition {
    pub name: Name,
    pub meaning: Meaning,
    /// The module that it is written in, whose names it sees.
    pub module: usize,
}

impl Definition {
    pub fn spans(&self) -> Vec<&Span> {
        match &self.meaning {
            Meaning::Def(clauses) => clauses.iter().map(|clause| &clause.span).collect(),
            Meaning::System(system) => vec![&system.span],
        }
    }

    pub fn arity(&self) -> usize {
        match &self.meaning {
            Meaning::Def(clauses) => clauses[0].parameters.len(),
            Meaning::System(system) => system.parameters.len(),
        }
    }
}

#[derive(Debug, Default)]
pub struct Module {
    pub path: PathBuf,
    /// Its own definitions and those of every file that it uses, directly or not.
    pub names: BTreeMap<Name, Arc<Definition>>,
    pub statements: Vec<Statement>,
}

pub struct Library<'a> {
    pub files: &'a dyn Files,
    /// A module comes after those that it uses.
    pub modules: Vec<Module>,
    /// `None` while a file is being loaded.
    loaded: HashMap<PathBuf, Option<usize>>,
}

impl<'a> Library<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self { files, modules: Vec::new(), loaded: HashMap::new() }
    }

    pub fn load(&mut self, path: &Path) -> Result<usize, Diagnostic> {
        self.load_from(path, None)
    }

    fn load_from(&mut self, path: &Path, user: Option<&Span>) -> Result<usize, Diagnostic> {
        let error = |message: String| Diagnostic { message, span: user.cloned(), notes: Vec::new() };
        let identity = self.files.identity(path);
        if let Some(module) = self.loaded.get(&identity) {
            return module.ok_or_else(|| error(format!("{} uses itself, through this line", path.display())));
        }
        if self.loaded.values().filter(|module| module.is_none()).count() == MAX_USE_DEPTH {
            return Err(error(format!("files use one another more than {MAX_USE_DEPTH} deep")));
        }
        let text = self.files.read(path).map_err(|cause| error(format!("cannot read {}: {cause}", path.display())))?;
        self.loaded.insert(identity.clone(), None);
        let module = self.add(path, &text)?;
        self.loaded.insert(identity, Some(module));
        Ok(module)
    }

    /// An expression that may use the definitions of these files.
    pub fn expression(&mut self, text: &str, with: &[PathBuf]) -> Result<Program, Diagnostic> {
        let used = with.iter().map(|path| self.load(path)).collect::<Result<_, _>>()?;
        let module = self.add_after(Path::new("expression"), "", used)?;
        (0..module).try_for_each(|module| resolve::definitions(self, module))?;
        resolve::program(self, module, &parse::expression(&File::new("expression", text))?, Data::Files)
    }

    /// Adds a file with this text.
    pub fn add(&mut self, path: &Path, text: &str) -> Result<usize, Diagnostic> {
        self.add_after(path, text, Vec::new())
    }

    fn add_after(&mut self, path: &Path, text: &str, mut used: Vec<usize>) -> Result<usize, Diagnostic> {
        let mut module = Module { path: path.into(), ..Module::default() };
        let mut own: BTreeMap<Name, Meaning> = BTreeMap::new();
        for item in parse::items(&File::new(&path.to_string_lossy(), text))? {
            match item {
                Item::Use(other, span) => used.push(self.load_from(&path.with_file_name(other), Some(&span))?),
                Item::Statement(statement) => module.statements.push(statement),
                Item::Def(name, clause) => match own.entry(name.clone()).or_insert(Meaning::Def(Vec::new())) {
                    Meaning::Def(clauses) => add_clause(&name, clauses, clause)?,
                    Meaning::System(system) => return Err(twice(&name, &clause.span, &system.span)),
                },
                Item::System(system) => {
                    let (name, span) = (system.name.clone(), system.span.clone());
                    if let Some(meaning) = own.insert(name.clone(), Meaning::System(system)) {
                        return Err(twice(
                            &name,
                            &span,
                            Definition { name: name.clone(), meaning, module: 0 }.spans()[0],
                        ));
                    }
                }
            }
        }
        let index = self.modules.len();
        let imported = used.iter().flat_map(|&other| self.modules[other].names.values().cloned());
        for definition in
            imported.chain(own.into_iter().map(|(name, meaning)| Arc::new(Definition { name, meaning, module: index })))
        {
            if let Some(earlier) = module.names.insert(definition.name.clone(), Arc::clone(&definition))
                && !Arc::ptr_eq(&earlier, &definition)
            {
                return Err(twice(&definition.name, definition.spans()[0], earlier.spans()[0]));
            }
        }
        self.modules.push(module);
        Ok(index)
    }
}

fn twice(name: &str, here: &Span, earlier: &Span) -> Diagnostic {
    here.error(format!("`{name}` is already defined, at {earlier}"))
}

fn add_clause(name: &str, clauses: &mut Vec<Clause>, clause: Clause) -> Result<(), Diagnostic> {
    for earlier in clauses.iter() {
        if earlier.parameters.len() != clause.parameters.len() {
            return Err(
                twice(name, &clause.span, &earlier.span).note("all its clauses take the same number of parameters")
            );
        }
        if earlier
            .parameters
            .iter()
            .zip(&clause.parameters)
            .all(|(old, new)| matches!(old, Parameter::Name(_)) || old == new)
        {
            return Err(clause
                .span
                .error(format!("this clause of `{name}` is never reached: the one at {} hides it", earlier.span)));
        }
    }
    clauses.push(clause);
    Ok(())
}
