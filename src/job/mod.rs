//! The one driver. An engine offers rounds of numbered chunks whose results merge in order; threads, progress,
//! checkpoints and shards are handled here.

mod driver;
mod files;
mod lock;
mod machine;
mod progress;
mod record;
mod rounds;
pub mod signals;
pub mod slurm;
mod state;
mod store;
mod tidying;

pub use driver::{Driver, Settings, Share};
pub use files::{draft_in, sync_file, sync_folder, write_atomically};
pub use lock::Lock;
pub use machine::free_memory;
pub use progress::Display;
pub use rounds::Job;
pub use state::{Workspace, contradiction, fits, read_count, read_list, unknown_format, write_count, write_list};
pub use store::remove_saved_work;
#[cfg(any(test, fuzzing))]
pub use store::stem;
pub use tidying::Fate;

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
