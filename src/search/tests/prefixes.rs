//! Random claims of the kinds that are pruned: conditions on the members of a tree of prefixes.

use fastrand::Rng;

/// `x` is the member. In a form, `$B` is a truth about it, `$N` a number, `$K` a small constant and `$R` a relation.
struct Family {
    /// Each with a small size, and one that is large enough for the checker to prune.
    domains: &'static [[&'static str; 2]],
    truths: &'static [&'static str],
    numbers: &'static [&'static str],
}

pub const PRELUDE: &str = "
def rises(w, i) = w[i] < w[i + 1]
def height(w, 0) = 0
def height(w, i) = height(w, i - 1) + w[i]
def apart(a, b) = abs(a - b) > 1
system hop { var at: 0..3 = 0  move go when at < 3 do at := at + 1 }
def first_few(0) = []
def first_few(k) = 1..k
def q = symbol(\"q\")
def is_sparse(g, k) = matching_number(g) <= k and not has_subgraph(g, cycle_graph(4))
";

const LISTS: Family = Family {
    domains: &[
        ["perms(5)", "perms(7)"],
        ["perms(4)", "perms(7)"],
        ["words(0..1, 8)", "words(0..1, 12)"],
        ["words(1..3, 5)", "words(1..3, 8)"],
        ["words({-2, 1, 5}, 4)", "words({-2, 1, 5, 6}, 6)"],
        ["words(1..70, 1)", "words(1..70, 2)"],
        ["partitions(11)", "partitions(29)"],
        ["compositions(7)", "compositions(13)"],
        ["dyck_paths(5)", "dyck_paths(9)"],
        ["multisets({1, 2, 4, 7}, 6)", "multisets(1..9, 7)"],
        [
            "arrangements([1, 1, 2, 4, 4, 4])",
            "arrangements([1, 1, 2, 2, 3, 5, 5, 5])",
        ],
        [
            "linear_extensions(6, {(1, 3), (4, 2)})",
            "linear_extensions(7, {(5, 2)})",
        ],
        ["avoiders(7, [[1, 3, 2], [4, 3, 2, 1]])", "avoiders(8, [[1, 2, 3]])"],
    ],
    truths: &[
        "forall i in 1..len(x), j in i+1..len(x): abs(x[i] - x[j]) != j - i",
        "forall i in 1..len(x)-1: x[i] + $K $R x[i+1]",
        "forall i in 1..len(x)-1: apart(x[i], x[i+1])",
        "forall i in 1..len(x)-2: rises(x, i) iff not rises(x, i + 1)",
        "forall i in 1..len(x)-1: is_prime(x[i] + x[i+1]) or i > $K",
        "not exists i in 1..len(x), j in i+1..len(x), k in j+1..len(x): x[i] + x[k] = 2 * x[j]",
        "exists i in 1..len(x): x[i] $R i",
        "forall h in 1..len(x) div 2, i in 1..len(x)-2h+1 where h > $K: x[i..i+h-1] != x[i+h..i+2h-1]",
        "len(x) > 7 and x[1..4] = x[5..8]",
        "len(x) > 4 and x[1..4] $R x[2..5]",
        "forall d in 1..$K: distinct([x[i+d] - x[i] for i in 1..len(x)-d])",
        "distinct([(x[i] + i) mod 5 for i in 1..len(x) where i <= $K + 1])",
        "distinct([(x[i], x[i+1]) for i in 1..len(x)-1])",
        "distinct([100 * x[i] + 999 * x[i+1] for i in 1..len(x)-1])",
        "len(set(x)) = len(x)",
        "forall i in 1..len(x): x[x[i]] $R i",
        "forall i in 1..len(x): x[(x[(x[i] mod len(x)) + 1] mod len(x)) + 1] != i",
        "forall i in 1..len(x): height(x, i) $R $K * i",
        "forall i in 1..len(x): x[i] mod i = 0 or i mod x[i] = 0",
        "forall a in x: a in {1, 2, 3, 5, 8} or a / 2 $R $K",
        "x[$K] $R $K",
        "x[1] $R x[2]",
        "x $R reverse(x)",
        "avoids(x, [1, 3, 2])",
        "contains(x, [2, 1, 4, 3])",
        "occurrences(x, 1..$K) $R $K",
        "$K in x",
        "sort(x) $R x",
        "sort([abs(x[i+1] - x[i]) for i in 1..len(x)-1]) = 1..len(x)-1",
        "{x[i] - i for i in 1..len(x) where i < 4} = {-1, 0, $K}",
        "distinct([x[i] - i for i in 1..len(x)])",
        "distinct(x)",
        "1 / (x[1] - $K) > 0",
        "gcd(x) = 1",
        "sort(x) = 1..len(x) = sort(reverse(x))",
        "x[1..2] $R 1..2 in [[1, 2], [2, 1]]",
        "first_few(abs(x[1]) mod 4) $R [1, 2]",
        "partitions(abs(x[1]) mod 4) $R [[1, 1], [2]]",
        "reverse(x) $R reverse(sort(x))",
        "reverse(x) = reverse(x)",
    ],
    numbers: &[
        "len(x)",
        "sum(x)",
        "max(x)",
        "min(x)",
        "len(set(x))",
        "x[len(x)]",
        "sum(i * x[i] for i in 1..len(x))",
        "sum(abs(x[i] - x[i+1]) for i in 1..len(x)-1)",
        "count(i in 1..len(x) where x[i] $R i)",
        "count(i in 1..x[1] where i in x)",
        "product((a mod 3) + 1 for a in x)",
        "max(x[i] - i for i in 1..len(x))",
        "descents(x)",
        "inversions(x)",
        "major_index(inverse(x))",
        "inversions(reverse(x))",
        "lis(x)",
        "lds(x)",
        "xor(abs(a) for a in x)",
        "len({a + b for a in x, b in x})",
        "len({x[i..j] for i in 1..len(x), j in i..min(i + 2, len(x))})",
        "sum(x ++ [$K]) div x[1]",
    ],
};

const SETS: Family = Family {
    domains: &[
        ["subsets(1..7)", "subsets(1..12)"],
        ["subsets({-3, 0, 1, 4, 6, 7})", "subsets(-3..9)"],
        ["subsets(1..9, 4)", "subsets(1..16, 5)"],
        ["subsets(1..70, 1)", "subsets(0..99, 2)"],
    ],
    truths: &[
        "forall a, b in x where a < b: 2b - a not in x",
        "forall a, b in x: a + b not in x",
        "forall a, b in x where a < b: (a + b) / 2 not in x",
        "forall a, b in x where a != b: apart(a, b)",
        "forall a, b in x where a < b: b mod a != 0",
        "forall a in x: a + $K in x or a > 5",
        "distinct([b - a for a, b in x where a < b])",
        "len({a + b for a, b in x where a <= b}) = count(a, b in x where a <= b)",
        "exists a in x: a $R $K",
        "distinct([sum(T) for T in subsets(x, 2)])",
        "len(x) > 4 or forall T in subsets(x): sum(T) != 3 * $K",
        "len({a + b for a, b in x}) = 10",
        "$K in x",
        "$K not in x",
        "is_subset({1, $K}, x)",
        "x = {1, 4} or x = {a + 1 for a in x}",
        "intersection(x, {a + 1 for a in x}) = {}",
        "len(x) > 1 and list(x)[2] $R $K",
        "forall k in 1..6: exists a in x: abs(a - k) <= 1",
        "reverse(list(x)) $R reverse(sort(x))",
        "list(x) = 1..$K = sort(x)",
    ],
    numbers: &[
        "len(x)",
        "sum(x)",
        "max(x)",
        "max(union(x, {0})) - min(union(x, {9}))",
        "len({a + b for a in x, b in x})",
        "len({(a mod 3, b mod 2) for a in x, b in x})",
        "len({40a - b for a in x, b in x})",
        "sum({a mod 4 for a in x})",
        "len(difference(x, {2, 3}))",
        "count(a, b in x where a + b in x)",
        "sum(a^2 for a in x)",
    ],
};

const GRAPHS: Family = Family {
    domains: &[
        ["graphs(4)", "subsets([(i, j) for i in 1..4, j in 1..3])"],
        ["matchings(4)", "matchings(6)"],
        ["tournaments(5)", "tournaments(6)"],
        ["posets(5)", "posets(6)"],
        ["polyominoes(5)", "polyominoes(6, fixed: true)"],
    ],
    truths: &[
        "not exists i in 1..4, j in i+1..4, k in j+1..4: (i, j) in x and (i, k) in x and (j, k) in x",
        "forall v in 1..4: count((a, b) in x where a = v or b = v) $R $K",
        "forall (a, b) in x: a + b != $K",
        "distinct([e[1] for e in x])",
        "(1, 2) in x iff (2, 3) in x",
    ],
    numbers: &["len(x)", "sum(a * b for (a, b) in x)", "len({e[2] for e in x})"],
};

const CLASSES: Family = Family {
    domains: &[
        ["unlabelled_graphs(5)", "unlabelled_graphs(6)"],
        [
            "unlabelled_graphs(6, connected: true, max_degree: 3)",
            "unlabelled_graphs(7, without: [cycle_graph(4)], min_degree: 1)",
        ],
        [
            "labelled_graphs(4)",
            "unlabelled_graphs(6, without_induced: [path_graph(4)])",
        ],
        ["trees(7)", "trees(10)"],
    ],
    truths: &[
        "clique_number(x) $R $K",
        "$K $R independence_number(x)",
        "1 $R chromatic_number(x) $R $K",
        "girth(x) $R $K + 2",
        "diameter(x) $R $K",
        "len(edges(x)) $R 2 * $K",
        "max(degrees(x)) $R $K",
        "has_subgraph(x, path_graph($K + 1))",
        "has_subgraph(x, complete_bipartite(1, $K), induced: true)",
        "is_bipartite(x)",
        "is_planar(x)",
        "is_connected(x)",
        "is_hamiltonian(complement(x))",
        "is_sparse(x, $K)",
        "x = complement(x) or x in [path_graph(4), complete_graph(5)]",
        "sort([x, complement(x)])[1] = x",
        "adjacent(x, 1, $K + 2)",
        "1 / (connectivity(x) - 1) > 0",
        "is_log_concave(coefficients(independence_polynomial(x, q)))",
        "let f = chromatic_polynomial(x, q): coefficients(f)[2] $R $K",
        "independence_polynomial(x, q) = 1 + 4q + $K * q^2",
    ],
    numbers: &[
        "matching_number(x)",
        "domination_number(x)",
        "len(components(x))",
        "radius(x)",
        "sum(degree(x, v)^2 for v in vertices(x))",
        "count((u, v) in edges(x) where neighbours(x, u) ∩ neighbours(x, v) = {})",
        "len({induced(x, S) for S in subsets(vertices(x), 3)})",
        "spanning_trees(x)",
        "rank(adjacency_matrix(x))",
        "chromatic_polynomial(x, $K)",
        "automorphisms(x)",
    ],
};

const ROWS: Family = Family {
    domains: &[
        ["words(perms(3), 3)", "words(perms(3), 5)"],
        ["words(words(0..1, 3), 2)", "words(words(0..1, 3), 4)"],
        ["tableaux([3, 3, 3])", "tableaux([4, 3, 3])"],
        ["multisets(perms(3), 3)", "matrices(0..1, 4, 3)"],
        ["words({[1, 2, 2], [3, 1, 0], [0, 0, 1]}, 4)", "words(dyck_paths(3), 5)"],
    ],
    truths: &[
        "forall j in 1..$K: distinct([x[i][j] for i in 1..len(x)])",
        "x[1] = 1..3",
        "x[1] $R x[2]",
        "distinct(x)",
        "forall r in x: r[1] $R r[3]",
        "forall j in 1..3: sum(r[j] for r in x) $R 2 * $K",
    ],
    numbers: &[
        "sum(x[i][(i mod 3) + 1] for i in 1..len(x))",
        "len(set(x))",
        "sum(inversions(r) for r in x)",
    ],
};

const BLOCKS: Family = Family {
    domains: &[
        ["set_partitions(5)", "set_partitions(8)"],
        ["words(subsets(1..3), 2)", "words(subsets(1..3), 4)"],
    ],
    truths: &[
        "forall B in x: len(B) $R $K",
        "forall B in x, a in B: a + 1 not in B",
        "forall B in x, a, b in B: a + b not in B",
        "exists B in x: 1 in B and $K in B",
        "{$K} in x",
    ],
    numbers: &[
        "len(x)",
        "max(len(B) for B in x)",
        "count(B in x where sum(B) mod 2 = 0)",
    ],
};

const LETTERS: Family = Family {
    domains: &[
        ["words(\"abc\", 4)", "words(\"abc\", 8)"],
        ["words({\"a\", \"bb\"}, 8)", "words({\"a\", \"bb\"}, 12)"],
    ],
    truths: &[
        "forall i in 1..len(x)-1: x[i] $R x[i+1]",
        "x[$K] $R \"b\"",
        "x[1..len(x) div 2] = x[len(x) div 2 + 1..len(x)]",
        "\"a\" in x",
    ],
    numbers: &[
        "count(c in x where c = \"a\")",
        "count(i in 2..len(x) where x[i] != x[i-1])",
    ],
};

/// Each domain brings further binders with it.
const PAIRS_OF_LISTS: Family = Family {
    domains: &[
        ["perms(4), y in perms(4)", "perms(5), y in perms(4)"],
        ["perms(3), u in subsets(1..2), y in perms(4)", "perms(5), y in perms(3)"],
        [
            "words(1..2, 5), y in words(1..3, 3)",
            "words(1..2, 7), y in words(1..3, 3)",
        ],
        ["dyck_paths(3), y in perms(4)", "dyck_paths(6), y in words(0..1, 4)"],
        [
            "perms(3), u in subsets(1..4, 2), y in dyck_paths(3)",
            "perms(5), u in words(perms(2), 2), y in perms(3)",
        ],
        ["perms(4), y in words(1..x[1], 3)", "perms(5), y in partitions(6)"],
    ],
    truths: &[
        "x $R x",
        "x[1] $R x[2]",
        "forall i in 1..len(y)-1: y[i] + $K $R 2 * y[i+1]",
        "y[1] $R $K",
        "forall i in 1..3: x[i] $R y[i]",
        "distinct([(x[i], y[i]) for i in 1..3])",
        "forall i in 1..3: x[y[i]] $R y[x[i]]",
        "x[1..3] $R y[1..3]",
        "x[1] in y",
        "1 / (y[2] - $K) > 0",
    ],
    numbers: &[
        "sum(y)",
        "y[1] * len(x)",
        "inversions(y)",
        "inverse(y)[1]",
        "count(i in 1..3 where x[i] $R y[i])",
    ],
};

const PAIRS_OF_SETS: Family = Family {
    domains: &[
        ["subsets(1..5), y in subsets(1..4)", "subsets(1..7), y in subsets(1..4)"],
        [
            "subsets(1..6, 3), y in subsets(0..6, 2)",
            "subsets(1..9, 3), y in subsets(1..6, 3)",
        ],
        [
            "subsets(1..6, 2), y in subsets(1..5)",
            "subsets(1..7), y in subsets(1..5, 2)",
        ],
        [
            "subsets(1..4), u in set_partitions(3), y in subsets(1..5, 3)",
            "subsets(1..7), y in subsets(x)",
        ],
    ],
    truths: &[
        "$K in x",
        "$K not in y",
        "intersection(x, y) = {}",
        "is_subset(y, x)",
        "distinct([a + b for a in x, b in y])",
        "forall a in x, b in y: a + $K $R 2 * b",
        "forall a, b in y where a < b: b - a not in x",
        "x = y or x != {a + 1 for a in y}",
    ],
    numbers: &[
        "len(y)",
        "sum(x)",
        "sum(y) - sum(x)",
        "max(y)",
        "len({a + b for a in x, b in y})",
        "len(union(x, y))",
    ],
};

const TRUTHS: &[&str] = &[
    "$B and $B",
    "$B and $B",
    "$B or $B",
    "not $B",
    "$B implies $B",
    "$N $R $K",
    "$N $R 3 * $K",
    "$N $R $N",
    "$N = $K (mod 3)",
    "if $B then $B else $B",
    "-$N * 2^57 $R $N * 2^57",
    "let huge = ($N - 9) * 2^57: huge < 0 and abs(huge) > 5",
    "len({$N * 2^59, $N * 2^60, 1}) = 3",
    "(q + $N)^2 != q^2 + 4q + 4",
    "degree(($N - $K) * q + 1) = 1",
    "exists now in runs(hop): eventually(now.at = $K + 1 - len([x]))",
];

const NUMBERS: &[&str] = &[
    "$N + $N",
    "$N - 2 * $N",
    "$N * $N",
    "$N mod 3",
    "($N - 4) div 3",
    "floor($N / 2)",
    "max($N, $N)",
    "if $B then $N else $K",
    "abs($N - 5)",
    "abs(($N - 3) * 2^59) mod 7",
    "(($N * 2^58 + 1) * $N) div 2^58",
];

/// `$D` is the domain.
const STATEMENTS: &[&str] = &[
    "claim c: forall x in $D: $B",
    "claim c: forall x in $D: not $B or not $B",
    "claim c: forall x in $D where $B: $N < 1000",
    "claim c: forall x in $D where $B: $B",
    "claim c: forall x in $D: $B implies $N < 1000",
    "claim c: forall x in $D, m in 1..2 where $B: $N + m $R 3 * $K",
    "claim c: forall m in 1..2, x in $D where $B: $N > m - 99",
    "table c for z in 1..1: \"v\" = count(x in $D where $B)",
    "table c for z in 1..1: \"v\" = count(x in $D where $B and $B)",
    "table c for z in 1..1: \"v\" = count(x in $D, m in 1..3 where $B and $N $R m)",
    "table c for z in 1..1: \"v\" = exists x in $D: $B and $B",
    "table c for z in 1..1: \"v\" = first(x for x in $D where $B)",
    "table c for z in 1..1: \"v\" = sum($N for x in $D where $B)",
    "table c for z in 1..1: \"v\" = min($N for x in $D where $B)",
    "table c for z in 1..1: \"v\" = max($N for x in $D where $B)",
    "table c for z in 1..1: \"v\" = min($N for x in $D)",
    "table c for z in 1..1: \"v\" = sum(if $B then $N else 0 for x in $D)",
    "table c for z in 1..1: \"v\" = tally(($N, 999 * $N, $N) for x in $D)",
    "table c for z in 1..1: \"v\" = max($N - m for x in $D, m in 1..2)",
    "table c for z in 1..1: \"v\" = tally(($N, $B) for x in $D where $B)",
    "table c for z in 1..1: \"v\" = {$N for x in $D where $B}",
    "table c for z in 1..1: \"v\" = [x for x in $D where $B and $B]",
    "table c for z in 1..1: \"v\" = sum(q^$N for x in $D where $B)",
    "table c for z in 1..1: \"v\" = sum(-$N * (q + z)^($N mod 3) / 2 for x in $D)",
    "table c for z in 1..1: \"v\" = count(x in $D where $B and (if $B then q else $N) = $K)",
    "table c for z in 1..1: \"v\" = max(substitute($N * q, q, if $B then 2 else 1) for x in $D)",
    "table c for x in $D where $B and $B: \"v\" = $N",
];

#[derive(Clone, Copy)]
pub enum Size {
    Small,
    Large,
}

pub fn statement(rng: &mut Rng, size: Size) -> String {
    let family = choose(
        rng,
        &[
            &LISTS,
            &LISTS,
            &LISTS,
            &LISTS,
            &SETS,
            &SETS,
            &SETS,
            &GRAPHS,
            &GRAPHS,
            &CLASSES,
            &CLASSES,
            &ROWS,
            &BLOCKS,
            &LETTERS,
            &PAIRS_OF_LISTS,
            &PAIRS_OF_SETS,
        ],
    );
    let domain = choose(rng, family.domains)[size as usize];
    let form = choose(rng, STATEMENTS).replace("$D", domain);
    fill(rng, family, &form, 2)
}

fn choose<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn fill(rng: &mut Rng, family: &Family, form: &str, depth: u32) -> String {
    let mut parts = form.split('$');
    let mut text = parts.next().unwrap_or_default().to_string();
    for part in parts {
        let is_compound = depth > 0 && rng.u8(..3) == 0;
        let forms = match &part[..1] {
            "B" if is_compound => TRUTHS,
            "B" => family.truths,
            "N" if is_compound => NUMBERS,
            "N" => family.numbers,
            "K" => &["1", "2", "3", "4"],
            _ => &["<", "<=", "=", "!=", ">", ">="],
        };
        let form = choose(rng, forms);
        let filled = fill(rng, family, form, depth.saturating_sub(1));
        text += &if part.starts_with(['B', 'N']) {
            format!("({filled})")
        } else {
            filled
        };
        text += &part[1..];
    }
    text
}
