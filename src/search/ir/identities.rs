//! Equations that say, in other words, that nothing repeats. Said so, they can be tested on a prefix.

use std::rc::Rc;

use kernel::value::Type;

use super::gate::Node;
use super::terms::{Member, Order, Term, Terms};

impl Terms<'_> {
    /// The truth of an equation, if it is such a one.
    pub fn as_distinctness(&mut self, a: &Term, b: &Term) -> Option<Node> {
        self.is_rearranged(a, b)
            .or_else(|| self.is_rearranged(b, a))
            .or_else(|| self.has_no_repeat(a, b))
    }

    /// If one side is the size of a set and the other is how many members went into it.
    fn has_no_repeat(&mut self, a: &Term, b: &Term) -> Option<Node> {
        let ((Term::Scalar(size), other) | (other, Term::Scalar(size))) = (a, b) else {
            return None;
        };
        let (members, ty) = self.sizes.get(size)?.clone();
        let count = self.circuit.sum(members.iter().map(|member| member.present));
        (self.scalar(other)? == count).then(|| self.distinct(&members, &ty))?
    }

    /// If some numbers, sorted or as a set, are to be just as many known ones that ascend.
    fn is_rearranged(&mut self, arranged: &Term, known: &Term) -> Option<Node> {
        let members = match arranged {
            Term::Set(members, Order::Loose) => Rc::clone(members),
            Term::List(sorted) => Rc::clone(&self.sortings.iter().find(|sorting| Rc::ptr_eq(&sorting.0, sorted))?.1),
            _ => return None,
        };
        let known = self.forced(known.clone())?;
        let numbers = known.known()?.items();
        let is_sure = |member: &Member| self.circuit.known(member.present) == Some(1);
        let is_alike = numbers.len() == members.len() && members.iter().all(is_sure);
        if !is_alike || !numbers.is_sorted_by(|a, b| a < b) || numbers.iter().any(|number| number.as_i64().is_none()) {
            return None;
        }
        let both = [
            self.includes(&known, &Term::List(Rc::clone(&members)))?,
            self.distinct(&members, &Type::Number)?,
        ];
        Some(self.circuit.all(both))
    }
}
