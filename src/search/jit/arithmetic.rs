//! Checked arithmetic. A result that is not a machine integer, or a ratio of two, fails the case.

use cranelift_codegen::ir::InstBuilder;
use kernel::tree::Relation::{self, AtLeast, Equal, Greater, Less, Unequal};
use kernel::value::Value;
use kernel::value::number::Operator::*;
use kernel::value::number::Operator::{self};

use super::emit::{Emitter, Val, Word};
use super::service::Service;
use super::unit::Width;
use super::wide::is_wide;

const ZERO: Word = Word::constant(0);
const ONE: Word = Word::constant(1);

impl Emitter<'_, '_> {
    /// A sum, difference or product.
    pub fn ring(&mut self, operator: Operator, a: Word, b: Word) -> Word {
        match (operator, a.known(), b.known()) {
            (Add | Subtract, _, Some(0)) | (Multiply, _, Some(1)) => return a,
            (Add, Some(0), _) | (Multiply, Some(1), _) => return b,
            _ => {}
        }
        let exact = |x: i64, y: i64| match operator {
            Add => i128::from(x) + i128::from(y),
            Subtract => i128::from(x) - i128::from(y),
            _ => i128::from(x) * i128::from(y),
        };
        let corners = [
            exact(a.low, b.low),
            exact(a.low, b.high),
            exact(a.high, b.low),
            exact(a.high, b.high),
        ];
        let low = corners.into_iter().fold(i128::MAX, i128::min);
        let high = corners.into_iter().fold(i128::MIN, i128::max);
        let clamp = |n: i128| n.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        let fits = i128::from(clamp(low)) == low && i128::from(clamp(high)) == high;
        if fits && low == high {
            return Word::constant(low as i64);
        }
        if let (Multiply, false, Some(factor @ 2..), _) | (Multiply, false, _, Some(factor @ 2..)) =
            (operator, fits, a.known(), b.known())
            && a.known().and(b.known()).is_none()
        {
            return self.scaled(if a.known().is_some() { b } else { a }, factor);
        }
        let a = self.ssa(a);
        let b = self.ssa(b);
        let instruction = self.builder.ins();
        let result = match (operator, fits) {
            (Add, true) => instruction.iadd(a, b),
            (Subtract, true) => instruction.isub(a, b),
            (_, true) => instruction.imul(a, b),
            (_, false) => {
                let (result, overflow) = match operator {
                    Add => instruction.sadd_overflow(a, b),
                    Subtract => instruction.ssub_overflow(a, b),
                    _ => instruction.smul_overflow(a, b),
                };
                self.branch(overflow, true, self.bail);
                result
            }
        };
        Word::between(result, clamp(low), clamp(high))
    }

    /// The word is tested first, so that what uses the product does not wait for the test.
    fn scaled(&mut self, word: Word, factor: i64) -> Word {
        let [least, most] = [i64::MIN / factor, i64::MAX / factor];
        let word = self.require_within(word, least, most);
        let product = match factor {
            3 | 5 | 9 => self.raw(word, Word::constant(factor.ilog2().into()), |builder, word, places| {
                let shifted = builder.ins().ishl(word, places);
                builder.ins().iadd(word, shifted)
            }),
            _ => self.raw(word, Word::constant(factor), |builder, word, factor| {
                builder.ins().imul(word, factor)
            }),
        };
        product.within(
            word.low.clamp(least, most) * factor,
            word.high.clamp(least, most) * factor,
        )
    }

    /// The quotient rounded down, and the remainder. Cranelift's division rounds towards zero, and traps on a zero
    /// divisor and on `i64::MIN / -1`.
    pub fn divide(&mut self, a: Word, b: Word) -> (Word, Word) {
        if let Some((quotient, rest)) = a
            .known()
            .zip(b.known())
            .and_then(|(a, b)| Div.on_words(a, b).zip(Mod.on_words(a, b)))
        {
            return (Word::constant(quotient), Word::constant(rest));
        }
        self.require(b, Unequal, ZERO);
        let b = if b.low >= 0 { b.within(1, i64::MAX) } else { b };
        let (quotient, rest) =
            if let Some(divisor) = b.known().filter(|&divisor| divisor > 0 && divisor.count_ones() == 1) {
                let quotient = self.raw(a, Word::constant(divisor.ilog2().into()), |builder, a, shift| {
                    builder.ins().sshr(a, shift)
                });
                (
                    quotient,
                    self.raw(a, Word::constant(divisor - 1), |builder, a, mask| {
                        builder.ins().band(a, mask)
                    }),
                )
            } else {
                let a = if b.low < 0 {
                    self.require_within(a, i64::MIN + 1, i64::MAX)
                } else {
                    a
                };
                let natural = a.low >= 0 && b.low >= 0;
                let quotient = self.raw(a, b, |builder, a, b| {
                    if natural {
                        builder.ins().udiv(a, b)
                    } else {
                        builder.ins().sdiv(a, b)
                    }
                });
                let whole = self.raw(quotient, b, |builder, quotient, b| builder.ins().imul(quotient, b));
                let rest = self.raw(a, whole, |builder, a, whole| builder.ins().isub(a, whole));
                if natural {
                    (quotient, rest)
                } else {
                    let signs = self.raw(rest, b, |builder, rest, b| builder.ins().bxor(rest, b));
                    let signs = self.select(rest, Equal, ZERO, ZERO, signs);
                    let lower = self.plus(quotient, -1);
                    let raised = self.raw(rest, b, |builder, rest, b| builder.ins().iadd(rest, b));
                    (
                        self.select(signs, Less, ZERO, lower, quotient),
                        self.select(signs, Less, ZERO, raised, rest),
                    )
                }
            };
        if b.low <= 0 {
            return (quotient, rest);
        }
        let least = a.low.div_euclid(if a.low < 0 { b.low } else { b.high });
        let most = a.high.div_euclid(if a.high < 0 { b.high } else { b.low });
        (quotient.within(least, most), rest.within(0, b.high - 1))
    }

    pub fn ratio(&mut self, number: &Val) -> (Word, Word) {
        match number {
            Val::Ratio(numerator, denominator) => (*numerator, *denominator),
            Val::Known(Value::Big(x))
                if let (Ok(numerator), Ok(denominator)) = (x.numerator().try_into(), x.denominator().try_into()) =>
            {
                (Word::constant(numerator), Word::constant(denominator))
            }
            _ => (self.word(number), ONE),
        }
    }

    /// Two numbers over one denominator.
    fn common(&mut self, a: &Val, b: &Val) -> (Word, Word, Word) {
        let (p, q) = self.ratio(a);
        let (r, s) = self.ratio(b);
        if q == s {
            (p, r, q)
        } else {
            (
                self.ring(Multiply, p, s),
                self.ring(Multiply, r, q),
                self.ring(Multiply, q, s),
            )
        }
    }

    /// Two words in the same order as two numbers.
    pub fn comparable(&mut self, a: &Val, b: &Val) -> (Word, Word) {
        if is_wide(a) || is_wide(b) {
            return (self.wide_order(a, b), ZERO);
        }
        let (a, b, _) = self.common(a, b);
        (a, b)
    }

    pub fn arithmetic(&mut self, operator: Operator, a: &Val, b: &Val) -> Val {
        if self.unit.width == Width::TwoWords
            && let Some(result) = self.wide_arithmetic(operator, a, b)
        {
            return result;
        }
        let (numerator, denominator) = match operator {
            Add | Subtract => {
                let (a, b, denominator) = self.common(a, b);
                (self.ring(operator, a, b), denominator)
            }
            Multiply => {
                let (p, q) = self.ratio(a);
                let (r, s) = self.ratio(b);
                (self.ring(Multiply, p, r), self.ring(Multiply, q, s))
            }
            Divide => {
                let (a, b, _) = self.common(a, b);
                self.require(b, Unequal, ZERO);
                let sign = self.select(b, AtLeast, ZERO, ONE, Word::constant(-1));
                (
                    self.ring(Multiply, a, sign),
                    self.ring(Multiply, b, sign).within(1, i64::MAX),
                )
            }
            Div | Mod => {
                let a = self.word(a);
                let b = self.word(b);
                let (quotient, rest) = self.divide(a, b);
                (if operator == Div { quotient } else { rest }, ONE)
            }
            Power => {
                let (p, q) = self.ratio(a);
                let exponent = self.word(b);
                (self.power(p, exponent), self.power(q, exponent).within(1, i64::MAX))
            }
        };
        match (numerator.known(), denominator.known()) {
            (_, Some(1)) => numerator.into(),
            (Some(p), Some(q)) if let Some(whole) = Divide.on_words(p, q) => Word::constant(whole).into(),
            _ => Val::Ratio(numerator, denominator),
        }
    }

    fn power(&mut self, base: Word, exponent: Word) -> Word {
        match (base.known(), exponent.known()) {
            (Some(1), _) => ONE,
            (_, Some(exponent @ 0..=8)) => (0..exponent).fold(ONE, |power, _| self.ring(Multiply, power, base)),
            (Some(base), Some(exponent)) if let Some(power) = Power.on_words(base, exponent) => Word::constant(power),
            (Some(-1), _) => {
                let (_, parity) = self.divide(exponent, Word::constant(2));
                self.select(parity, Equal, ZERO, ONE, base)
            }
            (Some(2), _) => {
                let exponent = self.require_within(exponent, 0, 62);
                self.raw(ONE, exponent, |builder, one, shift| builder.ins().ishl(one, shift))
                    .within(1, 1 << exponent.high.clamp(0, 62))
            }
            _ => self.serve(Service::Power, &[base, exponent]),
        }
    }

    pub fn absolute(&mut self, word: Word) -> Word {
        if word.low >= 0 {
            return word;
        }
        let negated = self.ring(Subtract, ZERO, word);
        self.select(word, Greater, ZERO, word, negated).within(0, i64::MAX)
    }

    /// The lesser of two words for `Less`, the greater for `Greater`.
    pub fn extreme(&mut self, relation: Relation, a: Word, b: Word) -> Word {
        let pick = if relation == Less { i64::min } else { i64::max };
        self.select(a, relation, b, a, b)
            .within(pick(a.low, b.low), pick(a.high, b.high))
    }
}
