//! Breadth-first search. A layer may have many millions of boards, so each is held as a number whose digits are its tiles.

use dashu_int::{UBig, Word};

use super::Board;
use super::rules::{cost, slides};
use crate::budget::{Halt, Meter};

/// The last two layers from some start, each ascending.
pub struct Layers {
    /// For its shape and its metric.
    start: Board,
    before: Vec<UBig>,
    last: Vec<UBig>,
}

/// The bits of a digit, and the digits in a word.
fn digits(board: &Board) -> (usize, usize) {
    let bits = board.tiles.len().next_power_of_two().ilog2().max(1) as usize;
    (bits, Word::BITS as usize / bits)
}

fn number(board: &Board) -> UBig {
    let (bits, in_a_word) = digits(board);
    let word = |tiles: &[u16]| {
        tiles
            .iter()
            .rev()
            .fold(0, |word, &tile| word << bits | Word::from(tile))
    };
    UBig::from_words(&Vec::from_iter(board.tiles.chunks(in_a_word).map(word)))
}

/// Gives a board the tiles of a number.
fn set_out(board: &mut Board, number: &UBig) {
    let (bits, in_a_word) = digits(board);
    for (at, tiles) in board.tiles.chunks_mut(in_a_word).enumerate() {
        let mut word = number.as_words().get(at).copied().unwrap_or(0);
        for tile in tiles {
            *tile = (word % (1 << bits)) as u16;
            word >>= bits;
        }
    }
}

/// Both ascend.
fn remove(numbers: &mut Vec<UBig>, unwanted: &[UBig]) {
    let mut unwanted = unwanted.iter().peekable();
    numbers.retain(|number| {
        while unwanted.next_if(|other| *other < number).is_some() {}
        unwanted.peek() != Some(&number)
    });
}

impl Layers {
    pub fn new(start: &Board) -> Self {
        Self {
            start: start.clone(),
            before: Vec::new(),
            last: vec![number(start)],
        }
    }

    /// Roughly the memory that the search takes for each board of a layer, with all the boards one move from it.
    pub fn bytes_each(start: &Board) -> u64 {
        let words = start.tiles.len().div_ceil(digits(start).1);
        let number = size_of::<UBig>() + if words > 2 { 8 * words + 16 } else { 0 };
        (number * (2 + 3 * start.longest_push())) as u64
    }

    /// Of the last.
    pub fn size(&self) -> u64 {
        self.last.len() as u64
    }

    pub fn deepen(&mut self, meter: &Meter) -> Result<(), Halt> {
        let mut board = self.start.clone();
        let mut next = Vec::new();
        for from in &self.last {
            meter.tick(cost(&board))?;
            set_out(&mut board, from);
            next.extend(slides(&board).iter().map(number));
        }
        next.sort_unstable();
        next.dedup();
        // Every move can be undone, so no board of an earlier layer is one move away.
        remove(&mut next, &self.before);
        remove(&mut next, &self.last);
        next.shrink_to_fit();
        self.before = std::mem::replace(&mut self.last, next);
        Ok(())
    }
}
