//! The runs from a start, and what can be reached from each state on the way.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use kernel::budget::Halt;
use kernel::eval::formula::{FairRun, RunQuestion};
use kernel::eval::graph::traced;
use kernel::eval::{Bounds, Evaluator, WrittenSystem};
use kernel::tree::{Expr, Fold, Name, Op, Reducer};
use kernel::value::{Res, State, Type, Value, state};

use super::conditions::Conditions;
use super::graph::Graph;
use super::{lasso, new_graph};
use crate::job::Job;
use crate::shared::Shared;

/// For so many loops, or values of their other variables.
const MAX_SEARCHES: usize = 256;

/// A loop by its address, the values that it reads, and the start of the graph.
type Search = (usize, Vec<Value>, Arc<State>);

/// For each state of a graph, whether a loop over all that it reaches meets a case that ends it.
struct Backwards {
    graph: Arc<Graph>,
    is_ended: Vec<bool>,
}

/// `Some(None)` once it has been tried in vain.
type Attempt = Option<Option<Arc<Backwards>>>;

pub struct Walks<'a> {
    shared: Shared<'a>,
    conditions: Conditions,
    /// The latest.
    graph: Mutex<Option<Arc<Graph>>>,
    /// The start of the outer loop over `reachable` that is under way.
    outer: Mutex<Option<Arc<State>>>,
    searches: Mutex<HashMap<Search, Arc<Mutex<Attempt>>>>,

    /// For each call of a system, the moves that no search has seen to fire.
    idle: Mutex<BTreeMap<String, BTreeSet<Name>>>,
}

/// For an oracle that gives no lasso of its own.
pub fn run_with_lasso(evaluator: &mut Evaluator, question: &RunQuestion) -> Res<Option<FairRun>> {
    Job::unsaved(1, &evaluator.meter.budget().clone(), |job| {
        let mut graph = Graph::whole(&question.start);
        graph.grow(evaluator, &question.start.origins(), job, None)?;
        lasso::find(evaluator, question, &graph, &Conditions::default(), job)
    })
}

/// A loop over a system that might have no end must not wait for all its states.
fn is_finite(bounds: &Bounds) -> bool {
    match bounds {
        Bounds::Tuple(parts, _) => parts.iter().all(is_finite),
        _ => *bounds != Bounds::Int && bounds.part(0).is_none_or(is_finite),
    }
}

impl<'a> Walks<'a> {
    pub fn new(shared: Shared<'a>) -> Self {
        Self {
            shared,
            conditions: Conditions::default(),
            graph: Mutex::default(),
            outer: Mutex::default(),
            searches: Mutex::default(),
            idle: Mutex::default(),
        }
    }

    /// Runs an outer loop over the states reachable from `start`.
    pub fn within<T>(&self, start: &Arc<State>, work: impl FnOnce() -> T) -> T {
        let swap = |start| std::mem::replace(&mut *self.outer.lock().expect("no holder panics"), start);
        let earlier = swap(Some(start.clone()));
        let outcome = work();
        swap(earlier);
        outcome
    }

    fn graph(&self, evaluator: &mut Evaluator, start: &Arc<State>, job: &Job) -> Res<Arc<Graph>> {
        let mut kept = self.graph.lock().expect("no holder panics");
        if let Some(graph) = kept.take().filter(|graph| graph.start == *start) {
            return Ok(kept.insert(graph).clone());
        }
        let mut graph = new_graph(&self.shared, evaluator, start);
        graph.grow(evaluator, &start.origins(), job, Some(&self.shared.driver.progress))?;
        Ok(kept.insert(Arc::new(graph)).clone())
    }

    pub fn run(&self, evaluator: &mut Evaluator, question: &RunQuestion) -> Res<Option<FairRun>> {
        self.shared.unsaved(&evaluator.meter.budget().clone(), |job| {
            let graph = self
                .graph(evaluator, &question.start, job)
                .map_err(|failure| traced(evaluator, &question.start, failure))?;
            self.note_idle_moves(evaluator, &graph);
            lasso::find(evaluator, question, &graph, &self.conditions, job)
        })
    }

    fn note_idle_moves(&self, evaluator: &Evaluator, graph: &Graph) {
        let first = graph.state(0);
        let actions = graph.actions.all();
        let mut is_taken = vec![false; actions.len()];
        (0..graph.count())
            .flat_map(|state| graph.steps(state))
            .for_each(|edge| is_taken[edge.action as usize] = true);
        let moves = evaluator
            .system_of(state(&first))
            .into_iter()
            .flat_map(|system| &system.moves);
        let idle = moves.filter(|written| {
            !actions
                .iter()
                .zip(&is_taken)
                .any(|(action, &is_taken)| is_taken && action.name == written.name)
        });
        let call = kernel::value::Transition::label(&graph.start.instance.name, &graph.start.instance.arguments);
        let idle = BTreeSet::from_iter(idle.map(|written| written.name.clone()));
        let mut kept = self.idle.lock().expect("no holder panics");
        let so_far = kept.entry(call).or_insert_with(|| idle.clone());
        so_far.retain(|name| idle.contains(name));
    }

    /// Names the first few moves that fired in no search of their system's runs.
    pub fn remarks(&self) -> Vec<String> {
        let idle = self.idle.lock().expect("no holder panics");
        let pairs = idle
            .iter()
            .flat_map(|(call, names)| names.iter().map(move |name| (call, name)));
        let remarks = pairs.map(|(call, name)| format!("the move `{name}` never fires in {call:.60}"));
        remarks.take(12).collect()
    }

    /// Answers a quantifier over the states reachable from one of the outer loop's, by one backward search for them all.
    pub fn is_ended(&self, evaluator: &mut Evaluator, fold: Fold, start: &Arc<State>) -> Res<Option<bool>> {
        let outer = self.outer.lock().expect("no holder panics").clone();
        let (Some(outer), [from], Reducer::Forall | Reducer::Exists) = (outer, &start.origins()[..], fold.reducer)
        else {
            return Ok(None);
        };
        let is_bounded = state(from)
            .space_as()
            .is_some_and(|system: &WrittenSystem| system.bounds.iter().all(is_finite));
        let captured = fold.captured(0);
        let origin = fold.node.args[0].free();
        let is_shared = captured
            .iter()
            .all(|(variable, _)| !origin.contains_key(&variable.slot));
        if !is_bounded || !is_shared || !outer.is_comparable(start) || fold.node.has_premise() {
            return Ok(None);
        }
        let root = if outer.grain() == start.grain() {
            outer
        } else {
            State::start_of(&Value::list(outer.origins()), start.grain())?
        };
        let values = captured
            .iter()
            .map(|(variable, _)| evaluator.read(variable).clone())
            .collect();
        let search = (std::ptr::from_ref(fold.node).addr(), values, root.clone());
        let mut searches = self.searches.lock().expect("no holder panics");
        if searches.len() == MAX_SEARCHES && !searches.contains_key(&search) {
            return Ok(None);
        }
        let slot = searches.entry(search).or_default().clone();
        drop(searches);
        let mut slot = slot.lock().expect("no holder panics");
        if slot.is_none() {
            // An error, or a want of memory, might not be met by the loops as they are written.
            *slot = Some(match self.backwards(evaluator, fold, &root) {
                Err(failure) if failure.halt().is_some_and(|halt| !matches!(halt, Halt::Memory { .. })) => {
                    return Err(failure);
                }
                outcome => outcome.ok().map(Arc::new),
            });
        }
        let Some(backwards) = slot.clone().flatten() else {
            return Ok(None);
        };
        drop(slot);
        let number = backwards.graph.number_of(from, evaluator.meter.budget())?;
        Ok(number.map(|number| backwards.is_ended[number as usize]))
    }

    fn backwards(&self, evaluator: &mut Evaluator, fold: Fold, root: &Arc<State>) -> Res<Backwards> {
        self.shared.unsaved(&evaluator.meter.budget().clone(), |job| {
            let graph = self.graph(evaluator, root, job)?;
            let rest = || Expr {
                ty: Type::Bool,
                ..Expr::new(
                    Op::Fold(fold.reducer, fold.binders[1..].to_vec()),
                    fold.node.args[1..].to_vec(),
                    fold.node.span.clone(),
                )
            };
            let listing = self.conditions.listing(fold.node, &fold.binders[0].pattern, rest);
            let frame = evaluator.frame().to_vec();
            let truths = self.conditions.truths(evaluator, &frame, &listing, &graph, job)?;
            let mut is_ended = Vec::from_iter(
                truths
                    .into_iter()
                    .map(|truth| truth == (fold.reducer == Reducer::Exists)),
            );
            let arrivals = graph.arrivals(0..graph.count(), &job.budget)?;
            let mut todo = Vec::from_iter((0..graph.count()).filter(|&state| is_ended[state as usize]));
            while let Some(state) = todo.pop() {
                todo.extend(
                    arrivals
                        .of(state)
                        .iter()
                        .filter(|&&from| !std::mem::replace(&mut is_ended[from as usize], true)),
                );
            }
            Ok(Backwards { graph, is_ended })
        })
    }
}
