//! Checking long certificates in full, portion by portion, on every core.
//!
//! The certificate that seems nearest its end comes first, so that a limited time settles as many as it can.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::time::{Duration, Instant};

use kernel::budget::Budget;
use kernel::certificate::Certificate;
use kernel::check::portions::{self, Survey};
use kernel::check::{Effort, Examination, Status, check_text, read};
use kernel::side_files::folder_beside;

use super::files::id_of;
use super::record::{Entry, Record};
use super::task::{Task, Turn};
use super::{pause, say};

/// A certificate that takes no more steps is checked whole, and nothing of it is recorded.
const QUICK: u64 = 100_000_000;

pub struct Full<'a> {
    pub budget: Budget,
    pub threads: usize,
    pub record: &'a Path,
    /// This shard's part of the line.
    pub own: Range<u64>,
    pub past: Past,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Past {
    Counted,
    Ignored,
}

enum Stage {
    Untried,
    /// It is being tried whole, or surveyed.
    Begun,
    Divided(Box<Task>),
    Ended(Examination),
}

enum Work {
    Begin,
    Redo(Arc<Certificate>, Turn),
}

impl Stage {
    fn task(&self) -> Option<&Task> {
        if let Self::Divided(task) = self {
            Some(task)
        } else {
            None
        }
    }
}

fn lock(stages: &Mutex<Vec<Stage>>) -> MutexGuard<'_, Vec<Stage>> {
    stages.lock().expect("no holder panics")
}

impl Full<'_> {
    /// An examination for each file, in order.
    pub fn run(&self, files: &[impl AsRef<Path> + Sync]) -> Vec<Examination> {
        let stages = &Mutex::new(files.iter().map(|_| Stage::Untried).collect());
        let started = Instant::now();
        let (alive, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            for alive in std::iter::repeat_n(alive, self.threads) {
                scope.spawn(move || {
                    self.work(files, stages);
                    drop(alive);
                });
            }
            let mut next_report = started + pause(started);
            while ended.recv_timeout(Duration::from_secs(1)) == Err(mpsc::RecvTimeoutError::Timeout) {
                make_way(&lock(stages));
                if Instant::now() >= next_report {
                    report(files, &lock(stages));
                    next_report = Instant::now() + pause(started);
                }
            }
        });
        let ending = |stage| match stage {
            Stage::Ended(examination) => examination,
            Stage::Divided(mut task) => {
                if self.past == Past::Counted {
                    task.read_record();
                }
                task.examination()
            }
            Stage::Untried | Stage::Begun => unreachable!("every file is begun, and every worker has ended"),
        };
        lock(stages).drain(..).map(ending).collect()
    }

    fn work(&self, files: &[impl AsRef<Path>], stages: &Mutex<Vec<Stage>>) {
        loop {
            let (next, may_grow) = {
                let stages = &mut lock(stages);
                (
                    self.next(stages),
                    stages.iter().any(|stage| matches!(stage, Stage::Begun)),
                )
            };
            match next {
                Some((number, Work::Begin)) => {
                    let stage = self
                        .begin(files[number].as_ref())
                        .unwrap_or_else(|ending| Stage::Ended(*ending));
                    lock(stages)[number] = stage;
                }
                Some((number, Work::Redo(certificate, turn))) => {
                    let outcome =
                        portions::examine(&certificate, turn.portion, &self.budget.with_condition(turn.clone()));
                    let took = turn.begun.elapsed();
                    let is_cut_short = turn.is_over.load(Relaxed) || is_out_of_time(&self.budget);
                    let Stage::Divided(task) = &mut lock(stages)[number] else {
                        unreachable!("a task stays one")
                    };
                    task.let_go(turn.portion);
                    match outcome {
                        Ok(receipt) => task.finish(Entry { receipt, took }).unwrap_or_else(|error| say(&error)),
                        Err(ending) if ending.status != Status::Rejected && is_cut_short => {
                            task.put_off(turn.portion, took)
                        }
                        Err(ending) => task.fail(*ending),
                    }
                }
                None if may_grow => std::thread::sleep(Duration::from_millis(5)),
                None => return,
            }
        }
    }

    fn next(&self, stages: &mut [Stage]) -> Option<(usize, Work)> {
        if let Some(number) = stages.iter().position(|stage| matches!(stage, Stage::Untried)) {
            stages[number] = Stage::Begun;
            return Some((number, Work::Begin));
        }
        let tasks = stages.iter_mut().enumerate().filter_map(|(number, stage)| match stage {
            Stage::Divided(task) if task.has_work() => Some((number, task)),
            _ => None,
        });
        let (number, task) = tasks
            .min_by_key(|(_, task)| task.time_left())
            .filter(|_| !is_out_of_time(&self.budget))?;
        Some((number, Work::Redo(Arc::clone(&task.certificate), task.take()?)))
    }

    /// An error is an examination that needs no portions, or can have none.
    fn begin(&self, file: &Path) -> Result<Stage, Box<Examination>> {
        let text = read(file)?;
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let side_files = folder_beside(file);
        let whole = check_text(
            &name,
            &text,
            Some(&side_files),
            Effort::Full,
            &self.budget.with_steps(QUICK),
        );
        let has_more = whole.is_unfinished || whole.may_not_be_first;
        let Some(Ok(certificate)) = has_more.then(|| Certificate::open(&text, Some(&side_files), &self.budget)) else {
            return Err(whole.into());
        };
        let started = Instant::now();
        let survey = match Survey::new(&certificate, &self.budget) {
            Err(ending) if ending.status != Status::Rejected => return Err(whole.into()),
            survey => survey?,
        };
        let record = Record::of(self.record, &text);
        let mut task = Task::new(certificate, record, survey, started.elapsed(), self.own.clone());
        task.settled = Some(whole).filter(|whole| !whole.is_unfinished);
        if self.past == Past::Counted {
            task.read_record();
        }
        Ok(Stage::Divided(task.into()))
    }
}

fn is_out_of_time(budget: &Budget) -> bool {
    budget.time_left() == Some(Duration::ZERO)
}

/// Ends one overdue turn, the one that loses least, if a certificate that may be quicker has no thread.
fn make_way(stages: &[Stage]) {
    let tasks = || stages.iter().filter_map(Stage::task);
    let idle = tasks().filter(|task| task.has_work() && !task.is_busy());
    let Some(quickest) = idle.map(Task::time_left).min() else {
        return;
    };
    let overdue = tasks()
        .filter(|task| task.time_left() > quickest)
        .flat_map(Task::overdue);
    if let Some(turn) = overdue.max_by_key(|turn| turn.begun) {
        turn.is_over.store(true, Relaxed);
    }
}

fn report(files: &[impl AsRef<Path>], stages: &[Stage]) {
    for (file, stage) in files.iter().zip(stages) {
        let progress = match stage {
            Stage::Begun => "what all its portions share".into(),
            _ if let Some(task) = stage.task().filter(|task| task.is_busy()) => task.progress(),
            _ => continue,
        };
        say(&format!("checking {}: {progress}", id_of(file.as_ref())));
    }
}
