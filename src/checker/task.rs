//! One certificate that is being checked in portions: what is done, what to do next, and what the rest would cost.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use kernel::certificate::Certificate;
use kernel::check::portions::{MAX_PORTIONS, Survey};
use kernel::check::{Examination, Status};

use super::record::{Entry, Record};
use super::stretches::{LINE, Stretches, stretch};

/// A portion should take about this long, so that a kill loses little.
const PACE: Duration = Duration::from_secs(4);
/// What the portions share is done again in each, so each takes at least so many times as long as that.
const WORTH_A_PORTION: u32 = 8;
/// The fewest portions, if they are cheap. It keeps apart a few long chunks that hide among many short ones.
const FEWEST: u64 = 64;
/// How long a portion may keep other certificates waiting, at first.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Task {
    pub certificate: Arc<Certificate>,
    record: Record,
    survey: Survey,
    /// The time of what all portions share.
    overhead: Duration,
    entries: Vec<Entry>,
    /// What no entry covers, and the part of that which this run is still to begin.
    undone: Stretches,
    waiting: Stretches,
    /// Of the next portion, and the most that it may be.
    length: u64,
    longest: u64,
    pub patience: Duration,
    /// The longest that an unfinished portion has been tried.
    longest_attempt: Duration,
    /// Why portions could not be finished.
    obstacles: Vec<String>,
    /// The rejection, once there is one.
    rejection: Option<Examination>,
    from_record: bool,
    /// If the verdict is confirmed already, and all that is left is the cases before a counterexample.
    pub settled: Option<Examination>,
}

impl Task {
    /// `own` is this shard's part of the line.
    pub fn new(certificate: Certificate, record: Record, survey: Survey, overhead: Duration, own: Range<u64>) -> Self {
        let affordable = (PACE.div_duration_f64(overhead) as u64)
            .clamp(2, FEWEST)
            .next_power_of_two();
        let longest = MAX_PORTIONS / affordable;
        let with_one_chunk = MAX_PORTIONS / survey.chunks.clamp(1, MAX_PORTIONS).next_power_of_two();
        Self {
            certificate: Arc::new(certificate),
            record,
            overhead,
            entries: Vec::new(),
            undone: Stretches::new(LINE),
            waiting: Stretches::new(if survey.chunks == 0 { 0..0 } else { own }),
            length: with_one_chunk.min(longest),
            longest,
            patience: PATIENCE.max(4 * WORTH_A_PORTION * overhead),
            longest_attempt: Duration::ZERO,
            obstacles: Vec::new(),
            rejection: None,
            from_record: false,
            settled: None,
            survey,
        }
    }

    /// Takes in what earlier runs, and others beside this one, have done.
    pub fn read_record(&mut self) {
        for entry in self.record.entries() {
            let is_known = self
                .entries
                .iter()
                .any(|known| known.receipt.portion == entry.receipt.portion);
            if !is_known && self.survey.accepts(&entry.receipt) {
                self.from_record = true;
                self.count(entry);
            }
        }
    }

    fn count(&mut self, entry: Entry) {
        if let Some(done) = stretch(entry.receipt.portion) {
            self.undone.remove(&done);
            self.waiting.remove(&done);
            self.entries.push(entry);
        }
    }

    pub fn has_work(&self) -> bool {
        self.rejection.is_none() && self.waiting.length() > 0
    }

    pub fn is_over(&self) -> bool {
        self.rejection.is_some() || self.undone.length() == 0 || self.survey.chunks == 0
    }

    pub fn take(&mut self) -> Option<Range<u64>> {
        self.waiting.take(self.length)
    }

    /// An error is that of writing the record. The portion counts in this run even so.
    pub fn finish(&mut self, entry: Entry) -> Result<(), String> {
        if !self.survey.accepts(&entry.receipt) {
            // Its portions differ in what they meet, so it can be checked only whole.
            if self.length < MAX_PORTIONS {
                self.waiting = Stretches::new(LINE);
                self.length = MAX_PORTIONS;
            }
            return Ok(());
        }
        let pace = PACE.max(WORTH_A_PORTION * self.overhead);
        let length = MAX_PORTIONS / entry.receipt.portion.of;
        if self.length < MAX_PORTIONS && entry.took > 4 * pace {
            self.length = (length / 2).max(1);
        } else if self.length == length && entry.took < pace {
            self.length = self.longest.min(4 * length).max(length);
        }
        if self.length == MAX_PORTIONS && length < MAX_PORTIONS {
            return Ok(());
        }
        let written = self.record.add(&entry);
        self.count(entry);
        written.map_err(|error| format!("cannot write to {}: {error}", self.record.folder.display()))
    }

    /// The portion ran out of time, and waits for another turn.
    pub fn put_off(&mut self, stretch: Range<u64>, took: Duration) {
        self.longest_attempt = self.longest_attempt.max(took);
        self.patience = self.patience.max(took.saturating_mul(4));
        if self.length < MAX_PORTIONS {
            self.length = self.length.min((stretch.end - stretch.start) / 16).max(1);
        }
        if self.length < MAX_PORTIONS || stretch == LINE {
            self.waiting.restore(stretch);
        }
    }

    /// The portion broke a rule, or met a limit that another try would meet too.
    pub fn fail(&mut self, examination: Examination) {
        if examination.status == Status::Rejected {
            self.rejection = Some(examination);
        } else if self.obstacles.len() < 12 {
            self.obstacles.extend(examination.reasons);
        }
    }

    fn share_done(&self) -> f64 {
        1.0 - self.undone.length() as f64 / MAX_PORTIONS as f64
    }

    /// On one core, at the rate so far.
    pub fn time_left(&self) -> Duration {
        let spent: Duration = self
            .entries
            .iter()
            .map(|entry| entry.took.saturating_sub(self.overhead))
            .sum();
        let done = self.share_done();
        let at_this_rate = Duration::try_from_secs_f64(spent.as_secs_f64() * (1.0 - done) / done);
        at_this_rate
            .unwrap_or_default()
            .max(self.longest_attempt.saturating_mul(4))
    }

    pub fn progress(&self) -> String {
        let percentage = (100.0 * self.share_done()).min(99.99);
        let rest = match self.time_left() {
            _ if self.entries.is_empty() && self.longest_attempt.is_zero() => "the cost of the rest is unknown".into(),
            left if left == self.longest_attempt.saturating_mul(4) && !left.is_zero() => {
                format!(
                    "one portion of the rest takes over {}, and how much more is unknown",
                    roughly(self.longest_attempt)
                )
            }
            left => format!("the rest is projected to take {} of one core", roughly(left)),
        };
        format!("redid {percentage:.2}% of its portions; {rest}")
    }

    pub fn examination(&self) -> Examination {
        if let Some(rejection) = &self.rejection {
            return rejection.clone();
        }
        let Some(mut examination) = self.survey.add_up(self.entries.iter().map(|entry| &entry.receipt)) else {
            if let Some(mut examination) = self.settled.clone() {
                examination
                    .reasons
                    .push("the cases before the counterexample were not all redone".into());
                return examination;
            }
            let progress = if self.obstacles.is_empty() {
                self.progress()
            } else {
                "more time would not be enough".into()
            };
            let reasons = [vec![progress], self.obstacles.clone()].concat();
            return self.survey.unfinished(!self.entries.is_empty(), reasons);
        };
        if self.from_record {
            let folder = self.record.folder.display();
            examination
                .reasons
                .push(format!("with the portions that are recorded in {folder}"));
        }
        examination
    }
}

/// To two units at most.
fn roughly(time: Duration) -> String {
    let text = humantime::format_duration(Duration::from_secs(time.as_secs().max(1))).to_string();
    text.split(' ').take(2).collect::<Vec<_>>().join(" ")
}
