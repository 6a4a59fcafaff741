//! The reasons for which the driver declines to finish a piece of work.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use kernel::budget::{Condition, Halt};

/// The rest belongs to other shards.
pub const PENDING: Halt = Halt::Declined("waiting for another round of shards");
/// Something else has already settled the matter.
pub const CANCELLED: Halt = Halt::Declined("no longer needed");

/// Cancels a chunk once the last one that is wanted comes before it.
#[derive(Debug)]
pub struct WhileWanted {
    pub chunk: u64,
    pub last_wanted: Arc<AtomicU64>,
}

impl Condition for WhileWanted {
    fn poll(&self) -> Result<(), Halt> {
        if self.last_wanted.load(Relaxed) < self.chunk {
            Err(CANCELLED)
        } else {
            Ok(())
        }
    }
}
