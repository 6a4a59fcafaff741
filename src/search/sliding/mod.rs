//! Answers questions about sliding puzzles: layers and shortest walks by search, the reachable set by proof.
//!
//! Invariant: every single slide changes the colour of the blank's cell, so a layer's neighbours lie in the layers on either
//! side of it. The searches follow Korf et al., "Frontier search" (2005), and Korf and Schultze, "Large-scale parallel
//! breadth-first search" (2005). The proof is that of Johnson and Story, "Notes on the '15' puzzle" (1879).

mod absorb;
mod cache;
mod census;
mod database;
mod deepening;
mod dense;
mod descent;
mod disk;
mod frontier;
mod grouping;
mod layers;
mod layout;
mod listing;
mod mirror;
mod proofs;
mod segments;
mod stock;
#[cfg(test)]
mod tests;
mod walk;

use std::time::Duration;

use kernel::budget::Halt;
use kernel::evidence::{Finding, Piece};
use kernel::library::Exhibit;
use kernel::library::sliding::evidence::{Evidence, Recount, Witness};
use kernel::library::sliding::{Board, Metric, SlidingQuestion};
use kernel::value::Value;

use crate::job::{Engine, Forecast, Job};

pub use listing::KeptLayers;

impl Engine for SlidingQuestion {
    fn solve(&self, job: &Job) -> Result<Exhibit, Halt> {
        Ok((self.clone(), answer(self, job)?).into())
    }

    fn forecast(&self) -> Forecast {
        forecast(self)
    }

    fn placeholder(&self) -> Value {
        match self {
            Self::Layers { .. } | Self::Path { .. } => Value::List([].into()),
            Self::Connected { .. } => false.into(),
            Self::Reachable { .. } | Self::Distance { .. } => Value::Int(0),
        }
    }
}

pub fn answer(question: &SlidingQuestion, job: &Job) -> Result<Finding<Evidence>, Halt> {
    use SlidingQuestion::{Connected, Distance, Layers, Path, Reachable};
    let (answer, evidence) = match question {
        Layers { start, depth, method } => {
            let sizes = job.undivided(|job| layers::search(start, *depth, *method, job))?;
            let record = Piece::Recount(Recount::Layers {
                boards: sizes.iter().sum(),
            });
            let lemma = layers::may_use_parity(start, *method).then(|| proofs::invariant(start));
            (Value::list(sizes), [record].into_iter().chain(lemma).collect())
        }
        Reachable { start } => (proofs::order(start).into(), proofs::both_sides(start)),
        Connected { from, to } | Distance { from, to } | Path { from, to } if !proofs::connected(from, to) => {
            let answer = match question {
                Connected { .. } => false.into(),
                Distance { .. } => Value::Infinity,
                _ => Value::List([].into()),
            };
            (answer, vec![proofs::invariant(from)])
        }
        Connected { from, .. } => (true.into(), proofs::both_sides(from)),
        Distance { from, to } | Path { from, to } => {
            let moves = job.undivided(|job| first_shortest(from, to, job))?;
            let boards = boards_along(from, &moves);
            let length = boards.len() - 1;
            let answer = match question {
                Distance { .. } => length.into(),
                _ => Value::list(boards.into_iter().map(|board| Value::list(board.tiles))),
            };
            let search = Piece::Recount(Recount::TaxicabSearch { moves: length });
            (answer, vec![Piece::Witness(Witness::Moves { moves }), search])
        }
    };
    Ok(Finding { answer, evidence })
}

/// The letters of the first of the shortest walks. The two boards must be connected.
fn first_shortest(from: &Board, to: &Board, job: &Job) -> Result<String, Halt> {
    if has_databases(from) {
        deepening::first_shortest(from, to, job)
    } else {
        walk::first_shortest(from, to, job)
    }
}

/// The lengths of the walks between two boards differ by multiples of this.
fn gap(board: &Board) -> u32 {
    match board.metric {
        Metric::Single => 2,
        Metric::Multi => 1,
    }
}

fn has_databases(board: &Board) -> bool {
    board.tiles.len() <= database::MAX_CELLS && !is_line(board)
}

/// The start, and the board after each move.
fn boards_along(start: &Board, letters: &str) -> Vec<Board> {
    let mut boards = vec![start.clone()];
    let is_one_move = |a: &u8, b: &u8| a == b && start.metric == Metric::Multi;
    for push in letters.as_bytes().chunk_by(is_one_move) {
        let direction = LETTERS.iter().position(|&letter| letter as u8 == push[0]);
        let pushes = pushes(&boards[boards.len() - 1], direction.expect("it is a letter"));
        boards.extend(pushes.into_iter().nth(push.len() - 1));
    }
    boards
}

/// The boards that one move in this direction gives, by the number of tiles that it shifts.
fn pushes(board: &Board, direction: usize) -> Vec<Board> {
    let further = |board: &Board| {
        let blank = board.blank();
        let mut next = board.clone();
        next.tiles
            .swap(blank, around(board.rows, board.cols, blank)[direction]?);
        Some(next)
    };
    std::iter::successors(further(board), further)
        .take(board.longest_push())
        .collect()
}

fn forecast(question: &SlidingQuestion) -> Forecast {
    match question {
        SlidingQuestion::Layers { start, depth, method } => layers::forecast(start, *depth, *method),
        SlidingQuestion::Distance { from, to } | SlidingQuestion::Path { from, to } if proofs::connected(from, to) => {
            Forecast {
                engine: if has_databases(from) {
                    "sliding, iterative deepening with pattern databases"
                } else {
                    "sliding, frontiers within a taxicab bound"
                }
                .into(),
                ..Forecast::default()
            }
        }
        _ => Forecast {
            engine: "sliding, by invariant and 3-cycles".into(),
            time: Some(Duration::from_millis(1)),
            ..Forecast::default()
        },
    }
}

/// The directions of the blank, in the order of the cells that they lead to. The opposite of `d` is `3 - d`.
const LETTERS: [char; 4] = ['U', 'L', 'R', 'D'];

/// The cell in each direction.
fn around(rows: usize, cols: usize, cell: usize) -> [Option<usize>; 4] {
    let row = cell / cols;
    let col = cell % cols;
    [
        cell.checked_sub(cols),
        (col > 0).then(|| cell - 1),
        (col + 1 < cols).then_some(cell + 1),
        (row + 1 < rows).then_some(cell + cols),
    ]
}

/// The rows and columns between two cells.
fn apart(cols: usize, a: usize, b: usize) -> usize {
    (a / cols).abs_diff(b / cols) + (a % cols).abs_diff(b % cols)
}

fn factorial(n: usize) -> usize {
    (1..=n).product()
}

fn is_line(board: &Board) -> bool {
    board.rows == 1 || board.cols == 1
}

/// The formats of saved state. A change to a layout or to what is written needs a new number.
mod format {
    pub const FRONTIER: u32 = 1;
    pub const BLOCKS_INLINE: u32 = 2;
    pub const BLOCKS_IN_FILES: u32 = 3;
    pub const BOUND: u32 = 4;
    /// One of each block and its mirror image.
    pub const HALF_IN_FILES: u32 = 5;
}
