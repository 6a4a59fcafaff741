//! Verdicts, flags, output and exit statuses.

use serde_json::json;

use crate::Desk;

#[test]
fn the_json_line_is_as_documented() {
    let desk = Desk::with("claim euler expect refuted: forall n >= 0: is_prime(n^2 + n + 41)");
    let line =
        r#"{"id":"euler","verdict":"refuted","expected":true,"upto":null,"cases":"41","counterexample":{"n":"40"}}"#;
    assert_eq!(desk.run("verify c.claims --json").exits(0).out.trim(), line);
}

#[test]
fn each_verdict_has_its_exit_status_and_the_worst_wins() {
    let desk = Desk::with(
        "claim proved: forall n in 1..9: n < 10
         claim holds upto 5: forall n >= 1: n < 10
         claim refuted: forall n in 1..9: n < 5
         claim vacuous.a: forall n in 1..0: false
         claim vacuous.b: forall n in 1..9: let m = n: forall k in 1..m: k > 9 implies false
         claim error: forall n in 1..9: 1 / (n - 3) < 5
         claim undecided: forall n in 1..10^18: isqrt(n) > 0",
    );
    for (id, status) in [
        ("proved", 0),
        ("holds", 0),
        ("refuted", 1),
        ("vacuous.", 1),
        ("error", 2),
        ("undecided", 3),
    ] {
        let lines = desk
            .run(&format!("verify c.claims --json --time 1s --only {id}"))
            .exits(status)
            .lines();
        assert!(
            lines.iter().all(|line| line["verdict"] == id.trim_end_matches('.')),
            "{lines:?}"
        );
    }
    desk.run("verify c.claims --time 1s")
        .exits(2)
        .says("c.claims:6:41")
        .says("in the case n = 3");
    desk.run("verify c.claims --time 1s --only refuted --only undecided")
        .exits(1);
    desk.run("verify c.claims --only holds --upto 20")
        .exits(1)
        .says("n = 10");
    desk.run("verify c.claims --only hold")
        .exits(2)
        .says("did you mean `holds`");
}

#[test]
fn certificates_do_not_depend_on_threads_or_other_claims() {
    let desk = Desk::with(
        "def big = count(p in perms(9) where lis(p) = 3)
         claim a upto 300: forall n >= 1: weighings(n, [\"LR\"]) < 8 and big > 0
         claim b: forall n in 1..10^6: n != 700001 and 1 / (n - 700002) < 9
         claim c: max(lds(p) + descents(p) for p in perms(9)) = 17 and len(filling(grid(6, 6), 6)) = 23140
         claim d: forall s in reachable(sliding(3, 3)): s.tiles != [0, 8, 7, 6, 5, 4, 3, 2, 1]",
    );
    desk.run("verify c.claims --threads 1 --out one").exits(1);
    desk.run("verify c.claims --threads 2 --out two").exits(1);
    "dcba"
        .chars()
        .for_each(|id| drop(desk.run(&format!("verify c.claims --threads 3 --out three --only {id}"))));
    assert_eq!(desk.certificates("one").len(), 4);
    assert!(
        desk.certificates("one") == desk.certificates("two") && desk.certificates("one") == desk.certificates("three")
    );
    desk.run("check one").exits(0);
}

#[test]
fn a_claim_that_runs_out_of_time_holds_only_if_it_had_no_bound() {
    let desk = Desk::with("claim c: forall n >= 1, p in perms(n): lis(p) * lds(p) >= n");
    let upto = desk.run("verify c.claims --json --time 1s").exits(0).lines()[0]["upto"]
        .as_str()
        .unwrap()
        .to_string();
    let certificate = desk.certificates("results");
    desk.run(&format!("verify c.claims --upto {upto} --out bounded"))
        .exits(0);
    assert_eq!(desk.certificates("bounded"), certificate);
    desk.run("verify c.claims --upto 30 --time 300ms")
        .exits(3)
        .says("out of time; true for n <=");
    assert_eq!(desk.certificates("results"), certificate);
}

#[test]
fn push_goes_past_each_bound() {
    let desk =
        Desk::with("claim a upto 3: forall n >= 1: n^2 >= n  claim b upto 3: forall n >= 1: n < 5000  claim c: 1 < 2");
    let lines = desk.run("verify c.claims --json --push --time 2s").exits(1).lines();
    assert!(lines[0]["upto"].as_str().unwrap().parse::<u64>().unwrap() > 3);
    assert_eq!(
        (&lines[1]["counterexample"]["n"], &lines[2]["verdict"]),
        (&json!("5000"), &json!("proved"))
    );
}

#[test]
fn a_failure_is_explained() {
    let desk = Desk::with("claim c: forall n in 1..9: n > 0 and (forall k in 1..n: k * n < 40) and n < 99");
    desk.run("verify c.claims")
        .exits(1)
        .says("counterexample n = 7")
        .says("counterexample: k = 6")
        .says("k * n = 42");
    let ran = desk
        .run("eval 'max(n * (10 - n) for n in 1..9)'")
        .exits(0)
        .says("witness: n = 5");
    assert_eq!(ran.out, "25\n");
    desk.write("s.claims", "system m() { var x: 0..2 = 0 move up do x := x + 1 }");
    desk.run("eval 'layers(m())' --with s.claims")
        .exits(2)
        .says("outside its declared type 0..2")
        .says("after the moves up, up");
}

#[test]
fn plan_reads_the_claim_back_and_forecasts_each_n() {
    let desk = Desk::with(
        "claim c upto 14: forall n >= 12, p in perms(n): lis(p) > 1 or lds(p) > 2 and n > 0  claim d: layers(sliding(4, 4)) != []",
    );
    let lines = desk.run("plan c.claims --json").exits(0).lines();
    assert_eq!(
        lines[0]["statement"],
        "(forall n >= 12, p in perms(n): ((lis(p) > 1) or ((lds(p) > 2) and (n > 0))))"
    );
    assert_eq!(
        (&lines[0]["compiled"], &lines[0]["rows"][0]["cases"]),
        (&json!(true), &json!("479001600"))
    );
    assert!(lines[1]["rows"][0]["disk"].as_str().unwrap().parse::<f64>().unwrap() > 7e11);
}

#[test]
fn a_file_as_people_save_it_gives_the_same_certificate() {
    let clean = "use \"é f/lib.claims\"\n# Squares\nclaim c \"Squares\" upto 3:\n  forall n >= 1: square(n) = bfile(\"b.txt\", n)\n";
    let desk = Desk::with(clean);
    desk.write("é f/lib.claims", "def square(n) = n^2");
    desk.write("b.txt", "1 1\n2 4\n3 9\n4 -16\n");
    desk.run("verify c.claims --out clean").exits(0);
    desk.write(
        "c.claims",
        format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n")),
    );
    desk.write("b.txt", "\u{feff}# squares\r\n\r\n0\t0\r\n1  1\r\n 2\u{a0}4 \r\n3 9");
    desk.run("verify c.claims --out saved").exits(0);
    assert_eq!(desk.certificates("clean"), desk.certificates("saved"));
    desk.write("b.txt", "1 1\n2 four\n");
    desk.run("check saved").exits(0);
    desk.run("verify c.claims").exits(2).says("b.txt:2:1");
    desk.write("c.claims", b"claim c \"caf\xe9\": true");
    desk.run("verify c.claims").exits(2).says("not UTF-8");
    desk.write("c.claims", b"claim c: true # caf\xe9");
    desk.run("verify c.claims").exits(0);
    desk.write("c.claims", "claim c “Squares”: true");
    desk.run("verify c.claims").exits(2).says("curly quote");
}

#[test]
fn bad_files_are_refused_before_any_search() {
    for (claims, cause) in [
        ("claim a: true claim a: true", "already taken"),
        ("def f(n) = 1 def f(0) = 2 claim a: true", "never reached"),
        ("def unused(n) = lenn(n) claim a: true", "did you mean `len`"),
        ("claim a: true claim b: 1 + 1", "needs a boolean"),
        ("def k(n) = n claim a: forall k in 1..2: k(5) = 5", "two readings"),
        ("claim a: forall n in 1..2, m >= 1: true", "may be open"),
        ("use \"c.claims\" claim a: true", "uses itself"),
        ("use \"gone.claims\" claim a: true", "cannot read gone.claims"),
        ("def f(n) = n", "no claim or table"),
    ] {
        let desk = Desk::with(claims);
        desk.run("verify c.claims").exits(2).says(cause);
        assert!(desk.certificates("results").is_empty());
    }
}

#[test]
fn a_name_hides_a_built_in_only_in_its_own_file() {
    let desk = Desk::with("use \"lib.claims\" def len(x) = 7 claim a: len([1]) = 7 claim b: size([1]) = 1");
    desk.write("lib.claims", "def size(x) = len(x)");
    desk.run("verify c.claims").exits(0);
    desk.run("check").exits(0);
    desk.run("eval 'len([1]) + size([1])' --with c.claims")
        .exits(2)
        .says("rename");
}

#[test]
fn an_open_binder_starts_at_the_least_integer_that_it_admits() {
    for (binder, first) in [
        ("n > 1/2", "1"),
        ("n > 1", "2"),
        ("n >= 1/2", "1"),
        ("n > -1/2", "0"),
        ("n >= -3/2", "-1"),
    ] {
        let lines = Desk::with(&format!("claim c: forall {binder}: n > 9"))
            .run("verify c.claims --json")
            .exits(1)
            .lines();
        assert_eq!(lines[0]["counterexample"]["n"], first, "{binder}");
    }
}

#[test]
fn a_list_of_ranges_is_a_list_of_lists_in_compiled_code_too() {
    let desk = Desk::with(
        "claim c: forall p in perms(8): let L = [1..k for k in 1..len(p)]: not (exists j in 1..2: [1, 2] in L) or p[1] < 8 or p[2] < 7",
    );
    assert_eq!(
        desk.run("verify c.claims --json").exits(1).lines()[0]["counterexample"]["p"],
        "[8, 7, 1, 2, 3, 4, 5, 6]"
    );
}

#[test]
fn a_deep_descent_needs_nothing_remembered() {
    let desk = Desk::with("def f(0) = 0 def f(n) = f(n - 1) + 1");
    assert_eq!(desk.run("eval 'f(2000000)' --with c.claims").exits(0).out, "2000000\n");
}
