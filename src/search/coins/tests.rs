use std::time::Duration;

use kernel::budget::Budget;
use kernel::evidence::{Audit, Family};
use kernel::library::coins::{Target, rules as plain};

use super::*;
use crate::job::{Driver, Settings};
use crate::tests::samples::{puzzle, random_puzzle};

/// The engine's answer, once the checker has passed it in full.
fn checked(question: &CoinsQuestion) -> Value {
    let finding = Job::unsaved(1, &Budget::unlimited(), |job| answer(question, job)).unwrap();
    let audit = Audit::new(Budget::unlimited(), Budget::unlimited());
    assert_eq!(
        (question.examine(&finding, &audit), audit.gaps()),
        (Ok(()), vec![]),
        "{question:?} {finding:?}"
    );
    finding.answer
}

fn capacities(puzzle: &CoinPuzzle, method: Method, upto: u32) -> Vec<u64> {
    let capacity = |weighings| {
        checked(&CoinsQuestion::Capacity {
            weighings,
            puzzle: puzzle.clone(),
            method,
        })
    };
    (0..=upto)
        .map(|weighings| capacity(weighings).as_u64().unwrap())
        .collect()
}

#[test]
fn the_engine_agrees_with_the_plain_rules() {
    let mut rng = fastrand::Rng::with_seed(3);
    let meter = Budget::unlimited().meter();
    for _ in 0..400 {
        let timing = rng
            .choice([Timing::Adaptive, Timing::Adaptive, Timing::Oblivious])
            .unwrap();
        let puzzle = CoinPuzzle {
            timing,
            ..random_puzzle(&mut rng)
        };
        let (coins, weighings) = if timing == Timing::Adaptive {
            (rng.u32(1..=9), rng.u32(0..=3))
        } else {
            (rng.u32(1..=3), rng.u32(0..=2))
        };
        let least = plain::weighings(coins, &puzzle, &meter)
            .unwrap()
            .map_or(Value::Infinity, Value::from);
        let most = plain::capacity(weighings, &puzzle, &meter).unwrap();
        for method in [Method::Any, Method::Exhaustive] {
            assert_eq!(
                checked(&CoinsQuestion::Weighings {
                    coins,
                    puzzle: puzzle.clone(),
                    method
                }),
                least
            );
            assert_eq!(
                checked(&CoinsQuestion::Capacity {
                    weighings,
                    puzzle: puzzle.clone(),
                    method
                }),
                most.into()
            );
        }
        // The checker's recount is the comparison with the plain count.
        checked(&CoinsQuestion::Strategies {
            coins: coins.min(6),
            puzzle,
            depth: weighings,
        });
    }
}

/// Chen et al., "Alternator Coins" (2016), Theorem 6; OEIS A279685 (Khovanova and Knop); and the classical (3^w - 3) / 2.
#[test]
fn published_capacities() {
    assert_eq!(
        capacities(&puzzle(&["LR", "RL"]), Method::Any, 12),
        [1, 1, 3, 5, 11, 21, 43, 85, 171, 341, 683, 1365, 2731]
    );
    assert_eq!(
        capacities(&puzzle(&["LR", "RL"]), Method::Exhaustive, 6),
        [1, 1, 3, 5, 11, 21, 43]
    );
    assert_eq!(
        capacities(&puzzle(&["LHR", "HRL", "RLH"]), Method::Any, 9),
        [1, 1, 3, 6, 16, 39, 91, 216, 499, 1144]
    );
    let twelve = CoinPuzzle {
        target: Target::CoinAndKind,
        ..puzzle(&["L", "H"])
    };
    assert_eq!(capacities(&twelve, Method::Any, 7), [0, 0, 3, 12, 39, 120, 363, 1092]);
    assert_eq!(
        capacities(
            &CoinPuzzle {
                timing: Timing::Oblivious,
                ..twelve
            },
            Method::Any,
            4
        ),
        [0, 0, 3, 12, 39]
    );
}

#[test]
fn an_interrupted_search_ends_with_the_same_evidence() {
    let question = CoinsQuestion::Capacity {
        weighings: 5,
        puzzle: puzzle(&["LHR", "HRL", "RLH"]),
        method: Method::Any,
    };
    let folder = tempfile::tempdir().unwrap();
    let run = |budget: Budget| {
        let settings = Settings {
            folder: Some(folder.path().into()),
            interval: Duration::from_secs(60),
            ..Settings::default()
        };
        Driver::new(settings).solve("capacity", &budget, |job| answer(&question, job))
    };
    let mut halts = 0;
    let resumed = loop {
        match run(Budget::unlimited().within(Duration::from_micros(200 * halts))) {
            Ok(finding) => break finding,
            Err(halt) => assert_eq!(halt, Halt::Time),
        }
        halts += 1;
    };
    assert!(halts > 0);
    assert_eq!(
        Ok(resumed),
        Job::unsaved(1, &Budget::unlimited(), |job| answer(&question, job))
    );
}

#[test]
fn limits_are_stated() {
    for (weighings, timing) in [
        (40, Timing::Adaptive),
        (u32::MAX, Timing::Adaptive),
        (12, Timing::Oblivious),
    ] {
        let question = CoinsQuestion::Capacity {
            weighings,
            puzzle: CoinPuzzle {
                timing,
                ..puzzle(&["L"])
            },
            method: Method::Any,
        };
        assert!(matches!(
            Job::unsaved(1, &Budget::unlimited(), |job| answer(&question, job)),
            Err(Halt::TooLarge(_))
        ));
    }
}
