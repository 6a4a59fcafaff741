//! How shards share a search that goes a step at a time.
//!
//! In memory such a search goes whole to one shard. Once it is in files it is *spread*: in each round every shard
//! works its chunks of the one step that the saved state calls for, writing new files and changing no old one. The
//! merge takes those files into the state, saves it, and only then removes what it no longer lists. So a shard that is
//! lost or repeated can do no harm.

use kernel::budget::{Budget, Halt};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::driver::{Driver, Share};
use super::halts::PENDING;
use super::rounds::{Job, Others};
use super::store::stem;

/// The round under which a question's record says that it is spread.
const SPREAD: &str = "spread";

/// What this process does in a search that is in files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// All of it.
    Alone,
    /// A shard's chunks of one step. It may write the first state, and changes no other.
    Help,
    /// A merge's part: it ends the shards' step, and does any that are too small to be worth a round.
    Lead,
}

impl Driver {
    pub fn is_spread(&self, question: &str) -> bool {
        self.load(question);
        let journal = self.journal();
        let record = journal.records.get(question);
        record.is_some_and(|record| record.rounds.contains_key(SPREAD))
    }

    /// Whether shards would share the steps of a search in files. They do so through its saved state, which `--fresh`
    /// would ignore.
    pub fn shares_steps(&self) -> bool {
        self.share() != Share::Whole && self.store.is_some() && !self.settings.fresh
    }
}

impl Job<'_> {
    pub fn duty(&self) -> Duty {
        match self.driver.share() {
            _ if self.question.is_empty() || !self.driver.shares_steps() => Duty::Alone,
            Share::Merge { .. } => Duty::Lead,
            _ => Duty::Help,
        }
    }

    /// How many threads may work on a step, if every shard has as many as this process.
    pub fn workers(&self) -> u64 {
        match self.driver.share() {
            Share::Shard { of, .. } | Share::Merge { of } if self.duty() != Duty::Alone => of * self.threads() as u64,
            _ => self.threads() as u64,
        }
    }

    /// Runs a search that does not split into saved rounds. Under sharding one shard takes it whole, unless it
    /// comes to wait for the others, as one does that has moved to files.
    pub fn undivided<T>(&self, search: impl FnOnce(&Job) -> Result<T, Halt>) -> Result<T, Halt> {
        match self.driver.share() {
            share if share.is_whole() || self.driver.is_spread(&self.question) => search(self),
            Share::Shard { index, of } if self.offset() % of == index - 1 => {
                let outcome = search(self);
                if let Err(PENDING) = outcome {
                    self.note_chunk(SPREAD, 0, &true);
                }
                outcome
            }
            _ => {
                Job::unsaved(self.threads(), &self.budget.within(self.driver.grace()), search).map_err(
                    |halt| match halt {
                        // Whether there is room is for the shard that takes it to say.
                        Halt::Memory { .. } | Halt::Disk { .. } => PENDING,
                        halt => self.after_grace(halt),
                    },
                )
            }
        }
    }

    /// Shares out a step. A merge gets the results once they are all there, and a shard never does.
    /// `start` stands for the state that the step starts from, as the results are of no use to any other.
    pub fn step<T: Serialize + DeserializeOwned + Send>(
        &self,
        (name, start): (&str, &str),
        chunks: u64,
        most_threads: usize,
        work: impl Fn(u64, &Budget) -> Result<T, Halt> + Sync,
    ) -> Result<Vec<T>, Halt> {
        if self.driver.share() == Share::Undivided {
            return Err(PENDING);
        }
        let mut job = self.driver.open(&self.step_question(start), &self.budget);
        job.most_threads = most_threads;
        let results = job.saved_round(name, chunks, work, |_| false, Others::Left).whole()?;
        if self.duty() == Duty::Lead {
            Ok(results)
        } else {
            Err(PENDING)
        }
    }

    /// Removes the results of a step, once a state that has taken them in is saved.
    pub fn forget_step(&self, start: &str) {
        let question = self.step_question(start);
        self.driver.journal().records.remove(&question);
        self.driver.remove(|file, _| file == stem(&question));
    }

    fn step_question(&self, start: &str) -> String {
        format!("the step from {start} of {}", self.question)
    }
}
