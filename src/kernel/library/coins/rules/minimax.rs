//! Optimal numbers of weighings, by trying every weighing in every position.

use std::ops::ControlFlow::{Break, Continue};

use foldhash::HashMap;

use super::classes::{Classes, Position, each_weighing};
use super::hopeless::is_hopeless;
use super::hypotheses::Situation;
use super::oblivious;
use super::several::{NumberedMinimax, schedule_for};
use super::trees::{Pans, follow, follow_schedule};
use super::weighing::within_depth;
use crate::budget::{Halt, Meter};
use crate::library::coins::{CoinPuzzle, Outcome, Timing};
use crate::value::Method;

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
    // With fewer suspects than fakes there is no puzzle.
    let too_few = u64::from(puzzle.fakes) - 1;
    let mut coins = too_few;
    while minimax.handles(coins + 1, coins + 1, weighings)? {
        coins += 1;
    }
    while coins > too_few && !minimax.handles(coins, puzzle.genuine.into(), weighings)? {
        coins -= 1;
    }
    Ok(if coins > too_few { coins } else { 0 })
}

/// A strategy with so many weighings, which must suffice.
pub fn strategy(coins: u32, puzzle: &CoinPuzzle, depth: u32, meter: &Meter) -> Result<Vec<Pans>, Halt> {
    let groups = puzzle.groups_of(coins.into());
    let start = Situation::start(puzzle, &groups, puzzle.genuine.into(), meter)?;
    if puzzle.timing == Timing::Oblivious {
        let schedule = schedule_for(puzzle, &groups, puzzle.genuine.into(), depth, meter)?;
        return follow_schedule(puzzle, start, &schedule.expect("so many weighings suffice"), meter);
    }
    let mut solver = NumberedMinimax::new(puzzle, Method::Any, meter);
    follow(puzzle, (start, depth), meter, |situation, depth| {
        Ok((
            solver
                .winning_move(situation, depth)?
                .expect("so many weighings suffice"),
            [depth - 1; 3],
        ))
    })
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
        let Self { puzzle, meter, .. } = *self;
        let groups = puzzle.groups_of(suspects);
        match puzzle.timing {
            Timing::Adaptive if puzzle.fakes > 1 => NumberedMinimax::new(puzzle, Method::Any, meter)
                .is_won(&Situation::start(puzzle, &groups, genuine, meter)?, depth),
            Timing::Oblivious if puzzle.fakes > 1 => {
                Ok(schedule_for(puzzle, &groups, genuine, depth, meter)?.is_some())
            }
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
