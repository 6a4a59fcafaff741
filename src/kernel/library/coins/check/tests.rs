use std::sync::Arc;

use super::*;
use crate::budget::Budget;
use crate::library::coins::evidence::{Lemma, Loss};
use crate::library::coins::rules::tests::{is_won, puzzle, random_puzzle};
use crate::library::coins::{CoinPuzzle, Timing};
use crate::library::domains::lists::Compositions;
use crate::value::{Class, Flow, Method};

#[test]
fn a_search_for_schedules_rules_out_its_own_number_of_coins_alone() {
    let audit = Audit::new(Budget::unlimited(), Budget::unlimited());
    let puzzle = CoinPuzzle {
        timing: Timing::Oblivious,
        ..puzzle(&["L"])
    };
    let classes = Classes::new(&puzzle, &audit.replay.meter()).unwrap();
    let proofs = [Piece::Recount(Recount::NoSchedule { coins: 4 })];
    let losses = Losses::verify(&proofs, &puzzle, &classes, 1, Method::Any, &audit).unwrap();
    assert_eq!([3, 4, 5].map(|coins| losses.rules_out(coins, 0)), [false, true, false]);
}

/// Every way to put this many coins into classes.
fn positions(classes: &Classes, coins: usize) -> Vec<Vec<u64>> {
    let meter = Budget::unlimited().meter();
    let length = classes.members.len();
    let listing = Arc::new(Compositions { n: coins + length }).listing(&meter).unwrap();
    let mut found = Vec::new();
    let _ = listing.walk(0..listing.positions(), &meter, &mut |parts| {
        if parts.items().len() == length {
            found.push(parts.items().iter().map(|part| part.as_u64().unwrap() - 1).collect());
        }
        Flow::Continue(())
    });
    found
}

#[test]
fn a_position_passes_for_lost_just_when_it_is() {
    let mut rng = fastrand::Rng::with_seed(3);
    let audit = Audit::new(Budget::unlimited(), Budget::unlimited());
    let table = |positions| {
        Piece::Proof(Proof::LostPositions {
            lemma: Lemma::Domination,
            positions,
        })
    };
    let mut outcomes = [0, 0];
    for _ in 0..150 {
        let puzzle = random_puzzle(&mut rng);
        let classes = Classes::new(&puzzle, &audit.replay.meter()).unwrap();
        if classes.members.len() > 6 {
            continue;
        }
        let verify = |proofs, depth| Losses::verify(proofs, &puzzle, &classes, depth, Method::Any, &audit);
        let all = positions(&classes, rng.usize(2..=5));
        let lost = all.iter().filter(|position| !is_won(&classes, position, 1));
        let lost: Vec<Loss> = lost
            .map(|position| Loss {
                coins: position.clone(),
                weighings: 1,
            })
            .collect();
        let mut trials = Vec::new();
        for weighings in [1, 2, 1, 2, 2, 2] {
            let loss = Loss {
                coins: rng.choice(&all).unwrap().clone(),
                weighings,
            };
            let is_lost = !is_won(&classes, &loss.coins, weighings);
            let bound = Piece::Proof(Proof::CountingBound {
                words: puzzle.kinds.clone(),
            });
            trials.push(([table([&lost[..], &[loss]].concat()), bound], weighings, is_lost));
        }
        for (proofs, depth, is_lost) in &trials {
            outcomes[usize::from(*is_lost)] += 1;
            for proofs in [&proofs[..1], proofs] {
                let losses = verify(proofs, *depth);
                assert_eq!(losses.is_ok(), *is_lost, "{puzzle:?} {proofs:?}");
                for (suspects, genuine) in (1..=4).flat_map(|suspects| [0, 1, 3].map(|genuine| (suspects, genuine))) {
                    let is_ruled_out = losses.as_ref().is_ok_and(|losses| losses.rules_out(suspects, genuine));
                    assert!(!is_ruled_out || !is_won(&classes, &classes.start(suspects, genuine), *depth));
                }
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
