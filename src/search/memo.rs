//! Remembered calls in many tables, so that threads seldom wait for one another.

use std::sync::{Arc, Mutex, MutexGuard};

use kernel::eval::memo::{Memo, Table};

const SHARDS: usize = 32;

/// Its clones share its tables.
#[derive(Clone)]
pub struct ShardedMemo(Arc<[Mutex<Table>; SHARDS]>);

impl Default for ShardedMemo {
    fn default() -> Self {
        Self(Arc::new(std::array::from_fn(|_| {
            Mutex::new(Table::one_of(SHARDS as u64))
        })))
    }
}

impl Memo for ShardedMemo {
    fn table(&self, key: u64) -> MutexGuard<'_, Table> {
        self.0[(key >> 32) as usize % SHARDS].lock().expect("no holder panics")
    }
}
