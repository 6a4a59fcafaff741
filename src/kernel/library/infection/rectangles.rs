//! Counting the seeds that fill a flat grid with threshold 2, without trying them.
//!
//! The sets in which an infection can end are the unions of rectangles at taxicab distance 3 or more from one
//! another, and a seed ends in such a union just when it lies inside and its part in each rectangle fills that
//! rectangle. So the seeds that fill a grid are all seeds, less those that end in some union of smaller rectangles.

use std::collections::{BTreeMap, HashMap};

use dashu_int::UBig;

use crate::budget::{Halt, Meter};

/// Numbers of seeds by size, from 0.
type Polynomial = Vec<UBig>;

/// The seeds of up to `size` cells that fill each rectangle met so far.
pub struct Rectangles {
    size: usize,
    /// Keyed by the longer side, then the shorter.
    filling: HashMap<(usize, usize), Polynomial>,
}

impl Rectangles {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            filling: HashMap::new(),
        }
    }

    /// The number of seeds of `size` cells that fill a grid with these sides.
    pub fn count(&mut self, rows: usize, cols: usize, meter: &Meter) -> Result<UBig, Halt> {
        for width in 1..=rows.min(cols) {
            for height in width..=rows.max(cols) {
                if !self.filling.contains_key(&(height, width)) {
                    let others = self.not_filling(height, width, meter)?.into_iter().enumerate();
                    let filling = others
                        .map(|(size, others)| binomial(height * width, size) - others)
                        .collect();
                    self.filling.insert((height, width), filling);
                }
            }
        }
        Ok(self.filling[&(rows.max(cols), rows.min(cols))][self.size].clone())
    }

    /// Lays rectangles in the reading order of their first cells. A skyline gives, for each column, the number of
    /// cells from the top that have been passed or lie too near a rectangle.
    fn not_filling(&self, height: usize, width: usize, meter: &Meter) -> Result<Polynomial, Halt> {
        let nothing = vec![UBig::ZERO; self.size + 1];
        let mut one = nothing.clone();
        one[0] = UBig::ONE;
        // Every step raises the skyline, so the least one has received all its ways.
        let mut open = BTreeMap::from([(vec![0; width], one.clone())]);
        loop {
            let (skyline, ways) = open.pop_first().expect("the full skyline comes last");
            let (top, left) = skyline.iter().copied().zip(0..).min().expect("a grid has a column");
            if top == height {
                return Ok(ways);
            }
            let least = ways.iter().take_while(|ways| ways.is_zero()).count();
            let mut add = |next: Vec<usize>, factor: &Polynomial| {
                let lowest = factor.iter().take_while(|seeds| seeds.is_zero()).count();
                let Some(spare) = self.size.checked_sub(least + lowest) else {
                    return meter.tick(4);
                };
                let sum = open.entry(next).or_insert_with(|| nothing.clone());
                for i in least..=least + spare {
                    (lowest..=self.size - i).for_each(|j| sum[i + j] += &ways[i] * &factor[j]);
                }
                meter.tick(20 + (spare as u64 + 1).pow(2))
            };
            let mut passed = skyline.clone();
            passed[left] += 1;
            add(passed, &one)?;
            for right in (left..width).take_while(|&col| skyline[col] == top) {
                let cols = right - left + 1;
                for rows in (1..=height - top).filter(|&rows| (rows, cols) != (height, width)) {
                    let raised = |col: usize| match left.saturating_sub(col) + col.saturating_sub(right) {
                        aside @ 0..=2 => (top + rows + 2 - aside).clamp(skyline[col], height),
                        _ => skyline[col],
                    };
                    add(
                        (0..width).map(raised).collect(),
                        &self.filling[&(rows.max(cols), rows.min(cols))],
                    )?;
                }
            }
        }
    }
}

/// The number of ways to choose `k` of `n`, for the few cells of a rectangle.
fn binomial(n: usize, k: usize) -> UBig {
    n.checked_sub(k).map_or(UBig::ZERO, |rest| {
        (0..k.min(rest)).fold(UBig::ONE, |ways, i| ways * (n - i) / (i + 1))
    })
}
