//! What a loop has gathered so far. Totals of consecutive chunks merge into the total of the whole.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use dashu_int::UBig;

use crate::budget::Meter;
use crate::tree::Reducer;
use crate::value::number::Operator;
use crate::value::polynomial::{Monomial, Polynomial};
use crate::value::{Flow, Res, Value, stop_if};

#[derive(Clone, Debug)]
pub struct Total {
    pub reducer: Reducer,
    /// The bindings that passed the `where` condition.
    pub cases: UBig,
    kept: Option<Value>,
    /// A sum goes here once it meets a polynomial, so that a term costs its own size and not that of the whole.
    polynomial: Option<Box<Polynomial>>,
    items: Vec<Value>,
    counts: BTreeMap<Value, u64>,
}

impl Total {
    #[inline]
    pub fn new(reducer: Reducer) -> Self {
        Self {
            reducer,
            cases: UBig::ZERO,
            kept: None,
            polynomial: None,
            items: Vec::new(),
            counts: BTreeMap::new(),
        }
    }

    #[inline(always)]
    pub fn count_case(&mut self) {
        match u64::try_from(&self.cases) {
            Ok(cases) if cases < u64::MAX => self.cases = UBig::from(cases + 1),
            _ => self.cases += 1u8,
        }
    }

    /// Takes one case's value. It is for the caller to count the case.
    #[inline(always)]
    pub fn absorb(&mut self, meter: &Meter, value: Value) -> Res<Flow> {
        match (self.reducer, &mut self.kept) {
            (Reducer::Forall, _) => return Ok(stop_if(!value.is_true())),
            (Reducer::Exists, _) => return Ok(stop_if(value.is_true())),
            (Reducer::Count, _) => {}
            (Reducer::Sum, _) if self.polynomial.is_some() || matches!(value, Value::Structure(_)) => {
                self.add_polynomial(meter, &value)?
            }
            (Reducer::Sum, kept) => {
                *kept = Some(meter.arithmetic(Operator::Add, kept.as_ref().unwrap_or(&Value::Int(0)), &value)?)
            }
            (Reducer::Product, kept) => {
                *kept = Some(meter.arithmetic(Operator::Multiply, kept.as_ref().unwrap_or(&Value::Int(1)), &value)?)
            }
            (Reducer::Min, Some(least)) if *least <= value => {}
            (Reducer::Max, Some(greatest)) if *greatest >= value => {}
            (Reducer::First | Reducer::Min | Reducer::Max, kept) => *kept = Some(value),
            (Reducer::Tally | Reducer::Set, _) => self.add(value, 1),
            (Reducer::List, _) => meter.push(&mut self.items, value)?,
        }
        Ok(stop_if(self.reducer == Reducer::First))
    }

    #[cold]
    fn add_polynomial(&mut self, meter: &Meter, term: &Value) -> Res<()> {
        let mut sum = self.polynomial.take().unwrap_or_default();
        for term in self.kept.take().iter().chain([term]) {
            *sum = sum.plus_multiple(&Monomial::one(), &Value::Int(1), &Polynomial::of(term)?, meter)?;
        }
        self.polynomial = Some(sum);
        Ok(())
    }

    pub fn add(&mut self, value: Value, times: u64) {
        *self.counts.entry(value).or_default() += times;
    }

    /// The product or extreme so far, or a sum of numbers.
    pub fn kept(&self) -> Option<&Value> {
        self.kept.as_ref()
    }

    pub fn items(&self) -> &[Value] {
        &self.items
    }

    /// All that a loop which has not stopped has gathered, apart from its count of cases.
    pub fn summary(&self) -> Value {
        match self.reducer {
            Reducer::Tally => Value::list(
                self.counts
                    .iter()
                    .map(|(value, &times)| Value::tuple([value.clone(), times.into()])),
            ),
            Reducer::Set => Value::list(self.counts.keys().cloned()),
            _ if let Some(sum) = &self.polynomial => Value::list([Value::from(Polynomial::clone(sum))]),
            _ => Value::list(self.kept.iter().chain(&self.items).cloned()),
        }
    }

    /// Takes in the next chunk.
    pub fn merge(&mut self, meter: &Meter, cases: impl Into<UBig>, summary: &Value) -> Res<()> {
        self.cases += cases.into();
        for item in summary.items() {
            match (self.reducer, item.items()) {
                (Reducer::Tally, [value, times]) => self.add(value.clone(), times.as_u64().unwrap_or(0)),
                _ => drop(self.absorb(meter, item.clone())?),
            }
        }
        Ok(())
    }

    #[inline]
    pub fn finish(self, flow: Flow) -> Res {
        Ok(match self.reducer {
            Reducer::Forall => (flow == ControlFlow::Continue(())).into(),
            Reducer::Exists => flow.is_break().into(),
            Reducer::Count => self.cases.into(),
            Reducer::Sum if let Some(sum) = self.polynomial => (*sum).into(),
            Reducer::Sum => self.kept.unwrap_or(Value::Int(0)),
            Reducer::Product => self.kept.unwrap_or(Value::Int(1)),
            Reducer::First | Reducer::Min | Reducer::Max => self
                .kept
                .ok_or_else(|| format!("`{}` of nothing: there is no case", self.reducer.name()))?,
            Reducer::Tally => self.summary(),
            Reducer::List => Value::List(self.items.into()),
            Reducer::Set => Value::Set(self.counts.into_keys().collect()),
        })
    }
}
