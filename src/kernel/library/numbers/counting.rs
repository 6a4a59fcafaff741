//! Factorials, binomial coefficients and the other numbers that count.

use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use crate::budget::{Halt, Meter};
use crate::library::arguments::at_least;
use crate::value::number::{ArithmeticError, MAX_BITS, Operator, integer, rational, reducible};
use crate::value::{Blame, Failure, Res, Value};

/// A number of factors of `bits` bits each, if their product is not too large.
fn factor_count(count: &UBig, bits: usize) -> Option<u64> {
    u64::try_from(count)
        .ok()
        .filter(|count| count.saturating_mul(bits as u64) <= MAX_BITS)
}

pub fn factorial(n: &Value, meter: &Meter) -> Res {
    let n = at_least(n, 0)?;
    // n! is more than (n/e)^n.
    let count = factor_count(&n, n.bit_len().saturating_sub(3)).ok_or(ArithmeticError::TooLarge)?;
    let product = product(1, count, &IBig::from, meter)?;
    if product.bit_len() as u64 > MAX_BITS {
        Err(ArithmeticError::TooLarge.into())
    } else {
        Ok(product.into())
    }
}

pub fn binomial(n: &Value, k: &Value, meter: &Meter) -> Res {
    let n = rational(n)?;
    let mut k = integer(k)?;
    let p = n.numerator();
    let q = n.denominator();
    if n.is_int() && *p >= IBig::ZERO {
        k = (p - &k).min(k);
    }
    let Ok(k) = UBig::try_from(k) else {
        return Ok(Value::Int(0));
    };
    let too_large = || {
        Failure::error(
            format!("n(n-1)...(n-k+1) may have more than {MAX_BITS} bits"),
            Blame::Limit,
        )
    };
    let count = factor_count(&k, (p.unsigned_abs() + &k * q).bit_len()).ok_or_else(too_large)?;
    let falling = product(0, count, &|i| p - IBig::from(q * i), meter)?;
    let divisor = product(1, count, &|i| IBig::from(q * i), meter)?;
    if !n.is_int() {
        reducible(
            (&falling).unsigned_abs().bit_len() as u64,
            (&divisor).unsigned_abs().bit_len() as u64,
        )?;
    }
    Ok(if n.is_int() {
        (falling / divisor).into()
    } else {
        RBig::from_parts_signed(falling, divisor).into()
    })
}

/// The product of `count` factors, multiplied in halves so that they stay alike in size.
fn product(first: u64, count: u64, factor: &impl Fn(u64) -> IBig, meter: &Meter) -> Result<IBig, Halt> {
    if count <= 1 {
        return Ok(if count == 0 { IBig::ONE } else { factor(first) });
    }
    let product =
        product(first, count / 2, factor, meter)? * product(first + count / 2, count - count / 2, factor, meter)?;
    meter.tick(2 * product.as_sign_words().1.len() as u64)?;
    Ok(product)
}

/// The number of ways to choose `k` of `n`, or `u64::MAX` if that is less.
pub fn choose(n: usize, k: usize) -> u64 {
    let Some(rest) = n.checked_sub(k) else { return 0 };
    let step = |ways: u64, i: usize| u64::try_from(u128::from(ways) * (n - i) as u128 / (i + 1) as u128).ok();
    (0..k.min(rest)).try_fold(1, step).unwrap_or(u64::MAX)
}

pub fn partition_count(n: usize, meter: &Meter) -> Result<UBig, Halt> {
    let mut ways = vec![UBig::ZERO; n + 1];
    ways[0] = UBig::ONE;
    for part in 1..=n {
        meter.tick(n as u64)?;
        (part..=n).for_each(|total| ways[total] = &ways[total] + &ways[total - part]);
    }
    Ok(ways.swap_remove(n))
}

/// By Bell's triangle.
pub fn bell_number(n: usize, meter: &Meter) -> Result<UBig, Halt> {
    let mut row = vec![UBig::ONE];
    for size in 1..=n {
        meter.tick((size * (1 + size / 64)) as u64)?;
        let mut next = vec![row[size - 1].clone()];
        row.iter().for_each(|above| next.push(&next[next.len() - 1] + above));
        row = next;
    }
    Ok(row.swap_remove(0))
}

pub fn power(base: usize, exponent: usize) -> Res {
    Ok(Operator::Power.apply(&base.into(), &exponent.into())?)
}

/// The power, or `u64::MAX` if that is less.
pub fn saturating_power(base: usize, exponent: usize) -> u64 {
    (base as u64).saturating_pow(exponent.min(64) as u32)
}

/// The number of sequences of `k` different things from `n`, or `u64::MAX` if that is less.
pub fn arrangements(n: usize, k: usize) -> u64 {
    (0..k)
        .try_fold(1u64, |ways, i| ways.checked_mul((n - i) as u64))
        .unwrap_or(u64::MAX)
}
