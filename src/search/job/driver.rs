//! What all the jobs of a run share: threads, progress, and the journal of finished chunks and answers.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use kernel::budget::{Budget, Halt};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::value::RawValue;

use super::progress::{Display, Progress};
use super::record::{CLAIM, Fate, RECORD_FORMAT, Record};
use super::store::{Payload, Store, stem};

/// Saving may take one part in this many of the run.
pub(super) const SAVING_RATIO: u32 = 40;

/// This process's part in a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Share {
    #[default]
    Whole,
    /// `index` counts from 1.
    Shard {
        index: u64,
        of: u64,
    },
    Merge {
        of: u64,
    },
    /// Work that the other shards have left to this one.
    Undivided,
}

impl Share {
    /// Whether this process works every chunk that it meets.
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Whole | Self::Undivided)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// All cores by default.
    pub threads: Option<usize>,
    /// Where checkpoints go. Without it nothing is saved.
    pub folder: Option<PathBuf>,
    /// Where large files go; by default, beside the checkpoints.
    pub scratch: Option<PathBuf>,
    /// Where tables that any run can use are kept. Without it each process builds its own.
    pub cache: Option<PathBuf>,
    pub interval: Duration,
    pub fresh: bool,
    pub share: Share,
    /// How long a shard tries work that is another's, so that small things need no further round; 400 ms by default.
    pub grace: Option<Duration>,
    pub display: Display,
}

#[derive(Debug)]
pub(super) struct Journal {
    pub records: HashMap<String, Record>,
    next_save: Instant,
    /// The question that stands for the claim in hand.
    pub claim: Option<String>,
    pub fates: HashMap<String, Fate>,
    /// Under `--fresh`, the questions for which an earlier run has left a state. That state stays as it is.
    pub with_earlier_state: HashSet<String>,
}

#[derive(Debug)]
pub struct Driver {
    pub(super) settings: Settings,
    pub(super) store: Option<Store>,
    pub progress: Progress,
    pool: OnceLock<Result<ThreadPool, Halt>>,
    journal: Mutex<Journal>,
    stems_at_start: OnceLock<HashSet<String>>,
}

impl Driver {
    pub fn new(settings: Settings) -> Self {
        Self {
            store: settings.folder.clone().map(Store::new),
            progress: Progress::new(settings.display.clone()),
            pool: OnceLock::new(),
            journal: Mutex::new(Journal {
                records: HashMap::new(),
                fates: HashMap::new(),
                with_earlier_state: HashSet::new(),
                claim: None,
                next_save: Instant::now() + settings.interval,
            }),
            stems_at_start: OnceLock::new(),
            settings,
        }
    }

    pub fn threads(&self) -> usize {
        // Asking the system reads several files.
        static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        self.settings.threads.unwrap_or_else(|| *CORES)
    }

    pub(super) fn grace(&self) -> Duration {
        self.settings.grace.unwrap_or(Duration::from_millis(400))
    }

    pub fn share(&self) -> Share {
        self.settings.share
    }

    pub fn time_spent_saving(&self) -> Duration {
        self.store
            .as_ref()
            .map_or(Duration::ZERO, |store| *store.spent.lock().expect("no holder panics"))
    }

    pub(super) fn pool(&self) -> Result<&ThreadPool, Halt> {
        let build = || {
            let builder = ThreadPoolBuilder::new()
                .num_threads(self.threads())
                .stack_size(kernel::eval::STACK_BYTES);
            builder
                .build()
                .map_err(|error| Halt::TooLarge(format!("cannot start {} threads: {error}", self.threads())))
        };
        self.pool.get_or_init(build).as_ref().map_err(Halt::clone)
    }

    pub(super) fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().expect("no holder panics")
    }

    /// The key under which to work on a question: its own, unless only an earlier release's key has saved work.
    pub fn adopt(&self, key: String, released: impl FnOnce() -> Option<String>) -> String {
        let saved = self
            .stems_at_start
            .get_or_init(|| self.store.as_ref().map(Store::stems).unwrap_or_default());
        if saved.is_empty() || saved.contains(&stem(&key)) {
            return key;
        }
        released()
            .filter(|released| saved.contains(&stem(released)))
            .unwrap_or(key)
    }

    /// Starts on the claim with this key.
    pub fn begin(&self, claim: String) {
        self.journal().claim = None;
        self.load(&claim);
        self.journal().claim = Some(claim);
    }

    /// Names each checkpoint in the folder that cannot be read.
    pub fn survey(&self) {
        if let Some(store) = &self.store {
            store.survey(|damage| self.progress.say(&damage));
        }
    }

    /// What the records that this process writes are called. Fresh shards keep theirs apart from all earlier work.
    fn own_part(&self) -> String {
        let prefix = if self.settings.fresh { "fresh-" } else { "" };
        match self.share() {
            Share::Whole | Share::Undivided => "record".into(),
            Share::Shard { index, of } => format!("{prefix}shard-{index}-of-{of}"),
            Share::Merge { .. } => format!("{prefix}record"),
        }
    }

    /// The records of a question that this process looks at. Where two disagree, the earlier in this list counts.
    pub(super) fn parts_to_read(&self) -> Vec<String> {
        let (shards, of) = match self.share() {
            Share::Whole | Share::Undivided => return vec!["record".into()],
            Share::Shard { index, of } => (index..=index, of),
            Share::Merge { of } => (1..=of, of),
        };
        let ordinary: Vec<String> = shards
            .map(|index| format!("shard-{index}-of-{of}"))
            .chain(["record".into()])
            .collect();
        let fresh = ordinary.iter().map(|part| format!("fresh-{part}"));
        fresh
            .chain(
                ordinary
                    .iter()
                    .filter(|part| !self.settings.fresh || *part == "record")
                    .cloned(),
            )
            .collect()
    }

    pub(super) fn read_record(&self, store: &Store, question: &str, part: &str) -> Option<Record> {
        store
            .read(question, part, &Budget::unlimited(), Record::read, |damage| {
                self.progress.say(&damage)
            })
            .ok()?
    }

    /// Brings a question's saved record into the journal, and returns its answer if it has one.
    pub(super) fn load(&self, question: &str) -> Option<Box<RawValue>> {
        let is_loaded = self.journal().records.contains_key(question);
        let mut is_new = false;
        if let (Some(store), false) = (&self.store, is_loaded) {
            let has_state = store.has(question, "state");
            if has_state && self.settings.fresh {
                self.journal().with_earlier_state.insert(question.into());
            }
            is_new = !has_state;
            let mut record = Record::default();
            for part in self.parts_to_read() {
                let Some(saved) = self.read_record(store, question, &part) else {
                    continue;
                };
                is_new = false;
                record.from_disk = true;
                let is_earlier = part == "record" && (!saved.between_fresh_rounds || self.share().is_whole());
                if !(self.settings.fresh && is_earlier) || question.starts_with(CLAIM) {
                    record.join(saved);
                    record.unsaved = matches!(self.share(), Share::Merge { .. });
                }
            }
            self.journal().records.entry(question.into()).or_insert(record);
        }
        let journal = &mut *self.journal();
        if let Some(claim) = journal.claim.as_ref().and_then(|claim| journal.records.get_mut(claim)) {
            claim.unsaved |= claim.met.insert(stem(question));
            claim.begun.extend(is_new.then(|| stem(question)));
        }
        journal.records.get(question)?.answer.clone()
    }

    pub(super) fn save_if_due(&self) -> Result<(), Halt> {
        if self.store.is_some() && Instant::now() >= self.journal().next_save {
            self.save()
        } else {
            Ok(())
        }
    }

    /// Writes whatever has been finished since the last save.
    pub fn save(&self) -> Result<(), Halt> {
        self.write_records(&self.own_part())
    }

    pub(super) fn write_records(&self, part: &str) -> Result<(), Halt> {
        let Some(store) = &self.store else { return Ok(()) };
        let mut journal = self.journal();
        let started = Instant::now();
        let mut unsaved: Vec<_> = journal
            .records
            .iter_mut()
            .filter(|(_, record)| record.unsaved)
            .collect();
        // The claims go first, as it is their lists that keep other runs from clearing the rest.
        unsaved.sort_by_key(|(question, _)| !question.starts_with(CLAIM));
        for (question, record) in unsaved {
            // The file may hold work that this run lacks: another run's, or what `--fresh` has ignored.
            let mut whole = record.clone();
            if whole.answer.is_none() {
                whole.join(self.read_record(store, question, part).unwrap_or_default());
            }
            store.write(question, part, Payload::new(RECORD_FORMAT), |out| {
                Ok(serde_json::to_writer(out, &whole)?)
            })?;
            record.unsaved = false;
            record.from_disk = true;
        }
        journal.next_save = Instant::now() + self.settings.interval.max(SAVING_RATIO * started.elapsed());
        Ok(())
    }

    pub(super) fn remove(&self, unwanted: impl Fn(&str, &str) -> bool) {
        if let Some(store) = &self.store {
            store.remove(&unwanted);
        }
        if let Some(scratch) = &self.settings.scratch {
            Store::new(scratch.join("everycase")).remove(&unwanted);
        }
    }
}
