//! Proofs that a number of weighings is too few.

use std::collections::{BTreeMap, BTreeSet};

use super::MAX_COINS_IN_EVIDENCE;
use super::packing::Packing;
use crate::budget::{Halt, Meter};
use crate::evidence::{Audit, Fault, Piece, require};
use crate::library::coins::evidence::{Evidence, Loss, Proof, Recount};
use crate::library::coins::rules::oblivious::has_schedule;
use crate::library::coins::rules::{Classes, Place, volume, weigh, within_depth};
use crate::library::coins::{CoinKind, CoinPuzzle, Outcome, Timing};
use crate::value::Method;

/// What has been shown impossible with at most `depth` weighings.
pub struct Losses<'a> {
    classes: &'a Classes,
    depth: u32,
    bounds: Vec<Bound>,
    /// By length and class, the outcome words that a coin takes, if that bound is in use.
    volumes: Vec<Vec<u64>>,
    table: Vec<&'a Loss>,
    /// For oblivious strategies alone: a bound on the suspects, and other numbers of them that have no schedule.
    most: u64,
    unscheduled: BTreeSet<u64>,
}

/// Different answers end in different outcome words. When a coin is first weighed its different moods part ways too,
/// and only one coin can stay off the scale while the pans keep level.
struct Bound {
    /// By class, the words that a coin takes if it is ever weighed, and how many fewer if it is not.
    takes: Vec<(u64, u64)>,
    /// By length, the words that there are.
    room: Vec<u64>,
}

impl Bound {
    fn new(words: &[CoinKind], classes: &Classes, depth: u32, meter: &Meter) -> Result<Self, Halt> {
        let mut takes = Vec::new();
        for class in &classes.members {
            meter.tick((10 + class.len() * words.len()) as u64)?;
            let counted = class
                .iter()
                .filter(|(_, word, _)| words.iter().any(|kind| kind.moods() == word));
            let showings: BTreeSet<_> = counted.map(|(kind, word, _)| (kind, word[0])).collect();
            let answers: BTreeSet<_> = showings.iter().map(|(kind, _)| kind).collect();
            takes.push((showings.len() as u64, (showings.len() - answers.len()) as u64));
        }
        Ok(Self {
            takes,
            room: outcome_words(words, depth, meter)?,
        })
    }

    fn is_exceeded(&self, position: &[u64], depth: u32) -> bool {
        let mut load = 0u64;
        let mut saving = 0;
        for (&coins, &(each, fewer)) in position.iter().zip(&self.takes).filter(|(coins, _)| **coins > 0) {
            load = load.saturating_add(coins.saturating_mul(each));
            saving = fewer.max(saving);
        }
        load - saving > self.room[depth as usize]
    }
}

/// From `least` to `most` coins of a class lie in a place. `None` is either pan, where the side makes no difference.
#[derive(Clone, Copy)]
struct Share {
    class: usize,
    place: Option<Place>,
    least: u64,
    most: u64,
}

impl<'a> Losses<'a> {
    pub fn verify(
        proofs: &'a [Evidence],
        puzzle: &CoinPuzzle,
        classes: &'a Classes,
        depth: u32,
        method: Method,
        audit: &Audit,
    ) -> Result<Self, Fault> {
        within_depth(depth)?;
        let meter = audit.replay.meter();
        let oblivious = puzzle.timing == Timing::Oblivious;
        let mut losses = Self {
            classes,
            depth,
            bounds: vec![],
            volumes: vec![],
            table: vec![],
            most: u64::MAX,
            unscheduled: BTreeSet::new(),
        };
        for piece in proofs {
            match piece {
                Piece::Proof(Proof::CountingBound { words }) if method == Method::Any => {
                    losses.bounds.push(Bound::new(words, classes, depth, &meter)?);
                }
                Piece::Proof(Proof::LostPositions { positions, .. }) => losses.table.extend(positions),
                Piece::Proof(Proof::PackingBound { weights }) if method == Method::Any && oblivious => {
                    losses.most = losses.most.min(Packing::new(puzzle, depth, &meter)?.bound(weights)?);
                }
                Piece::Proof(Proof::PackingCases { coins, cases })
                    if method == Method::Any && oblivious && *coins <= MAX_COINS_IN_EVIDENCE =>
                {
                    Packing::new(puzzle, depth, &meter)?.refute(*coins, cases)?;
                    losses.unscheduled.insert(*coins);
                }
                Piece::Proof(Proof::VolumeBound {}) if method == Method::Any => {
                    losses.volumes = volumes(classes, depth, &meter)?
                }
                &Piece::Recount(Recount::NoSchedule { coins })
                    if oblivious && coins <= MAX_COINS_IN_EVIDENCE && puzzle.is_of_size(coins) =>
                {
                    losses.unscheduled.insert(coins);
                    audit.sample(&format!("the schedules for {coins} coins"), 1, |_, budget| {
                        let found = has_schedule(puzzle, coins, puzzle.genuine.into(), depth, &budget.meter())?;
                        require!(!found, "{coins} coins do have a schedule");
                        Ok(())
                    })?;
                }
                _ => {
                    return Err(Fault::Rejected(
                        "a piece of evidence is not allowed for this question".into(),
                    ));
                }
            }
        }
        for Loss { coins, weighings } in &losses.table {
            let in_range = coins.iter().fold(0, |sum, &n| n.saturating_add(sum)) <= MAX_COINS_IN_EVIDENCE;
            let is_sound = coins.len() == classes.members.len() && in_range && (1..=depth).contains(weighings);
            require!(is_sound, "a lost position is malformed");
            require!(
                !classes.is_settled(coins),
                "the answer is already known in the lost position {coins:?}"
            );
        }
        // Entries may lean on one another, and on themselves: the induction is on the number of weighings.
        losses.table.iter().try_for_each(|loss| losses.refute(loss, &meter))?;
        Ok(losses)
    }

    pub fn len(&self) -> usize {
        self.bounds.len() + self.table.len()
    }

    pub fn rules_out(&self, suspects: u64, genuine: u64) -> bool {
        self.rules_out_all_from(suspects)
            || self.unscheduled.contains(&suspects)
            || self.is_lost(&self.classes.start(suspects, genuine), self.depth)
    }

    /// Whether this many suspects, or more, are too many with any number of real coins.
    pub fn rules_out_all_from(&self, suspects: u64) -> bool {
        suspects > self.most || self.is_lost(&self.classes.start(suspects, suspects), self.depth)
    }

    fn is_lost(&self, position: &[u64], depth: u32) -> bool {
        let total = |coins: &[u64]| coins.iter().sum::<u64>();
        // As many real coins as suspects are as good as any number.
        let dominates = |Loss { coins, weighings }: &&Loss| {
            depth <= *weighings
                && position.iter().zip(coins).skip(1).all(|(here, there)| here >= there)
                && (total(position) <= total(coins) || coins[0] >= total(&coins[1..]))
        };
        let is_overfull = |takes: &Vec<u64>| {
            position
                .iter()
                .zip(takes)
                .map(|(coins, each)| coins.saturating_mul(*each))
                .fold(0, u64::saturating_add)
                > 3u64.saturating_pow(depth)
        };
        (depth == 0 && !self.classes.is_settled(position))
            || self.bounds.iter().any(|bound| bound.is_exceeded(position, depth))
            || self.volumes.get(depth as usize).is_some_and(is_overfull)
            || self.table.iter().any(dominates)
    }

    /// Halves the ranges of the shares until the coins that are sure of their place already make an outcome lost.
    fn refute(&self, Loss { coins, weighings }: &Loss, meter: &Meter) -> Result<(), Fault> {
        let mut all = Vec::new();
        for (class, &most) in coins.iter().enumerate().skip(1).filter(|(_, most)| **most > 0) {
            let after = |place| Outcome::ALL.map(|outcome| self.classes.next(class, place, outcome));
            let pans = if after(Place::Left) == after(Place::Right) {
                &[None][..]
            } else {
                &[Some(Place::Left), Some(Place::Right)]
            };
            all.extend(pans.iter().chain(&[Some(Place::Off)]).map(|&place| Share {
                class,
                place,
                least: 0,
                most,
            }));
        }
        let mut todo = vec![all];
        while let Some(mut shares) = todo.pop() {
            meter.tick((10 + coins.len() + self.len()) as u64)?;
            // The shares of a class add up to its size.
            for group in shares.chunk_by_mut(|a, b| a.class == b.class) {
                let (least, most) = group
                    .iter()
                    .fold((0, 0), |sum, share| (sum.0 + share.least, sum.1 + share.most));
                for share in group {
                    let rest = |others: u64| coins[share.class].saturating_sub(others);
                    (share.least, share.most) = (
                        share.least.max(rest(most - share.most)),
                        share.most.min(rest(least - share.least)),
                    );
                }
            }
            let [left, right, either] = [Some(Place::Left), Some(Place::Right), None].map(|place| {
                let there = shares.iter().filter(|share| share.place == place);
                there.fold((0, 0), |sum, share| (sum.0 + share.least, sum.1 + share.most))
            });
            let leads_to_loss = |outcome| {
                let mut after = vec![0; coins.len()];
                for share in &shares {
                    after[self
                        .classes
                        .next(share.class, share.place.unwrap_or(Place::Left), outcome)] += share.least;
                }
                // Coins whose place is still open count as real. So each weighing in the box leads to a position that is no easier.
                after[0] = coins.iter().sum::<u64>() - after[1..].iter().sum::<u64>();
                self.is_lost(&after, weighings - 1)
            };
            let slack = coins[0] + either.1;
            if left.0 > right.1 + slack || right.0 > left.1 + slack || Outcome::ALL.into_iter().any(leads_to_loss) {
                continue;
            }
            let Some(widest) = (0..shares.len())
                .filter(|&i| shares[i].least < shares[i].most)
                .max_by_key(|&i| shares[i].most - shares[i].least)
            else {
                // With no real coin, an odd number of suspects cannot make equal pans, so this is no weighing.
                let is_lopsided = coins[0] == 0 && (left.0 + right.0 + either.0) % 2 == 1;
                require!(
                    is_lopsided,
                    "the position {coins:?} has a weighing with no outcome shown to be lost"
                );
                continue;
            };
            let middle = shares[widest].least.midpoint(shares[widest].most);
            let mut upper = shares.clone();
            shares[widest].most = middle;
            upper[widest].least = middle + 1;
            todo.extend([shares, upper]);
        }
        Ok(())
    }
}

/// For each length up to `depth`, the number of outcome words that some of these kinds can produce, saturated.
fn outcome_words(kinds: &[CoinKind], depth: u32, meter: &Meter) -> Result<Vec<u64>, Halt> {
    // Words are grouped by the kinds and phases that they leave possible.
    let mut groups = BTreeMap::from([((0..kinds.len()).map(|kind| (kind, 0)).collect::<BTreeSet<_>>(), 1u64)]);
    let mut counts = vec![1];
    for _ in 0..depth {
        for (possible, words) in std::mem::take(&mut groups) {
            meter.tick(30 * possible.len() as u64)?;
            let mut after = [const { BTreeSet::new() }; 3];
            for (&(kind, phase), place) in possible.iter().flat_map(|pair| Place::ALL.map(|place| (pair, place))) {
                let (outcome, phase) = weigh(kinds[kind].moods(), phase, place);
                after[outcome as usize].insert((kind, phase));
            }
            for possible in after.into_iter().filter(|possible| !possible.is_empty()) {
                groups
                    .entry(possible)
                    .and_modify(|sum: &mut u64| *sum = sum.saturating_add(words))
                    .or_insert(words);
            }
        }
        counts.push(groups.values().fold(0, |sum, words| words.saturating_add(sum)));
    }
    Ok(counts)
}

/// Berlekamp's bound: different answers end in different outcome words, and each has all those that its lies allow.
fn volumes(classes: &Classes, depth: u32, meter: &Meter) -> Result<Vec<Vec<u64>>, Halt> {
    let mut volumes = vec![Vec::new(); depth as usize + 1];
    for class in &classes.members {
        let mut most_lies = BTreeMap::new();
        for &(kind, _, lies) in class {
            most_lies
                .entry(kind)
                .and_modify(|most| *most = lies.max(*most))
                .or_insert(lies);
        }
        for (length, takes) in (0..).zip(&mut volumes) {
            meter.tick(u64::from(length + 1) * most_lies.values().map(|&lies| 1 + u64::from(lies) / 4).sum::<u64>())?;
            takes.push(
                most_lies
                    .values()
                    .map(|&lies| volume(lies, length))
                    .fold(0, u64::saturating_add),
            );
        }
    }
    Ok(volumes)
}
