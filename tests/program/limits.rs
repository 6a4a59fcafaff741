//! Past a limit the answer is a clear refusal, never a crash.

use crate::Desk;

#[test]
fn what_is_too_large_is_refused_by_name() {
    let nested = format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000));
    let chained = "1 + ".repeat(100_000) + "1";
    let shared = (0..60)
        .map(|i| format!("let a{} = [a{i}, a{i}]: ", i + 1))
        .collect::<String>();
    let shared = format!("let a0 = list(1..10^4): {shared} count(i in 1..9 where a60 = a60)");
    for (expression, status, cause) in [
        (&*nested, 2, "nested more than"),
        (&*chained, 2, "chains more than"),
        ("9^9^9^9", 2, "bits"),
        ("(10^12)!", 2, "bits"),
        ("binomial(10^12, 10^11)", 2, "bits"),
        ("3^5000000 / 5^3000000", 2, "bits"),
        ("gcd(3^5000000 + 1, 5^3000000 + 7)", 2, "bits"),
        ("up(0)", 2, "endless"),
        ("round(0)", 2, "endless"),
        ("grow([])", 2, "endless"),
        ("nest(1)", 2, "ever new types"),
        ("len(list(1..10^12))", 3, "at most"),
        ("len([i for i in 1..10^12])", 3, "at most"),
        (&*shared, 3, "with all that is nested in it"),
        (
            "let a = list(1..10^5): let b = [a for i in a]: count(i in 1..9 where b = b)",
            3,
            "memory",
        ),
        ("len(perms(21)[2^63])", 2, "limit of 2^63"),
        ("len(double([1], 60))", 3, "memory"),
        ("len(cells(grid(10^6, 10^6)))", 2, "limit"),
        ("len(sliding(100, 100).tiles)", 2, "limit"),
        ("len(layers(unpackable()))", 3, "memory"),
    ] {
        let definitions = "def up(n) = up(n + 1) + 1  def round(n) = round(n)  def grow(xs) = grow(xs ++ [1])
            def double(xs, k) = if k = 0 then xs else double(xs ++ xs, k - 1)
            system unpackable() { var xs: [int; 9] = [10^30 for i in 1..9] move up(i in 1..4) do xs[i] := xs[i] + 1 }";
        let nest = if expression.starts_with("nest") {
            "def nest(x) = nest([x])"
        } else {
            ""
        };
        Desk::with(&format!("{definitions} {nest} claim c: {expression} > 0"))
            .run("verify c.claims --memory 200MiB")
            .exits(status)
            .says(cause);
    }
}

#[test]
fn time_is_honoured_inside_built_ins() {
    for expression in [
        "factors((2^107 - 1) * (2^127 - 1))",
        "is_prime(2^86243 - 1)",
        "inversions(list(1..10^6))",
        "contains(list(1..300), list(1..30) ++ [32, 31])",
        "len(filling(grid(12, 12), 20, method: \"enumerate\"))",
        "len(avoiders(40, [[1, 3, 2, 4]]))",
        "capacity(12, [\"LR\", \"RL\"], oblivious: true)",
        "layers(sliding(5, 5), 40)",
        "sum(1..10^15)",
        "let L = [i * 7919 mod 100003 for i in 1..100000]: forall n in 1..10^7: len(sort(L ++ [n])) > 0",
    ] {
        Desk::with("")
            .run(&format!("eval '{expression}' --time 200ms"))
            .exits(3);
    }
}

#[test]
fn a_claim_with_no_bound_holds_as_far_as_a_limit_lets_it_go() {
    let desk = Desk::with("claim c: forall n >= 1: len(sliding(n, n).tiles) = n^2");
    desk.run("verify c.claims")
        .exits(0)
        .says("for n <= 32")
        .says("the limit of 1024 cells");
    desk.run("verify c.claims --upto 33").exits(2);
}

/// The diagonal fills the grid, but the seeds before it are more than a loop can number, and all fail at a glance.
#[test]
fn a_loop_that_is_cut_short_settles_nothing() {
    for claim in [
        "forall s in filling(grid(30, 30), 30): false",
        "not exists s in filling(grid(30, 30), 30): true",
    ] {
        Desk::with(&format!("claim c: {claim}"))
            .run("verify c.claims")
            .exits(3)
            .says("2^64 candidates");
    }
}

#[test]
fn a_certificate_that_unfolds_to_a_huge_value_is_not_confirmed() {
    let desk = Desk::with("claim c: 1 = 1");
    desk.run("verify c.claims").exits(0);
    let shared = (0..60)
        .map(|i| format!("let a{} = [a{i}, a{i}]: ", i + 1))
        .collect::<String>();
    let forged =
        desk.certificates("results")["c.json"].replace("1 = 1", &format!("let a0 = [1, 1]: {shared} a60 = a60"));
    desk.write("results/certificates/c.json", forged);
    desk.run("check results").exits(3).says("with all that is nested in it");
    desk.run("report results").exits(0);
    assert!(
        std::fs::read_to_string(desk.path("results/report.html"))
            .unwrap()
            .contains("could not confirm this")
    );
}

/// `form` has `$` for the level within, and `#` for its own number.
fn nested(form: &str, innermost: &str) -> String {
    let wrap = |inner: String, level: u32| form.replace('#', &level.to_string()).replace('$', &inner);
    (0..40).fold(innermost.into(), wrap)
}

#[test]
fn a_short_text_that_doubles_at_each_level_is_refused() {
    let defaults = (0..40).map(|i| format!("def f{}(a: f{i}() + f{i}()) = a\n", i + 1));
    let defaults = String::from_iter(defaults) + "def f0(a: 1) = a claim c: f40() > 0";
    let claim = |body: String| format!("system m {{ var x: 0..1 = 0  move go do x := 1 - x }} claim c: {body}");
    for (source, status, cause) in [
        (
            claim(nested("len([1 for a#, b# in 1..$])", "1") + " > 0"),
            2,
            "short forms",
        ),
        (
            claim(nested("count(1 <= a# < b# <= $)", "1") + " > 0"),
            2,
            "short forms",
        ),
        (claim(nested("({1} ⊆ {len([$])} ⊆ {1})", "1")), 2, "short forms"),
        (
            claim(nested("len(solve(s# in reachable(m, $)))", "1") + " > 0"),
            2,
            "short forms",
        ),
        (
            claim(nested("(forall s# in runs(if $ then m else m): true)", "true")),
            2,
            "has `runs` in it",
        ),
        (
            claim(format!(
                "forall s in runs(m): {}",
                nested("(eventually(s.x = 1) iff $)", "true")
            )),
            3,
            "parts",
        ),
        (defaults, 2, "defaults of the options"),
    ] {
        let desk = Desk::with(&source);
        desk.run("verify c.claims --memory 1GiB").exits(status).says(cause);
    }
}

#[test]
fn new_domains_and_values_have_limits() {
    let huge_formula = "forall w in words(0..1, 10000): exists a, b, c in 1..10000: w[a] = w[b] != w[c]";
    for (flags, claim, status, cause) in [
        ("", "len(unlabelled_graphs(1000)) > 0", 2, "limit of 64"),
        ("", "degree((1 + symbol(\"q\"))^(10^9)) > 0", 2, "degree 1000000"),
        ("", "bell(10^9) > 0", 2, "limit of 100,000"),
        ("", r#"weighings(3, ["L"], fakes: 2, lies: 22) > 0"#, 3, "undecided"),
        ("--method sat --time 1s", huge_formula, 3, "undecided"),
        (
            "",
            "let x = list(1..3000): forall y in [[x for i in 1..18000]]: y = []",
            3,
            "memory",
        ),
    ] {
        let desk = Desk::with(&format!("claim c: {claim}"));
        desk.run(&format!("verify c.claims --memory 100MiB {flags}"))
            .exits(status)
            .says(cause);
    }
}
