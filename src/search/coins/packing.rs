//! Oblivious strategies as a packing problem: each suspect takes an itinerary, and with it a few outcome words.

use crate::budget::{Halt, Meter};
use crate::value::{CoinPuzzle, Mood, Target};

/// The linear programme has a row and a column for each set of weighings.
const MAX_WEIGHINGS: u32 = 11;
/// The least common multiple of 1 to 16, so that the usual dual values become whole numbers.
const SCALE: f64 = 720_720.0;
const EPSILON: f64 = 1e-9;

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
    std::iter::successors(Some(0), move |&set: &usize| (set != of).then(|| set.wrapping_sub(of) & of))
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
        let ternary: Vec<usize> =
            (0..1 << weighings).map(|set| turns(set).map(|turn| 3usize.pow(turn)).sum()).collect();
        let (mut itineraries, mut tilts) = (Vec::new(), vec![0; 3usize.pow(weighings)]);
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
                    Itinerary { on, right, words: shows.iter().map(word).collect() }
                }));
            }
        }
        Ok(Self { weighings, itineraries, tilts, weights: vec![0; 1 << weighings] })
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
        self.itineraries.iter().map(|itinerary| self.weight_of(itinerary)).min().unwrap_or(u64::MAX)
    }

    /// The most suspects that the weights allow. The arithmetic is exact, wherever the weights came from.
    pub fn ceiling(&self) -> u64 {
        self.total_weight().checked_div(self.lightest()).unwrap_or(u64::MAX)
    }

    /// Takes as weights the dual solution of the fractional packing, in which only the sets of weighings matter.
    pub fn weigh_words(&mut self, meter: &Meter) -> Result<(), Halt> {
        let columns: Vec<&Itinerary> = self.itineraries.iter().filter(|itinerary| itinerary.right == 0).collect();
        let (height, width) = (self.weights.len(), columns.len());
        // A condensed simplex tableau: the last row is the objective, and the last column holds the values. These are
        // perturbed, so that no pivot is degenerate.
        let mut rng = fastrand::Rng::with_seed(0);
        let value = |set: usize| f64::from(1 << set.count_ones()) + 1e-5 * rng.f64();
        let mut rows: Vec<Vec<f64>> =
            (0..height).map(value).map(|value| [vec![0.0; width], vec![value]].concat()).collect();
        rows.push([vec![-1.0; width], vec![0.0]].concat());
        for (j, itinerary) in columns.iter().enumerate() {
            itinerary.words.iter().for_each(|&word| rows[self.tilts[word]][j] += 1.0);
        }
        // The set of tilts whose slack each row and column stands for, if any.
        let (mut basic, mut free): (Vec<_>, _) = ((0..height).map(Some).collect(), vec![None; width]);
        while let Some(j) = (0..width)
            .filter(|&j| rows[height][j] < -EPSILON)
            .min_by(|&a, &b| rows[height][a].total_cmp(&rows[height][b]))
        {
            let ratio = |i: usize| rows[i][width] / rows[i][j];
            let Some(i) = (0..height).filter(|&i| rows[i][j] > 1e-7).min_by(|&a, &b| ratio(a).total_cmp(&ratio(b)))
            else {
                break;
            };
            let mut pivot = std::mem::take(&mut rows[i]);
            let scale = 1.0 / std::mem::replace(&mut pivot[j], 1.0);
            pivot.iter_mut().for_each(|entry| *entry *= scale);
            for row in rows.iter_mut().filter(|row| row.get(j).is_some_and(|entry| entry.abs() > EPSILON)) {
                meter.tick(1 + width as u64 / 16)?;
                let factor = std::mem::take(&mut row[j]);
                row.iter_mut().zip(&pivot).for_each(|(entry, by)| *entry -= factor * by);
            }
            rows[i] = pivot;
            std::mem::swap(&mut basic[i], &mut free[j]);
        }
        for (set, dual) in free.iter().zip(&rows[height]) {
            set.iter().for_each(|&set| self.weights[set] = (dual * SCALE).round() as u32);
        }
        let divisor =
            self.weights.iter().filter(|&&weight| weight > 0).copied().reduce(dashu_base::Gcd::gcd).unwrap_or(1);
        self.weights.iter_mut().for_each(|weight| *weight /= divisor);
        Ok(())
    }
}
