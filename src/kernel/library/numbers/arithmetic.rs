//! Divisors, residues and digits.

use dashu_base::{BitTest, DivRem, Gcd, SquareRoot, UnsignedAbs};
use dashu_int::fast_div::ConstDivisor;
use dashu_int::{IBig, UBig};

use super::primes::{self, Primality};
use crate::library::arguments::{at_least, operands};
use crate::tree::{Call, Choice};
use crate::value::number::{Operator, integer, reducible};
use crate::value::{Host, Res, Type, Value};

pub const BASE: Choice = Choice::new("base", || Type::Number, "10", "the base");

pub fn pow_mod(host: &mut dyn Host, call: Call) -> Res {
    let [base, exponent, modulus] = call.fixed();
    let exponent = at_least(exponent, 0)?;
    let ring = ConstDivisor::new(at_least(modulus, 1)?);
    let base = ring.reduce(integer(base)?);
    let words = ring.value().as_words().len() as u64;
    let mut power = ring.reduce(1u8);
    for bit in (0..exponent.bit_len()).rev() {
        host.meter().tick(2 * words * (1 + words.isqrt()))?;
        power = if exponent.bit(bit) {
            power.sqr() * &base
        } else {
            power.sqr()
        };
    }
    Ok(power.residue().into())
}

fn common_divisor(a: &UBig, b: &UBig) -> Res<UBig> {
    reducible(a.bit_len() as u64, b.bit_len() as u64)?;
    Ok(if a.is_zero() { b.clone() } else { a.gcd(b) })
}

pub fn gcd(_: &mut dyn Host, call: Call) -> Res {
    let mut divisor = UBig::ZERO;
    for operand in operands(call) {
        divisor = common_divisor(&divisor, &integer(operand)?.unsigned_abs())?;
    }
    Ok(divisor.into())
}

pub fn lcm(host: &mut dyn Host, call: Call) -> Res {
    let mut multiple = Value::Int(1);
    for operand in operands(call) {
        let next = integer(operand)?.unsigned_abs();
        let divisor = common_divisor(&at_least(&multiple, 0)?, &next)?.max(UBig::ONE);
        multiple = host
            .meter()
            .arithmetic(Operator::Multiply, &multiple, &(next / divisor).into())?;
    }
    Ok(multiple)
}

pub fn xor(_: &mut dyn Host, call: Call) -> Res {
    let mut bits = IBig::ZERO;
    for operand in operands(call) {
        bits ^= integer(operand)?;
    }
    Ok(bits.into())
}

pub fn isqrt(_: &mut dyn Host, call: Call) -> Res {
    Ok(at_least(&call[0], 0)?.sqrt().into())
}

pub fn is_prime(host: &mut dyn Host, call: Call) -> Res {
    let Ok(n) = UBig::try_from(integer(&call[0])?) else {
        return Ok(false.into());
    };
    let primality = primes::primality(&n, host.meter())?;
    if primality == Primality::Probable {
        host.notes().probable_primes.insert(n.into());
    }
    Ok((primality != Primality::Composite).into())
}

fn prime_factors(host: &mut dyn Host, n: &Value) -> Res<Vec<UBig>> {
    let mut factors = Vec::new();
    for (factor, primality) in primes::factors(&at_least(n, 1)?, host.meter())? {
        if primality == Primality::Probable {
            host.notes().probable_primes.insert(factor.clone().into());
        }
        factors.push(factor);
    }
    Ok(factors)
}

pub fn factors(host: &mut dyn Host, call: Call) -> Res {
    prime_factors(host, &call[0]).map(Value::list)
}

pub fn divisors(host: &mut dyn Host, call: Call) -> Res {
    let factors = prime_factors(host, &call[0])?;
    let powers = || factors.chunk_by(|a, b| a == b);
    host.meter().afford(
        powers()
            .map(|power| power.len() as u64 + 1)
            .fold(4, u64::saturating_mul),
    )?;
    let mut divisors = vec![UBig::ONE];
    for power in powers() {
        for i in 0..divisors.len() * power.len() {
            host.meter().tick(divisors[i].as_words().len() as u64)?;
            divisors.push(&divisors[i] * &power[0]);
        }
    }
    divisors.sort_unstable();
    Ok(Value::list(divisors))
}

pub fn digits(host: &mut dyn Host, call: Call) -> Res {
    let number = at_least(&call[0], 0)?;
    let mut powers = vec![at_least(call.option(&BASE), 2)?];
    while let Some(last) = powers.last().filter(|last| 2 * last.bit_len() <= number.bit_len() + 1) {
        powers.push(last.sqr());
    }
    // Each round halves every piece, since taking off one digit at a time would be quadratic.
    let mut pieces = vec![number];
    for power in powers.iter().rev() {
        host.meter().afford(2 * pieces.len() as u64)?;
        host.meter().tick((pieces.len() * power.as_words().len()) as u64)?;
        pieces = Vec::from_iter(pieces.iter().flat_map(|piece| <[UBig; 2]>::from(piece.div_rem(power))));
    }
    let first = pieces.iter().position(|digit| !digit.is_zero());
    Ok(Value::list(pieces.split_off(first.unwrap_or(pieces.len() - 1))))
}
