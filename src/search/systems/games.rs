//! The values of a game's positions, by depth-first search of packed states. It visits every reachable position, so
//! that any cycle is found.

use hashbrown::HashTable;

use super::layout::{Layout, Ranking};
use super::visited::hash;
use super::{Packed, Trouble};
use crate::budget::Budget;
use crate::lang::eval::Evaluator;
use crate::lang::graph::GameValue;
use crate::value::State;

/// The most ranks that get an entry each. Only the pages touched become resident.
const DENSE_LIMIT: u64 = 1 << 27;

/// An entry is one of these, or else `VALUED` plus twice the Grundy value plus 1 for a misère win.
const UNSEEN: u32 = 0;
const ON_THE_LINE: u32 = 1;
const VALUED: u32 = 2;

fn value(entry: u32) -> Option<GameValue> {
    entry.checked_sub(VALUED).map(|entry| GameValue { grundy: entry / 2, wins_misere: entry % 2 == 1 })
}

pub trait Valuing: Send + Sync {
    fn known(&self, position: &State) -> Option<GameValue>;
    /// After trouble the table is not to be used again.
    fn solve(&mut self, evaluator: &mut Evaluator, position: &State) -> Result<GameValue, Trouble>;
}

enum Table<const W: usize> {
    Dense(Vec<u32>, Ranking),
    Hashed(HashTable<([u64; W], u32)>),
}

impl<const W: usize> Table<W> {
    #[inline]
    fn get(&self, layout: &Layout, key: &[u64; W]) -> u32 {
        match self {
            Self::Dense(entries, ranking) => entries[layout.rank(*ranking, key)],
            Self::Hashed(table) => table.find(hash(key), |(other, _)| other == key).map_or(UNSEEN, |found| found.1),
        }
    }

    fn set(&mut self, layout: &Layout, key: [u64; W], entry: u32, budget: &Budget) -> Result<(), Trouble> {
        match self {
            Self::Dense(entries, ranking) => entries[layout.rank(*ranking, &key)] = entry,
            Self::Hashed(table) => {
                if table.len() == table.capacity() {
                    budget.reserve(2 * table.allocation_size() as u64)?;
                }
                table.entry(hash(&key), |(other, _)| *other == key, |(other, _)| hash(other)).insert((key, entry));
            }
        }
        Ok(())
    }
}

pub struct Game<const W: usize> {
    packed: Packed,
    table: Table<W>,
}

impl<const W: usize> Game<W> {
    pub fn start(packed: Packed) -> Box<dyn Valuing> {
        let table = packed.layout.ranking(DENSE_LIMIT).map_or(Table::Hashed(HashTable::new()), |(ranking, ranks)| {
            Table::Dense(vec![UNSEEN; ranks as usize], ranking)
        });
        Box::new(Self { packed, table })
    }
}

impl<const W: usize> Valuing for Game<W> {
    fn known(&self, position: &State) -> Option<GameValue> {
        value(self.table.get(&self.packed.layout, &self.packed.layout.pack(position)?))
    }

    fn solve(&mut self, evaluator: &mut Evaluator, position: &State) -> Result<GameValue, Trouble> {
        let (Self { packed, table }, meter) = (self, evaluator.meter.budget().meter());
        let layout = &*packed.layout;
        // The options of every position on the line of play, end to end, and the values of those looked at so far.
        let (mut options, mut values) = (vec![layout.pack::<W>(position).ok_or(Trouble::Outgrown)?], Vec::new());
        // Each position on the line, with where its options and their values begin.
        let mut line: Vec<([u64; W], usize, usize)> = Vec::new();
        packed.with_mover(evaluator, |mover| {
            loop {
                if let Some(&(key, first_option, first_value)) = line.last().filter(|last| last.1 == options.len()) {
                    let found = GameValue::from_options(&values[first_value..]);
                    meter.tick(10 + (values.len() - first_value) as u64)?;
                    table.set(layout, key, VALUED + 2 * found.grundy + u32::from(found.wins_misere), meter.budget())?;
                    line.pop();
                    options.truncate(first_option);
                    values.truncate(first_value);
                    values.push(found);
                    continue;
                }
                let Some(key) = options.pop() else { return Ok(values[0]) };
                match table.get(layout, &key) {
                    ON_THE_LINE => return Err(Trouble::Cycle),
                    UNSEEN => {
                        meter.tick(10)?;
                        table.set(layout, key, ON_THE_LINE, meter.budget())?;
                        line.push((key, options.len(), values.len()));
                        packed.expand(mover, &[key], |successors| options.extend_from_slice(successors))?;
                    }
                    entry => values.extend(value(entry)),
                }
            }
        })
    }
}
