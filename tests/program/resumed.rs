//! The work that a release saved is carried on by every later one. These fixtures are never regenerated.
//!
//! A run from scratch would end just as well, so each fixture is also resumed with one of its files falsified and
//! resealed. That run can end differently only if the file is found, understood and believed.

use std::path::{Path, PathBuf};

use crate::interruptions::chunks_done;
use crate::{Desk, repository};

const VERIFY: &str = "verify c.claims --json";
const MERGE: &str = "merge c.claims --json";
const RECORD: &str = ".record.";
const STATE: &str = ".state.";

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &target);
        } else {
            std::fs::copy(entry.path(), target).unwrap();
        }
    }
}

fn saved_by(release: &str, fixture: &str) -> Desk {
    let desk = Desk::with("");
    let folder = format!("tests/fixtures/{release}/interrupted/{fixture}");
    copy(&repository(&folder), &desk.path(""));
    desk
}

fn interrupted(fixture: &str) -> Desk {
    saved_by("format-1", fixture)
}

/// The checkpoints with `part` in their names.
fn saved(desk: &Desk, part: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(desk.path("results/checkpoints"))
        .unwrap()
        .map(Result::unwrap);
    entries
        .filter(|entry| entry.file_name().to_string_lossy().contains(part))
        .map(|entry| entry.path())
        .collect()
}

/// A checkpoint is a line of JSON, a payload, and the hash of both.
fn reseal(path: &Path, falsify: impl Fn(&mut Vec<u8>)) {
    let mut bytes = std::fs::read(path).unwrap();
    bytes.truncate(bytes.len() - blake3::OUT_LEN);
    let mut payload = bytes.split_off(bytes.iter().position(|&byte| byte == b'\n').unwrap() + 1);
    falsify(&mut payload);
    bytes.extend(payload);
    bytes.extend(blake3::hash(&bytes).as_bytes());
    std::fs::write(path, bytes).unwrap();
}

#[track_caller]
fn assert_carried_on(start: impl Fn() -> Desk, command: &str, part: &str, falsify: impl Fn(&mut Vec<u8>)) {
    let honest = start();
    let ran = honest.run(command).exits(0);
    assert!(!ran.err.contains("damaged"), "{}", ran.err);
    assert_eq!(honest.certificates("results").len(), 1);

    let misled = start();
    saved(&misled, part).iter().for_each(|path| reseal(path, &falsify));
    let ran = misled.run(command);
    let is_used = misled.certificates("results") != honest.certificates("results");
    assert!(
        is_used,
        "the false `{part}` file changed nothing: {}{}",
        ran.out, ran.err
    );
}

#[track_caller]
fn assert_used(fixture: &str, part: &str, falsify: impl Fn(&mut Vec<u8>)) {
    assert_carried_on(|| interrupted(fixture), VERIFY, part, falsify);
}

/// Replaces the first `old`, if there is one.
fn text(old: &str, new: &str) -> impl Fn(&mut Vec<u8>) {
    move |payload| {
        if let Some(at) = payload.windows(old.len()).position(|window| window == old.as_bytes()) {
            payload.splice(at..at + old.len(), new.bytes());
        }
    }
}

fn word(payload: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(payload[offset..offset + 8].try_into().unwrap())
}

fn set_word(payload: &mut [u8], offset: usize, value: u64) {
    payload[offset..offset + 8].copy_from_slice(&value.to_le_bytes());
}

/// Sets one of the words of a binary state, in which each list follows its length.
fn nth_word(index: usize, value: u64) -> impl Fn(&mut Vec<u8>) {
    move |payload| set_word(payload, 8 * index, value)
}

/// Puts a 1 before the number of cases in the first chunk.
fn more_cases() -> impl Fn(&mut Vec<u8>) {
    text(r#""0":{"cases":"#, r#""0":{"cases":1"#)
}

/// The same, in a loop that is finished.
fn more_cases_in_the_answer() -> impl Fn(&mut Vec<u8>) {
    text(r#"[{"cases":"#, r#"[{"cases":1"#)
}

#[test]
fn chunks_of_a_count() {
    assert_used("loop", RECORD, more_cases());
}

#[test]
fn chunks_of_a_search_for_a_counterexample() {
    assert_used("loop-forall", RECORD, more_cases());
}

#[test]
fn chunks_of_a_loop_whose_definition_has_comments() {
    assert_used("loop-comment", RECORD, more_cases());
}

#[test]
fn chunks_of_a_loop_that_reads_a_b_file() {
    assert_used("loop-bfile", RECORD, more_cases());
}

#[test]
fn the_save_before_the_last() {
    let without_the_last = || {
        let desk = interrupted("loop");
        saved(&desk, ".record.checkpoint")
            .iter()
            .for_each(|path| std::fs::remove_file(path).unwrap());
        desk
    };
    assert_carried_on(without_the_last, VERIFY, ".record.previous", more_cases());
}

#[test]
fn chunks_of_a_loop_that_is_too_long_to_finish() {
    let desk = Desk::with("claim c: count(p in perms(15) where lis(p) = 4) > 0");
    copy(
        &repository("tests/fixtures/format-1/checkpoints"),
        &desk.path("results/checkpoints"),
    );
    let ran = desk.run("verify c.claims --time 1s --threads 1").exits(3);
    assert!(
        chunks_done(&ran) > 1500 && !ran.err.contains("damaged"),
        "{}{}",
        ran.out,
        ran.err
    );
}

#[test]
fn a_finished_answer() {
    assert_used("answer", RECORD, text("1209639642", "1209639643"));
}

#[test]
fn layers_of_a_system() {
    // Word 5 is the size of the layer next to the start.
    assert_used("system-dense", STATE, nth_word(5, 7));
    assert_used("system-hashed", STATE, nth_word(5, 7));
}

#[test]
fn levels_of_a_system_that_has_a_comment() {
    assert_used("system-levels", STATE, nth_word(5, 7));
}

#[test]
fn values_of_a_game() {
    // Word 2 is the value of the first position listed.
    assert_used("game-dense", STATE, nth_word(2, 1_000_000));
    assert_used("game-hashed", STATE, nth_word(2, 1_000_000));
}

#[test]
fn ranges_of_seeds() {
    assert_used("infection-enumerated", RECORD, text(r#""0":0"#, r#""0":1"#));
}

#[test]
fn a_scan_of_rectangles() {
    // The seeds of four cells that fill 4 by 4.
    assert_used("infection-rectangles", STATE, text(r#""130""#, r#""129""#));
}

#[test]
fn prefixes_of_avoiders() {
    assert_used("avoiders", RECORD, text("742900", "742901"));
}

#[test]
fn completions_of_avoiders() {
    // Each entry is a list of bytes and then a count, which is a list of words. An empty list ends them.
    assert_used("avoiders", STATE, |payload| {
        let mut entry = 0;
        while word(payload, entry) > 0 {
            let count = entry + 8 + word(payload, entry) as usize;
            let words = word(payload, count) as usize;
            if words > 0 {
                set_word(payload, count + 8, 1);
            }
            entry = count + 8 + 8 * words;
        }
    });
}

#[test]
fn positions_of_coins() {
    // Says that two weighings do for all 86 coins.
    assert_used("coins-minimax", STATE, |payload| {
        text("[[83,0,3,0],", "[[0,0,86,0],")(payload);
        text("[[0,0,86,0],[4,0,0,4],[4,0,4,0],", "[[4,0,0,4],")(payload);
    });
}

#[test]
fn counts_of_strategies() {
    // Word 1 says how many of the first weighings have been counted.
    assert_used("coins-strategies", STATE, nth_word(1, 41));
}

#[test]
fn a_tableau_for_the_packing_bound() {
    // The objective is the last row. A slight change gives other weights, which still bound the search.
    assert_used("coins-simplex", STATE, |payload| {
        let rows = word(payload, 0) as usize;
        let columns = word(payload, 8 * (1 + rows)) as usize + 1;
        for offset in (payload.len() - 8 * columns..payload.len()).step_by(8) {
            let entry = f64::from_bits(word(payload, offset));
            set_word(payload, offset, (entry + 1e-5).to_bits());
        }
    });
}

#[test]
fn attempts_at_a_schedule() {
    assert_used("coins-schedules", RECORD, text(r#""GaveUp""#, r#"{"Found":[0]}"#));
}

#[test]
fn layers_of_a_sliding_puzzle() {
    // Word 2 is the size of the layer next to the start.
    assert_used("sliding-frontier", STATE, nth_word(2, 1));
    assert_used("sliding-bits", STATE, nth_word(2, 1));
    assert_used("sliding-disk", STATE, nth_word(2, 1));
}

#[test]
fn the_bound_on_a_sliding_walk() {
    // A bound past the distance lets in a longer walk.
    assert_carried_on(|| interrupted("sliding-bound"), VERIFY, STATE, nth_word(1, 54));
}

#[test]
fn the_parts_and_receipts_of_shards() {
    assert_carried_on(|| interrupted("shards"), MERGE, ".shard-", more_cases());
}

#[test]
fn shards_of_a_loop_whose_definition_has_comments() {
    assert_carried_on(
        || interrupted("shards-comment"),
        MERGE,
        ".shard-",
        more_cases_in_the_answer(),
    );
}

#[test]
fn shards_of_a_loop_that_reads_a_b_file() {
    assert_carried_on(
        || interrupted("shards-bfile"),
        MERGE,
        ".shard-",
        more_cases_in_the_answer(),
    );
}

#[test]
fn a_claim_that_one_shard_decided_whole() {
    assert_carried_on(|| interrupted("shards-walk"), MERGE, ".shard-", text("40401", "40402"));
}

mod since_format_2 {
    use super::*;

    #[track_caller]
    fn assert_used(fixture: &str, part: &str, falsify: impl Fn(&mut Vec<u8>)) {
        assert_carried_on(|| saved_by("format-2", fixture), VERIFY, part, falsify);
    }

    #[test]
    fn loops() {
        assert_used("chunks", RECORD, more_cases());
        assert_used("intervals", RECORD, more_cases());
    }

    #[test]
    fn cubes() {
        assert_used("cubes", RECORD, text(r#""closed":[[[-51,"#, r#""closed":[[[51,"#));
    }

    #[test]
    fn systems_and_games() {
        assert_used("sizes", STATE, nth_word(5, 7));
        assert_used("levels", STATE, nth_word(5, 7));
        assert_used("game", STATE, nth_word(2, 1_000_000));
        // Four values make a word.
        assert_used("heaps", STATE, nth_word(1 + 100_000 / 4, 0));
    }

    #[test]
    fn systems_on_disk() {
        assert_used("sizes-on-disk", STATE, text(r#""sizes":[1,4,"#, r#""sizes":[1,5,"#));
        assert_used("levels-on-disk", STATE, text(r#""sizes":[1,4,"#, r#""sizes":[1,3,"#));
    }

    #[test]
    fn sliding_puzzles() {
        assert_used("sliding-mirror", STATE, nth_word(2, 1));
        assert_used("sliding-chunks", STATE, nth_word(1, 61));
    }

    #[test]
    fn a_claim_that_one_shard_decided_whole() {
        assert_carried_on(
            || saved_by("format-2", "whole-claim"),
            MERGE,
            ".shard-",
            text("40401", "40402"),
        );
    }
}
