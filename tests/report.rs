//! `everycase report`. What needs a browser is in `.ci/browser`.

#![cfg(feature = "search")]

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

fn everycase(folder: &TempDir, arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_everycase"))
        .current_dir(folder)
        .args(arguments.split(' '))
        .output()
        .unwrap()
}

fn verified(claims: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("note.claims"), claims).unwrap();
    everycase(&folder, "verify note.claims");
    folder
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

fn article<'a>(page: &'a str, id: &str) -> &'a str {
    page.split_once(&format!("id=\"claim-{id}\""))
        .unwrap()
        .1
        .split_once("</article>")
        .unwrap()
        .0
}

#[test]
fn pictures_show_what_the_certificates_hold() {
    let folder = verified(include_str!("data/pictures.claims"));
    assert!(everycase(&folder, "report --pictures svg").status.success());
    let tree = read(&folder, "svg/twelve.tree.svg");
    for answer in (1..=12).flat_map(|coin| ["L", "H"].map(|kind| format!(">coin {coin}, {kind}<"))) {
        assert_eq!(tree.matches(&answer).count(), 1, "{answer}");
    }
    let page = read(&folder, "results/report.html");
    for (id, kind, caption) in [
        ("seed", "infection", "on grid(5, 5): 25 of 25 cells are infected after"),
        (
            "chain",
            "permutation",
            "(solid, length 3) and a longest decreasing one (dashed, length 3)",
        ),
        ("slide", "trace", "The counterexample s, in 4 moves"),
        (
            "layers",
            "layers",
            "181,440 within distance 31. The largest layer has 24,047, at distance 24",
        ),
    ] {
        let picture = read(&folder, &format!("svg/{id}.{kind}.svg"));
        assert!(
            picture.contains(caption) && article(&page, id).contains(&picture),
            "{picture:.400}"
        );
    }
    assert!(!article(&page, "markup").contains("<script") && !page.contains("<img"));
    assert!(article(&page, "squares").contains("<td class=\"number\">9</td>"));
}

#[test]
fn a_sentence_says_no_more_than_its_verdict() {
    let claims = [
        (
            "upto 8: forall n >= 5: n! > 2^n",
            "The statement, made for n ≥ 5, was verified for all n ≤ 8 (4 cases) with @.",
        ),
        (
            ": forall n in 1..1000: n > 0",
            "The statement was verified exhaustively (1,000 cases) with @.",
        ),
        (
            ": forall n >= 0: is_prime(n^2 + n + 41)",
            "The statement fails at n = 40, a counterexample found with @.",
        ),
        (": 1 = 2", "The statement was found to be false with @."),
        (
            "upto 3: forall n >= 0: n! < 0 implies false",
            "The statement remains untested: no case with n ≤ 3 that meets its hypothesis was found with @.",
        ),
        (
            ": is_prime(2^127 - 1)",
            "The statement was verified by computation with @, assuming that 1 probable prime is prime.",
        ),
        (
            "upto 9: forall n >= 0: sum(2i for i in 0..n) = n(n+1)",
            "The statement was proved for all n ≥ 0, from a bound",
        ),
    ];
    let text: String = claims
        .iter()
        .enumerate()
        .map(|(id, (claim, _))| format!("claim c{id} {claim}\n"))
        .collect();
    let folder = verified(&(text + "claim broken: 1 / 0 = 1"));
    assert_eq!(everycase(&folder, "report").status.code(), Some(2));
    let page = read(&folder, "results/report.html");
    for (id, (_, sentence)) in claims.iter().enumerate() {
        let found = article(&page, &format!("c{id}"))
            .split_once("class=\"sentence\">")
            .unwrap()
            .1;
        assert!(
            found.starts_with(&sentence.replace('@', concat!("everycase ", env!("CARGO_PKG_VERSION")))),
            "{found}"
        );
    }
    assert!(article(&page, "broken").contains("nothing is claimed"));
}

#[test]
fn a_rejected_certificate_shows_nothing() {
    let folder = verified("claim forged upto 30: forall n >= 0: is_prime(n^2 + n + 41)");
    let forged = read(&folder, "results/certificates/forged.json")
        .replace("\"30\"", "\"50\"")
        .replace("\"31\"", "\"51\"");
    fs::write(folder.path().join("results/certificates/forged.json"), forged).unwrap();
    fs::write(folder.path().join("results/certificates/torn.json"), "{").unwrap();
    assert_eq!(everycase(&folder, "report").status.code(), Some(1));
    let page = read(&folder, "results/report.html");
    for id in ["forged", "torn"] {
        let article = article(&page, id);
        assert!(
            article.contains("data-verdict=\"rejected\"") && !article.contains("verified"),
            "{article}"
        );
    }
    assert_eq!(everycase(&folder, "report --only absent").status.code(), Some(2));
    assert_eq!(everycase(&folder, "report absent").status.code(), Some(2));
}

#[test]
fn the_errata_give_place_counterexample_and_repair() {
    let folder = verified(
        r#"# "Sums, again" (Euler, 1772): a first draft.

# edge: 0! is 1.
claim grows "Lemma 2: n! < (n+1)!" upto 9 expect refuted: forall n >= 0: n! < (n+1)!
claim grows-corrected "Lemma 2, for n ≥ 1" upto 9: forall n >= 1: n! < (n+1)!"#,
    );
    let page = String::from_utf8(everycase(&folder, "report --markdown --claims note.claims").stdout).unwrap();
    for line in [
        "| \"Sums, again\" (Euler, 1772) | 0 | 1 | 1 | 0 | 0 | 2 | 0 | 0 | 0 |",
        "| Lemma 2: n! &lt; (n+1)!<br>[grows](certificates/grows.json)<br>`note.claims:4` | `n = 0`<br>edge: 0! is 1. | \
         Lemma 2, for n ≥ 1<br>[grows-corrected](certificates/grows-corrected.json): holds, 1 ≤ n ≤ 9 |",
    ] {
        assert!(page.lines().any(|found| found == line), "{page}");
    }
}
