//! How `--time` is shared among claims.

use std::time::{Duration, Instant};

use crate::Desk;

const ENDLESS: &str = "claim endless: forall n >= 1: isqrt(n)^2 <= n\n";
const HOPELESS: &str = "claim hopeless: count(n in 1..10^15 where is_prime(n)) > 0\n";
const QUICK: &str = "claim quick: 1 + 1 = 2\n";

fn verdicts(claims: &[&str], status: i32) -> Vec<String> {
    let started = Instant::now();
    let lines = Desk::with(&claims.concat())
        .run("verify c.claims --json --time 3s")
        .exits(status)
        .lines();
    assert!(
        started.elapsed() > Duration::from_millis(2750),
        "it ended with work and time left"
    );
    lines
        .iter()
        .map(|line| format!("{} {}", line["id"], line["verdict"]).replace('"', ""))
        .collect()
}

#[test]
fn what_one_claim_leaves_goes_to_one_that_was_cut_short() {
    assert_eq!(verdicts(&[ENDLESS, QUICK], 0), ["endless holds", "quick proved"]);
}

#[test]
fn a_hopeless_claim_does_not_starve_those_after_it() {
    assert_eq!(verdicts(&[HOPELESS, QUICK], 3), ["hopeless undecided", "quick proved"]);
}
