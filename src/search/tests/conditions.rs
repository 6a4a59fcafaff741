//! Generated conditions on one unknown member, made of all that the encoder knows, and of some things that may fail.

use fastrand::Rng;

pub const DEFINITIONS: &str = "
def twice(x) = 2x
def chart(0) = 3
def chart(1) = -1
def chart(n) = n
def total(L, i) = if i = 0 then 0 else L[i] + total(L, i - 1)
def has(L, x) = exists y in L: y = x
system hop { var x: 0..3 = 0  move go when x < 3 do x := x + 1 }
";

/// Each with a list of three numbers, a list of numbers of any length and a set of numbers that its member gives.
const DOMAINS: [[&str; 4]; 9] = [
    ["words(1..3, 3)", "m", "m", "set(m)"],
    [
        "words([0, 1], 5)",
        "m[2..4]",
        "m",
        "{at for at in 1..5 where m[at] = 1}",
    ],
    ["words([-1, 1/2, 2], 3)", "m", "reverse(m)", "set(m)"],
    ["perms(3)", "m", "m", "{m[1], m[2]}"],
    ["perms(4)", "m[1..3]", "m", "set(m[3..4])"],
    [
        "subsets(0..4)",
        "[len(m), sum(m), if 2 in m then 1 else 3]",
        "list(m)",
        "m",
    ],
    ["subsets(1..6, 3)", "[min(m), list(m)[2], max(m)]", "list(m)", "m"],
    [
        "graphs(4)",
        "[count((a, b) in m where a = v or b = v) for v in 1..3]",
        "[b for (a, b) in m]",
        "{a + b for (a, b) in m}",
    ],
    [
        "matrices(0..1, 2, 3)",
        "m[1]",
        "m[1] ++ m[2]",
        "{sum(row) for row in m}",
    ],
];

pub struct Conditions {
    rng: Rng,
    domain: [&'static str; 4],
    numbers: Vec<String>,
    names: usize,
}

impl Conditions {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            domain: DOMAINS[seed as usize % DOMAINS.len()],
            numbers: Vec::new(),
            names: 0,
        }
    }

    /// The member is called m.
    pub fn domain(&self) -> &'static str {
        self.domain[0]
    }

    fn pick<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        choices[self.rng.usize(..choices.len())]
    }

    /// Fills in a pattern: `N` is a number, `B` a truth, `T` a list of three, `L` a list, `S` a set, `R` a relation, and `V` a new variable.
    fn fill(&mut self, pattern: &str, depth: u32) -> String {
        self.names += 1;
        let variable = format!("v{}", self.names);
        let mut text = String::from("(");
        let outer = self.numbers.len();
        for letter in pattern.chars() {
            match letter {
                'N' => text += &self.number(depth),
                'B' => text += &self.truth(depth),
                'T' => text += &self.triple(depth),
                'L' => text += &self.list(depth),
                'S' => text += &self.set(depth),
                'V' => text += &variable,
                // The variable is in scope from here, or no longer.
                '@' => self.numbers.push(variable.clone()),
                '$' => self.numbers.truncate(outer),
                'R' => text += self.pick(&["=", "!=", "<", "<=", ">", ">="]),
                _ => text.push(letter),
            }
        }
        self.numbers.truncate(outer);
        text + ")"
    }

    fn one_of(&mut self, leaf: &str, patterns: &[&str], depth: u32) -> String {
        if depth == 0 || self.rng.u8(..4) == 0 {
            return format!("({leaf})");
        }
        let pattern = self.pick(patterns);
        self.fill(pattern, depth - 1)
    }

    pub fn number(&mut self, depth: u32) -> String {
        let leaf = match self.rng.u8(..4) {
            0 => self.rng.i32(-1..5).to_string(),
            1 | 2 if !self.numbers.is_empty() => self.numbers[self.rng.usize(..self.numbers.len())].clone(),
            _ => format!("({})[{}]", self.domain[1], self.rng.u8(1..=3)),
        };
        let patterns = [
            "N + N",
            "N - N",
            "N * N",
            "-N",
            "3 * N",
            "N mod 2",
            "N div N",
            "abs(N)",
            "min(N, N)",
            "T[N]",
            "L[N]",
            "first(@N$ for V in L@ where B)",
            "T[1 + (N mod 3)]",
            "len(L)",
            "len(S)",
            "sum(L)",
            "sum(S)",
            "max(T)",
            "min(S)",
            "count(V in L@ where B)",
            "sum(@N$ for V in S@ where B)",
            "max(@N$ for V in T)",
            "first(@N$ for V in L ++ [1])",
            "if B then N else N",
            "let V = N: @N",
            "twice(N)",
            "chart(N)",
            "total(T, 3)",
            "descents(T)",
            "occurrences(L, 1..2)",
            "inversions(T)",
            "(N, N)[2]",
            "let (V, _) = if B then (N, 1) else (2, N): @N",
        ];
        self.one_of(&leaf, &patterns, depth)
    }

    pub fn truth(&mut self, depth: u32) -> String {
        let leaf = self.fill("N R N", 0);
        let patterns = [
            "N R N",
            "N R N",
            "N = N = N",
            "N < N <= N",
            "B and B",
            "B or B",
            "B implies B",
            "B iff B",
            "not B",
            "B = B",
            "N in S",
            "N not in L",
            "N in 1..2",
            "(N, N) in {(1, 2), (2, 2)}",
            "T R T",
            "L = L",
            "S = S",
            "S != S",
            "is_subset(S, S)",
            "distinct(L)",
            "distinct([T, T])",
            "forall V in L: @B",
            "exists V in S: @B",
            "forall V in 1..3@ where B: B",
            "exists V in 1..N: @B",
            "if B then B else B",
            "has(L, N)",
            "N = N (mod 2)",
            "is_prime(N)",
            "contains(L, 1..2)",
            "avoids(T, [2, 1, 3])",
            "contains(T, vincular(\"21\"))",
            "forall V in runs(hop): always(V.x != N)",
            "T in [T, [1, 2, 3]]",
            "fills(grid(2, 3), {(i_V, j_V) for i_V in 1..2, j_V in 1..3 where i_V + j_V * j_V - 2 in S})",
        ];
        self.one_of(&leaf, &patterns, depth)
    }

    fn triple(&mut self, depth: u32) -> String {
        let patterns = [
            "[N, N, N]",
            "1..3",
            "reverse(T)",
            "[@N for V in 1..3]",
            "if B then T else T",
            "if B then [1, 2, 3] else [3, 3, 1]",
            "T[2..3] ++ [N]",
        ];
        self.one_of(self.domain[1], &patterns, depth)
    }

    fn list(&mut self, depth: u32) -> String {
        let patterns = [
            "T",
            "L ++ L",
            "list(S)",
            "reverse(L)",
            "[@N$ for V in L@ where B]",
            "if B then L else L",
            "sort(T)",
            "sort(S)",
            "[sum(V) for V in subsets(S, 2)]",
        ];
        self.one_of(self.domain[2], &patterns, depth)
    }

    fn set(&mut self, depth: u32) -> String {
        let patterns = [
            "set(L)",
            "{N, N}",
            "{1, 3}",
            "union(S, 1..2)",
            "difference(0..3, S)",
            "union(S, S)",
            "intersection(S, L)",
            "difference(S, S)",
            "{@N$ for V in S@ where B}",
            "if B then S else S",
        ];
        self.one_of(self.domain[3], &patterns, depth)
    }
}
