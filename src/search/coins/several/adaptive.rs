//! One attempt at an adaptive strategy for several fakes.
//!
//! Most weighings that share out the answers evenly can be followed up, and the few that cannot are slow to refute. So it first
//! samples such weighings, and gives up on each early. Only then does it go through them all, as far as its effort allows.

use foldhash::HashMap;
use kernel::budget::{Halt, Meter};
use kernel::library::coins::rules::trees::Pans;
use kernel::value::Method;

use super::layout::Layout;
use super::suspicions::{Rules, Suspicions};
use super::weighings::{Next, Weighings};
use crate::coins::classes::{LEFT, OFF, RIGHT};
use crate::room::make_room;

/// Past this many verdicts, those that no strategy needs are forgotten.
const MAX_REMEMBERED: usize = 1 << 20;
/// A strategy is listed as a whole tree, which can be far larger than the search that found it.
const MAX_LISTED: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Won,
    Lost,
    Unknown,
}

type Places = Box<[u8]>;

pub struct Attempt<'a> {
    rules: &'a Rules,
    method: Method,
    /// Each unit makes it about a fifth more patient.
    effort: u64,
    random: fastrand::Rng,
    /// By layout and depth, with the place of each suspect in a winning weighing.
    known: HashMap<(Suspicions, u32), (Verdict, Places)>,
    meter: &'a Meter,
}

/// By lies, the words of this length that an answer takes.
fn volumes(lies: u8, length: u32) -> Vec<u64> {
    let mut exactly = vec![0u64; usize::from(lies) + 1];
    exactly[0] = 1;
    for _ in 0..length {
        (1..exactly.len())
            .rev()
            .for_each(|told| exactly[told] = exactly[told].saturating_add(exactly[told - 1].saturating_mul(2)));
    }
    exactly
        .iter()
        .scan(0u64, |sum, &words| {
            *sum = sum.saturating_add(words);
            Some(*sum)
        })
        .collect()
}

/// The outcome words that the answers need.
pub fn load(rules: &Rules, known: &Suspicions, depth: u32) -> u64 {
    let volumes = volumes(rules.lies, depth);
    let answers = known.list.chunk_by(|a, b| rules.have_one_answer(a, b));
    answers
        .filter_map(|answer| {
            answer
                .iter()
                .map(|suspicion| volumes[usize::from(suspicion.lies)])
                .max()
        })
        .fold(0, u64::saturating_add)
}

impl<'a> Attempt<'a> {
    pub fn new(rules: &'a Rules, method: Method, number: u64, meter: &'a Meter) -> Self {
        Self {
            rules,
            method,
            effort: number,
            random: fastrand::Rng::with_seed(number),
            known: HashMap::default(),
            meter,
        }
    }

    fn room(&self, depth: u32) -> u64 {
        if self.method == Method::Any || depth == 0 {
            3u64.saturating_pow(depth)
        } else {
            u64::MAX
        }
    }

    /// Real coins serve only to even out the pans.
    fn layout(&self, known: &Suspicions) -> Layout {
        let mut layout = Layout::new(self.rules, known);
        layout.known.coins = known.coins.min(2 * layout.suspects());
        layout
    }

    pub fn decide(&mut self, known: &Suspicions, depth: u32) -> Result<Verdict, Halt> {
        if self.rules.is_settled(known) {
            return Ok(Verdict::Won);
        }
        self.meter.tick(30 + 10 * known.list.len() as u64)?;
        if load(self.rules, known, depth) > self.room(depth) {
            return Ok(Verdict::Lost);
        }
        let layout = self.layout(known);
        let key = (layout.known.clone(), depth);
        if let Some(&(verdict, _)) = self.known.get(&key) {
            return Ok(verdict);
        }
        let (verdict, places) = self.search(&layout, depth)?;
        if self.known.len() >= MAX_REMEMBERED && self.known.len().is_power_of_two() {
            self.known.retain(|_, (verdict, _)| *verdict == Verdict::Won);
        }
        make_room(&mut self.known, self.meter.budget())?;
        self.known
            .insert(key, (verdict, places.into_iter().map(|place| place as u8).collect()));
        Ok(verdict)
    }

    fn search(&mut self, layout: &Layout, depth: u32) -> Result<(Verdict, Vec<usize>), Halt> {
        let volumes = volumes(self.rules.lies, depth - 1);
        let mut weighings = Weighings::new(self.rules, layout, &volumes);
        let room = self.room(depth - 1);
        let even = load(self.rules, &layout.known, depth).div_ceil(3).min(room);
        let patience = (4 + self.effort % 4) << (self.effort / 4);
        let steps = 400 * (layout.known.list.len() as u64 + 20);
        let samples = if depth > 2 { 2 * patience.min(64) } else { 0 };
        for sample in 0..samples {
            let spare = u128::from(room.min(2 * even) - even) * u128::from(sample) / u128::from(samples - 1);
            weighings.restart(even + spare as u64, &mut self.random);
            if let Next::Found = weighings.next(&mut (8 * steps), self.meter)?
                && self.follow_up(layout, &weighings.places, depth)? == Verdict::Won
            {
                return Ok((Verdict::Won, weighings.places));
            }
        }
        weighings.restart(room, &mut self.random);
        let mut steps = steps.saturating_mul(patience).saturating_mul(patience.min(1 << 10)) / 4;
        let mut unknown = 0;
        while unknown < patience {
            match weighings.next(&mut steps, self.meter)? {
                Next::Found => match self.follow_up(layout, &weighings.places, depth)? {
                    Verdict::Won => return Ok((Verdict::Won, weighings.places)),
                    Verdict::Lost => steps = steps.saturating_sub(100 * layout.known.list.len() as u64),
                    Verdict::Unknown => unknown += 1,
                },
                Next::Finished if unknown == 0 => return Ok((Verdict::Lost, Vec::new())),
                Next::Finished | Next::OutOfSteps => break,
            }
        }
        Ok((Verdict::Unknown, Vec::new()))
    }

    /// The fullest outcome is the likeliest to fail, so it comes first.
    fn follow_up(&mut self, layout: &Layout, places: &[usize], depth: u32) -> Result<Verdict, Halt> {
        let mut outcomes = [OFF, LEFT, RIGHT].map(|outcome| self.rules.after(&layout.known, places, outcome));
        outcomes.sort_by_key(|after| std::cmp::Reverse(after.list.len()));
        for after in &outcomes {
            match self.decide(after, depth - 1)? {
                Verdict::Won => {}
                failure => return Ok(failure),
            }
        }
        Ok(Verdict::Won)
    }

    /// Lists the strategy for what it has found to be won. `names` has the number of each coin in the strategy, from 1.
    pub fn list(&self, known: &Suspicions, names: &[u32], depth: u32, listed: &mut Vec<Pans>) -> Result<(), Halt> {
        if self.rules.is_settled(known) {
            return Ok(());
        }
        if listed.len() == MAX_LISTED {
            return Err(Halt::TooLarge(
                "the strategy has over a million weighings to list".into(),
            ));
        }
        self.meter.tick(100 + 10 * known.list.len() as u64)?;
        let layout = self.layout(known);
        let real = (0..names.len()).filter(|coin| !layout.old_numbers.contains(coin));
        let names = Vec::from_iter(layout.old_numbers.iter().copied().chain(real).map(|coin| names[coin]));
        let places = Vec::from_iter(
            self.known[&(layout.known.clone(), depth)]
                .1
                .iter()
                .map(|&place| usize::from(place)),
        );
        let mut pans = [LEFT, RIGHT].map(|pan| {
            Vec::from_iter(
                names
                    .iter()
                    .zip(&places)
                    .filter(|(_, place)| **place == pan)
                    .map(|(&name, _)| name),
            )
        });
        let size = pans[0].len().max(pans[1].len());
        for pan in &mut pans {
            pan.extend(&names[places.len()..][..size - pan.len()]);
            pan.sort_unstable();
        }
        let [left, right] = pans;
        listed.push(Pans(left, right));
        for outcome in [OFF, LEFT, RIGHT] {
            self.list(
                &self.rules.after(&layout.known, &places, outcome),
                &names,
                depth - 1,
                listed,
            )?;
        }
        Ok(())
    }
}
