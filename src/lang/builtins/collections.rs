//! The built-ins on lists, sets and permutations.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::{MAX_SIZE, size};
use crate::lang::domain::members;
use crate::lang::eval::{Evaluator, Res, Total};
use crate::lang::source::brief;
use crate::lang::tree::Reducer;
use crate::rules::patterns;
use crate::value::number::integer;
use crate::value::{Bounds, Source, Value};

/// The longest pattern, and the longest permutation that `avoiders` builds.
const MAX_AVOIDER: usize = 64;

pub fn reduce(evaluator: &mut Evaluator, reducer: Reducer, arguments: &[Value]) -> Res {
    let mut total = Total::new(reducer);
    let collection = match arguments {
        [collection] => collection.clone(),
        _ => Value::List(arguments.iter().map(|argument| evaluator.force(argument.clone())).collect::<Res<_>>()?),
    };
    let _ = evaluator.each(&collection, |evaluator, member| total.absorb(evaluator, member))?;
    total.finish(ControlFlow::Continue(()))
}

/// The members, ascending and without repeats.
pub fn ground(collection: &Value) -> Arc<[Value]> {
    if let Value::Set(items) = collection {
        items.clone()
    } else {
        members(&Value::set(members(collection).iter().cloned()))
    }
}

pub fn reverse(sequence: &Value) -> Value {
    match sequence {
        Value::Str(letters) => Value::Str(letters.iter().rev().copied().collect()),
        list => Value::list(list.items().iter().rev().cloned()),
    }
}

pub fn sort(collection: &Value) -> Value {
    let mut items = members(collection).to_vec();
    items.sort_unstable();
    Value::list(items)
}

pub fn distinct(collection: &Value) -> Value {
    (ground(collection).len() == members(collection).len()).into()
}

/// The arguments, or the members of the only one.
pub fn operands(arguments: &[Value]) -> &[Value] {
    if let [collection] = arguments { collection.items() } else { arguments }
}

pub fn intersection(collections: &[Value]) -> Res {
    if collections.is_empty() {
        return Err("`intersection` of nothing: there is no set".to_string().into());
    }
    Ok(sift(collections, |found| found))
}

pub fn union(collections: &[Value]) -> Value {
    Value::set(collections.iter().flat_map(|collection| members(collection).to_vec()))
}

/// The members of the first collection for which `keep` accepts whether each later one has them.
pub fn sift(collections: &[Value], keep: fn(bool) -> bool) -> Value {
    let others: Vec<Arc<[Value]>> = collections[1..].iter().map(ground).collect();
    let kept = |member: &&Value| others.iter().all(|other| keep(other.binary_search(member).is_ok()));
    Value::Set(ground(&collections[0]).iter().filter(kept).cloned().collect())
}

pub fn subsets(_: &mut Evaluator, arguments: &[Value]) -> Res {
    let ground = ground(&arguments[0]);
    let Some(k) = arguments.get(1) else { return Ok(Source::Subsets(ground).into()) };
    Ok(match usize::try_from(integer(k)?) {
        Ok(k) if k <= ground.len() => Source::Combinations(ground, k).into(),
        _ => Value::List([].into()),
    })
}

pub fn graphs(n: &Value) -> Res {
    let n = size(n, MAX_SIZE / 10)?;
    Ok(Source::Subsets((1..=n).flat_map(|i| (i + 1..=n).map(move |j| Value::tuple([i, j]))).collect()).into())
}

fn permutation(value: &Value) -> Res<impl Iterator<Item = usize>> {
    if !Bounds::Perm(value.items().len()).admits(value) {
        return Err(format!("{} is not a permutation of 1..{}", brief(value), value.items().len()).into());
    }
    Ok(value.items().iter().filter_map(Value::as_i64).map(|term| term as usize))
}

pub fn inverse(value: &Value) -> Res {
    let mut places = vec![0; value.items().len()];
    permutation(value)?.enumerate().for_each(|(place, term)| places[term - 1] = place + 1);
    Ok(Value::list(places))
}

fn pattern(value: &Value) -> Res<Vec<u8>> {
    if value.items().len() > MAX_AVOIDER {
        return Err(format!("a pattern has at most {MAX_AVOIDER} terms").into());
    }
    Ok(permutation(value)?.map(|term| term as u8).collect())
}

pub fn contains(evaluator: &mut Evaluator, arguments: &[Value]) -> Res<bool> {
    Ok(patterns::contains(arguments[0].items(), &pattern(&arguments[1])?, &evaluator.meter)?)
}

pub fn avoiders(_: &mut Evaluator, arguments: &[Value]) -> Res {
    let patterns = ground(&arguments[1]).iter().map(pattern).collect::<Res<_>>()?;
    Ok(Source::Avoiders { length: size(&arguments[0], MAX_AVOIDER)?, patterns }.into())
}
