//! The search's oracle: it sends each question to its engine, once, and notes the evidence.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::{cases, coins, infection, perms, sliding};
use crate::budget::{Budget, Halt};
use crate::certificate::cases::{SystemQuestion, SystemRecount, SystemWitness};
use crate::certificate::evidence::{Finding, Piece};
use crate::certificate::{Exhibit, json};
use crate::job::{Driver, Job};
use crate::lang::eval::{Evaluator, Flow, Nesting, Res, Sweep, Total};
use crate::lang::graph;
use crate::lang::oracle::{Oracle, Plain, StateQuestion};
use crate::lang::question::Question;
use crate::lang::tree::Program;
use crate::rules::listing::Listing;
use crate::value::{Source, State, Value};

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

pub struct Engines<'a> {
    pub(super) driver: &'a Driver,
    answers: &'a Answers,
    /// Stands for the definitions and data that give the program's expressions their meaning.
    meaning: String,
    pub(super) loops: cases::Loops,
    boards: Mutex<Option<Boards>>,
}

impl<'a> Engines<'a> {
    pub fn new(driver: &'a Driver, answers: &'a Answers, program: &Program) -> Self {
        let meaning = blake3::hash(format!("{} {:?}", program.prelude, program.sequences).as_bytes()).to_string();
        Self { driver, answers, meaning, loops: cases::Loops::default(), boards: Mutex::default() }
    }

    /// The name of a question's saved work, for a question that mentions the user's definitions.
    pub(super) fn key(&self, question: &impl serde::Serialize) -> String {
        json(&(&self.meaning, question))
    }

    /// Work that is neither saved nor shared out.
    pub(super) fn briefly<T>(&self, budget: &Budget, work: impl FnOnce(&Job) -> T) -> T {
        work(&self.driver.passing(budget))
    }

    fn search_states(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res<Exhibit> {
        let (start, depth, witness, answer) = match question {
            StateQuestion::Layers { start, depth } => (start, *depth, None, None),
            StateQuestion::Distance { from, to } | StateQuestion::Path { from, to } => {
                let path = graph::explore(evaluator, &StateQuestion::Path { from: from.clone(), to: to.clone() })?;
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
        let layers = graph::explore(evaluator, &StateQuestion::Layers { start: start.clone(), depth })?;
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
        if evaluator.nesting != Nesting::Inside {
            Answered::new(&self.search_states(evaluator, question)?).note(evaluator);
        }
        graph::explore(evaluator, question)
    }

    fn sweep(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        cases::sweep(self, evaluator, sweep, total)
    }
}
