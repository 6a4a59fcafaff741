//! Claims about graphs: their counterexamples, their files and their shards.

use serde_json::json;

use super::Desk;

#[test]
fn a_counterexample_and_a_witness_are_shown_with_their_graph6() {
    let desk = Desk::with(
        "claim odd expect refuted: forall n >= 1, g in unlabelled_graphs(n): chromatic_number(g) = clique_number(g)
        claim some: let n = 4: exists g in unlabelled_graphs(n): is_isomorphic(g, complement(g)) and exists k in 1..9: k > n",
    );
    desk.run("verify c.claims")
        .exits(0)
        .says("g in graph6: DqK")
        .says("witness: g = graph(4, ")
        .says("k = 5");
    let lines = desk.run("verify c.claims --json").lines();
    assert_eq!(lines[0]["graph6"], json!({"g": "DqK"}));
    assert_eq!(
        (&lines[1]["witness"]["k"], &lines[1]["graph6"]),
        (&json!("5"), &json!({"g": "Cq"}))
    );
    desk.run("check").exits(0);
}

#[test]
fn a_counterexample_that_does_not_stand_for_its_class_is_rejected() {
    let desk = Desk::with("claim c expect refuted: forall g in unlabelled_graphs(3): len(edges(g)) != 1");
    desk.run("verify c.claims").exits(0);
    let honest = &desk.certificates("results")["c.json"];
    desk.write("results/certificates/c.json", honest.replace("{(1, 2)}", "{(1, 3)}"));
    desk.run("check").exits(1).says("outside its range");
}

#[test]
fn a_file_gives_the_same_certificate_however_it_was_saved() {
    let desk = Desk::with(r#"claim c: [len(edges(g)) for g in graph6_file("g.g6")] = [15, 4, 0]"#);
    let mut certificates = Vec::new();
    for text in [
        "IheA@GUAo\n:Fa@x^\n?\n",
        "\u{feff}>>graph6<<IheA@GUAo\r\n>>sparse6<<:Fa@x^\r\n\r\n?",
        ">>graph6<<\rIheA@GUAo \r\t:Fa@x^\r?\r\r",
    ] {
        desk.write("g.g6", text);
        desk.run("verify c.claims").exits(0).says("proved");
        certificates.push(desk.certificates("results"));
    }
    assert!(certificates.iter().all(|found| *found == certificates[0]));
}

#[test]
fn a_bad_line_is_named() {
    let desk = Desk::with(r#"claim c: len(graph6_file("g.g6")) > 0"#);
    let long = "~".repeat(100_000);
    for (bytes, cause) in [
        (
            &b"A_\r\n\r\nIheA@GU\r\n"[..],
            "line 3: a graph6 line for 10 vertices has 8 letters",
        ),
        (b"A_\nA_ A_\n", "line 2: ` ` is no letter"),
        (b"A`\n", "bits that stand for no pair"),
        (b"\xff\xfeA\0_\0\n\0", "UTF-16"),
        (b"\x1f\x8b\x08", "compressed"),
        (b"&DI?AO?\n", "digraph6"),
        (b">>planar_code<<\x03", "plantri -g"),
        (b":A?\n", "simple"),
        (b"~?@@\n", "limit of 64"),
        (long.as_bytes(), "longer than any graph"),
    ] {
        desk.write("g.g6", bytes);
        desk.run("verify c.claims").exits(2).says("g.g6").says(cause);
    }
}

#[test]
fn threads_and_shards_change_no_byte() {
    let desk = Desk::with(
        r#"claim a: tally(clique_number(g) for g in unlabelled_graphs(9))[2] = (2, 1896)
        claim b expect refuted: forall t in trees(17): diameter(t) < 12
        claim c: sum(symbol("q")^len(P) for P in posets(8)) != 0"#,
    );
    desk.run("verify c.claims --threads 1 --out one").exits(0);
    desk.run("verify c.claims --threads 3 --out three").exits(0);
    let round = |_: &u8| {
        for shard in ["1/2", "2/2"] {
            desk.run(&format!("verify c.claims --shard {shard} --out shards"))
                .exits(0);
        }
        desk.run("merge c.claims --out shards").status == 0
    };
    assert!((0..5).find(round).is_some());
    assert_eq!(desk.certificates("three"), desk.certificates("one"));
    assert_eq!(desk.certificates("shards"), desk.certificates("one"));
}

#[test]
fn a_polynomial_is_a_formula_in_latex_and_text_in_a_spreadsheet() {
    let desk = Desk::with(r#"table t for n in 1..1: "f" = 2symbol("q")^10 * symbol("t") - 1"#);
    desk.run("table c.claims --format tex")
        .exits(0)
        .says("$-1 + 2q^{10} t$");
    desk.run("table c.claims --format csv").exits(0).says("'-1 + 2q^10*t");
}

#[test]
fn a_recursion_through_long_loops_stays_within_the_stack() {
    let desk = Desk::with("claim c: partition_count(3 * 10^7) > 0");
    desk.run("verify c.claims --time 1s").exits(3);
}
