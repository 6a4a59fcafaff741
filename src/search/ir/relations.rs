//! Equality, order and membership of terms.

use std::rc::Rc;

use kernel::value::{Source, Value, comparable};

use super::gate::{Gate, Node};
use super::terms::{MAX_MEMBERS, Term, Terms};

/// Shorter runs of choices are compared one by one.
const WORTH_A_WINDOW: usize = 4;

impl Terms<'_> {
    pub fn equal(&mut self, a: &Term, b: &Term) -> Option<Node> {
        self.spend(1)?;
        if let (&Term::Scalar(a), &Term::Scalar(b)) = (a, b) {
            return Some(self.circuit.equal(a, b));
        }
        match (self.forced(a.clone())?, self.forced(b.clone())?) {
            // States may be incomparable, which is an error.
            (Term::Known(a), Term::Known(b)) => comparable(&a, &b).ok().map(|()| self.circuit.truth(a == b)),
            (a, b) if a.is_simple() || b.is_simple() => {
                let (a, b) = self.in_same_order(&a, &b)?;
                Some(self.circuit.equal(a, b))
            }
            (Term::Set(..), _) | (_, Term::Set(..)) => {
                let both = [self.includes(a, b)?, self.includes(b, a)?];
                Some(self.circuit.all(both))
            }
            (a, b) => {
                let a = self.fixed(&a)?;
                let b = self.fixed(&b)?;
                if a.len() != b.len() {
                    return Some(self.circuit.truth(false));
                }
                let places = a
                    .iter()
                    .zip(&b)
                    .map(|(a, b)| self.equal(a, b))
                    .collect::<Option<Vec<_>>>()?;
                let places = self.by_windows(&a, &b, &places).unwrap_or(places);
                Some(self.circuit.all(places))
            }
        }
    }

    /// If the equations at these places say that two runs of choices are equal, fewer truths that say the same.
    /// The last stays as it is, so that it can be solved.
    fn by_windows(&mut self, a: &[Term], b: &[Term], places: &[Node]) -> Option<Vec<Node>> {
        let (&last, early) = places.split_last().filter(|_| places.len() >= WORTH_A_WINDOW)?;
        let starts = [self.choice_behind(&a[0])?, self.choice_behind(&b[0])?];
        for (side, start) in [a, b].into_iter().zip(starts) {
            for (term, number) in side.iter().zip(start..) {
                (self.choice_behind(term)? == number).then_some(())?;
            }
        }
        let choices = self.space.prefix(&mut self.circuit, self.space.choices());
        let circuit = &mut self.circuit;
        for (offset, &place) in early.iter().enumerate() {
            let equation = circuit.equal(choices[starts[0] + offset], choices[starts[1] + offset]);
            (equation == place).then_some(())?;
        }
        // A window has the latest choices side by side, with the very latest in its lowest bits.
        let bits = self.space.values().next_power_of_two().ilog2().max(1) as usize;
        let step = circuit.constant(bits as i64);
        let zero = circuit.constant(0);
        let mut windows = vec![zero];
        for &choice in &choices[..starts[0].max(starts[1]) + early.len()] {
            let earlier = circuit.shift(windows[windows.len() - 1], step);
            windows.push(circuit.or(vec![earlier, choice]));
        }
        let mut truths = vec![last];
        for end in (1..=early.len()).rev().step_by(60 / bits) {
            let differing = circuit.xor(windows[starts[0] + end], windows[starts[1] + end]);
            let mask = circuit.constant((1 << (bits * end.min(60 / bits))) - 1);
            let differing = circuit.and(vec![differing, mask]);
            truths.push(circuit.equal(differing, zero));
        }
        Some(truths)
    }

    /// The number of the one choice that a term is made from.
    fn choice_behind(&self, term: &Term) -> Option<usize> {
        let (Term::Scalar(node) | Term::OneOf(node, _)) = *term else {
            return None;
        };
        let [(only, _)] = self.circuit.as_linear(node).0[..] else {
            return None;
        };
        if let Gate::Choice(number) = *self.circuit.gate(only) {
            Some(number)
        } else {
            None
        }
    }

    /// A number or a truth, as a numerator and a denominator.
    pub fn fraction(&mut self, term: &Term) -> Option<(Node, i64)> {
        match term {
            &Term::Ratio(numerator, denominator) => Some((numerator, denominator)),
            Term::Known(Value::Big(x)) => {
                let numerator = self.scalar(&Term::Known(x.numerator().clone().into()))?;
                Some((numerator, x.denominator().try_into().ok()?))
            }
            _ => Some((self.scalar(term)?, 1)),
        }
    }

    /// Two numerators, and their denominator.
    pub fn over_one_denominator(&mut self, a: &Term, b: &Term) -> Option<(Node, Node, i64)> {
        let (p, q) = self.fraction(a)?;
        let (r, s) = self.fraction(b)?;
        if q == s {
            return Some((p, r, q));
        }
        Some((
            self.circuit.linear([(p, s)], 0),
            self.circuit.linear([(r, q)], 0),
            q.checked_mul(s)?,
        ))
    }

    /// Two integers that compare as two terms do, at least one of which is simple.
    fn in_same_order(&mut self, a: &Term, b: &Term) -> Option<(Node, Node)> {
        if let Some((a, b, _)) = self.over_one_denominator(a, b) {
            return Some((a, b));
        }
        let mut options = |term: &Term| match term {
            Term::OneOf(place, options) => Some((*place, Rc::clone(options))),
            other => Some((self.circuit.constant(0), [other.known()?.clone()].into())),
        };
        let sides: [(Node, Rc<[Value]>); 2] = [options(a)?, options(b)?];
        let all = Value::set(sides.iter().flat_map(|side| side.1.iter().cloned()));
        self.spend(all.items().len())?;
        let rank = |option: &Value| all.items().partition_point(|other| other < option) as i64;
        let [a, b] = sides.map(|(place, options)| self.circuit.lookup(options.iter().map(rank).collect(), place));
        Some((a, b))
    }

    pub fn less(&mut self, a: &Term, b: &Term) -> Option<Node> {
        self.spend(1)?;
        match (self.forced(a.clone())?, self.forced(b.clone())?) {
            (Term::Known(a), Term::Known(b)) => comparable(&a, &b).ok().map(|()| self.circuit.truth(a < b)),
            (a, b) if a.is_simple() || b.is_simple() => {
                let (a, b) = self.in_same_order(&a, &b)?;
                Some(self.circuit.less(a, b))
            }
            (a, b) => {
                let a = self.fixed(&a)?;
                let b = self.fixed(&b)?;
                let mut from_here = self.circuit.truth(a.len() < b.len());
                for (a, b) in a.iter().zip(&b).rev() {
                    let is_equal = self.equal(a, b)?;
                    let is_less = self.less(a, b)?;
                    from_here = self.circuit.select(is_equal, from_here, is_less);
                }
                Some(from_here)
            }
        }
    }

    pub fn contains(&mut self, collection: &Term, value: &Term) -> Option<Node> {
        if let Some(Source::Range(low, high)) = collection.known().and_then(Value::source) {
            let is_below = self.less(value, &Term::Known(low.clone().into()))?;
            let is_above = self.less(&Term::Known(high.clone().into()), value)?;
            let is_outside = self.circuit.any([is_below, is_above]);
            // A known number might be a fraction.
            return self.scalar(value).map(|_| self.circuit.not(is_outside));
        }
        if let Some(truth) = self.looked_up(collection, value) {
            return Some(truth);
        }
        let mut ways = Vec::new();
        for member in self.loose_members(collection)?.iter() {
            let is_equal = self.equal(&member.term, value)?;
            match (self.circuit.known(is_equal), self.circuit.known(member.present)) {
                (Some(0), _) => {}
                (_, Some(1)) => ways.push(is_equal),
                _ => ways.push(self.circuit.all([member.present, is_equal])),
            }
        }
        Some(self.circuit.any(ways))
    }

    /// Whether a known list or set holds an integer.
    fn looked_up(&mut self, collection: &Term, value: &Term) -> Option<Node> {
        let (Term::Known(Value::List(items) | Value::Set(items)), &Term::Scalar(number)) = (collection, value) else {
            return None;
        };
        let range = Some(self.circuit.range(number)).filter(|range| range.size() <= MAX_MEMBERS as u64)?;
        if items.len() < 3 || matches!(items[0], Value::Bool(_)) {
            return None;
        }
        self.spend(1 + (items.len() + range.size() as usize) / 32)?;
        let mut table = vec![0; range.size() as usize];
        for n in items
            .iter()
            .filter_map(Value::as_i64)
            .filter(|n| (range.low..=range.high).contains(n))
        {
            table[(n - range.low) as usize] = 1;
        }
        let index = self.circuit.plus(number, -range.low);
        Some(self.circuit.lookup(table, index))
    }

    /// Whether every member of `inner` is in `outer`.
    pub fn includes(&mut self, outer: &Term, inner: &Term) -> Option<Node> {
        let mut strays = Vec::new();
        for member in self.loose_members(inner)?.iter() {
            let is_in = self.contains(outer, &member.term)?;
            let is_out = self.circuit.not(is_in);
            strays.push(self.circuit.all([member.present, is_out]));
        }
        let has_stray = self.circuit.any(strays);
        Some(self.circuit.not(has_stray))
    }
}
