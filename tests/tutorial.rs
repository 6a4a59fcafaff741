//! Follows the tutorial and the README in an empty folder, and compares what happens with what the page shows.

#![cfg(feature = "search")]

use std::fs;
use std::path::Path;
use std::process::Command;

/// A line without its alignment, or the timing that may end it: `; 0.2 s`, `146 ms`, `over 3 ms`.
fn timeless(line: &str) -> String {
    let mut words: Vec<_> = line.split_whitespace().collect();
    if matches!(words[..], [.., figure, "ms" | "s" | "min" | "h"] if figure.parse::<f64>().is_ok()) {
        words.truncate(words.len() - 2);
    }
    words
        .join(" ")
        .trim_end_matches(" over")
        .trim_end_matches(';')
        .to_owned()
}

/// A line `...` of the page stands for any number of printed lines.
fn agree(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        (["...", rest @ ..], _) => (0..=printed.len()).any(|skipped| agree(rest, &printed[skipped..])),
        ([a, shown @ ..], [b, printed @ ..]) => timeless(a) == timeless(b) && agree(shown, printed),
        _ => shown.is_empty() && printed.is_empty(),
    }
}

/// Runs a console block, and returns how many commands it has. Each must succeed, unless `echo $?` follows it.
fn replay(block: &str, folder: &Path) -> usize {
    let block = format!("\n{block}");
    let steps: Vec<_> = block.split("\n$ ").skip(1).collect();
    let mut status = 0;
    for step in &steps {
        let lines: Vec<_> = step.lines().collect();
        let command = lines[0];
        let shown = &lines[1..];
        let words = shlex::split(command).expect("the quotes are balanced");
        let printed = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["echo", "$?"] => std::mem::take(&mut status).to_string(),
            _ if status != 0 => break,
            ["cat", file] => fs::read_to_string(folder.join(file)).expect(command),
            ["everycase", ref arguments @ ..] => {
                let run = Command::new(env!("CARGO_BIN_EXE_everycase"))
                    .args(arguments)
                    .current_dir(folder)
                    .output();
                let output = run.expect("the binary starts");
                status = output.status.code().expect("no signal ends it");
                String::from_utf8(output.stdout).expect("the output is UTF-8")
            }
            _ => panic!("the test cannot run `{command}`"),
        };
        assert!(
            agree(shown, &printed.lines().collect::<Vec<_>>()),
            "the page shows\n$ {step}\nbut got\n{printed}"
        );
    }
    assert_eq!(status, 0, "a command failed in{block}");
    steps.len()
}

fn follow(page: &str) {
    let folder = tempfile::tempdir().unwrap();
    let mut commands = 0;
    for fenced in page.split("```").skip(1).step_by(2) {
        match fenced.split_once('\n').expect("a block has lines") {
            ("claims", text) => {
                let name = text
                    .lines()
                    .next()
                    .and_then(|line| line.strip_prefix("# "))
                    .expect("a file is named");
                fs::write(folder.path().join(name), text).unwrap();
            }
            ("console", block) => commands += replay(block, folder.path()),
            (kind, _) => panic!("a block of the kind `{kind}` would go untested"),
        }
    }
    assert_eq!(commands, page.lines().filter(|line| line.starts_with("$ ")).count());
}

#[test]
fn the_tutorial_shows_what_happens() {
    follow(include_str!("../docs/tutorial.md"));
}

#[test]
fn the_first_screen_of_the_readme_shows_what_happens() {
    follow(include_str!("../README.md").split("\n## ").next().unwrap());
}

#[test]
fn only_timings_and_elided_lines_are_ignored() {
    assert!(agree(
        &["8 cases", "...", "9 none 14 ms"],
        &["8 cases; 0.2 s", "left out", " 9  none  over 1.5 s"]
    ));
    assert!(!agree(&["8 cases"], &["9 cases"]));
    assert!(!agree(&["8 cases"], &["8 cases", "more"]));
    assert!(!agree(&["...", "last"], &["other"]));
}
