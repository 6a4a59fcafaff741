//! `verify --push`: every claim to its bound first, then the rest of the time shared evenly among the open ones.

use std::time::Duration;

use super::remark;
use super::run::{Decided, Run};
use crate::budget::Halt;
use crate::certificate::{Certificate, Decision};
use crate::lang::source::Diagnostic;
use crate::lang::tree::Program;
use crate::search::verdict::{DEFAULT_TIME, Outcome, Reach};
use crate::value::Value;

/// A share shorter than this is not worth starting again for.
const LEAST_SHARE: Duration = Duration::from_millis(20);

pub fn share_out(run: &mut Run, programs: &[Program]) -> Result<Vec<Decided>, Diagnostic> {
    let left = |run: &Run| run.budget.time_left().unwrap_or_default();
    let mut results = Vec::new();
    for program in programs {
        let first_look = run.budget.within(DEFAULT_TIME.min(left(run) / (10 * programs.len()) as u32));
        let budget = if run.is_boundless(program) { first_look } else { run.budget.clone() };
        results.push(run.decide(program, &run.selection.reach(program), &budget));
        keep(run, program, &results[results.len() - 1])?;
    }
    let can_go_on = |program: &Program, outcome: &Outcome| match outcome {
        Outcome::Decided { certificate, limit: None | Some(Halt::Time), .. } => {
            program.statement.is_open() && matches!(certificate.verdict, Decision::Holds | Decision::Vacuous)
        }
        _ => matches!(outcome, Outcome::Undecided { halt: Halt::Time, .. }) && program.statement.is_open(),
    };
    let mut running: Vec<usize> =
        (0..programs.len()).filter(|&index| can_go_on(&programs[index], &results[index].outcome)).collect();
    // A claim that ends early leaves its time to the others, which may take another turn.
    while !running.is_empty() && left(run) > LEAST_SHARE * running.len() as u32 && run.budget.poll().is_ok() {
        let turn = std::mem::take(&mut running);
        for (place, &index) in turn.iter().enumerate() {
            if run.is_stopped() {
                break;
            }
            let program = &programs[index];
            let mut further =
                run.decide(program, &Reach::Onward, &run.budget.within(left(run) / (turn.len() - place) as u32));
            running.extend(can_go_on(program, &further.outcome).then_some(index));
            let reached = |outcome: &Outcome| {
                outcome
                    .certificate()
                    .map(|certificate| (certificate.verdict == Decision::Refuted, certificate.upto.clone()))
            };
            let bound = match run.selection.reach(program) {
                Reach::To(bound) => Some((false, Some(bound.into()))),
                Reach::Onward => None,
            };
            if matches!(further.outcome, Outcome::Error(_))
                || reached(&further.outcome) >= reached(&results[index].outcome).max(bound)
            {
                further.took += results[index].took;
                keep(run, program, &further)?;
                results[index] = further;
            }
        }
    }
    // The work past the last n finished is where another night would begin.
    run.unfinished |= !running.is_empty() || run.is_stopped();
    for (program, decided) in programs.iter().zip(&results) {
        if let Some(upto) = earlier_reach(run, &decided.outcome) {
            remark(format!("{}: an earlier certificate goes up to {upto}, and it stays", program.statement.id));
        }
    }
    Ok(results)
}

/// Every push starts from the bounds, and one that is cut short must not undo the night before.
fn keep(run: &mut Run, program: &Program, decided: &Decided) -> Result<(), Diagnostic> {
    if earlier_reach(run, &decided.outcome).is_none() {
        return run.keep(program, decided);
    }
    run.score(program, decided);
    Ok(())
}

/// How far the stored certificate of the same claim holds, if that is further. A b-file may have changed since.
fn earlier_reach(run: &Run, outcome: &Outcome) -> Option<Value> {
    let holds = |certificate: &Certificate| certificate.verdict == Decision::Holds && certificate.data.is_empty();
    let new = outcome.certificate().filter(|new| holds(new) && !run.resources.fresh)?;
    let old = Certificate::parse(&std::fs::read_to_string(run.certificate_path(&new.id)).ok()?).ok()?;
    (holds(&old) && old.source == new.source && old.upto > new.upto).then_some(old.upto)?
}
