//! What the targets in `fuzz/` do with an input. Each panics on a fault, and `cargo test` runs a seeded slice.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use kernel::budget::Budget;
use kernel::certificate::{Certificate, Decision, Search};
use kernel::check::encoding::clauses::Cnf;
use kernel::check::{self, Status, lrat};
use kernel::evidence::Audit;
use kernel::library::graphs::formats;
use kernel::resolve::modules::Modules;
use kernel::resolve::{self, Data};
use kernel::source::Diagnostic;
use kernel::tree::Program;
use search::job::{Driver, Settings, stem};
use search::shared::Handover;
use search::verdict::{Outcome, Reach};
use search::verifier::Verifier;

use crate::report::entry::{Accepted, Check, Entry};
use crate::report::html;

fn programs(text: &str) -> Result<Vec<Program>, Diagnostic> {
    let files = BTreeMap::from([(
        PathBuf::from("b.txt"),
        text.rsplit("#b\n").next().unwrap_or_default().to_string(),
    )]);
    let mut modules = Modules::new(&files);
    let module = modules.add("fuzz".as_ref(), text)?;
    resolve::definitions(&modules, module)?;
    let statements = modules.all[module].statements.iter();
    statements
        .map(|statement| resolve::program(&modules, module, statement, Data::Files))
        .collect()
}

/// It goes to the engines at once, and saves as often as it can.
fn verifier(folder: &Path) -> Verifier {
    let settings = Settings {
        threads: Some(1),
        folder: Some(folder.into()),
        ..Settings::default()
    };
    let mut verifier = Verifier::new(Driver::new(settings), Search::Engines);
    verifier.handover = Handover::AtOnce;
    verifier
}

/// Any text gives an error that can be printed, or statements that mean the same when a certificate quotes them.
/// What follows `#b` on a line of its own is also the b-file `b.txt`.
pub fn claims(text: &str) {
    kernel::eval::on_large_stack(|| match programs(text) {
        Err(error) => assert!(!error.to_string().is_empty() && !error.one_line().is_empty()),
        Ok(found) => {
            for program in found.iter().filter(|program| program.sequences.is_empty()) {
                let quoted = programs(&program.quoted.source()).expect("a statement's source is a claims file");
                assert_eq!(quoted[0].statement.body.to_string(), program.statement.body.to_string());
            }
        }
    });
}

/// Any text is examined and reported on without a panic, and the plain rules confirm whatever is `checked`.
pub fn certificate(text: &str) {
    let Ok(certificate) = Certificate::parse(text) else {
        return;
    };
    // A recount has a floor of steps, so it is time that keeps an input short.
    let steps = |steps| {
        Budget::unlimited()
            .with_memory(1 << 30)
            .with_steps(steps)
            .within(Duration::from_millis(30))
    };
    kernel::eval::on_large_stack(|| {
        let examination = check::check(&certificate, &Audit::new(steps(100_000), steps(100_000)));
        let (true, Ok(program)) = (examination.status != Status::Rejected, check::program(&certificate)) else {
            return;
        };
        let bound = certificate.upto.as_ref().and_then(|upto| upto.as_integer());
        if examination.status == Status::Checked && certificate.assumes.is_empty() {
            let budget = Budget::unlimited()
                .with_memory(1 << 30)
                .within(Duration::from_millis(10));
            let outcome = Verifier::new(Driver::new(Settings::default()), Search::Plain).decide(
                &program,
                &bound.map_or(Reach::Onward, Reach::To),
                &budget,
                &mut |_| {},
            );
            if let Some(found) = outcome.certificate().filter(|found| found.upto == certificate.upto) {
                assert_eq!(
                    found.verdict == Decision::Refuted,
                    certificate.verdict == Decision::Refuted
                );
                assert_eq!(found.rows, certificate.rows);
            }
        }
        let entry = Entry {
            name: String::new(),
            accepted: Some(Accepted {
                certificate,
                program,
                confirmed: examination.confirmed,
                explanation: Vec::new(),
            }),
            finding: (&examination).into(),
            check: Check::Now,
        };
        // Pictures may take a search of their own.
        let pictures = if examination.status == Status::Checked {
            entry.accepted.iter().flat_map(html::pictures).collect::<Vec<_>>()
        } else {
            Vec::new()
        };
        assert!(!html::page(&[entry], &[pictures], &[], &[]).is_empty());
    });
}

/// Any bytes give an error that names a line, or graphs that the kernel and the search read alike, and that read back.
pub fn graph6(file: &[u8]) {
    let lines = match formats::read_file(file) {
        Ok(lines) => lines,
        Err(error) => return assert!(error.to_string().starts_with("line ")),
    };
    let graph_files = BTreeMap::from([("g".to_string(), lines.into())]);
    let source = r#"table t for g in graph6_file("g"): "g" = g, "is read back" = graph6(graph6_string(g)) = g"#;
    let no_files = BTreeMap::<PathBuf, String>::new();
    let mut modules = Modules::new(&no_files);
    let module = modules.add("fuzz".as_ref(), source).expect("it is sound");
    let data = Data::Given {
        sequences: &Default::default(),
        graph_files: &graph_files,
    };
    let program = resolve::program(&modules, module, &modules.all[module].statements[0], data).expect("it is sound");
    let [plain, fast] = [Search::Plain, Search::Engines].map(|search| {
        let verifier = Verifier::new(Driver::new(Settings::default()), search);
        let outcome = verifier.decide(&program, &Reach::Onward, &Budget::unlimited(), &mut |_| {});
        outcome.certificate().expect("it has no error").rows.clone()
    });
    assert!(plain == fast && plain.iter().flatten().all(|row| row[2] == "true"));
}

/// No bytes refute a formula that has a model. The first two say which of the 16 clauses of four variables it has, and each of
/// those rules out one assignment.
pub fn refutation(input: &[u8]) {
    let [low, high, proof @ ..] = input else { return };
    let chosen = u16::from_le_bytes([*low, *high]);
    let accepted = lrat::check(clauses_of_four(chosen), proof, &Budget::unlimited().meter()).is_ok();
    assert!(!accepted || chosen == u16::MAX);
}

fn clauses_of_four(chosen: u16) -> Cnf {
    let mut formula = Cnf::default();
    formula.variables = 4;
    // One that is left out has a stand-in, so that the others keep their numbers.
    formula.clauses.extend((0..16).map(|signs| match chosen >> signs & 1 {
        0 => vec![1, -1],
        _ => Vec::from_iter((1..=4).map(|variable| variable * (1 - 2 * (signs >> (variable - 1) & 1)))),
    }));
    formula
}

/// An input for [`refutation`] that is accepted: each lemma drops the last variable of two clauses that differ only there.
pub fn refutation_seed() -> Vec<u8> {
    let code = |number: i32| (2 * number.abs() + i32::from(number < 0)) as u8;
    let mut input = vec![0xff, 0xff];
    let mut first = 1;
    for length in (0..4).rev() {
        let lemmas = 1 << length;
        for signs in 0..lemmas {
            input.extend([b'a', code(first + 2 * lemmas + signs)]);
            input.extend((1..=length).map(|variable| code(variable * (1 - 2 * (signs >> (variable - 1) & 1)))));
            input.extend([0, code(first + signs), code(first + lemmas + signs), 0]);
        }
        first += 2 * lemmas;
    }
    input
}

/// One question for each kind of saved work.
const SAVERS: [&str; 16] = [
    "count(p in perms(10) where lis(p) = 4)",
    "len(filling(grid(9, 9), 9, method: \"rectangles\"))",
    "len(avoiders(16, [[1, 3, 2, 4]]))",
    "capacity(7, [\"LR\", \"RL\"], method: \"exhaustive\")",
    "len(strategies(20, [\"LR\"], 4))",
    "capacity(6, [\"LR\"], oblivious: true)",
    "len(layers(sliding(3, 3)))",
    "len(layers(sliding(5, 5), 16))",
    "distance(sliding(3, 3), sliding([[8, 6, 7], [2, 5, 4], [3, 0, 1]]))",
    "len(layers(turns(7)))",
    "distance(turns(12), turns(12) with p: reverse(1..12))",
    "grundy(heap(100000))",
    "count(p in perms(13) where forall 1 <= i < j <= 13: abs(p[i] - p[j]) != j - i)",
    "len([forall w in words(1..2, 97): exists d in 1..48, a in 1..97-2d: w[a] = w[a+d] = w[a+2d] = 1 or (a + 9d <= 97 and forall k in 0..9: w[a+k*d] = 2)])",
    "nim_value(\"0.6\", 300000)",
    "weighings(30, [\"L\"], fakes: 2)",
];
const SYSTEMS: &str = "
system turns(n) { var p: perm(n) = 1..n  move turn(i in 1..n - 1) do p[i] := p[i + 1], p[i + 1] := p[i] }
system heap(n) { var left: 0..n = n  move take(k in 1..3) when left >= k do left := left - k }
";

fn run_saver(saver: u8, folder: &Path, time: Duration) -> Outcome {
    let source = format!("{SYSTEMS} claim c: {} >= 0", SAVERS[usize::from(saver) % SAVERS.len()]);
    kernel::eval::on_large_stack(|| {
        let verifier = verifier(folder);
        let program = &programs(&source).expect("it is sound")[0];
        let budget = Budget::unlimited().with_memory(2 << 30).within(time);
        let outcome = verifier.decide(program, &Reach::Onward, &budget, &mut |_| {});
        verifier.driver.save().expect("the folder can be written");
        outcome
    })
}

/// Real checkpoints, as inputs for [`checkpoint`]: each search is given twice as long until it has saved a state.
pub fn checkpoint_seeds() -> Vec<Vec<u8>> {
    let mut seeds = BTreeSet::new();
    for saver in 0..SAVERS.len() as u8 {
        let mut with_states = 0;
        for time in (0..11).map(|doublings| Duration::from_micros(50 << doublings)) {
            let folder = tempfile::tempdir().expect("there is a temporary folder");
            run_saver(saver, folder.path(), time);
            let paths = Vec::from_iter(
                std::fs::read_dir(&folder)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|file| file.path())
                    .filter(|path| {
                        path.extension()
                            .is_some_and(|end| end == "checkpoint" || end == "previous")
                    }),
            );
            let is_state = |path: &PathBuf| path.to_string_lossy().contains(".state.");
            for path in &paths {
                let bytes = std::fs::read(path).expect("it was just written");
                seeds.insert([&[saver, is_state(path).into()], &bytes[..bytes.len() - blake3::OUT_LEN]].concat());
            }
            with_states += usize::from(paths.iter().any(is_state));
            if with_states == 4 {
                break;
            }
        }
    }
    seeds.into_iter().collect()
}

/// No checkpoint makes a search panic as it resumes. The input is the question's number, 1 for a state or 0 for a
/// record, and the file. That is given a right checksum, or nothing behind the checksum would be reached.
pub fn checkpoint(input: &[u8]) {
    resume(input, Duration::from_millis(2));
}

fn resume(input: &[u8], time: Duration) -> Option<Outcome> {
    let [saver, is_state, file @ ..] = input else {
        return None;
    };
    let header = serde_json::Deserializer::from_slice(file)
        .into_iter::<serde_json::Value>()
        .next();
    let question = stem(header?.ok()?["question"].as_str()?);
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let name = format!(
        "{question}.{}.checkpoint",
        if *is_state == 0 { "record" } else { "state" }
    );
    std::fs::write(folder.path().join(name), [file, blake3::hash(file).as_bytes()].concat())
        .expect("it can be written");
    Some(run_saver(*saver, folder.path(), time))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(folder: &str) -> Vec<String> {
        let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let texts: BTreeSet<String> = files
            .filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok())
            .collect();
        assert!(texts.len() > 5);
        texts.into_iter().collect()
    }

    /// Each text with one of its characters changed to another from the same text.
    fn damaged(texts: Vec<String>, times: usize) -> impl Iterator<Item = String> {
        let mut rng = fastrand::Rng::with_seed(8);
        texts
            .into_iter()
            .flat_map(move |text| vec![text; times])
            .map(move |text| {
                let mut letters: Vec<char> = text.chars().collect();
                let from = rng.usize(..letters.len());
                let to = rng.usize(..letters.len());
                letters[to] = letters[from];
                letters.into_iter().collect()
            })
    }

    #[test]
    fn damaged_claims_and_certificates_are_met_calmly() {
        damaged(texts("examples"), 10).for_each(|text| claims(&text));
        damaged(texts("tests/fixtures/format-1"), 40).for_each(|text| certificate(&text));
    }

    #[test]
    fn damaged_graphs_and_refutations_are_met_calmly() {
        let graphs = ">>graph6<<IheA@GUAo\r\n:Fa@x^\n\nD?{\n:I`ES@obGkqegW~\n";
        damaged(vec![graphs.into()], 300).for_each(|text| graph6(text.as_bytes()));
        let seed = refutation_seed();
        assert_eq!(
            lrat::check(clauses_of_four(u16::MAX), &seed[2..], &Budget::unlimited().meter()),
            Ok(())
        );
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..20_000 {
            let mut input = seed.clone();
            input[rng.usize(..2)] ^= 1 << rng.u8(..8);
            (0..rng.usize(..4)).for_each(|_| input[rng.usize(2..seed.len())] = rng.u8(..64));
            refutation(&input);
        }
    }

    #[test]
    fn a_sealed_state_that_is_false_is_an_error_or_is_set_aside() {
        let seeds =
            r#"{"ask":"filling","grid":{"sides":[9,9],"edges":"flat","threshold":2},"size":9,"method":"rectangles"}"#;
        let coins = r#"{"ask":"capacity","weighings":7,"puzzle":{"kinds":["LR","RL"],"genuine":0,"target":"coin","timing":"adaptive"},"method":"exhaustive"}"#;
        // The one cell of the first scan is left healthy twice over.
        let twice = format!(
            "{}\n\0{}\x01\0\x01\0\x01",
            r#"{"table":[],"ended":["1","0","0","0"]}"#,
            "\x01".repeat(15)
        );
        let boast = r#"{"wins":[[],[],[],[],[],[],[],[[0,0,90,0]]],"losses":[[],[],[],[],[],[],[],[]]}"#;
        for (saver, question, state, ending) in [
            (1, seeds, &*twice, "contradicts itself"),
            (1, seeds, r#"{"table":[],"ended":["2","0","0","0"]}"#, "does not fit"),
            (
                1,
                seeds,
                r#"{"table":[[["0","99999999999999999999","0","0"]]],"ended":[]}"#,
                "proved",
            ),
            (3, coins, boast, "contradicts itself"),
        ] {
            let header = serde_json::json!({ "everycase_checkpoint": 1, "question": question, "payload": 1 });
            let input = [&[saver, 1], format!("{header}\n{state}").as_bytes()].concat();
            let found = match resume(&input, Duration::from_secs(600)).unwrap() {
                Outcome::Error(error) => error.one_line(),
                outcome => outcome.verdict().to_string(),
            };
            assert!(found.contains(ending), "{state}: {found}");
        }
    }

    #[test]
    fn checkpoints_that_are_cut_short_and_resealed_are_met_calmly() {
        let seeds = checkpoint_seeds();
        let mut rng = fastrand::Rng::with_seed(8);
        assert!(seeds.len() > SAVERS.len());
        seeds
            .iter()
            .for_each(|seed| checkpoint(&seed[..rng.usize(seed.len() / 2..seed.len())]));
    }
}
