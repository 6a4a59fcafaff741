//! The values that a field of a system may take.

use std::fmt::{self, Display, Formatter};

use crate::value::{Value, is_permutation, join};

/// A declared type with its sizes evaluated.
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
            Self::Perm(n) => items.len() == *n && is_permutation(items),
            Self::Tuple(parts) => parts.iter().zip(items).all(|(part, x)| part.admits(x)),
            Self::Set(item) => items.iter().all(|x| item.admits(x)),
        }
    }
}

impl Display for Bounds {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Range(low, high) => write!(f, "{low}..{high}"),
            Self::Bool => f.write_str("bool"),
            Self::Int => f.write_str("int"),
            Self::Array(item, length) => write!(f, "[{item}; {length}]"),
            Self::Perm(n) => write!(f, "perm({n})"),
            Self::Tuple(parts) => join(f, "(", parts, ")"),
            Self::Set(item) => write!(f, "{{{item}}}"),
        }
    }
}
