//! One run over some claims, as `verify`, `merge` and `table` make it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::time::{Duration, Instant, SystemTime};

use kernel::budget::{Budget, Halt};
use kernel::eval::attempt::SoFar;
use kernel::source::Diagnostic;
use kernel::tree::Program;
use search::job::{Fate, Lock, PENDING, Share};
use search::verdict::{Outcome, Reach, Verdict};
use search::verifier::Verifier;

use super::load::Selection;
use super::options::Resources;
use super::receipts::GivenUp;
use super::{Ending, Exit, remark};
use crate::checker::files::CERTIFICATES;
use crate::folder::history::{self, Bearing};
use crate::folder::shelf::{Shelf, Stored, Strength};
use crate::folder::{cannot, presence, require_writable};
use crate::report::{self, counted, terminal};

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
            Self::Terminal => decided.for_terminal(program),
            Self::Json => {
                let mut line = report::json::line(program, &decided.outcome);
                if let Some(stored) = &decided.stronger {
                    line["stored"] = report::json::stored(stored);
                }
                line.to_string()
            }
        };
        if let (Self::Json, Outcome::Error(diagnostic)) = (self, &decided.outcome) {
            remark(diagnostic);
        }
        Ok(writeln!(anstream::stdout(), "{text}")?)
    }
}

/// What is certified of a claim that is stopped short of its bound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Partial {
    Nothing,
    /// The values that were finished, since a push has no bound that matters.
    WhatWasFinished,
}

pub struct Decided {
    pub outcome: Outcome,
    pub took: Duration,
    /// The certificate that stays in the folder, because it says more than this run found.
    pub stronger: Option<Stored>,
}

impl Decided {
    pub fn for_terminal(&self, program: &Program) -> String {
        terminal::verdict(program, &self.outcome, self.stronger.as_ref(), self.took)
    }
}

/// Writes the claims' certificates and keeps the score.
pub struct Run<'a> {
    pub selection: &'a Selection,
    pub resources: &'a Resources,
    pub verifier: Verifier,
    pub budget: Budget,
    pub shelf: Shelf,
    pub partial: Partial,
    started: SystemTime,
    _presence: Lock,
    /// How each claim ended.
    score: BTreeMap<String, (Exit, history::Ending)>,
    /// The claims whose work is unfinished, so that the same command would carry on with it.
    pub unfinished: BTreeSet<String>,
    /// In a merge, the claims for which another round would not help.
    pub given_up: GivenUp,
}

impl<'a> Run<'a> {
    pub fn start(selection: &'a Selection, resources: &'a Resources, share: Share) -> Result<Self, Diagnostic> {
        let out = &resources.out;
        std::fs::create_dir_all(out).map_err(cannot("write in", out))?;
        require_writable(out)?;
        require_writable(&out.join(CERTIFICATES))?;
        resources.require_room_to_save()?;
        let presence = Lock::shared(&presence(out)).map_err(cannot("write in", out))?;
        let (verifier, budget) = resources.start(share, resources.checkpoints())?;
        Ok(Self {
            selection,
            resources,
            verifier,
            budget,
            shelf: Shelf::open(out),
            partial: Partial::Nothing,
            started: SystemTime::now(),
            _presence: presence,
            score: BTreeMap::new(),
            unfinished: BTreeSet::new(),
            given_up: GivenUp::new(),
        })
    }

    pub fn is_boundless(&self, program: &Program) -> bool {
        program.statement.is_open() && matches!(self.selection.reach(program), Reach::Onward)
    }

    pub fn decide(&mut self, program: &Program, reach: &Reach, budget: &Budget) -> Decided {
        let statement = &program.statement;
        let started = Instant::now();
        let progress = &self.verifier.driver.progress;
        let mut last_report = started;
        let mut finished = |seen: &SoFar| {
            if let (Some(reached), true) = (
                &seen.reached,
                last_report.elapsed() >= Duration::from_millis(500).max(started.elapsed() / 20),
            ) {
                let variable = terminal::open_variable(statement);
                progress.say(&format!(
                    "{}: {variable} = {reached} finished, {} so far",
                    statement.id,
                    counted(&seen.cases, "case")
                ));
                last_report = Instant::now();
            }
        };
        let mut outcome = self.verifier.decide(program, reach, budget, &mut finished);
        if let Some(setback) = self.given_up.remove(&statement.id) {
            setback.end_waiting(&mut outcome);
        }
        Decided {
            outcome,
            took: started.elapsed(),
            stronger: None,
        }
    }

    /// Makes this the result of the claim that was decided last, and files its certificate.
    pub fn keep(&mut self, program: &Program, decided: &mut Decided) -> Result<(), Diagnostic> {
        if !matches!(self.verifier.driver.share(), Share::Shard { .. }) {
            self.file(program, decided)?;
        }
        let Decided {
            outcome,
            took,
            stronger,
        } = decided;
        let verdict = outcome.verdict();
        let exit = match verdict {
            Verdict::Error => Exit::Bad,
            Verdict::Undecided if outcome.halt() == Some(&PENDING) => Exit::AnotherRound,
            Verdict::Undecided => Exit::Undecided,
            _ if outcome.is_expected(&program.statement) => Exit::Expected,
            _ => Exit::Unexpected,
        };
        if outcome.certificate().is_none() || outcome.halt() == Some(&Halt::Stopped) {
            self.unfinished.insert(program.statement.id.clone());
        } else {
            self.unfinished.remove(&program.statement.id);
        }
        let driver = &self.verifier.driver;
        match outcome.certificate().map(Strength::of) {
            _ if self.partial == Partial::WhatWasFinished => driver.set_fate(Fate::Kept),
            Some(Strength::Whole | Strength::Refuted) => driver.set_fate(Fate::Settled),
            Some(Strength::UpTo(_)) if *took >= WORTH_KEEPING || outcome.halt().is_some() => {
                driver.set_fate(Fate::Kept)
            }
            Some(Strength::UpTo(_)) => driver.set_fate(Fate::Trifling),
            // The run is unfinished, so all its work is saved.
            None => {}
        }
        let asked = Strength::asked_by(&self.selection.reach(program));
        let suffices = stronger
            .as_ref()
            .is_some_and(|stored| Some(Strength::of(&stored.certificate)) >= asked);
        let stored = (verdict == Verdict::Undecided && suffices).then_some(Bearing::Suffices);
        let id = &program.statement.id;
        let ending = history::Ending {
            id: id.clone(),
            verdict,
            seconds: took.as_secs_f64(),
            stored,
        };
        self.score.insert(id.clone(), (exit, ending));
        Ok(())
    }

    pub fn is_stopped(&self) -> bool {
        self.budget.poll() == Err(Halt::Stopped)
    }

    fn is_cut_short(&self) -> bool {
        self.is_stopped() && !self.unfinished.is_empty()
    }

    pub fn exit(&self) -> Exit {
        let stopped = self.is_cut_short().then_some(Exit::Undecided);
        self.score
            .values()
            .map(|score| score.0)
            .chain(stopped)
            .max()
            .unwrap_or(Exit::Expected)
    }

    /// Saves or clears the work, and adds to the log of runs. `course` is how the run went: a failure to write a
    /// certificate or a verdict must not lose the work as well.
    pub fn finish(self, course: Result<(), Diagnostic>) -> Ending {
        let driver = &self.verifier.driver;
        // The certificates must outlast a power cut before the work behind them goes.
        let course = course.and(self.shelf.sync());
        let saved = if !self.unfinished.is_empty() || course.is_err() {
            driver.save()
        } else {
            driver.tidy()
        };
        let mut record = history::Run::since(self.started);
        record.seconds_saving = driver.time_spent_saving().as_secs_f64();
        record.threads = driver.threads();
        record.claims = self.score.values().map(|(_, ending)| ending.clone()).collect();
        let recorded = record.append_to(&self.resources.out);
        course.and(saved.map_err(Into::into)).and(recorded)?;
        let mut counts = BTreeMap::new();
        for ending in &record.claims {
            *counts.entry(ending.verdict.to_string()).or_insert(0) += 1;
        }
        let counts: Vec<String> = counts
            .iter()
            .map(|(verdict, count)| format!("{count} {verdict}"))
            .collect();
        let unexpected = self.score.values().filter(|score| score.0 == Exit::Unexpected).count();
        let claims = counted(&self.score.len(), "claim");
        remark(format!(
            "{claims} in {:.1} s: {}; {unexpected} unexpected",
            record.seconds,
            counts.join(", ")
        ));
        if self.is_cut_short() {
            remark("stopped by a signal; the same command carries on");
        }
        Ok(self.exit())
    }
}
