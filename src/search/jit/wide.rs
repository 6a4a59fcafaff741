//! Checked arithmetic on integers of two words. A loop is compiled with it once one word has proved too few.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use kernel::tree::Relation::{AtLeast, Equal};
use kernel::value::Value;
use kernel::value::number::Operator;

use super::doubles::apply;
use super::emit::{Emitter, Val, Word};
use super::machine::Register;
use super::service::Service;

const ZERO: Word = Word::constant(0);

fn constant(n: i128) -> Val {
    Val::Wide(Word::constant(n as i64), Word::constant((n >> 64) as i64))
}

fn large(value: &Val) -> Option<i128> {
    let Val::Known(known @ Value::Big(_)) = value else {
        return None;
    };
    known.as_integer()?.try_into().ok()
}

pub fn is_wide(value: &Val) -> bool {
    matches!(value, Val::Wide(..)) || large(value).is_some()
}

/// Whether it is an integer by its form.
fn is_whole(value: &Val) -> bool {
    matches!(value, Val::Word(_)) || is_wide(value)
}

/// Whether the bounds show that one word is enough.
fn is_narrow(operator: Operator, a: &Val, b: &Val) -> bool {
    let (Val::Word(a), Val::Word(b)) = (a, b) else {
        return false;
    };
    let fits = |x: i64, y: i64| apply(operator, x.into(), y.into()).is_some_and(|result| i64::try_from(result).is_ok());
    let corners_fit = || [a.low, a.high].iter().all(|&x| fits(x, b.low) && fits(x, b.high));
    match operator {
        Operator::Divide | Operator::Div | Operator::Mod => true,
        Operator::Power => a.known().is_some_and(|base| base.unsigned_abs() <= 1) || corners_fit(),
        Operator::Add | Operator::Subtract | Operator::Multiply => corners_fit(),
    }
}

impl Emitter<'_, '_> {
    fn sign_word(&mut self, word: Word) -> Word {
        self.raw(word, Word::constant(63), |builder, word, places| {
            builder.ins().sshr(word, places)
        })
    }

    pub fn two_words(&mut self, value: &Val) -> (Word, Word) {
        if let Val::Wide(low, high) = large(value).map_or_else(|| value.clone(), constant) {
            return (low, high);
        }
        let low = self.word(value);
        (low, self.sign_word(low))
    }

    /// Fails the case unless one word holds it.
    pub fn narrowed(&mut self, low: Word, high: Word) -> Word {
        let sign = self.sign_word(low);
        self.require(high, Equal, sign);
        low
    }

    /// `None` where the arithmetic of single words and their ratios will do.
    pub fn wide_arithmetic(&mut self, operator: Operator, a: &Val, b: &Val) -> Option<Val> {
        if !is_whole(a) || !is_whole(b) || is_narrow(operator, a, b) {
            return None;
        }
        if let (Operator::Multiply, &Val::Word(a), &Val::Word(b)) = (operator, a, b) {
            let low = self.raw(a, b, |builder, a, b| builder.ins().imul(a, b));
            return Some(Val::Wide(
                low,
                self.raw(a, b, |builder, a, b| builder.ins().smulhi(a, b)),
            ));
        }
        let [(a_low, a_high), (b_low, b_high)] = [a, b].map(|value| self.two_words(value));
        if let Operator::Add | Operator::Subtract = operator {
            return Some(self.wide_sum(operator, (a_low, a_high), (b_low, b_high)));
        }
        let low = self.serve(Service::Wide(operator), &[a_low, a_high, b_low, b_high]);
        Some(match (operator, b) {
            // A remainder lies between 0 and its divisor.
            (Operator::Mod, Val::Word(divisor)) => low.within(divisor.low.min(0), divisor.high.max(0)).into(),
            _ => Val::Wide(low, self.get(Register::Passed)),
        })
    }

    /// Or their difference.
    fn wide_sum(&mut self, operator: Operator, a: (Word, Word), b: (Word, Word)) -> Val {
        let [x, y] = [a, b].map(|(low, high)| self.concatenated(low, high));
        let instruction = self.builder.ins();
        let result = if operator == Operator::Add {
            instruction.iadd(x, y)
        } else {
            instruction.isub(x, y)
        };
        let (low, high) = self.builder.ins().isplit(result);
        let high = Word::any(high);
        // It has overflowed just if its sign is not that of the first, though the second pushes it the same way.
        let turned = self.raw(a.1, high, |builder, a, b| builder.ins().bxor(a, b));
        let differ = self.raw(a.1, b.1, |builder, a, b| builder.ins().bxor(a, b));
        let overflow = self.raw(turned, differ, |builder, turned, differ| {
            let pushes = if operator == Operator::Add {
                builder.ins().bnot(differ)
            } else {
                differ
            };
            builder.ins().band(turned, pushes)
        });
        self.require(overflow, AtLeast, ZERO);
        Val::Wide(Word::any(low), high)
    }

    fn concatenated(&mut self, low: Word, high: Word) -> cranelift_codegen::ir::Value {
        let [low, high] = [low, high].map(|word| self.ssa(word));
        self.builder.ins().iconcat(low, high)
    }

    /// -1, 0 or 1, as the first integer is less than, equal to or greater than the second.
    pub fn wide_order(&mut self, a: &Val, b: &Val) -> Word {
        let [x, y] = [a, b].map(|value| {
            let (low, high) = self.two_words(value);
            self.concatenated(low, high)
        });
        let [is_greater, is_less] = [IntCC::SignedGreaterThan, IntCC::SignedLessThan].map(|code| {
            let truth = self.builder.ins().icmp(code, x, y);
            self.builder.ins().uextend(I64, truth)
        });
        Word::between(self.builder.ins().isub(is_greater, is_less), -1, 1)
    }
}
