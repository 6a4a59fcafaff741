//! `everycase builtins`, which `everycase help NAME` also reaches.

use std::ffi::OsString;
use std::io::Write;

use clap::Subcommand;

use super::{Command, Ending, Exit};
use crate::lang::builtins::{Builtin, Choice, TABLE};
use crate::lang::source::Diagnostic;
use crate::report::escape;

/// List the built-ins of the claims language, or explain one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  everycase builtins weighings\n  everycase help weighings")]
pub struct Arguments {
    /// A built-in, or a group of them such as `coins`
    name: Option<String>,
    /// Print the whole reference as Markdown
    #[arg(long, conflicts_with = "name")]
    markdown: bool,
}

/// Each group runs from its first built-in in the table to that of the next.
const GROUPS: [(Builtin, &str); 8] = [
    (Builtin::Abs, "Numbers"),
    (Builtin::Sum, "Collections"),
    (Builtin::Perms, "Domains"),
    (Builtin::Lis, "Permutations"),
    (Builtin::Weighings, "Coins"),
    (Builtin::MakeGrid, "Infection"),
    (Builtin::Moves, "States"),
    (Builtin::Bfile, "Files"),
];

/// Syntax that is looked up like a built-in: name, usage and help.
const FORMS: [[&str; 3]; 4] = [
    ["forall", "forall B: E", "whether E is true in every case of the binders B"],
    ["exists", "exists B: E", "whether E is true in some case of the binders B"],
    ["count", "count(B)", "the number of cases of the binders B"],
    ["first", "first(E for B)", "E in the first case of the binders B; an error if there is none"],
];

struct Topic {
    group: &'static str,
    name: &'static str,
    usage: &'static str,
    help: &'static str,
    options: &'static [Choice],
}

fn topics() -> Vec<Topic> {
    let forms = FORMS.map(|[name, usage, help]| Topic { group: "Forms", name, usage, help, options: &[] });
    let builtins = TABLE.iter().map(|entry| {
        let group = GROUPS.iter().rfind(|(first, _)| *first as usize <= entry.builtin as usize).unwrap_or(&GROUPS[0]).1;
        Topic { group, name: entry.name, usage: entry.usage, help: entry.help, options: entry.options }
    });
    forms.into_iter().chain(builtins).collect()
}

/// The option with its default, and what it does.
fn explain(option: &Choice) -> (String, &'static str) {
    let meaning = match option.name {
        "base" => "the base",
        "genuine" => "how many extra coins are known to be real",
        "name_kind" => "whether the odd coin's kind must be found too",
        "oblivious" => "whether all weighings are fixed in advance",
        "threshold" => "how many infected neighbours infect a cell",
        "misere" => "whether the player with no move wins",
        "method" if option.choices.contains(&"exhaustive") => "\"exhaustive\" allows no counting bound and no parity",
        "method" => "\"enumerate\" or \"rectangles\"; by default the faster",
        "E" => "the branch for level pans, if any",
        "L" => "the branch for a lighter left pan, if any",
        "R" => "the branch for a lighter right pan, if any",
        _ => "",
    };
    (format!("{}: {}", option.name, option.default), meaning)
}

/// The command line, with `help NAME` turned into `builtins NAME` unless NAME is a command.
pub fn command_line() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    if let [_, verb, name] = &mut words[..]
        && verb == "help"
        && name.to_str().is_some_and(|name| name != "help" && !Command::has_subcommand(name))
    {
        *verb = "builtins".into();
    }
    words
}

impl Arguments {
    pub fn run(&self) -> Ending {
        let (all, out) = (topics(), &mut std::io::stdout().lock());
        let is_named = |topic: &&Topic| self.name.as_deref() == Some(topic.name);
        if let Some(Topic { usage, help, options, .. }) = all.iter().find(is_named) {
            writeln!(
                out,
                "{usage}\n  {help}{}",
                if options.is_empty() { "" } else { "\n\nOptions and their defaults:" }
            )?;
            options.iter().map(explain).try_for_each(|(option, meaning)| writeln!(out, "  {option:20}{meaning}"))?;
            return Ok(Exit::Expected);
        }
        let is_wanted =
            |group: &&[Topic]| self.name.as_ref().is_none_or(|name| group[0].group.eq_ignore_ascii_case(name));
        let groups: Vec<&[Topic]> = all.chunk_by(|a, b| a.group == b.group).filter(is_wanted).collect();
        if let (Some(name), []) = (&self.name, &groups[..]) {
            return Err(Diagnostic::unplaced(format!("`{name}` is not a built-in"))
                .suggest(name, all.iter().map(|topic| topic.name))
                .note("`everycase builtins` lists the built-ins, and `everycase help` the commands"));
        }
        let pages: Vec<String> = groups.into_iter().map(if self.markdown { markdown } else { listing }).collect();
        write!(out, "{}{}", if self.markdown { PREFACE } else { "" }, pages.join("\n"))?;
        Ok(Exit::Expected)
    }
}

const PREFACE: &str = "# Built-ins

`everycase builtins --markdown` writes this page, and `everycase help NAME` prints one entry. Options are shown with
their defaults. A *domain* is a list that is produced on demand.

";

fn listing(group: &[Topic]) -> String {
    let entries = group.iter().map(|Topic { usage, help, .. }| format!("  {usage:28}  {help}\n"));
    format!("{}\n{}", group[0].group, entries.collect::<String>())
}

fn markdown(group: &[Topic]) -> String {
    let rows = group.iter().map(|Topic { usage, help, options, .. }| {
        let options = options.iter().map(explain).map(|(option, meaning)| format!("<br>`{option}`: {meaning}"));
        format!("| {} | {}{} |\n", escape::markdown_code(usage), escape::markdown(help), options.collect::<String>())
    });
    format!("## {}\n\n| call | value |\n|---|---|\n{}", group[0].group, rows.collect::<String>())
}
