use std::sync::Arc;

use super::*;
use crate::budget::Budget;
use crate::library::coins::evidence::{Case, Lemma, Loss, Sort, Witness};
use crate::library::coins::rules::tests::{is_won, puzzle, random_puzzle};
use crate::library::coins::{CoinPuzzle, Timing};
use crate::library::domains::lists::Compositions;
use crate::value::{Class, Flow, Method};

#[test]
fn a_search_for_schedules_rules_out_its_own_number_of_coins_alone() {
    let audit = Audit::new(Budget::unlimited(), Budget::unlimited());
    let puzzle = oblivious();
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

fn oblivious() -> CoinPuzzle {
    CoinPuzzle {
        timing: Timing::Oblivious,
        ..puzzle(&["L"])
    }
}

fn bound(weights: [u32; 2], prices: &[u32]) -> Case {
    Case::Bound {
        weights: weights.into(),
        prices: prices.into(),
    }
}

#[track_caller]
fn assert_breaks<T>(outcome: Result<T, Fault>, rule: &str) {
    let fault = outcome.err();
    assert!(
        matches!(&fault, Some(Fault::Rejected(said)) if said.contains(rule)),
        "{rule}: {fault:?}"
    );
}

/// One weighing finds a light coin among three, and no more.
#[test]
fn cases_of_a_packing_refute_only_what_has_no_schedule() {
    let (puzzle, meter) = (oblivious(), Budget::unlimited().meter());
    let packing = super::packing::Packing::new(&puzzle, 1, &meter).unwrap();
    for price in [0, 5] {
        assert_eq!(packing.refute(4, &[bound([1, 1], &[price])]), Ok(()));
        assert_breaks(packing.refute(3, &[bound([1, 1], &[price])]), "leaves room");
    }
    assert_breaks(packing.refute(4, &[bound([1, 1], &[0, 0])]), "needs a price");
    assert_breaks(packing.refute(4, &vec![bound([1, 1], &[0]); 2]), "beneath no split");

    let weighed = |most| Case::Split {
        sort: Sort::Weighed(0),
        most,
    };
    assert_breaks(packing.refute(4, &[weighed(4)]), "out of range");
    assert_breaks(packing.refute(4, &vec![weighed(1); 1001]), "out of range");

    // Neither split may leave out the schedule, which has two coins on the scale and one off it.
    let none_is_off = || Case::Split {
        sort: Sort::Exactly { group: 0, on: 0 },
        most: 0,
    };
    let [few_on, few_off] = [[1, 0], [0, 1]].map(|weights| move || bound(weights, &[0, 1]));
    assert_breaks(packing.refute(3, &[weighed(1), few_on(), few_off()]), "leaves room");
    assert_breaks(packing.refute(3, &[none_is_off(), few_off(), few_on()]), "leaves room");
    let cases = [none_is_off(), few_off(), bound([1, 1], &[0, 0])];
    assert_eq!(packing.refute(4, &cases), Ok(()));
}

#[test]
fn a_bound_serves_only_its_own_kind_of_question() {
    let audit = Audit::new(Budget::unlimited(), Budget::unlimited());
    let cases = |coins| Proof::PackingCases {
        coins,
        cases: vec![bound([1, 1], &[0])],
    };
    for (proof, puzzle, method) in [
        (cases(4), puzzle(&["L"]), Method::Any),
        (cases(4), oblivious(), Method::Exhaustive),
        (cases(u64::MAX), oblivious(), Method::Any),
        (Proof::VolumeBound {}, puzzle(&["L"]), Method::Exhaustive),
    ] {
        let classes = Classes::new(&puzzle, &audit.replay.meter()).unwrap();
        let proofs = [Piece::Proof(proof)];
        assert_breaks(
            Losses::verify(&proofs, &puzzle, &classes, 1, method, &audit),
            "not allowed",
        );
    }
}

/// With a real coin, one weighing tells which of two is light or heavy.
#[test]
fn a_counting_bound_lets_one_coin_stay_off_the_scale() {
    let audit = Audit::new(Budget::unlimited(), Budget::unlimited());
    let puzzle = puzzle(&["L", "H"]);
    let classes = Classes::new(&puzzle, &audit.replay.meter()).unwrap();
    let words = puzzle.kinds.to_vec();
    let proofs = [Piece::Proof(Proof::CountingBound { words })];
    let losses = Losses::verify(&proofs, &puzzle, &classes, 1, Method::Any, &audit).unwrap();
    assert_eq!([2, 3].map(|coins| losses.rules_out(coins, 1)), [false, true]);
}

#[test]
fn no_strategy_finds_more_fakes_than_there_are_suspects() {
    let witness = Witness::Tree { nodes: Vec::new() };
    let outcome = super::strategy::replay(&witness, &puzzle(&["L"]), 0, 0, &Budget::unlimited().meter());
    assert_breaks(outcome, "fewer suspects");
}
