//! The operations that have an encoding of their own. Any other is done on each combination of values.

use super::circuit::{FALSE, Literal, TRUE};
use super::encoder::{Encoder, set_of};
use super::terms::{Linear, Part, Shape, Term, not_encoded};
use crate::library::infection::Grid;
use crate::library::perms::patterns::Pattern;
use crate::tree::{Expr, Op, Reducer, Takes};
use crate::value::number::Operator;
use crate::value::{Res, Value};

/// With more combinations of values than this, two integers are added as sums.
const ADDED_BY_CASES: usize = 4096;

impl Encoder<'_, '_> {
    /// `None` if it has no encoding of its own for these arguments.
    pub fn operate(&mut self, expr: &Expr, terms: &[Term]) -> Res<Option<Term>> {
        let has_whole = terms.iter().any(Term::is_whole);
        Ok(Some(match (&expr.op, terms) {
            (Op::Tuple, _) => self.fixed(Shape::Tuple, terms)?,
            (Op::List, _) => self.fixed(Shape::List, terms)?,
            (Op::Set, _) => self.set(&always(terms))?,
            (Op::Negate, [term]) => return self.arithmetic(Operator::Subtract, &Term::Known(0.into()), term),
            (Op::Arithmetic(operator), [left, right]) => return self.arithmetic(*operator, left, right),
            (Op::Concat, [left, right]) if has_whole => {
                Term::Whole(Shape::List, [self.parts(left)?, self.parts(right)?].concat().into())
            }
            (Op::Index, [Term::Whole(_, parts), index]) => self.entry(parts, index)?,
            (
                Op::Slice,
                [
                    list @ Term::Whole(..),
                    Term::Known(Value::Int(first)),
                    Term::Known(Value::Int(last)),
                ],
            ) => {
                let entries = self.entries(list)?;
                self.tick(entries.len())?;
                let slice =
                    (*first..=*last).map(|index| entries.get(usize::try_from(index).ok()?.checked_sub(1)?).cloned());
                Term::fixed(
                    Shape::List,
                    slice
                        .collect::<Option<Vec<_>>>()
                        .ok_or_else(|| "the slice goes past an end of the list".to_string())?,
                )
            }
            (Op::Builtin(builtin), [Term::Whole(_, parts), size @ ..]) if builtin.name == "subsets" => {
                self.subsets(expr, parts, size)?
            }
            (Op::Builtin(builtin), _) if has_whole => return self.builtin(builtin.name, terms),
            (Op::Defined("distinct", _), [collection]) if has_whole => Term::truth(self.are_distinct(collection)?),
            _ => return Ok(None),
        }))
    }

    pub fn operate_by_cases(&mut self, expr: &Expr, terms: &[Term]) -> Res<Term> {
        self.by_cases(terms, |evaluator, values| match expr.op {
            Op::Arithmetic(operator) => evaluator.meter.arithmetic(operator, &values[0], &values[1]),
            Op::Index => evaluator.index(values[0].clone(), &values[1]),
            Op::Call(_, function) => evaluator.apply(function, values),
            Op::Builtin(builtin) if builtin.takes == Takes::Domains => evaluator.operate(expr, values),
            _ => {
                let values = values
                    .iter()
                    .map(|value| evaluator.force(value.clone()))
                    .collect::<Res<Vec<_>>>()?;
                evaluator.operate(expr, &values)
            }
        })
    }

    fn fixed(&mut self, shape: Shape, terms: &[Term]) -> Res<Term> {
        let parts = terms
            .iter()
            .map(|term| self.written_out(term))
            .collect::<Res<Vec<_>>>()?;
        Ok(Term::fixed(shape, parts))
    }

    fn arithmetic(&mut self, operator: Operator, left: &Term, right: &Term) -> Res<Option<Term>> {
        let is_wide = match (left, right) {
            (Term::Sum(_), _) | (_, Term::Sum(_)) => true,
            (Term::Choice(a), Term::Choice(b)) => {
                a.len() * b.len() > ADDED_BY_CASES || (is_a_bit(left) && is_a_bit(right))
            }
            _ => false,
        };
        let Some((a, b)) = is_wide.then(|| left.linear().zip(right.linear())).flatten() else {
            return Ok(None);
        };
        let factors = match (operator, left, right) {
            (Operator::Add, ..) => [1, 1],
            (Operator::Subtract, ..) => [1, -1],
            (Operator::Multiply, _, Term::Known(Value::Int(factor))) => [*factor, 0],
            (Operator::Multiply, Term::Known(Value::Int(factor)), _) => [0, *factor],
            _ => return Ok(None),
        };
        self.tick(a.size() + b.size())?;
        let mut sum = Linear::default();
        sum.add_all(self.circuit, TRUE, factors[0], &a);
        sum.add_all(self.circuit, TRUE, factors[1], &b);
        Term::sum(sum).map(Some)
    }

    fn entry(&mut self, parts: &[Part], index: &Term) -> Res<Term> {
        let mut ways = Vec::new();
        for (index, literal) in self.options(index)?.iter() {
            let place = index.as_u64().and_then(|index| usize::try_from(index).ok());
            let Some(up_to_it) = place
                .and_then(|place| parts.get(..place))
                .filter(|parts| !parts.is_empty())
            else {
                self.fails_if(
                    *literal,
                    format!("the index {index} is outside 1..{}", parts.len()).into(),
                )?;
                continue;
            };
            self.tick(up_to_it.len() / 64)?;
            if up_to_it.iter().any(|part| part.0 != TRUE) {
                return Err(not_encoded());
            }
            ways.push((*literal, up_to_it[up_to_it.len() - 1].1.clone()));
        }
        match &ways[..] {
            [(TRUE, only)] => Ok(only.clone()),
            _ => self.the_one(&ways),
        }
    }

    /// Some argument is a list, a set or a tuple that is not known.
    fn builtin(&mut self, name: &str, terms: &[Term]) -> Res<Option<Term>> {
        let terms = terms.iter().map(|term| self.written_out(term));
        let terms = &terms.collect::<Res<Vec<_>>>()?[..];
        Ok(Some(match (name, terms) {
            ("len", [Term::Whole(Shape::Set(Some(size)), _)]) => Term::Known((*size).into()),
            ("len", [Term::Whole(_, parts)]) => self.count(parts)?,
            ("sum", [Term::Whole(_, parts)]) => self.sum(parts)?,
            ("min", [Term::Whole(shape, parts)]) => self.extreme(Reducer::Min, *shape, parts)?,
            ("max", [Term::Whole(shape, parts)]) => self.extreme(Reducer::Max, *shape, parts)?,
            ("set", [Term::Whole(_, parts)]) => self.set(parts)?,
            ("list" | "sort", [Term::Whole(Shape::Set(Some(size)), parts)]) => self.in_order(parts, *size)?,
            ("list", [Term::Whole(_, parts)]) | ("sort", [Term::Whole(Shape::Set(_), parts)]) => {
                Term::Whole(Shape::List, parts.clone())
            }
            ("reverse", [Term::Whole(_, parts)]) => Term::Whole(Shape::List, parts.iter().rev().cloned().collect()),
            ("union", [_, _, ..]) => {
                let parts = terms.iter().map(|term| self.parts(term)).collect::<Res<Vec<_>>>()?;
                self.set(&parts.concat())?
            }
            ("intersection", [first, others @ ..]) if !others.is_empty() => self.sift(first, others, 1)?,
            ("difference", [first, others @ ..]) => self.sift(first, others, -1)?,
            ("fills", [Term::Known(grid), seed]) if let Some(grid) = Grid::of(grid) => {
                Term::truth(self.fills(&grid, seed)?)
            }
            ("contains", [list, Term::Known(pattern)]) => {
                let found = self.subsequences_like(list, &Pattern::of(pattern)?)?;
                Term::truth(self.circuit.any(found.iter().map(|found| found.0)))
            }
            ("occurrences", [list, Term::Known(pattern)]) => {
                let found = self.subsequences_like(list, &Pattern::of(pattern)?)?;
                self.sum(&found)?
            }
            ("inversions", [list]) => {
                let found = self.subsequences_like(list, &vec![2, 1].into())?;
                self.sum(&found)?
            }
            _ => return Ok(None),
        }))
    }

    pub fn count(&mut self, parts: &[Part]) -> Res<Term> {
        self.sum(&Vec::from_iter(
            parts.iter().map(|part| (part.0, Term::Known(1.into()))),
        ))
    }

    pub fn extreme(&mut self, reducer: Reducer, shape: Shape, parts: &[Part]) -> Res<Term> {
        let ascending = self
            .presence(parts)?
            .into_iter()
            .map(|(value, literal)| (literal, Term::Known(value)));
        if reducer == Reducer::Min {
            self.first(shape, ascending)
        } else {
            self.first(shape, ascending.rev())
        }
    }

    /// The list of a set's members. Each stands after as many others as come before it.
    fn in_order(&mut self, parts: &[Part], size: usize) -> Res<Term> {
        let mut ways = vec![Vec::new(); size];
        let mut earlier = Linear::default();
        for (guard, member) in parts {
            for (place, ways) in (0..).zip(&mut ways) {
                self.tick(earlier.size())?;
                let is_here = [
                    *guard,
                    earlier.at_least(self.circuit, place),
                    -earlier.at_least(self.circuit, place + 1),
                ];
                ways.push((self.circuit.all(is_here), member.clone()));
            }
            earlier.add(1, *guard);
        }
        let entries = ways.iter().map(|ways| self.the_one(ways));
        Ok(Term::fixed(Shape::List, entries.collect::<Res<Vec<_>>>()?))
    }

    /// Those subsets of all that might be there whose members are.
    fn subsets(&mut self, call: &Expr, parts: &[Part], size: &[Term]) -> Res<Term> {
        let presence = self.presence(parts)?;
        let mut arguments = vec![Value::set(presence.keys().cloned())];
        for size in size {
            arguments.push(size.known().ok_or_else(not_encoded)?.clone());
        }
        let subsets = Term::Known(self.evaluator.operate(call, &arguments)?);
        let mut found = Vec::new();
        for (_, subset) in self.parts(&subsets)?.iter() {
            self.tick(8)?;
            let members = subset.known().map_or(&[][..], Value::items);
            found.push((
                self.circuit.all(members.iter().map(|member| presence[member])),
                subset.clone(),
            ));
        }
        Ok(Term::Whole(Shape::List, found.into()))
    }

    /// The members of the first collection that are in each of the others, or with the sign -1 in none.
    fn sift(&mut self, first: &Term, others: &[Term], sign: Literal) -> Res<Term> {
        let first = self.parts(first)?;
        let mut kept = self.presence(&first)?;
        for other in others {
            let other = self.parts(other)?;
            let other = self.presence(&other)?;
            for (value, literal) in &mut kept {
                *literal = self.circuit.all([*literal, sign * other.get(value).unwrap_or(&FALSE)]);
            }
        }
        Ok(set_of(kept))
    }

    fn are_distinct(&mut self, collection: &Term) -> Res<Literal> {
        let parts = self.parts(collection)?;
        let mut conditions = Vec::new();
        if parts
            .iter()
            .any(|(_, part)| matches!(part, Term::Whole(..) | Term::Sum(_)))
        {
            for (place, (guard, later)) in parts.iter().enumerate() {
                for (other_guard, earlier) in &parts[..place] {
                    let are_equal = self.are_equal(&[earlier.clone(), later.clone()])?;
                    conditions.push(-self.circuit.all([*guard, *other_guard, are_equal]));
                }
            }
        } else {
            for ways in self.ways_by_value(&parts)?.values() {
                self.tick(ways.len())?;
                conditions.push(self.circuit.at_most_one(ways));
            }
        }
        Ok(self.circuit.all(conditions))
    }
}

fn always(terms: &[Term]) -> Vec<Part> {
    terms.iter().map(|term| (TRUE, term.clone())).collect()
}

/// Whether it has two values that are close together. Such terms are added as sums, in which their order leaves no trace.
fn is_a_bit(term: &Term) -> bool {
    term.linear()
        .is_some_and(|linear| linear.size() == 1 && linear.bounds().1 - linear.bounds().0 <= 2)
}
