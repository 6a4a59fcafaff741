//! Counts strategies on labelled coins, a class at a time.

use std::io::{self, Read, Write};

use dashu_base::BitTest;
use dashu_int::UBig;
use foldhash::HashMap;
use kernel::budget::{Halt, Meter};

use super::classes::{Classes, LEFT, OFF, Position, RIGHT};
use crate::job::{Job, fits, read_count, read_list, write_count, write_list};
use crate::room::make_room;

const FORMAT: u32 = 1;
const MAX_BITS: usize = 1 << 24;

/// What has been counted so far.
pub struct Counts {
    /// By depth, up to that of the question.
    known: Vec<HashMap<Position, UBig>>,
    /// The strategies whose first weighing has fewer than `first_left` suspects on the left.
    first_left: u64,
    sum: UBig,
}

impl Counts {
    fn none(depth: u32) -> Self {
        Self {
            known: vec![HashMap::default(); depth as usize + 1],
            first_left: 0,
            sum: UBig::ZERO,
        }
    }

    /// For asking about many positions, up to this depth. None of them counts as the start.
    pub fn for_positions(depth: u32) -> Self {
        Self::none(depth + 1)
    }

    pub fn of(&mut self, classes: &Classes, position: &[u64], depth: u32, meter: &Meter) -> Result<UBig, Halt> {
        Census {
            classes,
            job: None,
            meter,
            counts: self,
            binomials: HashMap::default(),
        }
        .strategies(position, depth)
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let sizes = self.known.iter().map(|known| known.len() as u64);
        write_list(out, &Vec::from_iter([self.first_left].into_iter().chain(sizes)))?;
        write_count(out, &self.sum)?;
        let mut known = self.known.iter().flatten();
        known.try_for_each(|(position, count)| write_list(out, position).and_then(|()| write_count(out, count)))
    }

    fn read(input: &mut dyn Read, depth: u32) -> io::Result<Self> {
        let head: Vec<u64> = read_list(input)?;
        let sum = read_count(input)?;
        fits(head.len() == depth as usize + 2)?;
        let level = |&size: &u64| (0..size).map(|_| Ok((read_list(input)?, read_count(input)?))).collect();
        Ok(Self {
            known: head[1..].iter().map(level).collect::<io::Result<_>>()?,
            first_left: head[0],
            sum,
        })
    }
}

pub struct Census<'a> {
    classes: &'a Classes,
    /// Where the counts are saved, if anywhere.
    job: Option<&'a Job<'a>>,
    meter: &'a Meter,
    counts: &'a mut Counts,
    /// Rows of Pascal's triangle.
    binomials: HashMap<u64, Vec<UBig>>,
}

/// A weighing in which the suspects of the first few classes have been placed.
struct Partial<'a> {
    position: &'a [u64],
    depth: u32,
    /// The ways for the real coins to make up each difference between the pans.
    fillings: Vec<UBig>,
    after: [Position; 3],
    pans: [u64; 2],
}

impl<'a> Census<'a> {
    pub fn count(classes: &'a Classes, start: &[u64], depth: u32, job: &'a Job) -> Result<UBig, Halt> {
        let saved = job.restore_format(FORMAT, |input| Counts::read(input, depth))?;
        let counts = &mut saved.unwrap_or_else(|| Counts::none(depth));
        let meter = &job.budget.meter();
        let mut census = Census {
            classes,
            job: Some(job),
            meter,
            counts,
            binomials: HashMap::default(),
        };
        census
            .strategies(start, depth)
            .or_else(|halt| census.checkpoint(Some(&halt)).and(Err(halt)))
    }

    fn checkpoint(&self, halt: Option<&Halt>) -> Result<(), Halt> {
        self.job.map_or(Ok(()), |job| {
            job.checkpoint(halt, || 0, FORMAT, |out| self.counts.write(out))
        })
    }

    fn choose(&mut self, n: u64, k: u64) -> Result<&UBig, Halt> {
        let row = self.binomials.entry(n).or_insert_with(|| vec![UBig::ONE]);
        for i in row.len() as u64..=k {
            self.meter.tick(1 + i / 8)?;
            row.push(&row[i as usize - 1] * (n - i + 1) / i);
        }
        Ok(&row[k as usize])
    }

    fn strategies(&mut self, position: &[u64], depth: u32) -> Result<UBig, Halt> {
        let is_settled = self.classes.is_settled(position);
        if is_settled || depth == 0 {
            return Ok(u8::from(is_settled).into());
        }
        if let Some(count) = self.counts.known[depth as usize].get(position) {
            return Ok(count.clone());
        }
        let real = position[0];
        let suspects = position[1..].iter().sum::<u64>();
        let mut fillings = Vec::new();
        for difference in 0..=real.min(suspects) {
            let mut ways = UBig::ZERO;
            for fewer in 0..=(real - difference) / 2 {
                ways += self.choose(real, fewer)?.clone() * self.choose(real - fewer, fewer + difference)?;
            }
            fillings.push(ways);
        }
        let mut all_real = vec![0; position.len()];
        all_real[0] = real + suspects;
        let after = [OFF, LEFT, RIGHT].map(|_| all_real.clone());
        let count = self.place(
            &mut Partial {
                position,
                depth,
                fillings,
                after,
                pans: [0, 0],
            },
            1,
        )?;
        let known = &mut self.counts.known[depth as usize];
        make_room(known, self.meter.budget())?;
        known.insert(position.to_vec(), count.clone());
        self.checkpoint(None).map(|()| count)
    }

    /// The strategies that begin with any completion of this weighing.
    fn place(&mut self, partial: &mut Partial, from: usize) -> Result<UBig, Halt> {
        self.meter.tick(3)?;
        let position = partial.position;
        let difference = partial.pans[0].abs_diff(partial.pans[1]);
        if difference > position[0] + position[from..].iter().sum::<u64>() {
            return Ok(UBig::ZERO);
        }
        let Some(class) = (from..position.len()).find(|&class| position[class] > 0) else {
            let mut ways = &partial.fillings[difference as usize] - u8::from(partial.pans == [0, 0]);
            for outcome in [LEFT, RIGHT, OFF] {
                if !ways.is_zero() {
                    ways *= self.strategies(&partial.after[outcome], partial.depth - 1)?;
                }
                if ways.bit_len() > MAX_BITS {
                    return Err(Halt::TooLarge(
                        "a count of strategies with over five million digits".into(),
                    ));
                }
                self.meter.tick(ways.bit_len() as u64 / 32)?;
            }
            return Ok(ways);
        };
        let coins = position[class];
        let before = (partial.after.clone(), partial.pans);
        // The first weighing passes this way once for its first class.
        let is_first = from == 1 && partial.depth as usize + 1 == self.counts.known.len();
        let (first_left, mut sum) = if is_first {
            (self.counts.first_left, self.counts.sum.clone())
        } else {
            (0, UBig::ZERO)
        };
        for left in first_left..=coins {
            for right in 0..=coins - left {
                partial.pans = [before.1[0] + left, before.1[1] + right];
                for (outcome, after) in partial.after.iter_mut().enumerate() {
                    after.copy_from_slice(&before.0[outcome]);
                    for (place, moved) in [(OFF, coins - left - right), (LEFT, left), (RIGHT, right)] {
                        after[0] -= moved;
                        after[self.classes.next[class][place][outcome]] += moved;
                    }
                }
                let ways = self.place(partial, class + 1)?;
                if !ways.is_zero() {
                    sum += ways * self.choose(coins, left)? * self.choose(coins - left, right)?;
                }
            }
            if is_first {
                self.counts.first_left = left + 1;
                self.counts.sum = sum.clone();
                self.checkpoint(None)?;
            }
        }
        Ok(sum)
    }
}
