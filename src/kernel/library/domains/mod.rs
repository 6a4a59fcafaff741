//! The classical domains. Each is a tree of prefixes whose members can be counted.

pub mod lists;
pub mod sets;

use super::Topic;

pub const TOPIC: Topic = Topic {
    name: "Domains",
    builtins: &[lists::BUILTINS, sets::BUILTINS],
    definitions: "",
};
