//! Binders, and the rule for which loops are handed to the oracle.
//!
//! From the top of a claim, short loops are run in order so that the long ones inside them come to light. A long
//! loop is a [`Sweep`]: the oracle may cut it into chunks and record them as evidence, and all within it is part of
//! its cases. The rule looks only at sizes, so the search and the checker meet the same sweeps.

use std::mem::replace;
use std::ops::{ControlFlow, Range};

use super::operations::range;
use super::{Evaluator, Total};
use crate::tree::{Binding, Calling, Expr, Fold, Op, Pattern, Program, Reducer};
use crate::value::{Failure, Flow, Listing, MAX_LIST, Res, Source, Spacing, Value, stop_if, walk};

/// The longest loop that is looked into.
const SHORT: u64 = 64;
/// The most cases of short loops, nested, that are looked into.
const MAX_BREADTH: u64 = 1024;
/// Within a sweep, the shortest loop that is worth offering to the oracle.
const WORTH_OFFERING: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// Outside every sweep, where a loop may leave evidence: within short loops only, whose lengths multiply to `breadth`.
    Outside { breadth: u64 },
    /// Within a sweep or a recursion.
    Inside,
}

impl Nesting {
    pub const TOP: Self = Self::Outside { breadth: 1 };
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

impl Sweep<'_> {
    /// Whether its number of cases is read by a `count`, by the verdict, or by the chunk of an earlier binder.
    pub fn is_counted(&self, program: &Program) -> bool {
        let reducer = self.fold.reducer;
        let is_own = program
            .statement
            .outermost()
            .is_some_and(|own| std::ptr::eq(own.node, self.fold.node));
        let is_in_a_chunk = self.role == Role::Inner && self.binder > 0 && !reducer.stops_early();
        reducer == Reducer::Count || is_own || is_in_a_chunk
    }
}

impl Evaluator<'_> {
    #[inline(always)]
    pub fn assign(&mut self, pattern: &Pattern, value: Value) {
        match pattern {
            Pattern::Var(variable) => drop(replace(&mut self.stack[self.base + variable.slot], value)),
            Pattern::Tuple(parts) => self.assign_parts(parts, &value),
        }
    }

    fn assign_parts(&mut self, parts: &[Pattern], whole: &Value) {
        for (part, item) in parts.iter().zip(whole.items()) {
            self.assign(part, item.clone());
        }
    }

    pub(super) fn fold(&mut self, fold: Fold) -> Res {
        let mut total = Total::new(fold.reducer);
        let flow = self.bind(fold, 0, &mut total)?;
        self.afford_nesting(total.finish(flow)?, &fold.node.ty)
    }

    /// Runs the binders from `index` on.
    #[inline(always)]
    pub fn bind(&mut self, fold: Fold, index: usize, total: &mut Total) -> Res<Flow> {
        if index < fold.binders.len() {
            return self.go_through(fold, index, total);
        }
        if !fold.filter.is_true() && !self.truth(fold.filter)? {
            return Ok(ControlFlow::Continue(()));
        }
        total.count_case();
        match total.reducer {
            Reducer::Forall => Ok(stop_if(!self.truth(fold.body)?)),
            Reducer::Exists => Ok(stop_if(self.truth(fold.body)?)),
            _ => {
                let value = self.value(fold.body)?;
                let flow = total.absorb(&self.meter, value);
                flow.map_err(|failure| failure.at(&fold.body.span))
            }
        }
    }

    fn go_through(&mut self, fold: Fold, index: usize, total: &mut Total) -> Res<Flow> {
        let binder = &fold.binders[index];
        let argument = &fold.node.args[index];
        let collection = match (binder.binding, &argument.op, self.nesting) {
            (Binding::In, Op::Range, Nesting::Inside) => {
                match (self.value(&argument.args[0])?, self.value(&argument.args[1])?) {
                    (Value::Int(low), Value::Int(high)) if high.saturating_sub(low) < WORTH_OFFERING as i64 => {
                        return self.each_case(fold, index, low..=high, Value::Int, total);
                    }
                    (low, high) => range(&low, &high).map_err(|failure| failure.at(&argument.span))?,
                }
            }
            _ => self.lazy(argument)?,
        };
        match (binder.binding, &collection, self.nesting) {
            (Binding::Let, ..) => self.case(fold, index, collection, total),
            (_, Value::List(items) | Value::Set(items), Nesting::Inside) if (items.len() as u64) < WORTH_OFFERING => {
                self.each_case(fold, index, 0..items.len(), |at| items[at].clone(), total)
            }
            _ => self
                .over(fold, index, &collection, total)
                .map_err(|failure| failure.at(&argument.span)),
        }
    }

    fn each_case<Place>(
        &mut self,
        fold: Fold,
        index: usize,
        places: impl Iterator<Item = Place>,
        member_at: impl Fn(Place) -> Value,
        total: &mut Total,
    ) -> Res<Flow> {
        for place in places {
            if self.case(fold, index, member_at(place), total)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Gives binder `index` one value, and runs the rest.
    #[inline(always)]
    pub fn case(&mut self, fold: Fold, index: usize, member: Value, total: &mut Total) -> Res<Flow> {
        let pattern = &fold.binders[index].pattern;
        self.meter.tick(1)?;
        self.assign(pattern, member);
        self.bind(fold, index + 1, total)
            .map_err(|failure| self.with_bindings(failure, pattern))
    }

    #[cold]
    fn with_bindings(&self, failure: Failure, pattern: &Pattern) -> Failure {
        let variables = pattern.variables().into_iter().rev();
        variables.fold(failure, |failure, variable| {
            failure.within(|| format!("{} = {}", variable.name, self.read(variable)))
        })
    }

    /// Runs binder `index` through a collection.
    pub fn over(&mut self, fold: Fold, index: usize, collection: &Value, total: &mut Total) -> Res<Flow> {
        if let (Some(Source::Reachable { start, depth: None }), 0, Nesting::Inside) =
            (collection.source(), index, self.nesting)
            && let Some(is_ended) = self.oracle.is_ended(self, fold, start)?
        {
            return Ok(stop_if(is_ended));
        }
        for stage in 0.. {
            let Some(listing) = self.host().stage(collection, stage)? else {
                break;
            };
            let length = listing.positions().saturating_mul(listing.weight());
            let lists_all = total.reducer == Reducer::List && fold.is_one_each(index);
            if lists_all && collection.spacing() == Spacing::Dense && length > MAX_LIST {
                self.meter.afford(length)?;
            }
            let sweep = Sweep {
                fold,
                binder: index,
                collection,
                stage,
                listing: &*listing,
                role: self.role(fold),
            };
            if self.dispatch(&sweep, length, total)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn role(&self, fold: Fold) -> Role {
        if self.nesting == Nesting::Inside {
            return Role::Inner;
        }
        match self.context.program.statement.outermost() {
            Some(outermost) if std::ptr::eq(outermost.node, fold.node) => Role::Outermost,
            _ => Role::Outer,
        }
    }

    /// Hands a loop of this length to the oracle, as a short one or as a long one.
    fn dispatch(&mut self, sweep: &Sweep, length: u64, total: &mut Total) -> Res<Flow> {
        let outer = self.nesting;
        let flow = match outer {
            Nesting::Outside { breadth }
                if length <= SHORT
                    && breadth * length <= MAX_BREADTH
                    && self.hides_work(sweep.fold, sweep.binder, sweep.collection) =>
            {
                self.nesting = Nesting::Outside {
                    breadth: breadth * length,
                };
                self.oracle.look_into(self, sweep, total)
            }
            Nesting::Inside if length < WORTH_OFFERING => self.oracle.look_into(self, sweep, total),
            Nesting::Outside { .. } | Nesting::Inside => {
                self.nesting = Nesting::Inside;
                self.oracle.sweep(self, sweep, total)
            }
        };
        self.nesting = outer;
        flow
    }

    /// Whether a loop or a question lies beneath this binder, outside any recursion.
    pub fn hides_work(&self, fold: Fold, index: usize, collection: &Value) -> bool {
        let is_work = |node: &Expr| match node.op {
            Op::Builtin(builtin) => builtin.searches(),
            _ => node.as_fold().is_some(),
        };
        let reaches = |part| {
            self.context
                .program
                .reaches(part, |function| function.calling != Calling::Recursive, is_work)
        };
        collection.spacing() != Spacing::Staged
            && (fold.binders[index + 1..]
                .iter()
                .any(|binder| binder.binding == Binding::In)
                || fold.node.args[index + 1..].iter().any(reaches))
    }

    /// Runs some positions of a sweep, plainly and in order.
    pub fn run(&mut self, sweep: &Sweep, positions: Range<u64>, total: &mut Total) -> Res<Flow> {
        let is_last = positions.end == sweep.listing.positions();
        let flow = walk(self, sweep.listing, positions, |evaluator, member| {
            evaluator.case(sweep.fold, sweep.binder, member, total)
        })?;
        if flow.is_continue() && is_last {
            sweep.listing.require_whole()?;
        }
        Ok(flow)
    }
}
