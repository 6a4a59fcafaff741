//! Which saved work a run may remove when it ends.
//!
//! Work goes only if the claim that began it is settled for good, and no other claim on disk has met it. All else stays
//! until `everycase clean`.

use std::collections::{BTreeSet, HashMap, HashSet};

use kernel::budget::Halt;

use super::driver::Driver;
use super::record::{CLAIM, Fate, Record};
use super::store::{Store, stem};

impl Driver {
    /// Says what is to become of the work on the claim in hand.
    pub fn set_fate(&self, fate: Fate) {
        let journal = &mut *self.journal();
        let Some(claim) = journal.claim.clone() else { return };
        let Some(record) = journal.records.get_mut(&claim) else {
            return;
        };
        // Once it has been saved, even a trifle may share its file with another run's night.
        let fate = if fate == Fate::Trifling && record.from_disk {
            Fate::Kept
        } else {
            fate
        };
        record.unsaved |= fate == Fate::Kept && !record.is_kept && !record.met.is_empty();
        record.is_kept |= fate == Fate::Kept;
        journal.fates.insert(claim, fate);
    }

    /// Ends a run that gave every claim its verdict.
    pub fn tidy(&self) -> Result<(), Halt> {
        let Some(store) = &self.store else { return Ok(()) };
        let fates = std::mem::take(&mut self.journal().fates);
        let mut settled = HashSet::new();
        let mut unwanted = BTreeSet::new();
        let mut wanted = BTreeSet::new();
        let mut trifling = BTreeSet::new();
        for (claim, fate) in fates {
            let mut record = self.journal().records.get(&claim).cloned().unwrap_or_default();
            // Another run of the same claim may have saved since this one began.
            record.join(self.read_record(store, &claim, "record").unwrap_or_default());
            match fate {
                _ if record.is_kept => wanted.extend(record.met),
                Fate::Kept => wanted.extend(record.met),
                Fate::Trifling => trifling.extend(record.met.into_iter().chain([stem(&claim)])),
                Fate::Settled => {
                    trifling.extend(record.met);
                    unwanted.extend(record.begun.into_iter().chain([stem(&claim)]));
                    settled.insert(claim);
                }
            }
        }
        wanted.extend(self.met_by_others(store, &settled));
        let is_unwanted = |stem: &str| unwanted.contains(stem) && !wanted.contains(stem);
        let mut written = HashMap::new();
        for (question, record) in &mut self.journal().records {
            let stem = stem(question);
            let is_trifle = trifling.contains(&stem) && !wanted.contains(&stem) && !record.from_disk;
            // What fresh shards found is in files of their own, and must now be put where any run looks.
            record.unsaved |= record.from_disk && !self.share().is_whole();
            record.unsaved &= !is_unwanted(&stem) && !is_trifle;
            written.insert(stem, record.unsaved);
        }
        self.write_records("record")?;
        let merged = self.merged_parts();
        self.remove(|stem, rest| {
            let part = rest.split('.').next().unwrap_or(rest);
            is_unwanted(stem) || (written.get(stem) == Some(&true) && merged.contains(part))
        });
        Ok(())
    }

    /// The stems of the questions that any claim on disk but these has met.
    fn met_by_others(&self, store: &Store, settled: &HashSet<String>) -> BTreeSet<String> {
        let mut met = BTreeSet::new();
        if !settled.is_empty() {
            for (question, part) in store.contents() {
                if question.starts_with(CLAIM) && !settled.contains(&question) {
                    met.extend(
                        self.read_record(store, &question, &part)
                            .map(|record: Record| record.met)
                            .unwrap_or_default(),
                    );
                }
            }
        }
        met
    }

    /// The parts whose work a merge has taken into its own records.
    fn merged_parts(&self) -> HashSet<String> {
        let parts = self.parts_to_read().into_iter().filter(|part| part != "record");
        parts.filter(|_| !self.share().is_whole()).collect()
    }
}
