//! A compiled loop. It takes members in batches, and only ever reports that a member does not end the loop: any
//! member that it cannot say that of goes to the plain evaluator.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use kernel::budget::Halt;
use kernel::eval::{Evaluator, Sweep, Total};
use kernel::tree::{Binding, Reducer, Relation};
use kernel::value::number::Operator;
use kernel::value::{Failure, Source, Spacing, Type, Value, stop_if, unfolded};

use super::builtins::is_listed_by_engine;
use super::compile::{Code, compile};
use super::cursor;
use super::doubles;
use super::emit::{Emitter, Label, NOTHING, Val, Word};
use super::folds::Arena;
use super::heap::Heap;
use super::held::{Held, is_scalar};
use super::lasting::Lasting;
use super::machine::{Machine, Memory, Register};
use super::unit::{Optimisation, Width};
use crate::domains::{Shape, Shaped};
use crate::level::Layer;
use crate::packed::KeyLayout;
use crate::plainly::run_to_stop;

/// A longer list is not written out again for each batch.
const MAX_PASSED: usize = 1 << 10;
const MAX_FAILURES: u64 = 1000;
const BATCH: u64 = 1 << 12;
/// The positions from which a loop repays tens of milliseconds of compiling.
const THOROUGH_FROM: u64 = 1 << 20;

/// How members reach compiled code.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Feed {
    /// Consecutive integers within these bounds.
    Integers(i64, i64),
    /// The same, where they may need two words.
    WideIntegers,
    Cursor(Shape),
    /// Packed states.
    Keys(Arc<KeyLayout>),
    /// Any values, written out as words.
    Words,
}

impl Feed {
    pub fn of(sweep: &Sweep) -> Self {
        if let Some(layer) = Layer::behind(sweep.listing) {
            return Self::Keys(layer.layout.clone());
        }
        match sweep.collection.source() {
            Some(Source::Range(low, high)) if let (Ok(low), Ok(high)) = (i64::try_from(low), i64::try_from(high)) => {
                // Coarse bounds, so that the batches of an open binder share their code.
                Self::Integers(
                    if low >= 0 { 0 } else { i64::MIN },
                    if high < 1 << 31 { 1 << 31 } else { i64::MAX },
                )
            }
            Some(Source::Range(..)) => Self::WideIntegers,
            _ => Shaped::of_collection(sweep.collection).map_or(Self::Words, |shaped| Self::Cursor(shaped.shape)),
        }
    }
}

/// All that a loop's code is specialised to. A captured variable that is `None` here is passed at run time.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Specialisation {
    pub feed: Feed,
    pub captured: Vec<Option<Value>>,
    pub optimisation: Optimisation,
    pub width: Width,
}

impl Specialisation {
    pub fn of(evaluator: &Evaluator, sweep: &Sweep) -> Self {
        let captured = sweep
            .fold
            .captured(sweep.binder)
            .into_iter()
            .map(|(variable, _)| Some(evaluator.read(variable).clone()))
            .collect();
        let optimisation = if sweep.listing.positions() >= THOROUGH_FROM {
            Optimisation::Thorough
        } else {
            Optimisation::Quick
        };
        Self {
            feed: Feed::of(sweep),
            captured,
            optimisation,
            width: Width::OneWord,
        }
    }

    /// Whether it holds a list that cannot be passed at run time.
    pub fn has_long_constant(&self) -> bool {
        self.captured
            .iter()
            .flatten()
            .any(|value| value.items().len() >= MAX_PASSED)
    }

    /// Passes at run time whatever can be.
    pub fn generalise(&mut self) {
        for known in &mut self.captured {
            known.take_if(|value| {
                !matches!(value, Value::Domain(_) | Value::Big(_) | Value::Infinity) && value.items().len() < MAX_PASSED
            });
        }
    }
}

pub struct CompiledLoop {
    code: Code,
    shape: Specialisation,
    /// Memories not in use. They keep the constants and calls that earlier chunks worked out.
    idle: Mutex<Vec<Memory>>,
    /// The members that it has left to the evaluator.
    failures: AtomicU64,
}

/// Whether compiled code keeps the loop's total in a register, or leaves each value on the pile.
fn keeps_total(reducer: Reducer, ty: &Type) -> bool {
    matches!(
        reducer,
        Reducer::Forall | Reducer::Exists | Reducer::First | Reducer::Count
    ) || (matches!(reducer, Reducer::Sum | Reducer::Min | Reducer::Max) && is_scalar(ty))
}

impl CompiledLoop {
    pub fn new(evaluator: &Evaluator, sweep: &Sweep, shape: Specialisation, lasting: &Lasting) -> Result<Self, String> {
        let fold = sweep.fold;
        let mut later = fold.binders.iter().zip(&fold.node.args).skip(sweep.binder + 1);
        if let Some((_, source)) =
            later.find(|(binder, source)| binder.binding == Binding::In && is_listed_by_engine(source))
        {
            return Err(format!(
                "`{}` is gone through by the evaluator, for each case of an earlier binder",
                source.span.quote()
            ));
        }
        let slots = evaluator.frame().len();
        let code = compile(
            evaluator.context.program,
            lasting,
            shape.optimisation,
            shape.width,
            &|emitter| emitter.sweep(sweep, &shape, slots),
        )?;
        Ok(Self {
            code,
            shape,
            idle: Mutex::default(),
            failures: AtomicU64::new(0),
        })
    }

    /// Whether it fails so often that wider integers are worth a try.
    pub fn is_failing(&self) -> bool {
        self.failures.load(Relaxed) > MAX_FAILURES
    }

    /// The parts of each case that the plain evaluator works out.
    pub fn handed_over(&self) -> impl Iterator<Item = &String> {
        self.code.handed_over.iter()
    }

    /// Has the effect of [`run_to_stop`].
    pub fn run(
        &self,
        evaluator: &mut Evaluator,
        sweep: &Sweep,
        positions: Range<u64>,
        total: &mut Total,
    ) -> Result<Option<Range<u64>>, Halt> {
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
        let outcome = match sweep.collection.spacing() {
            Spacing::Dense | Spacing::Staged => run.positions(positions),
            Spacing::Uneven => run.members(positions),
        };
        for (word, times) in run.tallies {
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
            (Feed::Keys(_), _) => match Layer::behind(self.sweep.listing)?.keys(positions) {
                Ok(Cow::Borrowed(keys)) => Some(keys.as_ptr() as i64),
                Ok(Cow::Owned(keys)) => self.machine.block(bytemuck::cast_slice(&keys)).map(|block| block + 8),
                Err(halt) => {
                    self.machine.halt = Some(halt);
                    None
                }
            },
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
            values
                .iter()
                .for_each(|&word| *self.tallies.entry(word).or_default() += 1);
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

impl Emitter<'_, '_> {
    fn sweep(&mut self, sweep: &Sweep, shape: &Specialisation, slots: usize) {
        let fold = sweep.fold;
        let given = self.get(Register::Given);
        self.frame = vec![NOTHING; slots];
        let mut passed = 0;
        for ((variable, ty), known) in fold.captured(sweep.binder).into_iter().zip(&shape.captured) {
            passed += i64::from(known.is_none());
            self.frame[variable.slot] = known
                .clone()
                .map_or_else(|| Self::typed(self.load(given, passed), ty), Val::from);
        }
        let kept_in_register = keeps_total(fold.reducer, &fold.body.ty);
        let mut gathering = self.gathering(
            if kept_in_register { fold.reducer } else { Reducer::List },
            &fold.body.ty,
        );
        let arena = if kept_in_register {
            Arena::Rewind
        } else {
            Arena::for_keeping(&fold.body.ty)
        };
        let source = self.get(Register::Source);
        let end = self.get(Register::End);
        let mut position = self.cell_with(Word::constant(0));
        self.repeat(BATCH, arena, |emitter, done| {
            let at = emitter.peek(&position);
            let member = match &shape.feed {
                Feed::Integers(low, high) => emitter
                    .raw(source, at, |builder, a, b| {
                        cranelift_codegen::ir::InstBuilder::iadd(builder.ins(), a, b)
                    })
                    .within(*low, *high)
                    .into(),
                Feed::WideIntegers => {
                    let first = Val::Wide(emitter.load(source, 1), emitter.load(source, 2));
                    emitter.arithmetic(Operator::Add, &first, &at.into())
                }
                Feed::Cursor(shape) => emitter.at_cursor(source, *shape, true),
                Feed::Keys(layout) => {
                    let key = emitter.key_at(source, at, layout);
                    emitter.state(layout, &key)
                }
                Feed::Words => {
                    let address = emitter.address_of(source, at);
                    emitter.load(address, 0).into()
                }
            };
            emitter.assign(&fold.binders[sweep.binder].pattern, member);
            emitter.cases(fold, sweep.binder + 1, arena, &mut |emitter, ()| {
                let mut goes_on = Label::default();
                let value = match fold.reducer {
                    Reducer::Forall | Reducer::Exists => {
                        emitter.test(fold.body, fold.reducer == Reducer::Forall, &mut goes_on);
                        emitter.fail()
                    }
                    Reducer::First => emitter.fail(),
                    _ => emitter.expr(fold.body),
                };
                emitter.place(goes_on);
                emitter.gather(&mut gathering, &value);
            });
            let next = emitter.plus(at, 1);
            let cases = emitter.peek(&gathering.cases);
            let total = emitter.peek(&gathering.total);
            let (register, gathered) = if kept_in_register {
                (Register::Total, total)
            } else {
                (Register::Kept, emitter.get(Register::Pile))
            };
            [
                (Register::Position, next),
                (Register::Cases, cases),
                (register, gathered),
            ]
            .into_iter()
            .for_each(|(register, word)| emitter.set(register, word));
            if let Some(high) = &gathering.high {
                let high = emitter.peek(high);
                emitter.set(Register::HighTotal, high);
            }
            emitter.put(&mut position, next);
            emitter.jump_if(next, Relation::Less, end, false, done);
            if let Feed::Cursor(_) = shape.feed {
                emitter.advance(source);
            }
        });
    }
}
