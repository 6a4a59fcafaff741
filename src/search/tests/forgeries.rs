//! Each rule of the checker's, broken alone in an honest certificate. The families' rules are tested beside them.

use kernel::budget::Budget;
use kernel::certificate::Certificate;
use kernel::check::portions::{self, Survey};
use kernel::check::{Effort, Status};
use kernel::evidence::Portion;
use kernel::value::spool::Digest;
use serde_json::{Value as Json, json};

use super::{certify, certify_by_enumerating, examine};

const JUGS: &str = "system jugs(a, b) { var x: 0..a = 0 var y: 0..b = 0
  move fill do y := b  move empty do x := 0  move pour do x := min(a, x + y), y := max(0, x + y - a) }\n";
pub const OPEN: &str = "claim c upto 9: forall n >= 1: n^2 < 100";
pub const EULER: &str = "claim c upto 50: forall n >= 0 where n != 42: is_prime(n^2 + n + 41)";
pub const CUBES: &str = "claim c upto 2: forall n >= 0: sum(i^3 for i in 0..n) = (n(n+1)/2)^2";
const TABLE: &str = "table c for n in 1..3: \"square\" = bfile(\"b.txt\", n)";
pub const COINS: &str = "claim c: weighings(5, [\"LR\"]) = 2";
const COUNT: &str = "claim c: count(n in 1..300000 where n mod 7 = 0) = 42857";
const MAX: &str = "claim c: max(n mod 1000 for n in 1..300000) = 999";
const EXISTS: &str = "claim c: exists n in 1..300000: n mod 1000 = 0";
const FIRST: &str = "claim c: first(n for n in 1..300000 where n mod 1000 = 0) > 0";
const NONE: &str = "claim c: not exists n in 1..300000: n < 0";
const PRIME: &str = "claim c: is_prime(2^89 - 1)";

pub fn jugs(claim: &str) -> String {
    format!("{JUGS}claim c: {claim}")
}

fn forge(source: &str, damage: impl FnOnce(&mut Json)) -> String {
    let mut json = serde_json::to_value(certify_by_enumerating(source)).unwrap();
    assert_ne!(
        super::check(&json.to_string(), Effort::Bounded).status,
        Status::Rejected,
        "{source}"
    );
    damage(&mut json);
    json.to_string()
}

#[track_caller]
fn assert_rejected(text: &str, reason: &str) {
    let examination = super::check(text, Effort::Bounded);
    assert!(
        examination.status == Status::Rejected && examination.reasons[0].contains(reason),
        "{reason}: {examination:?}"
    );
    if let Ok(certificate) = Certificate::parse(text) {
        let status = super::in_portions(&certificate).map(|examination| examination.status);
        assert_eq!(status, Some(Status::Rejected), "{reason}, in portions");
    }
}

/// Sets the fields at these JSON pointers.
#[track_caller]
fn rejects(source: &str, changes: Json, reason: &str) {
    let change = |json: &mut Json| {
        for (pointer, value) in changes.as_object().unwrap() {
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            match json.pointer_mut(pointer) {
                Some(field) => *field = value.clone(),
                None => json.pointer_mut(parent).unwrap()[key] = value.clone(),
            }
        }
    };
    assert_rejected(&forge(source, change), reason);
}

#[test]
fn portions_that_meet_different_loops_of_one_size_do_not_add_up() {
    let loops = ["forall k in 1..300000: k + 1 > 0", "forall k in 1..300000: k + 2 > 0"];
    let [first, second] = loops.map(|body| certify(&format!("claim c: ({body}) = true")));
    let budget = Budget::unlimited();
    let receipts = Portion::WHOLE
        .halves()
        .map(|half| portions::examine(&second, half, &budget).unwrap());
    let adds_up = |certificate| {
        Survey::new(certificate, &budget)
            .unwrap()
            .add_up(receipts.iter())
            .is_some()
    };
    assert_eq!([adds_up(&first), adds_up(&second)], [false, true]);
}

#[test]
fn portions_that_cut_a_loop_differently_do_not_add_up() {
    let [first, second] = [998, 999].map(|from| {
        let text = forge(EXISTS, |json| {
            let witness = &mut json["answers"][0]["finding"]["evidence"][0];
            (witness["from"], witness["to"]) = (json!(from), json!(1000));
        });
        Certificate::parse(&text).unwrap()
    });
    let budget = Budget::unlimited();
    let receipt = portions::examine(&second, Portion::WHOLE.halves()[0], &budget).unwrap();
    let accepts = |certificate| Survey::new(certificate, &budget).unwrap().accepts(&receipt);
    assert_eq!([accepts(&first), accepts(&second)], [false, true]);
}

#[test]
fn a_witness_must_fit_its_loop_and_its_answer() {
    let evidence = "/answers/0/finding/evidence/0";
    let member = json!({"kind": "witness", "form": "member", "member": "1000"});
    rejects(EXISTS, json!({"/answers/0/finding/answer": "false"}), "does not fit");
    rejects(EXISTS, json!({"/format": 2, evidence: member}), "does not fit");
}

#[test]
fn the_witness_of_a_minimum_must_be_in_the_domain() {
    const RULER: &str =
        "claim c: min(max(S) for S in subsets(0..30, 6) where distinct([b - a for a, b in S where a < b])) > 0";
    let too_few_marks =
        json!({"/answers/0/finding/answer": "[3]", "/answers/0/finding/evidence/0/member": "{0, 1, 3}"});
    rejects(RULER, too_few_marks, "does not fit");
}

#[test]
fn a_claims_own_loop_cannot_be_said_to_be_exhausted() {
    const ALL: &str = "forall n in 1..300000: n > 0";
    let answers = json!(certify(&format!("claim c: ({ALL}) = true")))["answers"].take();
    rejects(&format!("claim c: {ALL}"), json!({"/answers": answers}), "does not fit");
}

#[test]
fn an_opened_loop_has_no_answer_of_its_own() {
    let honest = include_str!("../../../tests/fixtures/format-2/opened.json");
    assert_eq!(super::check(honest, Effort::Bounded).status, Status::Checked);
    assert_rejected(
        &honest.replace(r#""answer":"[]""#, r#""answer":"true""#),
        "does not fit",
    );
}

#[test]
fn a_side_file_must_be_named_by_the_source() {
    let mut forged = certify("claim c: true");
    forged.files.insert("g.g6".into(), Digest::of(&blake3::Hasher::new()));
    assert!(examine(&forged, 0).reasons[0].contains("does not name"));
}

#[test]
fn a_damaged_file_is_rejected() {
    let text = certify(OPEN).to_text();
    assert_rejected(&text[..text.len() / 2], "malformed");
    rejects(OPEN, json!({"/format": 3}), "unknown format version 3");
    rejects(OPEN, json!({"/format": 2}), "it is in format version 1, and says 2");
    rejects(OPEN, json!({"/trust_me": true}), "unknown field");
    rejects(OPEN, json!({"/cases": "09"}), "not a plain value");
    rejects(OPEN, json!({"/id": "d"}), "its id is not");
    rejects(OPEN, json!({"/source": "claim c: 1 +"}), "not a valid claim");
    rejects(
        OPEN,
        json!({"/source": "use \"other.claims\" claim c: true"}),
        "not a valid claim",
    );
    rejects(OPEN, json!({"/source": "claim c: true claim d: true"}), "one claim");
}

#[test]
fn a_changed_claim_range_or_verdict_is_rejected() {
    rejects(
        OPEN,
        json!({"/source": OPEN.replace("100", "50")}),
        "false in its range",
    );
    rejects(
        OPEN,
        json!({"/source": OPEN.replace("100", "100 / (n - 4)^2 + 99")}),
        "evaluation fails",
    );
    rejects(OPEN, json!({"/upto": "10", "/cases": "10"}), "false in its range");
    rejects(OPEN, json!({"/upto": "8"}), "it has 8 cases");
    rejects(OPEN, json!({"/upto": null}), "needs its range");
    rejects(OPEN, json!({"/upto": "1/2"}), "`upto` is an integer");
    rejects(COINS, json!({"/upto": "3"}), "only for an open claim");
    rejects(OPEN, json!({"/upto": "0", "/cases": "0"}), "the claim is vacuous");
    rejects(OPEN, json!({"/verdict": "proved"}), "only by an order bound");
    rejects(OPEN, json!({"/verdict": "refuted"}), "does not fit the verdict");
    rejects(OPEN, json!({"/verdict": "vacuous"}), "not vacuous");
    rejects(COINS, json!({"/verdict": "holds"}), "does not merely hold");
    rejects(
        "claim c: forall n in 1..5: n > 9 implies false",
        json!({"/verdict": "proved"}),
        "the claim is vacuous",
    );
    rejects(PRIME, json!({"/verdict": "proved"}), "probable prime is not proved");
    rejects(PRIME, json!({"/verdict": "proved", "/assumes": []}), "does not list");
    assert_eq!(examine(&certify(PRIME), u64::MAX).status, Status::Unchecked);
}

#[test]
fn a_changed_table_is_rejected() {
    rejects(TABLE, json!({"/rows/1/1": "5"}), "row 2 is (2, 4)");
    rejects(TABLE, json!({"/data/b.txt/1/1": "5"}), "row 2 is (2, 5)");
    rejects(TABLE, json!({"/data/b.txt": []}), "has no term 1");
    rejects(TABLE, json!({"/rows": [["1", "1"]]}), "has 3 rows");
    rejects(TABLE, json!({"/rows": null}), "only tables");
    let counterexample = serde_json::to_value(certify("claim c: forall n in 1..3: n < 2")).unwrap()["evidence"].take();
    rejects(
        TABLE,
        json!({"/verdict": "refuted", "/evidence": counterexample}),
        "does not fit the verdict",
    );
}

#[test]
fn a_false_counterexample_is_rejected() {
    let value = "/evidence/0/bindings/0/value";
    rejects(EULER, json!({value: "39"}), "true at the counterexample");
    rejects(EULER, json!({value: "41"}), "an earlier case");
    rejects(EULER, json!({value: "42"}), "fails the `where`");
    for outside in ["81", "-41", "81/2", "[40]", "infinity"] {
        rejects(EULER, json!({value: outside}), "outside its range");
    }
    rejects(EULER, json!({"/cases": "40"}), "it has 41 cases");
    rejects(EULER, json!({"/evidence/0/bindings/0/name": "m"}), "variables are not");
    rejects(
        "claim c: 1 = 2",
        json!({"/source": "claim c: 1 = 1"}),
        "the claim is true",
    );
    rejects(
        "claim c: 1 = 2",
        json!({"/evidence/0/bindings": [{"name": "n", "value": "1"}]}),
        "variables are not",
    );
    let orders = "claim c: forall p in perms(3): p[1] = 1";
    rejects(orders, json!({value: "[2, 2, 3]"}), "outside its range");
    rejects(orders, json!({value: "{1, 2, 3}"}), "outside its range");
    rejects(
        orders,
        json!({"/evidence/0/bindings/0/trace": []}),
        "only a reachable state",
    );
    let measure = jugs("forall s in reachable(jugs(3, 5), 6): s.y != 4");
    rejects(
        &measure,
        json!({"/evidence/0/bindings/0/trace/0": "spill"}),
        "the move spill is illegal",
    );
    rejects(
        &measure,
        json!({"/evidence/0/bindings/0/trace/0": "empty"}),
        "outside its range",
    );
    rejects(
        &measure,
        json!({"/source": measure.replace(", 6)", ", 5)")}),
        "outside its range",
    );
    let listed = jugs("forall s in [jugs(3, 5), jugs(3, 5) with y: 2, jugs(3, 5) with y: 3]: s.y = 0");
    rejects(
        &listed,
        json!({"/source": listed.replace("y: 2", "y: 1")}),
        "outside its range",
    );
}

#[test]
fn a_weak_proof_for_all_n_is_rejected() {
    rejects(CUBES, json!({"/evidence/0/order": 4}), "order may be as high as 5");
    rejects(CUBES, json!({"/evidence/0/from": "-1"}), "starts later");
    rejects(CUBES, json!({"/upto": "4", "/cases": "5"}), "too short");
    rejects(
        CUBES,
        json!({"/source": CUBES.replace("i^3", "i^3 + floor(i / 99)")}),
        "not an identity between C-finite",
    );
    let evidence = serde_json::to_value(certify(CUBES)).unwrap()["evidence"].take();
    rejects(COINS, json!({"/evidence": evidence}), "does not fit the verdict");
}

#[test]
fn evidence_must_answer_the_question_asked() {
    let other = serde_json::to_value(certify("claim c: weighings(4, [\"LR\"]) = 2")).unwrap()["answers"][0].clone();
    rejects(COINS, json!({"/answers/0": other}), "no evidence for the question");
    rejects(COINS, json!({"/answers": []}), "no evidence for the question");
    rejects(COINS, json!({"/answers/0/finding/answer": "1"}), "in the answer to");
    rejects(OPEN, json!({"/answers": [other]}), "never asks");
    assert_rejected(
        &forge(COUNT, |json| {
            json["answers"].as_array_mut().unwrap().push(other.clone())
        }),
        "never asks",
    );
    rejects(OPEN, json!({"/answers": [other, other]}), "answered twice");
}

#[test]
fn a_false_record_of_a_loop_is_rejected() {
    let piece = |field: &str| format!("/answers/0/finding/evidence/0/{field}");
    let finding = "/answers/0/finding";
    rejects(COUNT, json!({piece("cases/3"): 0}), "chunk 3 gives another result");
    rejects(COUNT, json!({piece("cases"): [42857]}), "a chunk is missing");
    rejects(MAX, json!({format!("{finding}/answer"): "[998]"}), "do not add up");
    rejects(
        MAX,
        json!({format!("{finding}/answer"): "[1000]", piece("values/7"): "[1000]"}),
        "chunk 7 gives another result",
    );
    rejects(
        EXISTS,
        json!({piece("from"): 5, piece("to"): 6}),
        "does not end the loop",
    );
    rejects(EXISTS, json!({piece("to"): 300001}), "does not fit the loop");
    rejects(
        EXISTS,
        json!({piece("from"): 6, piece("to"): 6}),
        "does not fit the loop",
    );
    rejects(
        NONE,
        json!({format!("{finding}/answer"): "true"}),
        "does not fit the loop",
    );
    rejects(
        FIRST,
        json!({piece("from"): 1999, piece("to"): 2000}),
        "an earlier case ends",
    );
    let exhausted = serde_json::to_value(certify(NONE))
        .unwrap()
        .pointer(finding)
        .unwrap()
        .clone();
    rejects(EXISTS, json!({finding: exhausted}), "said to be exhausted");
}

#[test]
fn an_extreme_value_is_replayed_however_little_is_sampled() {
    let mut json = serde_json::to_value(certify("claim c: max(n mod 1000 for n in 1..10^8) > 0")).unwrap();
    json["answers"][0]["finding"]["answer"] = json!("[1000]");
    json["answers"][0]["finding"]["evidence"][0]["values"][7] = json!("[1000]");
    let examination = examine(&Certificate::parse(&json.to_string()).unwrap(), 0);
    assert!(
        examination.reasons[0].contains("chunk 7 gives another result"),
        "{examination:?}"
    );
}

#[test]
fn a_false_record_of_a_system_is_rejected() {
    let answer = "/answers/0/finding/answer";
    let sizes = "/answers/0/finding/evidence/0/sizes";
    let trace = "/answers/0/finding/evidence/1/moves";
    let layers = jugs("len(layers(jugs(3, 5), 2)) > 0");
    rejects(&layers, json!({answer: "[1, 1, 2]"}), "not the layers");
    rejects(
        &layers,
        json!({answer: "[1, 1, 2]", sizes: [1, 1, 2]}),
        "layer 2 has size 1",
    );
    rejects(
        &layers,
        json!({answer: "[1, 1]", sizes: [1, 1]}),
        "layer 2 has size 1, not 0",
    );
    rejects(
        &layers,
        json!({answer: "[1, 1, 1, 2]", sizes: [1, 1, 1, 2]}),
        "past the depth",
    );
    rejects(&layers, json!({answer: "[]", sizes: []}), "a layer is empty");
    rejects(&layers, json!({"/answers/0/finding/evidence": []}), "needs its layers");
    let distance = jugs("distance(jugs(3, 5), jugs(3, 5) with y: 5) > 0");
    rejects(&distance, json!({trace: ["empty"]}), "ends elsewhere");
    let apart = jugs("distance(jugs(2, 4), jugs(2, 4) with y: 1) > 0");
    rejects(&apart, json!({answer: "9"}), "needs a trace of that length");
    rejects(&distance, json!({answer: "2"}), "needs a trace of that length");
    rejects(
        &distance,
        json!({answer: "2", trace: ["empty", "fill"]}),
        "do not end at the distance",
    );
    rejects(
        &distance,
        json!({answer: "2", trace: ["empty", "fill"], sizes: [1, 1, 1]}),
        "a shorter trace exists",
    );
}

#[test]
fn a_search_too_long_to_redo_is_sampled_and_never_checked() {
    for source in [
        "claim c: forall p in perms(10): lis(p) + lds(p) > 6",
        "claim c: count(p in perms(10) where lis(p) = 2) = 16795",
    ] {
        let examination = examine(&certify(source), 0);
        assert!(
            examination.status == Status::Sampled && examination.reasons[0].contains('%'),
            "{examination:?}"
        );
    }
}

#[test]
fn a_pruned_count_is_rejected_if_an_interval_is_miscounted_or_a_cut_is_moved() {
    const QUEENS: &str =
        "claim c: count(p in perms(9) where forall i in 1..9, j in i+1..9: abs(p[i] - p[j]) != j - i) > 0";
    let at = |field: &str| format!("/answers/0/finding/evidence/0/{field}");
    rejects(QUEENS, json!({at("cases/3"): "1000"}), "chunk 3 gives another result");
    rejects(QUEENS, json!({at("cases/3"): "-1"}), "not a whole number");
    rejects(QUEENS, json!({at("cuts/0"): "[9]"}), "the cuts do not ascend");
    rejects(QUEENS, json!({at("cuts/0"): "[]"}), "gives another result");
    rejects(QUEENS, json!({at("cuts"): []}), "a chunk is missing or extra");
    rejects(QUEENS, json!({"/format": 1}), "it is in format version 2");
}

#[test]
fn an_extreme_is_rejected_unless_its_witness_attains_it_and_nothing_beats_it() {
    const SPARSE: &str =
        "claim c: max(len(S) for S in subsets(1..20) where forall a, b in S where a < b: 2b - a not in S) > 0";
    let member = "/answers/0/finding/evidence/0/member";
    let answer = "/answers/0/finding/answer";
    rejects(SPARSE, json!({answer: "[10]"}), "does not attain");
    rejects(SPARSE, json!({member: "{1, 2, 3}", answer: "[3]"}), "does not attain");
    rejects(SPARSE, json!({member: "{1, 2, 3}", answer: "[]"}), "does not attain");
    rejects(
        SPARSE,
        json!({member: "{1, 2, 4}", answer: "[3]"}),
        "another case is better",
    );
    rejects(SPARSE, json!({member: "{1, 21}"}), "does not fit");
    rejects(SPARSE, json!({member: "[1, 2]"}), "does not fit");
}

#[test]
fn a_witness_past_the_last_position_must_be_the_first() {
    const LATE: &str = "claim c: exists w in words(0..1, 70): w[1] = 1 and w[70] = 1";
    let member = "/answers/0/finding/evidence/0/member";
    let word = |end: &str| format!("[1, {}{end}]", "0, ".repeat(67));
    rejects(LATE, json!({member: word("1, 1")}), "an earlier case ends the loop");
    rejects(LATE, json!({member: word("2, 1")}), "does not fit");
    rejects(LATE, json!({member: word("0, 0")}), "does not end the loop");
    let exhausted = json!({"kind": "recount", "form": "exhausted"});
    rejects(
        LATE,
        json!({"/format": 1, "/answers/0/finding/answer": "false", "/answers/0/finding/evidence/0": exhausted}),
        "said to be exhausted",
    );
}
