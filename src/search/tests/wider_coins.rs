//! Several fakes, lies and groups: the engines against the plain rules, and the checker against forgeries.

use kernel::budget::Budget;
use kernel::evidence::{Audit, Family, Fault, Finding, Piece};
use kernel::library::coins::evidence::{Case, Evidence, Proof, Recount, Witness};
use kernel::library::coins::rules::{self, NumberedMinimax, Situation};
use kernel::library::coins::{CoinPuzzle, CoinsQuestion, Group, Strategies, Timing};
use kernel::value::{Method, Value};

use super::samples::{members, puzzle, random_puzzle};
use super::seeds;
use crate::coins::{answer, listing};
use crate::job::Job;

fn find(question: &CoinsQuestion) -> Finding<Evidence> {
    Job::unsaved(1, &Budget::unlimited(), |job| answer(question, job))
        .unwrap_or_else(|halt| panic!("{question:?}: {halt}"))
}

fn examine(question: &CoinsQuestion, finding: &Finding<Evidence>) -> Result<(), Fault> {
    let audit = Audit::new(Budget::unlimited(), Budget::unlimited());
    question
        .examine(finding, &audit)
        .inspect(|()| assert_eq!(audit.gaps(), []))
}

fn checked(question: &CoinsQuestion) -> Value {
    let finding = find(question);
    assert_eq!(examine(question, &finding), Ok(()), "{question:?} {finding:?}");
    finding.answer
}

/// With its number of suspects.
fn wider_puzzle(seed: u64) -> (u32, CoinPuzzle) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut puzzle = random_puzzle(&mut rng);
    puzzle.kinds.truncate(2);
    puzzle.fakes = rng.choice([1, 1, 2, 2, 3]).unwrap();
    puzzle.lies = rng.choice([0, 0, 1]).unwrap();
    puzzle.timing = rng
        .choice([Timing::Adaptive, Timing::Adaptive, Timing::Oblivious])
        .unwrap();
    let coins = rng.u32(puzzle.fakes..=4);
    if coins > 1 && rng.u8(..3) == 0 {
        let first = rng.u64(1..coins.into());
        puzzle.groups = vec![
            Group {
                coins: first,
                kinds: vec![0],
            },
            Group {
                coins: u64::from(coins) - first,
                kinds: (rng.usize(..puzzle.kinds.len())..puzzle.kinds.len()).collect(),
            },
        ];
    }
    (coins, puzzle)
}

#[test]
fn optima_agree_with_the_rules_on_numbered_coins() {
    let mut compared = 0;
    for seed in seeds(0..400) {
        let (coins, puzzle) = wider_puzzle(seed);
        let meter = Budget::unlimited().with_steps(2_000_000).meter();
        let method = if seed % 4 == 0 { Method::Exhaustive } else { Method::Any };
        let Ok(least) = rules::weighings(coins, &puzzle, &meter) else {
            continue;
        };
        if least > Some(4) && (puzzle.timing == Timing::Oblivious || method == Method::Exhaustive) {
            continue;
        }
        let wanted = least.map_or(Value::Infinity, Value::from);
        assert_eq!(
            checked(&CoinsQuestion::Weighings {
                coins,
                puzzle: puzzle.clone(),
                method
            }),
            wanted,
            "seed {seed}"
        );
        let strategy = checked(&CoinsQuestion::Strategy {
            coins,
            puzzle: puzzle.clone(),
            method,
        });
        assert_eq!(strategy.items().first().unwrap_or(&strategy), &wanted, "seed {seed}");
        // This uses neither the classes of one odd coin nor any bound.
        let groups = puzzle.groups_of(coins.into());
        let start = Situation::start(&puzzle, &groups, puzzle.genuine.into(), &meter);
        let suffices = |depth| match puzzle.timing {
            Timing::Adaptive => NumberedMinimax::new(&puzzle, Method::Exhaustive, &meter)
                .is_won(start.as_ref().ok()?, depth)
                .ok(),
            Timing::Oblivious => rules::schedule_for(&puzzle, &groups, puzzle.genuine.into(), depth, &meter)
                .ok()
                .map(|found| found.is_some()),
        };
        for depth in 0..=least.unwrap_or(3) {
            assert_ne!(
                suffices(depth),
                Some(least != Some(depth)),
                "seed {seed}, depth {depth}"
            );
        }
        let meter = Budget::unlimited().with_steps(2_000_000).meter();
        let weighings = 2 + u32::from(puzzle.timing == Timing::Adaptive && puzzle.lies > 0);
        if puzzle.groups.is_empty()
            && let Ok(most) = rules::capacity(weighings, &puzzle, &meter)
        {
            assert_eq!(
                checked(&CoinsQuestion::Capacity {
                    weighings,
                    puzzle,
                    method
                }),
                most.into(),
                "seed {seed}"
            );
        }
        compared += 1;
    }
    assert!(compared > 200, "{compared}");
}

#[test]
fn counts_and_listings_of_strategies_agree() {
    let meter = Budget::unlimited().meter();
    let mut listed = 0;
    for seed in seeds(0..120) {
        let (coins, puzzle) = wider_puzzle(seed);
        let puzzle = CoinPuzzle {
            timing: Timing::Adaptive,
            genuine: puzzle.genuine.min(1),
            ..puzzle
        };
        let depth = 2 + u32::from(coins < 4);
        checked(&CoinsQuestion::Strategies {
            coins,
            puzzle: puzzle.clone(),
            depth,
        });
        let plain = rules::strategies(coins, &puzzle, depth, &meter).unwrap();
        let fast = listing(&Strategies { coins, puzzle, depth }, &meter).unwrap();
        let part = plain.positions() / 3..plain.positions().min(plain.positions() / 3 + 30);
        assert_eq!(
            (fast.positions(), members(&*fast, part.clone())),
            (plain.positions(), members(&*plain, part)),
            "seed {seed}"
        );
        listed += usize::from(plain.positions() > 1);
    }
    assert!(listed > 20, "{listed}");
}

fn capacity(weighings: u32, puzzle: &CoinPuzzle) -> CoinsQuestion {
    CoinsQuestion::Capacity {
        weighings,
        puzzle: puzzle.clone(),
        method: Method::Any,
    }
}

/// Two light coins are from Knop and Polubasov (2015).
#[test]
fn published_capacities() {
    let two = CoinPuzzle {
        fakes: 2,
        ..puzzle(&["L"])
    };
    assert_eq!(
        [1, 2, 3, 4, 5, 6].map(|weighings| checked(&capacity(weighings, &two))),
        [3, 4, 7, 13, 22, 38].map(Value::from)
    );
}

#[test]
fn a_capacity_cannot_be_forged() {
    let mixed = CoinPuzzle {
        timing: Timing::Oblivious,
        ..puzzle(&["H", "HHR", "L"])
    };
    let two = CoinPuzzle {
        fakes: 2,
        ..puzzle(&["L"])
    };
    for puzzle in [
        mixed,
        CoinPuzzle {
            lies: 1,
            ..puzzle(&["L"])
        },
        two.clone(),
        CoinPuzzle {
            timing: Timing::Oblivious,
            ..two
        },
    ] {
        let question = capacity(
            if puzzle.timing == Timing::Oblivious && puzzle.fakes > 1 {
                3
            } else {
                4
            },
            &puzzle,
        );
        let honest = find(&question);
        assert_eq!(examine(&question, &honest), Ok(()));
        let most = honest.answer.as_u64().unwrap();
        // A sound strategy for one coin fewer, with the proof that was for one more.
        let fewer = find(&CoinsQuestion::Weighings {
            coins: most as u32 - 1,
            puzzle: puzzle.clone(),
            method: Method::Any,
        });
        let mut lower = Finding {
            answer: (most - 1).into(),
            evidence: [&fewer.evidence[..1], &honest.evidence[1..]].concat(),
        };
        for piece in &mut lower.evidence {
            match piece {
                Piece::Proof(Proof::PackingCases { coins, .. }) => *coins -= 1,
                Piece::Recount(Recount::NoStrategy { coins, genuine }) => {
                    (*coins, *genuine) = (*coins - 1, genuine.saturating_sub(1))
                }
                _ => {}
            }
        }
        let higher = Finding {
            answer: (most + 1).into(),
            ..honest.clone()
        };
        let mut cut = honest.clone();
        match cut.evidence.last_mut().unwrap() {
            Piece::Proof(Proof::PackingCases { cases, .. }) => assert!(matches!(cases.pop(), Some(Case::Bound { .. }))),
            _ => drop(cut.evidence.pop()),
        }
        for forged in [lower, higher, cut] {
            assert!(
                matches!(examine(&question, &forged), Err(Fault::Rejected(_))),
                "{question:?} {forged:?}"
            );
        }
    }
}

#[test]
fn each_rule_of_a_numbered_strategy_is_enforced() {
    let question = CoinsQuestion::Weighings {
        coins: 7,
        puzzle: CoinPuzzle {
            fakes: 2,
            ..puzzle(&["L"])
        },
        method: Method::Any,
    };
    let changes: [fn(&mut Vec<rules::trees::Pans>); 6] = [
        |list| drop(list.pop()),
        |list| list.push(list[0].clone()),
        |list| list[0].0.push(8),
        |list| list[0].1 = list[0].0.clone(),
        |list| list[0].0.clear(),
        |list| list.insert(1, list[0].clone()),
    ];
    for change in changes {
        let mut forged = find(&question);
        let Piece::Witness(Witness::Numbered { weighings }) = &mut forged.evidence[0] else {
            panic!("it has no strategy")
        };
        change(weighings);
        assert!(
            matches!(examine(&question, &forged), Err(Fault::Rejected(_))),
            "{forged:?}"
        );
    }
}

#[test]
fn a_schedule_must_tell_several_fakes_apart_and_a_strategy_must_be_its_witness() {
    let mut two_fakes = puzzle(&["L"]);
    two_fakes.fakes = 2;
    let asked = CoinsQuestion::Strategy {
        coins: 4,
        puzzle: two_fakes.clone(),
        method: Method::Any,
    };
    let mut finding = find(&asked);
    assert_eq!(examine(&asked, &finding), Ok(()));
    finding.answer = Value::tuple([finding.answer.items()[0].clone(), Value::List([].into())]);
    assert!(examine(&asked, &finding).is_err());

    two_fakes.timing = Timing::Oblivious;
    let asked = CoinsQuestion::Weighings {
        coins: 4,
        puzzle: two_fakes,
        method: Method::Any,
    };
    let mut finding = find(&asked);
    let Piece::Witness(Witness::Schedule { itineraries }) = &mut finding.evidence[0] else {
        panic!("it has a schedule")
    };
    let length = itineraries[0].len();
    *itineraries = ["L", "R", "-", "-"].map(|place| place.repeat(length)).into();
    assert!(matches!(examine(&asked, &finding), Err(Fault::Rejected(rule)) if rule.contains("share an outcome")));
}
