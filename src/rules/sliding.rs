//! Sliding puzzles: a tile beside the blank slides into it. Cells count from 0 in reading order.

use std::collections::BTreeSet;

use crate::value::Board;

/// The cells beside `cell` on a board of this shape, ascending.
pub fn beside(board: &Board, cell: usize) -> impl Iterator<Item = usize> + use<> {
    let (row, col) = (cell / board.cols, cell % board.cols);
    let (up, left) = ((row > 0).then(|| cell - board.cols), (col > 0).then(|| cell - 1));
    let (right, down) = ((col + 1 < board.cols).then_some(cell + 1), (row + 1 < board.rows).then(|| cell + board.cols));
    [up, left, right, down].into_iter().flatten()
}

/// The boards one move away, ascending by tiles.
pub fn slides(board: &Board) -> Vec<Board> {
    let blank = board.blank();
    let slide = |cell| {
        let mut next = board.clone();
        next.tiles.swap(blank, cell);
        next
    };
    let mut boards: Vec<Board> = beside(board, blank).map(slide).collect();
    boards.sort_unstable();
    boards
}

/// The number of inversions among the tiles other than the blank, mod 2.
pub fn parity(board: &Board) -> u8 {
    let inverted = |i: usize| board.tiles[i..].iter().filter(|&&later| 0 < later && later < board.tiles[i]).count();
    ((0..board.tiles.len()).map(inverted).sum::<usize>() % 2) as u8
}

/// The pairs of the blank's cell and [`parity`] over all reachable boards, ascending.
///
/// A slide carries one tile past those that lie between the two cells in reading order, and each of them makes or
/// unmakes one inversion. So the next pair follows from this one, whatever the board, and the pairs can be searched.
pub fn parities(start: &Board) -> Vec<(usize, u8)> {
    let (mut seen, mut open) = (BTreeSet::new(), vec![(start.blank(), parity(start))]);
    while let Some((blank, parity)) = open.pop() {
        if seen.insert((blank, parity)) {
            open.extend(beside(start, blank).map(|cell| (cell, parity ^ ((cell.abs_diff(blank) - 1) % 2) as u8)));
        }
    }
    seen.into_iter().collect()
}
