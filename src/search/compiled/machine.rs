//! What compiled code runs on: its registers, its memory, and values as machine words.
//!
//! A number, a boolean or a letter is a word. A tuple, list, set or string is the address of a block: its length,
//! then a word for each member. A state is a block whose first member is a handle on its system; a grid or a
//! strategy is a handle. Blocks live in the arena, which compiled code rewinds after each case, or in a [`Pool`].

use std::cmp::Ordering;

use foldhash::HashMap;
use memmap2::MmapMut;

use super::services::Service;
use crate::budget::Halt;
use crate::lang::eval::Evaluator;
use crate::lang::graph::state;
use crate::lang::types::Type;
use crate::value::Value;

const ARENA_WORDS: usize = 1 << 21;
const PILE_WORDS: usize = 1 << 21;
/// Remembered calls, and the words of each: its result and then its key.
const CALLS: usize = 1 << 16;
pub const CALL_WORDS: usize = 16;
const REGISTERS: usize = Register::Passed as usize + 1;

/// The words at the start of a [`Machine`], which compiled code reads and writes directly.
#[derive(Clone, Copy)]
pub enum Register {
    /// The arena's first free address, and its end.
    Top,
    Limit,
    /// The same for the pile, where lists of unknown length are gathered.
    Pile,
    PileLimit,
    /// Turns of loops left before the budget is polled.
    Fuel,
    /// Not zero once the case must go to the plain evaluator.
    Failed,
    /// Of recursion, and the calls since it was last 0.
    Depth,
    Calls,
    /// The next member to try, and how many there are.
    Position,
    End,
    /// Where the members come from.
    Source,
    /// The captured variables' block.
    Given,
    /// As they stood after the last whole member.
    Cases,
    Total,
    Kept,
    Premise,
    /// One more word to or from a service.
    Passed,
}

/// Blocks and handles that outlive a case.
#[derive(Default)]
pub struct Pool {
    blocks: Vec<Box<[i64]>>,
    pub handles: Vec<Value>,
}

/// Somewhere that values can be written as words.
pub trait Heap {
    fn block(&mut self, members: &[i64]) -> Option<i64>;
    fn handle(&mut self, value: &Value) -> i64;

    /// `None` if the value holds a number that is not a machine integer, or does not fit.
    fn encode(&mut self, value: &Value) -> Option<i64> {
        let members: Vec<i64> = match value {
            Value::Int(n) => return Some(*n),
            Value::Bool(truth) => return Some(i64::from(*truth)),
            Value::Big(_) | Value::Infinity | Value::Domain(_) => return None,
            Value::Grid(_) | Value::Strategy(_) => return Some(self.handle(value)),
            Value::Str(letters) => letters.iter().map(|&letter| letter as i64).collect(),
            Value::State(state) => [Some(self.handle(value))]
                .into_iter()
                .chain(state.fields.iter().map(|field| self.encode(field)))
                .collect::<Option<_>>()?,
            _ => value.items().iter().map(|item| self.encode(item)).collect::<Option<_>>()?,
        };
        self.block(&members)
    }
}

/// A handle's low bits say which table it is in.
#[derive(Clone, Copy)]
pub enum Table {
    Constants,
    Lasting,
    Case,
}

pub struct Pooled<'p>(pub &'p mut Pool, pub Table);

impl Heap for Pooled<'_> {
    fn block(&mut self, members: &[i64]) -> Option<i64> {
        self.0.blocks.push([members.len() as i64].iter().chain(members).copied().collect());
        self.0.blocks.last().map(|block| block.as_ptr() as i64)
    }

    fn handle(&mut self, value: &Value) -> i64 {
        self.0.handles.push(value.clone());
        (self.0.handles.len() as i64 - 1) << 2 | self.1 as i64
    }
}

/// A thread's memory, kept from chunk to chunk.
pub struct Memory {
    /// The arena, the pile and the table of calls. Mapped, so that only what is touched costs anything.
    words: MmapMut,
    pub lasting: Pool,
    /// The results of expressions that are the same in every case, by site.
    pub once: HashMap<i64, Option<i64>>,
    /// The functions whose calls branch too much to go unremembered, and so are left to the plain evaluator.
    pub handed_over: Vec<usize>,
    pub digits: Vec<i64>,
    handles: Vec<Value>,
}

impl Memory {
    pub fn new() -> Result<Self, Halt> {
        let words = MmapMut::map_anon(8 * (ARENA_WORDS + PILE_WORDS + CALLS * CALL_WORDS));
        let words = words.map_err(|error| Halt::TooLarge(format!("there is no memory for compiled code: {error}")))?;
        Ok(Self {
            words,
            lasting: Pool::default(),
            once: HashMap::default(),
            handed_over: Vec::new(),
            digits: Vec::new(),
            handles: Vec::new(),
        })
    }
}

/// What compiled code refers to.
#[derive(Default)]
pub struct Tables {
    pub services: Vec<Service>,
    pub constants: Pool,
}

#[repr(C)]
pub struct Machine<'m, 'a> {
    registers: [i64; REGISTERS],
    pub tables: &'m Tables,
    pub evaluator: &'m mut Evaluator<'a>,
    pub memory: &'m mut Memory,
    pub halt: Option<Halt>,
    /// The address of the arena, and of the pile.
    floors: (i64, i64),
}

impl std::ops::Index<Register> for Machine<'_, '_> {
    type Output = i64;

    fn index(&self, register: Register) -> &i64 {
        &self.registers[register as usize]
    }
}

impl std::ops::IndexMut<Register> for Machine<'_, '_> {
    fn index_mut(&mut self, register: Register) -> &mut i64 {
        &mut self.registers[register as usize]
    }
}

/// The `length` words at an address that compiled code or this module produced.
#[allow(unsafe_code)]
pub(super) fn words<'w>(address: i64, length: i64) -> &'w [i64] {
    // SAFETY: such an address lies in the arena, the pile, a pool or a batch, all of which outlive the call into
    // compiled code; what is read was written before, and is not written while the slice is in use.
    unsafe { std::slice::from_raw_parts(address as *const i64, length as usize) }
}

/// The same, for words in the arena or the pile that nothing else is reading.
#[allow(unsafe_code)]
pub(super) fn words_mut<'w>(address: i64, length: i64) -> &'w mut [i64] {
    // SAFETY: as for `words`; callers pass only freshly claimed words, the top of the pile, a cursor's own block, or
    // one entry of the table of calls.
    unsafe { std::slice::from_raw_parts_mut(address as *mut i64, length as usize) }
}

pub(super) fn members<'w>(block: i64) -> &'w [i64] {
    words(block + 8, words(block, 1)[0])
}

pub fn is_scalar(ty: &Type) -> bool {
    matches!(ty, Type::Number | Type::Bool | Type::Never)
}

/// The type of the word at place `index` of a block. A letter is a number here.
pub fn part_type(ty: &Type, index: usize) -> &Type {
    match ty {
        Type::List(member) | Type::Set(member) => member,
        Type::Tuple(parts) => &parts[index],
        _ => &Type::Number,
    }
}

/// The order of two values of a type that holds no handle.
pub(super) fn order(ty: &Type, a: i64, b: i64) -> Ordering {
    if is_scalar(ty) { a.cmp(&b) } else { order_of_members(ty, members(a), members(b)) }
}

pub(super) fn order_of_members(ty: &Type, a: &[i64], b: &[i64]) -> Ordering {
    let mut pairs = a.iter().zip(b).enumerate().map(|(i, (&a, &b))| order(part_type(ty, i), a, b));
    pairs.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
}

impl<'m, 'a> Machine<'m, 'a> {
    pub fn new(tables: &'m Tables, evaluator: &'m mut Evaluator<'a>, memory: &'m mut Memory) -> Self {
        let arena = memory.words.as_mut_ptr() as i64;
        let floors = (arena, arena + 8 * ARENA_WORDS as i64);
        let mut machine = Self { registers: [0; REGISTERS], tables, evaluator, memory, halt: None, floors };
        machine.rewind();
        machine
    }

    /// Forgets every case so far.
    pub fn rewind(&mut self) {
        let fuel = self[Register::Fuel];
        self.registers = [0; REGISTERS];
        (self[Register::Top], self[Register::Limit]) = (self.floors.0, self.floors.0 + 8 * ARENA_WORDS as i64);
        (self[Register::Pile], self[Register::PileLimit]) = (self.floors.1, self.floors.1 + 8 * PILE_WORDS as i64);
        (self[Register::Kept], self[Register::Fuel]) = (self.floors.1, fuel);
        self.memory.handles.clear();
    }

    /// What the whole members so far have left on the pile.
    pub fn kept<'w>(&self) -> &'w [i64] {
        words(self.floors.1, (self[Register::Kept] - self.floors.1) / 8)
    }

    /// The one place in the table where a call with this hash may be remembered.
    pub fn call_entry<'w>(&mut self, hash: u64) -> &'w mut [i64] {
        words_mut(self.floors.1 + 8 * (PILE_WORDS + hash as usize % CALLS * CALL_WORDS) as i64, CALL_WORDS as i64)
    }

    /// Claims words in the arena.
    pub fn claim(&mut self, length: usize) -> Option<i64> {
        let address = self[Register::Top];
        self[Register::Top] =
            (length <= (self[Register::Limit] - address) as usize / 8).then(|| address + 8 * length as i64)?;
        Some(address)
    }

    /// Whether the handles made since the last rewind are few enough to go on.
    pub fn has_room(&self) -> bool {
        self.memory.handles.len() < 1 << 18
    }

    fn held(&self, handle: i64) -> &Value {
        let tables = [&self.tables.constants.handles, &self.memory.lasting.handles, &self.memory.handles];
        &tables[handle as usize & 3][handle as usize >> 2]
    }

    pub fn decode(&self, ty: &Type, word: i64) -> Value {
        let parts =
            || members(word).iter().enumerate().map(|(i, &member)| self.decode(part_type(ty, i), member)).collect();
        match ty {
            Type::Number | Type::Never => Value::Int(word),
            Type::Bool => Value::Bool(word != 0),
            Type::Str => Value::Str(members(word).iter().filter_map(|&letter| char::from_u32(letter as u32)).collect()),
            Type::Tuple(_) => Value::Tuple(parts()),
            Type::List(_) => Value::List(parts()),
            Type::Set(_) => Value::Set(parts()),
            Type::Grid(_) | Type::Strategy => self.held(word).clone(),
            Type::State(_) => {
                let like = state(self.held(members(word)[0]));
                let types = self.evaluator.context.program.field_types(like.instance.system);
                like.with_fields(
                    types.iter().zip(&members(word)[1..]).map(|(ty, &field)| self.decode(ty, field)).collect(),
                )
                .into()
            }
        }
    }
}

impl Heap for Machine<'_, '_> {
    fn block(&mut self, members: &[i64]) -> Option<i64> {
        let address = self.claim(members.len() + 1)?;
        let block = words_mut(address, members.len() as i64 + 1);
        block[0] = members.len() as i64;
        block[1..].copy_from_slice(members);
        Some(address)
    }

    fn handle(&mut self, value: &Value) -> i64 {
        self.memory.handles.push(value.clone());
        (self.memory.handles.len() as i64 - 1) << 2 | Table::Case as i64
    }
}
