//! The reachable states, numbered in the order of a breadth-first search, with every move between them.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use kernel::budget::{Budget, Halt};
use kernel::eval::orbits::representative;
use kernel::eval::{Context, Evaluator, Nesting, Plain};
use kernel::value::{Failure, Items, Listing, Outcome, Res, State, Value, state};

use crate::jit::{Actions, MoveLabel, Mover, Successors};
use crate::job::{Job, Progress};
use crate::level::{Layer, Moves};
use crate::room::make_room;
use crate::statespace::{NoAnswer, Packed, hash_words};

/// States to a chunk, and chunks to a batch. A batch is expanded in parallel, and then numbered in order.
const CHUNK: usize = 512;
const CHUNKS: usize = 64;

#[derive(Clone, Copy)]
pub struct Edge {
    pub to: u32,
    pub action: u32,
}

enum States {
    Packed {
        packed: Box<Packed>,
        keys: Arc<Vec<u64>>,
        numbers: HashTable<u32>,
    },
    /// For a graph that is tiny, or that cannot be packed.
    Whole {
        states: Vec<Value>,
        numbers: HashMap<Value, u32>,
    },
}

pub struct Graph {
    /// It says which system this is, and whether a state stands for its orbit.
    pub start: Arc<State>,
    states: States,
    /// Where each state's edges begin, and last where they end.
    first_edges: Vec<usize>,
    edges: Vec<Edge>,
    pub endings: Vec<Option<Outcome>>,
    pub actions: Arc<Actions>,
}

/// The edges among the states from some number on, by the state that they lead to.
pub struct Arrivals {
    first: u32,
    starts: Vec<usize>,
    sources: Vec<u32>,
}

impl Arrivals {
    pub fn of(&self, state: u32) -> &[u32] {
        let at = (state - self.first) as usize;
        &self.sources[self.starts[at]..self.starts[at + 1]]
    }
}

/// The labelled successors of some states, end to end, and how many words each state has.
#[derive(Default)]
struct Expansion {
    words: Vec<u64>,
    lengths: Vec<usize>,
}

fn too_many(count: usize) -> Result<u32, Halt> {
    u32::try_from(count)
        .ok()
        .filter(|&count| count < 1 << 31)
        .ok_or(Halt::TooLarge(
            "a graph of runs or of a game has at most 2^31 states".into(),
        ))
}

impl Graph {
    /// It has no state yet.
    pub fn whole(start: &Arc<State>) -> Self {
        Self {
            start: start.clone(),
            states: States::Whole {
                states: Vec::new(),
                numbers: HashMap::default(),
            },
            first_edges: vec![0],
            edges: Vec::new(),
            endings: Vec::new(),
            actions: Arc::default(),
        }
    }

    /// The same, packed if that can be done.
    pub fn packed(context: &Context, start: &Arc<State>) -> Self {
        let mut graph = Self::whole(start);
        if let Ok(packed) = Packed::new(context.program, start, &Successors::Labelled(graph.actions.clone())) {
            graph.states = States::Packed {
                packed: Box::new(packed),
                keys: Arc::default(),
                numbers: HashTable::new(),
            };
        }
        graph
    }

    pub fn count(&self) -> u32 {
        match &self.states {
            States::Packed { numbers, .. } => numbers.len() as u32,
            States::Whole { states, .. } => states.len() as u32,
        }
    }

    pub fn edges(&self, from: u32) -> &[Edge] {
        &self.edges[self.first_edges[from as usize]..self.first_edges[from as usize + 1]]
    }

    /// The edges that change the state.
    pub fn steps(&self, from: u32) -> impl Iterator<Item = &Edge> {
        self.edges(from).iter().filter(move |edge| edge.to != from)
    }

    pub fn state(&self, number: u32) -> Value {
        match &self.states {
            States::Packed { packed, keys, .. } => packed
                .layout
                .unpack(&keys[number as usize * packed.layout.words..])
                .into(),
            States::Whole { states, .. } => states[number as usize].clone(),
        }
    }

    /// Each state at the position of its number.
    pub fn listing(&self) -> Box<dyn Listing> {
        match &self.states {
            States::Packed { packed, keys, .. } => Box::new(Layer {
                layout: packed.layout.clone(),
                keys: keys.clone(),
                moves: Moves::Sound,
            }),
            States::Whole { states, .. } => Box::new(Items(states[..].into())),
        }
    }

    pub fn number_of(&self, wanted: &Value, budget: &Budget) -> Res<Option<u32>> {
        Ok(match &self.states {
            States::Packed { packed, keys, numbers } => match packed.key_of(state(wanted), budget) {
                Ok(key) => numbers
                    .find(hash_words(&key), |&number| {
                        keys[number as usize * key.len()..].starts_with(&key)
                    })
                    .copied(),
                Err(NoAnswer::Halted(halt)) => return Err(halt.into()),
                Err(_) => None,
            },
            States::Whole { numbers, .. } => numbers
                .get(&representative(&self.start, wanted.clone(), &budget.meter())?)
                .copied(),
        })
    }

    /// Adds these states in order, and then all that can be reached from them. After a failure the graph is of no use.
    pub fn grow(
        &mut self,
        evaluator: &mut Evaluator,
        origins: &[Value],
        job: &Job,
        progress: Option<&Progress>,
    ) -> Res<()> {
        let failure = match self.grow_packed(evaluator.context, origins, job, progress) {
            Ok(()) => return Ok(()),
            Err(NoAnswer::Halted(halt)) => return Err(halt.into()),
            Err(NoAnswer::Failed(at)) => evaluator.host().successors(&at).err(),
            Err(NoAnswer::Outgrown | NoAnswer::Cycle) => None,
        };
        failure.map_or_else(|| self.grow_whole(evaluator, origins), Err)
    }

    fn grow_packed(
        &mut self,
        context: &Context,
        origins: &[Value],
        job: &Job,
        progress: Option<&Progress>,
    ) -> Result<(), NoAnswer> {
        let Self {
            states: States::Packed { packed, keys, numbers },
            first_edges,
            edges,
            endings,
            actions,
            ..
        } = self
        else {
            return Err(NoAnswer::Outgrown);
        };
        let width = packed.layout.words;
        let keys = Arc::make_mut(keys);
        let mut number = |keys: &mut Vec<u64>, key: &[u64]| {
            let key_of = |number: &u32| &keys[*number as usize * width..][..width];
            match numbers.entry(
                hash_words(key),
                |other| key_of(other).iter().eq(key),
                |other| hash_words(key_of(other)),
            ) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(vacant) => {
                    keys.extend_from_slice(key);
                    *vacant.insert((keys.len() / width - 1) as u32).get()
                }
            }
        };
        for origin in origins {
            number(keys, &packed.key_of(state(origin), &job.budget)?);
        }
        let (mut layers, mut layer_end) = (0, 0);
        while endings.len() * width < keys.len() {
            if endings.len() >= layer_end {
                (layers, layer_end) = (layers + 1, keys.len() / width);
            }
            progress.inspect(|progress| progress.walk((keys.len() / width) as u64, layers));
            let chunks = Vec::from_iter(
                keys[endings.len() * width..layer_end * width]
                    .chunks(CHUNK * width)
                    .take(CHUNKS * job.threads()),
            );
            let expand =
                |chunk: u64, budget: &Budget| match expand(packed, actions, context, budget, chunks[chunk as usize]) {
                    Err(NoAnswer::Halted(halt)) => Err(halt),
                    outcome => Ok(outcome),
                };
            let expansions = job
                .local_until("graph", chunks.len() as u64, expand, Result::is_err)
                .whole()?;
            for Expansion { words, lengths } in expansions.into_iter().collect::<Result<Vec<_>, _>>()? {
                too_many(keys.len() / width + words.len())?;
                let mut records = words.chunks(width + 1);
                for length in lengths {
                    let mut ending = None;
                    for record in records.by_ref().take(length / (width + 1)) {
                        match MoveLabel::from_word(record[width]) {
                            MoveLabel::Action(action) => edges.push(Edge {
                                to: number(keys, &record[..width]),
                                action,
                            }),
                            MoveLabel::Ending(outcome) => ending = Some(outcome),
                        }
                    }
                    first_edges.push(edges.len());
                    endings.push(ending);
                }
            }
            // Room for the table to double.
            job.budget
                .reserve(if layer_end > 1 << 20 { 12 * layer_end as u64 } else { 0 })?;
        }
        progress.inspect(|progress| progress.end_walk());
        Ok(())
    }

    /// A packed graph is unpacked first, and keeps its numbers.
    fn grow_whole(&mut self, evaluator: &mut Evaluator, origins: &[Value]) -> Res<()> {
        if let States::Packed { .. } = self.states {
            let states = Vec::from_iter((0..self.count()).map(|number| self.state(number)));
            let named = states
                .iter()
                .map(|state| representative(&self.start, state.clone(), &evaluator.meter));
            self.states = States::Whole {
                numbers: named
                    .zip(0..)
                    .map(|(state, number)| Ok((state?, number)))
                    .collect::<Res<_>>()?,
                states,
            };
        }
        let States::Whole { states, numbers } = &mut self.states else {
            unreachable!("it was just unpacked")
        };
        let mut number = |evaluator: &Evaluator, states: &mut Vec<Value>, state: Value| {
            let next = too_many(states.len())?;
            make_room(numbers, evaluator.meter.budget())?;
            let entry = numbers.entry(representative(&self.start, state, &evaluator.meter)?);
            Ok::<_, Failure>(*entry.or_insert_with_key(|state| {
                states.push(state.clone());
                next
            }))
        };
        for origin in origins {
            number(evaluator, states, origin.clone())?;
        }
        while let Some(from) = states.get(self.endings.len()).cloned() {
            for (action, transition) in evaluator.actions(state(&from))? {
                self.edges.push(Edge {
                    to: number(evaluator, states, transition.to)?,
                    action: self.actions.number(action),
                });
            }
            self.first_edges.push(self.edges.len());
            self.endings.push(evaluator.ending(state(&from))?);
        }
        Ok(())
    }

    pub fn arrivals(&self, among: Range<u32>, budget: &Budget) -> Result<Arrivals, Halt> {
        let inner = |from: u32| {
            self.edges(from)
                .iter()
                .filter_map(|edge| Some(edge.to.checked_sub(among.start)? as usize))
        };
        if among.len() > 1 << 16 {
            budget
                .reserve((8 * among.len() + 4 * (self.edges.len() - self.first_edges[among.start as usize])) as u64)?;
        }
        let mut starts = vec![0; among.len() + 1];
        among.clone().flat_map(inner).for_each(|to| starts[to] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut sources = vec![0; starts[among.len()]];
        for from in among.clone() {
            for to in inner(from) {
                starts[to] -= 1;
                sources[starts[to]] = from;
            }
        }
        budget.poll().map(|()| Arrivals {
            first: among.start,
            starts,
            sources,
        })
    }
}

fn expand(
    packed: &Packed,
    actions: &Actions,
    context: &Context,
    budget: &Budget,
    keys: &[u64],
) -> Result<Expansion, NoAnswer> {
    let width = packed.layout.words;
    let evaluator = &mut Evaluator::in_frame(context, &Plain, budget, Vec::new(), Nesting::Inside);
    packed.with_mover(evaluator, |mover| {
        let mut expansion = Expansion::default();
        for key in keys.chunks(width) {
            let before = expansion.words.len();
            let failed = |failure: Failure| {
                failure
                    .halt()
                    .cloned()
                    .map_or_else(|| NoAnswer::Failed(packed.layout.unpack(key)), NoAnswer::Halted)
            };
            match mover.expand(key).map_err(failed)? {
                (1, words) => expansion.words.extend_from_slice(words),
                _ => expansion.words.extend(
                    plainly(packed, actions, mover, key)
                        .map_err(failed)?
                        .ok_or(NoAnswer::Outgrown)?,
                ),
            }
            expansion.words[before..]
                .chunks_mut(width + 1)
                .try_for_each(|record| packed.reduce(&mut record[..width], budget))?;
            expansion.lengths.push(expansion.words.len() - before);
        }
        Ok(expansion)
    })
}

/// What compiled code would have given for a key, unless a successor cannot be packed.
fn plainly(packed: &Packed, actions: &Actions, mover: &mut Mover, key: &[u64]) -> Res<Option<Vec<u64>>> {
    let from = packed.layout.unpack(key);
    if let Some(outcome) = mover.evaluator().ending(&from)? {
        return Ok(Some([key, &[MoveLabel::Ending(outcome).word()]].concat()));
    }
    let records = mover
        .evaluator()
        .actions(&from)?
        .into_iter()
        .map(|(action, transition)| {
            let mut record = vec![0; key.len()];
            packed.layout.pack_into(state(&transition.to), &mut record)?;
            record.push(MoveLabel::Action(actions.number(action)).word());
            Some(record)
        });
    Ok(records.collect::<Option<Vec<_>>>().map(|records| records.concat()))
}
