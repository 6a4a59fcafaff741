//! The plain searches on numbered coins. They serve for any puzzle, and are needed where several coins are odd.

use std::collections::BTreeMap;
use std::ops::ControlFlow::{Break, Continue};

use foldhash::HashMap;

use super::hypotheses::{Hypothesis, Situation, each_placing, volume};
use super::oblivious::{add_load, itineraries};
use super::weighing::{Place, within_depth};
use crate::budget::{Halt, Meter};
use crate::library::coins::puzzle::{CoinPuzzle, Group, Outcome};
use crate::value::Method;

pub struct NumberedMinimax<'a> {
    puzzle: &'a CoinPuzzle,
    method: Method,
    known: HashMap<(Situation, u32), bool>,
    meter: &'a Meter,
}

impl<'a> NumberedMinimax<'a> {
    pub fn new(puzzle: &'a CoinPuzzle, method: Method, meter: &'a Meter) -> Self {
        Self {
            puzzle,
            method,
            known: HashMap::default(),
            meter,
        }
    }

    /// Berlekamp's bound: different answers end in different outcome words, and each has all those that its lies allow.
    pub fn is_overfull(&self, situation: &Situation, depth: u32) -> bool {
        let mut lies = BTreeMap::new();
        for hypothesis in &situation.hypotheses {
            let most = lies.entry(hypothesis.answer(self.puzzle)).or_insert(0);
            *most = hypothesis.lies.max(*most);
        }
        let words = lies
            .into_values()
            .map(|lies| volume(lies, depth))
            .fold(0, u64::saturating_add);
        self.method == Method::Any && words > 3u64.saturating_pow(depth)
    }

    pub fn is_won(&mut self, situation: &Situation, depth: u32) -> Result<bool, Halt> {
        within_depth(depth)?;
        self.meter.tick(situation.cost())?;
        let is_settled = situation.named(self.puzzle).is_some();
        if is_settled || depth == 0 || self.is_overfull(situation, depth) {
            return Ok(is_settled);
        }
        let key = (situation.clone(), depth);
        if let Some(&is_won) = self.known.get(&key) {
            return Ok(is_won);
        }
        let is_won = self.winning_move(situation, depth)?.is_some();
        self.known.insert(key, is_won);
        Ok(is_won)
    }

    /// The place of each coin. The depth is at least 1.
    pub fn winning_move(&mut self, situation: &Situation, depth: u32) -> Result<Option<Vec<Place>>, Halt> {
        let mut found = None;
        let _ = each_placing(&situation.classes(self.meter)?, &mut |_, places| {
            self.meter.tick(6 * situation.cost())?;
            let outcomes = Outcome::ALL.map(|outcome| situation.after(self.puzzle, places, outcome));
            if outcomes.iter().any(|after| self.is_overfull(after, depth - 1)) {
                return Ok(Continue(()));
            }
            for after in &outcomes {
                if !self.is_won(after, depth - 1)? {
                    return Ok(Continue(()));
                }
            }
            found = Some(places.to_vec());
            Ok(Break(()))
        })?;
        Ok(found)
    }
}

/// The outcomes of a schedule under a hypothesis, if the scale is honest.
pub fn true_outcomes(puzzle: &CoinPuzzle, hypothesis: &Hypothesis, schedule: &[Vec<Place>]) -> Vec<Outcome> {
    let mut hypothesis = hypothesis.clone();
    (0..schedule[0].len())
        .map(|turn| hypothesis.weigh(puzzle, |coin| schedule[coin][turn]))
        .collect()
}

/// Whether a schedule tells apart those answers whose coins all have an itinerary in it. Lies can bring two words together unless they
/// differ in more than twice as many places.
pub fn tells_apart(
    puzzle: &CoinPuzzle,
    start: &Situation,
    schedule: &[Vec<Place>],
    meter: &Meter,
) -> Result<bool, Halt> {
    let mut seen: Vec<(_, Vec<Outcome>)> = Vec::new();
    for hypothesis in start
        .hypotheses
        .iter()
        .filter(|hypothesis| hypothesis.fakes.iter().all(|fake| fake.coin < schedule.len()))
    {
        meter.tick(15 + seen.len() as u64 / 2)?;
        let answer = hypothesis.answer(puzzle);
        let word = true_outcomes(puzzle, hypothesis, schedule);
        let is_near =
            |other: &[Outcome]| word.iter().zip(other).filter(|(a, b)| a != b).count() <= 2 * puzzle.lies as usize;
        if seen
            .iter()
            .any(|(other_answer, other)| is_near(other) && *other_answer != answer)
        {
            return Ok(false);
        }
        seen.push((answer, word));
    }
    Ok(true)
}

/// An itinerary for each suspect, if there is a schedule.
pub fn schedule_for(
    puzzle: &CoinPuzzle,
    groups: &[Group],
    genuine: u64,
    weighings: u32,
    meter: &Meter,
) -> Result<Option<Vec<Vec<Place>>>, Halt> {
    let start = Situation::start(puzzle, groups, 0, meter)?;
    let begins_group = Vec::from_iter(groups.iter().flat_map(|group| (0..group.coins).map(|coin| coin == 0)));
    let options = Vec::from_iter(itineraries(weighings)?);
    let mut schedule: Vec<Vec<Place>> = Vec::new();
    let mut chosen = Vec::new();
    let mut next = 0;
    while schedule.len() < start.coins {
        let Some(itinerary) = options.get(next) else {
            let Some(last) = chosen.pop() else { return Ok(None) };
            schedule.pop();
            next = last + 1;
            continue;
        };
        meter.tick(start.cost() / 4)?;
        schedule.push(itinerary.clone());
        let mut excess = vec![0; weighings as usize];
        schedule
            .iter()
            .for_each(|itinerary| add_load(&mut excess, itinerary, 1));
        let can_balance = excess
            .iter()
            .all(|excess| excess.unsigned_abs() <= genuine + (start.coins - schedule.len()) as u64);
        if can_balance && tells_apart(puzzle, &start, &schedule, meter)? {
            chosen.push(next);
            // The suspects of a group are alike, so their itineraries do not descend.
            if begins_group.get(schedule.len()) == Some(&true) {
                next = 0;
            }
        } else {
            schedule.pop();
            next += 1;
        }
    }
    Ok(Some(schedule))
}
