//! The moves of a user's system.

use super::memo::weight;
use super::operations::{offset, replaced};
use super::systems::require_within_bounds;
use super::{Evaluator, WrittenSystem};
use crate::tree::{Fairness, Move, Name};
use crate::value::{Failure, MoveVisitor, Outcome, Res, State, Transition, Value};

/// A move as fairness sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Action {
    pub name: Name,
    pub fairness: Fairness,
    /// Those of [`Move::fair_parameters`].
    pub parameters: Vec<Value>,
}

impl Evaluator<'_> {
    /// How the game has ended in this state, if an `ends` says that it has.
    pub fn ending(&mut self, state: &State) -> Res<Option<Outcome>> {
        let (Some(&WrittenSystem { index, .. }), Some(system)) = (state.space_as(), self.system_of(state)) else {
            return Ok(None);
        };
        if system.endings.is_empty() {
            return Ok(None);
        }
        self.in_system(index, &[&state.instance.arguments, &state.fields], |evaluator| {
            for (outcome, condition) in &system.endings {
                if evaluator.truth(condition)? {
                    return Ok(Some(*outcome));
                }
            }
            Ok(None)
        })
    }

    /// Visits the moves that are possible, in the order written.
    pub(super) fn each_move(&mut self, index: usize, from: &State, visit: &mut MoveVisitor) -> Res<()> {
        if self.ending(from)?.is_some() {
            return Ok(());
        }
        let moves = &self.context.program.systems[index].moves;
        self.in_system(index, &[&from.instance.arguments, &from.fields], |evaluator| {
            for transition in moves {
                for case in evaluator.value(&transition.cases)?.items() {
                    let parameters = case.items()[0].items();
                    let assignments = &case.items()[1..];
                    evaluator
                        .meter
                        .tick(20 + from.fields.iter().map(weight).sum::<u64>() / 2)?;
                    let blame = |failure: Failure| {
                        failure
                            .at(&transition.cases.span)
                            .within(|| Transition::label(&transition.name, parameters))
                    };
                    visit(
                        &transition.name,
                        parameters,
                        apply(from, transition, assignments).map_err(blame)?.into(),
                    );
                }
            }
            Ok(())
        })
    }

    /// The moves that are possible, each with its action.
    pub fn actions(&mut self, from: &State) -> Res<Vec<(Action, Transition)>> {
        let moves = self.system_of(from).map_or(&[][..], |system| &system.moves);
        let mut actions = Vec::new();
        from.space().each_move(self, from, &mut |name, parameters, to| {
            let written = moves.iter().find(|transition| *transition.name == *name);
            let action = Action {
                name: name.into(),
                fairness: written.map_or(Fairness::Unfair, |written| written.fairness),
                parameters: written
                    .iter()
                    .flat_map(|written| written.fair_parameters())
                    .map(|place| parameters[place].clone())
                    .collect(),
            };
            actions.push((
                action,
                Transition {
                    name: Transition::label(name, parameters),
                    to,
                },
            ));
        })?;
        Ok(actions)
    }

    /// Those of them that change the state.
    pub fn steps(&mut self, from: &State) -> Res<Vec<(Action, Transition)>> {
        let mut actions = self.actions(from)?;
        actions.retain(|(_, transition)| **crate::value::state(&transition.to) != *from);
        Ok(actions)
    }
}

/// The indices and then the value of an assignment, unless an `if` leaves it out.
fn made(assignment: &Value) -> Option<(&Value, &[Value])> {
    match assignment {
        Value::List(at_most_one) => at_most_one.first()?.items().split_last(),
        _ => assignment.items().split_last(),
    }
}

/// Makes a move's assignments together. Where two places overlap, they must agree.
fn apply(from: &State, transition: &Move, assignments: &[Value]) -> Res<State> {
    let WrittenSystem { bounds, .. } = from.space_as().expect("only a written system has moves to apply");
    let names = &from.instance.names;
    let all = || {
        transition
            .targets
            .iter()
            .zip(assignments)
            .filter_map(|(&target, assignment)| Some((target, made(assignment)?)))
    };
    let mut fields = from.fields.clone();
    for (count, (target, (value, indices))) in all().enumerate() {
        fields[target] = replaced(&fields[target], indices, value)?;
        let is_undone = |(other, (value, place)): (usize, (&Value, &[Value]))| {
            other == target
                && place.iter().zip(indices).all(|(a, b)| a == b)
                && held(&fields[target], place) != Some(value)
        };
        if all().take(count).any(is_undone) {
            let place: String = indices.iter().map(|index| format!("[{index}]")).collect();
            return Err(format!(
                "`{}{place}` is assigned twice in one move, with different values",
                names[target]
            )
            .into());
        }
    }
    all().try_for_each(|(target, _)| require_within_bounds(&names[target], &bounds[target], &fields[target]))?;
    Ok(from.with_fields(fields))
}

fn held<'v>(whole: &'v Value, indices: &[Value]) -> Option<&'v Value> {
    indices
        .iter()
        .try_fold(whole, |whole, index| whole.items().get(offset(index, usize::MAX).ok()?))
}
