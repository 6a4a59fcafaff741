//! One certificate that is being checked in portions: what is done, what to do next, and what the rest would cost.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use kernel::budget::{Condition, Halt};
use kernel::certificate::Certificate;
use kernel::check::portions::{MAX_PORTIONS, Survey};
use kernel::check::{Examination, Status};
use kernel::evidence::Portion;

use super::record::{Entry, Record};
use super::stretches::{LINE, Stretches, portion, stretch};

/// A portion should take about this long, so that a kill loses little.
const PACE: Duration = Duration::from_secs(4);
/// What the portions share is done again in each, so each takes at least so many times as long as that.
const WORTH_A_PORTION: u32 = 8;
/// The fewest portions, if they are cheap. It keeps apart a few long chunks that hide among many short ones.
const FEWEST: u64 = 64;
/// How long a portion may keep other certificates waiting, at first.
const PATIENCE: Duration = Duration::from_secs(60);
/// Fewer finished chunks say nothing of the rest.
const FAIR_SAMPLE: u64 = 8;
const MAX_OBSTACLES: usize = 12;

pub struct Task {
    pub certificate: Arc<Certificate>,
    record: Record,
    survey: Survey,
    /// The time of what all portions share.
    overhead: Duration,
    /// No two overlap.
    entries: Vec<Entry>,
    /// What this run is still to begin.
    waiting: Stretches,
    in_hand: Vec<Turn>,
    cutting: Cutting,
    patience: Duration,
    /// The longest that an unfinished portion has been tried.
    longest_attempt: Duration,
    /// Why portions could not be finished.
    obstacles: Vec<String>,
    rejection: Option<Examination>,
    from_record: bool,
    /// If the verdict is confirmed already, and all that is left is the cases before a counterexample.
    pub settled: Option<Examination>,
}

/// A portion that is in hand.
#[derive(Clone, Debug)]
pub struct Turn {
    pub portion: Portion,
    pub begun: Instant,
    /// Set to have it make way for another certificate.
    pub is_over: Arc<AtomicBool>,
}

impl Condition for Turn {
    fn poll(&self) -> Result<(), Halt> {
        if self.is_over.load(Relaxed) {
            Err(Halt::Time)
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Copy)]
enum Cutting {
    /// The length of the next portion, and the most that it may be.
    Into { length: u64, longest: u64 },
    /// Its portions differ in what they meet, so it can be checked only whole.
    Never,
}

impl Task {
    /// `own` is this shard's part of the line.
    pub fn new(certificate: Certificate, record: Record, survey: Survey, overhead: Duration, own: Range<u64>) -> Self {
        // With some to spare, few chunks fall together.
        let most = (4 * survey.chunks.clamp(1, MAX_PORTIONS / 4) - 3).next_power_of_two();
        let affordable = (PACE.div_duration_f64(overhead) as u64)
            .clamp(2, FEWEST)
            .next_power_of_two();
        Self {
            certificate: Arc::new(certificate),
            record,
            overhead,
            entries: Vec::new(),
            waiting: Stretches::new(if survey.chunks == 0 { 0..0 } else { own }),
            in_hand: Vec::new(),
            cutting: Cutting::Into {
                length: MAX_PORTIONS / most,
                longest: MAX_PORTIONS / most.min(affordable),
            },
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
            if self.survey.accepts(&entry.receipt) {
                self.from_record |= self.count(entry);
            }
        }
    }

    /// Says whether it is of any use.
    fn count(&mut self, entry: Entry) -> bool {
        let includes = |outer: Portion, inner: Portion| outer.of <= inner.of && inner.index % outer.of == outer.index;
        let new = entry.receipt.portion;
        let is_known = self.entries.iter().any(|known| includes(known.receipt.portion, new));
        let Some(done) = stretch(new).filter(|_| !is_known) else {
            return false;
        };
        self.waiting.remove(&done);
        self.entries.retain(|known| !includes(new, known.receipt.portion));
        self.entries.push(entry);
        true
    }

    pub fn has_work(&self) -> bool {
        self.rejection.is_none() && !self.waiting.is_empty()
    }

    pub fn is_busy(&self) -> bool {
        !self.in_hand.is_empty()
    }

    /// The turns that have gone on for longer than they may keep others waiting.
    pub fn overdue(&self) -> impl Iterator<Item = &Turn> {
        self.in_hand.iter().filter(|turn| turn.begun.elapsed() > self.patience)
    }

    pub fn take(&mut self) -> Option<Turn> {
        let length = match self.cutting {
            Cutting::Into { length, .. } => length,
            Cutting::Never => MAX_PORTIONS,
        };
        let turn = Turn {
            portion: portion(&self.waiting.take(length)?),
            begun: Instant::now(),
            is_over: Arc::default(),
        };
        self.in_hand.push(turn.clone());
        Some(turn)
    }

    pub fn let_go(&mut self, portion: Portion) {
        self.in_hand.retain(|turn| turn.portion != portion);
    }

    /// An error is that of writing the record. The portion counts in this run even so.
    pub fn finish(&mut self, entry: Entry) -> Result<(), String> {
        let pace = PACE.max(WORTH_A_PORTION * self.overhead);
        let own = MAX_PORTIONS / entry.receipt.portion.of;
        match &mut self.cutting {
            Cutting::Never if own < MAX_PORTIONS => return Ok(()),
            Cutting::Never => {}
            Cutting::Into { .. } if !self.survey.accepts(&entry.receipt) => {
                self.cutting = Cutting::Never;
                self.waiting = Stretches::new(LINE);
                return Ok(());
            }
            Cutting::Into { length, .. } if entry.took > 4 * pace && entry.receipt.chunks > 1 => {
                *length = (own / 2).max(1)
            }
            Cutting::Into { length, longest } if entry.took < pace && *length == own => {
                *length = (4 * own).min(*longest)
            }
            Cutting::Into { .. } => {}
        }
        let written = self.record.add(&entry);
        self.count(entry);
        written.map_err(|error| format!("cannot write to {}: {error}", self.record.folder.display()))
    }

    /// The portion ran out of time, and waits for another turn.
    pub fn put_off(&mut self, portion: Portion, took: Duration) {
        self.longest_attempt = self.longest_attempt.max(took);
        self.patience = self.patience.max(took.saturating_mul(4));
        if let Cutting::Into { length, .. } = &mut self.cutting {
            let with_one_chunk = MAX_PORTIONS / self.survey.chunks.clamp(1, MAX_PORTIONS).next_power_of_two();
            *length = (MAX_PORTIONS / portion.of / 16).max(with_one_chunk).min(*length);
        } else if portion != Portion::WHOLE {
            return;
        }
        self.waiting
            .restore(stretch(portion).expect("it was taken from the line"));
    }

    /// The portion broke a rule, or met a limit that another try would meet too.
    pub fn fail(&mut self, examination: Examination) {
        if examination.status == Status::Rejected {
            self.rejection = Some(examination);
        } else if self.obstacles.len() < MAX_OBSTACLES {
            self.obstacles.extend(examination.reasons);
        }
    }

    fn chunks_done(&self) -> u64 {
        let chunks = self.entries.iter().map(|entry| entry.receipt.chunks);
        chunks.fold(0, u64::saturating_add).min(self.survey.chunks)
    }

    /// On one core, at the rate so far. `None` if some portion has taken longer than that, or little is done.
    fn projection(&self) -> Option<Duration> {
        let done = Some(self.chunks_done()).filter(|&done| done >= FAIR_SAMPLE)?;
        let times = self
            .entries
            .iter()
            .map(|entry| entry.took.saturating_sub(self.overhead));
        let each = times.fold(Duration::ZERO, Duration::saturating_add).as_secs_f64() / done as f64;
        let rest = Duration::try_from_secs_f64(each * (self.survey.chunks - done) as f64).unwrap_or(Duration::MAX);
        (rest.max(PACE) >= self.longest_unfinished()).then_some(rest)
    }

    fn longest_unfinished(&self) -> Duration {
        let times = self.in_hand.iter().map(|turn| turn.begun.elapsed());
        times.fold(self.longest_attempt, Duration::max)
    }

    /// A guess, for choosing among certificates.
    pub fn time_left(&self) -> Duration {
        self.projection().unwrap_or(self.longest_unfinished().saturating_mul(4))
    }

    pub fn progress(&self) -> String {
        let rest = match (self.projection(), self.longest_unfinished()) {
            (Some(rest), _) => format!("is projected to take {} of one core", roughly(rest)),
            (None, Duration::ZERO) => "takes an unknown time".into(),
            (None, least) => format!("takes over {}, and how much more is unknown", roughly(least)),
        };
        let rest = if self.obstacles.is_empty() {
            &rest
        } else {
            "needs more than time"
        };
        format!(
            "redid {} of its {} chunks; the rest {rest}",
            self.chunks_done(),
            self.survey.chunks
        )
    }

    pub fn examination(&self) -> Examination {
        if let Some(rejection) = &self.rejection {
            return rejection.clone();
        }
        let whole = self.survey.add_up(self.entries.iter().map(|entry| &entry.receipt));
        let (mut examination, remark) = match (whole, self.settled.clone()) {
            (Some(whole), _) if !self.from_record => return whole,
            (Some(whole), _) => (
                whole,
                format!("with what is recorded in {}", self.record.folder.display()),
            ),
            (None, Some(settled)) => (
                settled,
                "the cases before the counterexample were not all redone".into(),
            ),
            (None, None) => {
                let reasons = [vec![self.progress()], self.obstacles.clone()].concat();
                return self.survey.unfinished(self.chunks_done() > 0, reasons);
            }
        };
        examination.reasons.push(remark);
        examination
    }
}

/// To two units at most.
fn roughly(time: Duration) -> String {
    let text = humantime::format_duration(Duration::from_secs(time.as_secs().max(1))).to_string();
    text.split(' ').take(2).collect::<Vec<_>>().join(" ")
}
