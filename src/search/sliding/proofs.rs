//! The reachable set without a search: an invariant bounds it from above, and 3-cycles from below.

use dashu_int::UBig;

use super::is_line;
use crate::certificate::evidence::Piece;
use crate::certificate::sliding::{Evidence, Proof};
use crate::value::Board;

pub fn order(board: &Board) -> UBig {
    if is_line(board) { board.tiles.len().into() } else { (3..=board.tiles.len()).map(UBig::from).product() }
}

fn reading_order(board: &Board) -> Vec<u16> {
    board.tiles.iter().copied().filter(|&tile| tile != 0).collect()
}

/// The parity of the inversions once the blank has gone to the top row. Each row takes a tile past `cols - 1` others.
fn class(board: &Board) -> usize {
    let (mut order, mut swaps) = (reading_order(board), 0);
    for place in 0..order.len() {
        while usize::from(order[place]) != place + 1 {
            let home = usize::from(order[place]) - 1;
            order.swap(place, home);
            swaps += 1;
        }
    }
    (swaps + board.blank() / board.cols * (board.cols - 1)) % 2
}

pub fn connected(from: &Board, to: &Board) -> bool {
    if is_line(from) { reading_order(from) == reading_order(to) } else { class(from) == class(to) }
}

pub fn invariant(start: &Board) -> Evidence {
    if is_line(start) {
        return Piece::Proof(Proof::Line {});
    }
    let class = class(start);
    let parity = |cell: usize| ['0', '1'][(class + cell / start.cols * (start.cols - 1)) % 2];
    Piece::Proof(Proof::Parity { by_blank: (0..start.tiles.len()).map(parity).collect() })
}

pub fn both_sides(start: &Board) -> Vec<Evidence> {
    // The blank goes to the last cell of a 2 by 2 square, round it, and back. That cycles the other three cells, and
    // in reading order each square shares one of those with an earlier square.
    let circuit = |square: usize| {
        let (up, left) = (start.rows - 2 - square / (start.cols - 1), start.cols - 2 - square % (start.cols - 1));
        ["L".repeat(left), "U".repeat(up), "ULDR".into(), "D".repeat(up), "R".repeat(left)].concat()
    };
    let walks = (0..(start.rows - 1) * (start.cols - 1)).map(circuit).collect();
    [invariant(start)]
        .into_iter()
        .chain((!is_line(start)).then_some(Piece::Proof(Proof::ThreeCycles { walks })))
        .collect()
}
