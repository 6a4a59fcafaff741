//! `check --full` on a certificate that is long enough to be divided.

use std::fs;

use super::Desk;

/// A call is charged 10,000 steps and takes almost no time.
const DEAR: &str = "def zeros = [0 for i in 1..40000]  def dear(n) = n - n in zeros\n";
const LONG: &str = "claim c: forall n in 1..30000 where n mod 3 > 0: dear(n) and n^2 mod 3 = 1";

fn verified(claims: &str) -> Desk {
    let desk = Desk::with(&format!("{DEAR}{claims}"));
    desk.run("verify c.claims").exits(0);
    desk
}

fn recorded(desk: &Desk, record: &str) -> Vec<std::path::PathBuf> {
    let entries = |folder| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
    };
    entries(desk.path(record)).flat_map(entries).collect()
}

#[test]
fn shards_on_several_machines_add_up_and_a_damaged_entry_is_redone() {
    let desk = verified(LONG);
    desk.run("check --full --shard 1/3 --record here")
        .exits(3)
        .says("1 sampled")
        .says("the rest is projected to take");
    desk.run("check --full --shard 3/3 --record here")
        .exits(3)
        .says("1 sampled");
    desk.run("check --full --shard 2/3 --record there").exits(3);
    for file in recorded(&desk, "there") {
        fs::copy(
            &file,
            desk.path("here").join(file.strip_prefix(desk.path("there")).unwrap()),
        )
        .unwrap();
    }
    let before = recorded(&desk, "here").len();
    desk.run("check --full --record here")
        .exits(0)
        .says("1 checked")
        .says("is recorded in here");
    assert_eq!(recorded(&desk, "here").len(), before);

    fs::write(&recorded(&desk, "there")[0], "{").unwrap();
    desk.run("check --full --shard 1/3 --record here --fresh").exits(3);
    desk.run("check --full --record there").exits(0);
}

#[test]
fn the_record_is_of_one_certificate_and_is_not_kept_with_it() {
    let desk = verified(LONG);
    let files = |folder: &str| fs::read_dir(desk.path(folder)).unwrap().count();
    let before = [files("results"), files("results/certificates")];
    desk.run("check --full --time 0s --record record")
        .exits(3)
        .says("1 unchecked");
    desk.run("check --full --record record").exits(0);
    assert_eq!([files("results"), files("results/certificates")], before);

    let honest = fs::read_to_string(desk.path("results/certificates/c.json")).unwrap();
    for (right, wrong, rule) in [
        ("20000", "20001", "it has 20000 cases"),
        ("mod 3 = 1", "mod 3 = 1 and n != 8765", "the claim is false"),
    ] {
        desk.write("results/certificates/c.json", honest.replace(right, wrong));
        desk.run("check --full --record record").exits(1).says(rule);
    }
}

#[test]
fn the_flags_of_a_full_check_are_refused_without_it() {
    let desk = verified("claim c: 1 < 2");
    desk.run("check --time 1h").exits(2).says("--full");
    desk.run("check --full --shard 4/3").exits(2).says("I/N");
    desk.run("check --full --shard 2/3 --record record").exits(0);
    assert!(!desk.path("record").exists());
}

/// The certificate of a claim, with some of its text replaced.
fn forged(claims: &str, changes: &[(&str, &str)]) -> Desk {
    let desk = verified(claims);
    let text = fs::read_to_string(desk.path("results/certificates/c.json")).unwrap();
    let change = |text: String, (right, wrong): &(&str, &str)| text.replace(right, wrong);
    desk.write("results/certificates/c.json", changes.iter().fold(text, change));
    desk
}

#[test]
fn a_counterexample_must_be_the_first_however_late_it_comes() {
    let claim = "claim c expect refuted: forall n in 1..20000: dear(n) and n * 2 != 26000 and n * 2 != 28000";
    forged(claim, &[("13000", "14000")])
        .run("check --full --record record")
        .exits(1)
        .says("an earlier case");
}

#[test]
fn a_long_vacuous_claim_keeps_its_assumptions() {
    let desk = Desk::with(&format!(
        "{DEAR}claim c: forall n in 1..20000 where not dear(n) or (n = 6 and not is_prime(2^89 - 1)): false"
    ));
    desk.run("verify c.claims").says("vacuous");
    desk.run("check --full --record record").exits(3).says("is prime");
}

#[test]
fn an_identity_is_not_rejected_for_lack_of_steps_or_time() {
    let desk = verified(
        "def K = count(i in 1..15000 where dear(i))
         claim c: forall n >= 0: K * sum(i for i in 0..n) = K * n(n+1)/2",
    );
    desk.run("check --full --time 0s --record record")
        .exits(3)
        .says("1 unchecked");
    desk.run("check --full --record record").exits(0).says("proved");
}
