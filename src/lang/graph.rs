//! Plain search of a system's states: layers, distances, paths and the values of games.

use std::sync::{Arc, Mutex, RwLock};

use foldhash::{HashMap, HashMapExt, HashSet};

use super::eval::{Evaluator, Failure, Res};
use super::oracle::StateQuestion;
use super::source::brief;
use crate::value::{State, Value};

/// Searches kept so that a later question can carry on from an earlier one.
const KEPT: usize = 8;

#[derive(Default)]
pub struct Graphs {
    searches: Mutex<Vec<Search>>,
    games: RwLock<HashMap<Arc<State>, GameValue>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GameValue {
    pub grundy: u32,
    /// Whether the player to move wins when whoever has no move wins.
    pub wins_misere: bool,
}

impl GameValue {
    pub fn from_options(options: &[GameValue]) -> Self {
        // The least value not taken, looked for 128 values at a time.
        let free_from = |base: u32| {
            let taken = options
                .iter()
                .fold(0u128, |taken, option| taken | 1u128.unbounded_shl(option.grundy.wrapping_sub(base)));
            (taken != u128::MAX).then(|| base + taken.trailing_ones())
        };
        Self {
            grundy: (0..).step_by(128).find_map(free_from).expect("the options are finitely many"),
            wins_misere: options.is_empty() || options.iter().any(|option| !option.wins_misere),
        }
    }
}

struct Search {
    /// Each is ascending. Only the last may be empty.
    layers: Vec<Arc<[Value]>>,
    distances: HashMap<Value, u64>,
}

/// The state in a value that the types say is one.
pub fn state(value: &Value) -> &Arc<State> {
    let Value::State(state) = value else { unreachable!("{value} is typed as a state") };
    state
}

impl Search {
    fn layer(&mut self, evaluator: &mut Evaluator, distance: u64) -> Res<Arc<[Value]>> {
        while self.layers.len() as u64 <= distance && !self.layers[self.layers.len() - 1].is_empty() {
            let mut fresh = HashSet::default();
            for from in self.layers[self.layers.len() - 1].clone().iter() {
                let successors =
                    evaluator.successors(state(from)).map_err(|failure| self.blame(evaluator, from, failure))?;
                fresh.extend(successors.into_iter().filter(|to| !self.distances.contains_key(to)));
            }
            evaluator.afford(8 * fresh.len() as u64)?;
            evaluator.meter.budget().reserve(if self.distances.len() > 1 << 16 {
                80 * self.distances.len() as u64
            } else {
                0
            })?;
            self.distances.extend(fresh.iter().map(|state| (state.clone(), self.layers.len() as u64)));
            self.layers.push(super::domain::members(&Value::set(fresh)));
        }
        Ok(self.layers.get(distance as usize).cloned().unwrap_or_default())
    }

    fn blame(&self, evaluator: &mut Evaluator, at: &Value, failure: Failure) -> Failure {
        if failure.halt().is_some() {
            return failure;
        }
        match self.path(evaluator, at) {
            Ok(path) => with_trace(evaluator, failure, &path),
            Err(other) => other,
        }
    }

    fn distance(&mut self, evaluator: &mut Evaluator, to: &Value) -> Res<Option<u64>> {
        while !self.distances.contains_key(to) && !self.layer(evaluator, self.layers.len() as u64)?.is_empty() {}
        Ok(self.distances.get(to).copied())
    }

    /// The first of the shortest paths to a state already found.
    fn path(&self, evaluator: &mut Evaluator, to: &Value) -> Res<Vec<Value>> {
        // Working backwards, the states of each layer that lie on some shortest path.
        let mut useful = vec![vec![to.clone()]];
        for layer in self.layers[..self.distances[to] as usize].iter().rev() {
            let mut here = Vec::new();
            for from in layer.iter() {
                if evaluator
                    .successors(state(from))?
                    .iter()
                    .any(|next| useful[useful.len() - 1].binary_search(next).is_ok())
                {
                    here.push(from.clone());
                }
            }
            useful.push(here);
        }
        let mut path = useful.pop().unwrap_or_default();
        while let Some(next) = useful.pop() {
            let successors = evaluator.successors(state(&path[path.len() - 1]))?;
            path.extend(successors.into_iter().find(|state| next.binary_search(state).is_ok()));
        }
        Ok(path)
    }
}

/// Adds to an error in a move the path that led to it.
pub fn with_trace(evaluator: &mut Evaluator, failure: Failure, path: &[Value]) -> Failure {
    match evaluator.move_names(path) {
        Ok(moves) if moves.is_empty() => failure.note(format!("at the start, {}", brief(&path[0]))),
        Ok(moves) => failure.note(format!("after the moves {} from {}", moves.join(", "), brief(&path[0]))),
        Err(other) => other,
    }
}

/// Takes a search out while it is used, since a move may itself ask for one.
fn searching<T>(
    evaluator: &mut Evaluator,
    start: &Arc<State>,
    work: impl FnOnce(&mut Search, &mut Evaluator) -> Res<T>,
) -> Res<T> {
    let (searches, start) = (&evaluator.context.graphs.searches, Value::State(start.clone()));
    let kept = searches.lock().expect("no holder panics").extract_if(.., |search| search.layers[0][0] == start).next();
    let mut search = kept.unwrap_or_else(|| Search {
        layers: vec![[start.clone()].into()],
        distances: HashMap::from_iter([(start, 0)]),
    });
    let outcome = work(&mut search, evaluator);
    let mut searches = searches.lock().expect("no holder panics");
    searches.insert(0, search);
    searches.truncate(KEPT);
    outcome
}

pub fn layer(evaluator: &mut Evaluator, start: &Arc<State>, distance: u64) -> Res<Arc<[Value]>> {
    searching(evaluator, start, |search, evaluator| search.layer(evaluator, distance))
}

pub fn explore(evaluator: &mut Evaluator, question: &StateQuestion) -> Res {
    match question {
        StateQuestion::Layers { start, depth } => searching(evaluator, start, |search, evaluator| {
            let depth = depth.unwrap_or(u64::MAX - 1);
            search.layer(evaluator, depth)?;
            Ok(Value::list(
                search.layers.iter().map(|layer| layer.len()).take(depth as usize + 1).filter(|&size| size > 0),
            ))
        }),
        StateQuestion::Distance { from, to } => searching(evaluator, from, |search, evaluator| {
            Ok(search.distance(evaluator, &Value::State(to.clone()))?.map_or(Value::Infinity, Value::from))
        }),
        StateQuestion::Path { from, to } => searching(evaluator, from, |search, evaluator| {
            let to = Value::State(to.clone());
            Ok(Value::list(if search.distance(evaluator, &to)?.is_some() {
                search.path(evaluator, &to)?
            } else {
                Vec::new()
            }))
        }),
    }
}

/// Depth first through every reachable position, so that any cycle is found.
pub fn game(evaluator: &mut Evaluator, position: &Arc<State>) -> Res<GameValue> {
    let games = &evaluator.context.graphs.games;
    let known = |state: &Arc<State>| games.read().expect("no holder panics").get(state).copied();
    if let Some(value) = known(position) {
        return Ok(value);
    }
    // The line of play being followed: each position, with its options still to value and those valued.
    let (mut line, mut on_line) = (Vec::<(Value, Vec<Value>, Vec<GameValue>)>::new(), HashMap::new());
    let mut next = Value::State(position.clone());
    loop {
        let mut value = known(state(&next));
        if value.is_none() {
            let path = || line.iter().map(|entry| entry.0.clone()).chain([next.clone()]).collect::<Vec<_>>();
            if on_line.insert(next.clone(), ()).is_some() {
                let cycle = format!("a game must end, but {} can come round again", brief(&next));
                return Err(with_trace(evaluator, cycle.into(), &path()));
            }
            let options =
                evaluator.successors(state(&next)).map_err(|failure| with_trace(evaluator, failure, &path()))?;
            line.push((next, options, Vec::new()));
        }
        next = loop {
            let Some((position, options, values)) = line.last_mut() else {
                return Ok(value.expect("the first position was valued last"));
            };
            values.extend(value);
            if let Some(option) = options.pop() {
                break option;
            }
            let found = GameValue::from_options(values);
            games.write().expect("no holder panics").insert(state(position).clone(), found);
            on_line.remove(position);
            value = Some(found);
            line.pop();
        };
    }
}
