//! What the evaluator keeps beside a value: which loops it offers, what it remembers, and where it failed.

use std::sync::Mutex;

use super::program;
use crate::budget::Budget;
use crate::lang::eval::Role::{self, Inner, Outer, Outermost};
use crate::lang::eval::{Context, Evaluator, Flow, MAX_EXHIBITS, Notes, Res, Sweep, Total};
use crate::lang::on_large_stack;
use crate::lang::oracle::Oracle;

/// The role and the length of each loop that is offered.
#[derive(Default)]
struct Offers(Mutex<Vec<(Role, u64)>>);

impl Oracle for Offers {
    fn sweep(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        self.0.lock().unwrap().push((sweep.role, sweep.listing.positions()));
        evaluator.run(sweep, 0..sweep.listing.positions(), total)
    }
}

fn evaluate(source: &str) -> (Result<Flow, String>, Vec<(Role, u64)>) {
    let (program, offers) = (program(source), Offers::default());
    let ending = on_large_stack(|| {
        let (context, budget) = (Context::new(&program), Budget::unlimited().with_steps(100_000_000));
        let ending = Evaluator::new(&context, &offers, &budget).attempt(None, &mut |_| {}).ending;
        ending.map_err(|failure| failure.into_outcome().map_or_else(|error| error.to_string(), |halt| halt.to_string()))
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
        ("forall i in 1..32, j in 1..32: exists k in 1..2: true", (Outer, 2), 1024),
        ("forall i in 1..32, j in 1..33: exists k in 1..2: true", (Outermost, 33), 32),
        ("forall i in 1..3, j in 1..5: true", (Outermost, 5), 3),
        ("forall i in 1..3, let j = 5: true", (Outermost, 3), 1),
        ("forall i in 1..3, j in [k for k in 1..2]: true", (Outer, 2), 3),
        ("forall i in 1..3: some(0)", (Outer, 2), 3),
        ("forall i in 1..3: ever", (Outer, 3), 1),
        ("forall i in 1..3: down(i)", (Outermost, 3), 1),
        ("forall i in 1..65: exists k in 1..5000: true", (Inner, 5000), 65),
        ("forall i in 1..65: exists k in list(1..4096): true", (Inner, 4096), 65),
        ("forall i in 1..65: exists k in perms(7): true", (Inner, 5040), 65),
        ("forall i in 1..65: exists k in perms(6): true", (Inner, 720), 0),
    ] {
        let (ending, offers) = evaluate(&format!("{definitions} claim c: {body}"));
        assert!(ending.is_ok_and(|flow| flow.is_continue()));
        assert_eq!(offers.iter().filter(|found| **found == offer).count(), times, "{body}: {offers:?}");
    }
}

#[test]
fn an_error_keeps_both_ends_of_a_long_chain_of_calls() {
    let (ending, _) = evaluate("def f(n) = if n = 0 then 1 / n else f(n - 1)  claim c: forall m in 30..30: f(m) > 0");
    let calls = "m = 30, f(30), f(29), f(28), f(27), f(26), f(25), f(24), f(23), f(2), f(1), f(0)";
    assert!(ending.as_ref().is_err_and(|error| error.contains(calls)), "{ending:?}");
}

#[test]
fn recursion_goes_deeper_than_the_stack_and_a_cycle_is_an_error() {
    let definitions = "def up(n) = if n = 50000 then 0 else 1 + up(n + 1)
        def spin(n) = if n = 20000 then spin(0) else spin(n + 1)
        def F(n) = if n < 2 then n else F(n - 1) + F(n - 2)";
    assert_eq!(evaluate(&format!("{definitions} claim c: up(0) = 50000 and F(200) > 0")).0, Ok(Flow::Continue(())));
    let (ending, _) = evaluate(&format!("{definitions} claim c: spin(0) = 0"));
    assert!(ending.as_ref().is_err_and(|error| error.contains("`spin` is endless")), "{ending:?}");
}

#[test]
fn notes_keep_the_least_keys_in_whatever_order_they_come() {
    let (mut notes, most) = (Notes::default(), MAX_EXHIBITS as u64);
    (0..most + 9).rev().for_each(|key| notes.add_exhibit(key, &"".into()));
    assert!(notes.exhibits.into_keys().eq(0..most));
}
