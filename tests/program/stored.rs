//! What users stored with a release opens in every later one. These fixtures are never regenerated.

use crate::interruptions::chunks_done;
use crate::{Desk, Ran, repository};

#[test]
fn format_1_certificates_are_checked() {
    let checker = std::process::Command::new(env!("CARGO_BIN_EXE_everycase-check"))
        .args(["--json", "--strict"])
        .arg(repository("tests/fixtures/format-1"))
        .output();
    assert_eq!(Ran::from(checker.unwrap()).exits(0).lines().len(), 8);
}

#[test]
fn a_format_1_checkpoint_is_carried_on() {
    let desk = Desk::with("claim c: count(p in perms(15) where lis(p) = 4) > 0");
    for entry in std::fs::read_dir(repository("tests/fixtures/format-1/checkpoints")).unwrap().flatten() {
        desk.write(
            &format!("results/checkpoints/{}", entry.file_name().display()),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    let ran = desk.run("verify c.claims --time 1s --threads 1").exits(3);
    assert!(chunks_done(&ran) > 1500 && !ran.err.contains("damaged"), "{}{}", ran.out, ran.err);
}
