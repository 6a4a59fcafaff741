//! What the encoder keeps, and the ways in which it takes terms apart and puts them together.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;

use super::circuit::{Circuit, FALSE, Literal, TRUE, require_room};
use super::terms::{Linear, Part, Shape, Term, not_encoded};
use crate::eval::Evaluator;
use crate::source::{Diagnostic, Span};
use crate::value::{Res, Value, members};

/// The most combinations of values that are tried for one operation.
const MAX_COMBINATIONS: usize = 1 << 16;

pub type Options = Rc<[(Value, Literal)]>;

#[derive(Default)]
pub struct Failures {
    /// The conditions under which the part in hand is reached.
    pub path: Vec<Literal>,
    /// The part in hand.
    pub place: Option<Span>,
    /// Each with what goes wrong if it is true.
    pub noted: Vec<(Literal, Diagnostic)>,
}

/// An evaluator of terms, in one frame.
pub struct Encoder<'e, 'p> {
    /// It has the variables that are known, and works out whatever reads no others.
    pub evaluator: &'e mut Evaluator<'p>,
    /// The others, by slot.
    pub unknown: Vec<Option<Term>>,
    pub circuit: &'e mut Circuit,
    pub failures: &'e mut Failures,
    /// The slots that an expression reads, by its address.
    pub slots_read: &'e mut HashMap<usize, Vec<usize>>,
    /// The summed heights of the calls in progress.
    pub height: usize,
}

impl Encoder<'_, '_> {
    pub fn tick(&self, steps: usize) -> Res<()> {
        require_room(self.circuit.size)?;
        Ok(self.evaluator.meter.tick(4 * steps as u64)?)
    }

    /// Each value that a term may have, with the literal that says so.
    pub fn options(&mut self, term: &Term) -> Res<Options> {
        match term {
            Term::Known(value) => Ok([(value.clone(), TRUE)].into()),
            Term::Choice(options) => Ok(options.clone()),
            Term::Sum(sum) => {
                let (low, high) = sum.bounds();
                if high - low >= MAX_COMBINATIONS as i128 {
                    return Err(not_encoded());
                }
                let option = |n: i128| {
                    self.tick(sum.size())?;
                    let ends = [sum.at_least(self.circuit, n), -sum.at_least(self.circuit, n + 1)];
                    Ok((n.into(), self.circuit.all(ends)))
                };
                (low..=high).map(option).collect()
            }
            Term::Whole(Shape::Set(_), _) => Err(not_encoded()),
            Term::Whole(shape, _) => {
                let entries = self.entries(term)?;
                let whole = self.by_cases(&entries, |evaluator, values| {
                    let values = values
                        .iter()
                        .map(|value| evaluator.force(value.clone()))
                        .collect::<Res<_>>()?;
                    Ok(if *shape == Shape::Tuple {
                        Value::Tuple(values)
                    } else {
                        Value::List(values)
                    })
                })?;
                self.options(&whole)
            }
        }
    }

    /// Has the evaluator do an operation on every combination of values.
    pub fn by_cases(&mut self, terms: &[Term], operate: impl Fn(&mut Evaluator, &[Value]) -> Res) -> Res<Term> {
        let options = terms.iter().map(|term| self.options(term)).collect::<Res<Vec<_>>>()?;
        let combinations = options
            .iter()
            .map(|options| options.len())
            .fold(1, usize::saturating_mul);
        if combinations > MAX_COMBINATIONS {
            return Err(not_encoded());
        }
        let mut ways = BTreeMap::<Value, Vec<Literal>>::new();
        for mut number in 0..combinations {
            self.tick(4 + terms.len())?;
            let mut values = Vec::new();
            let mut literals = Vec::new();
            for options in &options {
                let (value, literal) = &options[number % options.len()];
                values.push(value.clone());
                literals.push(*literal);
                number /= options.len();
            }
            let literal = self.circuit.all(literals);
            let operate = |encoder: &mut Self| {
                operate(encoder.evaluator, &values).and_then(|value| encoder.evaluator.force(value))
            };
            if let Some(value) = self.under(literal, operate)? {
                ways.entry(value).or_default().push(literal);
            }
        }
        Term::choice(self.circuit, ways)
    }

    /// The members of a collection, or the parts of a tuple, in order.
    pub fn parts(&mut self, term: &Term) -> Res<Rc<[Part]>> {
        if let Term::Whole(_, parts) = term {
            return Ok(parts.clone());
        }
        let mut parts = Vec::new();
        for (value, literal) in self.options(term)?.iter() {
            let items = match self.evaluator.force(value.clone())? {
                Value::Tuple(items) => items,
                collection => members(&collection),
            };
            self.tick(items.len())?;
            parts.extend(items.iter().map(|item| (*literal, Term::Known(item.clone()))));
        }
        Ok(parts.into())
    }

    /// The same, if each is always there.
    pub fn entries(&mut self, term: &Term) -> Res<Vec<Term>> {
        let entry = |(literal, entry): &Part| (*literal == TRUE).then(|| entry.clone()).ok_or_else(not_encoded);
        self.parts(term)?.iter().map(entry).collect()
    }

    /// For each value, a literal for each part that may be there with that value.
    pub fn ways_by_value(&mut self, parts: &[Part]) -> Res<BTreeMap<Value, Vec<Literal>>> {
        let mut ways = BTreeMap::<Value, Vec<Literal>>::new();
        for (guard, part) in parts {
            for (value, literal) in self.options(part)?.iter() {
                self.tick(4)?;
                let way = self.circuit.all([*guard, *literal]);
                ways.entry(self.evaluator.force(value.clone())?).or_default().push(way);
            }
        }
        Ok(ways)
    }

    /// For each value, whether some part is there with it.
    pub fn presence(&mut self, parts: &[Part]) -> Res<BTreeMap<Value, Literal>> {
        let ways = self.ways_by_value(parts)?.into_iter();
        Ok(ways.map(|(value, ways)| (value, self.circuit.any(ways))).collect())
    }

    pub fn set(&mut self, parts: &[Part]) -> Res<Term> {
        Ok(set_of(self.presence(parts)?))
    }

    pub fn sum(&mut self, parts: &[Part]) -> Res<Term> {
        let mut sum = Linear::default();
        for (guard, part) in parts {
            let part = part.linear().ok_or_else(not_encoded)?;
            self.tick(1 + part.size())?;
            sum.add_all(self.circuit, *guard, 1, &part);
        }
        Term::sum(sum)
    }

    /// The first of the parts that is there. It fails if none is, unless the shape rules that out.
    pub fn first(&mut self, shape: Shape, parts: impl IntoIterator<Item = Part>) -> Res<Term> {
        let mut none_so_far = TRUE;
        let mut ways = Vec::new();
        for (guard, part) in parts {
            self.tick(8)?;
            ways.push((self.circuit.all([none_so_far, guard]), part));
            none_so_far = self.circuit.all([none_so_far, -guard]);
        }
        if none_so_far != FALSE && !matches!(shape, Shape::Set(Some(1..))) {
            self.fails_if(
                none_so_far,
                "there may be no case to take a value from".to_string().into(),
            )?;
        }
        self.the_one(&ways)
    }

    /// The part that is there. In each case just one must be.
    pub fn the_one(&mut self, ways: &[Part]) -> Res<Term> {
        let shape = ways.iter().find_map(|(_, way)| {
            if let Term::Whole(shape, _) = way {
                Some(*shape)
            } else {
                None
            }
        });
        let Some(shape) = shape else {
            let is_sum = |(_, way): &Part| matches!(way, Term::Sum(_));
            if ways.iter().any(is_sum) && ways.iter().all(|(_, way)| way.linear().is_some()) {
                return self.sum(ways);
            }
            let ways = self.ways_by_value(ways)?;
            return Term::choice(self.circuit, ways);
        };
        let all = ways.iter().map(|(_, way)| self.parts(way)).collect::<Res<Vec<_>>>()?;
        let is_like_the_first =
            |parts: &Rc<[Part]>| parts.len() == all[0].len() && parts.iter().all(|part| part.0 == TRUE);
        if !matches!(shape, Shape::Set(_)) && all.iter().all(is_like_the_first) {
            let at = |place: usize| {
                Vec::from_iter(
                    ways.iter()
                        .zip(&all)
                        .map(|(way, parts)| (way.0, parts[place].1.clone())),
                )
            };
            let entries = (0..all[0].len()).map(|place| self.the_one(&at(place)));
            return Ok(Term::fixed(shape, entries.collect::<Res<Vec<_>>>()?));
        }
        let mut joined = Vec::new();
        for ((guard, _), parts) in ways.iter().zip(&all) {
            self.tick(parts.len())?;
            joined.extend(
                parts
                    .iter()
                    .map(|(own, part)| (self.circuit.all([*guard, *own]), part.clone())),
            );
        }
        match shape {
            Shape::Tuple => Err(not_encoded()),
            Shape::List => Ok(Term::Whole(Shape::List, joined.into())),
            Shape::Set(_) => self.set(&joined),
        }
    }
}

pub fn set_of(presence: BTreeMap<Value, Literal>) -> Term {
    let parts = presence
        .into_iter()
        .map(|(value, literal)| (literal, Term::Known(value)));
    Term::Whole(Shape::Set(None), parts.filter(|part| part.0 != FALSE).collect())
}
