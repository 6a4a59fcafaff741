//! Coin puzzles, as data.

use serde::{Deserialize, Serialize};

/// How the odd coin behaves in one weighing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mood {
    Light,
    Heavy,
    Real,
}

/// The moods that the odd coin repeats for ever, one each time it lies on the scale. Never empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct CoinKind(Vec<Mood>);

impl CoinKind {
    pub fn moods(&self) -> &[Mood] {
        &self.0
    }
}

impl TryFrom<String> for CoinKind {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        let mood = |letter| match letter {
            'L' => Some(Mood::Light),
            'H' => Some(Mood::Heavy),
            'R' => Some(Mood::Real),
            _ => None,
        };
        let moods: Option<Vec<Mood>> = word.chars().map(mood).collect();
        moods
            .filter(|moods| !moods.is_empty())
            .map(Self)
            .ok_or(format!("a coin kind is a word over L, H and R, not \"{word}\""))
    }
}

impl From<CoinKind> for String {
    fn from(kind: CoinKind) -> String {
        kind.0.iter().map(|&mood| ['L', 'H', 'R'][mood as usize]).collect()
    }
}

/// What a strategy must find out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    Coin,
    CoinAndKind,
}

/// Whether a weighing may depend on earlier outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Timing {
    Adaptive,
    Oblivious,
}

/// A coin puzzle, apart from the number of suspects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CoinPuzzle {
    /// Ascending, without repeats, and not empty.
    pub kinds: Vec<CoinKind>,
    /// Extra coins known to be real, numbered after the suspects.
    pub genuine: u32,
    pub target: Target,
    pub timing: Timing,
}

/// What the scale shows: level, left pan lighter, or right pan lighter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Outcome {
    E,
    L,
    R,
}

impl Outcome {
    pub const ALL: [Self; 3] = [Self::E, Self::L, Self::R];

    pub fn letter(self) -> char {
        ['E', 'L', 'R'][self as usize]
    }
}
