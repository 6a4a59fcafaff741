//! What compiled code calls out for. A service that cannot give a word fails the case, which the plain evaluator
//! then runs.

use std::hash::BuildHasher;

use super::machine::{
    CALL_WORDS, Heap, Machine, Pooled, Register, Table, is_scalar, members, order, order_of_members, part_type, words,
    words_mut,
};
use super::natives::{self, Takes};
use crate::lang::builtins::Builtin;
use crate::lang::domain::is_dense;
use crate::lang::eval::Res;
use crate::lang::tree::{Expr, Function, Reducer};
use crate::lang::types::Type;
use crate::rules::shapes::Shape;
use crate::value::Value;
use crate::value::number::Operator;

/// Turns of loops between polls of the budget.
pub const FUEL: i64 = 1 << 14;
/// Past this many calls from one outermost call, recursion goes to the plain evaluator, whose memory forgets nothing
/// that is still needed.
pub const MAX_CALLS: i64 = 1 << 16;
/// The longest domain that is written out for compiled code.
const WRITTEN_OUT: u64 = 1 << 16;

/// An operand of the plain evaluator.
pub enum Operand {
    Known(Value),
    /// The next word of the block passed.
    Passed(Type),
}

/// Each takes up to four words. A sequence is passed as two: its address and its length.
pub enum Service {
    /// Every service polls the budget once the fuel has run out. This one does nothing else.
    Poll,
    Power,
    /// A built-in on words, with the type of its first argument.
    Native(Builtin, Type),
    /// The order of two sequences: -1, 0 or 1.
    Order(Type),
    /// Whether a sequence with members of this type holds a word.
    Holds(Type),
    /// Two sequences as one block.
    Join,
    /// The words on the pile from an address on, as a list, a set or a tally.
    Collect(Reducer, Type),
    /// A cursor on the domain with these one or two sizes and this ground set, or 0 if it is empty.
    Open(fn(usize, usize) -> Shape),
    /// The members of a constant block that a mask picks, and the reverse.
    Unmask,
    Mask(Type),
    /// Gives a [`Recalled`] for a call of this function, and leaves any result in [`Register::Passed`].
    Recall(usize),
    /// Remembers the word in [`Register::Passed`] as the call's result.
    Remember(usize),
    /// The plain evaluator applies a node, or a function, to these operands.
    Operate(Expr, Vec<Operand>),
    Apply(usize, Vec<Operand>),
    /// The plain evaluator evaluates an expression in a frame with these slots set.
    Evaluate {
        expr: Expr,
        frame: usize,
        slots: Vec<usize>,
        operands: Vec<Operand>,
    },
}

pub enum Recalled {
    Unknown,
    Known,
    ForTheEvaluator,
}

/// Whether a function's calls can go in the table, if their arguments are short.
pub fn is_remembered(function: &Function) -> bool {
    function.parameters.len() <= 4 && is_scalar(&function.result) && function.parameters.iter().all(Type::is_data)
}

/// Appends a value's words to a key, each block after its length.
fn flatten(ty: &Type, word: i64, key: &mut [i64], length: &mut usize) -> Option<()> {
    let parts = if is_scalar(ty) { &[] } else { members(word) };
    *key.get_mut(*length)? = if is_scalar(ty) { word } else { parts.len() as i64 };
    *length += 1;
    parts.iter().enumerate().try_for_each(|(i, &part)| flatten(part_type(ty, i), part, key, length))
}

/// The words of a cursor. The digits follow, and then, if there is a ground set, the members that they stand for.
pub mod cursor {
    pub const SHAPE: usize = 0;
    pub const GROUND: usize = 3;
    pub const CAPACITY: usize = 4;
    pub const LENGTH: usize = 5;
    pub const DIGITS: usize = 6;
}

impl Machine<'_, '_> {
    fn operands(&self, operands: &[Operand], block: i64) -> Vec<Value> {
        let mut passed = members(block).iter();
        let value = |operand: &Operand| match operand {
            Operand::Known(value) => value.clone(),
            Operand::Passed(ty) => self.decode(ty, *passed.next().expect("a word was passed for each")),
        };
        operands.iter().map(value).collect()
    }

    /// An error is left for the plain evaluator to meet again, with the whole case around it.
    fn received(&mut self, outcome: Res) -> Option<Value> {
        let value = outcome.and_then(|value| {
            let short = is_dense(&value)
                && matches!(value, Value::Domain(_))
                && self.evaluator.stage(&value, 0)?.is_some_and(|listing| listing.positions() <= WRITTEN_OUT);
            if short { self.evaluator.force(value) } else { Ok(value) }
        });
        value.inspect_err(|failure| self.halt = failure.halt().cloned()).ok().filter(|_| self.has_room())
    }

    /// A cursor at the member of this rank.
    pub fn open(&mut self, shape: Shape, ground: i64, rank: u64) -> Option<i64> {
        let (kind, a, b, capacity) = match shape {
            Shape::Perms(n) => (0, n, 0, n),
            Shape::Subsets(n) => (1, n, 0, n),
            Shape::Combinations(n, k) => (2, n, k, k),
            Shape::Words(letters, n) => (3, letters, n, n),
            Shape::Partitions(n) => (4, n, 0, n),
            Shape::Compositions(n) => (5, n, 0, n),
            Shape::SetPartitions(_) => return None,
        };
        let digits = shape.seek(rank, &self.evaluator.meter).inspect_err(|halt| self.halt = Some(halt.clone())).ok()?;
        let address = self.claim(cursor::DIGITS + 2 * capacity)?;
        let block = words_mut(address, (cursor::DIGITS + 2 * capacity) as i64);
        block[..cursor::DIGITS].copy_from_slice(&[
            kind,
            a as i64,
            b as i64,
            ground,
            capacity as i64,
            digits.len() as i64,
        ]);
        block[cursor::DIGITS..][..digits.len()].copy_from_slice(&digits);
        spell(block);
        Some(address)
    }

    /// A call's key, and the entry where it belongs.
    fn entry<'w>(&mut self, index: usize, arguments: [i64; 4]) -> Option<([i64; CALL_WORDS - 1], &'w mut [i64])> {
        let (function, mut key, mut length) =
            (&self.evaluator.context.program.functions[index], [0; CALL_WORDS - 1], 1);
        key[0] = index as i64 + 1;
        is_remembered(function).then_some(())?;
        function
            .parameters
            .iter()
            .zip(arguments)
            .try_for_each(|(ty, word)| flatten(ty, word, &mut key, &mut length))?;
        Some((key, self.call_entry(foldhash::quality::FixedState::default().hash_one(&key[..length]))))
    }

    fn serve(&mut self, site: i64, given @ [a, b, c, d]: [i64; 4]) -> Option<i64> {
        let service = &self.tables.services[site as usize];
        self[Register::Fuel] -= match service {
            Service::Native(builtin, _) if let Some(Takes::Sequences(_)) = natives::signature(*builtin) => {
                (b + 1).saturating_mul(d + 1).min(8 * FUEL) / 8
            }
            Service::Native(Builtin::Factors | Builtin::Divisors, _) => {
                a.unsigned_abs().isqrt().min(FUEL as u64 * 8) as i64 / 8
            }
            Service::Order(_) | Service::Holds(_) | Service::Join => (b + d) / 16,
            Service::Collect(..) => (self[Register::Pile] - a) / 64,
            Service::Operate(..) | Service::Apply(..) | Service::Evaluate { .. } => 4,
            _ => 0,
        };
        if self[Register::Fuel] <= 0 {
            self[Register::Fuel] = FUEL;
            self.evaluator.meter.budget().poll().inspect_err(|halt| self.halt = Some(halt.clone())).ok()?;
        }
        match service {
            Service::Poll => Some(0),
            Service::Power => Operator::Power.on_words(a, b),
            Service::Native(builtin, ty) => natives::apply(self, *builtin, ty, given),
            Service::Order(ty) => Some(order_of_members(ty, words(a, b), words(c, d)) as i64),
            Service::Holds(ty) => Some(words(a, b).iter().any(|&member| order(ty, member, c).is_eq()).into()),
            Service::Join => {
                let address = self.block(words(a, b))?;
                words_mut(self.claim(d as usize)?, d).copy_from_slice(words(c, d));
                words_mut(address, 1)[0] = b + d;
                Some(address)
            }
            Service::Collect(reducer, ty) => {
                let gathered = words_mut(a, (std::mem::replace(&mut self[Register::Pile], a) - a) / 8);
                natives::collect(self, *reducer, ty, gathered)
            }
            Service::Open(shape) => match shape(a as usize, b as usize) {
                shape if shape.count(&[]) == 0 => Some(0),
                shape => self.open(shape, c, 0),
            },
            Service::Unmask => {
                let picked: Vec<i64> =
                    members(a).iter().enumerate().filter(|(i, _)| b >> i & 1 == 1).map(|(_, &member)| member).collect();
                self.block(&picked)
            }
            Service::Mask(ty) => {
                let place = |member: i64| {
                    members(a).binary_search_by(|&candidate| order(part_type(ty, 0), candidate, member)).ok()
                };
                words(b, c).iter().try_fold(0, |mask, &member| Some(mask | 1 << place(member)?))
            }
            Service::Recall(function) => Some(match self.entry(*function, given) {
                Some((key, entry)) if entry[1..] == key => {
                    self[Register::Passed] = entry[0];
                    Recalled::Known
                }
                Some(_) => Recalled::Unknown,
                None => {
                    if self[Register::Calls] >= MAX_CALLS && !self.memory.handed_over.contains(function) {
                        self.memory.handed_over.push(*function);
                    }
                    if self.memory.handed_over.contains(function) {
                        Recalled::ForTheEvaluator
                    } else {
                        Recalled::Unknown
                    }
                }
            } as i64),
            Service::Remember(function) => {
                if let Some((key, entry)) = self.entry(*function, given) {
                    entry[0] = self[Register::Passed];
                    entry[1..].copy_from_slice(&key);
                }
                Some(0)
            }
            Service::Operate(expr, operands) => {
                let operands = self.operands(operands, a);
                let outcome = self.evaluator.operate(expr, operands);
                self.received(outcome).and_then(|value| self.encode(&value))
            }
            Service::Apply(function, operands) => {
                let operands = self.operands(operands, a);
                let outcome = self.evaluator.apply(*function, &operands);
                self.received(outcome).and_then(|value| self.encode(&value))
            }
            Service::Evaluate { expr, frame, slots, operands } => {
                let is_constant = members(a).is_empty();
                if let Some(&word) = self.memory.once.get(&site).filter(|_| is_constant) {
                    return word;
                }
                let mut frame = vec![Value::Int(0); *frame];
                slots.iter().zip(self.operands(operands, a)).for_each(|(&slot, value)| frame[slot] = value);
                let outcome = self.evaluator.with_frame(frame, |evaluator| evaluator.lazy(expr));
                let value = self.received(outcome)?;
                if !is_constant {
                    return self.encode(&value);
                }
                let word = Pooled(&mut self.memory.lasting, Table::Lasting).encode(&value);
                *self.memory.once.entry(site).or_insert(word)
            }
        }
    }
}

pub extern "C" fn serve(machine: &mut Machine, site: i64, a: i64, b: i64, c: i64, d: i64) -> i64 {
    machine.serve(site, [a, b, c, d]).unwrap_or_else(|| {
        machine[Register::Failed] = 1;
        0
    })
}

/// Writes the members that a cursor's digits stand for.
fn spell(block: &mut [i64]) {
    let (head, rest) = block.split_at_mut(cursor::DIGITS);
    if head[cursor::GROUND] != 0 {
        let (digits, spelled) = rest.split_at_mut(head[cursor::CAPACITY] as usize);
        let ground = members(head[cursor::GROUND]);
        spelled
            .iter_mut()
            .zip(&digits[..head[cursor::LENGTH] as usize])
            .for_each(|(member, &digit)| *member = ground[digit as usize]);
    }
}

/// Steps a cursor, and says whether it has a member.
pub extern "C" fn advance(machine: &mut Machine, address: i64) -> i64 {
    let capacity = words(address, cursor::DIGITS as i64)[cursor::CAPACITY];
    let block = words_mut(address, cursor::DIGITS as i64 + 2 * capacity);
    let (head, digits) = block.split_at_mut(cursor::DIGITS);
    let (a, b, length) =
        (head[cursor::SHAPE + 1] as usize, head[cursor::SHAPE + 2] as usize, head[cursor::LENGTH] as usize);
    let stepped = match head[cursor::SHAPE] {
        0 => return Shape::Perms(a).advance_in_place(&mut digits[..length]).is_some().into(),
        2 => Shape::Combinations(a, b).advance_in_place(&mut digits[..length]),
        3 => Shape::Words(a, b).advance_in_place(&mut digits[..length]),
        kind => {
            let growing = &mut machine.memory.digits;
            growing.clear();
            growing.extend_from_slice(&digits[..length]);
            let stepped = (if kind == 1 {
                Shape::Subsets(a)
            } else if kind == 4 {
                Shape::Partitions(a)
            } else {
                Shape::Compositions(a)
            })
            .advance(growing);
            digits[..growing.len()].copy_from_slice(growing);
            head[cursor::LENGTH] = growing.len() as i64;
            stepped
        }
    };
    stepped.inspect(|()| spell(block)).is_some().into()
}
