//! Shortest walks by iterative deepening (Korf, "Depth-first iterative-deepening", 1985), with pattern databases.
//!
//! The chunks of one bound are the openings of walks, in order. So the first chunk with a walk has the first walk.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use kernel::budget::{Budget, Halt};
use kernel::library::sliding::Board;

use super::descent::{Descent, Move, NO_DIRECTION};
use super::grouping::Frame;
use super::stock::Supply;
use super::{LETTERS, apart, format, gap};
use crate::job::{Job, fits, read_list, write_list};

/// Saved work names chunks by their numbers, so this is part of its format.
const OPENINGS: usize = 1 << 13;
/// A bound with fewer boards than this is searched whole.
const WORTH_DIVIDING: u64 = 1 << 20;
/// Roughly how many more boards the next bound has.
const GROWTH: u64 = 6;

/// No walk is within a lower bound, or within this one and in one of these chunks.
struct Progress {
    bound: u32,
    /// Roughly the boards within it.
    expected: u64,
    finished: BTreeSet<u64>,
}

/// The moves of the first of the shortest walks. The two boards must be connected, and have at most 32 cells.
pub fn first_shortest(from: &Board, to: &Board, job: &Job) -> Result<String, Halt> {
    let (frame, maps) = Frame {
        rows: to.rows,
        cols: to.cols,
        blank: to.blank(),
    }
    .standard();
    let mut progress = Progress::restore(job)?.unwrap_or_else(|| Progress {
        // With single slides, every walk's length has the parity of the blank's way home.
        bound: apart(from.cols, from.blank(), to.blank()) as u32 % gap(from),
        expected: 0,
        finished: BTreeSet::new(),
    });
    let mut supply = Supply::new(frame);
    loop {
        let expected = progress.expected;
        let outcome = supply.prepare(expected, job).and_then(|()| {
            let root = Descent::new(from, to, frame, &maps, &supply.databases);
            search(root, &mut progress, job)
        });
        let (walk, boards) = match outcome {
            Ok(ending) => ending,
            Err(halt) => {
                if job.save_on(&halt) && expected >= WORTH_DIVIDING {
                    progress.save(job)?;
                }
                return Err(halt);
            }
        };
        supply.searched += boards;
        if let Some(walk) = walk {
            let letters = |push: Move| std::iter::repeat_n(LETTERS[push.direction], push.length);
            return Ok(walk.into_iter().flat_map(letters).collect());
        }
        progress = Progress {
            bound: progress.bound + gap(from),
            // Only what was left of a resumed bound has been counted.
            expected: GROWTH * boards.max(expected / GROWTH / GROWTH),
            finished: BTreeSet::new(),
        };
    }
}

/// The first walk within the bound, and the number of boards that were searched.
fn search(mut root: Descent, progress: &mut Progress, job: &Job) -> Result<(Option<Vec<Move>>, u64), Halt> {
    let bound = progress.bound;
    if progress.expected < WORTH_DIVIDING {
        return Ok((root.finish(bound, NO_DIRECTION, &job.budget)?, root.boards));
    }
    let openings = openings(&root);
    let boards = AtomicU64::new(0);
    let progress = Mutex::new(progress);
    let progress = || progress.lock().expect("no holder panics");
    let work = |chunk: u64, budget: &Budget| {
        let opening = &openings[chunk as usize];
        let Some(left) = bound.checked_sub(opening.len() as u32) else {
            return Ok(None);
        };
        if progress().finished.contains(&chunk) {
            return Ok(None);
        }
        let mut descent = after(&root, opening);
        let rest = descent.finish(left, last_direction(opening), budget)?;
        boards.fetch_add(descent.boards, Relaxed);
        let mut progress = progress();
        progress.finished.extend(rest.is_none().then_some(chunk));
        if job.save_due(0) {
            progress.save(job)?;
        }
        Ok(rest.map(|rest| [&opening[..], &rest].concat()))
    };
    let name = format!("walks of {bound} moves");
    let walks = job.local_until(&name, openings.len() as u64, work, Option::is_some);
    Ok((walks.whole()?.pop().flatten(), boards.into_inner()))
}

fn after<'d>(root: &Descent<'d>, opening: &[Move]) -> Descent<'d> {
    let mut descent = root.clone();
    opening.iter().for_each(|&push| descent.play(push));
    descent
}

fn last_direction(opening: &[Move]) -> usize {
    opening.last().map_or(NO_DIRECTION, |last| last.direction)
}

/// In order. They do not depend on the databases. One that reaches the goal goes no further.
fn openings(root: &Descent) -> Vec<Vec<Move>> {
    let mut openings = vec![Vec::new()];
    for _ in 0..40 {
        if openings.len() >= OPENINGS {
            break;
        }
        let longer = |opening: Vec<Move>| {
            let descent = after(root, &opening);
            if descent.least_moves() == 0 {
                return vec![opening];
            }
            let moves = descent.moves(last_direction(&opening));
            moves.into_iter().map(|push| [&opening[..], &[push]].concat()).collect()
        };
        openings = openings.into_iter().flat_map(longer).collect();
    }
    openings
}

impl Progress {
    fn restore(job: &Job) -> Result<Option<Self>, Halt> {
        job.restore_format(format::BOUND, |input| {
            let numbers: Vec<u64> = read_list(input)?;
            fits(numbers.first().is_some_and(|&bound| bound < 1 << 12))?;
            Ok(Self {
                bound: numbers[0] as u32,
                // Release 0.1.0 saved only the bound.
                expected: numbers
                    .get(1)
                    .map_or(8 * WORTH_DIVIDING, |&expected| expected.min(1 << 60)),
                finished: numbers.iter().skip(2).copied().collect(),
            })
        })
    }

    fn save(&self, job: &Job) -> Result<(), Halt> {
        let numbers: Vec<u64> = [self.bound.into(), self.expected]
            .into_iter()
            .chain(self.finished.clone())
            .collect();
        job.save(format::BOUND, |out| write_list(out, &numbers))
    }
}
