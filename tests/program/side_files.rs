//! Evidence that lies beside a certificate.

use std::path::PathBuf;

use everycase::{Effort, Options, Status};

use super::Desk;

const ON_A_FILE: &str = r#"claim c: forall g in graph6_file("data/g.g6"): is_connected(g)"#;

fn side_files(desk: &Desk, folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(desk.path(&format!("results/{folder}/side-files")));
    entries
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

/// `other` is a sound side file with other contents.
fn is_needed_and_guarded(desk: &Desk, other: &[u8]) {
    let [file] = &side_files(desk, "certificates")[..] else {
        panic!("there is one side file")
    };
    desk.run("check --full").exits(0);
    let honest = std::fs::read(file).unwrap();
    for altered in [other, &honest[..honest.len() / 2], b"text"] {
        std::fs::write(file, altered).unwrap();
        desk.run("check").exits(1).says("cannot be used");
    }
    desk.run("verify c.claims").exits(0);
    assert_eq!(std::fs::read(file).unwrap(), honest, "a run repairs it");
    std::fs::remove_file(file).unwrap();
    desk.run("check --full").exits(3).says("unchecked").says("is missing");
}

fn side_file_of(graphs: &str) -> Vec<u8> {
    let desk = Desk::with(ON_A_FILE);
    desk.write("data/g.g6", graphs);
    desk.run("verify c.claims").exits(0);
    std::fs::read(&side_files(&desk, "certificates")[0]).unwrap()
}

#[test]
fn a_graph6_file_goes_with_its_certificate() {
    let desk = Desk::with(ON_A_FILE);
    desk.write("data/g.g6", "A_\nBw\n");
    desk.run("verify c.claims").exits(0);
    desk.run("check").exits(0).says("given the graphs of data/g.g6");
    is_needed_and_guarded(&desk, &side_file_of("A_\nBo\n"));
}

#[test]
fn long_evidence_is_kept_beside_its_certificate() {
    let desk = Desk::with("claim c: len(tally(n for n in 1..300000)) = 300000");
    desk.run("verify c.claims").exits(0);
    assert!(desk.certificates("results")["c.json"].len() < 1000);
    is_needed_and_guarded(&desk, &side_file_of("A_\n"));
}

#[test]
fn a_hash_is_never_a_path() {
    let desk = Desk::with(ON_A_FILE);
    desk.write("data/g.g6", "A_\n");
    desk.run("verify c.claims").exits(0);
    let forged = desk.certificates("results")["c.json"].replace(r#""blake3":""#, r#""blake3":"../"#);
    desk.write("results/certificates/c.json", forged);
    desk.run("check").exits(1).says("no hash");
}

#[test]
fn a_certificate_of_another_file_is_set_aside_whole_until_it_is_cleaned() {
    let desk = Desk::with(ON_A_FILE);
    desk.write("data/g.g6", "A?\n");
    desk.run("verify c.claims").exits(1);
    desk.write("data/g.g6", "A_\n");
    desk.run("verify c.claims").exits(0).says("proved").says("set aside");
    desk.run("check results/set-aside").exits(0).says("refuted");
    desk.run("clean").exits(0);
    assert_eq!(
        [
            side_files(&desk, "set-aside").len(),
            side_files(&desk, "certificates").len()
        ],
        [0, 1]
    );
    desk.run("check").exits(0);
}

#[test]
fn the_library_saves_a_certificate_with_its_side_files() {
    let desk = Desk::with(ON_A_FILE);
    desk.write("data/g.g6", "A_\n");
    let result = everycase::load(desk.path("c.claims")).unwrap()[0].verify(&Options::default());
    result.save(desk.path("c.json")).unwrap();
    assert_eq!(
        everycase::check_file(desk.path("c.json"), Effort::Bounded).status,
        Status::Checked
    );
    assert!(result.save(desk.path("c.claims")).is_err());
    assert_eq!(
        everycase::check(&result.certificate.unwrap(), Effort::Bounded).status,
        Status::Unchecked
    );
}

#[cfg(unix)]
#[test]
fn a_side_file_that_is_a_pipe_or_is_said_to_be_vast_is_refused() {
    let desk = Desk::with(ON_A_FILE);
    desk.write("data/g.g6", "A_\n");
    desk.run("verify c.claims").exits(0);
    let honest = &desk.certificates("results")["c.json"];
    desk.write(
        "results/certificates/c.json",
        honest.replace(r#""size":3"#, r#""size":3000000000000"#),
    );
    desk.run("check").exits(1).says("larger than the limit");
    desk.write("results/certificates/c.json", honest);
    let file = &side_files(&desk, "certificates")[0];
    std::fs::remove_file(file).unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(file)
            .status()
            .unwrap()
            .success()
    );
    desk.run("check").exits(1).says("not a plain file");
}
