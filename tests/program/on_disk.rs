//! Searches that outgrow memory go to disk, alone or in shards, and end with the bytes of a search in memory.

use std::fs;
use std::path::PathBuf;

use crate::interruptions::SYSTEMS;
use crate::{Desk, Ran, Running, await_that};

/// Its moves have no reverses, its states take several words, and sets decide their order.
const WANDERER: &str = "system wanderer(n) {
  var seen: {1..3} = {}  var xs: [int; 3] = [0, 0, 0]  var turn: bool = false
  move up(i in 1..3) do xs[i] := (xs[i] + 1 + len(seen)) mod n, turn := not turn
  move see(i in 1..3) when xs[i] mod 5 = 0 do seen := union(seen, {i}) }\n";
const LITTLE: &str = "--memory 40MiB --threads 2";
/// For a search that a fast machine would finish within the grace, before the shards came to share it.
const LITTLE_AND_NO_GRACE: &str = "--memory 40MiB --threads 2 --grace 0s";

fn desk(claims: &str) -> Desk {
    let desk = Desk::with(&format!("{SYSTEMS}{WANDERER}{claims}"));
    desk.run("verify c.claims --out memory").exits(0);
    desk
}

fn large_files(desk: &Desk) -> Vec<PathBuf> {
    let within = |folder| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let files = within(desk.path("results/checkpoints")).flat_map(within);
    files
        .filter(|file| {
            file.extension()
                .is_some_and(|suffix| suffix == "states" || suffix == "blocks")
        })
        .collect()
}

/// Runs rounds of three shards until one ends it, and counts them. `meddle` acts between the shards and their merge.
fn rounds(desk: &Desk, flags: &str, mut meddle: impl FnMut(usize)) -> (Ran, usize) {
    for round in 1..300 {
        let shard = |index| desk.command(&format!("verify c.claims --shard {index}/3 {flags}"));
        for running in [1, 2, 3].map(|index| Running::start(shard(index))) {
            assert!(running.child.wait_with_output().unwrap().status.success());
        }
        meddle(round);
        let merged = desk.run(&format!("merge c.claims {flags}"));
        if merged.status != 4 {
            return (merged, round);
        }
    }
    panic!("the rounds never end")
}

#[test]
fn a_system_moves_to_disk_and_survives_signals_and_damage() {
    let desk = desk(
        "claim far expect refuted: forall s in reachable(wanderer(44)): not (s.xs = [43, 42, 41] and s.seen = {})",
    );
    let line = format!("verify c.claims --checkpoint 20ms {LITTLE}");
    for signal in ["INT", "KILL"] {
        let before = large_files(&desk);
        let running = Running::start(desk.command(&line));
        await_that(|| large_files(&desk).iter().filter(|file| !before.contains(file)).count() > 30);
        running.stop(signal);
    }
    for file in large_files(&desk) {
        fs::write(&file, vec![1; fs::read(&file).unwrap().len()]).unwrap();
    }
    desk.run(&line).exits(0).says("is not whole");
    assert_eq!(desk.certificates("results"), desk.certificates("memory"));
    assert!(large_files(&desk).is_empty());
}

/// A shard is repeated in the second round, and one of its files is lost in the third.
fn shards_lose_nothing(flags: &str, claims: &str) {
    let desk = desk(claims);
    let mut earlier = Vec::new();
    let mut lost = 0;
    let (merged, rounds) = rounds(&desk, flags, |round| {
        if round == 2 {
            desk.run(&format!("verify c.claims --shard 2/3 {flags}")).exits(0);
        }
        if round == 3 {
            let newest = |file: &PathBuf| file.metadata().unwrap().modified().unwrap();
            let mut new = large_files(&desk);
            new.retain(|file| !earlier.contains(file));
            new.sort_by_key(newest);
            lost += new.pop().into_iter().map(|file| fs::remove_file(file).unwrap()).count();
        }
        earlier = large_files(&desk);
    });
    merged.exits(0);
    assert!(rounds > 5 && lost == 1, "{rounds} rounds");
    assert_eq!(desk.certificates("results"), desk.certificates("memory"));
    assert!(large_files(&desk).is_empty());
}

#[test]
fn the_limit_is_kept_with_many_threads_and_with_many_moves() {
    let desk = desk(
        "system fan(n) { var x: int = 0  var z: int = 0  move go(k in 1..n) when x < 400 do x := x * n + k }
         claim moves: len(layers(fan(3000))) = 3
         claim threads: len(layers(wanderer(40))) > 3",
    );
    desk.run("verify c.claims --memory 44MiB --threads 16")
        .exits(0)
        .says("on disk");
    assert_eq!(desk.certificates("results"), desk.certificates("memory"));
}

#[test]
fn frontiers_that_fill_the_memory_give_way_to_the_disk() {
    let desk = desk("claim c: len(layers(sliding(3, 4), 40)) = 41");
    desk.run("verify c.claims --memory 36MiB --threads 2").exits(0);
    assert_eq!(desk.certificates("results"), desk.certificates("memory"));
}

#[test]
fn neither_a_late_shard_nor_another_scratch_folder_undoes_the_rounds() {
    let desk = desk("claim c: len(layers(sliding(3, 4), 40)) = 41");
    let little = LITTLE_AND_NO_GRACE;
    let shard = |index| format!("verify c.claims --shard {index}/2 {little}");
    let late = [1, 2].map(|index| Running::start(desk.command(&shard(index))));
    // The aim is to catch them after they have looked for a checkpoint. The rest must hold wherever they are.
    std::thread::sleep(std::time::Duration::from_millis(25));
    late.iter().for_each(|running| running.signal("STOP"));
    let shards = || (1..=2).for_each(|index| drop(desk.run(&shard(index)).exits(0)));
    let round = || {
        shards();
        desk.run(&format!("merge c.claims {little}"))
    };
    let has_state = || {
        fs::read_dir(desk.path("results/checkpoints"))
            .unwrap()
            .flatten()
            .any(|file| file.path().to_string_lossy().ends_with(".state.checkpoint"))
    };
    assert!((0..5).any(|rounds| round().status == 4 && rounds > 0 && has_state()));
    let states = || {
        let files = fs::read_dir(desk.path("results/checkpoints"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let states = files.filter(|file| file.to_string_lossy().ends_with(".state.checkpoint"));
        Vec::from_iter(states.map(|file| fs::read(file).unwrap()))
    };
    let saved = states();
    late.into_iter().for_each(|running| drop(running.stop("CONT").exits(0)));
    shards();
    desk.run(&format!("merge c.claims --scratch elsewhere {little}"))
        .exits(2)
        .says("give the same --scratch");
    assert_eq!(saved.len(), 1);
    assert!(states() == saved, "{} states", states().len());
    std::iter::repeat_with(round)
        .find(|merged| merged.status != 4)
        .unwrap()
        .exits(0);
    assert_eq!(desk.certificates("results"), desk.certificates("memory"));
}

#[test]
fn shards_share_the_layers_of_a_sliding_puzzle() {
    shards_lose_nothing(
        LITTLE_AND_NO_GRACE,
        "claim c: len(layers(sliding([[1, 2, 3, 4], [0, 5, 6, 7], [8, 9, 10, 11]]))) > 50",
    );
}

#[test]
fn shards_share_the_layers_of_a_system() {
    shards_lose_nothing(
        LITTLE,
        "table t for n in 1..1: \"x\" = sum(size^2 for size in layers(wanderer(44)))",
    );
}

#[test]
fn shards_share_a_claim_about_every_state() {
    shards_lose_nothing(LITTLE, "claim c: forall s in reachable(wanderer(44)): s.xs[1] < 44");
}
