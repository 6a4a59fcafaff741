//! The flags that the searching commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::budget::Budget;
use crate::certificate::Search;
use crate::job::{Display, Driver, Settings, Share, free_memory};
use crate::lang::source::Diagnostic;
use crate::search::verdict::Verifier;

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
    /// Ignore saved work
    #[arg(long)]
    pub fresh: bool,
    /// Use the plain evaluator and rules only: no engine, symmetry, compiled code or saved work
    #[arg(long)]
    pub plain: bool,
}

impl Resources {
    /// Starts the clock, and has SIGINT and SIGTERM stop the search.
    pub fn start(&self, share: Share) -> Result<(Verifier, Budget), Diagnostic> {
        let budget = Budget::unlimited().with_memory(self.memory.map_or_else(free_memory, |size| size.as_u64()));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, budget.stop_flag())
                .map_err(|error| Diagnostic::unplaced(format!("cannot catch signals: {error}")))?;
        }
        let driver = Driver::new(Settings {
            threads: self.threads.map(usize::from),
            folder: (!self.plain).then(|| self.out.join("checkpoints")),
            scratch: self.scratch.clone(),
            interval: self.checkpoint,
            fresh: self.fresh,
            share,
            display: Display::for_stderr(),
        });
        let verifier = Verifier::new(driver, if self.plain { Search::Plain } else { Search::Engines });
        Ok((verifier, self.time.map_or(budget.clone(), |time| budget.within(time))))
    }
}
