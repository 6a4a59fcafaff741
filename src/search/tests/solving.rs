//! The solver against the plain rules, and the checker against damaged evidence.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::sync::Arc;

use kernel::budget::Budget;
use kernel::certificate::{Certificate, Decision, Search};
use kernel::check::Status;
use kernel::check::encoding::clauses::Cnf;
use kernel::check::lrat::{self, Step, Steps};
use kernel::eval::on_large_stack;
use kernel::evidence::cases::{Bound, LoopEvidence, LoopProof, LoopWitness, Refutation};
use kernel::evidence::{Fault, Finding, Piece};
use kernel::library::Exhibit;
use kernel::tree::Route;
use kernel::value::Value;
use kernel::value::spool::Packed;

use super::conditions::{Conditions, DEFINITIONS};
use super::{assert_often, certify, decide, examine, in_portions, program, read_back, seeds, summary, verifier};
use crate::sat::{put_deletion, put_lemma};
use crate::shared::Handover;
use crate::verdict::Outcome;

fn by_the_solver(source: &str) -> Outcome {
    let mut verifier = verifier(Search::Engines, Handover::WhenLarge, 1);
    verifier.route = Some(Route::Sat);
    on_large_stack(|| decide(&verifier, &program(source)))
}

/// All that an outcome says, but its number of cases.
pub fn without_cases(outcome: &Outcome) -> String {
    let mut outcome = outcome.clone();
    if let Outcome::Decided { certificate, .. } = &mut outcome {
        certificate.cases = None;
    }
    summary(&outcome)
}

fn witness_of(outcome: &Outcome) -> Option<&[Bound]> {
    if let Outcome::Decided { witness, .. } = outcome {
        Some(witness)
    } else {
        None
    }
}

#[test]
fn solved_claims_agree_with_plain_ones() {
    let mut verdicts = BTreeMap::<String, u64>::new();
    for seed in seeds(0..700) {
        let mut conditions = Conditions::new(seed);
        let domain = conditions.domain();
        let [a, b, n] = [conditions.truth(2), conditions.truth(2), conditions.number(2)];
        let statement = match seed / 9 % 8 {
            0 => format!("claim c: forall m in {domain}: {a} or {b} or not {a}"),
            1 => format!("claim c: forall m in {domain} where {a}: {b}"),
            2 => format!("claim c: forall m in {domain}: {a} implies ({a} or {b})"),
            3 => format!("claim c: exists m in {domain}: {a} and {b}"),
            4 => format!("table t for k in 1..2: \"v\" = max({n} for m in {domain} where {a})"),
            5 => format!("table t for k in 1..2: \"v\" = min(k * {n} for m in {domain})"),
            6 => format!("claim c: forall m in {domain}, p in perms(3), i in 1..2: {a} or p[i] != {n}"),
            _ => format!("claim c upto 2: forall k >= 1: forall m in {domain}: ({a} and {n} > k) implies {b}"),
        };
        let source = format!("{DEFINITIONS}{statement}");
        let expected = on_large_stack(|| decide(&verifier(Search::Plain, Handover::WhenLarge, 1), &program(&source)));
        let found = by_the_solver(&source);
        if let (Some(certificate), Some(plain)) = (found.certificate(), expected.certificate()) {
            assert!(
                certificate.cases.is_none() || certificate.cases == plain.cases,
                "{statement}"
            );
            let read_back = read_back(certificate);
            for examination in on_large_stack(|| [Some(examine(&read_back, u64::MAX)), in_portions(&read_back)]) {
                assert_eq!(
                    examination.as_ref().map(|found| found.status),
                    Some(Status::Checked),
                    "{statement}\n{examination:?}"
                );
            }
            *verdicts.entry("refutations".into()).or_default() += certificate.refutations().count() as u64;
        }
        *verdicts.entry(expected.verdict().to_string()).or_default() += 1;
        assert_eq!(
            (without_cases(&found), witness_of(&found)),
            (without_cases(&expected), witness_of(&expected)),
            "seed {seed}: {statement}"
        );
    }
    println!("{verdicts:?}");
    assert_often(&verdicts, &["proved", "refuted", "vacuous", "error", "refutations"], 5);
}

#[test]
fn a_premise_is_found_beneath_a_let_or_a_quantifier() {
    for (body, verdict) in [
        ("let k = sum(w): k > 9 implies k = 0", Decision::Vacuous),
        ("let k = sum(w): k > 5 implies k = 6", Decision::Proved),
        ("forall i in 1..6: w[i] > 1 implies i = 0", Decision::Vacuous),
        ("forall i in 1..6: w[i] > 0 implies w[i] = 1", Decision::Proved),
    ] {
        let certificate = solved(&format!("claim c: forall w in words(0..1, 6): {body}"));
        assert_eq!(certificate.verdict, verdict, "{body}");
    }
}

#[test]
fn later_binders_are_unknowns_too() {
    let certificate = solved(
        "claim c: forall k in 1..2, u in words(0..1, 30), v in words(0..1, 30), w in perms(20): u[k] + v[k] < w[k] + 2",
    );
    assert_eq!(certificate.refutations().count(), 2);
}

const SCHUR: &str = "claim c: forall w in words(1..3, 14): exists a in 1..14, b in a..14-a: w[a] = w[b] = w[a+b]";

fn solved(source: &str) -> Certificate {
    let certificate = by_the_solver(source).certificate().unwrap().clone();
    assert_eq!(examine(&certificate, u64::MAX).status, Status::Checked);
    certificate
}

fn finding(certificate: &mut Certificate) -> &mut Finding<LoopEvidence> {
    let [Exhibit::Loop { finding, .. }] = &mut certificate.answers[..] else {
        panic!("it has one loop")
    };
    finding
}

fn refutation(certificate: &mut Certificate) -> &mut Refutation {
    match finding(certificate).evidence.last_mut() {
        Some(Piece::Proof(LoopProof::Refutation(refutation) | LoopProof::Emptiness(refutation))) => refutation,
        _ => panic!("it has a refutation"),
    }
}

fn witness(members: &str) -> LoopEvidence {
    Piece::Witness(LoopWitness::Case {
        members: members.parse::<Value>().unwrap().items().into(),
        first: true,
    })
}

#[track_caller]
fn is_rejected(honest: &Certificate, rule: &str, forge: impl FnOnce(&mut Certificate)) {
    let mut forged = honest.clone();
    forge(&mut forged);
    let examination = examine(&forged, u64::MAX);
    assert!(
        examination.status == Status::Rejected && examination.reasons[0].contains(rule),
        "{examination:?}"
    );
}

/// Changes the claim, in its source and in the question.
fn restate(certificate: &mut Certificate, from: &str, to: &str) {
    let proofs = certificate.proofs.clone();
    *certificate = Certificate {
        proofs,
        ..Certificate::parse(&certificate.to_text().replace(from, to)).unwrap()
    };
}

#[test]
fn a_refutation_serves_only_its_own_formula_and_true_symmetries() {
    let honest = solved(SCHUR);
    assert_eq!(refutation(&mut honest.clone()).symmetries.len(), 5);
    is_rejected(&honest, "", |forged| restate(forged, "14", "13"));
    is_rejected(&honest, "symmetry 1 does not keep", |forged| {
        refutation(forged).symmetries[0] = vec![(1, 4), (4, 1)]
    });
    is_rejected(&honest, "symmetry 2 does not keep", |forged| {
        refutation(forged).symmetries[1] = vec![(1, -1)]
    });
    is_rejected(&honest, "symmetry 1 does not keep", |forged| {
        refutation(forged).symmetries[0].push((43, 43))
    });
    is_rejected(&honest, "symmetry 1 does not keep", |forged| {
        refutation(forged).symmetries[0].push((0, i32::MIN))
    });
    for swap in [(43, 1), (-1, 1)] {
        is_rejected(&honest, "symmetry 1 does not keep", |forged| {
            refutation(forged).symmetries[0].push(swap)
        });
    }
    is_rejected(&honest, "of no input", |forged| refutation(forged).order.push(43));
    is_rejected(&honest, "lemma", |forged| refutation(forged).symmetries.clear());
    is_rejected(&honest, "does not fit", |forged| finding(forged).answer = true.into());
    is_rejected(&honest, "cases, not", |forged| forged.cases = Some(7.into()));
    is_rejected(&honest, "null just if", |forged| forged.cases = None);
    let without_its_proof = Certificate {
        proofs: Default::default(),
        ..honest
    };
    assert_eq!(examine(&without_its_proof, u64::MAX).status, Status::Unchecked);
}

#[test]
fn a_witness_is_in_its_domain_ends_its_loop_and_has_no_error_before_it() {
    let honest = solved("claim c: exists p in perms(6): p[1] = 6 and p[p[2] + 0] < 9");
    let with =
        |members: &'static str| move |forged: &mut Certificate| finding(forged).evidence = vec![witness(members)];
    is_rejected(&honest, "does not end", with("[[1, 2, 3, 4, 5, 6]]"));
    is_rejected(&honest, "outside its domain", with("[[6, 1, 1, 1, 1, 1]]"));
    is_rejected(&honest, "outside its domain", with("[6]"));
    is_rejected(&honest, "must have 1 member", with("[]"));
    is_rejected(&honest, "no case fails", |forged| restate(forged, "+ 0", "+ 1"));

    let guarded = solved("claim c: exists p in perms(6): p[1] = 6 and p[p[2] + 1] < 9");
    is_rejected(&guarded, "no case fails", |forged| drop(finding(forged).evidence.pop()));
    is_rejected(&guarded, "does not keep the formula", |forged| {
        restate(forged, "p[1] = 6", "p[1] >= 5")
    });
}

#[test]
fn an_optimum_is_attained_and_cannot_be_bettered() {
    let honest =
        solved("claim c: max(len(S) for S in subsets(1..14) where forall a, b in S where a < b: 2b - a not in S) >= 3");
    assert_eq!(finding(&mut honest.clone()).answer.to_string(), "[8]");
    is_rejected(&honest, "does not attain", |forged| {
        finding(forged).evidence[0] = witness("[{1, 2, 4}]")
    });
    is_rejected(&honest, "does not attain", |forged| {
        finding(forged).evidence[0] = witness("[{1, 2, 3, 4, 5, 6, 7, 8}]")
    });
    is_rejected(&honest, "lemma", |forged| {
        finding(forged).evidence[0] = witness("[{1, 2, 4}]");
        finding(forged).answer = Value::list([3]);
    });
    is_rejected(&honest, "does not fit", |forged| {
        drop(finding(forged).evidence.remove(0))
    });
}

#[test]
fn whether_a_claim_is_vacuous_has_evidence_either_way() {
    let honest = solved("claim c: forall w in words(0..1, 40) where w[1] = 1: sum(w) > 38 implies w[2] + w[3] > 0");
    assert_eq!((honest.verdict, &honest.cases), (Decision::Proved, &None));
    is_rejected(&honest, "no example", |forged| drop(finding(forged).evidence.remove(0)));
    is_rejected(&honest, "not vacuous", |forged| forged.verdict = Decision::Vacuous);
    is_rejected(&honest, "null just if", |forged| forged.cases = Some(1.into()));
    for letters in [[0; 40], std::array::from_fn(|place| i32::from(place == 0))] {
        is_rejected(&honest, "asserts nothing", |forged| {
            finding(forged).evidence[0] = witness(&format!("[{letters:?}]"))
        });
    }
    let vacuous = solved("claim c: forall w in words(0..1, 40): sum(w) > 40 implies w[1] = 2");
    assert_eq!(vacuous.verdict, Decision::Vacuous);
    is_rejected(&vacuous, "is vacuous", |forged| forged.verdict = Decision::Proved);
}

#[test]
fn the_answer_must_fit_the_evidence() {
    for (claim, answer) in [
        (
            "exists u in words(0..1, 20), p in perms(12): u[1] = 1 and p[1] = 3",
            "false",
        ),
        ("forall w in words(0..1, 40) where w[1] = 1: sum(w) > 0", "true"),
        ("forall w in words(0..1, 40) where sum(w) > 40: false", "true"),
        ("max(sum(w) for w in words(0..1, 20)) > 0", "[20, 20]"),
    ] {
        is_rejected(&solved(&format!("claim c: {claim}")), "does not fit", |forged| {
            finding(forged).answer = answer.parse().unwrap()
        });
    }
}

#[test]
fn the_cases_before_the_solvers_witness_are_not_counted() {
    let refuted = solved("claim c: forall w in words(0..1, 40): sum(w) != 3");
    assert_eq!((refuted.verdict, refuted.cases), (Decision::Refuted, None));
}

#[test]
fn an_example_is_needed_just_if_there_may_be_no_case() {
    let of = |binder: &str| solved(&format!("claim c: forall w in words(0..1, 40){binder}: sum(w) < 41"));
    assert_eq!(finding(&mut of("")).evidence.len(), 1);
    is_rejected(&of(" where w[1] = 1"), "no example", |forged| {
        drop(finding(forged).evidence.remove(0))
    });
    assert_eq!(of(" where sum(w) > 40").cases, Some(0.into()));
}

fn binary(steps: &[Step]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for step in steps {
        match step {
            Step::Lemma {
                number,
                literals,
                hints,
            } => put_lemma(&mut bytes, *number, literals.clone(), hints.clone()),
            Step::Deletion(numbers) => put_deletion(&mut bytes, numbers.clone()),
        }
    }
    bytes
}

#[test]
fn each_rule_of_lrat_has_a_proof_that_breaks_it() {
    let mut formula = Cnf::default();
    let [x, y] = [formula.fresh_variable(), formula.fresh_variable()];
    for clause in [[x, y], [x, -y], [-x, y], [-x, -y]] {
        formula.add(clause.into()).unwrap();
    }
    let lemma = |number, literals: &[i64], hints: &[i64]| Step::Lemma {
        number,
        literals: literals.into(),
        hints: hints.into(),
    };
    let unit = || lemma(5, &[1], &[1, 2]);
    let empty = || lemma(6, &[], &[5, 3, 4]);
    let check = |bytes: &[u8]| lrat::check(formula.clone(), bytes, &Budget::unlimited().meter());
    let sound = binary(&[unit(), Step::Deletion(vec![1, 2]), empty()]);
    assert_eq!(check(&sound), Ok(()));
    for (proof, rule) in [
        (binary(&[unit()]), "does not reach the empty clause"),
        (binary(&[empty()]), "5, which is no clause"),
        (
            binary(&[unit(), Step::Deletion(vec![3]), empty()]),
            "3, which is no clause",
        ),
        (binary(&[lemma(5, &[1], &[-1, 2])]), "-1, which is no clause"),
        (binary(&[lemma(5, &[], &[1, 2])]), "forces nothing"),
        (binary(&[lemma(5, &[1], &[1])]), "reach no false clause"),
        (binary(&[unit(), lemma(6, &[], &[2, 5])]), "forces nothing"),
        (binary(&[lemma(4, &[1], &[1, 2])]), "out of order"),
        (binary(&[unit(), lemma(5, &[], &[2])]), "out of order"),
        (binary(&[lemma(5, &[1, 3], &[1, 2])]), "variable that the formula lacks"),
        (sound[..sound.len() - 1].into(), "ends within a step"),
        (b"x".into(), "neither"),
        ([&b"a"[..], &[0xff; 12]].concat(), "too long"),
    ] {
        assert!(
            matches!(check(&proof), Err(Fault::Rejected(said)) if said.contains(rule)),
            "{rule}: {:?}",
            check(&proof)
        );
    }
}

#[derive(Debug)]
struct InMemory(Vec<u8>);

impl Packed for InMemory {
    fn open(&self) -> std::io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(&self.0[..]))
    }
}

#[test]
fn cubes_that_leave_a_gap_refute_nothing() {
    let honest = certify(
        "def progression(w, c, k) = exists d in 1..len(w), a in 1..len(w)-(k-1)d: forall j in 0..k-1: w[a + j*d] = c
        claim c: forall w in words(1..2, 97): progression(w, 1, 3) or progression(w, 2, 10)",
    );
    assert_eq!(examine(&honest, u64::MAX).status, Status::Checked);
    let (digest, packed) = honest.proofs.0.first_key_value().unwrap();
    let mut reader = Steps::new(std::io::BufReader::new(lz4_flex::frame::FrameDecoder::new(
        packed.open().unwrap(),
    )));
    let mut steps = Vec::from_iter(std::iter::from_fn(|| reader.step().unwrap()));
    let Some(Step::Lemma { literals, hints, .. }) = steps.last_mut() else {
        panic!("it ends with a lemma")
    };
    assert_eq!(
        (literals.len(), BTreeSet::from_iter(&*hints).len()),
        (0, 2),
        "it ends by merging two halves"
    );
    hints.pop();
    let mut file = lz4_flex::frame::FrameEncoder::new(Vec::new());
    file.write_all(&binary(&steps)).unwrap();
    let damaged = Arc::new(InMemory(file.finish().unwrap()));
    is_rejected(&honest, "reach no false clause", |forged| {
        drop(forged.proofs.0.insert(digest.clone(), damaged))
    });
}
