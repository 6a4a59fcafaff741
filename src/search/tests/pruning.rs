//! Pruned searches against the plain evaluator, and the checker's own pruning against both.

use kernel::budget::Budget;
use kernel::certificate::{Certificate, Decision, Search};
use kernel::check::Status;
use kernel::eval::{Context, Evaluator, Plain, on_large_stack};
use kernel::evidence::Piece;
use kernel::evidence::cases::LoopRecount;
use kernel::library::Exhibit;

use super::prefixes::{self, Size};
use super::{agree, assert_often, certify, certify_by_enumerating, decide, examine, program, seeds, summary, verifier};
use crate::ir::Tree;
use crate::shared::Handover;

#[test]
fn pruned_searches_agree_with_plain_ones() {
    let verdicts = agree(seeds(0..1400), |generator| {
        prefixes::PRELUDE.to_string() + &prefixes::statement(&mut generator.rng, Size::Small)
    });
    assert_often(&verdicts, &["proved", "refuted", "vacuous", "error"], 20);
}

#[test]
fn the_checker_prunes_to_the_same_results() {
    let verdicts = agree(seeds(0..150), |generator| {
        prefixes::PRELUDE.to_string() + &prefixes::statement(&mut generator.rng, Size::Large)
    });
    assert!(verdicts["proved"] > 50 && verdicts["refuted"] > 4, "{verdicts:?}");
}

#[test]
fn each_tree_ranks_its_members_as_the_kernel_lists_them() {
    for domain in [
        "perms(5)",
        "words({2, 5, 7}, 4)",
        "words(perms(3), 3)",
        "words(words(0..1, 2), 3)",
        "subsets(1..6)",
        "subsets(1..8, 3)",
        "partitions(12)",
        "compositions(7)",
        "dyck_paths(5)",
        "set_partitions(6)",
        "multisets({2, 3, 7}, 4)",
        "arrangements([1, 1, 2, 3, 3])",
        "matchings(4)",
    ] {
        let program = program(&format!("claim c: len({domain}) > 0"));
        let context = Context::new(&program);
        let mut evaluator = Evaluator::new(&context, &Plain, &Budget::unlimited());
        let collection = evaluator.lazy(&program.statement.body.args[0].args[0]).unwrap();
        let tree = Tree::of(&collection).unwrap();
        let members = evaluator.force(collection).unwrap();
        for (member, rank) in members.items().iter().zip(0u64..) {
            let mut digits = tree.seek(rank).unwrap();
            assert!(tree.value(&digits) <= *member, "{member}");
            assert!(
                rank == 0 || tree.value(&digits) > members.items()[rank as usize - 1],
                "{member}"
            );
            while !tree.is_member(&digits) {
                digits.push(tree.children(&digits)[0]);
            }
            assert_eq!((tree.value(&digits), tree.rank(&digits)), (member.clone(), rank.into()));
        }
        assert_eq!(tree.seek(members.items().len() as u64), None, "{domain}");
    }
}

fn checked(source: &str) -> Certificate {
    let certificate = Certificate::parse(&certify_by_enumerating(source).to_text()).unwrap();
    let examination = on_large_stack(|| examine(&certificate, u64::MAX));
    assert_eq!(examination.status, Status::Checked, "{source}: {examination:?}");
    certificate
}

#[test]
fn domains_with_more_members_than_positions_are_settled_and_checked() {
    for truth in [
        "count(w in words(0..1, 80) where forall i in 1..79: w[i] <= w[i+1]) = 81",
        "count(p in perms(25) where p[1] < p[2]) = 25! / 2",
        "count(S in subsets(1..100) where 3 in S and 5 not in S) = 2^98",
        "count(S in subsets(1..70, 35) where 1 in S and 2 not in S) = binomial(68, 34)",
        "first(p for p in perms(22) where p[1] = 22) = [22] ++ list(1..21)",
        "[w for w in words(0..1, 70) where sum(w) = 70] = [[1 for i in 1..70]]",
        "min(sum(abs(p[i] - i) for i in 1..21) for p in perms(21) where p[1] = 2) = 2",
    ] {
        assert_eq!(
            checked(&format!("claim c: {truth}")).verdict,
            Decision::Proved,
            "{truth}"
        );
    }
    let cases = |source: &str| checked(source).cases.unwrap().to_string();
    let progression = "exists d in 1..4, a in 1..9-2d: w[a] = w[a+d] = w[a+2d]";
    assert_eq!(
        cases(&format!("claim c: forall w in words(0..1, 70): {progression}")),
        (1u128 << 70).to_string()
    );
    assert_eq!(
        cases(&format!(
            "claim c: forall w in words(0..1, 70) where w[2] = 0: {progression}"
        )),
        (1u128 << 69).to_string()
    );
    assert_eq!(
        cases("claim c: forall w in words(0..1, 70): w[2] = 0"),
        ((1u128 << 68) + 1).to_string()
    );
}

/// Each of these is long enough to be pruned by both the search and the checker.
fn are_proved(truths: &[&str]) {
    for truth in truths {
        let source = format!("{}claim c: {truth}", prefixes::PRELUDE);
        assert_eq!(checked(&source).verdict, Decision::Proved, "{truth}");
    }
}

#[test]
fn a_domain_is_equal_to_the_list_of_its_members_wherever_it_stands() {
    are_proved(&[
        "count(p in perms(7) where sort(p) = 1..7 = sort(reverse(p))) = 7!",
        "count(p in perms(7) where p[1..3] = 1..3 in [p[1..3], [3]]) = 4!",
        "count(p in perms(9) where partitions(p[1]) = [[1, 1], [2]]) = 8!",
        "count(p in perms(9) where first_few(p[1]) = [1, 2, 3]) = 8!",
    ]);
}

#[test]
fn numbers_that_outgrow_a_circuit_leave_nothing_in_it() {
    are_proved(&[
        "count(p in perms(9), i in [1] where -p[1] * 2^57 < p[2] * 2^57) = 9!",
        "not forall p in perms(9), i in [1]: p[1] = 1 or p[1] * 2^57 <= -p[2] * 2^57",
        "count(c in compositions(18) where let y = (c[1] - 9) * 2^57: y < 0 and abs(y) > 5) = 2^17 - 2^9",
    ]);
}

#[test]
fn a_list_of_any_length_is_equal_to_itself_backwards_too() {
    are_proved(&[
        "count(c in compositions(18) where reverse(c) = reverse(c)) = 2^17",
        "count(c in subsets(1..17) where reverse(list(c)) = reverse(sort(c))) = 2^17",
    ]);
}

#[test]
fn binders_that_follow_one_another_are_pruned_together() {
    for truth in [
        // By the type of p: how many have it, times the order of a centraliser.
        "count(p in perms(9), q in perms(9) where p[1..4] = 1..4 and forall i in 1..9: p[q[i]] = q[p[i]]) = 9! + 10 * 2 * 7!
            + 15 * 8 * 5! + 20 * 3 * 6! + 20 * 6 * 4! + 30 * 4 * 5! + 24 * 5 * 4!",
        "count(A, B in subsets(1..20) where len(A) <= 2 and is_subset(B, A)) = 1 + 20 * 2 + 190 * 4",
        "count(u, v, w in words(0..1, 20) where u[1] = 0 and u[2..20] = u[1..19] and v = u) = 2^20",
        "not exists A, B in subsets(1..30, 4): max(A) < 6 and max(B) < 8 and intersection(A, B) = {}",
    ] {
        assert_eq!(certify(&format!("claim c: {truth}")).verdict, Decision::Proved, "{truth}");
    }
}

#[test]
fn avoiders_are_pruned() {
    // Entries that move at most one place are fixed points and neighbours exchanged, which make no 321.
    let source = "claim c: count(p in avoiders(24, [[3, 2, 1]]) where forall i in 1..24: abs(p[i] - i) <= 1) = 75025";
    assert_eq!(certify(source).verdict, Decision::Proved);
}

#[test]
fn a_recursion_that_starts_far_ahead_is_right() {
    for definition in [
        "def q(n) = if n <= 2 then 1 else q(n - q(n-1)) + q(n - q(n-2))",
        "def r(0) = [1]  def r(n) = [(r(n-1)[1] + n) mod 7, n]  def q(n) = r(n)[1]",
        "def r(n) = if n < 2 then -2^63 else min(r(n-1), r(n-2))  def q(n) = r(n) mod 7",
        "def q(n) = if n < 2 then 1 else if n = 20000 then 1 / 0 else (q(n-1) + q(n-2)) mod 7",
        "def q(n) = if n < 29000 then q(n + 1) + q(n + 1) else q(n - 1) + q(n - 1)",
        "def r(w) = if len(w) < 2 then 1 else (r(w[2..len(w)]) + w[1] * r(w[3..len(w)])) mod 1009
         def q(n) = r([(n * i) mod 11 for i in 1..60])",
    ] {
        let program = program(&format!(
            "{definition}\ntable c for z in 1..1: \"v\" = sum(n * q(n) for n in 30000..30100)"
        ));
        let ways = [
            (Search::Plain, Handover::WhenLarge),
            (Search::Engines, Handover::AtOnce),
        ];
        let [expected, found] = ways
            .map(|(search, handover)| summary(&on_large_stack(|| decide(&verifier(search, handover, 2), &program))));
        assert_eq!(found, expected, "{definition}");
    }
}

#[test]
fn a_long_loop_inside_compiled_code_is_pruned_too() {
    let source = "claim c: sum(count(p in perms(n) where forall i in 1..n: abs(p[i] - i) <= 1) for k in 1..70, n in [3 + 12 * (k div 70)])
        = 69 * 3 + 987";
    assert_eq!(certify(source).verdict, Decision::Proved);
}

#[test]
fn work_that_lies_in_a_corner_is_cut_evenly() {
    let source = "claim c: count(p in perms(14) where p[1] = 14 and p[2] = 13 and forall i in 1..13: abs(p[i] - p[i+1]) < 5) > 0";
    let [Exhibit::Loop { finding, .. }] = &certify(source).answers[..] else {
        panic!("it has one loop")
    };
    let [Piece::Recount(LoopRecount::Intervals { cases, .. })] = &finding.evidence[..] else {
        panic!("{finding:?}")
    };
    let cases: Vec<u64> = cases.iter().map(|cases| cases.as_u64().unwrap()).collect();
    assert!(cases.iter().all(|&own| 4 * own < cases.iter().sum()), "{cases:?}");
}

#[test]
fn branch_and_bound_gives_the_same_certificate_on_any_threads() {
    let program = program(
        "claim c: min(max(S) for S in subsets(0..40, 7) where distinct([b - a for a, b in S where a < b])) = 25",
    );
    let texts = [1, 2, 3, 4].map(|threads| {
        let outcome = on_large_stack(|| decide(&verifier(Search::Engines, Handover::WhenLarge, threads), &program));
        outcome.certificate().unwrap().to_text()
    });
    assert!(
        texts[0].contains("{0, 1, 4, 10, 18, 23, 25}") && texts.iter().all(|text| *text == texts[0]),
        "{texts:?}"
    );
}

#[test]
fn the_checker_counts_the_cases_that_it_passes_over_and_meets_a_premise_itself() {
    for (claim, cases) in [
        ("w in words(0..1, 40), i in 1..3: w[i] < 2", 3u64 << 40),
        ("w in words(0..1, 40): w[1] = 1 implies w[2] < 2", 1 << 40),
    ] {
        let certificate = super::certify_by_enumerating(&format!("claim c: forall {claim}"));
        assert_eq!(certificate.cases, Some(cases.into()));
        assert_eq!(super::examine(&certificate, 0).status, Status::Checked, "{claim}");
    }
}
