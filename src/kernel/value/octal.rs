//! The rules of an octal game on heaps (Guy and Smith, "The G-values of various games", 1956).
//!
//! Only `nim_value` and `period` rest on them.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use crate::source::brief;

const MAX_DIGITS: usize = 256;
/// The most heaps whose values are worked out one by one.
pub const MAX_HEAPS: usize = 1 << 27;

/// Digit k says what taking k counters from a heap may leave: no heap (1), one heap (2), or two heaps (4).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Octal {
    /// From digit 0, which is 0 or 4. Any later last digit is not 0.
    pub digits: Vec<u8>,
}

/// Values repeat with this period from this heap on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub start: usize,
    pub length: usize,
}

impl FromStr for Octal {
    type Err = String;

    fn from_str(code: &str) -> Result<Self, String> {
        let refusal = || {
            format!(
                "an octal game is written like \"0.137\" or \"4.7\", not \"{}\"",
                brief(&code)
            )
        };
        let Some((whole @ ("" | "0" | "4"), fraction)) = code.split_once('.') else {
            return Err(refusal());
        };
        let mut digits = vec![if whole == "4" { 4 } else { 0 }];
        for digit in fraction.trim_end_matches('0').chars() {
            digits.push(digit.to_digit(8).ok_or_else(refusal)? as u8);
        }
        if digits.len() > MAX_DIGITS {
            return Err(format!("an octal game has at most the limit of {MAX_DIGITS} digits"));
        }
        Ok(Self { digits })
    }
}

impl Display for Octal {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}.", self.digits[0])?;
        self.digits[1..].iter().try_for_each(|digit| write!(f, "{digit}"))
    }
}

/// What is asked about an octal game.
#[derive(Clone, Debug)]
pub enum HeapQuestion {
    /// Its Sprague-Grundy value for a heap of this size.
    Value(dashu_int::UBig),
    /// The pair of the start and the length of its period.
    Period,
}
