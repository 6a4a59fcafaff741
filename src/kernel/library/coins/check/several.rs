//! Optima with several fakes. A strategy is replayed on numbered coins, and each search that found none is redone.

use super::strategy::replay_first;
use crate::evidence::{Audit, Fault, Piece, require};
use crate::library::coins::evidence::{Evidence, Recount};
use crate::library::coins::puzzle::{CoinPuzzle, Timing};
use crate::library::coins::rules::{NumberedMinimax, Situation, schedule_for};
use crate::value::Method;

pub fn weighings(
    coins: u64,
    puzzle: &CoinPuzzle,
    method: Method,
    (depth, evidence): (u32, &[Evidence]),
    audit: &Audit,
) -> Result<(), Fault> {
    let rest = replay_first(evidence, puzzle, coins, depth, &audit.replay.meter())?;
    let failures = Vec::from_iter((depth > 0).then_some((coins, puzzle.genuine.into())));
    confirm(rest, &failures, puzzle, method, depth.saturating_sub(1), audit)
}

pub fn capacity(
    depth: u32,
    puzzle: &CoinPuzzle,
    method: Method,
    (most, evidence): (u64, &[Evidence]),
    audit: &Audit,
) -> Result<(), Fault> {
    let rest = if most == 0 {
        evidence
    } else {
        replay_first(evidence, puzzle, most, depth, &audit.replay.meter())?
    };
    // A number of suspects that fails with as many real coins to help rules out every greater number.
    let first = (most + 1).max(puzzle.fakes.into());
    let last = first + rest.len().saturating_sub(1) as u64;
    let failures = (first..last)
        .map(|coins| (coins, puzzle.genuine.into()))
        .chain([(last, last)]);
    confirm(rest, &Vec::from_iter(failures), puzzle, method, depth, audit)
}

/// Each failure is a number of suspects and of real coins.
fn confirm(
    pieces: &[Evidence],
    failures: &[(u64, u64)],
    puzzle: &CoinPuzzle,
    method: Method,
    depth: u32,
    audit: &Audit,
) -> Result<(), Fault> {
    let wanted = failures
        .iter()
        .map(|&(coins, genuine)| Piece::Recount(Recount::NoStrategy { coins, genuine }));
    require!(
        pieces.iter().cloned().eq(wanted),
        "the searches are not those that rule out a better answer"
    );
    audit.sample(
        &format!("the strategies of {depth} weighings"),
        failures.len(),
        |failure, budget| {
            let (coins, genuine) = failures[failure];
            let meter = budget.meter();
            let groups = puzzle.groups_of(coins);
            let start = Situation::start(puzzle, &groups, genuine.min(coins), &meter)?;
            let mut solver = NumberedMinimax::new(puzzle, method, &meter);
            let is_won = match puzzle.timing {
                Timing::Adaptive => solver.is_won(&start, depth)?,
                Timing::Oblivious => {
                    !solver.is_overfull(&start, depth)
                        && schedule_for(puzzle, &groups, genuine, depth, &meter)?.is_some()
                }
            };
            require!(!is_won, "{coins} coins do have a strategy");
            Ok(())
        },
    )
}
