//! From a loop to the searches that do its work.

use foldhash::HashMap;
use kernel::eval::{Context, Evaluator, Sweep};
use kernel::source::Span;
use kernel::tree::{Binding, Calling, Connective, Expr, Fold, Op, Reducer};
use kernel::value::Type;

use super::circuit::Circuit;
use super::constants::Constants;
use super::gate::{Gate, Node};
use super::product::Product;
use super::relax::{Side, is_worth_relaxing};
use super::sets::Packing;
use super::terms::{Member, Term, Terms};
use super::tree::Tree;
use super::unroll::Unroller;

/// The most that one member adds to a sum, so that a word holds what is gathered between two polls.
const MAX_TERM: u64 = 1 << 40;
/// The most values in a tally.
const MAX_TALLY: u64 = 1 << 16;

/// A walk through the members that meet a condition.
#[derive(Clone)]
pub struct Search {
    pub gather: Gather,
    /// By ascending length.
    pub exits: Vec<Exit>,
}

/// What a search does with the members that have so many choices.
#[derive(Clone, Copy)]
pub struct Exit {
    pub length: usize,
    pub condition: Node,
    pub cases: Node,
    pub value: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gather {
    /// The search pauses at each member.
    Members,
    Cases,
    Sum,
    /// It pauses at each value that is greater than all before it.
    Max,
    /// Each value is a key, which is less than this.
    Tally(u64),
    /// Each value is a key, and they are too many to count in an array. It pauses when it has a batch of them.
    Keys,
}

pub enum Goal {
    /// The search does all of the loop's work. For `min` it finds the greatest of the negatives.
    Total {
        search: Search,
        packing: Option<Packing>,
        counting: Counting<Search>,
    },
    /// The search finds the members whose cases must be run. At all others nothing happens.
    Sieve {
        finder: Search,
        /// Whether the first member found is sure to end the loop.
        is_decisive: bool,
        counting: Counting<Search>,
        /// Finds a member at which the claim's premise is true.
        premise: Option<Search>,
    },
}

/// How a search that passes over some cases comes by the number of cases.
pub enum Counting<S> {
    /// It passes over none, or their number is of no interest.
    AsRun,
    By(S),
}

pub struct Unrolling {
    pub circuit: Circuit,
    /// `None` if nothing could be unrolled.
    pub goal: Option<Goal>,
    /// It finds every member that has a case, and perhaps others.
    pub filter: Option<Search>,
    /// The first part that could not.
    pub obstacle: Option<Span>,
    pub pruning: Vec<Span>,
    pub fuel_left: usize,
}

/// There is a tree for each factor of the space.
pub fn unroll(evaluator: &Evaluator, sweep: &Sweep, trees: &[Tree], space: Product, fuel: usize) -> Unrolling {
    let program = evaluator.context.program;
    let context = Context::new(program);
    let constants = Constants::new(&context, evaluator.meter.budget());
    let mut unroller = Unroller {
        program,
        terms: Terms {
            circuit: space.circuit(),
            constants,
            fuel,
            space,
            sizes: HashMap::default(),
            sortings: Vec::new(),
        },
        frame: evaluator.frame().iter().cloned().map(Term::Known).collect(),
        reached: Vec::new(),
        premises: Vec::new(),
        depth: 0,
        obstacle: None,
        pruning: Vec::new(),
        is_in_library: false,
    };
    let lengths = space.least_choices()..=space.choices();
    let read = |length: usize| {
        let before = unroller.terms.fuel;
        let reading = unroller.read(sweep, trees, length)?;
        // No longer member will take less.
        let foreseen = (before - unroller.terms.fuel) * (space.choices() - length);
        (foreseen <= unroller.terms.fuel).then_some(reading)
    };
    let readings: Option<Vec<Reading>> = lengths.map(read).collect();
    let filter = readings
        .as_deref()
        .map(|readings| search(Gather::Members, readings, |reading| reading.filter.truth));
    let goal = readings.map(|readings| unroller.goal(sweep, &readings));
    let Terms { circuit, fuel, .. } = unroller.terms;
    Unrolling {
        goal: goal.filter(|_| !circuit.has_overflowed),
        filter,
        circuit,
        obstacle: unroller.obstacle,
        pruning: unroller.pruning,
        fuel_left: fuel,
    }
}

/// What is needed for a condition to have some truth, or to fail.
#[derive(Clone, Copy)]
struct Needed {
    truth: Node,
    /// It is also enough for the condition to have that truth, and the condition never fails.
    is_exact: bool,
}

/// What a loop does with the members that have so many choices.
struct Reading {
    length: usize,
    /// For a member to have any case.
    filter: Needed,
    /// For one that has to end the loop.
    ending: Needed,
    /// The number of its cases, if the filter is exact.
    cases: Node,
    /// Their values, if those could be unrolled and the loop gathers them.
    bodies: Option<Vec<Member>>,
    premise: Node,
}

impl Unroller<'_> {
    fn read(&mut self, sweep: &Sweep, trees: &[Tree], length: usize) -> Option<Reading> {
        let Sweep { fold, binder, .. } = *sweep;
        let space = self.terms.space;
        let choices = space.prefix(&mut self.terms.circuit, length);
        for ((tree, factor), binder) in trees.iter().zip(space.factors()).zip(binder..) {
            let ty = fold.node.args[binder].ty.member().filter(Type::is_data)?;
            let own = &choices[factor.start..factor.end().min(length)];
            let member = self.terms.member(tree, factor.space, own, &ty)?;
            self.assign(&fold.binders[binder].pattern, member)?;
        }
        let next = binder + trees.len();
        self.reached.clear();
        self.premises.clear();
        let always = Needed {
            truth: self.terms.circuit.truth(true),
            is_exact: true,
        };
        let mut reading = Reading {
            length,
            filter: always,
            ending: always,
            cases: always.truth,
            bodies: None,
            premise: always.truth,
        };
        if fold.binders[next..].iter().all(|binder| binder.binding == Binding::Let) {
            self.read_one_case(fold, next, &mut reading)?;
        } else {
            self.read_cases(fold, next, &mut reading)?;
        }
        reading.premise = self.terms.circuit.any(self.premises.clone());
        (!self.terms.circuit.has_overflowed).then_some(reading)
    }

    /// `next` is the first binder that makes no choices.
    fn read_one_case(&mut self, fold: Fold, next: usize, reading: &mut Reading) -> Option<()> {
        for (binder, value) in fold.binders.iter().zip(&fold.node.args).skip(next) {
            let value = self.term(value)?;
            self.assign(&binder.pattern, value)?;
        }
        reading.filter = self.needed(fold.filter, true);
        self.reached.push(reading.filter.truth);
        match fold.reducer {
            _ if !reading.filter.is_exact => {}
            _ if self.terms.circuit.known(reading.filter.truth) == Some(0) => reading.bodies = Some(Vec::new()),
            Reducer::Forall | Reducer::Exists => {
                reading.ending = self.needed(fold.body, fold.reducer == Reducer::Exists)
            }
            Reducer::First | Reducer::List | Reducer::Product => {}
            Reducer::Count | Reducer::Sum | Reducer::Min | Reducer::Max | Reducer::Tally | Reducer::Set => {
                let body = self.attempt(|unroller| unroller.value(fold.body));
                reading.bodies = body.map(|body| vec![self.terms.always(body)]);
            }
        }
        Some(())
    }

    fn read_cases(&mut self, fold: Fold, next: usize, reading: &mut Reading) -> Option<()> {
        let mut bodies = self.bodies(fold, next)?;
        // What every case needs is a condition on the member.
        let circuit = &mut self.terms.circuit;
        let mut common = bodies
            .first()
            .map_or(vec![circuit.truth(false)], |first| circuit.conjuncts(first.present));
        for body in &bodies {
            let own = circuit.conjuncts(body.present);
            common.retain(|part| own.contains(part));
        }
        for body in &mut bodies {
            let own = circuit.conjuncts(body.present);
            body.present = circuit.all(own.into_iter().filter(|part| !common.contains(part)));
        }
        reading.filter.truth = circuit.all(common);
        reading.cases = circuit.sum(bodies.iter().map(|body| body.present));
        reading.ending.truth = match fold.reducer {
            Reducer::Forall | Reducer::Exists => self.occurs(&bodies, fold.reducer == Reducer::Exists)?,
            _ => self.terms.circuit.any(bodies.iter().map(|body| body.present)),
        };
        reading.bodies = Some(bodies);
        Some(())
    }

    fn goal(&mut self, sweep: &Sweep, readings: &[Reading]) -> Goal {
        let fold = sweep.fold;
        if let Some(total) = self.attempt(|unroller| unroller.total(fold, readings)) {
            return total;
        }
        let circuit = &mut self.terms.circuit;
        let is_countable = readings.iter().all(|reading| reading.filter.is_exact);
        let wants_count = sweep.is_counted(self.program) && fold.reducer.stops_early();
        let matters = |reading: &Reading| {
            let ending = (is_countable || !wants_count).then_some(reading.ending.truth);
            circuit.all(ending.into_iter().chain([reading.filter.truth]))
        };
        let finder = search(Gather::Members, readings, matters);
        let counting = if wants_count && is_countable {
            Counting::By(search(Gather::Cases, readings, |reading| reading.filter.truth))
        } else {
            Counting::AsRun
        };
        let has_premise = readings.iter().any(|reading| circuit.known(reading.premise) != Some(0));
        Goal::Sieve {
            finder,
            is_decisive: fold.reducer.stops_early()
                && is_countable
                && readings.iter().all(|reading| reading.ending.is_exact),
            counting,
            premise: has_premise.then(|| search(Gather::Members, readings, |reading| reading.premise)),
        }
    }

    fn total(&mut self, fold: Fold, readings: &[Reading]) -> Option<Goal> {
        let gather = match fold.reducer {
            Reducer::Count => Gather::Cases,
            Reducer::Sum => Gather::Sum,
            Reducer::Min | Reducer::Max if fold.body.ty == Type::Number => Gather::Max,
            Reducer::Tally | Reducer::Set => Gather::Tally(0),
            _ => return None,
        };
        let mut total = Search {
            gather,
            exits: Vec::new(),
        };
        let mut tallied = Vec::new();
        for reading in readings {
            let bodies = reading.bodies.as_deref()?;
            let value = match (gather, bodies) {
                (_, []) => continue,
                (Gather::Sum, _) => {
                    let sum = self.terms.reduce(Reducer::Sum, bodies)?;
                    (self.terms.circuit.range(sum).magnitude() <= MAX_TERM).then_some(sum)?
                }
                (Gather::Max, _) => {
                    let extreme = self.terms.reduce(fold.reducer, bodies)?;
                    self.terms
                        .circuit
                        .linear([(extreme, if fold.reducer == Reducer::Min { -1 } else { 1 })], 0)
                }
                (Gather::Tally(_), [only]) if self.terms.circuit.known(only.present) == Some(1) => {
                    tallied.push(&only.term);
                    reading.cases
                }
                (Gather::Tally(_), _) => return None,
                (Gather::Cases | Gather::Members | Gather::Keys, _) => reading.cases,
            };
            total.exits.push(Exit {
                length: reading.length,
                condition: reading.filter.truth,
                cases: reading.cases,
                value,
            });
        }
        let mut packing = None;
        if let Gather::Tally(_) = gather {
            let (keys, packed) = self.terms.pack(tallied, &fold.body.ty, 1 << 60)?;
            total
                .exits
                .iter_mut()
                .zip(keys)
                .for_each(|(exit, key)| exit.value = key);
            total.gather = if packed.size <= MAX_TALLY {
                Gather::Tally(packed.size)
            } else {
                Gather::Keys
            };
            packing = Some(packed);
        }
        let counting = if gather == Gather::Sum {
            self.pass_over_zeros(&mut total)
        } else {
            Counting::AsRun
        };
        Some(Goal::Total {
            search: total,
            packing,
            counting,
        })
    }

    /// A term that is 0 unless some conditions hold makes them conditions of the search.
    fn pass_over_zeros(&mut self, sum: &mut Search) -> Counting<Search> {
        let every_case = Search {
            gather: Gather::Cases,
            exits: sum.exits.clone(),
        };
        let circuit = &mut self.terms.circuit;
        let mut counting = Counting::AsRun;
        for exit in &mut sum.exits {
            let (terms, 0) = circuit.as_linear(exit.value) else {
                continue;
            };
            let [(only, _)] = terms[..] else { continue };
            let truth = match *circuit.gate(only) {
                Gate::Select(truth, _, no) if circuit.known(no) == Some(0) => truth,
                _ => only,
            };
            if let Gate::All(_) = circuit.gate(truth) {
                exit.condition = circuit.all([exit.condition, truth]);
                counting = Counting::By(every_case.clone());
            }
        }
        counting
    }

    /// Work that may come to nothing, and then leaves no trace.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        // An earlier overflow spoils what this work is given, so it is not this attempt's to clear.
        if self.terms.circuit.has_overflowed {
            return None;
        }
        let premises = self.premises.len();
        let outcome = work(self).filter(|_| !self.terms.circuit.has_overflowed);
        if outcome.is_none() {
            self.premises.truncate(premises);
            self.terms.circuit.has_overflowed = false;
        }
        outcome
    }

    /// Takes the parts of a condition in the evaluator's order, as far as the first that cannot be unrolled. Where one
    /// of those before it settles the matter, the evaluator does not reach the rest.
    fn needed(&mut self, condition: &Expr, wanted: bool) -> Needed {
        let needed = self.attempt(|unroller| unroller.try_needed(condition, wanted));
        needed.unwrap_or_else(|| Needed {
            truth: self.terms.circuit.truth(true),
            is_exact: false,
        })
    }

    fn try_needed(&mut self, condition: &Expr, wanted: bool) -> Option<Needed> {
        let args = &condition.args;
        match (&condition.op, wanted) {
            (Op::Not, _) => Some(self.needed(&args[0], !wanted)),
            (Op::Logic(Connective::And), true) => Some(self.both(condition, true, true)),
            (Op::Logic(Connective::Or), false) => Some(self.both(condition, false, false)),
            (Op::Logic(Connective::Implies | Connective::Premise), false) => Some(self.both(condition, true, false)),
            (Op::Let(pattern), _) => {
                let value = self.term(&args[0])?;
                self.assign(pattern, value)?;
                Some(self.needed(&args[1], wanted))
            }
            (&Op::Call(_, function), _) if self.program.functions[function].calling == Calling::Direct => {
                let arguments = args.iter().map(|arg| self.term(arg)).collect::<Option<Vec<_>>>()?;
                self.call(function, &arguments, |unroller, body| {
                    Some(unroller.needed(body, wanted))
                })
            }
            _ => {
                let truth = self.truth(condition)?;
                let truth = if wanted { truth } else { self.terms.circuit.not(truth) };
                self.note_pruning(condition, truth);
                Some(Needed { truth, is_exact: true })
            }
        }
    }

    fn note_pruning(&mut self, condition: &Expr, truth: Node) {
        let circuit = &self.terms.circuit;
        let is_early = |part: Node| {
            (1..self.terms.space.choices()).contains(&circuit.depth(part))
                || is_worth_relaxing(circuit, part, Side::Upper)
                || circuit.has_picks()
        };
        if !self.pruning.iter().any(|span| span.contains(&condition.span))
            && circuit.conjuncts(truth).into_iter().any(is_early)
        {
            self.pruning.push(condition.span.clone());
        }
    }

    /// For a connective whose sides must both have these truths.
    fn both(&mut self, connective: &Expr, left: bool, right: bool) -> Needed {
        let first = self.needed(&connective.args[0], left);
        if !first.is_exact || self.terms.circuit.known(first.truth) == Some(0) {
            return first;
        }
        if let Op::Logic(Connective::Premise) = connective.op {
            self.note_premise(first.truth);
        }
        let second = self.needed(&connective.args[1], right);
        Needed {
            truth: self.terms.circuit.all([first.truth, second.truth]),
            ..second
        }
    }
}

fn search(gather: Gather, readings: &[Reading], mut condition: impl FnMut(&Reading) -> Node) -> Search {
    let exit = |reading: &Reading| Exit {
        length: reading.length,
        condition: condition(reading),
        cases: reading.cases,
        value: reading.cases,
    };
    Search {
        gather,
        exits: readings.iter().map(exit).collect(),
    }
}
