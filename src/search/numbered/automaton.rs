//! A formula as an automaton, which is built as far as the states of a graph lead it.
//!
//! A *duty* is a set of formulas that must hold from some state on. In a state, each splits into what holds now and what is
//! owed from the next state on (Gerth, Peled, Vardi and Wolper, 1995). An `until` may be put off, but not for ever, so each
//! way of going on says which it has put off (Couvreur, 1999).

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use kernel::budget::{Halt, Meter};
use kernel::eval::formula::Formula;

/// A formula with its negations on its atoms. Its parts are given by their numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Atom(usize, bool),
    All(Vec<usize>),
    Any(Vec<usize>),
    Until(usize, usize),
    /// The second holds up to and including a state where the first does, or for ever.
    Release(usize, usize),
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    /// A bit for each `until`.
    put_off: u32,
    owed: BTreeSet<usize>,
}

/// The number of a duty, and the `until`s that are put off on the way to it.
pub type Onward = Rc<[(u32, u32)]>;

pub struct Automaton<'t> {
    /// By atom, and then by state.
    truths: &'t [Vec<bool>],
    terms: Vec<Term>,
    /// The whole formula is duty 0.
    duties: Vec<BTreeSet<usize>>,
    numbers: HashMap<BTreeSet<usize>, u32>,
    /// States in which the same atoms hold have the same letter.
    letters: Vec<u32>,
    known: HashMap<(u32, u32), Onward>,
}

impl<'t> Automaton<'t> {
    pub fn new(formula: &Formula, truths: &'t [Vec<bool>], states: u32) -> Result<Self, Halt> {
        let mut automaton = Self {
            truths,
            terms: Vec::new(),
            duties: Vec::new(),
            numbers: HashMap::default(),
            letters: vec![0; states as usize],
            known: HashMap::default(),
        };
        let whole = automaton.term(formula, true);
        automaton.duty([whole].into());
        if automaton.untils_before(automaton.terms.len()) > u32::BITS as usize {
            return Err(Halt::TooLarge(
                "a formula about a run may wait for at most 32 things at once, such as an `eventually` under a premise's quantifier".into(),
            ));
        }
        let mut count = 1;
        for term in &automaton.terms {
            let Term::Atom(atom, _) = term else { continue };
            let mut finer = vec![None; 2 * std::mem::take(&mut count) as usize];
            for (letter, &truth) in automaton.letters.iter_mut().zip(&truths[*atom]) {
                *letter = *finer[2 * *letter as usize + usize::from(truth)].get_or_insert_with(|| {
                    count += 1u32;
                    count - 1
                });
            }
        }
        Ok(automaton)
    }

    /// The number of the term which says that a formula has this truth.
    fn term(&mut self, formula: &Formula, truth: bool) -> usize {
        let term = match formula {
            Formula::Atom(atom) => Term::Atom(*atom, truth),
            Formula::Not(inner) => return self.term(inner, !truth),
            Formula::All(parts) => {
                (if truth { Term::All } else { Term::Any })(parts.iter().map(|part| self.term(part, truth)).collect())
            }
            Formula::Until(first, second) => {
                (if truth { Term::Until } else { Term::Release })(self.term(first, truth), self.term(second, truth))
            }
        };
        self.terms.iter().position(|known| *known == term).unwrap_or_else(|| {
            self.terms.push(term);
            self.terms.len() - 1
        })
    }

    fn untils_before(&self, term: usize) -> usize {
        self.terms[..term]
            .iter()
            .filter(|term| matches!(term, Term::Until(..)))
            .count()
    }

    fn duty(&mut self, terms: BTreeSet<usize>) -> u32 {
        *self.numbers.entry(terms).or_insert_with_key(|terms| {
            self.duties.push(terms.clone());
            self.duties.len() as u32 - 1
        })
    }

    /// Each way of doing a duty in a state.
    pub fn onward(&mut self, duty: u32, state: u32, meter: &Meter) -> Result<Onward, Halt> {
        let question = (duty, self.letters[state as usize]);
        if let Some(known) = self.known.get(&question) {
            return Ok(known.clone());
        }
        let ways = self.ways_of_all(self.duties[duty as usize].iter(), state as usize, meter)?;
        let onward: Onward = ways.into_iter().map(|way| (self.duty(way.owed), way.put_off)).collect();
        self.known.insert(question, onward.clone());
        Ok(onward)
    }

    fn ways_of_all<'p>(
        &self,
        mut parts: impl Iterator<Item = &'p usize>,
        state: usize,
        meter: &Meter,
    ) -> Result<Vec<Way>, Halt> {
        parts.try_fold(vec![Way::default()], |ways, &part| {
            both(&ways, &self.ways(part, state, meter)?, meter)
        })
    }

    fn ways(&self, term: usize, state: usize, meter: &Meter) -> Result<Vec<Way>, Halt> {
        let ways = |part: &usize| self.ways(*part, state, meter);
        let later = |put_off| {
            vec![Way {
                put_off,
                owed: [term].into(),
            }]
        };
        Ok(match &self.terms[term] {
            Term::Atom(atom, truth) => Vec::from_iter((self.truths[*atom][state] == *truth).then(Way::default)),
            Term::All(parts) => self.ways_of_all(parts.iter(), state, meter)?,
            Term::Any(parts) => parts.iter().map(ways).collect::<Result<Vec<_>, _>>()?.concat(),
            Term::Until(first, second) => [
                ways(second)?,
                both(&ways(first)?, &later(1 << self.untils_before(term)), meter)?,
            ]
            .concat(),
            Term::Release(first, second) => both(&ways(second)?, &[ways(first)?, later(0)].concat(), meter)?,
        })
    }
}

/// The ways of doing one of each, but for any that is no easier than another.
fn both(first: &[Way], second: &[Way], meter: &Meter) -> Result<Vec<Way>, Halt> {
    let mut ways = BTreeSet::new();
    for a in first {
        meter.tick(20 * second.len() as u64)?;
        ways.extend(second.iter().map(|b| Way {
            put_off: a.put_off | b.put_off,
            owed: &a.owed | &b.owed,
        }));
    }
    let mut easiest = Vec::new();
    for way in &ways {
        meter.tick(ways.len() as u64)?;
        let is_easier =
            |other: &Way| other != way && other.put_off & !way.put_off == 0 && other.owed.is_subset(&way.owed);
        easiest.extend((!ways.iter().any(is_easier)).then(|| way.clone()));
    }
    Ok(easiest)
}
