//! The orders of the sums, products and powers of sequences that obey linear recurrences.

use Behaviour::*;
use dashu_int::IBig;
use dashu_ratio::RBig;

use crate::value::Value;
use crate::value::number::{Operator, integer, rational};

pub const MAX_ORDER: u64 = 2000;

/// What is known of an expression as a function of the current variable.
#[derive(Clone, Debug)]
pub enum Behaviour {
    Known(Value),
    /// It depends on other binders, but not on the variable.
    Constant,
    /// a·n + b, with a ≠ 0.
    Linear(RBig, RBig),
    /// A polynomial of at most this degree.
    Polynomial(u64),
    /// A sequence of at most this order.
    Sequence(u64),
    /// Earlier terms of the definition being examined, times constants, plus a sequence of this order.
    Recurrent(u64),
    /// It depends on an outer variable, which is not allowed here.
    Foreign,
}

impl Behaviour {
    pub fn degree(&self) -> Option<u64> {
        match self {
            Known(_) | Constant => Some(0),
            Linear(..) => Some(1),
            Polynomial(degree) => Some(*degree),
            _ => None,
        }
    }

    pub fn order(&self) -> Option<u64> {
        if let Sequence(order) = self {
            Some(*order)
        } else {
            self.degree().map(|degree| degree + 1)
        }
    }

    pub fn is_fixed(&self) -> bool {
        matches!(self, Known(_) | Constant)
    }

    pub fn line(&self) -> Option<(RBig, RBig)> {
        match self {
            Known(value) => Some((RBig::ZERO, rational(value).ok()?)),
            Linear(a, b) => Some((a.clone(), b.clone())),
            _ => None,
        }
    }

    /// An index: integers a ≥ 0 and b.
    pub fn index(&self) -> Option<(IBig, IBig)> {
        let (a, b) = self
            .line()
            .filter(|(a, b)| a.is_int() && b.is_int() && *a >= RBig::ZERO)?;
        Some((a.floor(), b.floor()))
    }

    pub fn variable() -> Self {
        Linear(RBig::ONE, RBig::ZERO)
    }
}

fn linear(a: RBig, b: RBig) -> Behaviour {
    if a.is_zero() { Known(b.into()) } else { Linear(a, b) }
}

/// What one variable's analysis has found.
#[derive(Default)]
pub struct Axis {
    /// Everything holds from this value of the variable on.
    pub from: Option<IBig>,
    /// The definition whose general clause this is, with its arguments, and how far back it reaches.
    pub defining: Option<(usize, Vec<Option<Value>>)>,
    pub lag: u64,
}

impl Axis {
    pub fn raise(&mut self, least: IBig) {
        self.from = self.from.take().max(Some(least));
    }

    /// Requires a·n + b ≥ least, for a > 0.
    pub fn require(&mut self, (a, b): &(IBig, IBig), least: &IBig) {
        self.raise((RBig::from(least - b) / RBig::from(a.clone())).ceil());
    }
}

pub fn arithmetic(operator: Operator, left: Behaviour, right: Behaviour, axis: &mut Axis) -> Option<Behaviour> {
    match (operator, &left, &right) {
        (_, Known(a), Known(b)) => operator.apply(a, b).ok().map(Known),
        (Operator::Add, ..) => add(&left, &right, &RBig::ONE),
        (Operator::Subtract, ..) => add(&left, &right, &RBig::NEG_ONE),
        (Operator::Multiply, ..) => multiply(&left, &right),
        (Operator::Divide, _, Known(divisor)) => multiply(&left, &Known(operator.apply(&Value::Int(1), divisor).ok()?)),
        (Operator::Divide, _, Constant) => multiply(&left, &right),
        (Operator::Power, Known(_) | Constant, Linear(..)) => {
            // The base may be 0, whose powers are geometric only from the first on.
            axis.require(&right.index()?, &IBig::ONE);
            Some(Sequence(1))
        }
        (Operator::Power, _, Known(exponent)) => {
            let exponent = u64::try_from(integer(exponent).ok()?)
                .ok()
                .filter(|&exponent| exponent <= MAX_ORDER)?;
            // The products of so many terms from a space of this dimension.
            let monomials = |order: u64| {
                (1..=exponent).try_fold(1, |count: u64, i| {
                    Some(count * (order + i - 1) / i).filter(|&count| count <= MAX_ORDER)
                })
            };
            left.degree()
                .map(|degree| Polynomial(degree * exponent))
                .or_else(|| monomials(left.order()?).map(Sequence))
        }
        _ => None,
    }
}

/// `left + sign * right`.
pub fn add(left: &Behaviour, right: &Behaviour, sign: &RBig) -> Option<Behaviour> {
    let beside = |term: &Behaviour| {
        if let Recurrent(order) = term {
            Some(*order)
        } else {
            term.order()
        }
    };
    Some(
        match (left.line().zip(right.line()), left.degree().zip(right.degree())) {
            (Some(((a, b), (c, d))), _) => linear(a + c * sign, b + d * sign),
            (_, Some((p, q))) => Polynomial(p.max(q)),
            _ if matches!(left, Recurrent(_)) || matches!(right, Recurrent(_)) => {
                Recurrent(beside(left)? + beside(right)?)
            }
            _ => Sequence(left.order()? + right.order()?),
        },
    )
}

pub fn multiply(left: &Behaviour, right: &Behaviour) -> Option<Behaviour> {
    Some(match (left, right, left.degree().zip(right.degree())) {
        (Known(factor), Linear(a, b), _) | (Linear(a, b), Known(factor), _) => {
            rational(factor).map(|factor| linear(a * &factor, b * &factor)).ok()?
        }
        (Known(_), Recurrent(order), _) | (Recurrent(order), Known(_), _) => Recurrent(*order),
        (.., Some((p, q))) => Polynomial(p + q),
        _ => Sequence(left.order()? * right.order()?),
    })
}
