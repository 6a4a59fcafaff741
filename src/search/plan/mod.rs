//! What a claim would cost, found by running it with an oracle that tries a little of each big thing and forecasts
//! the rest. The answers that it makes up keep the evaluation going, and mean nothing.

mod loops;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use dashu_int::IBig;
use kernel::budget::{Budget, Meter};
use kernel::eval::formula::{FairRun, RunQuestion};
use kernel::eval::{Context, Evaluator, Nesting, Oracle, Sweep, Total, WrittenSystem};
use kernel::library::Question;
use kernel::tree::{Calling, Expr, Op, Program, Reducer, Route};
use kernel::value::octal::{HeapQuestion, Octal};
use kernel::value::{
    Class, Failure, Flow, GameValue, Inquiry, Items, Listing, Res, State, StateQuestion, Value, Worth, integers, state,
};

use crate::engines::{Answers, Engines};
use crate::families;
use crate::ir::Passes;
use crate::jit::Successors;
use crate::job::{Driver, Forecast, Settings};
use crate::shared::{Handover, Shared};
use crate::statespace::{DENSE_LIMIT, Packed};

/// For trying one thing, for one value of n, and for one claim.
const TRIAL: Duration = Duration::from_millis(40);
const STEP: Duration = Duration::from_millis(1200);
const CLAIM: Duration = Duration::from_millis(3500);
const MAX_ROWS: u32 = 24;

/// The cost of a finite claim, or of one value of an open binder.
#[derive(Clone, Debug, Default)]
pub struct Cost {
    pub at: Option<IBig>,
    pub cases: f64,
    pub memory: u64,
    pub disk: u64,
    /// On one core.
    pub seconds: f64,
    /// Some of the work could not be estimated, or depends on an answer that was not worked out.
    pub is_partial: bool,
    /// The figures are for all that the search might meet, and it may meet far less.
    pub is_ceiling: bool,
    /// A system was not searched to its end, and its types set no useful bound.
    pub is_unbounded: bool,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub engines: BTreeSet<String>,
    /// Whether any loop or system is compiled.
    pub is_compiled: bool,
    /// What is left to the plain evaluator, and why.
    pub obstacles: BTreeSet<String>,
    /// What cuts a loop short, and what keeps one from being cut short.
    pub pruning: BTreeSet<String>,
    /// Whether each vast loop goes to the SAT solver, and why; how far the trial of each large system got.
    pub methods: BTreeSet<String>,
    pub costs: Vec<Cost>,
}

struct Planner<'a> {
    engines: Engines<'a>,
    /// The last cost is the one being added up.
    plan: Mutex<Plan>,
}

impl Planner<'_> {
    fn note(&self, change: impl FnOnce(&mut Plan, &mut Cost)) {
        let plan = &mut *self.plan.lock().expect("no holder panics");
        let mut cost = plan.costs.pop().unwrap_or_default();
        change(plan, &mut cost);
        plan.costs.push(cost);
    }

    fn add(&self, forecast: Forecast) {
        self.note(|plan, cost| {
            plan.engines.insert(forecast.engine);
            cost.memory = cost.memory.max(forecast.memory);
            cost.disk = cost.disk.max(forecast.disk);
            cost.cases += forecast.cases.unwrap_or(0.0);
            cost.seconds += forecast.time.map_or(0.0, |time| time.as_secs_f64());
            cost.is_partial |= forecast.time.is_none();
        });
    }

    /// The real answer if it comes quickly, and how long that took.
    fn trial<T>(
        &self,
        evaluator: &mut Evaluator,
        time: Duration,
        work: impl FnOnce(&mut Evaluator) -> Res<T>,
    ) -> Res<Option<(T, Duration)>> {
        let started = Instant::now();
        let budget = evaluator.meter.budget().within(time);
        match evaluator.with_budget(&budget, work) {
            Err(failure) if failure.halt().is_some() => Ok(None),
            outcome => outcome.map(|answer| Some((answer, started.elapsed()))),
        }
    }

    /// Tries a question about a system. If it is not small, all that is known is the space that its types allow.
    fn states<T>(
        &self,
        evaluator: &mut Evaluator,
        start: &Arc<State>,
        work: impl FnOnce(&mut Evaluator) -> Res<T>,
    ) -> Res<Option<T>> {
        let name = &start.instance.name;
        let engine = format!("states of {name}");
        let is_new = !self.plan.lock().expect("no holder panics").engines.contains(&engine);
        let answer = self.trial(evaluator, TRIAL, work)?;
        let mut forecast = Forecast {
            engine,
            time: answer.as_ref().map(|answer| answer.1),
            ..Forecast::default()
        };
        if state(&start.origins()[0]).space_as::<WrittenSystem>().is_some() && (is_new || answer.is_none()) {
            match Packed::new(evaluator.context.program, start, &Successors::Changed) {
                Ok(Packed { layout, moves, .. }) => {
                    self.compiled(moves.handed_over());
                    let declared = layout.declared_states();
                    if answer.is_none() && declared <= DENSE_LIMIT as f64 {
                        forecast.cases = Some(declared);
                        forecast.memory = (declared * (0.125 + 8.0 * layout.words as f64)) as u64;
                        self.note(|_, cost| cost.is_ceiling = true);
                    }
                }
                Err(cause) => self.note(|plan, _| _ = plan.obstacles.insert(format!("the moves of {name}: {cause}"))),
            }
        }
        if answer.is_none() {
            self.note(|_, cost| cost.is_unbounded |= forecast.cases.is_none());
            self.say_how_far(evaluator, start)?;
        }
        self.add(forecast);
        Ok(answer.map(|answer| answer.0))
    }

    /// The size of a system cannot be foretold, but its pace can be shown.
    fn say_how_far(&self, evaluator: &mut Evaluator, start: &Arc<State>) -> Res<()> {
        let opening = format!("a search of {} ", start.instance.name);
        if self
            .plan
            .lock()
            .expect("no holder panics")
            .methods
            .iter()
            .any(|line| line.starts_with(&opening))
        {
            return Ok(());
        }
        let mut sizes = Vec::new();
        let finished = self.trial(evaluator, 10 * TRIAL, |evaluator| {
            while sizes.last() != Some(&0) {
                sizes.push(self.engines.layer(evaluator, start, sizes.len() as u64)?.positions());
            }
            Ok(())
        })?;
        let states: u64 = sizes.iter().sum();
        let line = match finished {
            Some(_) => format!("{opening}finds {states} states"),
            None => format!(
                "{opening}had found {states} states in {} layers after about half a second on one core, and was not over",
                sizes.len()
            ),
        };
        self.note(|plan, _| _ = plan.methods.insert(line));
        Ok(())
    }

    fn compiled<'t>(&self, handed_over: impl Iterator<Item = &'t String>) {
        self.note(|plan, _| {
            plan.is_compiled = true;
            plan.obstacles.extend(
                handed_over.map(|part| format!("{part} has no compiled form, and is evaluated plainly in each case")),
            );
        });
    }

    fn made_up<T>(&self, answer: T) -> T {
        self.note(|_, cost| cost.is_partial = true);
        answer
    }
}

impl Oracle for Planner<'_> {
    fn ask(&self, evaluator: &mut Evaluator, question: &dyn Inquiry) -> Res {
        let engine = families::engine(Question::of(question));
        let mut forecast = engine.forecast();
        let may_be_quick = forecast.time.is_none_or(|time| time < 4 * TRIAL) && forecast.disk == 0;
        let answer = if may_be_quick {
            self.trial(evaluator, TRIAL, |evaluator| self.engines.ask(evaluator, question))?
        } else {
            None
        };
        forecast.time = answer.as_ref().map(|answer| answer.1).or(forecast.time);
        self.add(forecast);
        Ok(answer.map_or_else(|| engine.placeholder(), |answer| answer.0))
    }

    fn defined(&self, meter: &Meter, name: &str, arguments: &[Value]) -> Res<Option<Value>> {
        self.engines.defined(meter, name, arguments)
    }

    fn listing(&self, evaluator: &mut Evaluator, class: &Arc<dyn Class>) -> Res<Arc<dyn Listing>> {
        self.engines.listing(evaluator, class)
    }

    fn layer(&self, evaluator: &mut Evaluator, start: &Arc<State>, distance: u64) -> Res<Arc<dyn Listing>> {
        let layer = self.states(evaluator, start, |evaluator| {
            self.engines.layer(evaluator, start, distance)
        })?;
        Ok(layer.unwrap_or_else(|| Arc::new(Items([].into()))))
    }

    fn explore(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res {
        let (StateQuestion::Layers { start, .. }
        | StateQuestion::Distance { from: start, .. }
        | StateQuestion::Path { from: start, .. }) = question;
        let answer = self.states(evaluator, start, |evaluator| {
            self.engines.systems.answer(evaluator, question)
        })?;
        Ok(answer.unwrap_or(if let StateQuestion::Distance { .. } = question {
            Value::Int(0)
        } else {
            Value::List([].into())
        }))
    }

    fn game(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<GameValue> {
        let value = self.states(evaluator, position, |evaluator| self.engines.game(evaluator, position))?;
        Ok(value.unwrap_or(GameValue::from_options(&[])))
    }

    fn worth(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res {
        let worth = self.states(evaluator, position, |evaluator| {
            self.engines.games.worth(evaluator, position)
        })?;
        Ok(worth.unwrap_or(Worth::Draw).into())
    }

    fn wins(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<bool> {
        Ok(self
            .states(evaluator, position, |evaluator| self.engines.wins(evaluator, position))?
            .unwrap_or(false))
    }

    fn run(&self, evaluator: &mut Evaluator, question: &RunQuestion) -> Res<Option<FairRun>> {
        Ok(self
            .states(evaluator, &question.start, |evaluator| {
                self.engines.run(evaluator, question)
            })?
            .flatten())
    }

    fn heaps(&self, evaluator: &mut Evaluator, game: &Octal, question: &HeapQuestion) -> Res {
        let answer = self.trial(evaluator, TRIAL, |evaluator| {
            self.engines.heaps(evaluator, game, question)
        })?;
        self.add(Forecast {
            engine: "heap games: rare and common values".into(),
            time: answer.as_ref().map(|answer| answer.1),
            ..Forecast::default()
        });
        Ok(answer.map_or_else(
            || {
                if let HeapQuestion::Period = question {
                    Value::tuple([0, 1])
                } else {
                    Value::Int(0)
                }
            },
            |answer| answer.0,
        ))
    }

    fn sweep(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        if let Some(intention) = self.engines.sat.intention(evaluator, sweep)? {
            let domain = &sweep.fold.node.args[sweep.binder].span;
            let line = format!("{domain}: the loop over `{:.80}` {}", domain.quote(), intention.reason);
            self.note(|plan, _| _ = plan.methods.insert(line));
            if intention.is_solved {
                self.note(|plan, _| _ = plan.engines.insert("the SAT solver".into()));
            }
            if !intention.is_enumerated {
                let members = evaluator
                    .host()
                    .length(sweep.collection)?
                    .as_count()
                    .unwrap_or_default();
                self.add(Forecast {
                    engine: "the SAT solver".into(),
                    cases: Some(members.to_f64().value()),
                    ..Forecast::default()
                });
                return Ok(Flow::Continue(()));
            }
        }
        self.forecast_loop(evaluator, sweep, total)
    }
}

fn recurs(program: &Program, expr: &Expr) -> bool {
    let is_recursive =
        |node: &Expr| matches!(node.op, Op::Call(_, index) if program.functions[index].calling == Calling::Recursive);
    program.reaches(expr, |_| true, is_recursive)
}

/// `bound` is where an open claim would stop. The plan goes a little past it, to help in choosing another.
pub fn plan(program: &Program, bound: Option<&IBig>, route: Option<Route>, budget: &Budget) -> Result<Plan, Failure> {
    let driver = Driver::new(Settings {
        threads: Some(1),
        ..Settings::default()
    });
    let answers = Answers::default();
    let context = Context::new(program);
    let planner = Planner {
        engines: Engines::new(
            Shared::new(program, &driver, Handover::WhenLarge, Passes::default(), route),
            &answers,
            budget,
        ),
        plan: Mutex::default(),
    };
    let budget = budget.within(CLAIM);
    let evaluator = &mut Evaluator::new(&context, &planner, &budget);
    let step = |evaluator: &mut Evaluator, at: Option<IBig>, run: &dyn Fn(&mut Evaluator, &mut Total) -> Res<()>| {
        planner
            .plan
            .lock()
            .expect("no holder panics")
            .costs
            .push(Cost { at, ..Cost::default() });
        // Made-up answers may make the claim false, so its cases are only counted.
        let started = Instant::now();
        let mut total = Total::new(Reducer::Count);
        let outcome = evaluator.with_budget(&budget.within(STEP), |evaluator| run(evaluator, &mut total));
        planner.note(|_, cost| {
            cost.is_partial |= outcome.is_err();
            if cost.seconds == 0.0 {
                cost.seconds = started.elapsed().as_secs_f64();
            }
            cost.cases = cost.cases.max(total.cases.to_f64().value().max(1.0));
        });
    };
    match evaluator.enter_statement()? {
        Some(fold) if fold.is_open() => {
            let first = evaluator.first_value(fold)?;
            let last = bound.map_or(&first + (MAX_ROWS - 1), |bound| bound.max(&first) + 3u8);
            // A long range is shown at evenly spaced values.
            let stride = (&last - &first) / MAX_ROWS + 1u8;
            let values = std::iter::successors(Some(first.clone()), |n| Some(n + &stride)).take_while(|n| *n <= last);
            for n in values
                .chain(bound.filter(|&bound| *bound >= first).cloned())
                .collect::<BTreeSet<_>>()
            {
                evaluator.nesting = Nesting::Outside { breadth: 16 };
                step(evaluator, Some(n.clone()), &|evaluator, total| {
                    evaluator
                        .over(fold, 0, &integers(n.clone(), n.clone()), total)
                        .map(drop)
                });
                // It has also done the work of the values between, which a run would have remembered.
                planner.note(|_, cost| cost.is_ceiling |= stride > IBig::ONE && recurs(program, fold.node));
                let hopeless = planner
                    .plan
                    .lock()
                    .expect("no holder panics")
                    .costs
                    .last()
                    .is_some_and(|cost| cost.seconds > 1e8);
                if budget.poll().is_err() || (hopeless && bound.is_none_or(|bound| n >= *bound)) {
                    break;
                }
            }
        }
        Some(fold) => step(evaluator, None, &|evaluator, total| {
            evaluator.bind(fold, 0, total).map(drop)
        }),
        None => step(evaluator, None, &|evaluator, _| {
            let mut parts = vec![&program.statement.body];
            while let Some(part) = parts.pop() {
                if let Op::Logic(_) = part.op {
                    parts.extend(&part.args)
                } else {
                    drop(evaluator.value(part)?)
                }
            }
            Ok(())
        }),
    }
    Ok(std::mem::take(&mut *planner.plan.lock().expect("no holder panics")))
}
