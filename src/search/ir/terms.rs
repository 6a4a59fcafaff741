//! Values that depend on the member, and how they are put together and indexed.
//!
//! Everything here gives `None` where it cannot be sure of the plain evaluator's value for every member.

use std::rc::Rc;

use foldhash::HashMap;
use kernel::budget::Halt;
use kernel::eval::Evaluator;
use kernel::value::{Type, Value};

use super::circuit::Circuit;
use super::constants::Constants;
use super::gate::{Node, Range};
use super::product::Product;

/// The longest collection that is unrolled.
pub const MAX_MEMBERS: usize = 1 << 14;
const MAX_NODES: usize = 400_000;

#[derive(Clone, Debug)]
pub enum Term {
    Known(Value),
    /// An integer or a truth.
    Scalar(Node),
    /// A numerator over a denominator that is more than 1.
    Ratio(Node, i64),
    /// The option at a place from 0, for values that have no other form.
    OneOf(Node, Rc<[Value]>),
    /// A list or a tuple.
    List(Rc<[Member]>),
    Set(Rc<[Member]>, Order),
}

pub type Members = Rc<[Member]>;

/// It is in its collection just when `present` is true.
#[derive(Clone, Debug)]
pub struct Member {
    pub present: Node,
    pub term: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Ascending,
    /// In any order, and perhaps with repeats.
    Loose,
}

/// A circuit that is being made for terms.
pub struct Terms<'a> {
    pub circuit: Circuit,
    pub constants: Constants<'a>,
    /// The work that may still be done. It bounds both the time and the circuit.
    pub fuel: usize,
    pub space: Product,
    /// For a node that is the size of a set: the members that went into the set, and their type.
    pub sizes: HashMap<Node, (Members, Type)>,
    /// Each list that has been sorted, after what came of it.
    pub sortings: Vec<(Members, Members)>,
}

impl Term {
    pub fn known(&self) -> Option<&Value> {
        if let Self::Known(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// Whether it varies, and one node tells it.
    pub fn is_simple(&self) -> bool {
        matches!(self, Self::Scalar(_) | Self::Ratio(..) | Self::OneOf(..))
    }
}

impl Terms<'_> {
    pub fn spend(&mut self, work: usize) -> Option<()> {
        let left = self.fuel.saturating_sub(work);
        let is_stopped = left >> 14 != self.fuel >> 14 && self.constants.poll().is_err();
        self.fuel = if is_stopped || self.circuit.size() > MAX_NODES {
            0
        } else {
            left
        };
        (self.fuel > 0 && !self.circuit.has_overflowed).then_some(())
    }

    pub fn scalar(&mut self, term: &Term) -> Option<Node> {
        match *term {
            Term::Scalar(node) => Some(node),
            Term::Known(Value::Int(n)) if n.unsigned_abs() < 1 << 61 => Some(self.circuit.constant(n)),
            Term::Known(Value::Bool(truth)) => Some(self.circuit.truth(truth)),
            Term::Known(_) | Term::Ratio(..) | Term::OneOf(..) | Term::List(_) | Term::Set(..) => None,
        }
    }

    pub fn typed(&self, node: Node, ty: &Type) -> Term {
        self.circuit
            .known(node)
            .map_or(Term::Scalar(node), |word| Term::Known(scalar_value(word, ty)))
    }

    pub fn always(&mut self, term: Term) -> Member {
        Member {
            present: self.circuit.truth(true),
            term,
        }
    }

    /// A tuple, list or set of this type.
    pub fn collection(&mut self, mut members: Vec<Member>, ty: &Type) -> Term {
        members.retain(|member| self.circuit.known(member.present) != Some(0));
        let known = |member: &Member| self.circuit.known(member.present).and(member.term.known().cloned());
        match (members.iter().map(known).collect::<Option<Vec<Value>>>(), ty) {
            (Some(values), Type::Set(_)) => Term::Known(Value::set(values)),
            (Some(values), Type::Tuple(_)) => Term::Known(Value::tuple(values)),
            (Some(values), _) => Term::Known(Value::list(values)),
            (None, Type::Set(_)) => Term::Set(members.into(), Order::Loose),
            (None, _) => Term::List(members.into()),
        }
    }

    pub fn row(&mut self, terms: impl IntoIterator<Item = Term>, ty: &Type) -> Term {
        let members = terms.into_iter().map(|term| self.always(term)).collect();
        self.collection(members, ty)
    }

    /// The term with any domain written out, as it must be inside another.
    pub fn forced(&mut self, term: Term) -> Option<Term> {
        match term {
            Term::Known(domain @ Value::Domain(_)) => {
                let short = |evaluator: &mut Evaluator| match evaluator.host().dense_listing(&domain)? {
                    Some(listing) if listing.positions() <= MAX_MEMBERS as u64 => evaluator.force(domain.clone()),
                    _ => Err(Halt::Steps.into()),
                };
                self.constants.get(short).map(Term::Known)
            }
            other => Some(other),
        }
    }

    /// The members of a collection. Those of a set may be out of order, or repeat.
    pub fn loose_members(&mut self, term: &Term) -> Option<Rc<[Member]>> {
        let members: Rc<[Member]> = match self.forced(term.clone())? {
            Term::List(members) | Term::Set(members, _) => members,
            Term::Known(Value::Tuple(items) | Value::List(items) | Value::Set(items)) if items.len() <= MAX_MEMBERS => {
                items
                    .iter()
                    .map(|item| self.always(Term::Known(item.clone())))
                    .collect()
            }
            Term::Known(_) | Term::Scalar(_) | Term::Ratio(..) | Term::OneOf(..) => return None,
        };
        self.spend(members.len() / 8)?;
        Some(members)
    }

    /// The members of a list, a tuple or an ascending set, if the same are there for every member.
    pub fn fixed(&mut self, term: &Term) -> Option<Vec<Term>> {
        if let Term::Set(_, Order::Loose) = term {
            return None;
        }
        let members = self.loose_members(term)?;
        let mut fixed = Vec::new();
        for member in members.iter() {
            if self.circuit.known(member.present)? != 0 {
                fixed.push(member.term.clone());
            }
        }
        Some(fixed)
    }

    /// The option at a place from 0. They have this type, none is a domain, and the place lies among them.
    pub fn pick(&mut self, options: &[Term], place: Node, ty: &Type) -> Option<Term> {
        self.spend(options.len())?;
        let Range { low, high } = self.circuit.range(place);
        let options = options.get(usize::try_from(low).ok()?..=usize::try_from(high).ok()?)?;
        if let [only] = options {
            return Some(only.clone());
        }
        let place = self.circuit.plus(place, -low);
        if let Type::Number | Type::Bool = ty {
            let nodes = options
                .iter()
                .map(|option| self.scalar(option))
                .collect::<Option<Vec<_>>>()?;
            let node = self.circuit.pick(&nodes, place);
            return Some(self.typed(node, ty));
        }
        if let Type::Set(_) = ty {
            return self.pick_set(options, place, ty);
        }
        self.pick_row(options, place, ty).or_else(|| {
            let values = options
                .iter()
                .map(|option| option.known().cloned())
                .collect::<Option<_>>()?;
            ty.is_data().then_some(Term::OneOf(place, values))
        })
    }

    fn pick_set(&mut self, options: &[Term], place: Node, ty: &Type) -> Option<Term> {
        let sets = options
            .iter()
            .map(Term::known)
            .collect::<Option<Vec<&Value>>>()
            .filter(|_| ty.is_data())?;
        let all = Value::set(sets.iter().flat_map(|set| set.items()).cloned());
        self.spend(all.items().len() * sets.len())?;
        let member = |value: &Value| {
            let has = sets.iter().map(|set| set.items().binary_search(value).is_ok().into());
            Member {
                present: self.circuit.lookup(has.collect(), place),
                term: Term::Known(value.clone()),
            }
        };
        Some(Term::Set(all.items().iter().map(member).collect(), Order::Ascending))
    }

    fn pick_row(&mut self, options: &[Term], place: Node, ty: &Type) -> Option<Term> {
        let rows = options
            .iter()
            .map(|option| self.fixed(option))
            .collect::<Option<Vec<_>>>()?;
        let length = Some(rows[0].len()).filter(|&length| rows.iter().all(|row| row.len() == length))?;
        let mut parts = Vec::new();
        for at in 0..length {
            let column: Vec<Term> = rows.iter().map(|row| row[at].clone()).collect();
            parts.push(self.pick(&column, place, &part_type(ty, at)?)?);
        }
        Some(self.row(parts, ty))
    }
}

pub fn scalar_value(word: i64, ty: &Type) -> Value {
    if *ty == Type::Bool {
        Value::Bool(word != 0)
    } else {
        Value::Int(word)
    }
}

pub fn part_type(ty: &Type, place: usize) -> Option<Type> {
    if let Type::Tuple(parts) = ty {
        parts.get(place).cloned()
    } else {
        ty.member()
    }
}
