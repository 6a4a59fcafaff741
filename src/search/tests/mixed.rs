//! Statements that mix the features, decided in every way.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use kernel::budget::{Budget, Halt};
use kernel::certificate::Search;
use kernel::check::Status;
use kernel::eval::on_large_stack;
use kernel::tree::{Program, Route};

use super::mixtures::Mixture;
use super::solving::without_cases;
use super::ways::{Run, Way, decide};
use super::{assert_often, examine, read_back, seeds, summary, try_program, verifier};
use crate::shared::Handover;
use crate::verdict::Outcome;

/// A statement that takes the plain rules longer is passed over, so that many can be tried.
const STEPS: u64 = 300_000;

type Tally = BTreeMap<String, u64>;

fn plainly(program: &Program, steps: u64) -> Outcome {
    let plain = verifier(Search::Plain, Handover::WhenLarge, 1);
    decide(&plain, program, &Budget::unlimited().with_steps(steps))
}

/// What does not depend on which state stands for an orbit. `None` for an error: that may come before a counterexample.
fn gist(outcome: &Outcome) -> Option<String> {
    let certificate = outcome.certificate()?;
    let first = certificate.counterexample().and_then(<[_]>::first);
    let of_a_state = first.filter(|bound| bound.cycle.is_none());
    let moves = of_a_state.and_then(|bound| bound.trace.as_ref().map(Vec::len));
    Some(format!("{} {:?} {moves:?}", certificate.verdict, certificate.rows))
}

fn assert_same_gist(found: &Outcome, expected: &Outcome, context: &str) {
    if let (Some(found), Some(expected)) = (gist(found), gist(expected)) {
        assert_eq!(found, expected, "{context}");
    }
}

/// Neither a definition's name nor the use of symmetry may change what is found.
fn assert_as_spelled_out(mixture: &Mixture, expected: &Outcome, context: &str) {
    let program = try_program(&mixture.spelled_out).unwrap_or_else(|error| panic!("{context}\n{error}"));
    let spelled_out = plainly(&program, 20 * STEPS);
    assert_same_gist(&spelled_out, expected, context);
    if !mixture.source.contains("interchangeable") {
        assert_eq!(spelled_out.verdict(), expected.verdict(), "{context}");
    }
}

fn hunt(seed: u64, ways: &[Way], tally: &mut Tally) {
    let mut count = |what: &str, times| *tally.entry(what.into()).or_default() += times;
    let mixture = Mixture::new(seed);
    let context = &format!("seed {seed}: {}", mixture.source);
    let Ok(program) = &try_program(&mixture.source) else {
        return count("refused", 1);
    };
    let expected = plainly(program, STEPS);
    if let Outcome::Undecided { .. } = expected {
        return count("too long", 1);
    }
    // Where `orbits` is written out, it has other members than for the same system with numbers.
    if mixture.spelled_out != mixture.source && !mixture.source.contains("orbits") {
        assert_as_spelled_out(&mixture, &expected, context);
        count("spelled out", 1);
    }
    count("statements", 1);
    count(&expected.verdict().to_string(), 1);
    let mut examined = Vec::new();
    for &way in ways {
        let Run { outcome, restarts } = way.run(program, seed);
        if outcome.halt() == Some(&Halt::Time) {
            count("too slow", 1);
            continue;
        }
        count(&format!("{way:?}"), 1);
        count("restarts", restarts);
        let context = &format!("{way:?}, {context}");
        match way.route(seed) {
            _ if program.calls(&["orbits"]) => assert_same_gist(&outcome, &expected, context),
            Route::Sat => assert_eq!(without_cases(&outcome), without_cases(&expected), "{context}"),
            _ => assert_eq!(summary(&outcome), summary(&expected), "{context}"),
        }
        let certificate = outcome.certificate().map(read_back);
        if let Some(certificate) = certificate.filter(|found| found.assumes.is_empty() && !examined.contains(found)) {
            let examination = examine(&certificate, u64::MAX);
            assert_eq!(examination.status, Status::Checked, "{context}\n{examination:?}");
            count("certificates", 1);
            count("refutations", certificate.refutations().count() as u64);
            examined.push(certificate);
        }
    }
}

fn hunt_all(ways: impl Fn(u64) -> &'static [Way] + Sync) {
    let mut tally = Tally::new();
    // A long run goes on past a fault, so as to show them all.
    let is_faulty = |&seed: &u64| catch_unwind(AssertUnwindSafe(|| hunt(seed, ways(seed), &mut tally))).is_err();
    let faulty = on_large_stack(|| Vec::from_iter(seeds(0..150).filter(is_faulty).take(50)));
    println!("{tally:?}");
    assert!(faulty.is_empty(), "these seeds fail: {faulty:?}");
    let kinds = [
        "proved",
        "refuted",
        "error",
        "refused",
        "spelled out",
        "restarts",
        "refutations",
    ];
    assert_often(&tally, &kinds, 3);
}

#[test]
fn mixed_statements_agree_in_every_way() {
    hunt_all(|_| &Way::ALL);
}

/// It reaches more statements in the same time. The last three ways cost several times as much, and so have fewer turns.
#[test]
#[ignore = "for long runs"]
fn mixed_statements_agree_in_one_way_each() {
    use Way::*;
    const TURNS: &[Way] = &[
        Compiled, Compiled, Compiled, Compiled, Pruned, Pruned, Pruned, Pruned, Solved, Sharded, Resumed,
    ];
    hunt_all(|seed| std::slice::from_ref(&TURNS[seed as usize % TURNS.len()]));
}
