//! Examining a certificate in portions, which may be done at different times and on different machines.
//!
//! Every portion runs the claim in the same way, but of each recount it redoes only its own chunks. Whatever is met within a
//! chunk is redone whole. So if the portions have met the same recounts, together they have redone everything.

use std::sync::{Mutex, MutexGuard};

use serde::{Deserialize, Serialize};

use super::family::json;

/// The chunks whose numbers, after a shift that is the same in every portion, leave `index` modulo `of`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Portion {
    pub index: u64,
    pub of: u64,
}

impl Portion {
    pub const WHOLE: Self = Self { index: 0, of: 1 };
    /// It has no chunk, so it is only what all portions share.
    pub const NONE: Self = Self { index: 2, of: 2 };

    /// Two that together have just its chunks.
    pub fn halves(self) -> [Self; 2] {
        [self.index, self.index + self.of].map(|index| Self { index, of: 2 * self.of })
    }
}

/// What a portion has divided so far.
#[derive(Clone, Debug, Default)]
pub struct Divided {
    /// Of all the recounts' questions, names and sizes, in order.
    pub hash: [u8; 32],
    pub chunks: u64,
    /// Those of them that are its own.
    pub own_chunks: u64,
    /// The questions that are being examined, outermost first.
    subjects: Vec<String>,
    /// The recounts that are under way.
    depth: usize,
}

#[derive(Debug)]
pub struct Divider {
    portion: Portion,
    divided: Mutex<Divided>,
}

/// The chunks of a recount that are to be redone: `first`, `first + stride` and so on. The recount is under way until this is dropped.
pub struct Own<'d> {
    divider: &'d Divider,
    first: u64,
    stride: u64,
    pub count: u64,
}

impl Divider {
    pub fn new(portion: Portion) -> Self {
        Self {
            portion,
            divided: Mutex::default(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Divided> {
        self.divided.lock().expect("no holder panics")
    }

    pub fn divided(&self) -> Divided {
        self.lock().clone()
    }

    /// Whether nothing that is met now is left to other portions.
    pub fn is_whole(&self) -> bool {
        self.portion == Portion::WHOLE || self.lock().depth > 0
    }

    /// Does some work whose recounts are all about one question.
    pub fn about<T>(&self, question: &impl Serialize, work: impl FnOnce() -> T) -> T {
        if self.is_whole() {
            return work();
        }
        self.lock().subjects.push(json(question));
        let outcome = work();
        self.lock().subjects.pop();
        outcome
    }

    /// `name` must tell all that decides what each chunk is, given the question.
    pub fn own(&self, name: &str, chunks: u64) -> Own<'_> {
        let Portion { index, of } = if self.is_whole() { Portion::WHOLE } else { self.portion };
        let divided = &mut *self.lock();
        divided.depth += 1;
        if of > 1 {
            let recount = json(&(&divided.subjects, name, chunks));
            divided.hash = blake3::keyed_hash(&divided.hash, recount.as_bytes()).into();
            divided.chunks = divided.chunks.saturating_add(chunks);
        }
        // Without a shift, the first chunks of all recounts would fall to one portion.
        let shift = divided.hash[..4]
            .iter()
            .fold(0, |shift, &byte| shift << 8 | u64::from(byte));
        let first = (index + shift) % of;
        let count = if index < of {
            chunks.saturating_sub(first).div_ceil(of)
        } else {
            0
        };
        if of > 1 {
            divided.own_chunks = divided.own_chunks.saturating_add(count);
        }
        Own {
            divider: self,
            first,
            stride: of,
            count,
        }
    }

    /// For a recount that cannot be divided: `None` if it falls to another portion.
    pub fn undivided(&self, name: &str) -> Option<Own<'_>> {
        Some(self.own(name, 1)).filter(|own| own.count == 1)
    }
}

impl Own<'_> {
    /// In a fresh random order.
    pub fn chunks(&self) -> impl Iterator<Item = u64> {
        shuffled(self.count).map(|place| self.first + place * self.stride)
    }
}

impl Drop for Own<'_> {
    fn drop(&mut self) {
        self.divider.lock().depth -= 1;
    }
}

/// All of `0..count`, from a fresh random start by a fresh random stride.
pub fn shuffled(count: u64) -> impl Iterator<Item = u64> {
    let draw = || u128::from(fastrand::u64(1..=count.max(1)));
    let coprime = |stride: &u128| dashu_base::Gcd::gcd(*stride, u128::from(count)) == 1;
    let start = draw();
    let stride = std::iter::repeat_with(draw).find(coprime).unwrap_or(1);
    (0..count).map(move |i| ((start + u128::from(i) * stride) % u128::from(count)) as u64)
}
