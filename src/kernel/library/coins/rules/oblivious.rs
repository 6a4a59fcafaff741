//! Weighings fixed in advance. Each suspect then has an itinerary: its place in every weighing.

use super::hypotheses::volume;
use super::weighing::{Place, weigh};
use crate::budget::{Halt, Meter};
use crate::library::coins::{CoinPuzzle, Outcome, Target};

/// Itineraries are listed in memory.
const MAX_OBLIVIOUS_WEIGHINGS: u32 = 14;

/// The outcome words that point to a coin of these kinds with this itinerary, or `None` if two kinds to be told apart share one.
pub fn words_of(puzzle: &CoinPuzzle, kinds: &[usize], itinerary: &[Place]) -> Option<Vec<Vec<Outcome>>> {
    let mut words = Vec::new();
    for &kind in kinds {
        // Each with the lies in it.
        let mut beginnings = vec![(Vec::new(), 0)];
        let mut phase = 0;
        for &place in itinerary {
            let truth;
            (truth, phase) = weigh(puzzle.kinds[kind].moods(), phase, place);
            for at in 0..beginnings.len() {
                let (word, lies) = &beginnings[at];
                let lies = Outcome::ALL
                    .into_iter()
                    .filter(|&seen| seen != truth && *lies < puzzle.lies)
                    .map(|seen| ([word, &[seen][..]].concat(), lies + 1));
                beginnings.extend(Vec::from_iter(lies));
                beginnings[at].0.push(truth);
            }
        }
        words.extend(beginnings.into_iter().map(|(word, _)| word));
    }
    let with_repeats = words.len();
    words.sort();
    words.dedup();
    (puzzle.target == Target::Coin || words.len() == with_repeats).then_some(words)
}

/// Pays for one call of [`words_of`].
pub fn afford_words(puzzle: &CoinPuzzle, weighings: u32, meter: &Meter) -> Result<(), Halt> {
    let words = volume(puzzle.lies, weighings).saturating_mul(puzzle.kinds.len() as u64);
    if words > 3u64.pow(MAX_OBLIVIOUS_WEIGHINGS) {
        return Err(Halt::TooLarge("an itinerary has too many outcome words".into()));
    }
    meter.tick((20 + u64::from(weighings) / 8) * words)
}

/// Every itinerary of this length.
pub fn itineraries(weighings: u32) -> Result<impl ExactSizeIterator<Item = Vec<Place>>, Halt> {
    if weighings > MAX_OBLIVIOUS_WEIGHINGS {
        return Err(Halt::TooLarge(format!(
            "more than {MAX_OBLIVIOUS_WEIGHINGS} oblivious weighings"
        )));
    }
    let digits = move |rank: usize| {
        (0..weighings)
            .map(|turn| Place::ALL[rank / 3usize.pow(turn) % 3])
            .collect()
    };
    Ok((0..3usize.pow(weighings)).map(digits))
}

/// Adds an itinerary's share to the excess of the left pan in each weighing.
pub fn add_load(excess: &mut [i64], itinerary: &[Place], sign: i64) {
    for (excess, &place) in excess.iter_mut().zip(itinerary) {
        *excess += sign * (i64::from(place == Place::Left) - i64::from(place == Place::Right));
    }
}

/// With one odd coin, whether the suspects can have itineraries with no word in common, and pans that the real coins can even out.
/// A weighing with empty pans shows nothing, and stands for one that is not made.
pub fn has_schedule(
    puzzle: &CoinPuzzle,
    suspects: u64,
    genuine: u64,
    weighings: u32,
    meter: &Meter,
) -> Result<bool, Halt> {
    let rank = |word: &Vec<Outcome>| word.iter().fold(0, |rank, &outcome| 3 * rank + outcome as usize);
    // For each group, the end of its options and of its suspects.
    let mut ends = Vec::new();
    let mut options: Vec<(Vec<Place>, Vec<usize>)> = Vec::new();
    for group in puzzle.groups_of(suspects) {
        for itinerary in itineraries(weighings)? {
            afford_words(puzzle, weighings, meter)?;
            options.extend(
                words_of(puzzle, &group.kinds, &itinerary).map(|words| (itinerary, words.iter().map(rank).collect())),
            );
        }
        ends.push((
            options.len(),
            group.coins + ends.last().map_or(0, |&(_, suspects)| suspects),
        ));
    }
    let mut taken = vec![false; 3usize.pow(weighings)];
    let mut excess = vec![0i64; weighings as usize];
    // The suspects of a group are alike, so their itineraries are chosen in ascending order.
    let mut chosen = Vec::new();
    let mut next = 0;
    loop {
        meter.tick(1)?;
        let missing = suspects - chosen.len() as u64;
        let can_balance = excess.iter().all(|excess| excess.unsigned_abs() <= genuine + missing);
        if can_balance && missing == 0 {
            return Ok(true);
        }
        let group = ends.partition_point(|&(_, suspects)| suspects <= chosen.len() as u64);
        next = next.max(group.checked_sub(1).map_or(0, |earlier| ends[earlier].0));
        if can_balance && ends[group].1 - chosen.len() as u64 <= (ends[group].0 - next) as u64 {
            let (itinerary, words) = &options[next];
            if words.iter().all(|&word| !taken[word]) {
                words.iter().for_each(|&word| taken[word] = true);
                add_load(&mut excess, itinerary, 1);
                chosen.push(next);
            }
        } else {
            let Some(last) = chosen.pop() else { return Ok(false) };
            let (itinerary, words) = &options[last];
            words.iter().for_each(|&word| taken[word] = false);
            add_load(&mut excess, itinerary, -1);
            next = last;
        }
        next += 1;
    }
}
