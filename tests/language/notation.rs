//! Chains, functions passed by name, options, and the signs of papers.

use super::{are_proved, errors, values, verdicts};

#[test]
fn a_chain_binds_the_names_between_its_ends() {
    values(
        "[(i, j) for 1 <= i < j <= 3] => [(1, 2), (1, 3), (2, 3)]
        [(a, b) for 3 > a >= b > 0] => [(1, 1), (2, 1), (2, 2)]
        [[i for 1/2 < i < 7/2], [i for -3/2 <= i <= 3/2], [i for 7/2 >= i >= 1/2], [i for 2 < i < 3]] => [[1, 2, 3], [-1, 0, 1], [1, 2, 3], []]
        let n = 4: count(0 < a <= b < c <= n where a + b = c) => 4
        let n = 2: [(x, i) for x in [5], 0 ≤ i < n, let k = i where k >= 0] => [(5, 0), (5, 1)]
        [i for 2^63 - 1 < i <= 2^63] => [9223372036854775808]",
    );
    errors(
        "forall 1 <= i > 0: true => must ascend throughout
        let k = 2: forall 1 <= i < k < j <= 5: true => only new names
        forall 1 <= i <= i + 1: true => unknown name `i`",
    );
    are_proved(
        "claim all-n: forall n >= 0: sum(i for 0 <= i < n) = n(n - 1)/2
        claim own: let b = 2: count(1 < b < 3) = 1
        def count(truth) = if truth then 1 else 0",
    );
}

#[test]
fn functions_are_passed_by_name() {
    are_proved(
        r#"def shape(stat, n) = tally(stat(p) for p in perms(n))
        def gf(stat, n, q) = sum(q^stat(p) / stat([2, 1]) for p in perms(n))
        def twice(f, x) = apply(f, apply(f, x))
        def apply(f, x) = f(x)
        def iterate(f, 0, x) = x
        def iterate(f, k, x) = f(iterate(f, k - 1, x))
        def with_seven(h, f) = h(f, 7)
        def double(n) = 2n
        def triangle(n) = n(n + 1)/2
        claim built-in: shape(inversions, 5) = shape(major_index, 5) != shape(descents, 5)
        claim exponent: gf(inversions, 3, symbol("q")) = q_factorial(3, symbol("q"))
        claim own: twice(double, 3) = 12 and iterate(double, 10, 1) = 1024 and with_seven(twice, triangle) = 406
        claim number: apply(3, 4) = 12
        claim domain: apply(perms, 2) = [[1, 2], [2, 1]]"#,
    );
    for (source, cause) in [
        ("def f(g) = g  claim c: f(lis) = 1", "cannot be stored or returned"),
        ("def d(n) = 2n  claim c: [d] = []", "cannot be stored or returned"),
        ("def f(n) = 1/n(n + 1)  claim c: f(1) = 1", "two readings"),
        ("def f(g) = g(1) + unknown  claim c: true", "unknown name `unknown`"),
        ("def f(0) = 1  claim c: f(lis) = 1", "cannot match a function"),
    ] {
        assert!(verdicts(source).is_err_and(|error| error.contains(cause)), "{source}");
    }
}

#[test]
fn a_definition_has_options() {
    are_proved(
        "def ten = 10
        def digit_sum(n, base: ten, power: 1) = sum(d^power for d in digits(n, base: base))
        def most(n, stat: lis) = max(stat(p) for p in perms(n))
        claim c: [digit_sum(19), digit_sum(19, base: 2), digit_sum(19, power: 2, base: 16)] = [10, 3, 10]
        claim d: most(4) = 4 and most(4, stat: inversions) = 6",
    );
    for (source, cause) in [
        (
            "def f(n, base: 10) = n  claim c: f(1, bass: 2) = 1",
            "did you mean `base`",
        ),
        ("def f(n, base: 10) = n  claim c: f(1, 2) = 1", "given by name"),
        (
            "def f(n, base: 10) = n  claim c: f(1, base: 2, base: 2) = 1",
            "given twice",
        ),
        ("def f(base: 10, n) = n", "options come after"),
        ("def f(n, base: n) = n", "no variable or parameter"),
        ("def f(0, b: 1) = 0  def f(n, b: 2) = n", "the same options"),
        ("def f(n, b: f(1)) = n  claim c: f(1) = 1", "needs itself"),
    ] {
        assert!(verdicts(source).is_err_and(|error| error.contains(cause)), "{source}");
    }
}

#[test]
fn the_signs_of_papers_are_read() {
    values(
        "let S = {1, 2}: [|S|, |-3/2|, 2|S|, |S ∪ {3}|, ||S| - 5|, |S|^2] => [2, 3/2, 4, 3, 3, 4]
        [{1, 2} ∩ {2, 3}, {1} ∪ {2} ∪ {3}, (1..3) ∖ {2}] => [{2}, {1, 2, 3}, {1, 3}]
        [{1} ⊆ {1, 2} ⊆ {2}, {1, 2} ⊇ {1}, 3 ∣ 6 ∣ 12, 0 ∣ 5, 4 ∤ 6] => [false, true, true, false, true]
        [1/2 ≡ 3 (mod 5), 1/2 ≡ -1/3 (mod 5), 1/2 ≡ 1 (mod 5), sum(1/k for k in 1..6) ≡ 0 (mod 49)] => [true, true, false, true]",
    );
    errors(
        "1/2 ≡ 1/2 (mod 4) => shares a factor
        {1} ∪ {2} ∩ {3} => add brackets
        3 | 6 => U+2223
        true || false => write `or`
        {x | x in 1..3} => for x in S",
    );
}

#[test]
fn other_programs_names_lead_to_ours() {
    errors(
        "det([[1]]) => `determinant(A)`
        sqrt(2) => numbers are exact
        phi(4) => `totient(n)`
        mu(4) => `moebius(n)`
        maj([1]) => `major_index(p)`
        unlabeled_graphs(3) => `unlabelled_graphs(n)`
        let g = path_graph(2): g.order() => `len(vertices(g))`
        forall g in graphs(3): is_connected(g) => `graph(n, g)`
        _natural(1) => unknown name",
    );
}

#[test]
fn a_range_is_a_pattern_to_the_solver_too() {
    let source = "claim a by sat: forall p in perms(6): contains(p, 1..3)
        claim b by sat: max(occurrences(p, 1..3) for p in perms(6)) = 20
        claim c by sat: exists p in perms(6): avoids(p, 1..3)";
    // A certificate that is given as text has no side file, and so no refutation.
    let expected = ["refuted checked", "proved unchecked", "proved checked"];
    assert_eq!(super::verdicts(source).unwrap(), expected);
}
