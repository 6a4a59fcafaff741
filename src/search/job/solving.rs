//! Starting a job on a question, and keeping its answer.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use kernel::budget::{Budget, Halt};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::driver::Driver;
use super::record::Record;
use super::rounds::Job;
use super::store::stem;

impl Driver {
    /// The saved answer to a question, or else the one that `search` finds. `question` must determine the answer.
    pub fn solve<T: Serialize + DeserializeOwned>(
        &self,
        question: &str,
        budget: &Budget,
        search: impl FnOnce(&Job) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
        if let Some(answer) = self
            .load(question)
            .and_then(|answer| serde_json::from_str(answer.get()).ok())
        {
            return Ok(answer);
        }
        let started = Instant::now();
        let job = Job::new(self, question, budget);
        let answer = search(&job)?;
        // A quick answer is not worth a file, unless saved work went into it. Any shard finds it again within its grace.
        let from_disk = job.has_resumed()
            || self
                .journal()
                .records
                .get(question)
                .is_some_and(|record| record.from_disk);
        if started.elapsed() > self.grace() / 40 || from_disk || job.has_state.load(Relaxed) {
            let answer = serde_json::value::to_raw_value(&answer).ok();
            let record = Record {
                answer,
                unsaved: true,
                from_disk,
                ..Record::default()
            };
            self.journal().records.insert(question.into(), record);
        } else {
            self.journal().records.insert(question.into(), Record::default());
        }
        if job.has_state.load(Relaxed) {
            // The answer must be durable before the state that led to it goes.
            self.save()?;
            self.remove(|file, part| {
                file == stem(question) && (part.starts_with("state") || part.starts_with("scratch"))
            });
        }
        self.save_if_due()?;
        Ok(answer)
    }

    /// Whether a question has a saved answer, or any saved chunk.
    pub fn has_work(&self, question: &str) -> bool {
        self.load(question).is_some()
            || self
                .journal()
                .records
                .get(question)
                .is_some_and(|record| !record.rounds.is_empty())
    }

    /// Whether a question has a saved state that this run would use.
    pub fn has_state(&self, question: &str) -> bool {
        !self.settings.fresh && self.store.as_ref().is_some_and(|store| store.has(question, "state"))
    }

    /// A job for a search that is carried on from question to question. Its saved state lasts until [`Driver::tidy`].
    pub fn open(&self, question: &str, budget: &Budget) -> Job<'_> {
        self.load(question);
        Job::new(self, question, budget)
    }

    /// A job for work that is neither saved nor shared out.
    pub fn unsaved_job(&self, budget: &Budget) -> Job<'_> {
        Job::new(self, "", budget)
    }
}
