//! Choosing the input on which to cut a cube, by looking ahead (Heule, Kullmann, Wieringa and Biere, "Cube and conquer", 2011).
//!
//! The best one is that whose two values both shorten many short clauses. Nothing here has to be right: it only guides.

use std::collections::BinaryHeap;

use kernel::budget::{Budget, Halt};
use kernel::check::encoding::circuit::Literal;
use kernel::check::encoding::clauses::Cnf;

/// The inputs that are looked ahead on, for one cube.
const CANDIDATES: usize = 64;

/// The assumptions that make one part of a formula's cases.
pub type Cube = Vec<Literal>;

fn place(literal: Literal) -> usize {
    2 * literal.unsigned_abs() as usize + usize::from(literal < 0)
}

/// What a clause with so many open literals counts for. The figures follow those of the tawSolver (Ahmed and Kullmann).
pub fn weight(length: usize) -> u64 {
    const SHORT: [u64; 7] = [0, 0, 4850, 1000, 354, 110, 69];
    SHORT.get(length).copied().unwrap_or(8)
}

pub struct Splitter<'f> {
    formula: &'f Cnf,
    inputs: Literal,
    /// The clauses that have each literal.
    occurrences: Vec<Vec<u32>>,
}

pub struct Split {
    pub input: Literal,
    /// The inputs that the cube leaves open, which tell how hard it is.
    pub open_inputs: usize,
}

struct Assignment<'s> {
    splitter: &'s Splitter<'s>,
    is_true: Vec<bool>,
    trail: Vec<Literal>,
}

impl Assignment<'_> {
    fn is_open(&self, literal: Literal) -> bool {
        !self.is_true[place(literal)] && !self.is_true[place(-literal)]
    }

    /// How many of its literals are open, and the last of them. `None` if one is true.
    fn reduced(&self, clause: &[Literal]) -> Option<(usize, Literal)> {
        let mut open = (0, 0);
        for &literal in clause {
            if self.is_true[place(literal)] {
                return None;
            }
            if !self.is_true[place(-literal)] {
                open = (open.0 + 1, literal);
            }
        }
        Some(open)
    }

    /// Sets a literal and all that it forces. Gives the weight of the clauses shortened, or `None` at a conflict.
    fn assume(&mut self, literal: Literal) -> Option<u64> {
        if !self.is_open(literal) {
            return self.is_true[place(literal)].then_some(0);
        }
        let mut next = self.trail.len();
        let mut shortened = 0;
        self.set(literal);
        while let Some(&literal) = self.trail.get(next) {
            next += 1;
            for &clause in &self.splitter.occurrences[place(-literal)] {
                match self.reduced(&self.splitter.formula.clauses[clause as usize]) {
                    None => {}
                    Some((0, _)) => return None,
                    Some((1, forced)) => self.set(forced),
                    Some((length, _)) => shortened += weight(length),
                }
            }
        }
        Some(shortened)
    }

    fn set(&mut self, literal: Literal) {
        self.is_true[place(literal)] = true;
        self.trail.push(literal);
    }

    fn look_ahead(&mut self, literal: Literal) -> Option<u64> {
        let start = self.trail.len();
        let shortened = self.assume(literal);
        self.trail
            .drain(start..)
            .for_each(|literal| self.is_true[place(literal)] = false);
        shortened
    }

    /// The open inputs that are in the most short clauses.
    fn candidates(&self) -> Vec<Literal> {
        let mut weights = vec![1; self.is_true.len()];
        for clause in &self.splitter.formula.clauses {
            if let Some((length, _)) = self.reduced(clause) {
                clause
                    .iter()
                    .for_each(|&literal| weights[place(literal)] += u128::from(weight(length)));
            }
        }
        let mut inputs = Vec::from_iter((1..=self.splitter.inputs).filter(|&input| self.is_open(input)));
        inputs.sort_by_key(|&input| std::cmp::Reverse(weights[place(input)] * weights[place(-input)]));
        inputs.truncate(CANDIDATES);
        inputs
    }
}

impl<'f> Splitter<'f> {
    pub fn new(formula: &'f Cnf, inputs: usize) -> Self {
        let mut occurrences = vec![Vec::new(); 2 * formula.variables as usize + 2];
        for (number, clause) in (0..).zip(&formula.clauses) {
            clause
                .iter()
                .for_each(|&literal| occurrences[place(literal)].push(number));
        }
        Self {
            formula,
            inputs: inputs as Literal,
            occurrences,
        }
    }

    /// `None` if looking ahead settles the cube, or leaves no input open.
    pub fn split(&self, cube: &[Literal]) -> Option<Split> {
        let mut assignment = Assignment {
            splitter: self,
            is_true: vec![false; self.occurrences.len()],
            trail: Vec::new(),
        };
        let units = self.formula.clauses.iter().filter(|clause| clause.len() == 1).flatten();
        for &literal in units.chain(cube) {
            assignment.assume(literal)?;
        }
        loop {
            let candidates = assignment.candidates();
            let mut scores = Vec::new();
            for &input in &candidates {
                match [input, -input].map(|literal| assignment.look_ahead(literal)) {
                    [Some(yes), Some(no)] => scores.push((u128::from(yes + 1) * u128::from(no + 1), input)),
                    [Some(_), None] => drop(assignment.assume(input)?),
                    [None, _] => drop(assignment.assume(-input)?),
                }
            }
            let best = scores.into_iter().filter(|&(_, input)| assignment.is_open(input)).max();
            if best.is_some() || candidates.is_empty() {
                let open_inputs = (1..=self.inputs).filter(|&input| assignment.is_open(input)).count();
                return best.map(|(_, input)| Split { input, open_inputs });
            }
        }
    }

    /// Cuts the cubes with the most open inputs, until there are so many in all.
    pub fn refine(&self, cubes: Vec<Cube>, wanted: usize, budget: &Budget) -> Result<Vec<Cube>, Halt> {
        if cubes.len() >= wanted {
            return Ok(cubes);
        }
        let measured = |cube: Cube| (self.split(&cube).map(|split| (split.open_inputs, split.input)), cube);
        let mut heap = BinaryHeap::from_iter(cubes.into_iter().map(measured));
        while heap.len() < wanted
            && let Some((Some((_, input)), cube)) = heap.peek().cloned()
        {
            budget.poll()?;
            heap.pop();
            heap.extend([input, -input].map(|literal| measured([&cube[..], &[literal]].concat())));
        }
        Ok(heap.into_sorted_vec().into_iter().rev().map(|(_, cube)| cube).collect())
    }
}
