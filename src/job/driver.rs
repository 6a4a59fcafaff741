//! What all the jobs of a run share: threads, progress, and the journal of finished chunks and answers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::progress::{Display, Progress};
use super::rounds::Job;
use super::state::unknown_format;
use super::store::{Store, stem};
use crate::budget::{Budget, Halt};

/// Saving may take one part in this many of the run.
pub(super) const SAVING_RATIO: u32 = 40;
const RECORD_FORMAT: u32 = 1;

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
}

impl Share {
    /// What the records that it writes are called.
    fn part(self) -> String {
        match self {
            Self::Shard { index, of } => format!("shard-{index}-of-{of}"),
            Self::Whole | Self::Merge { .. } => "record".into(),
        }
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
    pub interval: Duration,
    pub fresh: bool,
    pub share: Share,
    pub display: Display,
}

/// All that is known of one question.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub answer: Option<serde_json::Value>,
    pub rounds: BTreeMap<String, BTreeMap<u64, serde_json::Value>>,
    /// In a claim's own record, the stems of the questions that any run of it has met. A later run may not meet them
    /// all, and must still clear their files.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    met: BTreeSet<String>,
    /// A merge under `--fresh` left it for the next round, so it is that run's own work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    between_fresh_rounds: bool,
    #[serde(skip)]
    pub unsaved: bool,
    #[serde(skip)]
    from_disk: bool,
}

#[derive(Debug)]
pub(super) struct Journal {
    pub records: HashMap<String, Record>,
    next_save: Instant,
    /// The questions met since [`Driver::take_questions`] was last called.
    recent: HashSet<String>,
    /// The claim in hand.
    claim: Option<String>,
}

#[derive(Debug)]
pub struct Driver {
    pub(super) settings: Settings,
    pub(super) store: Option<Store>,
    pub progress: Progress,
    pool: OnceLock<Result<ThreadPool, Halt>>,
    journal: Mutex<Journal>,
}

impl Driver {
    pub fn new(settings: Settings) -> Self {
        Self {
            store: settings.folder.clone().map(Store::new),
            progress: Progress::new(settings.display),
            pool: OnceLock::new(),
            journal: Mutex::new(Journal {
                records: HashMap::new(),
                recent: HashSet::new(),
                claim: None,
                next_save: Instant::now() + settings.interval,
            }),
            settings,
        }
    }

    pub fn threads(&self) -> usize {
        // Asking the system reads several files.
        static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        self.settings.threads.unwrap_or_else(|| *CORES)
    }

    pub fn share(&self) -> Share {
        self.settings.share
    }

    pub fn time_spent_saving(&self) -> Duration {
        self.store.as_ref().map_or(Duration::ZERO, |store| *store.spent.lock().expect("no holder panics"))
    }

    pub(super) fn pool(&self) -> Result<&ThreadPool, Halt> {
        let build = || {
            let builder = ThreadPoolBuilder::new().num_threads(self.threads()).stack_size(crate::lang::STACK_BYTES);
            builder.build().map_err(|error| Halt::TooLarge(format!("cannot start {} threads: {error}", self.threads())))
        };
        self.pool.get_or_init(build).as_ref().map_err(Halt::clone)
    }

    pub(super) fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().expect("no holder panics")
    }

    /// The saved answer to a question, or else the one that `search` finds. `question` must determine the answer.
    pub fn solve<T: Serialize + DeserializeOwned>(
        &self,
        question: &str,
        budget: &Budget,
        search: impl FnOnce(&Job) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
        self.journal().recent.insert(question.into());
        if let Some(answer) = self.load(question).and_then(|answer| serde_json::from_value(answer).ok()) {
            return Ok(answer);
        }
        let started = Instant::now();
        let job = Job::new(self, question, budget);
        let answer = search(&job)?;
        // A quick answer is not worth a file, unless saved work went into it.
        if started.elapsed() > Duration::from_millis(10) || job.has_resumed() || job.has_state.load(Relaxed) {
            let record = Record { answer: serde_json::to_value(&answer).ok(), unsaved: true, ..Record::default() };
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

    /// A job for a search that is carried on from question to question. Its saved state lasts until [`Driver::tidy`].
    pub fn open(&self, question: &str, budget: &Budget) -> Job<'_> {
        self.load(question);
        Job::new(self, question, budget)
    }

    /// A job for work that is neither saved nor shared out.
    pub fn passing(&self, budget: &Budget) -> Job<'_> {
        Job::new(self, "", budget)
    }

    /// Whether an earlier run had answered one of these.
    pub fn has_reused(&self, questions: &HashSet<String>) -> bool {
        let journal = self.journal();
        questions.iter().any(|question| {
            journal.records.get(question).is_some_and(|record| record.answer.is_some() && record.from_disk)
        })
    }

    pub fn take_questions(&self) -> HashSet<String> {
        std::mem::take(&mut self.journal().recent)
    }

    /// Starts on a claim, known by its source.
    pub fn begin(&self, source: &str) {
        let claim = format!("claim {}", stem(source));
        self.journal().claim = None;
        self.load(&claim);
        self.journal().claim = Some(claim);
    }

    /// Brings a question's saved record into the journal, and returns its answer if it has one.
    pub(super) fn load(&self, question: &str) -> Option<serde_json::Value> {
        if let Some(record) = self.journal().records.get(question) {
            return record.answer.clone();
        }
        let store = self.store.as_ref()?;
        {
            let journal = &mut *self.journal();
            if let Some(claim) = journal.claim.as_ref().and_then(|claim| journal.records.get_mut(claim)) {
                claim.unsaved |= claim.met.insert(stem(question));
            }
        }
        let (fresh, is_merge) = (self.settings.fresh, matches!(self.share(), Share::Merge { .. }));
        if fresh && !is_merge {
            let own = format!("{}.", self.share().part());
            self.remove(|file, part| {
                file == stem(question) && (self.share() == Share::Whole || part.starts_with(&own))
            });
        }
        let shares: Vec<Share> = match self.share() {
            Share::Whole => vec![Share::Whole],
            shard @ Share::Shard { .. } => vec![Share::Whole, shard],
            Share::Merge { of } => (1..=of).map(|index| Share::Shard { index, of }).chain([Share::Whole]).collect(),
        };
        let mut record = Record::default();
        for share in shares {
            let read = |version, bytes: &mut dyn std::io::Read| match version {
                RECORD_FORMAT => Ok(serde_json::from_reader::<_, Record>(bytes)?),
                _ => Err(unknown_format(version)),
            };
            let saved =
                store.read(question, &share.part(), &Budget::unlimited(), read, |damage| self.progress.say(&damage));
            let Ok(Some(saved)) = saved else { continue };
            record.unsaved = is_merge;
            if fresh && share == Share::Whole && !saved.between_fresh_rounds {
                continue;
            }
            record.from_disk = true;
            record.met.extend(saved.met);
            record.answer = record.answer.or(saved.answer);
            for (round, chunks) in saved.rounds {
                record.rounds.entry(round).or_default().extend(chunks);
            }
        }
        self.journal().records.entry(question.into()).or_insert(record).answer.clone()
    }

    pub(super) fn save_if_due(&self) -> Result<(), Halt> {
        if self.store.is_some() && Instant::now() >= self.journal().next_save { self.save() } else { Ok(()) }
    }

    /// Writes whatever has been finished since the last save.
    pub fn save(&self) -> Result<(), Halt> {
        self.write_records(self.settings.fresh && matches!(self.share(), Share::Merge { .. }))
    }

    fn write_records(&self, between_fresh_rounds: bool) -> Result<(), Halt> {
        let Some(store) = &self.store else { return Ok(()) };
        let (mut journal, started) = (self.journal(), Instant::now());
        for (question, record) in journal.records.iter_mut().filter(|(_, record)| record.unsaved) {
            record.between_fresh_rounds = between_fresh_rounds;
            store
                .write(question, &self.share().part(), RECORD_FORMAT, |out| Ok(serde_json::to_writer(out, record)?))?;
            record.unsaved = false;
        }
        journal.next_save = Instant::now() + self.settings.interval.max(SAVING_RATIO * started.elapsed());
        Ok(())
    }

    /// Ends a run that settled everything. The answers to `useful` questions stay; all else that it met is removed.
    pub fn tidy(&self, useful: &HashSet<String>) -> Result<(), Halt> {
        let mut journal = self.journal();
        let earlier = journal.records.values().flat_map(|record| record.met.iter().cloned());
        let met: HashSet<String> = journal.records.keys().map(|question| stem(question)).chain(earlier).collect();
        journal.records.retain(|question, record| useful.contains(question) && record.answer.is_some());
        let kept: HashSet<String> = journal.records.keys().map(|question| stem(question)).collect();
        journal.records.values_mut().for_each(|record| record.unsaved |= record.between_fresh_rounds);
        drop(journal);
        self.write_records(false)?;
        self.remove(|file, part| met.contains(file) && !(kept.contains(file) && part == "record.checkpoint"));
        Ok(())
    }

    fn remove(&self, unwanted: impl Fn(&str, &str) -> bool) {
        if let Some(store) = &self.store {
            store.remove(&unwanted);
        }
        if let Some(scratch) = &self.settings.scratch {
            Store::new(scratch.join("everycase")).remove(&unwanted);
        }
    }
}
