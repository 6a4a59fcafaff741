//! Counts completions, once for each state.

use std::hash::BuildHasher;
use std::io::{self, Read, Write};
use std::sync::{Mutex, MutexGuard};

use dashu_int::UBig;
use hashbrown::{DefaultHashBuilder, HashMap};
use kernel::budget::{Halt, Meter};

use super::threats::{Scratch, State, Threats, effort};
use crate::job::{Job, read_count, read_list, write_count, write_list};

const FORMAT: u32 = 1;
const SHARDS: usize = 64;
/// What an entry takes beside its key: a slot in a table that may be growing, and the allocator's share.
const ENTRY_BYTES: u64 = 128;

#[derive(Default)]
struct Shard {
    counts: HashMap<Box<[u8]>, UBig>,
    bytes: u64,
}

/// Counts that the threads share. It is only a cache: a full shard forgets the states that are cheapest to redo.
/// It is saved beside the chunks, because the first of them does much of the work for all.
pub struct Memo {
    shards: Vec<Mutex<Shard>>,
    hasher: DefaultHashBuilder,
    shard_bytes: u64,
}

impl Memo {
    pub fn new(bytes: u64) -> Self {
        let shards = (0..SHARDS).map(|_| Mutex::default()).collect();
        Self {
            shards,
            hasher: DefaultHashBuilder::default(),
            shard_bytes: bytes / SHARDS as u64,
        }
    }

    pub fn restore(job: &Job) -> Result<Self, Halt> {
        let new = || Self::new(job.budget.memory_left() / 2);
        Ok(job
            .restore_format(FORMAT, |input| new().read(input))?
            .unwrap_or_else(new))
    }

    fn read(self, input: &mut dyn Read) -> io::Result<Self> {
        while let state @ [_, ..] = &read_list::<u8>(input)?[..] {
            self.insert(state, read_count(input)?);
        }
        Ok(self)
    }

    /// Each state and its count, and then an empty state. Other threads may work meanwhile, as every count is final.
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for shard in &self.shards {
            let counts = &shard.lock().expect("no holder panics").counts;
            counts
                .iter()
                .try_for_each(|(state, count)| write_list(out, state).and_then(|()| write_count(out, count)))?;
        }
        write_list::<u8>(out, &[])
    }

    pub fn checkpoint(&self, job: &Job, halt: Option<&Halt>) -> Result<(), Halt> {
        let bytes = || {
            self.shards
                .iter()
                .map(|shard| shard.lock().expect("no holder panics").bytes)
                .sum()
        };
        job.checkpoint(halt, bytes, FORMAT, |out| self.write(out))
    }

    fn shard(&self, state: &[u8]) -> MutexGuard<'_, Shard> {
        self.shards[(self.hasher.hash_one(state) >> 32) as usize % SHARDS]
            .lock()
            .expect("no holder panics")
    }

    /// Returns the size of the state's shard.
    fn insert(&self, state: &[u8], count: UBig) -> usize {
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
                unused = unused.saturating_add(1);
            }
        }
        counts.len()
    }

    pub fn completions(
        &self,
        threats: &Threats,
        state: &[u8],
        scratch: &mut Scratch,
        meter: &Meter,
        job: &Job,
    ) -> Result<UBig, Halt> {
        if let [unused] = *state {
            return Ok((1..=unused).map(UBig::from).product());
        }
        if let Some(count) = self.shard(state).counts.get(state) {
            return Ok(count.clone());
        }
        meter.tick(effort(state))?;
        let mut count = UBig::ZERO;
        let mut next = State::with_capacity(2 * state.len());
        for rank in 0..state[0] {
            if threats.step(state, rank, scratch, &mut next) {
                debug_assert_eq!(next[0] + 1, state[0], "an entry uses up one value");
                count += self.completions(threats, &next, scratch, meter, job)?;
            }
        }
        if self.insert(state, count.clone()).is_multiple_of(64) {
            self.checkpoint(job, None)?;
        }
        Ok(count)
    }
}
