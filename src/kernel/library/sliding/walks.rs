//! Looking for short walks, depth first. A walk is a list of boards, and walks are met in the order of a dictionary.

use super::guide::Guide;
use super::rules::{cost, slides};
use super::{Board, Metric};
use crate::budget::{Halt, Meter};

/// The stack holds so many moves.
const MAX_MOVES: usize = 50_000;

/// The lengths of the walks between two boards differ by multiples of this, as a single slide changes the colour of the
/// blank's cell. The taxicab distance is such a length.
pub fn gap(board: &Board) -> usize {
    match board.metric {
        Metric::Single => 2,
        Metric::Multi => 1,
    }
}

/// The boards that can come next on a shortest walk, ascending. It never has two moves that one could replace.
pub fn onward(walk: &[Board]) -> Vec<Board> {
    let [.., before, last] = walk else {
        return slides(&walk[0]);
    };
    let was = before.blank();
    let cols = last.cols;
    let is_wasted = |next: &Board| match last.metric {
        Metric::Single => next.blank() == was,
        Metric::Multi => next.blank() / cols == was / cols || next.blank() % cols == was % cols,
    };
    let mut boards = slides(last);
    boards.retain(|next| !is_wasted(next));
    boards
}

/// Takes a walk on to the goal in the first way that makes at most `bound` moves in all. It stays as it is if there is none.
pub fn finish(walk: &mut Vec<Board>, guide: &Guide, bound: usize, meter: &Meter) -> Result<bool, Halt> {
    let moves = walk.len() - 1;
    let last = &walk[moves];
    meter.tick(cost(last) / 6)?;
    if moves + guide.least_moves(last) > bound {
        return Ok(false);
    }
    if *last == guide.goal {
        return Ok(true);
    }
    if moves == MAX_MOVES {
        return Err(Halt::TooLarge(format!("a walk is past the limit of {MAX_MOVES} moves")));
    }
    for next in onward(walk) {
        walk.push(next);
        if finish(walk, guide, bound, meter)? {
            return Ok(true);
        }
        walk.pop();
    }
    Ok(false)
}

/// The first of the shortest walks, with both its ends, if it has at most `bound` moves.
pub fn first_walk(from: &Board, to: &Board, bound: usize, meter: &Meter) -> Result<Option<Vec<Board>>, Halt> {
    let guide = Guide::by_taxicab(to);
    let mut walk = vec![from.clone()];
    for bound in (guide.least_moves(from)..=bound).step_by(gap(from)) {
        if finish(&mut walk, &guide, bound, meter)? {
            return Ok(Some(walk));
        }
    }
    Ok(None)
}

/// Ascending walks, about so many, of which every shortest walk to `goal` begins with one.
pub fn openings(from: &Board, goal: &Board, wanted: usize) -> Vec<Vec<Board>> {
    let mut openings = vec![vec![from.clone()]];
    // On a board with few ways on, they never become many.
    for _ in 0..32 {
        if openings.len() >= wanted {
            break;
        }
        let longer = |walk: Vec<Board>| match walk.last() {
            Some(last) if last == goal => vec![walk],
            _ => Vec::from_iter(onward(&walk).into_iter().map(|next| [&walk[..], &[next]].concat())),
        };
        openings = openings.into_iter().flat_map(longer).collect();
    }
    openings
}
