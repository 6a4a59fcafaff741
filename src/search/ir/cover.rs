//! An interval of a tree as a few pieces, each of which one walk of a loop nest goes through.

use std::ops::Range;

use super::space::Space;

/// The members from the first prefix on, as far as the second and without it. `None` is no limit.
#[derive(Clone, Copy)]
pub struct Interval<'d> {
    pub from: &'d [usize],
    pub before: Option<&'d [usize]>,
}

impl<'d> Interval<'d> {
    /// One of those into which ascending prefixes cut the tree, counting from 0.
    pub fn between(cuts: &'d [Vec<usize>], number: usize) -> Self {
        Self {
            from: number.checked_sub(1).map_or(&[], |previous| &cuts[previous]),
            before: cuts.get(number).map(Vec::as_slice),
        }
    }
}

/// The members that go on from a prefix with one of these digits, and perhaps the prefix itself.
pub struct Piece<'d> {
    pub prefix: &'d [usize],
    pub next: Range<usize>,
    pub has_prefix: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visit {
    Done,
    /// It is wanted again in smaller pieces. Only a piece of [`Space::Bits`] with several members may be refused.
    TooLarge,
}

/// Visits pieces that make up the interval, in order.
pub fn cover<E>(space: Space, interval: Interval, visit: &mut dyn FnMut(&Piece) -> Result<Visit, E>) -> Result<(), E> {
    Cover {
        space,
        prefix: Vec::new(),
        visit,
    }
    .descend(interval)
}

struct Cover<'v, E> {
    space: Space,
    prefix: Vec<usize>,
    visit: &'v mut dyn FnMut(&Piece) -> Result<Visit, E>,
}

const EVERYTHING: Interval = Interval {
    from: &[],
    before: None,
};

impl<E> Cover<'_, E> {
    /// The interval's digits are those that follow the prefix.
    fn descend(&mut self, Interval { from, before }: Interval) -> Result<(), E> {
        let first = from.split_first();
        let last = match before {
            Some([]) => return Ok(()),
            Some([digit, rest @ ..]) => Some((*digit, rest)),
            None => None,
        };
        if let Some((&digit, from)) = first {
            let before = last.filter(|last| last.0 == digit).map(|last| last.1);
            self.beneath(digit, Interval { from, before })?;
            if before.is_some() {
                return Ok(());
            }
        }
        let start = first.map_or(0, |(digit, _)| digit + 1);
        self.whole(start..last.map_or(usize::MAX, |last| last.0), first.is_none())?;
        last.map_or(Ok(()), |(digit, rest)| {
            self.beneath(
                digit,
                Interval {
                    from: &[],
                    before: Some(rest),
                },
            )
        })
    }

    fn beneath(&mut self, digit: usize, interval: Interval) -> Result<(), E> {
        self.prefix.push(digit);
        self.descend(interval)?;
        self.prefix.pop();
        Ok(())
    }

    fn whole(&mut self, next: Range<usize>, has_prefix: bool) -> Result<(), E> {
        let Space::Bits { n } = self.space else {
            let end = if self.prefix.len() < self.space.choices() {
                self.space.values()
            } else {
                0
            };
            let next = next.start..next.end.min(end);
            if has_prefix || !next.is_empty() {
                self.visit(next, has_prefix)?;
            }
            return Ok(());
        };
        // A piece of bits fixes the first few, and leaves the others free or leaves them all out.
        let next = next.start.max(self.prefix.last().map_or(0, |last| last + 1))..next.end.min(n);
        if has_prefix && next.end == n && self.visit(next.clone(), true)? == Visit::Done {
            return Ok(());
        }
        if has_prefix {
            self.visit(n..n, true)?;
        }
        next.into_iter().try_for_each(|digit| self.beneath(digit, EVERYTHING))
    }

    fn visit(&mut self, next: Range<usize>, has_prefix: bool) -> Result<Visit, E> {
        (self.visit)(&Piece {
            prefix: &self.prefix,
            next,
            has_prefix,
        })
    }
}
