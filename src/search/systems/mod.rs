//! The model checker for users' systems and games.
//!
//! A small graph stays with the plain search, as does one that cannot be packed. The packed search gives the same
//! layers, paths and errors.

mod breadth;
mod games;
mod layout;
mod visited;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, RwLock};

use breadth::{Exploring, Keep, Search};
use games::{Game, Valuing};
pub use layout::{Layout, Part, Slot};
pub use visited::DENSE_LIMIT;

use super::compiled::{CompiledMoves, Loops, Mover};
use super::engines::Engines;
use crate::budget::{Budget, Halt, Meter};
use crate::job::Job;
use crate::lang::domain::Items;
use crate::lang::eval::{Context, Evaluator, Failure, Flow, Res};
use crate::lang::graph::{self, GameValue, state};
use crate::lang::oracle::StateQuestion;
use crate::lang::tree::Program;
use crate::rules::listing::{Listing, Visitor};
use crate::value::{State, SystemId, Value};

/// The steps that each system gets in the plain search before it is compiled.
const PLAIN_STEPS: u64 = 200_000;
/// Searches kept so that a later question can carry on from an earlier one.
const KEPT: usize = 4;
/// Each holds code and tables, and a claim may call a system with thousands of different arguments.
const KEPT_INSTANCES: usize = 256;

/// Why the packed search gave no answer.
pub enum Trouble {
    Halted(Halt),
    /// A move from this state is an error.
    Failed(State),
    /// Something needs the plain search after all.
    Outgrown,
    Cycle,
}

impl Trouble {
    fn halt(&self) -> Option<&Halt> {
        if let Self::Halted(halt) = self { Some(halt) } else { None }
    }
}

impl From<Halt> for Trouble {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

/// One level of a search.
pub struct Layer {
    pub layout: Arc<Layout>,
    words: Arc<Vec<u64>>,
}

impl Layer {
    /// The keys from this position on.
    pub fn key(&self, position: u64) -> &[u64] {
        &self.words[position as usize * self.layout.words..]
    }
}

impl Listing for Layer {
    fn positions(&self) -> u64 {
        (self.words.len() / self.layout.words) as u64
    }

    fn walk(&self, mut positions: Range<u64>, _: &Meter, visit: &mut Visitor) -> Result<Flow, Halt> {
        Ok(positions.try_for_each(|position| visit(self.layout.unpack(self.key(position)).into())))
    }
}

/// A system with its layout and compiled moves.
pub struct Packed {
    pub layout: Arc<Layout>,
    pub moves: CompiledMoves,
}

impl Packed {
    pub fn new(program: &Program, like: &State, loops: Loops) -> Result<Self, String> {
        let layout = Arc::new(Layout::new(like)?);
        Ok(Self { moves: CompiledMoves::new(program, &layout, loops)?, layout })
    }

    fn with_mover<T>(
        &self,
        evaluator: &mut Evaluator,
        work: impl FnOnce(&mut Mover) -> Result<T, Trouble>,
    ) -> Result<T, Trouble> {
        self.moves.with_mover(evaluator, &self.layout, |mover| Ok(work(mover))).unwrap_or(Err(Trouble::Outgrown))
    }

    /// Gives `found` the successors of one or more of these states, and says of how many.
    fn expand<const W: usize>(
        &self,
        mover: &mut Mover,
        states: &[[u64; W]],
        found: impl FnOnce(&[[u64; W]]),
    ) -> Result<usize, Trouble> {
        let trouble = |failure: Failure| {
            failure.halt().cloned().map_or_else(|| Trouble::Failed(self.layout.unpack(&states[0])), Trouble::Halted)
        };
        if let (done @ 1.., successors) = mover.expand(states).map_err(trouble)? {
            found(successors);
            return Ok(done);
        }
        let successors = mover.machine.evaluator.successors(&self.layout.unpack(&states[0])).map_err(trouble)?;
        found(
            &successors
                .iter()
                .map(|next| self.layout.pack(state(next)))
                .collect::<Option<Vec<_>>>()
                .ok_or(Trouble::Outgrown)?,
        );
        Ok(1)
    }
}

macro_rules! by_key_size {
    ($words:expr, $kind:ident::start($($argument:expr),*)) => {
        match $words {
            1 => $kind::<1>::start($($argument),*),
            2 => $kind::<2>::start($($argument),*),
            4 => $kind::<4>::start($($argument),*),
            _ => $kind::<8>::start($($argument),*),
        }
    };
}

/// What is known of one system called with one list of arguments.
struct Instance<'a> {
    plain_steps: Budget,
    /// `Some(None)` if it is not for the packed search.
    packed: Mutex<Option<Option<Arc<Packed>>>>,
    game: RwLock<Option<(Box<dyn Valuing>, Job<'a>)>>,
}

struct Kept<'a> {
    start: Arc<State>,
    keep: Keep,
    search: Box<dyn Exploring>,
    /// How many levels it had when it was restored, or saved by a halt of its own.
    saved_levels: usize,
    job: Job<'a>,
}

/// A system and its arguments.
type Call = (SystemId, Vec<Value>);
type Work<'w, T> = &'w dyn Fn(&mut dyn Exploring, &Context, &Job) -> Result<T, Trouble>;

#[derive(Default)]
pub struct Systems<'a> {
    instances: RwLock<HashMap<Call, Arc<Instance<'a>>>>,
    searches: Mutex<Vec<Kept<'a>>>,
}

impl<'a> Engines<'a> {
    /// Saves the searches that were waiting for their next question when something else halted.
    pub(super) fn save_systems(&self, halt: &Halt) -> Result<(), Halt> {
        for kept in self.systems.searches.lock().expect("no holder panics").iter() {
            if kept.job.save_on(halt) && kept.search.sizes().len() > kept.saved_levels {
                kept.search.save(&kept.job)?;
            }
        }
        for instance in self.systems.instances.read().expect("no holder panics").values() {
            if let Some((game, job)) = &*instance.game.read().expect("no holder panics")
                && job.save_on(halt)
            {
                game.save(job)?;
            }
        }
        Ok(())
    }

    fn instance(&self, state: &State) -> Arc<Instance<'a>> {
        let key = (state.instance.system, state.instance.arguments.clone());
        if let Some(instance) = self.systems.instances.read().expect("no holder panics").get(&key) {
            return instance.clone();
        }
        let plain_steps = Budget::unlimited().with_steps(self.eagerness.allow(PLAIN_STEPS));
        let new = || Arc::new(Instance { plain_steps, packed: Mutex::default(), game: RwLock::default() });
        let mut instances = self.systems.instances.write().expect("no holder panics");
        if instances.len() == KEPT_INSTANCES {
            instances.clear();
        }
        instances.entry(key).or_insert_with(new).clone()
    }

    /// The plain search's answer, while the system's allowance of steps lasts.
    fn while_small<T>(
        evaluator: &mut Evaluator,
        instance: &Instance,
        plain: impl FnOnce(&mut Evaluator) -> Res<T>,
    ) -> Option<Res<T>> {
        let left = Some(instance.plain_steps.steps_left()).filter(|&left| left > 0)?;
        let allowance = evaluator.meter.budget().with_steps(left);
        let outcome = evaluator.with_budget(&allowance, plain);
        let ran_out = outcome.as_ref().is_err_and(|failure| failure.halt() == Some(&Halt::Steps));
        let _ = instance.plain_steps.spend(if ran_out {
            instance.plain_steps.steps_left()
        } else {
            left - allowance.steps_left()
        });
        (!ran_out).then_some(outcome)
    }

    fn searching<T>(
        &self,
        evaluator: &mut Evaluator,
        start: &Arc<State>,
        keep: Keep,
        plain: &dyn Fn(&mut Evaluator) -> Res<T>,
        work: Work<T>,
    ) -> Res<T> {
        let (instance, context) = (self.instance(start), evaluator.context);
        if let Some(outcome) = Self::while_small(evaluator, &instance, plain) {
            return outcome;
        }
        let compile = || Packed::new(context.program, start, Loops::Dropped).ok().map(Arc::new);
        let Some(packed) = instance.packed.lock().expect("no holder panics").get_or_insert_with(compile).clone() else {
            return plain(evaluator);
        };
        let serves = |kept: &mut Kept| kept.start == *start && (kept.keep == keep || kept.keep == Keep::Levels);
        let kept = self.systems.searches.lock().expect("no holder panics").extract_if(.., serves).next();
        let open = || {
            let question = self.key(&("states", start.to_string(), keep == Keep::Levels));
            let job = self.driver.open(&question, evaluator.meter.budget());
            let search = by_key_size!(packed.layout.words, Search::start(packed.clone(), start, keep, &job))?;
            Ok(Kept { start: start.clone(), keep, saved_levels: search.sizes().len(), search, job })
        };
        let mut kept = match kept.map_or_else(open, Ok) {
            Ok(kept) => kept,
            Err(Trouble::Halted(halt)) => return Err(halt.into()),
            Err(_) => return plain(evaluator),
        };
        kept.job.budget = evaluator.meter.budget().clone();
        let outcome = match work(&mut *kept.search, context, &kept.job) {
            // A failed save can break off an insertion, so the search must be neither carried on nor saved.
            Err(Trouble::Halted(halt @ Halt::Io(_))) => return Err(halt.into()),
            Ok(answer) => Ok(answer),
            Err(Trouble::Halted(halt)) => {
                if kept.job.save_on(&halt) {
                    kept.saved_levels = kept.search.sizes().len();
                }
                Err(halt.into())
            }
            // Only levels in order show which error comes first, and how it is reached.
            Err(Trouble::Failed(_)) if kept.keep == Keep::Sizes => {
                return self.searching(evaluator, start, Keep::Levels, plain, work);
            }
            Err(Trouble::Failed(at)) => match (
                evaluator.successors(&at),
                kept.search.path(context, &kept.job, &at, kept.search.sizes().len() - 1),
            ) {
                (_, Err(Trouble::Halted(halt))) => Err(halt.into()),
                (Err(failure), Ok(path)) => Err(graph::with_trace(evaluator, failure, &path)),
                _ => plain(evaluator),
            },
            Err(Trouble::Outgrown | Trouble::Cycle) => {
                *instance.packed.lock().expect("no holder panics") = Some(None);
                return plain(evaluator);
            }
        };
        let mut searches = self.systems.searches.lock().expect("no holder panics");
        searches.insert(0, kept);
        searches.truncate(KEPT);
        outcome
    }

    pub(super) fn system_layer(
        &self,
        evaluator: &mut Evaluator,
        start: &Arc<State>,
        distance: u64,
    ) -> Res<Arc<dyn Listing>> {
        let plain = |evaluator: &mut Evaluator| {
            Ok(Arc::new(Items(graph::layer(evaluator, start, distance)?)) as Arc<dyn Listing>)
        };
        self.searching(evaluator, start, Keep::Levels, &plain, &|search, context, job| {
            while search.sizes().len() as u64 <= distance && !is_finished(search) {
                search.deepen(context, job)?;
            }
            Ok(Arc::new(search.level(distance as usize)))
        })
    }

    pub(super) fn system_answer(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res {
        let plain = |evaluator: &mut Evaluator| graph::explore(evaluator, question);
        match question {
            StateQuestion::Layers { start, depth } => {
                self.searching(evaluator, start, Keep::Sizes, &plain, &|search, context, job| {
                    let depth = depth.unwrap_or(u64::MAX - 1);
                    while search.sizes().len() as u64 <= depth && !is_finished(search) {
                        search.deepen(context, job)?;
                    }
                    Ok(Value::list(search.sizes().iter().copied().take(depth as usize + 1).filter(|&size| size > 0)))
                })
            }
            StateQuestion::Distance { from, to } | StateQuestion::Path { from, to } => {
                self.searching(evaluator, from, Keep::Levels, &plain, &|search, context, job| {
                    let mut distance = search.distance(to, 0);
                    while distance.is_none() && !is_finished(search) {
                        search.deepen(context, job)?;
                        distance = search.distance(to, search.sizes().len() - 1);
                    }
                    Ok(match question {
                        StateQuestion::Path { .. } => Value::list(
                            distance.map_or(Ok(Vec::new()), |distance| search.path(context, job, to, distance))?,
                        ),
                        _ => distance.map_or(Value::Infinity, Value::from),
                    })
                })
            }
        }
    }

    pub(super) fn game_value(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<GameValue> {
        let instance = self.instance(position);
        if let Some(value) =
            instance.game.read().expect("no holder panics").as_ref().and_then(|(game, _)| game.known(position))
        {
            return Ok(value);
        }
        if let Some(outcome) = Self::while_small(evaluator, &instance, |evaluator| graph::game(evaluator, position)) {
            return outcome;
        }
        let mut table = instance.game.write().expect("no holder panics");
        let is_packable = || !matches!(*instance.packed.lock().expect("no holder panics"), Some(None));
        let compile =
            || is_packable().then(|| Packed::new(evaluator.context.program, position, Loops::Kept).ok()).flatten();
        let start = |packed: Packed| {
            let question = self.key(&("game", &position.instance.name, spelled(&position.instance.arguments)));
            let job = self.driver.open(&question, evaluator.meter.budget());
            by_key_size!(packed.layout.words, Game::start(packed, &job)).map(|game| (game, job))
        };
        let mut game = table.take().map(Ok).or_else(|| compile().map(start)).transpose()?;
        match game.as_mut().map(|(game, job)| game.solve(evaluator, position, job)) {
            Some(Ok(value)) => {
                *table = game;
                Ok(value)
            }
            Some(Err(Trouble::Halted(halt))) => Err(halt.into()),
            // The plain search says what is wrong, or carries on with larger numbers.
            _ => {
                *instance.packed.lock().expect("no holder panics") = Some(None);
                drop(table);
                graph::game(evaluator, position)
            }
        }
    }
}

fn spelled(values: &[Value]) -> Vec<String> {
    values.iter().map(Value::to_string).collect()
}

fn is_finished(search: &dyn Exploring) -> bool {
    search.sizes().last() == Some(&0)
}
