//! An `if` between two short sums and products is worked out both ways, which is quicker than a branch that is guessed wrong.
//!
//! The way that is not taken may overflow. That only fails the case, which the evaluator then runs.

use kernel::tree::{Expr, Op, Relation};
use kernel::value::number::Operator;
use kernel::value::{Type, Value};

use super::emit::{Emitter, Val, Word};
use super::unit::Width;

const MAX_HEIGHT: usize = 4;
const ZERO: Word = Word::constant(0);

fn is_power_of_two(expr: &Expr) -> bool {
    matches!(expr.op, Op::Literal(Value::Int(n @ 1..)) if n.count_ones() == 1)
}

impl Emitter<'_, '_> {
    /// Whether it is an integer that is cheap, and that can fail only by overflowing.
    fn is_light(&self, expr: &Expr) -> bool {
        match &expr.op {
            _ if expr.ty != Type::Number || expr.height > MAX_HEIGHT => false,
            Op::Literal(value) => value.as_i64().is_some(),
            Op::Var(variable) => matches!(self.frame[variable.slot], Val::Word(_)),
            Op::Negate | Op::Arithmetic(Operator::Add | Operator::Subtract | Operator::Multiply) => {
                expr.args.iter().all(|arg| self.is_light(arg))
            }
            Op::Arithmetic(Operator::Div | Operator::Mod) => {
                self.is_light(&expr.args[0]) && is_power_of_two(&expr.args[1])
            }
            _ => false,
        }
    }

    /// The same, or such an integer over a power of two.
    fn is_light_way(&self, expr: &Expr) -> bool {
        match expr.op {
            Op::Arithmetic(Operator::Divide) => self.is_light(&expr.args[0]) && is_power_of_two(&expr.args[1]),
            _ => self.is_light(expr),
        }
    }

    pub fn without_a_branch(&mut self, expr: &Expr) -> Option<Val> {
        let [condition, yes, no] = &expr.args[..] else {
            return None;
        };
        let Op::Compare(relations) = &condition.op else {
            return None;
        };
        let (&[relation], [left, right]) = (&relations[..], &condition.args[..]) else {
            return None;
        };
        let is_light = self.is_light(left) && self.is_light(right) && self.is_light_way(yes) && self.is_light_way(no);
        if !is_light || self.unit.width != Width::OneWord {
            return None;
        }
        let [left, right] = [left, right].map(|side| {
            let value = self.expr(side);
            self.word(&value)
        });
        if let Some((a, b)) = left.known().zip(right.known()) {
            return Some(self.expr(if relation.accepts(a.cmp(&b)) { yes } else { no }));
        }
        let [yes, no] = [yes, no].map(|way| {
            let value = self.expr(way);
            let (numerator, denominator) = self.ratio(&value);
            if denominator.known() == Some(1) {
                (numerator, ZERO)
            } else {
                self.divide(numerator, denominator)
            }
        });
        if (yes.1, no.1) != (ZERO, ZERO) {
            let rest = self.select(left, relation, right, yes.1, no.1);
            self.require(rest, Relation::Equal, ZERO);
        }
        Some(self.select(left, relation, right, yes.0, no.0).into())
    }
}
