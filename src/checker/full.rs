//! Checking long certificates in full, portion by portion, on every core.
//!
//! The certificate that seems nearest its end comes first, so that a limited time settles as many as it can.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::time::{Duration, Instant};

use kernel::budget::Budget;
use kernel::certificate::Certificate;
use kernel::check::portions::{self, Survey};
use kernel::check::{Effort, Examination, Status, check_text, read};

use super::files::id_of;
use super::record::{Entry, Record};
use super::stretches::portion;
use super::task::Task;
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
    /// With the time that it may take.
    Redo(Arc<Certificate>, Range<u64>, Duration),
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
            while ended.recv_timeout(pause(started)) == Err(mpsc::RecvTimeoutError::Timeout) {
                report(files, &lock(stages));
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
                Some((number, Work::Redo(certificate, stretch, patience))) => {
                    let started = Instant::now();
                    let budget = self.budget.within(patience);
                    let outcome = portions::examine(&certificate, portion(&stretch), &budget);
                    let took = started.elapsed();
                    let Stage::Divided(task) = &mut lock(stages)[number] else {
                        unreachable!("a task stays one")
                    };
                    match outcome {
                        Ok(receipt) => task.finish(Entry { receipt, took }).unwrap_or_else(|error| say(&error)),
                        Err(ending) if ending.status != Status::Rejected && is_out_of_time(&budget) => {
                            task.put_off(stretch, took)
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
        let mut waiting = Vec::new();
        for (number, stage) in stages.iter_mut().enumerate() {
            if let Stage::Divided(task) = stage
                && task.has_work()
            {
                waiting.push((number, task));
            }
        }
        let is_alone = waiting.len() == 1;
        let (number, task) = waiting
            .into_iter()
            .min_by_key(|(_, task)| task.time_left())
            .filter(|_| !is_out_of_time(&self.budget))?;
        let patience = if is_alone { Duration::MAX } else { task.patience };
        Some((
            number,
            Work::Redo(Arc::clone(&task.certificate), task.take()?, patience),
        ))
    }

    /// An error is an examination that needs no portions, or can have none.
    fn begin(&self, file: &Path) -> Result<Stage, Box<Examination>> {
        let text = read(file)?;
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let whole = check_text(&name, &text, Effort::Full, &self.budget.with_steps(QUICK));
        let (true, Ok(certificate)) = (whole.is_unfinished || whole.may_not_be_first, Certificate::parse(&text)) else {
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

fn report(files: &[impl AsRef<Path>], stages: &[Stage]) {
    for (file, stage) in files.iter().zip(stages) {
        let progress = match stage {
            Stage::Begun => "what all its portions share".into(),
            _ if let Some(task) = stage.task().filter(|task| !task.is_over()) => task.progress(),
            _ => continue,
        };
        say(&format!("checking {}: {progress}", id_of(file.as_ref())));
    }
}
