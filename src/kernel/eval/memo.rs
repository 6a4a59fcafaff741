//! Remembered calls. Forgetting one costs time and never changes a value.
//!
//! A call that is remembered asks the oracle nothing, so two oracles must not share a [`super::Context`].

use std::sync::{Arc, Mutex, MutexGuard};

use foldhash::HashMap;

use crate::value::{Notes, Value, number};

/// The bytes that the young generation may take until it shows that it needs more.
const FIRST_ALLOWANCE: u64 = 64 << 20;

/// Where calls are remembered, for all the threads that evaluate one program.
pub trait Memo: Send + Sync {
    /// The table for the calls with this hash.
    fn table(&self, key: u64) -> MutexGuard<'_, Table>;
}

pub struct OneTable(Mutex<Table>);

impl Default for OneTable {
    fn default() -> Self {
        Self(Mutex::new(Table::one_of(1)))
    }
}

impl Memo for OneTable {
    fn table(&self, _: u64) -> MutexGuard<'_, Table> {
        self.0.lock().expect("no holder panics")
    }
}

#[derive(Clone)]
pub struct Remembered {
    pub value: Value,
    pub notes: Option<Arc<Notes>>,
}

struct Entry {
    function: usize,
    arguments: Arguments,
    result: Remembered,
}

pub enum Arguments {
    One(Value),
    Any(Box<[Value]>),
}

impl From<&[Value]> for Arguments {
    fn from(values: &[Value]) -> Self {
        match values {
            [only] => Self::One(only.clone()),
            _ => Self::Any(values.into()),
        }
    }
}

impl Arguments {
    fn values(&self) -> &[Value] {
        match self {
            Self::One(only) => std::slice::from_ref(only),
            Self::Any(values) => values,
        }
    }
}

/// Two generations: when the young one is full the old one goes, unless it is still being read.
pub struct Table {
    young: HashMap<u64, Entry>,
    old: HashMap<u64, Entry>,
    bytes: u64,
    allowance: u64,
    /// Reads of the old generation since the young one was last full.
    revived: usize,
    /// How many tables share the memory.
    sharers: u64,
}

/// Roughly the machine words in a value, counting no deeper than its members.
pub fn weight(value: &Value) -> u64 {
    match value {
        Value::Str(letters) => letters.len() as u64,
        Value::Structure(structure) => structure.parts.iter().map(|part| 3 + weight(part)).sum(),
        _ => 3 * value.items().len() as u64 + number::words(value),
    }
}

impl Table {
    pub fn one_of(sharers: u64) -> Self {
        Self {
            young: HashMap::default(),
            old: HashMap::default(),
            bytes: 0,
            allowance: FIRST_ALLOWANCE / sharers,
            revived: 0,
            sharers,
        }
    }

    pub fn get(&mut self, key: u64, function: usize, arguments: &[Value]) -> Option<Remembered> {
        let entry = self
            .young
            .get(&key)
            .or_else(|| self.old.get(&key).inspect(|_| self.revived += 1))?;
        (entry.function == function && entry.arguments.values() == arguments).then(|| entry.result.clone())
    }

    pub fn put(&mut self, key: u64, function: usize, arguments: Arguments, result: Remembered, memory_limit: u64) {
        let words = arguments
            .values()
            .iter()
            .map(|argument| 3 + weight(argument))
            .sum::<u64>()
            + weight(&result.value);
        self.bytes += 160 + 8 * words;
        self.young.insert(
            key,
            Entry {
                function,
                arguments,
                result,
            },
        );
        let ceiling = memory_limit / 8 / self.sharers;
        if self.bytes <= ceiling.min(self.allowance) {
            return;
        }
        if self.revived > self.young.len() / 256 && self.bytes < ceiling / 2 {
            self.allowance *= 2;
        } else {
            self.old = std::mem::take(&mut self.young);
            self.bytes = 0;
        }
        self.revived = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(memo: &mut Table, key: u64, memory_limit: u64) {
        memo.put(
            key,
            0,
            Arguments::One(key.into()),
            Remembered {
                value: key.into(),
                notes: None,
            },
            memory_limit,
        );
    }

    #[test]
    fn members_and_digits_have_weight() {
        let values = ["7", "[1, 2]", "\"abcd\"", "18446744073709551616"].map(|text| text.parse().unwrap());
        assert_eq!(values.each_ref().map(weight), [0, 6, 4, 3]);
    }

    #[test]
    fn a_call_is_not_mistaken_for_another_with_its_key() {
        let mut memo = Table::one_of(32);
        put(&mut memo, 5, u64::MAX);
        let found = [(0, 5), (1, 5), (0, 6)].map(|(function, n)| memo.get(5, function, &[Value::Int(n)]).is_some());
        assert_eq!(found, [true, false, false]);
    }

    /// The first allowance of one table in 32 is about 10,000 of these calls.
    #[test]
    fn it_grows_only_while_old_calls_are_read_and_memory_allows() {
        for (reads, memory_limit, kept) in [
            (false, u64::MAX, 9_000..24_000),
            (true, u64::MAX, 50_000..100_001),
            (true, 64 << 20, 1_000..3_000),
        ] {
            let mut memo = Table::one_of(32);
            let has = |memo: &mut Table, key: u64| memo.get(key, 0, &[key.into()]).is_some();
            for key in 0..100_000 {
                put(&mut memo, key, memory_limit);
                if reads {
                    has(&mut memo, key * 2 / 3);
                }
            }
            let count = (0..100_000).filter(|&key| has(&mut memo, key)).count();
            assert!(kept.contains(&count), "{count} with {reads}, {memory_limit}");
        }
    }
}
