//! Encoding a loop for one goal, and deciding that formula within the conflicts that are left.

use kernel::budget::{Budget, Halt};
use kernel::check::encoding::circuit::{FALSE, Gate, Literal, TRUE};
use kernel::check::encoding::clauses::Cnf;
use kernel::check::encoding::{Encoding, Goal, encode};
use kernel::eval::{Evaluator, Sweep};
use kernel::evidence::Fault;
use kernel::evidence::cases::Refutation;
use kernel::library::domains::lists::Perms;
use kernel::value::{Failure, Source};

use super::climbing::climb;
use super::rounds::{Conflicts, Decision, Problem};
use super::solver::{Model, holds};
use super::symmetries;
use crate::job::Driver;

/// For encoding one loop: at least, at most, and for each conflict that the solver may have.
const LEAST_STEPS: u64 = 20_000_000;
const MOST_STEPS: u64 = 600_000_000;
const STEPS_PER_CONFLICT: u64 = 1000;

/// With fewer, a formula is not worth loading.
const FEWEST_CONFLICTS: u64 = 2000;

/// Why the solver has no finding.
pub enum Unsettled {
    /// With the place and the cause.
    NotEncoded(String),
    OutOfConflicts,
    Halt(Halt),
}

impl From<Halt> for Unsettled {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Steps => Self::NotEncoded("it takes too long to encode".into()),
            Halt::TooLarge(cause) => Self::NotEncoded(cause),
            halt => Self::Halt(halt),
        }
    }
}

impl From<Failure> for Unsettled {
    fn from(failure: Failure) -> Self {
        failure
            .into_outcome()
            .map_or_else(|error| Self::NotEncoded(error.one_line()), Self::from)
    }
}

pub fn contradiction(fault: Fault) -> Halt {
    match fault {
        Fault::Halted(halt) => halt,
        Fault::Rejected(rule) => Halt::Io(format!(
            "the evaluator disagrees with the solver, which is a bug: {rule}"
        )),
    }
}

/// A formula that the solver has been given, for a referee's own tools.
pub struct Exported {
    /// What a model would be.
    pub seeks: &'static str,
    /// What each input says.
    pub names: Vec<String>,
    pub formula: Cnf,
    pub decision: Decision,
}

pub struct Settler<'s> {
    pub driver: &'s Driver,
    pub sweep: &'s Sweep<'s>,
    pub conflicts: Conflicts,
    /// The formula that it was deciding when it halted.
    pub unfinished: Option<Exported>,
}

/// A loop's clauses for one goal.
pub struct Encoded {
    pub encoding: Encoding,
    pub formula: Cnf,
    /// One that a local search has found on the circuit. The clauses are then only for a referee.
    model: Option<Model>,
    seeks: &'static str,
}

pub enum Found {
    Model(Model),
    Refutation(Refutation),
}

/// In conflicts of a small formula.
pub fn cost_of_a_conflict(formula: &Cnf) -> u64 {
    1 + formula.clauses.len() as u64 / 16_000
}

impl Settler<'_> {
    /// Where the loop could be enumerated instead, a large formula is not worth making.
    fn clauses(&self, encoding: &Encoding, root: Literal, budget: &Budget) -> Result<Cnf, Halt> {
        let steps = LEAST_STEPS / 4 + self.conflicts.left.min(MOST_STEPS) * 4;
        Cnf::new(&encoding.circuit, root, &budget.with_steps(steps).meter())
    }

    pub fn circuit(&self, evaluator: &Evaluator, goal: &Goal) -> Result<Encoding, Unsettled> {
        let steps = self
            .conflicts
            .left
            .saturating_mul(STEPS_PER_CONFLICT)
            .clamp(LEAST_STEPS, MOST_STEPS);
        Ok(encode(
            evaluator,
            self.sweep,
            goal,
            &evaluator.meter.budget().with_steps(steps),
        )?)
    }

    pub fn encode(&self, evaluator: &Evaluator, goal: &Goal) -> Result<Encoded, Unsettled> {
        let encoding = self.circuit(evaluator, goal)?;
        let budget = evaluator.meter.budget();
        let is_over_perms =
            matches!(self.sweep.collection.source(), Some(Source::Class(class)) if class.downcast::<Perms>().is_some());
        let model = if is_over_perms {
            climb(&encoding, self.conflicts.left, budget)?
        } else {
            None
        };
        Ok(Encoded {
            formula: match model {
                Some(_) => Cnf::new(&encoding.circuit, encoding.root, &budget.meter())?,
                None => self.clauses(&encoding, encoding.root, budget)?,
            },
            model,
            encoding,
            seeks: match goal {
                Goal::Ends => "a case that ends the loop",
                Goal::Betters(_) => "a case that is better than the answer",
                Goal::Asserts => "a case that asserts anything",
            },
        })
    }

    pub fn decide(&mut self, encoded: &Encoded, budget: &Budget) -> Result<(Found, Exported), Unsettled> {
        if let Some(model) = encoded.model.clone() {
            let names = encoded.encoding.circuit.names.clone();
            let exported = Exported {
                seeks: encoded.seeks,
                names,
                formula: encoded.formula.clone(),
                decision: Decision::Model(model.clone()),
            };
            return Ok((Found::Model(model), exported));
        }
        self.decide_root(
            &encoded.encoding,
            (encoded.encoding.root, &encoded.formula),
            encoded.seeks,
            budget,
        )
    }

    fn decide_root(
        &mut self,
        encoding: &Encoding,
        (root, plain): (Literal, &Cnf),
        seeks: &'static str,
        budget: &Budget,
    ) -> Result<(Found, Exported), Unsettled> {
        let (order, symmetries) = symmetries::find(encoding, root, plain, &budget.meter())?;
        let mut formula = plain.clone();
        symmetries
            .iter()
            .try_for_each(|symmetry| formula.break_symmetry(symmetry, &order))?;
        let names = encoding.circuit.names.clone();
        let problem = Problem {
            inputs: names.len(),
            plain,
            broken: &formula,
        };
        let cost = cost_of_a_conflict(plain);
        let mut own = Conflicts {
            left: self.conflicts.left / cost,
            spent: 0,
        };
        if own.left < FEWEST_CONFLICTS {
            return Err(Unsettled::OutOfConflicts);
        }
        let decision = problem.decide(self.driver, &mut own, budget);
        self.conflicts = Conflicts {
            left: self.conflicts.left.saturating_sub(own.spent * cost),
            spent: self.conflicts.spent + own.spent,
        };
        let mut exported = Exported {
            seeks,
            names,
            formula,
            decision: Decision::Unknown,
        };
        exported.decision = match decision {
            Ok(decision) => decision,
            Err(halt) => {
                self.unfinished = Some(exported);
                return Err(halt.into());
            }
        };
        let found = match &exported.decision {
            Decision::Unknown => return Err(Unsettled::OutOfConflicts),
            Decision::Model(model) => Found::Model(model.clone()),
            Decision::Refuted(proof) => Found::Refutation(Refutation {
                order,
                symmetries,
                proof: proof.digest.clone(),
            }),
        };
        Ok((found, exported))
    }

    /// `None` if it is plain that no case fails.
    pub fn refute_failure(
        &mut self,
        encoding: &Encoding,
        budget: &Budget,
    ) -> Result<Option<(Refutation, Exported)>, Unsettled> {
        if encoding.fails == FALSE {
            return Ok(None);
        }
        let formula = self.clauses(encoding, encoding.fails, budget)?;
        match self.decide_root(encoding, (encoding.fails, &formula), "a case that might fail", budget)? {
            (Found::Refutation(refutation), formula) => Ok(Some((refutation, formula))),
            (Found::Model(model), _) => {
                let values = values_of_gates(encoding, model);
                let failure = encoding
                    .failures
                    .iter()
                    .find(|(condition, _)| *condition == TRUE || holds(&values, *condition));
                let cause = failure.map(|(_, diagnostic)| diagnostic.one_line()).unwrap_or_default();
                Err(Unsettled::NotEncoded(format!("some case might fail: {cause}")))
            }
        }
    }
}

/// Extends the values of the inputs to all the gates on which a failure depends.
fn values_of_gates(encoding: &Encoding, mut values: Model) -> Model {
    let last = encoding
        .failures
        .iter()
        .map(|(condition, _)| condition.abs())
        .filter(|&gate| gate != TRUE)
        .max();
    for gate in values.len() as Literal + 1..=last.unwrap_or(0) {
        values.push(match encoding.circuit.gate(gate) {
            Gate::Input => unreachable!("the inputs come first"),
            Gate::All(inputs) => inputs.iter().all(|&input| holds(&values, input)),
            Gate::AtLeast(least, terms) => {
                terms
                    .iter()
                    .filter(|term| holds(&values, term.0))
                    .map(|term| term.1)
                    .sum::<i128>()
                    >= *least
            }
        });
    }
    values
}
