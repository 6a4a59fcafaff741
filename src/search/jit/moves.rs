//! A system's moves, compiled: from a packed state to its packed successors.

use std::sync::Mutex;

use cranelift_codegen::ir::InstBuilder;
use kernel::eval::Evaluator;
use kernel::tree::Relation::{Equal, Less};
use kernel::tree::{Move, Program};
use kernel::value::{Res, Type, Value};

use super::compile::{Code, compile};
use super::emit::{Cell, Emitter, Label, NOTHING, Val, Word};
use super::folds::Arena;
use super::held::part_type;
use super::lasting::Lasting;
use super::machine::{Machine, Memory, Register};
use super::service::Service;
use super::unit::{Optimisation, Width};
use crate::packed::{KeyLayout, Part, Slot};

/// The states need the memory more than the results of calls do.
const MEMORY_FOR_RESULTS: u64 = 8 << 20;

const BATCH: usize = 512;

/// Whether a move that changes nothing counts. It adds nothing to a search, but it makes a game endless.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum IdleMoves {
    Dropped,
    Kept,
}

pub struct CompiledMoves {
    code: Code,
    key_words: usize,
    idle: Mutex<Vec<Memory>>,
}

/// Compiled moves on one thread.
pub struct Mover<'m, 'a> {
    code: &'m Code,
    key_words: usize,
    machine: Machine<'m, 'a>,
}

impl CompiledMoves {
    pub fn new(program: &Program, layout: &KeyLayout, idle_moves: IdleMoves) -> Result<Self, String> {
        let optimisation = if layout.declared_states() > 1e5 {
            Optimisation::Thorough
        } else {
            Optimisation::Quick
        };
        Ok(Self {
            code: compile(
                program,
                &Lasting::new(MEMORY_FOR_RESULTS),
                optimisation,
                Width::OneWord,
                &|emitter| emitter.moves(layout, idle_moves),
            )?,
            key_words: layout.words,
            idle: Mutex::default(),
        })
    }

    pub fn handed_over(&self) -> impl Iterator<Item = &String> {
        self.code.handed_over.iter()
    }

    /// Gives up the working memory that earlier expansions have left.
    pub fn free_memory(&self) {
        self.idle.lock().expect("no holder panics").clear();
    }

    pub fn with_mover<T>(
        &self,
        evaluator: &mut Evaluator,
        layout: &KeyLayout,
        work: impl FnOnce(&mut Mover) -> Res<T>,
    ) -> Res<T> {
        let mut memory = self
            .idle
            .lock()
            .expect("no holder panics")
            .pop()
            .map_or_else(Memory::new, Ok)?;
        let outcome = evaluator.in_system(layout.system, &[], |evaluator| {
            work(&mut Mover {
                code: &self.code,
                key_words: self.key_words,
                machine: Machine::new(&self.code.tables, evaluator, &mut memory),
            })
        })?;
        self.idle.lock().expect("no holder panics").push(memory);
        Ok(outcome)
    }
}

impl<'a> Mover<'_, 'a> {
    pub fn evaluator(&mut self) -> &mut Evaluator<'a> {
        self.machine.evaluator
    }

    /// The successors of the first few of these states, and how many states that was: none if the first needs the
    /// plain evaluator.
    pub fn expand<const W: usize>(&mut self, keys: &[[u64; W]]) -> Res<(usize, &[[u64; W]])> {
        let machine = &mut self.machine;
        machine.rewind();
        assert!(
            W == self.key_words && !keys.is_empty(),
            "the keys are those that the code was compiled for"
        );
        machine[Register::Source] = keys.as_ptr() as i64;
        machine[Register::End] = keys.len().min(BATCH) as i64;
        // SAFETY: the machine has this code's tables, and the registers give keys of the right size.
        #[expect(unsafe_code)]
        unsafe {
            self.code.run(machine)
        };
        machine.halt.take().map_or(Ok(()), Err)?;
        Ok((
            machine[Register::Position] as usize,
            bytemuck::cast_slice::<i64, u64>(machine.kept()).as_chunks().0,
        ))
    }
}

impl Emitter<'_, '_> {
    pub fn key_at(&mut self, keys: Word, index: Word, layout: &KeyLayout) -> Vec<Word> {
        let offset = self.raw(index, Word::constant(layout.words as i64), |builder, a, b| {
            builder.ins().imul(a, b)
        });
        let address = self.address_of(keys, offset);
        (0..layout.words as i64).map(|i| self.load(address, i)).collect()
    }

    fn bits(&mut self, slot: &Slot, key: &[Word]) -> Word {
        self.raw(
            key[slot.word],
            Word::constant(slot.mask() as i64),
            |builder, word, mask| {
                let shifted = builder.ins().ushr_imm_u(word, i64::from(slot.shift));
                builder.ins().band(shifted, mask)
            },
        )
    }

    fn unpack(&mut self, part: &Part, key: &[Word]) -> Val {
        match part {
            Part::Integer(slot, low, high) => {
                let bits = self.bits(slot, key);
                if *low == 0 { bits } else { self.plus(bits, *low) }
                    .within(*low, *high)
                    .into()
            }
            Part::Bool(slot) => self.bits(slot, key).within(0, 1).into(),
            Part::Set(slot, universe) => {
                let words = [self.word(&Val::Known(universe.clone())), self.bits(slot, key)];
                self.serve(Service::Unmask, &words).into()
            }
            Part::List(parts) | Part::Perm(parts) | Part::Tuple(parts) => {
                Val::Fixed(parts.iter().map(|part| self.unpack(part, key)).collect())
            }
        }
    }

    pub fn state(&mut self, layout: &KeyLayout, key: &[Word]) -> Val {
        let block = self.word(&Val::Known(Value::State(layout.like.clone())));
        let handle = self.load(block, 1).into();
        Val::Fixed(
            [handle]
                .into_iter()
                .chain(layout.fields.iter().map(|part| self.unpack(part, key)))
                .collect(),
        )
    }

    fn write_bits(&mut self, slot: &Slot, bits: Word, key: &mut [Cell]) {
        let old = self.peek(&key[slot.word]);
        let new = self.raw(old, bits, |builder, old, bits| {
            let cleared = builder.ins().band_imm_u(old, !(slot.mask() << slot.shift) as i64);
            let shifted = builder.ins().ishl_imm_u(bits, i64::from(slot.shift));
            builder.ins().bor(cleared, shifted)
        });
        self.put(&mut key[slot.word], new);
    }

    /// Writes a value at some indices into a part. Whatever leaves its declared type fails the state.
    fn write(&mut self, part: &Part, ty: &Type, indices: &[Word], value: &Val, key: &mut [Cell]) {
        match (part, indices) {
            (Part::Integer(slot, low, high), _) => {
                let word = self.word(value);
                let word = self.require_within(word, *low, *high);
                let bits = self.plus(word, low.wrapping_neg());
                self.write_bits(slot, bits, key);
            }
            (Part::Bool(slot), _) => {
                let word = self.word(value);
                self.write_bits(slot, word, key);
            }
            (Part::Set(slot, universe), _) => {
                let universe = self.word(&Val::Known(universe.clone()));
                let seq = self.seq(value);
                let bits = self.serve(Service::Mask(ty.clone()), &[universe, seq.address, seq.length]);
                self.write_bits(slot, bits, key);
            }
            (Part::List(parts) | Part::Perm(parts) | Part::Tuple(parts), []) => {
                let value = self.fixed(value).map_or_else(|| Val::Seq(self.seq(value)), Val::Fixed);
                let length = self.length(&value);
                self.require(length, Equal, Word::constant(parts.len() as i64));
                for (i, part) in parts.iter().enumerate() {
                    let member = self.part(&value, i);
                    self.write(part, part_type(ty, i), &[], &member, key);
                }
            }
            (Part::List(parts) | Part::Perm(parts) | Part::Tuple(parts), [index, deeper @ ..]) => {
                let index = self.require_within(*index, 1, parts.len() as i64);
                let mut done = Label::default();
                for (i, part) in parts.iter().enumerate() {
                    let mut other = Label::default();
                    self.jump_if(index, Equal, Word::constant(i as i64 + 1), false, &mut other);
                    if self.has_room() {
                        self.write(part, part_type(ty, i), deeper, value, key);
                    }
                    self.jump(&mut done);
                    self.place(other);
                }
                self.fail();
                self.place(done);
            }
        }
    }

    /// Fails unless each permutation within a part is one. Its terms are in range already.
    fn require_orders(&mut self, part: &Part, key: &[Word]) {
        match part {
            Part::Perm(parts) => {
                let seen = parts.iter().fold(Word::constant(0), |seen, part| {
                    let Part::Integer(slot, ..) = part else { return seen };
                    let bits = self.bits(slot, key);
                    let bit = self.raw(Word::constant(1), bits, |builder, one, shift| {
                        builder.ins().ishl(one, shift)
                    });
                    self.raw(seen, bit, |builder, seen, bit| builder.ins().bor(seen, bit))
                });
                self.require(seen, Equal, Word::constant((1 << parts.len()) - 1));
            }
            Part::List(parts) | Part::Tuple(parts) => parts.iter().for_each(|part| self.require_orders(part, key)),
            _ => {}
        }
    }

    fn moves(&mut self, layout: &KeyLayout, idle_moves: IdleMoves) {
        let system = &self.unit.program.systems[layout.system];
        let source = self.get(Register::Source);
        let end = self.get(Register::End);
        let mut position = self.cell_with(Word::constant(0));
        self.repeat(BATCH as u64, Arena::Rewind, |emitter, done| {
            let at = emitter.peek(&position);
            let key = emitter.key_at(source, at, layout);
            let mut frame: Vec<Val> = layout.like.instance.arguments.iter().cloned().map(Val::from).collect();
            frame.extend(layout.fields.iter().map(|part| emitter.unpack(part, &key)));
            frame.resize(system.slots, NOTHING);
            emitter.frame = frame;
            for transition in &system.moves {
                let fold = transition.cases.as_fold().expect("a move's cases are a comprehension");
                emitter.cases(fold, 0, Arena::Rewind, &mut |emitter, ()| {
                    emitter.successor(layout, transition, &key, idle_moves)
                });
            }
            let next = emitter.plus(at, 1);
            let pile = emitter.get(Register::Pile);
            emitter.set(Register::Position, next);
            emitter.set(Register::Kept, pile);
            emitter.put(&mut position, next);
            emitter.jump_if(next, Less, end, false, done);
        });
    }

    /// Makes one move's assignments, and leaves the new key on the pile.
    fn successor(&mut self, layout: &KeyLayout, transition: &Move, from: &[Word], idle_moves: IdleMoves) {
        let system = &self.unit.program.systems[layout.system];
        let mut key = from.iter().map(|&word| self.cell_with(word)).collect::<Vec<_>>();
        let assignments = &transition.cases.args[transition.cases.args.len() - 1].args[1..];
        let mut places = Vec::<(usize, Vec<Word>)>::new();
        let mut reordered = Vec::new();
        for (assignment, &target) in assignments.iter().zip(&transition.targets) {
            let mut values: Vec<Val> = assignment.args.iter().map(|part| self.expr(part)).collect();
            let value = values.pop().unwrap_or(NOTHING);
            let indices: Vec<Word> = values.iter().map(|index| self.word(index)).collect();
            for (_, earlier) in places.iter().filter(|(other, _)| *other == target) {
                let mut apart = Label::default();
                earlier
                    .iter()
                    .zip(&indices)
                    .for_each(|(&a, &b)| self.jump_if(a, Equal, b, false, &mut apart));
                self.fail();
                self.place(apart);
            }
            self.write(
                &layout.fields[target],
                &system.fields[target].declared.ty(),
                &indices,
                &value,
                &mut key,
            );
            let keeps_terms = indices.is_empty()
                && matches!(layout.fields[target], Part::Perm(_))
                && is_rearrangement(&self.frame[system.parameters.len() + target], &value);
            reordered.extend((!keeps_terms && !reordered.contains(&target)).then_some(target));
            places.push((target, indices));
        }
        let key: Vec<Word> = key.iter().map(|cell| self.peek(cell)).collect();
        reordered
            .into_iter()
            .for_each(|target| self.require_orders(&layout.fields[target], &key));
        let mut changed = Label::default();
        let mut done = Label::default();
        if idle_moves == IdleMoves::Dropped {
            key.iter()
                .zip(from)
                .for_each(|(&new, &old)| self.jump_if(new, Equal, old, false, &mut changed));
            self.jump(&mut done);
        }
        self.place(changed);
        key.into_iter().for_each(|word| self.push(word));
        self.place(done);
    }
}

/// Whether a list is made of the very words of another, so that it is a permutation if that is.
fn is_rearrangement(old: &Val, new: &Val) -> bool {
    let sorted = |value: &Val| {
        let Val::Fixed(members) = value else { return None };
        let mut words = members
            .iter()
            .map(|member| if let Val::Word(word) = member { word.ssa } else { None })
            .collect::<Option<Vec<_>>>()?;
        words.sort();
        Some(words)
    };
    sorted(old).is_some_and(|old| Some(old) == sorted(new))
}
