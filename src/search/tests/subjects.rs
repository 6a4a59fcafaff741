//! Searches over seeds and patterns, and claims about heaps, against the plain evaluator.

use kernel::certificate::Decision;
use kernel::check::Status;
use kernel::evidence::Piece;
use kernel::evidence::cases::ClaimProof;

use super::generate::Generator;
use super::{agree, certify, examine, seeds};

fn one_of(generator: &mut Generator, choices: &[&str]) -> String {
    generator.rng.choice(choices).unwrap().to_string()
}

/// A statement that shows the result of a loop.
fn looping(generator: &mut Generator, binder: &str, conditions: &[&str], numbers: &[&str]) -> String {
    let mut condition = one_of(generator, conditions);
    if generator.rng.bool() {
        condition += &format!(
            " {} {}",
            one_of(generator, &["and", "and", "or", "and not"]),
            one_of(generator, conditions)
        );
    }
    let number = one_of(generator, numbers);
    let limit = generator.rng.u8(..7);
    match generator.rng.u8(..8) {
        0 => format!("forall {binder} where {condition}: {number} != {limit}"),
        1 => format!("forall x in [count({binder} where {condition})]: false"),
        2 => format!("forall x in [first(s for {binder} where ({condition}) and {number} >= {limit})]: false"),
        _ => format!(
            "forall x in [{}({number} for {binder} where {condition})]: false",
            one_of(generator, &["min", "max", "tally", "sum"])
        ),
    }
}

fn on_seeds(generator: &mut Generator) -> String {
    let threshold = generator.rng.choice([0, 1, 2, 2, 2, 3]).unwrap();
    let shapes = [
        "grid(3, 3",
        "grid(3, 4",
        "torus(3, 4",
        "grid(2, 2, 3",
        "torus(2, 4",
        "grid(2, 2, 1, 2",
        "torus(7",
        "grid(1, 6",
        "grid(1",
    ];
    let grid = match generator.rng.u8(..4) {
        0 => format!(
            "network({}",
            one_of(
                generator,
                &[
                    "graph6(\"IheA@GUAo\")",
                    "cycle_graph(7)",
                    "graph(6, {(1, 2), (2, 3), (1, 3), (3, 4)})"
                ]
            )
        ),
        1 => one_of(generator, &shapes) + ", rule: \"modified\"",
        _ => one_of(generator, &shapes),
    };
    let binder = one_of(
        generator,
        &[
            "s in subsets(cells(g))",
            "s in subsets(cells(g))",
            "s in subsets(cells(g), 4)",
            "s in filling(g, 3)",
        ],
    );
    let conditions = [
        "fills(g, s)",
        "fills(g, s)",
        "fills(g, s)",
        "(fills(g, s) and (forall c in s: not fills(g, difference(s, {c}))))",
        "(forall c in cells(g) where c not in s: fills(g, union(s, {c})))",
        "closure(g, s) = s",
        "len(spread(g, s)) > len(s) + 1",
        "rounds(g, s) >= 3",
        "len(s) <= 4",
        "min(list(cells(g))) in s",
        "max(list(cells(g))) in closure(g, s)",
        "fills(g, difference(cells(g), s))",
        "fills(g, spread(g, s))",
    ];
    let numbers = [
        "len(s)",
        "len(s)",
        "rounds(g, s)",
        "rounds(g, s) - len(s)",
        "perimeter(g, s)",
        "len(closure(g, s))",
    ];
    format!(
        "claim c: let g = {grid}, threshold: {threshold}): {}",
        looping(generator, &binder, &conditions, &numbers)
    )
}

fn on_patterns(generator: &mut Generator) -> String {
    let patterns = [
        "[1, 3, 2]",
        "[2, 1]",
        "[1]",
        "[4, 1, 3, 2]",
        "vincular(\"1-32\")",
        "vincular(\"21-3\")",
        "vincular(\"1-23-4\")",
        "vincular(\"2-41-3\")",
        "consecutive([1, 2, 3])",
        "consecutive([2, 1])",
        "vincular([3, 2, 1])",
    ];
    let [a, b, c] = [(); 3].map(|()| one_of(generator, &patterns));
    let n = generator.rng.u8(..8);
    if generator.rng.u8(..5) == 0 {
        return format!("claim c: forall x in [len(avoiders({n}, [{a}, {b}]))]: false");
    }
    let binder = one_of(
        generator,
        &[
            "s in perms(#)",
            "s in perms(#)",
            "s in avoiders(#, [@])",
            "s in words(1..3, #)",
        ],
    );
    let binder = binder.replace('#', &n.to_string()).replace('@', &c);
    let conditions = [
        "avoids(s, a)",
        "contains(s, b)",
        "occurrences(s, a) = 2",
        "occurrences(reverse(s), b) <= 1",
        "inversions(s) <= 4",
        "lis(s) < 4",
    ];
    let numbers = [
        "occurrences(s, b)",
        "occurrences(s, a) + occurrences(s, b)",
        "inversions(s)",
        "occurrences(s, a) - inversions(s)",
    ];
    format!(
        "claim c: let a = {a}: let b = {b}: {}",
        looping(generator, &binder, &conditions, &numbers)
    )
}

#[test]
fn searches_over_seeds_agree_with_plain_ones() {
    let verdicts = agree(seeds(0..400), on_seeds);
    assert!(verdicts["refuted"] > 200 && verdicts["proved"] > 5, "{verdicts:?}");
}

#[test]
fn an_infection_within_a_seed_or_a_set_agrees_with_the_plain_one() {
    let values = [
        "count(s in subsets(cells(g)) where fills(g, union(s, {(i, i) for i in 1..3 where fills(g, s)})))",
        "count(w in words(0..1, 12) where [closure(g, if w[1] = 0 then {(2, 2)} else {(2, 2)})] < [{(1, 2)}])",
        "sum(sum({x for x in [0, 100 + len(s)] where x > 0 or fills(g, s)}) for s in subsets(cells(g)))",
    ];
    for (value, grid) in values
        .iter()
        .flat_map(|value| ["3, 4", "4, 4"].map(|grid| (value, grid)))
    {
        agree(0..1, |_| {
            format!("def g = grid({grid}) table c for z in 1..1: \"v\" = {value}")
        });
    }
}

#[test]
fn searches_with_patterns_agree_with_plain_ones() {
    let verdicts = agree(seeds(0..400), on_patterns);
    assert!(verdicts["refuted"] > 200 && verdicts["proved"] > 5, "{verdicts:?}");
}

#[test]
fn a_periodic_claim_is_settled_for_all_n() {
    for (claim, verdict) in [
        (
            "n >= 71: nim_value(\"0.77\", n + 12) = nim_value(\"0.77\", n)",
            Decision::Proved,
        ),
        (
            "n >= 0: n > 70 implies nim_value(\"0.77\", n + 12) = nim_value(\"0.77\", n)",
            Decision::Proved,
        ),
        ("n >= 1, k in 1..2: nim_value(\"0.77\", k * n) != 0", Decision::Proved),
        ("n >= 0: nim_value(\"0.33\", n) = (n mod 3)", Decision::Proved),
        (
            "n >= 70: nim_value(\"0.77\", n + 12) = nim_value(\"0.77\", n)",
            Decision::Refuted,
        ),
        (
            "n >= 72: let h = n - 1: nim_value(\"0.77\", h + 12) = nim_value(\"0.77\", h)",
            Decision::Proved,
        ),
        (
            "n >= 0, let h = 2n: forall k in 0..2: nim_value(\"0.33\", h + k) < 3",
            Decision::Proved,
        ),
        (
            "n >= 0: value(n + 3) = value(n) def value(h) = nim_value(\"0.33\", h)",
            Decision::Proved,
        ),
        (
            "n >= 1: nim_value(\"0.3\", n) >= 0 and (forall s in runs(m): always(s.x != n)) system m { var x: 0..999 = 0 move go do x := 999 }",
            Decision::Holds,
        ),
        // Each of these is true up to the bound, and false later.
        ("n >= 71: nim_value(\"0.77\", n) + n mod 1009 < 1010", Decision::Refuted),
        ("n >= 71: nim_value(\"0.77\", n) > 0 and n != 5000", Decision::Refuted),
        ("n >= 71: nim_value(\"0.77\", n) + n < 5000", Decision::Holds),
        ("n >= 71: nim_value(\"0.77\", 5000 - n) >= 0", Decision::Holds),
        (
            "n >= 71: forall k in 1..n: nim_value(\"0.77\", n) + k < 5000",
            Decision::Holds,
        ),
    ] {
        let certificate = certify(&format!("claim c upto 100: forall {claim}"));
        assert_eq!(
            (certificate.verdict, examine(&certificate, u64::MAX).status),
            (verdict, Status::Checked),
            "{claim}"
        );
    }
}

#[test]
fn a_period_is_no_longer_and_starts_no_later_than_it_must() {
    let certificate = certify("claim c: forall n >= 71: nim_value(\"0.77\", n + 12) = nim_value(\"0.77\", n)");
    let proof = ClaimProof::Period {
        period: 12,
        from: 71.into(),
    };
    assert_eq!(certificate.evidence[0], Piece::Proof(proof));
}

#[test]
fn neither_a_table_nor_another_use_of_a_games_code_is_periodic() {
    for source in [
        "table t upto 5 for n >= 0: \"value\" = nim_value(\"0.33\", n)",
        "claim c upto 5: forall n >= 0: nim_value(\"0.33\", n) < 3 and len(words(\"0.33\", n)) < 3^500",
    ] {
        assert_eq!(certify(source).verdict, Decision::Holds, "{source}");
    }
}

#[test]
fn a_false_period_is_rejected() {
    let honest = certify("claim c: forall n >= 0: nim_value(\"0.77\", n) <= 8");
    for (period, from) in [(6, 71), (12, 70), (0, 71), (13, 71), (24_000, 71)] {
        let mut forged = honest.clone();
        forged.evidence[0] = Piece::Proof(ClaimProof::Period {
            period,
            from: from.into(),
        });
        assert_eq!(
            examine(&forged, u64::MAX).status,
            Status::Rejected,
            "{period} from {from}"
        );
    }
}

#[test]
fn a_rare_permutation_is_found_by_climbing() {
    let certificate = certify("claim c by sat: exists p in perms(9): forall q in perms(4): contains(p, q)");
    assert_eq!(
        (certificate.verdict, examine(&certificate, u64::MAX).status),
        (Decision::Proved, Status::Checked)
    );
}
