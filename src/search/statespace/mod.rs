//! The model checker for users' systems and games.
//!
//! A small graph stays with the plain search, as does one that cannot be packed. The packed search gives the same
//! layers, paths and errors.
//!
//! Invariant: a state is in exactly one level, that of its distance, and states are compared whole and never by a
//! hash. Searching in parallel a level at a time follows Yu, Manolios and Lamport, "Model checking TLA+ specifications"
//! (1999). Games are valued by the theorem of Sprague (1935) and Grundy (1939).

macro_rules! by_key_size {
    ($words:expr, $kind:ident::start($($argument:expr),*)) => {
        match $words {
            1 => $kind::<1>::start($($argument),*),
            2 => $kind::<2>::start($($argument),*),
            4 => $kind::<4>::start($($argument),*),
            8 => $kind::<8>::start($($argument),*),
            _ => $kind::<16>::start($($argument),*),
        }
    };
}

mod breadth;
mod disk;
mod evidence;
mod expansion;
mod games;
mod kept;
mod search;
mod sorting;
mod table;
mod visited;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, RwLock};

pub use expansion::{NoAnswer, Packed};
use games::{Game, GameTable};
use kept::{Kept, Place};
use kernel::budget::{Budget, Halt};
use kernel::eval::orbits::real_path;
use kernel::eval::{Context, Evaluator, graph};
use kernel::value::{GameValue, Grain, Items, Listing, Res, State, StateQuestion, Value};
use search::{Keep, LevelSearch};
pub use table::hash_words;
pub use visited::DENSE_LIMIT;

use crate::jit::Successors;
use crate::job::{Job, PENDING};
use crate::keys;
use crate::shared::Shared;

/// The steps that each system gets in the plain search before it is compiled.
const PLAIN_STEPS: u64 = 200_000;
/// Searches kept so that a later question can carry on from an earlier one.
const KEPT: usize = 4;
/// Each holds code and tables, and a claim may call a system with thousands of different arguments.
const KEPT_INSTANCES: usize = 256;

/// What is known of one system called with one list of arguments.
struct Known<'a> {
    plain_steps: Budget,
    /// `Some(None)` if it is not for the packed search.
    packed: Mutex<Option<Option<Arc<Packed>>>>,
    game: RwLock<Option<(Box<dyn GameTable>, Job<'a>)>>,
}

/// A system and its arguments, and what is told apart in it.
type Called = (String, Vec<Value>, Grain);
type Work<'w, T> = &'w dyn Fn(&mut dyn LevelSearch, &Context, &Job) -> Result<T, NoAnswer>;

pub struct Systems<'a> {
    shared: Shared<'a>,
    instances: RwLock<HashMap<Called, Arc<Known<'a>>>>,
    searches: Mutex<Vec<Kept<'a>>>,
}

impl<'a> Systems<'a> {
    pub fn new(shared: Shared<'a>) -> Self {
        Self {
            shared,
            instances: RwLock::default(),
            searches: Mutex::default(),
        }
    }

    /// Saves the searches that were waiting for their next question when something else halted.
    pub fn save(&self, halt: &Halt) -> Result<(), Halt> {
        for kept in self.searches.lock().expect("no holder panics").iter_mut() {
            kept.search.save_on(halt, &kept.job)?;
        }
        for instance in self.instances.read().expect("no holder panics").values() {
            if let Some((game, job)) = &*instance.game.read().expect("no holder panics")
                && job.save_on(halt)
            {
                game.save(job)?;
            }
        }
        Ok(())
    }

    fn instance(&self, state: &State) -> Arc<Known<'a>> {
        let key = (
            state.instance.name.clone(),
            state.instance.arguments.clone(),
            state.grain(),
        );
        if let Some(instance) = self.instances.read().expect("no holder panics").get(&key) {
            return instance.clone();
        }
        // The two searches may choose different states for an orbit, so one of them makes all the layers.
        let steps = if state.grain() == Grain::Orbits { 0 } else { PLAIN_STEPS };
        let plain_steps = Budget::unlimited().with_steps(self.shared.handover.allow(steps));
        let new = || {
            Arc::new(Known {
                plain_steps,
                packed: Mutex::default(),
                game: RwLock::default(),
            })
        };
        let mut instances = self.instances.write().expect("no holder panics");
        if instances.len() == KEPT_INSTANCES {
            instances.clear();
        }
        instances.entry(key).or_insert_with(new).clone()
    }

    /// The plain search's answer, while the system's allowance of steps lasts.
    fn while_small<T>(
        evaluator: &mut Evaluator,
        instance: &Known,
        plain: impl FnOnce(&mut Evaluator) -> Res<T>,
    ) -> Option<Res<T>> {
        let left = Some(instance.plain_steps.steps_left()).filter(|&left| left > 0)?;
        let allowance = evaluator.meter.budget().with_steps(left);
        let outcome = evaluator.with_budget(&allowance, plain);
        let ran_out = outcome
            .as_ref()
            .is_err_and(|failure| failure.halt() == Some(&Halt::Steps));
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
        let instance = self.instance(start);
        let context = evaluator.context;
        if let Some(outcome) = Self::while_small(evaluator, &instance, plain) {
            return outcome;
        }
        let compile = || {
            Packed::new(context.program, start, &Successors::Changed)
                .ok()
                .map(Arc::new)
        };
        let Some(packed) = instance
            .packed
            .lock()
            .expect("no holder panics")
            .get_or_insert_with(compile)
            .clone()
        else {
            return plain(evaluator);
        };
        let nesting = evaluator.nesting;
        let budget = evaluator.meter.budget().clone();
        let serves = |kept: &mut Kept| kept.serves(start, keep, nesting);
        let kept = self
            .searches
            .lock()
            .expect("no holder panics")
            .extract_if(.., serves)
            .next();
        let open = |place| Kept::open(&self.shared, &packed, (start, keep), place, nesting, &budget);
        let run = |mut kept: Kept<'a>| {
            kept.job.budget = budget.clone();
            match work(&mut *kept.search, context, &kept.job) {
                // Its memory is freed here, for the search that takes its place.
                Err(halt) if kept.place.is_outgrown_by(&halt, &budget) => Err(halt),
                outcome => Ok((kept, outcome)),
            }
        };
        let place = kept
            .as_ref()
            .map_or_else(|| Place::first(&self.shared, (start, keep), nesting), |kept| kept.place);
        let attempt = match kept.map_or_else(|| open(place), Ok).and_then(run) {
            Err(halt) if place.is_outgrown_by(&halt, &budget) => {
                self.shared
                    .driver
                    .progress
                    .say("the states outgrow memory, so the search starts again on disk");
                open(Place::Disk).and_then(run)
            }
            attempt => attempt,
        };
        let (mut kept, outcome) = match attempt {
            Ok(attempt) => attempt,
            Err(NoAnswer::Halted(halt)) => return Err(halt.into()),
            Err(_) => return plain(evaluator),
        };
        let outcome = match outcome {
            // A failed save can break off an insertion, so the search must be neither carried on nor saved.
            Err(NoAnswer::Halted(halt @ Halt::Io(_))) => return Err(halt.into()),
            Ok(answer) => Ok(answer),
            Err(NoAnswer::Halted(halt)) => Err(halt.into()),
            // Only levels in order show which error comes first, and how it is reached.
            Err(NoAnswer::Failed(_)) if kept.keep == Keep::Sizes => {
                drop(kept);
                return self.searching(evaluator, start, Keep::Levels, plain, work);
            }
            Err(NoAnswer::Failed(at)) => {
                let distance = kept.search.sizes().len() - 1;
                match (
                    evaluator.host().successors(&at),
                    kept.search.path(context, &kept.job, &at, distance),
                ) {
                    (_, Err(NoAnswer::Halted(halt))) => Err(halt.into()),
                    (Err(failure), Ok(path)) => real_path(evaluator, start, path)
                        .and_then(|path| Err(graph::with_trace(evaluator, failure, &path))),
                    _ => plain(evaluator),
                }
            }
            Err(NoAnswer::Outgrown | NoAnswer::Cycle) => {
                *instance.packed.lock().expect("no holder panics") = Some(None);
                return plain(evaluator);
            }
        };
        let mut searches = self.searches.lock().expect("no holder panics");
        searches.insert(0, kept);
        // If shards share it, they will need the levels that it has found.
        if let Some(mut dropped) = (searches.len() > KEPT).then(|| searches.remove(KEPT)) {
            dropped.search.save_on(&PENDING, &dropped.job)?;
        }
        outcome
    }

    fn deepen(&self, search: &mut dyn LevelSearch, context: &Context, job: &Job) -> Result<(), NoAnswer> {
        let progress = &self.shared.driver.progress;
        progress.walk(search.sizes().iter().sum(), search.sizes().len());
        search.deepen(context, job)?;
        if search.is_finished() {
            progress.end_walk();
        }
        Ok(())
    }

    pub fn layer(&self, evaluator: &mut Evaluator, start: &Arc<State>, distance: u64) -> Res<Arc<dyn Listing>> {
        let plain = |evaluator: &mut Evaluator| {
            Ok(Arc::new(Items(graph::layer(evaluator, start, distance)?)) as Arc<dyn Listing>)
        };
        self.searching(evaluator, start, Keep::Levels, &plain, &|search, context, job| {
            while search.sizes().len() as u64 <= distance && !search.is_finished() {
                self.deepen(search, context, job)?;
            }
            Ok(Arc::new(search.level(distance as usize)))
        })
    }

    pub fn answer(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res {
        let plain = |evaluator: &mut Evaluator| graph::explore(evaluator, question);
        match question {
            StateQuestion::Layers { start, depth } => {
                self.searching(evaluator, start, Keep::Sizes, &plain, &|search, context, job| {
                    let depth = depth.unwrap_or(u64::MAX - 1);
                    while search.sizes().len() as u64 <= depth && !search.is_finished() {
                        self.deepen(search, context, job)?;
                    }
                    Ok(Value::list(
                        search
                            .sizes()
                            .iter()
                            .copied()
                            .take(depth as usize + 1)
                            .filter(|&size| size > 0),
                    ))
                })
            }
            StateQuestion::Distance { from, to } | StateQuestion::Path { from, to } => {
                let answer = self.searching(evaluator, from, Keep::Levels, &plain, &|search, context, job| {
                    let mut distance = search.distance(to, 0, &job.budget)?;
                    while distance.is_none() && !search.is_finished() {
                        self.deepen(search, context, job)?;
                        distance = search.distance(to, search.sizes().len() - 1, &job.budget)?;
                    }
                    Ok(match question {
                        StateQuestion::Path { .. } => Value::list(
                            distance.map_or(Ok(Vec::new()), |distance| search.path(context, job, to, distance))?,
                        ),
                        _ => distance.map_or(Value::Infinity, Value::from),
                    })
                })?;
                match answer {
                    Value::List(path) => real_path(evaluator, from, path.to_vec()).map(Value::list),
                    distance => Ok(distance),
                }
            }
        }
    }

    pub fn game(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<GameValue> {
        let instance = self.instance(position);
        if let Some(value) = instance
            .game
            .read()
            .expect("no holder panics")
            .as_ref()
            .and_then(|(game, _)| game.known(position))
        {
            return Ok(value);
        }
        if let Some(outcome) = Self::while_small(evaluator, &instance, |evaluator| graph::game(evaluator, position)) {
            return outcome;
        }
        let mut table = instance.game.write().expect("no holder panics");
        let is_packable = || !matches!(*instance.packed.lock().expect("no holder panics"), Some(None));
        let compile = || {
            is_packable()
                .then(|| Packed::new(evaluator.context.program, position, &Successors::All).ok())
                .flatten()
        };
        let start = |packed: Packed| {
            let question = self.shared.keys.of(&keys::Work::Game(&position.instance));
            let job = self.shared.driver.open(&question, evaluator.meter.budget());
            by_key_size!(packed.layout.words, Game::start(packed, &job)).map(|game| (game, job))
        };
        let mut game = table.take().map(Ok).or_else(|| compile().map(start)).transpose()?;
        match game.as_mut().map(|(game, job)| game.solve(evaluator, position, job)) {
            Some(Ok(value)) => {
                *table = game;
                Ok(value)
            }
            Some(Err(NoAnswer::Halted(halt))) => Err(halt.into()),
            // The plain search says what is wrong, or carries on with larger numbers.
            outcome => {
                if !matches!(outcome, Some(Err(NoAnswer::Cycle))) {
                    *instance.packed.lock().expect("no holder panics") = Some(None);
                }
                drop(table);
                graph::game(evaluator, position)
            }
        }
    }
}
