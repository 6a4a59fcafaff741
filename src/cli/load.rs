//! Which claims a command works on.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use dashu_int::IBig;
use include_dir::{Dir, include_dir};

use crate::check::command::{files_in, selects};
use crate::lang::library::{Disk, Files, Library};
use crate::lang::resolve::{self, Data};
use crate::lang::source::Diagnostic;
use crate::lang::tree::Program;
use crate::search::verdict::Reach;

static LEDGER: Dir = include_dir!("$CARGO_MANIFEST_DIR/verify");

#[derive(Clone, Debug, clap::Args)]
pub struct Selection {
    /// Claims files, or folders of them [default: the built-in ledger]
    pub paths: Vec<PathBuf>,
    /// Only this id, or the ids with this prefix if it ends in a dot; may be repeated
    #[arg(long, value_name = "ID")]
    pub only: Vec<String>,
    /// Replace the bound of every open claim
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub upto: Option<IBig>,
}

impl Selection {
    /// The selected claims and tables, in source order, resolved and typed.
    pub fn programs(&self) -> Result<Vec<Program>, Diagnostic> {
        let ledger: BTreeMap<PathBuf, String> = LEDGER
            .files()
            .filter_map(|file| Some((PathBuf::from("verify").join(file.path()), file.contents_utf8()?.into())))
            .collect();
        let (files, paths): (&dyn Files, Vec<PathBuf>) = match &self.paths[..] {
            [] => (
                &ledger,
                ledger.keys().filter(|path| path.extension().is_some_and(|found| found == "claims")).cloned().collect(),
            ),
            paths => (&Disk, paths.iter().map(|path| claims_files(path)).collect::<Result<Vec<_>, _>>()?.concat()),
        };
        let (mut library, mut modules) = (Library::new(files), Vec::new());
        for path in &paths {
            let module = library.load(path)?;
            modules.extend((!modules.contains(&module)).then_some(module));
        }
        let statements = || {
            modules
                .iter()
                .flat_map(|&module| library.modules[module].statements.iter().map(move |statement| (module, statement)))
        };
        let mut places = HashMap::new();
        for (_, statement) in statements() {
            if let Some(earlier) = places.insert(&statement.id, &statement.span) {
                return Err(statement.span.error(format!("the id `{}` is already taken, at {earlier}", statement.id)));
            }
        }
        if let Some(pattern) = self.only.iter().find(|pattern| !places.keys().any(|id| selects(pattern, id))) {
            return Err(Diagnostic::unplaced(format!("--only {pattern} selects nothing"))
                .suggest(pattern, places.keys().map(|id| id.as_str())));
        }
        let selected = statements().filter(|(_, statement)| {
            self.only.is_empty() || self.only.iter().any(|pattern| selects(pattern, &statement.id))
        });
        let programs = selected
            .map(|(module, statement)| resolve::program(&library, module, statement, Data::Files))
            .collect::<Result<Vec<_>, _>>()?;
        (0..library.modules.len()).try_for_each(|module| resolve::definitions(&library, module))?;
        if programs.is_empty() {
            let names: Vec<_> = self.paths.iter().map(|path| path.display().to_string()).collect();
            return Err(Diagnostic::unplaced(format!("there is no claim or table in {}", names.join(", "))));
        }
        Ok(programs)
    }

    pub fn reach(&self, program: &Program) -> Reach {
        self.upto.clone().or(program.statement.upto.clone()).map_or(Reach::Onward, Reach::To)
    }
}

fn claims_files(path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let listed = if path.is_dir() { files_in(path, "claims") } else { Ok(vec![path.into()]) };
    listed.map_err(|error| Diagnostic::unplaced(format!("cannot read {}: {error}", path.display())))
}
