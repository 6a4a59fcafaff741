//! Examining the answers to questions about a user's system.

use std::sync::Arc;

use crate::eval::{Evaluator, graph};
use crate::evidence::cases::{SystemEvidence, SystemRecount, SystemWitness};
use crate::evidence::{Audit, Fault, Finding, Piece, Redone, require};
use crate::value::{State, StateQuestion, Value, state};

pub fn examine(
    audit: &Audit,
    evaluator: &mut Evaluator,
    question: &StateQuestion,
    finding: &Finding<SystemEvidence>,
) -> Result<(), Fault> {
    let [Piece::Recount(SystemRecount::Layers { sizes }), witness @ ..] = &finding.evidence[..] else {
        return Err(Fault::Rejected("a search of states needs its layers".into()));
    };
    require!(!sizes.is_empty() && !sizes.contains(&0), "a layer is empty");
    let (start, target, last) = match question {
        StateQuestion::Layers { start, depth } => {
            require!(
                witness.is_empty() && finding.answer == Value::list(sizes.iter().copied()),
                "the answer is not the layers"
            );
            require!(
                depth.is_none_or(|depth| sizes.len() as u64 - 1 <= depth),
                "the layers go past the depth asked for"
            );
            (start, None, depth.unwrap_or(u64::MAX))
        }
        StateQuestion::Distance { from, to } | StateQuestion::Path { from, to } => {
            let to = Value::State(to.clone());
            let distance = match witness {
                [] if finding.answer == Value::Infinity => u64::MAX,
                [Piece::Witness(SystemWitness::Trace { moves })] if finding.answer == moves.len().into() => {
                    require!(follow(evaluator, from, moves)? == to, "the trace ends elsewhere");
                    require!(sizes.len() == moves.len() + 1, "the layers do not end at the distance");
                    moves.len() as u64
                }
                _ => return Err(Fault::Rejected("a finite distance needs a trace of that length".into())),
            };
            (from, Some(to), distance)
        }
    };
    let Some(_under_way) = audit.divider.undivided("the states") else {
        return Ok(());
    };
    let allowance = audit.allowance();
    for (distance, &size) in (0..=last).zip(sizes.iter().chain([&0])) {
        let layer = match evaluator
            .with_budget(&allowance, |evaluator| graph::layer(evaluator, start, distance))
            .map_err(Fault::from)
        {
            Err(Fault::Halted(_)) => {
                audit.note_gap(
                    format!("the states of {:.100}", start.to_string()),
                    Redone::first(distance, "layers"),
                );
                break;
            }
            outcome => outcome?,
        };
        require!(
            layer.len() as u64 == size,
            "layer {distance} has size {}, not {size}",
            layer.len()
        );
        require!(
            distance == last || target.as_ref().is_none_or(|to| layer.binary_search(to).is_err()),
            "a shorter trace exists"
        );
    }
    Ok(())
}

/// The state that these moves lead to. Where there are several start states, one of them comes first.
pub fn follow(evaluator: &mut Evaluator, start: &Arc<State>, moves: &[String]) -> Result<Value, Fault> {
    let origins = start.origins();
    let (first, moves) = match (&origins[..], moves) {
        ([only], _) => (Some(only), moves),
        (several, [name, moves @ ..]) => (several.iter().find(|origin| origin.to_string() == *name), moves),
        (_, []) => (None, moves),
    };
    let first = first.ok_or(Fault::Rejected(
        "the trace does not begin with one of the start states".into(),
    ))?;
    moves.iter().try_fold(first.clone(), |at, name| {
        let made = evaluator
            .host()
            .transitions(state(&at))?
            .into_iter()
            .find(|transition| transition.name == *name);
        made.map(|transition| transition.to)
            .ok_or_else(|| Fault::Rejected(format!("the move {name} is illegal at {at}")))
    })
}
