//! The permutations engine: counts and lists the avoiders of any set of patterns.

mod count;
mod listing;
#[cfg(test)]
mod tests;
mod threats;

use std::sync::{Arc, LazyLock};

use count::Memo;
use dashu_int::{IBig, UBig};
use threats::{Scratch, Threats};

use crate::budget::Halt;
use crate::certificate::evidence::{Finding, Piece};
use crate::certificate::perms::{Evidence, Recount};
use crate::job::{Forecast, Job};
use crate::lang::question::PermsQuestion;
use crate::rules::listing::Listing;
use crate::value::Value;

const MAX_LENGTH: usize = 64;
const MAX_CHUNKS: u64 = 2500;
/// A chunk leaves at least this many entries free, so that a small question is a single chunk.
const FREE_ENTRIES: usize = 8;

fn prefix_count(length: usize, prefix: usize) -> u64 {
    (length - prefix + 1..=length).fold(1, |count, choices| count.saturating_mul(choices as u64))
}

fn threats(length: usize, patterns: &[Vec<u8>]) -> Result<Threats, Halt> {
    if length > MAX_LENGTH {
        return Err(Halt::TooLarge(format!("avoiders longer than {MAX_LENGTH}")));
    }
    Threats::new(length as u8, patterns)
}

pub fn answer(question: &PermsQuestion, job: &Job) -> Result<Finding<Evidence>, Halt> {
    let PermsQuestion::Avoiders { length, ref patterns } = *question;
    let threats = threats(length, patterns)?;
    let longest = length.saturating_sub(FREE_ENTRIES);
    let prefix = (1..=longest).take_while(|&prefix| prefix_count(length, prefix) <= MAX_CHUNKS).count();
    // A merge that finds every chunk done has no use for it.
    let memo = LazyLock::new(|| Memo::restore(job));
    let counts: Result<Vec<Value>, Halt> = job.round("avoiders", prefix_count(length, prefix), |rank, budget| {
        let Some((state, _)) = threats.after_prefix(prefix, rank) else { return Ok(UBig::ZERO.into()) };
        let memo = memo.as_ref().map_err(Halt::clone)?;
        Ok(memo.completions(&threats, &state, &mut Scratch::default(), &budget.meter(), job)?.into())
    });
    if let (Err(halt), Some(Ok(memo))) = (&counts, LazyLock::get(&memo)) {
        memo.checkpoint(job, Some(halt))?;
    }
    let counts = counts?;
    let answer = counts.iter().filter_map(Value::as_integer).sum::<IBig>().into();
    Ok(Finding { answer, evidence: vec![Piece::Recount(Recount::AvoidersByPrefix { prefix, counts })] })
}

/// The avoiders on the same positions as the plain listing.
pub fn listing(length: usize, patterns: &[Vec<u8>], job: &Job) -> Result<Arc<dyn Listing>, Halt> {
    job.budget.poll()?;
    Ok(Arc::new(listing::Avoiders { threats: threats(length, patterns)?, length }))
}

/// The work follows the number of different states, which is not known beforehand, so no time is forecast.
pub fn forecast(question: &PermsQuestion) -> Forecast {
    let PermsQuestion::Avoiders { length, .. } = *question;
    let cases = Some((1..=length.min(170)).map(|factor| factor as f64).product());
    Forecast {
        engine: "permutations: prefixes merged by their partial occurrences".into(),
        cases,
        ..Forecast::default()
    }
}
