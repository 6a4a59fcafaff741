//! Shards and a merge end as one process would.

use crate::interruptions::{SYSTEMS, WORK};
use crate::{Desk, Ran};

/// Rounds of shards, each with its merge, until that asks for no more.
fn rounds(desk: &Desk, of: u64, flags: &str) -> Ran {
    let round = |_| {
        (1..=of).for_each(|index| {
            drop(
                desk.run(&format!("verify c.claims --shard {index}/{of} {flags}"))
                    .exits(0),
            )
        });
        Some(desk.run(&format!("merge c.claims --json {flags}"))).filter(|merged| merged.status != 4)
    };
    (0..8).find_map(round).expect("eight rounds are enough")
}

#[test]
fn three_shards_and_a_merge_give_the_same_bytes() {
    let claims: String = [0, 1, 3, 6, 7, 8, 11, 13, 14]
        .iter()
        .map(|&i| WORK[i].replacen(" c", &format!(" c{i}"), 1) + "\n")
        .collect();
    let desk = Desk::with(&format!(
        "{SYSTEMS}{claims} claim late upto 10^8 expect refuted: forall n >= 1: n != 77777777"
    ));
    let whole = desk.run("verify c.claims --json --out whole").exits(0);
    let shard = |index| desk.run(&format!("verify c.claims --shard {index}/3")).exits(0);
    shard(1);
    shard(3);
    desk.run("merge c.claims").exits(2).says("missing shard 2/3");
    desk.run("verify c.claims --shard 2/3 --only late").exits(0);
    desk.run("merge c.claims").exits(2).says("shard 2/3 is foreign");
    shard(2);
    std::fs::copy(
        desk.path("results/shards/1-of-3.json"),
        desk.path("results/shards/copy.json"),
    )
    .unwrap();
    desk.run("merge c.claims").exits(2).says("shard 1/3 is repeated");
    std::fs::remove_file(desk.path("results/shards/copy.json")).unwrap();
    let mut merged = desk.run("merge c.claims --json");
    if merged.status == 4 {
        merged = rounds(&desk, 3, "");
    }
    assert_eq!(merged.exits(0).out, whole.out);
    assert_eq!(desk.certificates("results"), desk.certificates("whole"));
}

#[test]
fn what_a_shard_gives_up_ends_the_rounds() {
    let desk = Desk::with(&format!("{SYSTEMS} claim c: sum(layers(hanoi(17))) > 0"));
    desk.run("verify c.claims --shard 1/1 --memory 30MiB").exits(0);
    desk.run("merge c.claims")
        .exits(3)
        .says("out of memory: needs at least");
}

#[test]
fn fresh_shards_ignore_what_earlier_runs_saved() {
    let desk = Desk::with(WORK[0]);
    desk.run("verify c.claims --out whole").exits(0);
    // Saved work that shows if it is used: a shard's files under the names of merged ones, each with a wrong count.
    desk.run("verify c.claims --shard 1/1").exits(0);
    for file in std::fs::read_dir(desk.path("results/checkpoints")).unwrap().flatten() {
        let bytes = std::fs::read(file.path()).unwrap();
        let text = str::from_utf8(&bytes[..bytes.len() - 32])
            .unwrap()
            .replacen("\"cases\":", "\"cases\":1", 1);
        let name = file.path().to_str().unwrap().replace("shard-1-of-1", "record");
        std::fs::remove_file(file.path()).unwrap();
        for folder in ["results", "trusting"] {
            desk.write(
                &name.replace("results", folder),
                [text.as_bytes(), blake3::hash(text.as_bytes()).as_bytes()].concat(),
            );
        }
    }
    std::fs::remove_dir_all(desk.path("results/shards")).unwrap();
    rounds(&desk, 2, "--out trusting");
    assert_ne!(desk.certificates("trusting"), desk.certificates("whole"));
    rounds(&desk, 2, "--fresh").exits(0);
    assert_eq!(desk.certificates("results"), desk.certificates("whole"));
}
