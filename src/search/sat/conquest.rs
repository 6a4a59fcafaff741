//! One chunk: a cube, which one solver works through in smaller cubes, keeping what it learns.

use std::cell::RefCell;
use std::rc::Rc;

use kernel::budget::{Budget, Halt};
use kernel::check::encoding::clauses::Cnf;

use super::solver::{Aim, Answer, Model, Solver};
use super::splitting::{Cube, Splitter};
use super::trace::{Number, Trace};

/// A cube that takes more is cut again.
const CONFLICTS_FOR_A_CUBE: u64 = 4000;

pub enum Conquest {
    Model(Model),
    Progress(Progress),
}

/// Its cubes together are the chunk's, unless it has closed the empty cube.
pub struct Progress {
    /// In LRAT.
    pub lemmas: Vec<u8>,
    /// Each with the lemma that is its negation.
    pub closed: Vec<(Cube, Number)>,
    pub open: Vec<Cube>,
    pub conflicts: u64,
}

/// Why the rest of the chunk is of no interest.
enum End {
    Model(Model),
    /// This lemma is empty.
    Refuted(Number),
    Halt(Halt),
}

struct Conqueror<'c> {
    solver: Solver,
    trace: Rc<RefCell<Trace>>,
    splitter: Option<&'c Splitter<'c>>,
    most_conflicts: u64,
    /// A cube with more open inputs than this is cut without being tried. It follows what the solver can do.
    easy_inputs: usize,
    closed: Vec<(Cube, Number)>,
    open: Vec<Cube>,
}

/// Without a splitter the cube is tried only whole.
pub fn conquer(
    (formula, inputs): (&Cnf, usize),
    splitter: Option<&Splitter>,
    cube: &Cube,
    most_conflicts: u64,
    budget: &Budget,
) -> Result<Conquest, Halt> {
    let trace = Rc::new(RefCell::new(Trace::new(formula.clauses.len())));
    let mut conqueror = Conqueror {
        solver: Solver::new(formula, inputs, Aim::Refutation(Rc::clone(&trace)), budget)?,
        trace: Rc::clone(&trace),
        splitter,
        most_conflicts,
        easy_inputs: inputs,
        closed: Vec::new(),
        open: Vec::new(),
    };
    let (closed, open) = match conqueror.work_through(cube.clone()) {
        Ok(()) => (conqueror.closed, conqueror.open),
        Err(End::Refuted(lemma)) => (vec![(Cube::new(), lemma)], Vec::new()),
        Err(End::Model(model)) => return Ok(Conquest::Model(model)),
        Err(End::Halt(halt)) => return Err(halt),
    };
    let (cubes, lemmas): (Vec<Cube>, Vec<Number>) = closed.into_iter().unzip();
    let (lemmas, numbers) = trace.borrow().trimmed(&lemmas);
    Ok(Conquest::Progress(Progress {
        lemmas,
        closed: cubes.into_iter().zip(numbers).collect(),
        open,
        conflicts: conqueror.solver.conflicts(),
    }))
}

impl Conqueror<'_> {
    fn work_through(&mut self, cube: Cube) -> Result<(), End> {
        let before = self.solver.conflicts();
        if before >= self.most_conflicts {
            self.open.push(cube);
            return Ok(());
        }
        let split = self.splitter.and_then(|splitter| splitter.split(&cube));
        if split.as_ref().is_none_or(|split| split.open_inputs <= self.easy_inputs) {
            let conflicts = if split.is_some() {
                CONFLICTS_FOR_A_CUBE
            } else {
                self.most_conflicts
            };
            match self.solver.solve(&cube, conflicts).map_err(End::Halt)? {
                Answer::Model(model) => return Err(End::Model(model)),
                Answer::NoModel => {
                    self.easy_inputs +=
                        usize::from(split.is_some() && self.solver.conflicts() - before < CONFLICTS_FOR_A_CUBE / 8);
                    return self.close_by_solver(cube);
                }
                Answer::Unknown => {
                    self.easy_inputs = split.as_ref().map_or(self.easy_inputs, |split| split.open_inputs - 1)
                }
            }
        }
        let Some(split) = split else {
            self.open.push(cube);
            return Ok(());
        };
        let open_before = self.open.len();
        for literal in [split.input, -split.input] {
            self.work_through([&cube[..], &[literal]].concat())?;
        }
        if self.open.len() == open_before {
            let halves = self.closed.split_off(self.closed.len() - 2);
            self.close(cube, &[halves[0].1, halves[1].1]);
        }
        Ok(())
    }

    /// The solver's last clause negates some of the cube's literals.
    fn close_by_solver(&mut self, cube: Cube) -> Result<(), End> {
        let conclusion = self.trace.borrow().conclusion;
        let length = self.trace.borrow().length_of(conclusion);
        match length {
            Some(0) => return Err(End::Refuted(conclusion)),
            Some(length) if length == cube.len() => self.closed.push((cube, conclusion)),
            _ => self.close(cube, &[conclusion]),
        }
        Ok(())
    }

    fn close(&mut self, cube: Cube, hints: &[Number]) {
        let lemma = self.trace.borrow_mut().add(cube.iter().map(|literal| -literal), hints);
        self.closed.push((cube, lemma));
    }
}
