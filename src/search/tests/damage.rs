//! Honest certificates with one field changed at random. Whatever is still `checked` must be true.

use kernel::certificate::{Certificate, Decision, Search};
use kernel::check::Status;
use kernel::eval::on_large_stack;
use serde_json::{Value as Json, json};

use super::forgeries::{COINS, CUBES, EULER, OPEN, jugs};
use super::{certify, decide, examine, verifier};
use crate::shared::Handover;

fn leaves(json: &Json, pointer: String, found: &mut Vec<String>) {
    match json {
        Json::Object(fields) => fields
            .iter()
            .for_each(|(key, value)| leaves(value, format!("{pointer}/{key}"), found)),
        Json::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(i, item)| leaves(item, format!("{pointer}/{i}"), found)),
        _ => {}
    }
    found.push(pointer);
}

fn change(json: &mut Json, rng: &mut fastrand::Rng) {
    match json {
        Json::Bool(truth) => *truth = !*truth,
        Json::Number(n) => {
            *json = json!(
                rng.choice([
                    0,
                    1,
                    2,
                    n.as_u64().unwrap_or(0).wrapping_add(1),
                    n.as_u64().unwrap_or(0).saturating_sub(1),
                    1 << 31,
                    u64::MAX
                ])
                .unwrap()
            )
        }
        Json::String(text) => match rng.choice(
            text.match_indices(|c: char| c.is_ascii_digit())
                .map(|found| found.0)
                .collect::<Vec<_>>(),
        ) {
            Some(at) if rng.u8(..4) > 0 => text.replace_range(at..=at, &rng.u8(..10).to_string()),
            _ => {
                *text = rng
                    .choice([
                        "proved", "holds", "refuted", "vacuous", "plain", "infinity", "true", "false", "L", "0", "[]",
                        "",
                    ])
                    .unwrap()
                    .into()
            }
        },
        Json::Array(items) if !items.is_empty() => {
            let item = items.remove(rng.usize(..items.len()));
            (0..rng.usize(..3)).for_each(|_| items.insert(rng.usize(..=items.len()), item.clone()));
        }
        Json::Object(fields) if !fields.is_empty() => {
            drop(fields.remove(&rng.choice(fields.keys().cloned().collect::<Vec<_>>()).unwrap()))
        }
        _ => *json = json!(rng.u8(..12).to_string()),
    }
}

#[test]
fn whatever_field_is_changed_the_checker_rejects_or_says_something_true() {
    let measure = jugs("forall s in reachable(jugs(3, 5)): s.y != 4");
    let far = jugs("distance(jugs(3, 5), jugs(3, 5) with y: 2) = 3");
    let sources = [
        OPEN,
        EULER,
        CUBES,
        COINS,
        &measure,
        &far,
        "table c for w in 1..2: \"n\" = capacity(w, [\"L\", \"H\"], name_kind: true)",
        "table c for k in 2..3: \"seeds\" = len(filling(grid(3, 3), k)), \"orders\" = len(avoiders(k + 2, [[1, 3, 2]]))",
        "claim c: len(reachable(sliding(2, 3))) = 360 and distance(sliding(2, 2), sliding([[0, 3], [2, 1]])) = 6 and len(layers(sliding(2, 2))) = 7",
    ];
    let honest: Vec<Json> = sources
        .iter()
        .map(|source| serde_json::to_value(certify(source)).unwrap())
        .collect();
    // Another trace to the same state is as good.
    let case = |certificate: &Certificate| {
        certificate
            .counterexample()
            .map(|bindings| bindings.iter().map(|bound| bound.value.clone()).collect::<Vec<_>>())
    };
    let mut accepted = 0;
    on_large_stack(|| {
        for seed in super::seeds(0..2500) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut pointers = Vec::new();
            let mut json = honest[seed as usize % honest.len()].clone();
            leaves(&json, String::new(), &mut pointers);
            change(json.pointer_mut(&rng.choice(pointers).unwrap()).unwrap(), &mut rng);
            let Ok(forged) = Certificate::parse(&json.to_string()) else {
                continue;
            };
            if examine(&forged, 20_000_000).status != Status::Checked {
                continue;
            }
            accepted += 1;
            let mut program = kernel::check::program(&forged).unwrap();
            program.statement.upto = forged.upto.as_ref().and_then(|upto| upto.as_integer());
            let outcome = decide(&verifier(Search::Plain, Handover::WhenLarge, 1), &program);
            let truth = outcome.certificate().unwrap_or_else(|| panic!("seed {seed}: {json}"));
            let same = truth.verdict == forged.verdict
                || (truth.verdict, forged.verdict) == (Decision::Proved, Decision::Holds);
            assert!(
                same && truth.rows == forged.rows && truth.cases == forged.cases && case(truth) == case(&forged),
                "seed {seed}: {json}"
            );
        }
    });
    assert!(
        accepted > 50,
        "only {accepted} changes were harmless, so the second half is hardly tested"
    );
}
