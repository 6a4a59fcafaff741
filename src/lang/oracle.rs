//! Whoever answers for what is too big to evaluate plainly. Each method's default is the plain rule.

use std::sync::Arc;

use super::domain::Items;
use super::eval::{Evaluator, Flow, Res, Sweep, Total};
use super::graph::{self, GameValue};
use super::question::{CoinsQuestion, InfectionQuestion, PermsQuestion, Question, SlidingQuestion};
use crate::rules::listing::Listing;
use crate::rules::{coins, infection, patterns, sliding};
use crate::value::{Board, Source, State, Value};

/// A question about the graph of a system's states. Two states in it are comparable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StateQuestion {
    Layers { start: Arc<State>, depth: Option<u64> },
    Distance { from: Arc<State>, to: Arc<State> },
    Path { from: Arc<State>, to: Arc<State> },
}

pub trait Oracle: Sync {
    fn ask(&self, evaluator: &mut Evaluator, question: &Question) -> Res {
        answer_plainly(evaluator, question)
    }

    /// The members of `avoiders` or `filling`.
    fn listing(&self, evaluator: &mut Evaluator, source: &Source) -> Res<Arc<dyn Listing>> {
        match source {
            Source::Avoiders { length, patterns } => Ok(patterns::avoiders(*length, patterns, &evaluator.meter)?),
            Source::Filling { grid, size, .. } => Ok(infection::filling(grid, *size)),
            other => unreachable!("the evaluator lists {other} itself"),
        }
    }

    /// The states at this distance, ascending.
    fn layer(&self, evaluator: &mut Evaluator, start: &Arc<State>, distance: u64) -> Res<Arc<dyn Listing>> {
        Ok(Arc::new(Items(graph::layer(evaluator, start, distance)?)))
    }

    fn explore(&self, evaluator: &mut Evaluator, question: &StateQuestion) -> Res {
        graph::explore(evaluator, question)
    }

    fn game(&self, evaluator: &mut Evaluator, position: &Arc<State>) -> Res<GameValue> {
        graph::game(evaluator, position)
    }

    /// Has the effect of [`Evaluator::run`] on all the sweep's positions.
    fn sweep(&self, evaluator: &mut Evaluator, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        evaluator.run(sweep, 0..sweep.listing.positions(), total)
    }
}

/// Answers everything by the rules alone.
pub struct Plain;

impl Oracle for Plain {}

fn answer_plainly(evaluator: &mut Evaluator, question: &Question) -> Res {
    let meter = &evaluator.meter;
    Ok(match question {
        Question::Coins(CoinsQuestion::Weighings { coins, puzzle, .. }) => {
            coins::weighings(*coins, puzzle, meter)?.map_or(Value::Infinity, Value::from)
        }
        Question::Coins(CoinsQuestion::Capacity { weighings, puzzle, .. }) => {
            coins::capacity(*weighings, puzzle, meter)?.into()
        }
        Question::Coins(CoinsQuestion::Strategies { coins, puzzle, depth }) => {
            coins::count_strategies(*coins, puzzle, *depth, meter)?.into()
        }
        Question::Perms(PermsQuestion::Avoiders { length, patterns }) => {
            patterns::count_avoiders(*length, patterns, meter)?.into()
        }
        Question::Infection(InfectionQuestion::Filling { grid, size, .. }) => {
            infection::count_filling(grid, *size, meter)?.into()
        }
        Question::Sliding(question) => slide_plainly(evaluator, question)?,
    })
}

fn slide_plainly(evaluator: &mut Evaluator, question: &SlidingQuestion) -> Res {
    let state = |board: &Board| Arc::new(State::from_board(board));
    let mut explore = |question| graph::explore(evaluator, &question);
    // The exact quotient rules a board out where no plain search could finish.
    let apart = |from: &Board, to: &Board| !sliding::parities(from).contains(&(to.blank(), sliding::parity(to)));
    Ok(match question {
        SlidingQuestion::Layers { start, depth, .. } => {
            explore(StateQuestion::Layers { start: state(start), depth: *depth })?
        }
        SlidingQuestion::Reachable { start } => explore(StateQuestion::Layers { start: state(start), depth: None })?
            .items()
            .iter()
            .filter_map(Value::as_u64)
            .sum::<u64>()
            .into(),
        SlidingQuestion::Connected { from, to } if apart(from, to) => false.into(),
        SlidingQuestion::Distance { from, to } if apart(from, to) => Value::Infinity,
        SlidingQuestion::Path { from, to } if apart(from, to) => Value::List([].into()),
        SlidingQuestion::Connected { from, to } => {
            (explore(StateQuestion::Distance { from: state(from), to: state(to) })? != Value::Infinity).into()
        }
        SlidingQuestion::Distance { from, to } => {
            explore(StateQuestion::Distance { from: state(from), to: state(to) })?
        }
        SlidingQuestion::Path { from, to } => {
            let path = explore(StateQuestion::Path { from: state(from), to: state(to) })?;
            Value::list(path.items().iter().map(|step| graph::state(step).fields[0].clone()))
        }
    })
}
