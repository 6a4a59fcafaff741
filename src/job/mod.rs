//! The one driver. An engine offers rounds of numbered chunks whose results merge in order; threads, progress,
//! checkpoints and shards are handled here.

mod driver;
mod progress;
mod rounds;
pub mod slurm;
mod state;
mod store;

pub use driver::{Driver, Settings, Share};
pub use progress::Display;
pub use rounds::Job;
pub use state::{Workspace, contradiction, fits, read_count, read_list, unknown_format, write_count, write_list};
#[cfg(any(test, fuzzing))]
pub use store::stem;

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

/// Most of the memory that the machine, this process's cgroup and its own limits leave free.
pub fn free_memory() -> u64 {
    /// Where the system does not say.
    const GUESS: u64 = 4 << 30;
    let Ok(mut system) = sysinfo::System::new() else { return GUESS };
    system.refresh_memory();
    let cgroup = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    // Stacks, allocator arenas and growing lists take address space without being resident.
    let address_space = rlimit::Resource::AS.get_soft().ok().map(|limit| limit / 2);
    [cgroup, address_space].into_iter().flatten().fold(system.available_memory(), u64::min) / 8 * 7
}

/// A rename, or a new folder, is durable only once the folder that holds it is.
pub fn sync_folder(folder: &std::path::Path) -> std::io::Result<()> {
    let absolute = std::path::absolute(folder)?;
    // The folders above may be closed to this user, and then they are not of this run's making.
    let above = absolute.ancestors().skip(1).take(2).filter_map(|parent| std::fs::File::open(parent).ok());
    std::fs::File::open(folder)?.sync_all()?;
    above.for_each(|parent| drop(parent.sync_all()));
    Ok(())
}

/// Writes a file whole or not at all.
pub fn write_atomically(path: &std::path::Path, text: &str) -> Result<(), crate::budget::Halt> {
    let folder = path.parent().unwrap_or(".".as_ref());
    let write = || -> std::io::Result<()> {
        std::fs::create_dir_all(folder)?;
        let mut draft = draft_in(folder, ".")?;
        std::io::Write::write_all(&mut draft, text.as_bytes())?;
        draft.as_file().sync_data()?;
        Ok(draft.persist(path).map(drop)?)
    };
    if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        Ok(())
    } else {
        write().map_err(|error| store::io_halt(path, &error))
    }
}
