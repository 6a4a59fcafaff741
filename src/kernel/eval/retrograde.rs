//! The outcomes of a game with draws and cycles, worked out backwards from its ends.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, RwLock};

use foldhash::HashMap;

use super::{Evaluator, graph};
use crate::value::{Outcome, Res, State, Value, Worth, state};

#[derive(Default)]
pub struct Worths {
    /// With each position, it has all that can be reached from it.
    known: RwLock<HashMap<Value, Worth>>,
    /// Whether some player has lost for want of a move, with no `ends` to say so.
    pub has_met_no_move: AtomicBool,
}

impl Worths {
    pub fn note_no_move(&self) {
        // Many threads come here, and a write would have them wait for one another.
        if !self.has_met_no_move.load(Relaxed) {
            self.has_met_no_move.store(true, Relaxed);
        }
    }
}

#[derive(Default)]
struct Position {
    ending: Option<Outcome>,
    options: Vec<usize>,
    /// The positions that have this one as an option.
    parents: Vec<usize>,
}

pub fn worth(evaluator: &mut Evaluator, start: &Arc<State>) -> Res<Worth> {
    let all = &evaluator.context.worths;
    let known = |position: &Value| all.known.read().expect("no holder panics").get(position).copied();
    let mut states = vec![Value::State(start.clone())];
    if let Some(worth) = known(&states[0]) {
        return Ok(worth);
    }
    let mut numbers = HashMap::from_iter([(states[0].clone(), 0)]);
    let mut positions = vec![Position::default()];
    let mut worths = Vec::new();
    while let Some(from) = states.get(worths.len()).cloned() {
        let at = worths.len();
        worths.push(known(&from));
        if worths[at].is_some() {
            continue;
        }
        for option in evaluator
            .host()
            .successors(state(&from))
            .map_err(|failure| graph::traced(evaluator, start, failure))?
        {
            let number = *numbers.entry(option).or_insert_with_key(|option| {
                states.push(option.clone());
                positions.push(Position::default());
                states.len() - 1
            });
            positions[at].options.push(number);
            positions[number].parents.push(at);
        }
        if positions[at].options.is_empty() {
            positions[at].ending = evaluator.ending(state(&from))?;
            if positions[at].ending.is_none() {
                all.note_no_move();
            }
        }
    }
    drop(numbers);
    settle(evaluator, &positions, &mut worths)?;
    let worths = Vec::from_iter(worths.into_iter().map(|worth| worth.unwrap_or(Worth::Draw)));
    let answer = worths[0];
    all.known
        .write()
        .expect("no holder panics")
        .extend(states.into_iter().zip(worths));
    Ok(answer)
}

/// Settles the positions in order of remoteness. Until then each counts as a draw, and those that are never settled are draws.
fn settle(evaluator: &Evaluator, positions: &[Position], worths: &mut [Option<Worth>]) -> Res<()> {
    let mut proposals = BinaryHeap::new();
    let mut changed = Vec::from_iter(0..positions.len());
    loop {
        for at in changed.drain(..).filter(|&at| worths[at].is_none()) {
            let Position { ending, options, .. } = &positions[at];
            evaluator.meter.tick(2 + options.len() as u64 / 8)?;
            let worth = Worth::of(
                *ending,
                &Vec::from_iter(options.iter().map(|&option| worths[option].unwrap_or(Worth::Draw))),
            );
            proposals.extend(worth.remoteness().map(|moves| Reverse((moves, at, worth.code()))));
        }
        let Some(Reverse((_, at, code))) = proposals.pop() else {
            return Ok(());
        };
        if worths[at].is_none() {
            worths[at] = Some(Worth::from_code(code));
            changed.extend(&positions[at].parents);
        }
    }
}
