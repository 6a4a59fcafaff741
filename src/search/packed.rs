//! States packed into the bits that their declared types need.
//!
//! The first field takes the highest bits of the first word, so that keys are ordered as their states are, unless a
//! field is a set.

use std::sync::Arc;

use kernel::eval::{Bounds, WrittenSystem};
use kernel::value::{State, Value};

/// The sizes of key, in words, that the search is built for.
const KEY_WORDS: [usize; 4] = [1, 2, 4, 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub word: usize,
    pub shift: u32,
    pub bits: u32,
}

impl Slot {
    pub fn mask(&self) -> u64 {
        u64::MAX.unbounded_shr(64 - self.bits)
    }

    pub fn read(&self, key: &[u64]) -> u64 {
        key[self.word] >> self.shift & self.mask()
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Held as its distance from the low bound.
    Integer(Slot, i64, i64),
    Bool(Slot),
    /// A bit for each member of a universe.
    Set(Slot, Value),
    List(Vec<Part>),
    Perm(Vec<Part>),
    Tuple(Vec<Part>),
}

/// One factor of a state's rank among all that its types allow.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Digit {
    Plain(Slot, u64),
    Order(Vec<Slot>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct KeyLayout {
    pub system: usize,
    /// The start state of the system.
    pub like: Arc<State>,
    pub fields: Vec<Part>,
    pub words: usize,
    pub bits: usize,
    digits: Vec<Digit>,
    pub has_sets: bool,
}

/// Every value of a type, ascending, if they are few enough for a word's bits.
fn universe(bounds: &Bounds) -> Option<Vec<Value>> {
    let product = |parts: Vec<&Bounds>| {
        parts.into_iter().try_fold(vec![Vec::new()], |rows, part| {
            let values = universe(part).filter(|values| rows.len() * values.len() <= 64)?;
            Some(
                rows.iter()
                    .flat_map(|row: &Vec<Value>| {
                        values
                            .iter()
                            .map(|value| [&row[..], std::slice::from_ref(value)].concat())
                    })
                    .collect(),
            )
        })
    };
    match bounds {
        Bounds::Range(Value::Int(low), Value::Int(high)) if high.saturating_sub(*low) < 64 => {
            Some((*low..=*high).map(Value::Int).collect())
        }
        Bounds::Bool => Some(vec![false.into(), true.into()]),
        Bounds::Tuple(parts) => Some(product(parts.iter().collect())?.into_iter().map(Value::tuple).collect()),
        Bounds::Array(item, length @ ..=64) => {
            Some(product(vec![item; *length])?.into_iter().map(Value::list).collect())
        }
        _ => None,
    }
}

impl KeyLayout {
    pub fn new(state: &State) -> Result<Self, String> {
        let Some(&WrittenSystem {
            index: system,
            ref bounds,
            ref start,
        }) = state.space_as()
        else {
            return Err("its moves are not written in the language".into());
        };
        let like = Arc::new(state.with_fields(start.clone()));
        let mut layout = Self {
            system,
            like,
            fields: Vec::new(),
            words: 0,
            bits: 0,
            digits: Vec::new(),
            has_sets: false,
        };
        layout.fields = bounds
            .iter()
            .map(|bounds| layout.part(bounds))
            .collect::<Result<_, _>>()?;
        layout.words = KEY_WORDS
            .into_iter()
            .find(|words| 64 * words >= layout.bits)
            .unwrap_or_default();
        Ok(layout)
    }

    /// The next free bits, for values up to `most`. No slot straddles two words.
    fn slot(&mut self, most: u64) -> Result<Slot, String> {
        let bits = 64 - most.leading_zeros();
        if self.bits % 64 + bits as usize > 64 {
            self.bits = self.bits.next_multiple_of(64);
        }
        let slot = if bits == 0 {
            Slot {
                word: 0,
                shift: 0,
                bits,
            }
        } else {
            Slot {
                word: self.bits / 64,
                shift: 64 - (self.bits % 64) as u32 - bits,
                bits,
            }
        };
        self.bits += bits as usize;
        self.digits.push(Digit::Plain(slot, most.saturating_add(1)));
        if self.bits > 64 * KEY_WORDS[3] || self.digits.len() > 4096 {
            Err(format!("a state needs more than {} bits", 64 * KEY_WORDS[3]))
        } else {
            Ok(slot)
        }
    }

    fn part(&mut self, bounds: &Bounds) -> Result<Part, String> {
        Ok(match bounds {
            Bounds::Range(Value::Int(low), Value::Int(high)) if low <= high => {
                Part::Integer(self.slot(high.abs_diff(*low))?, *low, *high)
            }
            Bounds::Int => Part::Integer(self.slot(u64::MAX)?, i64::MIN, i64::MAX),
            Bounds::Bool => Part::Bool(self.slot(1)?),
            Bounds::Array(item, length) => Part::List((0..*length).map(|_| self.part(item)).collect::<Result<_, _>>()?),
            Bounds::Tuple(parts) => Part::Tuple(parts.iter().map(|part| self.part(part)).collect::<Result<_, _>>()?),
            &Bounds::Perm(n @ ..63) => {
                let slots = (0..n).map(|_| self.slot(n as u64 - 1)).collect::<Result<Vec<_>, _>>()?;
                self.digits
                    .splice(self.digits.len() - n.., [Digit::Order(slots.clone())]);
                Part::Perm(slots.into_iter().map(|slot| Part::Integer(slot, 1, n as i64)).collect())
            }
            Bounds::Set(item) if let Some(universe) = universe(item) => {
                self.has_sets = true;
                Part::Set(
                    self.slot(u64::MAX.unbounded_shr(64 - universe.len() as u32))?,
                    Value::set(universe),
                )
            }
            other => return Err(format!("the type {other} has too many values to pack")),
        })
    }

    /// `None` if an `int` has outgrown a word.
    pub fn pack<const W: usize>(&self, state: &State) -> Option<[u64; W]> {
        fn write(part: &Part, value: &Value, key: &mut [u64]) -> Option<()> {
            let (slot, bits) = match part {
                Part::Integer(slot, low, _) => (slot, value.as_i64()?.abs_diff(*low)),
                Part::Bool(slot) => (slot, value.is_true().into()),
                Part::Set(slot, universe) => (
                    slot,
                    value.items().iter().try_fold(0, |mask, member| {
                        Some(mask | 1 << universe.items().binary_search(member).ok()?)
                    })?,
                ),
                Part::List(parts) | Part::Perm(parts) | Part::Tuple(parts) => {
                    return parts
                        .iter()
                        .zip(value.items())
                        .try_for_each(|(part, item)| write(part, item, key));
                }
            };
            key[slot.word] |= bits << slot.shift;
            Some(())
        }
        let mut key = [0; W];
        self.fields
            .iter()
            .zip(&state.fields)
            .try_for_each(|(part, field)| write(part, field, &mut key))
            .map(|()| key)
    }

    pub fn unpack(&self, key: &[u64]) -> State {
        fn read(part: &Part, key: &[u64]) -> Value {
            match part {
                Part::Integer(slot, low, _) => Value::Int(low.wrapping_add_unsigned(slot.read(key))),
                Part::Bool(slot) => Value::Bool(slot.read(key) == 1),
                Part::Set(slot, universe) => Value::Set(
                    universe
                        .items()
                        .iter()
                        .enumerate()
                        .filter(|(i, _)| slot.read(key) >> i & 1 == 1)
                        .map(|(_, member)| member.clone())
                        .collect(),
                ),
                Part::List(parts) | Part::Perm(parts) => Value::list(parts.iter().map(|part| read(part, key))),
                Part::Tuple(parts) => Value::tuple(parts.iter().map(|part| read(part, key))),
            }
        }
        self.like
            .with_fields(self.fields.iter().map(|part| read(part, key)).collect())
    }

    /// Whether these words are some state's.
    pub fn is_key(&self, key: &[u64]) -> bool {
        self.digits.iter().all(|digit| match digit {
            Digit::Plain(slot, radix) => slot.read(key) < *radix || *radix == u64::MAX,
            Digit::Order(slots) => {
                slots.iter().fold(0, |met, slot| met | 1u64 << slot.read(key)) == (1 << slots.len()) - 1
            }
        })
    }

    /// How many states the declared types allow.
    pub fn declared_states(&self) -> f64 {
        let values = |digit: &Digit| match digit {
            Digit::Plain(_, radix) => *radix as f64,
            Digit::Order(slots) => (1..=slots.len()).map(|n| n as f64).product(),
        };
        self.digits.iter().map(values).product()
    }

    /// A way to number the states from 0 within `limit`, and the number after the last.
    pub fn ranking(&self, limit: u64) -> Option<(Ranking, u64)> {
        if (1..=limit.ilog2() as usize).contains(&self.bits) {
            return Some((Ranking::Bits(64 - self.bits as u32), 1 << self.bits));
        }
        (self.declared_states() <= limit as f64).then(|| (Ranking::Digits, self.declared_states() as u64))
    }

    #[inline(always)]
    pub fn rank<const W: usize>(&self, ranking: Ranking, key: &[u64; W]) -> usize {
        let Ranking::Bits(shift) = ranking else {
            let mut rank = 0;
            for digit in &self.digits {
                match digit {
                    Digit::Plain(slot, radix) => rank = rank * radix + slot.read(key),
                    Digit::Order(slots) => {
                        // The last term follows from the others.
                        let mut unused = u64::MAX;
                        let mut radix = slots.len() as u64;
                        let mask = slots.first().map_or(0, Slot::mask);
                        for slot in &slots[..slots.len().saturating_sub(1)] {
                            let bit = 1u64.wrapping_shl((key[slot.word % W].wrapping_shr(slot.shift) & mask) as u32);
                            rank = rank * radix + u64::from((unused & (bit - 1)).count_ones());
                            unused ^= bit;
                            radix -= 1;
                        }
                    }
                }
            }
            return rank as usize;
        };
        (key[0] >> shift) as usize
    }
}

#[derive(Clone, Copy)]
pub enum Ranking {
    /// The key's own bits, shifted down by so many.
    Bits(u32),
    /// Mixed radix, with a permutation by its Lehmer code.
    Digits,
}
