//! Killed and resumed runs end with the bytes of an unbroken one.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{Desk, Ran, Running};

pub const SYSTEMS: &str = "system heaps(n) { var a: 0..n = n  var b: 0..n = n
  move left(k in 1..3) when a >= k do a := a - k  move right(k in 1..4) when b >= k do b := b - k }
system wide(n) { var a: int = n  var b: int = n
  move left(k in 1..3) when a >= k do a := a - k  move right(k in 1..4) when b >= k do b := b - k }
system hanoi(n) { var peg: [1..4; n] = [1 for d in 1..n]
  move shift(d in 1..n, to in 1..4) when forall e in 1..d: peg[e] != to and (e = d or peg[e] != peg[d]) do peg[d] := to }\n";

/// A second or so of work for each engine.
pub const WORK: &[&str] = &[
    "table c for n in 9..11: \"x\" = count(p in perms(n) where p[1] < p[n] and lis(p) = 4)",
    "claim c: len(filling(grid(8, 8), 8, method: \"enumerate\")) = 7006916",
    "claim c: len(filling(grid(10, 10), 10, method: \"rectangles\")) = 3035127766",
    "claim c: len(avoiders(18, [[1, 3, 2, 4]])) = 3421888118907",
    "claim c: capacity(8, [\"L\", \"H\"], name_kind: true, oblivious: true) = 3279",
    "claim c: len(layers(sliding(4, 4), 24)) = 25 and len(layers(sliding(3, 4))) = 54",
    "claim c: sum(layers(hanoi(11))) = 4^11",
    "claim c expect refuted: forall s in reachable(hanoi(10)): s.peg != [4 for d in 1..10]",
    "claim c: grundy(heaps(2501)) = xor(2501 mod 4, 2501 mod 5)",
    "claim c: grundy(wide(1006)) = xor(1006 mod 4, 1006 mod 5)",
    "table c for n in 60..60: \"x\" = len(strategies(n, [\"LR\"], 5))",
    "claim c: capacity(9, [\"LR\", \"RL\"], oblivious: true) = 326",
    "claim c: distance(sliding(4, 4), sliding([[2, 11, 15, 13], [6, 12, 4, 0], [10, 5, 7, 3], [9, 1, 14, 8]])) = 48",
    "claim c: count(p in perms(15) where forall i in 1..15, j in i+1..15: abs(p[i] - p[j]) != j - i) = 2279184",
    "claim c: min(max(S) for S in subsets(0..80, 11) where 0 in S and distinct([b - a for a, b in S where a < b])) = 72",
];

fn interrupted(desk: &Desk, line: &str, signal: &str, after: Duration) -> Ran {
    let run = Running::start(desk.command(line));
    std::thread::sleep(after);
    run.stop(signal)
}

#[test]
fn every_engine_survives_signals_and_a_change_of_threads() {
    let mut rng = fastrand::Rng::with_seed(6);
    let mut stopped = 0;
    for work in WORK {
        let desk = Desk::with(&format!("{SYSTEMS}{work}"));
        let started = Instant::now();
        desk.run("verify c.claims --out unbroken").exits(0);
        let whole = started.elapsed();
        for (signal, threads) in [("INT", 1), ("KILL", 2), ("TERM", 3)] {
            let line = format!("verify c.claims --checkpoint 20ms --threads {threads}");
            let ran = interrupted(&desk, &line, signal, whole.mul_f64(0.1 + 0.2 * rng.f64()));
            if ran.status == 3 {
                stopped += 1;
                ran.says("stopped by a signal");
            }
        }
        desk.run("verify c.claims --threads 2").exits(0);
        assert_eq!(desk.certificates("results"), desk.certificates("unbroken"), "{work}");
        assert!(!desk.path("results/checkpoints").exists(), "{work}");
    }
    assert!(stopped >= WORK.len(), "only {stopped} runs were still going");
}

pub const LONG: &str = "def f(p) = lis(p) claim c: count(p in perms(15) where f(p) = 4) > 0";

pub fn chunks_done(ran: &Ran) -> u64 {
    let said = format!("{}{}", ran.out, ran.err);
    said.rsplit("cases: ")
        .next()
        .and_then(|rest| rest.split(' ').next()?.parse().ok())
        .unwrap_or(0)
}

fn saved_chunks(desk: &Desk) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let paths = std::fs::read_dir(desk.path("results/checkpoints"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().unwrap() == "checkpoint")
        .map(|path| (path.clone(), std::fs::read(path).unwrap()))
        .filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains("perms(15)"))
        .collect()
}

#[test]
fn saved_work_is_carried_on_only_when_it_is_sound_and_for_the_same_question() {
    let desk = Desk::with(LONG);
    let run = |flags: &str| {
        let ran = desk.run(&format!("verify c.claims {flags}")).exits(3);
        (chunks_done(&ran), ran)
    };
    let first = run("--time 2s").0;
    assert!(first > 0 && run("--time 500ms").0 > first);
    let before = saved_chunks(&desk);
    desk.write("c.claims", LONG.replace("lis", "lds"));
    run("--time 500ms");
    assert_eq!(saved_chunks(&desk).len(), before.len() + 1);
    desk.write("c.claims", LONG);
    let (path, bytes) = &before[0];
    std::fs::write(path, &bytes[..bytes.len() - 40]).unwrap();
    let (again, ran) = run("--time 500ms");
    ran.says(path.file_name().unwrap().to_str().unwrap())
        .says("is damaged and is not used");
    assert!(again > first, "the previous checkpoint serves");
    assert!(run("--time 200ms --fresh").0 < again);
}

#[test]
fn two_runs_may_share_a_folder() {
    let desk = Desk::with(WORK[0]);
    let mut other = desk
        .command("verify c.claims --checkpoint 1ms")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    desk.run("verify c.claims --checkpoint 1ms").exits(0);
    assert!(other.wait().unwrap().success());
    desk.run("verify c.claims --out alone").exits(0);
    assert_eq!(desk.certificates("results"), desk.certificates("alone"));
}

#[test]
fn eval_and_table_carry_on_too() {
    let desk = Desk::with("table t for n in 15..15: \"x\" = count(p in perms(n) where lis(p) = 4)");
    for command in ["eval 'count(p in perms(15) where lis(p) = 4)'", "table c.claims"] {
        let run = |time| chunks_done(&desk.run(&format!("{command} --time {time}")).exits(3));
        let first = run("1500ms");
        assert!(first > 0 && run("500ms") > first, "{command}");
    }
}

#[test]
fn searches_that_do_not_split_save_their_state() {
    for work in [
        "grundy(heaps(10000)) > 0",
        "grundy(wide(10000)) > 0",
        "len(strategies(400, [\"LR\"], 7)) > 0",
        "len(avoiders(30, [[1, 3, 2, 4]])) > 0",
    ] {
        let desk = Desk::with(&format!("{SYSTEMS} claim c: {work}"));
        let saved = || {
            desk.run("verify c.claims --time 1s --threads 1").exits(3);
            let files = std::fs::read_dir(desk.path("results/checkpoints")).unwrap().flatten();
            let states = files.filter(|file| file.file_name().to_string_lossy().ends_with(".state.checkpoint"));
            states.map(|file| file.metadata().unwrap().len()).sum::<u64>()
        };
        let first = saved();
        assert!(first > 0 && saved() > first, "{work}");
    }
}

/// A limit on the size of files makes a write fail part of the way through, as a full disk does.
#[test]
fn a_save_that_fails_half_way_leaves_earlier_work_whole() {
    let desk = Desk::with(LONG);
    let first = chunks_done(&desk.run("verify c.claims --time 1500ms").exits(3));
    let before = saved_chunks(&desk);
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" verify c.claims --time 20s --checkpoint 10ms";
    let full = Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_everycase")])
        .current_dir(&desk.0)
        .output();
    Ran::from(full.unwrap())
        .exits(2)
        .says("cannot write results/checkpoints/")
        .says("Work saved earlier is whole");
    assert_eq!(saved_chunks(&desk), before);
    assert!(chunks_done(&desk.run("verify c.claims --time 500ms").exits(3)) > first);
}

#[test]
fn every_engine_heeds_the_limit_on_memory() {
    for work in [
        "grundy(heaps(10000)) > 0",
        "grundy(wide(10000)) > 0",
        "len(filling(grid(16, 16), 16, method: \"rectangles\")) > 0",
        "len(layers(sliding(6, 6), 40)) > 0",
        "capacity(11, [\"LR\"], oblivious: true) > 0",
        "len([p for p in perms(11)]) > 0",
    ] {
        let desk = Desk::with(&format!("{SYSTEMS} claim c: {work}"));
        desk.run("verify c.claims --memory 48MiB --time 2m")
            .exits(3)
            .says("out of memory: needs at least");
    }
    // With more, these would move to disk.
    for work in [
        "sum(layers(hanoi(17))) > 0",
        "forall s in reachable(hanoi(17)): s.peg[1] > 0",
    ] {
        let desk = Desk::with(&format!("{SYSTEMS} claim c: {work}"));
        desk.run("verify c.claims --memory 30MiB --time 2m")
            .exits(3)
            .says("out of memory: needs at least");
    }
}
