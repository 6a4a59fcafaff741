//! Sliding puzzles: a tile beside the blank slides into it. Cells count from 0 in reading order.

use std::collections::BTreeSet;

use super::{Board, Metric};

/// The cells beside `cell` on a board of this shape, ascending.
pub(super) fn beside(board: &Board, cell: usize) -> impl Iterator<Item = usize> + use<> {
    let row = cell / board.cols;
    let col = cell % board.cols;
    let up = (row > 0).then(|| cell - board.cols);
    let left = (col > 0).then(|| cell - 1);
    let right = (col + 1 < board.cols).then_some(cell + 1);
    let down = (row + 1 < board.rows).then(|| cell + board.cols);
    [up, left, right, down].into_iter().flatten()
}

/// The boards one move away, ascending by tiles.
pub fn slides(board: &Board) -> Vec<Board> {
    let blank = board.blank();
    let mut boards = Vec::with_capacity(4);
    for first in beside(board, blank) {
        let step = first as isize - blank as isize;
        let mut next = board.clone();
        next.tiles.swap(blank, first);
        let mut cell = first;
        while board.metric == Metric::Multi
            && let Some(further) = beside(board, cell).find(|&further| further as isize - cell as isize == step)
        {
            boards.push(next.clone());
            next.tiles.swap(cell, further);
            cell = further;
        }
        boards.push(next);
    }
    boards.sort_unstable();
    boards
}

/// The number of inversions among the tiles other than the blank, mod 2.
///
/// Any exchange of two tiles flips it, so it is counted as the exchanges that sort them, which takes linear time.
pub fn parity(board: &Board) -> u8 {
    let mut homes: Vec<usize> = board
        .tiles
        .iter()
        .filter_map(|&tile| usize::from(tile).checked_sub(1))
        .collect();
    let mut parity = 0;
    for place in 0..homes.len() {
        while homes[place] != place {
            let home = homes[place];
            homes.swap(place, home);
            parity ^= 1;
        }
    }
    parity
}

/// The pairs of the blank's cell and [`parity`] over all reachable boards, ascending.
///
/// Only the first board met with each pair is slid further, as all boards with one pair lead to the same pairs. They
/// differ by an even number of exchanges of tiles, and so they still do after the same slide.
pub fn parities(start: &Board) -> Vec<(usize, u8)> {
    let pair = |board: &Board| (board.blank(), parity(board));
    let mut seen = BTreeSet::from([pair(start)]);
    let mut open = vec![start.clone()];
    while let Some(board) = open.pop() {
        open.extend(slides(&board).into_iter().filter(|next| seen.insert(pair(next))));
    }
    seen.into_iter().collect()
}

/// The steps that it takes to follow every move from one board.
pub fn cost(board: &Board) -> u64 {
    ((60 + board.tiles.len()) * board.longest_push()) as u64
}
