//! Primes and factors.

use dashu_base::{BitTest, Gcd};
use dashu_int::UBig;
use dashu_int::fast_div::ConstDivisor;

use crate::budget::{Halt, Meter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primality {
    Composite,
    Prime,
    /// It passed every test, but is too large for the tests to be a proof.
    Probable,
}

const SMALL_PRIMES: [u64; 13] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41];
/// The least strong pseudoprime to all of those bases (Sorenson and Webster; OEIS A014233).
const PROVEN_BELOW: u128 = 3_317_044_064_679_887_385_961_981;

/// Miller and Rabin's test, with enough bases to be a proof for every machine word (OEIS A014233).
pub fn is_prime_word(n: u64) -> bool {
    if let Some(&divisor) = SMALL_PRIMES.iter().find(|&&p| n.is_multiple_of(p)) {
        return n == divisor;
    }
    if n < 43 * 43 {
        return n > 1;
    }
    let times = |a: u64, b: u64| {
        if n >> 32 == 0 {
            a * b % n
        } else {
            (u128::from(a) * u128::from(b) % u128::from(n)) as u64
        }
    };
    let twos = (n - 1).trailing_zeros();
    let odd = (n - 1) >> twos;
    let bases = match n {
        ..1_373_653 => 2,
        1_373_653..3_215_031_751 => 4,
        3_215_031_751..341_550_071_728_321 => 7,
        _ => 12,
    };
    SMALL_PRIMES[..bases].iter().all(|&base| {
        let x = (0..=odd.ilog2()).rev().fold(1, |x, bit| {
            if odd >> bit & 1 == 1 {
                times(times(x, x), base)
            } else {
                times(x, x)
            }
        });
        x == 1
            || std::iter::successors(Some(x), |&x| Some(times(x, x)))
                .take(twos as usize)
                .any(|x| x == n - 1)
    })
}

pub fn primality(n: &UBig, meter: &Meter) -> Result<Primality, Halt> {
    if let Ok(word) = u64::try_from(n) {
        meter.tick(20)?;
        return Ok(if is_prime_word(word) {
            Primality::Prime
        } else {
            Primality::Composite
        });
    }
    if SMALL_PRIMES.iter().any(|&p| n % p == 0) {
        return Ok(Primality::Composite);
    }
    let proven = *n < UBig::from(PROVEN_BELOW);
    // Further bases depend on n, so that no number built against a fixed list passes.
    let hash = blake3::hash(&n.to_le_bytes());
    let further = hash
        .as_bytes()
        .windows(8)
        .take(if proven { 0 } else { 16 })
        .map(|bytes| UBig::from_le_bytes(bytes) / 2u8 + 2u8);
    let ring = ConstDivisor::new(n.clone());
    let below = n - 1u8;
    let twos = below.trailing_zeros().unwrap_or(0);
    let one = ring.reduce(1u8);
    let minus_one = ring.reduce(below.clone());
    for base in SMALL_PRIMES.into_iter().map(UBig::from).chain(further) {
        let base = ring.reduce(base);
        let mut x = one.clone();
        let mut passed = false;
        for bit in (1..below.bit_len()).rev() {
            meter.tick(4 + (n.as_words().len() as u64).pow(2) / 8)?;
            x = if below.bit(bit) { x.sqr() * &base } else { x.sqr() };
            passed |= (bit == twos && x == one) || (bit <= twos && x == minus_one);
        }
        if !passed {
            return Ok(Primality::Composite);
        }
    }
    Ok(if proven { Primality::Prime } else { Primality::Probable })
}

/// The prime factors of a positive integer, ascending, with repeats.
pub fn factors(n: &UBig, meter: &Meter) -> Result<Vec<(UBig, Primality)>, Halt> {
    let mut found = Vec::new();
    let mut rest = n.clone();
    for divisor in [2u64].into_iter().chain((3..1000).step_by(2)) {
        if rest < UBig::from(divisor * divisor) {
            break;
        }
        meter.tick(1)?;
        while &rest % divisor == 0 {
            meter.tick(rest.as_words().len() as u64)?;
            rest /= divisor;
            found.push((divisor.into(), Primality::Prime));
        }
    }
    let mut unsplit = Vec::from_iter((!rest.is_one()).then_some(rest));
    while let Some(part) = unsplit.pop() {
        match primality(&part, meter)? {
            Primality::Composite => {
                let divisor = root(&part, meter)?.map_or_else(|| proper_divisor(&part, meter), Ok)?;
                unsplit.extend([&part / &divisor, divisor]);
            }
            primality => found.push((part, primality)),
        }
    }
    found.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(found)
}

/// The number of which `n` is a power, if there is one. Pollard's method would take √p steps to split p².
fn root(n: &UBig, meter: &Meter) -> Result<Option<UBig>, Halt> {
    // Its prime factors are above 2^9, which bounds the exponent.
    for exponent in (2..=n.bit_len() / 9).filter(|&exponent| is_prime_word(exponent as u64)) {
        meter.tick(20 * (n.as_words().len() as u64).pow(2))?;
        let root = n.nth_root(exponent);
        if root.pow(exponent) == *n {
            return Ok(Some(root));
        }
    }
    Ok(None)
}

/// Pollard's rho method, for a composite number.
fn proper_divisor(n: &UBig, meter: &Meter) -> Result<UBig, Halt> {
    let mut shift = 0u64;
    loop {
        shift += 1;
        let step = |x: &UBig| (x.sqr() + shift) % n;
        let mut slow = UBig::from(2u8);
        let mut fast = UBig::from(2u8);
        let mut divisor = UBig::ONE;
        while divisor.is_one() {
            meter.tick(20 * (n.as_words().len() as u64).pow(2))?;
            slow = step(&slow);
            fast = step(&step(&fast));
            divisor = (if slow > fast { &slow - &fast } else { &fast - &slow }).gcd(n);
        }
        if divisor != *n {
            return Ok(divisor);
        }
    }
}
