//! Weighings fixed in advance. Each suspect then has an itinerary: its place in every weighing.

use super::{Place, weigh};
use crate::budget::{Halt, Meter};
use crate::library::coins::{CoinKind, CoinPuzzle, Outcome, Target};

/// Itineraries are listed in memory.
const MAX_WEIGHINGS: u32 = 14;

/// The outcome words that point to a coin with this itinerary, or `None` if two kinds to be told apart share one.
pub fn words_of(puzzle: &CoinPuzzle, itinerary: &[Place]) -> Option<Vec<Vec<Outcome>>> {
    let word = |kind: &CoinKind| {
        let step = |phase: &mut usize, &place| {
            let outcome;
            (outcome, *phase) = weigh(kind.moods(), *phase, place);
            Some(outcome)
        };
        itinerary.iter().scan(0, step).collect()
    };
    let mut words: Vec<Vec<Outcome>> = puzzle.kinds.iter().map(word).collect();
    words.sort();
    words.dedup();
    (puzzle.target == Target::Coin || words.len() == puzzle.kinds.len()).then_some(words)
}

/// Every itinerary of this length.
pub fn itineraries(weighings: u32) -> Result<impl ExactSizeIterator<Item = Vec<Place>>, Halt> {
    if weighings > MAX_WEIGHINGS {
        return Err(Halt::TooLarge(format!("more than {MAX_WEIGHINGS} oblivious weighings")));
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

/// Whether the suspects can have itineraries with no word in common, and pans that the real coins can even out.
/// A weighing with empty pans shows nothing, and stands for one that is not made.
pub fn has_schedule(
    puzzle: &CoinPuzzle,
    suspects: u64,
    genuine: u64,
    weighings: u32,
    meter: &Meter,
) -> Result<bool, Halt> {
    let rank = |word: &Vec<Outcome>| word.iter().fold(0, |rank, &outcome| 3 * rank + outcome as usize);
    let mut options: Vec<(Vec<Place>, Vec<usize>)> = Vec::new();
    for itinerary in itineraries(weighings)? {
        meter.tick(20 * puzzle.kinds.len() as u64)?;
        options.extend(words_of(puzzle, &itinerary).map(|words| (itinerary, words.iter().map(rank).collect())));
    }
    let mut taken = vec![false; 3usize.pow(weighings)];
    let mut excess = vec![0i64; weighings as usize];
    // Suspects are alike, so their itineraries are chosen in ascending order.
    let mut chosen = Vec::new();
    let mut next = 0;
    loop {
        meter.tick(1)?;
        let missing = suspects - chosen.len() as u64;
        let can_balance = excess.iter().all(|excess| excess.unsigned_abs() <= genuine + missing);
        if can_balance && missing == 0 {
            return Ok(true);
        }
        if can_balance && missing <= (options.len() - next) as u64 {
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
