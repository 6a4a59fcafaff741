//! Products of powers of symbols.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use super::Value;

/// The list of its degree and then of each symbol, ascending, with its power negated.
///
/// So monomials ascend by degree, with q^2 before q*t before t^2, and multiplying two by a third keeps their order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Monomial(pub(super) Value);

impl Monomial {
    pub fn one() -> Self {
        Self::new([])
    }

    /// A symbol is a string, and may come more than once.
    pub fn new<'s>(factors: impl IntoIterator<Item = (&'s Value, i64)>) -> Self {
        let mut powers = BTreeMap::<&Value, i64>::new();
        for (symbol, power) in factors {
            *powers.entry(symbol).or_default() += power;
        }
        let mut items = vec![Value::Int(powers.values().sum())];
        for (symbol, power) in powers.into_iter().filter(|&(_, power)| power != 0) {
            items.extend([symbol.clone(), Value::Int(-power)]);
        }
        Self(Value::List(items.into()))
    }

    pub fn degree(&self) -> i64 {
        self.0.items()[0].as_i64().unwrap_or(0)
    }

    pub fn factors(&self) -> impl Iterator<Item = (&Value, i64)> {
        self.0.items()[1..]
            .chunks(2)
            .map(|pair| (&pair[0], -pair[1].as_i64().unwrap_or(0)))
    }

    pub fn power_of(&self, symbol: &Value) -> i64 {
        self.factors()
            .find(|factor| factor.0 == symbol)
            .map_or(0, |factor| factor.1)
    }

    pub fn times(&self, other: &Self) -> Self {
        Self::new(self.factors().chain(other.factors()))
    }

    /// The quotient, if it is a monomial.
    pub fn over(&self, divisor: &Self) -> Option<Self> {
        let inverse = divisor.factors().map(|(symbol, power)| (symbol, -power));
        let quotient = Self::new(self.factors().chain(inverse));
        let is_whole = quotient.factors().all(|(_, power)| power > 0);
        is_whole.then_some(quotient)
    }
}

impl Display for Monomial {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (place, (symbol, power)) in self.factors().enumerate() {
            write!(f, "{}{}", if place > 0 { "*" } else { "" }, symbol.text())?;
            if power > 1 {
                write!(f, "^{power}")?;
            }
        }
        Ok(())
    }
}
