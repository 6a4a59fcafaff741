//! `verify --push`: every claim to its bound first, then the rest of the time shared evenly among the open ones.

use std::time::Duration;

use super::run::{Decided, Run};
use crate::budget::Halt;
use crate::certificate::Decision;
use crate::lang::source::Diagnostic;
use crate::lang::tree::Program;
use crate::search::verdict::{DEFAULT_TIME, Outcome, Reach};

/// A share shorter than this is not worth starting again for.
const LEAST_SHARE: Duration = Duration::from_millis(20);

pub fn share_out(run: &mut Run, programs: &[Program]) -> Result<Vec<Decided>, Diagnostic> {
    let left = |run: &Run| run.budget.time_left().unwrap_or_default();
    let mut results = Vec::new();
    for program in programs {
        let first_look = run.budget.within(DEFAULT_TIME.min(left(run) / (10 * programs.len()) as u32));
        let budget = if run.is_boundless(program) { first_look } else { run.budget.clone() };
        results.push(run.decide(program, &run.selection.reach(program), &budget));
        run.keep(program, &results[results.len() - 1])?;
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
                run.keep(program, &further)?;
                results[index] = further;
            }
        }
    }
    // The work past the last n finished is where another night would begin.
    run.unfinished |= !running.is_empty() || run.budget.poll() == Err(Halt::Stopped);
    Ok(results)
}
