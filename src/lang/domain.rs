//! Producing, counting and testing the members of lists, sets and domains.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use dashu_int::{IBig, UBig};

use super::builtins::numbers::{binomial, factorial};
use super::eval::{Evaluator, Flow, Res};
use super::oracle::StateQuestion;
use super::question::{CoinsQuestion, InfectionQuestion, PermsQuestion, Question, SlidingQuestion};
use super::types::Type;
use crate::budget::{Halt, Meter};
use crate::rules::listing::{Listing, Visitor};
use crate::rules::shapes::Shape;
use crate::rules::{coins, infection, patterns};
use crate::value::number::Operator;
use crate::value::{Source, Value};

/// The most members that a list may be written out with. Binders go through domains of any length.
pub const MAX_LIST: u64 = 1 << 28;

/// The members of a value and of all that is nested in it, counted no further than just past [`MAX_LIST`]. Parts may be
/// shared, so it is this, and not the memory taken, that comparing, hashing or printing a value costs.
pub fn unfolded(value: &Value) -> u64 {
    let within = |items: &[Value]| {
        let add = |sum: u64, item| Some(sum + unfolded(item)).filter(|&sum| sum <= MAX_LIST);
        items.iter().try_fold(items.len() as u64, add).unwrap_or(MAX_LIST + 1)
    };
    match value {
        Value::Str(letters) => letters.len() as u64,
        Value::List(items) | Value::Set(items) if matches!(items[..], [Value::Int(_) | Value::Bool(_), ..]) => {
            items.len() as u64
        }
        Value::State(state) => within(&state.fields),
        Value::Domain(domain) if let Source::Words(letters, length) = &domain.source => {
            letters.iter().map(unfolded).max().unwrap_or(0) * *length as u64
        }
        _ => within(value.items()),
    }
}

pub struct Items(pub Arc<[Value]>);

impl Listing for Items {
    fn positions(&self) -> u64 {
        self.0.len() as u64
    }

    fn walk(&self, positions: Range<u64>, _: &Meter, visit: &mut Visitor) -> Result<Flow, Halt> {
        Ok(self.0[positions.start as usize..positions.end as usize].iter().cloned().try_for_each(visit))
    }
}

struct Integers(IBig, u64);

impl Listing for Integers {
    fn positions(&self) -> u64 {
        self.1
    }

    fn walk(&self, mut positions: Range<u64>, _: &Meter, visit: &mut Visitor) -> Result<Flow, Halt> {
        Ok(match (i64::try_from(&self.0 + positions.start), i64::try_from(&self.0 + positions.end)) {
            (Ok(first), Ok(end)) => (first..end).try_for_each(|n| visit(Value::Int(n))),
            _ => positions.try_for_each(|offset| visit((&self.0 + offset).into())),
        })
    }
}

struct Shaped(Shape, Arc<[Value]>);

impl Listing for Shaped {
    fn positions(&self) -> u64 {
        self.0.count(&[])
    }

    fn walk(&self, positions: Range<u64>, meter: &Meter, visit: &mut Visitor) -> Result<Flow, Halt> {
        let Self(shape, ground) = self;
        let mut digits = if positions.is_empty() { Vec::new() } else { shape.seek(positions.start, meter)? };
        for _ in positions {
            meter.tick(2 + digits.len() as u64 / 2)?;
            let chosen = || digits.iter().map(|&digit| ground[digit as usize].clone()).collect();
            let member = match shape {
                Shape::Perms(_) | Shape::Partitions(_) | Shape::Compositions(_) => Value::list(digits.iter().copied()),
                Shape::Subsets(_) | Shape::Combinations(..) => Value::Set(chosen()),
                Shape::Words(..) => Value::List(chosen()),
                Shape::SetPartitions(_) => Value::set(
                    digits
                        .split(|&digit| digit == 0)
                        .filter(|block| !block.is_empty())
                        .map(|block| Value::set(block.iter().copied())),
                ),
            };
            if visit(member).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            shape.advance(&mut digits);
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// A classical domain's shape, and the values that its digits stand for.
pub fn shape(source: &Source) -> Option<(Shape, Arc<[Value]>)> {
    Some(match source {
        Source::Perms(n) => (Shape::Perms(*n), [].into()),
        Source::Subsets(ground) => (Shape::Subsets(ground.len()), ground.clone()),
        Source::Combinations(ground, k) => (Shape::Combinations(ground.len(), *k), ground.clone()),
        Source::Words(letters, n) => (Shape::Words(letters.len(), *n), letters.clone()),
        Source::Partitions(n) => (Shape::Partitions(*n), [].into()),
        Source::Compositions(n) => (Shape::Compositions(*n), [].into()),
        Source::SetPartitions(n) => (Shape::SetPartitions(*n), [].into()),
        _ => return None,
    })
}

/// The members of a list or set, or the letters of a string.
pub fn members(collection: &Value) -> Arc<[Value]> {
    match collection {
        Value::List(items) | Value::Set(items) => items.clone(),
        Value::Str(letters) => letters.iter().map(|&letter| Value::Str([letter].into())).collect(),
        _ => [].into(),
    }
}

pub fn source(value: &Value) -> Option<&Source> {
    if let Value::Domain(domain) = value { Some(&domain.source) } else { None }
}

/// Whether position i of its listing holds exactly member i.
pub fn is_dense(collection: &Value) -> bool {
    !matches!(source(collection), Some(Source::Avoiders { .. } | Source::Filling { .. } | Source::Reachable { .. }))
}

/// Whether each position of each of its listings holds exactly one member.
pub fn is_countable(collection: &Value) -> bool {
    !matches!(source(collection), Some(Source::Avoiders { .. } | Source::Filling { .. }))
}

pub fn integers(low: IBig, high: IBig) -> Value {
    Source::Range(low, high).into()
}

impl Evaluator<'_> {
    /// One stage of a collection, or `None` after the last. Only `reachable` has several: one for each distance.
    pub fn stage(&mut self, collection: &Value, stage: u64) -> Res<Option<Arc<dyn Listing>>> {
        Ok(Some(match source(collection) {
            Some(Source::Reachable { start, depth }) if depth.is_none_or(|depth| stage <= depth) => {
                let layer = self.oracle.layer(self, start, stage)?;
                return Ok((layer.positions() > 0).then_some(layer));
            }
            _ if stage > 0 => return Ok(None),
            None => Arc::new(Items(members(collection))),
            Some(Source::Range(low, high)) => {
                Arc::new(Integers(low.clone(), (high - low + 1u8).max(IBig::ZERO).try_into().unwrap_or(u64::MAX)))
            }
            Some(Source::Strategies { coins, puzzle, depth }) => {
                coins::strategies(*coins, puzzle, *depth, &self.meter)?
            }
            Some(source) => match shape(source) {
                Some((shape, ground)) => Arc::new(Shaped(shape, ground)),
                None => self.oracle.listing(self, source)?,
            },
        }))
    }

    /// Visits the members at some positions of a listing.
    pub fn walk(
        &mut self,
        listing: &dyn Listing,
        positions: Range<u64>,
        mut visit: impl FnMut(&mut Self, Value) -> Res<Flow>,
    ) -> Res<Flow> {
        let (meter, mut outcome) = (self.meter.budget().meter(), Ok(ControlFlow::Continue(())));
        let _ = listing.walk(positions, &meter, &mut |member| {
            outcome = self.meter.tick(1).map_err(Into::into).and_then(|()| visit(self, member));
            *outcome.as_ref().unwrap_or(&ControlFlow::Break(()))
        })?;
        outcome
    }

    /// Visits the members of a collection without writing it out.
    pub fn each(&mut self, collection: &Value, mut visit: impl FnMut(&mut Self, Value) -> Res<Flow>) -> Res<Flow> {
        for stage in 0.. {
            let Some(listing) = self.stage(collection, stage)? else { break };
            if self.walk(&*listing, 0..listing.positions(), &mut visit)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            listing.require_whole()?;
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Pays for a new list of this length, before it is made.
    #[inline]
    pub fn afford(&self, length: u64) -> Res<()> {
        if length > MAX_LIST {
            return Err(Halt::TooLarge(format!("a list may be written out with at most {MAX_LIST} members")).into());
        }
        if length > 1 << 16 {
            self.meter.budget().reserve(2 * length * size_of::<Value>() as u64)?;
        }
        Ok(self.meter.tick(1 + length / 4)?)
    }

    /// Passes on a value that was just put together, unless sharing has let it outgrow every list.
    pub fn admit(&self, value: Value, ty: &Type) -> Res {
        if ty.nesting() > 1 {
            let members = unfolded(&value);
            if members > MAX_LIST {
                let limit = format!("a value may have at most {MAX_LIST} members, with all that is nested in it");
                return Err(Halt::TooLarge(limit).into());
            }
            self.meter.tick(members / 16)?;
        }
        Ok(value)
    }

    /// The value with any domain written out.
    #[inline]
    pub fn force(&mut self, value: Value) -> Res {
        if let Value::Domain(_) = value { self.write_out(&value) } else { Ok(value) }
    }

    fn write_out(&mut self, value: &Value) -> Res {
        let Value::Domain(domain) = value else { return Ok(value.clone()) };
        if let Some(items) = domain.listed.get() {
            return Ok(Value::List(items.clone()));
        }
        if is_dense(value)
            && let Some(listing) = self.stage(value, 0)?
        {
            self.afford(listing.positions())?;
        }
        let mut items = Vec::new();
        let _ = self.each(value, |evaluator, member| evaluator.push(&mut items, member).map(ControlFlow::Continue))?;
        Ok(Value::List(domain.listed.get_or_init(|| items.into()).clone()))
    }

    /// Adds to a list that grows, paying whenever it must be moved.
    pub fn push(&self, items: &mut Vec<Value>, member: Value) -> Res<()> {
        if items.len() == items.capacity() {
            self.afford(items.len() as u64 * 3 / 2)?;
        }
        items.push(member);
        Ok(())
    }

    pub fn length(&mut self, collection: &Value) -> Res {
        let Some(source) = source(collection) else {
            return Ok(
                if let Value::Str(letters) = collection { letters.len() } else { collection.items().len() }.into()
            );
        };
        let power = |base: usize, exponent: usize| Ok(Operator::Power.apply(&base.into(), &exponent.into())?);
        let question = match source.clone() {
            Source::Range(low, high) => return Ok((high - low + 1u8).max(IBig::ZERO).into()),
            Source::Perms(n) => return factorial(&n.into(), &self.meter),
            Source::Subsets(ground) => return power(2, ground.len()),
            Source::Combinations(ground, k) => return binomial(&ground.len().into(), &k.into(), &self.meter),
            Source::Words(letters, n) => return power(letters.len(), n),
            Source::Compositions(n) => return power(2, n.saturating_sub(1)),
            Source::Partitions(n) => return Ok(partition_count(n, &self.meter)?.into()),
            Source::SetPartitions(n) => return Ok(bell_number(n, &self.meter)?.into()),
            Source::Avoiders { length, patterns } => Question::Perms(PermsQuestion::Avoiders { length, patterns }),
            Source::Strategies { coins, puzzle, depth } => {
                Question::Coins(CoinsQuestion::Strategies { coins, puzzle, depth })
            }
            Source::Filling { grid, size, method } => {
                Question::Infection(InfectionQuestion::Filling { grid, size, method })
            }
            Source::Reachable { start, depth } => match (start.as_board(), depth) {
                (Some(start), None) => Question::Sliding(SlidingQuestion::Reachable { start }),
                _ => {
                    let layers = self.layers(start, depth, super::question::Method::Any)?;
                    return Ok(layers
                        .items()
                        .iter()
                        .try_fold(Value::Int(0), |sum, size| Operator::Add.apply(&sum, size))?);
                }
            },
        };
        self.oracle.ask(self, &question)
    }

    /// Whether a value of the members' type is one of them.
    pub fn contains(&mut self, collection: &Value, value: &Value) -> Res<bool> {
        let items = value.items();
        let among = |ground: &[Value]| items.iter().all(|item| ground.binary_search(item).is_ok());
        let is_order = |items: Vec<Value>, n: usize| items.len() == n && Value::set(items) == Value::set(1..=n);
        let parts_of = |n: usize| {
            items.iter().try_fold(0u64, |sum, part| sum.checked_add(part.as_u64().filter(|&part| part > 0)?))
                == Some(n as u64)
        };
        let Some(source) = source(collection) else {
            self.meter.tick(collection.items().len() as u64 / if let Value::Set(_) = collection { 64 } else { 4 })?;
            return Ok(match (collection, value) {
                (Value::Set(members), _) => members.binary_search(value).is_ok(),
                (Value::Str(letters), Value::Str(letter)) if letter.len() == 1 => letters.contains(&letter[0]),
                (Value::Str(_), _) => {
                    return Err(format!("`in` looks for one letter in a string, not for {value}").into());
                }
                _ => collection.items().contains(value),
            });
        };
        Ok(match source {
            Source::Range(low, high) => value.as_integer().is_some_and(|n| *low <= n && n <= *high),
            Source::Perms(n) => is_order(items.to_vec(), *n),
            Source::Subsets(ground) => among(ground),
            Source::Combinations(ground, n) | Source::Words(ground, n) => items.len() == *n && among(ground),
            Source::Partitions(n) => parts_of(*n) && items.is_sorted_by(|a, b| a >= b),
            Source::Compositions(n) => parts_of(*n),
            Source::SetPartitions(n) => {
                items.iter().all(|block| !block.items().is_empty())
                    && is_order(items.iter().flat_map(Value::items).cloned().collect(), *n)
            }
            Source::Avoiders { length, patterns } => {
                let found = patterns.iter().map(|pattern| patterns::contains(items, pattern, &self.meter));
                is_order(items.to_vec(), *length) && !found.collect::<Result<Vec<_>, _>>()?.contains(&true)
            }
            Source::Filling { grid, size, .. } => match super::builtins::infection::marks(grid, value) {
                Ok(seed) if items.len() == *size => !infection::closure(grid, &seed, &self.meter)?.0.contains(&false),
                _ => false,
            },
            Source::Reachable { start, depth } => {
                let Value::State(state) = value else { return Ok(false) };
                super::eval::comparable(&Value::State(start.clone()), value)?;
                match (start.as_board().zip(state.as_board()), depth) {
                    (Some((from, to)), None) => {
                        self.oracle.ask(self, &Question::Sliding(SlidingQuestion::Connected { from, to }))?.is_true()
                    }
                    (None, None) => {
                        self.oracle
                            .explore(self, &StateQuestion::Distance { from: start.clone(), to: state.clone() })?
                            != Value::Infinity
                    }
                    _ => self.scan(collection, value)?,
                }
            }
            Source::Strategies { .. } => self.scan(collection, value)?,
        })
    }

    fn scan(&mut self, collection: &Value, value: &Value) -> Res<bool> {
        Ok(self.each(collection, |_, member| Ok(super::eval::stop_if(member == *value)))?.is_break())
    }
}

fn partition_count(n: usize, meter: &Meter) -> Result<UBig, Halt> {
    let mut ways = vec![UBig::ZERO; n + 1];
    ways[0] = UBig::ONE;
    for part in 1..=n {
        meter.tick(n as u64)?;
        (part..=n).for_each(|total| ways[total] = &ways[total] + &ways[total - part]);
    }
    Ok(ways.swap_remove(n))
}

/// By Bell's triangle.
fn bell_number(n: usize, meter: &Meter) -> Result<UBig, Halt> {
    let mut row = vec![UBig::ONE];
    for size in 1..=n {
        meter.tick((size * (1 + size / 64)) as u64)?;
        let mut next = vec![row[size - 1].clone()];
        row.iter().for_each(|above| next.push(&next[next.len() - 1] + above));
        row = next;
    }
    Ok(row.swap_remove(0))
}
