//! Sliding puzzles: hard boards and their cache, single layers, and pushes of several tiles.

use std::fs;

use super::Desk;

/// Number 3 of Korf's list, in "Depth-first iterative-deepening" (1985).
const HARD: &str = "claim c: distance(sliding([[14, 7, 8, 2], [13, 11, 10, 4], [9, 12, 5, 0], [3, 6, 1, 15]]),
  sliding([[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11], [12, 13, 14, 15]])) = 59";

#[test]
fn the_cache_changes_no_byte_whatever_becomes_of_it() {
    let desk = Desk::with(HARD);
    let runs = ["a", "b"].map(|out| desk.command(&format!("verify c.claims --out {out}")).spawn().unwrap());
    assert!(runs.map(|mut run| run.wait().unwrap().success()) == [true; 2]);
    let cached = Vec::from_iter(
        fs::read_dir(desk.path("cache"))
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    assert!(!cached.is_empty());
    desk.run("verify c.claims --out c --threads 1").exits(0);
    for file in &cached {
        let overestimates = vec![99; file.metadata().unwrap().len() as usize];
        fs::write(file, overestimates).unwrap();
    }
    desk.run("verify c.claims --out d")
        .exits(0)
        .says("its checksum is wrong");
    fs::remove_dir_all(desk.path("cache")).unwrap();
    desk.write("cache", "not a folder");
    desk.run("verify c.claims --out e").exits(0).says("cannot keep");
    assert!(
        ["b", "c", "d", "e"]
            .iter()
            .all(|out| desk.certificates(out) == desk.certificates("a"))
    );
}

#[test]
fn layers_and_pushes_are_the_same_by_the_plain_rules_and_are_checked() {
    let desk = Desk::with(
        "system counter(n) { var x: 0..n = 0  move one when x < n do x := x + 1  move two when x + 2 <= n do x := x + 2 }
         def pushed = sliding(2, 4, metric: \"multi\")
         claim system: [s.x for s in layer(counter(9), 2)] = [3, 4] and len(layer(counter(9), 6)) = 0
         claim far: [s.tiles for s in layer(sliding(2, 3), 21)] = [[4, 5, 0, 1, 2, 3]] and layer(sliding(2, 3), 22) = []
         claim member: sliding([[1, 2], [0, 3]]) in layer(sliding(2, 2), 1) and sliding(2, 2) not in layer(sliding(2, 2), 2)
         claim lengths: forall d in 0..5: len(layer(pushed, d)) = count(s in layer(pushed, d) where distance(pushed, s) = d)
         claim whole: sum(layers(pushed)) = len(reachable(pushed)) and len(moves(pushed)) = 4
         claim walk: len(path(pushed, sliding([[0, 1, 2, 3], [5, 6, 7, 4]], metric: \"multi\"))) = 3
         claim blank expect refuted: forall s in layer(pushed, 3): s.blank != (1, 1)
         claim trace expect refuted: forall s in reachable(pushed): s.tiles[1] != 7",
    );
    let fast = desk.run("verify c.claims --json").exits(0).lines();
    assert_eq!(
        fast,
        desk.run("verify c.claims --json --plain --out plain").exits(0).lines()
    );
    desk.run("check results plain").exits(0).says("16 checked");
    desk.run("report").exits(0);
    let certificates = desk.certificates("results");
    assert!(certificates["walk.json"].contains("\"format\": 2") && certificates["far.json"].contains("\"format\": 1"));
    desk.run("eval 'distance(sliding(2, 2), sliding(2, 2, metric: \"multi\"))'")
        .exits(2);
    desk.run("eval 'sliding(2, 2, metric: \"many\")'")
        .exits(2)
        .says("multi");
}

#[test]
fn the_hardest_boards_are_those_published() {
    // The eight-puzzle takes at most 31 slides, or 24 pushes.
    let desk = Desk::with(
        "claim eight: [s.tiles for s in layer(sliding(3, 3), 31)] = [[6, 4, 7, 8, 5, 0, 3, 2, 1], [8, 6, 7, 2, 5, 4, 3, 0, 1]]
         claim pushes: len(layers(sliding(3, 3, metric: \"multi\"))) - 1 = 24",
    );
    desk.run("verify c.claims").exits(0);
}
