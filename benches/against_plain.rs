//! Looks for generated claims on which the default is slower than `--plain`, and prints the worst.
//!
//! `cargo bench --bench against_plain`

#[path = "../src/search/tests/forms.rs"]
mod forms;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../src/search/tests/generate.rs"]
mod generate;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../src/search/tests/prefixes.rs"]
mod prefixes;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use forms::Sort;
use generate::Generator;

const SEEDS: u64 = 240;
/// A smaller difference may be only the start of a process.
const NOISE: f64 = 0.02;

/// Recursion that the evaluator's memory makes cheap. Each is followed by a use of it.
const RECURSIONS: &[&str] = &[
    "def r(0) = [1 for k in 1..3000]  def r(n) = [x + 1 for x in r(n-1)]
     claim c upto 300: forall n >= 1: let b = r(n): forall k in 1..len(b): b[k] >= 0",
    "def r(n) = mex({xor(r(a), r(n-t-a)) for t in 1..min(2, n), a in 0..(n-t) div 2})
     claim c upto 600: forall n >= 71: r(n + 12) = r(n)",
    "def r(n) = if n < 2 then (n, 1) else (r(n-1)[1] + r(n-2)[2], r(n-2)[1])
     claim c: forall x in 1..100000: r(x mod 21)[1] >= 0",
    "def r(n) = if n < 2 then n else r(n-1) + r(n-2)
     claim c upto 3000: forall n >= 1: r(n) >= 0",
    "def r(n) = if n <= -10^9 then 0 else r(n-1) + 1
     claim c: forall x in 1..100000: r(x - 10^9) = x",
    "def r(n, k) = if n = 0 then 1 else if k = 0 or n < 0 then 0 else (r(n - k, k) + r(n, k - 1)) mod 1009
     claim c upto 400: forall n >= 1: r(n, n) >= 0",
    "def r(n, k) = if k = 0 or n <= 0 then 1 else (r(n - 1, k) + r(n - 3, k - 1)) mod 1009
     claim c upto 9000: forall n >= 1: r(n, 12) >= 0",
    "def r(w) = if len(w) < 2 then 1 else (r(w[2..len(w)]) + w[1] * r(w[3..len(w)])) mod 1009
     claim c: forall x in 1..3000: r([(x * i) mod 7 for i in 1..22]) >= 0",
    "def r(n) = if n <= 2 then 1 else r(n - r(n-1)) + r(n - r(n-2))
     claim c upto 1000000: forall n >= 1: r(n) <= n",
    "def r(0) = 1  def r(n) = (3 * r(n-1) + n) mod 1009
     claim c upto 1000000: forall n >= 1: r(n) >= 0",
    "def r(0) = [1]  def r(n) = [(r(n-1)[1] + n) mod 7, n]
     claim c upto 300000: forall n >= 1: r(n)[1] >= 0",
    "def r(0) = 1  def r(n) = r(n-1) / 2 + 1
     claim c upto 2000: forall n >= 1: r(n) < 2",
];

fn claim(seed: u64) -> String {
    let mut generator = Generator::new(seed);
    if let Some(recursion) = RECURSIONS.get(seed as usize) {
        return recursion.to_string();
    }
    if seed.is_multiple_of(3) {
        return prefixes::statement(&mut generator.rng, prefixes::Size::Large);
    }
    let binders = generator.binders(1);
    let value = generator.expr([Sort::Number, Sort::Truth, Sort::List, Sort::Set][seed as usize % 4], 3);
    format!("claim c: sum(len([{value}]) for z in 1..3000, {binders}) >= 0")
}

/// The best of two runs.
fn seconds(file: &Path, flags: &[&str]) -> f64 {
    let run = |_| {
        let out = tempfile::tempdir().expect("there is room for a folder");
        let mut command = Command::new(env!("CARGO_BIN_EXE_everycase"));
        command
            .arg("verify")
            .arg(file)
            .args(["--memory", "2GiB", "--time", "2s"])
            .args(flags)
            .arg("--out")
            .arg(out.path());
        let started = Instant::now();
        command.output().expect("the program is built");
        started.elapsed().as_secs_f64()
    };
    (0..2).map(run).fold(f64::INFINITY, f64::min)
}

fn main() {
    let folder = tempfile::tempdir().expect("there is room for a folder");
    let file = folder.path().join("generated.claims");
    let mut slower = Vec::new();
    let mut logarithms = Vec::new();
    for claim in (0..SEEDS).map(claim) {
        let text = [forms::PRELUDE, prefixes::PRELUDE, &claim].concat();
        std::fs::write(&file, text).expect("there is room for a file");
        // The generator writes some forms that a file may not have, as they can be read in two ways.
        if everycase::load(&file).is_err() {
            continue;
        }
        let plain = seconds(&file, &["--plain", "--threads", "1"]);
        // A second thread starts far ahead of the first, where nothing is remembered yet.
        let default = seconds(&file, &["--threads", "1"]).max(seconds(&file, &["--threads", "2"]));
        logarithms.push((plain / default).ln());
        if default > plain + NOISE {
            slower.push((default / plain, plain, claim));
        }
    }
    slower.sort_by(|a, b| b.0.total_cmp(&a.0));
    let timed = logarithms.len();
    assert!(2 * timed > SEEDS as usize, "only {timed} claims could be read");
    let mean = (logarithms.iter().sum::<f64>() / timed as f64).exp();
    println!(
        "{timed} claims: the default is {mean:.1} times as fast by geometric mean, and slower on {}",
        slower.len()
    );
    for (ratio, plain, claim) in slower {
        println!("{ratio:5.1} times {plain:.3} s: {claim}");
    }
}
