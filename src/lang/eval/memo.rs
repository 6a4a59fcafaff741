//! Remembered calls, shared by all threads. Forgetting one costs time and never changes a result.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard};

use foldhash::HashMap;
use foldhash::quality::RandomState;

use super::Notes;
use crate::value::{Value, number};

const SHARDS: usize = 32;
const FIRST_ALLOWANCE: u64 = 2 << 20;

#[derive(Clone)]
pub struct Remembered {
    pub value: Value,
    pub notes: Option<Arc<Notes>>,
}

struct Entry {
    function: usize,
    arguments: Box<[Value]>,
    result: Remembered,
}

/// Two generations: when the young one is full the old one goes, unless it is still being read.
#[derive(Default)]
struct Shard {
    young: HashMap<u64, Entry>,
    old: HashMap<u64, Entry>,
    bytes: u64,
    doublings: u32,
    revived: usize,
}

#[derive(Default)]
pub struct Memo {
    hasher: RandomState,
    shards: [Mutex<Shard>; SHARDS],
}

/// Roughly the machine words in a value, counting no deeper than its members.
pub fn weight(value: &Value) -> u64 {
    match value {
        Value::Str(letters) => letters.len() as u64,
        _ => 3 * value.items().len() as u64 + number::words(value),
    }
}

impl Memo {
    pub fn key(&self, function: usize, arguments: &[Value]) -> u64 {
        self.hasher.hash_one((function, arguments))
    }

    fn shard(&self, key: u64) -> MutexGuard<'_, Shard> {
        self.shards[(key >> 32) as usize % SHARDS].lock().expect("no holder panics")
    }

    pub fn get(&self, key: u64, function: usize, arguments: &[Value]) -> Option<Remembered> {
        let shard = &mut *self.shard(key);
        let entry = shard.young.get(&key).or_else(|| shard.old.get(&key).inspect(|_| shard.revived += 1))?;
        (entry.function == function && *entry.arguments == *arguments).then(|| entry.result.clone())
    }

    pub fn put(&self, key: u64, function: usize, arguments: Box<[Value]>, result: Remembered, memory_limit: u64) {
        let shard = &mut *self.shard(key);
        shard.bytes +=
            160 + 8 * (arguments.iter().map(|argument| 3 + weight(argument)).sum::<u64>() + weight(&result.value));
        shard.young.insert(key, Entry { function, arguments, result });
        let ceiling = memory_limit / 8 / SHARDS as u64;
        if shard.bytes > ceiling.min(FIRST_ALLOWANCE << shard.doublings) {
            if shard.revived > shard.young.len() / 256 && shard.bytes < ceiling / 2 {
                shard.doublings += 1;
            } else {
                (shard.old, shard.bytes) = (std::mem::take(&mut shard.young), 0);
            }
            shard.revived = 0;
        }
    }
}
