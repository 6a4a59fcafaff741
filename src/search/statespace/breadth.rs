//! Breadth-first search of packed states, a level at a time, so that nothing found depends on timing.
//!
//! A batch of the frontier is expanded in parallel without changing anything, and then its successors are inserted
//! in parallel without a break. So between batches the search can always be saved. No parent pointers are kept: a
//! trace is rebuilt from the levels.

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};

use kernel::budget::{Budget, Halt};
use kernel::eval::{Context, Evaluator, Nesting, Plain};
use kernel::value::{State, Value};

use super::expansion::{NoAnswer, Packed};
use super::visited::Visited;
use crate::job::{Job, fits, read_list, write_list};
use crate::packed::Layer;

const FORMAT: u32 = 1;
/// States to a chunk, and chunks for each thread to a batch.
const CHUNK: usize = 1 << 12;
const CHUNKS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// Only the levels' sizes.
    Sizes,
    /// Every level, ascending.
    Levels,
}

/// A search whose keys have any size.
pub trait LevelSearch: Send {
    fn sizes(&self) -> &[u64];
    /// Finds the next level. After the last one comes an empty one.
    fn deepen(&mut self, context: &Context, job: &Job) -> Result<(), NoAnswer>;
    fn save(&self, job: &Job) -> Result<(), Halt>;
    fn level(&self, distance: usize) -> Layer;
    fn distance(&self, to: &State, from_level: usize) -> Option<usize>;
    /// The first of the shortest paths to a state at this distance.
    fn path(&self, context: &Context, job: &Job, to: &State, distance: usize) -> Result<Vec<Value>, NoAnswer>;
}

/// Lists of keys by shard, which the batches of one level hand on to one another.
type Spare<const W: usize> = Mutex<Vec<Vec<Vec<[u64; W]>>>>;

pub struct PackedSearch<const W: usize> {
    packed: Arc<Packed>,
    keep: Keep,
    visited: Visited<W>,
    sizes: Vec<u64>,
    /// The last is the frontier.
    levels: Vec<Arc<Vec<u64>>>,
    /// How much of the frontier has been expanded, and the new states that it led to.
    expanded: usize,
    next: Vec<u64>,
}

impl<const W: usize> PackedSearch<W> {
    pub fn start(packed: Arc<Packed>, start: &State, keep: Keep, job: &Job) -> Result<Box<dyn LevelSearch>, NoAnswer> {
        let key = packed.layout.pack::<W>(start).ok_or(NoAnswer::Outgrown)?;
        if let Some(search) = job.restore_format(FORMAT, |input| Self::read(&packed, keep, input, &job.budget))? {
            return Ok(Box::new(search));
        }
        let visited = Visited::new(&packed.layout, job.budget.memory_left());
        visited.insert_all(&packed.layout, &[key], &job.budget)?;
        let levels = vec![Arc::new(key.to_vec())];
        Ok(Box::new(Self {
            packed,
            keep,
            visited,
            sizes: vec![1],
            levels,
            expanded: 0,
            next: Vec::new(),
        }))
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let head = [self.levels.len() as u64, self.expanded as u64];
        [&head[..], &self.sizes, &self.next]
            .into_iter()
            .chain(self.levels.iter().map(|level| &level[..]))
            .try_for_each(|words| write_list(out, words))?;
        if self.keep == Keep::Sizes {
            self.visited.write(out)
        } else {
            Ok(())
        }
    }

    fn read(packed: &Arc<Packed>, keep: Keep, input: &mut dyn Read, budget: &Budget) -> io::Result<Self> {
        let head: Vec<u64> = read_list(input)?;
        let sizes: Vec<u64> = read_list(input)?;
        let next = read_list(input)?;
        let kept = if keep == Keep::Sizes { 1 } else { sizes.len() };
        fits(sizes.first() == Some(&1) && head.len() == 2 && head[0] == kept as u64)?;
        let levels = (0..kept)
            .map(|_| read_list(input).map(Arc::new))
            .collect::<io::Result<Vec<_>>>()?;
        let visited = match keep {
            Keep::Sizes => Visited::read(&packed.layout, input, budget)?,
            Keep::Levels => Visited::new(&packed.layout, budget.memory_left()),
        };
        for words in levels.iter().map(|level| &**level).chain([&next]) {
            let (keys, rest) = words.as_chunks::<W>();
            fits(rest.is_empty() && keys.iter().all(|key| packed.layout.is_key(key)))?;
            visited.insert_all(&packed.layout, keys, budget)?;
        }
        Ok(Self {
            packed: packed.clone(),
            keep,
            visited,
            sizes,
            levels,
            expanded: head[1] as usize,
            next,
        })
    }

    /// Saves if that is due, and passes the outcome on.
    fn checkpoint<T>(&self, job: &Job, outcome: Result<T, NoAnswer>) -> Result<T, NoAnswer> {
        let bytes = || self.sizes.iter().sum::<u64>() * 8 * W as u64;
        job.checkpoint(outcome.as_ref().err().and_then(NoAnswer::halt), bytes, FORMAT, |out| {
            self.write(out)
        })?;
        outcome
    }

    fn sort_next(&mut self, job: &Job) -> Result<(), Halt> {
        let layout = &self.packed.layout;
        let keys = self.next.as_chunks_mut::<W>().0;
        // Even where only sizes are kept, neighbouring states take the same branches through the moves, which repays it.
        if self.keep == Keep::Sizes || !layout.has_sets {
            return job.sort(keys);
        }
        // Sets are not ordered as their bits are.
        let meter = job.budget.meter();
        let unpack = |key: &[u64; W]| meter.tick(50).map(|()| (layout.unpack(key).fields, *key));
        let mut states = keys.iter().map(unpack).collect::<Result<Vec<_>, _>>()?;
        job.sort(&mut states)?;
        keys.iter_mut().zip(states).for_each(|(key, (_, sorted))| *key = sorted);
        Ok(())
    }

    /// Gives `found` the successors of some states. It hears of each state separately if they come one at a time.
    fn expand(
        &self,
        context: &Context,
        budget: &Budget,
        states: &[[u64; W]],
        step: usize,
        mut found: impl FnMut(usize, &[[u64; W]]),
    ) -> Result<Result<(), NoAnswer>, Halt> {
        let evaluator = &mut Evaluator::in_frame(context, &Plain, budget, Vec::new(), Nesting::Inside);
        let outcome = self.packed.with_mover(evaluator, |mover| {
            let mut at = 0;
            while at < states.len() {
                let end = states.len().min(at + step);
                at += self
                    .packed
                    .expand(mover, &states[at..end], |successors| found(at, successors))?;
            }
            Ok(())
        });
        if let Err(NoAnswer::Halted(halt)) = outcome {
            Err(halt)
        } else {
            Ok(outcome)
        }
    }

    fn batch(&mut self, context: &Context, job: &Job, states: &[[u64; W]], spare: &Spare<W>) -> Result<(), NoAnswer> {
        let layout = &self.packed.layout;
        let visited = &self.visited;
        let name = format!("layer {}", self.sizes.len());
        // A small frontier is still shared among the threads.
        let chunks: Vec<&[[u64; W]]> = states
            .chunks(states.len().div_ceil(4 * job.threads()).clamp(CHUNK / 8, CHUNK))
            .collect();
        let sift = |chunk: u64, budget: &Budget| {
            let mut shards = spare
                .lock()
                .expect("no holder panics")
                .pop()
                .unwrap_or_else(|| vec![Vec::new(); visited.shards()]);
            shards.iter_mut().for_each(Vec::clear);
            let outcome = self.expand(context, budget, chunks[chunk as usize], CHUNK, |_, successors| {
                visited.sift(layout, successors, &mut shards)
            });
            Ok(outcome?.map(|()| shards))
        };
        let sifted = job
            .local_until(&name, chunks.len() as u64, sift, Result::is_err)
            .whole()?
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?;
        let candidates: usize = sifted.iter().flatten().map(Vec::len).sum();
        // The last place to halt: a state that was visited but not yet in `next` would never be expanded.
        if states.len() > CHUNK {
            job.budget
                .reserve(visited.growth(candidates) + (16 * W * candidates) as u64)?;
        }
        // Each piece is one chunk's keys for a dense set, and some shards of every chunk's for a hashed one.
        let pieces = if visited.shards() == 1 || chunks.len() == 1 {
            chunks.len()
        } else {
            visited.shards() / 8
        };
        let insert = |piece: u64, _: &Budget| {
            let piece = piece as usize;
            let mut fresh = Vec::new();
            let (lists, shards) = if visited.shards() == 1 {
                (&sifted[piece..=piece], 0..1)
            } else {
                (
                    &sifted[..],
                    piece * visited.shards() / pieces..(piece + 1) * visited.shards() / pieces,
                )
            };
            for shard in shards {
                lists
                    .iter()
                    .filter(|list| !list[shard].is_empty())
                    .for_each(|list| visited.insert(layout, shard, &list[shard], &mut fresh));
            }
            Ok(fresh)
        };
        job.unbroken()
            .local(&name, pieces as u64, insert)?
            .iter()
            .for_each(|fresh| self.next.extend_from_slice(fresh.as_flattened()));
        spare.lock().expect("no holder panics").extend(sifted);
        self.expanded += states.len();
        Ok(())
    }

    fn keys(&self, distance: usize) -> &[[u64; W]] {
        self.levels[distance].as_chunks().0
    }

    fn trace(&self, context: &Context, job: &Job, to: &State, distance: usize) -> Result<Vec<Value>, NoAnswer> {
        let layout = &self.packed.layout;
        // Working backwards, the states of each level that lie on some shortest path, in the level's order.
        let mut useful = vec![vec![layout.pack::<W>(to).ok_or(NoAnswer::Outgrown)?]];
        for level in (0..distance).rev() {
            let later: foldhash::HashSet<&[u64; W]> = useful[useful.len() - 1].iter().collect();
            let chunks: Vec<&[[u64; W]]> = self.keys(level).chunks(CHUNK).collect();
            let leading_on = |chunk: u64, budget: &Budget| {
                let states = chunks[chunk as usize];
                let mut kept = Vec::new();
                let keep = |at: usize, successors: &[[u64; W]]| {
                    kept.extend(successors.iter().any(|next| later.contains(next)).then_some(states[at]))
                };
                Ok(self.expand(context, budget, states, 1, keep)?.map(|()| kept))
            };
            let here = job
                .local("trace", chunks.len() as u64, leading_on)?
                .into_iter()
                .collect::<Result<Vec<_>, _>>()?
                .concat();
            useful.push(here);
        }
        let mut path = useful.pop().unwrap_or_default();
        while let Some(level) = useful.pop() {
            let last = [path[path.len() - 1]];
            self.expand(context, &job.budget, &last, 1, |_, successors| {
                path.extend(level.iter().find(|key| successors.contains(key)))
            })??;
        }
        Ok(path.iter().map(|key| layout.unpack(key).into()).collect())
    }
}

impl<const W: usize> LevelSearch for PackedSearch<W> {
    fn sizes(&self) -> &[u64] {
        &self.sizes
    }

    fn deepen(&mut self, context: &Context, job: &Job) -> Result<(), NoAnswer> {
        let frontier = self.levels[self.levels.len() - 1].clone();
        let spare = Spare::default();
        let frontier = frontier.as_chunks().0;
        for states in frontier[self.expanded.min(frontier.len())..].chunks(CHUNK * CHUNKS * job.threads().min(16)) {
            let outcome = self.batch(context, job, states, &spare);
            self.checkpoint(job, outcome)?;
        }
        if let Err(halt) = self.sort_next(job) {
            return self.checkpoint(job, Err(halt.into()));
        }
        let mut level = std::mem::take(&mut self.next);
        debug_assert!(
            level.as_chunks::<W>().0.windows(2).all(|pair| pair[0] != pair[1]),
            "no state repeats"
        );
        level.shrink_to_fit();
        self.sizes.push((level.len() / W) as u64);
        if self.keep == Keep::Sizes {
            self.levels.clear();
        }
        self.levels.push(Arc::new(level));
        self.expanded = 0;
        Ok(())
    }

    fn save(&self, job: &Job) -> Result<(), Halt> {
        job.save(FORMAT, |out| self.write(out))
    }

    fn level(&self, distance: usize) -> Layer {
        Layer {
            layout: self.packed.layout.clone(),
            words: self.levels.get(distance).cloned().unwrap_or_default(),
        }
    }

    fn distance(&self, to: &State, from_level: usize) -> Option<usize> {
        let layout = &self.packed.layout;
        let key = self.packed.layout.pack::<W>(to)?;
        let place = |other: &[u64; W]| {
            if layout.has_sets {
                layout.unpack(other).cmp(to)
            } else {
                other.cmp(&key)
            }
        };
        (from_level..self.levels.len()).find(|&distance| self.keys(distance).binary_search_by(place).is_ok())
    }

    fn path(&self, context: &Context, job: &Job, to: &State, distance: usize) -> Result<Vec<Value>, NoAnswer> {
        self.trace(context, job, to, distance)
            .or_else(|no_answer| self.checkpoint(job, Err(no_answer)))
    }
}
