//! Random well-typed claims and systems, with values near the edges of a machine word.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Number,
    Truth,
    List,
    Set,
    Pair,
    Text,
    Pairs,
}

use Sort::*;

const SORTS: [Sort; 9] = [Number, Number, Number, Truth, List, Set, Pair, Text, Pairs];

pub const PRELUDE: &str = "
def fib(0) = 0
def fib(1) = 1
def fib(n) = if n < 0 or n > 200 then 2 else fib(n - 1) + fib(n - 2)
def steps(n) = if n <= 1 or n > 10^19 then 0 else 1 + steps(if n mod 2 = 0 then n / 2 else n - 1)
def flip(xs) = if xs = [] then xs else flip(xs[2..len(xs)]) ++ [xs[1]]
def swap(p) = let (a, b) = p: (b, a)
def pick(1, x) = x
def pick(2, x) = -x
def pick(k, x) = k
def score(\"a\") = 1
def score(w) = len(w)
def primes = [p for p in 1..30 where is_prime(p)]
def ways(xs) = if len(xs) <= 1 then len(xs) else ways(xs[2..len(xs)]) + ways(xs[1..len(xs) - 1]) + xs[1] mod 2
def coprime(k) = count(i in 1..k, j in 1..k where gcd(i, j) = 1)
def upward(n) = 1..n
";

/// In a form, a letter after `$` stands for an expression of a sort: Number, Boolean, List, Set, Pair, Text, or Q for
/// a list of pairs; K is a small number. `@` opens binders, which hold for the rest of the form.
fn forms(sort: Sort) -> &'static [&'static str] {
    match sort {
        Number => &[
            "$N + $N",
            "$N - $N",
            "$N * $N",
            "$N * $K",
            "$N / $N",
            "$N div $N",
            "$N mod $N",
            "$N div 4",
            "$N mod 8",
            "$N mod 3",
            "-$N",
            "$N ^ $K",
            "2 ^ $K",
            "(-1) ^ $N",
            "$K ^ ($K * 9)",
            "abs($N)",
            "floor($N / $N)",
            "ceil($N / 3)",
            "gcd($N, $N)",
            "lcm($N, $N)",
            "isqrt(abs($N))",
            "xor($N, $N)",
            "binomial($N, $K)",
            "(3 * $K)!",
            "min($N, $N)",
            "max($N, $N, $N)",
            "len($L)",
            "len($S)",
            "len($T)",
            "len($Q)",
            "sum($L)",
            "product($S)",
            "min($L ++ [$N])",
            "max($S)",
            "mex($L)",
            "lis($L)",
            "lds($L)",
            "inversions($L)",
            "descents($L)",
            "$L[$K]",
            "($L ++ [1, 2, 3])[$K mod 3 + 1]",
            "$P[1]",
            "$P[2]",
            "fib($N)",
            "ways($L)",
            "coprime($K)",
            "steps($N)",
            "pick($K, $N)",
            "score($T)",
            "count(@)",
            "sum(@ $N)",
            "product(@ $K)",
            "min(@ $N)",
            "max(@ $N)",
            "first(@ $N)",
            "len(perms($K))",
            "primes[$K + 1]",
            "rounds(grid(2, 2), {(1, 1), (2, $K mod 2 + 1)})",
        ],
        Truth => &[
            "$N < $N",
            "$N <= $N < $N",
            "$N = $N",
            "$N != $N",
            "$N >= $N",
            "$K = $K",
            "$N > $K",
            "$N ≡ $N (mod $N)",
            "$N ≡ $K ≡ $N (mod 2)",
            "not $B",
            "$B and $B",
            "$B or $B",
            "$B implies $B",
            "$B iff $B",
            "$B < $B",
            "$N in $L",
            "$K not in $S",
            "$P in $Q",
            "$L = $L",
            "$L < $L",
            "$S != $S",
            "$P <= $P",
            "$P = $P",
            "$T = $T",
            "$T > $T",
            "$Q >= $Q",
            "\"a\" in $T",
            "is_prime($N)",
            "is_integer($N / $N)",
            "distinct($L)",
            "distinct($T)",
            "is_subset($S, $L)",
            "contains($L, [2, 1])",
            "avoids($L, $L)",
            "$L in perms($K)",
            "(let w = [1..u for u in 1..$K]: [1, 2] in w and len(w[1]) = 1 and (w, 1) > ([$L], 0) or w in [[[1]]])",
            "$S in [$S, $S]",
            "forall @ $B",
            "exists @ $B",
            "let w = [$K, $K, $N, $K]: exists i in 1..3, j in i..4, k in j..4 where i != $K: w[i] < w[j] <= w[k] or not w[j] != 2 and k > j",
            "forall w in perms(3): forall i in 1..3, j in 1..$K: w[i] < 3 or not (j < w[i] and w[j] > 1)",
        ],
        List => &[
            "[$N, $N]",
            "[$K, $K, $K]",
            "$K..$K",
            "upward($K)",
            "$L ++ $L",
            "reverse($L)",
            "sort($L)",
            "list($S)",
            "$L[$K..$K]",
            "$L[1..len(primes) div 10]",
            "flip($L)",
            "[@ $N]",
            "[@ $K]",
            "inverse($L)",
            "digits(abs($N))",
            "divisors($K + 1)",
            "factors(abs($N) mod 1000 + 1)",
            "max([$L, $L])",
            "perms(3)[$K + 1]",
        ],
        Set => &[
            "{$N}",
            "{$K, $N, $K}",
            "set($L)",
            "union($S, $L)",
            "intersection($S, $S)",
            "difference($L, $S)",
            "{@ $N}",
            "{@ $K}",
        ],
        Pair => &["($N, $N)", "($K, $K)", "swap($P)", "$Q[1]", "min(@ $P)", "first(@ $P)"],
        Text => &["$T ++ $T", "reverse($T)", "$T[1..$K]", "($T ++ \"b\")[1]", "max(@ $T)"],
        Pairs => &["[$P, $P]", "tally($L)", "tally(@ $K)", "sort($Q)", "list(set($Q))", "$Q ++ $Q", "[@ $P]"],
    }
}

pub struct Generator {
    pub rng: Rng,
    scope: Vec<(String, Sort)>,
    names: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), scope: Vec::new(), names: 0 }
    }

    fn choose<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn declare(&mut self, sort: Sort) -> String {
        self.names += 1;
        self.scope.push((format!("v{}", self.names), sort));
        format!("v{}", self.names)
    }

    fn leaf(&mut self, sort: Sort) -> String {
        let variables: Vec<&String> =
            self.scope.iter().filter(|variable| variable.1 == sort).map(|variable| &variable.0).collect();
        if !variables.is_empty() && self.rng.u8(..4) > 0 {
            return variables[self.rng.usize(..variables.len())].clone();
        }
        let edges = [
            "9223372036854775807",
            "(-9223372036854775808)",
            "4611686018427387904",
            "3037000500",
            "(-1)",
            "2147483648",
            "(1/2)",
            "9223372036854775806",
        ];
        let options: &[&str] = match sort {
            Number if self.rng.u8(..8) == 0 => &edges,
            Number => &["0", "1", "2", "3", "5", "7", "(-2)", "64"],
            Truth => &["true", "false"],
            List => &["[]", "[2, 1, 3]", "[0, 4, 4, -1]", "primes", "[1]"],
            Set => &["{}", "{1, 2}", "{0, 3, 5}"],
            Pair => &["(1, 2)", "(0, 0)"],
            Text => &["\"\"", "\"a\"", "\"ab\"", "\"bé\""],
            Pairs => &["[(1, 2)]", "[(2, 0), (1, 5)]"],
        };
        self.choose(options).into()
    }

    /// Leaves the variables in scope.
    pub fn binders(&mut self, depth: u32) -> String {
        let mut binders = Vec::new();
        for _ in 0..self.rng.usize(1..=2) {
            let (source, sorts): (&str, &[Sort]) = self.choose(&[
                ("-2..4", &[Number][..]),
                ("1..$K", &[Number]),
                ("0..6", &[Number]),
                ("$L", &[Number]),
                ("$S", &[Number]),
                ("$T", &[Text]),
                ("$Q", &[Pair]),
                ("9223372036854775805..9223372036854775809", &[Number]),
                ("-9223372036854775808..-9223372036854775806", &[Number]),
                ("$Q", &[Number, Number]),
                ("perms(3)", &[List]),
                ("perms($K mod 4)", &[List]),
                ("subsets(1..3)", &[Set]),
                ("subsets([$K, 2, $K], $K)", &[Set]),
                ("words({$K, 1}, 2)", &[List]),
                ("partitions($K)", &[List]),
                ("compositions(3)", &[List]),
                ("avoiders(3, [[2, 1, 3]])", &[List]),
            ]);
            let source = self.fill(source, depth.min(1));
            let names: Vec<String> = sorts.iter().map(|&sort| self.declare(sort)).collect();
            binders.push(format!("({}) in {source}", names.join(", ")));
        }
        let filter =
            if self.rng.u8(..3) == 0 { format!(" where {}", self.expr(Truth, depth.min(1))) } else { String::new() };
        binders.join(", ") + &filter
    }

    pub fn fill(&mut self, form: &str, depth: u32) -> String {
        if let Some((before, after)) = form.split_once('@') {
            let (outer, binders) = (self.scope.len(), self.binders(depth));
            let rest = self.fill(after, depth);
            self.scope.truncate(outer);
            return match before {
                "count(" => format!("count({binders})"),
                "forall " | "exists " => format!("{before}{binders}:{rest}"),
                _ => format!("{before}{} for {binders}{}", &rest[..rest.len() - 1], &rest[rest.len() - 1..]),
            };
        }
        let mut parts = form.split('$');
        let first = parts.next().unwrap_or_default().to_string();
        parts.fold(first, |text, part| {
            let filled = match "NBLSPTQ".find(&part[..1]) {
                Some(sort) => self.expr([Number, Truth, List, Set, Pair, Text, Pairs][sort], depth),
                None if self.rng.bool() => self.rng.u8(..5).to_string(),
                None => format!("(floor({}) mod 5)", self.expr(Number, depth.min(1))),
            };
            text + &filled + &part[1..]
        })
    }

    pub fn expr(&mut self, sort: Sort, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.rng.u8(..8) > 0) else { return self.leaf(sort) };
        let text = match self.rng.u8(..14) {
            0 => format!(
                "if {} then {} else {}",
                self.expr(Truth, depth),
                self.expr(sort, depth),
                self.expr(sort, depth)
            ),
            1 => {
                let (bound, outer) = (self.choose(&SORTS), self.scope.len());
                let (value, name) = (self.expr(bound, depth), self.declare(bound));
                let body = self.expr(sort, depth);
                self.scope.truncate(outer);
                format!("let {name} = {value}: {body}")
            }
            _ => {
                let form = self.choose(forms(sort));
                // A form that names its own variables must not be nested in itself.
                self.fill(form, if form.contains("w[") { 0 } else { depth })
            }
        };
        format!("({text})")
    }

    /// A table shows every value, where a claim shows only the first that is false.
    pub fn statement(&mut self) -> String {
        let binders = self.binders(1);
        let (depth, sort) = (self.rng.u32(1..=3), self.choose(&SORTS));
        match self.rng.u8(..8) {
            0 => format!("claim c: forall {binders}: {}", self.expr(Truth, depth)),
            1 => format!("claim c: forall {binders}: {} implies {}", self.expr(Truth, 1), self.expr(Truth, depth)),
            2 => {
                let reducer = self.choose(&["sum", "product", "min", "max", "tally", "first"]);
                format!("table c for z in 1..1: \"x\" = {reducer}({} for {binders})", self.expr(Number, depth))
            }
            _ => format!("table c for {binders}: \"x\" = {}", self.expr(sort, depth)),
        }
    }

    pub fn system(&mut self) -> String {
        self.scope = [("a", Number), ("n", Number), ("xs", List), ("p", List), ("f", Truth), ("s", Set), ("t", Pair)]
            .map(|(name, sort)| (name.into(), sort))
            .into();
        let wide = self.choose(&["-1..2", "int"]);
        let mut text = format!(
            "system m(n) {{ var a: {wide} = 0 var xs: [0..2; n] = [0 for i in 1..n] var p: perm(3) = [1, 2, 3] var f: bool = false var s: {{0..2}} = {{}} var t: (0..1, 1..2) = (0, 1)\n"
        );
        let ends = self.rng.bool();
        for index in 0..self.rng.usize(1..=3) {
            let (outer, parameter) = (self.scope.len(), self.declare(Number));
            let mut assignments = vec![self.choose(&[
                "a := floor($N) mod 3 - 1",
                "xs[I] := $K mod 3",
                "xs[$K mod n + 1] := I",
                "xs := reverse(xs)",
                "p := p[I + 1..3] ++ p[1..I]",
                "p[1] := p[I + 1], p[I + 1] := p[1]",
                "f := $B",
                "s := union(s, {$K mod 3})",
                "s := difference(s, {I})",
                "t[1] := 1 - t[1]",
                "t := (I - 1, $K mod 2 + 1)",
                "p[I] := $K",
                "xs[I] := $K, xs[2] := 1",
                "a := if a = 0 then 9223372036854775806 else if a > 9223372036854775807 then 0 else a + 1",
                "s := {$K}",
            ])];
            if ends && !assignments[0].starts_with('a') {
                assignments.push("a := a + 1");
            }
            let guard = format!("{}{}", if ends { "a < 2 and " } else { "" }, self.fill("($B or $B)", 1));
            text += &format!(
                "move m{index}({parameter} in 1..2) when {guard} do {}\n",
                self.fill(&assignments.join(", ").replace('I', &parameter), 1)
            );
            self.scope.truncate(outer);
        }
        self.scope.clear();
        text + "}\n" + self.choose(&[
            "table c for z in 1..1: \"x\" = layers(m(2))",
            "table c for s in reachable(m(2), 3): \"x\" = s.xs, \"y\" = (s.s, s.t, s.p, s.a, s.f), \"z\" = len(moves(s))",
            "claim c: forall s in reachable(m(2)): sum(s.xs) + len(s.s) + inversions(s.p) + s.t[1] < 2",
            "table c for s in reachable(m(2), 2): \"x\" = path(m(2), s)",
            "table c for z in 1..2: \"x\" = distance(m(2), m(2) with a: z)",
            "table c for s in reachable(m(2), 1): \"x\" = (grundy(s), wins(s, misere: true))",
        ])
    }
}
