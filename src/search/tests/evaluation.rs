//! What the evaluator keeps beside a value: which loops it offers, what it remembers, and where it failed.

use std::sync::Mutex;

use kernel::budget::{Budget, Halt};
use kernel::certificate::Decision::{Holds, Proved, Vacuous};
use kernel::check::Status;
use kernel::eval::Role::{self, Inner, Outer, Outermost};
use kernel::eval::attempt::Probe;
use kernel::eval::{Context, Evaluator, Oracle, Sweep, Total, on_large_stack};
use kernel::value::{Flow, MAX_EXHIBITS, Notes, Res};

use super::{certify, examine, program};
use crate::job::PENDING;

/// A loop of this length is left to another shard.
const ELSEWHERE: u64 = 777;

/// The role and the length of each loop that is offered.
#[derive(Default)]
struct Offers(Mutex<Vec<(Role, u64)>>);

impl Oracle for Offers {
    fn sweep(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        self.0.lock().unwrap().push((sweep.role, sweep.listing.positions()));
        if sweep.listing.positions() == ELSEWHERE {
            return Err(PENDING.into());
        }
        evaluator.run(sweep, 0..sweep.listing.positions(), total)
    }

    fn look_into(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        crate::plainly::run_past_pending(evaluator, sweep, total)
    }
}

fn evaluate(source: &str) -> (Result<Flow, String>, Vec<(Role, u64)>) {
    let offers = Offers::default();
    let ending = on_large_stack(|| {
        let program = program(source);
        let context = Context::new(&program);
        let budget = Budget::unlimited().with_steps(100_000_000);
        let ending = Evaluator::new(&context, &offers, &budget)
            .attempt(None, Probe::Unmet, &mut |_| {})
            .ending;
        ending.map_err(|failure| {
            failure
                .into_outcome()
                .map_or_else(|error| error.to_string(), |halt| halt.to_string())
        })
    });
    (ending, offers.0.into_inner().unwrap())
}

/// Stored certificates name their loops by this rule, so it may not change.
#[test]
fn the_loops_that_leave_evidence_depend_on_sizes_alone() {
    let definitions = "def some(n) = exists k in 1..2: true  def ever = exists k in 1..3: true
        def down(n) = n = 0 or (down(n - 1) and exists k in 1..2: true)";
    for (body, offer, times) in [
        ("forall i in 1..3: true", (Outermost, 3), 1),
        ("forall i in 1..64: exists k in 1..2: true", (Outer, 2), 64),
        ("forall i in 1..65: exists k in 1..2: true", (Outermost, 65), 1),
        (
            "forall i in 1..32, j in 1..32: exists k in 1..2: true",
            (Outer, 2),
            1024,
        ),
        (
            "forall i in 1..32, j in 1..33: exists k in 1..2: true",
            (Outermost, 33),
            32,
        ),
        ("forall i in 1..3, j in 1..5: true", (Outermost, 5), 3),
        ("forall i in 1..3, let j = 5: true", (Outermost, 3), 1),
        ("forall i in 1..3, j in [k for k in 1..2]: true", (Outer, 2), 3),
        ("forall i in 1..3: some(0)", (Outer, 2), 3),
        ("forall i in [k for k in 1..3]: true", (Outermost, 3), 1),
        ("forall i in 1..3: weighings(i, [\"L\"]) < 2", (Outermost, 3), 0),
        ("forall i in 1..3: ever", (Outer, 3), 1),
        ("forall i in 1..3: down(i)", (Outermost, 3), 1),
        ("forall i in 1..65: exists k in 1..5000: true", (Inner, 5000), 65),
        ("forall i in 1..65: exists k in list(1..4096): true", (Inner, 4096), 65),
        ("forall i in 1..65: exists k in perms(7): true", (Inner, 5040), 65),
        ("forall i in 1..65: exists k in perms(6): true", (Inner, 720), 0),
    ] {
        let (ending, offers) = evaluate(&format!("{definitions} claim c: {body}"));
        assert!(ending.is_ok_and(|flow| flow.is_continue()));
        assert_eq!(
            offers.iter().filter(|found| **found == offer).count(),
            times,
            "{body}: {offers:?}"
        );
    }
}

#[test]
fn work_behind_a_pending_loop_is_offered_but_settles_nothing() {
    let (ending, offers) = evaluate(&format!(
        "claim c: forall i in 0..1: exists k in 1..{ELSEWHERE} + i: false"
    ));
    assert_eq!(
        (ending, offers),
        (
            Err(PENDING.to_string()),
            vec![(Outer, ELSEWHERE), (Outer, ELSEWHERE + 1)]
        )
    );
}

#[test]
fn chunks_of_sets_and_tallies_merge() {
    for body in [
        "{n div 100000 for n in 1..300000} = {0, 1, 2, 3}",
        "tally(n mod 2 for n in 1..300001) = [(0, 150000), (1, 150001)]",
    ] {
        assert_eq!(certify(&format!("claim c: {body}")).verdict, Proved, "{body}");
    }
}

#[test]
fn only_a_true_premise_makes_a_claim_say_something() {
    for (premise, verdict) in [("n = 2", Proved), ("n > 0 and n > 9", Vacuous)] {
        let certificate = certify(&format!("claim c: forall n in 1..3: {premise} implies n > 0"));
        assert_eq!(
            (certificate.verdict, examine(&certificate, 0).status),
            (verdict, Status::Checked)
        );
    }
}

#[test]
fn a_probable_prime_is_noted_through_calls_and_chunks() {
    let definitions = "def prime = is_prime(2^89 - 1)  def down(n) = if n = 0 then prime else down(n - 1)";
    for body in [
        "prime",
        "down(3)",
        "forall n in 1..300000: n != 200000 or down(n mod 7)",
    ] {
        let certificate = certify(&format!("{definitions} claim c: {body}"));
        assert_eq!((certificate.verdict, certificate.assumes.len()), (Holds, 1), "{body}");
    }
}

#[test]
fn what_is_too_long_is_refused_before_it_is_begun() {
    let (ending, offers) = evaluate("claim c: len([i for i in 1..10^12]) > 0");
    assert!(ending.is_err_and(|error| error.contains("may be written out")) && offers.is_empty());
    let doubled = "def word(n) = if n = 0 then \"x\" else word(n - 1) ++ word(n - 1)";
    assert_eq!(
        evaluate(&format!("{doubled} claim c: len(word(16)) = 2^16")).0,
        Ok(Flow::Continue(()))
    );
}

#[test]
fn the_fields_of_a_system_are_set_in_order_and_once_in_a_move() {
    let system = "system s(j) { var a: int = j  var b: int = a + 1  var c: (int, int) = (a, b * 10)
        var d: [int; 2] = [0, 0]  move set when d[1] = 0 do d[1] := 1, d[j] := 2 }";
    let body = "s(2).c = (2, 30) and [t.d for t in moves(s(2))] = [[1, 2]]";
    assert_eq!(evaluate(&format!("{system} claim c: {body}")).0, Ok(Flow::Continue(())));
    let (ending, _) = evaluate(&format!("{system} claim c: len(moves(s(1))) > 0"));
    assert!(
        ending
            .as_ref()
            .is_err_and(|error| error.contains("`d[1]` is assigned twice")),
        "{ending:?}"
    );
}

#[test]
fn an_error_keeps_both_ends_of_a_long_chain_of_calls() {
    let (ending, _) = evaluate("def f(n) = if n = 0 then 1 / n else f(n - 1)  claim c: forall m in 30..30: f(m) > 0");
    let calls = "m = 30, f(30), f(29), f(28), f(27), f(26), f(25), f(24), f(23), f(2), f(1), f(0)";
    assert!(ending.as_ref().is_err_and(|error| error.contains(calls)), "{ending:?}");
    assert!(
        evaluate("claim c: 1 / 0 > 0")
            .0
            .is_err_and(|error| !error.contains("in the case"))
    );
}

#[test]
fn recursion_goes_deeper_than_the_stack_and_a_cycle_is_an_error() {
    let definitions = "def up(n) = if n = 50000 then 0 else 1 + up(n + 1)
        def spin(n) = if n = 20000 then spin(0) else spin(n + 1)
        def F(n) = if n < 2 then n else F(n - 1) + F(n - 2)";
    assert_eq!(
        evaluate(&format!("{definitions} claim c: up(0) = 50000 and F(200) > 0")).0,
        Ok(Flow::Continue(()))
    );
    let (ending, _) = evaluate(&format!("{definitions} claim c: spin(0) = 0"));
    assert!(
        ending.as_ref().is_err_and(|error| error.contains("`spin` is endless")),
        "{ending:?}"
    );
}

#[test]
fn long_bodies_and_large_arguments_count_as_depth() {
    let tall = ["n"; 1000].join(" + ");
    for (letters, body, deep_enough, too_deep) in [
        (0, &*tall, 9_000, 10_000),
        (4800, "0", 30_000, 33_000),
        (64_000, "0", 3_100, 3_700),
    ] {
        let climb = |depth| {
            let source = format!(
                "system s(n) {{ var x: int = n }}  def leaf(n) = if n >= 0 then s(n).x else leaf(0)
                def up(n, word) = if n = {depth} then 0 else if leaf(n) < 0 then {body} else up(n + 1, word)
                claim c: up(0, \"{}\") = 0",
                "x".repeat(letters)
            );
            evaluate(&source).0
        };
        assert_eq!(climb(deep_enough), Ok(Flow::Continue(())), "{letters}");
        assert!(
            climb(too_deep).is_err_and(|error| error.contains("endless")),
            "{letters}"
        );
    }
}

#[test]
fn a_descent_and_a_chain_of_systems_have_their_limits() {
    let tall = ["n"; 1900].join(" + ");
    let (ending, _) = evaluate(&format!(
        "def down(n) = if n < 0 then {tall} else down(n - 1)  claim c: down(10^9) = 0"
    ));
    assert!(
        ending.as_ref().is_err_and(|error| error.contains("100 million calls")),
        "{ending:?}"
    );
    let down = format!("def down(n) = if n < 0 then {tall} else n * s(n).x + if n = 0 then 0 else down(n - 1)");
    let [sound, endless] = ["0", "s(n + 1).x"].map(|x| {
        evaluate(&format!(
            "system s(n) {{ var x: int = {x} }} {down} claim c: down(99) = 0"
        ))
        .0
    });
    assert_eq!(sound, Ok(Flow::Continue(())));
    assert!(endless.is_err_and(|error| error.contains("depends on itself")));
}

#[test]
fn a_built_in_pays_for_the_length_of_its_arguments() {
    let (ending, _) = evaluate("claim c: let xs = list(1..10^6): forall i in 1..110: descents(xs) = 0");
    assert_eq!(ending, Err(Halt::Steps.to_string()));
}

#[test]
fn notes_keep_the_least_keys_in_whatever_order_they_come() {
    let mut notes = Notes::default();
    let most = MAX_EXHIBITS as u64;
    (0..most + 9).rev().for_each(|key| notes.add_exhibit(key, &"".into()));
    assert!(notes.exhibits.into_keys().eq(0..most));
}
