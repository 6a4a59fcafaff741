//! Each rule for a lasso, a trace from several starts and a table of outcomes, broken alone.

use std::io::{Read, Write};
use std::sync::Arc;

use kernel::certificate::{Certificate, Search};
use kernel::check::{Examination, Status};
use kernel::eval::on_large_stack;
use kernel::evidence::Piece;
use kernel::evidence::cases::{ClaimWitness, SystemProof};
use kernel::library::Exhibit;
use kernel::value::spool::Digest;
use lz4_flex::frame::{FrameDecoder, FrameEncoder};

use super::{certify, decide, examine, program, verifier};
use crate::shared::Handover;

/// From 0 it may spin through 1 for ever, or leave for 2, where it stops.
fn spinner(leave: &str, claim: &str) -> String {
    format!(
        "system m {{ var x: 0..2 = 0  move spin when x < 2 do x := 1 - x  move idle do x := x  {leave} do x := 2 }}
        claim c: {claim}"
    )
}

#[track_caller]
fn assert_rejected(certificate: &Certificate, reason: &str) {
    let examination = examine(certificate, u64::MAX);
    assert!(
        examination.status == Status::Rejected && examination.reasons[0].contains(reason),
        "{reason}: {examination:?}"
    );
}

fn with_run(certificate: &Certificate, trace: &[&str], cycle: Option<&[&str]>) -> Certificate {
    let mut forged = certificate.clone();
    let [Piece::Witness(ClaimWitness::Counterexample { bindings })] = &mut forged.evidence[..] else {
        panic!("it is refuted")
    };
    let names = |moves: &[&str]| moves.iter().map(|&name| name.into()).collect();
    (bindings[0].trace, bindings[0].cycle) = (Some(names(trace)), cycle.map(names));
    forged
}

#[test]
fn a_lasso_must_be_a_fair_run_that_breaks_the_claim() {
    let leaves = "forall s in runs(m): eventually(s.x = 2)";
    let honest = certify(&spinner("fair move leave when x = 0", leaves));
    assert_eq!(honest, with_run(&honest, &[], Some(&["spin", "spin"])));
    assert_eq!(examine(&honest, u64::MAX).status, Status::Checked);
    assert_rejected(&with_run(&honest, &[], Some(&["spin"])), "does not close");
    assert_rejected(&with_run(&honest, &[], Some(&["idle"])), "is no step");
    assert_rejected(&with_run(&honest, &["spin", "leave"], Some(&[])), "is no step");
    assert_rejected(&with_run(&honest, &["spin"], Some(&[])), "has a step");
    assert_rejected(&with_run(&honest, &["leave"], Some(&[])), "true of the run");
    assert_rejected(&with_run(&honest, &[], None), "needs its trace and its loop");
    for leave in ["strongly fair move leave when x = 0", "fair move leave"] {
        assert_rejected(
            &Certificate {
                source: spinner(leave, leaves),
                ..honest.clone()
            },
            "unfair to `leave`",
        );
    }
    let proved = certify(&spinner("fair move leave", leaves));
    assert_rejected(
        &Certificate {
            source: honest.source,
            ..proved
        },
        "the claim is false",
    );
}

#[test]
fn a_trace_from_several_states_names_its_own() {
    let honest = certify(&spinner(
        "move leave when x = 1",
        "forall s in reachable({m, m with x: 1}, 1): s.x < 2",
    ));
    assert_eq!(honest, with_run(&honest, &["m() with x: 1", "leave"], None));
    assert_eq!(examine(&honest, u64::MAX).status, Status::Checked);
    assert_rejected(&with_run(&honest, &["m() with x: 2"], None), "one of the start states");
    assert_rejected(&with_run(&honest, &["m()", "spin", "leave"], None), "outside its range");
    assert_rejected(
        &with_run(&honest, &["m() with x: 1", "leave"], Some(&[])),
        "only a run has a loop",
    );
}

#[test]
fn a_table_of_outcomes_has_every_type_as_the_search_packs_it() {
    let source = "system m { var x: 0..6 = 6  var p: perm(3) = 1..3  var a: [bool; 4] = [false for i in 1..4]
        var c: one_of(\"a\", \"b\", \"c\", \"d\") = \"a\"  var q: [0..3; 0..3] = []  var last: {1..2} = {}
        move take(k in 1..min(x, 2)) do x := x - k, p := reverse(p), a[k] := not a[k], c := \"d\", q := (q ++ [k])[1..min(3, len(q) + 1)], last := {k} }
        claim c: remoteness(m) > 0";
    let outcome = on_large_stack(|| decide(&verifier(Search::Engines, Handover::AtOnce, 1), &program(source)));
    let certificate = outcome.certificate().unwrap();
    assert_eq!(certificate.proof_files().count(), 1);
    assert_eq!(examine(certificate, u64::MAX).status, Status::Checked);
}

/// A game's certificate, and the bytes of its table.
struct Tabled {
    honest: Certificate,
    bytes: Vec<u8>,
}

impl Tabled {
    fn new(system: &str) -> Self {
        let source = &format!("{system} claim c: remoteness(m) > 0");
        let outcome = on_large_stack(|| decide(&verifier(Search::Engines, Handover::AtOnce, 1), &program(source)));
        let honest = outcome.certificate().unwrap().clone();
        assert_eq!(examine(&honest, u64::MAX).status, Status::Checked);
        let mut bytes = Vec::new();
        FrameDecoder::new(honest.proofs.open(honest.proof_files().next().unwrap()).unwrap())
            .read_to_end(&mut bytes)
            .unwrap();
        Self { honest, bytes }
    }

    /// Examines it with another table, said to have so many positions, and perhaps with another answer.
    fn with(&self, bytes: &[u8], positions: usize, answer: Option<&str>) -> Examination {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("table");
        let mut packed = FrameEncoder::new(std::fs::File::create(&path).unwrap());
        packed.write_all(bytes).unwrap();
        packed.finish().unwrap();
        let mut forged = self.honest.clone();
        let file = Digest::of(blake3::Hasher::new().update(bytes));
        forged.proofs.0.insert(file.clone(), Arc::new(path));
        let Exhibit::System { finding, .. } = &mut forged.answers[0] else {
            panic!("it has a table")
        };
        finding.evidence = vec![Piece::Proof(SystemProof::Table {
            positions: positions as u64,
            file,
        })];
        finding.answer = answer.map_or(finding.answer.clone(), |answer| answer.parse().unwrap());
        examine(&forged, u64::MAX)
    }
}

#[test]
fn a_table_of_outcomes_is_verified_to_its_end() {
    const WIDTH: usize = 6;
    let game = Tabled::new("system m { var x: 0..999 = 999  move take(k in 1..min(x, 2)) do x := x - k }");
    let rule = |bytes: &[u8], positions| game.with(bytes, positions, None).reasons.concat();
    assert_eq!(rule(&game.bytes, 1000), "");
    assert!(rule(&game.bytes, 1001).contains("not that many positions"));
    let mut changed = game.bytes.clone();
    changed[700 * WIDTH + 3] ^= 1;
    assert!(rule(&changed, 1000).contains("is wrong about"));
    let past_the_bounds = [&game.bytes[..], &[0xff, 3, 0, 0, 0, 0]].concat();
    assert!(rule(&past_the_bounds, 1001).contains("no position"));
}

#[test]
fn no_byte_of_a_table_of_outcomes_can_be_changed() {
    let game = Tabled::new(
        "system m { var x: 0..7 = 7  var q: [bool; 0..1] = []  ends draw when x = 1 and q = [true]
        move take(k in 1..min(x, 2)) do x := x - k, q := [k = 2]  move wait when x = 5 do q := [] }",
    );
    let bytes = game.bytes.clone();
    let with_table = |bytes: &[u8], answer| game.with(bytes, bytes.len() / 5, answer).status;
    assert_eq!(with_table(&bytes, None), Status::Checked);
    assert_eq!(with_table(&bytes, Some("(\"win\", 99)")), Status::Rejected);
    for place in 0..bytes.len() {
        for bit in [1, 2, 128] {
            let mut changed = bytes.clone();
            changed[place] ^= bit;
            assert_eq!(with_table(&changed, None), Status::Rejected, "byte {place}, bit {bit}");
        }
    }
    for entry in (0..bytes.len()).step_by(5) {
        assert_eq!(
            with_table(&[&bytes[..entry], &bytes[entry + 5..]].concat(), None),
            Status::Rejected,
            "without {entry}"
        );
    }
}
