//! The fast paths against the plain evaluator, and the checker against both.
//!
//! `EVERYCASE_SEEDS=first..end` runs another range of seeds.

mod classes;
mod coins_evidence;
mod conditions;
mod damage;
mod encodings;
mod evaluation;
mod falsehoods;
mod forgeries;
mod forms;
mod gaps;
mod generate;
mod identities;
mod infection_evidence;
mod interchangeable;
mod keys;
mod library;
mod mixed;
mod mixtures;
mod models;
mod models_evidence;
mod prefixes;
mod pruning;
pub mod samples;
mod sliding_evidence;
mod solving;
mod subjects;
mod ways;
mod wider_coins;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use forms::PRELUDE;
use generate::Generator;
use kernel::budget::Budget;
use kernel::certificate::{Certificate, Search};
use kernel::check::portions::{self, Survey};
use kernel::check::{Effort, Examination, Status};
use kernel::eval::on_large_stack;
use kernel::evidence::{Audit, Portion};
use kernel::resolve::modules::Modules;
use kernel::resolve::{self, Data};
use kernel::source::Diagnostic;
use kernel::tree::Program;

use crate::ir::Passes;
use crate::job::{Driver, Settings};
use crate::shared::Handover;
use crate::verdict::{Outcome, Reach, Verdict};
use crate::verifier::Verifier;

fn program(source: &str) -> Program {
    try_program(source).unwrap_or_else(|error| panic!("{error}"))
}

fn try_program(source: &str) -> Result<Program, Diagnostic> {
    let files = BTreeMap::from([(PathBuf::from("b.txt"), "1 1\n2 4\n3 9\n".to_string())]);
    let mut modules = Modules::new(&files);
    let module = modules.add("test".as_ref(), source)?;
    resolve::program(&modules, module, &modules.all[module].statements[0], Data::Files)
}

fn verifier(search: Search, handover: Handover, threads: usize) -> Verifier {
    let mut verifier = Verifier::new(
        Driver::new(Settings {
            threads: Some(threads),
            ..Settings::default()
        }),
        search,
    );
    verifier.handover = handover;
    verifier
}

fn decide(verifier: &Verifier, program: &Program) -> Outcome {
    let reach = program.statement.upto.clone().map_or(Reach::Onward, Reach::To);
    verifier.decide(program, &reach, &Budget::unlimited(), &mut |_| {})
}

fn certify(source: &str) -> Certificate {
    let outcome = on_large_stack(|| decide(&verifier(Search::Engines, Handover::WhenLarge, 2), &program(source)));
    outcome
        .certificate()
        .unwrap_or_else(|| panic!("{source} is {}", outcome.verdict()))
        .clone()
}

/// The same, with no evidence from the solver.
fn certify_by_enumerating(source: &str) -> Certificate {
    let mut verifier = verifier(Search::Engines, Handover::WhenLarge, 2);
    verifier.route = Some(kernel::tree::Route::Enumerate);
    let outcome = on_large_stack(|| decide(&verifier, &program(source)));
    outcome.certificate().expect(source).clone()
}

/// As the checker would get it from its files.
fn read_back(certificate: &Certificate) -> Certificate {
    Certificate {
        proofs: certificate.proofs.clone(),
        ..Certificate::parse(&certificate.to_text()).unwrap()
    }
}

fn examine(certificate: &Certificate, steps: u64) -> Examination {
    kernel::check::check(
        certificate,
        &Audit::new(
            Budget::unlimited().with_steps(200_000_000),
            Budget::unlimited().with_steps(steps),
        ),
    )
}

/// As a half and two quarters. `None` if they do not add up.
fn in_portions(certificate: &Certificate) -> Option<Examination> {
    let budget = Budget::unlimited();
    let [half, other] = Portion::WHOLE.halves();
    let receipts = || {
        let survey = Survey::new(certificate, &budget)?;
        let examine = |portion| portions::examine(certificate, portion, &budget);
        let all = [half].into_iter().chain(other.halves());
        Ok((survey, all.map(examine).collect::<Result<Vec<_>, Box<_>>>()?))
    };
    match receipts() {
        Ok((survey, receipts)) => {
            assert!(survey.chunks == 0 || survey.add_up(receipts[1..].iter()).is_none());
            survey.add_up(receipts.iter())
        }
        Err::<_, Box<Examination>>(examination) => Some(*examination),
    }
}

fn check(text: &str, effort: Effort) -> Examination {
    kernel::check::check_text("certificate", text, None, effort, &effort.budget())
}

/// All that an outcome says, apart from how it was found.
fn summary(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Decided {
            certificate,
            limit,
            remarks,
            ..
        } => {
            let said = Certificate {
                format: 1,
                search: Search::Plain,
                answers: Vec::new(),
                ..*certificate.clone()
            };
            // The plain rules keep no graph in which to look for such moves.
            let remarks = Vec::from_iter(remarks.iter().filter(|remark| !remark.contains("never fires")));
            format!("{} {limit:?} {remarks:?}", said.to_text())
        }
        Outcome::Undecided {
            halt, so_far, cases, ..
        } => {
            format!(
                "{halt} after {cases} cases, up to {:?}",
                so_far.as_ref().map(|so_far| &so_far.upto)
            )
        }
        Outcome::Error(diagnostic) => diagnostic.one_line(),
    }
}

fn seeds(usual: Range<u64>) -> Range<u64> {
    let chosen = std::env::var("EVERYCASE_SEEDS").ok();
    chosen
        .and_then(|text| {
            text.split_once("..")
                .and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?))
        })
        .unwrap_or(usual)
}

/// Half of the seeds make every pass, and each of the others leaves one out.
fn passes(seed: u64) -> Passes {
    let mut passes = Passes::default();
    let Passes {
        unroll,
        bits,
        lists,
        join,
        prune,
        split,
        relax,
        bound,
        symmetry,
        solve,
        hoist,
        narrow,
    } = &mut passes;
    let switches = [
        unroll, bits, lists, join, prune, split, relax, bound, symmetry, solve, hoist, narrow,
    ];
    if seed % 2 == 1 {
        let left_out = seed as usize / 2 % switches.len();
        *switches[left_out] = false;
    }
    passes
}

/// Runs generated statements every way, and counts their verdicts.
fn agree(seeds: Range<u64>, generate: impl Fn(&mut Generator) -> String + Sync) -> BTreeMap<String, u64> {
    agree_under(passes, seeds, generate)
}

fn agree_under(
    passes: fn(u64) -> Passes,
    seeds: Range<u64>,
    generate: impl Fn(&mut Generator) -> String + Sync,
) -> BTreeMap<String, u64> {
    on_large_stack(|| {
        let plain = verifier(Search::Plain, Handover::WhenLarge, 1);
        let mut verdicts = BTreeMap::new();
        let mut parallel = verifier(Search::Engines, Handover::AtOnce, 2);
        parallel.passes = passes(0);
        for seed in seeds {
            let statement = generate(&mut Generator::new(seed));
            let program = program(&format!("{PRELUDE}{statement}"));
            let expected = decide(&plain, &program);
            // Saved answers would let one seed stand in for another's work.
            let mut single = verifier(Search::Engines, Handover::AtOnce, 1);
            single.passes = passes(seed);
            let found = decide(if seed % 4 == 0 { &parallel } else { &single }, &program);
            assert_eq!(summary(&found), summary(&expected), "seed {seed}: {statement}");
            assert!(
                !statement.starts_with("claim law") || expected.verdict() != Verdict::Refuted,
                "seed {seed}: {statement}"
            );
            if let Some(certificate) = found.certificate() {
                let examination = examine(&read_back(certificate), u64::MAX);
                assert!(
                    examination.status == Status::Checked || !certificate.assumes.is_empty(),
                    "seed {seed}: {statement}\n{examination:?}"
                );
                if seed % 8 == 2 {
                    let status = in_portions(certificate).map(|examination| examination.status);
                    assert_eq!(status, Some(examination.status), "seed {seed}: {statement}");
                }
                *verdicts.entry("cases".into()).or_default() += certificate.cases.as_ref().unwrap().as_u64().unwrap();
            }
            *verdicts.entry(expected.verdict().to_string()).or_default() += 1;
        }
        println!("{verdicts:?}");
        verdicts
    })
}

/// A generator that seldom reaches a verdict tests little of it.
#[track_caller]
fn assert_often(verdicts: &BTreeMap<String, u64>, kinds: &[&str], least: u64) {
    assert!(kinds.iter().all(|kind| verdicts[*kind] > least), "{verdicts:?}");
}

#[test]
fn compiled_and_parallel_claims_agree_with_plain_ones() {
    let verdicts = agree(seeds(0..2500), Generator::statement);
    assert_often(&verdicts, &["proved", "refuted", "vacuous", "error"], 20);
}

#[test]
fn packed_systems_and_games_agree_with_plain_ones() {
    let verdicts = agree(seeds(0..400), Generator::system);
    assert_often(&verdicts, &["proved", "refuted", "error"], 5);
}

#[test]
fn systems_on_disk_agree_with_plain_ones() {
    on_large_stack(|| {
        let generators: [fn(&mut Generator) -> String; 2] = [Generator::system, Generator::shaped];
        for (seed, generate) in seeds(400..560).flat_map(|seed| generators.map(|generate| (seed, generate))) {
            let statement = generate(&mut Generator::new(seed));
            if statement.contains("system") {
                let program = program(&format!("{PRELUDE}{statement}"));
                let [found, expected] = [
                    (Search::Engines, Handover::ToDisk),
                    (Search::Plain, Handover::WhenLarge),
                ]
                .map(|(search, handover)| summary(&decide(&verifier(search, handover, 2), &program)));
                assert_eq!(found, expected, "seed {seed}: {statement}");
            }
        }
    });
}

#[test]
fn pruned_loops_ranked_states_and_long_games_agree_with_plain_ones() {
    // These loops are for the pruning of code that is compiled as it is written.
    let as_written = |_| Passes {
        unroll: false,
        ..Passes::default()
    };
    let verdicts = agree_under(as_written, seeds(0..200), Generator::shaped);
    assert!(
        verdicts["proved"] > 100 && !verdicts.contains_key("error"),
        "{verdicts:?}"
    );
}

#[test]
fn laws_are_never_refuted_and_agree_with_plain_ones() {
    let verdicts = agree(seeds(0..600), Generator::law);
    assert!(verdicts["proved"] > 100, "{verdicts:?}");
}

#[test]
fn open_claims_agree_with_plain_finite_ones() {
    let verdicts = agree(seeds(0..200), |generator| {
        let statements = generator.open_and_finite();
        let [open, finite] = statements.each_ref().map(|statement| {
            let program = program(&format!("{PRELUDE}{statement}"));
            let outcome = decide(&verifier(Search::Plain, Handover::WhenLarge, 1), &program);
            // A recurrence is run as far as its proof needs, whatever the bound.
            let is_recurrence = kernel::check::recurrence::horizon(&program, &Budget::unlimited())
                .unwrap()
                .is_some();
            let case = outcome
                .certificate()
                .map(|found| (found.cases.clone(), found.counterexample().map(<[_]>::to_vec)));
            let verdict = outcome.verdict().to_string().replace("holds", "proved");
            (!is_recurrence).then_some((verdict, case))
        });
        assert!(open.is_none() || open == finite, "{statements:?}: {open:?}, {finite:?}");
        statements[0].clone()
    });
    assert!(verdicts["holds"] > 10 && verdicts["refuted"] > 10, "{verdicts:?}");
}
