//! One question's work, as rounds of chunks.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kernel::budget::{Budget, Halt};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::driver::{Driver, Settings, Share};
use super::halts::{CANCELLED, PENDING, WhileWanted};
use super::record::Record;

/// What a shard or a merge does about the chunks of other shards.
#[derive(Clone, Copy)]
pub(super) enum Others {
    TriedBriefly,
    Left,
}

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

pub struct Job<'a> {
    pub(super) driver: &'a Driver,
    pub(super) question: String,
    pub budget: Budget,
    /// Fewer than the driver has, if there is no memory for more.
    pub(super) most_threads: usize,
    /// When the state was last saved, and how long that took.
    pub(super) last_save: Mutex<(Instant, Duration)>,
    /// Held by the one thread that is saving.
    pub(super) saving: Mutex<()>,
    pub(super) started: Instant,
    /// The work in the state from which it carries on.
    pub(super) earlier_work: AtomicU64,
    /// The work in the saved state as it was last seen.
    pub(super) seen_work: AtomicU64,
    resumed: AtomicBool,
    pub(super) has_state: AtomicBool,
}

impl<'a> Job<'a> {
    pub(super) fn new(driver: &'a Driver, question: &str, budget: &Budget) -> Self {
        let last_save = Mutex::new((Instant::now(), Duration::ZERO));
        Self {
            driver,
            question: question.into(),
            budget: budget.clone(),
            most_threads: usize::MAX,
            last_save,
            saving: Mutex::default(),
            started: Instant::now(),
            earlier_work: 0.into(),
            seen_work: 0.into(),
            resumed: false.into(),
            has_state: false.into(),
        }
    }

    /// Runs `work` as a job that saves nothing.
    pub fn unsaved<T>(threads: usize, budget: &Budget, work: impl FnOnce(&Job) -> T) -> T {
        let driver = Driver::new(Settings {
            threads: Some(threads),
            ..Default::default()
        });
        work(&Job::new(&driver, "", budget))
    }

    pub fn threads(&self) -> usize {
        self.driver.threads().min(self.most_threads)
    }

    /// A job for local rounds of this one that may take only so many threads.
    pub fn narrowed(&self, most_threads: usize) -> Job<'a> {
        Job {
            most_threads,
            ..self.driver.unsaved_job(&self.budget)
        }
    }

    pub fn cache(&self) -> Option<&Path> {
        self.driver.settings.cache.as_deref()
    }

    /// A job for a short round that must not be left half done.
    pub fn unbroken(&self) -> Job<'a> {
        self.driver.unsaved_job(&Budget::unlimited())
    }

    /// A driver with the same folder, for work that this process does without the other shards.
    pub fn alone(&self) -> Driver {
        Driver::new(Settings {
            share: Share::Undivided,
            ..self.driver.settings.clone()
        })
    }

    /// A stage of the work with an answer and a saved state of its own. The question and `name` determine the answer.
    pub fn stage<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        search: impl FnOnce(&Job) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
        if self.question.is_empty() {
            return search(self);
        }
        self.driver
            .solve(&format!("{name} of {}", self.question), &self.budget, search)
    }

    /// A choice that is made once, and saved with the rounds that depend on it.
    pub fn lasting<T: Serialize + DeserializeOwned>(&self, name: &str, choose: impl FnOnce() -> T) -> T {
        let saved = |record: &Record| T::deserialize(record.rounds.get(name)?.get(&0)?).ok();
        if let Some(choice) = self.driver.journal().records.get(&self.question).and_then(saved) {
            return choice;
        }
        let choice = choose();
        self.note_chunk(name, 0, &choice);
        choice
    }

    pub(super) fn note_chunk(&self, round: &str, chunk: u64, result: &impl Serialize) {
        if let Some(Ok(json)) = self.driver.store.as_ref().map(|_| serde_json::to_value(result)) {
            let mut journal = self.driver.journal();
            let record = journal.records.entry(self.question.clone()).or_default();
            record.rounds.entry(round.into()).or_default().insert(chunk, json);
            record.unsaved = true;
        }
    }

    /// After a halt the items are all there, in some order.
    pub fn sort<T: Ord + Send>(&self, items: &mut [T]) -> Result<(), Halt> {
        self.sort_in_parts(items, &T::cmp, &<[T]>::sort_unstable)
    }

    /// Cuts the items into parts that are in order among themselves, and gives each to `sort`.
    pub fn sort_in_parts<T: Send>(
        &self,
        items: &mut [T],
        order: &(impl Fn(&T, &T) -> Ordering + Sync),
        sort: &(dyn Fn(&mut [T]) + Sync),
    ) -> Result<(), Halt> {
        if self.threads() == 1 || items.len() < 1 << 15 || is_within_a_chunk() {
            sort_halves(items, order, sort, 1, &self.budget)
        } else {
            self.driver
                .pool()?
                .install(|| sort_halves(items, order, sort, self.threads(), &self.budget))
        }
    }

    pub(super) fn has_resumed(&self) -> bool {
        self.resumed.load(Relaxed)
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
        self.saved_round(name, chunks, work, settles, Others::TriedBriefly)
    }

    pub(super) fn saved_round<T: Serialize + DeserializeOwned + Send>(
        &self,
        name: &str,
        chunks: u64,
        work: impl Fn(u64, &Budget) -> Result<T, Halt> + Sync,
        settles: impl Fn(&T) -> bool + Sync,
        others: Others,
    ) -> Prefix<T> {
        let mut done = BTreeMap::new();
        if let Some(saved) = self
            .driver
            .journal()
            .records
            .get(&self.question)
            .and_then(|record| record.rounds.get(name))
        {
            done.extend(
                saved
                    .iter()
                    .filter_map(|(&chunk, json)| Some((chunk, T::deserialize(json).ok()?))),
            );
            self.resumed.store(true, Relaxed);
        }
        let recorded = |chunk, budget: &Budget| {
            let result = work(chunk, budget)?;
            self.note_chunk(name, chunk, &result);
            Ok(result)
        };
        let mut pass = |budget: &Budget, wanted: &dyn Fn(u64) -> bool| {
            let todo: Vec<u64> = (0..chunks)
                .filter(|&chunk| wanted(chunk) && !done.contains_key(&chunk))
                .collect();
            self.pass(name, chunks, &todo, budget, &mut done, &recorded, &settles)
        };
        let halt = match self.driver.share() {
            Share::Whole | Share::Undivided => pass(&self.budget, &|_| true),
            share => {
                let own =
                    |chunk| matches!(share, Share::Shard { index, of } if (chunk + self.offset()) % of == index - 1);
                pass(&self.budget, &own).or_else(|| match others {
                    Others::TriedBriefly => {
                        pass(&self.budget.within(self.driver.grace()), &|_| true).map(|halt| self.after_grace(halt))
                    }
                    Others::Left => Some(PENDING),
                })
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
        let halt = self.pass(
            name,
            chunks,
            &Vec::from_iter(0..chunks),
            &self.budget,
            &mut done,
            &work,
            &settles,
        );
        gather(chunks, done, halt, settles)
    }

    /// Spreads small rounds and undivided searches over the shards.
    pub(super) fn offset(&self) -> u64 {
        blake3::hash(self.question.as_bytes()).as_bytes()[..4]
            .iter()
            .fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    }

    pub(super) fn after_grace(&self, halt: Halt) -> Halt {
        self.budget
            .poll()
            .err()
            .unwrap_or(if halt == Halt::Time { PENDING } else { halt })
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
        let next = AtomicU64::new(0);
        let started = Instant::now();
        let earlier = done.len();
        let done = Mutex::new(done);
        let halts = Mutex::new(BTreeMap::new());
        let worker = || {
            while let Some(&chunk) = todo.get(next.fetch_add(1, Relaxed) as usize) {
                let budget = budget.with_condition(WhileWanted {
                    chunk,
                    last_wanted: Arc::clone(&last_wanted),
                });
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
                    Err(PENDING) => drop(halts.lock().expect("no holder panics").insert(chunk, PENDING)),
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
        if helpers <= 1 || is_within_a_chunk() {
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
        halts.sort_by_key(|halt| (!matches!(halt, Halt::Io(_)), *halt == PENDING));
        halts.into_iter().next()
    }

    /// Tells the user something, on stderr.
    pub fn say(&self, message: &str) {
        self.driver.progress.say(message);
    }
}

fn sort_halves<T: Send>(
    items: &mut [T],
    order: &(impl Fn(&T, &T) -> Ordering + Sync),
    sort: &(dyn Fn(&mut [T]) + Sync),
    ways: usize,
    budget: &Budget,
) -> Result<(), Halt> {
    if items.len() < if ways > 1 { 1 << 15 } else { 1 << 24 } {
        sort(items);
        return Ok(());
    }
    budget.poll()?;
    let (low, _, high) = items.select_nth_unstable_by(items.len() / 2, order);
    let half = |items, ways| sort_halves(items, order, sort, ways, budget);
    if ways == 1 {
        return half(low, 1).and_then(|()| half(high, 1));
    }
    let (low, high) = rayon::join(|| half(low, ways / 2), || half(high, ways - ways / 2));
    low.and(high)
}

/// Whether this thread is working on a chunk, so that any job which it starts has no other.
pub fn is_within_a_chunk() -> bool {
    rayon::current_thread_index().is_some()
}

fn gather<T>(chunks: u64, mut done: BTreeMap<u64, T>, halt: Option<Halt>, settles: impl Fn(&T) -> bool) -> Prefix<T> {
    let mut results = Vec::new();
    for chunk in 0..chunks {
        // Every chunk up to one that settles is either done or has left a halt.
        let Some(result) = done.remove(&chunk) else {
            return Prefix {
                results,
                halt: halt.or(Some(CANCELLED)),
            };
        };
        let settled = settles(&result);
        results.push(result);
        if settled {
            break;
        }
    }
    Prefix {
        results,
        halt: halt.filter(|halt| matches!(halt, Halt::Io(_))),
    }
}
