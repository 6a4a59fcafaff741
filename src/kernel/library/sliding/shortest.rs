//! Confirming that a walk is a shortest one, or the first of those.

use super::Board;
use super::guide::Guide;
use super::walks::{finish, first_walk, gap, openings};
use crate::budget::{Budget, Halt};
use crate::evidence::{Audit, Fault, require};

/// The steps for a search that is tried whole before it is cut into pieces.
const QUICK: u64 = 1_000_000;
/// Of all the openings together, for each of their moves.
const OPENING_CELLS: usize = 1 << 16;

pub enum Said<'w> {
    /// No walk has fewer moves than so many.
    Shortest(usize),
    /// Nor has an earlier one than this as few.
    First(&'w [Board]),
}

/// There is a walk of the length that is said.
pub fn examine(from: &Board, to: &Board, said: Said, audit: &Audit) -> Result<(), Fault> {
    let (moves, first) = match said {
        Said::Shortest(moves) => (moves, None),
        Said::First(walk) => (walk.len() - 1, Some(walk)),
    };
    let Some(shorter) = moves.checked_sub(gap(from)) else {
        return Ok(());
    };
    let most = if first.is_some() { moves } else { shorter };
    if let Ok(found) = first_walk(from, to, most, &audit.glance(QUICK).meter()) {
        require!(
            found.as_ref().is_none_or(|found| found.len() > moves),
            "a shorter walk exists"
        );
        require!(found.as_deref() == first, "an earlier walk exists");
        return Ok(());
    }
    let openings = openings(from, to, OPENING_CELLS / from.tiles.len());
    let mut searcher = Searcher {
        guide: Guide::by_taxicab(to),
        next_size: 3,
        spent: 0,
    };
    audit.sample(
        &format!("the walks from {:.100}", from.to_state().to_string()),
        openings.len(),
        |number, budget| {
            let opening = &openings[number];
            require!(
                searcher.finished(opening, shorter, budget)?.is_none(),
                "a shorter walk exists"
            );
            if let Some(first) = first.filter(|&first| opening[..] <= *first) {
                let found = searcher.finished(opening, moves, budget)?;
                require!(found.is_none_or(|found| found == first), "an earlier walk exists");
            }
            Ok(())
        },
    )
}

/// It makes larger tables whenever it has searched for a fair part of the time that they take.
struct Searcher {
    guide: Guide,
    next_size: usize,
    spent: u64,
}

impl Searcher {
    /// The first walk to the goal that has this opening and at most `bound` moves.
    fn finished(&mut self, opening: &[Board], bound: usize, budget: &Budget) -> Result<Option<Vec<Board>>, Halt> {
        loop {
            let cost = Guide::cost(&self.guide.goal, self.next_size).filter(|&cost| 2 * cost < budget.steps_left());
            let patience = cost.map_or(u64::MAX, |cost| (cost / 2).saturating_sub(self.spent));
            let attempt = budget.with_steps(patience);
            let before = attempt.steps_left();
            let mut walk = opening.to_vec();
            let outcome = finish(&mut walk, &self.guide, bound, &attempt.meter());
            self.spent += before - attempt.steps_left();
            if outcome != Err(Halt::Steps) || cost.is_none() {
                return outcome.map(|is_finished| is_finished.then_some(walk));
            }
            match Guide::by_groups(&self.guide.goal, self.next_size, &budget.meter()) {
                Err(Halt::Memory { .. }) => self.next_size = usize::MAX,
                guide => {
                    self.guide = guide?;
                    self.next_size += 1;
                }
            }
        }
    }
}
