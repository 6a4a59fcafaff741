//! Identities that are proved for all n, and look-alikes that must not be.

use kernel::budget::Budget;
use kernel::certificate::Decision::{
    *, {self},
};
use kernel::check::Status;
use kernel::check::horizon::{Argument, Horizon};
use kernel::check::recurrence::horizon;

use super::{certify, examine, program};

const SEQUENCES: &str = "
def F(0) = 0
def F(1) = 1
def F(n) = F(n-1) + F(n-2)
def J(n) = (2^n - (-1)^n) / 3
def H(0) = 0
def H(n) = 2 * H(n-1) + n^2
def late(70) = 1
def late(n) = 0
def shifted(0) = 0
def shifted(45) = 46
def shifted(n) = shifted(n-1) + 1
def gap(0) = 1
def gap(n) = gap(n-2)
def even(0) = 1
def even(n) = odd(n-1)
def odd(0) = 0
def odd(n) = even(n-1)
def K(0) = 1
def K(n) = K(n-1) * 3 + 2^n + (F(n) - K(n-1) / 2)
def square(0, n) = 0
def square(k, n) = n^2
def bottomless(n) = bottomless(n-1)
def leaps(0) = 0
def leaps(n) = leaps(2n - 1)
def still(0) = 0
def still(n) = still(n)
def hole(0) = 1
def hole(1) = 1 / 0
def hole(n) = hole(n-2)
def plus(a, b) = a + b
def U(p, 0) = 0
def U(p, 1) = 1
def U(p, n) = p * U(p, n-1) - U(p, n-2)
";

fn verdict(body: &str) -> Decision {
    let certificate = certify(&format!("{SEQUENCES} claim c upto 3: {body}"));
    assert_eq!(examine(&certificate, u64::MAX).status, Status::Checked, "{body}");
    certificate.verdict
}

#[test]
fn c_finite_identities_are_proved_whatever_the_bound() {
    for body in [
        "forall n >= 0: sum(i^3 for i in 0..n) = (n(n+1)/2)^2",
        "forall n >= 1: F(n-1) * F(n+1) - F(n)^2 = (-1)^n",
        "forall n >= 0: sum(F(i)^2 for i in 1..n) = F(n) * F(n+1)",
        "forall n >= 1: F(2n) = F(n) * (F(n+1) + F(n-1)) and sum(F(2i-1) for i in 1..n) = F(2n)",
        "forall n >= 1: J(n+1) = J(n) + 2J(n-1)",
        "forall n >= 0: H(n) = 6 * 2^n - n^2 - 4n - 6",
        "forall n >= 0: sum(i for i in n..2n) = 3n(n+1)/2",
        "forall n >= 0: sum(sum(j for j in 1..i) for i in 1..n) = n(n+1)(n+2)/6",
        "forall n >= 0, x in 2..5: let s = sum(x^i for i in 0..n): s = (x^(n+1) - 1) / (x - 1)",
        "forall n >= 0: U(2, n) = n",
    ] {
        assert_eq!(verdict(body), Proved, "{body}");
    }
}

#[test]
fn look_alikes_in_the_class_are_refuted_past_the_bound() {
    for body in [
        "forall n >= 0: n(n-1)(n-2)(n-3)(n-4)(n-5)(n-6)(n-7) = 0",
        "forall n >= 0: late(n) = 0",
        "forall n >= 0: shifted(n) = n",
        "forall n >= 0: sum(1 for i in 50..n) = 0",
        "forall n >= 0: sum(late(i) for i in 0..n) = 0",
        "forall n >= 0: sum(i for i in n+30..2n) = 0",
        "forall n >= 0: sum(sum(1 for j in 40..i) for i in 0..n) = 0",
        "forall n >= 0: sum(late(i) for i in n..n+1) = 0",
        "forall n >= 0: (2^n - 1)(2^n - 2)(2^n - 4)(2^n - 8)(2^n - 16) = 0",
        "forall n >= 1: (F(n) - 1)(F(n) - 2)(F(n) - 3)(F(n) - 5)(F(n) - 8) = 0",
    ] {
        assert_eq!(verdict(body), Refuted, "{body}");
    }
}

#[test]
fn what_is_outside_the_class_only_holds() {
    for body in [
        "forall n >= 0: (n - 100) / (n - 100) = 1",
        "forall n >= 0: 0^(100 - n) = 0",
        "forall n >= 0: let unused = 1 / (n - 100): n = n",
        "forall n >= 0: floor(n / 100) = 0",
        "forall n >= 0: n div 100 = 0",
        "forall n >= 0: (if n < 100 then 0 else 1) = 0",
        "forall n >= 0: binomial(n, 100) = 0",
        "forall n >= 0: product(1 for i in 1..n) = 1",
        "forall n >= 0: sum(1 for i in 2n..n+100) = 101 - n",
        "forall n >= 0: sum(1 for i in n..100) = 101 - n",
        "forall n >= 0: sum(n for i in 1..n) = n^2",
        "forall n >= 0: sum(1 for i in 1..n where i < 100) = n",
        "forall n >= 0: (n - 100)^(-1) * (n - 100) = 1",
        "forall n >= 0 where n < 100: n = n",
        "forall n >= 0, k in 0..n: k = k",
        "forall n >= 0: n < 100",
        "forall n >= 0: F(100 - n) = F(100 - n)",
        "forall n >= 0: gap(2n) = 1",
        "forall n >= 0: even(n) + odd(n) = 1",
    ] {
        assert_eq!(verdict(body), Holds, "{body}");
    }
}

fn bound(body: &str) -> Option<Horizon> {
    horizon(
        &program(&format!("{SEQUENCES} claim c: forall n >= {body}")),
        &Budget::unlimited(),
    )
    .unwrap()
}

/// Sums add orders and products multiply them, a polynomial has its degree plus one, and each side counts.
#[test]
fn orders_and_thresholds_are_those_of_the_closure_rules() {
    for (body, order, from) in [
        ("0: n = n", 1, 0),
        ("3: n^2 * n^3 = n", 6, 3),
        ("0: (n^2)^3 = 0", 7, 0),
        ("0: n = n and n^3 = 0", 4, 0),
        ("0: (let m = n^2: m * m) = 0", 5, 0),
        ("0: forall x in 1..2: x * n^2 = 0", 3, 0),
        ("0, x in 2..5: n / x = 0", 2, 0),
        ("0, (a, b) in [(1, 2)]: a * n = b", 2, 0),
        ("0, x in 2..5, let m = n^2: m = x", 3, 0),
        ("0: 2^n = 3^n", 2, 1),
        ("0: 2^(3n - 7) = n^2", 4, 3),
        ("0: 2^((6n + 12) / 3 - 19) = 0", 2, 8),
        ("0: 2^(-(30 - n) + 2n) = 0", 2, 11),
        ("0: 2^((n - n + 3) * n - 20) = 0", 2, 7),
        ("0: F(n) = 0", 3, 2),
        ("0: F(n)^3 = 0", 5, 2),
        ("0: (F(n) + 1)^4 = 0", 16, 2),
        ("0: F(n) * n^2 = 0", 7, 2),
        ("0: H(n) = 0", 5, 1),
        ("0: K(n) = 0", 5, 2),
        ("0: square(1, n) = 0", 4, 0),
        ("0: sum(i^2 for i in 1..n) = 0", 4, 1),
        ("0: sum(1 for i in n..n) = 0", 2, 0),
        ("0: sum(F(i) for i in 0..n) = 0", 4, 3),
        ("0: sum(F(i) for i in n..3n - 20) = 0", 7, 10),
        ("0: sum(F(i) for i in n - 9..n) = 0", 7, 12),
        ("0: n^1999 = 0", 2000, 0),
        ("0: (n^2000)^0 = 1", 1, 0),
        ("0: n * ((n - n + 7) div 2) = 0", 2, 0),
        ("0: plus(n, n) = 0", 2, 0),
        ("0: floor(2n) = 0", 2, 0),
        ("0: (2^n)^2000 = 0", 2, 1),
        ("50000: 2^(n - 149998) = 0", 2, 149_999),
    ] {
        assert_eq!(
            bound(body),
            Some(Horizon {
                argument: Argument::Recurrence,
                length: order,
                from: from.into()
            }),
            "{body}"
        );
    }
    for body in [
        "0: n^2000 = 0",
        "0: (n^2000 * n)^0 = 1",
        "0: (n^1999 * n^2)^0 = 1",
        "0: (2^n)^2001 = 0",
        "50000: 2^(n - 149999) = 0",
        "0: 2^(n / 2) = 0",
        "0: 2^(n + 1/2) = 0",
        "0: [n] = [n]",
        "0: n = n < n + 1",
        "0: n = n or n = 1",
        "0: sum(1 for i in n..n - 1) = 0",
        "0: sum(1 for i in 2n..n + 5) = 0",
        "0: sum(1 for i in 1..n - n + 3) = 0",
        "0: sum(1 for i in 1..n, j in 1..2) = 0",
        "0: bottomless(n) = 0",
        "0: sum(1 for i in [0, n]) = 0",
        "0: sum(1 for i in 1..n where i < 100) = 0",
        "0: hole(n) = 0",
        "0: leaps(n) = 0",
        "0: still(n) = 0",
        "0: U(n, n) = 0",
        "0: U(n, 2) = 0",
        "0: n * bfile(\"b.txt\", 1) = n",
    ] {
        assert_eq!(bound(body), None, "{body}");
    }
    assert_eq!(
        horizon(&program("claim c: forall let n = 5: n = n"), &Budget::unlimited()),
        Ok(None)
    );
}
