//! A cursor on a classical domain. It lies in the arena, where compiled code reads its current member.
//!
//! After the header come the digits, and then, if there is a ground set, the members that they stand for.

use std::mem::offset_of;

use super::held::{block_words, words_mut};
use super::machine::{Machine, Register};
use crate::domains::Shape;

#[repr(C)]
struct Header {
    shape: Shape,
    /// The ground set's block, or 0.
    ground: i64,
    /// The most digits that a member has.
    capacity: i64,
    length: i64,
    /// The steps after which it fails the case.
    patience: u64,
}

/// Places in a cursor, in words.
pub const CAPACITY: i64 = offset_of!(Header, capacity) as i64 / 8;
pub const LENGTH: i64 = offset_of!(Header, length) as i64 / 8;
pub const DIGITS: i64 = size_of::<Header>() as i64 / 8;

/// For a loop within a case. A long one that has not ended soon goes to the evaluator, which offers it as a loop of its
/// own, to be pruned.
pub fn patience(members: u64) -> u64 {
    if members >= 1 << 18 {
        (members / 32).min(1 << 16)
    } else {
        u64::MAX
    }
}

/// A cursor at the member of this rank.
///
/// # Safety
///
/// `ground` must be 0, or a block that lasts as long as the cursor is used.
#[expect(unsafe_code)]
pub unsafe fn open(machine: &mut Machine, shape: Shape, ground: i64, rank: u64, patience: u64) -> Option<i64> {
    let capacity = match shape {
        Shape::Perms(n) | Shape::Subsets(n) | Shape::Partitions(n) | Shape::Compositions(n) => n,
        Shape::Combinations(_, length) | Shape::Words(_, length) => length,
    };
    let digits = shape
        .seek(rank, &machine.evaluator.meter)
        .inspect_err(|halt| machine.halt = Some(halt.clone()))
        .ok()?;
    let (address, block) = machine.claim(DIGITS as usize + 2 * capacity)?;
    let (head, rest) = block.split_at_mut(DIGITS as usize);
    rest[..digits.len()].copy_from_slice(&digits);
    let header = Header {
        shape,
        ground,
        capacity: capacity as i64,
        length: digits.len() as i64,
        patience,
    };
    // SAFETY: the caller vouches for the ground set, and `head` has the size and alignment of a header.
    unsafe {
        spell(&header, rest);
        head.as_mut_ptr().cast::<Header>().write(header);
    }
    Some(address)
}

/// Writes the members that the digits stand for.
///
/// # Safety
///
/// As for [`open`].
#[expect(unsafe_code)]
unsafe fn spell(header: &Header, rest: &mut [i64]) {
    if header.ground == 0 {
        return;
    }
    // SAFETY: the caller's promise.
    let ground = unsafe { block_words(header.ground) };
    let (digits, spelled) = rest.split_at_mut(header.capacity as usize);
    for (member, &digit) in spelled.iter_mut().zip(&digits[..header.length as usize]) {
        *member = ground[digit as usize];
    }
}

/// Steps a cursor, and says whether it has a member.
///
/// # Safety
///
/// The address must be one that [`open`] gave, since when the arena has not been rewound past it.
#[expect(unsafe_code)]
pub unsafe extern "C" fn advance(machine: &mut Machine, address: i64) -> i64 {
    // SAFETY: `open` wrote a header there, and compiled code is waiting for this call.
    let header = unsafe { &mut *(address as *mut Header) };
    header.patience -= 1;
    if header.patience == 0 {
        machine[Register::Failed] = 1;
        return 0;
    }
    // SAFETY: it claimed these words too.
    let rest = unsafe { words_mut(address + 8 * DIGITS, 2 * header.capacity) };
    let digits = &mut rest[..header.length as usize];
    let stepped = match header.shape {
        shape @ Shape::Perms(_) => return shape.advance_in_place(digits).is_some().into(),
        shape @ (Shape::Combinations(..) | Shape::Words(..)) => shape.advance_in_place(digits),
        shape @ (Shape::Subsets(_) | Shape::Partitions(_) | Shape::Compositions(_)) => {
            let growing = &mut machine.memory.listing;
            growing.clear();
            growing.extend_from_slice(digits);
            let stepped = shape.advance(growing);
            rest[..growing.len()].copy_from_slice(growing);
            header.length = growing.len() as i64;
            stepped
        }
    };
    if stepped.is_some() {
        // SAFETY: the ground set is the one that `open` was given.
        unsafe { spell(header, rest) };
    }
    stepped.is_some().into()
}
