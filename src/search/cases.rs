//! Long loops, in parallel chunks.
//!
//! A worker never reports a counterexample or an error: it reports where it stopped, and the evaluator that owns the
//! loop runs that place again. So both are found by the plain evaluator, first in order, whatever the threads did.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use kernel::budget::{Budget, Halt};
use kernel::eval::{Evaluator, Nesting, Oracle, Role, Sweep, Total};
use kernel::evidence::cases::{LoopQuestion, LoopRecount, LoopWitness, chunk_starts};
use kernel::evidence::{Finding, Piece, json};
use kernel::library::Exhibit;
use kernel::tree::{Calling, Expr, Fold, Op, Reducer};
use kernel::value::{Flow, Notes, Res, Spacing, Value, stop_if};
use serde::{Deserialize, Serialize};

use crate::answered::Answered;
use crate::jit::{CompiledLoop, Optimisation, Specialisation};
use crate::job::{Job, PENDING, Share};
use crate::keys::Work;
use crate::plainly::run_to_stop;
use crate::shared::Shared;

/// A loop stays in the evaluator until it has taken this long in all.
const PATIENCE: Duration = Duration::from_millis(3);
/// The estimated cases from which a loop is recorded, so that the checker can sample it.
const RECORDED_FROM: u64 = 1 << 18;
/// The name of the saved round. It must change if the meaning of a chunk's number does.
const ROUND: &str = "cases";
/// The most versions of one loop that are compiled.
const MAX_VERSIONS: usize = 256;
const MAX_RECORD_BYTES: usize = 1 << 20;

pub struct Loops<'a> {
    shared: Shared<'a>,
    /// By the address of a loop's node, and its binder.
    sites: Mutex<HashMap<(usize, usize), Site>>,
}

/// The time that a loop has taken in the evaluator, and its compiled code.
#[derive(Default)]
struct Site {
    spent: Duration,
    /// Never emptied: compiled code holds trees of its own, whose loops are known by their addresses too.
    code: HashMap<Specialisation, Option<Arc<CompiledLoop>>>,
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

impl<'a> Loops<'a> {
    pub fn new(shared: Shared<'a>) -> Self {
        Self {
            shared,
            sites: Mutex::default(),
        }
    }

    /// Has the effect of running the whole loop plainly. The workers put their questions to `oracle`.
    pub fn sweep(&self, oracle: &dyn Oracle, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        let fold = sweep.fold;
        let is_recorded = sweep.role == Role::Outer
            && estimate(evaluator, sweep) >= RECORDED_FROM
            && !gathers(fold)
            && has_savable_parts(fold);
        if !is_recorded && let Some(flow) = self.try_plainly(evaluator, sweep, total) {
            return flow;
        }
        warm_up(evaluator, sweep)?;
        let question = (sweep.role != Role::Inner).then(|| LoopQuestion::new(evaluator, sweep));
        let parts = self.parts(oracle, evaluator, sweep, question.as_ref())?;
        for part in &parts {
            total
                .merge(&evaluator.meter, part.cases, &part.summary)
                .map_err(|failure| failure.at(&fold.body.span))?;
            evaluator.premise_met |= part.premise_met;
            evaluator.notes.merge(&part.notes);
        }
        debug_assert!(
            parts.iter().rev().skip(1).all(|part| part.stop.is_none()),
            "only the last chunk has stopped"
        );
        let stop = parts.last().and_then(|part| part.stop.clone());
        if let Some(stop) = stop.clone()
            && evaluator.run(sweep, stop, total)?.is_continue()
        {
            let contradiction = "a case ended this loop in a worker, but not when it was run again; try --fresh";
            return Err(contradiction.to_string().into());
        }
        if let Some(question) = question.filter(|_| is_recorded) {
            record(evaluator, question, fold.reducer, &parts)?;
        }
        Ok(stop_if(stop.is_some()))
    }

    /// The results of the chunks in order, as far as the first that stops.
    fn parts(
        &self,
        oracle: &dyn Oracle,
        evaluator: &Evaluator,
        sweep: &Sweep,
        question: Option<&LoopQuestion>,
    ) -> Result<Vec<Part>, Halt> {
        let fold = sweep.fold;
        let starts = chunk_starts(sweep.listing);
        let context = evaluator.context;
        let frame = evaluator.frame();
        let is_worth_compiling =
            estimate(evaluator, sweep) >= self.shared.handover.allow(1024) || !searches(evaluator, sweep);
        let code = OnceLock::new();
        let work = |chunk: u64, budget: &Budget| {
            let mut worker = Evaluator::in_frame(context, oracle, budget, frame.to_vec(), Nesting::Inside);
            let mut part = Total::new(fold.reducer);
            let positions = starts[chunk as usize]..starts[chunk as usize + 1];
            let stop = match code.get_or_init(|| is_worth_compiling.then(|| self.compiled(&worker, sweep)).flatten()) {
                Some(code) => code.run(&mut worker, sweep, positions, &mut part)?,
                None => run_to_stop(&mut worker, sweep, positions, &mut part)?,
            };
            let summary = if stop.is_some() {
                Value::List([].into())
            } else {
                part.summary()
            };
            Ok(Part {
                cases: part.cases,
                summary,
                stop,
                premise_met: worker.premise_met,
                notes: worker.notes,
            })
        };
        let chunks = starts.len() as u64 - 1;
        let settles = |part: &Part| part.stop.is_some();
        let budget = evaluator.meter.budget();
        // Sharing out each level of a search would take a round of shards for each.
        let is_shared_out = self.shared.driver.share() == Share::Whole || sweep.collection.spacing() != Spacing::Staged;
        let is_saved = is_shared_out && has_savable_parts(fold) && (!gathers(fold) || sweep.role == Role::Outermost);
        match question.filter(|_| is_saved) {
            Some(question) => {
                let key = self.shared.keys.of(&Work::Loop {
                    question,
                    has_premise: fold.node.has_premise(),
                });
                self.shared.driver.solve(&key, budget, |job| {
                    job.round_until(ROUND, chunks, work, settles).whole()
                })
            }
            None => self.shared.unsaved(budget, |job: &Job| {
                job.local_until(ROUND, chunks, work, settles).whole()
            }),
        }
    }

    /// Small work is quickest in the evaluator. Gives up, leaving no trace, once the loop turns out not to be small.
    fn try_plainly(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Option<Res<Flow>> {
        let positions = 0..sweep.listing.positions();
        if positions.end <= 1 && sweep.listing.weight() == 1 && searches(evaluator, sweep) {
            return Some(evaluator.run(sweep, positions, total));
        }
        let left = self
            .shared
            .handover
            .allow(PATIENCE)
            .saturating_sub(self.site(sweep, |site| site.spent));
        if left.is_zero() || searches(evaluator, sweep) {
            return None;
        }
        let started = Instant::now();
        let budget = evaluator.meter.budget().within(left);
        let mut trial = total.clone();
        let outcome = evaluator.with_budget(&budget, |evaluator| evaluator.run(sweep, positions, &mut trial));
        self.site(sweep, |site| site.spent += started.elapsed());
        if outcome
            .as_ref()
            .is_err_and(|failure| failure.halt() == Some(&Halt::Time))
        {
            return None;
        }
        *total = trial;
        Some(outcome)
    }

    fn site<T>(&self, sweep: &Sweep, work: impl FnOnce(&mut Site) -> T) -> T {
        let place = (std::ptr::from_ref(sweep.fold.node) as usize, sweep.binder);
        work(self.sites.lock().expect("no holder panics").entry(place).or_default())
    }

    /// Code for the loop, specialised to the values around it unless those keep changing.
    fn compiled(&self, evaluator: &Evaluator, sweep: &Sweep) -> Option<Arc<CompiledLoop>> {
        self.site(sweep, |site| {
            let mut shape = Specialisation::of(evaluator, sweep);
            let most_special = if shape.optimisation == Optimisation::Thorough {
                64
            } else {
                3
            };
            if !site.code.contains_key(&shape) && site.code.len() >= most_special {
                shape.generalise();
            }
            if site.code.len() >= MAX_VERSIONS {
                return site.code.get(&shape)?.clone();
            }
            let entry = site.code.entry(shape.clone());
            entry
                .or_insert_with(|| CompiledLoop::new(evaluator, sweep, shape).ok().map(Arc::new))
                .clone()
        })
    }
}

/// Roughly the cases of a loop, with those of any loops inside it.
fn estimate(evaluator: &Evaluator, sweep: &Sweep) -> u64 {
    let is_nested = sweep.role == Role::Outer && evaluator.hides_work(sweep.fold, sweep.binder, sweep.collection);
    sweep
        .listing
        .positions()
        .saturating_mul(sweep.listing.weight())
        .saturating_mul(if is_nested { 64 } else { 1 })
}

fn gathers(fold: Fold) -> bool {
    matches!(fold.reducer, Reducer::List | Reducer::Set)
}

/// Whether a chunk's result can be written down and read back.
fn has_savable_parts(fold: Fold) -> bool {
    fold.body.ty.is_data() || fold.reducer.stops_early()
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
        Err(failure) if failure.halt() != Some(&PENDING) => Err(failure),
        _ => Ok(()),
    }
}

/// Whether the loop may set an engine to work, which should not be started only to be cut short.
fn searches(evaluator: &Evaluator, sweep: &Sweep) -> bool {
    let asks = |node: &Expr| matches!(node.op, Op::Builtin(builtin) if builtin.searches());
    sweep.fold.node.args[sweep.binder + 1..]
        .iter()
        .any(|part| evaluator.context.program.reaches(part, |_| true, asks))
}

fn record(evaluator: &mut Evaluator, question: LoopQuestion, reducer: Reducer, parts: &[Part]) -> Res<()> {
    let (answer, piece) = match parts.last().and_then(|part| part.stop.as_ref()) {
        Some(stop) => (
            true.into(),
            Piece::Witness(LoopWitness::Stop {
                from: stop.start,
                to: stop.end,
            }),
        ),
        None if reducer.stops_early() => (false.into(), Piece::Recount(LoopRecount::Exhausted {})),
        None => {
            let mut merged = Total::new(reducer);
            parts
                .iter()
                .try_for_each(|part| merged.merge(&evaluator.meter, 0, &part.summary))?;
            let values = parts
                .iter()
                .filter(|_| reducer != Reducer::Count)
                .map(|part| part.summary.clone())
                .collect();
            (
                merged.summary(),
                Piece::Recount(LoopRecount::Chunks {
                    cases: parts.iter().map(|part| part.cases).collect(),
                    values,
                }),
            )
        }
    };
    let exhibit = Exhibit::Loop {
        question,
        finding: Finding {
            answer,
            evidence: vec![piece],
        },
    };
    if json(&exhibit).len() <= MAX_RECORD_BYTES {
        Answered::new(&exhibit).note(evaluator);
    } else {
        evaluator.notes.has_oversized_evidence = true;
    }
    Ok(())
}
