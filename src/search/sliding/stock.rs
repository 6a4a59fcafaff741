//! Which pattern databases to search with. Larger ones are made once the searching so far would have paid for them.
//!
//! The choice changes only the time: any databases lead to the same walk.

use std::cell::OnceCell;
use std::io::ErrorKind;
use std::sync::{Arc, Mutex};

use kernel::budget::Halt;

use super::cache;
use super::database::{Database, MAX_GROUP, entries, placings, working_bytes};
use super::grouping::Frame;
use crate::job::Job;

const MAX_ENTRIES: u64 = 1 << 28;
/// Smaller databases are quicker to build than to find.
const WORTH_CACHING: u64 = 1 << 18;
/// Larger sets are not kept from one question to the next.
const WORTH_KEEPING: u64 = 1 << 26;
const KEPT_FRAMES: usize = 6;
/// Costs are in boards searched.
const PER_PLACING: u64 = 16;
const PER_GROUPING: u64 = 100_000;
const BYTES_READ_PER_BOARD: u64 = 16;

/// One for each group of a frame.
pub type Databases = Arc<[Database]>;

struct Stock {
    frame: Frame,
    databases: Databases,
    /// The boards that have been searched for goals of this frame.
    searched: u64,
    /// By the size of a group.
    groupings: [OnceCell<Vec<Vec<usize>>>; MAX_GROUP + 1],
}

impl Stock {
    fn groups(&self, size: usize) -> &[Vec<usize>] {
        self.groupings[size].get_or_init(|| self.frame.groups(size))
    }
}

/// For the whole process, latest first.
static STOCKS: Mutex<Vec<Stock>> = Mutex::new(Vec::new());

/// The databases of one question.
pub struct Supply {
    frame: Frame,
    pub databases: Databases,
    /// The boards searched since the stock was last told.
    pub searched: u64,
}

fn group_size(databases: &[Database]) -> usize {
    databases.first().map_or(0, |first| first.homes.len())
}

fn bytes(frame: Frame, size: usize) -> u64 {
    entries(frame, size) * ((frame.cells() - 1) / size) as u64
}

impl Supply {
    pub fn new(frame: Frame) -> Self {
        Self {
            frame,
            databases: Arc::new([]),
            searched: 0,
        }
    }

    /// Takes the best databases that are worth having, given that about so many more boards are to be searched.
    pub fn prepare(&mut self, expected: u64, job: &Job) -> Result<(), Halt> {
        // Whoever builds holds the lock, so that other threads wait for the same databases.
        let mut stocks = STOCKS.lock().expect("no holder panics");
        let place = stocks.iter().position(|stock| stock.frame == self.frame);
        let stock = place.map_or_else(
            || Stock {
                frame: self.frame,
                databases: Arc::new([]),
                searched: 0,
                groupings: Default::default(),
            },
            |place| stocks.remove(place),
        );
        stocks.insert(0, stock);
        stocks.truncate(KEPT_FRAMES);
        let stock = &mut stocks[0];
        stock.searched += std::mem::take(&mut self.searched);
        if group_size(&stock.databases) > group_size(&self.databases) {
            self.databases = Arc::clone(&stock.databases);
        }
        let Some(size) = self.better_size(stock, expected, job) else {
            return Ok(());
        };
        let obtain = |homes: &Vec<usize>| obtain(self.frame, homes, job);
        self.databases = stock.groups(size).iter().map(obtain).collect::<Result<_, _>>()?;
        if bytes(self.frame, size) <= WORTH_KEEPING {
            stock.databases = Arc::clone(&self.databases);
        }
        Ok(())
    }

    fn better_size(&self, stock: &Stock, expected: u64, job: &Job) -> Option<usize> {
        let frame = self.frame;
        let is_worthwhile = |&size: &usize| {
            let bytes = bytes(frame, size);
            let reading = PER_GROUPING + bytes / BYTES_READ_PER_BOARD;
            let building = reading + PER_PLACING * placings(frame, size) * (bytes / entries(frame, size));
            let stake = expected.saturating_add(if bytes <= WORTH_KEEPING { stock.searched } else { 0 });
            let is_cached = || {
                let path = |folder| cache::path(folder, frame, &stock.groups(size)[0]);
                job.cache().map(path).is_some_and(|path| path.exists())
            };
            let fits = |bytes: u64| job.budget.reserve(bytes + job.budget.memory_limit() / 16).is_ok();
            if size == 1 || stake < reading {
                size == 1
            } else if is_cached() {
                fits(bytes)
            } else {
                stake >= building && fits(bytes + working_bytes(frame, size))
            }
        };
        let sizes = group_size(&self.databases) + 1..=MAX_GROUP.min(frame.cells() - 1);
        sizes
            .rev()
            .filter(|&size| entries(frame, size) <= MAX_ENTRIES)
            .find(is_worthwhile)
    }
}

impl Drop for Supply {
    fn drop(&mut self) {
        // It is not worth waiting for a build.
        if let Ok(mut stocks) = STOCKS.try_lock()
            && let Some(stock) = stocks.iter_mut().find(|stock| stock.frame == self.frame)
        {
            stock.searched += self.searched;
        }
    }
}

fn obtain(frame: Frame, homes: &[usize], job: &Job) -> Result<Database, Halt> {
    let Some(folder) = job.cache().filter(|_| placings(frame, homes.len()) >= WORTH_CACHING) else {
        return Database::build(frame, homes, job.threads(), &job.budget);
    };
    let path = cache::path(folder, frame, homes);
    match cache::read(folder, frame, homes) {
        Ok(database) => return Ok(database),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
        Err(error) => job.say(&format!("cannot use {}: {error}; building it again", path.display())),
    }
    if entries(frame, homes.len()) > WORTH_KEEPING {
        job.say(&format!("building the pattern database {}", path.display()));
    }
    let database = Database::build(frame, homes, job.threads(), &job.budget)?;
    if let Err(error) = cache::write(folder, frame, &database) {
        job.say(&format!("cannot keep {} for next time: {error}", path.display()));
    }
    Ok(database)
}
