//! Why a claim failed, or what makes a value what it is: the case, the conjunct, and both sides of the comparison.

use std::sync::Arc;

use kernel::budget::Halt;
use kernel::eval::formula::{FairRun, Lasso, RunQuestion};
use kernel::eval::{Bounds, Evaluator, Total, WrittenSystem};
use kernel::evidence::cases::Bound;
use kernel::library::graphs::formats::to_graph6;
use kernel::source::brief;
use kernel::tree::{Binding, Connective, Expr, Fold, Op, Reducer, Relation};
use kernel::value::graph::Graph;
use kernel::value::{Res, Source, State, Type, Value, number, state};

use crate::numbered::run_with_lasso;

const MAX_LINES: usize = 24;
/// In letters.
const LONG_SET: usize = 20;

/// A variable of a loop that has stopped.
pub struct Assignment {
    pub name: String,
    pub value: Value,
    /// For a member of `reachable`, or a run.
    pub trace: Option<Trace>,
}

pub struct Trace {
    /// There is one more than there are moves.
    pub states: Vec<Value>,
    pub moves: Vec<String>,
    pub ending: TraceEnding,
}

pub enum TraceEnding {
    /// At the variable's value, which it reaches from the only start state.
    Arrives,
    /// The same, from one of several.
    ArrivesFromOne,
    /// The moves from this one on repeat for ever.
    Loops(usize),
}

impl Assignment {
    pub fn bound(&self) -> Bound {
        let (trace, cycle) = match &self.trace {
            None => (None, None),
            Some(Trace { states, moves, ending }) => match *ending {
                TraceEnding::Arrives => (Some(moves.clone()), None),
                TraceEnding::ArrivesFromOne => (Some([&[states[0].to_string()], &moves[..]].concat()), None),
                TraceEnding::Loops(from) => (Some(moves[..from].to_vec()), Some(moves[from..].to_vec())),
            },
        };
        Bound {
            name: self.name.clone(),
            value: self.value.to_string(),
            trace,
            cycle,
        }
    }
}

/// The case that the evaluator's frame holds.
pub fn case(evaluator: &mut Evaluator, fold: Fold) -> Res<Vec<Assignment>> {
    let mut assignments = Vec::new();
    for (index, binder) in fold.binders.iter().enumerate() {
        for variable in binder.pattern.variables() {
            // A trace is evidence in itself, so the search for it leaves no note.
            let notes = evaluator.notes.clone();
            let trace = match (binder.binding, evaluator.read(variable).clone()) {
                (Binding::In, Value::State(_)) if fold.node.args[index].is_call_of("runs") => {
                    Some(lasso(evaluator, fold.body)?)
                }
                (Binding::In, Value::State(end)) => way_to(evaluator, fold, index, &end)?,
                _ => None,
            };
            evaluator.notes = notes;
            assignments.push(Assignment {
                name: variable.name.to_string(),
                value: evaluator.value_of(variable)?,
                trace,
            });
        }
    }
    Ok(assignments)
}

/// The first shortest path to a member of `reachable`. If that stands for an orbit, the frame is left with the case that is really reached.
fn way_to(evaluator: &mut Evaluator, fold: Fold, binder: usize, end: &Arc<State>) -> Res<Option<Trace>> {
    let domain = evaluator.lazy(&fold.node.args[binder])?;
    let Some(Source::Reachable { start, .. }) = domain.source() else {
        return Ok(None);
    };
    let states = start.space().path(evaluator, start, end)?.items().to_vec();
    if let Some(last) = states.last().filter(|last| state(last) != end) {
        let _ = evaluator.case(fold, binder, last.clone(), &mut Total::new(fold.reducer))?;
    }
    let ending = if start.origins().len() > 1 {
        TraceEnding::ArrivesFromOne
    } else {
        TraceEnding::Arrives
    };
    Ok(Some(Trace {
        moves: evaluator.host().move_names(&states)?,
        states,
        ending,
    }))
}

/// The run that has settled an [`Op::Runs`] node.
fn lasso(evaluator: &mut Evaluator, node: &Expr) -> Res<Trace> {
    let question = RunQuestion::new(evaluator, node)?;
    let run = match evaluator.oracle.run(evaluator, &question)? {
        Some(FairRun { lasso: None, .. }) => run_with_lasso(evaluator, &question)?,
        run => run,
    };
    let Some(FairRun {
        start,
        lasso: Some(Lasso { trace, cycle }),
    }) = run
    else {
        return Err(Halt::Io("a run was found, and then not found again, which is a bug".into()).into());
    };
    let ending = TraceEnding::Loops(trace.len());
    let moves = [trace, cycle].concat();
    let mut states = vec![start];
    for name in &moves {
        let steps = evaluator.steps(state(&states[states.len() - 1]))?;
        states.extend(
            steps
                .into_iter()
                .find(|(_, step)| step.name == *name)
                .map(|(_, step)| step.to),
        );
    }
    Ok(Trace { states, moves, ending })
}

pub fn spell_case(assignments: &[Assignment]) -> String {
    assignments
        .iter()
        .map(|assignment| format!("{} = {}", assignment.name, brief(&assignment.value)))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The cases at which the `exists` of a true condition have stopped, as far as it is true by those alone.
pub fn witnesses(evaluator: &mut Evaluator, condition: &Expr) -> Res<Vec<Assignment>> {
    let mut found = Vec::new();
    let parts = match (&condition.op, condition.as_fold()) {
        (Op::Logic(Connective::And), _) => &condition.args[..],
        (Op::Let(_), _) => &condition.args[1..],
        (_, Some(fold)) if fold.reducer == Reducer::Exists => {
            found = case(evaluator, fold)?;
            std::slice::from_ref(fold.body)
        }
        _ => &[],
    };
    for part in parts {
        found.extend(witnesses(evaluator, part)?);
    }
    Ok(found)
}

pub fn graph6(value: &Value) -> Option<String> {
    Type::Graph.describes(value).then(|| to_graph6(&Graph::of(value)))
}

/// Each graph as other programs read it, and each move of each trace, with the fields that it changed.
pub fn spell_details(assignments: &[Assignment]) -> Vec<String> {
    let as_text = |Assignment { name, value, .. }: &Assignment| Some(format!("{name} in graph6: {}", graph6(value)?));
    let mut lines: Vec<String> = assignments.iter().filter_map(as_text).collect();
    for Assignment { name, trace, .. } in assignments {
        lines.extend(trace.iter().flat_map(|trace| spell_trace(name, trace)));
    }
    lines
}

fn spell_trace(name: &str, Trace { states, moves, ending }: &Trace) -> Vec<String> {
    let start = brief(&states[0]);
    let mut lines = vec![match ending {
        TraceEnding::Loops(_) => format!("{name} is a run from {start}"),
        _ => format!(
            "{name} is {} move{} from {start}",
            moves.len(),
            if moves.len() == 1 { "" } else { "s" }
        ),
    }];
    for (number, (step, name)) in states.windows(2).zip(moves).enumerate() {
        let before = state(&step[0]);
        let after = state(&step[1]);
        let mut changed = Vec::new();
        for (i, field) in before.instance.names.iter().enumerate() {
            let bounds = before.space_as().map(|system: &WrittenSystem| &system.bounds[i]);
            changes(field, bounds, &before.fields[i], &after.fields[i], &mut changed);
        }
        lines.push(format!("{:4}. {name}: {}", number + 1, changed.join(", ")));
    }
    match *ending {
        TraceEnding::Loops(from) if from == moves.len() => lines.push("and stays there for ever, with no step".into()),
        TraceEnding::Loops(from) => lines.insert(1 + from, "and then, for ever:".into()),
        TraceEnding::Arrives | TraceEnding::ArrivesFromOne => {}
    }
    lines
}

fn changes(place: &str, bounds: Option<&Bounds>, before: &Value, after: &Value, changed: &mut Vec<String>) {
    let differing = || {
        before
            .items()
            .iter()
            .zip(after.items())
            .enumerate()
            .filter(|(_, (old, new))| old != new)
    };
    let part = |offset| bounds.and_then(|bounds| bounds.part(offset));
    let spell = |value: &Value| brief(&bounds.map_or(value.to_string(), |bounds| bounds.spell(value)));
    match (before, bounds) {
        _ if before == after => {}
        (Value::List(_), _) if before.items().len() == after.items().len() && differing().count() <= 2 => {
            differing().for_each(|(i, (old, new))| changes(&format!("{place}[{}]", i + 1), part(i), old, new, changed))
        }
        (_, Some(Bounds::Tuple(_, names))) if !names.is_empty() => differing()
            .for_each(|(i, (old, new))| changes(&format!("{place}.{}", names[i]), part(i), old, new, changed)),
        // Two long sets would be cut short before the place where they differ.
        (Value::Set(_), _) if before.to_string().len().max(after.to_string().len()) > LONG_SET => {
            for (verb, has, lacks) in [("gains", after, before), ("loses", before, after)] {
                let members = Value::set(
                    has.items()
                        .iter()
                        .filter(|member| !lacks.items().contains(member))
                        .cloned(),
                );
                changed.extend((!members.items().is_empty()).then(|| format!("{place} {verb} {}", spell(&members))));
            }
        }
        _ => changed.push(format!("{place} {} -> {}", spell(before), spell(after))),
    }
}

/// Says why a condition is as it is. It evaluates parts again, so it stops early if the budget runs out.
pub fn why(evaluator: &mut Evaluator, condition: &Expr, truth: bool) -> Vec<String> {
    let mut lines = Vec::new();
    let _ = explain(evaluator, condition, truth, &mut lines);
    lines
}

fn explain(evaluator: &mut Evaluator, expr: &Expr, truth: bool, lines: &mut Vec<String>) -> Res<()> {
    let args = &expr.args;
    let show = |lines: &mut Vec<String>, part: &Expr, value: &Value| {
        // Finding the digits of a huge number takes seconds, and cannot be interrupted.
        let words = number::words(value);
        let spelled = if words > 1 << 14 {
            format!("a number of about {} digits", words * 77 / 4)
        } else {
            brief(value)
        };
        if brief(&part.span.quote()) != spelled {
            lines.push(format!("  {} = {spelled}", brief(&part.span.quote())));
        }
    };
    let state = |lines: &mut Vec<String>, text: String| lines.push(format!("`{}` is {truth}", brief(&text)));
    match (&expr.op, truth) {
        _ if lines.len() >= MAX_LINES => {}
        (Op::Literal(_), _) => {}
        // `a ≢ b (mod m)`, whose inner node has no text of its own.
        (Op::Not, _) if args[0].span.bytes == expr.span.bytes => state(lines, expr.span.quote()),
        (Op::Not, _) => explain(evaluator, &args[0], !truth, lines)?,
        (Op::Logic(connective), _) => {
            let left = evaluator.truth(&args[0])?;
            let (left_matters, right) = match connective {
                Connective::And => (truth || !left, left.then_some(truth)),
                Connective::Or => (!truth || left, (!left).then_some(truth)),
                Connective::Implies | Connective::Premise => (!left, left.then_some(truth)),
                Connective::Iff => (true, Some(left == truth)),
            };
            if left_matters {
                explain(evaluator, &args[0], left, lines)?;
            }
            right.map_or(Ok(()), |right| explain(evaluator, &args[1], right, lines))?;
        }
        (Op::If, _) => {
            let branch = if evaluator.truth(&args[0])? { 1 } else { 2 };
            explain(evaluator, &args[branch], truth, lines)?;
        }
        (Op::Let(pattern), _) => {
            let value = evaluator.lazy(&args[0])?;
            lines.push(format!("with {pattern} = {}", brief(&value)));
            evaluator.assign(pattern, value);
            explain(evaluator, &args[1], truth, lines)?;
        }
        (Op::Fold(Reducer::Forall, _), false) | (Op::Fold(Reducer::Exists, _), true) => {
            let Some(fold) = expr.as_fold() else { return Ok(()) };
            if evaluator.bind(fold, 0, &mut Total::new(fold.reducer))?.is_break() {
                let case = case(evaluator, fold)?;
                lines.push(format!(
                    "{}: {}",
                    if truth { "witness" } else { "counterexample" },
                    spell_case(&case)
                ));
                lines.extend(spell_details(&case));
                explain(evaluator, fold.body, truth, lines)?;
            }
        }
        (Op::Compare(relations), false) => {
            if let Some((link, left, right)) = evaluator.failing_link(relations, args)? {
                state(lines, args[link].span.to(&args[link + 1].span).quote());
                show(lines, &args[link], &left);
                show(lines, &args[link + 1], &right);
            }
        }
        (Op::Compare(_) | Op::Congruent | Op::Builtin(_) | Op::Defined(..) | Op::Call(..), _) => {
            state(lines, expr.span.quote());
            let mut values = Vec::new();
            for arg in args {
                values.push(evaluator.lazy(arg)?);
                if !matches!(arg.op, Op::Literal(_)) {
                    show(lines, arg, &values[values.len() - 1]);
                }
            }
            if let Op::Call(_, index) = expr.op
                && let Some(clause) = evaluator.context.program.functions[index].clause_for(&values)
            {
                values.resize(clause.slots, Value::Int(0));
                evaluator.with_frame(values, |evaluator| explain(evaluator, &clause.body, truth, lines))?;
            }
        }
        _ => state(lines, expr.span.quote()),
    }
    Ok(())
}

/// For a `min` or `max`, the first case that attains its value.
pub fn attaining(expr: &Expr, value: &Value) -> Option<Expr> {
    let fold = expr
        .as_fold()
        .filter(|fold| matches!(fold.reducer, Reducer::Min | Reducer::Max))?;
    let wanted = Expr {
        ty: fold.body.ty.clone(),
        ..Expr::literal(value.clone(), &fold.body.span)
    };
    let test = Expr {
        ty: Type::Bool,
        ..Expr::new(
            Op::Compare(vec![Relation::Equal]),
            vec![fold.body.clone(), wanted],
            fold.body.span.clone(),
        )
    };
    let args = expr.args[..expr.args.len() - 1].iter().cloned().chain([test]).collect();
    Some(Expr {
        ty: Type::Bool,
        ..Expr::new(
            Op::Fold(Reducer::Exists, fold.binders.to_vec()),
            args,
            expr.span.clone(),
        )
    })
}
