//! The plain evaluator. It defines what a claim means; everything faster is compared with it.

mod calls;
mod failure;
mod loops;
mod memo;
mod notes;
mod systems;
mod total;

use std::ops::ControlFlow;

use calls::STACK_HEIGHT;
pub use failure::{Blame, Cause, Failure};
pub use loops::{Nesting, Role, Sweep};
use memo::Memo;
pub use notes::{MAX_EXHIBITS, Notes};
pub use total::Total;

use super::builtins::Builtin;
use super::domain::{self, is_dense, unfolded};
use super::graph::{Graphs, state};
use super::oracle::Oracle;
use super::source::brief;
use super::tree::{Connective, Expr, Op, Program, Relation, Variable};
use crate::budget::{Budget, Meter};
use crate::value::Value;
use crate::value::number::{self, Operator, integer};

pub type Res<T = Value> = Result<T, Failure>;
/// `Break` means that a loop has met the case that settles it.
pub type Flow = ControlFlow<()>;

pub fn stop_if(settled: bool) -> Flow {
    if settled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// What all the threads that evaluate one program share.
pub struct Context<'a> {
    pub program: &'a Program,
    pub graphs: Graphs,
    memo: Memo,
    system_memo: Memo,
}

impl<'a> Context<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program, graphs: Graphs::default(), memo: Memo::default(), system_memo: Memo::default() }
    }
}

pub struct Evaluator<'a> {
    pub context: &'a Context<'a>,
    pub oracle: &'a dyn Oracle,
    pub meter: Meter,
    pub nesting: Nesting,
    pub notes: Notes,
    /// Whether the claim's premise has been true in some case.
    pub premise_met: bool,
    memo: &'a Memo,
    stack: Vec<Value>,
    /// Where the current frame starts.
    base: usize,
    /// The summed heights of the remembered calls in progress.
    height: usize,
    recursing: bool,
}

impl<'a> Evaluator<'a> {
    /// An evaluator in the frame of the program's statement.
    pub fn new(context: &'a Context<'a>, oracle: &'a dyn Oracle, budget: &Budget) -> Self {
        Self::in_frame(context, oracle, budget, vec![Value::Int(0); context.program.statement.slots], Nesting::TOP)
    }

    pub fn in_frame(
        context: &'a Context<'a>,
        oracle: &'a dyn Oracle,
        budget: &Budget,
        frame: Vec<Value>,
        nesting: Nesting,
    ) -> Self {
        let (meter, notes, memo) = (budget.meter(), Notes::default(), &context.memo);
        Self {
            context,
            oracle,
            meter,
            nesting,
            notes,
            premise_met: false,
            memo,
            stack: frame,
            base: 0,
            height: 0,
            recursing: false,
        }
    }

    pub fn frame(&self) -> &[Value] {
        &self.stack[self.base..]
    }

    pub fn read(&self, variable: &Variable) -> &Value {
        &self.stack[self.base + variable.slot]
    }

    /// A variable's value, with any domain written out.
    pub fn value_of(&mut self, variable: &Variable) -> Res {
        self.force(self.read(variable).clone())
    }

    /// Evaluates in another frame, then returns to this one.
    pub fn with_frame<T>(&mut self, frame: impl IntoIterator<Item = Value>, work: impl FnOnce(&mut Self) -> T) -> T {
        let (start, outer) = (self.stack.len(), self.base);
        self.stack.extend(frame);
        self.base = start;
        let outcome = work(self);
        self.base = outer;
        self.stack.truncate(start);
        outcome
    }

    /// Evaluates under another budget, then returns to this one.
    pub fn with_budget<T>(&mut self, budget: &Budget, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.meter, budget.meter());
        let outcome = work(self);
        self.meter = outer;
        outcome
    }

    /// The value of an expression, with any domain written out.
    #[inline]
    pub fn value(&mut self, expr: &Expr) -> Res {
        match self.lazy(expr)? {
            value @ Value::Domain(_) => self.force(value).map_err(|failure| failure.at(&expr.span)),
            value => Ok(value),
        }
    }

    #[inline]
    pub fn truth(&mut self, expr: &Expr) -> Res<bool> {
        Ok(self.lazy(expr)?.is_true())
    }

    /// The value of an expression, which may be a domain.
    #[inline]
    pub fn lazy(&mut self, expr: &Expr) -> Res {
        match &expr.op {
            Op::Var(variable) => Ok(self.read(variable).clone()),
            Op::Literal(value) => Ok(value.clone()),
            _ => self.compound(expr).map_err(|failure| failure.at(&expr.span)),
        }
    }

    fn compound(&mut self, expr: &Expr) -> Res {
        let args = &expr.args[..];
        self.meter.tick(1)?;
        Ok(match &expr.op {
            Op::Arithmetic(operator) => {
                let (a, b) = (self.lazy(&args[0])?, self.lazy(&args[1])?);
                self.arithmetic(*operator, &a, &b)?
            }
            Op::Not => (!self.truth(&args[0])?).into(),
            Op::Logic(connective) => {
                let left = self.truth(&args[0])?;
                self.premise_met |= left && *connective == Connective::Premise;
                Value::Bool(match connective {
                    Connective::And => left && self.truth(&args[1])?,
                    Connective::Or => left || self.truth(&args[1])?,
                    Connective::Implies | Connective::Premise => !left || self.truth(&args[1])?,
                    Connective::Iff => left == self.truth(&args[1])?,
                })
            }
            Op::Compare(relations) => self.failing_link(relations, args)?.is_none().into(),
            Op::If => {
                let branch = if self.truth(&args[0])? { 1 } else { 2 };
                self.lazy(&args[branch])?
            }
            Op::Let(pattern) => {
                let value = self.lazy(&args[0])?;
                self.assign(pattern, value);
                self.lazy(&args[1])?
            }
            Op::Index => {
                let (whole, index) = (self.lazy(&args[0])?, self.lazy(&args[1])?);
                self.index(whole, &index)?
            }
            Op::Call(_, index) => self.call(*index, args)?,
            Op::Fold(..) => self.fold(expr.as_fold().expect("a fold has a condition and a body"))?,
            _ => self.data(expr)?,
        })
    }

    /// The rarer nodes, kept apart so that the common ones have a small stack frame.
    #[inline(never)]
    fn data(&mut self, expr: &Expr) -> Res {
        let keeps_domains = matches!(expr.op, Op::Builtin(builtin) if builtin.takes_domains());
        let args: Vec<Value> = expr
            .args
            .iter()
            .map(|arg| if keeps_domains { self.lazy(arg) } else { self.value(arg) })
            .collect::<Res<_>>()?;
        let value = self.operate(expr, args)?;
        let grows = matches!(
            expr.op,
            Op::Tuple | Op::List | Op::Set | Op::Concat | Op::Builtin(Builtin::Union | Builtin::Words)
        );
        if grows { self.admit(value, &expr.ty) } else { Ok(value) }
    }

    /// Applies a node that needs all its arguments to their values.
    pub fn operate(&mut self, expr: &Expr, args: Vec<Value>) -> Res {
        self.meter.tick(2)?;
        Ok(match (&expr.op, &args[..]) {
            (Op::Tuple, _) => Value::Tuple(args.into()),
            (Op::List, _) => Value::List(args.into()),
            (Op::Set, _) => {
                args.windows(2).try_for_each(|pair| comparable(&pair[0], &pair[1])).map(|()| Value::set(args))?
            }
            (Op::Negate, [x]) => self.arithmetic(Operator::Subtract, &Value::Int(0), x)?,
            (Op::Congruent, [terms @ .., modulus]) => {
                let residues =
                    terms.iter().map(|term| self.arithmetic(Operator::Mod, term, modulus)).collect::<Res<Vec<_>>>()?;
                residues.windows(2).all(|pair| pair[0] == pair[1]).into()
            }
            (Op::Range, [low, high]) => range(low, high)?,
            (Op::Concat, [Value::Str(a), Value::Str(b)]) => {
                self.afford((a.len() + b.len()) as u64).map(|()| Value::Str([&a[..], &b[..]].concat().into()))?
            }
            (Op::Concat, [a, b]) => {
                self.afford((a.items().len() + b.items().len()) as u64)?;
                Value::List(a.items().iter().chain(b.items()).cloned().collect())
            }
            (Op::Slice, [Value::Str(letters), first, last]) => Value::Str(self.slice(letters, first, last)?.into()),
            (Op::Slice, [list, first, last]) => Value::List(self.slice(list.items(), first, last)?.into()),
            (Op::Field(_, index), [value]) => state(value).fields[*index].clone(),
            (Op::With(_, index), [old, value]) => self.with_field(state(old), *index, value.clone())?,
            (Op::Start(_, index), _) => self.start(*index, args)?,
            (Op::Builtin(builtin), _) => {
                if !builtin.takes_domains() {
                    self.meter.tick(args.iter().map(|arg| unfolded(arg) + number::words(arg) / 3).sum())?;
                }
                if matches!(
                    builtin,
                    Builtin::Distinct
                        | Builtin::Set
                        | Builtin::Sort
                        | Builtin::Union
                        | Builtin::Intersection
                        | Builtin::Difference
                        | Builtin::IsSubset
                ) && expr.args[0].ty.has_state()
                {
                    let is_nested = matches!(builtin, Builtin::Union | Builtin::Intersection) && args.len() == 1;
                    let collections = if is_nested { args[0].items() } else { &args[..] };
                    let members: Vec<&Value> = collections.iter().flat_map(Value::items).collect();
                    members.windows(2).try_for_each(|pair| comparable(pair[0], pair[1]))?;
                }
                (builtin.entry().run)(self, &args)?
            }
            (op, _) => unreachable!("{op:?} is resolved, and evaluated elsewhere"),
        })
    }

    #[inline]
    pub fn arithmetic(&self, operator: Operator, a: &Value, b: &Value) -> Res {
        let result = operator.apply(a, b)?;
        if !matches!((a, b, &result), (Value::Int(_), Value::Int(_), Value::Int(_))) {
            let words = number::words(a).max(number::words(b)).max(number::words(&result));
            self.meter.tick(8 + words * (1 + words.isqrt() / 8))?;
        }
        Ok(result)
    }

    /// The first link of a chain of comparisons that is false, with both its sides.
    #[inline]
    pub fn failing_link(&mut self, relations: &[Relation], sides: &[Expr]) -> Res<Option<(usize, Value, Value)>> {
        let mut left = self.lazy(&sides[0])?;
        for (i, (relation, side)) in relations.iter().zip(&sides[1..]).enumerate() {
            let right = self.lazy(side)?;
            let order = match (&left, &right) {
                (Value::Int(a), Value::Int(b)) => relation.accepts(a.cmp(b)),
                _ => self.relates(*relation, &left, &right, side)?,
            };
            if !order {
                return Ok(Some((i, left, right)));
            }
            left = right;
        }
        Ok(None)
    }

    #[inline(never)]
    fn relates(&mut self, relation: Relation, left: &Value, right: &Value, side: &Expr) -> Res<bool> {
        let left = self.force(left.clone())?;
        if let Relation::In | Relation::NotIn = relation {
            if side.ty.has_state() {
                right.items().iter().try_for_each(|member| comparable(&left, member))?;
            }
            self.meter.tick(unfolded(&left) / 4)?;
            return Ok(self.contains(right, &left)? == (relation == Relation::In));
        }
        let right = self.force(right.clone())?;
        self.meter.tick(
            [&left, &right].map(|side| 3 * unfolded(side) + number::words(side)).into_iter().min().unwrap_or(0) / 8,
        )?;
        if side.ty.has_state() {
            comparable(&left, &right)?;
        }
        Ok(relation.accepts(left.cmp(&right)))
    }

    fn index(&mut self, whole: Value, index: &Value) -> Res {
        match &whole {
            Value::Str(letters) => Ok(Value::Str([letters[offset(index, letters.len())?]].into())),
            Value::Domain(_) => self.nth(whole, index),
            _ => Ok(whole.items()[offset(index, whole.items().len())?].clone()),
        }
    }

    #[inline(never)]
    fn nth(&mut self, domain: Value, index: &Value) -> Res {
        let mut found = None;
        if is_dense(&domain)
            && let Some(listing) = self.stage(&domain, 0)?
        {
            let at = offset(index, listing.positions() as usize)? as u64;
            let _ = self.walk(&*listing, at..at + 1, |_, member| Ok(stop_if(found.replace(member).is_none())))?;
        }
        found.map_or_else(|| self.force(domain).and_then(|list| self.index(list, index)), Ok)
    }

    fn slice<'v, T>(&self, items: &'v [T], first: &Value, last: &Value) -> Res<&'v [T]> {
        if integer(last)? < integer(first)? {
            return Ok(&[]);
        }
        let part = &items[offset(first, items.len())?..=offset(last, items.len())?];
        self.afford(part.len() as u64).map(|()| part)
    }
}

impl Relation {
    /// Whether it holds between two sides in this order. Membership is not a matter of order.
    #[inline]
    pub fn accepts(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal | Self::In => order.is_eq(),
            Self::Unequal | Self::NotIn => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

fn range(low: &Value, high: &Value) -> Res {
    Ok(domain::integers(integer(low)?, integer(high)?))
}

/// An index from 1 as an offset from 0.
#[inline]
fn offset(index: &Value, length: usize) -> Res<usize> {
    match index {
        Value::Int(i) if *i >= 1 && *i as u64 <= length as u64 => Ok(*i as usize - 1),
        Value::Big(_) if length > i64::MAX as usize && index.as_integer().is_some_and(|i| i > 0.into()) => {
            Err(Failure::error("an index must be below the limit of 2^63".into(), Blame::Limit))
        }
        _ => Err(format!("the index {} is outside 1..{length}", brief(index)).into()),
    }
}

/// Refuses to set states of different systems side by side.
pub fn comparable(a: &Value, b: &Value) -> Res<()> {
    match (a, b) {
        (Value::State(a), Value::State(b)) if !a.is_comparable(b) => {
            let origin = |state: &crate::value::State| {
                format!("{}{}", state.instance.name, Value::tuple(state.instance.arguments.iter().cloned()))
            };
            Err(format!("a state of {} cannot be compared with one of {}", brief(&origin(a)), brief(&origin(b))).into())
        }
        _ => a.items().iter().zip(b.items()).try_for_each(|(a, b)| comparable(a, b)),
    }
}
