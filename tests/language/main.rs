//! What expressions mean, against values worked out by hand or well known.

#![cfg(feature = "search")]

mod algebra;
mod graphs;
mod notation;
mod objects;
mod systems;

/// Each line is an expression, ` => `, and its value.
#[track_caller]
fn values(lines: &str) {
    for (expression, value) in lines.lines().filter_map(|line| line.trim().split_once(" => ")) {
        let found = everycase::eval(expression)
            .unwrap_or_else(|error| panic!("{error}"))
            .to_string();
        assert_eq!(found, value, "{expression}");
        let again = everycase::eval(&format!("let (q, t) = (symbol(\"q\"), symbol(\"t\")): {value}"));
        assert_eq!(again.unwrap().to_string(), value, "a value reads back");
    }
}

/// Each line is an expression, ` => `, and part of the error.
#[track_caller]
fn errors(lines: &str) {
    for (expression, cause) in lines.lines().filter_map(|line| line.trim().split_once(" => ")) {
        let error = everycase::eval(expression).expect_err(expression).to_string();
        assert!(error.contains(cause) && error.contains("expression:1:"), "{error}");
    }
}

/// The verdict of each claim in a file, with the checker's status, or else the file's error.
fn verdicts(source: &str) -> Result<Vec<String>, String> {
    let decide = |claim: &everycase::Claim| {
        let result = claim.verify(&everycase::Options::default());
        let status = result
            .certificate
            .map(|text| everycase::check(&text, everycase::Effort::Bounded).status);
        format!(
            "{} {}",
            result.verdict,
            status.map_or(result.json, |status| status.to_string())
        )
    };
    Ok(everycase::parse(source)
        .map_err(|error| error.to_string())?
        .iter()
        .map(decide)
        .collect())
}

#[track_caller]
fn are_proved(source: &str) {
    assert_eq!(
        verdicts(source),
        Ok(vec!["proved checked".into(); source.matches("claim ").count()]),
        "{source}"
    );
}

#[test]
fn arithmetic_is_exact() {
    values(
        "[-2^2, 2^3^2, 2^-2, 0^0, (2/3)^-2, (-1)^(10^30)] => [-4, 512, 1/4, 1, 9/4, 1]
        [7 div 2, -7 div 2, 7 div -2, -7 mod 2, 7 mod -2, 6/4] => [3, -4, -4, 1, -1, 3/2]
        [2^63 - 1 + 1, -2^63 / -1, -2^63 div -1, -2^63 mod -1, -2^70 mod 3] => [9223372036854775808, 9223372036854775808, 9223372036854775808, 0, 2]
        let n = 3: [2n, n(n+1), 2n^2, n(n+1)^2, (n+1)(n+2), n!, 2(n+1)!, (2n)!] => [6, 12, 18, 48, 20, 6, 48, 720]
        [abs(-1/2), floor(-1/2), ceil(-1/2), gcd(0, 0), gcd(-4, 6), lcm(4, -6), isqrt(99), xor(1, 2, 7), mex([0, 1, 3])] => [1/2, -1, 0, 0, 2, 12, 9, 4, 2]
        [binomial(5, 2), binomial(2, 5), binomial(5, -1), binomial(-2, 3), binomial(1/2, 2)] => [10, 0, 0, -4, -1/8]
        [divisors(12), factors(360), factors(1), factors(2^64 + 1), digits(10, base: 2)] => [[1, 2, 3, 4, 6, 12], [2, 2, 2, 3, 3, 5], [], [274177, 67280421310721], [1, 0, 1, 0]]
        [is_prime(n) for n in [-7, 1, 2, 3215031751, 2^61 - 1, 318665857834031151167461, 3317044064679887385961981, 2^127 - 1]] => [false, false, true, false, true, false, false, true]
        [lcm(k for k in 1..10), gcd(6k for k in 2..3), xor(k for k in 1..6), lcm(k for k in 1..0)] => [2520, 6, 7, 1]
        [union(k..2k for k in [1, 3]), intersection({k, 9} for k in 1..2), union({k} for k in 1..0)] => [{1, 2, 3, 4, 5, 6}, {9}, {}]
        [factors((2^61-1)^2), factors(2 * (2^31-1)^6 * 1009^3)[4..5]] => [[2305843009213693951, 2305843009213693951], [1009, 2147483647]]
        count(n in 1..10^5 where is_prime(n)) => 9592
        forall b in 2..17, n in 0..700: let d = reverse(digits(n, base: b)): max(d) < b and (d[len(d)] > 0 or d = [0]) and sum(d[i] * b^(i - 1) for i in 1..len(d)) = n => true
        (len(digits(10^5000)), len(digits(10^5000 - 1)), [valuation(5 * 3^k, 3) for k in 0..20] = 0..20) => (5001, 5000, true)
        (10^100 < infinity, min(infinity, 3), is_integer(infinity)) => (true, 3, false)",
    );
}

#[test]
fn paper_notation_works() {
    values(
        "let n = 3: [2ⁿ, n², 2ⁿ⁺¹, n²(n+1), 2⁻¹, 7 − 2 × 3, 2·n, ⌊7/2⌋, ⌈7/2⌉] => [8, 9, 16, 36, 1/2, 1, 6, 3, 4]
        ∀ α ∈ 1..3: ∃ β ∈ 1..4: α ≤ β ≠ α and β ∉ {0} and β ≥ 2 => true
        [7 ≡ 1 (mod 3), -1 ≡ 5 ≡ 2 (mod 3), 7 ≢ 1 (mod 3), 7 mod 3 = 1, 7 mod 3 = 4 mod 3, 1 = (7 mod 3)] => [true, true, false, true, true, true]",
    );
    errors(
        "let n = 1: 1/2n => `1/(2n)` or `(1/2)n`
        let n = 1: 2^2n => `2^(2n)` or `(2^2)n`
        let n = 1: 3n! => `(3n)!` or `3(n!)`
        let n = 1: n!=6 => `n! = 6` or `n != 6`
        let n = 1: 1/n(n+1) => two readings
        1 != 2 != 3 => distinct([1, 2, 3])
        7 = 1 mod 3 => `7 ≡ 1 (mod 3)` or `7 = (1 mod 3)`
        true iff true iff true => does not chain
        len({1..3}) => `set(1..3)` or `{(1..3)}`
        0.25 => 25/100",
    );
}

#[test]
fn logic_stops_early() {
    values(
        "[false and 1/0 = 1, true or 1/0 = 1, false implies 1/0 = 1, 2 < 1 < 1/0, false implies false implies false] => [false, true, true, false, true]
        [not 1 = 2, not true or true, true or true and false, false and false iff false] => [true, true, true, true]
        exists n in 1..10^30: n = 3 or 1 / (n - 4) = 0 => true
        first(p[1..3] for p in perms(40) where p[39] > p[40]) => [1, 2, 3]
        1 + if true then 1 else 2 + 10 => 2",
    );
}

#[test]
fn collections_are_ordered() {
    values(
        r#"sort([[2], [1, 2], [], [1]]) => [[], [1], [1, 2], [2]]
        {{2}, {1, 3}, {}, {1}} => {{}, {1}, {1, 3}, {2}}
        ([5, 6, 7][2..3], [5][9..8], "abc"[2], "a\"" ++ "b", reverse("ab"), (1, "x")[2]) => ([6, 7], [], "b", "a\"b", "ba", "x")
        ([5, 6, 7][2..2], len(list(1..10^5) ++ list(1..10^5))) => ([6], 200000)
        tally([3, 1, 3]) ++ tally(n mod 2 for n in 1..3) => [(1, 1), (3, 2), (0, 1), (1, 2)]
        [a + c for (a, (b, c)) in [(1, (2, 3)), (4, (5, 6))], let d = b where d > 2] => [10]
        (union({1}, {2}), intersection({1, 2}, {2}), difference({1, 2}, {2}), is_subset({}, {1}), distinct([1, 1])) => ({1, 2}, {2}, {1}, true, false)
        (sum([]), product([]), min(3, 1, 2), max([[1], [2]])) => (0, 1, 1, [2])"#,
    );
}

#[test]
fn domains_run_in_order_and_are_counted_without_listing() {
    values(
        "perms(3) => [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]]
        subsets([3, 1, 2]) => [{}, {1}, {1, 2}, {1, 2, 3}, {1, 3}, {2}, {2, 3}, {3}]
        subsets(1..3, 2) ++ subsets(1..3, 4) => [{1, 2}, {1, 3}, {2, 3}]
        words([1, 0], 2) ++ words([], 0) ++ words([], 1) => [[0, 0], [0, 1], [1, 0], [1, 1], []]
        partitions(4) => [[1, 1, 1, 1], [2, 1, 1], [2, 2], [3, 1], [4]]
        compositions(3) ++ compositions(0) => [[1, 1, 1], [1, 2], [2, 1], [3], []]
        set_partitions(3) => [{{1}, {2}, {3}}, {{1}, {2, 3}}, {{1, 2}, {3}}, {{1, 2, 3}}, {{1, 3}, {2}}]
        graphs(3)[1..4] => [{}, {(1, 2)}, {(1, 2), (1, 3)}, {(1, 2), (1, 3), (2, 3)}]
        avoiders(3, [[2, 3, 1]]) => [[1, 2, 3], [1, 3, 2], [2, 1, 3], [3, 1, 2], [3, 2, 1]]
        [len(perms(21)), len(1..10^20), len(partitions(100)), len(set_partitions(10)), len(graphs(12))] => [51090942171709440000, 100000000000000000000, 190569292, 115975, 73786976294838206464]
        let d = perms(20): [list(1..20) in d, d[2][20] = 19, [2, 1] in partitions(3), [1, 2] in partitions(3), 1/2 in 0..1] => [true, true, true, false, false]",
    );
}

#[test]
fn the_families_follow_their_rules() {
    values(
        r#"let p = [3, 0, 3, 4, 1]: [lis(p), lds(p), inversions(p), descents(p), descents([3, 3, 2]), lis([])] => [3, 2, 4, 2, 1, 0]
        (inverse([2, 3, 1]), contains([2, 3, 1], [2, 3, 1]), contains([2, 3, 1], [3, 1, 2])) => ([3, 1, 2], true, false)
        [weighings(12, ["L", "H"], name_kind: true), weighings(2, ["L", "H"]), capacity(3, ["L", "H"], genuine: 1)] => [3, infinity, 14]
        strategies(2, ["L"], 1) => [weigh([1], [2], L: coin(1), R: coin(2)), weigh([2], [1], L: coin(2), R: coin(1))]
        play(strategies(3, ["L"], 1)[1], 3, "L") => "E"
        let (g, s) = (grid(2, 2), picture(["x.", ".x"])): (spread(g, s) = cells(g), fills(g, s), rounds(g, s), perimeter(g, s)) => (true, true, 1, 8)
        (torus(3, 4, threshold: 3), filling(grid(2, 2), 2)) => (torus(3, 4, threshold: 3), [{(1, 1), (2, 2)}, {(1, 2), (2, 1)}])
        moves(sliding(2, 2)) => {sliding([[1, 0], [3, 2]]), sliding([[1, 2], [0, 3]])}
        (layers(sliding(2, 2)), len(reachable(sliding(4, 4))), len(parities(sliding(4, 4))), sliding(2, 3).blank) => ([1, 2, 2, 2, 2, 2, 1], 10461394944000, 16, (2, 3))
        sliding(2, 2) with tiles: [0, 1, 2, 3] => sliding([[0, 1], [2, 3]])"#,
    );
}

#[test]
fn errors_name_the_place_and_the_cause() {
    errors(
        r#"sum(1 / (n - 2) for n in 1..3) => in the case n = 2
        [1, 2][3] => outside 1..2
        [1, 2][0..1] => outside 1..2
        [1, 2][2^70] => outside 1..2
        (1..2^63 - 1)[2^63] => is outside
        (1..2^63)[-2^70] => is outside
        (1..2^63)[2^63] => below the limit of 2^63
        min(n for n in 1..0) => `min` of nothing
        first(n for n in 1..0) => `first` of nothing
        infinity + 1 => no arithmetic
        (1/2) mod 2 => expected an integer
        {1} < {2} => reads like inclusion
        [1, true] => one type
        let i = 1: (1, 2)[i] => constant index
        forall n in 1..2: exists n in 1..2: true => already a variable
        is_prim(7) => did you mean `is_prime`
        contains([1], [1, 3]) => not a permutation
        fills(grid(2, 2), {(3, 1)}) => off grid(2, 2)
        weighings(3, ["X"]) => a word over L, H and R
        weighings(3, ["L"], genuin: 1) => did you mean `genuine`
        play(coin(1), 1, "") => a word over
        play(weigh([1], [2], L: coin(1)), 2, "L") => no branch
        sliding(2, 2) = sliding(2, 3) => cannot be compared
        distance(sliding(2, 2), sliding(2, 3)) => cannot be compared
        distinct([sliding(2, 2), sliding(2, 3)]) => cannot be compared
        grundy(sliding(2, 2)) => a game must end"#,
    );
}
