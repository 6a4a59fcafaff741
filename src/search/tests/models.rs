//! Generated models: packed types and fair runs against the plain rules, and orbits against the same model with numbers for its ids.

use kernel::certificate::{Certificate, Search};
use kernel::check::Status;
use kernel::eval::on_large_stack;

use super::{agree, assert_often, decide, examine, program, seeds, summary, verifier};
use crate::shared::Handover;

pub fn pick(rng: &mut fastrand::Rng, options: &[&str]) -> String {
    options[rng.usize(..options.len())].into()
}

const RICH_FIELDS: &str = r#"
  var c: one_of("red", "green", "blue") = "red"
  var cs: [one_of("red", "green", "grey"); 2] = ["red", "grey"]
  var q: [(who: 1..2, hue: one_of("red", "green", "blue")); 0..2] = []
  var qs: [[0..1; 0..2]; 2] = [[], [1]]
  var wide: {1..130} = {65}
  var post: {(1..2, one_of("red", "green", "blue"), bool)} = {}
  var sets: [{0..2}; 2] = [{}, {1}]
  var k: 1..2 = 1
  def other(j) = 3 - j
  def is_short = len(q) < 2
"#;

const RICH_GUARDS: &[&str] = &[
    "true",
    "true",
    "c != \"green\"",
    "c = cs[i]",
    "c < cs[k]",
    "\"green\" not in cs",
    "(i, c) not in q",
    "is_short",
    "qs[i] != qs[k]",
    "qs[k] = [1]",
    "64 + i not in wide",
    "len(wide) < 3",
    "wide != {65, 130}",
    "(i, c, true) in post or post = {}",
    "sets[i] != sets[k]",
    "is_subset(sets[k], {0, i})",
    "intersection(sets[1], sets[2]) = {}",
    "(forall m in q: m.who != i)",
    "(exists (j, h, _) in post: j = i or h = cs[j]) or k = 1",
    "(k, c) <= (i, \"green\")",
    "sum(wide) mod 2 = 1",
    "len(c) > 3 or i = 1",
    "q[1..len(q) - 1] = []",
];

const RICH_ACTIONS: &[&str] = &[
    "c := if i = k then \"blue\" else \"green\"",
    "c := cs[i]",
    "cs[k] := if c = \"blue\" then \"grey\" else c",
    "cs := reverse(cs)",
    "if is_short then q := q ++ [(who: i, hue: c)] else q := q[2..len(q)]",
    "if is_short then q := [(k, \"blue\")] ++ q",
    "q := [m for m in q where m.who != i]",
    "if len(q) > 0 then (q[len(q)].who := other(q[1].who), c := q[1].hue)",
    "q[i].hue := \"red\"",
    "qs[i] := (qs[k] ++ [i - 1])[len(qs[k])div 2 + 1..len(qs[k]) + 1]",
    "qs[k] := qs[i] ++ qs[k]",
    "qs := [qs[other(j)] for j in 1..2]",
    "qs[i] := if k = i then [] else [0, 1]",
    "wide := union(wide, {64i + k})",
    "wide := difference(wide, {64k + 1, 200})",
    "wide := {1 + ((2x + i) mod 130) for x in wide}",
    "wide := if k = 1 then union(wide, {1}) else {}",
    "post := union(post, {(i, c, k = 1), (k, \"red\", false)})",
    "post := {m for m in post where m[1] != i}",
    "sets[i] := difference(0..2, sets[k])",
    "sets[k] := union(sets[i], {i + k - 1})",
    "sets := [sets[k], intersection(sets[i], 1..2)]",
    "k := other(k)",
    "k := i",
    "cs[i] := \"red\", cs[k] := \"red\"",
    "if c = \"red\" then k := 1 else if i = 1 then k := 2",
    "sets[i] := {0}, if k = 2 then sets[k] := {0}",
];

fn rich(rng: &mut fastrand::Rng) -> String {
    let mut text = format!("system m {{{RICH_FIELDS}");
    for index in 0..rng.usize(2..=4) {
        let second = if rng.bool() { ", k := other(k)" } else { "" };
        let action = pick(rng, RICH_ACTIONS);
        let second = if action.contains("k :=") { "" } else { second };
        text += &format!(
            "move m{index}(i in 1..2) when {} do ({action}){second}\n",
            pick(rng, RICH_GUARDS)
        );
    }
    let claims = [
        "table c for z in 1..1: \"x\" = layers(m, 6)",
        "table c for s in reachable(m, 3): \"x\" = (s.c in s.cs, len(s.wide), s.q), \"y\" = moves(s) != {}",
        "table c for s in reachable({m, m with k: 2, m with sets[2]: {0, 2}}, 2): \"x\" = s.post",
        "claim c: forall s in reachable({m with wide: {}, m with cs[1]: \"green\"}, 5): len(s.wide) + len(s.q) + len(s.post) + len(s.sets[1]) < 3",
        "claim c: forall s in reachable(m, 4): len(moves(s)) > 0",
    ];
    text + "}\n" + &pick(rng, &claims)
}

#[test]
fn names_queues_and_masks_agree_with_plain_values() {
    let verdicts = agree(seeds(0..240), |generator| rich(&mut generator.rng));
    assert_often(&verdicts, &["proved", "refuted", "error"], 5);
}

#[test]
fn names_queues_and_masks_agree_on_disk() {
    on_large_stack(|| {
        for seed in seeds(300..340) {
            let source = rich(&mut fastrand::Rng::with_seed(seed));
            let ways = [
                (Search::Engines, Handover::ToDisk),
                (Search::Plain, Handover::WhenLarge),
            ];
            let [found, expected] =
                ways.map(|(search, handover)| summary(&decide(&verifier(search, handover, 2), &program(&source))));
            assert_eq!(found, expected, "seed {seed}: {source}");
        }
    });
}

/// A random graph on a few states, as a system. `extra` is written inside it.
fn wandering(rng: &mut fastrand::Rng, extra: &str) -> String {
    let mut text = format!("system m {{\nvar x: 0..5 = 0\nvar b: bool = false\n{extra}\n");
    for index in 0..rng.usize(1..=4) {
        let targets = Vec::from_iter((0..12).map(|_| if rng.u8(..5) < 2 { -1 } else { rng.i8(0..6) }));
        let fairness = pick(rng, &["", "fair", "fair", "strongly fair"]);
        let flag = pick(rng, &["", "", ", b := not b", ", b := i = 1"]);
        text += &format!(
            "{fairness} move m{index}(i in 1..2, let to = {targets:?}[2x + i]) when to >= 0 do x := to{flag}\n"
        );
    }
    text + "}\n"
}

fn formula(rng: &mut fastrand::Rng, depth: u32) -> String {
    let shapes = [
        "always(F)",
        "eventually(F)",
        "always(eventually(F))",
        "eventually(always(F))",
        "until(F, F)",
        "(not F)",
        "(F and F)",
        "(F or F)",
        "(F implies F)",
        "(F iff F)",
        "always(F implies eventually(F))",
        "(if F then F else F)",
        "(forall V in 1..2: always(s.x = V implies F))",
        "(exists V in 0..2 where s.x != V: until(F, s.x = V))",
    ];
    if depth == 0 || rng.u8(..6) == 0 {
        return pick(
            rng,
            &["s.b", "(not s.b)", "(s.x = N)", "(s.x != N)", "(s.x < N)", "(s.x > N)"],
        )
        .replace('N', &rng.u8(..6).to_string());
    }
    let shape = pick(rng, &shapes).replace('V', &format!("v{depth}"));
    shape
        .chars()
        .map(|letter| {
            if letter == 'F' {
                formula(rng, depth - 1)
            } else {
                letter.into()
            }
        })
        .collect()
}

#[test]
fn the_product_agrees_with_the_fixed_point_and_its_lassos_replay() {
    let verdicts = agree(seeds(0..500), |generator| {
        let rng = &mut generator.rng;
        let start = pick(rng, &["m", "m", "{m with x: z for z in 1..3}"]);
        format!(
            "{}claim c: {} s in runs({start}): {}",
            wandering(rng, ""),
            pick(rng, &["forall", "forall", "exists"]),
            formula(rng, 2)
        )
    });
    assert_often(&verdicts, &["proved", "refuted", "vacuous"], 5);
}

#[test]
fn games_and_backward_searches_agree_with_plain_ones() {
    let verdicts = agree(seeds(0..200), |generator| {
        let rng = &mut generator.rng;
        let endings = pick(
            rng,
            &[
                "",
                "ends win when x = 5",
                "ends draw when x = 4 and b ends loss when x >= 4",
                "ends loss when x = 3 ends win when b",
            ],
        );
        let claims = [
            "table c for z in 0..5: \"x\" = outcome(m with x: z), \"y\" = remoteness(m with x: z)",
            "table c for s in reachable(m): \"x\" = (wins(s), remoteness(s))",
            "table c for s in reachable(m), z in 0..2: \"x\" = (exists t in reachable(s) where t.b: t.x = z), \"y\" = (forall t in reachable(s): t.x > z)",
            "claim c: forall s in reachable(m): exists t in reachable(s), u in moves(t): u.x = 1",
        ];
        wandering(rng, &endings) + &pick(rng, &claims)
    });
    assert!(verdicts["proved"] > 100 && verdicts["refuted"] > 5, "{verdicts:?}");
}

/// `$T` is the type of an id, `$L` the length of a list by id, and `$D` the domain of the ids.
const SYMMETRIC_FIELDS: &str = "
  var a: [0..2; $L] = [0 for i in $D]
  var held: {$T} = {}
  var edges: {($T, $T)} = {}
  var next: [$T; $L] = [i for i in $D]
  var line: [$T; 0..2] = []
  var seen: [[bool; $L]; $L] = [[false for j in $D] for i in $D]
";

/// The least renaming of a state, by trying them all.
const LEAST_RENAMING: &str =
    "def renamed(s, p) = let q = inverse(p): ([s.a[j] for j in q], [p[s.next[j]] for j in q], [p[j] for j in s.line],
  [[s.seen[i][j] for j in q] for i in q], list({p[j] for j in s.held}), list({(p[i], p[j]) for (i, j) in s.edges}))\n";

fn symmetric(rng: &mut fastrand::Rng) -> String {
    let guards = [
        "true",
        "true",
        "i != j",
        "i != j",
        "a[i] = a[j]",
        "i not in held",
        "next[i] = i",
        "(j, i) not in edges",
        "(forall h in $D: (i, h) not in edges and (h, j) not in edges)",
    ];
    let actions = [
        "a[i] := (a[j] + 1) mod 3",
        "held := union(held, {i})",
        "held := {next[h] for h in held}",
        "edges := union(edges, {(i, j)})",
        "edges := union(edges, {(i, j), (j, i)})",
        "next[i] := j",
        "next[i] := next[j], next[j] := next[i]",
        "seen[i][j] := true",
        "seen[i] := seen[j]",
        "if len(line) < 2 then line := line ++ [i] else line := [line[2]]",
        "a := [if h = i then 1 else a[next[h]] for h in $D]",
    ];
    let moves = (0..rng.usize(1..=3)).map(|index| {
        format!(
            "move m{index}(i, j in $D) when {} do {}\n",
            pick(rng, &guards),
            pick(rng, &actions)
        )
    });
    format!("system m(n) {{ $I{SYMMETRIC_FIELDS}{}}}\n", String::from_iter(moves))
}

#[test]
fn orbits_are_exact_and_give_the_verdicts_of_the_whole_search() {
    let invariants = [
        "forall i, j in $D: i = j or s.a[i] + s.a[j] < 3",
        "exists i in $D: s.next[i] = i and i not in s.held",
        "forall (i, j) in s.edges, h in $D: (j, h) not in s.edges or h = i",
        "count(i, j in $D where s.seen[i][j] and not s.seen[j][i]) < 2",
        "len(s.line) < 2 or s.line[1] != s.next[s.line[2]]",
    ];
    let mut refuted = 0;
    for seed in seeds(0..50) {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (n, depth) = if seed % 2 == 0 { (3, 4) } else { (4, 3) };
        let system = symmetric(rng);
        let invariant = format!(
            "{system}claim c: forall s in reachable(m({n}), {depth}): {}",
            pick(rng, &invariants)
        );
        let with_ids = |text: &str| {
            text.replace("$I", "interchangeable Id = n")
                .replace("$T", "Id")
                .replace("$L", "Id")
                .replace("$D", "Id")
        };
        let with_numbers = |text: &str| {
            text.replace("$I", "")
                .replace("$T", &format!("1..{n}"))
                .replace("$L", "n")
                .replace("$D", &format!("1..{n}"))
        };
        let run = |source: String, search| -> Certificate {
            let outcome = on_large_stack(|| decide(&verifier(search, Handover::AtOnce, 2), &program(&source)));
            outcome
                .certificate()
                .unwrap_or_else(|| panic!("{source}{}", summary(&outcome)))
                .clone()
        };
        let said = |certificate: &Certificate| {
            (
                certificate.verdict,
                certificate
                    .counterexample()
                    .map(|bindings| bindings[0].trace.as_ref().unwrap().len()),
            )
        };
        let classes = format!("len({{min(renamed(s, p) for p in perms({n})) for s in reachable(m({n}), {depth})}})");
        let expected_count = run(
            with_numbers(&format!(
                "{system}{LEAST_RENAMING}table c for z in 1..1: \"x\" = {classes}"
            )),
            Search::Engines,
        )
        .rows;
        let expected = run(with_numbers(&invariant), Search::Engines);
        for search in [Search::Engines, Search::Plain] {
            let count = run(
                with_ids(&format!(
                    "{system}table c for z in 1..1: \"x\" = len(orbits(m({n}), {depth}))"
                )),
                search,
            );
            assert_eq!(count.rows, expected_count, "seed {seed}: {system}");
            let found = run(with_ids(&invariant), search);
            assert_eq!(said(&found), said(&expected), "seed {seed}: {invariant}");
            assert_eq!(
                examine(&found, u64::MAX).status,
                Status::Checked,
                "seed {seed}: {invariant}"
            );
        }
        refuted += usize::from(expected.counterexample().is_some());
    }
    assert!(refuted > 5);
}
