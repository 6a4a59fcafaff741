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

fn set(machine: &mut Machine, ascending: Row) -> Option<i64> {
    machine.list(|_, members| {
        members.extend(ascending.runs().map(|run| run[0]));
        Some(())
    })
}
