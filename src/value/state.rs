//! States of a user's system or of a sliding puzzle.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Board, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SystemId {
    Sliding,
    /// An index into the program's systems.
    User(usize),
}

/// A declared type with its sizes evaluated: the values that a field may take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bounds {
    Range(Value, Value),
    Bool,
    Int,
    Array(Box<Bounds>, usize),
    Perm(usize),
    Tuple(Vec<Bounds>),
    Set(Box<Bounds>),
}

impl Bounds {
    pub fn admits(&self, value: &Value) -> bool {
        let items = value.items();
        match self {
            Self::Range(low, high) => Self::Int.admits(value) && low <= value && value <= high,
            Self::Bool => true,
            Self::Int => matches!(value, Value::Int(_)) || value.as_integer().is_some(),
            Self::Array(item, length) => items.len() == *length && items.iter().all(|x| item.admits(x)),
            Self::Perm(n) => items.len() == *n && Value::set(items.iter().cloned()) == Value::set(1..=*n),
            Self::Tuple(parts) => parts.iter().zip(items).all(|(part, x)| part.admits(x)),
            Self::Set(item) => items.iter().all(|x| item.admits(x)),
        }
    }
}

/// A system called with particular arguments.
#[derive(Debug)]
pub struct Instance {
    pub system: SystemId,
    pub name: String,
    pub arguments: Vec<Value>,
    pub names: Vec<String>,
    pub bounds: Vec<Bounds>,
    pub start: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct State {
    pub instance: Arc<Instance>,
    pub fields: Vec<Value>,
}

impl State {
    /// Whether both come from one system called with the same arguments.
    pub fn is_comparable(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.instance, &other.instance) || self.origin() == other.origin()
    }

    fn origin(&self) -> (&str, &[Value]) {
        (&self.instance.name, &self.instance.arguments)
    }

    pub fn with_fields(&self, fields: Vec<Value>) -> Self {
        Self { instance: Arc::clone(&self.instance), fields }
    }

    pub fn from_board(board: &Board) -> Self {
        let instance = Instance {
            system: SystemId::Sliding,
            name: "sliding".into(),
            arguments: vec![board.rows.into(), board.cols.into()],
            names: vec!["tiles".into(), "blank".into()],
            bounds: Vec::new(),
            start: Vec::new(),
        };
        Self { instance: Arc::new(instance), fields: Vec::new() }.with_board(board)
    }

    /// Another board of this state's size.
    pub fn with_board(&self, board: &Board) -> Self {
        let blank = board.blank();
        let cell = Value::tuple([blank / board.cols + 1, blank % board.cols + 1]);
        self.with_fields(vec![Value::list(board.tiles.iter().copied()), cell])
    }

    pub fn as_board(&self) -> Option<Board> {
        let (SystemId::Sliding, [Value::Int(rows), Value::Int(cols)]) =
            (self.instance.system, &self.instance.arguments[..])
        else {
            return None;
        };
        let tiles = self.fields[0].items().iter().filter_map(Value::as_i64).map(|tile| tile as u16).collect();
        Some(Board { rows: *rows as usize, cols: *cols as usize, tiles })
    }
}

impl From<State> for Value {
    fn from(state: State) -> Self {
        Self::State(Arc::new(state))
    }
}

impl Ord for State {
    fn cmp(&self, other: &Self) -> Ordering {
        self.fields.cmp(&other.fields).then_with(|| self.origin().cmp(&other.origin()))
    }
}

impl PartialOrd for State {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.fields == other.fields && self.is_comparable(other)
    }
}

impl Eq for State {}

impl Hash for State {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.fields.hash(hasher);
    }
}
