//! The built-ins on lists and sets of any type, for compiled code.

use std::mem::take;

use super::heap::Heap;
use super::held::Row;
use super::machine::Machine;
use super::service::Operation;
use crate::twins::QUADRATIC_LIMIT;

impl Operation {
    /// The result's word. There is a second row just when the operation takes two.
    pub fn apply(self, machine: &mut Machine, first: Row, second: Option<Row>) -> Option<i64> {
        let mut room = take(&mut machine.memory.sorting);
        let word = self.apply_in(machine, first, second, &mut room);
        machine.memory.sorting = room;
        word
    }

    fn apply_in(self, machine: &mut Machine, first: Row, second: Option<Row>, room: &mut Vec<i64>) -> Option<i64> {
        if let Self::Set | Self::Distinct = self
            && let Some(set) = first.numbers().and_then(SmallSet::new)
        {
            return match self {
                Self::Distinct => Some((set.size() == first.words().len()).into()),
                _ => machine.list(|_, members| {
                    set.write(members);
                    Some(())
                }),
            };
        }
        match self {
            Self::List => machine.block(first.words()),
            Self::Reverse => machine.list(|_, members| {
                members.extend(first.words().iter().rev());
                Some(())
            }),
            Self::Sort => machine.block(first.sorted(None, room).words()),
            Self::Set | Self::Union => set(machine, first.sorted(second, room)),
            Self::Distinct => Some(first.sorted(None, room).runs().all(|run| run.len() == 1).into()),
            Self::Tally => machine.list(|machine, pairs| {
                for run in first.sorted(None, room).runs() {
                    pairs.push(machine.block(&[run[0], run.len() as i64])?);
                }
                Some(())
            }),
            Self::Intersection | Self::Difference | Self::IsSubset if first.words().len() > QUADRATIC_LIMIT => None,
            Self::IsSubset => {
                let second = second?;
                Some(first.members().all(|member| second.holds(member)).into())
            }
            Self::Intersection | Self::Difference => {
                let second = second?;
                let mut kept = Vec::new();
                let kept = first.filtered(|member| second.holds(member) == (self == Self::Intersection), &mut kept);
                set(machine, kept.sorted(None, room))
            }
        }
    }
}

/// Numbers that lie close together, as bits.
struct SmallSet {
    least: i64,
    words: [u64; 8],
}

impl SmallSet {
    fn new(numbers: &[i64]) -> Option<Self> {
        let mut set = Self {
            least: *numbers.iter().min()?,
            words: [0; 8],
        };
        for number in numbers {
            let place = number.abs_diff(set.least);
            *set.words.get_mut(usize::try_from(place / 64).ok()?)? |= 1 << (place % 64);
        }
        Some(set)
    }

    fn size(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    fn write(&self, members: &mut Vec<i64>) {
        for (mut word, first) in self.words.into_iter().zip((0..).step_by(64)) {
            while word != 0 {
                members.push(self.least + (first + i64::from(word.trailing_zeros())));
                word &= word - 1;
            }
        }
    }
}

fn set(machine: &mut Machine, ascending: Row) -> Option<i64> {
    machine.list(|_, members| {
        members.extend(ascending.runs().map(|run| run[0]));
        Some(())
    })
}
