//! `everycase table`, and the commands that help a newcomer.

#![cfg(feature = "search")]

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const POWERS: &str = r#"table powers "Powers" for n in -1..1: "2^n" = 2^n, "minus" = n - 10^20"#;
const MARKUP: &str = r#"table markup for word in ["=1+1", " @x", "[a](b) | <i>", "50% & $_#\\", "n² ≤ α é 中"]:
    "+sum" = [len(word)], "far" = infinity"#;

struct Paper(TempDir);

impl Paper {
    fn new(claims: &str) -> Self {
        let paper = Self(tempfile::tempdir().unwrap());
        paper.write("note.claims", claims);
        paper
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// The exit status, stdout and stderr.
    fn run(&self, arguments: &[&str]) -> (i32, String, String) {
        let run = Command::new(env!("CARGO_BIN_EXE_everycase"))
            .current_dir(&self.0)
            .args(arguments)
            .output()
            .unwrap();
        (
            run.status.code().unwrap(),
            String::from_utf8(run.stdout).unwrap(),
            String::from_utf8(run.stderr).unwrap(),
        )
    }

    fn table(&self, options: &str) -> (i32, String, String) {
        self.run(
            &["table", "note.claims"]
                .into_iter()
                .chain(options.split(' '))
                .collect::<Vec<_>>(),
        )
    }

    fn printed(&self, options: &str) -> String {
        let (status, printed, errors) = self.table(options);
        assert_eq!(status, 0, "{errors}");
        printed
    }
}

#[test]
fn each_format_holds_the_exact_values() {
    let paper = Paper::new(POWERS);
    assert_eq!(
        paper.printed("--format md --column 2^n"),
        "**Powers**\n\n| n | 2^n |\n|--:|--:|\n| -1 | 1/2 |\n| 0 | 1 |\n| 1 | 2 |\n"
    );
    assert_eq!(paper.printed("--format csv --column 2^n"), "n,2^n\n-1,1/2\n0,1\n1,2\n");
    assert_eq!(
        paper.printed("--format bfile --column minus"),
        "-1 -100000000000000000001\n0 -100000000000000000000\n1 -99999999999999999999\n"
    );
    assert_eq!(
        paper.printed("--format tex --column 2^n").split_once('\n').unwrap().1,
        r"\begin{tabular}{rr}
\toprule
n & 2\textasciicircum{}n \\
\midrule
$-1$ & 1/2 \\
0 & 1 \\
1 & 2 \\
\bottomrule
\end{tabular}
"
    );
    let (status, checked, _) = paper.run(&["check"]);
    assert!(status == 0 && checked.starts_with("checked   powers"), "{checked}");
}

#[test]
fn text_stays_text() {
    let paper = Paper::new(MARKUP);
    let expected: [(&str, &[&str]); 3] = [
        ("csv", &["word,'+sum,far\n'=1+1,[4],infinity\n' @x,"]),
        (
            "md",
            &[
                r"| \[a\](b) \| &lt;i&gt; | [12] |",
                r"| 50% &amp; \$\_\#\\ |",
                "|:--|:--|--:|",
            ],
        ),
        (
            "tex",
            &[
                r"{}[a](b) \textbar{} \textless{}i\textgreater{} & {}[12] & $\infty$ \\",
                r"50\% \& \$\_\#\textbackslash{} &",
                r"n\ensuremath{{}^{2}} \ensuremath{\leq} \ensuremath{\alpha} é \ifdefined\Umathcode 中\else [U+4E2D]\fi{}",
            ],
        ),
    ];
    for (format, parts) in expected {
        let printed = paper.printed(&format!("--format {format}"));
        parts
            .iter()
            .for_each(|part| assert!(printed.contains(part), "{part} is not in\n{printed}"));
    }
}

#[test]
fn a_stale_file_is_shown_cell_by_cell() {
    let paper = Paper::new(r#"table t for n in 1..4: "cube" = n^3"#);
    for format in ["md", "tex", "csv", "bfile"] {
        let fresh = paper.printed(&format!("--format {format}"));
        let check = format!("--format {format} --check old");
        paper.write("old", &format!("\u{feff}{}", fresh.replace('\n', "\r\n")));
        assert_eq!(paper.printed(&check), "");

        let without_a_row: Vec<&str> = fresh.lines().filter(|line| !line.contains('8')).collect();
        paper.write("old", &(without_a_row.join("\n").replace("64", "65") + "\nmore\n"));
        let (status, printed, _) = paper.table(&check);
        let found: Vec<&str> = printed.lines().map(|line| line.split_once(": ").unwrap().1).collect();
        assert_eq!((status, found.len()), (1, 3), "{printed}");
        assert!(found[0].starts_with("missing") && found[0].contains('8'), "{printed}");
        assert_eq!(
            found[1..],
            ["\"cube\" at n = 4: found 65, computed 64", "should not be there: more"]
        );
    }
}

#[test]
fn nothing_is_printed_unless_every_table_is_decided() {
    for (column, status) in [("count(p in perms(10n) where lis(p) = p[2])", 3), ("1 / (n - 2)", 2)] {
        let paper = Paper::new(&format!("{POWERS} table t for n in 1..2: \"x\" = {column}"));
        let (found, printed, errors) = paper.table("--time 200ms");
        assert_eq!((found, printed.as_str()), (status, ""), "{errors}");
    }
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    let two = format!("{POWERS} {MARKUP}");
    for (claims, options, reason) in [
        (POWERS, "--format bfile", "--column"),
        (POWERS, "--format bfile --column 2^n", "only integers"),
        (POWERS, "--column minsu", "did you mean `minus`"),
        (POWERS, "--check absent", "cannot read absent"),
        (POWERS, "--format md,tex", "--into"),
        (&two, "--format csv", "--only"),
        (r#"table t for n in [1, 3]: "x" = n"#, "--format bfile", "consecutive"),
        (
            r#"table t for n in [1]: "x" = 10^1000"#,
            "--format bfile",
            "1000 digits",
        ),
        (r#"table t for n >= 1: "x" = n"#, "--check note.claims", "needs a bound"),
        ("claim c: true", "--format md", "no table"),
    ] {
        let (status, printed, errors) = Paper::new(claims).table(options);
        assert!(
            status == 2 && printed.is_empty() && errors.contains(reason),
            "{options}: {errors}"
        );
    }
}

#[test]
fn a_written_b_file_reads_back() {
    let paper = Paper::new(r#"table a for n in 0..9: "x" = (-3)^n  table b for n in 1..2: "x" = n"#);
    assert_eq!(paper.printed("--format csv,bfile --into ."), "");
    assert_eq!(
        fs::read_to_string(paper.0.path().join("b.csv")).unwrap(),
        "n,x\n1,1\n2,2\n"
    );
    assert_eq!(
        paper.run(&["eval", r#"(bfile("a.txt", 9), bfile("b.txt", 2))"#]).1,
        "(-19683, 2)\n"
    );
}

#[test]
fn a_probable_prime_is_owned_up_to() {
    let printed = Paper::new(r#"table t for p in [127]: "prime" = is_prime(2^p - 1)"#).printed("--format md");
    assert!(
        printed.ends_with("These values assume that 1 probable prime is prime.\n"),
        "{printed}"
    );
}

#[test]
fn the_example_paper_is_up_to_date() {
    let read = |name| fs::read_to_string(Path::new(ROOT).join("examples/paper").join(name)).unwrap();
    let paper = Paper::new(&read("note.claims"));
    paper.write("seeds.tex", &read("seeds.tex"));
    assert_eq!(paper.printed("--format tex --check seeds.tex"), "");
}

#[test]
fn the_page_of_built_ins_is_up_to_date() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/builtins.md")).unwrap();
    let fresh = Paper::new("").run(&["builtins", "--markdown"]).1;
    assert!(page == fresh, "run `everycase builtins --markdown > docs/builtins.md`");
    assert!(
        !page.contains("`: <br>") && !page.contains("`:  |"),
        "an option has no explanation"
    );
}

#[test]
fn help_covers_commands_and_built_ins() {
    let paper = Paper::new("");
    assert!(paper.run(&["help", "weighings"]).1.contains("name_kind: false"));
    assert!(paper.run(&["builtins", "coins"]).1.contains("capacity(w, kinds)"));
    let (status, _, errors) = paper.run(&["help", "wieghings"]);
    assert!(status == 2 && errors.contains("did you mean `weighings`"), "{errors}");
    for command in [
        "verify",
        "eval",
        "check",
        "table",
        "report",
        "merge",
        "submit",
        "builtins",
        "completions",
    ] {
        assert!(
            paper
                .run(&["help", command])
                .1
                .contains(&format!("\n  everycase {command} ")),
            "{command}"
        );
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(paper.run(&["completions", shell]).1.contains("dry-run"), "{shell}");
    }
}

#[test]
fn the_citation_names_this_version() {
    let citation = fs::read_to_string(Path::new(ROOT).join("CITATION.cff")).unwrap();
    assert!(citation.contains(concat!("\nversion: ", env!("CARGO_PKG_VERSION"), "\n")));
}
