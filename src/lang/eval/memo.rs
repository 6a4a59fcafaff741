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

#[cfg(test)]
mod tests {
    use super::*;

    fn put(memo: &Memo, key: u64, memory_limit: u64) {
        memo.put(key, 0, [key.into()].into(), Remembered { value: key.into(), notes: None }, memory_limit);
    }

    #[test]
    fn members_and_digits_have_weight() {
        let values = ["7", "[1, 2]", "\"abcd\"", "18446744073709551616"].map(|text| text.parse().unwrap());
        assert_eq!(values.each_ref().map(weight), [0, 6, 4, 3]);
    }

    #[test]
    fn a_call_is_not_mistaken_for_another_with_its_key() {
        let memo = Memo::default();
        put(&memo, 5, u64::MAX);
        let found = [(0, 5), (1, 5), (0, 6)].map(|(function, n)| memo.get(5, function, &[Value::Int(n)]).is_some());
        assert_eq!(found, [true, false, false]);
    }

    /// Small keys all go to one shard, whose first allowance is about 10,000 of these calls.
    #[test]
    fn it_grows_only_while_old_calls_are_read_and_memory_allows() {
        for (reads, memory_limit, kept) in
            [(false, u64::MAX, 9_000..24_000), (true, u64::MAX, 50_000..100_001), (true, 64 << 20, 1_000..3_000)]
        {
            let memo = Memo::default();
            let has = |key: u64| memo.get(key, 0, &[key.into()]).is_some();
            for key in 0..100_000 {
                put(&memo, key, memory_limit);
                if reads {
                    has(key * 2 / 3);
                }
            }
            let count = (0..100_000).filter(|&key| has(key)).count();
            assert!(kept.contains(&count), "{count} with {reads}, {memory_limit}");
        }
    }
}
