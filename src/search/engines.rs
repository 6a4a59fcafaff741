//! The search's oracle: it sends each question to its engine, once, and notes the evidence.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::systems::Systems;
use super::{cases, coins, infection, perms, sliding};
use crate::budget::{Budget, Halt};
use crate::certificate::cases::{SystemQuestion, SystemRecount, SystemWitness};
use crate::certificate::evidence::{Finding, Piece};
use crate::certificate::{Exhibit, json};
use crate::job::{Driver, Job};
use crate::lang::eval::{Evaluator, Flow, Nesting, Res, Sweep, Total};
use crate::lang::graph::GameValue;
use crate::lang::oracle::{Oracle, Plain, StateQuestion};
use crate::lang::question::Question;
use crate::lang::tree::Program;
use crate::rules::listing::Listing;
use crate::value::{Source, State, SystemId, Value};

/// An answer, with its exhibit ready to be noted.
#[derive(Clone)]
pub struct Answered {
    value: Value,
    key: u64,
    json: Arc<str>,
}

impl Answered {
    pub fn new(exhibit: &Exhibit) -> Self {
        let (question, value) = exhibit.heading();
        let key =
            blake3::hash(question.as_bytes()).as_bytes()[..8].iter().fold(0, |key, &byte| key << 8 | u64::from(byte));
        Self { value: value.clone(), key, json: json(exhibit).into() }
    }

    pub fn note(&self, evaluator: &mut Evaluator) -> Value {
        evaluator.notes.add_exhibit(self.key, &self.json);
        self.value.clone()
    }
}

/// The families' answers, which do not depend on the claim and so serve a whole run.
#[derive(Default)]
pub struct Answers(Mutex<HashMap<Question, Arc<Mutex<Option<Answered>>>>>);

impl Answers {
    /// Enough for any question that is asked again and again, without keeping millions that are asked once.
    const KEPT: usize = 50_000;

    fn get(&self, question: &Question, driver: &Driver, budget: &Budget) -> Result<Answered, Halt> {
        let slot = {
            let mut slots = self.0.lock().expect("no holder panics");
            if slots.len() > Self::KEPT {
                slots.clear();
            }
            Arc::clone(slots.entry(question.clone()).or_default())
        };
        // Whoever comes second waits for the first.
        let mut slot = slot.lock().expect("no holder panics");
        if let Some(answered) = &*slot {
            return Ok(answered.clone());
        }
        let exhibit = driver.solve(&json(question), budget, |job| {
            Ok(match question.clone() {
                Question::Coins(question) => Exhibit::Coins { finding: coins::answer(&question, job)?, question },
                Question::Perms(question) => Exhibit::Perms { finding: perms::answer(&question, job)?, question },
                Question::Infection(question) => {
                    Exhibit::Infection { finding: infection::answer(&question, job)?, question }
                }
                Question::Sliding(question) => Exhibit::Sliding { finding: sliding::answer(&question, job)?, question },
            })
        })?;
        Ok(slot.insert(Answered::new(&exhibit)).clone())
    }
}

/// The layers of one sliding puzzle that have been listed.
struct Boards {
    start: Arc<State>,
    frontiers: sliding::Frontiers,
    layers: Vec<Arc<dyn Listing>>,
}

/// When work leaves the plain evaluator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Eagerness {
    /// Once it has shown itself not to be small.
    #[default]
    Patient,
    /// At once, so that a test reaches the fast paths with small cases.
    #[cfg(any(test, fuzzing))]
    Eager,
}

impl Eagerness {
    /// What small work is allowed before it moves.
    pub(super) fn allow<T: Default>(self, usual: T) -> T {
        if self == Self::Patient { usual } else { T::default() }
    }
}

pub struct Engines<'a> {
    pub(super) driver: &'a Driver,
    answers: &'a Answers,
    /// Stands for the definitions and data that give the program's expressions their meaning.
    meaning: String,
    pub(super) eagerness: Eagerness,
    pub(super) loops: cases::Loops,
    pub(super) systems: Systems<'a>,
    boards: Mutex<Option<Boards>>,
}

impl<'a> Engines<'a> {
    pub fn new(driver: &'a Driver, answers: &'a Answers, program: &Program, eagerness: Eagerness) -> Self {
        let meaning =
            blake3::hash(format!("{} {:?}", program.written.prelude, program.sequences).as_bytes()).to_string();
        Self {
            driver,
            answers,
            meaning,
            eagerness,
            loops: cases::Loops::default(),
            systems: Systems::default(),
            boards: Mutex::default(),
        }
    }

    /// The name of a question's saved work, for a question that mentions the user's definitions.
    pub(super) fn key(&self, question: &impl serde::Serialize) -> String {
        json(&(&self.meaning, question))
    }

    /// Work that is neither saved nor shared out.
    pub(super) fn briefly<T>(&self, budget: &Budget, work: impl FnOnce(&Job) -> T) -> T {
        work(&self.driver.passing(budget))
    }

    /// The answer to a question about a system, with the layers behind it and a trace if there is one.
    fn exhibit(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res<Exhibit> {
        let (start, depth, witness, answer) = match question {
            StateQuestion::Layers { start, depth } => (start, *depth, None, None),
            StateQuestion::Distance { from, to } | StateQuestion::Path { from, to } => {
                let path =
                    self.system_answer(evaluator, &StateQuestion::Path { from: from.clone(), to: to.clone() })?;
                let moves = (!path.items().is_empty()).then(|| evaluator.move_names(path.items())).transpose()?;
                let distance = moves.as_ref().map(|moves| moves.len() as u64);
                (
                    from,
                    distance,
                    moves.map(|moves| Piece::Witness(SystemWitness::Trace { moves })),
                    Some(distance.map_or(Value::Infinity, Value::from)),
                )
            }
        };
        let layers = self.system_answer(evaluator, &StateQuestion::Layers { start: start.clone(), depth })?;
        let recount =
            Piece::Recount(SystemRecount::Layers { sizes: layers.items().iter().filter_map(Value::as_u64).collect() });
        let finding =
            Finding { answer: answer.unwrap_or(layers), evidence: [recount].into_iter().chain(witness).collect() };
        Ok(Exhibit::System { question: SystemQuestion::from(question), finding })
    }
}

impl Oracle for Engines<'_> {
    fn ask(&self, evaluator: &mut Evaluator, question: &Question) -> Res {
        Ok(self.answers.get(question, self.driver, evaluator.meter.budget())?.note(evaluator))
    }

    fn listing(&self, evaluator: &mut Evaluator, source: &Source) -> Res<Arc<dyn Listing>> {
        let budget = evaluator.meter.budget();
        match source {
            Source::Avoiders { length, patterns } => {
                Ok(self.briefly(budget, |job| perms::listing(*length, patterns, job))?)
            }
            Source::Filling { grid, size, .. } => Ok(self.briefly(budget, |job| infection::listing(grid, *size, job))?),
            _ => Plain.listing(evaluator, source),
        }
    }

    fn layer(&self, evaluator: &mut Evaluator, start: &Arc<State>, distance: u64) -> Res<Arc<dyn Listing>> {
        if start.instance.system != SystemId::Sliding {
            return self.system_layer(evaluator, start, distance);
        }
        let kept = self.boards.lock().expect("no holder panics").take_if(|boards| boards.start == *start);
        let fresh = || {
            Some(Boards {
                start: start.clone(),
                frontiers: sliding::Frontiers::new(&start.as_board()?)?,
                layers: Vec::new(),
            })
        };
        let Some(mut boards) = kept.or_else(fresh) else { return Plain.layer(evaluator, start, distance) };
        while boards.layers.len() as u64 <= distance {
            boards.layers.push(self.briefly(evaluator.meter.budget(), |job| boards.frontiers.next(job))?);
        }
        let layer = Arc::clone(&boards.layers[distance as usize]);
        *self.boards.lock().expect("no holder panics") = Some(boards);
        Ok(layer)
    }

    fn explore(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res {
        if evaluator.nesting == Nesting::Inside || matches!(question, StateQuestion::Path { .. }) {
            return self.system_answer(evaluator, question);
        }
        // An error passes through the driver as a halt would, and so is not saved.
        let (key, budget, mut error) =
            (self.key(&SystemQuestion::from(question)), evaluator.meter.budget().clone(), None);
        let exhibit = self.driver.solve(&key, &budget, |job| {
            job.undivided(|job| {
                let outcome = evaluator.with_budget(&job.budget, |evaluator| self.exhibit(evaluator, question));
                outcome.map_err(|failure| {
                    failure.halt().cloned().unwrap_or_else(|| (error = Some(failure), Halt::Cancelled).1)
                })
            })
        });
        error.map_or_else(|| Ok(Answered::new(&exhibit?).note(evaluator)), Err)
    }

    fn game(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<GameValue> {
        self.game_value(evaluator, position)
    }

    fn sweep(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        cases::sweep(self, evaluator, sweep, total)
    }
}
