//! The nodes that need the values of all their arguments: data, comparisons and built-ins.

use std::sync::Arc;

use super::{Evaluator, Nesting};
use crate::source::brief;
use crate::tree::{Call, Expr, Op, Relation, Takes};
use crate::value::number::{self, Operator, integer};
use crate::value::{Blame, Failure, Flow, Res, Type, Value, comparable, integers, state, unfolded, walk};

impl Evaluator<'_> {
    /// These are rarer than the other nodes, and kept apart so that those have a small stack frame.
    #[inline(never)]
    pub(super) fn strict(&mut self, expr: &Expr) -> Res {
        let keeps_domains = matches!(expr.op, Op::Builtin(builtin) if builtin.takes == Takes::Domains);
        let mut argument = |arg| if keeps_domains { self.lazy(arg) } else { self.value(arg) };
        let arguments: &[Value] = match &expr.args[..] {
            [a] => &[argument(a)?],
            [a, b] if matches!(expr.op, Op::Tuple) => {
                let pair = Value::Tuple(Arc::new([argument(a)?, argument(b)?]));
                self.meter.tick(2)?;
                return self.afford_nesting(pair, &expr.ty);
            }
            [a, b] => &[argument(a)?, argument(b)?],
            [a, b, c] => &[argument(a)?, argument(b)?, argument(c)?],
            args => &args.iter().map(argument).collect::<Res<Vec<_>>>()?,
        };
        if !matches!(expr.op, Op::Tuple | Op::List | Op::Set | Op::Concat) {
            return self.operate(expr, arguments);
        }
        let grown = self.operate(expr, arguments)?;
        self.afford_nesting(grown, &expr.ty)
    }

    /// Passes on a value that was just put together, unless sharing has let it outgrow every list.
    #[inline(always)]
    pub(super) fn afford_nesting(&self, value: Value, ty: &Type) -> Res {
        if ty.nesting() > 1 {
            self.meter.afford_nested(unfolded(&value))?;
        }
        Ok(value)
    }

    /// Applies a node to the values of its arguments.
    pub fn operate(&mut self, expr: &Expr, arguments: &[Value]) -> Res {
        self.meter.tick(2)?;
        Ok(match (&expr.op, arguments) {
            (Op::Tuple, _) => Value::Tuple(arguments.into()),
            (Op::List, _) => Value::List(arguments.into()),
            (Op::Set, _) => {
                arguments
                    .windows(2)
                    .try_for_each(|pair| comparable(&pair[0], &pair[1]))?;
                Value::set(arguments.iter().cloned())
            }
            (Op::Negate, [x]) => self.meter.arithmetic(Operator::Subtract, &Value::Int(0), x)?,
            (Op::Congruent, [terms @ .., modulus]) => self.are_congruent(terms, modulus)?.into(),
            (Op::Range, [low, high]) => range(low, high)?,
            (Op::Concat, [Value::Str(a), Value::Str(b)]) => {
                self.meter.afford((a.len() + b.len()) as u64)?;
                Value::Str([&a[..], &b[..]].concat().into())
            }
            (Op::Concat, [a, b]) => {
                self.meter.afford((a.items().len() + b.items().len()) as u64)?;
                Value::List(a.items().iter().chain(b.items()).cloned().collect())
            }
            (Op::Slice, [Value::Str(letters), first, last]) => Value::Str(self.slice(letters, first, last)?.into()),
            (Op::Slice, [list, first, last]) => Value::List(self.slice(list.items(), first, last)?.into()),
            (Op::Field(_, field), [value]) => state(value).fields[*field].clone(),
            (Op::With(_, field), [old, value, indices @ ..]) => {
                let value = replaced(&state(old).fields[*field], indices, value)?;
                state(old).space().with_field(state(old), *field, value)?.into()
            }
            (Op::Start(_, system), _) => self.start(*system, arguments.to_vec())?,
            (Op::Builtin(builtin), _) => {
                if builtin.takes != Takes::Domains {
                    self.pay_to_read(arguments)?;
                }
                return (builtin.meaning)(self, Call::new(builtin, arguments));
            }
            (Op::Defined(name, function), _) => match self.oracle.defined(&self.meter, name, arguments)? {
                Some(value) => value,
                None => return self.apply_defined(*function, arguments),
            },
            (op, _) => unreachable!("{op:?} is resolved, and evaluated elsewhere"),
        })
    }

    fn are_congruent(&self, terms: &[Value], modulus: &Value) -> Res<bool> {
        let residue = |term: &Value| match term {
            Value::Big(fraction) if !fraction.is_int() => {
                let inverse = number::inverse_of_denominator(fraction, modulus)?;
                let whole =
                    self.meter
                        .arithmetic(Operator::Multiply, &fraction.numerator().clone().into(), &inverse)?;
                self.meter.arithmetic(Operator::Mod, &whole, modulus)
            }
            _ => self.meter.arithmetic(Operator::Mod, term, modulus),
        };
        let residues = terms.iter().map(residue).collect::<Res<Vec<_>>>()?;
        Ok(residues.windows(2).all(|pair| pair[0] == pair[1]))
    }

    fn pay_to_read(&self, arguments: &[Value]) -> Res<()> {
        let steps = arguments
            .iter()
            .map(|argument| unfolded(argument) + number::words(argument) / 3)
            .sum();
        Ok(self.meter.tick(steps)?)
    }

    /// To the user it is a built-in like any other: its loops leave no evidence, and its errors point at the call.
    fn apply_defined(&mut self, function: usize, arguments: &[Value]) -> Res {
        let outer = std::mem::replace(&mut self.nesting, Nesting::Inside);
        let outcome = self.apply(function, arguments);
        self.nesting = outer;
        outcome.map_err(Failure::unplaced)
    }

    /// The first link of a chain of comparisons that is false, with both its sides.
    #[inline(never)]
    pub fn failing_link(&mut self, relations: &[Relation], sides: &[Expr]) -> Res<Option<(usize, Value, Value)>> {
        let mut left = self.lazy(&sides[0])?;
        for (i, (relation, side)) in relations.iter().zip(&sides[1..]).enumerate() {
            let right = self.lazy(side)?;
            let order = match (&left, &right) {
                (Value::Int(a), Value::Int(b)) => relation.accepts(a.cmp(b)),
                _ => self.relates(*relation, &left, &right, side)?,
            };
            if !order {
                return Ok(Some((i, left, right)));
            }
            left = right;
        }
        Ok(None)
    }

    #[inline(never)]
    pub fn relates(&mut self, relation: Relation, left: &Value, right: &Value, side: &Expr) -> Res<bool> {
        if let Value::Domain(_) = left {
            let left = self.force(left.clone())?;
            return self.relates(relation, &left, right, side);
        }
        if relation.is_membership() {
            if side.ty.has_state() {
                right.items().iter().try_for_each(|member| comparable(left, member))?;
            }
            self.meter.tick(unfolded(left) / 4)?;
            return Ok(self.host().contains(right, left)? == (relation == Relation::In));
        }
        if let Value::Domain(_) = right {
            let right = self.force(right.clone())?;
            return self.relates(relation, left, &right, side);
        }
        let size = |side: &Value| 3 * unfolded(side) + number::words(side);
        self.meter.tick(size(left).min(size(right)) / 8)?;
        if side.ty.has_state() {
            comparable(left, right)?;
        }
        Ok(relation.accepts(left.cmp(right)))
    }

    pub fn index(&mut self, whole: Value, index: &Value) -> Res {
        match &whole {
            Value::Str(letters) => Ok(Value::Str([letters[offset(index, letters.len())?]].into())),
            Value::Domain(_) => self.nth(whole, index),
            _ => Ok(whole.items()[offset(index, whole.items().len())?].clone()),
        }
    }

    #[inline(never)]
    fn nth(&mut self, domain: Value, index: &Value) -> Res {
        let Some(listing) = self.host().dense_listing(&domain)? else {
            let list = self.force(domain)?;
            return self.index(list, index);
        };
        let at = offset(index, listing.positions() as usize)? as u64;
        let mut found = None;
        let _ = walk(self, &*listing, at..at + 1, |_, member| {
            found = Some(member);
            Ok(Flow::Break(()))
        })?;
        Ok(found.expect("each position holds a member"))
    }

    fn slice<'v, T>(&self, items: &'v [T], first: &Value, last: &Value) -> Res<&'v [T]> {
        if integer(last)? < integer(first)? {
            return Ok(&[]);
        }
        let part = &items[offset(first, items.len())?..=offset(last, items.len())?];
        self.meter.afford(part.len() as u64)?;
        Ok(part)
    }
}

impl Relation {
    /// Whether it holds between two sides in this order. Membership is not a matter of order.
    #[inline]
    pub fn accepts(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal | Self::In => order.is_eq(),
            Self::Unequal | Self::NotIn => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

pub(super) fn range(low: &Value, high: &Value) -> Res {
    Ok(integers(integer(low)?, integer(high)?))
}

/// An index from 1 as an offset from 0.
#[inline]
pub(super) fn offset(index: &Value, length: usize) -> Res<usize> {
    match index {
        Value::Int(i) if *i >= 1 && *i as u64 <= length as u64 => Ok(*i as usize - 1),
        Value::Big(_) if length > i64::MAX as usize && index.as_integer().is_some_and(|i| i > 0.into()) => Err(
            Failure::error("an index must be below the limit of 2^63".into(), Blame::Limit),
        ),
        _ => Err(format!("the index {} is outside 1..{length}", brief(index)).into()),
    }
}

/// The whole, with another value at these indices.
pub(super) fn replaced(whole: &Value, indices: &[Value], value: &Value) -> Res {
    let Some((index, deeper)) = indices.split_first() else {
        return Ok(value.clone());
    };
    let mut items = whole.items().to_vec();
    let at = offset(index, items.len())?;
    items[at] = replaced(&items[at], deeper, value)?;
    Ok(if let Value::Tuple(_) = whole {
        Value::tuple(items)
    } else {
        Value::list(items)
    })
}
