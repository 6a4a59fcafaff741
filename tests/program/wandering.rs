//! Random commands, edits and kills in one folder never leave it knowing less than it did.
//!
//! `EVERYCASE_SEEDS=first..end` runs another range of seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value as Json;

use crate::{Desk, Running, files};

/// What may stand after an id. No formula is part of another, so each tells its statement in a certificate.
const STATEMENTS: [(&str, &str); 7] = [
    ("claim", ": forall n >= 0: is_prime(n^2 + n + 41)"),
    ("claim", ": forall n >= 1: n^2 >= n"),
    ("claim", ": forall n >= 1, p in perms(n): lis(p) * lds(p) >= n"),
    ("claim", ": forall n >= 1: 1 / (n - 20) < 9"),
    ("claim", ": count(p in perms(14) where lis(p) = 4) > 0"),
    ("table", " for n >= 1: \"x\" = count(p in perms(n) where lis(p) = 3)"),
    ("claim", ": forall n in 1..9: n < 10"),
];
const PAPER: &str = "my own words";

/// For each id and statement how far it is known, and for each saved question which of its chunks are done.
#[derive(Debug, Default)]
struct Knowledge {
    reach: BTreeMap<(String, usize), u64>,
    chunks: BTreeMap<String, BTreeSet<String>>,
}

const REFUTED: u64 = u64::MAX;

fn knowledge(desk: &Desk) -> Knowledge {
    let mut known = Knowledge::default();
    let certificates = ["results/certificates", "results/set-aside"].map(|folder| files(&desk.path(folder)));
    for (_, text) in certificates
        .iter()
        .flatten()
        .filter(|(name, _)| name.ends_with(".json"))
    {
        let certificate: Json = serde_json::from_str(text).unwrap();
        let source = certificate["source"].as_str().unwrap();
        let statement = STATEMENTS
            .iter()
            .position(|(_, formula)| source.contains(formula))
            .unwrap();
        let reach = match certificate["verdict"].as_str().unwrap() {
            "refuted" => REFUTED,
            "proved" => REFUTED - 1,
            _ => certificate["upto"].as_str().unwrap().parse().unwrap(),
        };
        let best = known
            .reach
            .entry((certificate["id"].as_str().unwrap().into(), statement))
            .or_default();
        *best = reach.max(*best);
    }
    for file in std::fs::read_dir(desk.path("results/checkpoints"))
        .into_iter()
        .flatten()
        .flatten()
    {
        if file.path().extension().unwrap() != "draft" {
            let bytes = std::fs::read(file.path()).unwrap();
            let mut parts = serde_json::Deserializer::from_slice(&bytes)
                .into_iter::<Json>()
                .map(Result::unwrap);
            let header = parts.next().unwrap();
            let record = parts.next().unwrap();
            let done = record["rounds"]["cases"]
                .as_object()
                .into_iter()
                .flat_map(|chunks| chunks.keys().cloned());
            let answered = (!record["answer"].is_null()).then(|| "all".to_string());
            known
                .chunks
                .entry(header["question"].to_string())
                .or_default()
                .extend(done.chain(answered));
        }
    }
    known
}

fn claims_file(rng: &mut fastrand::Rng) -> String {
    let mut text = String::new();
    for id in ["a", "A", "b"] {
        let (keyword, formula) = STATEMENTS[rng.usize(..STATEMENTS.len())];
        let bound = rng.choice(["", " upto 3", " upto 8", " upto 9"]).unwrap();
        text += &format!("{keyword} {id} \"title {}\"{bound}{formula}\n", rng.u8(..2));
    }
    text + rng.choice(["", "", "", "", "claim torn: 1 +"]).unwrap()
}

fn command(rng: &mut fastrand::Rng) -> String {
    let file = rng.choice(["c.claims", "d.claims"]).unwrap();
    let flag = rng
        .choice([
            "",
            "",
            "--fresh",
            "--plain",
            "--upto 2",
            "--upto 45",
            "--only a",
            "--threads 1",
        ])
        .unwrap();
    let limits = format!("--time {}ms --checkpoint 5ms", rng.u32(40..200));
    match rng.u8(..10) {
        0..3 => format!("verify {file} {flag} {limits}"),
        3..6 => format!("verify {file} --push {flag} {limits}"),
        6 => format!("table {file} --format md,tex --into . {flag} {limits}"),
        7 => format!("eval 'count(p in perms(14) where lis(p) = 4)' {limits}"),
        8 => format!("eval 'count(p in perms(9) where lis(p) = 3)' {limits}"),
        _ => format!("verify {file} --only b {limits}"),
    }
}

#[test]
fn a_folder_never_ends_knowing_less() {
    let seeds = std::env::var("EVERYCASE_SEEDS").unwrap_or("0..4".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let mut most_known = (0, 0);
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let desk = Desk::with(&claims_file(rng));
        desk.write("d.claims", claims_file(rng));
        desk.write("b.tex", PAPER);
        let mut before = Knowledge::default();
        let mut story = format!("seed {seed}");
        for _ in 0..20 {
            if rng.u8(..3) == 0 {
                desk.write(rng.choice(["c.claims", "d.claims"]).unwrap(), claims_file(rng));
            }
            let lines: Vec<String> = (0..rng.usize(1..=2)).map(|_| command(rng)).collect();
            let runs: Vec<Running> = lines.iter().map(|line| Running::start(desk.command(line))).collect();
            std::thread::sleep(Duration::from_millis(rng.u64(10..100)));
            for (run, line) in runs.into_iter().zip(&lines) {
                let signal = rng.choice(["0", "0", "KILL", "INT", "HUP"]).unwrap();
                story += &format!("\n{line}, with the signal {signal}");
                assert_ne!(run.stop(signal).status, 101, "{story}");
            }
            let after = knowledge(&desk);
            for (statement, reach) in &before.reach {
                assert!(
                    after.reach.get(statement) >= Some(reach),
                    "{statement:?} was known to {reach}\n{story}"
                );
            }
            // The one long search that settles a claim here never ends, and only the quick `eval` clears its work.
            for (question, done) in before
                .chunks
                .iter()
                .filter(|(question, _)| !question.contains("perms(9)"))
            {
                let now = after.chunks.get(question).cloned().unwrap_or_default();
                assert!(
                    now.contains("all") || now.is_superset(done),
                    "{question} has lost work\n{story}"
                );
            }
            assert_eq!(desk.read("b.tex"), PAPER, "{story}");
            before = after;
        }
        most_known = most_known.max((before.reach.len(), before.chunks.len()));
    }
    assert!(
        most_known.0 >= 4 && most_known.1 >= 1,
        "the runs got nowhere: {most_known:?}"
    );
}
