//! The one array in which a loop nest keeps all that it works on.

use foldhash::HashMap;

use crate::ir::{Circuit, Gate, Gather, Node, Schedule, WORDS};

/// The depth at which a paused walk goes on, or 0 to begin one.
pub const RESUME: usize = 0;
pub const FUEL_LEFT: usize = 1;
pub const CASES: usize = 2;
/// The sum, the greatest value, or how many keys are waiting.
pub const TOTAL: usize = 3;
/// No shorter member than this is gathered.
pub const FLOOR: usize = 4;
/// The length of the last prefix that passed its tests.
pub const REACHED: usize = 5;
/// In a batch.
pub const KEYS: usize = 1 << 10;
const LEVELS: usize = 6;
const LEVEL: usize = 1 + 2 * WORDS;

pub fn choice(number: usize) -> usize {
    LEVELS + number * LEVEL
}

/// A word of the mask of the values to which the walk is limited.
pub fn limit(number: usize, word: usize) -> usize {
    choice(number) + 1 + word
}

pub fn untried(number: usize, word: usize) -> usize {
    limit(number, WORDS + word)
}

pub struct Layout {
    /// Of each node that a deeper level reads.
    pub kept: HashMap<Node, usize>,
    /// Of the options of each pick, which have room for a power of two.
    pub arrays: HashMap<Vec<Node>, usize>,
    /// Where the counts of a tally, or the waiting keys, begin. They have room for a power of two, and end the array.
    pub tally: usize,
    /// The array as a walker gets it.
    pub fresh: Vec<i64>,
}

impl Layout {
    pub fn new(circuit: &Circuit, schedule: &Schedule) -> Self {
        let mut fresh = vec![0; choice(schedule.levels.len())];
        let mut kept = HashMap::default();
        let mut arrays = HashMap::default();
        for &node in schedule.levels.iter().flat_map(|level| &level.nodes) {
            if schedule.is_kept[node.0] {
                kept.insert(node, fresh.len());
                fresh.push(0);
            }
            if let Gate::Pick(options, _) = circuit.gate(node)
                && !arrays.contains_key(options)
            {
                arrays.insert(options.clone(), fresh.len());
                let end = fresh.len() + options.len().next_power_of_two();
                fresh.extend(options.iter().map(|&option| circuit.known(option).unwrap_or(0)));
                fresh.resize(end, 0);
            }
        }
        let tally = fresh.len();
        match schedule.gather {
            Gather::Tally(size) => fresh.resize(tally + size.next_power_of_two() as usize, 0),
            Gather::Keys => fresh.resize(tally + KEYS, 0),
            Gather::Members | Gather::Cases | Gather::Sum | Gather::Max => {}
        }
        Self {
            kept,
            arrays,
            tally,
            fresh,
        }
    }

    /// The places in arrays at which each node is stored.
    pub fn copies(&self) -> HashMap<Node, Vec<usize>> {
        let mut copies = HashMap::<Node, Vec<usize>>::default();
        for (options, &start) in &self.arrays {
            for (&option, place) in options.iter().zip(start..) {
                copies.entry(option).or_default().push(place);
            }
        }
        copies
    }
}
