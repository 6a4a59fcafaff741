//! From a circuit to clauses (Tseitin, 1968; Plaisted and Greenbaum, 1986).
//!
//! A gate's variable only implies the gate, and its negation the gate's negation. So the inputs of every model make the
//! circuit true; and inputs that make it true become a model when each variable is given the value of its gate.

use foldhash::{HashMap, HashSet};

use super::circuit::{Circuit, FALSE, Gate, Literal, TRUE, require_room};
use crate::budget::{Halt, Meter};

/// A formula in conjunctive normal form.
#[derive(Clone, Debug, Default)]
pub struct Cnf {
    /// The circuit's inputs are the first of them.
    pub variables: Literal,
    pub clauses: Vec<Vec<Literal>>,
    size: usize,
}

impl Cnf {
    pub fn new(circuit: &Circuit, root: Literal, meter: &Meter) -> Result<Self, Halt> {
        let mut writer = Writer {
            circuit,
            meter,
            formula: Self {
                variables: circuit.names.len() as Literal,
                ..Self::default()
            },
            variables: HashMap::default(),
            met: HashSet::default(),
            unwritten: Vec::new(),
            prefixes: Vec::new(),
            numbers: HashMap::default(),
            reaches: HashMap::default(),
        };
        writer.assert(root)?;
        while let Some((variable, literal)) = writer.unwritten.pop() {
            writer.imply(variable, literal)?;
        }
        Ok(writer.formula)
    }

    pub fn fresh_variable(&mut self) -> Literal {
        self.variables += 1;
        self.variables
    }

    /// Leaves out false constants, and a clause that is always true.
    pub fn add(&mut self, mut clause: Vec<Literal>) -> Result<(), Halt> {
        clause.retain(|&literal| literal != FALSE);
        clause.sort_unstable();
        clause.dedup();
        if !clause
            .iter()
            .any(|&literal| literal == TRUE || clause.binary_search(&-literal).is_ok())
        {
            self.size += clause.len();
            self.clauses.push(clause);
        }
        require_room(self.size)
    }
}

/// The first terms of a sum. Sums that begin alike share these, and so share what is known of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Prefix {
    /// The number of the prefix without its last term. That of the empty one is 0.
    shorter: usize,
    last: Literal,
    weight: i128,
    /// Of all its weights.
    total: i128,
}

struct Writer<'c> {
    circuit: &'c Circuit,
    meter: &'c Meter,
    formula: Cnf,
    /// By gate.
    variables: HashMap<Literal, Literal>,
    /// The circuit's literals that some clause stands on.
    met: HashSet<Literal>,
    /// Those of them that are not yet implied, each after its literal in the formula.
    unwritten: Vec<(Literal, Literal)>,
    /// From number 1.
    prefixes: Vec<Prefix>,
    numbers: HashMap<Prefix, usize>,
    /// For a prefix and a bound, the variable which implies that the true terms reach the bound.
    reaches: HashMap<(usize, i128), Literal>,
}

impl Writer<'_> {
    /// The formula's literal for one of the circuit's.
    fn literal(&mut self, literal: Literal) -> Literal {
        if literal.abs() == TRUE || *self.circuit.gate(literal) == Gate::Input {
            return literal;
        }
        let variable = self.variables.entry(literal.abs());
        let own = literal.signum() * *variable.or_insert_with(|| self.formula.fresh_variable());
        if self.met.insert(literal) {
            self.unwritten.push((own, literal));
        }
        own
    }

    /// One clause for "if `premise`, then `literal`". A disjunction is written out.
    fn clause(&mut self, premise: Literal, literal: Literal) -> Result<(), Halt> {
        let mut clause = vec![-premise];
        match (literal.abs() != TRUE).then(|| self.circuit.gate(literal)) {
            Some(Gate::All(inputs)) if literal < 0 => clause.extend(inputs.iter().map(|input| self.literal(-input))),
            _ => clause.push(self.literal(literal)),
        }
        self.meter.tick(4 * clause.len() as u64)?;
        self.formula.add(clause)
    }

    /// The conjuncts of the root need no variables.
    fn assert(&mut self, root: Literal) -> Result<(), Halt> {
        let mut conjuncts = vec![root];
        let mut asserted = HashSet::default();
        while let Some(literal) = conjuncts.pop() {
            match (literal.abs() != TRUE).then(|| self.circuit.gate(literal)) {
                _ if !asserted.insert(literal) => {}
                Some(Gate::All(inputs)) if literal > 0 => conjuncts.extend(inputs),
                _ => self.clause(TRUE, literal)?,
            }
        }
        Ok(())
    }

    fn imply(&mut self, premise: Literal, literal: Literal) -> Result<(), Halt> {
        match self.circuit.gate(literal) {
            Gate::All(inputs) if literal > 0 => inputs.iter().try_for_each(|&input| self.clause(premise, input)),
            Gate::All(_) | Gate::Input => self.clause(premise, literal),
            Gate::AtLeast(least, terms) if literal > 0 => self.imply_sum(premise, *least, terms.clone()),
            // The true terms fall short just if the false ones have more than the rest of the weight.
            Gate::AtLeast(least, terms) => {
                let total: i128 = terms.iter().map(|term| term.1).sum();
                let negated = terms.iter().map(|&(literal, weight)| (-literal, weight));
                self.imply_sum(premise, total - least + 1, negated.collect())
            }
        }
    }

    fn imply_sum(&mut self, premise: Literal, least: i128, mut terms: Vec<(Literal, i128)>) -> Result<(), Halt> {
        self.meter.tick(4 * terms.len() as u64)?;
        terms.sort_unstable_by_key(|&(literal, weight)| (literal.abs(), literal, weight));
        let (mut shorter, mut total) = (0, 0);
        for (last, weight) in terms {
            total += weight;
            let prefix = Prefix {
                shorter,
                last,
                weight,
                total,
            };
            shorter = *self.numbers.entry(prefix).or_insert_with(|| {
                self.prefixes.push(prefix);
                self.prefixes.len()
            });
        }
        let mut unwritten = Vec::new();
        let whole = self.reaching(shorter, least, &mut unwritten);
        self.formula.add(vec![-premise, whole])?;

        // If a prefix reaches a bound, the shorter one reaches it less the last weight, and all of it unless the last is true.
        while let Some((
            variable,
            Prefix {
                shorter, last, weight, ..
            },
            least,
        )) = unwritten.pop()
        {
            self.meter.tick(30)?;
            if self.reaches.len().is_multiple_of(1 << 16) {
                self.meter.budget().reserve(128 * self.reaches.len() as u64)?;
            }
            let [with_last, without] =
                [least - weight, least].map(|least| self.reaching(shorter, least, &mut unwritten));
            let last = self.literal(last);
            self.formula.add(vec![-variable, with_last])?;
            self.formula.add(vec![-variable, last, without])?;
        }
        Ok(())
    }

    /// A literal which implies that the prefix with this number reaches a bound.
    fn reaching(&mut self, number: usize, least: i128, unwritten: &mut Vec<(Literal, Prefix, i128)>) -> Literal {
        match number.checked_sub(1).map(|place| self.prefixes[place]) {
            _ if least <= 0 => TRUE,
            Some(prefix) if least <= prefix.total => *self.reaches.entry((number, least)).or_insert_with(|| {
                let variable = self.formula.fresh_variable();
                unwritten.push((variable, prefix, least));
                variable
            }),
            _ => FALSE,
        }
    }
}
