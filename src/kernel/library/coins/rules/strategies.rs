//! Counting and listing adaptive strategies on labelled coins.
//!
//! A tree stops as soon as the answer is known, an impossible outcome has no branch, and a weighing may be wasted.

use std::ops::ControlFlow::{Break, Continue};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use dashu_base::BitTest;
use dashu_int::UBig;
use foldhash::HashMap;

use super::classes::{Walked, each_weighing};
use super::{Classes, Place, Position, within_depth};
use crate::budget::{Halt, Meter};
use crate::library::coins::{CoinPuzzle, Outcome, Strategy};
use crate::value::{Listing, Value, Visitor};

/// Listing goes through the weighings on labelled coins, of which there are exponentially many.
pub const MAX_LISTED_COINS: u64 = 64;

/// The number of strategies of at most this depth.
pub fn count_strategies(coins: u32, puzzle: &CoinPuzzle, depth: u32, meter: &Meter) -> Result<UBig, Halt> {
    within_depth(depth)?;
    let mut census = Census {
        classes: Classes::new(puzzle, meter)?,
        known: HashMap::default(),
    };
    census.count(census.classes.start(coins.into(), puzzle.genuine.into()), depth, meter)
}

/// The strategies of at most this depth, ascending, one at each position.
pub fn strategies(coins: u32, puzzle: &CoinPuzzle, depth: u32, meter: &Meter) -> Result<Arc<dyn Listing>, Halt> {
    within_depth(depth)?;
    if u64::from(coins) + u64::from(puzzle.genuine) > MAX_LISTED_COINS {
        return Err(Halt::TooLarge(format!(
            "listing strategies for more than {MAX_LISTED_COINS} coins"
        )));
    }
    let mut census = Census {
        classes: Classes::new(puzzle, meter)?,
        known: HashMap::default(),
    };
    let start = [
        vec![census.classes.first(); coins as usize],
        vec![0; puzzle.genuine as usize],
    ]
    .concat();
    let positions = census.count_labelled(&start, depth, meter)?;
    Ok(Arc::new(Ranked {
        start,
        depth,
        positions,
        tables: Mutex::new((census, HashMap::default())),
    }))
}

struct Census {
    classes: Classes,
    known: HashMap<(Position, u32), UBig>,
}

impl Census {
    fn count(&mut self, position: Position, depth: u32, meter: &Meter) -> Result<UBig, Halt> {
        meter.tick(10)?;
        if depth == 0 || self.classes.is_settled(&position) {
            return Ok(u8::from(self.classes.is_settled(&position)).into());
        }
        let key = (position, depth);
        if let Some(count) = self.known.get(&key) {
            return Ok(count.clone());
        }
        let mut sum = UBig::ZERO;
        let _ = each_weighing(&key.0, &mut |weighing| {
            let mut ways = UBig::ONE;
            for outcome in [Outcome::L, Outcome::R, Outcome::E] {
                ways *= self.count(self.classes.after(&key.0, weighing, outcome), depth - 1, meter)?;
                if ways.is_zero() {
                    return Ok(Continue(()));
                }
                meter.tick((ways.bit_len() as u64 / 256).pow(2))?;
                if ways.bit_len() > 1 << 24 {
                    return Err(Halt::TooLarge(
                        "a count of strategies with over five million digits".into(),
                    ));
                }
            }
            for (class, &coins) in key.0.iter().enumerate() {
                let left = weighing.left[class];
                let right = weighing.right[class];
                for (from, taken) in [(coins, left), (coins - left, right)] {
                    for i in 0..taken {
                        meter.tick(2 + ways.bit_len() as u64 / 256)?;
                        ways = ways * (from - i) / (i + 1);
                    }
                }
            }
            sum += ways;
            Ok(Continue(()))
        })?;
        self.known.insert(key, sum.clone());
        Ok(sum)
    }

    /// The count for coins of these classes, saturated.
    fn count_labelled(&mut self, coins: &[usize], depth: u32, meter: &Meter) -> Result<u64, Halt> {
        Ok(self
            .count(self.position(coins), depth, meter)?
            .try_into()
            .unwrap_or(u64::MAX))
    }

    fn position(&self, coins: &[usize]) -> Position {
        let mut position = self.classes.start(0, 0);
        coins.iter().for_each(|&class| position[class] += 1);
        position
    }

    /// The first weighings of strategies, ascending, as far as ranks reach.
    fn openings(&mut self, coins: &[usize], depth: u32, meter: &Meter) -> Result<Vec<Opening>, Halt> {
        let all: Vec<u32> = (1..=coins.len() as u32).collect();
        let pan = |coins: &[u32]| Value::list(coins.iter().copied());
        let mut openings = Vec::new();
        let mut rank = 0u64;
        let _ = each_subset(&all, 1..all.len() / 2 + 1, &mut Vec::new(), &mut |left| {
            let rest: Vec<u32> = all.iter().copied().filter(|coin| !left.contains(coin)).collect();
            each_subset(&rest, left.len()..left.len() + 1, &mut Vec::new(), &mut |right| {
                let after = Outcome::ALL.map(|outcome| {
                    let next = |(&class, coin)| self.classes.next(class, Place::of(coin, left, right), outcome);
                    coins.iter().zip(&all).map(next).collect::<Vec<_>>()
                });
                let mut counts = [0; 3];
                for (count, coins) in counts.iter_mut().zip(&after) {
                    *count = self.count_labelled(coins, depth - 1, meter)?;
                }
                if !counts.contains(&0) {
                    openings.push(Opening {
                        rank,
                        left: pan(left),
                        right: pan(right),
                        after,
                        counts,
                    });
                    rank = rank.saturating_add(counts.into_iter().fold(1, u64::saturating_mul));
                }
                Ok(if rank == u64::MAX { Break(()) } else { Continue(()) })
            })
        })?;
        Ok(openings)
    }
}

/// Visits in lexicographic order the extensions of `chosen` from `ground` that have one of these sizes.
fn each_subset(
    ground: &[u32],
    sizes: Range<usize>,
    chosen: &mut Vec<u32>,
    visit: &mut dyn FnMut(&[u32]) -> Walked,
) -> Walked {
    if sizes.contains(&chosen.len()) && visit(chosen)?.is_break() {
        return Ok(Break(()));
    }
    for (i, &coin) in ground.iter().enumerate() {
        if chosen.len() + 1 >= sizes.end || chosen.len() + ground.len() - i < sizes.start {
            break;
        }
        chosen.push(coin);
        let flow = each_subset(&ground[i + 1..], sizes.clone(), chosen, visit)?;
        chosen.pop();
        if flow.is_break() {
            return Ok(flow);
        }
    }
    Ok(Continue(()))
}

struct Opening {
    /// Of the first strategy that opens this way.
    rank: u64,
    left: Value,
    right: Value,
    /// For each outcome, the class of every coin and the number of ways to go on.
    after: [Vec<usize>; 3],
    counts: [u64; 3],
}

type Tables = (Census, HashMap<(Vec<usize>, u32), Arc<[Opening]>>);

struct Ranked {
    start: Vec<usize>,
    depth: u32,
    positions: u64,
    tables: Mutex<Tables>,
}

/// The strategy of this rank, or `None` if no coin can be the odd one.
fn unrank(tables: &mut Tables, coins: &[usize], depth: u32, rank: u64, meter: &Meter) -> Result<Option<Value>, Halt> {
    meter.tick(15)?;
    let (census, known) = tables;
    if census.classes.is_settled(&census.position(coins)) {
        return Ok(coins
            .iter()
            .position(|&class| class != 0)
            .map(|coin| Strategy::Name(&(coin + 1).into()).into()));
    }
    let key = (coins.to_vec(), depth);
    if !known.contains_key(&key) {
        known.insert(key.clone(), census.openings(coins, depth, meter)?.into());
    }
    let openings = Arc::clone(&known[&key]);
    let opening = &openings[openings.partition_point(|opening| opening.rank <= rank) - 1];
    let mut rest = rank - opening.rank;
    let mut next = [None, None, None];
    for outcome in (0..3).rev() {
        next[outcome] = unrank(
            tables,
            &opening.after[outcome],
            depth - 1,
            rest % opening.counts[outcome],
            meter,
        )?;
        rest /= opening.counts[outcome];
    }
    let next = next.each_ref().map(Option::as_ref);
    Ok(Some(
        Strategy::Weigh {
            left: &opening.left,
            right: &opening.right,
            next,
        }
        .into(),
    ))
}

impl Listing for Ranked {
    fn positions(&self) -> u64 {
        self.positions
    }

    fn walk(&self, positions: Range<u64>, meter: &Meter, visit: &mut Visitor) -> Walked {
        for rank in positions {
            let tree = unrank(
                &mut self.tables.lock().expect("no holder panics"),
                &self.start,
                self.depth,
                rank,
                meter,
            )?;
            if visit(tree.expect("there is a suspect")).is_break() {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }
}
