//! Types that say more than the values do. Only `resolve` sees them: it leaves a plain type in the place of each.

use std::fmt;
use std::sync::Arc;

use super::{StateType, Type, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Refinement {
    /// A tuple whose parts have these names.
    Record(Arc<[Arc<str>]>, Arc<[Type]>),
    /// One of the strings in this set.
    OneOf(Value),
    /// A number that may only be compared with others of its type, for equality.
    Id(IdType),
    /// A list with a member for each value of an interchangeable type.
    ById(IdType, Type),
    /// A list whose order would tell interchangeable values apart.
    Unordered(Type),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IdType {
    pub name: Arc<str>,
    pub system: Arc<str>,
}

impl From<Refinement> for Type {
    fn from(refinement: Refinement) -> Self {
        Self::Refined(Arc::new(refinement))
    }
}

impl Refinement {
    /// The type that it refines, whose own parts may still be refined.
    pub fn base(&self) -> Type {
        match self {
            Self::Record(_, parts) => Type::Tuple(parts.clone()),
            Self::OneOf(_) => Type::Str,
            Self::Id(_) => Type::Number,
            Self::ById(_, member) | Self::Unordered(member) => member.clone().list(),
        }
    }

    /// A plain tuple may stand for a record, and a name is a string. Nothing else can stand for an interchangeable value.
    pub(super) fn join(&self, other: &Type) -> Option<Type> {
        let record = |names: &Arc<[Arc<str>]>, other: &Type| match self.base().join(other)? {
            Type::Tuple(parts) => Some(Self::Record(names.clone(), parts).into()),
            _ => None,
        };
        match (self, other.refinement()) {
            (_, Some(same)) if self == same => Some(other.clone()),
            (Self::Record(names, _), None) => record(names, other),
            (Self::Record(names, _), Some(alike @ Self::Record(others, _))) if names == others => {
                record(names, &alike.base())
            }
            (Self::OneOf(_), _) => Type::Str.join(&other.without_names()),
            (Self::ById(id, a), Some(Self::ById(other, b))) if id == other => {
                Some(Self::ById(id.clone(), a.join(b)?).into())
            }
            (Self::Unordered(a), Some(Self::Unordered(b))) => Some(Self::Unordered(a.join(b)?).into()),
            _ => None,
        }
    }
}

impl Type {
    pub fn refinement(&self) -> Option<&Refinement> {
        if let Self::Refined(refinement) = self {
            Some(refinement)
        } else {
            None
        }
    }

    /// The same with each of its members or parts changed. The fields of a state stay as they are.
    pub fn with_parts(&self, change: fn(&Self) -> Self) -> Self {
        match self {
            Self::List(member) => change(member).list(),
            Self::Set(member) => change(member).set(),
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(change).collect()),
            Self::Refined(refinement) => match &**refinement {
                Refinement::Record(names, parts) => {
                    Refinement::Record(names.clone(), parts.iter().map(change).collect()).into()
                }
                Refinement::ById(id, member) => Refinement::ById(id.clone(), change(member)).into(),
                Refinement::Unordered(member) => Refinement::Unordered(change(member)).into(),
                Refinement::OneOf(_) | Refinement::Id(_) => self.clone(),
            },
            Self::Never | Self::Number | Self::Polynomial | Self::Graph | Self::Bool | Self::Str => self.clone(),
            Self::Structure(_) | Self::State(_) => self.clone(),
        }
    }

    /// With no refinement anywhere in it.
    pub fn plain(&self) -> Self {
        match self {
            Self::Refined(refinement) => refinement.base().plain(),
            Self::State(system) => Self::State(Arc::new(StateType {
                name: system.name.clone(),
                fields: system
                    .fields
                    .iter()
                    .map(|(name, ty)| (name.clone(), ty.plain()))
                    .collect(),
            })),
            _ => self.with_parts(Self::plain),
        }
    }

    /// With any string allowed in the place of each `one_of`.
    pub fn without_names(&self) -> Self {
        match self.refinement() {
            Some(Refinement::OneOf(_)) => Self::Str,
            _ => self.with_parts(Self::without_names),
        }
    }

    pub fn has_named_parts(&self) -> bool {
        self.any(&|part| matches!(part.refinement(), Some(Refinement::Record(..))))
    }

    /// Whether renaming the interchangeable values can change one of its values.
    pub fn has_id(&self) -> bool {
        self.any(&|part| match part {
            Self::State(system) => system.fields.iter().any(|(_, ty)| ty.has_id()),
            _ => matches!(
                part.refinement(),
                Some(Refinement::Id(_) | Refinement::ById(..) | Refinement::Unordered(_))
            ),
        })
    }

    /// Whether it is that of the field which lists all the values of an interchangeable type.
    pub fn is_id_list(&self, field: &str) -> bool {
        matches!(self.refinement(), Some(Refinement::ById(id, _)) if *id.name == *field)
    }
}

impl fmt::Display for Refinement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Record(names, parts) => super::join(
                f,
                "tuple (",
                names.iter().zip(parts.iter()).map(|(name, ty)| format!("{name}: {ty}")),
                ")",
            ),
            Self::OneOf(_) => f.write_str("string"),
            Self::Id(id) => write!(f, "value of the interchangeable type {} of {}", id.name, id.system),
            Self::ById(id, member) => write!(f, "list of {member}, indexed by {}", id.name),
            Self::Unordered(member) => write!(f, "list of {member}, in the order of interchangeable values"),
        }
    }
}
