//! Expressions.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Builtin, Symbol};
use crate::source::Span;
use crate::value::number::Operator;
use crate::value::{Type, Value};

pub type Name = Arc<str>;

#[derive(Clone, Debug)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
    pub span: Span,
    /// A bound on the evaluator's nesting beneath this node.
    pub height: usize,
}

#[derive(Clone, Debug)]
pub enum Op {
    Literal(Value),
    Var(Variable),
    Tuple,
    List,
    Set,
    Negate,
    Not,
    Arithmetic(Operator),
    Logic(Connective),
    /// One relation between each argument and the next.
    Compare(Vec<Relation>),
    /// All the arguments but the last are congruent modulo the last.
    Congruent,
    Range,
    Concat,
    Index,
    Slice,
    Field(Name, usize),
    /// The state, the value, and then the indices of its place within the field.
    With(Name, usize),
    If,
    /// The value, then the body.
    Let(Pattern),
    /// An argument for each binder, then the `where` condition, then the body.
    Fold(Reducer, Vec<Binder>),
    /// The body of a `forall` or `exists` over `runs`: that call, and then a formula. It says whether the formula holds of all
    /// the runs, or of one, in which this variable is the current state. It binds the variable again at every state, though
    /// [`Expr::free`] reports it as read from outside, so an analysis must never go into its arguments.
    Runs(Reducer, Variable),
    /// Every option is among its arguments, after the others.
    Builtin(&'static Builtin),
    /// A built-in that the library defines in the language: an index into the program's functions.
    Defined(&'static str, usize),
    /// An index into the program's functions.
    Call(Name, usize),
    /// An index into the program's systems.
    Start(Name, usize),
    /// A name that is no variable, with its named options, which are the last arguments. `resolve` leaves none of
    /// these, nor of those that follow.
    Unresolved(Name, Vec<Name>),
    /// `name(E for B)`, with the list of the cases as its argument.
    UnresolvedCases(Span),
    UnresolvedSymbol(Symbol),
    /// A tuple with these names for its parts.
    UnresolvedRecord(Vec<Name>),
    /// `.name`, as an index in a place that is assigned to.
    UnresolvedPart(Name),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub slot: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connective {
    And,
    Or,
    Implies,
    /// The `implies` at the heart of a claim, which is vacuous unless its left side is true at least once.
    Premise,
    Iff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

impl Relation {
    /// The same order, read from right to left.
    pub fn reversed(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            Self::Equal | Self::Unequal | Self::In | Self::NotIn => self,
        }
    }

    pub fn is_order(self) -> bool {
        self.reversed() != self
    }

    pub fn is_membership(self) -> bool {
        matches!(self, Self::In | Self::NotIn)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reducer {
    Forall,
    Exists,
    First,
    Count,
    Sum,
    Product,
    Min,
    Max,
    Tally,
    List,
    Set,
}

impl Reducer {
    pub fn stops_early(self) -> bool {
        matches!(self, Self::Forall | Self::Exists | Self::First)
    }
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Var(Variable),
    Tuple(Vec<Pattern>),
}

impl Pattern {
    pub fn variables(&self) -> Vec<&Variable> {
        match self {
            Self::Var(variable) => vec![variable],
            Self::Tuple(parts) => parts.iter().flat_map(Self::variables).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    In,
    Let,
    /// `n >= 5`: every integer from the argument on.
    From,
}

#[derive(Clone, Debug)]
pub struct Binder {
    pub pattern: Pattern,
    pub binding: Binding,
}

/// The parts of an [`Op::Fold`] node.
#[derive(Clone, Copy)]
pub struct Fold<'a> {
    pub node: &'a Expr,
    pub reducer: Reducer,
    pub binders: &'a [Binder],
    pub filter: &'a Expr,
    pub body: &'a Expr,
}

impl<'a> Fold<'a> {
    pub fn variables(&self) -> Vec<&'a Variable> {
        self.binders
            .iter()
            .flat_map(|binder| binder.pattern.variables())
            .collect()
    }

    pub fn is_open(&self) -> bool {
        self.binders
            .first()
            .is_some_and(|binder| binder.binding == Binding::From)
    }

    /// Whether each value of binder `index` makes exactly one case.
    pub fn is_one_each(&self, index: usize) -> bool {
        self.filter.is_true()
            && self.binders[index + 1..]
                .iter()
                .all(|binder| binder.binding == Binding::Let)
    }

    /// The variables from outside binder `index` that the loop beneath it reads.
    pub fn captured(&self, index: usize) -> Vec<(&'a Variable, &'a Type)> {
        let own: Vec<usize> = self.binders[index..]
            .iter()
            .flat_map(|binder| binder.pattern.variables())
            .map(|v| v.slot)
            .collect();
        let mut free = BTreeMap::new();
        self.node.args[index + 1..]
            .iter()
            .for_each(|part| free.extend(part.free()));
        free.into_values()
            .filter(|(variable, _)| !own.contains(&variable.slot))
            .collect()
    }
}

impl Expr {
    pub fn new(op: Op, args: Vec<Expr>, span: Span) -> Self {
        let own = if let Op::Fold(_, binders) = &op {
            2 + 4 * binders.len()
        } else {
            1
        };
        let height = own + args.iter().map(|arg| arg.height).max().unwrap_or(0);
        Self {
            op,
            args,
            ty: Type::Never,
            span,
            height,
        }
    }

    pub fn literal(value: impl Into<Value>, span: &Span) -> Self {
        Self::new(Op::Literal(value.into()), Vec::new(), span.clone())
    }

    pub fn as_fold(&self) -> Option<Fold<'_>> {
        let (Op::Fold(reducer, binders), [.., filter, body]) = (&self.op, &self.args[..]) else {
            return None;
        };
        Some(Fold {
            node: self,
            reducer: *reducer,
            binders,
            filter,
            body,
        })
    }

    /// The body beneath any `let`s with which this begins.
    pub fn under_lets(&self) -> &Expr {
        if let Op::Let(_) = self.op {
            self.args[1].under_lets()
        } else {
            self
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self.op, Op::Literal(Value::Bool(true)))
    }

    pub fn is_call_of(&self, name: &str) -> bool {
        matches!(self.op, Op::Builtin(builtin) if builtin.name == name)
    }

    pub fn is_temporal_operator(&self) -> bool {
        ["always", "eventually", "until"]
            .iter()
            .any(|name| self.is_call_of(name))
    }

    /// Whether it speaks of later states of the run in hand.
    pub fn is_temporal(&self) -> bool {
        self.is_temporal_operator() || (!matches!(self.op, Op::Runs(..)) && self.args.iter().any(Self::is_temporal))
    }

    pub fn has_premise(&self) -> bool {
        matches!(self.op, Op::Logic(Connective::Premise)) || self.args.iter().any(Self::has_premise)
    }

    /// The number of its nodes.
    pub fn size(&self) -> usize {
        1 + self.args.iter().map(Self::size).sum::<usize>()
    }

    /// Visits this node and all beneath it, parents first.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        visitor(self);
        self.args.iter().for_each(|arg| arg.visit(visitor));
    }

    /// Visits this node and all beneath it, children first.
    pub fn visit_mut(&mut self, visitor: &mut impl FnMut(&mut Expr)) {
        self.args.iter_mut().for_each(|arg| arg.visit_mut(visitor));
        visitor(self);
    }

    /// The variables read here and bound outside, by slot.
    pub fn free(&self) -> BTreeMap<usize, (&Variable, &Type)> {
        let mut read = BTreeMap::new();
        let mut bound = Vec::new();
        self.visit(&mut |node| match &node.op {
            Op::Var(variable) => drop(read.insert(variable.slot, (variable, &node.ty))),
            Op::Let(pattern) => bound.extend(pattern.variables()),
            Op::Fold(_, binders) => bound.extend(binders.iter().flat_map(|binder| binder.pattern.variables())),
            _ => {}
        });
        for variable in bound {
            read.remove(&variable.slot);
        }
        read
    }
}
