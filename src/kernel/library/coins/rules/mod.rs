//! What a weighing shows, and the plain searches that follow from that.

mod classes;
mod minimax;
pub mod oblivious;
mod strategies;
#[cfg(test)]
pub(crate) mod tests;

pub use classes::{Classes, Position, Weighing};
pub use minimax::{capacity, weighings};
pub use strategies::{MAX_LISTED_COINS, count_strategies, strategies};

use std::collections::HashSet;

use super::{CoinKind, CoinPuzzle, Mood, Outcome, Strategy, Target};
use crate::budget::{Halt, Meter};
use crate::value::Value;

/// The searches recurse once for each weighing.
pub const MAX_DEPTH: u32 = 1000;

/// Where a coin lies during one weighing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Off,
    Left,
    Right,
}

impl Place {
    pub const ALL: [Self; 3] = [Self::Off, Self::Left, Self::Right];

    fn of<T: PartialEq>(coin: &T, left: &[T], right: &[T]) -> Self {
        match (left.contains(coin), right.contains(coin)) {
            (true, _) => Self::Left,
            (_, true) => Self::Right,
            _ => Self::Off,
        }
    }
}

/// One weighing of an odd coin that has reached letter `phase` of its word: the outcome, and its next phase.
pub fn weigh(moods: &[Mood], phase: usize, place: Place) -> (Outcome, usize) {
    let outcome = match (place, moods[phase]) {
        (Place::Off, _) => return (Outcome::E, phase),
        (_, Mood::Real) => Outcome::E,
        (Place::Left, Mood::Light) | (Place::Right, Mood::Heavy) => Outcome::L,
        (Place::Right, Mood::Light) | (Place::Left, Mood::Heavy) => Outcome::R,
    };
    (outcome, (phase + 1) % moods.len())
}

/// The outcomes that a strategy sees. `Err` ends with the outcome for which it has no branch.
pub fn play(mut strategy: &Value, coin: u32, kind: &CoinKind) -> Result<Vec<Outcome>, Vec<Outcome>> {
    let mut seen = Vec::new();
    let mut phase = 0;
    let coin = Value::from(coin);
    while let Strategy::Weigh { left, right, next } = Strategy::of(strategy) {
        let outcome;
        (outcome, phase) = weigh(kind.moods(), phase, Place::of(&coin, left.items(), right.items()));
        seen.push(outcome);
        let Some(branch) = next[outcome as usize] else {
            return Err(seen);
        };
        strategy = branch;
    }
    Ok(seen)
}

/// Whether two hypotheses call for different answers, yet give the same outcomes whatever is weighed.
///
/// Nothing else makes a puzzle hopeless. Words are periodic, so a pair that can be told apart at the start can still
/// be told apart later, and the pairs can be dealt with one after another.
pub fn is_hopeless(coins: u32, puzzle: &CoinPuzzle, meter: &Meter) -> Result<bool, Halt> {
    let total = u64::from(coins) + u64::from(puzzle.genuine);
    let one_coin: Vec<[Place; 2]> = Place::ALL
        .into_iter()
        .filter(|_| total >= 2)
        .map(|place| [place; 2])
        .collect();
    // Two coins take any places, provided that the others suffice to even out the pans.
    let load = |place| i64::from(place == Place::Left) - i64::from(place == Place::Right);
    let mut two_coins: Vec<[Place; 2]> = Place::ALL
        .into_iter()
        .flat_map(|a| Place::ALL.map(|b| [a, b]))
        .collect();
    two_coins.retain(|&[a, b]| (load(a) + load(b)).unsigned_abs() + 2 <= total);
    for a in &puzzle.kinds {
        for b in &puzzle.kinds {
            if (coins >= 2 && always_alike(a, b, &two_coins, meter)?)
                || (puzzle.target == Target::CoinAndKind && a != b && always_alike(a, b, &one_coin, meter)?)
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn always_alike(a: &CoinKind, b: &CoinKind, placings: &[[Place; 2]], meter: &Meter) -> Result<bool, Halt> {
    let mut seen = HashSet::from([(0, 0)]);
    let mut todo = vec![(0, 0)];
    while let Some((i, j)) = todo.pop() {
        meter.tick(20)?;
        for &[first, second] in placings {
            let (x, i) = weigh(a.moods(), i, first);
            let (y, j) = weigh(b.moods(), j, second);
            if x != y {
                return Ok(false);
            }
            if seen.insert((i, j)) {
                todo.push((i, j));
            }
        }
    }
    Ok(true)
}

pub fn within_depth(depth: u32) -> Result<(), Halt> {
    if depth > MAX_DEPTH {
        Err(Halt::TooLarge(format!("more than {MAX_DEPTH} weighings")))
    } else {
        Ok(())
    }
}
