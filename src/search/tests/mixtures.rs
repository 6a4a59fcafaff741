//! Generated statements that mix the features, each of which is a way to skip a case.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::conditions::{Conditions, DEFINITIONS};
use super::generate::Generator;
use super::models::pick;
use super::prefixes::{self, Size};
use super::{forms, interchangeable};

pub struct Mixture {
    pub source: String,
    /// The same with numbers for interchangeable values, and with new names for the definitions that hide built-ins.
    pub spelled_out: String,
}

/// Each has the type of the built-in that it hides, and none of the properties on which a pass or a twin might lean.
const HIDERS: &[&str] = &[
    "def abs(x) = 2 - x",
    "def avoids(p, r) = len(p) > len(r) and p[2] < p[3]",
    "def chromatic_number(g) = 4 - (len(edges(g)) mod 3)",
    "def clique_number(g) = len(edges(g)) mod 4",
    "def complement(g) = g",
    "def contains(p, r) = sum(p) mod 2 = 0",
    "def degrees(g) = [len(edges(g)) mod 3, 1]",
    "def descents(p) = count(a in p where a > 1)",
    "def difference(A, B) = set(B)",
    "def distinct(S) = len(S) mod 2 = 0",
    "def dyck_paths(n) = words([-1, 1], n)",
    "def fills(g, s) = len(s) mod 2 = 1",
    "def floor(x) = ceil(x) + 1",
    "def girth(g) = len(edges(g))",
    "def graphs(n) = subsets([(i, 1) for i in 1..n])",
    "def independence_number(g) = len(edges(g)) mod 5",
    "def intersection(A, B) = set(A)",
    "def inverse(p) = p",
    "def inversions(p) = len(p) - sum(p)",
    "def is_bipartite(g) = len(edges(g)) > 3",
    "def is_connected(g) = len(edges(g)) < 5",
    "def is_planar(g) = len(edges(g)) mod 2 = 0",
    "def is_prime(n) = n mod 3 = 1",
    "def is_subset(A, B) = len(A) >= len(B)",
    "def len(S) = count(a in S) + 1",
    "def lis(p) = sum(p) mod 4",
    "def list(S) = [a for a in S] ++ [a for a in S]",
    "def major_index(p) = sum(p) mod 3",
    "def matching_number(g) = 3 - (len(edges(g)) mod 3)",
    "def moves(s) = {s}",
    "def partitions(n) = compositions(n div 2)",
    "def perms(n) = words(1..2, n)",
    "def reachable(s, d) = layer(s, d)",
    "def reverse(S) = S",
    "def set(S) = {a for a in S where count(b in S where a = b) = 1}",
    "def sort(S) = [a for a in S]",
    "def trees(n) = unlabelled_graphs(4)",
    "def union(A, B) = set(B)",
    "def words(S, n) = multisets(S, n)",
];

/// Each call of `name` becomes a call of `my_name`.
fn renamed(text: &str, name: &str) -> String {
    let mut renamed = text.to_string();
    for (at, _) in text.rmatch_indices(&format!("{name}(")) {
        if !text[..at].ends_with(|letter: char| letter.is_alphanumeric() || letter == '_') {
            renamed.insert_str(at, "my_");
        }
    }
    renamed
}

impl Mixture {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let alike = |source: String| Self {
            spelled_out: source.clone(),
            source,
        };
        let mixture = match rng.u8(..8) {
            0 | 1 => alike(prefixes::PRELUDE.to_string() + &prefixes::statement(rng, Size::Small)),
            2 | 3 => alike(for_the_solver(rng)),
            4 | 5 => interchangeable::statement(rng),
            _ => alike(forms::PRELUDE.to_string() + &Generator::new(rng.u64(..)).statement()),
        };
        let hiders = BTreeSet::from_iter((0..rng.u8(..3)).filter_map(|_| hider(&mixture.source, rng)));
        let definitions = String::from_iter(hiders.iter().map(|hider| format!("{hider}\n")));
        let rename = |text: String, hider: &&str| renamed(&text, name(hider));
        Self {
            spelled_out: hiders.iter().fold(definitions.clone() + &mixture.spelled_out, rename),
            source: definitions + &mixture.source,
        }
    }
}

fn name(hider: &str) -> &str {
    hider["def ".len()..].split_once('(').unwrap().0
}

/// Mostly of a built-in that the statement calls. The others may be called by the library, which must not notice.
fn hider(source: &str, rng: &mut Rng) -> Option<&'static str> {
    let statement = &source[source.rfind("\ndef ").unwrap_or(0)..];
    let is_any = rng.u8(..4) == 0;
    let is_wanted = |hider: &&str| is_any || statement.contains(&format!("{}(", name(hider)));
    rng.choice(Vec::from_iter(HIDERS.iter().copied().filter(is_wanted)))
}

/// Questions for the solver in a table's cells, with other loops around them and polynomials among their conditions.
fn for_the_solver(rng: &mut Rng) -> String {
    let mut conditions = Conditions::new(rng.u64(..));
    let domain = conditions.domain();
    let [a, b, n] = [conditions.truth(2), conditions.truth(1), conditions.number(1)];
    let filter = pick(
        rng,
        &[
            &a,
            &a,
            &a,
            &format!("{a} and (q + {n})^2 != q^2 + 2k * q + k^2"),
            &format!("degree((k - 1) * q + 1) = 1 or {a}"),
        ],
    );
    let cell = pick(
        rng,
        &[
            &format!("exists m in {domain}: {filter} and {n} > k"),
            &format!("forall m in {domain} where {filter}: {b}"),
            &format!("max(k * {n} for m in {domain} where {filter})"),
            &format!("min({n} - k for m in {domain} where {filter})"),
            &format!("count(j in 0..2 where exists m in {domain} where {filter}: {n} = j + k)"),
            &format!("q^k * (if forall m in {domain}: {filter} or {b} then 1 else q)"),
        ],
    );
    format!("{DEFINITIONS}def q = symbol(\"q\")\ntable t for k in 1..2: \"v\" = {cell}")
}
