//! Counts strategies on labelled coins, a class at a time.

use dashu_base::BitTest;
use dashu_int::UBig;
use hashbrown::HashMap;

use super::classes::{Classes, LEFT, OFF, Position, RIGHT};
use crate::budget::{Halt, Meter};

const MAX_BITS: usize = 1 << 24;

pub struct Census<'a> {
    classes: &'a Classes,
    meter: &'a Meter,
    /// By depth.
    known: Vec<HashMap<Position, UBig>>,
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
    pub fn count(classes: &'a Classes, start: &[u64], depth: u32, meter: &'a Meter) -> Result<UBig, Halt> {
        Self { classes, meter, known: vec![HashMap::new(); depth as usize + 1], binomials: HashMap::new() }
            .strategies(start, depth)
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
        if let Some(count) = self.known[depth as usize].get(position) {
            return Ok(count.clone());
        }
        let (real, suspects) = (position[0], position[1..].iter().sum::<u64>());
        let mut fillings = Vec::new();
        for difference in 0..=real.min(suspects) {
            let mut ways = UBig::ZERO;
            for fewer in 0..=(real - difference) / 2 {
                ways += self.choose(real, fewer)?.clone() * self.choose(real - fewer, fewer + difference)?;
            }
            fillings.push(ways);
        }
        let after = [OFF, LEFT, RIGHT].map(|_| self.classes.start(0, real + suspects));
        let count = self.place(&mut Partial { position, depth, fillings, after, pans: [0, 0] }, 1)?;
        self.known[depth as usize].insert(position.to_vec(), count.clone());
        Ok(count)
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
                    return Err(Halt::TooLarge("a count of strategies with over five million digits".into()));
                }
                self.meter.tick(ways.bit_len() as u64 / 32)?;
            }
            return Ok(ways);
        };
        let (coins, before, mut sum) = (position[class], (partial.after.clone(), partial.pans), UBig::ZERO);
        for left in 0..=coins {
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
        }
        Ok(sum)
    }
}
