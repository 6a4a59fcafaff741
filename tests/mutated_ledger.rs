//! Every true claim of the ledger can fail: some one change to a constant, a comparison or a rule that it uses refutes
//! it. A refuted claim has failed already, and the ledger's test requires that its repair holds. This takes a minute
//! or more, so it runs only when asked:
//!
//! `cargo test --test mutated_ledger -- --ignored --nocapture`

#![cfg(feature = "search")]

use std::time::Duration;

use everycase::{Options, Verdict};

const SWAPS: &[(&str, &[&str])] = &[
    (" = ", &[" != ", " < "]),
    (" != ", &[" = "]),
    (" < ", &[" <= ", " > "]),
    (" <= ", &[" < ", " >= "]),
    (" > ", &[" >= ", " < "]),
    (" >= ", &[" > ", " <= "]),
    (" + ", &[" - "]),
    (" - ", &[" + "]),
    (" and ", &[" or "]),
    (" or ", &[" and "]),
    ("not ", &[""]),
    ("winning(", &["losing("]),
    ("losing(", &["winning("]),
    ("forall ", &["exists "]),
];

/// Each single change, with those to constants first, as they say the most. Titles and bounds are left alone.
fn mutants(source: &str) -> Vec<String> {
    let changed =
        |range: std::ops::Range<usize>, text: &str| format!("{}{text}{}", &source[..range.start], &source[range.end..]);
    let is_code = |at: usize| {
        let line = source[..at].rsplit('\n').next().unwrap_or_default();
        let is_bound = line.ends_with("upto ");
        line.matches('"').count().is_multiple_of(2) && !line.contains('#') && !is_bound
    };
    let is_digit = |at: usize| source.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let mut found = Vec::new();
    for start in (1..source.len()).rev().filter(|&at| is_digit(at) && !is_digit(at - 1) && is_code(at)) {
        let end = (start..).find(|&at| !is_digit(at)).unwrap();
        let n: i128 = source[start..end].parse().unwrap_or(0);
        found.extend([n + 1, n - 1].iter().filter(|&&n| n >= 0).map(|n| changed(start..end, &n.to_string())));
    }
    for (old, new) in SWAPS {
        for (at, _) in source.rmatch_indices(old).filter(|(at, _)| is_code(*at)) {
            found.extend(new.iter().map(|new| changed(at..at + old.len(), new)));
        }
    }
    found
}

#[test]
#[ignore = "takes a minute or more"]
fn some_change_refutes_every_true_claim() {
    let (mut survivors, mut claims, mut options) = (Vec::new(), 0, Options::default());
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/results/certificates")).unwrap() {
        let certificate: serde_json::Value =
            serde_json::from_slice(&std::fs::read(entry.unwrap().path()).unwrap()).unwrap();
        if certificate.get("rows").is_some() || certificate["verdict"] == "refuted" {
            continue;
        }
        claims += 1;
        let source = certificate["source"].as_str().unwrap();
        // A change to the claim's id makes no other claim.
        let mutants: Vec<_> = mutants(source)
            .iter()
            .filter_map(|text| everycase::parse(text).ok()?.pop())
            .filter(|claim| certificate["id"] == claim.id())
            .collect();
        let flips = [50, 1000].into_iter().any(|milliseconds| {
            options.time = Some(Duration::from_millis(milliseconds));
            mutants.iter().any(|mutant| mutant.verify(&options).verdict == Verdict::Refuted)
        });
        survivors.extend((!flips).then(|| certificate["id"].to_string()));
    }
    println!("{} of {claims} claims flipped", claims - survivors.len());
    assert!(claims >= 182 && survivors.is_empty(), "no change flips {survivors:?}");
}
