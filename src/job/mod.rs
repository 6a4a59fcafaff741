//! The one driver. An engine offers rounds of numbered chunks whose results merge in order; threads, progress,
//! checkpoints and shards are handled here.

mod driver;
mod progress;
mod rounds;
mod store;

pub use driver::{Crew, Driver, Settings, Share};
pub use progress::Display;
pub use rounds::{Job, Prefix, Workspace};

use std::time::Duration;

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

/// A temporary file to be renamed into place, as readable as any other file of the user's.
pub fn draft_in(folder: &std::path::Path, prefix: &str) -> std::io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix(prefix).suffix(".draft").make_in(folder, |path| std::fs::File::create_new(path))
}
