//! Running an interval of an unrolled loop.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use kernel::budget::{Budget, Condition, Halt};
use kernel::eval::{Evaluator, Total};
use kernel::tree::Reducer;
use kernel::value::Value;

use super::{Unrolled, Work};
use crate::ir::{Counting, Gather, Interval, Packing, Space, Visit, cover};
use crate::jit::{Nest, Pause};
use crate::job::contradiction;
use crate::room::make_room;

/// Bits do not give subsets in their order, so up to this many are gathered and sorted.
const MAX_UNSORTED: usize = 256;
/// The most survivors of a sieve that are run at once.
const MAX_BATCH: usize = 1024;

/// Members are given by their digits.
pub enum Ending {
    /// With the first member found that attains a `min` or a `max`.
    Finished(Option<Vec<usize>>),
    /// This member ends the loop, or fails. Those before it are counted.
    Stopped(Vec<usize>),
}

/// Runs the cases of these members as they are written, and gives the place of the first that ends the loop or fails.
pub type Survivors<'s> = dyn FnMut(&mut Evaluator, Vec<Value>, &mut Total) -> Result<Option<usize>, Halt> + 's;

/// The greatest value that any chunk has found, and the first chunk known to have it.
#[derive(Default)]
pub struct Rivals(Mutex<Option<(i64, u64)>>);

impl Rivals {
    /// Takes in a chunk's own best, and gives the value that it must beat. It need only equal that of a later chunk, so
    /// the first chunk that attains the extreme finds it, whatever the threads do.
    fn to_beat(&self, chunk: u64, own: Option<i64>) -> i64 {
        let mut best = self.0.lock().expect("no holder panics");
        if let Some(own) = own.filter(|&own| best.is_none_or(|(value, holder)| (own, holder) > (value, chunk))) {
            *best = Some((own, chunk));
        }
        best.map_or(i64::MIN, |(value, holder)| value - i64::from(holder > chunk))
    }
}

impl Unrolled {
    /// Has the effect of the plain evaluator's run, except on a count of cases that nothing reads. With `rivals`, a
    /// `min` or `max` may also leave out a value that another chunk has beaten.
    pub fn run(
        &self,
        evaluator: &mut Evaluator,
        interval: Interval,
        total: &mut Total,
        rivals: Option<(&Rivals, u64)>,
        survivors: &mut Survivors,
    ) -> Result<Ending, Halt> {
        let budget = evaluator.meter.budget().clone();
        let (finder, counting, premise) = match &self.work {
            Work::Count(counter) => {
                total.cases += counter.count(self.tree(), interval, &budget)?;
                return Ok(Ending::Finished(None));
            }
            Work::Total {
                nest,
                packing,
                counting,
            } => {
                let before = total.cases.clone();
                let (sum, best) = gather(nest, packing.as_ref(), &budget, interval, total, rivals)?;
                if let Counting::By(counter) = counting {
                    total.cases = &before + counter.count(self.tree(), interval, &budget)?;
                }
                let value = match &best {
                    Some(Best { value, .. }) => {
                        Some(Value::Int(if total.reducer == Reducer::Min { -value } else { *value }))
                    }
                    None => (nest.gather == Gather::Sum && total.cases > before).then(|| sum.into()),
                };
                if let Some(Err(failure)) = value.map(|value| total.absorb(&evaluator.meter, value)) {
                    return Err(failure.halt().cloned().unwrap_or_else(contradiction));
                }
                return Ok(Ending::Finished(best.map(|best| best.digits)));
            }
            Work::Sieve {
                finder,
                counting,
                premise,
                ..
            } => (finder, counting, premise),
        };
        let before = total.cases.clone();
        let stop = find(finder, interval, &budget, &mut |found| {
            survivors(
                evaluator,
                found.iter().map(|digits| self.tree().value(digits)).collect(),
                total,
            )
        })?;
        let passed = Interval {
            before: stop.as_deref().or(interval.before),
            ..interval
        };
        if let Counting::By(counter) = counting {
            total.cases = before + counter.count(self.tree(), passed, &budget)?;
        }
        if let Some(nest) = premise.as_ref().filter(|_| !evaluator.premise_met) {
            evaluator.premise_met = find(nest, passed, &budget, &mut |_| Ok(Some(0)))?.is_some();
        }
        Ok(stop.map_or(Ending::Finished(None), Ending::Stopped))
    }

    /// The first member that ends the loop, if the walk meets it within so many of its pauses. Those are counted in turns
    /// of its loops, and each takes from some microseconds to some milliseconds.
    pub fn first_within(&self, pauses: u64, budget: &Budget) -> Result<Option<Value>, Halt> {
        let Work::Sieve {
            finder,
            is_decisive: true,
            ..
        } = &self.work
        else {
            return Ok(None);
        };
        let limited = budget.with_condition(Pauses(pauses.into()));
        // Rows of bits are not walked in the members' order, so only a short interval soon gives its first.
        let cuts = if let Space::Bits { .. } = finder.space.first {
            self.cuts(false)
        } else {
            Vec::new()
        };
        for number in 0..=cuts.len() {
            match find(finder, Interval::between(&cuts, number), &limited, &mut |_| Ok(Some(0))) {
                Ok(None) => {}
                Err(Halt::Steps) => break,
                found => return Ok(found?.map(|digits| self.tree().value(&digits))),
            }
        }
        Ok(None)
    }
}

/// Halts once it has been polled so many times.
#[derive(Debug)]
struct Pauses(AtomicU64);

impl Condition for Pauses {
    fn poll(&self) -> Result<(), Halt> {
        let left = self.0.try_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        left.map(drop).map_err(|_| Halt::Steps)
    }
}

struct Best {
    value: i64,
    digits: Vec<usize>,
}

/// Adds the cases and any tally to the total. Gives the sum, and the member with the greatest value.
fn gather(
    nest: &Nest,
    packing: Option<&Packing>,
    budget: &Budget,
    interval: Interval,
    total: &mut Total,
    rivals: Option<(&Rivals, u64)>,
) -> Result<(i128, Option<Best>), Halt> {
    let mut walker = nest.walker();
    let mut sum = 0;
    let mut best: Option<Best> = None;
    let mut tally = HashMap::<i64, i64>::default();
    cover(nest.space.first, interval, &mut |piece| {
        walker.begin(piece);
        loop {
            if let Some((rivals, chunk)) = rivals {
                *walker.total() = rivals.to_beat(chunk, best.as_ref().map(|best| best.value));
            }
            let pause = walker.go_on();
            total.cases += walker.take_cases();
            for &key in walker.take_keys().iter() {
                make_room(&mut tally, budget)?;
                *tally.entry(key).or_default() += 1;
            }
            if nest.gather == Gather::Sum {
                sum += i128::from(std::mem::take(walker.total()));
            }
            match pause {
                Pause::Finished => return Ok(Visit::Done),
                Pause::OutOfFuel => budget.poll()?,
                Pause::Found => {
                    best = Some(Best {
                        value: *walker.total(),
                        digits: walker.digits(),
                    })
                }
            }
        }
    })?;
    let counted = (0..)
        .zip(walker.tally().iter().copied())
        .filter(|&(_, times)| times > 0);
    for (key, times) in counted.chain(tally) {
        budget.poll()?;
        total.add(
            packing.expect("a tally has its packing").unpack(key as u64),
            times as u64,
        );
    }
    Ok((sum, best))
}

/// Gives the place of the first of these members at which a search is to stop.
pub type Judge<'j> = dyn FnMut(&[Vec<usize>]) -> Result<Option<usize>, Halt> + 'j;

/// Shows the judge the members that are found, in order, and gives the one at which it stops.
pub fn find(nest: &Nest, interval: Interval, budget: &Budget, judge: &mut Judge) -> Result<Option<Vec<usize>>, Halt> {
    let is_in_order = !matches!(nest.space.first, Space::Bits { .. });
    let mut walker = nest.walker();
    let mut waiting = Vec::new();
    let mut batch = 1;
    let mut show = |waiting: &mut Vec<Vec<usize>>| match if waiting.is_empty() { Ok(None) } else { judge(waiting) } {
        Ok(Some(place)) => Err(Ok(waiting.swap_remove(place))),
        Ok(None) => {
            waiting.clear();
            Ok(())
        }
        Err(halt) => Err(Err(halt)),
    };
    let outcome = cover(nest.space.first, interval, &mut |piece| {
        let mut unsorted = Vec::new();
        walker.begin(piece);
        loop {
            let pause = walker.go_on();
            match pause {
                Pause::Finished => break,
                Pause::OutOfFuel => show(&mut waiting).and_then(|()| budget.poll().map_err(Err))?,
                Pause::Found if is_in_order => waiting.push(walker.digits()),
                Pause::Found if unsorted.len() == MAX_UNSORTED => return Ok(Visit::TooLarge),
                Pause::Found => unsorted.push(walker.digits()),
            }
            if pause == Pause::Found {
                walker.leave_member();
            }
            if waiting.len() >= batch {
                batch = MAX_BATCH.min(2 * batch);
                show(&mut waiting)?;
            }
        }
        unsorted.sort_unstable();
        waiting.append(&mut unsorted);
        Ok(Visit::Done)
    });
    outcome.and_then(|()| show(&mut waiting)).err().transpose()
}
