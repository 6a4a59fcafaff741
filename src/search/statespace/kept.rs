//! A search that is carried on from question to question, and the choice of where it keeps its states.

use std::sync::Arc;

use kernel::budget::{Budget, Halt};
use kernel::eval::Nesting;
use kernel::value::State;

use super::breadth::PackedSearch;
use super::disk::{DiskSearch, has_room_to_move};
use super::expansion::{NoAnswer, Packed};
use super::search::{Keep, LevelSearch};
use crate::job::{Duty, Job, Share};
use crate::keys::Work;
use crate::shared::{Handover, Shared};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Memory,
    Disk,
}

impl Place {
    /// A search that has moved to disk stays there.
    pub fn first(shared: &Shared, (start, keep): (&State, Keep), nesting: Nesting) -> Self {
        let has_moved = !is_private(shared, nesting) && shared.driver.has_state(&Self::Disk.key(shared, start, keep));
        if has_moved || shared.handover == Handover::ToDisk {
            Self::Disk
        } else {
            Self::Memory
        }
    }

    pub fn is_outgrown_by(self, no_answer: &NoAnswer, budget: &Budget) -> bool {
        self == Self::Memory && matches!(no_answer.halt(), Some(Halt::Memory { .. })) && has_room_to_move(budget)
    }

    fn key(self, shared: &Shared, start: &State, keep: Keep) -> String {
        let keeps_levels = keep == Keep::Levels;
        shared.keys.of(&match self {
            Self::Memory => Work::States { start, keeps_levels },
            Self::Disk => Work::StatesOnDisk { start, keeps_levels },
        })
    }
}

/// Whether a search on disk needs a folder of its own, since other threads or shards may be making the same search
/// without taking turns. It then saves nothing.
fn is_private(shared: &Shared, nesting: Nesting) -> bool {
    let driver = shared.driver;
    nesting == Nesting::Inside || (driver.share() != Share::Whole && !driver.shares_steps())
}

pub struct Kept<'a> {
    start: Arc<State>,
    pub keep: Keep,
    pub place: Place,
    pub search: Box<dyn LevelSearch>,
    pub job: Job<'a>,
}

impl<'a> Kept<'a> {
    pub fn open(
        shared: &Shared<'a>,
        packed: &Arc<Packed>,
        (start, keep): (&Arc<State>, Keep),
        place: Place,
        nesting: Nesting,
        budget: &Budget,
    ) -> Result<Self, NoAnswer> {
        let job = if place == Place::Disk && is_private(shared, nesting) {
            shared.driver.unsaved_job(budget)
        } else {
            shared.driver.open(&place.key(shared, start, keep), budget)
        };
        let words = packed.layout.words;
        let search = match place {
            Place::Memory => by_key_size!(words, PackedSearch::start(packed.clone(), start, keep, &job)),
            Place::Disk => by_key_size!(words, DiskSearch::start(packed.clone(), start, keep, &job)),
        }?;
        Ok(Self {
            start: start.clone(),
            keep,
            place,
            search,
            job,
        })
    }

    pub fn serves(&self, start: &Arc<State>, keep: Keep, nesting: Nesting) -> bool {
        // A case of a long loop is one shard's, so the others would not come to do their part of a step.
        let needs_all_shards = self.place == Place::Disk && self.job.duty() != Duty::Alone;
        self.start == *start
            && (self.keep == keep || self.keep == Keep::Levels)
            && !(needs_all_shards && nesting == Nesting::Inside)
    }
}
