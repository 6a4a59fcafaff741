//! The keys of remembered calls: the function, and then its arguments with each block after its length.

use std::hash::BuildHasher;

use foldhash::HashMap;

use super::held::{Held, is_scalar};

/// The words of an entry in the table of calls: its result and then its key.
pub const CALL_WORDS: usize = 16;
const SHORT: usize = CALL_WORDS - 1;
/// The most words in one key, and in all the long keys of a thread.
const MAX_LONG: usize = 512;
const MAX_KEPT: usize = 1 << 21;

pub enum Key {
    /// With zeros after it.
    Short([i64; SHORT]),
    Long(Vec<i64>),
}

impl Key {
    /// `None` if the arguments are too long.
    pub fn new<'w>(function: usize, arguments: impl Iterator<Item = Held<'w>>) -> Option<Self> {
        let mut key = Self::Short([0; SHORT]);
        let mut length = 0;
        key.push(&mut length, function as i64 + 1)?;
        for argument in arguments {
            key.append(&mut length, argument)?;
        }
        Some(key)
    }

    fn append(&mut self, length: &mut usize, value: Held) -> Option<()> {
        if is_scalar(value.ty()) {
            return self.push(length, value.word());
        }
        let row = value.row();
        let members = Some(row.words().len()).filter(|&members| members < MAX_LONG)?;
        self.push(length, members as i64)?;
        row.members().try_for_each(|member| self.append(length, member))
    }

    fn push(&mut self, length: &mut usize, word: i64) -> Option<()> {
        match self {
            Self::Short(words) if *length < SHORT => words[*length] = word,
            Self::Short(words) => {
                let mut longer = Vec::with_capacity(4 * SHORT);
                longer.extend(words.iter().chain([&word]));
                *self = Self::Long(longer);
            }
            Self::Long(words) => words.push(word),
        }
        *length += 1;
        (*length <= MAX_LONG).then_some(())
    }
}

pub fn hash(words: &[i64]) -> u64 {
    foldhash::quality::FixedState::default().hash_one(words)
}

/// They are all forgotten when they take too much room.
#[derive(Default)]
pub struct LongCalls {
    results: HashMap<Box<[i64]>, i64>,
    words: usize,
}

impl LongCalls {
    pub fn get(&self, key: &[i64]) -> Option<i64> {
        self.results.get(key).copied()
    }

    pub fn put(&mut self, key: &[i64], result: i64) {
        if self.words > MAX_KEPT {
            *self = Self::default();
        }
        // The allocator and the table take some too.
        self.words += key.len() + 6;
        self.results.insert(key.into(), result);
    }
}
