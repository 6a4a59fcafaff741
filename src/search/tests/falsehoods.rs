//! Certificates of false statements, made from the stored ones, which have every form of evidence.
//!
//! One number in a statement is changed so that its certificate lies. Then each field of the evidence is changed in
//! turn, in the hope of making up for that. None of the results may be `checked`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use kernel::budget::Budget;
use kernel::certificate::{Certificate, Decision, Search};
use kernel::check::Status;
use kernel::eval::on_large_stack;
use kernel::side_files::folder_beside;
use serde_json::{Value as Json, json};

use super::{examine, verifier};
use crate::shared::Handover;
use crate::verdict::Reach;

/// These say what is claimed, so to change them might make it true.
const STATEMENT: [&str; 6] = ["source", "data", "files", "verdict", "upto", "rows"];
/// Of a long list or text, only so many items or numbers at each end are changed.
const ENDS: usize = 3;
const FORMAT_1: &[&str] = &["format-1", "format-1/more-forms"];
const FORMAT_2: &[&str] = &["format-2"];

fn stored(folders: &[&str]) -> Vec<Certificate> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures");
    let entries = folders
        .iter()
        .flat_map(|folder| fixtures.join(folder).read_dir().unwrap());
    let paths = BTreeSet::from_iter(entries.map(|entry| entry.unwrap().path()));
    let open = |path: &PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        Certificate::open(&text, Some(&folder_beside(path)), &Budget::unlimited()).unwrap()
    };
    let files = paths.iter().filter(|path| path.extension() == Some("json".as_ref()));
    // One that is long only so as to need a side file has no form of its own.
    files.map(open).filter(|found| found.split().1.is_empty()).collect()
}

fn is_near_an_end(place: usize, length: usize) -> bool {
    place < ENDS || place + ENDS >= length
}

/// For each run of digits, the text with that number one more and one less.
fn nudged(text: &str) -> Vec<[String; 2]> {
    let runs = text.split(|letter: char| !letter.is_ascii_digit());
    let nudge = |run: &str| {
        let start = run.as_ptr().addr() - text.as_ptr().addr();
        let number: i128 = run.parse().ok()?;
        Some([1, -1].map(|step| format!("{}{}{}", &text[..start], number + step, &text[start + run.len()..])))
    };
    runs.filter_map(nudge).collect()
}

fn changes(field: &Json) -> Vec<Json> {
    match field {
        Json::Null => vec![json!(0), json!("1")],
        Json::Bool(truth) => vec![json!(!truth)],
        Json::Number(number) => {
            let number = number.as_i64().unwrap_or(i64::MAX - 1);
            vec![json!(0), json!(number - 1), json!(number + 1), json!(u64::MAX)]
        }
        Json::String(text) => {
            let nudged = nudged(text);
            let ends = (0..nudged.len()).filter(|&place| is_near_an_end(place, nudged.len()));
            let texts = ends.flat_map(|place| nudged[place].clone());
            let others = ["true", "false", "infinity", "[]"].map(String::from);
            texts.chain(others).map(Json::String).chain([Json::Null]).collect()
        }
        Json::Array(items) => {
            let mut lists = vec![Vec::new(), items.iter().rev().cloned().collect()];
            for place in (0..items.len()).filter(|&place| is_near_an_end(place, items.len())) {
                lists.push([&items[..place], &items[place + 1..]].concat());
                lists.push([&items[..=place], &items[place..]].concat());
            }
            lists.into_iter().map(Json::Array).collect()
        }
        Json::Object(fields) => {
            let without = |name| {
                let mut fields = fields.clone();
                fields.remove(name);
                Json::Object(fields)
            };
            fields.keys().map(without).collect()
        }
    }
}

/// The JSON pointers of all that lies within.
fn fields(json: &Json) -> Vec<String> {
    let parts: Vec<(String, &Json)> = match json {
        Json::Object(fields) => fields.iter().map(|(name, part)| (name.clone(), part)).collect(),
        Json::Array(items) => {
            let is_wanted = |place: usize| items[place].is_object() || is_near_an_end(place, items.len());
            let places = (0..items.len()).filter(|&place| is_wanted(place));
            places.map(|place| (place.to_string(), &items[place])).collect()
        }
        _ => Vec::new(),
    };
    let pointers = parts.into_iter().flat_map(|(name, part)| {
        let within = fields(part).into_iter().chain([String::new()]);
        within.map(move |rest| format!("/{name}{rest}"))
    });
    pointers.collect()
}

/// A stored certificate with another statement, of which it is not true.
struct Lie {
    told: Certificate,
    /// That statement's own certificate.
    truth: Certificate,
}

impl Lie {
    fn new(honest: &Certificate, source: String) -> Option<Self> {
        let told = Certificate {
            source,
            ..honest.clone()
        };
        let program = kernel::check::program(&told).ok()?;
        let bound = told.upto.as_ref().and_then(|upto| upto.as_integer());
        let reach = Reach::To(bound.unwrap_or(50.into()));
        let budget = Budget::unlimited().within(Duration::from_secs(1));
        let outcome = verifier(Search::Engines, Handover::WhenLarge, 1).decide(&program, &reach, &budget, &mut |_| {});
        let truth = outcome.certificate()?.clone();
        let is_false = match (told.verdict, truth.verdict) {
            _ if told.rows != truth.rows => true,
            // An open claim may yet fail past the bound.
            (Decision::Refuted, Decision::Holds) => false,
            (Decision::Refuted | Decision::Vacuous, found) => found != told.verdict,
            (Decision::Proved | Decision::Holds, found) => found == Decision::Refuted,
        };
        is_false.then_some(Self { told, truth })
    }

    /// The lie as it stands; with the old findings for the new questions; and with true evidence for the old answers.
    fn drafts(&self) -> [Json; 3] {
        let [told, truth] = [&self.told, &self.truth].map(|certificate| json!(certificate));
        let [old, new] = [&told, &truth].map(|json| json["answers"].as_array().unwrap());
        let mut relabelled = told.clone();
        let mut transplanted = told.clone();
        let mut fresh = Vec::from_iter(new.iter().filter(|answer| !old.contains(answer)));
        for (place, answer) in old.iter().enumerate().filter(|(_, answer)| !new.contains(answer)) {
            if let Some(like) = fresh.iter().position(|other| other["family"] == answer["family"]) {
                let like = fresh.remove(like);
                relabelled["answers"][place]["question"] = like["question"].clone();
                transplanted["answers"][place] = like.clone();
                transplanted["answers"][place]["finding"]["answer"] = answer["finding"]["answer"].clone();
            }
        }
        [told, relabelled, transplanted]
    }

    /// Each draft, a field of it, and what that becomes.
    fn forgeries(&self) -> Vec<(usize, String, Json)> {
        let drafts = self.drafts();
        let mut forgeries = Vec::new();
        for (number, draft) in drafts.iter().enumerate() {
            if drafts[..number].contains(draft) {
                continue;
            }
            forgeries.push((number, "/tool".into(), json!("a forger")));
            for pointer in fields(draft) {
                if !STATEMENT.contains(&pointer.split('/').nth(1).unwrap()) {
                    let changes = changes(draft.pointer(&pointer).unwrap());
                    forgeries.extend(changes.into_iter().map(|change| (number, pointer.clone(), change)));
                }
            }
        }
        forgeries
    }

    /// Says whether the forgery was well formed, and so reached the checker's rules.
    fn assert_not_checked(&self, forgery: &Json) -> bool {
        let Ok(mut forged) = serde_json::from_value::<Certificate>(forgery.clone()) else {
            return false;
        };
        forged.format = forged.least_format();
        forged.attached = self.told.attached.clone();
        forged.proofs.0 = [&self.told, &self.truth]
            .iter()
            .flat_map(|from| from.proofs.0.clone())
            .collect();
        assert_ne!(examine(&forged, 200_000_000).status, Status::Checked, "{forgery}");
        true
    }
}

fn forms_in(certificate: &Certificate) -> BTreeSet<String> {
    let json = json!(certificate);
    let pointers = fields(&json).into_iter().filter(|pointer| pointer.ends_with("/form"));
    pointers
        .map(|pointer| json.pointer(&pointer).unwrap().to_string())
        .collect()
}

/// Takes so many lies from each certificate, and so many forgeries of each lie besides its drafts.
fn forge(folders: &[&str], most_lies: usize, most_forgeries: usize) {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut forms_left = BTreeSet::from_iter(stored(folders).iter().flat_map(forms_in));
    let [mut lies, mut tried, mut well_formed] = [0; 3];
    for honest in stored(folders) {
        // Some statements have no number that could be changed alone.
        let others =
            [("!=", "="), (">= 1", "> 99"), ("(n,", "(n + 1,")].map(|(old, new)| honest.source.replace(old, new));
        let sources = nudged(&honest.source).into_iter().flatten().chain(others);
        for lie in sources.filter_map(|source| Lie::new(&honest, source)).take(most_lies) {
            let drafts = lie.drafts();
            drafts.iter().for_each(|draft| assert!(lie.assert_not_checked(draft)));
            let mut forgeries = lie.forgeries();
            rng.shuffle(&mut forgeries);
            for (draft, pointer, change) in forgeries.into_iter().take(most_forgeries) {
                let mut forgery = drafts[draft].clone();
                *forgery.pointer_mut(&pointer).unwrap() = change;
                tried += 1;
                well_formed += usize::from(lie.assert_not_checked(&forgery));
            }
            lies += 1;
            println!("{}: {tried} forgeries so far", honest.id);
            forms_left.retain(|form| !forms_in(&honest).contains(form));
        }
    }
    println!("{lies} lies, {tried} forgeries, {well_formed} of them well formed");
    assert!(forms_left.is_empty(), "no lie has {forms_left:?}");
}

#[test]
fn some_forgeries_of_false_statements_are_not_checked() {
    on_large_stack(|| forge(&[FORMAT_1, FORMAT_2].concat(), 1, 6));
}

#[test]
#[ignore = "it takes some minutes"]
fn no_forgery_in_format_1_is_checked() {
    on_large_stack(|| forge(FORMAT_1, 2, usize::MAX));
}

#[test]
#[ignore = "it takes some minutes"]
fn no_forgery_in_format_2_is_checked() {
    on_large_stack(|| forge(FORMAT_2, 2, usize::MAX));
}
