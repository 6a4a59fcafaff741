//! Running a compiled loop. It takes members in batches, and only ever reports that a member does not end the loop: any
//! member that it cannot say that of goes to the plain evaluator.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use kernel::budget::Halt;
use kernel::eval::{Evaluator, Sweep, Total};
use kernel::tree::Reducer;
use kernel::value::{Failure, Source, Spacing, Type, Value, stop_if, unfolded};

use super::heap::Heap;
use super::held::{Held, is_scalar};
use super::machine::{Machine, Memory, Register};
use super::sweeps::{BATCH, CompiledLoop, Feed, keeps_total};
use super::unit::Width;
use super::{cursor, doubles};
use crate::domains::Shaped;
use crate::domains::worded::{Generator, Worded};
use crate::forms::Form;
use crate::level::Layer;
use crate::plainly::{Stopped, run_to_stop};
use crate::room::make_room;

/// Few enough to stay in the cache.
const GENERATED_BATCH: usize = 512;

/// Members that have been generated, and not yet run.
struct Waiting {
    form: Form,
    words: Vec<i64>,
    /// Where the words of each begin, and last where they end.
    starts: Vec<usize>,
}

impl Waiting {
    fn member(&self, number: usize) -> &[i64] {
        &self.words[self.starts[number]..self.starts[number + 1]]
    }

    /// The address of a word for each of these members.
    fn encode(&self, members: Range<usize>, machine: &mut Machine) -> Option<i64> {
        let block = machine.list(|machine, words| {
            members.into_iter().try_for_each(|number| {
                machine
                    .encode_words(self.form, self.member(number))
                    .map(|word| words.push(word))
            })
        });
        block.map(|block| block + 8)
    }
}

impl CompiledLoop {
    /// Has the effect of [`run_to_stop`].
    pub fn run(
        &self,
        evaluator: &mut Evaluator,
        sweep: &Sweep,
        positions: Range<u64>,
        total: &mut Total,
    ) -> Result<Option<Stopped>, Halt> {
        let mut memory = self
            .idle
            .lock()
            .expect("no holder panics")
            .pop()
            .map_or_else(Memory::new, Ok)?;
        let given = sweep
            .fold
            .captured(sweep.binder)
            .into_iter()
            .zip(&self.shape.captured)
            .filter(|(_, known)| known.is_none());
        let given = Value::list(given.map(|((variable, _), _)| evaluator.read(variable).clone()));
        let mut run = Run {
            compiled: self,
            machine: Machine::new(&self.code.tables, evaluator, &mut memory),
            sweep,
            given,
            total,
            tallies: HashMap::default(),
        };
        let outcome = match (sweep.collection.spacing(), Worded::behind(sweep.listing)) {
            (Spacing::Dense | Spacing::Staged, _) => {
                run.positions(positions).map(|stop| stop.map(Stopped::somewhere_in))
            }
            (Spacing::Uneven, None) => run.members(positions).map(|stop| stop.map(Stopped::somewhere_in)),
            (Spacing::Uneven, Some(generator)) => run.generated(generator, positions),
        };
        for (place, (word, times)) in run.tallies.into_iter().enumerate() {
            // The total takes several times the memory of the table.
            if place % 1024 == 1023 {
                run.machine.evaluator.meter.budget().poll()?;
            }
            let scalar = if sweep.fold.body.ty == Type::Bool {
                Value::Bool(word != 0)
            } else {
                Value::Int(word)
            };
            run.total.add(scalar, times);
        }
        // What it remembers would hide from a later chunk the notes that go with it.
        if evaluator.notes.is_empty() {
            self.idle.lock().expect("no holder panics").push(memory);
        }
        outcome
    }
}

struct Run<'r, 'a> {
    compiled: &'r CompiledLoop,
    machine: Machine<'r, 'a>,
    sweep: &'r Sweep<'r>,
    given: Value,
    total: &'r mut Total,
    tallies: HashMap<i64, u64>,
}

impl Run<'_, '_> {
    /// Goes through a listing that has one member at each position.
    fn positions(&mut self, positions: Range<u64>) -> Result<Option<Range<u64>>, Halt> {
        let mut at = positions.start;
        let mut batch = BATCH;
        let mut plainly = 1;
        while at < positions.end {
            self.machine.evaluator.meter.budget().poll()?;
            let members = at..positions.end.min(at.saturating_add(batch));
            let done = self.batch(members.end - at, |run| run.source(members.clone()))?;
            at += done.unwrap_or(0);
            // Where failures come thick and fast, compiled code is tried less and less often.
            batch = BATCH.min(4 * done.unwrap_or(0)).max(1);
            plainly = if done > Some(0) { 1 } else { BATCH.min(2 * plainly) };
            if done.is_none_or(|done| done == 0) {
                let end = positions.end.min(at.saturating_add(plainly / 2));
                if let Some(stop) = run_to_stop(self.machine.evaluator, self.sweep, at..end, self.total)? {
                    return Ok(Some(stop));
                }
                self.compiled.failures.fetch_add(end - at, Relaxed);
                at = end;
            }
        }
        Ok(None)
    }

    /// Goes through any listing, a member at a time. A stop is known only to be somewhere in the positions.
    fn members(&mut self, positions: Range<u64>) -> Result<Option<Range<u64>>, Halt> {
        let meter = self.machine.evaluator.meter.budget().meter();
        let cases = self.total.cases.clone();
        let mut halt = None;
        let flow = self.sweep.listing.walk(positions.clone(), &meter, &mut |member| {
            let outcome = meter.tick(20).and_then(|()| {
                self.batch(1, |run| {
                    run.machine
                        .encode(&Value::list([member.clone()]))
                        .map(|block| block + 8)
                })
            });
            let outcome = outcome.map_err(Into::into).and_then(|done| match done {
                Some(1) => Ok(ControlFlow::Continue(())),
                _ => self
                    .machine
                    .evaluator
                    .case(self.sweep.fold, self.sweep.binder, member, self.total),
            });
            outcome
                .inspect_err(|failure| halt = failure.halt().cloned())
                .unwrap_or(ControlFlow::Break(()))
        })?;
        if flow.is_break() {
            self.total.cases = cases;
        }
        halt.map_or(Ok(flow.is_break().then_some(positions)), Err)
    }

    /// Goes through the members that a generator makes, a batch at a time.
    fn generated(&mut self, generator: &dyn Generator, positions: Range<u64>) -> Result<Option<Stopped>, Halt> {
        let meter = self.machine.evaluator.meter.budget().meter();
        let mut waiting = Waiting {
            form: generator.form(),
            words: Vec::new(),
            starts: vec![0],
        };
        let mut stop = None;
        // The first batches are short, as many a loop ends among them.
        let mut batch = 16;
        let _ = generator.each(positions.clone(), &meter, &mut |member| {
            waiting.words.extend_from_slice(member);
            waiting.starts.push(waiting.words.len());
            if waiting.starts.len() > batch {
                stop = self.clear(&mut waiting)?;
                batch = GENERATED_BATCH.min(2 * batch);
            }
            Ok(stop_if(stop.is_some()))
        })?;
        let stop = if stop.is_some() {
            stop
        } else {
            self.clear(&mut waiting)?
        };
        Ok(stop.map(|member| Stopped {
            positions,
            member: Some(member),
        }))
    }

    /// Runs the members that are waiting, as far as one that ends the loop or fails, which it returns.
    fn clear(&mut self, waiting: &mut Waiting) -> Result<Option<Value>, Halt> {
        let count = waiting.starts.len() - 1;
        let mut at = 0;
        let mut batch = count;
        let mut plainly = 1;
        while at < count {
            let members = at..count.min(at + batch);
            let source = |run: &mut Self| waiting.encode(members.clone(), &mut run.machine);
            let done = self.batch(members.len() as u64, source)?.unwrap_or(0) as usize;
            at += done;
            batch = 4 * done + 1;
            plainly = if done > 0 { 1 } else { 2 * plainly };
            for _ in (at..count).take(if at < members.end { plainly } else { 0 }) {
                let member = waiting.form.value(waiting.member(at));
                let cases = self.total.cases.clone();
                let outcome =
                    self.machine
                        .evaluator
                        .case(self.sweep.fold, self.sweep.binder, member.clone(), self.total);
                if !matches!(outcome, Ok(ControlFlow::Continue(()))) {
                    self.total.cases = cases;
                    return outcome
                        .err()
                        .and_then(|failure| failure.halt().cloned())
                        .map_or(Ok(Some(member)), Err);
                }
                self.compiled.failures.fetch_add(1, Relaxed);
                at += 1;
            }
        }
        waiting.words.clear();
        waiting.starts.truncate(1);
        Ok(None)
    }

    /// The word from which compiled code takes the members at these positions.
    fn source(&mut self, positions: Range<u64>) -> Option<i64> {
        match (&self.compiled.shape.feed, self.sweep.collection.source()) {
            (Feed::Integers(..), Some(Source::Range(low, _))) => (low + positions.start).try_into().ok(),
            (Feed::WideIntegers, Some(Source::Range(low, _))) => {
                let first = i128::try_from(low + positions.start).ok()?;
                self.machine.block(&[first as i64, (first >> 64) as i64])
            }
            (Feed::Cursor(_), _) => {
                let Shaped { shape, ground } = Shaped::of_collection(self.sweep.collection)?;
                let ground = if shape.has_ground() {
                    self.machine.encode(&Value::Set(ground))?
                } else {
                    0
                };
                // SAFETY: the ground set was just written, and lasts until the next batch.
                #[expect(unsafe_code)]
                unsafe {
                    cursor::open(&mut self.machine, shape, ground, positions.start, u64::MAX)
                }
            }
            (Feed::Keys(..), _) => match Layer::behind(self.sweep.listing)?.keys(positions) {
                Ok(Cow::Borrowed(keys)) => Some(keys.as_ptr() as i64),
                Ok(Cow::Owned(keys)) => self.machine.block(bytemuck::cast_slice(&keys)).map(|block| block + 8),
                Err(halt) => {
                    self.machine.halt = Some(halt);
                    None
                }
            },
            _ if let Some(generator) = Worded::behind(self.sweep.listing) => {
                let meter = self.machine.evaluator.meter.budget().meter();
                let mut words = Vec::new();
                let mut write = |member: &[i64]| {
                    Ok(stop_if(
                        self.machine
                            .encode_words(generator.form(), member)
                            .map(|word| words.push(word))
                            .is_none(),
                    ))
                };
                generator.each(positions, &meter, &mut write).ok()?.continue_value()?;
                self.machine.block(&words).map(|block| block + 8)
            }
            _ => {
                let meter = self.machine.evaluator.meter.budget().meter();
                let mut words = Vec::new();
                let mut write =
                    |member: Value| stop_if(self.machine.encode(&member).map(|word| words.push(word)).is_none());
                self.sweep
                    .listing
                    .walk(positions, &meter, &mut write)
                    .ok()?
                    .continue_value()?;
                self.machine.block(&words).map(|block| block + 8)
            }
        }
    }

    /// Runs up to `count` members, takes in what they gave, and says how many it got through.
    fn batch(&mut self, count: u64, source: impl FnOnce(&mut Self) -> Option<i64>) -> Result<Option<u64>, Halt> {
        self.machine.rewind();
        let Some((given, source)) = self.machine.encode(&self.given).zip(source(self)) else {
            return self.machine.halt.take().map_or(Ok(None), Err);
        };
        let machine = &mut self.machine;
        let fold = self.sweep.fold;
        machine[Register::Given] = given;
        machine[Register::Source] = source;
        machine[Register::End] = count as i64;
        // SAFETY: the machine has this code's tables. `given` and `source` were just made from the sweep, as its feed
        // and its captured variables say.
        #[expect(unsafe_code)]
        unsafe {
            self.compiled.code.run(machine)
        };
        machine.halt.take().map_or(Ok(()), Err)?;
        let cases = machine[Register::Cases];
        let mut totals = &[machine[Register::Total]][..cases.min(1) as usize];
        let is_wide = self.compiled.shape.width == Width::TwoWords && fold.body.ty == Type::Number;
        if let (true, &[low]) = (
            is_wide && matches!(fold.reducer, Reducer::Sum | Reducer::Min | Reducer::Max),
            totals,
        ) {
            let total = doubles::joined(low, machine[Register::HighTotal]);
            self.total
                .absorb(&machine.evaluator.meter, total.into())
                .map(drop)
                .map_err(as_halt)?;
            totals = &[];
        }
        let values = match fold.reducer {
            Reducer::Forall | Reducer::Exists | Reducer::First | Reducer::Count => &[],
            reducer if keeps_total(reducer, &fold.body.ty) => totals,
            _ => machine.kept(),
        };
        if matches!(fold.reducer, Reducer::Tally | Reducer::Set) && is_scalar(&fold.body.ty) {
            for &word in values {
                make_room(&mut self.tallies, machine.evaluator.meter.budget())?;
                *self.tallies.entry(word).or_default() += 1;
            }
        } else if let Err(failure) = values.iter().try_for_each(|&word| {
            // Decoding copies what compiled code had shared.
            // SAFETY: the code left it as a value of the body, and the arena has not been rewound since.
            #[expect(unsafe_code)]
            let value = machine.decode(unsafe { Held::new(word, &fold.body.ty) });
            machine.evaluator.meter.tick(unfolded(&value))?;
            self.total.absorb(&machine.evaluator.meter, value).map(drop)
        }) {
            return Err(as_halt(failure));
        }
        debug_assert!(
            machine[Register::Position] as u64 <= count,
            "it passes no member that it was not given"
        );
        self.total.cases += cases as u64;
        machine.evaluator.premise_met |= machine[Register::Premise] != 0;
        Ok(Some(machine[Register::Position] as u64))
    }
}

/// A sum or product can outgrow a limit as it is taken in. Any other error is one that compiled code should have met.
fn as_halt(failure: Failure) -> Halt {
    failure
        .limit_as_halt()
        .into_outcome()
        .unwrap_or_else(|error| Halt::Io(error.one_line()))
}
