//! Generated systems with interchangeable values, and statements that try to tell those apart.
//!
//! The reduction by symmetry is part of what a claim means, so the plain rules cannot test it. Each statement must
//! either be refused, or have the verdict of the same one with numbers.

use fastrand::Rng;

use super::mixtures::Mixture;
use super::models::pick;

/// `$T` is the type of an id, and `$L` the length of a list by id.
const FIELDS: &str = "
  var a: [0..2; $L] = [0 for i in Id]
  var held: {$T} = {}
  var next: [$T; $L] = [i for i in Id]
  var line: [$T; 0..2] = []
";

const DEFINITIONS: &str = "
def head(xs) = xs[1]
def same(x, y) = x = y
def either(c, x, y) = if c then x else y
def weigh_up(xs) = sum(k * xs[k] for k in 1..len(xs))
def earliest(xs) = first(x for x in xs)
def nested(xs, k) = if k = 0 then xs else nested([x for x in xs], k - 1)
";

/// In a form, B is a truth, N a number, J an id, S a set of ids, L a list of ids, A a list of numbers by id, U a state and
/// D all the ids. V and W are a new id and a new state, which are in scope between `@` and `$`.
/// The forms of the second list would tell ids apart, or nearly so.
fn forms(letter: char) -> [&'static [&'static str]; 2] {
    match letter {
        'B' => [
            &[
                "N < N",
                "N = N",
                "J = J",
                "J != J",
                "J in S",
                "J not in L",
                "S = S",
                "L = L",
                "A = A",
                "U = U",
                "B and B",
                "B or B",
                "not B",
                "forall V in S: @B",
                "exists V in D: @B",
                "forall V in L: @B",
                "exists W in moves(U): @B",
                "forall W in reachable(U, 1): @B",
                "U in layer(U, 1)",
                "distinct(A)",
                "is_subset(S, S)",
                "same(A, A)",
            ],
            &[
                "J < J",
                "A < A",
                "L < L",
                "U < U",
                "(N, J) < (N, J)",
                "list(S) = L",
                "L in [list(S)]",
                "A = [0, 0, 1]",
                "same([0, 1, 0], A)",
                "A in {[1, 0, 0]}",
                "(A, 1) = ([0, 0, 1], 1)",
                "sort(A) = A",
                "is_unimodal(A)",
                "U = m(3)",
                "U in moves(m(3))",
                "U.next = L",
                "[@N$ for V in S] = [@N$ for V in S]",
                "same([V for V in S], L)",
                "exists W in moves(m(3)): @B",
            ],
        ],
        'N' => [
            &[
                "A[J]",
                "len(S)",
                "len(L)",
                "sum(A)",
                "max(A)",
                "sort(A)[2]",
                "count(V in D@ where B)",
                "sum(@N$ for V in S)",
                "max(@N$ for V in D)",
                "len({@A$ for V in D})",
                "len(moves(U))",
                "let V = J: @N",
                "if B then N else N",
            ],
            &[
                "A[1]",
                "head(A)",
                "weigh_up(A)",
                "earliest(A)",
                "earliest(set(A))",
                "inversions(A)",
                "mex(A)",
                "sum(A[1..2])",
                "(A ++ [1])[2]",
                "([1] ++ A)[2]",
                "list(A)[1]",
                "nested(A, 1)[1]",
                "either(B, A, [0, 0, 0])[1]",
                "(if B then [0, 0, 0] else A)[1]",
                "[[], A][2][1]",
                "[@N$ for V in D][1]",
                "[V for V in A where V > 0][1]",
                "[@N$ for V in S, k in 1..1][1]",
                "first(@N$ for V in D)",
                "first(V for V in A)",
                "first(@N$ for W in moves(U))",
                "first(@N$ for W in reachable(U, 1)@ where B)",
                "first(len(V) for V in {S, S})",
                "first(V[J] for V in {A, A})",
                "tally(A)[1][2]",
                "max([A, A])[J]",
                "max(A, A)[J]",
                "words(A, 1)[1][1]",
                "determinant([A, A, A])",
                "sum(V[1] for V in subsets(A, 1))",
                "len(solve(W in reachable(U, 2)@ where B))",
                "distance(m(3), U)",
                "let W = path(m(3), U)[2]: @N",
                "let W = reachable(U, 1)[2]: @N",
                "len(orbits(U, 1))",
                "sum(@N$ for W in orbits(U, 1))",
            ],
        ],
        'J' => [
            &["U.next[J]", "if B then J else J", "(L ++ [J])[1]"],
            &["min(S)", "head(list(S))", "earliest(D)", "head(U.next)", "1", "J + 0"],
        ],
        'S' => [
            &[
                "{J}",
                "set(L)",
                "union(S, S)",
                "difference(D, S)",
                "{V for V in D@ where B}",
                "set(U.next)",
            ],
            &["{1}", "set(1..2)", "earliest(subsets(D, 1))", "either(B, S, {2})"],
        ],
        'L' => [
            &["[J]", "reverse(L)", "[U.next[V] for V in L]", "L ++ L"],
            &[
                "list(S)",
                "sort(L)",
                "[V for V in S]",
                "L ++ list(S)",
                "U.next",
                "either(B, L, [V for V in D])",
            ],
        ],
        'A' => [
            &["[@N$ for V in D]", "[V + 1 for V in A]", "if B then A else A"],
            &[
                "reverse(A)",
                "sort(A)",
                "[0, 1, 2]",
                "[@N$ for V in D where true]",
                "[@N$ for V in U.next]",
            ],
        ],
        _ => [
            &["U with a[J]: 2", "U with held: S"],
            &[
                "m(3)",
                "U with a: [0, 1, 2]",
                "U with a: A",
                "U with line: L",
                "earliest(moves(U))",
            ],
        ],
    }
}

struct Writer<'r> {
    rng: &'r mut Rng,
    ids: Vec<String>,
    /// None inside the system, whose variables are read by their names.
    states: Vec<String>,
    names: usize,
}

impl Writer<'_> {
    fn leaf(&mut self, letter: char) -> String {
        let form = match letter {
            'B' => pick(self.rng, &["N < N", "N = N", "J in S", "J = J"]),
            'N' => pick(self.rng, &["A[J]", "A[J]", "len(S)", "1"]),
            'J' => return self.rng.choice(&self.ids).unwrap().clone(),
            'S' => "U.held".into(),
            'L' => "U.line".into(),
            'A' => "U.a".into(),
            _ => return self.rng.choice(&self.states).map_or("this".into(), String::clone),
        };
        self.fill(&form, 0)
    }

    fn part(&mut self, letter: char, depth: u32) -> String {
        let is_leaf = depth == 0 || self.rng.u8(..4) < if "BN".contains(letter) { 1 } else { 3 };
        let forms = forms(letter)[usize::from(self.rng.u8(..6) == 0)];
        let form = pick(self.rng, forms);
        let needs_a_state = letter == 'U' || form.replace("U.", "").contains(['U', 'W']);
        if is_leaf || (needs_a_state && self.states.is_empty()) {
            self.leaf(letter)
        } else {
            format!("({})", self.fill(&form, depth - 1))
        }
    }

    fn fill(&mut self, form: &str, depth: u32) -> String {
        self.names += 1;
        let variable = format!("v{}", self.names);
        let outer = (self.ids.len(), self.states.len());
        let mut text = String::new();
        for letter in form.chars().chain(['$']) {
            match letter {
                'B' | 'N' | 'J' | 'S' | 'L' | 'A' | 'U' => text += &self.part(letter, depth),
                'D' if self.states.is_empty() => text += "Id",
                'D' => text += "s.Id",
                'V' | 'W' => text += &variable,
                '@' if form.contains('W') => self.states.push(variable.clone()),
                '@' => self.ids.push(variable.clone()),
                '$' => {
                    self.ids.truncate(outer.0);
                    self.states.truncate(outer.1);
                }
                _ => text.push(letter),
            }
        }
        text
    }
}

pub fn statement(rng: &mut Rng) -> Mixture {
    let writer = &mut Writer {
        rng,
        ids: vec!["i".into(), "j".into()],
        states: Vec::new(),
        names: 0,
    };
    let mut system = format!("system m(n) {{ $I{FIELDS}");
    for index in 0..writer.rng.usize(1..=2) {
        let fairness = pick(writer.rng, &["", "fair", "fair", "strongly fair"]);
        let guard = pick(writer.rng, &["true", "i != j", "i = j", "B"]);
        let action = pick(
            writer.rng,
            &[
                "a[i] := (a[j] + 1) mod 3",
                "a[i] := (1 + N) mod 3",
                "held := union(held, {i})",
                "held := S",
                "held := {i}, a[j] := 1",
                "next[i] := next[j], next[j] := next[i]",
                "if len(line) < 2 then line := line ++ [J] else line := [line[2]]",
            ],
        );
        let rule = writer.fill(&format!("when {guard} do {action}"), 1);
        system += &format!("{fairness} move m{index}(i, j in Id) {}\n", rule.replace("this.", ""));
    }
    writer.ids = vec!["i".into()];
    writer.states = vec!["s".into()];
    let statement = pick(
        writer.rng,
        &[
            "claim c: forall s in reachable(m(3), 2), i in D: B",
            "claim c: forall s in reachable(m(3), 3): exists i in D: B or B",
            "claim c: forall s in reachable({m(3)}, 2), i in D where B: B",
            "table c for z in 0..2: \"v\" = exists s in reachable(m(3), 2), i in D: N = z",
            "table c for z in 1..1: \"v\" = sum(N for s in reachable(m(3), 2), i in D)",
            "table c for z in 1..1: \"v\" = count(s in reachable(m(3), 1), i in D where forall t in reachable(m(3), 1): t.a[i] <= N)",
            "claim c: forall s in runs(m(3)), i in D: always(B implies eventually(B))",
            "claim c: forall s in runs(m(3)): exists i in D: eventually(always(B))",
        ],
    );
    let text = format!("{DEFINITIONS}{system}}}\n{}", writer.fill(&statement, 2));
    let with_numbers = text.replace("s.Id", "(1..3)").replace("Id", "(1..n)");
    Mixture {
        source: text
            .replace("$I", "interchangeable Id = n")
            .replace("$T", "Id")
            .replace("$L", "Id"),
        spelled_out: with_numbers.replace("$I", "").replace("$T", "1..n").replace("$L", "n"),
    }
}
