//! What the driver needs of an engine.

use std::time::Duration;

use kernel::budget::Halt;
use kernel::library::Exhibit;
use kernel::value::Value;

use super::rounds::Job;

/// What an engine expects a question to cost, worked out without searching.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Forecast {
    /// The engine and method, in a few words.
    pub engine: String,
    pub cases: Option<f64>,
    pub memory: u64,
    pub disk: u64,
    /// On one core. It rests on rates measured on the machine of `docs/performance.md`.
    pub time: Option<Duration>,
}

/// A family's question, as its engine sees it.
pub trait Engine {
    /// The answer with its evidence. Neither may depend on threads, shards or interruptions.
    fn solve(&self, job: &Job) -> Result<Exhibit, Halt>;

    fn forecast(&self) -> Forecast;

    /// Any value of the answer's type, with which a plan can go on.
    fn placeholder(&self) -> Value;
}
