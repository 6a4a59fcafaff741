//! Answers questions about sliding puzzles: layers and shortest walks by search, the reachable set by proof.
//!
//! Invariant: every move changes the colour of the blank's cell, so a layer's neighbours lie in the layers on either
//! side of it. The searches follow Korf et al., "Frontier search" (2005), and Korf and Schultze, "Large-scale parallel
//! breadth-first search" (2005). The proof is that of Johnson and Story, "Notes on the '15' puzzle" (1879).

mod absorb;
mod census;
mod dense;
mod disk;
mod frontier;
mod layers;
mod layout;
mod listing;
mod proofs;
#[cfg(test)]
mod tests;
mod walk;

use std::time::Duration;

use kernel::budget::Halt;
use kernel::evidence::{Finding, Piece};
use kernel::library::Exhibit;
use kernel::library::sliding::evidence::{Evidence, Recount, Witness};
use kernel::library::sliding::{Board, SlidingQuestion};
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
            let (boards, moves) = job.undivided(|job| walk::first_shortest(from, to, job))?;
            let answer = match question {
                Distance { .. } => moves.len().into(),
                _ => Value::list(boards.into_iter().map(|board| Value::list(board.tiles))),
            };
            let search = Piece::Recount(Recount::TaxicabSearch { moves: moves.len() });
            (answer, vec![Piece::Witness(Witness::Moves { moves }), search])
        }
    };
    Ok(Finding { answer, evidence })
}

fn forecast(question: &SlidingQuestion) -> Forecast {
    match question {
        SlidingQuestion::Layers { start, depth, method } => layers::forecast(start, *depth, *method),
        SlidingQuestion::Distance { from, to } | SlidingQuestion::Path { from, to } if proofs::connected(from, to) => {
            Forecast {
                engine: "sliding, frontiers within a taxicab bound".into(),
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
}
