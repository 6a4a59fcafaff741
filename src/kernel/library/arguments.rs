//! Reading the arguments and options that several topics have.

use std::sync::Arc;

use dashu_int::UBig;

use crate::source::brief;
use crate::tree::{Call, Choice};
use crate::value::number::integer;
use crate::value::{Blame, Failure, Method, Res, Type, Value, members};

/// The largest n in `perms(n)` and its like.
pub const MAX_SIZE: usize = 10_000;

pub const METHOD: Choice = Choice {
    name: "method",
    help: "\"exhaustive\" allows no counting bound and no parity",
    ty: || Type::Str,
    default: "\"default\"",
    choices: &["default", "exhaustive"],
};

pub fn method(call: Call) -> Res<Method> {
    Ok([Method::Any, Method::Exhaustive][METHOD.choose(call.option(&METHOD))?])
}

/// An integer from `least` to `most`.
pub fn bounded(value: &Value, least: u64, most: u64) -> Res<u64> {
    if let Some(n) = value.as_u64().filter(|n| (least..=most).contains(n)) {
        return Ok(n);
    }
    let is_past_limit = *value > most.into() && value.as_integer().is_some();
    let message = format!(
        "expected an integer from {least} to the limit of {most}, found {}",
        brief(value)
    );
    Err(Failure::error(
        message,
        if is_past_limit { Blame::Limit } else { Blame::Claim },
    ))
}

pub fn at_least(value: &Value, least: u8) -> Res<UBig> {
    let natural = UBig::try_from(integer(value)?).ok().filter(|n| *n >= UBig::from(least));
    natural.ok_or_else(|| format!("expected an integer of at least {least}, found {}", brief(value)).into())
}

pub fn size(value: &Value, most: usize) -> Res<usize> {
    Ok(bounded(value, 0, most as u64)? as usize)
}

/// The arguments, or the members of the only one.
pub fn operands(call: Call<'_>) -> &[Value] {
    if let [collection] = call.arguments {
        collection.items()
    } else {
        call.arguments
    }
}

/// The members, ascending and without repeats.
pub fn ground(collection: &Value) -> Arc<[Value]> {
    match collection {
        Value::Set(items) => items.clone(),
        _ => members(&Value::set(members(collection).iter().cloned())),
    }
}
