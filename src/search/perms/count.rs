//! Counts completions, once for each state.

use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard};

use dashu_int::UBig;
use hashbrown::{DefaultHashBuilder, HashMap};

use super::threats::{Scratch, State, Threats, effort};
use crate::budget::{Halt, Meter};

const SHARDS: usize = 64;
/// What an entry takes beside its key: a slot in a table that may be growing, and the allocator's share.
const ENTRY_BYTES: u64 = 128;

#[derive(Default)]
struct Shard {
    counts: HashMap<Box<[u8]>, UBig>,
    bytes: u64,
}

/// Counts that the threads share. It is only a cache: a full shard forgets the states that are cheapest to redo.
pub struct Memo {
    shards: Vec<Mutex<Shard>>,
    hasher: DefaultHashBuilder,
    shard_bytes: u64,
}

impl Memo {
    pub fn new(bytes: u64) -> Self {
        let shards = (0..SHARDS).map(|_| Mutex::default()).collect();
        Self { shards, hasher: DefaultHashBuilder::default(), shard_bytes: bytes / SHARDS as u64 }
    }

    fn shard(&self, state: &[u8]) -> MutexGuard<'_, Shard> {
        self.shards[(self.hasher.hash_one(state) >> 32) as usize % SHARDS].lock().expect("no holder panics")
    }

    fn insert(&self, state: &[u8], count: UBig) {
        let Shard { counts, bytes } = &mut *self.shard(state);
        if counts.insert(state.into(), count).is_none() {
            *bytes += ENTRY_BYTES + state.len() as u64;
        }
        if *bytes > self.shard_bytes {
            let mut unused = 0;
            while *bytes > self.shard_bytes / 2 {
                *bytes -= counts
                    .extract_if(|state, _| state[0] <= unused)
                    .map(|(state, _)| ENTRY_BYTES + state.len() as u64)
                    .sum::<u64>();
                unused += 1;
            }
        }
    }

    pub fn completions(
        &self,
        threats: &Threats,
        state: &[u8],
        scratch: &mut Scratch,
        meter: &Meter,
    ) -> Result<UBig, Halt> {
        if let [unused] = *state {
            return Ok((1..=unused).map(UBig::from).product());
        }
        if let Some(count) = self.shard(state).counts.get(state) {
            return Ok(count.clone());
        }
        meter.tick(effort(state))?;
        let (mut count, mut next) = (UBig::ZERO, State::with_capacity(2 * state.len()));
        for rank in 0..state[0] {
            if threats.step(state, rank, scratch, &mut next) {
                count += self.completions(threats, &next, scratch, meter)?;
            }
        }
        self.insert(state, count.clone());
        Ok(count)
    }
}
