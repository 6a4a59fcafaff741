//! The true claims of the ledger say something. A tautology stays true when one of its symbols is given another meaning
//! everywhere at once, and so does a claim that repeats a definition. So some such change must refute each claim.
//!
//! A refuted claim has failed already, and the ledger's test requires that its repair holds. The whole ledger takes
//! a minute or more, so it is tried only when asked:
//!
//! `cargo test --test mutated_ledger -- --ignored --nocapture`

#![cfg(feature = "search")]

use std::collections::BTreeSet;
use std::time::Duration;

use everycase::{Options, Verdict};

/// Each is one change: all its pairs of symbols trade places. Equality and the words of logic keep their meanings.
const EXCHANGES: &[&[(&str, &str)]] = &[
    &[("<", ">"), ("<=", ">=")],
    &[("+", "-")],
    &[("*", "+")],
    &[("*", "-")],
    &[("floor", "ceil")],
    &[("min", "max")],
    &[("sum", "product")],
    &[("lis", "lds")],
    &[("inversions", "descents")],
    &[("union", "intersection")],
    &[("grid", "torus")],
    &[("spread", "closure")],
];

/// Claims that outlast every change of one symbol, each with a change of its rules that does refute it.
const STURDY: &[(&str, &str, &str)] = &[
    ("coins.a-dominates", r#"["LR", "RL"]"#, r#"["LR"]"#),
    ("flu.boundary-monotone", "grid(n, n)", "grid(n, n, threshold: 1)"),
    ("lings.step", "(x+1, y+2)", "(x+2, y+1)"),
    ("powers.step-corrected", "j in 0..n", "j in 0..n-1"),
];

/// The length of the symbol that begins the text. A list of plain numbers is one symbol, as it stands for one thing.
fn symbol_length(text: &str) -> usize {
    let run =
        |from: usize, belongs: fn(char) -> bool| text[from..].find(|c| !belongs(c)).map_or(text.len(), |n| from + n);
    let first = text.chars().next().unwrap();
    let numbers_end = || run(1, |c| c.is_ascii_digit() || "-, \n".contains(c));
    match first {
        '#' => run(0, |c| c != '\n'),
        '"' => run(1, |c| c != '"') + 1,
        '[' if text[numbers_end()..].starts_with(']') => numbers_end() + 1,
        '0'..='9' => run(0, |c| c.is_ascii_digit()),
        _ if first.is_alphabetic() => run(0, |c| c.is_alphanumeric() || c == '_'),
        _ if ["++", "<=", ">="].iter().any(|pair| text.starts_with(pair)) => 2,
        _ => first.len_utf8(),
    }
}

/// The symbols of a source, spaces among them. The claim's id, title and bound make one, which no change touches.
fn symbols(mut source: &str) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    let mut in_heading = false;
    while !source.is_empty() {
        let (symbol, rest) = source.split_at(symbol_length(source));
        match found.last_mut() {
            Some(heading) if in_heading => heading.push_str(symbol),
            _ if symbol.starts_with('[') => found.push(symbol.split_whitespace().collect()),
            _ => found.push(symbol.into()),
        }
        in_heading = symbol == "claim" || (in_heading && symbol != ":");
        source = rest;
    }
    found
}

/// What a number, a string or a list of numbers may become.
fn other_values(symbol: &str) -> Vec<String> {
    if let Ok(number) = symbol.parse::<i128>() {
        let spelled = |number: i128| {
            if number < 0 {
                format!("({number})")
            } else {
                number.to_string()
            }
        };
        return vec![spelled(number + 1), spelled(number - 1)];
    }
    if let Some(first) = symbol.strip_prefix('"').and_then(|letters| letters.chars().next()) {
        let reversed = symbol.chars().rev().collect();
        let levelled = symbol
            .chars()
            .map(|letter| if letter == '"' { letter } else { first })
            .collect();
        return vec![reversed, levelled];
    }
    let Some(list) = symbol.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return Vec::new();
    };
    let members = Vec::from_iter(list.split(','));
    let mut found = Vec::new();
    for (place, member) in members.iter().enumerate() {
        for other in other_values(member) {
            let mut changed = members.clone();
            changed[place] = &other;
            found.push(format!("[{}]", changed.join(",")));
        }
    }
    found
}

/// The source with each symbol in turn changed, wherever it occurs.
fn mutants(source: &str) -> Vec<String> {
    let symbols = symbols(source);
    let changed = |pairs: &[(&str, &str)]| -> String {
        let meaning = |symbol| pairs.iter().find(|pair| pair.0 == symbol).map_or(symbol, |pair| pair.1);
        symbols.iter().map(|symbol| meaning(symbol.as_str())).collect()
    };
    let mut found = Vec::new();
    for symbol in BTreeSet::from_iter(&symbols).into_iter().rev() {
        found.extend(other_values(symbol).iter().map(|other| changed(&[(symbol, other)])));
    }
    for pairs in EXCHANGES {
        found.push(changed(&Vec::from_iter(
            pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]),
        )));
    }
    let unchanged = symbols.concat();
    found.retain(|mutant| *mutant != unchanged);
    found
}

fn can_fail(source: &str, time: Option<Duration>) -> bool {
    let mut options = Options::default();
    options.time = time;
    let mut claims = mutants(source)
        .into_iter()
        .filter_map(|text| everycase::parse(&text).ok()?.pop());
    claims.any(|claim| claim.verify(&options).verdict == Verdict::Refuted)
}

fn verdict(source: &str) -> Verdict {
    everycase::parse(source).unwrap()[0].verify(&Options::default()).verdict
}

#[test]
fn no_change_refutes_a_tautology_or_a_repeated_definition() {
    for source in [
        "claim c: true",
        "claim c: 1 = 1",
        "claim c \"1 < 2\": [1, 2] = [1,2] and \"ab\" = \"ab\"",
        "claim c: forall n in 1..9: n <= n",
        "claim c: forall n in 1..9: 1 <= n or n < 1",
        "claim c: forall n in 1..9: n < 5 or n >= 5",
        "claim c: forall n in 1..9 where n > 3: n > 3",
        "claim c: forall p in perms(4): lis(p) = 2 implies lis(p) = 2",
        "def f(n) = n^2 + 1 claim c: forall n in 1..9: f(n) = f(n)",
        "def f(n) = n^2 + 1 claim c: forall n in 1..9: f(n) = n^2 + 1",
        "def f(n) = 3 * n - 1 def g(k) = 3 * k - 1 claim c: forall n in 1..9: f(n) = g(n)",
    ] {
        assert!(
            verdict(source) == Verdict::Proved && !can_fail(source, None),
            "{source}"
        );
    }
}

#[test]
fn some_change_refutes_a_claim_that_says_something() {
    for source in [
        "claim c: 1 + 1 = 2",
        "claim c: lds([3, 2, 1]) = len([3, 2, 1])",
        "claim c: forall p in perms(5): lis(p) >= 3 or lds(p) >= 3",
        "def f(n) = sum(i for i in 1..n) claim c: forall n in 1..9: f(n) = n(n+1)/2",
    ] {
        assert!(verdict(source) == Verdict::Proved && can_fail(source, None), "{source}");
    }
}

#[test]
#[ignore = "takes a minute or more"]
fn some_change_refutes_every_true_claim() {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/verify")).unwrap();
    let files = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let mut survivors = BTreeSet::new();
    let mut true_claims = 0;
    for claim in files.flat_map(|path| everycase::load(path).unwrap()) {
        // A certificate quotes the claim with just the definitions that it uses.
        let certificate = claim.verify(&Options::default()).certificate.unwrap();
        let certificate: serde_json::Value = serde_json::from_str(&certificate).unwrap();
        if certificate.get("rows").is_some() || certificate["verdict"] == "refuted" {
            continue;
        }
        true_claims += 1;
        let source = certificate["source"].as_str().unwrap();
        if let Some((id, rule, changed)) = STURDY.iter().find(|sturdy| sturdy.0 == claim.id()) {
            assert_eq!(verdict(&source.replace(rule, changed)), Verdict::Refuted, "{id}");
            continue;
        }
        // Most claims have a mutant that fails at once, so the slow mutants wait for a second pass.
        if ![50, 2000]
            .into_iter()
            .any(|milliseconds| can_fail(source, Some(Duration::from_millis(milliseconds))))
        {
            survivors.insert(claim.id().to_string());
        }
    }
    println!(
        "{} of {true_claims} true claims are refuted by some change",
        true_claims - survivors.len()
    );
    assert!(true_claims >= 182);
    assert!(survivors.is_empty(), "no change refutes {survivors:?}");
}
