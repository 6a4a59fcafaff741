//! Oblivious strategies as a packing problem: each suspect takes an itinerary, and with it a few outcome words.

use kernel::budget::{Halt, Meter};
use kernel::library::coins::{CoinPuzzle, Mood, Target};

/// The linear programme has a row and a column for each set of weighings.
const MAX_WEIGHINGS: u32 = 11;

/// Sets of weighings are bit masks.
pub struct Itinerary {
    pub on: usize,
    pub right: usize,
    pub words: Vec<usize>,
}

pub struct Packing {
    pub weighings: u32,
    pub itineraries: Vec<Itinerary>,
    /// For each word, the weighings that tilt.
    pub tilts: Vec<usize>,
    /// By set of tilts. All zero where no bound may be used.
    pub weights: Vec<u32>,
}

fn subsets(of: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(0), move |&set: &usize| {
        (set != of).then(|| set.wrapping_sub(of) & of)
    })
}

impl Packing {
    pub fn new(puzzle: &CoinPuzzle, weighings: u32, meter: &Meter) -> Result<Self, Halt> {
        if weighings > MAX_WEIGHINGS {
            return Err(Halt::TooLarge(format!("more than {MAX_WEIGHINGS} oblivious weighings")));
        }
        meter
            .budget()
            .reserve(3u64.pow(weighings) * (64 + 24 * puzzle.kinds.len() as u64) + (16 << (2 * weighings)))?;
        let turns = |set: usize| (0..weighings).filter(move |turn| set >> turn & 1 == 1);
        let ternary: Vec<usize> = (0..1 << weighings)
            .map(|set| turns(set).map(|turn| 3usize.pow(turn)).sum())
            .collect();
        let mut itineraries = Vec::new();
        let mut tilts = vec![0; 3usize.pow(weighings)];
        for on in 0..1 << weighings {
            meter.tick((10 * puzzle.kinds.len() as u64) << usize::count_ones(on))?;
            subsets(on).for_each(|right| tilts[ternary[on] + ternary[right]] = on);
            let showing = |moods: &[Mood], mood| -> usize {
                turns(on)
                    .zip(moods.iter().cycle())
                    .filter(|(_, shown)| **shown == mood)
                    .map(|(turn, _)| 1 << turn)
                    .sum()
            };
            let mut shows: Vec<_> = puzzle
                .kinds
                .iter()
                .map(|kind| (showing(kind.moods(), Mood::Light), showing(kind.moods(), Mood::Heavy)))
                .collect();
            shows.sort_unstable();
            shows.dedup();
            if puzzle.target == Target::Coin || shows.len() == puzzle.kinds.len() {
                itineraries.extend(subsets(on).map(|right| {
                    let word = |&(light, heavy): &(usize, usize)| {
                        ternary[light | heavy] + ternary[light & right | heavy & !right]
                    };
                    Itinerary {
                        on,
                        right,
                        words: shows.iter().map(word).collect(),
                    }
                }));
            }
        }
        Ok(Self {
            weighings,
            itineraries,
            tilts,
            weights: vec![0; 1 << weighings],
        })
    }

    pub fn weight(&self, word: usize) -> u64 {
        self.weights[self.tilts[word]].into()
    }

    pub fn weight_of(&self, itinerary: &Itinerary) -> u64 {
        itinerary.words.iter().map(|&word| self.weight(word)).sum()
    }

    pub fn total_weight(&self) -> u64 {
        (0..self.tilts.len()).map(|word| self.weight(word)).sum()
    }

    pub fn lightest(&self) -> u64 {
        self.itineraries
            .iter()
            .map(|itinerary| self.weight_of(itinerary))
            .min()
            .unwrap_or(u64::MAX)
    }

    /// The most suspects that the weights allow. The arithmetic is exact, wherever the weights came from.
    pub fn ceiling(&self) -> u64 {
        self.total_weight().checked_div(self.lightest()).unwrap_or(u64::MAX)
    }
}
