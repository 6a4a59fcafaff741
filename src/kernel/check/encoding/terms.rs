//! Values that depend on the inputs of a circuit. A term means something only in the cases that reach it without failing.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::circuit::{Circuit, FALSE, Literal, TRUE};
use crate::value::{Blame, Failure, Res, Value};

/// It is a limit of the encoder's, and no fault of any case.
pub fn not_encoded() -> Failure {
    Failure::error("this has no encoding as clauses".into(), Blame::Limit)
}

#[derive(Clone, Debug)]
pub enum Term {
    /// It may be a domain, which has no items until it is written out.
    Known(Value),
    /// Two or more values, ascending. In each case just one of their literals is true.
    Choice(Rc<[(Value, Literal)]>),
    Sum(Rc<Linear>),
    Whole(Shape, Rc<[Part]>),
}

/// A term that is there if the literal is true.
pub type Part = (Literal, Term);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Tuple,
    List,
    /// Its parts are known, and strictly ascend. So many of them are there, if that is the same in each case.
    Set(Option<usize>),
}

/// An integer: the constant, and the weight of each of these gates that is true.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    constant: i128,
    weights: BTreeMap<Literal, i128>,
}

impl Linear {
    pub fn add(&mut self, weight: i128, literal: Literal) {
        if literal == TRUE || (literal < 0 && literal != FALSE) {
            self.constant += weight;
        }
        if literal.abs() != TRUE {
            *self.weights.entry(literal.abs()).or_default() += weight * i128::from(literal.signum());
        }
    }

    /// Adds a multiple of another, in the cases in which the guard is true.
    pub fn add_all(&mut self, circuit: &mut Circuit, guard: Literal, factor: i64, other: &Self) {
        self.add(i128::from(factor) * other.constant, guard);
        for (&gate, weight) in &other.weights {
            self.add(i128::from(factor) * weight, circuit.all([guard, gate]));
        }
    }

    /// The least and the greatest that it could be.
    pub fn bounds(&self) -> (i128, i128) {
        let sum = |of: fn(i128) -> i128| self.constant + self.weights.values().copied().map(of).sum::<i128>();
        (sum(|weight| weight.min(0)), sum(|weight| weight.max(0)))
    }

    /// A negative weight is a positive one on the negated literal, above a lower constant.
    pub fn at_least(&self, circuit: &mut Circuit, bound: i128) -> Literal {
        let weighted = self.weights.iter().filter(|(_, weight)| **weight != 0);
        let terms = weighted.map(|(gate, weight)| (gate * weight.signum() as Literal, weight.abs()));
        circuit.at_least(bound - self.bounds().0, terms.collect())
    }

    pub fn size(&self) -> usize {
        self.weights.len()
    }
}

impl Term {
    pub fn truth(literal: Literal) -> Self {
        match literal {
            TRUE | FALSE => Self::Known((literal == TRUE).into()),
            _ => Self::Choice([(false.into(), -literal), (true.into(), literal)].into()),
        }
    }

    /// In each case just one of all the literals must be true.
    pub fn choice(circuit: &mut Circuit, ways: BTreeMap<Value, Vec<Literal>>) -> Res<Self> {
        let options = ways.into_iter().map(|(value, literals)| (value, circuit.any(literals)));
        let options = Vec::from_iter(options.filter(|option| option.1 != FALSE));
        match &options[..] {
            [] => Err("this has no value".to_string().into()),
            [(only, _)] => Ok(Self::Known(only.clone())),
            _ => Ok(Self::Choice(options.into())),
        }
    }

    /// Its bounds must fit 48 bits, so that no sum of multiples of such terms can overflow.
    pub fn sum(linear: Linear) -> Res<Self> {
        match linear.bounds() {
            (low, high) if low.abs().max(high.abs()) >> 48 > 0 => Err(not_encoded()),
            (low, high) if low == high => Ok(Self::Known(low.into())),
            _ => Ok(Self::Sum(linear.into())),
        }
    }

    /// With parts that are always there.
    pub fn fixed(shape: Shape, parts: impl IntoIterator<Item = Self>) -> Self {
        Self::Whole(shape, parts.into_iter().map(|part| (TRUE, part)).collect())
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Whole(..))
    }

    pub fn known(&self) -> Option<&Value> {
        if let Self::Known(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// For a term of the type boolean.
    pub fn literal(&self) -> Literal {
        match self {
            Self::Known(truth) if truth.is_true() => TRUE,
            Self::Choice(options) => options
                .iter()
                .find(|(truth, _)| truth.is_true())
                .map_or(FALSE, |option| option.1),
            Self::Known(_) | Self::Sum(_) | Self::Whole(..) => FALSE,
        }
    }

    /// `None` unless it is an integer of 48 bits in each case.
    pub fn linear(&self) -> Option<Rc<Linear>> {
        let small = |value: &Value| value.as_i64().map(i128::from).filter(|n| n.abs() >> 48 == 0);
        let mut linear = Linear::default();
        match self {
            Self::Known(value) => linear.add(small(value)?, TRUE),
            Self::Choice(options) => {
                let least = small(&options.first()?.0)?;
                linear.add(least, TRUE);
                for (value, literal) in &options[1..] {
                    linear.add(small(value)? - least, *literal);
                }
            }
            Self::Sum(sum) => return Some(sum.clone()),
            Self::Whole(..) => return None,
        }
        Some(linear.into())
    }
}
