//! Binders, and the rule for which loops are handed to the oracle.
//!
//! From the top of a claim, short loops are run in order so that the long ones inside them come to light. A long
//! loop is a [`Sweep`]: the oracle may cut it into chunks and record them as evidence, and all within it is part of
//! its cases. The rule looks only at sizes, so the search and the checker meet the same sweeps.

use std::ops::{ControlFlow, Range};

use super::{Evaluator, Flow, Res, Total};
use crate::lang::domain::{MAX_LIST, is_dense, source};
use crate::lang::tree::{Binding, Calling, Expr, Fold, Op, Pattern, Reducer};
use crate::rules::listing::Listing;
use crate::value::{Source, Value};

/// The longest loop that is looked into.
const SHORT: u64 = 64;
/// The most cases of short loops, nested, that are looked into.
const MAX_BREADTH: u64 = 1024;
/// Within a sweep, the shortest loop that is worth offering to the oracle.
const WORTH_OFFERING: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// Within short loops only, whose lengths multiply to `breadth`.
    Open { breadth: u64 },
    /// Within a sweep or a recursion.
    Inside,
}

impl Nesting {
    pub const TOP: Self = Self::Open { breadth: 1 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It runs over binders of the statement's own outermost `forall` or table.
    Outermost,
    /// Some other loop that no sweep encloses.
    Outer,
    /// It leaves no evidence, and is offered only for speed.
    Inner,
}

/// One binder's run through one stage of its collection, with all the later binders beneath it.
pub struct Sweep<'a> {
    pub fold: Fold<'a>,
    pub binder: usize,
    pub collection: &'a Value,
    pub stage: u64,
    pub listing: &'a dyn Listing,
    pub role: Role,
}

impl Evaluator<'_> {
    #[inline]
    pub fn assign(&mut self, pattern: &Pattern, value: Value) {
        match pattern {
            Pattern::Var(variable) => self.stack[self.base + variable.slot] = value,
            Pattern::Tuple(parts) => {
                parts.iter().zip(value.items()).for_each(|(part, item)| self.assign(part, item.clone()))
            }
        }
    }

    pub(super) fn fold(&mut self, fold: Fold) -> Res {
        let mut total = Total::new(fold.reducer);
        let flow = self.bind(fold, 0, &mut total)?;
        self.admit(total.finish(flow)?, &fold.node.ty)
    }

    /// Runs the binders from `index` on.
    pub fn bind(&mut self, fold: Fold, index: usize, total: &mut Total) -> Res<Flow> {
        let Some(binder) = fold.binders.get(index) else {
            if !fold.filter.is_true() && !self.truth(fold.filter)? {
                return Ok(ControlFlow::Continue(()));
            }
            total.cases += 1;
            let value = self.value(fold.body)?;
            return total.absorb(self, value).map_err(|failure| failure.at(&fold.body.span));
        };
        let argument = &fold.node.args[index];
        let collection = match (binder.binding, &argument.op, self.nesting) {
            (Binding::In, Op::Range, Nesting::Inside) => {
                match (self.value(&argument.args[0])?, self.value(&argument.args[1])?) {
                    (Value::Int(low), Value::Int(high)) if high.saturating_sub(low) < WORTH_OFFERING as i64 => {
                        return self.each_case(fold, index, (low..=high).map(Value::Int), total);
                    }
                    (low, high) => super::range(&low, &high).map_err(|failure| failure.at(&argument.span))?,
                }
            }
            _ => self.lazy(argument)?,
        };
        match (binder.binding, &collection, self.nesting) {
            (Binding::Let, ..) => self.case(fold, index, collection, total),
            (_, Value::List(items) | Value::Set(items), Nesting::Inside) if (items.len() as u64) < WORTH_OFFERING => {
                self.each_case(fold, index, items.iter().cloned(), total)
            }
            _ => self.over(fold, index, &collection, total).map_err(|failure| failure.at(&argument.span)),
        }
    }

    fn each_case(
        &mut self,
        fold: Fold,
        index: usize,
        members: impl Iterator<Item = Value>,
        total: &mut Total,
    ) -> Res<Flow> {
        for member in members {
            if self.case(fold, index, member, total)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Gives binder `index` one value, and runs the rest.
    #[inline]
    pub fn case(&mut self, fold: Fold, index: usize, member: Value, total: &mut Total) -> Res<Flow> {
        let pattern = &fold.binders[index].pattern;
        self.meter.tick(1)?;
        self.assign(pattern, member);
        self.bind(fold, index + 1, total).map_err(|failure| {
            let variables = pattern.variables().into_iter().rev();
            variables.fold(failure, |failure, variable| {
                failure.within(|| format!("{} = {}", variable.name, self.read(variable)))
            })
        })
    }

    /// Runs binder `index` through a collection.
    pub fn over(&mut self, fold: Fold, index: usize, collection: &Value, total: &mut Total) -> Res<Flow> {
        for stage in 0.. {
            let Some(listing) = self.stage(collection, stage)? else { break };
            let (outer, length) = (self.nesting, listing.positions().saturating_mul(listing.weight()));
            if total.reducer == Reducer::List && fold.is_one_each(index) && is_dense(collection) && length > MAX_LIST {
                self.afford(length)?;
            }
            let is_outermost = || {
                self.context
                    .program
                    .statement
                    .outermost()
                    .is_some_and(|outermost| std::ptr::eq(outermost.node, fold.node))
            };
            let role;
            (self.nesting, role) = match outer {
                Nesting::Open { breadth }
                    if length <= SHORT
                        && breadth * length <= MAX_BREADTH
                        && self.hides_work(fold, index, collection) =>
                {
                    (Nesting::Open { breadth: breadth * length }, None)
                }
                _ if is_outermost() && outer != Nesting::Inside => (Nesting::Inside, Some(Role::Outermost)),
                Nesting::Open { .. } => (Nesting::Inside, Some(Role::Outer)),
                Nesting::Inside => (Nesting::Inside, (length >= WORTH_OFFERING).then_some(Role::Inner)),
            };
            let sweep =
                Sweep { fold, binder: index, collection, stage, listing: &*listing, role: role.unwrap_or(Role::Inner) };
            let flow = match role {
                Some(_) => self.oracle.sweep(self, &sweep, total),
                None => self.run_past_pending(&sweep, total),
            };
            self.nesting = outer;
            if flow?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            listing.require_whole()?;
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Whether a loop or a question lies beneath this binder, outside any recursion.
    pub fn hides_work(&self, fold: Fold, index: usize, collection: &Value) -> bool {
        let is_work = |node: &Expr| match node.op {
            Op::Builtin(builtin) => builtin.searches(),
            _ => node.as_fold().is_some(),
        };
        let reaches =
            |part| self.context.program.reaches(part, |function| function.calling != Calling::Recursive, is_work);
        !matches!(source(collection), Some(Source::Reachable { .. }))
            && (fold.binders[index + 1..].iter().any(|binder| binder.binding == Binding::In)
                || fold.node.args[index + 1..].iter().any(reaches))
    }

    /// Runs some positions of a sweep, plainly and in order.
    pub fn run(&mut self, sweep: &Sweep, positions: Range<u64>, total: &mut Total) -> Res<Flow> {
        self.walk(sweep.listing, positions, |evaluator, member| evaluator.case(sweep.fold, sweep.binder, member, total))
    }

    /// Runs a short loop. Where a case waits for other shards, later cases may still have work that is ready.
    fn run_past_pending(&mut self, sweep: &Sweep, total: &mut Total) -> Res<Flow> {
        let mut pending = None;
        let outcome = self.walk(sweep.listing, 0..sweep.listing.positions(), |evaluator, member| {
            match evaluator.case(sweep.fold, sweep.binder, member, total) {
                Err(failure) if failure.halt() == Some(&crate::budget::Halt::Pending) => {
                    pending = Some(failure);
                    Ok(ControlFlow::Continue(()))
                }
                outcome => outcome,
            }
        });
        pending.map_or(outcome, Err)
    }
}
