//! Nothing that took time is replaced or removed.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::json;

use crate::interruptions::{LONG, SYSTEMS, chunks_done};
use crate::{Desk, Running, files};

const SQUARES: &str = "claim c \"Squares\" upto 3: forall n >= 1: n^2 >= n";
const EULER: &str = "claim e upto 30: forall n >= 0: is_prime(n^2 + n + 41)";
/// Each n takes some ten times as long as the last.
const CHAINS: &str = "claim c upto 5: forall n >= 1, p in perms(n): lis(p) * lds(p) >= n";

impl Desk {
    fn saved_work(&self) -> BTreeSet<String> {
        let entries = std::fs::read_dir(self.path("results/checkpoints"))
            .into_iter()
            .flatten()
            .flatten();
        entries
            .map(|entry| entry.file_name().into_string().unwrap())
            .filter(|name| name.ends_with("checkpoint"))
            .collect()
    }

    fn set_aside(&self) -> Vec<String> {
        files(&self.path("results/set-aside")).into_values().collect()
    }
}

#[test]
fn a_certificate_that_goes_further_stays_and_is_named() {
    let desk = Desk::with(SQUARES);
    desk.run("verify c.claims --upto 5000").exits(0);
    let far = desk.certificates("results");
    for flags in ["", "--upto 2", "--plain", "--fresh"] {
        desk.run(&format!("verify c.claims {flags}"))
            .exits(0)
            .says("it stays: holds for n <= 5000");
    }
    desk.write(
        "c.claims",
        "claim c \"Another title\" upto 4: # and a comment\n  forall n >= 1: ((n)^2 >= n)",
    );
    let line = &desk.run("verify c.claims --json").exits(0).lines()[0];
    assert_eq!((&line["upto"], &line["stored"]["upto"]), (&json!("4"), &json!("5000")));
    assert_eq!(desk.certificates("results"), far);
    desk.run("verify c.claims --upto 6000").exits(0);
    assert!(desk.certificates("results")["c.json"].contains("6000") && desk.set_aside().is_empty());
}

#[test]
fn the_work_of_a_push_outlasts_every_other_command() {
    let desk = Desk::with(&format!(
        "{CHAINS}\ntable t upto 3 for n >= 1: \"x\" = count(p in perms(n) where lis(p) = 3)"
    ));
    desk.run("verify c.claims --push --time 2s").exits(0);
    let certificates = desk.certificates("results");
    let work = desk.saved_work();
    assert!(work.len() > 2, "{work:?}");
    for command in [
        "verify c.claims",
        "verify c.claims --upto 9 --fresh",
        "verify c.claims --plain",
        "table c.claims --output t.md",
        "table c.claims --check t.md",
        "eval 'count(p in perms(10) where lis(p) = 3)'",
    ] {
        desk.run(command).exits(0);
        assert!(desk.saved_work().is_superset(&work), "{command}");
    }
    let reach = |text: &String| serde_json::from_str::<serde_json::Value>(text).unwrap()["upto"].clone();
    assert!(
        desk.certificates("results")
            .values()
            .map(reach)
            .eq(certificates.values().map(reach))
    );
}

#[test]
fn a_stored_counterexample_is_replayed_and_reported() {
    let desk = Desk::with(EULER);
    desk.run("verify c.claims --push --time 1m").exits(1);
    let refutation = desk.certificates("results");
    for flags in ["", "--plain", "--fresh", "--upto 3"] {
        desk.run(&format!("verify c.claims {flags}"))
            .exits(1)
            .says("counterexample n = 40")
            .says("n^2 + n + 41 = 1681");
        assert_eq!(desk.certificates("results"), refutation);
    }
    desk.write("c.claims", EULER.replace("30:", "30 expect refuted at n = 40:"));
    assert_eq!(
        desk.run("verify c.claims --json").exits(0).lines()[0]["counterexample"],
        json!({ "n": "40" })
    );
    desk.run("check").exits(0);
}

#[test]
fn a_stored_counterexample_that_is_false_is_not_believed() {
    let desk = Desk::with(EULER);
    desk.run("verify c.claims --upto 50").exits(1);
    let forged = desk.certificates("results")["e.json"].replace("\"value\":\"40\"", "\"value\":\"39\"");
    desk.write("results/certificates/e.json", &forged);
    desk.run("verify c.claims")
        .exits(0)
        .says("holds")
        .says("this run contradicts it");
    assert_eq!(desk.set_aside(), [forged]);
}

#[test]
fn a_certificate_of_another_statement_is_set_aside_and_comes_back() {
    let desk = Desk::with(EULER);
    desk.run("verify c.claims --upto 50").exits(1);
    let refutation = desk.certificates("results");
    desk.write("other.claims", "claim e: 1 < 2");
    desk.run("verify other.claims")
        .exits(0)
        .says("is set aside as results/set-aside/e~");
    assert_eq!(desk.set_aside(), [refutation["e.json"].clone()]);
    desk.run("verify c.claims").exits(1).says("counterexample n = 40");
    assert_eq!(desk.certificates("results"), refutation);
    assert!(matches!(&desk.set_aside()[..], [other] if other.contains("1 < 2")));
}

#[test]
fn whatever_else_is_in_a_certificate_s_place_is_set_aside() {
    let desk = Desk::with("def f(n) = n  claim c upto 2: forall n >= 1: f(n) <= bfile(\"b.txt\", n)");
    desk.write("b.txt", "1 1\n2 2\n3 3");
    desk.write("results/certificates/c.json", "my own notes");
    desk.run("verify c.claims --upto 3").exits(0).says("set aside");
    desk.write("b.txt", "1 1\n2 2\n3 2");
    desk.run("verify c.claims").exits(0).says("set aside");
    desk.write(
        "c.claims",
        "def f(n) = n - 1  claim c upto 1: forall n >= 1: f(n) <= bfile(\"b.txt\", n)",
    );
    desk.run("verify c.claims").exits(0).says("set aside");
    assert_eq!(desk.set_aside().len(), 3);
    assert!(desk.set_aside().contains(&"my own notes".into()));
}

#[test]
fn a_plain_run_does_not_lose_the_engines_evidence() {
    let desk = Desk::with("claim c: weighings(9, [\"L\"]) = 2");
    desk.run("verify c.claims").exits(0);
    let with_evidence = desk.certificates("results")["c.json"].clone();
    desk.run("verify c.claims --plain").exits(0);
    assert_eq!(desk.set_aside(), [with_evidence]);
}

#[test]
fn the_ledger_does_not_displace_a_user_s_certificate_for_good() {
    let desk = Desk::with("claim cubes.theorem: 2 < 3");
    desk.run("verify c.claims").exits(0);
    desk.run("verify --only cubes.theorem")
        .exits(0)
        .says("the built-in ledger, and not ./c.claims")
        .says("set aside");
    assert!(desk.set_aside()[0].contains("2 < 3"));
}

#[test]
fn ids_that_differ_only_in_case_get_files_that_differ_in_more() {
    let desk = Desk::with("claim f: 1 < 2  claim F: 2 < 3");
    for _ in 0..2 {
        desk.run("verify c.claims").exits(0);
        let names: BTreeSet<String> = desk
            .certificates("results")
            .keys()
            .map(|name| name.to_lowercase())
            .collect();
        assert!(names.len() == 2 && desk.set_aside().is_empty(), "{names:?}");
    }
    desk.run("check --only F").exits(0).says("2 < 3").says("1 checked");
}

#[test]
fn a_stopped_push_certifies_all_that_it_finished() {
    for bound in [5, 30] {
        let desk = Desk::with(CHAINS);
        let mut push = Running::start(desk.command(&format!("verify c.claims --push --time 1h --upto {bound}")));
        let finished: u64 = push
            .await_line(" finished,")
            .split(' ')
            .find_map(|word| word.parse().ok())
            .unwrap();
        push.stop("INT").exits(3);
        let certificate: serde_json::Value = serde_json::from_str(&desk.certificates("results")["c.json"]).unwrap();
        assert!(
            certificate["upto"].as_str().unwrap().parse::<u64>().unwrap() >= finished,
            "{certificate}"
        );
    }
}

#[test]
fn runs_beside_a_long_one_leave_its_work_alone() {
    let desk = Desk::with(CHAINS);
    let push = Running::start(desk.command("verify c.claims --push --time 1h --checkpoint 10ms --threads 1"));
    crate::await_that(|| desk.saved_work().len() >= 3);
    let work = desk.saved_work();
    desk.run("eval 'count(p in perms(10) where lis(p) = 3)' --checkpoint 1ms")
        .exits(0);
    desk.run("verify c.claims --upto 9").exits(0);
    desk.run("clean").exits(2).says("a run is using results");
    push.stop("KILL");
    assert!(desk.saved_work().is_superset(&work));
}

#[test]
fn a_question_that_two_claims_share_stays_until_both_are_settled() {
    let shared = "count(p in perms(10) where lis(p) = 3)";
    let desk = Desk::with(&format!(
        "claim a: {shared} > 0  claim b: {shared} < count(p in perms(15) where lis(p) = 4)"
    ));
    let has_answer = || {
        let saved = desk.saved_work().into_iter();
        let mut texts = saved.map(|name| std::fs::read(desk.path("results/checkpoints").join(name)).unwrap());
        texts.any(|text| String::from_utf8_lossy(&text).contains("perms(10)"))
    };
    let run = Running::start(desk.command("verify c.claims --checkpoint 1ms"));
    crate::await_that(|| desk.saved_work().len() >= 4);
    run.stop("INT").exits(3);
    desk.run("verify c.claims --only a").exits(0);
    assert!(has_answer());
}

#[test]
fn fresh_ignores_saved_work_and_leaves_it() {
    let desk = Desk::with(LONG);
    let done = |flags: &str| chunks_done(&desk.run(&format!("verify c.claims {flags}")).exits(3));
    let first = done("--time 2s");
    assert!(done("--time 100ms --fresh") < first && done("--time 300ms") >= first);
    desk.write("c.claims", format!("{SYSTEMS} claim c: grundy(heaps(10000)) > 0"));
    desk.run("verify c.claims --time 1s").exits(3);
    let state = desk
        .saved_work()
        .into_iter()
        .find(|name| name.contains(".state."))
        .unwrap();
    let bytes = || std::fs::read(desk.path("results/checkpoints").join(&state)).unwrap();
    let before = bytes();
    desk.run("verify c.claims --time 500ms --fresh --checkpoint 10ms")
        .exits(3);
    assert!(bytes() == before);
}

#[test]
fn every_polite_signal_saves_the_work() {
    for signal in ["HUP", "PIPE", "XCPU", "USR1"] {
        let desk = Desk::with(&format!("claim quick: true  {LONG}"));
        let run = Running::start(desk.command("verify c.claims"));
        crate::await_that(|| desk.path("results/certificates/quick.json").exists());
        std::thread::sleep(std::time::Duration::from_millis(200));
        run.stop(signal).exits(3).says("stopped by a signal");
        assert!(!desk.saved_work().is_empty(), "{signal}");
    }
}

#[test]
fn under_nohup_a_run_outlives_its_terminal() {
    let desk = Desk::with(&format!("claim quick: true  {LONG}"));
    let mut command = Command::new("sh");
    let script = "trap '' HUP; exec \"$0\" verify c.claims --time 2s";
    command
        .args(["-c", script, env!("CARGO_BIN_EXE_everycase")])
        .current_dir(&desk.0);
    let run = Running::start(command);
    crate::await_that(|| desk.path("results/certificates/quick.json").exists());
    run.stop("HUP").exits(3).says("out of time");
}

#[test]
fn output_that_cannot_be_written_does_not_lose_the_work() {
    let desk = Desk::with(LONG);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = crate::Ran::from(
        desk.command("verify c.claims --time 1s")
            .stdout(writer)
            .output()
            .unwrap(),
    );
    ran.exits(2).says("cannot write the output");
    assert!(!desk.saved_work().is_empty());
}

#[test]
fn the_certificate_of_a_claim_that_now_errs_is_not_shown() {
    let page = |desk: &Desk| std::fs::read_to_string(desk.path("results/report.html")).unwrap();
    for (edited, remark) in [
        ("1 / 0 < 22", "set aside"),
        ("11 < 22 +", "earlier wording"),
        ("11 < f(2)", "earlier wording"),
    ] {
        let desk = Desk::with("claim other: 3 < 4\nclaim c: 11 < 22");
        desk.run("verify c.claims").exits(0);
        desk.write("c.claims", format!("claim other: 3 < 4\nclaim c: {edited}"));
        desk.run("verify c.claims").exits(2).says(remark);
        desk.run("report").exits(2).says("c: error in its latest run");
        assert!(
            !page(&desk).contains("11 &lt; 22") && page(&desk).contains("3 &lt; 4"),
            "{edited}"
        );
        desk.write("c.claims", "claim c: 11 < 22");
        desk.run("verify c.claims").exits(0);
        desk.run("report").exits(0);
    }
}

#[test]
fn clean_removes_old_work_and_nothing_of_the_user_s() {
    let desk = Desk::with(&format!("claim a: 1 < 2 {LONG}"));
    desk.run("verify c.claims --time 500ms").exits(3);
    desk.write("c.claims", "claim a: 2 < 3");
    desk.run("verify c.claims").exits(0);
    let own = [
        "checkpoints/notes.txt",
        "set-aside/notes.json",
        "certificates/notes.json",
        "shards/notes.json",
    ];
    own.iter()
        .for_each(|name| desk.write(&format!("results/{name}"), "mine"));
    desk.run("clean").exits(0).says("removed 1 certificate and");
    assert!(desk.saved_work().is_empty() && desk.set_aside() == ["mine"] && !desk.path("results/run.jsonl").exists());
    assert!(desk.certificates("results").contains_key("a.json"));
    desk.run("clean --certificates --only b")
        .exits(2)
        .says("selects nothing");
    desk.run("clean results --certificates").exits(0);
    assert!(!desk.certificates("results").contains_key("a.json"));
    assert!(own.iter().all(|name| desk.path("results").join(name).exists()));
}

#[test]
fn what_cannot_be_written_or_read_is_said_before_the_search() {
    for (blocked, command) in [
        ("results", "verify c.claims"),
        ("results/certificates", "verify c.claims"),
        ("results/checkpoints", "verify c.claims"),
        ("large", "verify c.claims --scratch large"),
        ("tables", "table c.claims --into tables"),
    ] {
        let desk = Desk::with("table t for n in 15..15: \"x\" = count(p in perms(n) where lis(p) = 4)");
        desk.write(blocked, "a file in the way");
        desk.run(command).exits(2).says(&format!("cannot write in {blocked}"));
    }
    let desk = Desk::with("claim c: true");
    desk.write(
        &format!("results/checkpoints/{}.record.checkpoint", "0".repeat(32)),
        "torn",
    );
    assert!(
        desk.run("verify c.claims")
            .exits(0)
            .err
            .starts_with("the checkpoint results/checkpoints/000")
    );
    desk.write("blocked", "a file in the way");
    assert_eq!(
        desk.run("eval 1+1 --out blocked")
            .exits(0)
            .says("no work will be saved")
            .out,
        "2\n"
    );
}

#[test]
fn a_claim_that_errs_for_any_reason_outdates_its_certificate() {
    const CLAIM: &str = "claim a: forall n in 1..2: f(n) > 0 and is_prime(7) and bfile(\"b.txt\", n) > 0";
    for (name, text) in [
        ("c.claims", format!("def g(n) = n {CLAIM}")),
        ("c.claims", format!("def f(n) = n  def is_prime(n) = n + true {CLAIM}")),
        ("b.txt", "1 1\n2 x\n".into()),
    ] {
        let desk = Desk::with(&format!("def f(n) = n {CLAIM}"));
        desk.write("b.txt", "1 1\n2 2\n");
        desk.run("verify c.claims").exits(0);
        desk.write(name, text);
        desk.run("verify c.claims").exits(2).says("earlier wording");
        desk.run("clean").exits(0);
        desk.run("report").exits(2).says("0 certificates");
    }
}

#[test]
fn the_report_counts_a_new_claim_that_errs_until_it_is_cleared() {
    let desk = Desk::with("claim a \"Old\": 1 < 2");
    desk.run("verify c.claims").exits(0);
    desk.write("c.claims", "claim a \"New\": 1 < 2  claim b: 1 +");
    desk.run("verify c.claims").exits(2);
    desk.run("report").says("1 certificate");
    desk.write("c.claims", "claim a: 1 < 2  claim b: nope(1)");
    desk.run("verify c.claims").exits(2);
    desk.run("report").exits(2).says("b: error").says("1 certificate");
    desk.run("clean --certificates --only b").exits(0);
    desk.run("report").exits(0);
}

#[test]
fn a_refutation_that_is_set_aside_is_called_one() {
    let desk = Desk::with("claim e upto 30: forall n >= 0: is_prime(n^2 + n + 41)");
    desk.run("verify c.claims --upto 50").exits(1);
    desk.write("c.claims", "claim e upto 30: forall k >= 0: is_prime(k^2 + k + 41)");
    desk.run("verify c.claims")
        .exits(0)
        .says("it refutes one that had this id");
    assert!(!desk.run("check").exits(0).err.contains("skipped"));
}
