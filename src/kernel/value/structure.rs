//! Tagged values: grids, strategies and whatever else the library makes out of plainer values.
//!
//! A structure is compared and hashed by its parts, so its maker must give each object one list of parts. Its maker
//! also bounds its size, and a built-in pays for what it reads of it.

use std::cmp::Ordering;
use std::fmt::{self, Formatter};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Value;

/// A kind of structure.
pub struct Tag {
    /// The name of its type, which no other tag has.
    pub name: &'static str,
    /// Writes the call that makes a structure with these parts.
    pub spell: fn(&[Value], &mut Formatter) -> fmt::Result,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Structure {
    pub tag: &'static Tag,
    pub parts: Box<[Value]>,
}

impl Tag {
    pub fn with_parts(&'static self, parts: impl Into<Box<[Value]>>) -> Value {
        Value::Structure(Arc::new(Structure {
            tag: self,
            parts: parts.into(),
        }))
    }

    /// The parts of a value, if it has this tag.
    pub fn parts_of<'v>(&self, value: &'v Value) -> Option<&'v [Value]> {
        let Value::Structure(structure) = value else {
            return None;
        };
        (structure.tag == self).then_some(&structure.parts)
    }
}

impl fmt::Debug for Tag {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for Tag {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Tag {}

impl Ord for Tag {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name.cmp(other.name)
    }
}

impl PartialOrd for Tag {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Tag {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name.hash(hasher);
    }
}
