//! One run over some claims, as `verify`, `merge` and `table` make it.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use super::load::Selection;
use super::options::Resources;
use super::receipts::GivenUp;
use super::{Ending, Exit, remark};
use crate::budget::{Budget, Halt};
use crate::certificate::Decision;
use crate::job::{Share, sync_folder, write_atomically};
use crate::lang::attempt::Standing;
use crate::lang::source::Diagnostic;
use crate::lang::tree::Program;
use crate::report::{self, counted, terminal};
use crate::search::verdict::{DEFAULT_TIME, Outcome, Reach, Verifier};

/// A claim that took this long keeps its answers, so that a raised bound need not find them again.
const WORTH_KEEPING: Duration = Duration::from_secs(2);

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

/// Writes the claims' certificates and keeps the score.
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
    /// In a merge, the claims for which another round would not help.
    pub given_up: GivenUp,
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
            given_up: GivenUp::new(),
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
        let mut outcome = self.verifier.decide(program, reach, budget, &mut finished);
        if let Some(setback) = self.given_up.remove(&statement.id) {
            setback.end_waiting(&mut outcome);
        }
        let (questions, took) = (self.verifier.driver.take_questions(), started.elapsed());
        let holds = outcome.certificate().is_some_and(|certificate| certificate.verdict == Decision::Holds);
        if holds && (took >= WORTH_KEEPING || self.verifier.driver.has_reused(&questions)) {
            self.useful.extend(questions);
        }
        Decided { outcome, took }
    }

    pub fn certificate_path(&self, id: &str) -> PathBuf {
        self.resources.out.join("certificates").join(format!("{id}.json"))
    }

    /// Makes this the claim's result, and writes its certificate.
    pub fn keep(&mut self, program: &Program, decided: &Decided) -> Result<(), Diagnostic> {
        if let (Some(certificate), false) =
            (decided.outcome.certificate(), matches!(self.verifier.driver.share(), Share::Shard { .. }))
        {
            write_atomically(&self.certificate_path(&program.statement.id), &certificate.to_text())?;
        }
        self.score(program, decided);
        Ok(())
    }

    pub fn score(&mut self, program: &Program, Decided { outcome, took }: &Decided) {
        let exit = match outcome {
            Outcome::Error(_) => Exit::Bad,
            Outcome::Undecided { halt: Halt::Pending, .. } => Exit::AnotherRound,
            Outcome::Undecided { .. } => Exit::Undecided,
            _ if outcome.is_expected(&program.statement.form) => Exit::Expected,
            _ => Exit::Unexpected,
        };
        self.unfinished |= outcome.certificate().is_none();
        self.score.insert(program.statement.id.clone(), (exit, outcome.verdict(), took.as_secs_f64()));
    }

    pub fn is_stopped(&self) -> bool {
        self.budget.poll() == Err(Halt::Stopped)
    }

    fn is_cut_short(&self) -> bool {
        self.is_stopped() && self.unfinished
    }

    pub fn exit(&self) -> Exit {
        let stopped = self.is_cut_short().then_some(Exit::Undecided);
        self.score.values().map(|score| score.0).chain(stopped).max().unwrap_or(Exit::Expected)
    }

    /// Saves or clears the work, and writes the run record.
    pub fn finish(self) -> Ending {
        let driver = &self.verifier.driver;
        // The certificates must outlast a power cut before the work behind them goes.
        let certificates = self.resources.out.join("certificates");
        if certificates.exists() {
            sync_folder(&certificates)
                .map_err(|error| Diagnostic::unplaced(format!("cannot write {}: {error}", certificates.display())))?;
        }
        if self.unfinished { driver.save() } else { driver.tidy(&self.useful) }?;
        let seconds = self.started.elapsed().unwrap_or_default().as_secs_f64();
        let record = serde_json::json!({
            "tool": concat!("everycase ", env!("CARGO_PKG_VERSION")),
            "started": humantime::format_rfc3339_seconds(self.started).to_string(),
            "seconds": seconds,
            "seconds_saving": driver.time_spent_saving().as_secs_f64(),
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
        if self.is_cut_short() {
            remark("stopped by a signal; the same command carries on");
        }
        Ok(self.exit())
    }
}
