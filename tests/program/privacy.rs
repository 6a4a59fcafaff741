//! What is made to be sent away carries no comments, and no paths from its author's machine.

use crate::{Desk, files};

#[test]
fn certificates_and_reports_have_no_comments_or_private_paths() {
    let desk = Desk::with("");
    let elsewhere = Desk::with("def g(n) = n");
    desk.write("b.txt", "1 5");
    elsewhere.write("b.txt", "1 1");
    let private = elsewhere.0.path().canonicalize().unwrap().display().to_string();
    desk.write(
        "c.claims",
        format!(
            "use \"{private}/c.claims\"
             def f(n) = # secret
               # secret
               len(\"#1\") + g(n)  # secret \"quoted\"
               + 0
             claim c: count(k in 1..10^6 where k <= bfile(\"{private}/b.txt\", 1)) = 1 # secret
               and f(1) = 3 and bfile(\"b.txt\", 1) = 5
             claim d expect refuted: f(1) = len(\"#\") # secret
               + 0"
        ),
    );
    let claims = desk.path("c.claims").display().to_string();
    let ran = desk.run(&format!("verify {claims}")).exits(0);
    ran.says(&format!("read {private}/b.txt, from outside"))
        .says(&format!("read {private}/c.claims, from outside"));
    desk.run("check").exits(0).says("given 1 terms of b.txt (2)");
    desk.run("report").exits(0);
    let summary = desk
        .run(&format!("report --markdown --claims {claims}"))
        .exits(0)
        .says("`c.claims:8`")
        .out;
    let page = desk.read("results/report.html");
    for text in files(&desk.path("results/certificates"))
        .values()
        .chain([&page, &summary])
    {
        assert!(
            !text.contains("secret") && !text.contains(&private) && !text.contains(&claims),
            "{text}"
        );
    }
}

#[test]
fn only_files_from_outside_are_named() {
    let desk = Desk::with("");
    desk.write("paper/c.claims", "use \"lib/l.claims\" claim c: near + far = 3");
    desk.write(
        "paper/lib/l.claims",
        "def near = bfile(\"../b.txt\", 1)  def far = bfile(\"../../far.txt\", 1)",
    );
    desk.write("paper/b.txt", "1 1");
    desk.write("far.txt", "1 2");
    let err = desk
        .run("verify paper")
        .exits(0)
        .says("far.txt, from outside the folder of paper/c.claims")
        .err;
    assert_eq!(err.matches("from outside").count(), 1);
}

#[test]
fn a_stronger_certificate_that_stays_loses_its_comments() {
    let desk = Desk::with("def f(n) = n + 1\nclaim c upto 2: forall n >= 1: f(n) > n");
    desk.run("verify c.claims --upto 4").exits(0);
    let clean = desk.read("results/certificates/c.json");
    desk.write(
        "results/certificates/c.json",
        clean.replace("n + 1", "n + # a secret\\n 1"),
    );
    desk.run("verify c.claims").exits(0).says("says more");
    assert!(!desk.read("results/certificates/c.json").contains("secret"));
    desk.run("check").exits(0).says("up to 4");
}
