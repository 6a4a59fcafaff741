//! The shape that all evidence shares.

use serde::{Deserialize, Serialize};

use crate::value::Value;

/// One piece of evidence. Each family supplies three enums, tagged `form`, of the pieces that it has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Piece<W, P, R> {
    /// The checker replays it by the plain rules.
    Witness(W),
    /// The checker verifies it, far faster than the search.
    Proof(P),
    /// The checker redoes it, or a sample of it.
    Recount(R),
}

/// Stands for a kind of evidence that a family never gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Absent {}

/// An answer with its evidence. It depends on the question alone: not on threads, shards or interruptions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Finding<E> {
    pub answer: Value,
    pub evidence: Vec<E>,
}

/// What a search went through, for people: "621,216,192 seeds".
#[derive(Clone, Debug, PartialEq)]
pub struct Coverage {
    pub count: Value,
    pub noun: &'static str,
}
