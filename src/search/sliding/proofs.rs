//! The reachable set without a search: an invariant bounds it from above, and 3-cycles from below.

use dashu_int::UBig;
use kernel::evidence::Piece;
use kernel::library::sliding::Board;
use kernel::library::sliding::evidence::{Evidence, Proof};

use super::is_line;

pub fn order(board: &Board) -> UBig {
    if is_line(board) {
        board.tiles.len().into()
    } else {
        (3..=board.tiles.len()).map(UBig::from).product()
    }
}

fn reading_order(board: &Board) -> Vec<u16> {
    board.tiles.iter().copied().filter(|&tile| tile != 0).collect()
}

/// The parity of the inversions, which is that of the swaps that sort the tiles.
fn parity(board: &Board) -> u8 {
    let mut order = reading_order(board);
    let mut parity = 0;
    for place in 0..order.len() {
        while usize::from(order[place]) != place + 1 {
            let home = usize::from(order[place]) - 1;
            order.swap(place, home);
            parity ^= 1;
        }
    }
    parity
}

/// The parity once the blank has been slid to `cell`, first along its column and then along the row.
fn parity_with_blank_at(board: &Board, cell: usize) -> u8 {
    let cols = board.cols;
    let mut slid = board.clone();
    let mut blank = board.blank();
    while blank != cell {
        let stride = if blank / cols == cell / cols { 1 } else { cols };
        let next = if blank < cell { blank + stride } else { blank - stride };
        slid.tiles.swap(blank, next);
        blank = next;
    }
    parity(&slid)
}

pub fn connected(from: &Board, to: &Board) -> bool {
    if is_line(from) {
        return reading_order(from) == reading_order(to);
    }
    parity_with_blank_at(from, to.blank()) == parity(to)
}

/// One walk to each cell gives its digit. That no other walk gives another is for the checker to confirm.
pub fn invariant(start: &Board) -> Evidence {
    if is_line(start) {
        return Piece::Proof(Proof::Line {});
    }
    let digit = |cell| char::from(b'0' + parity_with_blank_at(start, cell));
    Piece::Proof(Proof::Parity {
        by_blank: (0..start.tiles.len()).map(digit).collect(),
    })
}

pub fn both_sides(start: &Board) -> Vec<Evidence> {
    // The blank goes to the last cell of a 2 by 2 square, round it, and back. That cycles the other three cells, and
    // in reading order each square shares one of those with an earlier square.
    let circuit = |square: usize| {
        let up = start.rows - 2 - square / (start.cols - 1);
        let left = start.cols - 2 - square % (start.cols - 1);
        [
            "L".repeat(left),
            "U".repeat(up),
            "ULDR".into(),
            "D".repeat(up),
            "R".repeat(left),
        ]
        .concat()
    };
    let walks = (0..(start.rows - 1) * (start.cols - 1)).map(circuit).collect();
    [invariant(start)]
        .into_iter()
        .chain((!is_line(start)).then_some(Piece::Proof(Proof::ThreeCycles { walks })))
        .collect()
}
