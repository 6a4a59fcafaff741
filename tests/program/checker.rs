//! The command `check`.

use crate::Desk;

fn certified() -> Desk {
    let desk = Desk::with("def two = 2  claim a.one: two > 1  claim a.two: two = 2  claim ab: is_prime(2^89 - 1)");
    desk.run("verify c.claims").exits(0);
    desk
}

#[test]
fn it_examines_what_is_selected_and_counts_each_status() {
    let desk = certified();
    for ignored in ["._a.one.json", "notes.txt", "folder.json/a"] {
        desk.write(&format!("results/certificates/{ignored}"), "{");
    }
    let all = desk
        .run("check")
        .exits(3)
        .says("2 checked, 0 sampled, 1 unchecked, 0 rejected");
    assert!(
        all.out.starts_with("checked   a.one\n") && !all.out.contains("def two"),
        "{}",
        all.out
    );
    assert!(!all.err.contains("--full"), "no effort proves a probable prime");
    desk.run("check --only a.").exits(0).says("2 checked");
    desk.run("check --only a.one --threads 1")
        .exits(0)
        .says("1 checked")
        .says("def two = 2");
    desk.run("check results/certificates/ab.json --full")
        .exits(3)
        .says("1 unchecked");
    desk.run("check --only a").exits(2).says("--only a selects nothing");
    desk.run("check results/certificates/folder.json")
        .exits(2)
        .says("there are no certificates");
    desk.write("results/certificates/torn.json", "{");
    desk.run("check").exits(1).says("1 rejected");
    let lines = desk.run("check --json").exits(1).lines();
    assert_eq!(
        Vec::from_iter(lines.iter().map(|line| &line["id"])),
        ["a.one", "a.two", "ab", "torn"]
    );
}

#[test]
fn a_file_past_the_limit_is_rejected_as_such() {
    let desk = Desk::with("");
    for (length, reason) in [(256 << 20, "malformed"), ((256 << 20) + 1, "larger than the limit")] {
        std::fs::File::create(desk.path("c.json"))
            .unwrap()
            .set_len(length)
            .unwrap();
        desk.run("check c.json").exits(1).says(reason);
    }
}
