//! `everycase table`.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::load::Selection;
use super::options::Resources;
use super::run::Run;
use super::{Ending, Exit, remark};
use crate::certificate::Certificate;
use crate::job::{Share, write_atomically};
use crate::lang::source::Diagnostic;
use crate::lang::tree::{Form, Program, Statement};
use crate::report::tables::{Format, Line, Table};
use crate::report::{stale, terminal};

/// Compute and certify tables, and print them for a paper, a spreadsheet or the OEIS
#[derive(clap::Args)]
#[command(after_help = "Examples:
  everycase table note.claims --format tex > seeds.tex
  everycase table note.claims --format tex --check seeds.tex
  everycase table note.claims --only seeds --column slowest --format bfile")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// How to write them; with --into, several formats may be separated by commas
    #[arg(long = "format", value_name = "FORMAT", value_enum, value_delimiter = ',', default_value = "md")]
    formats: Vec<Format>,
    /// Only the column with this heading, after the variables; may be repeated
    #[arg(long, value_name = "HEADING", allow_hyphen_values = true)]
    column: Vec<String>,
    /// Compare with this file instead; if it is stale, show the differing cells and exit 1
    #[arg(long, value_name = "FILE")]
    check: Option<PathBuf>,
    /// Write each table to its own file in this folder instead
    #[arg(long, value_name = "DIR", conflicts_with = "check")]
    into: Option<PathBuf>,
    #[command(flatten)]
    resources: Resources,
}

/// A table to be computed, and which of its columns are wanted.
struct Layout<'a> {
    statement: &'a Statement,
    headings: &'a [String],
    keys: usize,
    columns: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn fill(&self, certificate: &'a Certificate) -> Table<'a> {
        let pick = |cells: &'a [String]| self.columns.iter().map(|&column| cells[column].as_str()).collect();
        Table {
            id: &self.statement.id,
            title: self.statement.title.as_deref(),
            headings: pick(self.headings),
            keys: self.keys,
            rows: certificate.rows.iter().flatten().map(|row| pick(row)).collect(),
            assumptions: certificate.assumes.len(),
        }
    }
}

fn text(lines: &[Line]) -> String {
    lines.iter().flat_map(|line| [&line.text, "\n"]).collect()
}

impl Arguments {
    pub fn run(&self) -> Ending {
        let mut programs = self.selection.programs()?;
        programs.retain(|program| matches!(program.statement.form, Form::Table { .. }));
        let layouts = self.layouts(&programs)?;
        let committed = self.check.as_deref().map(|path| read(path).map(|text| (path, text))).transpose()?;
        let (mut run, mut certificates) = (Run::start(&self.selection, &self.resources, Share::Whole)?, Vec::new());
        if let Some(program) = programs.iter().find(|program| self.check.is_some() && run.is_boundless(program)) {
            let message = "an open table needs a bound to be checked: give it `upto`, or pass --upto";
            return Err(program.statement.span.error(message));
        }
        run.decide_all(&programs, |program, decided| {
            let certificate = decided.outcome.certificate();
            let is_qualified = certificate.is_some_and(|certificate| !certificate.assumes.is_empty());
            if is_qualified || !decided.outcome.is_expected(&program.statement.form) {
                remark(terminal::verdict(&program.statement, &decided.outcome, decided.took));
            }
            certificates.extend(certificate.cloned());
            Ok(())
        })?;
        let exit = run.finish()?;
        if certificates.len() < programs.len() {
            // Part of the output could be taken for the whole.
            return Ok(exit);
        }
        let tables: Vec<Table> = layouts.iter().zip(&certificates).map(|(layout, found)| layout.fill(found)).collect();
        let mut all = Vec::new();
        for (table, format) in tables.iter().flat_map(|table| self.formats.iter().map(move |&format| (table, format))) {
            let lines = table.lines(format).map_err(Diagnostic::unplaced)?;
            if let Some(folder) = &self.into {
                write_atomically(&folder.join(format!("{}.{}", table.id, format.extension())), &text(&lines))?;
                continue;
            }
            all.extend((!all.is_empty()).then(|| Line { text: String::new(), row: None }));
            all.extend(lines);
        }
        let Some((path, committed)) = committed else {
            std::io::stdout().write_all(text(&all).as_bytes())?;
            return Ok(exit);
        };
        let differences = stale::differences(self.formats[0], &committed, &all);
        differences.iter().try_for_each(|difference| writeln!(std::io::stdout(), "{}:{difference}", path.display()))?;
        remark(format!("{} is {}", path.display(), if differences.is_empty() { "up to date" } else { "stale" }));
        Ok(if differences.is_empty() { exit } else { exit.max(Exit::Unexpected) })
    }

    /// Refuses what the format cannot hold, before any time is spent.
    fn layouts<'a>(&self, programs: &'a [Program]) -> Result<Vec<Layout<'a>>, Diagnostic> {
        let mut layouts = Vec::new();
        for statement in programs.iter().map(|program| &program.statement) {
            let Form::Table { headings, keys } = &statement.form else { continue };
            let values = || headings[*keys..].iter().map(String::as_str);
            let place = |wanted: &String| {
                let error = || statement.span.error(format!("this table has no column \"{wanted}\""));
                let place = values().position(|heading| heading == wanted);
                place.map(|place| keys + place).ok_or_else(|| error().suggest(wanted, values()))
            };
            let columns: Vec<usize> = match &self.column[..] {
                [] => (0..headings.len()).collect(),
                wanted => (0..*keys).map(Ok).chain(wanted.iter().map(place)).collect::<Result<_, _>>()?,
            };
            layouts.push(Layout { statement, headings, keys: *keys, columns });
        }
        if layouts.is_empty() {
            return Err(Diagnostic::unplaced("only claims are selected, and no table"));
        }
        if self.formats.len() > 1 && self.into.is_none() {
            return Err(Diagnostic::unplaced("several formats need a folder: give it with --into"));
        }
        if layouts.len() > 1 && self.into.is_none() && matches!(self.formats[0], Format::Csv | Format::Bfile) {
            let ids: Vec<&str> = layouts.iter().map(|layout| layout.statement.id.as_str()).collect();
            return Err(Diagnostic::unplaced(format!("this format holds one table, but there are {}", ids.join(", ")))
                .note("choose one with --only, or write a file for each with --into"));
        }
        match layouts
            .iter()
            .find(|layout| self.formats.contains(&Format::Bfile) && (layout.keys, layout.columns.len()) != (1, 2))
        {
            Some(Layout { statement, keys: 1, .. }) => {
                Err(statement.span.error("a b-file holds one column: choose it with --column"))
            }
            Some(Layout { statement, .. }) => Err(statement.span.error("a b-file is indexed by one variable")),
            None => Ok(layouts),
        }
    }
}

fn read(path: &Path) -> Result<String, Diagnostic> {
    let bytes = std::fs::read(path);
    let bytes = bytes.map_err(|error| Diagnostic::unplaced(format!("cannot read {}: {error}", path.display())))?;
    Ok(String::from_utf8_lossy(&bytes).into())
}
