//! The built-ins on states and games, for any state space.

use std::sync::Arc;

use super::Topic;
use super::arguments::{METHOD, bounded, method};
use super::signatures::{common, numeric, takes};
use crate::tree::{Builtin, Call, Choice, Cost, Gives, Takes, Totality};
use crate::value::Type::{self, Bool, Never, Number, Str};
use crate::value::{Grain, Host, Res, Source, State, Value, comparable, state};

pub const TOPIC: Topic = Topic {
    name: "States",
    builtins: &[BUILTINS],
    definitions: "",
};

const MISERE: Choice = Choice::new("misere", || Bool, "false", "whether the player with no move wins");

const BUILTINS: &[Builtin] = &[
    Builtin {
        name: "moves",
        usage: "moves(s)",
        help: "the set of the states one move from s",
        options: &[],
        signature: |given| states(given, 1).map(Type::set),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Partial,
        meaning: |host, call| Ok(Value::Set(host.successors(state(&call[0]))?.into())),
    },
    Builtin {
        name: "reachable",
        usage: "reachable(s), reachable(s, d)",
        help: "the domain of the states reachable from s, or within d moves, nearest first; s may be a set of states",
        options: &[],
        signature: |given| state_within(given).map(Type::list),
        takes: Takes::Values,
        gives: Gives::Domain,
        cost: Cost::Walk,
        totality: Totality::Partial,
        meaning: |_, call| reachable(call, Grain::States),
    },
    Builtin {
        name: "orbits",
        usage: "orbits(s), orbits(s, d)",
        help: "the same with one state for each class of those that differ only in the names of their interchangeable values",
        options: &[],
        signature: |given| state_within(given).map(Type::list),
        takes: Takes::Values,
        gives: Gives::Domain,
        cost: Cost::Walk,
        totality: Totality::Partial,
        meaning: |_, call| reachable(call, Grain::Orbits),
    },
    Builtin {
        name: "layer",
        usage: "layer(s, d)",
        help: "the domain of the states at distance exactly d from s, ascending",
        options: &[],
        signature: |given| state_within(given).filter(|_| given.len() == 2).map(Type::list),
        takes: Takes::Values,
        gives: Gives::Domain,
        cost: Cost::Walk,
        totality: Totality::Partial,
        meaning: |_, call| {
            Ok(Source::Layer {
                start: State::start_of(&call[0], Grain::States)?,
                distance: bounded(&call[1], 0, i64::MAX as u64)?,
            }
            .into())
        },
    },
    Builtin {
        name: "layers",
        usage: "layers(s), layers(s, d)",
        help: "the numbers of states at each distance from s, or up to d",
        options: &[METHOD],
        signature: |given| state_within(given).map(|_| Number.list()),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Search,
        totality: Totality::Partial,
        meaning: layers,
    },
    Builtin {
        name: "distance",
        usage: "distance(s, t)",
        help: "the least number of moves from s to t, or infinity",
        options: &[],
        signature: |given| states(given, 2).map(|_| Number),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Search,
        totality: Totality::Partial,
        meaning: distance,
    },
    Builtin {
        name: "path",
        usage: "path(s, t)",
        help: "the first of the shortest lists of states from s to t, or []",
        options: &[],
        signature: |given| states(given, 2).map(Type::list),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Search,
        totality: Totality::Partial,
        meaning: path,
    },
    Builtin {
        name: "solve",
        usage: "solve(s in reachable(start) where C)",
        help: "the names of the moves on the first of the shortest ways to the first such state",
        options: &[],
        signature: |given| {
            matches!(given, [domain, sought] if domain.member().is_some_and(|member| states(&[member, sought.clone()], 2).is_some())).then(|| Str.list())
        },
        takes: Takes::Domains,
        gives: Gives::Value,
        cost: Cost::Search,
        totality: Totality::Partial,
        meaning: solve,
    },
    Builtin {
        name: "runs",
        usage: "forall s in runs(start): F, exists s in runs(start): F",
        help: "whether F holds of every fair run from a state or a set of states, or of some; s is its current state",
        options: &[],
        signature: |given| state_within(given).filter(|_| given.len() == 1).map(Type::list),
        takes: Takes::Values,
        gives: Gives::Domain,
        cost: Cost::Walk,
        totality: Totality::Partial,
        // A placeholder, from which later binders can read `s.Id`. No analysis may take it for the value of s.
        meaning: |_, call| {
            Ok(Value::list(
                State::start_of(&call[0], Grain::States)?.origins().into_iter().take(1),
            ))
        },
    },
    Builtin {
        name: "always",
        usage: "always(A)",
        help: "A holds now and at every later state of the run",
        options: &[],
        signature: |given| takes(given, &[Bool], Bool),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Partial,
        meaning: part_of_a_formula,
    },
    Builtin {
        name: "eventually",
        usage: "eventually(A)",
        help: "A holds now or at some later state of the run",
        options: &[],
        signature: |given| takes(given, &[Bool], Bool),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Partial,
        meaning: part_of_a_formula,
    },
    Builtin {
        name: "until",
        usage: "until(A, B)",
        help: "B holds now or later, and A holds at every state before then",
        options: &[],
        signature: |given| takes(given, &[Bool, Bool], Bool),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Partial,
        meaning: part_of_a_formula,
    },
    Builtin {
        name: "outcome",
        usage: "outcome(s)",
        help: "\"win\", \"loss\" or \"draw\", for the player to move; endless play is a draw",
        options: &[],
        signature: |given| states(given, 1).map(|_| Str),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Walk,
        totality: Totality::Partial,
        meaning: |host, call| Ok(host.worth(state(&call[0]))?.items()[0].clone()),
    },
    Builtin {
        name: "remoteness",
        usage: "remoteness(s)",
        help: "the number of moves left when the winner hurries and the loser delays, or infinity for a draw",
        options: &[],
        signature: |given| states(given, 1).map(|_| Number),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Walk,
        totality: Totality::Partial,
        meaning: |host, call| Ok(host.worth(state(&call[0]))?.items()[1].clone()),
    },
    Builtin {
        name: "wins",
        usage: "wins(s)",
        help: "whether the outcome is a win; with misere, whoever has no move wins",
        options: &[MISERE],
        signature: |given| states(given, 1).map(|_| Bool),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Walk,
        totality: Totality::Partial,
        meaning: wins,
    },
    Builtin {
        name: "grundy",
        usage: "grundy(s)",
        help: "the Sprague-Grundy value of a position",
        options: &[],
        signature: |given| states(given, 1).map(|_| Number),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Walk,
        totality: Totality::Partial,
        meaning: |host, call| Ok(host.game(state(&call[0]))?.grundy.into()),
    },
];

/// So many states of one system; gives their type.
fn states(given: &[Type], count: usize) -> Option<Type> {
    common(given).filter(|ty| given.len() == count && matches!(ty, Type::State(_) | Never))
}

/// A state or a collection of them, and perhaps a number of moves.
fn state_within(given: &[Type]) -> Option<Type> {
    let (state, depth) = given.split_at_checked(1)?;
    states(&[state[0].member().unwrap_or(state[0].clone())], 1)
        .filter(|_| depth.is_empty() || numeric::<1>(depth).is_some())
}

fn depth(call: Call) -> Res<Option<u64>> {
    call.arguments
        .get(1)
        .map(|depth| bounded(depth, 0, i64::MAX as u64))
        .transpose()
}

fn layers(host: &mut dyn Host, call: Call) -> Res {
    let start = State::start_of(&call[0], Grain::States)?;
    start.space().layers(host, &start, depth(call)?, method(call)?)
}

fn reachable(call: Call, grain: Grain) -> Res {
    Ok(Source::Reachable {
        start: State::start_of(&call[0], grain)?,
        depth: depth(call)?,
    }
    .into())
}

fn solve(host: &mut dyn Host, call: Call) -> Res {
    let Some(Source::Reachable { start, .. }) = call[0].source() else {
        return Err("`solve` searches `reachable(start)`".to_string().into());
    };
    let path = start.space().path(host, start, state(&call[1]))?;
    if path.items().is_empty() {
        return Err("that state cannot be reached".to_string().into());
    }
    Ok(Value::list(host.move_names(path.items())?.iter().map(String::as_str)))
}

/// It has no value of its own, and `resolve` lets it stand only where a formula is made of it.
fn part_of_a_formula(_: &mut dyn Host, _: Call) -> Res {
    Err("this needs a quantifier over runs".to_string().into())
}

fn ends(call: Call<'_>) -> Res<[&Arc<State>; 2]> {
    let [from, to] = call.fixed();
    comparable(from, to)?;
    Ok([from, to].map(state))
}

fn distance(host: &mut dyn Host, call: Call) -> Res {
    let [from, to] = ends(call)?;
    from.space().distance(host, from, to)
}

fn path(host: &mut dyn Host, call: Call) -> Res {
    let [from, to] = ends(call)?;
    from.space().path(host, from, to)
}

fn wins(host: &mut dyn Host, call: Call) -> Res {
    let position = state(&call[0]);
    Ok(if call.option(&MISERE).is_true() {
        host.game(position)?.wins_misere
    } else {
        host.wins(position)?
    }
    .into())
}
