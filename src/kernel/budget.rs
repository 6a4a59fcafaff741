//! Time, memory, steps and the stop flag. Every loop that can run long polls a [`Budget`].

use std::cell::Cell;
use std::io::{self, Read};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use bytesize::ByteSize;

/// Why work ended without an answer. None of these says anything about the claim.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Halt {
    #[error("stopped by a signal")]
    Stopped,
    #[error("out of time")]
    Time,
    #[error("out of steps")]
    Steps,
    #[error("out of memory: needs at least {}, and the limit is {}", ByteSize(*needed), ByteSize(*limit))]
    Memory { needed: u64, limit: u64 },
    #[error("out of disk: needs {} ({}), and {} is free", ByteSize(*needed).display().si(), ByteSize(*needed), ByteSize(*free))]
    Disk { needed: u64, free: u64 },
    /// Past a stated limit of the product, whatever the machine.
    #[error("too large: {0}")]
    TooLarge(String),
    /// A claim with no bound has used up a b-file.
    #[error("{0}")]
    EndOfFile(String),
    /// Work could not be saved, or an engine contradicts itself. It is always an error.
    #[error("{0}")]
    Io(String),
    /// Whoever was asked for an answer gives none, for a reason of their own.
    #[error("{0}")]
    Declined(#[serde(skip)] &'static str),
}

impl From<Halt> for io::Error {
    fn from(halt: Halt) -> Self {
        Self::other(halt)
    }
}

/// A further reason to halt, which is looked at whenever the budget is polled.
pub trait Condition: std::fmt::Debug + Send + Sync {
    fn poll(&self) -> Result<(), Halt>;
}

/// What a piece of work may use. Clones share the stop flag and the steps.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    stop: Arc<AtomicBool>,
    deadline: Option<Instant>,
    memory: Option<u64>,
    /// Bytes that the process holds for others, which do not count.
    apart: u64,
    /// The steps left in each allowance that this work draws on.
    steps: Vec<Arc<AtomicU64>>,
    conditions: Vec<Arc<dyn Condition>>,
}

impl Budget {
    pub fn unlimited() -> Self {
        Self::default()
    }

    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.stop)
    }

    /// The same budget for work inside someone else's program, who may stop it. What that holds now does not count.
    pub fn as_guest(&self, stop: Arc<AtomicBool>) -> Self {
        Self {
            stop,
            apart: resident(),
            ..self.clone()
        }
    }

    /// The same budget, ending after `time` if it did not end sooner.
    pub fn within(&self, time: Duration) -> Self {
        Self {
            deadline: self.deadline.into_iter().chain(Instant::now().checked_add(time)).min(),
            ..self.clone()
        }
    }

    /// The same budget, ending after `time` even if it would have ended sooner.
    pub fn for_at_least(&self, time: Duration) -> Self {
        Self {
            deadline: self.deadline.map(|deadline| deadline.max(Instant::now() + time)),
            ..self.clone()
        }
    }

    pub fn with_memory(&self, bytes: u64) -> Self {
        Self {
            memory: Some(bytes),
            ..self.clone()
        }
    }

    /// The same budget, of which at most so many steps may be spent. A step is about ten nanoseconds of plain work.
    pub fn with_steps(&self, steps: u64) -> Self {
        let mut budget = self.clone();
        budget.steps.push(Arc::new(AtomicU64::new(steps)));
        budget
    }

    pub fn with_condition(&self, condition: impl Condition + 'static) -> Self {
        let mut budget = self.clone();
        budget.conditions.push(Arc::new(condition));
        budget
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn steps_left(&self) -> u64 {
        self.steps
            .iter()
            .map(|steps| steps.load(Relaxed))
            .min()
            .unwrap_or(u64::MAX)
    }

    pub fn memory_limit(&self) -> u64 {
        self.memory.unwrap_or(u64::MAX)
    }

    /// Bytes that the process may still make resident.
    pub fn memory_left(&self) -> u64 {
        self.memory_limit().saturating_sub(self.memory_used())
    }

    fn memory_used(&self) -> u64 {
        resident().saturating_sub(self.apart)
    }

    /// Asks before a large allocation, so that the process ends with a verdict and is never killed.
    pub fn reserve(&self, bytes: u64) -> Result<(), Halt> {
        let Some(limit) = self.memory else { return Ok(()) };
        let needed = self.memory_used().saturating_add(bytes);
        if needed > limit {
            Err(Halt::Memory { needed, limit })
        } else {
            Ok(())
        }
    }

    /// Costs some 30 ns: call it every millisecond or so of work.
    pub fn poll(&self) -> Result<(), Halt> {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        static LAST_WEIGHED: AtomicU64 = AtomicU64::new(0);
        if self.stop.load(Relaxed) {
            return Err(Halt::Stopped);
        }
        for condition in &self.conditions {
            condition.poll()?;
        }
        let now = Instant::now();
        if self.deadline.is_some_and(|deadline| now >= deadline) {
            return Err(Halt::Time);
        }
        // Reading the resident size takes a system call, so it is done every 8 ms.
        let period = now.saturating_duration_since(*EPOCH).as_millis() as u64 / 8;
        if LAST_WEIGHED.load(Relaxed) < period && LAST_WEIGHED.swap(period, Relaxed) < period {
            self.reserve(self.memory_limit() / 32)?;
        }
        Ok(())
    }

    /// Takes steps from the allowance, and polls. The allowance is untouched if it does not cover them.
    pub fn spend(&self, steps: u64) -> Result<(), Halt> {
        if steps > self.steps_left() {
            return Err(Halt::Steps);
        }
        self.deduct(steps);
        self.poll()
    }

    fn deduct(&self, steps: u64) {
        for left in &self.steps {
            left.update(Relaxed, Relaxed, |left| left.saturating_sub(steps));
        }
    }

    /// The same bytes, read under this budget. A halt comes out as an error that holds it.
    pub fn reader<R: Read>(&self, source: R) -> Polled<R> {
        Polled {
            source,
            budget: self.clone(),
            unpolled: 0,
        }
    }

    pub fn meter(&self) -> Meter {
        Meter {
            budget: self.clone(),
            owed: Cell::new(0),
        }
    }
}

fn resident() -> u64 {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64)
}

pub struct Polled<R> {
    source: R,
    budget: Budget,
    unpolled: usize,
}

impl<R: Read> Read for Polled<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.unpolled >= 1 << 20 {
            self.unpolled = 0;
            self.budget.poll()?;
        }
        self.source.read(bytes).inspect(|length| self.unpolled += length)
    }
}

/// One thread's view of a budget, cheap enough for an inner loop.
#[derive(Debug)]
pub struct Meter {
    budget: Budget,
    owed: Cell<u64>,
}

impl Meter {
    const BATCH: u64 = 1 << 13;

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    #[inline]
    pub fn tick(&self, steps: u64) -> Result<(), Halt> {
        self.owed.set(self.owed.get().saturating_add(steps));
        if self.owed.get() < Self::BATCH {
            Ok(())
        } else {
            self.budget.spend(self.owed.take())
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.budget.deduct(self.owed.get());
    }
}
