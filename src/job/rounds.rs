//! One question's work: rounds of chunks, and the saved state of a search that cannot be split.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::driver::{Driver, SAVING_RATIO, Share};
use super::store::{io_halt, stem};
use crate::budget::{Budget, Halt};

/// Work that is another shard's is tried for this long first, so that small things need no further round of shards.
const GRACE: Duration = Duration::from_millis(400);
/// Bytes a second that a disk is taken to write, until a save has been timed.
const DISK_RATE: f64 = 300e6;

/// The results of chunks `0..results.len()`, and why the rest are missing, if they were wanted.
pub struct Prefix<T> {
    pub results: Vec<T>,
    pub halt: Option<Halt>,
}

impl<T> Prefix<T> {
    pub fn whole(self) -> Result<Vec<T>, Halt> {
        self.halt.map_or(Ok(self.results), Err)
    }
}

/// A folder for one question's large files, locked against other runs. It outlives an interrupted run.
pub struct Workspace {
    pub folder: PathBuf,
    _lock: File,
    _temporary: Option<tempfile::TempDir>,
}

pub struct Job<'a> {
    driver: &'a Driver,
    question: String,
    pub budget: Budget,
    /// When the state was last saved, and how long that took.
    last_save: Mutex<(Instant, Duration)>,
    resumed: AtomicBool,
    has_state: AtomicBool,
}

impl<'a> Job<'a> {
    pub(super) fn new(driver: &'a Driver, question: &str, budget: &Budget) -> Self {
        let last_save = Mutex::new((Instant::now(), Duration::ZERO));
        Self {
            driver,
            question: question.into(),
            budget: budget.clone(),
            last_save,
            resumed: false.into(),
            has_state: false.into(),
        }
    }

    /// Runs `work` as a job that saves nothing.
    pub fn unsaved<T>(threads: usize, budget: &Budget, work: impl FnOnce(&Job) -> T) -> T {
        let driver = Driver::new(super::Settings { threads: Some(threads), ..Default::default() });
        work(&Job::new(&driver, "", budget))
    }

    pub fn threads(&self) -> usize {
        self.driver.threads()
    }

    /// A job for a short round that must not be left half done.
    pub fn unbroken(&self) -> Job<'a> {
        self.driver.passing(&Budget::unlimited())
    }

    pub fn sort<T: Ord + Send>(&self, items: &mut [T]) -> Result<(), Halt> {
        fn halves<T: Ord + Send>(items: &mut [T], ways: usize) {
            if ways <= 1 || items.len() < 1 << 15 {
                return items.sort_unstable();
            }
            let (low, _, high) = items.select_nth_unstable(items.len() / 2);
            rayon::join(|| halves(low, ways / 2), || halves(high, ways - ways / 2));
        }
        if self.threads() == 1 || items.len() < 1 << 15 || rayon::current_thread_index().is_some() {
            halves(items, 1);
        } else {
            self.driver.pool()?.install(|| halves(items, self.threads()));
        }
        Ok(())
    }

    pub(super) fn has_resumed(&self) -> bool {
        self.resumed.load(Relaxed)
    }

    pub(super) fn has_state(&self) -> bool {
        self.has_state.load(Relaxed)
    }

    /// Works chunks `0..chunks` in parallel and returns their results in order. Finished chunks are saved, and are
    /// shared out among shards, so a chunk's result must depend only on the question, the round's name and its number.
    pub fn round<T: Serialize + DeserializeOwned + Send>(
        &self,
        name: &str,
        chunks: u64,
        work: impl Fn(u64, &Budget) -> Result<T, Halt> + Sync,
    ) -> Result<Vec<T>, Halt> {
        self.round_until(name, chunks, work, |_| false).whole()
    }

    /// A round that ends with the first chunk whose result `settles` the matter.
    pub fn round_until<T: Serialize + DeserializeOwned + Send>(
        &self,
        name: &str,
        chunks: u64,
        work: impl Fn(u64, &Budget) -> Result<T, Halt> + Sync,
        settles: impl Fn(&T) -> bool + Sync,
    ) -> Prefix<T> {
        let mut done = BTreeMap::new();
        if let Some(saved) =
            self.driver.journal().records.get(&self.question).and_then(|record| record.rounds.get(name))
        {
            done.extend(saved.iter().filter_map(|(&chunk, json)| Some((chunk, T::deserialize(json).ok()?))));
            self.resumed.store(true, Relaxed);
        }
        let recorded = |chunk, budget: &Budget| {
            let result = work(chunk, budget)?;
            if let (Some(_), Ok(json)) = (&self.driver.store, serde_json::to_value(&result)) {
                let mut journal = self.driver.journal();
                let record = journal.records.entry(self.question.clone()).or_default();
                record.rounds.entry(name.into()).or_default().insert(chunk, json);
                record.unsaved = true;
            }
            Ok(result)
        };
        let mut pass = |budget: &Budget, wanted: &dyn Fn(u64) -> bool| {
            let todo: Vec<u64> = (0..chunks).filter(|&chunk| wanted(chunk) && !done.contains_key(&chunk)).collect();
            self.pass(name, chunks, &todo, budget, &mut done, &recorded, &settles)
        };
        let halt = match self.driver.share() {
            Share::Whole => pass(&self.budget, &|_| true),
            share => {
                let own =
                    |chunk| matches!(share, Share::Shard { index, of } if (chunk + self.offset()) % of == index - 1);
                pass(&self.budget, &own)
                    .or_else(|| pass(&self.budget.within(GRACE), &|_| true).map(|halt| self.after_grace(halt)))
            }
        };
        gather(chunks, done, halt, settles)
    }

    /// A round that is neither saved nor shared out, for chunks that work on the engine's own memory.
    pub fn local<T: Send>(
        &self,
        name: &str,
        chunks: u64,
        work: impl Fn(u64, &Budget) -> Result<T, Halt> + Sync,
    ) -> Result<Vec<T>, Halt> {
        self.local_until(name, chunks, work, |_| false).whole()
    }

    pub fn local_until<T: Send>(
        &self,
        name: &str,
        chunks: u64,
        work: impl Fn(u64, &Budget) -> Result<T, Halt> + Sync,
        settles: impl Fn(&T) -> bool + Sync,
    ) -> Prefix<T> {
        let mut done = BTreeMap::new();
        let halt = self.pass(name, chunks, &Vec::from_iter(0..chunks), &self.budget, &mut done, &work, &settles);
        gather(chunks, done, halt, settles)
    }

    /// Runs a search that does not split into saved rounds. Under sharding one shard takes it whole.
    pub fn undivided<T>(&self, search: impl FnOnce(&Job) -> Result<T, Halt>) -> Result<T, Halt> {
        match self.driver.share() {
            Share::Whole => search(self),
            Share::Shard { index, of } if self.offset() % of == index - 1 => search(self),
            _ => {
                Job::unsaved(self.threads(), &self.budget.within(GRACE), search).map_err(|halt| self.after_grace(halt))
            }
        }
    }

    /// Spreads small rounds and undivided searches over the shards.
    fn offset(&self) -> u64 {
        blake3::hash(self.question.as_bytes()).as_bytes()[..4].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    }

    fn after_grace(&self, halt: Halt) -> Halt {
        self.budget.poll().err().unwrap_or(if halt == Halt::Time { Halt::Pending } else { halt })
    }

    /// Works the chunks in `todo`, lowest first, and returns the halt of the lowest one that could not finish.
    #[expect(clippy::too_many_arguments, reason = "the three kinds of round differ in just these")]
    fn pass<T: Send>(
        &self,
        name: &str,
        chunks: u64,
        todo: &[u64],
        budget: &Budget,
        done: &mut BTreeMap<u64, T>,
        work: &(impl Fn(u64, &Budget) -> Result<T, Halt> + Sync),
        settles: &(impl Fn(&T) -> bool + Sync),
    ) -> Option<Halt> {
        let settled = done.iter().find(|(_, result)| settles(result)).map(|(&chunk, _)| chunk);
        let last_wanted = Arc::new(AtomicU64::new(settled.unwrap_or(u64::MAX)));
        let (next, started, earlier) = (AtomicU64::new(0), Instant::now(), done.len());
        let (done, halts) = (Mutex::new(done), Mutex::new(BTreeMap::new()));
        let worker = || {
            while let Some(&chunk) = todo.get(next.fetch_add(1, Relaxed) as usize) {
                let budget = budget.for_chunk(chunk, &last_wanted);
                let outcome = budget.poll().and_then(|()| work(chunk, &budget)).and_then(|result| {
                    if settles(&result) {
                        last_wanted.fetch_min(chunk, Relaxed);
                    }
                    let mut done = done.lock().expect("no holder panics");
                    done.insert(chunk, result);
                    let rate = (done.len() - earlier) as f64 / started.elapsed().as_secs_f64();
                    self.driver.progress.report(name, done.len() as u64, chunks, rate);
                    drop(done);
                    self.driver.save_if_due()
                });
                match outcome {
                    Ok(()) => {}
                    // That chunk waits for other shards, but later ones may have work that is ready.
                    Err(Halt::Pending) => drop(halts.lock().expect("no holder panics").insert(chunk, Halt::Pending)),
                    Err(halt) => {
                        last_wanted.fetch_min(chunk, Relaxed);
                        halts.lock().expect("no holder panics").insert(chunk, halt);
                        break;
                    }
                }
            }
        };
        let helpers = self.threads().min(todo.len());
        // Within a chunk the threads are busy already, and one that waited for them might wait for itself.
        if helpers <= 1 || rayon::current_thread_index().is_some() {
            worker();
        } else {
            match self.driver.pool() {
                Ok(pool) => pool.scope(|scope| (0..helpers).for_each(|_| scope.spawn(|_| worker()))),
                Err(halt) => return Some(halt),
            }
        }
        let last_wanted = last_wanted.load(Relaxed);
        let halts = halts.into_inner().expect("no holder panics");
        let mut halts = halts
            .into_iter()
            .filter(|(chunk, halt)| *chunk <= last_wanted || matches!(halt, Halt::Io(_)))
            .map(|(_, halt)| halt)
            .collect::<Vec<_>>();
        halts.sort_by_key(|halt| (!matches!(halt, Halt::Io(_)), *halt == Halt::Pending));
        halts.into_iter().next()
    }

    /// The state that [`Job::save`] last wrote. `read` is given that state's format version.
    pub fn restore<S>(&self, read: impl FnMut(u32, &mut dyn Read) -> io::Result<S>) -> Option<S> {
        let state = self.driver.store.as_ref()?.read(&self.question, "state", read, |damage| self.say(&damage))?;
        self.has_state.store(true, Relaxed);
        Some(state)
    }

    /// Whether a state of about this size should be saved now. The interval stretches to keep saving cheap.
    pub fn save_due(&self, bytes: u64) -> bool {
        let (at, took) = *self.last_save.lock().expect("no holder panics");
        let cost = took.max(Duration::from_secs_f64(bytes as f64 / DISK_RATE));
        self.driver.store.is_some() && at.elapsed() >= self.driver.settings.interval.max(SAVING_RATIO * cost)
    }

    /// Whether a search that ends with this halt should save its state first.
    pub fn save_on(&self, halt: &Halt) -> bool {
        self.driver.store.is_some() && matches!(halt, Halt::Stopped | Halt::Time)
    }

    pub fn save(&self, format: u32, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Halt> {
        let Some(store) = &self.driver.store else { return Ok(()) };
        let started = Instant::now();
        self.has_state.store(true, Relaxed);
        store.write(&self.question, "state", format, write)?;
        *self.last_save.lock().expect("no holder panics") = (Instant::now(), started.elapsed());
        Ok(())
    }

    /// A folder with room for `bytes` in all, counting what an earlier run left in it. It is removed with the answer.
    pub fn workspace(&self, bytes: u64) -> Result<Workspace, Halt> {
        let settings = &self.driver.settings;
        let base = settings.scratch.as_ref().map(|scratch| scratch.join("everycase")).or(settings.folder.clone());
        let named = base.clone().unwrap_or_else(std::env::temp_dir);
        let fail = |error| io_halt(&named, &error);
        let temporary = if base.is_some() { None } else { Some(tempfile::tempdir().map_err(fail)?) };
        let folder =
            temporary.as_ref().map_or(&*named, |dir| dir.path()).join(format!("{}.scratch", stem(&self.question)));
        let held: u64 = fs::read_dir(&folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|file| file.metadata().ok())
            .map(|file| file.len())
            .sum();
        let existing = folder.ancestors().find(|path| path.exists()).unwrap_or(".".as_ref());
        let free = fs4::available_space(existing).map_err(fail)? + held;
        if free < bytes {
            return Err(Halt::Disk { needed: bytes, free });
        }
        fs::create_dir_all(&folder).map_err(fail)?;
        let lock = File::create(folder.join("lock")).map_err(fail)?;
        lock.try_lock().map_err(|_| Halt::Io(format!("another run is using {}", folder.display())))?;
        self.has_state.store(true, Relaxed);
        Ok(Workspace { folder, _lock: lock, _temporary: temporary })
    }

    /// Tells the user something, on stderr.
    pub fn say(&self, message: &str) {
        self.driver.progress.say(message);
    }
}

fn gather<T>(chunks: u64, mut done: BTreeMap<u64, T>, halt: Option<Halt>, settles: impl Fn(&T) -> bool) -> Prefix<T> {
    let mut results = Vec::new();
    for chunk in 0..chunks {
        // Every chunk up to one that settles is either done or has left a halt.
        let Some(result) = done.remove(&chunk) else { return Prefix { results, halt: halt.or(Some(Halt::Cancelled)) } };
        let settled = settles(&result);
        results.push(result);
        if settled {
            break;
        }
    }
    Prefix { results, halt: halt.filter(|halt| matches!(halt, Halt::Io(_))) }
}
