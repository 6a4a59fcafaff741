//! The flags that the searching commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use kernel::budget::Budget;
use kernel::certificate::Search;
use kernel::source::Diagnostic;
use kernel::tree::Route;
use search::job::signals::stop_on_signals;
use search::job::{Display, Driver, Settings, Share, cache_folder, free_memory};
use search::verifier::Verifier;

use super::load::Selection;
use crate::folder::{CHECKPOINTS, require_writable};
use crate::run::{Folder, Run};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Resources")]
pub struct Resources {
    /// Where certificates and checkpoints go
    #[arg(long, value_name = "DIR", default_value = "results")]
    pub out: PathBuf,
    /// Bound the whole run, as in 90s or 8h
    #[arg(long, value_parser = humantime::parse_duration)]
    pub time: Option<Duration>,
    /// Bound resident memory, as in 16GiB [default: most of what is free]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<ByteSize>,
    /// How many threads to search with [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Where large files go [default: beside the checkpoints]
    #[arg(long, value_name = "DIR")]
    pub scratch: Option<PathBuf>,
    /// How often work is saved
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = humantime::parse_duration)]
    pub checkpoint: Duration,
    /// Do not use saved work; it stays where it is
    #[arg(long)]
    pub fresh: bool,
    /// Use the plain evaluator and rules only: no engine, compiled code or saved work, and no symmetry but `interchangeable`
    #[arg(long)]
    pub plain: bool,
    /// How to settle a `forall`, `exists`, `min` or `max` that has an encoding as clauses [default: as the claim says, or auto]
    #[arg(long, value_enum, conflicts_with = "plain")]
    pub method: Option<Method>,
    /// How long a shard or a merge tries the work of others. With none, the rounds do not depend on the machine's speed
    #[arg(long, hide = true, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub grace: Option<Duration>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Method {
    /// By the size of the search
    Auto,
    /// Case by case, with pruning
    Enumerate,
    /// By the SAT solver
    Sat,
}

impl From<Method> for Route {
    fn from(method: Method) -> Self {
        match method {
            Method::Auto => Self::Auto,
            Method::Enumerate => Self::Enumerate,
            Method::Sat => Self::Sat,
        }
    }
}

impl Resources {
    /// Starts the clock.
    fn budget(&self) -> Budget {
        let budget = Budget::unlimited().with_memory(self.memory.map_or_else(free_memory, |size| size.as_u64()));
        self.time.map_or(budget.clone(), |time| budget.within(time))
    }

    /// Where work is saved, if it is.
    pub fn checkpoints(&self) -> Option<PathBuf> {
        (!self.plain).then(|| self.out.join(CHECKPOINTS))
    }

    pub fn require_room_to_save(&self) -> Result<(), Diagnostic> {
        let scratch = self.scratch.iter().map(|scratch| scratch.join("everycase"));
        self.checkpoints()
            .into_iter()
            .chain(scratch)
            .try_for_each(|folder| require_writable(&folder))
    }

    /// A run over these claims, whose results go to `--out`.
    pub fn run(&self, selection: &Selection, share: Share) -> Result<Run, Diagnostic> {
        let folder = Folder::open(&self.out)?;
        self.require_room_to_save()?;
        let (verifier, budget) = self.start(share, self.checkpoints())?;
        Ok(Run::new(verifier, budget, selection.upto.clone(), Some(folder)))
    }

    /// Starts the clock, and has signals stop the search. It saves its work in `checkpoints`.
    pub fn start(&self, share: Share, checkpoints: Option<PathBuf>) -> Result<(Verifier, Budget), Diagnostic> {
        let budget = self.budget();
        stop_on_signals(&budget.stop_flag())
            .map_err(|error| Diagnostic::unplaced(format!("cannot catch signals: {error}")))?;
        let driver = Driver::new(Settings {
            threads: self.threads.map(usize::from),
            folder: checkpoints,
            scratch: self.scratch.clone(),
            cache: cache_folder(),
            interval: self.checkpoint,
            fresh: self.fresh,
            share,
            grace: self.grace,
            display: Display::for_stderr(),
        });
        driver.survey();
        let mut verifier = Verifier::new(driver, if self.plain { Search::Plain } else { Search::Engines });
        verifier.route = self.method.map(Route::from);
        Ok((verifier, budget))
    }
}
