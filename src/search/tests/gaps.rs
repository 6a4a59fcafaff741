//! What the checker says of the work that it could not redo.

use std::collections::BTreeSet;
use std::time::Duration;

use kernel::budget::{Budget, Halt};
use kernel::certificate::{Certificate, Decision};
use kernel::check::portions::{self, Survey};
use kernel::check::{Confirmed, Effort, MAX_CERTIFICATE_BYTES, Status, check, check_file, read};
use kernel::eval::on_large_stack;
use kernel::evidence::{Audit, Gap, Portion, Redone, shuffled};

use super::{certify, examine};

fn audit(replay: u64, recount: u64) -> Audit {
    Audit::new(
        Budget::unlimited().with_steps(replay),
        Budget::unlimited().with_steps(recount),
    )
}

/// The status and the gaps with this many steps for all but recounts, which get their least.
fn gaps(certificate: &Certificate, replay: u64) -> (Status, Vec<Gap>) {
    let audit = audit(replay, 0);
    (on_large_stack(|| check(certificate, &audit)).status, audit.gaps())
}

#[test]
fn a_share_is_never_rounded_to_all_or_nothing() {
    let certificate = certify("claim c: true");
    for (share, status, reason) in [
        (0.999_999, Status::Sampled, "redid 99.99% of it"),
        (0.25, Status::Sampled, "redid 25.00% of it"),
        (1e-9, Status::Sampled, "redid under 0.01% of it"),
        (0.0, Status::Unchecked, "could not redo it"),
    ] {
        let audit = audit(1000, 0);
        audit.note_gap("it", Redone::share(share));
        let examination = check(&certificate, &audit);
        assert_eq!(
            (examination.status, &examination.reasons[..]),
            (status, &[reason.to_string()][..])
        );
    }
}

#[test]
fn a_sample_is_fresh_and_its_share_is_what_was_finished() {
    for count in 0..40 {
        assert_eq!(BTreeSet::from_iter(shuffled(count)), (0..count).collect());
    }
    fastrand::seed(1);
    let openings: BTreeSet<Vec<u64>> = (0..400).map(|_| shuffled(7).take(2).collect()).collect();
    assert_eq!(openings.len(), 7 * 6);
    let audit = audit(0, 0);
    let mut left = 0..3;
    audit
        .sample("it", 12, |_, _| left.next().map(drop).ok_or(Halt::Steps.into()))
        .unwrap();
    assert_eq!(
        audit.gaps(),
        [Gap {
            what: "it".into(),
            redone: Redone::Share(0.25)
        }]
    );
}

#[test]
fn a_recount_gets_what_is_left_or_else_a_floor_from_the_one_budget() {
    assert_eq!(
        [0, 9_999_999, 10_000_001].map(|left| audit(1 << 30, left).allowance().steps_left()),
        [10_000_000, 10_000_000, 10_000_001]
    );
    let audit = audit(1 << 30, 0);
    let spend_all = |budget: Budget| (budget.steps_left(), budget.spend(budget.steps_left())).0;
    let floors: Vec<u64> = (0..300).map(|_| spend_all(audit.allowance())).collect();
    assert!(floors[299] > 0 && floors.iter().sum::<u64>() + audit.replay.steps_left() == 1 << 30);
}

/// A plain case of these takes between two and twenty steps, and a recount has ten million.
#[test]
fn the_share_of_a_loop_is_that_of_the_steps() {
    for (body, what) in [
        ("forall n in 1..10^8: n > 0", "the cases n in 1..100000000"),
        (
            "forall m in 1..2, n in 1..10^8 where n != 7: n > 0",
            "the cases n in 1..100000000",
        ),
        ("not exists n in 1..10^8: n < 0", "the cases n in 1..100000000"),
        ("count(n in 1..10^8 where n > 0) > 0", "the cases n in 1..100000000"),
    ] {
        let (status, gaps) = gaps(&certify(&format!("claim c: {body}")), 400_000_000);
        assert!(
            status == Status::Sampled && gaps[0].what == what && matches!(gaps[0].redone, Redone::Share(0.005..0.051)),
            "{gaps:?}"
        );
    }
}

#[test]
fn only_a_full_check_has_no_bound_on_its_steps() {
    let text = certify("claim c: forall n in 1..2000: 2^10^6 + n > 0").to_text();
    let statuses = [Effort::Bounded, Effort::Full].map(|effort| super::check(&text, effort).status);
    assert_eq!(statuses, [Status::Sampled, Status::Checked]);
}

#[test]
fn a_sample_may_miss_the_case_that_asks_a_question() {
    let certificate = certify("claim c: count(n in 1..10^8 where n = 5 and weighings(n, [\"LR\"]) = 2) = 1");
    assert_eq!(
        (certificate.answers.len(), examine(&certificate, 0).status),
        (2, Status::Sampled)
    );
}

#[test]
fn a_sample_still_counts_the_cases_where_it_can() {
    let mut certificate = certify("claim c: forall n in 1..10^7: n > 0");
    certificate.cases = Some(9_999_999.into());
    assert!(examine(&certificate, 0).reasons[0].contains("it has 10000000 cases"));
    let mut certificate = certify("claim c: forall m in 1..2: not exists n in 1..10^7 where n != 7: n < 0");
    certificate.cases = Some(3.into());
    assert!(examine(&certificate, 0).reasons[0].contains("it has 2 cases"));
}

#[test]
fn a_loop_is_sampled_only_once_a_case_is_finished() {
    let mut certificate = certify("claim c: forall n in 1..10^4: sum(i for i in 1..10) > 0");
    for (terms, status) in [("10^6", Status::Sampled), ("10^8", Status::Unchecked)] {
        certificate.source = format!("claim c: forall n in 1..10^4: sum(i for i in 1..{terms}) > 0");
        assert_eq!(gaps(&certificate, 400_000_000).0, status);
    }
}

#[test]
fn a_claim_that_outlasts_the_steps_has_the_share_of_its_finished_cases() {
    let slow = "def slow(k) = if k = 0 then sum(i for i in 1..10^5) else slow(k - 1)\n";
    for (claim, redone) in [
        (
            "c upto 8: forall n >= 1: n < 3 or slow(0) > sum(i for i in 1..2)",
            Redone::Amount("the cases with n <= 2".into()),
        ),
        (
            "c: forall n in 1..8: n < 4 or slow(0) > sum(i for i in 1..2)",
            Redone::first(3, "cases"),
        ),
        ("c: slow(0) > 0", Redone::Nothing),
    ] {
        let (_, gaps) = gaps(&certify(&format!("{slow}claim {claim}")), 20_000);
        assert!(
            gaps.iter()
                .any(|gap| gap.what.starts_with("the claim") && gap.redone == redone),
            "{claim}: {gaps:?}"
        );
    }
}

#[test]
fn the_share_of_a_system_is_that_of_the_layers_redone() {
    let source = "system tree() { var x: int = 1  move grow(i in 0..29) when x < 30^4 do x := 30x + i }
        claim c: len(layers(tree())) = 5";
    let (status, gaps) = gaps(&certify(source), 400_000_000);
    assert_eq!(
        (status, &gaps[0].redone),
        (Status::Sampled, &Redone::first(4, "layers"))
    );
}

#[test]
fn the_statement_is_read_back_with_its_range() {
    for (source, statement) in [
        ("claim c upto 3: forall n >= 1: n < 9", "holds up to 3: "),
        (
            "claim c: forall m in 1..2, n in 3..4: m + n < 6",
            "refuted at m = 2, n = 4: ",
        ),
        ("claim c: bfile(\"b.txt\", 2) = 4", "proved, given 1 terms of b.txt: "),
    ] {
        let found = examine(&certify(source), 0).statement.unwrap();
        assert!(found.starts_with(statement), "{found}");
    }
}

fn rules_with(replay: u64, certificate: &Certificate) -> String {
    let examination = on_large_stack(|| check(certificate, &audit(replay, 0)));
    assert_eq!(examination.status, Status::Rejected, "{examination:?}");
    examination.reasons.concat()
}

#[test]
fn counts_must_fit_even_if_the_cases_cannot_be_redone() {
    let open = certify("claim c upto 100000: forall n >= 1: n > 0");
    let with_cases = |certificate: &Certificate, cases: &str| Certificate {
        cases: Some(cases.parse().unwrap()),
        ..certificate.clone()
    };
    assert!(rules_with(100, &with_cases(&open, "100001")).contains("it has 100000 cases"));
    assert!(rules_with(100, &with_cases(&open, "1/2")).contains("whole number"));
    let table = certify("table c for n in 1..3000 where n > 1: \"v\" = sum(k for k in 1..n)");
    assert_eq!(gaps(&table, 50_000).0, Status::Sampled);
    assert!(rules_with(50_000, &with_cases(&table, "1")).contains("at least"));
    assert!(rules_with(50_000, &with_cases(&table, "5000")).contains("rows are not as many"));
}

#[test]
fn what_is_confirmed_is_said() {
    let refuted = certify("claim c: forall n in 1..300000 where n > 1: n < 299999");
    let whole = examine(&refuted, u64::MAX);
    assert_eq!(
        (whole.confirmed, whole.may_not_be_first),
        (Confirmed::Everything, false)
    );
    let hurried = on_large_stack(|| check(&refuted, &audit(1_000_000, 0)));
    assert_eq!(
        (hurried.confirmed, hurried.may_not_be_first),
        (Confirmed::Nothing, true)
    );
    let counted = certify("claim c: count(n in 1..3000000 where n mod 7 = 0) > 0");
    assert_eq!(examine(&counted, u64::MAX).confirmed, Confirmed::Everything);
    assert_eq!(
        on_large_stack(|| check(&counted, &audit(1_000_000, 0))).confirmed,
        Confirmed::Cases
    );
}

#[test]
fn a_claim_that_asserts_nothing_may_be_called_proved_and_is_shown_up() {
    let asserts_nothing = |body: &str| {
        let certificate = Certificate {
            verdict: Decision::Proved,
            ..certify(&format!("claim c: forall n in 1..3: {body}"))
        };
        let examination = examine(&certificate, u64::MAX);
        assert_eq!(examination.status, Status::Checked);
        examination.asserts_nothing
    };
    assert_eq!(
        ["forall k in 1..n - 3: k = 0", "forall k in 1..n - 2: k = 1"].map(asserts_nothing),
        [true, false]
    );
}

#[test]
fn a_proof_for_all_n_that_is_cut_short_is_not_rejected() {
    let certificate = certify("claim c: forall n >= 0: n * sum(k for k in 1..100000) = 5000050000n");
    let stopped = Budget::unlimited().within(Duration::ZERO);
    for audit in [audit(20_000, 0), Audit::new(stopped.clone(), stopped)] {
        assert_eq!(on_large_stack(|| check(&certificate, &audit)).status, Status::Unchecked);
    }
}

#[test]
fn portions_must_add_up_to_the_cases() {
    let honest = certify("claim c: forall n in 1..300000 where n mod 2 = 0: n > 0");
    let forged = Certificate {
        cases: Some(150_001.into()),
        ..honest.clone()
    };
    let rejection = super::in_portions(&forged).unwrap();
    assert!(rejection.reasons[0].contains("150000 cases") && rejection.statement.is_some());
    let survey = Survey::new(&honest, &Budget::unlimited()).unwrap();
    let [begun, untouched] = [true, false].map(|has_begun| survey.unfinished(has_begun, vec!["why".into()]));
    assert_eq!([begun.status, untouched.status], [Status::Sampled, Status::Unchecked]);
    assert!(begun.is_unfinished && begun.reasons == ["why"]);
}

#[test]
fn portions_pool_their_questions_and_their_premises() {
    let certificate =
        certify("claim c: forall n in 1..30000: n = 7 implies [weighings(k, [\"LR\"]) for k in 3..5] != []");
    assert_eq!(certificate.answers.len(), 3);
    assert_eq!(super::in_portions(&certificate).unwrap().status, Status::Checked);
}

#[test]
fn only_a_finished_portion_has_a_receipt_and_the_whole_needs_no_other() {
    let long = certify("claim c: forall n in 1..10^8: n > 0");
    let cut_short = portions::examine(&long, Portion::WHOLE, &Budget::unlimited().with_steps(1000));
    assert!(cut_short.is_err_and(|examination| examination.is_unfinished));

    let certificate = certify("claim c: forall n in 1..30000: n > 0");
    let receipts = [portions::examine(&certificate, Portion::WHOLE, &Budget::unlimited()).unwrap()];
    let survey = Survey::new(&certificate, &Budget::unlimited()).unwrap();
    assert_eq!(survey.add_up(receipts.iter()).unwrap().status, Status::Checked);
}

#[test]
fn gaps_past_the_twelfth_are_counted() {
    let certificate = certify("claim c: true");
    let last_reasons = [12, 14].map(|gaps| {
        let audit = audit(1000, 0);
        (0..gaps).for_each(|gap| audit.note_gap(format!("piece {gap}"), Redone::Nothing));
        let mut examination = check(&certificate, &audit);
        assert!(examination.is_unfinished);
        examination.reasons.pop().unwrap()
    });
    assert!(last_reasons[0].starts_with("could not redo") && last_reasons[1].starts_with("2 more pieces"));
}

#[test]
fn a_bounded_check_tells_what_it_has_spent() {
    let budget = Effort::Bounded.budget();
    budget.spend(250_000_000).unwrap();
    assert_eq!(Effort::Bounded.spent(&budget), "25% of its steps");
}

#[test]
fn a_certificate_is_read_up_to_the_limit() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let is_read = |length| {
        file.as_file().set_len(length).unwrap();
        read(file.path()).is_ok()
    };
    assert!(is_read(MAX_CERTIFICATE_BYTES) && !is_read(MAX_CERTIFICATE_BYTES + 1));
}

#[test]
fn a_side_file_that_there_is_no_time_to_read_is_a_gap() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/fixtures/format-2/long-answer.json"
    );
    let stopped = Budget::unlimited().within(Duration::ZERO);
    let examination = check_file(path.as_ref(), Effort::Full, &stopped);
    assert!(
        examination.reasons[0].contains("side files were not read"),
        "{examination:?}"
    );
    assert!(examination.status == Status::Unchecked && examination.is_unfinished);
}

#[test]
fn a_claims_own_cases_are_sampled_and_a_condition_leaves_them_uncounted() {
    let (status, gaps) = gaps(&certify("claim c: forall n in 1..10^6 where n != 7: n > 0"), 500_000);
    assert_eq!((status, &*gaps[0].what), (Status::Sampled, "the cases n in 1..1000000"));
}

#[test]
fn a_range_tells_its_cases_even_if_none_can_be_redone() {
    let forged = Certificate {
        source: "claim c: forall n >= 1: sum(k for k in 1..10^9) > n".into(),
        cases: Some(6.into()),
        ..certify("claim c upto 5: forall n >= 1: n > 0")
    };
    assert!(rules_with(100, &forged).contains("it has 5 cases"));
}
