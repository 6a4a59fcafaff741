//! How far a search on disk has come, and which files hold its states. This is what a checkpoint has.

use std::collections::BTreeMap;
use std::path::Path;

use kernel::budget::Halt;
use serde::{Deserialize, Serialize};

use super::files::{PAGE, Piece, Sorted, entries};
use super::reading::Stretch;
use super::step::{Obstacle, Report};
use crate::statespace::search::Keep;

/// The least and the most entries that a stretch should read.
const STRETCH: std::ops::RangeInclusive<u64> = 1 << 15..=1 << 25;

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    pub sizes: Vec<u64>,
    /// Every level, if they are kept.
    pub levels: Vec<Sorted>,
    /// All the states met, in sets that each have less than half the entries of the one before.
    pub strata: Vec<Sorted>,
    /// The successors of the last level, with repeats.
    pub candidates: Vec<Sorted>,
    pub obstacle: Option<Obstacle>,
    /// The stems at which the step under way is cut into stretches.
    pub cuts: Vec<Vec<u64>>,
    /// The stretches that are finished.
    pub reports: BTreeMap<u64, Report>,
}

impl Progress {
    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        let sets = self.levels.iter().chain(&self.strata).chain(&self.candidates);
        sets.flatten().chain(self.reports.values().flat_map(Report::pieces))
    }

    /// How many strata stay as they are in the step under way. Joining the rest keeps them few, and a state is
    /// written again only when its stratum doubles.
    pub fn staying(&self) -> usize {
        // Most candidates are repeats.
        let mut newer = self.candidates.iter().map(entries).sum::<u64>().div_ceil(3);
        let mut staying = self.strata.len();
        while staying > 0 && entries(&self.strata[staying - 1]) <= 2 * newer {
            staying -= 1;
            newer += entries(&self.strata[staying]);
        }
        staying
    }

    pub fn stretches(&self) -> u64 {
        self.cuts.len() as u64 + 1
    }

    pub fn stretch<const W: usize>(&self, number: u64) -> Stretch<W> {
        let cut = |at: usize| self.cuts.get(at).and_then(|cut| cut[..].try_into().ok());
        Stretch {
            from: (number as usize).checked_sub(1).and_then(cut).unwrap_or([0; W]),
            before: cut(number as usize),
        }
    }

    /// Cuts the step into stretches of about equal work, some for each worker.
    pub fn cut<const W: usize>(&mut self, folder: &Path, workers: u64) -> Result<(), Halt> {
        let read = || self.candidates.iter().chain(&self.strata[self.staying()..]);
        let work: u64 = read().map(entries).sum();
        let stretches = work.div_ceil((work / (4 * workers)).clamp(*STRETCH.start(), *STRETCH.end())) as usize;
        let mut samples = Vec::new();
        if stretches > 1 {
            let stride = (work as usize / PAGE / (64 * stretches)).max(1);
            for piece in read().flatten() {
                samples.extend(piece.pages::<W>(folder)?.iter().step_by(stride).map(|page| page.first));
            }
        }
        samples.sort_unstable();
        let cuts = (1..stretches).map(|at| samples[at * samples.len() / stretches].to_vec());
        self.cuts = cuts.collect();
        self.cuts.dedup();
        Ok(())
    }

    /// Ends the step once every stretch is finished, and returns the sets that are no longer needed.
    pub fn finish_step(&mut self, keep: Keep) -> Vec<Sorted> {
        let mut spent = self.strata.split_off(self.staying());
        spent.append(&mut self.candidates);
        let (mut size, mut level, mut stratum) = (0, Vec::new(), Vec::new());
        for report in std::mem::take(&mut self.reports).into_values() {
            size += report.states;
            level.extend(report.level);
            stratum.extend(report.stratum);
            self.candidates.extend(report.candidates);
            self.obstacle = self.obstacle.take().or(report.obstacle);
        }
        self.sizes.push(size);
        self.levels.extend((keep == Keep::Levels).then_some(level));
        self.strata.push(stratum);
        self.cuts.clear();
        spent
    }
}
