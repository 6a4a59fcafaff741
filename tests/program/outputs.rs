//! No file that everycase did not write is replaced, and none of its own is cut short.

use crate::Desk;

const SQUARES: &str = "table note upto 4 for n >= 1: \"square\" = n^2";

impl Desk {
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}

#[test]
fn a_table_does_not_replace_the_paper() {
    let desk = Desk::with(SQUARES);
    for (name, flags) in [
        ("note.tex", "--format md,tex --into ."),
        ("note.txt", "--format bfile --into ."),
        ("note.csv", "--format csv --into ."),
        ("paper.md", "--output paper.md"),
    ] {
        desk.write(name, "my own words\n");
        desk.run(&format!("table c.claims {flags}"))
            .exits(2)
            .says(name)
            .says("did not write it");
        assert!(
            desk.read(name) == "my own words\n" && !desk.path("note.md").exists(),
            "{flags}"
        );
    }
}

#[test]
fn a_table_does_not_replace_a_file_that_the_claims_read() {
    let desk = Desk::with(SQUARES);
    desk.run("table c.claims --format bfile --into .").exits(0);
    let terms = desk.read("note.txt");
    let cubes = SQUARES.replace("n^2", "n^3");
    desk.write(
        "c.claims",
        format!("{cubes} claim c: forall n in 1..4: bfile(\"note.txt\", n) = n^3"),
    );
    desk.run("table c.claims --only note --format bfile --into .")
        .exits(2)
        .says("the claims read it");
    desk.run("table c.claims --output c.claims")
        .exits(2)
        .says("the claims read it");
    assert_eq!(desk.read("note.txt"), terms);
    desk.run("verify c.claims").exits(1);
}

#[test]
fn a_table_replaces_its_own_earlier_output_unless_that_was_edited() {
    let desk = Desk::with(SQUARES);
    let write = |flags: &str| desk.run(&format!("table c.claims --format tex --into . {flags}"));
    write("").exits(0);
    // As in a fresh clone, where only the certificate, or not even that, tells whose the file is.
    write("--upto 5 --out other").exits(0);
    std::fs::remove_file(desk.path("other/.outputs")).unwrap();
    desk.write("c.claims", SQUARES.replace("n^2", "n^3"));
    write("--out other").exits(0);
    write("").exits(0);
    desk.write("c.claims", SQUARES.replace("n^2", "n^4").replace("square", "fourth"));
    write("").exits(0);
    let edited = desk.read("note.tex").replace("256", "\\textbf{256}");
    desk.write("note.tex", &edited);
    write("--upto 9").exits(2).says("did not write it as it stands");
    assert!(edited.contains("textbf") && desk.read("note.tex") == edited);
}

#[test]
fn a_table_with_no_bound_never_shrinks() {
    let desk = Desk::with("table t for n >= 1: \"x\" = count(p in perms(n) where lis(p) = 3)");
    desk.run("table c.claims --into . --upto 10").exits(0);
    let rows = desk.read("t.md");
    desk.run("table c.claims --into . --plain --time 200ms")
        .exits(0)
        .says("an earlier certificate says more");
    desk.run("table c.claims --into . --plain --time 200ms --out other")
        .exits(0)
        .says("t.md has more rows");
    assert_eq!(desk.run("table c.claims --plain --time 200ms").exits(0).out, rows);
    assert_eq!(desk.read("t.md"), rows);
}

#[test]
fn an_error_leaves_the_table_s_file_whole() {
    let desk = Desk::with(SQUARES);
    desk.run("table c.claims --output t.md").exits(0);
    let rows = desk.read("t.md");
    for broken in ["1 / (n - 3)", "n +"] {
        desk.write("c.claims", SQUARES.replace("n^2", broken));
        desk.run("table c.claims --output t.md").exits(2);
        assert_eq!(desk.read("t.md"), rows);
    }
}

#[test]
fn every_run_adds_to_the_log() {
    let desk = Desk::with(&format!("claim c: true {SQUARES}"));
    desk.run("verify c.claims").exits(0);
    let first = desk.read("results/run.jsonl");
    desk.run("table c.claims").exits(0);
    let both = desk.read("results/run.jsonl");
    assert!(both.starts_with(&first) && both.lines().count() == 2);
}

#[test]
fn a_report_replaces_only_an_earlier_one_of_the_same_claims() {
    let desk = Desk::with("claim a: 1 < 2  claim b: len(layers(sliding(2, 2))) = 7");
    desk.run("verify c.claims").exits(0);
    desk.run("report").exits(0);
    let whole = desk.read("results/report.html");
    let part = desk.run("report --only a").exits(0).out;
    assert!(desk.read("results/report.html") == whole && !desk.read(part.trim()).contains("claim-b"));
    for (name, flags) in [
        ("results/report.html", ""),
        ("README.md", "--markdown --claims c.claims --output README.md"),
        ("b.layers.svg", "--pictures . --output page.html"),
    ] {
        desk.write(name, "mine");
        desk.run(&format!("report {flags}")).exits(2).says("did not write it");
        assert_eq!(desk.read(name), "mine");
    }
}

#[test]
fn rows_that_agree_do_not_make_a_b_file_ours() {
    let desk = Desk::with(SQUARES);
    let write = |flags: &str| desk.run(&format!("table c.claims --format bfile {flags}"));
    desk.write("note.txt", "1 1\n2 4\n");
    write("--into .").exits(2).says("did not write it");
    let published = "1 1\n2 4\n3 9\n4 16\n";
    desk.write("note.txt", published);
    write("--into .").exits(0);
    write("--into ours").exits(0);
    desk.write("c.claims", SQUARES.replace("n^2", "n^3"));
    write("--into .").exits(2).says("did not write it");
    write("--into ours").exits(0);
    assert!(desk.read("note.txt") == published && desk.read("ours/note.txt").ends_with("4 64\n"));
}

#[cfg(unix)]
#[test]
fn only_an_ordinary_file_is_written_and_it_keeps_its_permissions() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt};
    let desk = Desk::with(SQUARES);
    assert!(
        std::process::Command::new("mkfifo")
            .arg(desk.path("pipe"))
            .status()
            .unwrap()
            .success()
    );
    desk.run("table c.claims --output pipe")
        .exits(2)
        .says("not an ordinary file");
    assert!(desk.path("pipe").metadata().unwrap().file_type().is_fifo());
    desk.run("table c.claims --output t.md").exits(0);
    std::fs::set_permissions(desk.path("t.md"), PermissionsExt::from_mode(0o600)).unwrap();
    desk.run("table c.claims --output t.md --upto 5").exits(0);
    assert!(desk.read("t.md").contains("25"));
    assert_eq!(
        desk.path("t.md").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_report_that_was_edited_is_not_replaced() {
    let desk = Desk::with("claim a: 1 < 2");
    desk.run("verify c.claims").exits(0);
    desk.run("report").exits(0);
    std::fs::remove_file(desk.path("results/.outputs")).unwrap();
    desk.write("c.claims", "claim a: 1 < 3");
    desk.run("verify c.claims").exits(0);
    desk.run("report").exits(0);
    let edited = desk
        .read("results/report.html")
        .replace("</body>", "<p>My notes</p></body>");
    desk.write("results/report.html", &edited);
    desk.run("report").exits(2).says("did not write it as it stands");
    assert_eq!(desk.read("results/report.html"), edited);
}
