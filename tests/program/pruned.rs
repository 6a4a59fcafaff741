//! What a user sees of compiled and pruned loops.

use std::process::Command;

use crate::{Desk, Ran};

#[test]
fn plan_says_what_prunes_and_what_does_not_with_the_line() {
    let desk = Desk::with(
        "def apart(p) = forall i in 1..11: abs(p[i] - p[i+1]) > 3
claim a: count(p in perms(12) where apart(p)) > 0
claim b: count(p in perms(12) where
  1 / p[1] + 1 / p[2] + 1 / p[3] > 1 and apart(p)) > 0
claim c: max(sum(i * p[i] for i in 1..14) for p in perms(14)) > 0
claim d: count(n in 1..10^7 where len(cells(grid(2, 1 + (n mod 5)))) > 3) > 0",
    );
    let plans = desk.run("plan c.claims --json").exits(0).lines();
    let said = |claim: usize, field: &str| plans[claim][field][0].as_str().unwrap_or_default().to_string();
    assert_eq!(
        said(0, "pruning"),
        "c.claims:1:16: `forall i in 1..11: abs(p[i] - p[i+1]) > 3` is tested on prefixes"
    );
    let prefixes: f64 = plans[0]["rows"][0]["cases"].as_str().unwrap().parse().unwrap();
    assert!((1e5..1e7).contains(&prefixes), "{prefixes}");
    assert!(said(1, "pruning").starts_with("c.claims:4:3: ") && said(1, "pruning").ends_with("every member is tried"));
    assert!(said(2, "pruning").ends_with("is bounded on prefixes"));
    assert!(said(3, "obstacles").starts_with("c.claims:6:"), "{}", plans[3]);
}

#[test]
fn numbers_of_two_words_are_compiled() {
    let desk = Desk::with("claim c: count(n in 2^64..2^64 + 699999 where (3n) mod 7 = 2) = 100000");
    desk.write(
        "d.claims",
        "claim d: sum(k^5 for k in 1..10^6) = 10^12 * (10^6 + 1)^2 * (2 * 10^12 + 2 * 10^6 - 1) / 12",
    );
    let plan = &desk.run("plan d.claims --json").exits(0).lines()[0];
    assert_eq!(
        (plan["compiled"].as_bool(), plan["obstacles"].as_array().map(Vec::len)),
        (Some(true), Some(0)),
        "{plan}"
    );
    desk.run("verify d.claims").exits(0);
    desk.run("verify c.claims").exits(0);
}

#[test]
fn a_claim_that_is_compiled_for_each_n_frees_its_code() {
    let desk = Desk::with(
        "def B(0) = [1 for k in 1..20000]
         def B(n) = [x + 1 for x in B(n-1)]
         claim m upto 100: forall n >= 1: let b = B(n): forall k in 1..len(b): b[k] >= 0
         claim v upto 64: forall n >= 1, m in 1..3: let b = B(n + m): forall k in 1..2^20: b[1 + (k mod 20000)] > n",
    );
    let script = "ulimit -v 4000000; exec \"$0\" verify c.claims --threads 2";
    let mut command = Command::new("sh");
    command
        .args(["-c", script, env!("CARGO_BIN_EXE_everycase")])
        .current_dir(&desk.0);
    Ran::from(command.output().unwrap()).exits(0);
}

#[test]
fn a_recursion_with_many_calls_finishes_within_a_small_memory() {
    let desk = Desk::with(
        "def K(n) = mex({xor(K(a), K(n-t-a)) for t in 1..min(2, n), a in 0..(n-t) div 2})
         claim k upto 1000: forall n >= 71: K(n + 12) = K(n)
         def steps(x) = if x = 1 then 0 else 1 + steps(if x mod 2 = 0 then x div 2 else 3x + 1)
         claim s: max(steps(x) for x in 1..3000000) = 559",
    );
    desk.run("verify c.claims --memory 48MiB --threads 2").exits(0);
}
