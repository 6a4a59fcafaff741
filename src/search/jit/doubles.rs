//! Integers of two words, as the services of compiled code work on them.

use kernel::value::number::Operator;

pub fn joined(low: i64, high: i64) -> i128 {
    i128::from(high) << 64 | i128::from(low as u64)
}

/// `None` unless the result is an integer that fits.
pub fn apply(operator: Operator, a: i128, b: i128) -> Option<i128> {
    let is_rounded_up = |rest: i128| rest != 0 && (rest < 0) != (b < 0);
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::Divide => a.checked_div(b).filter(|quotient| quotient * b == a),
        Operator::Div => a
            .checked_div(b)
            .map(|quotient| quotient - i128::from(is_rounded_up(a - quotient * b))),
        Operator::Mod => a
            .checked_rem(b)
            .map(|rest| if is_rounded_up(rest) { rest + b } else { rest }),
        Operator::Power => a.checked_pow(b.try_into().ok()?),
    }
}
