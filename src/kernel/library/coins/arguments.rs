//! Reading a coin puzzle from the arguments and options of a call.

use super::puzzle::{CoinKind, CoinPuzzle, Group, Target, Timing};
use crate::library::arguments::bounded;
use crate::library::signatures::takes;
use crate::tree::{Call, Choice};
use crate::value::Type::{self, Bool, Number, Str};
use crate::value::{Res, Value};

const MAX_COINS_ASKED: u64 = 1_000_000_000;
pub const MAX_FAKES: u64 = 7;
const MAX_LIES: u64 = 30;
const MAX_GROUPS: usize = 64;

pub const GENUINE: Choice = Choice::new("genuine", || Number, "0", "how many extra coins are known to be real");
pub const NAME_KIND: Choice = Choice::new(
    "name_kind",
    || Bool,
    "false",
    "whether the odd coin's kind must be found too",
);
pub const OBLIVIOUS: Choice = Choice::new(
    "oblivious",
    || Bool,
    "false",
    "whether all weighings are fixed in advance",
);
pub const FAKES: Choice = Choice::new(
    "fakes",
    || Number,
    "1",
    "how many coins are odd, each of any listed kind",
);
pub const LIES: Choice = Choice::new("lies", || Number, "0", "the most outcomes that may be false");

/// The suspects are a number and a list of kinds, or a list of such pairs. Arguments of these types follow.
pub fn with_suspects(given: &[Type], further: &[Type], result: Type) -> Option<Type> {
    let ways = [vec![Number, Str.list()], vec![Number.pair(Str.list()).list()]];
    ways.iter()
        .find_map(|suspects| takes(given, &[suspects, further].concat(), result.clone()))
}

pub fn coin_number(value: &Value) -> Res<u32> {
    Ok(bounded(value, 1, MAX_COINS_ASKED)? as u32)
}

pub fn timing(call: Call) -> Timing {
    if call.option(&OBLIVIOUS).is_true() {
        Timing::Oblivious
    } else {
        Timing::Adaptive
    }
}

/// Ascending, without repeats.
pub fn kinds<'v>(words: impl IntoIterator<Item = &'v Value>) -> Res<Vec<CoinKind>> {
    let mut kinds = words
        .into_iter()
        .map(|kind| kind.text().try_into())
        .collect::<Result<Vec<CoinKind>, _>>()?;
    kinds.sort();
    kinds.dedup();
    if kinds.is_empty() {
        return Err("an odd coin must have at least one kind, such as [\"L\"]"
            .to_string()
            .into());
    }
    Ok(kinds)
}

/// With no groups.
pub fn puzzle(call: Call, kinds: Vec<CoinKind>, timing: Timing) -> Res<CoinPuzzle> {
    Ok(CoinPuzzle {
        genuine: bounded(call.option(&GENUINE), 0, MAX_COINS_ASKED)? as u32,
        target: if call.option(&NAME_KIND).is_true() {
            Target::CoinAndKind
        } else {
            Target::Coin
        },
        timing,
        fakes: bounded(call.option(&FAKES), 1, MAX_FAKES)? as u32,
        lies: bounded(call.option(&LIES), 0, MAX_LIES)? as u32,
        ..CoinPuzzle::with_kinds(kinds)
    })
}

/// The number of suspects, and the puzzle, from the first argument or two.
pub fn suspects(call: Call, timing: Timing) -> Res<(u32, CoinPuzzle)> {
    let (coins, puzzle) = match &call[0] {
        Value::List(groups) => in_groups(call, groups, timing)?,
        coins => (coin_number(coins)?, puzzle(call, kinds(call[1].items())?, timing)?),
    };
    if coins < puzzle.fakes {
        return Err(format!("there cannot be {} fakes among {coins} suspects", puzzle.fakes).into());
    }
    Ok((coins, puzzle))
}

fn in_groups(call: Call, pairs: &[Value], timing: Timing) -> Res<(u32, CoinPuzzle)> {
    if pairs.len() > MAX_GROUPS {
        return Err(format!("there are at most the limit of {MAX_GROUPS} groups").into());
    }
    let mut written = Vec::new();
    for pair in pairs {
        written.push((bounded(&pair.items()[0], 0, MAX_COINS_ASKED)?, pair.items()[1].items()));
    }
    // An empty group is left out, but a misspelt kind in it is still an error.
    kinds(written.iter().flat_map(|group| group.1))?;
    written.retain(|&(coins, _)| coins > 0);
    let coins = coin_number(&written.iter().map(|group| group.0).sum::<u64>().into())?;
    let mut puzzle = puzzle(call, kinds(written.iter().flat_map(|group| group.1))?, timing)?;
    for &(coins, words) in written.iter().filter(|_| written.len() > 1) {
        let places = kinds(words)?
            .into_iter()
            .map(|kind| puzzle.kinds.partition_point(|other| *other < kind))
            .collect();
        puzzle.groups.push(Group { coins, kinds: places });
    }
    Ok((coins, puzzle))
}
