//! Replays a strategy against every hypothesis.

use std::collections::HashSet;

use crate::budget::Meter;
use crate::evidence::{Fault, Piece, require};
use crate::library::coins::evidence::{Evidence, Node, Witness};
use crate::library::coins::rules::oblivious::{add_load, words_of};
use crate::library::coins::rules::{Classes, Place, Position, Weighing};
use crate::library::coins::{CoinPuzzle, Outcome, Timing};

/// Replays the first piece of evidence, and returns the others.
pub fn replay<'a>(
    evidence: &'a [Evidence],
    puzzle: &CoinPuzzle,
    classes: &Classes,
    coins: u64,
    weighings: u32,
    meter: &Meter,
) -> Result<&'a [Evidence], Fault> {
    match (evidence.first(), puzzle.timing) {
        (Some(Piece::Witness(Witness::Tree { nodes })), Timing::Adaptive) => {
            tree(
                nodes,
                classes,
                classes.start(coins, puzzle.genuine.into()),
                weighings,
                meter,
            )?;
        }
        (Some(Piece::Witness(Witness::Schedule { itineraries })), Timing::Oblivious) => {
            require!(
                itineraries.len() as u64 == coins,
                "a schedule needs one itinerary for each suspect"
            );
            schedule(itineraries, puzzle, weighings as usize, meter)?;
        }
        _ => {
            return Err(Fault::Rejected(
                "the evidence must begin with a strategy of the kind asked for".into(),
            ));
        }
    }
    Ok(&evidence[1..])
}

fn tree(nodes: &[Node], classes: &Classes, start: Position, weighings: u32, meter: &Meter) -> Result<(), Fault> {
    require!(
        !nodes.is_empty() || classes.is_settled(&start),
        "the tree is empty, but the answer is not yet known"
    );
    // Each node's position, and the most weighings that lead to it.
    let mut reached = vec![None; nodes.len().max(1)];
    reached[0] = Some((start, 0));
    for (i, Node { left, right, next }) in nodes.iter().enumerate() {
        let Some((position, made)) = reached[i].take() else {
            return Err(Fault::Rejected(format!("no branch leads to node {i}")));
        };
        meter.tick(10 * position.len() as u64)?;
        require!(made < weighings, "the tree is deeper than {weighings} weighings");
        require!(
            left.len() == position.len() && right.len() == position.len(),
            "node {i} must give a count for each class"
        );
        let fits = (0..position.len()).all(|class| left[class].saturating_add(right[class]) <= position[class]);
        require!(fits, "node {i} weighs coins that are not there");
        let size: u64 = left.iter().sum();
        require!(
            size > 0 && size == right.iter().sum::<u64>(),
            "node {i} has unequal or empty pans"
        );
        for (outcome, branch) in Outcome::ALL.into_iter().zip(next) {
            let after = classes.after(&position, &Weighing { left, right }, outcome);
            let Some(branch) = *branch else {
                require!(
                    classes.is_settled(&after),
                    "node {i} is missing a branch for the outcome {outcome:?}"
                );
                continue;
            };
            require!(
                i < branch && branch < nodes.len(),
                "a branch of node {i} must lead to a later node"
            );
            let (known, most) = reached[branch].get_or_insert((after.clone(), 0));
            require!(*known == after, "node {branch} is shared by different positions");
            *most = (made + 1).max(*most);
        }
    }
    Ok(())
}

fn schedule(itineraries: &[String], puzzle: &CoinPuzzle, weighings: usize, meter: &Meter) -> Result<(), Fault> {
    require!(
        itineraries.iter().all(|text| text.len() == weighings),
        "an itinerary needs a letter for each weighing"
    );
    let mut taken = HashSet::new();
    let mut excess = vec![0; weighings];
    for text in itineraries {
        meter.tick(((10 + weighings) * puzzle.kinds.len()) as u64)?;
        let places = text
            .chars()
            .filter_map(|letter| Some(Place::ALL["-LR".find(letter)?]))
            .collect::<Vec<_>>();
        require!(places.len() == weighings, "an itinerary is a word over -, L and R");
        let is_clear = words_of(puzzle, &places).is_some_and(|words| words.into_iter().all(|word| taken.insert(word)));
        require!(is_clear, "two answers share an outcome word of the itinerary {text}");
        add_load(&mut excess, &places, 1);
    }
    require!(
        excess
            .iter()
            .all(|excess| excess.unsigned_abs() <= puzzle.genuine.into()),
        "the schedule has unequal pans"
    );
    Ok(())
}
