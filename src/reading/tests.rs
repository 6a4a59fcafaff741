use std::collections::BTreeMap;
use std::path::PathBuf;

use super::*;

fn read(text: &str) -> Result<(), String> {
    let no_files = BTreeMap::<PathBuf, String>::new();
    let mut modules = Modules::new(&no_files);
    modules
        .add("test".as_ref(), text)
        .and_then(|_| refuse_ambiguities(&modules))
        .map_err(|error| error.message)
}

/// The text is refused with these two spellings, and each of them is accepted.
#[track_caller]
fn has_readings(text: &str, first: &str, second: &str) {
    let message = read(&format!("def e =\n{text}")).expect_err(text);
    assert!(
        message.ends_with(&format!("write `{first}` or `{second}`")),
        "{message}"
    );
    for spelling in [first, second] {
        assert_eq!(read(&format!("def e = [0, {spelling}]")), Ok(()), "{spelling}");
    }
}

#[track_caller]
fn is_clear(text: &str) {
    assert_eq!(read(&format!("def e =\n{text}")), Ok(()), "{text}");
}

#[test]
fn a_remainder_beside_a_sum_or_before_a_product_has_two_readings() {
    has_readings("n^2 + 1 mod 5 != 0", "(n^2 + 1) mod 5", "n^2 + (1 mod 5)");
    has_readings("2^n mod 2^n - 1", "2^n mod (2^n - 1)", "(2^n mod 2^n) - 1");
    has_readings("((a - 2b mod m))", "(a - 2b) mod m", "a - (2b mod m)");
    has_readings("((a) + b * c mod m)", "((a) + b * c) mod m", "(a) + (b * c mod m)");
    has_readings("a mod m * 2", "a mod (m * 2)", "(a mod m) * 2");
    has_readings("f(a mod m / 2)", "a mod (m / 2)", "(a mod m) / 2");
    has_readings("a mod m div 2", "a mod (m div 2)", "(a mod m) div 2");
    for text in [
        "a * b mod m",
        "a div 10 mod 10",
        "a mod 2m",
        "-7 mod 2",
        "a mod 6 mod 2",
        "a + 1 = b - 1 (mod m + 1)",
    ] {
        is_clear(text);
    }
}

#[test]
fn a_leading_zero_has_two_readings() {
    has_readings("gcd(n, 1,000)", "1000", "1, 0");
    has_readings("max(12,345,006,789)", "12345006789", "12, 345, 6, 789");
    has_readings("max(1, 000)", "1000", "1, 0");
    has_readings("digits(011)", "11", "\"011\"");
    for text in ["[0,10,100]", "\"007\"", "x01"] {
        is_clear(text);
    }
    assert!(read("claim c.01 upto 010: true").unwrap_err().starts_with("`010`"));
    assert!(read("def f(01) = 1").is_err());
}

#[test]
fn a_lone_range_in_a_list_has_two_readings() {
    has_readings("subsets([1..9])", "1..9", "[(1..9)]");
    has_readings("[(a)..(b),]", "(a)..(b)", "[((a)..(b))]");
    for text in ["p[1..9]", "[1..2, 3..4]", "[1..k for k in S]"] {
        is_clear(text);
    }
}

#[test]
fn a_bang_before_a_congruence_has_two_readings() {
    has_readings("n!=1 (mod n)", "n! = 1 (mod n)", "n != 1 (mod n)");
    has_readings("(p-1)!=-1 (mod p)", "(p-1)! = -1 (mod p)", "(p-1) != -1 (mod p)");
    is_clear("n≠1 (mod n)");
}

#[test]
fn an_implication_under_exists_has_two_readings() {
    has_readings(
        "exists k in S: A implies B",
        "exists k in S: A and B",
        "exists k in S: (A implies B)",
    );
    has_readings(
        "(∃ k ∈ S: let j = k: A or C ⇒ B)",
        "∃ k ∈ S: let j = k: (A or C) and B",
        "∃ k ∈ S: let j = k: (A or C ⇒ B)",
    );
    has_readings(
        "exists k in S: if C then A implies B else false",
        "exists k in S: if C then A and B else false",
        "exists k in S: if C then (A implies B) else false",
    );
    has_readings(
        "exists k in S: C and let j = k: A implies B",
        "exists k in S: C and let j = k: A and B",
        "exists k in S: C and let j = k: (A implies B)",
    );
    for text in [
        "exists k in S: forall j in S: A implies B",
        "(exists k in S: A) implies B",
    ] {
        is_clear(text);
    }
}

#[test]
fn a_line_that_only_looks_outside_has_two_readings() {
    has_readings(
        "forall k in S: A\nand B",
        "(forall k in S: A) and B",
        "forall k in S: (A and B)",
    );
    has_readings(
        "  C and exists k in S:\n    A # why\n ∨ B",
        "(exists k in S: A) ∨ B",
        "exists k in S: (A ∨ B)",
    );
    has_readings("\tA implies B\n\tand C", "(A implies B) and C", "A implies (B and C)");
    has_readings(
        "forall k in S: (\n  A implies B\n  and C\n)",
        "(A implies B) and C",
        "A implies (B and C)",
    );
    has_readings(
        "C and ( # why\n  forall k in S: A\n  and B)",
        "(forall k in S: A) and B",
        "forall k in S: (A and B)",
    );
    has_readings("A iff B\nor C", "(A iff B) or C", "A iff (B or C)");
    has_readings(
        "if A then B else C\nand D",
        "(if A then B else C) and D",
        "if A then B else (C and D)",
    );
    has_readings("A\nand B implies C", "A and (B implies C)", "(A and B) implies C");
    has_readings(
        "forall k in S: A\nimplies B",
        "(forall k in S: A) implies B",
        "forall k in S: (A implies B)",
    );
    has_readings(
        "not forall k in S: let j = k:\n  A or B\nand C",
        "(forall k in S: let j = k: A or B) and C",
        "forall k in S: (let j = k: A or B and C)",
    );
    for text in [
        "forall k in S: A\n  and B",
        "forall k in S:\n  A\n  and B",
        "(forall k in S: A)\nand B",
        "(forall k in S: A\nand B)",
        "forall k in S: (A\nand B)",
        "forall k in S: f(A\nand B)",
        "forall k in S where A\nand B: C",
        "forall k in S: A and\nB",
        "forall k in S: A\nimplies k > 0",
        "A\nand forall k in S: B",
        "A\nand B\nimplies C",
        "A\nand B implies\n  C",
        "A implies\n  B\n  and C",
        "if A\nand B then C else D",
    ] {
        is_clear(text);
    }
}

#[test]
fn every_kind_of_item_is_read() {
    for text in [
        "claim c: 1 + 1 mod 2 = 2",
        "claim c upto 3 + 8 mod 5: forall n >= 1: n > 0",
        "claim c expect refuted at n = 1 + 1 mod 2: forall n in 1..2: false",
        "table t for n in [1..3]: \"a\" = n",
        "system s() { var x: 0..2 + 1 mod 3 = 0 }",
        "system s() { var x: int = 0 move m(k in 1..2 where k > 0)\nwhen k > 1 do x := x + 1 mod 3 }",
    ] {
        assert!(read(text).unwrap_err().contains("two readings"), "{text}");
    }
}

#[test]
fn latex_gets_our_spelling() {
    for (text, ours) in [
        ("2^{n-1}", "`2^(n-1)`"),
        (r"\binom{n}{k}", "`binomial(n, k)`"),
        (r"\frac12", "`(a)/(b)`"),
        (r"a \le b", "`<=`"),
        (r"a \cdot b", "`*`"),
        (r"\{1\}", "the brace alone"),
        (r"\zeta", "`everycase builtins`"),
        (r"a \", "`everycase builtins`"),
        ("$n$", "leave it out"),
    ] {
        assert!(read(&format!("def e = {text}")).unwrap_err().contains(ours), "{text}");
    }
}
