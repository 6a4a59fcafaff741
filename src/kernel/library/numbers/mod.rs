//! Numbers.

mod arithmetic;
mod builtins;
pub mod counting;
pub mod primes;

use super::Topic;

pub const TOPIC: Topic = Topic {
    name: "Numbers",
    builtins: &[builtins::BUILTINS],
    definitions: include_str!("numbers.claims"),
};
