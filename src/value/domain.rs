//! Lists that are produced on demand, as descriptions. `lang::domain` produces them.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use dashu_int::IBig;
use serde::{Deserialize, Serialize};

use super::{CoinPuzzle, Grid, State, Value};

/// How `filling` is asked to count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FillingMethod {
    Fastest,
    Enumerate,
    Rectangles,
}

/// Ground sets and alphabets are ascending, without repeats.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Range(IBig, IBig),
    Perms(usize),
    Subsets(Arc<[Value]>),
    Combinations(Arc<[Value]>, usize),
    Words(Arc<[Value]>, usize),
    Partitions(usize),
    Compositions(usize),
    SetPartitions(usize),
    /// The patterns are permutations of `1..=k`, ascending, without repeats.
    Avoiders {
        length: usize,
        patterns: Vec<Vec<u8>>,
    },
    Strategies {
        coins: u32,
        puzzle: CoinPuzzle,
        depth: u32,
    },
    Filling {
        grid: Grid,
        size: usize,
        method: FillingMethod,
    },
    Reachable {
        start: Arc<State>,
        depth: Option<u64>,
    },
}

#[derive(Debug)]
pub struct Domain {
    pub source: Source,
    /// The whole list, once something has needed it.
    pub listed: OnceLock<Arc<[Value]>>,
}

impl From<Source> for Value {
    fn from(source: Source) -> Self {
        Self::Domain(Arc::new(Domain { source, listed: OnceLock::new() }))
    }
}

impl PartialEq for Domain {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Eq for Domain {}

impl Hash for Domain {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.source.hash(hasher);
    }
}
