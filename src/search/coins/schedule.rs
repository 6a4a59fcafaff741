//! Looks for an oblivious strategy, by turns with a complete search and with a seeded random walk.

use kernel::budget::{Budget, Halt, Meter};
use serde::{Deserialize, Serialize};

use super::packing::{Itinerary, Packing};
use crate::job::Job;

const ATTEMPTS: u64 = 96;
/// The complete search recurses once for each word, and has no hope beyond this many.
const MAX_COMPLETE_WORDS: usize = 243;
const NOBODY: usize = usize::MAX;

#[derive(PartialEq, Serialize, Deserialize)]
enum Attempt {
    Found(Vec<usize>),
    Impossible,
    GaveUp,
}

/// An itinerary for each suspect, or `None` if there is no schedule.
pub fn find(packing: &Packing, suspects: u64, genuine: u64, job: &Job) -> Result<Option<Vec<String>>, Halt> {
    if suspects > packing.ceiling().min(packing.itineraries.len() as u64) {
        return Ok(None);
    }
    // Weight that may go unused, or to itineraries heavier than the lightest.
    let lightest = packing.lightest();
    let mut through = vec![Vec::new(); packing.tilts.len()];
    let slack = packing.total_weight() - suspects * lightest;
    for (i, itinerary) in packing.itineraries.iter().enumerate() {
        if packing.weight_of(itinerary) - lightest <= slack {
            itinerary.words.iter().for_each(|&word| through[word].push(i));
        }
    }
    let attempt = |number: u64, budget: &Budget| {
        let meter = budget.meter();
        let steps = (200 * packing.tilts.len() as u64) << (number / 4);
        let blank = || Draft::new(packing, &through, suspects as usize, genuine, &meter);
        if number.is_multiple_of(4) && packing.tilts.len() <= MAX_COMPLETE_WORDS {
            blank().complete(0, slack, lightest, &mut (4 * steps))
        } else {
            blank().wander(number, steps.min(1 << 28))
        }
    };
    let name = format!("schedules of {} weighings for {suspects} coins", packing.weighings);
    match job
        .round_until(&name, ATTEMPTS, attempt, |attempt| *attempt != Attempt::GaveUp)
        .whole()?
        .pop()
    {
        Some(Attempt::Found(mut chosen)) => {
            chosen.sort_unstable();
            let spelled = |&Itinerary { on, right, .. }: &Itinerary| {
                (0..packing.weighings)
                    .map(|turn| ['-', 'L', 'R'][(on >> turn & 1) + (right >> turn & 1)])
                    .collect()
            };
            Ok(Some(
                chosen.into_iter().map(|i| spelled(&packing.itineraries[i])).collect(),
            ))
        }
        Some(Attempt::Impossible) => Ok(None),
        _ => Err(Halt::TooLarge(format!("{name} were neither found nor ruled out"))),
    }
}

/// Itineraries with no word in common.
struct Draft<'a> {
    packing: &'a Packing,
    /// The usable itineraries that take each word.
    through: &'a [Vec<usize>],
    suspects: usize,
    genuine: u64,
    meter: &'a Meter,
    chosen: Pool,
    unused: Pool,
    owner: Vec<usize>,
    /// Of the left pan, in each weighing.
    excess: Vec<i64>,
}

/// A set of small numbers from which a random member can be drawn.
struct Pool {
    members: Vec<usize>,
    slots: Vec<usize>,
}

impl Pool {
    fn insert(&mut self, member: usize) {
        self.slots[member] = self.members.len();
        self.members.push(member);
    }

    fn remove(&mut self, member: usize) {
        let slot = self.slots[member];
        self.members.swap_remove(slot);
        self.members
            .get(slot)
            .into_iter()
            .for_each(|&moved| self.slots[moved] = slot);
    }
}

fn add_load(excess: &mut [i64], itinerary: &Itinerary, sign: i64) {
    for (turn, excess) in excess.iter_mut().enumerate() {
        *excess += sign * ((itinerary.on >> turn & 1) as i64 - 2 * (itinerary.right >> turn & 1) as i64);
    }
}

impl<'a> Draft<'a> {
    fn new(packing: &'a Packing, through: &'a [Vec<usize>], suspects: usize, genuine: u64, meter: &'a Meter) -> Self {
        let pool = || Pool {
            members: Vec::new(),
            slots: vec![0; through.len()],
        };
        let chosen = pool();
        let mut unused = pool();
        (0..through.len())
            .filter(|&word| !through[word].is_empty())
            .for_each(|word| unused.insert(word));
        let owner = vec![NOBODY; through.len()];
        let excess = vec![0; packing.weighings as usize];
        Self {
            packing,
            through,
            suspects,
            genuine,
            meter,
            chosen,
            unused,
            owner,
            excess,
        }
    }

    fn take(&mut self, i: usize) {
        self.chosen.insert(i);
        for &word in &self.packing.itineraries[i].words {
            self.owner[word] = i;
            self.unused.remove(word);
        }
        add_load(&mut self.excess, &self.packing.itineraries[i], 1);
    }

    fn give_back(&mut self, i: usize) {
        self.chosen.remove(i);
        for &word in &self.packing.itineraries[i].words {
            self.owner[word] = NOBODY;
            self.unused.insert(word);
        }
        add_load(&mut self.excess, &self.packing.itineraries[i], -1);
    }

    /// Gives each word from `word` on to an itinerary or to none, in every way, for as long as the steps last.
    fn complete(&mut self, word: usize, slack: u64, lightest: u64, steps: &mut u64) -> Result<Attempt, Halt> {
        self.meter.tick(5)?;
        let missing = self.suspects - self.chosen.members.len();
        if self
            .excess
            .iter()
            .any(|excess| excess.unsigned_abs() > self.genuine + missing as u64)
        {
            return Ok(Attempt::Impossible);
        }
        if missing == 0 {
            return Ok(Attempt::Found(self.chosen.members.clone()));
        }
        let Some(word) = (word..self.owner.len()).find(|&word| self.owner[word] == NOBODY) else {
            return Ok(Attempt::Impossible);
        };
        let Some(left) = steps.checked_sub(1) else {
            return Ok(Attempt::GaveUp);
        };
        *steps = left;
        for &i in &self.through[word] {
            let itinerary = &self.packing.itineraries[i];
            if itinerary
                .words
                .iter()
                .all(|&other| other >= word && self.owner[other] == NOBODY)
                && let Some(slack) = (slack + lightest).checked_sub(self.packing.weight_of(itinerary))
            {
                self.take(i);
                match self.complete(word + 1, slack, lightest, steps)? {
                    Attempt::Impossible => self.give_back(i),
                    end => return Ok(end),
                }
            }
        }
        let slack = slack.checked_sub(self.packing.weight(word));
        slack.map_or(Ok(Attempt::Impossible), |slack| {
            self.complete(word + 1, slack, lightest, steps)
        })
    }

    /// A Metropolis walk: an itinerary comes in, and those in its way go out. All its arithmetic is on integers.
    fn wander(&mut self, seed: u64, steps: u64) -> Result<Attempt, Halt> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let itineraries = &self.packing.itineraries;
        let genuine = self.genuine;
        let usable = self.unused.members.clone();
        let mut draw = |among: &[usize]| among[rng.u32(..among.len() as u32) as usize];
        let mut luck = fastrand::Rng::with_seed(!seed);
        // Costs are in halves of a bit of probability.
        let per_suspect = 8 + (2 + seed % 3) * u64::from(self.packing.weighings);
        let per_coin = 1 + seed % 2;
        let cost = |missing: usize, excess: &[i64]| {
            let uneven: u64 = excess
                .iter()
                .map(|excess| excess.unsigned_abs().saturating_sub(genuine))
                .sum();
            missing as u64 * per_suspect + uneven * per_coin
        };
        let mut now = cost(self.suspects, &self.excess);
        let mut evicted = Vec::new();
        let mut excess = self.excess.clone();
        for step in 0..steps {
            self.meter.tick(6)?;
            let words = if step % 2 == 0 && !self.unused.members.is_empty() {
                &self.unused.members
            } else {
                &usable
            };
            let word = draw(words);
            let i = draw(&self.through[word]);
            evicted.clear();
            for &word in &itineraries[i].words {
                if self.owner[word] != NOBODY && !evicted.contains(&self.owner[word]) {
                    evicted.push(self.owner[word]);
                }
            }
            if evicted.is_empty() && self.chosen.members.len() == self.suspects {
                evicted.push(draw(&self.chosen.members));
            }
            excess.copy_from_slice(&self.excess);
            add_load(&mut excess, &itineraries[i], 1);
            evicted
                .iter()
                .for_each(|&out| add_load(&mut excess, &itineraries[out], -1));
            let then = cost(self.suspects + evicted.len() - self.chosen.members.len() - 1, &excess);
            if then <= now + 2 * u64::from(luck.u64(..).trailing_zeros()) + step / 2 % 2 {
                evicted.iter().for_each(|&out| self.give_back(out));
                self.take(i);
                now = then;
                if now == 0 {
                    return Ok(Attempt::Found(self.chosen.members.clone()));
                }
            }
        }
        Ok(Attempt::GaveUp)
    }
}
