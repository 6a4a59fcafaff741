//! What systems mean, and what is refused in them.

use super::{are_proved, errors, values, verdicts};

#[test]
fn parts_have_names_anywhere() {
    values(
        r#"(from: 1, kind: "ack").kind => "ack"
        [m.a + m[2] for m in {(a: 1, b: 2), (3, 4)}] => [3, 7]
        let (x, y) = (a: 1, b: (c: 2, d: 3)): x + y.d => 4"#,
    );
    errors(
        "(from: 1, kind: 2).kinds => did you mean `kind`
        (a: 1, b: 2) = (b: 1, a: 2) => cannot be compared
        union({(a: 1, b: 2)}, {(b: 2, a: 1)}) => cannot take
        is_subset({(a: 1, b: 2)}, {(b: 1, a: 2)}) => cannot take
        max((a: 1, b: 2), (b: 0, a: 5)) => cannot take
        (a: 1, 2) => a name for each
        (a: 1, a: 2) => two parts are called
        (1, 2).a => named parts",
    );
}

#[test]
fn assignments_may_be_conditional_and_may_agree() {
    are_proved(
        r#"system m(j) {
          var a: [0..9; 2] = [0, 0]
          var r: (x: 0..9, q: [bool; 0..2]) = (x: 0, q: [])
          move same do a[1] := 1, a[j] := first_of(1, 5)
          move choose(k in 1..3) do if k = 1 then (r.x := twice(j), r.q := [true]) else if k = 2 then r.x := 9, a[2] := 7
          def first_of(u, v) = u + a[1] * v
          def twice(u) = first_of(u, 0) + first_of(u, j)
        }
        claim a: moves(m(1)) = {m(1) with a[1]: 1} ∪ {m(1) with a[2]: 7 with r: r for r in [(2, [true]), (9, []), (0, [])]}
        claim b: (m(2) with r.q: [false] with r.q[1]: true).r.q = [true]
        claim c: layers({m(1), m(1) with a[1]: 1 with a[2]: 0, m(1) with r.x: 1}, 0) = [3]"#,
    );
}

const LAMP: &str = "system lamp(strength) {
  var on: bool = false
  var seen: bool = false
  move flick do on := not on
  fair move glance when on and strength = 1 do seen := true
  strongly fair move stare when on and strength = 2 do seen := true
}\n";

#[test]
fn only_strong_fairness_catches_what_flickers() {
    are_proved(&format!(
        "{LAMP}claim a: [forall s in runs(lamp(k)): eventually(s.seen) for k in 0..2] = [false, false, true]
        claim b: forall s in runs(lamp(1)): always(eventually(s.on)) and until(not s.on, s.on) and not eventually(always(s.on))
        claim c: exists s in runs(lamp(1)) where always(not s.seen): eventually(s.on)"
    ));
    let claims = "claim a: forall s in runs(lamp(0)): always(s.seen implies eventually(not s.on))
        claim b: forall s in runs(lamp(1)): eventually(s.seen)";
    assert_eq!(
        verdicts(&format!("{LAMP}{claims}")).unwrap(),
        ["vacuous checked", "refuted checked"]
    );
}

#[track_caller]
fn are_refused(template: &str, lines: &str) {
    for (part, cause) in lines.lines().filter_map(|line| line.trim().split_once(" => ")) {
        let error = verdicts(&template.replace('$', part)).expect_err(part);
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_formula_stands_only_over_runs() {
    are_refused(
        &format!("{LAMP}claim c: $"),
        "forall s in reachable(lamp(1)): always(s.on) => needs a quantifier over runs
        len(runs(lamp(1))) = 1 => needs a quantifier over runs
        count(s in runs(lamp(1))) = 1 => needs a `forall` or an `exists`
        forall s in runs(lamp(1)), t in runs(lamp(2)): s.on = t.on => no other `runs`
        forall s in runs(lamp(1)): always(let old = s.on: eventually(s.on != old)) => changes with `s`
        forall s in runs(lamp(1)): always(s.on) = false => may stand only under",
    );
}

#[test]
fn a_wrong_type_or_a_stray_condition_gets_a_hint() {
    are_refused(
        "system m { $ } claim c: len(reachable(m)) > 0",
        r#"var x: {"a", "b"} = "a" => write `one_of(
        var x: [0..2] = [0] => a range of lengths
        var x: nat = 0 => a type is `lo..hi`
        var x: 0..2 = 0 move m if x = 0 do x := 1 => guard follows `when`
        var x: 0..2 = 0 move m do x := 1 if x = 0 => `if C then x := 1`
        var x: 0..2 = 0 move m do x := if x = 0 then 1 => needs both branches
        var x: {0..2} = {} move m do x := 1 => union(S, {x})
        var x: one_of("idle", "busy") = "idle" move m when x in {"busy", "idel"} do x := "busy" => did you mean `idle`
        var x: {(a: bool, b: one_of("y", "n"))} = {} move m do x := union(x, {(true, "no")}) => is not one of
        var x: 0..2 = 0 def f = g def g = f => uses itself"#,
    );
}

#[test]
fn nothing_tells_interchangeable_values_apart() {
    let system = "system m(n) { interchangeable Id = n  interchangeable Key = 2  var a: [0..2; Id] = [0 for i in Id]  var held: {Id} = {}
        move up(i in Id) when a[i] < 2 do a[i] := a[i] + 1, held := union(held, {i}) }\n";
    are_refused(
        &format!(
            "{system}def less(x, y) = (x, 0) < (y, 0)\nclaim c: forall s in reachable(m(3)), i, j in Id, k in Key: $"
        ),
        "i = 1 => cannot be compared
        i = k => cannot be compared
        i + 1 > 0 => needs a number
        less(i, j) => would tell
        s.a[1] = 0 => this index needs
        s.a[k] = 0 => this index needs
        s.a = [0, 0, 0] => cannot be compared
        list(s.a)[1] = 0 => would tell
        reverse(s.a) = s.a => would tell
        descents(s.a) = 0 => cannot take
        min(s.held) = i => would tell
        max(s.a, s.a) = [0, 1, 0] => would tell
        min(s.a, [1, 1, 1]) = [0, 1, 0] => would tell
        sort([i, j]) = [i, j] => would tell
        max(h for h in s.held) = i => would tell
        first(s.a[h] for h in Id) = 0 => would tell
        [s.a[h] for h in s.held][1] = 0 => has no index
        [s.a[h] for h in s.held] = [s.a[h] for h in s.held] => would tell
        len({[s.a[h] for h in t.held] for t in moves(s)}) = 1 => would tell
        subsets(Id)[2] = {i} => has no index
        forall t in moves(s): s < t => would tell
        exists t in orbits(m(3)): t = s => which state stands for
        first(max(u.a) for t in reachable(m(3), 0), u in orbits(m(3)) where sum(u.a) = 2) = 1 => which state stands for
        exists t in orbits(m(3)): is_subset(t.held, set(m(2).Id)) => which state stands for",
    );
    are_proved(&format!(
        "{system}claim a: (len(reachable(m(3))), len(orbits(m(3))), len(orbits(m(12)))) = (27, 10, 91)
        claim b: forall i in m(3).Id: exists s in reachable(m(3)): s.held = {{i}}
        claim c: exists s in reachable(m(3)): len(s.held) = 1 and not is_subset(s.held, set(m(2).Id))
        claim d: exists s in reachable(m(3)): len(s.held) = 1 and is_subset(s.held, set(m(1).Id))
        claim e: forall s in reachable(m(3)): sum(s.a) >= len(s.held) and exists t in reachable(s): min(t.a) = 2
        def large = m(30)
        claim named: forall s in reachable(large): s = large or len(s.held) > 0
        def size = 3
        claim hidden: exists s in reachable(m(size)), size in [1]: len(s.held) = 1 and is_subset(s.held, set(m(size).Id))
        claim f: solve(s in reachable(m(2)) where max(s.a) = 2) = [\"up(2)\", \"up(2)\"]"
    ));
}

#[test]
fn the_claims_on_the_page_about_systems_are_true() {
    let page = include_str!("../../docs/systems.md");
    let blocks = Vec::from_iter(
        page.split("```claims")
            .skip(1)
            .filter_map(|rest| rest.split("```").next()),
    );
    assert_eq!(blocks.len(), 3);
    blocks.into_iter().for_each(are_proved);
}

const TOKEN: &str =
    "system one(n) { interchangeable Id = n  var held: {Id} = {}  move take(i in Id) when held = {} do held := {i} }\n";

#[test]
fn calls_that_only_look_alike_are_not_taken_for_one_start() {
    let source = format!(
        "{TOKEN}def k = 1  def f(a: k, b: k) = a
        claim c: let k = 3: forall s in reachable(one(f(a: k))): s.held = {{}} or exists i in one(f(b: k)).Id: i in s.held"
    );
    assert_eq!(verdicts(&source), Ok(vec!["refuted checked".into()]));
}

#[test]
fn loops_that_only_look_alike_are_not_given_one_answer() {
    are_proved(
        "def k = 1  def f(a: k, b: k) = a
        claim c: let k = 3: count(n in 1..9000000 where n mod f(a: k) = 0) < count(n in 1..9000000 where n mod f(b: k) = 0)",
    );
    are_refused(
        "def len(L) = 1  def abs(x) = x  def floor(x) = 0  def divides(a, b) = true\nclaim c: $",
        "|[1, 2]| = len([1, 2]) => another `len`
        |-1| = abs(-1) => another `abs`
        forall 1/2 < i < 3: floor(i) = 0 => another `floor`
        2 ∣ 3 iff divides(2, 3) => another `divides`",
    );
    are_proved("def len(L) = 1  def floor(x) = 0  claim c: |[1, 2]| = 2  claim d: forall n > 1/2: n + floor(9) = n");
}

#[test]
fn no_analysis_takes_the_start_of_a_run_for_its_current_state() {
    let source = "system jump { var x: 0..1000 = 0  move go do x := 1000 }
        claim period upto 20: forall n >= 1: nim_value(\"0.3\", n) >= 0 and (forall s in runs(jump): always(s.x != n))
        claim pruned: forall w in words(1..2, 12): forall s in runs(jump): s.x < w[1]
        claim solved by sat: forall w in words(1..2, 6): forall s in runs(jump): always(s.x < w[1])";
    let expected = ["holds checked", "proved checked", "refuted checked"];
    assert_eq!(verdicts(source).unwrap(), expected);
}

#[test]
fn a_search_may_give_the_first_value_of_an_open_binder() {
    let source = "system up { var x: 0..5 = 0  move go when x < 5 do x := x + 1 }
        def c = len(reachable(up))  claim q upto 10: forall n >= c: n > 5";
    assert_eq!(verdicts(source).unwrap(), ["holds checked"]);
}

#[test]
fn tuples_that_differ_only_in_their_names_are_not_taken_for_one_another() {
    are_proved(
        "def f(x, r) = x mod r.a = 0
        claim c: count(x in 1..300000 where f(x, (a: 2, b: 3))) = count(x in 1..300000 where f(x, (b: 2, a: 3))) + 50000",
    );
    are_refused(
        "system w(r) { var x: 0..10 = 0  move up when x + r.a <= 10 do x := x + r.a } claim c: $",
        "len(reachable(w((a: 2, b: 5)))) = len(reachable(w((b: 2, a: 5)))) => tuples of one kind",
    );
}
