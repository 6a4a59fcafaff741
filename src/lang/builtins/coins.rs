//! The built-ins on coin puzzles.

use std::sync::Arc;

use super::{LEMMAS, bounded};
use crate::lang::eval::{Evaluator, Res};
use crate::lang::question::{CoinsQuestion, Method, Question};
use crate::rules::coins;
use crate::value::{CoinKind, CoinPuzzle, Outcome, Source, Strategy, Target, Timing, Value};

const MAX_COINS: u64 = 1_000_000_000;
const MAX_NODES: u64 = 1_000_000;
const MAX_WEIGHINGS: u64 = 64;

pub fn text(value: &Value) -> String {
    if let Value::Str(letters) = value { letters.iter().collect() } else { String::new() }
}

pub fn method(value: &Value) -> Res<Method> {
    Ok([Method::Any, Method::Exhaustive][LEMMAS.choose(value)?])
}

fn coin_number(value: &Value) -> Res<u32> {
    Ok(bounded(value, 1, MAX_COINS)? as u32)
}

fn depth(value: &Value) -> Res<u32> {
    Ok(bounded(value, 0, MAX_WEIGHINGS)? as u32)
}

/// `options` are `genuine`, `name_kind` and perhaps `oblivious`.
fn puzzle(kinds: &Value, options: &[Value]) -> Res<CoinPuzzle> {
    let mut kinds = kinds.items().iter().map(|kind| CoinKind::try_from(text(kind))).collect::<Result<Vec<_>, _>>()?;
    kinds.sort();
    kinds.dedup();
    if kinds.is_empty() {
        return Err("the odd coin must have at least one kind, such as [\"L\"]".to_string().into());
    }
    Ok(CoinPuzzle {
        kinds,
        genuine: bounded(&options[0], 0, MAX_COINS)? as u32,
        target: if options[1].is_true() { Target::CoinAndKind } else { Target::Coin },
        timing: if options.get(2).is_some_and(Value::is_true) { Timing::Oblivious } else { Timing::Adaptive },
    })
}

pub fn weighings(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    let question = CoinsQuestion::Weighings {
        coins: coin_number(&a[0])?,
        puzzle: puzzle(&a[1], &a[2..])?,
        method: method(&a[5])?,
    };
    evaluator.oracle.ask(evaluator, &Question::Coins(question))
}

pub fn capacity(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    let question =
        CoinsQuestion::Capacity { weighings: depth(&a[0])?, puzzle: puzzle(&a[1], &a[2..])?, method: method(&a[5])? };
    evaluator.oracle.ask(evaluator, &Question::Coins(question))
}

pub fn strategies(_: &mut Evaluator, a: &[Value]) -> Res {
    Ok(Source::Strategies { coins: coin_number(&a[0])?, puzzle: puzzle(&a[1], &a[3..])?, depth: depth(&a[2])? }.into())
}

fn strategy(value: &Value) -> Option<Arc<Strategy>> {
    if let Value::Strategy(strategy) = value { Some(strategy.clone()) } else { None }
}

pub fn play(_: &mut Evaluator, a: &[Value]) -> Res {
    let word = |outcomes: Vec<Outcome>| outcomes.iter().map(|outcome| format!("{outcome:?}")).collect::<String>();
    match coins::play(
        &strategy(&a[0]).expect("it is typed as a strategy"),
        coin_number(&a[1])?,
        &CoinKind::try_from(text(&a[2]))?,
    ) {
        Ok(outcomes) => Ok(word(outcomes).as_str().into()),
        Err(outcomes) => Err(format!("the strategy has no branch for the outcomes \"{}\"", word(outcomes)).into()),
    }
}

pub fn coin(_: &mut Evaluator, a: &[Value]) -> Res {
    Ok(Value::Strategy(Arc::new(Strategy::Name(coin_number(&a[0])?))))
}

pub fn weigh(evaluator: &mut Evaluator, a: &[Value]) -> Res {
    let pan = |pan: &Value| super::collections::sort(pan).items().iter().map(coin_number).collect::<Res<Vec<_>>>();
    let (left, right) = (pan(&a[0])?, pan(&a[1])?);
    if left.is_empty()
        || left.len() != right.len()
        || super::collections::union(&a[..2]).items().len() != 2 * left.len()
    {
        return Err("the pans hold different coins, as many on each, and at least one".to_string().into());
    }
    let tree = Arc::new(Strategy::Weigh { left, right, next: [2, 3, 4].map(|i| strategy(&a[i])) });
    // Shared branches could make a tree far too large to compare or print.
    let (mut todo, mut nodes) = (vec![(&tree, 0)], 0);
    while let Some((node, depth)) = todo.pop() {
        evaluator.meter.tick(1)?;
        nodes += 1;
        if nodes > MAX_NODES || depth > MAX_WEIGHINGS {
            return Err(format!(
                "a strategy has at most the limits of {MAX_NODES} nodes and {MAX_WEIGHINGS} weighings in a row"
            )
            .into());
        }
        if let Strategy::Weigh { next, .. } = &**node {
            todo.extend(next.iter().flatten().map(|branch| (branch, depth + 1)));
        }
    }
    Ok(Value::Strategy(tree.clone()))
}
