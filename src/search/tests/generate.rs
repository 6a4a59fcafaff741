//! Random well-typed claims and systems, with values near the edges of a machine word.

use fastrand::Rng;

use super::forms::Sort::*;
use super::forms::Sort::{self};
use super::forms::{DOMAINS, LAWS, LETTERS, forms};

const SORTS: [Sort; 11] = [Number, Number, Number, Truth, List, Set, Pair, Text, Pairs, Lists, Sets];

pub struct Generator {
    pub rng: Rng,
    scope: Vec<(String, Sort)>,
    names: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            scope: Vec::new(),
            names: 0,
        }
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
        let variables: Vec<&String> = self
            .scope
            .iter()
            .filter(|variable| variable.1 == sort)
            .map(|variable| &variable.0)
            .collect();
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
            Lists => &["[[1, 2], [1]]", "[1..2, [], [2, 1, 3]]", "[[1]]"],
            Sets => &["{{1, 2}, {}}", "{{0, 3, 5}, {1}, {1, 2}}"],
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
                ("$M", &[List]),
                ("$F", &[Set]),
                ("$D", &[List]),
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
        let filter = if self.rng.u8(..3) == 0 {
            format!(" where {}", self.expr(Truth, depth.min(1)))
        } else {
            String::new()
        };
        binders.join(", ") + &filter
    }

    pub fn fill(&mut self, form: &str, depth: u32) -> String {
        if let Some((before, after)) = form.split_once('@') {
            let outer = self.scope.len();
            let binders = self.binders(depth);
            let rest = self.fill(after, depth);
            self.scope.truncate(outer);
            return match before {
                "count(" => format!("count({binders})"),
                "forall " | "exists " => format!("{before}{binders}:{rest}"),
                _ => format!(
                    "{before}{} for {binders}{}",
                    &rest[..rest.len() - 1],
                    &rest[rest.len() - 1..]
                ),
            };
        }
        let mut parts = form.split('$');
        let first = parts.next().unwrap_or_default().to_string();
        parts.fold(first, |text, part| {
            let filled = match LETTERS.iter().find(|(letter, _)| part.starts_with(*letter)) {
                Some(&(_, sort)) => self.expr(sort, depth),
                None if part.starts_with('D') => {
                    let domain = self.choose(&DOMAINS);
                    self.fill(domain, depth)
                }
                None if self.rng.bool() => self.rng.u8(..5).to_string(),
                None => format!("(floor({}) mod 5)", self.expr(Number, depth.min(1))),
            };
            text + &filled + &part[1..]
        })
    }

    pub fn expr(&mut self, sort: Sort, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.rng.u8(..8) > 0) else {
            return self.leaf(sort);
        };
        let text = match self.rng.u8(..14) {
            0 => format!(
                "if {} then {} else {}",
                self.expr(Truth, depth),
                self.expr(sort, depth),
                self.expr(sort, depth)
            ),
            1 => {
                let bound = self.choose(&SORTS);
                let outer = self.scope.len();
                let value = self.expr(bound, depth);
                let name = self.declare(bound);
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
        let depth = self.rng.u32(1..=3);
        let sort = self.choose(&SORTS);
        match self.rng.u8(..8) {
            0 => format!("claim c: forall {binders}: {}", self.expr(Truth, depth)),
            1 => format!(
                "claim c: forall {binders}: {} implies {}",
                self.expr(Truth, 1),
                self.expr(Truth, depth)
            ),
            2 => {
                let reducer = self.choose(&["sum", "product", "min", "max", "tally", "first"]);
                format!(
                    "table c for z in 1..1: \"x\" = {reducer}({} for {binders})",
                    self.expr(Number, depth)
                )
            }
            _ => format!("table c for {binders}: \"x\" = {}", self.expr(sort, depth)),
        }
    }

    /// A claim that must never be refuted.
    pub fn law(&mut self) -> String {
        let binders = self.binders(1);
        let law = self.choose(LAWS);
        let depth = self.rng.u32(0..=2);
        format!("claim law: forall {binders}: {}", self.fill(law, depth))
    }

    /// An open claim, with a bound past the values that are run singly, and the same as a finite one.
    pub fn open_and_finite(&mut self) -> [String; 2] {
        let relation = self.choose(&[">", ">="]);
        let from = self.choose(&["0", "1", "-3", "1/2", "-5/2", "7 - 1/3", "2^3"]);
        let n = self.declare(Number);
        let bound = self.rng.i32(-4..150);
        let body = format!("{n} < {} or {}", self.rng.i32(-4..150), self.expr(Truth, 2));
        [
            format!("claim c upto {bound}: forall {n} {relation} {from}: {body}"),
            format!("claim c: forall {n} in -9..{bound} where {n} {relation} {from}: {body}"),
        ]
    }

    /// A condition of the kind that compiled code prunes by: it has nothing that could fail.
    fn harmless(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            let sides = ["i", "j", "k", "w[i]", "w[j]", "w[k]", "w[i] + 1", "j - i", "2"];
            let link = |this: &mut Self| format!(" {} {}", this.choose(&["<", "<=", "="]), this.choose(&sides));
            return format!(
                "{}{}{}",
                self.choose(&sides),
                link(self),
                if self.rng.u8(..4) == 0 { link(self) } else { "".into() }
            );
        };
        let left = self.harmless(depth);
        let right = self.harmless(0);
        format!(
            "{}({left} {} {right})",
            self.choose(&["", "", "not "]),
            self.choose(&["and", "or"])
        )
    }

    /// Shapes that the free forms seldom reach: pruned loops, states ranked as permutations, and long games.
    pub fn shaped(&mut self) -> String {
        let mut number = |range| self.rng.u8(range);
        let [a, b, c, d] = [1..4, 2..6, 1..9, 1..9].map(&mut number);
        match number(0..4) {
            0 => format!(
                "system m() {{ var t: 0..2 = 0 var p: perm(9) = 1..9
                  move swap(i in [{a}, {c}, 8]) do p[i] := p[i + 1], p[i + 1] := p[i]
                  move turn do p := reverse(p[{b}..9]) ++ p[1..{b} - 1], t := (t + {d}) mod 3 }}
                table c for z in 1..1: \"x\" = layers(m(), 5)"
            ),
            1 => format!(
                "system m() {{ var x: 0..20 = 20 var y: 0..{c} = {c}
                  move left(k in [{a}, {b}, {d}]) when x >= k do x := x - k  move right(k in 1..{a}) when y >= k do y := y - k }}
                table c for x in 17..20: \"x\" = (grundy(m() with x: x), wins(m() with x: x, misere: true))"
            ),
            // With fewer orders, the loop over them would stay in the evaluator.
            _ => format!(
                "table c for w in perms(5): \"x\" = {} i in 1..4, j in 1..4, k in 2..5 where {}: {}",
                self.choose(&["exists", "forall"]),
                self.harmless(u32::from(a % 2)),
                self.harmless(u32::from(b / 2))
            ),
        }
    }

    pub fn system(&mut self) -> String {
        self.scope = [
            ("a", Number),
            ("n", Number),
            ("xs", List),
            ("p", List),
            ("f", Truth),
            ("s", Set),
            ("t", Pair),
        ]
        .map(|(name, sort)| (name.into(), sort))
        .into();
        let wide = self.choose(&["-1..2", "int"]);
        let mut text = format!(
            "system m(n) {{ var a: {wide} = 0 var xs: [0..2; n] = [0 for i in 1..n] var p: perm(3) = [1, 2, 3] var f: bool = false var s: {{0..2}} = {{}} var t: (0..1, 1..2) = (0, 1)\n"
        );
        let ends = self.rng.bool();
        for index in 0..self.rng.usize(1..=3) {
            let outer = self.scope.len();
            let parameter = self.declare(Number);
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
                "a := if a < 3 then 9223372036854775806 else if a > 9223372036854775807 then 0 else a + 1",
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
