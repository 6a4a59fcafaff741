//! Symmetries, and the clauses that break them (Crawford, Ginsberg, Luks and Roy, 1996).
//!
//! Compare models by their values along one list of literals, as in a dictionary. A symmetry takes each model to a model,
//! so the greatest model is no less than any of its images. Requiring that of all models therefore leaves one, if there was any.
//! Nothing needs a symmetry to be one-to-one.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::circuit::{Circuit, Gate, Literal, TRUE};
use super::clauses::Cnf;
use crate::budget::{Halt, Meter};

/// Some inputs, each with the literal of an input that takes its place. The others stay.
pub type Symmetry = Vec<(Literal, Literal)>;

/// The gates that move, each with its image.
struct Images(HashMap<Literal, Literal>);

impl Images {
    fn of(&self, literal: Literal) -> Literal {
        self.0
            .get(&literal.abs())
            .map_or(literal, |image| literal.signum() * image)
    }
}

impl Circuit {
    pub fn is_input(&self, literal: Literal) -> bool {
        (1..=self.names.len()).contains(&(literal.unsigned_abs() as usize))
    }

    /// The gates on which a literal depends, ascending.
    pub fn beneath(&self, root: Literal) -> Vec<Literal> {
        let mut found = BTreeSet::new();
        let mut todo = vec![root];
        while let Some(literal) = todo.pop() {
            if literal.abs() != TRUE && found.insert(literal.abs()) {
                match self.gate(literal) {
                    Gate::Input => {}
                    Gate::All(inputs) => todo.extend(inputs),
                    Gate::AtLeast(_, terms) => todo.extend(terms.iter().map(|term| term.0)),
                }
            }
        }
        found.into_iter().collect()
    }

    /// Whether the substitution turns each of the gates beneath the root into a gate, and the root into itself.
    pub fn is_kept_by(
        &self,
        symmetry: &Symmetry,
        root: Literal,
        beneath: &[Literal],
        meter: &Meter,
    ) -> Result<bool, Halt> {
        if !symmetry
            .iter()
            .all(|&(input, image)| input > 0 && self.is_input(input) && self.is_input(image))
        {
            return Ok(false);
        }
        let mut images = Images(symmetry.iter().copied().collect());
        for &number in beneath {
            let image = match self.gate(number) {
                Gate::Input => continue,
                Gate::All(inputs) => {
                    meter.tick(4 + inputs.len() as u64)?;
                    let mut inputs = Vec::from_iter(inputs.iter().map(|&input| images.of(input)));
                    inputs.sort_unstable();
                    Gate::All(inputs)
                }
                Gate::AtLeast(least, terms) => {
                    meter.tick(4 + terms.len() as u64)?;
                    let mut terms = Vec::from_iter(terms.iter().map(|&(input, weight)| (images.of(input), weight)));
                    terms.sort_unstable();
                    Gate::AtLeast(*least, terms)
                }
            };
            let Some(image) = self.find(&image) else {
                return Ok(false);
            };
            images.0.insert(number, image);
        }
        Ok(images.of(root) == root)
    }
}

impl Cnf {
    /// Requires the values along `order`, which are of inputs, to be no less than those of their images. True is the greater.
    pub fn break_symmetry(&mut self, symmetry: &Symmetry, order: &[Literal]) -> Result<(), Halt> {
        let images = Images(symmetry.iter().copied().collect());
        let mut equal_so_far = TRUE;
        for &literal in order {
            let image = images.of(literal);
            if image != literal {
                let still_equal = self.fresh_variable();
                self.add(vec![-equal_so_far, literal, -image])?;
                self.add(vec![-equal_so_far, literal, still_equal])?;
                self.add(vec![-equal_so_far, -image, still_equal])?;
                equal_so_far = still_equal;
            }
        }
        Ok(())
    }
}
