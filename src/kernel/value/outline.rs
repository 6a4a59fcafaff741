//! What is known of a value that is not yet fixed. Each outline stands for all the values that fit it.
//!
//! Only the checker's pruning uses outlines, so this can be read with `check/pruning`.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Type, Value};

#[derive(Clone, Debug)]
pub enum Outline {
    Exactly(Value),
    /// An integer from the first to the second.
    Between(i64, i64),
    /// A tuple, list or set with these members, in order.
    Row(Rc<[Run]>),
    /// A row of which more is known.
    Drawn(Rc<Drawn>),
    /// The set of these members, which may be out of order or repeat.
    SetOf(Rc<[Run]>),
    /// The ascending list of these members.
    Sorted(Rc<[Run]>),
    /// Of a truth, this is "not yet known".
    Anything,
}

/// A list or set that begins with some known members. The others are all different, and come from a pool.
#[derive(Debug)]
pub struct Drawn {
    pub runs: Rc<[Run]>,
    pub known: Vec<Value>,
    pub pool: Vec<Value>,
}

/// Some members in a row, all of which fit one outline.
#[derive(Clone, Debug)]
pub struct Run {
    pub member: Outline,
    pub times: Times,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Times {
    pub least: i64,
    pub most: i64,
}

impl Times {
    pub const ONCE: Self = Self::exactly(1);

    pub const fn new(least: usize, most: usize) -> Self {
        Self {
            least: least as i64,
            most: most as i64,
        }
    }

    pub const fn exactly(times: usize) -> Self {
        Self::new(times, times)
    }

    pub fn perhaps(self) -> Self {
        Self { least: 0, ..self }
    }

    pub fn times(self, other: Self) -> Option<Self> {
        Some(Self {
            least: self.least.checked_mul(other.least)?,
            most: self.most.checked_mul(other.most)?,
        })
    }
}

impl Run {
    pub fn once(member: Outline) -> Self {
        Self {
            member,
            times: Times::ONCE,
        }
    }

    /// Its member, if that is known and is surely there.
    pub fn sure(&self) -> Option<&Value> {
        self.member.exact().filter(|_| self.times.least > 0)
    }
}

/// The runs at the start that are one member each, and so are at known places.
pub fn placed(runs: &[Run]) -> &[Run] {
    &runs[..runs.iter().take_while(|run| run.times == Times::ONCE).count()]
}

/// Whether these members surely have one that is not wanted, or are too few to have each that is.
fn cannot_make_up(runs: &[Run], wanted: &[Value]) -> bool {
    let sure: BTreeSet<&Value> = runs.iter().filter_map(Run::sure).collect();
    let wanted: BTreeSet<&Value> = wanted.iter().collect();
    let others = runs.iter().filter(|run| run.sure().is_none());
    let most = others.fold(sure.len() as i64, |most, run| most.saturating_add(run.times.most));
    !sure.is_subset(&wanted) || most < wanted.len() as i64
}

impl Outline {
    pub fn between(low: i64, high: i64) -> Self {
        if low == high {
            Self::Exactly(low.into())
        } else {
            Self::Between(low, high)
        }
    }

    pub fn of_truth(truth: Option<bool>) -> Self {
        truth.map_or(Self::Anything, |truth| Self::Exactly(truth.into()))
    }

    /// A tuple, list or set of this type. A set's members may be in any order.
    pub fn collection(runs: Vec<Run>, ty: &Type) -> Self {
        let known = runs
            .iter()
            .map(|run| run.member.exact().filter(|_| run.times == Times::ONCE).cloned());
        match (known.collect::<Option<Vec<Value>>>(), ty) {
            (Some(members), Type::Set(_)) => Self::Exactly(Value::set(members)),
            (Some(members), Type::Tuple(_)) => Self::Exactly(Value::tuple(members)),
            (Some(members), _) => Self::Exactly(Value::list(members)),
            (None, Type::Set(_)) => Self::SetOf(runs.into()),
            (None, _) => Self::Row(runs.into()),
        }
    }

    pub fn exact(&self) -> Option<&Value> {
        if let Self::Exactly(value) = self {
            Some(value)
        } else {
            None
        }
    }

    pub fn truth(&self) -> Option<bool> {
        self.exact().map(Value::is_true)
    }

    /// The least and the greatest that it can be, if it is an integer.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        match *self {
            Self::Exactly(Value::Int(n)) => Some((n, n)),
            Self::Between(low, high) => Some((low, high)),
            Self::Exactly(_) | Self::Row(_) | Self::Drawn(_) | Self::SetOf(_) | Self::Sorted(_) | Self::Anything => {
                None
            }
        }
    }

    /// Its members, if their order is known.
    pub fn runs(&self) -> Option<Rc<[Run]>> {
        match self {
            Self::Row(runs) => Some(Rc::clone(runs)),
            Self::Drawn(drawn) => Some(Rc::clone(&drawn.runs)),
            Self::Exactly(Value::Tuple(items) | Value::List(items) | Value::Set(items)) => {
                Some(items.iter().cloned().map(Self::Exactly).map(Run::once).collect())
            }
            Self::Exactly(_) | Self::Between(..) | Self::SetOf(_) | Self::Sorted(_) | Self::Anything => None,
        }
    }

    /// Its members, of which a set's may be out of order or repeat.
    pub fn loose_runs(&self) -> Option<Rc<[Run]>> {
        if let Self::SetOf(runs) = self {
            Some(Rc::clone(runs))
        } else {
            self.runs()
        }
    }

    /// An outline that these values all fit.
    pub fn of_any(values: &[Value]) -> Self {
        values
            .iter()
            .cloned()
            .map(Self::Exactly)
            .reduce(Self::or)
            .unwrap_or(Self::Anything)
    }

    /// An outline that whatever fits either fits.
    pub fn or(self, other: Self) -> Self {
        if self.exact().is_some() && self.exact() == other.exact() {
            return self;
        }
        if let Some((a, b)) = self.bounds().zip(other.bounds()) {
            return Self::between(a.0.min(b.0), a.1.max(b.1));
        }
        match self.runs().zip(other.runs()) {
            Some((a, b)) if a.len() == b.len() && a.iter().chain(b.iter()).all(|run| run.times == Times::ONCE) => {
                let either = |(a, b): (&Run, &Run)| Run::once(a.member.clone().or(b.member.clone()));
                Self::Row(a.iter().zip(b.iter()).map(either).collect())
            }
            _ => Self::Anything,
        }
    }

    /// Whether two values of one type surely differ.
    pub fn differs_from(&self, other: &Self) -> bool {
        if let Some((a, b)) = self.exact().zip(other.exact()) {
            return a != b;
        }
        if let Some((a, b)) = self.bounds().zip(other.bounds()) {
            return a.1 < b.0 || b.1 < a.0;
        }
        if let (Self::SetOf(runs) | Self::Sorted(runs), Self::Exactly(known))
        | (Self::Exactly(known), Self::SetOf(runs) | Self::Sorted(runs)) = (self, other)
        {
            return cannot_make_up(runs, known.items());
        }
        let Some((a, b)) = self.runs().zip(other.runs()) else {
            return false;
        };
        placed(&a)
            .iter()
            .zip(placed(&b))
            .any(|(a, b)| a.member.differs_from(&b.member))
    }
}
