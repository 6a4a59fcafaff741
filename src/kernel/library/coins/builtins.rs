//! The built-ins on coin puzzles.

use super::arguments::{
    FAKES, GENUINE, LIES, NAME_KIND, OBLIVIOUS, coin_number, kinds, puzzle, suspects, timing, with_suspects,
};
use super::domain::Strategies;
use super::puzzle::{CoinPuzzle, Outcome, Timing};
use super::question::CoinsQuestion;
use super::rules::trees::{self, MAX_NODES, Pans};
use super::rules::{Fake, Hypothesis, Situation};
use super::tree::{STRATEGY, Strategy, branch};
use crate::budget::Meter;
use crate::evidence::Fault;
use crate::library::arguments::{METHOD, bounded, method};
use crate::library::ask;
use crate::library::signatures::takes;
use crate::source::brief;
use crate::tree::{Builtin, Call, Choice, Cost, Gives, Takes, Totality};
use crate::value::Type::{self, Number, Str};
use crate::value::{Blame, Failure, Host, Res, Value};

const MAX_WEIGHINGS_ASKED: u64 = 64;

const TREE: Type = Type::Structure(&STRATEGY);

const LEVEL: Choice = Choice::new("E", || TREE, "false", "the branch for level pans, if any");
const LEFT_LIGHTER: Choice = Choice::new("L", || TREE, "false", "the branch for a lighter left pan, if any");
const RIGHT_LIGHTER: Choice = Choice::new("R", || TREE, "false", "the branch for a lighter right pan, if any");

const OF_AN_OPTIMUM: &[Choice] = &[GENUINE, NAME_KIND, OBLIVIOUS, METHOD, FAKES, LIES];

pub const BUILTINS: &[Builtin] = &[
    Builtin {
        name: "weighings",
        usage: "weighings(n, kinds), weighings([(n, kinds), ...])",
        help: "the least worst-case number of weighings that finds the odd coins among n, or among several groups; or infinity",
        options: OF_AN_OPTIMUM,
        signature: |given| with_suspects(given, &[], Number),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Search,
        totality: Totality::Partial,
        meaning: weighings,
    },
    Builtin {
        name: "capacity",
        usage: "capacity(w, kinds)",
        help: "the most coins that w weighings handle, or 0",
        options: OF_AN_OPTIMUM,
        signature: |given| takes(given, &[Number, Str.list()], Number),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Search,
        totality: Totality::Partial,
        meaning: capacity,
    },
    Builtin {
        name: "strategy",
        usage: "strategy(n, kinds)",
        help: "one tree of the least depth, for n suspects or for groups; the certificate says which",
        options: OF_AN_OPTIMUM,
        signature: |given| with_suspects(given, &[], TREE),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Search,
        totality: Totality::Partial,
        meaning: strategy,
    },
    Builtin {
        name: "strategies",
        usage: "strategies(n, kinds, w)",
        help: "the domain of the trees of depth at most w that find the odd coins among n, or among groups",
        options: &[GENUINE, NAME_KIND, FAKES, LIES],
        signature: |given| with_suspects(given, &[Number], TREE.list()),
        takes: Takes::Values,
        gives: Gives::Domain,
        cost: Cost::Search,
        totality: Totality::Partial,
        meaning: strategies,
    },
    Builtin {
        name: "play",
        usage: "play(t, coin, kind), play(t, [(coin, kind), ...])",
        help: "the outcomes that strategy t sees on an honest scale, as a string over E, L and R",
        options: &[],
        signature: |given| {
            takes(given, &[TREE, Number, Str], Str).or(takes(given, &[TREE, Number.pair(Str).list()], Str))
        },
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Partial,
        meaning: play,
    },
    Builtin {
        name: "named",
        usage: "named(t, outcomes)",
        help: "the set of the coins that strategy t names after these outcomes, of which it may leave some unread",
        options: &[],
        signature: |given| takes(given, &[TREE, Str], Number.set()),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Partial,
        meaning: named,
    },
    Builtin {
        name: "weigh",
        usage: "weigh(left, right, E: t, L: t, R: t)",
        help: "the strategy that weighs these pans, then follows the branch for the outcome",
        options: &[LEVEL, LEFT_LIGHTER, RIGHT_LIGHTER],
        signature: |given| takes(given, &[Number.list(), Number.list()], TREE),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Partial,
        meaning: weigh,
    },
    Builtin {
        name: "coin",
        usage: "coin(i), coin(i, j, ...)",
        help: "the strategy that names these coins at once",
        options: &[],
        signature: |given| (!given.is_empty() && given.iter().all(|coin| coin.fits(&Number))).then_some(TREE),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Partial,
        meaning: coin,
    },
];

fn depth(value: &Value) -> Res<u32> {
    Ok(bounded(value, 0, MAX_WEIGHINGS_ASKED)? as u32)
}

fn weighings(host: &mut dyn Host, call: Call) -> Res {
    let (coins, puzzle) = suspects(call, timing(call))?;
    ask(
        host,
        CoinsQuestion::Weighings {
            coins,
            puzzle,
            method: method(call)?,
        },
    )
}

fn capacity(host: &mut dyn Host, call: Call) -> Res {
    let weighings = depth(&call[0])?;
    let puzzle = puzzle(call, kinds(call[1].items())?, timing(call))?;
    ask(
        host,
        CoinsQuestion::Capacity {
            weighings,
            puzzle,
            method: method(call)?,
        },
    )
}

fn strategy(host: &mut dyn Host, call: Call) -> Res {
    let (coins, puzzle) = suspects(call, timing(call))?;
    let start = Situation::start(
        &puzzle,
        &puzzle.groups_of(coins.into()),
        puzzle.genuine.into(),
        host.meter(),
    )?;
    let answer = ask(
        host,
        CoinsQuestion::Strategy {
            coins,
            puzzle: puzzle.clone(),
            method: method(call)?,
        },
    )?;
    let Some(list) = answer.items().get(1).and_then(Pans::from_value) else {
        return Err("no number of weighings suffices, so there is no strategy"
            .to_string()
            .into());
    };
    let tree =
        trees::tree(&puzzle, &start, &list, MAX_WEIGHINGS_ASKED as u32, host.meter()).map_err(|fault| match fault {
            Fault::Halted(halt) => Failure::from(halt),
            Fault::Rejected(rule) => Failure::error(rule, Blame::Limit),
        })?;
    require_small(&tree, host.meter()).map(|()| tree)
}

fn strategies(_: &mut dyn Host, call: Call) -> Res {
    let (coins, puzzle) = suspects(call, Timing::Adaptive)?;
    Ok(Value::class(Strategies {
        coins,
        puzzle,
        depth: depth(&call[call.arguments.len() - 1])?,
    }))
}

fn play(_: &mut dyn Host, call: Call) -> Res {
    let pairs = match call.arguments {
        [_, pairs] => pairs.items().iter().map(Value::items).collect(),
        all => vec![&all[1..]],
    };
    let mut puzzle = CoinPuzzle::with_kinds(Vec::new());
    let mut fakes = Vec::new();
    for (kind, pair) in pairs.iter().enumerate() {
        fakes.push(Fake {
            coin: coin_number(&pair[0])? as usize - 1,
            kind,
            phase: 0,
        });
        puzzle.kinds.push(pair[1].text().try_into()?);
    }
    require_different(&Vec::from_iter(pairs.iter().map(|pair| pair[0].clone())))?;
    let word = |outcomes: Vec<Outcome>| outcomes.into_iter().map(Outcome::letter).collect::<String>();
    match trees::play(&call[0], &puzzle, Hypothesis { fakes, lies: 0 }) {
        Ok(outcomes) => Ok(word(outcomes).as_str().into()),
        Err(outcomes) => Err(format!("the strategy has no branch for the outcomes \"{}\"", word(outcomes)).into()),
    }
}

fn named(_: &mut dyn Host, call: Call) -> Res {
    let outcomes = call[1].text();
    let mut letters = outcomes.chars();
    let mut strategy = &call[0];
    loop {
        match Strategy::of(strategy) {
            Strategy::Name(coins) => return Ok(Value::Set(coins.into())),
            Strategy::Weigh { next, .. } => {
                let branch = letters.next().and_then(|letter| next["ELR".find(letter)?]);
                strategy = branch
                    .ok_or_else(|| format!("the outcomes {} do not lead to a leaf of the strategy", brief(&call[1])))?;
            }
        }
    }
}

fn require_different(coins: &[Value]) -> Res<Value> {
    let set = Value::set(coins.iter().cloned());
    if set.items().len() < coins.len() {
        return Err("a coin is named twice".to_string().into());
    }
    Ok(set)
}

fn coin(_: &mut dyn Host, call: Call) -> Res {
    call.arguments.iter().try_for_each(|coin| coin_number(coin).map(drop))?;
    Ok(Strategy::Name(require_different(call.arguments)?.items()).into())
}

fn pan(coins: &Value) -> Res<Vec<u32>> {
    let mut coins = coins.items().to_vec();
    coins.sort_unstable();
    coins.iter().map(coin_number).collect()
}

fn weigh(host: &mut dyn Host, call: Call) -> Res {
    let left = pan(&call[0])?;
    let right = pan(&call[1])?;
    let different = Value::set(left.iter().chain(&right).copied()).items().len();
    if left.is_empty() || left.len() != right.len() || different != 2 * left.len() {
        return Err("the pans hold different coins, as many on each, and at least one"
            .to_string()
            .into());
    }
    let next = [LEVEL, LEFT_LIGHTER, RIGHT_LIGHTER].map(|outcome| branch(call.option(&outcome)));
    let tree = Strategy::Weigh {
        left: &Value::list(left),
        right: &Value::list(right),
        next,
    }
    .into();
    require_small(&tree, host.meter())?;
    Ok(tree)
}

/// Shared branches could make a tree far too large to compare or print.
fn require_small(tree: &Value, meter: &Meter) -> Res<()> {
    let mut todo = vec![(tree, 0)];
    let mut nodes = 0;
    while let Some((node, depth)) = todo.pop() {
        meter.tick(1)?;
        nodes += 1;
        if nodes > MAX_NODES || depth > MAX_WEIGHINGS_ASKED {
            let limits = format!("{MAX_NODES} nodes and {MAX_WEIGHINGS_ASKED} weighings in a row");
            return Err(format!("a strategy has at most the limits of {limits}").into());
        }
        if let Strategy::Weigh { next, .. } = Strategy::of(node) {
            todo.extend(next.into_iter().flatten().map(|branch| (branch, depth + 1)));
        }
    }
    Ok(())
}
