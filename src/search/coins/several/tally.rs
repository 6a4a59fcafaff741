//! Counts strategies for several fakes, a class of coins at a time.

use dashu_base::BitTest;
use dashu_int::UBig;
use foldhash::HashMap;
use kernel::budget::{Halt, Meter};

use super::layout::{Layout, spread};
use super::suspicions::{Rules, Suspicions};
use crate::coins::classes::{LEFT, OFF, RIGHT};
use crate::room::make_room;

pub struct Tally {
    pub rules: Rules,
    counts: HashMap<(Suspicions, u32), UBig>,
}

fn choose(n: usize, k: usize) -> UBig {
    (0..k).fold(UBig::ONE, |ways, i| ways * (n - i) / (i + 1))
}

impl Tally {
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            counts: HashMap::default(),
        }
    }

    pub fn strategies(&mut self, known: &Suspicions, depth: u32, meter: &Meter) -> Result<UBig, Halt> {
        meter.tick(10 + 10 * known.list.len() as u64)?;
        if depth == 0 || self.rules.is_settled(known) {
            return Ok(u8::from(self.rules.is_settled(known)).into());
        }
        let layout = Layout::new(&self.rules, known);
        let key = (layout.known.clone(), depth);
        if let Some(count) = self.counts.get(&key) {
            return Ok(count.clone());
        }
        let count = self.place(&layout, 0, &mut vec![OFF; layout.suspects()], depth, meter)?;
        if count.bit_len() > 1 << 24 {
            return Err(Halt::TooLarge(
                "a count of strategies with over five million digits".into(),
            ));
        }
        make_room(&mut self.counts, meter.budget())?;
        self.counts.insert(key, count.clone());
        Ok(count)
    }

    /// Those that begin with a weighing in which the classes before this one are placed as they are.
    fn place(
        &mut self,
        layout: &Layout,
        class: usize,
        places: &mut [usize],
        depth: u32,
        meter: &Meter,
    ) -> Result<UBig, Halt> {
        let Some(coins) = layout.classes.get(class) else {
            let [left, right] = [LEFT, RIGHT].map(|pan| places.iter().filter(|&&place| place == pan).count());
            let (real, lead) = (layout.real_coins(), left.abs_diff(right));
            let mut ways = UBig::ZERO;
            for fewer in (usize::from(left + right == 0)..).take_while(|fewer| 2 * fewer + lead <= real) {
                meter.tick((1 + fewer as u64).pow(2))?;
                ways += choose(real, fewer) * choose(real - fewer, fewer + lead);
            }
            for outcome in [LEFT, RIGHT, OFF] {
                if !ways.is_zero() {
                    ways *= self.strategies(&self.rules.after(&layout.known, places, outcome), depth - 1, meter)?;
                }
            }
            return Ok(ways);
        };
        let mut sum = UBig::ZERO;
        for (left, right) in (0..=coins.len()).flat_map(|left| (0..=coins.len() - left).map(move |right| (left, right)))
        {
            meter.tick(10)?;
            spread(&mut places[coins.clone()], left, right);
            sum += self.place(layout, class + 1, places, depth, meter)?
                * choose(coins.len(), left)
                * choose(coins.len() - left, right);
        }
        Ok(sum)
    }
}
