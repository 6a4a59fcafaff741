//! `everycase verify`.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::time::{Duration, Instant, SystemTime};

use super::load::Selection;
use super::merge::Receipt;
use super::options::Resources;
use super::{Ending, Exit, push, remark};
use crate::budget::{Budget, Halt};
use crate::certificate::Decision;
use crate::job::{Share, write_atomically};
use crate::lang::attempt::Standing;
use crate::lang::source::Diagnostic;
use crate::lang::tree::Program;
use crate::report::{self, counted, terminal};
use crate::search::verdict::{DEFAULT_TIME, Outcome, Reach, Verifier};

/// A claim that took this long keeps its answers, so that a raised bound need not find them again.
const WORTH_KEEPING: Duration = Duration::from_secs(2);

/// Decide claims by trying every case, and write a certificate for each
#[derive(clap::Args)]
#[command(after_help = "Example:\n  everycase verify conjecture.claims --upto 12 --time 8h")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Print one JSON object for each claim
    #[arg(long)]
    json: bool,
    /// Go on past each bound until the time is spent, shared evenly among the claims still running
    #[arg(long, requires = "time", conflicts_with = "shard")]
    push: bool,
    /// Do share I of N, counting from 1, and leave it for `merge`
    #[arg(long, value_name = "I/N", value_parser = shard, conflicts_with = "plain")]
    shard: Option<Share>,
    #[command(flatten)]
    resources: Resources,
}

fn shard(text: &str) -> Result<Share, &'static str> {
    match text.split_once('/').map(|(index, of)| (index.parse(), of.parse())) {
        Some((Ok(index), Ok(of))) if 1 <= index && index <= of => Ok(Share::Shard { index, of }),
        _ => Err("a shard is I/N, with I from 1 to N"),
    }
}

impl Arguments {
    pub fn run(&self) -> Ending {
        let programs = self.selection.programs()?;
        let mut run = Run::start(&self.selection, &self.resources, self.shard.unwrap_or_default())?;
        if let Some(Share::Shard { index, of }) = self.shard {
            return Receipt::work(&mut run, &programs, index, of);
        }
        let style = if self.json { Style::Json } else { Style::Terminal };
        if self.push {
            let decided = push::share_out(&mut run, &programs)?;
            programs.iter().zip(&decided).try_for_each(|(program, decided)| style.print(program, decided))?;
        } else {
            run.decide_all(&programs, |program, decided| style.print(program, &decided))?;
        }
        run.finish()
    }
}

#[derive(Clone, Copy)]
pub enum Style {
    Terminal,
    Json,
}

impl Style {
    pub fn print(self, program: &Program, decided: &Decided) -> Result<(), Diagnostic> {
        let text = match self {
            Self::Terminal => terminal::verdict(&program.statement, &decided.outcome, decided.took),
            Self::Json => report::json::line(&program.statement, &decided.outcome).to_string(),
        };
        if let (Self::Json, Outcome::Error(diagnostic)) = (self, &decided.outcome) {
            remark(diagnostic);
        }
        Ok(writeln!(anstream::stdout(), "{text}")?)
    }
}

pub struct Decided {
    pub outcome: Outcome,
    pub took: Duration,
}

/// One run over some claims: it writes their certificates and keeps the score.
pub struct Run<'a> {
    pub selection: &'a Selection,
    pub resources: &'a Resources,
    pub verifier: Verifier,
    pub budget: Budget,
    started: SystemTime,
    /// For each claim: how it ended, its verdict, and the seconds spent on it.
    score: BTreeMap<String, (Exit, String, f64)>,
    /// The questions whose answers a raised bound could use.
    useful: HashSet<String>,
    /// Some work is unfinished, and the same command would carry on with it.
    pub unfinished: bool,
}

impl<'a> Run<'a> {
    pub fn start(selection: &'a Selection, resources: &'a Resources, share: Share) -> Result<Self, Diagnostic> {
        let (verifier, budget) = resources.start(share)?;
        // Better to hear of an unwritable folder now than in the morning.
        std::fs::create_dir_all(&resources.out)
            .and_then(|()| crate::job::draft_in(&resources.out, "."))
            .map_err(|error| Diagnostic::unplaced(format!("cannot write in {}: {error}", resources.out.display())))?;
        Ok(Self {
            selection,
            resources,
            verifier,
            budget,
            started: SystemTime::now(),
            score: BTreeMap::new(),
            useful: HashSet::new(),
            unfinished: false,
        })
    }

    pub fn is_boundless(&self, program: &Program) -> bool {
        program.statement.is_open() && matches!(self.selection.reach(program), Reach::Onward)
    }

    /// Decides each claim to its own bound. Those with none share the time that there is.
    pub fn decide_all(
        &mut self,
        programs: &[Program],
        mut each: impl FnMut(&Program, Decided) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        for (index, program) in programs.iter().enumerate() {
            let mut budget = self.budget.clone();
            if self.is_boundless(program) {
                let later = &programs[index + 1..];
                let boundless = later.iter().filter(|program| self.is_boundless(program)).count();
                // The bounded claims still to come have one share between them.
                let shares = 1 + boundless + usize::from(boundless < later.len());
                budget = budget.within(budget.time_left().map_or(DEFAULT_TIME, |left| left / shares as u32));
            }
            let decided = self.decide(program, &self.selection.reach(program), &budget);
            self.keep(program, &decided)?;
            each(program, decided)?;
        }
        Ok(())
    }

    pub fn decide(&mut self, program: &Program, reach: &Reach, budget: &Budget) -> Decided {
        let (statement, started) = (&program.statement, Instant::now());
        let (progress, mut last_report) = (&self.verifier.driver.progress, started);
        let mut finished = |standing: &Standing| {
            if let (Some(reached), true) =
                (&standing.reached, last_report.elapsed() >= Duration::from_millis(500).max(started.elapsed() / 20))
            {
                let variable = terminal::open_variable(statement);
                progress.say(&format!(
                    "{}: {variable} = {reached} finished, {} so far",
                    statement.id,
                    counted(&standing.cases, "case")
                ));
                last_report = Instant::now();
            }
        };
        let outcome = self.verifier.decide(program, reach, budget, &mut finished);
        let (questions, took) = (self.verifier.driver.take_questions(), started.elapsed());
        let holds = outcome.certificate().is_some_and(|certificate| certificate.verdict == Decision::Holds);
        if holds && (took >= WORTH_KEEPING || self.verifier.driver.has_reused(&questions)) {
            self.useful.extend(questions);
        }
        Decided { outcome, took }
    }

    /// Makes this the claim's result.
    pub fn keep(&mut self, program: &Program, Decided { outcome, took }: &Decided) -> Result<(), Diagnostic> {
        let id = &program.statement.id;
        if let (Some(certificate), false) =
            (outcome.certificate(), matches!(self.verifier.driver.share(), Share::Shard { .. }))
        {
            write_atomically(
                &self.resources.out.join("certificates").join(format!("{id}.json")),
                &certificate.to_text(),
            )?;
        }
        let exit = match outcome {
            Outcome::Error(_) => Exit::Bad,
            Outcome::Undecided { halt: Halt::Pending, .. } => Exit::AnotherRound,
            Outcome::Undecided { .. } => Exit::Undecided,
            _ if outcome.is_expected(&program.statement.form) => Exit::Expected,
            _ => Exit::Unexpected,
        };
        self.unfinished |= outcome.certificate().is_none();
        self.score.insert(id.clone(), (exit, outcome.verdict(), took.as_secs_f64()));
        Ok(())
    }

    pub fn exit(&self) -> Exit {
        let stopped = (self.budget.poll() == Err(Halt::Stopped) && self.unfinished).then_some(Exit::Undecided);
        self.score.values().map(|score| score.0).chain(stopped).max().unwrap_or(Exit::Expected)
    }

    /// Saves or clears the work, and writes the run record.
    pub fn finish(self) -> Ending {
        let driver = &self.verifier.driver;
        if self.unfinished { driver.save() } else { driver.tidy(&self.useful) }?;
        let seconds = self.started.elapsed().unwrap_or_default().as_secs_f64();
        let record = serde_json::json!({
            "tool": concat!("everycase ", env!("CARGO_PKG_VERSION")),
            "started": humantime::format_rfc3339_seconds(self.started).to_string(),
            "seconds": seconds,
            "machine": format!("{} {}", std::env::consts::ARCH, std::env::consts::OS),
            "threads": driver.threads(),
            "claims": self.score.iter().map(|(id, (_, verdict, seconds))| serde_json::json!({ "id": id, "verdict": verdict, "seconds": seconds })).collect::<Vec<_>>(),
        });
        // Not `.json`, which in a folder of results means a certificate.
        write_atomically(&self.resources.out.join("run.jsonl"), &format!("{record}\n"))?;
        let mut counts = BTreeMap::new();
        self.score.values().for_each(|(_, verdict, _)| *counts.entry(verdict).or_insert(0) += 1);
        let counts: Vec<String> = counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
        let unexpected = self.score.values().filter(|score| score.0 == Exit::Unexpected).count();
        remark(format!(
            "{} in {seconds:.1} s: {}; {unexpected} unexpected",
            counted(&self.score.len(), "claim"),
            counts.join(", ")
        ));
        Ok(self.exit())
    }
}
