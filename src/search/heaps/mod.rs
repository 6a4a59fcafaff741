//! The engine for octal games. Each game has one table, which grows as it is asked for, and is saved.

mod table;
#[cfg(test)]
mod tests;

use std::sync::RwLock;

use foldhash::HashMap;
use kernel::budget::{Budget, Halt, Meter};
use kernel::check::horizon::Horizon;
use kernel::check::{periodicity, recurrence};
use kernel::tree::Program;
use kernel::value::Value;
use kernel::value::octal::{HeapQuestion, Octal, Period};
use table::Table;

use crate::job::{Driver, read_list, write_list};

const FORMAT: u32 = 1;
/// The splits that are tried for a period that would prove a claim: about a second's worth.
const WORK_FOR_A_PROOF: u64 = 1 << 30;
/// A table that has taken less is not worth a file.
const WORTH_SAVING: u64 = 1 << 27;

#[derive(Default)]
pub struct Tables(RwLock<HashMap<Octal, Table>>);

fn known(table: &Table, question: &HeapQuestion) -> Option<Value> {
    match question {
        HeapQuestion::Value(heap) => {
            let listed = usize::try_from(heap).ok().filter(|&heap| heap < table.values.len());
            let place = listed.or_else(|| {
                table
                    .period
                    .map(|Period { start, length }| start + (heap - start) % length)
            })?;
            Some(table.values[place].into())
        }
        HeapQuestion::Period => table.period.map(|period| Value::tuple([period.start, period.length])),
    }
}

impl Tables {
    pub fn answer(&self, game: &Octal, question: &HeapQuestion, driver: &Driver, meter: &Meter) -> Result<Value, Halt> {
        if let Some(answer) = self
            .0
            .read()
            .expect("no holder panics")
            .get(game)
            .and_then(|table| known(table, question))
        {
            return Ok(answer);
        }
        let job = driver.open(
            &serde_json::json!({"heaps": game.to_string()}).to_string(),
            meter.budget(),
        );
        let mut tables = self.0.write().expect("no holder panics");
        if !tables.contains_key(game) {
            let saved = job.restore_format(FORMAT, read_list)?;
            tables.insert(game.clone(), Table::new(game, saved.unwrap_or_default()));
        }
        let table = tables.get_mut(game).expect("it was just put there");
        loop {
            if let Some(answer) = known(table, question) {
                return Ok(answer);
            }
            // A loop over heaps would otherwise come back for each.
            let outcome = (0..=(table.values.len() / 64).min(4096)).try_for_each(|_| table.grow(meter));
            if table.work > WORTH_SAVING {
                let bytes = || 2 * table.values.len() as u64;
                job.checkpoint(outcome.as_ref().err(), bytes, FORMAT, |out| {
                    write_list(out, &table.values)
                })?;
            }
            if known(table, question).is_none() {
                outcome?;
            }
        }
    }
}

/// The cases that prove an open claim, by a recurrence or by a period.
pub fn horizon(program: &Program, budget: &Budget) -> Option<Horizon> {
    let mut found = HashMap::default();
    let periods = &mut |game: &Octal, greatest: usize| {
        if !found.contains_key(game) {
            found.insert(game.clone(), seek_period(game, greatest, &budget.meter())?);
        }
        Ok(found[game])
    };
    recurrence::horizon(program, budget)
        .ok()
        .flatten()
        .or_else(|| periodicity::horizon(program, budget, periods).ok()?)
}

/// A claim that names a large heap may be about a period that shows only by then. The limits are counts, so a verdict is the same on every run.
fn seek_period(game: &Octal, greatest: usize, meter: &Meter) -> Result<Option<Period>, Halt> {
    let mut table = Table::new(game, Vec::new());
    while table.period.is_none() && (table.work < WORK_FOR_A_PROOF || table.values.len() / 3 < greatest) {
        table.grow(meter)?;
    }
    Ok(table.period)
}
