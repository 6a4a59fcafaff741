//! `everycase plan`.

use std::io::Write;

use bytesize::ByteSize;
use kernel::check::horizon::Argument;
use kernel::resolve::quotation::hiding_line;
use search::heaps::horizon;
use search::job::Share;
use search::plan::{Cost, plan};
use search::verdict::Reach;
use serde_json::json;

use super::load::Selection;
use super::options::Resources;
use super::{Ending, Exit};
use crate::report::grouped;
use crate::report::terminal::{aligned, open_variable};

/// Read claims back fully bracketed, and estimate what they would cost, without a long search
#[derive(clap::Args)]
#[command(after_help = "Example:\n  everycase plan conjecture.claims --upto 14")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Print one JSON object for each claim
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    resources: Resources,
}

fn cases(cost: &Cost) -> String {
    if cost.cases < 1e15 {
        format!("{:.0}", cost.cases)
    } else {
        format!("{:.2e}", cost.cases)
    }
}

fn time(seconds: f64) -> String {
    let units = [
        ("years", 31_557_600.0),
        ("days", 86_400.0),
        ("h", 3600.0),
        ("min", 60.0),
        ("s", 1.0),
    ];
    match units.into_iter().find(|(_, length)| seconds >= *length) {
        Some((unit, length)) if seconds / length < 1e6 => format!("{:.1} {unit}", seconds / length),
        Some((unit, length)) => format!("{:.0e} {unit}", seconds / length),
        None => format!("{:.0} ms", (1000.0 * seconds).ceil()),
    }
}

impl Arguments {
    pub fn run(&self) -> Ending {
        let programs = self.selection.programs()?;
        let (verifier, budget) = self.resources.start(Share::Whole, None)?;
        let threads = verifier.driver.threads();
        let mut out = anstream::stdout();
        for program in &programs {
            let statement = &program.statement;
            let bound = if let Reach::To(bound) = self.selection.reach(program) {
                Some(bound)
            } else {
                None
            };
            let mut plan = plan(program, bound.as_ref(), verifier.route, &budget)
                .map_err(|failure| failure.into_outcome().map_or_else(|error| error, Into::into))?;
            if let Some(proof) = horizon(program, &budget) {
                plan.engines.insert(format!(
                    "{} {}, which settles every {}",
                    if proof.argument == Argument::Period {
                        "a period of"
                    } else {
                        "a recurrence of order"
                    },
                    proof.length,
                    open_variable(statement)
                ));
            }
            let engines = if plan.engines.is_empty() {
                "the plain evaluator".into()
            } else {
                Vec::from_iter(plan.engines).join("; ")
            };
            let seconds = |cost: &Cost| cost.seconds / threads as f64;
            if self.json {
                let row = |cost: &Cost| {
                    let at = cost.at.as_ref().map(ToString::to_string);
                    json!({ "n": at, "cases": cases(cost), "memory": cost.memory.to_string(), "disk": cost.disk.to_string(), "seconds": seconds(cost), "partial": cost.is_partial, "ceiling": cost.is_ceiling })
                };
                let rows: Vec<_> = plan.costs.iter().map(row).collect();
                let mut line = json!({ "id": statement.id, "statement": statement.body.to_string(), "engine": engines, "compiled": plan.is_compiled, "obstacles": plan.obstacles, "rows": rows });
                if !plan.pruning.is_empty() {
                    line["pruning"] = json!(plan.pruning);
                }
                if !plan.methods.is_empty() {
                    line["method"] = json!(plan.methods);
                }
                if !program.hiding.is_empty() {
                    line["hiding"] = json!(program.hiding);
                }
                writeln!(out, "{line}")?;
                continue;
            }
            writeln!(out, "{}\n  reads as  {}", statement.id, statement.body)?;
            program
                .hiding
                .iter()
                .try_for_each(|definition| writeln!(out, "            {}", hiding_line(definition)))?;
            writeln!(out, "  engine    {engines}")?;
            let compiled = match (plan.is_compiled, plan.obstacles.is_empty()) {
                (true, true) => "yes",
                (true, false) => "yes, except:",
                (false, true) => "no: it has no long loop of its own",
                (false, false) => "no:",
            };
            writeln!(out, "  compiled  {compiled}")?;
            plan.obstacles
                .iter()
                .try_for_each(|obstacle| writeln!(out, "            {obstacle}"))?;
            for (heading, lines) in [("method", &plan.methods), ("pruning", &plan.pruning)] {
                for (line, heading) in lines.iter().zip([heading].into_iter().chain(std::iter::repeat(""))) {
                    writeln!(out, "  {heading:10}{line}")?;
                }
            }
            let size = |bytes| {
                if bytes < 1 << 20 {
                    "small".into()
                } else {
                    ByteSize(bytes).to_string()
                }
            };
            let row = |cost: &Cost| {
                let disk = if cost.disk == 0 {
                    "none".into()
                } else {
                    ByteSize(cost.disk).display().si().to_string()
                };
                let time = match (cost.is_ceiling, cost.is_partial) {
                    _ if cost.is_unbounded => "unknown".into(),
                    (true, _) => "unknown".into(),
                    (_, true) => format!("unknown, over {}", time(seconds(cost))),
                    _ => time(seconds(cost)),
                };
                let most = if cost.is_ceiling { "at most " } else { "" };
                vec![
                    cost.at.as_ref().map(ToString::to_string).unwrap_or_default(),
                    if cost.is_unbounded {
                        "unknown".into()
                    } else {
                        format!("{most}{}", grouped(&cases(cost)))
                    },
                    if cost.is_unbounded {
                        "unknown".into()
                    } else {
                        format!("{most}{}", size(cost.memory))
                    },
                    disk,
                    time,
                ]
            };
            let variable = if statement.is_open() {
                open_variable(statement)
            } else {
                String::new()
            };
            let headings = [
                variable,
                "cases".into(),
                "memory".into(),
                "disk".into(),
                format!("projected time, {threads} threads"),
            ];
            aligned(&headings, &plan.costs.iter().map(row).collect::<Vec<_>>())
                .iter()
                .try_for_each(|line| writeln!(out, "  {line}"))?;
        }
        Ok(Exit::Expected)
    }
}
