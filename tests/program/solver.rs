//! Claims that go to the SAT solver.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Desk, Ran};

const PROGRESSION: &str =
    "def progression(w, c, k) = exists d in 1..len(w), a in 1..len(w)-(k-1)d: forall j in 0..k-1: w[a + j*d] = c\n";

fn mixed(n: u32, k: u32) -> Desk {
    Desk::with(&format!(
        "{PROGRESSION}claim c: forall w in words(1..2, {n}): progression(w, 1, 3) or progression(w, 2, {k})"
    ))
}

#[test]
fn threads_shards_and_interruptions_change_no_byte() {
    let desk = mixed(97, 10);
    let line = &desk.run("verify c.claims --threads 3 --json").exits(0).lines()[0];
    assert_eq!(
        (&line["verdict"], &line["cases"]),
        (&json!("proved"), &json!((1u128 << 97).to_string()))
    );
    desk.run("check").exits(0);
    assert!(!desk.path("results/checkpoints").exists());

    let turn = |tenths: &u32| {
        desk.run(&format!(
            "verify c.claims --threads 1 --out resumed --time {}ms",
            100 * tenths
        ))
        .status
            == 0
    };
    assert!((2..100).find(turn).is_some_and(|tenths| tenths > 2));
    let round = |_: &u8| {
        for shard in 1..=3 {
            desk.run(&format!("verify c.claims --shard {shard}/3 --out shards"))
                .exits(0);
        }
        desk.run("merge c.claims --out shards").status == 0
    };
    assert!((0..5).find(round).is_some());
    for other in ["resumed", "shards"] {
        assert_eq!(desk.certificates(other), desk.certificates("results"));
        desk.run(&format!("check {other}")).exits(0);
    }
}

#[test]
fn a_solve_heeds_the_time_and_the_memory() {
    let desk = Desk::with(&format!(
        "{PROGRESSION}claim c: forall w in words(1..2, 1132): exists c in 1..2: progression(w, c, 6)"
    ));
    desk.run("verify c.claims --time 2s").exits(3).says("out of time");
    desk.run("verify c.claims --memory 40MiB --time 1m")
        .exits(3)
        .says("out of memory");
}

#[test]
fn the_flag_and_the_claim_choose_the_method_and_plan_says_why() {
    let desk = Desk::with("claim c by sat: forall p in perms(7): exists i in 1..7: p[i] >= i");
    desk.run("verify c.claims --out a").exits(0).says("SAT solver");
    desk.run("plan c.claims")
        .exits(0)
        .says("goes to the SAT solver")
        .says("asked for");
    desk.run("verify c.claims --method enumerate --out b").exits(0);
    assert!(desk.certificates("b")["c.json"].contains(r#""format": 1"#));

    desk.write("c.claims", "claim c: forall p in perms(7): lis(p) * lds(p) >= 7");
    desk.run("verify c.claims --method sat")
        .exits(0)
        .says("cannot be given to the solver: c.claims:1:32");
    mixed(97, 10)
        .run("plan c.claims")
        .exits(0)
        .says("clauses on 97 variables");
}

#[test]
fn a_body_that_could_fail_has_the_error_of_the_plain_evaluator() {
    let desk = Desk::with("claim c: forall w in words(0..3, 4): w[w[1]] >= 0");
    desk.run("verify c.claims --method sat")
        .exits(2)
        .says("index 0 is outside")
        .says("w = [0, 0, 0, 0]");
}

#[test]
fn a_counterexample_is_the_first_or_is_said_not_to_be() {
    let desk = Desk::with("claim c expect refuted: forall w in words(0..1, 90): w[1] = 0 or sum(w) != 3");
    let line = &desk.run("verify c.claims --json").exits(0).lines()[0];
    let first = Vec::from_iter((1..=90).map(|place| u8::from(place == 1 || place > 88)));
    assert_eq!(line["counterexample"]["w"], format!("{first:?}"));
    assert_eq!(line.get("first"), None);
    desk.run("check").exits(0);

    // Every earlier word would need 13 different letters out of 12.
    desk.write(
        "c.claims",
        "claim c by sat: exists w in words(1..12, 14): w[1] = 12 or distinct(w[2..14])",
    );
    let line = &desk.run("verify c.claims --json").exits(0).lines()[0];
    assert_eq!(line["first"], false);
    desk.run("verify c.claims").exits(0).says("may not be the first");
    desk.run("check").exits(0);
}

#[test]
fn the_searches_in_a_long_run_of_cases_have_evidence() {
    let desk = Desk::with(
        "claim c expect refuted at n = 90: forall n >= 2: exists w in words(0..1, n): w[1] = 1 and 100 - sum(w) > n + 9",
    );
    desk.run("verify c.claims --upto 200").exits(0);
    desk.run("check").exits(0);
}

#[test]
fn an_export_names_its_variables_and_replaces_nothing_else() {
    let desk = mixed(9, 3);
    desk.run("export c.claims --out f").exits(0);
    let read = |name: &str| std::fs::read_to_string(desk.path(name)).unwrap();
    assert!(read("f/c.cnf").contains("c 9: w[9] = 1\np cnf "));
    assert_eq!(read("f/c.lrat").lines().last().unwrap().split(' ').nth(1), Some("0"));
    desk.run("export c.claims --out f").exits(0);
    desk.write("f/c.cnf", "mine");
    desk.run("export c.claims --out f").exits(2).says("other contents");
    assert_eq!(read("f/c.cnf"), "mine");
    mixed(135, 12).run("export c.claims --time 1s").exits(3).says("c.cnf");
    Desk::with("claim c: 1 = 1")
        .run("export c.claims")
        .exits(2)
        .says("no formula");
}

#[test]
fn natural_spellings_are_solved_and_checked() {
    let desk = Desk::with(
        "claim spread: forall S in subsets(1..60) where len(S) >= 31: max(S) - min(S) >= 30
        claim gaps by sat: forall S in subsets(1..45, 8): exists i in 1..7: list(S)[i + 1] - list(S)[i] <= 6
        claim pairs: forall S in subsets(1..70): len(S) > 35 implies exists T in subsets(S, 2): sum(T) = 71
        claim latin: exists A in matrices(1..9, 9, 9): A[9][9] = 1 and forall row in A ++ transpose(A): distinct(row)
        claim wide: exists A in matrices(0..1, 3, 40): forall row in A: row[1] = 1 and sum(row) = 20",
    );
    desk.run("verify c.claims --method sat --time 1m").exits(0);
    desk.run("check").exits(0);
}

#[test]
fn a_formula_too_large_to_be_worth_making_is_left_to_enumeration() {
    let desk = Desk::with("claim c: max(sum(S) for S in subsets([i^5 for i in 1..40]) where len(S) <= 34) > 0");
    desk.run("verify c.claims --memory 300MiB").exits(0);
}

#[test]
fn a_witness_that_enumeration_meets_is_checked_without_the_members_before_it() {
    let desk = Desk::with("claim c: exists p in perms(22): forall 1 <= i < j <= 22: abs(p[i] - p[j]) != j - i");
    let [auto, enumerated] = ["", "--method enumerate --out other"]
        .map(|flags| desk.run(&format!("verify c.claims --json {flags}")).exits(0).lines());
    assert_eq!(auto, enumerated);
    assert!(desk.certificates("results")["c.json"].contains(r#""first":true"#));
    desk.run("check").exits(0);
}

/// A limit on the size of files stands for a full disk. The cubes' lemmas fit within the first, and the whole refutation does not.
#[test]
fn a_disk_that_fills_in_the_middle_of_a_proof_loses_nothing() {
    let desk = mixed(97, 10);
    let with_room = |blocks: u32| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" verify c.claims --checkpoint 10ms");
        let mut command = std::process::Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_everycase")]);
        Ran::from(command.current_dir(&desk.0).output().unwrap())
    };
    with_room(1500).exits(2).says("cannot");
    let saved = || {
        let files = desk.path("results/checkpoints").read_dir().unwrap().flatten();
        let lemmas = files.flat_map(|folder| folder.path().read_dir()).flatten().flatten();
        BTreeSet::from_iter(lemmas.map(|file| file.path()))
    };
    let before = saved();
    assert!(before.len() > 20, "{before:?}");
    with_room(1).exits(2).says("cannot");
    assert_eq!(saved(), before);
    desk.run("verify c.claims").exits(0);
    desk.run("check").exits(0);
}
