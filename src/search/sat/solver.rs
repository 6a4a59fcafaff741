//! CaDiCaL, under a budget. It is limited by conflicts and never by time, so what it finds is the same on every run.

use std::cell::RefCell;
use std::rc::Rc;

use cadical_sys::{CaDiCal, Status, Terminator};
use kernel::budget::{Budget, Halt};
use kernel::check::encoding::circuit::Literal;
use kernel::check::encoding::clauses::Cnf;

use super::trace::{Trace, Tracer};

/// The value of each input.
pub type Model = Vec<bool>;

pub fn holds(model: &Model, literal: Literal) -> bool {
    model[literal.unsigned_abs() as usize - 1] == (literal > 0)
}

pub enum Answer {
    Model(Model),
    NoModel,
    Unknown,
}

/// What the solver is tuned for.
pub enum Aim {
    /// With this seed.
    Model(i32),
    Refutation(Rc<RefCell<Trace>>),
}

pub struct Solver {
    cadical: CaDiCal,
    inputs: Literal,
    budget: Budget,
    halt: Rc<RefCell<Option<Halt>>>,
}

struct Watch {
    budget: Budget,
    halt: Rc<RefCell<Option<Halt>>>,
}

impl Terminator for Watch {
    fn terminated(&mut self) -> bool {
        let halt = &mut *self.halt.borrow_mut();
        *halt = halt.take().or_else(|| self.budget.poll().err());
        halt.is_some()
    }
}

impl Solver {
    pub fn new(formula: &Cnf, inputs: usize, aim: Aim, budget: &Budget) -> Result<Self, Halt> {
        let mut cadical = CaDiCal::new();
        match aim {
            Aim::Model(seed) => {
                cadical.configure("sat");
                cadical.set("seed", seed);
            }
            Aim::Refutation(trace) => {
                cadical.configure("unsat");
                // Trying obvious assignments first would be paid for in every cube.
                cadical.set("lucky", 0);
                cadical.connect_proof_tracer1(Tracer(trace), true, false);
            }
        }
        let halt = Rc::default();
        cadical.connect_terminator(Watch {
            budget: budget.clone(),
            halt: Rc::clone(&halt),
        });
        budget.reserve(256 * formula.variables as u64 + 64 * formula.clauses.len() as u64)?;
        cadical.declare_more_variables(formula.variables);
        for clauses in formula.clauses.chunks(4096) {
            budget.poll()?;
            clauses
                .iter()
                .flat_map(|clause| clause.iter().chain(&[0]))
                .for_each(|&literal| cadical.add(literal));
        }
        Ok(Self {
            cadical,
            inputs: inputs as Literal,
            budget: budget.clone(),
            halt,
        })
    }

    pub fn conflicts(&self) -> u64 {
        self.cadical.get_statistic_value("conflicts") as u64
    }

    /// It would spoil a trace.
    pub fn fix(&mut self, literal: Literal) {
        self.cadical.clause1(literal);
    }

    pub fn solve(&mut self, assumed: &[Literal], conflicts: u64) -> Result<Answer, Halt> {
        self.budget.poll()?;
        assumed.iter().for_each(|&literal| self.cadical.assume(literal));
        self.cadical
            .limit("conflicts", conflicts.try_into().unwrap_or(i32::MAX));
        let status = self.cadical.solve();
        // A call that was interrupted may have gone another way, so its answer is not used.
        if let Some(halt) = self.halt.take() {
            return Err(halt);
        }
        Ok(match status {
            Status::SATISFIABLE => Answer::Model((1..=self.inputs).map(|input| self.cadical.val(input) > 0).collect()),
            Status::UNSATISFIABLE => {
                self.cadical.conclude();
                Answer::NoModel
            }
            Status::UNKNOWN => Answer::Unknown,
        })
    }
}
