//! Polynomials with rational coefficients, in any number of symbols. One with no symbol is the number itself.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

pub use super::monomial::Monomial;
use super::number::{ArithmeticError, Operator, integer};
use super::{Blame, Failure, Res, Tag, Value};
use crate::budget::Meter;
use crate::source::brief;

pub const MAX_DEGREE: i64 = 1_000_000;
const MAX_TERMS: usize = 4_000_000;
const ZERO: Value = Value::Int(0);
const ONE: Value = Value::Int(1);

/// Its parts are each monomial, ascending, followed by its coefficient.
pub static POLYNOMIAL: Tag = Tag {
    name: "polynomial",
    spell,
};

/// No coefficient is zero.
#[derive(Clone, Debug, Default)]
pub struct Polynomial(BTreeMap<Monomial, Value>);

fn terms(parts: &[Value]) -> impl Iterator<Item = (Monomial, Value)> {
    parts.chunks(2).map(|term| (Monomial(term[0].clone()), term[1].clone()))
}

fn spell(parts: &[Value], f: &mut Formatter) -> fmt::Result {
    for (place, (monomial, coefficient)) in terms(parts).enumerate() {
        let signed = coefficient.to_string();
        let size = signed.trim_start_matches('-');
        f.write_str(match (place, coefficient < ZERO) {
            (0, false) => "",
            (0, true) => "-",
            (_, false) => " + ",
            (_, true) => " - ",
        })?;
        match size {
            _ if monomial.degree() == 0 => f.write_str(size)?,
            "1" => write!(f, "{monomial}")?,
            _ if size.contains('/') => write!(f, "({size}){monomial}")?,
            _ => write!(f, "{size}{monomial}")?,
        }
    }
    Ok(())
}

/// Arithmetic on two values, of which at least one has a symbol.
pub fn apply(operator: Operator, a: &Value, b: &Value, meter: &Meter) -> Res {
    let f = Polynomial::of(a)?;
    let g = Polynomial::of(b)?;
    meter.tick(10 + 2 * (f.0.len() + g.0.len()) as u64)?;
    let result = match operator {
        Operator::Add => f.plus_multiple(&Monomial::one(), &ONE, &g, meter)?,
        Operator::Subtract => f.plus_multiple(&Monomial::one(), &Value::Int(-1), &g, meter)?,
        Operator::Multiply => f.times(&g, meter)?,
        Operator::Power => f.power(b, meter)?,
        Operator::Divide => f.exactly_over(&g, meter)?,
        Operator::Div | Operator::Mod => return Err(format!("`{}` takes no polynomial", operator.symbol()).into()),
    };
    Ok(result.into())
}

fn past_limit(most: impl fmt::Display) -> Failure {
    Failure::error(format!("a polynomial may have at most {most}"), Blame::Limit)
}

impl Polynomial {
    /// Of a number or a polynomial.
    pub fn of(value: &Value) -> Res<Self> {
        match POLYNOMIAL.parts_of(value) {
            Some(parts) => Ok(Self(terms(parts).collect())),
            None if *value == Value::Infinity => Err(ArithmeticError::Infinite.into()),
            None => Ok(Self::from_terms([(Monomial::one(), value.clone())])),
        }
    }

    /// The monomials must differ.
    pub fn from_terms(terms: impl IntoIterator<Item = (Monomial, Value)>) -> Self {
        Self(
            terms
                .into_iter()
                .filter(|(_, coefficient)| *coefficient != ZERO)
                .collect(),
        )
    }

    /// Ascending.
    pub fn terms(&self) -> impl Iterator<Item = (&Monomial, &Value)> {
        self.0.iter()
    }

    pub fn leading_term(&self) -> Option<(&Monomial, &Value)> {
        self.0.last_key_value()
    }

    /// That of zero is -1.
    pub fn degree(&self) -> i64 {
        self.leading_term().map_or(-1, |(monomial, _)| monomial.degree())
    }

    pub fn coefficient(&self, monomial: &Monomial) -> Value {
        self.0.get(monomial).cloned().unwrap_or(ZERO)
    }

    /// `self + factor * shift * other`.
    pub fn plus_multiple(mut self, shift: &Monomial, factor: &Value, other: &Self, meter: &Meter) -> Res<Self> {
        if shift.degree() + other.degree() > MAX_DEGREE {
            return Err(past_limit(format!("degree {MAX_DEGREE}")));
        }
        for (monomial, coefficient) in other.terms() {
            meter.tick(20)?;
            let monomial = if shift.degree() == 0 {
                monomial.clone()
            } else {
                monomial.times(shift)
            };
            let added = meter.arithmetic(Operator::Multiply, factor, coefficient)?;
            match meter.arithmetic(Operator::Add, &self.coefficient(&monomial), &added)? {
                Value::Int(0) => self.0.remove(&monomial),
                sum => self.0.insert(monomial, sum),
            };
        }
        if self.0.len() > MAX_TERMS {
            return Err(past_limit(format!("{MAX_TERMS} terms")));
        }
        Ok(self)
    }

    pub fn times(&self, other: &Self, meter: &Meter) -> Res<Self> {
        let add = |sum: Self, (monomial, coefficient)| sum.plus_multiple(monomial, coefficient, other, meter);
        self.terms().try_fold(Self::default(), add)
    }

    fn power(&self, exponent: &Value, meter: &Meter) -> Res<Self> {
        if integer(exponent)? < 0.into() {
            return Err(format!("a polynomial has no negative power, and this is {}", brief(exponent)).into());
        }
        let exponent = exponent
            .as_i64()
            .filter(|exponent| exponent.saturating_mul(self.degree()) <= MAX_DEGREE);
        let exponent = exponent.ok_or_else(|| past_limit(format!("degree {MAX_DEGREE}")))?;
        if let [(monomial, coefficient)] = Vec::from_iter(self.terms())[..] {
            let factors = monomial.factors().map(|(symbol, power)| (symbol, power * exponent));
            let coefficient = meter.arithmetic(Operator::Power, coefficient, &exponent.into())?;
            return Ok(Self::from_terms([(Monomial::new(factors), coefficient)]));
        }
        (0..exponent).try_fold(Self::of(&ONE)?, |power, _| self.times(&power, meter))
    }

    /// The quotient, and a remainder none of whose terms the divisor's leading term divides.
    pub fn divide(mut self, divisor: &Self, meter: &Meter) -> Res<(Self, Self)> {
        let (leading, scale) = divisor.leading_term().ok_or(ArithmeticError::DivisionByZero)?;
        let mut quotient = Self::default();
        let mut remainder = Self::default();
        while let Some((monomial, coefficient)) = self.leading_term() {
            let Some(shift) = monomial.over(leading) else {
                remainder.0.extend(self.0.pop_last());
                continue;
            };
            let factor = meter.arithmetic(Operator::Divide, coefficient, scale)?;
            let negated = meter.arithmetic(Operator::Subtract, &ZERO, &factor)?;
            self = self.plus_multiple(&shift, &negated, divisor, meter)?;
            quotient.0.insert(shift, factor);
        }
        Ok((quotient, remainder))
    }

    fn exactly_over(self, divisor: &Self, meter: &Meter) -> Res<Self> {
        let (quotient, remainder) = self.divide(divisor, meter)?;
        if remainder.0.is_empty() {
            return Ok(quotient);
        }
        let [divisor, remainder] = [divisor.clone(), remainder].map(|f| brief(&Value::from(f)));
        Err(format!("division by {divisor} leaves the remainder {remainder}").into())
    }
}

impl From<Polynomial> for Value {
    fn from(f: Polynomial) -> Self {
        if f.degree() <= 0 {
            return f.0.into_values().next().unwrap_or(ZERO);
        }
        let parts =
            f.0.into_iter()
                .flat_map(|(monomial, coefficient)| [monomial.0, coefficient]);
        POLYNOMIAL.with_parts(Vec::from_iter(parts))
    }
}
