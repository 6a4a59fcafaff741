//! Deciding a formula. It is tried whole for a moment, and then cut into cubes, which are the chunks of a round. Whatever a
//! chunk leaves open within its conflicts makes the next round.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use kernel::budget::{Budget, Halt};
use kernel::check::encoding::clauses::Cnf;
use kernel::evidence::json;
use serde::{Deserialize, Serialize};

use super::conquest::{Conquest, conquer};
use super::proof::{Joiner, Proof};
use super::solver::{Aim, Answer, Model, Solver};
use super::splitting::{Cube, Splitter};
use super::trace::Number;
use crate::job::{Driver, Job, draft_in, sync_file, unusable};

pub const CONFLICTS_FOR_THE_WHOLE: u64 = 10_000;

/// Some seconds' worth. A chunk's lemmas are in memory until it ends.
const CONFLICTS_FOR_A_CHUNK: u64 = 200_000;

/// The fewest in a round.
const CUBES: usize = 64;

pub enum Decision {
    Model(Model),
    Refuted(Proof),
    /// It has used up its conflicts.
    Unknown,
}

pub struct Problem<'p> {
    pub inputs: usize,
    pub plain: &'p Cnf,
    /// With its symmetries broken.
    pub broken: &'p Cnf,
}

/// How much the solver may still do, and has done.
#[derive(Clone, Copy)]
pub struct Conflicts {
    pub left: u64,
    pub spent: u64,
}

impl Conflicts {
    pub fn spend(&mut self, conflicts: u64) {
        self.left = self.left.saturating_sub(conflicts);
        self.spent += conflicts;
    }
}

/// One chunk's result, as it is saved. Its lemmas are in a file that is named by their hash.
#[derive(Serialize, Deserialize)]
enum Chunk {
    Model(Model),
    Progress {
        lemmas: String,
        closed: Vec<(Cube, Number)>,
        open: Vec<Cube>,
        conflicts: u64,
    },
}

impl Chunk {
    fn refutes(&self) -> bool {
        matches!(self, Self::Progress { closed, .. } if closed.iter().any(|(cube, _)| cube.is_empty()))
    }
}

impl Problem<'_> {
    /// Breaking symmetries can hide a model from a local search, so this is on the plain formula.
    pub fn hunt(&self, seed: i32, conflicts: u64, budget: &Budget) -> Result<Option<Model>, Halt> {
        let answer = Solver::new(self.plain, self.inputs, Aim::Model(seed), budget)?.solve(&[], conflicts)?;
        Ok(if let Answer::Model(model) = answer {
            Some(model)
        } else {
            None
        })
    }

    pub fn decide(&self, driver: &Driver, conflicts: &mut Conflicts, budget: &Budget) -> Result<Decision, Halt> {
        let first = CONFLICTS_FOR_THE_WHOLE.min(conflicts.left);
        let whole = |chunk, budget: &Budget| match chunk {
            0 => conquer((self.broken, self.inputs), None, &Cube::new(), first, budget).map(Some),
            _ => Ok(self.hunt(0, first, budget)?.map(Conquest::Model)),
        };
        let settles = |conquest: &Option<Conquest>| match conquest {
            Some(Conquest::Progress(progress)) => progress.open.is_empty(),
            conquest => conquest.is_some(),
        };
        let tried = driver
            .unsaved_job(budget)
            .local_until("the whole formula", 2, whole, settles)
            .whole()?;
        match tried.into_iter().find(settles).flatten() {
            Some(Conquest::Model(model)) => Ok(Decision::Model(model)),
            Some(Conquest::Progress(progress)) => {
                let folder = std::env::temp_dir();
                let mut joiner = Joiner::new(self.broken.clauses.len(), &folder);
                let proof = joiner
                    .add(&progress.lemmas, &progress.closed)
                    .and_then(|()| joiner.finish());
                proof.map(Decision::Refuted).map_err(unusable(&folder))
            }
            None if conflicts.left < 2 * CONFLICTS_FOR_THE_WHOLE => Ok(Decision::Unknown),
            None => {
                conflicts.spend(first);
                let hash = blake3::hash(json(&(self.inputs, &self.broken.clauses)).as_bytes());
                let key = serde_json::json!({"method": "cubes", "question": hash.to_string()});
                self.by_cubes(&driver.open(&key.to_string(), budget), conflicts)
            }
        }
    }

    fn by_cubes(&self, job: &Job, conflicts: &mut Conflicts) -> Result<Decision, Halt> {
        let workspace = job.common_workspace()?;
        let folder = &workspace.folder;
        let splitter = Splitter::new(self.broken, self.inputs);
        let mut finished = Vec::new();
        let mut cubes = vec![Cube::new()];
        for round in 1.. {
            // A formula that outlasts a round has more cubes in the next, to keep more machines busy.
            cubes = splitter.refine(cubes, CUBES << (round - 1).min(4), &job.budget)?;
            // A cube that outlasts its share of the last conflicts ends the attempt at once.
            let share = 4 * (conflicts.left / cubes.len() as u64).min(u64::MAX / 4);
            let is_last_chance = share < CONFLICTS_FOR_A_CHUNK;
            let most = share.min(CONFLICTS_FOR_A_CHUNK);
            let hunts = u64::from(round > 1);
            let work = |chunk: u64, budget: &Budget| match chunk.checked_sub(hunts) {
                Some(cube) => save(
                    conquer(
                        (self.broken, self.inputs),
                        Some(&splitter),
                        &cubes[cube as usize],
                        most,
                        budget,
                    )?,
                    folder,
                )
                .map(Some),
                None => Ok(self.hunt(round, most, budget)?.map(Chunk::Model)),
            };
            let settles = |chunk: &Option<Chunk>| match chunk {
                Some(chunk @ Chunk::Progress { open, .. }) => chunk.refutes() || (is_last_chance && !open.is_empty()),
                chunk => chunk.is_some(),
            };
            let name = format!(
                "cubes {:.8}",
                blake3::hash(json(&(&cubes, hunts, most)).as_bytes()).to_hex()
            );
            let chunks = job
                .round_until(&name, hunts + cubes.len() as u64, work, settles)
                .whole()?;
            cubes.clear();
            for chunk in chunks.into_iter().flatten() {
                if chunk.refutes() {
                    finished.clear();
                    cubes.clear();
                }
                match chunk {
                    Chunk::Model(model) => return Ok(Decision::Model(model)),
                    Chunk::Progress {
                        lemmas,
                        closed,
                        open,
                        conflicts: spent,
                    } => {
                        conflicts.spend(spent);
                        finished.push((lemmas, closed));
                        cubes.extend(open);
                    }
                }
            }
            if cubes.is_empty() {
                break;
            }
            if is_last_chance {
                return Ok(Decision::Unknown);
            }
        }
        let mut joiner = Joiner::new(self.broken.clauses.len(), folder);
        for (name, closed) in finished {
            job.budget.poll()?;
            let path = folder.join(&name);
            joiner
                .add(&load(&path, &name).map_err(unusable(&path))?, &closed)
                .map_err(unusable(folder))?;
        }
        joiner.finish().map(Decision::Refuted).map_err(unusable(folder))
    }
}

fn save(conquest: Conquest, folder: &Path) -> Result<Chunk, Halt> {
    let progress = match conquest {
        Conquest::Model(model) => return Ok(Chunk::Model(model)),
        Conquest::Progress(progress) => progress,
    };
    let name = blake3::hash(&progress.lemmas).to_string();
    let write = || -> io::Result<()> {
        let mut draft = draft_in(folder, ".")?;
        draft.write_all(&progress.lemmas)?;
        sync_file(draft.as_file())?;
        Ok(draft.persist(folder.join(&name)).map(drop)?)
    };
    write().map_err(unusable(folder))?;
    Ok(Chunk::Progress {
        lemmas: name,
        closed: progress.closed,
        open: progress.open,
        conflicts: progress.conflicts,
    })
}

fn load(path: &Path, hash: &str) -> io::Result<Vec<u8>> {
    let lemmas = fs::read(path)?;
    if blake3::hash(&lemmas).to_string() != hash {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "it is damaged"));
    }
    Ok(lemmas)
}
