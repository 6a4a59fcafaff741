//! The built-ins on states, games and sliding puzzles.

use std::sync::Arc;

use super::bounded;
use super::coins::method;
use crate::lang::eval::{Blame, Evaluator, Failure, Res, comparable};
use crate::lang::graph::state;
use crate::lang::oracle::StateQuestion;
use crate::lang::question::{Method, Question, SlidingQuestion};
use crate::lang::source::brief;
use crate::rules::sliding;
use crate::value::{Board, Source, State, Value};

const MAX_BOARD: u64 = 1024;

fn depth(value: Option<&Value>) -> Res<Option<u64>> {
    value.map(|depth| bounded(depth, 0, i64::MAX as u64)).transpose()
}

pub fn moves(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    Ok(Value::Set(evaluator.successors(state(&a[0]))?.into()))
}

pub fn reachable(_: &mut Evaluator, a: &[Value]) -> Res {
    Ok(Source::Reachable { start: state(&a[0]).clone(), depth: depth(a.get(1))? }.into())
}

pub fn layers(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    let (option, a) = a.split_last().expect("the method is always given");
    evaluator.layers(state(&a[0]).clone(), depth(a.get(1))?, method(option)?)
}

impl Evaluator<'_> {
    pub fn layers(&mut self, start: Arc<State>, depth: Option<u64>, method: Method) -> Res {
        match start.as_board() {
            Some(start) => self.oracle.ask(self, &Question::Sliding(SlidingQuestion::Layers { start, depth, method })),
            None => self.oracle.explore(self, &StateQuestion::Layers { start, depth }),
        }
    }
}

fn ends(a: &[Value]) -> Res<(Arc<State>, Arc<State>)> {
    comparable(&a[0], &a[1]).map(|()| (state(&a[0]).clone(), state(&a[1]).clone()))
}

pub fn distance(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    let (from, to) = ends(a)?;
    match from.as_board().zip(to.as_board()) {
        Some((from, to)) => evaluator.oracle.ask(evaluator, &Question::Sliding(SlidingQuestion::Distance { from, to })),
        None => evaluator.oracle.explore(evaluator, &StateQuestion::Distance { from, to }),
    }
}

pub fn path(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    let (start, end) = ends(a)?;
    let Some((from, to)) = start.as_board().zip(end.as_board()) else {
        return evaluator.oracle.explore(evaluator, &StateQuestion::Path { from: start, to: end });
    };
    let steps =
        evaluator.oracle.ask(evaluator, &Question::Sliding(SlidingQuestion::Path { from: from.clone(), to }))?;
    let board = |step: &Value| Ok(start.with_board(&Board { tiles: tiles(step.items(), from.tiles.len())?, ..from }));
    steps.items().iter().map(board).collect::<Res<Vec<State>>>().map(Value::list)
}

pub fn wins(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    let value = evaluator.oracle.game(evaluator, state(&a[0]))?;
    Ok(if a[1].is_true() { value.wins_misere } else { value.grundy != 0 }.into())
}

pub fn grundy(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    Ok(evaluator.oracle.game(evaluator, state(&a[0]))?.grundy.into())
}

pub fn tiles(values: &[Value], cells: usize) -> Res<Vec<u16>> {
    if values.len() != cells || Value::set(values.iter().cloned()) != Value::set(0..cells) {
        return Err(format!(
            "a board holds each of 0..{} once, unlike {}",
            cells - 1,
            brief(&Value::list(values.to_vec()))
        )
        .into());
    }
    Ok(values.iter().filter_map(Value::as_i64).map(|tile| tile as u16).collect())
}

pub fn sliding(_: &mut Evaluator, a: &[Value]) -> Res {
    let given = a[0].items();
    let (rows, cols) = match a {
        [rows, cols] => (rows.clone(), cols.clone()),
        _ => (given.len().into(), given.first().map_or(0, |row| row.items().len()).into()),
    };
    let (rows, cols) = (bounded(&rows, 1, MAX_BOARD)? as usize, bounded(&cols, 1, MAX_BOARD)? as usize);
    if rows * cols > MAX_BOARD as usize {
        return Err(Failure::error(format!("a board has at most the limit of {MAX_BOARD} cells"), Blame::Limit));
    }
    if given.iter().any(|row| row.items().len() != cols) {
        return Err("the rows of a board have one length".to_string().into());
    }
    let mut board = Board::solved(rows, cols);
    if a.len() == 1 {
        board.tiles = tiles(&given.iter().flat_map(Value::items).cloned().collect::<Vec<_>>(), rows * cols)?;
    }
    Ok(State::from_board(&board).into())
}

pub fn parities(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    let board = state(&a[0]).as_board().expect("it is typed as a board");
    evaluator.meter.tick((board.tiles.len() as u64).pow(2))?;
    let pair = |(blank, parity): (usize, u8)| {
        Value::tuple([Value::tuple([blank / board.cols + 1, blank % board.cols + 1]), parity.into()])
    };
    Ok(Value::set(sliding::parities(&board).into_iter().map(pair)))
}
