//! An optimal number of weighings or coins needs a strategy that attains it, and a proof that none does better.

mod losses;
mod packing;
mod several;
mod strategy;
#[cfg(test)]
mod tests;

use losses::Losses;
pub use strategy::{listed, replay};

use super::CoinsQuestion;
use super::evidence::{Evidence, Proof, Recount};
use super::rules::trees::Pans;
use super::rules::{Classes, MAX_DEPTH, count_strategies, is_hopeless};
use crate::evidence::{Audit, Fault, Finding, Piece, require};
use crate::value::Value;

/// Keeps every sum of coins far from overflow.
const MAX_COINS_IN_EVIDENCE: u64 = 1 << 52;

pub fn examine(question: &CoinsQuestion, finding: &Finding<Evidence>, audit: &Audit) -> Result<(), Fault> {
    let Finding { answer, evidence } = finding;
    let meter = audit.replay.meter();
    match question {
        CoinsQuestion::Strategies { coins, puzzle, depth } => {
            require!(
                *evidence == [Piece::Recount(Recount::StrategiesByClass {})],
                "a count of strategies needs exactly one recount"
            );
            audit.sample(&format!("the strategies for {coins} coins"), 1, |_, budget| {
                let found = Value::from(count_strategies(*coins, puzzle, *depth, &budget.meter())?);
                require!(found == *answer, "there are {found} strategies, not {answer}");
                Ok(())
            })
        }
        CoinsQuestion::Strategy { coins, puzzle, method } => {
            let least = Finding {
                answer: answer.items().first().unwrap_or(answer).clone(),
                evidence: evidence.clone(),
            };
            examine(
                &CoinsQuestion::Weighings {
                    coins: *coins,
                    puzzle: puzzle.clone(),
                    method: *method,
                },
                &least,
                audit,
            )?;
            let wanted = match &evidence[0] {
                Piece::Witness(witness) => {
                    Value::tuple([least.answer, Pans::to_value(&listed(witness, puzzle, *coins, &meter)?)])
                }
                _ => Value::Infinity,
            };
            require!(*answer == wanted, "the strategy is not that of the witness");
            Ok(())
        }
        CoinsQuestion::Weighings { coins, puzzle, .. } if *answer == Value::Infinity => {
            require!(
                *evidence == [Piece::Proof(Proof::InseparablePair {})],
                "infinity needs an inseparable pair, and nothing else"
            );
            require!(
                is_hopeless(*coins, puzzle, &meter)?,
                "every two hypotheses can be told apart"
            );
            Ok(())
        }
        CoinsQuestion::Weighings { coins, puzzle, method } if puzzle.fakes > 1 => several::weighings(
            (*coins).into(),
            puzzle,
            *method,
            (whole(answer, MAX_DEPTH.into())? as u32, evidence),
            audit,
        ),
        CoinsQuestion::Capacity {
            weighings,
            puzzle,
            method,
        } if puzzle.fakes > 1 => several::capacity(
            *weighings,
            puzzle,
            *method,
            (whole(answer, MAX_COINS_IN_EVIDENCE)?, evidence),
            audit,
        ),
        CoinsQuestion::Weighings { coins, puzzle, method } => {
            let weighings = whole(answer, MAX_DEPTH.into())? as u32;
            let coins = u64::from(*coins);
            let classes = Classes::new(puzzle, &meter)?;
            let proofs = strategy::replay_first(evidence, puzzle, coins, weighings, &meter)?;
            let losses = Losses::verify(proofs, puzzle, &classes, weighings.saturating_sub(1), *method, audit)?;
            require!(
                weighings == 0 || losses.rules_out(coins, puzzle.genuine.into()),
                "nothing shows that {} weighings are too few",
                weighings - 1
            );
            Ok(())
        }
        CoinsQuestion::Capacity {
            weighings,
            puzzle,
            method,
        } => {
            let most = whole(answer, MAX_COINS_IN_EVIDENCE)?;
            let classes = Classes::new(puzzle, &meter)?;
            let proofs = if most == 0 {
                evidence
            } else {
                strategy::replay_first(evidence, puzzle, most, *weighings, &meter)?
            };
            let losses = Losses::verify(proofs, puzzle, &classes, *weighings, *method, audit)?;
            // A number of suspects that fails with as many real coins to help rules out every greater number.
            let mut coins = most + 1;
            while !losses.rules_out_all_from(coins) {
                meter.tick(10 + losses.len() as u64)?;
                require!(
                    losses.rules_out(coins, puzzle.genuine.into()),
                    "nothing shows that {coins} coins are too many"
                );
                coins += 1;
            }
            Ok(())
        }
    }
}

fn whole(answer: &Value, limit: u64) -> Result<u64, Fault> {
    answer
        .as_u64()
        .filter(|&n| n <= limit)
        .ok_or(Fault::Rejected("the answer is not a whole number in range".into()))
}
