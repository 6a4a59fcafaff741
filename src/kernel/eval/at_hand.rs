//! Values that can be read where they lie, with no call, loop or copy. Most of the nodes of most claims are such.
//!
//! Nothing here fails or changes anything. `None` leaves the expression to the general rules, which also say what is
//! wrong with it, if anything is.

use super::Evaluator;
use crate::tree::{Expr, Op, Relation};
use crate::value::Value;

/// A higher expression is not tried, so that one which ends in `None` has wasted little.
const MAX_HEIGHT: usize = 8;

impl Evaluator<'_> {
    /// A literal, a variable, or a member or field of one.
    #[inline(always)]
    pub(super) fn at_hand<'e>(&'e self, expr: &'e Expr) -> Option<&'e Value> {
        match &expr.op {
            Op::Var(variable) => Some(self.read(variable)),
            Op::Literal(value) => Some(value),
            Op::Index | Op::Field(..) => self.part_at_hand(expr),
            _ => None,
        }
    }

    fn part_at_hand<'e>(&'e self, expr: &'e Expr) -> Option<&'e Value> {
        match (&expr.op, self.at_hand(&expr.args[0])?) {
            (Op::Field(_, field), Value::State(state)) => state.fields.get(*field),
            (Op::Index, whole) => {
                let place = usize::try_from(self.word(&expr.args[1])?).ok()?;
                whole.items().get(place.checked_sub(1)?)
            }
            _ => None,
        }
    }

    /// Arithmetic on values at hand, if they and all its results are machine integers.
    #[inline(always)]
    pub(super) fn word(&self, expr: &Expr) -> Option<i64> {
        match &expr.op {
            Op::Arithmetic(_) | Op::Negate => self.word_by_arithmetic(expr),
            _ => self.at_hand(expr)?.as_i64(),
        }
    }

    /// A chain of comparisons between machine integers. It stops at the first link that is false.
    #[inline]
    pub(super) fn words_are_related(&self, relations: &[Relation], sides: &[Expr]) -> Option<bool> {
        let mut left = self.word(&sides[0])?;
        for (relation, side) in relations.iter().zip(&sides[1..]) {
            let right = self.word(side)?;
            if !relation.accepts(left.cmp(&right)) {
                return Some(false);
            }
            left = right;
        }
        Some(true)
    }

    fn word_by_arithmetic(&self, expr: &Expr) -> Option<i64> {
        match (&expr.op, &expr.args[..]) {
            _ if expr.height > MAX_HEIGHT => None,
            (Op::Arithmetic(operator), [a, b]) => operator.on_words(self.word(a)?, self.word(b)?),
            (Op::Negate, [a]) => self.word(a)?.checked_neg(),
            _ => None,
        }
    }
}
