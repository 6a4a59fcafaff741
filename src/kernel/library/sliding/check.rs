//! Examines answers about sliding puzzles.

use std::mem::replace;

use bytesize::ByteSize;
use dashu_int::UBig;

use super::evidence::{Evidence, Proof, Recount, Witness};
use super::layers::Layers;
use super::rules::{cost, parities, parity};
use super::shortest::{self, Said};
use super::{Board, Metric, SlidingQuestion};
use crate::evidence::{Audit, Fault, Finding, Piece, Redone, require};
use crate::value::{Method, Value};

/// The steps for the start of a search that cannot be redone whole, however much earlier pieces took.
const GLANCE: u64 = 20_000_000;

pub fn examine(question: &SlidingQuestion, finding: &Finding<Evidence>, audit: &Audit) -> Result<(), Fault> {
    use SlidingQuestion::{Connected, Distance, Layers, Path, Reachable};
    let proved = match (question, &finding.evidence[..]) {
        (Layers { start, depth, method }, [Piece::Recount(Recount::Layers { boards }), lemmas @ ..]) => {
            match (method, lemmas) {
                (_, []) => {}
                (Method::Any, [Piece::Proof(Proof::Parity { by_blank })]) => invariant(start, by_blank)?,
                _ => {
                    return Err(Fault::Rejected(
                        "layers may lean only on parity, and not when exhaustive".into(),
                    ));
                }
            }
            return layers(start, *depth, *boards, &finding.answer, audit);
        }
        (Reachable { start }, [Piece::Proof(barrier), cycles @ ..]) => {
            admits(start, start, barrier)?;
            attained(start, barrier, cycles)?;
            boards_admitted(start).into()
        }
        (Connected { from, to }, [Piece::Proof(barrier), cycles @ ..]) if finding.answer.is_true() => {
            require!(admits(from, to, barrier)?, "the invariant keeps the boards apart");
            attained(from, barrier, cycles)?;
            true.into()
        }
        (Connected { from, to } | Distance { from, to } | Path { from, to }, [Piece::Proof(barrier)]) => {
            require!(
                !admits(from, to, barrier)?,
                "the invariant does not keep the boards apart"
            );
            match question {
                Connected { .. } => false.into(),
                Distance { .. } => Value::Infinity,
                _ => Value::List([].into()),
            }
        }
        (
            Distance { from, to } | Path { from, to },
            [
                Piece::Witness(Witness::Moves { moves }),
                Piece::Recount(Recount::TaxicabSearch { moves: least }),
            ],
        ) => {
            let mut boards = 0;
            let end = replay(from, moves, |_| boards += 1)?;
            require!(end == *to, "the moves do not end at the second board");
            require!(
                *least == boards - 1,
                "the search must rule out every walk shorter than the one given"
            );
            if let Path { .. } = question {
                let walk = listed_walk(from, moves, &finding.answer)?;
                return shortest::examine(from, to, Said::First(&walk), audit);
            }
            shortest::examine(from, to, Said::Shortest(*least), audit)?;
            (*least).into()
        }
        _ => {
            return Err(Fault::Rejected(
                "the evidence is not of the forms that this question needs".into(),
            ));
        }
    };
    require!(finding.answer == proved, "the evidence gives another answer");
    Ok(())
}

fn is_line(board: &Board) -> bool {
    board.rows == 1 || board.cols == 1
}

/// The number of boards that a board's invariant admits.
fn boards_admitted(board: &Board) -> UBig {
    if is_line(board) {
        board.tiles.len().into()
    } else {
        (3..=board.tiles.len()).map(UBig::from).product()
    }
}

/// Verifies an invariant of the boards reachable from `start`, and says whether `other` has it.
fn admits(start: &Board, other: &Board, proof: &Proof) -> Result<bool, Fault> {
    if let Proof::Parity { by_blank } = proof {
        invariant(start, by_blank)?;
        return Ok(by_blank.as_bytes()[other.blank()] == b'0' + parity(other));
    }
    require!(
        *proof == Proof::Line {} && is_line(start),
        "the invariant must be parity, or the order along one line"
    );
    Ok(start
        .tiles
        .iter()
        .filter(|&&tile| tile != 0)
        .eq(other.tiles.iter().filter(|&&tile| tile != 0)))
}

fn invariant(start: &Board, by_blank: &str) -> Result<(), Fault> {
    let by_blank = by_blank.as_bytes();
    require!(
        by_blank.len() == start.tiles.len(),
        "the invariant needs a parity for each cell"
    );
    require!(
        by_blank[start.blank()] == b'0' + parity(start),
        "the start does not have the invariant"
    );
    for (blank, parity) in parities(start) {
        require!(
            by_blank[blank] == b'0' + parity,
            "sliding the blank to cell {blank} breaks the invariant"
        );
    }
    Ok(())
}

/// Verifies that every board which the invariant admits is reachable.
///
/// The blank can go anywhere, which is all there is to a line. Otherwise, 3-cycles that link all the tiles generate
/// the even permutations, so those boards are connected that have the blank last and the same parity.
fn attained(start: &Board, invariant: &Proof, evidence: &[Evidence]) -> Result<(), Fault> {
    let walks = match (invariant, evidence) {
        (Proof::Line {}, []) => return Ok(()),
        (Proof::Parity { .. }, [Piece::Proof(Proof::ThreeCycles { walks })]) if !is_line(start) => walks,
        _ => {
            return Err(Fault::Rejected(
                "parity needs 3-cycles beside it, to show that boards are reachable".into(),
            ));
        }
    };
    let solved = Board::solved(start.rows, start.cols);
    let mut linked = vec![false; solved.tiles.len() - 1];
    for (number, walk) in walks.iter().enumerate() {
        let end = replay(&solved, walk, |_| {})?;
        let moved: Vec<usize> = (0..linked.len())
            .filter(|&cell| end.tiles[cell] != solved.tiles[cell])
            .collect();
        require!(
            end.blank() == solved.blank() && moved.len() == 3,
            "walk {number} is not a cycle of three tiles"
        );
        require!(
            number == 0 || moved.iter().any(|&cell| linked[cell]),
            "walk {number} meets no earlier cycle"
        );
        moved.iter().for_each(|&cell| linked[cell] = true);
    }
    require!(!linked.contains(&false), "some tile is in none of the 3-cycles");
    Ok(())
}

/// Plays the moves, shows `visit` the start and the board after each, and returns the last.
pub fn replay(start: &Board, moves: &str, mut visit: impl FnMut(&Board)) -> Result<Board, Fault> {
    let mut board = start.clone();
    let mut blank = start.blank();
    visit(&board);
    let mut letters = moves.chars().peekable();
    while let Some(letter) = letters.next() {
        let row = blank / board.cols;
        let col = blank % board.cols;
        let cell = match letter {
            'U' if row > 0 => blank - board.cols,
            'L' if col > 0 => blank - 1,
            'R' if col + 1 < board.cols => blank + 1,
            'D' if row + 1 < board.rows => blank + board.cols,
            _ => {
                return Err(Fault::Rejected(format!(
                    "{letter:?} is an illegal move for a blank in cell {blank}"
                )));
            }
        };
        board.tiles.swap(replace(&mut blank, cell), cell);
        if board.metric == Metric::Single || letters.peek() != Some(&letter) {
            visit(&board);
        }
    }
    Ok(board)
}

/// The boards of a walk, if they are those that the answer lists.
fn listed_walk(from: &Board, moves: &str, answer: &Value) -> Result<Vec<Board>, Fault> {
    let mut listed = answer.items().iter();
    let mut agrees = matches!(answer, Value::List(_));
    let mut walk = Vec::new();
    replay(from, moves, |board| {
        agrees = agrees && listed.next() == Some(&Value::list(board.tiles.iter().copied()));
        walk.extend(agrees.then(|| board.clone()));
    })?;
    require!(agrees && listed.next().is_none(), "the path is not that of the moves");
    Ok(walk)
}

fn layers(start: &Board, depth: Option<u64>, boards: u64, answer: &Value, audit: &Audit) -> Result<(), Fault> {
    let sizes: Vec<u64> = answer
        .items()
        .iter()
        .filter_map(Value::as_u64)
        .filter(|&size| size > 0)
        .collect();
    require!(
        *answer == Value::list(sizes.iter().copied()),
        "layers are a list of positive counts"
    );
    let total: u128 = sizes.iter().map(|&size| u128::from(size)).sum();
    require!(
        total == boards.into(),
        "the layers do not add up to the boards searched"
    );
    let wanted = depth.map_or(u64::MAX, |depth| depth.saturating_add(1));
    require!(sizes.len() as u64 <= wanted, "there are layers past the depth asked");
    let order = boards_admitted(start);
    let ends = (sizes.len() as u64) < wanted;
    require!(
        if ends {
            order == total.into()
        } else {
            order >= total.into()
        },
        "the total must fit the group's order"
    );

    let Some(_under_way) = audit.divider.undivided("the boards") else {
        return Ok(());
    };
    let widest = sizes.iter().copied().fold(0, u64::max);
    let memory = widest.saturating_mul(Layers::bytes_each(start));
    let has_room = memory <= audit.recount.memory_limit();
    let expanded = if ends { boards } else { boards - sizes[sizes.len() - 1] };
    let fits = has_room && expanded.saturating_mul(cost(start)) <= audit.recount.steps_left();
    let meter = if fits {
        audit.recount.meter()
    } else {
        audit.glance(GLANCE).meter()
    };
    let mut layers = Layers::new(start);
    for (distance, recorded) in sizes.iter().copied().chain(ends.then_some(0)).enumerate() {
        if distance > 0 && layers.deepen(&meter).is_err() {
            let need = format!(", which needs about {} of memory", ByteSize(memory));
            let what = format!("the search of boards{}", if has_room { "" } else { &need });
            audit.note_gap(what, Redone::first(distance as u64, "layers"));
            break;
        }
        require!(
            layers.size() == recorded,
            "{} boards are at distance {distance}, not {recorded}",
            layers.size()
        );
    }
    Ok(())
}
