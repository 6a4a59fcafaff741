//! Running a loop over a tree of prefixes, and passing over each prefix beneath which nothing can happen.
//!
//! It has the effect of the plain evaluator's run. It shares nothing with the search's own pruning.

mod arithmetic;
mod foresight;
mod monotone;
mod operations;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;

use foresight::Foresight;

use crate::eval::{Evaluator, Nesting, Silent, Sweep, Total};
use crate::tree::Reducer;
use crate::value::outline::{Drawn, Outline, Run, Times};
use crate::value::prefixes::Growing;
use crate::value::{Flow, Res, Source, Value, walk};

/// It is quicker to try so few members than to think about them.
const FEW: u64 = 16;
/// For thinking about one prefix.
const STEPS: u64 = 1_000_000;

/// The members from the first value on, as far as the second and without it. `None` is no limit.
#[derive(Clone, Copy, Default)]
pub struct Interval<'v> {
    pub from: Option<&'v Value>,
    pub before: Option<&'v Value>,
}

impl<'v> Interval<'v> {
    /// One of those into which ascending values cut the members, counting from 0.
    pub fn between(cuts: &'v [Value], number: usize) -> Self {
        Self {
            from: number.checked_sub(1).map(|previous| &cuts[previous]),
            before: cuts.get(number),
        }
    }
}

/// Whether anything reads a loop's number of cases.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cases {
    Counted,
    Ignored,
}

impl Cases {
    /// For a loop whose evidence gives no counts.
    pub fn of(evaluator: &Evaluator, sweep: &Sweep) -> Self {
        if sweep.is_counted(evaluator.context.program) {
            Self::Counted
        } else {
            Self::Ignored
        }
    }
}

pub struct Pruner<'s> {
    sweep: &'s Sweep<'s>,
    tree: Arc<dyn Growing>,
    any_part: Outline,
    cases: Cases,
    /// Whether it has finished with any member.
    pub has_begun: Cell<bool>,
}

impl<'s> Pruner<'s> {
    pub fn of(sweep: &'s Sweep, cases: Cases) -> Option<Self> {
        let Some(Source::Class(class)) = sweep.collection.source() else {
            return None;
        };
        let tree = Arc::clone(class).growing().filter(|_| sweep.listing.positions() > 0)?;
        Some(Self {
            sweep,
            any_part: tree.any_part(),
            tree,
            cases,
            has_begun: false.into(),
        })
    }

    /// What all the members beneath a prefix fit.
    fn outline(&self, prefix: &[usize]) -> Outline {
        let known = self.tree.fixed_parts(prefix);
        let fixed = known.iter().cloned().map(Outline::Exactly).map(Run::once);
        let Times { least, most } = self.tree.parts_to_come(prefix);
        let sure = (0..least).map(|_| Run::once(self.any_part.clone()));
        let times = Times {
            least: 0,
            most: most - least,
        };
        let further = (most > least).then(|| Run {
            member: self.any_part.clone(),
            times,
        });
        let runs = fixed.chain(sure).chain(further).collect();
        match self.tree.pool(prefix) {
            Some(pool) => Outline::Drawn(Drawn { runs, known, pool }.into()),
            None => Outline::Row(runs),
        }
    }

    /// If no member beneath the prefix can change the total but for its count, the cases to count for each of them.
    fn settled(&self, evaluator: &Evaluator, prefix: &[usize], total: &Total) -> Option<u64> {
        let Sweep { fold, binder, .. } = *self.sweep;
        let budget = evaluator.meter.budget().with_steps(STEPS);
        let mut foresight = Foresight {
            evaluator: Evaluator::in_frame(evaluator.context, &Silent, &budget, Vec::new(), Nesting::Inside),
            frame: evaluator.frame().iter().cloned().map(Outline::Exactly).collect(),
            depth: 0,
        };
        foresight.evaluator.premise_met = evaluator.premise_met;
        foresight.evaluator.meter.tick(30 + prefix.len() as u64).ok()?;
        foresight.assign(&fold.binders[binder].pattern, self.outline(prefix))?;
        let mut cases = 0u64;
        let mut visit = |Run { member, times }| {
            let is_countable = self.cases == Cases::Ignored || times.least == times.most;
            if !is_countable || !changes_nothing(&member, total) {
                return Flow::Break(());
            }
            cases += if self.cases == Cases::Counted {
                times.least as u64
            } else {
                0
            };
            Flow::Continue(())
        };
        foresight
            .cases(fold, binder + 1, Times::ONCE, &mut visit)?
            .continue_value()?;
        foresight.evaluator.notes.is_empty().then_some(cases)
    }

    /// Whether a few walks down the tree meet a prefix that can be passed over. The seed is fixed, so that a status does
    /// not depend on luck.
    pub fn is_useful(&self, evaluator: &Evaluator, total: &Total) -> bool {
        let mut random = fastrand::Rng::with_seed(1);
        let mut walk = || {
            let mut prefix = Vec::new();
            while self.tree.count(&prefix) > FEW {
                if self.settled(evaluator, &prefix, total).is_some() {
                    return true;
                }
                prefix.push(random.usize(self.tree.children(&prefix)));
            }
            false
        };
        self.sweep.listing.positions() == u64::MAX || (0..16).any(|_| walk())
    }

    /// About so many ascending values, between which the work is spread. Any others would be as sound.
    pub fn cuts(&self, evaluator: &Evaluator, total: &Total, wanted: usize) -> Vec<Value> {
        let mut open = VecDeque::from([Vec::new()]);
        let mut small = Vec::new();
        while open.len() + small.len() < wanted
            && evaluator.meter.budget().steps_left() > STEPS
            && let Some(prefix) = open.pop_front()
        {
            for child in self
                .tree
                .children(&prefix)
                .map(|digit| [&prefix[..], &[digit]].concat())
            {
                if self.tree.may_have_members(&child, &evaluator.meter) == Ok(false) {
                    continue;
                }
                if self.tree.count(&child) <= FEW {
                    small.push(child);
                } else if self.settled(evaluator, &child, total).is_none() {
                    open.push_back(child);
                }
            }
        }
        Value::set(small.iter().chain(&open).map(|prefix| self.tree.beginning(prefix)))
            .items()
            .to_vec()
    }

    /// The member at a position, or `None` past the last.
    pub fn at(&self, evaluator: &mut Evaluator, position: u64) -> Res<Option<Value>> {
        let mut found = None;
        let listing = self.sweep.listing;
        let _ = walk(evaluator, listing, position..listing.positions(), |_, member| {
            found = Some(member);
            Ok(Flow::Break(()))
        })?;
        if found.is_none() {
            listing.require_whole()?;
        }
        Ok(found)
    }

    pub fn run(&self, evaluator: &mut Evaluator, interval: Interval, total: &mut Total) -> Res<Flow> {
        self.descend(evaluator, &mut Vec::new(), interval, total)
    }

    /// A limit that no member beneath the prefix can break is dropped on the way down.
    fn descend(
        &self,
        evaluator: &mut Evaluator,
        prefix: &mut Vec<usize>,
        mut interval: Interval,
        total: &mut Total,
    ) -> Res<Flow> {
        let tree = &self.tree;
        evaluator.meter.tick(2 + prefix.len() as u64 / 2)?;
        if interval.before.is_some_and(|before| tree.beginning(prefix) >= *before)
            || !tree.may_have_members(prefix, &evaluator.meter)?
        {
            return Ok(Flow::Continue(()));
        }
        interval.from.take_if(|from| tree.beginning(prefix) >= **from);
        let is_whole = interval.from.is_none() && interval.before.is_none();
        if tree.count(prefix) > FEW
            && let Some(cases) = self.settled(evaluator, prefix, total)
            && (cases == 0 || is_whole)
        {
            if cases > 0 {
                let members = tree.exact_count(prefix, &evaluator.meter)?;
                total.cases += members.as_count().expect("a count is a whole number") * cases;
            }
            self.has_begun.set(true);
            return Ok(Flow::Continue(()));
        }
        if interval.from.is_none() && tree.is_member(prefix) {
            if evaluator
                .case(self.sweep.fold, self.sweep.binder, tree.member(prefix), total)?
                .is_break()
            {
                return Ok(Flow::Break(()));
            }
            self.has_begun.set(true);
        }
        let children = tree.children(prefix);
        for digit in children.clone() {
            let has_next = !is_whole && digit + 1 < children.end;
            let next = has_next.then(|| tree.beginning(&[prefix, &[digit + 1][..]].concat()));
            // Every member beneath this child comes before `next`.
            let is_past = |limit: &Value| next.as_ref().is_some_and(|next| next <= limit);
            if interval.from.is_some_and(is_past) {
                continue;
            }
            let before = interval.before.filter(|before| !is_past(before));
            prefix.push(digit);
            let flow = self.descend(evaluator, prefix, Interval { before, ..interval }, total)?;
            prefix.pop();
            if flow.is_break() || before.is_some() {
                return Ok(flow);
            }
        }
        Ok(Flow::Continue(()))
    }
}

/// Whether a case with such a body leaves the total as it is, but for its count.
fn changes_nothing(body: &Outline, total: &Total) -> bool {
    let best = total.kept().and_then(Value::as_i64);
    match total.reducer {
        Reducer::Forall => body.truth() == Some(true),
        Reducer::Exists => body.truth() == Some(false),
        Reducer::Count => true,
        Reducer::Min => body.bounds().zip(best).is_some_and(|((low, _), least)| low >= least),
        Reducer::Max => body
            .bounds()
            .zip(best)
            .is_some_and(|((_, high), greatest)| high <= greatest),
        // A sum of zeros is not a sum of nothing.
        Reducer::Sum => body.bounds() == Some((0, 0)) && total.kept().is_some(),
        Reducer::First | Reducer::Product | Reducer::Tally | Reducer::List | Reducer::Set => false,
    }
}
