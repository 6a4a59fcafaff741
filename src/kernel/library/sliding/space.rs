//! A sliding puzzle as a state space. It puts the questions about it as [`SlidingQuestion`]s, which have evidence.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use super::board::{Board, Metric};
use super::question::SlidingQuestion;
use super::rules;
use crate::library::ask;
use crate::source::brief;
use crate::value::{
    Host, Instance, Method, MoveVisitor, Res, State, StateQuestion, StateSpace, StateType, Type, Value, join, state,
};

const TILES: usize = 0;

/// The name has a space, so that no system of a user's can share it.
pub fn board_type() -> Type {
    let fields = vec![
        ("tiles".into(), Type::Number.list()),
        ("blank".into(), Type::Number.pair(Type::Number)),
    ];
    Type::State(Arc::new(StateType {
        name: "the sliding puzzle".into(),
        fields,
    }))
}

#[derive(Debug)]
struct Sliding {
    rows: usize,
    cols: usize,
    metric: Metric,
}

impl Board {
    /// The board of a state, if that is a state of a sliding puzzle.
    pub fn of(state: &State) -> Option<Self> {
        let &Sliding { rows, cols, metric } = state.space_as()?;
        let tiles = state.fields[TILES]
            .items()
            .iter()
            .filter_map(Value::as_i64)
            .map(|tile| tile as u16)
            .collect();
        Some(Self {
            rows,
            cols,
            tiles,
            metric,
        })
    }

    pub fn to_state(&self) -> State {
        let mut arguments = vec![self.rows.into(), self.cols.into()];
        arguments.extend((self.metric == Metric::Multi).then(|| "multi".into()));
        let instance = Instance {
            name: "sliding".into(),
            arguments,
            names: vec!["tiles".into(), "blank".into()],
            space: Box::new(Sliding {
                rows: self.rows,
                cols: self.cols,
                metric: self.metric,
            }),
        };
        State {
            instance: Arc::new(instance),
            fields: self.fields(),
        }
    }

    /// The fields of its state.
    pub fn fields(&self) -> Vec<Value> {
        vec![Value::list(self.tiles.iter().copied()), self.coordinates(self.blank())]
    }

    /// A cell's row and column, from 1.
    pub(super) fn coordinates(&self, cell: usize) -> Value {
        Value::tuple([cell / self.cols + 1, cell % self.cols + 1])
    }
}

/// The board of a state that the types say has one.
pub fn board(state: &State) -> Board {
    Board::of(state).expect("it is typed as a board")
}

pub fn tiles(values: &[Value], cells: usize) -> Res<Vec<u16>> {
    if values.len() != cells || Value::set(values.iter().cloned()) != Value::set(0..cells) {
        let given = brief(&Value::list(values.to_vec()));
        return Err(format!("a board holds each of 0..{} once, unlike {given}", cells - 1).into());
    }
    Ok(values
        .iter()
        .filter_map(Value::as_i64)
        .map(|tile| tile as u16)
        .collect())
}

impl StateSpace for Sliding {
    fn each_move(&self, host: &mut dyn Host, from: &State, visit: &mut MoveVisitor) -> Res<()> {
        let board = board(from);
        host.meter()
            .tick(((20 + 2 * board.tiles.len()) * board.longest_push()) as u64)?;
        for next in rules::slides(&board) {
            // It is named for the tile that is pushed, which is the furthest from the blank.
            let tile = board.tiles[next.blank()];
            visit("slide", &[tile.into()], from.with_fields(next.fields()).into());
        }
        Ok(())
    }

    fn with_field(&self, state: &State, field: usize, value: Value) -> Res<State> {
        if field != TILES {
            return Err("the blank follows from the tiles: change `tiles`".to_string().into());
        }
        let tiles = tiles(value.items(), self.rows * self.cols)?;
        Ok(state.with_fields(
            Board {
                rows: self.rows,
                cols: self.cols,
                tiles,
                metric: self.metric,
            }
            .fields(),
        ))
    }

    fn spell(&self, state: &State, f: &mut Formatter) -> fmt::Result {
        let rows = state.fields[TILES]
            .items()
            .chunks(self.cols)
            .map(|row| Value::List(row.into()));
        let close = match self.metric {
            Metric::Single => "])",
            Metric::Multi => "], metric: \"multi\")",
        };
        join(f, "sliding([", rows, close)
    }

    fn layers(&self, host: &mut dyn Host, start: &Arc<State>, depth: Option<u64>, method: Method) -> Res {
        ask(
            host,
            SlidingQuestion::Layers {
                start: board(start),
                depth,
                method,
            },
        )
    }

    fn count(&self, host: &mut dyn Host, start: &Arc<State>, depth: Option<u64>) -> Res {
        match depth {
            Some(_) => host.count_by_layers(start, depth),
            None => ask(host, SlidingQuestion::Reachable { start: board(start) }),
        }
    }

    fn connects(&self, host: &mut dyn Host, from: &Arc<State>, to: &Arc<State>) -> Res<bool> {
        Ok(ask(
            host,
            SlidingQuestion::Connected {
                from: board(from),
                to: board(to),
            },
        )?
        .is_true())
    }

    fn distance(&self, host: &mut dyn Host, from: &Arc<State>, to: &Arc<State>) -> Res {
        ask(
            host,
            SlidingQuestion::Distance {
                from: board(from),
                to: board(to),
            },
        )
    }

    fn path(&self, host: &mut dyn Host, from: &Arc<State>, to: &Arc<State>) -> Res {
        let steps = ask(
            host,
            SlidingQuestion::Path {
                from: board(from),
                to: board(to),
            },
        )?;
        let states = steps
            .items()
            .iter()
            .map(|tiles| self.with_field(from, TILES, tiles.clone()));
        states.collect::<Res<Vec<State>>>().map(Value::list)
    }
}

/// Answers as for any other state space, but for boards that parity keeps apart, where no plain search could finish.
pub fn answer_plainly(question: &SlidingQuestion, host: &mut dyn Host) -> Res {
    use SlidingQuestion::{Connected, Distance, Layers, Path, Reachable};
    let node = |board: &Board| Arc::new(board.to_state());
    let mut explore = |question| host.explore_plainly(&question);
    let are_apart = |from: &Board, to: &Board| !rules::parities(from).contains(&(to.blank(), rules::parity(to)));
    Ok(match question {
        Layers { start, depth, .. } => explore(StateQuestion::Layers {
            start: node(start),
            depth: *depth,
        })?,
        Reachable { start } => {
            let layers = explore(StateQuestion::Layers {
                start: node(start),
                depth: None,
            })?;
            layers.items().iter().filter_map(Value::as_u64).sum::<u64>().into()
        }
        Connected { from, to } if are_apart(from, to) => false.into(),
        Distance { from, to } if are_apart(from, to) => Value::Infinity,
        Path { from, to } if are_apart(from, to) => Value::List([].into()),
        Connected { from, to } => (explore(StateQuestion::Distance {
            from: node(from),
            to: node(to),
        })? != Value::Infinity)
            .into(),
        Distance { from, to } => explore(StateQuestion::Distance {
            from: node(from),
            to: node(to),
        })?,
        Path { from, to } => {
            let path = explore(StateQuestion::Path {
                from: node(from),
                to: node(to),
            })?;
            Value::list(path.items().iter().map(|step| state(step).fields[TILES].clone()))
        }
    })
}
