//! Permutation patterns, and their occurrences.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::budget::{Halt, Meter};
use crate::source::brief;
use crate::value::{Tag, Value, is_permutation};

/// The longest pattern, and the longest permutation that `avoiders` builds.
pub const MAX_LENGTH: usize = 64;

/// Its parts are the list of the letters, and the list of the places that are glued. A plain list stands for a pattern with none.
pub static PATTERN: Tag = Tag { name: "pattern", spell };

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Written", into = "Written")]
pub struct Pattern {
    /// A permutation of `1..=k`.
    pub letters: Vec<u8>,
    /// The places, counting from 0, whose entry must come straight after the one before. They ascend, and 0 is never one.
    pub glued: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Written {
    Classical(Vec<u8>),
    Vincular { letters: Vec<u8>, glued: Vec<u8> },
}

impl From<Written> for Pattern {
    fn from(written: Written) -> Self {
        match written {
            Written::Classical(letters) => letters.into(),
            Written::Vincular { letters, glued } => Self { letters, glued },
        }
    }
}

impl From<Pattern> for Written {
    fn from(Pattern { letters, glued }: Pattern) -> Self {
        if glued.is_empty() {
            Self::Classical(letters)
        } else {
            Self::Vincular { letters, glued }
        }
    }
}

impl From<Vec<u8>> for Pattern {
    fn from(letters: Vec<u8>) -> Self {
        Self {
            letters,
            glued: Vec::new(),
        }
    }
}

impl From<Pattern> for Value {
    fn from(pattern: Pattern) -> Self {
        PATTERN.with_parts([Value::list(pattern.letters), Value::list(pattern.glued)])
    }
}

fn small(list: &Value) -> Vec<u8> {
    list.items()
        .iter()
        .filter_map(Value::as_i64)
        .map(|term| term as u8)
        .collect()
}

fn spell(parts: &[Value], f: &mut Formatter) -> fmt::Result {
    match Pattern::from_parts(parts) {
        classical if classical.glued.is_empty() => write!(f, "vincular({classical})"),
        pattern => pattern.fmt(f),
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.glued.is_empty() {
            return write!(f, "{:?}", self.letters);
        }
        if self.glued.len() + 1 == self.letters.len() {
            return write!(f, "consecutive({:?})", self.letters);
        }
        f.write_str("vincular(\"")?;
        for (place, letter) in self.letters.iter().enumerate() {
            write!(
                f,
                "{}{letter}",
                if place == 0 || self.is_glued(place) { "" } else { "-" }
            )?;
        }
        f.write_str("\")")
    }
}

impl Pattern {
    /// From a pattern or a list of numbers.
    pub fn of(value: &Value) -> Result<Self, String> {
        let letters = value.items();
        match PATTERN.parts_of(value) {
            Some(parts) => Ok(Self::from_parts(parts)),
            None if !matches!(value, Value::List(_)) => Err(format!("{} is not written out as a list", brief(value))),
            None if letters.len() > MAX_LENGTH => Err(format!("a pattern has at most {MAX_LENGTH} terms")),
            None if is_permutation(letters) => Ok(small(value).into()),
            None => Err(format!("{} is not a permutation of 1..{}", brief(value), letters.len())),
        }
    }

    fn from_parts(parts: &[Value]) -> Self {
        Self {
            letters: small(&parts[0]),
            glued: small(&parts[1]),
        }
    }

    /// From digits and dashes, as in "1-23-4".
    pub fn dashed(text: &str) -> Result<Self, String> {
        let refusal = || {
            format!(
                "a pattern is written with the digits from 1 on and single dashes, like \"1-23-4\", not \"{}\"",
                brief(&text)
            )
        };
        let mut letters = Vec::new();
        let mut glued = Vec::new();
        for block in text.split('-') {
            if block.is_empty() {
                return Err(refusal());
            }
            for (place, digit) in block.chars().enumerate() {
                glued.extend((place > 0).then_some(letters.len() as u8));
                letters.push(digit.to_digit(10).ok_or_else(refusal)?);
            }
        }
        Ok(Self {
            glued,
            ..Self::of(&Value::list(letters)).map_err(|_| refusal())?
        })
    }

    pub fn is_glued(&self, place: usize) -> bool {
        self.glued.contains(&(place as u8))
    }

    /// The subsequences of `start` that are in the strict order of the pattern, and those that lack only a last entry which may be anywhere and is
    /// among `later`. So it is at most the number in any list that begins with `start`, and has all those entries after it. It may stop at `enough`.
    pub fn occurrences<T: Ord>(&self, start: &[T], later: &[T], enough: u64, meter: &Meter) -> Result<u64, Halt> {
        Matcher {
            pattern: self,
            start,
            later,
            enough,
            meter,
            matched: Vec::with_capacity(self.letters.len()),
        }
        .completions(0)
    }
}

struct Matcher<'m, T> {
    pattern: &'m Pattern,
    start: &'m [T],
    later: &'m [T],
    enough: u64,
    meter: &'m Meter,
    /// The entries for the first letters.
    matched: Vec<&'m T>,
}

impl<T: Ord> Matcher<'_, T> {
    /// With entries from this place on.
    fn completions(&mut self, from: usize) -> Result<u64, Halt> {
        let letters = &self.pattern.letters;
        let next = self.matched.len();
        let Some(after_next) = letters.len().checked_sub(next + 1) else {
            return Ok(1);
        };
        let fits = |matched: &[&T], entry: &T| {
            matched
                .iter()
                .zip(letters)
                .all(|(&earlier, letter)| earlier.cmp(entry) == letter.cmp(&letters[next]))
        };
        // The letters after this one need room.
        let mut end = self
            .start
            .len()
            .saturating_sub(after_next.saturating_sub(self.later.len().min(1)));
        let mut count = 0;
        if self.pattern.is_glued(next) {
            end = end.min(from + 1);
        } else if after_next == 0 {
            count += self.later.iter().filter(|entry| fits(&self.matched, entry)).count() as u64;
        }
        self.meter
            .tick(1 + (end.saturating_sub(from) + self.later.len()) as u64 / 2)?;
        for place in from..end {
            if count >= self.enough {
                break;
            }
            if fits(&self.matched, &self.start[place]) {
                self.matched.push(&self.start[place]);
                count += self.completions(place + 1)?;
                self.matched.pop();
            }
        }
        Ok(count)
    }
}
