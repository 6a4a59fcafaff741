use super::*;
use crate::budget::Budget;
use crate::certificate::coins::{Lemma, Loss, Node, Witness};
use crate::job::Job;
use crate::lang::question::Method;
use crate::rules::coins::tests::{is_won, puzzle, random_puzzle};
use crate::rules::shapes::Shape;
use crate::search::coins::answer;
use crate::value::{CoinPuzzle, Timing};

type Found = Finding<Evidence>;

fn rejects(question: &CoinsQuestion, reason: &str, damage: impl FnOnce(&mut Found)) {
    let audit = Audit::new(Budget::unlimited(), Budget::unlimited());
    let mut finding = Job::unsaved(1, &Budget::unlimited(), |job| answer(question, job)).unwrap();
    assert_eq!(examine(question, &finding, &audit), Ok(()));
    damage(&mut finding);
    let outcome = examine(question, &finding, &audit);
    assert!(matches!(&outcome, Err(Fault::Rejected(rule)) if rule.contains(reason)), "{reason}: {outcome:?}");
}

fn alternator(coins: u32, method: Method) -> CoinsQuestion {
    CoinsQuestion::Weighings { coins, puzzle: puzzle(&["LR", "RL"]), method }
}

fn nodes(finding: &mut Found) -> &mut Vec<Node> {
    let Piece::Witness(Witness::Tree { nodes }) = &mut finding.evidence[0] else { panic!("no tree") };
    nodes
}

fn table(finding: &mut Found) -> &mut Vec<Loss> {
    let Some(Piece::Proof(Proof::LostPositions { positions, .. })) = finding.evidence.last_mut() else {
        panic!("no table")
    };
    positions
}

fn itineraries(finding: &mut Found) -> &mut Vec<String> {
    let Piece::Witness(Witness::Schedule { itineraries }) = &mut finding.evidence[0] else { panic!("no schedule") };
    itineraries
}

#[test]
fn forged_trees() {
    let question = &alternator(11, Method::Any);
    rejects(question, "begin with a strategy", |f| drop(f.evidence.remove(0)));
    rejects(question, "tree is empty", |f| nodes(f).clear());
    rejects(question, "no branch leads", |f| nodes(f).extend_from_within(..1));
    rejects(question, "deeper than 3", |f| f.answer = 3.into());
    rejects(question, "count for each class", |f| nodes(f)[0].left.push(0));
    rejects(question, "not there", |f| nodes(f)[0].left[0] = u64::MAX);
    rejects(question, "unequal or empty", |f| nodes(f)[0].left.fill(0));
    rejects(question, "unequal or empty", |f| nodes(f)[0].right.fill(0));
    rejects(question, "unequal or empty", |f| {
        nodes(f)[0].left.fill(0);
        nodes(f)[0].right.fill(0);
    });
    rejects(question, "missing a branch", |f| nodes(f)[0].next[0] = None);
    rejects(question, "later node", |f| nodes(f)[0].next[0] = Some(0));
    rejects(question, "different positions", |f| nodes(f)[0].next[1] = nodes(f)[0].next[0]);
}

#[test]
fn forged_lower_bounds() {
    let question = &alternator(12, Method::Any);
    rejects(question, "whole number", |f| f.answer = (-1).into());
    rejects(question, "whole number", |f| f.answer = 1002.into());
    rejects(question, "4 weighings are too few", |f| f.evidence.truncate(1));
    rejects(question, "5 weighings are too few", |f| f.answer = 6.into());
    // The 11 coins take just the 21 words that there are.
    rejects(&alternator(11, Method::Any), "4 weighings are too few", |f| f.answer = 5.into());
    rejects(question, "not allowed", |f| f.evidence.push(Piece::Proof(Proof::PackingBound { weights: vec![1; 16] })));
    rejects(question, "not allowed", |f| f.evidence.push(Piece::Recount(Recount::NoSchedule { coins: 12 })));
    let question = &alternator(12, Method::Exhaustive);
    rejects(question, "not allowed", |f| f.evidence.push(Piece::Proof(Proof::CountingBound { words: vec![] })));
    rejects(question, "malformed", |f| table(f)[0].coins[0] = u64::MAX);
    rejects(question, "malformed", |f| table(f)[0].weighings = 0);
    rejects(question, "already known", |f| table(f)[0].coins.fill(0));
    rejects(question, "no outcome shown to be lost", |f| table(f).truncate(1));
    rejects(question, "no outcome shown to be lost", |f| table(f)[0].coins.iter_mut().for_each(|n| *n = 11.min(*n)));
}

#[test]
fn a_capacity_must_rule_out_every_greater_number() {
    let question =
        |weighings| CoinsQuestion::Capacity { weighings, puzzle: puzzle(&["L", "H"]), method: Method::Exhaustive };
    // Two coins are lost with any number of weighings, but three are not.
    rejects(&question(2), "3 coins are too many", |f| {
        let positions =
            [(vec![0, 0, 2, 0], 2), (vec![0, 1, 0, 1], 1)].map(|(coins, weighings)| Loss { coins, weighings });
        *table(f) = positions.to_vec();
        nodes(f).clear();
        f.answer = 1.into();
    });
}

#[test]
fn forged_infinities_and_counts() {
    let hopeless = &CoinsQuestion::Weighings { coins: 2, puzzle: puzzle(&["L", "H"]), method: Method::Any };
    rejects(hopeless, "needs an inseparable pair", |f| f.evidence.clear());
    rejects(&alternator(2, Method::Any), "can be told apart", |f| {
        *f = Finding { answer: Value::Infinity, evidence: vec![Piece::Proof(Proof::InseparablePair {})] };
    });
    let count = &CoinsQuestion::Strategies { coins: 5, puzzle: puzzle(&["LR"]), depth: 2 };
    rejects(count, "exactly one recount", |f| f.evidence.clear());
    rejects(count, "there are 360", |f| f.answer = 361.into());
}

#[test]
fn forged_schedules() {
    let puzzle = CoinPuzzle { timing: Timing::Oblivious, ..puzzle(&["L"]) };
    let question = &CoinsQuestion::Capacity { weighings: 1, puzzle, method: Method::Any };
    let packing = |weights: &[u32]| Piece::Proof(Proof::PackingBound { weights: weights.to_vec() });
    rejects(question, "for each suspect", |f| f.answer = 4.into());
    rejects(question, "letter for each weighing", |f| itineraries(f)[0].push('L'));
    rejects(question, "word over", |f| itineraries(f)[0] = "X".into());
    rejects(question, "share an outcome word", |f| itineraries(f)[0] = "L".into());
    rejects(question, "unequal pans", |f| (f.answer, _) = (2.into(), itineraries(f).pop()));
    rejects(question, "weight for each set", |f| f.evidence[1] = packing(&[1]));
    rejects(question, "has no weight", |f| f.evidence[1] = packing(&[0, 1]));
    rejects(question, "4 coins are too many", |f| f.evidence[1] = packing(&[1, 2]));
    rejects(question, "3 coins are too many", |f| {
        (f.answer, *itineraries(f)) = (2.into(), vec!["L".into(), "R".into()])
    });
    rejects(question, "not allowed", |f| f.evidence.push(Piece::Recount(Recount::NoSchedule { coins: u64::MAX })));
    rejects(question, "do have a schedule", |f| f.evidence.push(Piece::Recount(Recount::NoSchedule { coins: 3 })));
}

#[test]
fn oblivious_capacities_are_bounded_from_both_sides() {
    let oblivious = |kinds: &[&str], weighings, method| {
        let puzzle = CoinPuzzle { timing: Timing::Oblivious, ..puzzle(kinds) };
        CoinsQuestion::Capacity { weighings, puzzle, method }
    };
    rejects(&oblivious(&["LR", "RL"], 5, Method::Any), "21 coins are too many", |f| f.evidence.truncate(1));
    rejects(&oblivious(&["L", "H"], 2, Method::Exhaustive), "not allowed", |f| {
        f.evidence.push(Piece::Proof(Proof::PackingBound { weights: vec![1; 4] }))
    });
}

#[test]
fn a_search_for_schedules_rules_out_its_own_number_of_coins_alone() {
    let audit = Audit::new(Budget::unlimited(), Budget::unlimited());
    let puzzle = CoinPuzzle { timing: Timing::Oblivious, ..puzzle(&["L"]) };
    let classes = Classes::new(&puzzle, &audit.replay.meter()).unwrap();
    let proofs = [Piece::Recount(Recount::NoSchedule { coins: 4 })];
    let losses = Losses::verify(&proofs, &puzzle, &classes, 1, Method::Any, &audit).unwrap();
    assert_eq!([3, 4, 5].map(|coins| losses.rule_out(coins, 0)), [false, true, false]);
}

/// Every way to put this many coins into classes.
fn positions(classes: &Classes, coins: usize) -> Vec<Vec<u64>> {
    let (length, meter) = (classes.members.len(), Budget::unlimited().meter());
    let shape = Shape::Combinations(coins + length - 1, coins);
    let position = |rank| {
        let mut position = vec![0; length];
        shape.seek(rank, &meter).unwrap().iter().zip(0..).for_each(|(place, i)| position[(place - i) as usize] += 1);
        position
    };
    (0..shape.count(&[])).map(position).collect()
}

#[test]
fn a_position_passes_for_lost_just_when_it_is() {
    let (mut rng, audit) = (fastrand::Rng::with_seed(3), Audit::new(Budget::unlimited(), Budget::unlimited()));
    let table = |positions| Piece::Proof(Proof::LostPositions { lemma: Lemma::Domination, positions });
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
        let lost: Vec<Loss> = lost.map(|position| Loss { coins: position.clone(), weighings: 1 }).collect();
        let mut trials = Vec::new();
        for weighings in [1, 2, 1, 2, 2, 2] {
            let loss = Loss { coins: rng.choice(&all).unwrap().clone(), weighings };
            let is_lost = !is_won(&classes, &loss.coins, weighings);
            let bound = Piece::Proof(Proof::CountingBound { words: puzzle.kinds.clone() });
            trials.push(([table([&lost[..], &[loss]].concat()), bound], weighings, is_lost));
        }
        for (proofs, depth, is_lost) in &trials {
            outcomes[usize::from(*is_lost)] += 1;
            for proofs in [&proofs[..1], proofs] {
                let losses = verify(proofs, *depth);
                assert_eq!(losses.is_ok(), *is_lost, "{puzzle:?} {proofs:?}");
                for (suspects, genuine) in (1..=4).flat_map(|suspects| [0, 1, 3].map(|genuine| (suspects, genuine))) {
                    let is_ruled_out = losses.as_ref().is_ok_and(|losses| losses.rule_out(suspects, genuine));
                    assert!(!is_ruled_out || !is_won(&classes, &classes.start(suspects, genuine), *depth));
                }
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
