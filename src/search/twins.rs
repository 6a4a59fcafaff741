//! Fast twins: built-ins on machine words, for compiled code to call.
//!
//! A twin gives `None` wherever the built-in has anything else to say, and the plain evaluator then runs that case. It
//! shares no code with the built-in, and a test compares the two on every small input.

/// The longest list for a twin that takes quadratic time. The plain evaluator polls the budget as it works.
pub const QUADRATIC_LIMIT: usize = 256;

pub struct Twin {
    /// The built-in's name.
    pub name: &'static str,
    pub code: Code,
}

/// A truth is 0 or 1, and a list is given by pushing its members. Options follow the other arguments.
#[derive(Clone, Copy)]
pub enum Code {
    /// Each of these takes well under a microsecond or so.
    OfNumber(fn(i64) -> Option<i64>),
    OfNumbers(fn(i64, i64) -> Option<i64>),
    OfThree(fn(i64, i64, i64) -> Option<i64>),
    ListOfNumbers(fn(i64, i64, &mut Vec<i64>) -> Option<()>),
    /// It may take as many steps as the square root of the number.
    ListOfNumber(fn(i64, &mut Vec<i64>) -> Option<()>),
    /// These take lists or sets of numbers, and at most about a millisecond beyond reading them.
    OfList(fn(&[i64]) -> Option<i64>),
    /// The result is no more than the length of the list.
    CountOfList(fn(&[i64]) -> Option<i64>),
    OfLists(fn(&[i64], &[i64]) -> Option<i64>),
    ListOfList(fn(&[i64], &mut Vec<i64>) -> Option<()>),
}
