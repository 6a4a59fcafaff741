//! Refutations in binary LRAT (Cruz-Filipe, Heule, Hunt, Kaufmann and Schneider-Kamp, 2017), by unit propagation alone.
//!
//! Each lemma follows from the clauses before it: if its literals are false, its hints force one literal after another, until
//! one of them is false. So the empty lemma shows that the formula has no model.

use std::io::{self, BufRead, Bytes};

use foldhash::HashMap;

use super::encoding::circuit::Literal;
use super::encoding::clauses::Cnf;
use crate::budget::Meter;
use crate::evidence::{Fault, require};

const MAX_LIST: usize = 1 << 26;

/// The formula's clauses are numbered from 1, and the lemmas ascend from there.
pub enum Step {
    Lemma {
        number: i64,
        literals: Vec<i64>,
        hints: Vec<i64>,
    },
    Deletion(Vec<i64>),
}

pub struct Steps<R>(Bytes<R>);

impl<R: BufRead> Steps<R> {
    pub fn new(proof: R) -> Self {
        Self(proof.bytes())
    }

    /// Twice its size, and 1 more if it is negative, in groups of seven bits from the lowest. All but the last have the eighth set.
    fn number(&mut self) -> io::Result<i64> {
        let mut code = 0;
        for shift in (0..63).step_by(7) {
            let byte = self
                .0
                .next()
                .ok_or_else(|| io::Error::other("it ends within a step"))??;
            code |= i64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(if code % 2 == 0 { code / 2 } else { -(code / 2) });
            }
        }
        Err(io::Error::other("a number is too long"))
    }

    fn list(&mut self) -> io::Result<Vec<i64>> {
        let mut list = Vec::with_capacity(32);
        while list.len() < MAX_LIST {
            match self.number()? {
                0 => return Ok(list),
                number => list.push(number),
            }
        }
        Err(io::Error::other("a step is too long"))
    }

    pub fn step(&mut self) -> io::Result<Option<Step>> {
        Ok(match self.0.next().transpose()? {
            None => None,
            Some(b'a') => Some(Step::Lemma {
                number: self.number()?,
                literals: self.list()?,
                hints: self.list()?,
            }),
            Some(b'd') => Some(Step::Deletion(self.list()?)),
            Some(_) => return Err(io::Error::other("a step begins with neither `a` nor `d`")),
        })
    }
}

struct Prover {
    clauses: HashMap<i64, Vec<Literal>>,
    variables: Literal,
    /// For each literal, the last lemma under which it was false.
    false_under: Vec<i64>,
}

impl Prover {
    fn place(&self, literal: Literal) -> usize {
        (self.variables + literal) as usize
    }

    fn derive(&mut self, lemma: i64, literals: &[i64], hints: &[i64]) -> Result<(), Fault> {
        let is_known = |literal: &i64| literal.abs() <= self.variables.into();
        require!(
            literals.iter().all(is_known),
            "lemma {lemma} has a variable that the formula lacks"
        );
        let literals = Vec::from_iter(literals.iter().map(|&literal| literal as Literal));
        for &literal in &literals {
            let place = self.place(literal);
            self.false_under[place] = lemma;
        }
        for hint in hints {
            let Some(clause) = self.clauses.get(hint) else {
                return Err(Fault::Rejected(format!(
                    "lemma {lemma} cites {hint}, which is no clause"
                )));
            };
            let mut open = clause
                .iter()
                .filter(|&&literal| self.false_under[self.place(literal)] != lemma);
            let Some(&forced) = open.next() else {
                self.clauses.insert(lemma, literals);
                return Ok(());
            };
            require!(
                open.all(|&literal| literal == forced),
                "lemma {lemma} cites {hint}, which forces nothing"
            );
            let place = self.place(-forced);
            self.false_under[place] = lemma;
        }
        Err(Fault::Rejected(format!(
            "the hints of lemma {lemma} reach no false clause"
        )))
    }
}

/// It holds only the clauses that have not been deleted.
pub fn check(formula: Cnf, proof: impl BufRead, meter: &Meter) -> Result<(), Fault> {
    let mut last = formula.clauses.len() as i64;
    let mut prover = Prover {
        variables: formula.variables,
        false_under: vec![0; 2 * formula.variables as usize + 1],
        clauses: (1..).zip(formula.clauses).collect(),
    };
    let mut steps = Steps::new(proof);
    loop {
        match steps
            .step()
            .map_err(|cause| Fault::of_reading("the refutation cannot be read", cause))?
        {
            None => return Err(Fault::Rejected("the refutation does not reach the empty clause".into())),
            Some(Step::Deletion(numbers)) => {
                meter.tick(1 + numbers.len() as u64)?;
                numbers.iter().for_each(|number| drop(prover.clauses.remove(number)));
            }
            Some(Step::Lemma {
                number,
                literals,
                hints,
            }) => {
                meter.tick(8 + 2 * (literals.len() + hints.len()) as u64)?;
                require!(number > last, "lemma {number} is out of order");
                prover.derive(number, &literals, &hints)?;
                if literals.is_empty() {
                    return Ok(());
                }
                last = number;
            }
        }
    }
}
