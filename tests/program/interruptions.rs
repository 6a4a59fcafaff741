//! Killed, resumed and sharded runs end with the bytes of an unbroken one.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{Desk, Ran};

const HANOI: &str = "system hanoi(n) { var peg: [1..4; n] = [1 for d in 1..n]
  move shift(d in 1..n, to in 1..4) when forall e in 1..d: peg[e] != to and (e = d or peg[e] != peg[d]) do peg[d] := to }\n";

/// A second or so of work for each engine.
const WORK: &[&str] = &[
    "table c for n in 9..11: \"x\" = count(p in perms(n) where p[1] < p[n] and lis(p) = 4)",
    "claim c: len(filling(grid(8, 8), 8, method: \"enumerate\")) = 7006916",
    "claim c: len(filling(grid(10, 10), 10, method: \"rectangles\")) = 3035127766",
    "claim c: len(avoiders(18, [[1, 3, 2, 4]])) = 3421888118907",
    "claim c: capacity(8, [\"L\", \"H\"], name_kind: true, oblivious: true) = 3279",
    "claim c: len(layers(sliding(4, 4), 24)) = 25 and len(layers(sliding(3, 4))) = 54",
    "claim c: sum(layers(hanoi(11))) = 4^11",
    "claim c expect refuted: forall s in reachable(hanoi(10)): s.peg != [4 for d in 1..10]",
];

fn interrupted(desk: &Desk, line: &str, signal: &str, after: Duration) -> Ran {
    let child = desk.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(after);
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
    child.wait_with_output().unwrap().into()
}

#[test]
fn every_engine_survives_signals_and_a_change_of_threads() {
    let (mut rng, mut stopped) = (fastrand::Rng::with_seed(6), 0);
    for work in WORK {
        let (desk, started) = (Desk::with(&format!("{HANOI}{work}")), Instant::now());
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

const LONG: &str = "def f(p) = lis(p) claim c: count(p in perms(15) where f(p) = 4) > 0";

fn saved_chunks(desk: &Desk) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let paths = std::fs::read_dir(desk.path("results/checkpoints")).unwrap().map(|entry| entry.unwrap().path());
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
        (ran.out.split("cases: ").nth(1).and_then(|rest| rest.split(' ').next()?.parse::<u64>().ok()).unwrap_or(0), ran)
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
    ran.says(path.file_name().unwrap().to_str().unwrap()).says("is damaged and is not used");
    assert!(again > first, "the previous checkpoint serves");
    assert!(run("--time 200ms --fresh").0 < again);
}

#[test]
fn a_folder_that_cannot_take_a_checkpoint_is_a_clear_error() {
    let desk = Desk::with(LONG);
    desk.write("results/checkpoints", "a file in the way");
    desk.run("verify c.claims --checkpoint 10ms --time 20s").exits(2).says("cannot write results/checkpoints/");
}

#[test]
fn two_runs_may_share_a_folder() {
    let desk = Desk::with(WORK[0]);
    let mut other = desk.command("verify c.claims --checkpoint 1ms").stdout(Stdio::null()).spawn().unwrap();
    desk.run("verify c.claims --checkpoint 1ms").exits(0);
    assert!(other.wait().unwrap().success());
    desk.run("verify c.claims --out alone").exits(0);
    assert_eq!(desk.certificates("results"), desk.certificates("alone"));
}

#[test]
fn three_shards_and_a_merge_give_the_same_bytes() {
    let claims: String = [0, 1, 3, 6].iter().map(|&i| WORK[i].replacen(" c", &format!(" c{i}"), 1) + "\n").collect();
    let desk =
        Desk::with(&format!("{HANOI}{claims} claim late upto 10^8 expect refuted: forall n >= 1: n != 77777777"));
    let whole = desk.run("verify c.claims --json --out whole").exits(0);
    let shard = |index| desk.run(&format!("verify c.claims --shard {index}/3")).exits(0);
    shard(1);
    shard(3);
    desk.run("merge c.claims").exits(2).says("missing shard 2/3");
    desk.run("verify c.claims --shard 2/3 --only late").exits(0);
    desk.run("merge c.claims").exits(2).says("shard 2/3 is foreign");
    shard(2);
    std::fs::copy(desk.path("results/shards/1-of-3.json"), desk.path("results/shards/copy.json")).unwrap();
    desk.run("merge c.claims").exits(2).says("shard 1/3 is repeated");
    std::fs::remove_file(desk.path("results/shards/copy.json")).unwrap();
    let mut merged = desk.run("merge c.claims --json");
    for _ in 0..5 {
        if merged.status == 4 {
            (1..=3).for_each(|index| drop(shard(index)));
            merged = desk.run("merge c.claims --json");
        }
    }
    assert_eq!(merged.exits(0).out, whole.out);
    assert_eq!(desk.certificates("results"), desk.certificates("whole"));
}
