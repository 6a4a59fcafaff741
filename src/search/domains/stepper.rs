//! A listing made from a successor rule.

use std::ops::Range;
use std::sync::Arc;

use kernel::budget::{Halt, Meter};
use kernel::value::{Flow, Listing, Value, Visitor};

/// A domain whose members are coded as lists of digits.
pub trait Stepper: Send + Sync + 'static {
    /// Saturates at `u64::MAX`.
    fn count(&self) -> u64;

    /// The member of this rank, which is less than the count.
    fn seek(&self, rank: u64, meter: &Meter) -> Result<Vec<i64>, Halt>;

    /// Steps to the next member, if there is one.
    fn advance(&self, digits: &mut Vec<i64>) -> Option<()>;

    fn member(&self, digits: &[i64]) -> Value;
}

pub fn listing(stepper: impl Stepper) -> Arc<dyn Listing> {
    Arc::new(Stepped(stepper))
}

struct Stepped<S>(S);

impl<S: Stepper> Listing for Stepped<S> {
    fn positions(&self) -> u64 {
        self.0.count()
    }

    fn walk(&self, positions: Range<u64>, meter: &Meter, visit: &mut Visitor) -> Result<Flow, Halt> {
        if positions.is_empty() {
            return Ok(Flow::Continue(()));
        }
        let mut digits = self.0.seek(positions.start, meter)?;
        for rank in positions {
            meter.tick(2 + digits.len() as u64 / 2)?;
            if visit(self.0.member(&digits)).is_break() {
                return Ok(Flow::Break(()));
            }
            let has_next = self.0.advance(&mut digits).is_some();
            debug_assert!(
                has_next || rank + 1 == self.0.count(),
                "the members end only at the last rank"
            );
        }
        Ok(Flow::Continue(()))
    }
}

/// The digits of the member of this rank. `choices` are the digits that can follow a prefix, ascending, and `count`
/// is the number of members that begin with one.
pub fn unrank(
    mut rank: u64,
    meter: &Meter,
    choices: impl Fn(&[i64]) -> Vec<i64>,
    count: impl Fn(&[i64]) -> u64,
) -> Result<Vec<i64>, Halt> {
    let mut digits = Vec::new();
    loop {
        let choices = choices(&digits);
        meter.tick(1 + choices.len() as u64 + digits.len() as u64)?;
        if choices.is_empty() {
            return Ok(digits);
        }
        for digit in choices {
            digits.push(digit);
            let below = if rank == 0 { 1 } else { count(&digits) };
            if rank < below {
                break;
            }
            rank -= below;
            digits.pop();
        }
    }
}

/// The numbers in `1..=n` that are not among the digits, ascending.
pub fn unused(n: usize, digits: &[i64]) -> Vec<i64> {
    let mut used = vec![false; n + 1];
    digits.iter().for_each(|&digit| used[digit as usize] = true);
    (1..=n as i64).filter(|&x| !used[x as usize]).collect()
}

/// The binomial coefficient, saturating.
pub fn choose(n: usize, k: usize) -> u64 {
    if k > n {
        return 0;
    }
    let k = k.min(n - k);
    let mut ways = 1u128;
    for taken in 1..=k {
        ways = ways * (n - k + taken) as u128 / taken as u128;
        if ways > u64::MAX.into() {
            return u64::MAX;
        }
    }
    ways as u64
}
