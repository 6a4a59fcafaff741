//! Optimal numbers of weighings, by trying every weighing in every position.

use std::ops::ControlFlow::{Break, Continue};

use foldhash::HashMap;

use super::classes::each_weighing;
use super::{Classes, Position, is_hopeless, oblivious, within_depth};
use crate::budget::{Halt, Meter};
use crate::library::coins::{CoinPuzzle, Outcome, Timing};

/// The least worst-case number of weighings. `None` is infinity.
pub fn weighings(coins: u32, puzzle: &CoinPuzzle, meter: &Meter) -> Result<Option<u32>, Halt> {
    if is_hopeless(coins, puzzle, meter)? {
        return Ok(None);
    }
    let mut minimax = Minimax::new(puzzle, meter)?;
    let mut depth = 0;
    while !minimax.handles(coins.into(), puzzle.genuine.into(), depth)? {
        depth += 1;
    }
    Ok(Some(depth))
}

/// The most coins that so many weighings handle, or 0.
///
/// More coins can be easier, since they help to fill the pans. But a strategy for more than n suspects is also one
/// for n suspects and some real coins, of which n are as good as any number. So the search ends where those fail.
pub fn capacity(weighings: u32, puzzle: &CoinPuzzle, meter: &Meter) -> Result<u64, Halt> {
    let mut minimax = Minimax::new(puzzle, meter)?;
    let mut coins = 0;
    while minimax.handles(coins + 1, coins + 1, weighings)? {
        coins += 1;
    }
    while coins > 0 && !minimax.handles(coins, puzzle.genuine.into(), weighings)? {
        coins -= 1;
    }
    Ok(coins)
}

struct Minimax<'a> {
    puzzle: &'a CoinPuzzle,
    classes: Classes,
    known: HashMap<(Position, u32), bool>,
    meter: &'a Meter,
}

impl<'a> Minimax<'a> {
    fn new(puzzle: &'a CoinPuzzle, meter: &'a Meter) -> Result<Self, Halt> {
        Ok(Self {
            puzzle,
            classes: Classes::new(puzzle, meter)?,
            known: HashMap::default(),
            meter,
        })
    }

    fn handles(&mut self, suspects: u64, genuine: u64, depth: u32) -> Result<bool, Halt> {
        within_depth(depth)?;
        match self.puzzle.timing {
            Timing::Adaptive => self.is_won(self.classes.start(suspects, genuine), depth),
            Timing::Oblivious => oblivious::has_schedule(self.puzzle, suspects, genuine, depth, self.meter),
        }
    }

    fn is_won(&mut self, mut position: Position, depth: u32) -> Result<bool, Halt> {
        self.meter.tick(4 + position.len() as u64)?;
        if depth == 0 || self.classes.is_settled(&position) {
            return Ok(self.classes.is_settled(&position));
        }
        // Real coins serve only to even out the pans.
        position[0] = position[0].min(position[1..].iter().sum());
        let key = (position, depth);
        if let Some(&won) = self.known.get(&key) {
            return Ok(won);
        }
        let search = each_weighing(&key.0, &mut |weighing| {
            self.meter.tick(1)?;
            if weighing.left[0] > 0 && weighing.right[0] > 0 {
                return Ok(Continue(()));
            }
            for outcome in [Outcome::L, Outcome::R, Outcome::E] {
                if !self.is_won(self.classes.after(&key.0, weighing, outcome), depth - 1)? {
                    return Ok(Continue(()));
                }
            }
            Ok(Break(()))
        })?;
        self.known.insert(key, search.is_break());
        Ok(search.is_break())
    }
}
