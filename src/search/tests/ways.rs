//! The ways to decide a claim, other than the plain one.

use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use kernel::budget::{Budget, Condition, Halt};
use kernel::certificate::Search;
use kernel::tree::{Program, Route};

use super::{passes, verifier};
use crate::ir::Passes;
use crate::job::{Driver, PENDING, Settings, Share};
use crate::shared::Handover;
use crate::verdict::{Outcome, Reach};
use crate::verifier::Verifier;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// As it is written, with no unrolling.
    Compiled,
    Pruned,
    Solved,
    Sharded,
    Resumed,
}

/// An outcome, and how many times its run had to be taken up again.
pub struct Run {
    pub outcome: Outcome,
    pub restarts: u64,
}

impl Way {
    pub const ALL: [Self; 5] = [Self::Compiled, Self::Pruned, Self::Solved, Self::Sharded, Self::Resumed];

    /// One in three of the runs that are broken up uses the solver.
    pub fn route(self, seed: u64) -> Route {
        match self {
            Self::Solved => Route::Sat,
            Self::Sharded | Self::Resumed if seed.is_multiple_of(3) => Route::Sat,
            _ => Route::Enumerate,
        }
    }

    pub fn run(self, program: &Program, seed: u64) -> Run {
        let route = self.route(seed);
        let mut unbroken = verifier(Search::Engines, Handover::AtOnce, 1);
        unbroken.route = Some(route);
        match self {
            Self::Sharded => return in_shards(program, route, 2 + seed % 2),
            Self::Resumed => return interrupted(program, route, 1 + seed % 23),
            Self::Solved => unbroken.handover = Handover::WhenLarge,
            Self::Pruned => unbroken.passes = passes(seed),
            Self::Compiled => {
                unbroken.passes = Passes {
                    unroll: false,
                    ..Passes::default()
                }
            }
        }
        Run {
            outcome: decide(&unbroken, program, &budget()),
            restarts: 0,
        }
    }
}

/// A few statements have vast encodings, and would take most of the time of a long run.
fn budget() -> Budget {
    Budget::unlimited().within(Duration::from_millis(500))
}

pub fn decide(verifier: &Verifier, program: &Program, budget: &Budget) -> Outcome {
    verifier.decide(program, &Reach::Onward, budget, &mut |_| {})
}

/// What one process would do. It knows only what is in the folder, and a shard does nothing of another's.
fn process(program: &Program, route: Route, folder: &Path, share: Share, budget: &Budget) -> Outcome {
    let settings = Settings {
        threads: Some(1),
        folder: Some(folder.into()),
        interval: Duration::from_secs(3600),
        share,
        grace: Some(Duration::ZERO),
        ..Settings::default()
    };
    let mut verifier = Verifier::new(Driver::new(settings), Search::Engines);
    verifier.handover = Handover::AtOnce;
    verifier.route = Some(route);
    let outcome = decide(&verifier, program, budget);
    verifier.driver.save().unwrap();
    outcome
}

fn in_shards(program: &Program, route: Route, of: u64) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let shards = (1..=of).map(|index| Share::Shard { index, of });
    let round = shards.chain([Share::Merge { of }]);
    let budget = budget();
    for (share, restarts) in round.cycle().zip(0..2000) {
        let outcome = process(program, route, folder.path(), share, &budget);
        // A shard's error reaches the merge by way of the command, and not of the checkpoints.
        let is_last = share == Share::Merge { of } || matches!(outcome, Outcome::Error(_));
        if is_last && outcome.halt() != Some(&PENDING) {
            return Run { outcome, restarts };
        }
    }
    panic!("the rounds never end: {}", program.quoted.source())
}

/// It stands for a signal, which comes after so many polls.
#[derive(Debug)]
struct Countdown(AtomicU64);

impl Condition for Countdown {
    fn poll(&self) -> Result<(), Halt> {
        let before = self.0.update(Relaxed, Relaxed, |left| left.saturating_sub(1));
        if before == 0 { Err(Halt::Stopped) } else { Ok(()) }
    }
}

fn interrupted(program: &Program, route: Route, polls: u64) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let run = |(polls, restarts)| {
        let budget = budget().with_condition(Countdown(AtomicU64::new(polls)));
        Run {
            outcome: process(program, route, folder.path(), Share::Whole, &budget),
            restarts,
        }
    };
    let mut runs = [polls, 7 * polls, u64::MAX].into_iter().zip(0..).map(run);
    runs.find(|run| run.outcome.halt() != Some(&Halt::Stopped)).unwrap()
}
