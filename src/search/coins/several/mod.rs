//! Several odd coins. What is known is then no count of coins by class, but a list of suspicions; coins that it cannot tell apart still form classes.
//!
//! A search is a round of seeded attempts, each more patient than the last.

mod adaptive;
mod layout;
mod oblivious;
mod suspicions;
mod tally;
mod weighings;

use adaptive::Verdict;
use kernel::budget::{Budget, Halt};
use kernel::evidence::Piece;
use kernel::library::coins::evidence::{Evidence, Recount, Witness};
use kernel::library::coins::{CoinPuzzle, Timing};
use kernel::value::Method;
use serde::{Deserialize, Serialize};
pub use suspicions::{Rules, Suspicions};
pub use tally::Tally;

use super::optimum::{Optimum, within_depth};
use crate::job::Job;

const ATTEMPTS: u64 = 96;

#[derive(PartialEq, Serialize, Deserialize)]
enum Found {
    Strategy(Witness),
    Impossible,
    GaveUp,
}

pub struct Search<'s> {
    pub puzzle: &'s CoinPuzzle,
    pub method: Method,
    pub job: &'s Job<'s>,
}

fn failure(coins: u64, genuine: u64) -> Evidence {
    Piece::Recount(Recount::NoStrategy { coins, genuine })
}

impl Search<'_> {
    pub fn least_depth(&self, coins: u64) -> Result<Optimum, Halt> {
        let genuine = self.puzzle.genuine.into();
        let mut depth = 0;
        loop {
            if let Some(witness) = self.strategy(coins, genuine, depth)? {
                let proof = Vec::from_iter((depth > 0).then(|| failure(coins, genuine)));
                return Ok(Optimum {
                    value: depth.into(),
                    strategy: Some(Piece::Witness(witness)),
                    proof,
                });
            }
            depth = within_depth(depth + 1)?;
        }
    }

    /// More coins can be easier, but not than fewer with real coins to spare.
    pub fn most_coins(&self, depth: u32) -> Result<Optimum, Halt> {
        let genuine = self.puzzle.genuine.into();
        let mut best = Optimum {
            value: 0,
            strategy: None,
            proof: Vec::new(),
        };
        for coins in u64::from(self.puzzle.fakes).. {
            match self.strategy(coins, genuine, depth)? {
                Some(witness) => {
                    best = Optimum {
                        value: coins,
                        strategy: Some(Piece::Witness(witness)),
                        proof: Vec::new(),
                    }
                }
                None if genuine < coins && self.strategy(coins, coins, depth)?.is_some() => {
                    best.proof.push(failure(coins, genuine))
                }
                None => {
                    best.proof.push(failure(coins, coins));
                    break;
                }
            }
        }
        Ok(best)
    }

    fn strategy(&self, coins: u64, genuine: u64, depth: u32) -> Result<Option<Witness>, Halt> {
        let rules = &Rules::new(self.puzzle)?;
        let groups = self.puzzle.groups_of(coins);
        let start = rules.start(&groups, genuine.min(coins), &self.job.budget.meter())?;
        if self.method == Method::Any && adaptive::load(rules, &start, depth) > 3u64.saturating_pow(depth) {
            return Ok(None);
        }
        if self.puzzle.timing == Timing::Oblivious && depth > oblivious::MAX_WEIGHINGS {
            return Err(Halt::TooLarge(format!(
                "more than {} oblivious weighings for several fakes",
                oblivious::MAX_WEIGHINGS
            )));
        }
        let attempt = |number, budget: &Budget| {
            let meter = budget.meter();
            let (verdict, witness) = match self.puzzle.timing {
                Timing::Adaptive => {
                    let mut attempt = adaptive::Attempt::new(rules, self.method, number, &meter);
                    let verdict = attempt.decide(&start, depth)?;
                    let mut weighings = Vec::new();
                    if verdict == Verdict::Won {
                        attempt.list(&start, &Vec::from_iter(1..=start.coins as u32), depth, &mut weighings)?;
                    }
                    (verdict, Witness::Numbered { weighings })
                }
                Timing::Oblivious => {
                    let mut attempt = oblivious::Attempt::new(rules, &start, &groups, depth, number, &meter);
                    let verdict = attempt.decide(0, 0)?;
                    let itinerary = |coin: usize| {
                        attempt
                            .places
                            .iter()
                            .map(|places| ['-', 'L', 'R'][places[coin]])
                            .collect()
                    };
                    (
                        verdict,
                        Witness::Schedule {
                            itineraries: (0..coins as usize).map(itinerary).collect(),
                        },
                    )
                }
            };
            Ok(match verdict {
                Verdict::Won => Found::Strategy(witness),
                Verdict::Lost => Found::Impossible,
                Verdict::Unknown => Found::GaveUp,
            })
        };
        let name = format!("strategies of {depth} weighings for {coins} suspects and {genuine} real coins");
        match self
            .job
            .round_until(&name, ATTEMPTS, attempt, |found| *found != Found::GaveUp)
            .whole()?
            .pop()
        {
            Some(Found::Strategy(witness)) => Ok(Some(witness)),
            Some(Found::Impossible) => Ok(None),
            _ => Err(Halt::TooLarge(format!("{name} were neither found nor ruled out"))),
        }
    }
}
