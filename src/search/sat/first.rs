//! From a model to members: the first in the language's order that have a model, if that is not far harder to find.

use kernel::budget::{Budget, Halt};
use kernel::check::encoding::Encoding;
use kernel::check::encoding::circuit::{Literal, TRUE};
use kernel::check::encoding::clauses::Cnf;
use kernel::check::encoding::terms::{Shape, Term};
use kernel::value::Value;

use super::solver::{Aim, Answer, Model, Solver, holds};

/// It is for the members of an encoding, whose literals are of inputs.
fn value(term: &Term, model: &Model) -> Value {
    let is_true = |literal: Literal| literal == TRUE || holds(model, literal);
    match term {
        Term::Known(value) => value.clone(),
        Term::Choice(options) => options
            .iter()
            .find(|option| is_true(option.1))
            .unwrap_or(&options[0])
            .0
            .clone(),
        Term::Whole(shape, parts) => {
            let items = parts
                .iter()
                .filter(|part| is_true(part.0))
                .map(|part| value(&part.1, model));
            if let Shape::Set(_) = shape {
                Value::set(items)
            } else {
                Value::list(items)
            }
        }
        Term::Sum(_) => unreachable!("a member has no sum in it"),
    }
}

pub fn members(encoding: &Encoding, model: &Model) -> Vec<Value> {
    encoding.members.iter().map(|member| value(member, model)).collect()
}

/// The model has all the literals that are fixed.
struct Descent {
    solver: Solver,
    model: Model,
    most_conflicts: u64,
}

/// `None` is that the conflicts have run out.
type Step<T> = Result<T, Option<Halt>>;

impl Descent {
    /// Fixes the literals if some model has them.
    fn settle_on(&mut self, literals: &[Literal]) -> Step<bool> {
        if !literals.iter().all(|&literal| holds(&self.model, literal)) {
            let left = self.most_conflicts.checked_sub(self.solver.conflicts()).ok_or(None)?;
            match self.solver.solve(literals, left)? {
                Answer::Model(model) => self.model = model,
                Answer::NoModel => return Ok(false),
                Answer::Unknown => return Err(None),
            }
        }
        literals.iter().for_each(|&literal| self.solver.fix(literal));
        Ok(true)
    }

    fn least(&mut self, term: &Term) -> Step<()> {
        match term {
            Term::Choice(options) => {
                for (_, literal) in options.iter() {
                    if self.settle_on(&[*literal])? {
                        break;
                    }
                }
            }
            // A set that ends here comes before one that goes on, and that is earlier the sooner it goes on.
            Term::Whole(Shape::Set(size), parts) => {
                let mut may_end = size.is_none();
                for (place, (literal, _)) in parts.iter().enumerate() {
                    if may_end && self.settle_on(&Vec::from_iter(parts[place..].iter().map(|part| -part.0)))? {
                        break;
                    }
                    let is_in = self.settle_on(&[*literal])?;
                    may_end = is_in && size.is_none();
                    if !is_in {
                        self.solver.fix(-literal);
                    }
                }
            }
            Term::Whole(_, parts) => parts.iter().try_for_each(|part| self.least(&part.1))?,
            Term::Known(_) | Term::Sum(_) => {}
        }
        Ok(())
    }
}

/// The least members found, and whether they are the first.
pub fn least(
    encoding: &Encoding,
    formula: &Cnf,
    model: Model,
    most_conflicts: u64,
    budget: &Budget,
) -> Result<(Vec<Value>, bool), Halt> {
    let mut descent = Descent {
        solver: Solver::new(formula, model.len(), Aim::Model(0), budget)?,
        model,
        most_conflicts,
    };
    match encoding.members.iter().try_for_each(|member| descent.least(member)) {
        Err(Some(halt)) => Err(halt),
        outcome => Ok((members(encoding, &descent.model), outcome.is_ok())),
    }
}
