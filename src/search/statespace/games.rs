//! The values of a game's positions, by depth-first search of packed states. It visits every reachable position, so
//! that any cycle is found.
//!
//! Only values are saved. A position has one only once all beneath it have, so a search that starts again from them
//! walks straight down to where it was.

use std::io::{self, Read, Write};

use hashbrown::HashTable;
use kernel::budget::{Budget, Halt};
use kernel::eval::Evaluator;
use kernel::value::{GameValue, State};

use super::expansion::{NoAnswer, Packed};
use super::table::hash;
use crate::job::{Job, fits, read_list, write_list};
use crate::packed::{KeyLayout, Ranking};

const FORMAT: u32 = 1;
/// Positions to a saved list, and to each look at the clock.
const BATCH: usize = 1 << 12;
/// The most ranks that get an entry each. Only the pages touched become resident.
const MOST_DENSE_POSITIONS: u64 = 1 << 27;

/// An entry is one of these, or else `VALUED` plus twice the Grundy value plus 1 for a misère win.
const UNSEEN: u32 = 0;
const ON_THE_LINE: u32 = 1;
const VALUED: u32 = 2;

fn value(entry: u32) -> Option<GameValue> {
    entry.checked_sub(VALUED).map(|entry| GameValue {
        grundy: entry / 2,
        wins_misere: entry % 2 == 1,
    })
}

fn value_from_options(options: &[GameValue]) -> GameValue {
    // The least value not taken, looked for 128 values at a time.
    let free_from = |base: u32| {
        let bit = |option: &GameValue| 1u128.unbounded_shl(option.grundy.wrapping_sub(base));
        let taken = options.iter().fold(0, |taken, option| taken | bit(option));
        (taken != u128::MAX).then(|| base + taken.trailing_ones())
    };
    GameValue {
        grundy: (0..)
            .step_by(128)
            .find_map(free_from)
            .expect("the options are finitely many"),
        wins_misere: options.is_empty() || !options.iter().all(|option| option.wins_misere),
    }
}

pub trait GameTable: Send + Sync {
    fn known(&self, position: &State) -> Option<GameValue>;
    /// After it has given no answer, the table is not to be used again.
    fn solve(&mut self, evaluator: &mut Evaluator, position: &State, job: &Job) -> Result<GameValue, NoAnswer>;
    fn save(&self, job: &Job) -> Result<(), Halt>;
}

/// A position on the line of play, with where its options and their values begin.
struct Turn<const W: usize> {
    key: [u64; W],
    first_option: usize,
    first_value: usize,
}

enum Table<const W: usize> {
    Dense(Vec<u32>, Ranking),
    Hashed(HashTable<([u64; W], u32)>),
}

impl<const W: usize> Table<W> {
    #[inline]
    fn get(&self, layout: &KeyLayout, key: &[u64; W]) -> u32 {
        match self {
            Self::Dense(entries, ranking) => entries[layout.rank(*ranking, key)],
            Self::Hashed(table) => table
                .find(hash(key), |(other, _)| other == key)
                .map_or(UNSEEN, |found| found.1),
        }
    }

    fn set(&mut self, layout: &KeyLayout, key: [u64; W], entry: u32, budget: &Budget) -> Result<(), Halt> {
        match self {
            Self::Dense(entries, ranking) => entries[layout.rank(*ranking, &key)] = entry,
            Self::Hashed(table) => {
                if table.len() == table.capacity() {
                    budget.reserve(2 * table.allocation_size() as u64)?;
                }
                table
                    .entry(hash(&key), |(other, _)| *other == key, |(other, _)| hash(other))
                    .insert((key, entry));
            }
        }
        Ok(())
    }

    fn bytes(&self) -> u64 {
        match self {
            Self::Dense(entries, _) => 4 * entries.len() as u64,
            Self::Hashed(table) => table.allocation_size() as u64,
        }
    }

    /// Lists of valued positions, each a rank or a key and then its entry. An empty list ends them.
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut words = Vec::new();
        let mut push = |name: &[u64], entry: u32| {
            words.extend(name.iter().copied().chain([entry.into()]));
            if words.len() < BATCH {
                Ok(())
            } else {
                write_list(out, &std::mem::take(&mut words))
            }
        };
        match self {
            Self::Dense(entries, _) => {
                let mut valued = (0..).zip(entries).filter(|&(_, &entry)| entry >= VALUED);
                valued.try_for_each(|(rank, &entry)| push(&[rank], entry))?
            }
            Self::Hashed(table) => table
                .iter()
                .filter(|(_, entry)| *entry >= VALUED)
                .try_for_each(|(key, entry)| push(key, *entry))?,
        }
        if !words.is_empty() {
            write_list(out, &words)?;
        }
        write_list::<u64>(out, &[])
    }

    fn new(layout: &KeyLayout) -> Self {
        let dense = |(ranking, ranks)| Self::Dense(vec![UNSEEN; ranks as usize], ranking);
        layout
            .ranking(MOST_DENSE_POSITIONS)
            .map_or(Self::Hashed(HashTable::new()), dense)
    }

    fn read(layout: &KeyLayout, input: &mut dyn Read, budget: &Budget) -> io::Result<Self> {
        let mut table = Self::new(layout);
        let width = if let Self::Dense(..) = table { 1 } else { W };
        while let words @ [_, ..] = &read_list::<u64>(input)?[..] {
            for position in words.chunks(width + 1) {
                fits(
                    position
                        .get(width)
                        .is_some_and(|entry| (VALUED.into()..1 << 31).contains(entry)),
                )?;
                let entry = position[width] as u32;
                if let Self::Dense(entries, _) = &mut table {
                    fits(position[0] < entries.len() as u64)?;
                    entries[position[0] as usize] = entry;
                } else {
                    table.set(layout, std::array::from_fn(|word| position[word]), entry, budget)?;
                }
            }
        }
        Ok(table)
    }
}

pub struct Game<const W: usize> {
    packed: Packed,
    table: Table<W>,
    /// How many positions this process has valued.
    valued: usize,
}

impl<const W: usize> Game<W> {
    pub fn start(packed: Packed, job: &Job) -> Result<Box<dyn GameTable>, Halt> {
        let saved = job.restore_format(FORMAT, |input| Table::read(&packed.layout, input, &job.budget))?;
        Ok(Box::new(Self {
            table: saved.unwrap_or_else(|| Table::new(&packed.layout)),
            packed,
            valued: 0,
        }))
    }
}

impl<const W: usize> GameTable for Game<W> {
    fn known(&self, position: &State) -> Option<GameValue> {
        value(self.table.get(&self.packed.layout, &self.packed.layout.pack(position)?))
    }

    fn solve(&mut self, evaluator: &mut Evaluator, position: &State, job: &Job) -> Result<GameValue, NoAnswer> {
        let Self { packed, table, valued } = self;
        let meter = evaluator.meter.budget().meter();
        let layout = &*packed.layout;
        // The options of every position on the line of play, end to end, and the values of those looked at so far.
        let mut options = vec![layout.pack::<W>(position).ok_or(NoAnswer::Outgrown)?];
        let mut values = Vec::new();
        let mut line: Vec<Turn<W>> = Vec::new();
        let checkpoint = |table: &Table<W>, halt: Option<&Halt>| {
            job.checkpoint(halt, || table.bytes(), FORMAT, |out| table.write(out))
        };
        let outcome = packed.with_mover(evaluator, |mover| {
            loop {
                if let Some(Turn { key, first_value, .. }) = line.pop_if(|last| last.first_option == options.len()) {
                    debug_assert_eq!(table.get(layout, &key), ON_THE_LINE, "a position is valued once");
                    let found = value_from_options(&values[first_value..]);
                    meter.tick(10 + (values.len() - first_value) as u64)?;
                    table.set(
                        layout,
                        key,
                        VALUED + 2 * found.grundy + u32::from(found.wins_misere),
                        meter.budget(),
                    )?;
                    *valued += 1;
                    if valued.is_multiple_of(BATCH) {
                        checkpoint(table, None)?;
                    }
                    values.truncate(first_value);
                    values.push(found);
                    continue;
                }
                let Some(key) = options.pop() else { return Ok(values[0]) };
                match table.get(layout, &key) {
                    ON_THE_LINE => return Err(NoAnswer::Cycle),
                    UNSEEN => {
                        meter.tick(10)?;
                        table.set(layout, key, ON_THE_LINE, meter.budget())?;
                        line.push(Turn {
                            key,
                            first_option: options.len(),
                            first_value: values.len(),
                        });
                        packed.expand(mover, &[key], |successors| options.extend_from_slice(successors))?;
                    }
                    entry => values.extend(value(entry)),
                }
            }
        });
        if let (Err(NoAnswer::Halted(halt)), 1..) = (&outcome, *valued) {
            checkpoint(table, Some(halt))?;
        }
        outcome
    }

    fn save(&self, job: &Job) -> Result<(), Halt> {
        if self.valued < BATCH {
            Ok(())
        } else {
            job.save(FORMAT, |out| self.table.write(out))
        }
    }
}
