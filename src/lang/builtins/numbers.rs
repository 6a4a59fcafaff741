//! The built-ins on numbers.

use dashu_base::{Abs, BitTest, DivRem, Gcd, SquareRoot, UnsignedAbs};
use dashu_int::fast_div::ConstDivisor;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use crate::budget::Meter;
use crate::lang::eval::{Blame, Evaluator, Failure, Res};
use crate::lang::source::brief;
use crate::rules::numbers::{self, Primality};
use crate::value::Value;
use crate::value::number::{ArithmeticError, MAX_BITS, Operator, integer, rational, reducible};

pub fn abs(x: &Value) -> Res {
    Ok(rational(x)?.abs().into())
}

pub fn floor(x: &Value) -> Res {
    Ok(rational(x)?.floor().into())
}

pub fn ceil(x: &Value) -> Res {
    Ok(rational(x)?.ceil().into())
}

pub fn numerator(x: &Value) -> Res {
    Ok(rational(x)?.into_parts().0.into())
}

pub fn denominator(x: &Value) -> Res {
    Ok(rational(x)?.into_parts().1.into())
}

pub fn pow_mod(evaluator: &mut Evaluator, arguments: &[Value]) -> Res {
    let (exponent, ring) = (at_least(&arguments[1], 0)?, ConstDivisor::new(at_least(&arguments[2], 1)?));
    let (base, words) = (ring.reduce(integer(&arguments[0])?), ring.value().as_words().len() as u64);
    let mut power = ring.reduce(1u8);
    for bit in (0..exponent.bit_len()).rev() {
        evaluator.meter.tick(2 * words * (1 + words.isqrt()))?;
        power = if exponent.bit(bit) { power.sqr() * &base } else { power.sqr() };
    }
    Ok(power.residue().into())
}

fn at_least(value: &Value, least: u8) -> Res<UBig> {
    let natural = UBig::try_from(integer(value)?).ok().filter(|n| *n >= UBig::from(least));
    natural.ok_or_else(|| format!("expected an integer of at least {least}, found {}", brief(value)).into())
}

fn integers(arguments: &[Value]) -> impl Iterator<Item = Res<IBig>> {
    super::collections::operands(arguments).iter().map(|value| Ok(integer(value)?))
}

fn common_divisor(a: &UBig, b: &UBig) -> Res<UBig> {
    reducible(a.bit_len() as u64, b.bit_len() as u64)?;
    Ok(if a.is_zero() { b.clone() } else { a.gcd(b) })
}

pub fn gcd(_: &mut Evaluator, arguments: &[Value]) -> Res {
    integers(arguments)
        .try_fold(UBig::ZERO, |so_far, next| common_divisor(&so_far, &next?.unsigned_abs()))
        .map(Value::from)
}

pub fn lcm(evaluator: &mut Evaluator, arguments: &[Value]) -> Res {
    integers(arguments).try_fold(Value::Int(1), |so_far, next| {
        let next = next?.unsigned_abs();
        let divisor = common_divisor(&at_least(&so_far, 0)?, &next)?.max(UBig::ONE);
        evaluator.arithmetic(Operator::Multiply, &so_far, &(next / divisor).into())
    })
}

pub fn xor(_: &mut Evaluator, arguments: &[Value]) -> Res {
    integers(arguments).try_fold(IBig::ZERO, |so_far, next| Ok(so_far ^ next?)).map(Value::from)
}

pub fn isqrt(n: &Value) -> Res {
    Ok(at_least(n, 0)?.sqrt().into())
}

pub fn mex(collection: &Value) -> Value {
    let members = super::collections::ground(collection);
    (0..members.len()).take_while(|&n| members.binary_search(&n.into()).is_ok()).count().into()
}

pub fn is_prime(evaluator: &mut Evaluator, arguments: &[Value]) -> Res {
    let Ok(n) = UBig::try_from(integer(&arguments[0])?) else { return Ok(false.into()) };
    let primality = numbers::primality(&n, &evaluator.meter)?;
    evaluator.notes.probable_primes.extend((primality == Primality::Probable).then(|| arguments[0].clone()));
    Ok((primality != Primality::Composite).into())
}

fn prime_factors(evaluator: &mut Evaluator, n: &Value) -> Res<Vec<UBig>> {
    let factors = numbers::factors(&at_least(n, 1)?, &evaluator.meter)?;
    let probable = factors.iter().filter(|factor| factor.1 == Primality::Probable);
    evaluator.notes.probable_primes.extend(probable.map(|factor| factor.0.clone().into()));
    Ok(factors.into_iter().map(|factor| factor.0).collect())
}

pub fn factors(evaluator: &mut Evaluator, arguments: &[Value]) -> Res {
    prime_factors(evaluator, &arguments[0]).map(Value::list)
}

pub fn divisors(evaluator: &mut Evaluator, arguments: &[Value]) -> Res {
    let (factors, mut divisors) = (prime_factors(evaluator, &arguments[0])?, vec![UBig::ONE]);
    evaluator.afford(
        factors.chunk_by(|a, b| a == b).fold(4, |count: u64, power| count.saturating_mul(power.len() as u64 + 1)),
    )?;
    for power in factors.chunk_by(|a, b| a == b) {
        for i in 0..divisors.len() * power.len() {
            evaluator.meter.tick(divisors[i].as_words().len() as u64)?;
            divisors.push(&divisors[i] * &power[0]);
        }
    }
    divisors.sort_unstable();
    Ok(Value::list(divisors))
}

pub fn digits(evaluator: &mut Evaluator, arguments: &[Value]) -> Res {
    let (mut rest, base, mut digits) = (at_least(&arguments[0], 0)?, at_least(&arguments[1], 2)?, Vec::new());
    while digits.is_empty() || !rest.is_zero() {
        evaluator.meter.tick(1 + rest.as_words().len() as u64)?;
        let digit;
        (rest, digit) = rest.div_rem(&base);
        digits.push(digit);
    }
    Ok(Value::list(digits.into_iter().rev()))
}

/// A number of factors of `bits` bits each, if their product is not too large.
fn factor_count(count: &UBig, bits: usize) -> Option<u64> {
    u64::try_from(count).ok().filter(|count| count.saturating_mul(bits as u64) <= MAX_BITS)
}

pub fn factorial(n: &Value, meter: &Meter) -> Res {
    let n = at_least(n, 0)?;
    // n! is more than (n/e)^n.
    let count = factor_count(&n, n.bit_len().saturating_sub(3)).ok_or(ArithmeticError::TooLarge)?;
    let product = numbers::product(1, count, &IBig::from, meter)?;
    if product.bit_len() as u64 > MAX_BITS { Err(ArithmeticError::TooLarge.into()) } else { Ok(product.into()) }
}

pub fn binomial(n: &Value, k: &Value, meter: &Meter) -> Res {
    let (n, mut k) = (rational(n)?, integer(k)?);
    let (p, q) = (n.numerator(), n.denominator());
    if n.is_int() && *p >= IBig::ZERO {
        k = (p - &k).min(k);
    }
    let Ok(k) = UBig::try_from(k) else { return Ok(Value::Int(0)) };
    let too_large = || Failure::error(format!("n(n-1)...(n-k+1) may have more than {MAX_BITS} bits"), Blame::Limit);
    let count = factor_count(&k, (p.unsigned_abs() + &k * q).bit_len()).ok_or_else(too_large)?;
    let falling = numbers::product(0, count, &|i| p - IBig::from(q * i), meter)?;
    let divisor = numbers::product(1, count, &|i| IBig::from(q * i), meter)?;
    if !n.is_int() {
        reducible((&falling).unsigned_abs().bit_len() as u64, (&divisor).unsigned_abs().bit_len() as u64)?;
    }
    Ok(if n.is_int() { (falling / divisor).into() } else { RBig::from_parts_signed(falling, divisor).into() })
}

pub fn term(evaluator: &mut Evaluator, arguments: &[Value]) -> Res {
    let (name, index) = (super::coins::text(&arguments[0]), integer(&arguments[1])?);
    let terms = &evaluator.context.program.sequences[&name];
    let Some(term) = terms.get(&index) else {
        let range = terms
            .keys()
            .next()
            .zip(terms.keys().next_back())
            .map(|(first, last)| format!(": its first index is {first} and its last is {last}"));
        let message = format!("{name} has no term {index}{}", range.unwrap_or_default());
        let is_past_end = terms.keys().next_back().is_some_and(|last| index > *last);
        return Err(Failure::error(message, if is_past_end { Blame::EndOfFile } else { Blame::Claim }));
    };
    evaluator.notes.terms.insert((name, index.into()));
    Ok(term.clone().into())
}
