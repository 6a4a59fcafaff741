//! The built-ins on permutations.

use super::patterns::{self, Avoiders, MAX_LENGTH};
use super::statistics::{inversions, longest_chain};
use crate::library::arguments::{ground, size};
use crate::library::signatures::takes;
use crate::source::brief;
use crate::tree::{Builtin, Call, Cost, Gives, Takes, Totality};
use crate::value::Type::{self, Bool, Number};
use crate::value::{Host, Res, Value, is_permutation};

pub const BUILTINS: &[Builtin] = &[
    Builtin {
        name: "lis",
        usage: "lis(p)",
        help: "the length of the longest strictly increasing subsequence",
        options: &[],
        signature: statistic,
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Total,
        meaning: |_, call| Ok(longest_chain(call[0].items(), |x, y| x < y).into()),
    },
    Builtin {
        name: "lds",
        usage: "lds(p)",
        help: "the length of the longest strictly decreasing subsequence",
        options: &[],
        signature: statistic,
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Total,
        meaning: |_, call| Ok(longest_chain(call[0].items(), |x, y| x > y).into()),
    },
    Builtin {
        name: "inversions",
        usage: "inversions(p)",
        help: "the number of pairs i < j with p[i] > p[j]",
        options: &[],
        signature: statistic,
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Total,
        meaning: |host, call| Ok(inversions(call[0].items(), host.meter())?.into()),
    },
    Builtin {
        name: "inverse",
        usage: "inverse(p)",
        help: "the inverse of a permutation",
        options: &[],
        signature: |given| takes(given, &[Number.list()], Number.list()),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Partial,
        meaning: inverse,
    },
    Builtin {
        name: "contains",
        usage: "contains(p, q)",
        help: "whether some subsequence of p is ordered like the permutation q",
        options: &[],
        signature: |given| takes(given, &[Number.list(), Number.list()], Bool),
        takes: Takes::Values,
        gives: Gives::Value,
        cost: Cost::Plain,
        totality: Totality::Partial,
        meaning: contains,
    },
    Builtin {
        name: "avoiders",
        usage: "avoiders(n, [q, ...])",
        help: "the domain of the orders of 1..n that avoid every pattern q",
        options: &[],
        signature: |given| takes(given, &[Number, Number.list().list()], Number.list().list()),
        takes: Takes::Values,
        gives: Gives::Domain,
        cost: Cost::Search,
        totality: Totality::Partial,
        meaning: avoiders,
    },
];

fn statistic(given: &[Type]) -> Option<Type> {
    takes(given, &[Number.list()], Number)
}

fn permutation(value: &Value) -> Res<impl Iterator<Item = usize>> {
    if !is_permutation(value.items()) {
        return Err(format!("{} is not a permutation of 1..{}", brief(value), value.items().len()).into());
    }
    Ok(value.items().iter().filter_map(Value::as_i64).map(|term| term as usize))
}

fn inverse(_: &mut dyn Host, call: Call) -> Res {
    let mut places = vec![0; call[0].items().len()];
    for (place, term) in permutation(&call[0])?.enumerate() {
        places[term - 1] = place + 1;
    }
    Ok(Value::list(places))
}

fn pattern(value: &Value) -> Res<Vec<u8>> {
    if value.items().len() > MAX_LENGTH {
        return Err(format!("a pattern has at most {MAX_LENGTH} terms").into());
    }
    Ok(permutation(value)?.map(|term| term as u8).collect())
}

fn contains(host: &mut dyn Host, call: Call) -> Res {
    Ok(patterns::contains(call[0].items(), &pattern(&call[1])?, host.meter())?.into())
}

fn avoiders(_: &mut dyn Host, call: Call) -> Res {
    let patterns = ground(&call[1]).iter().map(pattern).collect::<Res<_>>()?;
    Ok(Value::class(Avoiders {
        length: size(&call[0], MAX_LENGTH)?,
        patterns,
    }))
}
