//! Long loops, in parallel chunks.
//!
//! A worker never reports a counterexample or an error: it reports where it stopped, and the evaluator that owns the
//! loop runs that place again. So both are found by the plain evaluator, first in order, whatever the threads did.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::compiled::{CompiledLoop, Effort, Specialisation};
use super::engines::{Answered, Engines};
use crate::budget::{Budget, Halt};
use crate::certificate::cases::{LoopQuestion, LoopRecount, LoopWitness, chunk_starts};
use crate::certificate::evidence::{Finding, Piece};
use crate::certificate::{Exhibit, json};
use crate::job::{Job, Share};
use crate::lang::domain::{is_countable, source};
use crate::lang::eval::{Evaluator, Flow, Nesting, Notes, Res, Role, Sweep, Total};
use crate::lang::tree::{Calling, Expr, Op, Reducer};
use crate::value::{Source, Value};

/// A loop stays in the evaluator until it has taken this long in all.
const PATIENCE: Duration = Duration::from_millis(3);
/// The estimated cases from which a loop is recorded, so that the checker can sample it.
const RECORDED_FROM: u64 = 1 << 18;
const MAX_RECORD_BYTES: usize = 1 << 20;

/// Each loop of a program, by node and binder: the time that it has taken in the evaluator, and its compiled code.
#[derive(Default)]
pub struct Loops {
    sites: Mutex<HashMap<(usize, usize), Site>>,
}

#[derive(Default)]
struct Site {
    spent: Duration,
    /// Never emptied: compiled code holds trees of its own, whose loops are known by their addresses too.
    code: HashMap<Specialisation, Option<Arc<CompiledLoop>>>,
}

impl Loops {
    fn site<T>(&self, sweep: &Sweep, work: impl FnOnce(&mut Site) -> T) -> T {
        work(
            self.sites
                .lock()
                .expect("no holder panics")
                .entry((std::ptr::from_ref(sweep.fold.node) as usize, sweep.binder))
                .or_default(),
        )
    }

    /// Code for the loop, specialised to the values around it unless those keep changing.
    pub fn compiled(&self, evaluator: &Evaluator, sweep: &Sweep) -> Option<Arc<CompiledLoop>> {
        self.site(sweep, |site| {
            let mut shape = Specialisation::of(evaluator, sweep);
            if !site.code.contains_key(&shape)
                && site.code.len() >= if shape.effort == Effort::Thorough { 64 } else { 3 }
            {
                shape.generalise();
            }
            if site.code.len() >= 256 {
                return site.code.get(&shape)?.clone();
            }
            site.code
                .entry(shape.clone())
                .or_insert_with(|| CompiledLoop::new(evaluator, sweep, shape).ok().map(Arc::new))
                .clone()
        })
    }
}

/// One chunk's result, up to the place where it stopped, if it did.
#[derive(Serialize, Deserialize)]
struct Part {
    cases: u64,
    summary: Value,
    stop: Option<Range<u64>>,
    premise_met: bool,
    notes: Notes,
}

pub fn sweep(engines: &Engines, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
    let (fold, positions) = (sweep.fold, sweep.listing.positions());
    let is_data = fold.body.ty.is_data();
    let estimate = positions.saturating_mul(sweep.listing.weight()).saturating_mul(
        if sweep.role == Role::Outer && evaluator.hides_work(fold, sweep.binder, sweep.collection) { 64 } else { 1 },
    );
    let gathers = matches!(fold.reducer, Reducer::List | Reducer::Set);
    let recorded =
        sweep.role == Role::Outer && estimate >= RECORDED_FROM && !gathers && (is_data || fold.reducer.stops_early());
    if !recorded && let Some(flow) = try_plainly(engines, evaluator, sweep, total) {
        return flow;
    }
    warm_up(evaluator, sweep)?;
    let (starts, budget) = (chunk_starts(sweep.listing), evaluator.meter.budget().clone());
    let (context, frame) = (evaluator.context, evaluator.frame().to_vec());
    let (code, is_worth_compiling) =
        (OnceLock::new(), estimate >= engines.eagerness.allow(1024) || !searches(evaluator, sweep));
    let work = |chunk: u64, budget: &Budget| {
        let mut worker = Evaluator::in_frame(context, engines, budget, frame.clone(), Nesting::Inside);
        let mut part = Total::new(fold.reducer);
        let positions = starts[chunk as usize]..starts[chunk as usize + 1];
        let stop =
            match code.get_or_init(|| is_worth_compiling.then(|| engines.loops.compiled(&worker, sweep)).flatten()) {
                Some(code) => code.run(&mut worker, sweep, positions, &mut part)?,
                None => run_to_stop(&mut worker, sweep, positions, &mut part)?,
            };
        let summary = if stop.is_some() { Value::List([].into()) } else { part.summary() };
        Ok(Part { cases: part.cases, summary, stop, premise_met: worker.premise_met, notes: worker.notes })
    };
    let (name, chunks, settles) = ("cases", starts.len() as u64 - 1, |part: &Part| part.stop.is_some());
    // Sharing out each level of a search would take a round of shards for each.
    let is_shared_out =
        engines.driver.share() == Share::Whole || !matches!(source(sweep.collection), Some(Source::Reachable { .. }));
    let question = (sweep.role != Role::Inner).then(|| LoopQuestion::new(evaluator, sweep));
    let parts = match &question {
        Some(question)
            if is_shared_out
                && (is_data || fold.reducer.stops_early())
                && (!gathers || sweep.role == Role::Outermost) =>
        {
            let key = engines.key(&(question, fold.node.has_premise()));
            engines.driver.solve(&key, &budget, |job| job.round_until(name, chunks, work, settles).whole())?
        }
        _ => engines.briefly(&budget, |job: &Job| job.local_until(name, chunks, work, settles).whole())?,
    };
    for part in &parts {
        total.merge(evaluator, part.cases, &part.summary).map_err(|failure| failure.at(&fold.body.span))?;
        evaluator.premise_met |= part.premise_met;
        evaluator.notes.merge(&part.notes);
    }
    let stop = parts.last().and_then(|part| part.stop.clone());
    if let Some(stop) = stop.clone()
        && evaluator.run(sweep, stop, total)?.is_continue()
    {
        return Err("a case ended this loop in a worker, but not when it was run again; try --fresh"
            .to_string()
            .into());
    }
    if let Some(question) = question.filter(|_| recorded) {
        record(evaluator, question, fold.reducer, &parts)?;
    }
    Ok(if stop.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
}

/// Small work is quickest in the evaluator. Gives up, leaving no trace, once the loop turns out not to be small.
fn try_plainly(engines: &Engines, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Option<Res<Flow>> {
    let (positions, budget) = (0..sweep.listing.positions(), evaluator.meter.budget().clone());
    if positions.end <= 1 && sweep.listing.weight() == 1 && searches(evaluator, sweep) {
        return Some(evaluator.run(sweep, positions, total));
    }
    let left = engines.eagerness.allow(PATIENCE).saturating_sub(engines.loops.site(sweep, |site| site.spent));
    if left.is_zero() || searches(evaluator, sweep) {
        return None;
    }
    let (started, mut trial) = (Instant::now(), total.clone());
    let outcome = evaluator.with_budget(&budget.within(left), |evaluator| evaluator.run(sweep, positions, &mut trial));
    engines.loops.site(sweep, |site| site.spent += started.elapsed());
    if outcome.as_ref().is_err_and(|failure| failure.halt() == Some(&Halt::Time)) {
        return None;
    }
    *total = trial;
    Some(outcome)
}

/// Runs the first case alone, if it may need something large that every case shares. That work then has all the
/// threads, where within a chunk it would have one.
fn warm_up(evaluator: &mut Evaluator, sweep: &Sweep) -> Res<()> {
    let program = evaluator.context.program;
    let is_constant =
        |node: &Expr| matches!(node.op, Op::Call(_, index) if program.functions[index].calling == Calling::Constant);
    let shares = || searches(evaluator, sweep) || program.reaches(sweep.fold.node, |_| true, is_constant);
    if sweep.role == Role::Inner
        || sweep.stage > 0
        || sweep.listing.positions() <= 64
        || sweep.listing.weight() > 1
        || !shares()
    {
        return Ok(());
    }
    match evaluator.run(sweep, 0..1, &mut Total::new(sweep.fold.reducer)) {
        Err(failure) if failure.halt() != Some(&Halt::Pending) => Err(failure),
        _ => Ok(()),
    }
}

/// Whether the loop may set an engine to work, which should not be started only to be cut short.
fn searches(evaluator: &Evaluator, sweep: &Sweep) -> bool {
    let asks = |node: &Expr| matches!(node.op, Op::Builtin(builtin) if builtin.searches());
    sweep.fold.node.args[sweep.binder + 1..].iter().any(|part| evaluator.context.program.reaches(part, |_| true, asks))
}

/// Runs positions until one ends the loop or fails, and returns the place from which to run again.
/// The cases before that place are counted in `total`.
pub fn run_to_stop(
    evaluator: &mut Evaluator,
    sweep: &Sweep,
    positions: Range<u64>,
    total: &mut Total,
) -> Result<Option<Range<u64>>, Halt> {
    let (mut at, mut cases) = (positions.start, total.cases);
    let countable = is_countable(sweep.collection);
    let outcome = evaluator.walk(sweep.listing, positions.clone(), |evaluator, member| {
        let flow = evaluator.case(sweep.fold, sweep.binder, member, total)?;
        if flow.is_continue() && countable {
            (at, cases) = (at + 1, total.cases);
        }
        Ok(flow)
    });
    match outcome.map_err(|failure| failure.halt().cloned()) {
        Ok(ControlFlow::Continue(())) => Ok(None),
        Err(Some(halt)) => Err(halt),
        Ok(ControlFlow::Break(())) | Err(None) => {
            total.cases = cases;
            Ok(Some(if countable { at..at + 1 } else { positions }))
        }
    }
}

fn record(evaluator: &mut Evaluator, question: LoopQuestion, reducer: Reducer, parts: &[Part]) -> Res<()> {
    let (answer, piece) = match parts.last().and_then(|part| part.stop.as_ref()) {
        Some(stop) => (true.into(), Piece::Witness(LoopWitness::Stop { from: stop.start, to: stop.end })),
        None if reducer.stops_early() => (false.into(), Piece::Recount(LoopRecount::Exhausted {})),
        None => {
            let mut merged = Total::new(reducer);
            parts.iter().try_for_each(|part| merged.merge(evaluator, 0, &part.summary))?;
            let values = parts.iter().filter(|_| reducer != Reducer::Count).map(|part| part.summary.clone()).collect();
            (
                merged.summary(),
                Piece::Recount(LoopRecount::Chunks { cases: parts.iter().map(|part| part.cases).collect(), values }),
            )
        }
    };
    let exhibit = Exhibit::Loop { question, finding: Finding { answer, evidence: vec![piece] } };
    if json(&exhibit).len() <= MAX_RECORD_BYTES {
        Answered::new(&exhibit).note(evaluator);
    } else {
        evaluator.notes.has_oversized_evidence = true;
    }
    Ok(())
}
