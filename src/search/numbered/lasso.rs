//! A short run that satisfies a formula: the nearest fair component, and a loop within it that pays each debt in turn.

use std::collections::VecDeque;

use foldhash::HashMap;
use kernel::budget::{Halt, Meter};
use kernel::eval::Evaluator;
use kernel::eval::formula::{FairRun, Lasso, RunQuestion};
use kernel::tree::Pattern;
use kernel::value::{Res, state};

use super::automaton::Automaton;
use super::conditions::Conditions;
use super::graph::Graph;
use super::product::{Arrow, NONE, Product};
use crate::job::Job;
use crate::room::make_room;

/// An arrow, with the node that it leaves.
type Hop = (u32, Arrow);

/// A step of the graph: where from, by which action, and where to.
type Step = (u32, u32, u32);

struct Found {
    start: u32,
    trace: Vec<Step>,
    cycle: Vec<Step>,
}

/// The graph's first states are the start states, in order.
pub fn find(
    evaluator: &mut Evaluator,
    question: &RunQuestion,
    graph: &Graph,
    conditions: &Conditions,
    job: &Job,
) -> Res<Option<FairRun>> {
    let mut truths = Vec::new();
    for atom in &question.atoms {
        let listing = conditions.listing(atom.condition, &Pattern::Var(question.current.clone()), || {
            atom.condition.clone()
        });
        truths.push(conditions.truths(evaluator, &atom.frame, &listing, graph, job)?);
    }
    let starts = question.start.origins().len() as u32;
    let alternatives = question.sought.clone().alternatives();
    let search = |alternative: u64, budget: &kernel::budget::Budget| {
        let automaton = Automaton::new(&alternatives[alternative as usize], &truths, graph.count())?;
        let meter = &budget.meter();
        shortest(&Product::new(graph, starts, automaton, meter)?, starts, meter)
    };
    let all = job
        .local("runs", alternatives.len() as u64, search)?
        .into_iter()
        .flatten();
    let Some(Found { start, trace, cycle }) =
        all.min_by_key(|found| (found.start, found.trace.len() + found.cycle.len()))
    else {
        return Ok(None);
    };
    let lasso = Lasso {
        trace: names(evaluator, graph, &trace)?,
        cycle: names(evaluator, graph, &cycle)?,
    };
    Ok(Some(FairRun {
        start: graph.state(start),
        lasso: Some(lasso),
    }))
}

fn names(evaluator: &mut Evaluator, graph: &Graph, steps: &[Step]) -> Res<Vec<String>> {
    let actions = graph.actions.all();
    let name = |&(from, taken, to): &Step| {
        let mut steps = evaluator.steps(state(&graph.state(from)))?.into_iter();
        let step = steps.find(|(action, step)| *action == actions[taken as usize] && step.to == graph.state(to));
        Ok(step
            .ok_or(Halt::Io(
                "an engine gave a run that the rules refuse, which is a bug".into(),
            ))?
            .1
            .name)
    };
    steps.iter().map(name).collect()
}

fn shortest(product: &Product, starts: u32, meter: &Meter) -> Result<Option<Found>, Halt> {
    let fair = product.fair_components(meter)?;
    if fair.iter().all(|&component| component == NONE) {
        return Ok(None);
    }
    let is_fair = |node: u32| fair[node as usize] != NONE;
    // What an earlier start has reached leads to no fair component.
    let mut reached = HashMap::default();
    for start in 0..starts {
        let stem = match is_fair(start) {
            true => Some(Vec::new()),
            false => nearest(
                product,
                start,
                &mut reached,
                |_| true,
                |(_, arrow)| is_fair(arrow.to),
                meter,
            )?,
        };
        let Some(stem) = stem else { continue };
        let cycle = round(product, &fair, stem.last().map_or(start, |(_, arrow)| arrow.to), meter)?;
        let [mut trace, mut cycle] = [stem, cycle].map(|hops| {
            let steps = hops.into_iter().filter(|(_, arrow)| arrow.action != NONE);
            Vec::from_iter(steps.map(|(node, arrow)| {
                (
                    product.states[node as usize],
                    arrow.action,
                    product.states[arrow.to as usize],
                )
            }))
        });
        // The automaton may take longer to repeat than the states do.
        let repeats_after = |&length: &usize| cycle.chunks(length).all(|turn| *turn == cycle[..length]);
        cycle.truncate((1..cycle.len()).find(repeats_after).unwrap_or(cycle.len()));
        while trace.pop_if(|last| Some(&*last) == cycle.last()).is_some() {
            cycle.rotate_right(1);
        }
        return Ok(Some(Found { start, trace, cycle }));
    }
    Ok(None)
}

/// A loop from a node of a fair component that leaves no debt.
fn round(product: &Product, fair: &[u32], entry: u32, meter: &Meter) -> Result<Vec<Hop>, Halt> {
    let mut hops = Vec::<Hop>::new();
    loop {
        let at = hops.last().map_or(entry, |(_, arrow)| arrow.to);
        let nodes = Vec::from_iter([entry].into_iter().chain(hops.iter().map(|&(node, _)| node)));
        let debts = product.debts(&nodes, hops.iter().map(|&(_, arrow)| arrow));
        if debts.is_empty() && at == entry {
            return Ok(hops);
        }
        let helps = |(node, arrow): Hop| {
            (debts.is_empty() && arrow.to == entry)
                || debts.put_off & !arrow.put_off != 0
                || debts.strong.contains(&arrow.action)
                || debts
                    .weak
                    .iter()
                    .any(|&action| action == arrow.action || !product.is_possible(node, action))
        };
        let is_inside = |node: u32| fair[node as usize] == fair[entry as usize];
        hops.extend(
            nearest(product, at, &mut HashMap::default(), is_inside, helps, meter)?
                .expect("a fair component can pay every debt"),
        );
    }
}

/// The shortest way, through nodes that are allowed and not yet reached, that ends with a hop that is wanted.
fn nearest(
    product: &Product,
    from: u32,
    reached: &mut HashMap<u32, Option<Hop>>,
    is_allowed: impl Fn(u32) -> bool,
    is_wanted: impl Fn(Hop) -> bool,
    meter: &Meter,
) -> Result<Option<Vec<Hop>>, Halt> {
    reached.insert(from, None);
    let mut queue = VecDeque::from([from]);
    while let Some(node) = queue.pop_front() {
        meter.tick(10)?;
        for &arrow in product.arrows(node).iter().filter(|arrow| is_allowed(arrow.to)) {
            if is_wanted((node, arrow)) {
                let mut hops = Vec::from_iter(std::iter::successors(Some((node, arrow)), |(node, _)| reached[node]));
                hops.reverse();
                return Ok(Some(hops));
            }
            make_room(reached, meter.budget())?;
            reached.entry(arrow.to).or_insert_with(|| {
                queue.push_back(arrow.to);
                Some((node, arrow))
            });
        }
    }
    Ok(None)
}
