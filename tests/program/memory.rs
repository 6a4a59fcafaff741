//! A search that runs out of memory saves its work, and carries on with more to the bytes of an unbroken run.

use crate::Desk;
use crate::interruptions::SYSTEMS;

/// Its states are too wide for a bit each.
const LATTICE: &str =
    "system lattice(n) { var xs: [int; 4] = [0, 0, 0, 0]  move up(i in 1..4) when xs[i] < n do xs[i] := xs[i] + 1 }";

fn has_saved_state(desk: &Desk) -> bool {
    let mut files = std::fs::read_dir(desk.path("results/checkpoints"))
        .into_iter()
        .flatten()
        .flatten();
    files.any(|file| file.file_name().to_string_lossy().ends_with(".state.checkpoint"))
}

/// Raises the limit by steps, so that the search halts in several places, whatever the program's own size.
fn carries_on(expression: &str) {
    let desk = Desk::with(&format!(
        "{SYSTEMS} {LATTICE} table t for n in 1..1: \"x\" = {expression}"
    ));
    desk.run("verify c.claims --out unbroken").exits(0);
    let mut mebibytes = 12;
    let mut was_saved = false;
    loop {
        // No save falls due, so any that is found was made by the halt.
        let ran = desk.run(&format!(
            "verify c.claims --checkpoint 1h --threads 2 --memory {mebibytes}MiB"
        ));
        assert!(!ran.err.contains("damaged"), "{}", ran.err);
        if ran.status == 0 {
            break;
        }
        ran.exits(3).says("out of memory");
        was_saved |= has_saved_state(&desk);
        mebibytes += mebibytes / 4;
    }
    assert!(was_saved);
    assert_eq!(desk.certificates("results"), desk.certificates("unbroken"));
}

#[test]
fn the_layers_of_a_system() {
    carries_on("sum(size^2 for size in layers(lattice(30)))");
}

#[test]
fn the_states_of_a_system() {
    carries_on("sum(s.xs[1] * s.xs[4] for s in reachable(lattice(25)))");
}

#[test]
fn a_game_with_an_entry_for_every_position() {
    carries_on("grundy(heaps(2001))");
}

#[test]
fn a_game_with_hashed_positions() {
    carries_on("grundy(wide(806))");
}

#[test]
fn a_scan_of_rectangles() {
    carries_on("len(filling(grid(11, 11), 11, method: \"rectangles\"))");
}

#[test]
fn sliding_frontiers() {
    carries_on("sum(layers(sliding(5, 5), 18))");
}

#[test]
fn a_search_that_waits_while_something_else_runs_out() {
    for expression in [
        "sum(if s.xs = [15, 15, 15, 15] then len([p for p in perms(9)]) else 1 for s in reachable(lattice(15)))",
        "grundy(heaps(501)) + len([p for p in perms(9)])",
    ] {
        let desk = Desk::with(&format!(
            "{SYSTEMS} {LATTICE} table t for n in 1..1: \"x\" = {expression}"
        ));
        desk.run("verify c.claims --out unbroken").exits(0);
        desk.run("verify c.claims --checkpoint 1h --threads 2 --memory 48MiB")
            .exits(3)
            .says("out of memory");
        assert!(has_saved_state(&desk), "{expression}");
        desk.run("verify c.claims").exits(0);
        assert_eq!(desk.certificates("results"), desk.certificates("unbroken"));
    }
}
