//! The saved state of a search that cannot be split into rounds.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bytemuck::Pod;
use dashu_int::UBig;
use kernel::budget::Halt;

use super::driver::SAVING_RATIO;
use super::rounds::Job;
use super::steps::Duty;
use super::store::{Payload, Store, unknown_format};

/// Bytes a second that a disk is taken to write, until a save has been timed.
const DISK_RATE: f64 = 300e6;

impl Job<'_> {
    /// Where its state is saved, unless it is work that saves nothing.
    fn store(&self) -> Option<&Store> {
        self.driver.store.as_ref().filter(|_| !self.question.is_empty())
    }

    /// The state that [`Job::save`] last wrote. `read` is given that state's format version. An error of its that
    /// holds a [`Halt`] ends the work; any other marks the file as damaged.
    pub fn restore<S>(&self, read: impl FnMut(u32, &mut dyn Read) -> io::Result<S>) -> Result<Option<S>, Halt> {
        let Some(store) = self.store().filter(|_| !self.has_earlier_state()) else {
            return Ok(None);
        };
        let work = store.work(&self.question);
        self.earlier_work.store(work, Relaxed);
        self.seen_work.store(work, Relaxed);
        let state = store.read(&self.question, "state", &self.budget, read, |damage| self.say(&damage))?;
        self.has_state.fetch_or(state.is_some(), Relaxed);
        Ok(state)
    }

    /// The same, for a state that has only ever had one format.
    pub fn restore_format<S>(
        &self,
        format: u32,
        mut read: impl FnMut(&mut dyn Read) -> io::Result<S>,
    ) -> Result<Option<S>, Halt> {
        self.restore(|found, input| {
            if found == format {
                read(input)
            } else {
                Err(unknown_format(found))
            }
        })
    }

    /// Whether `--fresh` is ignoring a state. This job then saves none of its own, which would take its place.
    pub(super) fn has_earlier_state(&self) -> bool {
        self.driver.journal().with_earlier_state.contains(&self.question)
    }

    /// Whether a state of about this size should be saved now. The interval stretches to keep saving cheap.
    pub fn save_due(&self, bytes: u64) -> bool {
        let (at, took) = *self.last_save.lock().expect("no holder panics");
        let cost = took.max(Duration::from_secs_f64(bytes as f64 / DISK_RATE));
        self.store().is_some() && at.elapsed() >= self.driver.settings.interval.max(SAVING_RATIO * cost)
    }

    /// Whether a search that ends with this halt should save its state first.
    /// So an engine may poll or reserve only where its state is whole.
    pub fn save_on(&self, halt: &Halt) -> bool {
        let can_carry_on = matches!(
            halt,
            Halt::Stopped | Halt::Time | Halt::Memory { .. } | Halt::Disk { .. }
        );
        self.store().is_some() && can_carry_on
    }

    pub fn save(&self, format: u32, write: impl Fn(&mut dyn Write) -> io::Result<()>) -> Result<(), Halt> {
        let Some(store) = self.store() else { return Ok(()) };
        if self.budget.poll() == Err(Halt::Stopped) {
            // Gigabytes take a while, and a silent wait invites a SIGKILL.
            self.say("stopped; saving the search");
        }
        let started = Instant::now();
        let work =
            self.earlier_work.load(Relaxed) + (1 + self.started.elapsed().as_millis() as u64) * self.threads() as u64;
        self.has_state.store(true, Relaxed);
        // Another run may have taken the same search further. A merge's state does not count the shards' work, so a
        // shard that is late must give way to it whatever the figures.
        let is_ahead = || {
            let saved_work = store.work(&self.question);
            let is_late = self.duty() == Duty::Help && saved_work != self.seen_work.load(Relaxed);
            saved_work <= work && !is_late
        };
        if !self.has_earlier_state() && is_ahead() {
            self.driver.save()?;
            let payload = Payload { format, work };
            if store.write_if(&self.question, "state", payload, write, Some(&is_ahead))? {
                self.seen_work.store(work, Relaxed);
            }
        }
        *self.last_save.lock().expect("no holder panics") = (Instant::now(), started.elapsed());
        Ok(())
    }

    /// Saves if the search has halted and can be carried on, or if it is running and a save is due. Any of a round's
    /// threads may call it.
    pub fn checkpoint(
        &self,
        halt: Option<&Halt>,
        bytes: impl FnOnce() -> u64,
        format: u32,
        write: impl Fn(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Halt> {
        let Ok(_saving) = self.saving.try_lock() else {
            return Ok(());
        };
        let is_due = halt.map_or_else(|| self.save_due(0) && self.save_due(bytes()), |halt| self.save_on(halt));
        if is_due { self.save(format, write) } else { Ok(()) }
    }
}

/// Refuses a saved state whose parts do not fit its question.
pub fn fits(condition: bool) -> io::Result<()> {
    if condition {
        Ok(())
    } else {
        Err(io::Error::other("it does not fit its question"))
    }
}

/// A saved state can have the right shape and checksum and still be false, which shows only as the search goes on.
pub fn contradiction() -> Halt {
    Halt::Io("the search contradicts itself: its saved work is false, or this is a bug; try --fresh".into())
}

/// Writes a list after its length. Saved state is in the machine's own byte order.
pub fn write_list<T: Pod>(out: &mut dyn Write, list: &[T]) -> io::Result<()> {
    out.write_all(&(list.len() as u64).to_ne_bytes())?;
    out.write_all(bytemuck::cast_slice(list))
}

pub fn read_list<T: Pod>(input: &mut dyn Read) -> io::Result<Vec<T>> {
    let mut length = [0; 8];
    let mut list = Vec::new();
    input.read_exact(&mut length)?;
    let length = usize::try_from(u64::from_ne_bytes(length)).map_err(io::Error::other)?;
    list.try_reserve_exact(length)?;
    // In pieces, so that memory is touched only for items that are really there.
    while list.len() < length {
        let read = list.len();
        list.resize(length.min(read + (1 << 16)), T::zeroed());
        input.read_exact(bytemuck::cast_slice_mut(&mut list[read..]))?;
    }
    Ok(list)
}

pub fn write_count(out: &mut dyn Write, count: &UBig) -> io::Result<()> {
    write_list(out, count.as_words())
}

pub fn read_count(input: &mut dyn Read) -> io::Result<UBig> {
    read_list(input).map(|words| UBig::from_words(&words))
}

#[cfg(test)]
mod tests {
    use kernel::budget::Budget;

    use super::*;
    use crate::job::{Driver, Settings, Share};

    #[test]
    fn a_shard_that_is_overtaken_while_it_saves_gives_way() {
        let folder = tempfile::tempdir().unwrap();
        let [shard, merge] = [Share::Shard { index: 1, of: 2 }, Share::Merge { of: 2 }].map(|share| {
            Driver::new(Settings {
                folder: Some(folder.path().into()),
                share,
                ..Settings::default()
            })
        });
        let budget = Budget::unlimited();
        let slow_save = |out: &mut dyn Write| {
            merge.open("q", &budget).save(1, |out| write_list(out, &[2u8]))?;
            write_list(out, &[1u8])
        };
        shard.open("q", &budget).save(1, slow_save).unwrap();
        let kept = merge.open("q", &budget).restore_format(1, read_list::<u8>);
        assert_eq!(kept, Ok(Some(vec![2])));
    }
}
