//! Whether a fair run satisfies a formula, by the textbook fixed point.
//!
//! A *node* is a state with a guess of which of the formula's `until`s are true there (Clarke, Grumberg and Hamaguchi, "Another
//! look at LTL model checking", 1994). The guess at a state follows from the guess at the next. The guesses along a run are
//! right just if each `until` that is guessed true is fulfilled in the end, which is one more kind of fairness. The nodes that
//! lead to a fair cycle are a greatest fixed point (Emerson and Lei, 1986; Kesten, Pnueli and Raviv, 1998).

use foldhash::HashMap;

use super::formula::{FairRun, Formula, RunQuestion};
use super::{Action, Evaluator, graph};
use crate::budget::{Halt, Meter};
use crate::tree::Fairness;
use crate::value::{Res, Value, state};

const MAX_UNTILS: usize = 20;

/// The reachable states, numbered with the start states first.
struct Graph {
    states: Vec<Value>,
    /// For each state, the steps into it: where from, and by which action. A state with no step leads to itself, by none.
    arrivals: Vec<Vec<(usize, Option<usize>)>>,
    /// For each state, the actions that it has a step by.
    possible: Vec<Vec<usize>>,
    actions: HashMap<Action, usize>,
}

impl Graph {
    fn new(evaluator: &mut Evaluator, question: &RunQuestion) -> Res<Self> {
        let states = question.start.origins();
        let mut numbers: HashMap<Value, usize> = states.iter().cloned().zip(0..).collect();
        let mut graph = Self {
            arrivals: vec![Vec::new(); states.len()],
            states,
            possible: Vec::new(),
            actions: HashMap::default(),
        };
        while let Some(current) = graph.states.get(graph.possible.len()) {
            let from = graph.possible.len();
            let steps = evaluator
                .steps(state(current))
                .map_err(|failure| graph::traced(evaluator, &question.start, failure))?;
            graph.arrivals[from].extend(steps.is_empty().then_some((from, None)));
            graph.possible.push(Vec::new());
            for (action, step) in steps {
                let to = *numbers.entry(step.to).or_insert_with_key(|to| {
                    graph.states.push(to.clone());
                    graph.arrivals.push(Vec::new());
                    graph.states.len() - 1
                });
                let count = graph.actions.len();
                let action = *graph.actions.entry(action).or_insert(count);
                graph.arrivals[to].push((from, Some(action)));
                graph.possible[from].push(action);
            }
        }
        Ok(graph)
    }
}

fn find_untils<'f>(formula: &'f Formula, untils: &mut Vec<[&'f Formula; 3]>) {
    match formula {
        Formula::Atom(_) => {}
        Formula::Not(inner) => find_untils(inner, untils),
        Formula::All(parts) => parts.iter().for_each(|part| find_untils(part, untils)),
        Formula::Until(first, second) => {
            find_untils(first, untils);
            find_untils(second, untils);
            untils.extend(
                untils
                    .iter()
                    .all(|[known, ..]| *known != formula)
                    .then_some([formula, first, second]),
            );
        }
    }
}

/// Node number `state * guesses + guess`, where a guess has a bit for each `until`.
struct Tableau<'a> {
    graph: &'a Graph,
    /// By atom, and then by state.
    truths: &'a [Vec<bool>],
    /// Each with its two sides, inner ones first.
    untils: Vec<[&'a Formula; 3]>,
    guesses: usize,
    /// For a state and the guess at the next, the node of that state.
    before: Vec<usize>,
    meter: &'a Meter,
}

impl<'a> Tableau<'a> {
    fn new(graph: &'a Graph, truths: &'a [Vec<bool>], formula: &'a Formula, meter: &'a Meter) -> Res<Self> {
        let mut untils = Vec::new();
        find_untils(formula, &mut untils);
        if untils.len() > MAX_UNTILS {
            return Err(Halt::TooLarge(format!("the plain rules take {MAX_UNTILS} temporal operators at once")).into());
        }
        let guesses = 1 << untils.len();
        meter.budget().reserve(20 * (graph.states.len() * guesses) as u64)?;
        let mut tableau = Self {
            graph,
            truths,
            untils,
            guesses,
            before: Vec::new(),
            meter,
        };
        for next in 0..graph.states.len() * guesses {
            meter.tick(2 * tableau.untils.len() as u64)?;
            let mut node = next - next % guesses;
            for (bit, [_, first, second]) in tableau.untils.iter().enumerate() {
                let is_true = tableau.holds(second, node) || (tableau.holds(first, node) && next >> bit & 1 == 1);
                node |= usize::from(is_true) << bit;
            }
            tableau.before.push(node);
        }
        Ok(tableau)
    }

    fn holds(&self, formula: &Formula, node: usize) -> bool {
        match formula {
            Formula::Atom(atom) => self.truths[*atom][node / self.guesses],
            Formula::Not(inner) => !self.holds(inner, node),
            Formula::All(parts) => parts.iter().all(|part| self.holds(part, node)),
            Formula::Until(..) => (0..)
                .zip(&self.untils)
                .any(|(bit, [until, ..])| node >> bit & 1 == 1 && *until == formula),
        }
    }

    fn arrivals(&self, node: usize) -> impl Iterator<Item = (usize, Option<usize>)> {
        let arrivals = self.graph.arrivals[node / self.guesses].iter();
        arrivals.map(move |&(from, action)| (self.before[from * self.guesses + node % self.guesses], action))
    }

    /// The nodes from which a path within a set takes a step that is wanted. A step is given by its first node and its action.
    fn leading_to(&self, within: &[bool], is_wanted: impl Fn(usize, Option<usize>) -> bool) -> Res<Vec<bool>> {
        let mut found = vec![false; within.len()];
        for last in (0..within.len()).filter(|&node| within[node]) {
            self.meter.tick(2)?;
            let mut todo = Vec::from_iter(self.arrivals(last).filter(|&(from, action)| is_wanted(from, action)));
            while let Some((node, _)) = todo.pop() {
                self.meter.tick(1)?;
                if within[node] && !std::mem::replace(&mut found[node], true) {
                    todo.extend(self.arrivals(node));
                }
            }
        }
        Ok(found)
    }

    /// The nodes from which a fair run starts whose guesses are all right.
    fn fair_nodes(&self) -> Res<Vec<bool>> {
        let everything = vec![true; self.before.len()];
        let mut kept = everything.clone();
        loop {
            let mut fewer = self.leading_to(&kept, |_, _| true)?;
            for [until, _, second] in &self.untils {
                fewer = self.leading_to(&fewer, |node, _| !self.holds(until, node) || self.holds(second, node))?;
            }
            for (action, &number) in &self.graph.actions {
                let is_possible = |node: usize| self.graph.possible[node / self.guesses].contains(&number);
                match action.fairness {
                    Fairness::Unfair => {}
                    Fairness::Weak => {
                        fewer = self.leading_to(&fewer, |node, taken| taken == Some(number) || !is_possible(node))?
                    }
                    // A node goes if the action is possible there, but can no longer be taken within the set.
                    Fairness::Strong => {
                        let takes_it = self.leading_to(&fewer, |_, taken| taken == Some(number))?;
                        (0..fewer.len()).for_each(|node| fewer[node] &= takes_it[node] || !is_possible(node));
                    }
                }
            }
            if fewer == kept {
                return self.leading_to(&everything, |node, _| kept[node]);
            }
            kept = fewer;
        }
    }
}

pub fn find(evaluator: &mut Evaluator, question: &RunQuestion) -> Res<Option<FairRun>> {
    let graph = Graph::new(evaluator, question)?;
    let mut truths = Vec::new();
    for atom in &question.atoms {
        let of_states = graph
            .states
            .iter()
            .map(|state| question.is_true_of(evaluator, atom, state));
        truths.push(of_states.collect::<Res<Vec<bool>>>()?);
    }
    let mut starts = Vec::new();
    for formula in question.sought.clone().alternatives() {
        let tableau = Tableau::new(&graph, &truths, &formula, &evaluator.meter)?;
        let is_fair = tableau.fair_nodes()?;
        let mut nodes = 0..question.start.origins().len() * tableau.guesses;
        starts.extend(
            nodes
                .find(|&node| is_fair[node] && tableau.holds(&formula, node))
                .map(|node| node / tableau.guesses),
        );
    }
    Ok(starts.into_iter().min().map(|start| FairRun {
        start: graph.states[start].clone(),
        lasso: None,
    }))
}
