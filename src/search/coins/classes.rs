//! The classes of a puzzle, numbered as certificates number them.

use std::collections::BTreeSet;

use kernel::budget::Halt;
use kernel::library::coins::{CoinKind, CoinPuzzle, Mood, Target};

const MAX_CLASSES: usize = 1024;
const MAX_LETTERS: usize = 1024;

/// Coins in each class. Class 0 is empty, and holds those known to be real.
pub type Position = Vec<u64>;

/// Places and outcomes share their numbers: a light coin gives the outcome of its own place.
pub const OFF: usize = 0;
pub const LEFT: usize = 1;
pub const RIGHT: usize = 2;

pub struct Classes {
    /// Every rotation of every kind, ascending.
    pub tails: Vec<CoinKind>,
    /// The tail that follows each after one weighing.
    pub turned: Vec<usize>,
    /// Ascending pairs of the kind to be named and a tail.
    pub members: Vec<Vec<(usize, usize)>>,
    /// By class, place and outcome.
    pub next: Vec<[[usize; 3]; 3]>,
    pub first: usize,
}

fn rotated(kind: &CoinKind, by: usize) -> CoinKind {
    let word = String::from(kind.clone());
    [&word[by..], &word[..by]]
        .concat()
        .try_into()
        .expect("a rotation of a kind is a kind")
}

impl Classes {
    pub fn new(puzzle: &CoinPuzzle) -> Result<Self, Halt> {
        if puzzle.kinds.iter().map(|kind| kind.moods().len()).sum::<usize>() > MAX_LETTERS {
            return Err(Halt::TooLarge(format!(
                "coin kinds of more than {MAX_LETTERS} letters in all"
            )));
        }
        let rotations = puzzle
            .kinds
            .iter()
            .flat_map(|kind| (0..kind.moods().len()).map(|by| rotated(kind, by)));
        let tails = Vec::from_iter(BTreeSet::from_iter(rotations));
        let index = |tail: &CoinKind| tails.binary_search(tail).expect("every rotation is listed");
        let turned: Vec<usize> = tails.iter().map(|tail| index(&rotated(tail, 1))).collect();
        let named = usize::from(puzzle.target == Target::CoinAndKind);
        let first: Vec<_> = puzzle
            .kinds
            .iter()
            .enumerate()
            .map(|(i, kind)| (i * named, index(kind)))
            .collect();
        let by_mood = |class: &[(usize, usize)]| {
            [Mood::Real, Mood::Light, Mood::Heavy].map(|mood| {
                let showing = class.iter().filter(|&&(_, tail)| tails[tail].moods()[0] == mood);
                Vec::from_iter(BTreeSet::from_iter(showing.map(|&(kind, tail)| (kind, turned[tail]))))
            })
        };
        let mut found = BTreeSet::new();
        let mut todo = vec![vec![], first.clone()];
        while let Some(class) = todo.pop() {
            if found.len() > MAX_CLASSES {
                return Err(Halt::TooLarge(format!(
                    "coin kinds that lead to more than {MAX_CLASSES} classes of coins"
                )));
            }
            if !found.contains(&class) {
                todo.extend(by_mood(&class));
                found.insert(class);
            }
        }
        let members = Vec::from_iter(found);
        let number = |class| members.binary_search(&class).expect("every class is listed");
        let row = |(class, pairs): (usize, &Vec<_>)| {
            let [real, light, heavy] = by_mood(pairs).map(number);
            [[class, 0, 0], [real, light, heavy], [real, heavy, light]]
        };
        Ok(Self {
            next: members.iter().enumerate().map(row).collect(),
            first: number(first),
            members,
            tails,
            turned,
        })
    }

    pub fn start(&self, suspects: u64, genuine: u64) -> Position {
        let mut position = vec![0; self.members.len()];
        position[0] = genuine;
        position[self.first] = suspects;
        position
    }

    pub fn is_settled(&self, position: &[u64]) -> bool {
        let mut answers = 0;
        for (class, &coins) in self.members.iter().zip(position).skip(1) {
            answers += coins * if class[0].0 == class[class.len() - 1].0 { 1 } else { 2 };
        }
        answers <= 1
    }
}

/// Whether some two answers can never be told apart.
pub fn is_hopeless(coins: u32, puzzle: &CoinPuzzle) -> bool {
    let sign = |&mood: &Mood| i8::from(mood == Mood::Heavy) - i8::from(mood == Mood::Light);
    // Periodic words that agree for as long as their periods together agree for ever (Fine and Wilf).
    let agree = |a: &CoinKind, b: &CoinKind, factor: i8| {
        let pairs = a.moods().iter().cycle().zip(b.moods().iter().cycle());
        pairs
            .take(a.moods().len() + b.moods().len())
            .all(|(x, y)| sign(x) == factor * sign(y))
    };
    let total = coins.saturating_add(puzzle.genuine);
    puzzle.kinds.iter().any(|a| {
        puzzle.kinds.iter().any(|b| {
            // Two coins alone always face each other. With a third, only one that never shows can hide.
            let coin_hides = coins >= 2 && (total == 2 || a == b) && agree(a, b, -1);
            coin_hides || (puzzle.target == Target::CoinAndKind && a != b && (total == 1 || agree(a, b, 1)))
        })
    })
}
