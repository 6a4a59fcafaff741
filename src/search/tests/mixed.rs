//! Statements that mix the features, decided in every way.

use std::collections::BTreeMap;

use kernel::budget::Budget;
use kernel::certificate::{Certificate, Search};
use kernel::check::Status;
use kernel::eval::on_large_stack;
use kernel::tree::{Program, Route};

use super::mixtures::Mixture;
use super::solving::without_cases;
use super::ways::{Run, Way};
use super::{decide, examine, read_back, seeds, summary, try_program, verifier};
use crate::shared::Handover;
use crate::verdict::{Outcome, Reach};

/// A statement that takes the plain rules longer is passed over, so that many can be tried.
const STEPS: u64 = 300_000;

type Tally = BTreeMap<String, u64>;

fn plainly(program: &Program) -> Outcome {
    let budget = Budget::unlimited().with_steps(STEPS);
    verifier(Search::Plain, Handover::WhenLarge, 1).decide(program, &Reach::Onward, &budget, &mut |_| {})
}

/// Neither a definition's name nor the use of symmetry may change what is found. Orbits are met in another order
/// than states, so there an error may come before a counterexample.
fn assert_as_spelled_out(mixture: &Mixture, expected: &Outcome, context: &str) {
    let program = try_program(&mixture.spelled_out).unwrap_or_else(|error| panic!("{context}\n{error}"));
    let spelled_out = decide(&verifier(Search::Plain, Handover::WhenLarge, 1), &program);
    let said = |certificate: &Certificate| {
        let first = certificate.counterexample().and_then(<[_]>::first);
        let moves = first.and_then(|bound| bound.trace.as_ref().map(Vec::len));
        (certificate.verdict, certificate.rows.clone(), moves)
    };
    match (expected.certificate(), spelled_out.certificate()) {
        (Some(found), Some(wanted)) => assert_eq!(said(found), said(wanted), "{context}"),
        _ if mixture.source.contains("interchangeable") => {}
        _ => assert_eq!(expected.verdict(), spelled_out.verdict(), "{context}"),
    }
}

fn hunt(seed: u64, ways: &[Way], tally: &mut Tally) {
    let mut count = |what: &str, times| *tally.entry(what.into()).or_default() += times;
    let mixture = Mixture::new(seed);
    let context = &format!("seed {seed}: {}", mixture.source);
    let Ok(program) = &try_program(&mixture.source) else {
        return count("refused", 1);
    };
    let expected = plainly(program);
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
        count(&format!("{way:?}"), 1);
        count("restarts", restarts);
        let say = if way.route(seed) == Route::Sat {
            without_cases
        } else {
            summary
        };
        assert_eq!(say(&outcome), say(&expected), "{way:?}, {context}");
        let Some(certificate) = outcome.certificate().map(read_back) else {
            continue;
        };
        if certificate.assumes.is_empty() && !examined.contains(&certificate) {
            let examination = examine(&certificate, u64::MAX);
            assert_eq!(
                examination.status,
                Status::Checked,
                "{way:?}, {context}\n{examination:?}"
            );
            count("certificates", 1);
            count("refutations", certificate.refutations().count() as u64);
            examined.push(certificate);
        }
    }
}

fn hunt_all(ways: impl Fn(u64) -> &'static [Way] + Sync) {
    let mut tally = Tally::new();
    on_large_stack(|| seeds(0..300).for_each(|seed| hunt(seed, ways(seed), &mut tally)));
    println!("{tally:?}");
    for what in [
        "proved",
        "refuted",
        "error",
        "refused",
        "spelled out",
        "restarts",
        "refutations",
    ] {
        assert!(tally[what] > 5, "{tally:?}");
    }
}

#[test]
fn mixed_statements_agree_in_every_way() {
    hunt_all(|_| &Way::ALL);
}

/// It reaches more statements in the same time.
#[test]
#[ignore = "for long runs"]
fn mixed_statements_agree_in_one_way_each() {
    hunt_all(|seed| std::slice::from_ref(&Way::ALL[seed as usize % Way::ALL.len()]));
}
