//! The search's oracle: it sends each question to its engine, once, and notes the evidence.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use kernel::budget::{Budget, Halt, Meter};
use kernel::eval::formula::{FairRun, RunQuestion};
use kernel::eval::{Evaluator, Nesting, Oracle, Plain, Role, Sweep, Total};
use kernel::evidence::cases::{SystemProof, SystemQuestion};
use kernel::evidence::{Finding, Piece, json};
use kernel::library::{Exhibit, Question};
use kernel::tree::Fold;
use kernel::value::octal::{HeapQuestion, Octal};
use kernel::value::{Class, Flow, GameValue, Inquiry, Listing, Outcome, Res, Source, State, StateQuestion, Value};

use crate::answered::Answered;
use crate::cases::Loops;
use crate::job::{CANCELLED, Driver};
use crate::keys::Work;
use crate::level::Layer;
use crate::numbered::{Games, Walks};
use crate::plainly::run_past_pending;
use crate::sat::Sat;
use crate::shared::Shared;
use crate::statespace::Systems;
use crate::{families, sliding, structured};

/// A game that is asked about in more cases than this has no table in the certificate.
const MAX_TABLES: u64 = 16;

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
        let exhibit = driver.solve(&json(question), budget, |job| families::engine(question).solve(job))?;
        Ok(slot.insert(Answered::new(&exhibit)).clone())
    }
}

pub struct Engines<'a> {
    shared: Shared<'a>,
    answers: &'a Answers,
    pub loops: Loops<'a>,
    pub systems: Systems<'a>,
    pub walks: Walks<'a>,
    pub games: Games<'a>,
    /// Whether the search for a Grundy value has met a cycle, or an error.
    has_endless_game: AtomicBool,
    pub sat: Sat<'a>,
    boards: sliding::KeptLayers,
    heaps: crate::heaps::Tables,
}

impl<'a> Engines<'a> {
    pub fn new(shared: Shared<'a>, answers: &'a Answers, budget: &Budget) -> Self {
        Self {
            answers,
            loops: Loops::new(shared.clone(), budget.memory_limit()),
            systems: Systems::new(shared.clone()),
            walks: Walks::new(shared.clone()),
            games: Games::new(shared.clone()),
            has_endless_game: false.into(),
            sat: Sat::new(shared.clone()),
            boards: sliding::KeptLayers::default(),
            heaps: Default::default(),
            shared,
        }
    }

    /// One stage of a loop over all the states reachable from `start`.
    fn sweep_a_layer(
        &self,
        evaluator: &mut Evaluator,
        start: &Arc<State>,
        sweep: &Sweep,
        total: &mut Total,
    ) -> Res<Flow> {
        // Whether a state has a move is soon told, once the search has found that none of its moves is an error.
        let asks_for_moves =
            evaluator
                .context
                .program
                .reaches(sweep.fold.node, |_| true, |node| node.is_call_of("moves"));
        let mut expanded = None;
        if asks_for_moves && Layer::behind(sweep.listing).is_some() && self.shared.driver.share().is_whole() {
            match self.systems.layer(evaluator, start, sweep.stage + 1) {
                Ok(_) => expanded = Some(self.systems.layer(evaluator, start, sweep.stage)?),
                Err(failure) if matches!(failure.halt(), None | Some(Halt::Memory { .. } | Halt::Disk { .. })) => {}
                Err(failure) => return Err(failure),
            }
        }
        let listing = expanded
            .as_deref()
            .filter(|listing| Layer::behind(*listing).is_some())
            .unwrap_or(sweep.listing);
        let sweep = &Sweep { listing, ..*sweep };
        self.walks
            .within(start, || self.loops.sweep(self, evaluator, sweep, None, total))
    }
}

thread_local! {
    /// The long loops that are under way on this thread.
    static NESTED: Cell<u32> = const { Cell::new(0) };
}

/// Each long loop has evaluators of its own, which know nothing of the stack beneath them. So a recursion through
/// such loops must be left to one evaluator, which keeps it within the stack.
struct Nested;

impl Nested {
    const MOST: u32 = 6;

    fn enter() -> Option<Self> {
        (NESTED.get() < Self::MOST).then(|| {
            NESTED.set(NESTED.get() + 1);
            Self
        })
    }
}

impl Drop for Nested {
    fn drop(&mut self) {
        NESTED.set(NESTED.get() - 1);
    }
}

impl Oracle for Engines<'_> {
    fn ask(&self, evaluator: &mut Evaluator, question: &dyn Inquiry) -> Res {
        Ok(self
            .answers
            .get(Question::of(question), self.shared.driver, evaluator.meter.budget())?
            .note(evaluator))
    }

    fn defined(&self, meter: &Meter, name: &str, arguments: &[Value]) -> Res<Option<Value>> {
        structured::apply(meter, name, arguments)
    }

    fn listing(&self, evaluator: &mut Evaluator, class: &Arc<dyn Class>) -> Res<Arc<dyn Listing>> {
        Ok(families::listing(&**class, &evaluator.meter)?)
    }

    fn layer(&self, evaluator: &mut Evaluator, start: &Arc<State>, distance: u64) -> Res<Arc<dyn Listing>> {
        match self
            .shared
            .unsaved(evaluator.meter.budget(), |job| self.boards.layer(start, distance, job))?
        {
            Some(layer) => Ok(layer),
            None => self.systems.layer(evaluator, start, distance),
        }
    }

    fn explore(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res {
        if evaluator.nesting == Nesting::Inside || matches!(question, StateQuestion::Path { .. }) {
            return self.systems.answer(evaluator, question);
        }
        let key = self.shared.keys.of(&Work::Answer(&question.into()));
        let budget = evaluator.meter.budget().clone();
        // An error passes through the driver as a halt would, and so is not saved.
        let mut error = None;
        let exhibit = self.shared.driver.solve(&key, &budget, |job| {
            job.undivided(|job| {
                let outcome = evaluator.with_budget(&job.budget, |evaluator| self.systems.exhibit(evaluator, question));
                outcome.map_err(|failure| match failure.halt() {
                    Some(halt) => halt.clone(),
                    None => {
                        error = Some(failure);
                        CANCELLED
                    }
                })
            })
        });
        error.map_or_else(|| Ok(Answered::new(&exhibit?).note(evaluator)), Err)
    }

    fn game(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<GameValue> {
        self.systems.game(evaluator, position)
    }

    fn worth(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res {
        let answer = Value::from(self.games.worth(evaluator, position)?);
        if matches!(evaluator.nesting, Nesting::Outside { breadth: ..=MAX_TABLES })
            && let Some(table) = self.games.table(evaluator, position)?
        {
            let evidence = vec![Piece::Proof(SystemProof::Table {
                positions: table.positions,
                file: table.digest,
            })];
            let exhibit = Exhibit::System {
                question: SystemQuestion::game(position),
                finding: Finding { answer, evidence },
            };
            return Ok(Answered::new(&exhibit).note(evaluator));
        }
        Ok(answer)
    }

    /// A game that must end, and only for want of a move, is valued depth first. That needs no graph, and can be saved.
    fn wins(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<bool> {
        if evaluator
            .system_of(position)
            .is_some_and(|system| !system.endings.is_empty())
        {
            return Ok(self.worth(evaluator, position)?.items()[0] == Outcome::Win.name().into());
        }
        if !self.has_endless_game.load(Relaxed) {
            match self.systems.game(evaluator, position) {
                Err(failure) if failure.halt().is_none() => self.has_endless_game.store(true, Relaxed),
                value => {
                    evaluator.context.worths.note_no_move();
                    return Ok(value?.grundy != 0);
                }
            }
        }
        Ok(self.games.worth(evaluator, position)?.outcome() == Outcome::Win)
    }

    fn run(&self, evaluator: &mut Evaluator, question: &RunQuestion) -> Res<Option<FairRun>> {
        self.walks.run(evaluator, question)
    }

    fn is_ended(&self, evaluator: &mut Evaluator, fold: Fold, start: &Arc<State>) -> Res<Option<bool>> {
        self.walks.is_ended(evaluator, fold, start)
    }

    fn heaps(&self, evaluator: &mut Evaluator, game: &Octal, question: &HeapQuestion) -> Res {
        Ok(self
            .heaps
            .answer(game, question, self.shared.driver, &evaluator.meter)?)
    }

    fn sweep(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        let Some(_nested) = Nested::enter() else {
            return Plain.sweep(evaluator, sweep, total);
        };
        if let (Some(Source::Reachable { start, depth: None }), Role::Outermost | Role::Outer) =
            (sweep.collection.source(), sweep.role)
        {
            return self.sweep_a_layer(evaluator, start, sweep, total);
        }
        let mut unrolled = None;
        if let Some(flow) = self.sat.sweep(evaluator, sweep, total, &mut unrolled)? {
            return Ok(flow);
        }
        let opened = self.sat.open(evaluator, sweep, total)?;
        opened.map_or_else(|| self.loops.sweep(self, evaluator, sweep, unrolled, total), Ok)
    }

    fn look_into(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        let solved = self.sat.sweep(evaluator, sweep, total, &mut None)?;
        solved.map_or_else(|| run_past_pending(evaluator, sweep, total), Ok)
    }
}
