//! The games of one claim, each solved as far as its questions have led.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, RwLock};

use kernel::eval::Evaluator;
use kernel::eval::graph::traced;
use kernel::value::{Res, State, Value, Worth};

use super::graph::Graph;
use super::table::{self, Table};
use super::{new_graph, retrograde};
use crate::shared::Shared;

/// A claim may call a system with thousands of different arguments.
const KEPT: usize = 256;
/// The checker soon solves a game of fewer positions itself.
const WORTH_A_TABLE: usize = 1 << 12;

struct Solved {
    graph: Graph,
    /// By position.
    codes: Vec<u32>,
}

type Game = Arc<RwLock<Option<Solved>>>;

pub struct Games<'a> {
    shared: Shared<'a>,
    /// By system and arguments.
    games: RwLock<HashMap<(String, Vec<Value>), Game>>,
    tables: Mutex<HashMap<Arc<State>, Option<Table>>>,
}

impl<'a> Games<'a> {
    pub fn new(shared: Shared<'a>) -> Self {
        Self {
            shared,
            games: RwLock::default(),
            tables: Mutex::default(),
        }
    }

    fn game(&self, position: &State) -> Game {
        let called = (position.instance.name.clone(), position.instance.arguments.clone());
        if let Some(game) = self.games.read().expect("no holder panics").get(&called) {
            return game.clone();
        }
        let mut games = self.games.write().expect("no holder panics");
        if games.len() == KEPT {
            games.clear();
        }
        games.entry(called).or_default().clone()
    }

    /// `read` is given the game, solved from this position on, and the position's number.
    fn solved<T>(
        &self,
        evaluator: &mut Evaluator,
        position: &Arc<State>,
        read: impl FnOnce(&Solved, u32) -> Res<T>,
    ) -> Res<T> {
        let game = self.game(position);
        let budget = &evaluator.meter.budget().clone();
        let value = Value::State(position.clone());
        if let Some(solved) = &*game.read().expect("no holder panics")
            && let Some(number) = solved.graph.number_of(&value, budget)?
        {
            return read(solved, number);
        }
        let mut kept = game.write().expect("no holder panics");
        let mut solved = kept.take().unwrap_or_else(|| Solved {
            graph: new_graph(&self.shared, evaluator, position),
            codes: Vec::new(),
        });
        let Solved { graph, codes } = &mut solved;
        let first = graph.count();
        self.shared.unsaved(budget, |job| {
            let grown = graph.grow(
                evaluator,
                std::slice::from_ref(&value),
                job,
                Some(&self.shared.driver.progress),
            );
            grown.map_err(|failure| traced(evaluator, position, failure))?;
            Res::Ok(retrograde::settle(graph, codes, job)?)
        })?;
        if (first..graph.count())
            .any(|position| graph.edges(position).is_empty() && graph.endings[position as usize].is_none())
        {
            evaluator.context.worths.note_no_move();
        }
        let number = graph.number_of(&value, budget)?.expect("it was just added");
        read(kept.insert(solved), number)
    }

    pub fn worth(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<Worth> {
        self.solved(evaluator, position, |solved, number| {
            Ok(Worth::from_code(solved.codes[number as usize]))
        })
    }

    /// The proof of a position's worth, if it is to have one.
    pub fn table(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<Option<Table>> {
        if let Some(table) = self.tables.lock().expect("no holder panics").get(position) {
            return Ok(table.clone());
        }
        let budget = &evaluator.meter.budget().clone();
        let least = self.shared.handover.allow(WORTH_A_TABLE);
        let table = self.solved(evaluator, position, |Solved { graph, codes }, root| {
            Ok(self
                .shared
                .unsaved(budget, |job| table::write(graph, codes, root, least, job))?)
        })?;
        self.tables
            .lock()
            .expect("no holder panics")
            .insert(position.clone(), table.clone());
        Ok(table)
    }

    pub fn tables(&self) -> Vec<Table> {
        self.tables
            .lock()
            .expect("no holder panics")
            .values()
            .flatten()
            .cloned()
            .collect()
    }
}
