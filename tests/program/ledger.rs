//! The ledger gives each of the 205 statements of the three sources its verdict.

use std::collections::HashMap;

use crate::{Desk, files, repository};

/// By topic, the statements that are false as written. Each has a repair, whose id adds `-corrected`.
const REFUTED: &[(&str, &str)] = &[
    (
        "coins",
        "lemma-1-ar lemma-1-f jumps strategy-pans-fit theorem-5-base-r3 corollary-7",
    ),
    ("chains", "repeat-any-third"),
    ("cubes", "predicate"),
    ("flu", "neighbours"),
    ("powers", "bogus-theorem step student-predicate student-diagnosis"),
    ("recurrence", "constructor"),
    ("puzzle", "column-move-pairs part-c part-d flips-both"),
    (
        "lings",
        "more-z-next-z more-b-next-z more-b-next-b multiple-larger strict-conclusion",
    ),
];

const TRUE: &[(&str, &str)] = &[
    (
        "coins",
        "chameleon-hidden always-findable state-recoverable found-unweighed plain-bound plain-optimum \
         plain-trisection a-dominates lemma-1-ar-corrected lemma-1-f-corrected r-first-balances twice-reveals \
         doubling-strategy doubling-strategy-f values-2-3 values-4-to-9 values-4-5 only-single-pans example-2-3 \
         example-4-5 example-reuse-r example-reuse-f example-odd-from-even example-triangle jacobsthal-closed-form \
         jacobsthal-recurrence jacobsthal-linear-combination jacobsthal-tiling-3 jacobsthal-tiling-2 \
         jacobsthal-triangular lemma-2 corollary-3 jumps-corrected theorem-4-f theorem-4-ra strings-distinct \
         no-adjacent-tilts strings-base strings-recurrence strings-count strings-count-r strategy-pans-fit-corrected \
         strategy-f-branches strategy-f strategy-r strategy-a strategy-matches-examples theorem-5-f theorem-5-r \
         theorem-5-base-f theorem-5-base-r theorem-5-base-r3-corrected theorem-5-hypothesis theorem-5-step-tilt \
         theorem-5-step-balance theorem-5-even-leftover theorem-5-even-tilts aside-coin theorem-6 theorem-6-half \
         theorem-6-floor theorem-6-branches corollary-7-corrected",
    ),
    (
        "nim",
        "356-losing 337-winning one-heap 11-losing 1n-winning 22-moves 22-losing 2n-winning two-heaps \
         equal-no-instant-win equal-breaks unequal-restores winning-rule losing-rule determined 356-moves aa0-losing \
         aab-winning 123-moves 123-losing open-examples binary-rule",
    ),
    (
        "chains",
        "theorem a-high a-middle part-a b-cases part-b extremes part-c rising-start repeat-five \
         repeat-any-third-corrected d-low d-middle d-high d-shape d-last",
    ),
    (
        "cubes",
        "theorem predicate-corrected base step-hypothesis step-expand step-denominator step-add step-factor-1 \
         step-factor-2 step-factor-3 step-square-1 step-square-2",
    ),
    (
        "flu",
        "neighbours-corrected example-frames example-fills theorem figure-1 figure-2 figure-3 figure-4 figure-5 \
         figure-5-note figure-6 figure-6-note cell-change boundary-monotone boundary-start boundary-full",
    ),
    (
        "powers",
        "bogus-theorem-corrected base quotient step-corrected student-predicate-corrected student-diagnosis-corrected",
    ),
    (
        "recurrence",
        "theorem non-negative constructor-corrected predicate base step-hypothesis step-quotients step-denominator \
         step-signs step-add step-cancel",
    ),
    (
        "puzzle",
        "example-moves theorem row-move-offset row-move-order column-move-offset pair-flip sign-table \
         column-move-inversions column-move-pairs-corrected four-inversions part-c-corrected part-d-corrected \
         odd-flips-parity swap-needs-odd odd-leaves-last-row row-formula row-move-row column-move-row \
         flips-both-corrected both-or-neither lemma endpoints",
    ),
    (
        "lings",
        "odd-one-out theorem equal more-z-next-z-corrected more-z-next-b more-b-next-z-corrected \
         more-b-next-b-corrected stronger-theorem step floor-gap floor-real double multiple-larger-corrected \
         strict-conclusion-corrected",
    ),
];

fn ids(topics: &[(&str, &str)]) -> Vec<String> {
    topics
        .iter()
        .flat_map(|(topic, names)| names.split(' ').map(move |name| format!("{topic}.{name}")))
        .collect()
}

#[test]
fn every_statement_has_its_verdict_and_its_committed_certificate() {
    let refuted = ids(REFUTED);
    let true_ones = ids(TRUE);
    let desk = Desk::with("");
    assert_eq!((refuted.len(), true_ones.len()), (23, 182));
    let lines = desk.run("verify --json").exits(0).lines();
    let verdicts: HashMap<&str, &str> = lines
        .iter()
        .map(|line| (line["id"].as_str().unwrap(), line["verdict"].as_str().unwrap()))
        .collect();
    for id in &refuted {
        assert_eq!(verdicts[&**id], "refuted", "{id}");
        assert!(true_ones.contains(&format!("{id}-corrected")), "{id} has no repair");
    }
    for id in &true_ones {
        assert!(matches!(verdicts[&**id], "holds" | "proved"), "{id}");
    }
    let fresh = desk.certificates("results");
    let committed = files(&repository("results/certificates"));
    let stale: Vec<_> = fresh
        .keys()
        .chain(committed.keys())
        .filter(|name| fresh.get(*name) != committed.get(*name))
        .collect();
    assert!(
        stale.is_empty(),
        "run scripts/regenerate, as these are stale: {stale:?}"
    );
}
