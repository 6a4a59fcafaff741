//! The one tree. The parser builds it, `resolve` fills in types and callees, and the evaluator, the prover and the
//! compiler all read it.
//!
//! Every variable of an item has a slot of its own in that item's frame. So after a loop has stopped, its variables
//! still hold the case at which it stopped.

use std::collections::BTreeMap;
use std::sync::Arc;

use dashu_int::IBig;

use super::builtins::Builtin;
use super::clauses::ClauseIndex;
pub use super::clauses::Parameter;
use super::source::Span;
use super::types::Type;
use crate::value::number::Operator;
use crate::value::{SystemId, Value};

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
    With(Name, usize),
    If,
    /// The value, then the body.
    Let(Pattern),
    /// An argument for each binder, then the `where` condition, then the body.
    Fold(Reducer, Vec<Binder>),
    Builtin(Builtin),
    /// An index into [`Program::functions`].
    Call(Name, usize),
    /// An index into [`Program::systems`].
    Start(Name, usize),
    /// A name that is no variable, with its named options, which are the last arguments. `resolve` leaves none.
    Unresolved(Name, Vec<Name>),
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
        self.binders.iter().flat_map(|binder| binder.pattern.variables()).collect()
    }

    pub fn is_open(&self) -> bool {
        self.binders.first().is_some_and(|binder| binder.binding == Binding::From)
    }

    /// Whether each value of binder `index` makes exactly one case.
    pub fn is_one_each(&self, index: usize) -> bool {
        self.filter.is_true() && self.binders[index + 1..].iter().all(|binder| binder.binding == Binding::Let)
    }

    /// The variables from outside binder `index` that the loop beneath it reads.
    pub fn captured(&self, index: usize) -> Vec<(&'a Variable, &'a Type)> {
        let own: Vec<usize> =
            self.binders[index..].iter().flat_map(|binder| binder.pattern.variables()).map(|v| v.slot).collect();
        let mut free = BTreeMap::new();
        self.node.args[index + 1..].iter().for_each(|part| free.extend(part.free()));
        free.into_values().filter(|(variable, _)| !own.contains(&variable.slot)).collect()
    }
}

impl Expr {
    pub fn new(op: Op, args: Vec<Expr>, span: Span) -> Self {
        let own = if let Op::Fold(_, binders) = &op { 2 + 4 * binders.len() } else { 1 };
        let height = own + args.iter().map(|arg| arg.height).max().unwrap_or(0);
        Self { op, args, ty: Type::Never, span, height }
    }

    pub fn literal(value: impl Into<Value>, span: &Span) -> Self {
        Self::new(Op::Literal(value.into()), Vec::new(), span.clone())
    }

    pub fn as_fold(&self) -> Option<Fold<'_>> {
        let (Op::Fold(reducer, binders), [.., filter, body]) = (&self.op, &self.args[..]) else { return None };
        Some(Fold { node: self, reducer: *reducer, binders, filter, body })
    }

    /// The body beneath any `let`s with which this begins.
    pub fn under_lets(&self) -> &Expr {
        if let Op::Let(_) = self.op { self.args[1].under_lets() } else { self }
    }

    pub fn is_true(&self) -> bool {
        matches!(self.op, Op::Literal(Value::Bool(true)))
    }

    pub fn has_premise(&self) -> bool {
        matches!(self.op, Op::Logic(Connective::Premise)) || self.args.iter().any(Self::has_premise)
    }

    /// Visits this node and all beneath it, parents first.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        visitor(self);
        self.args.iter().for_each(|arg| arg.visit(visitor));
    }

    /// The variables read here and bound outside, by slot.
    pub fn free(&self) -> BTreeMap<usize, (&Variable, &Type)> {
        let (mut read, mut bound) = (BTreeMap::new(), Vec::new());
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

#[derive(Clone, Debug)]
pub struct Clause {
    pub parameters: Vec<Parameter>,
    pub body: Expr,
    pub slots: usize,
    pub span: Span,
}

impl Clause {
    pub fn matches(&self, arguments: &[Value]) -> bool {
        self.parameters
            .iter()
            .zip(arguments)
            .all(|(parameter, argument)| !matches!(parameter, Parameter::Match(value) if value != argument))
    }
}

/// How calls of a function are evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calling {
    Direct,
    /// It has no parameters, so it is evaluated once.
    Constant,
    /// It loops and takes only numbers, so its results are worth remembering.
    Remembered,
    Recursive,
}

/// A definition, checked for one list of argument types.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Type>,
    pub result: Type,
    pub clauses: Vec<Clause>,
    pub index: ClauseIndex,
    /// The greatest height among the clauses.
    pub height: usize,
    pub calling: Calling,
}

impl Function {
    /// The first clause that matches.
    #[inline]
    pub fn clause_for(&self, arguments: &[Value]) -> Option<&Clause> {
        if self.clauses.len() <= 16 {
            return self.clauses.iter().find(|clause| clause.matches(arguments));
        }
        self.index.first_match(|place| arguments.get(place)).map(|number| &self.clauses[number])
    }
}

/// A declared type, whose sizes are expressions in the system's parameters.
#[derive(Clone, Debug)]
pub enum Declared {
    Range(Expr, Expr),
    Bool,
    Int,
    Array(Box<Declared>, Expr),
    Perm(Expr),
    Tuple(Vec<Declared>),
    Set(Box<Declared>),
}

impl Declared {
    pub fn ty(&self) -> Type {
        match self {
            Self::Range(..) | Self::Int => Type::Number,
            Self::Bool => Type::Bool,
            Self::Array(item, _) => item.ty().list(),
            Self::Perm(_) => Type::Number.list(),
            Self::Tuple(parts) => Type::Tuple(parts.iter().map(Self::ty).collect()),
            Self::Set(item) => item.ty().set(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub declared: Declared,
    pub initial: Expr,
}

impl Field {
    /// The sizes in its type, and its first value.
    pub fn expressions(&self) -> Vec<&Expr> {
        let (mut found, mut todo) = (vec![&self.initial], vec![&self.declared]);
        while let Some(declared) = todo.pop() {
            match declared {
                Declared::Bool | Declared::Int => {}
                Declared::Range(low, high) => found.extend([low, high]),
                Declared::Perm(length) => found.push(length),
                Declared::Tuple(parts) => todo.extend(parts),
                Declared::Set(item) => todo.push(item),
                Declared::Array(item, length) => {
                    found.push(length);
                    todo.push(item);
                }
            }
        }
        found
    }
}

#[derive(Clone, Debug)]
pub struct Move {
    pub name: Name,
    /// A list comprehension over the move's parameters. Each member is a tuple: a tuple of the parameters, then for
    /// each assignment a tuple of its indices and its value.
    pub cases: Expr,
    /// The field that each assignment writes.
    pub targets: Vec<usize>,
}

/// Its frame holds the parameters, then the fields, then the moves' variables.
#[derive(Clone, Debug)]
pub struct System {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub fields: Vec<Field>,
    pub moves: Vec<Move>,
    pub slots: usize,
    pub span: Span,
}

impl System {
    /// Every expression in it that is not part of another.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.fields.iter().flat_map(Field::expressions).chain(self.moves.iter().map(|transition| &transition.cases))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expectation {
    True,
    Refuted,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Claim(Expectation),
    /// The body is a list comprehension of rows: tuples of the binders' variables and then the columns.
    Table {
        headings: Vec<String>,
        keys: usize,
    },
    /// What `eval` is given.
    Expression,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub id: String,
    pub title: Option<String>,
    pub upto: Option<IBig>,
    pub form: Form,
    /// After `expect refuted at`: variables of the outermost `forall`, each with a value that `resolve` makes a literal.
    pub expected_at: Vec<(Variable, Expr)>,
    pub body: Expr,
    pub slots: usize,
    pub span: Span,
}

impl Statement {
    /// The outermost `forall` of a claim, under any `let`, or the rows of a table.
    pub fn outermost(&self) -> Option<Fold<'_>> {
        let fold = self.body.under_lets().as_fold()?;
        (fold.reducer == Reducer::Forall || matches!(self.form, Form::Table { .. })).then_some(fold)
    }

    pub fn is_open(&self) -> bool {
        self.outermost().is_some_and(|fold| fold.is_open())
    }
}

#[derive(Debug)]
pub struct Text {
    /// The definitions and systems used, in the order written.
    pub prelude: String,
    pub statement: String,
}

impl Text {
    /// A claims file that holds just this statement.
    pub fn source(&self) -> String {
        format!("{}{}\n", self.prelude, self.statement)
    }
}

/// One statement with everything that it uses, resolved and typed.
#[derive(Debug)]
pub struct Program {
    pub statement: Statement,
    pub functions: Vec<Function>,
    pub systems: Vec<System>,
    /// The condition that the claim asserts anything, where that is in doubt. It stands in the place of the outermost
    /// `forall`, or else of the whole claim.
    pub probe: Option<Expr>,
    /// As a certificate quotes it: without comments or private paths.
    pub quoted: Text,
    /// As its author wrote it. Saved work is filed under this.
    pub written: Text,
    /// Each definition used that has the name of a built-in, as it is quoted.
    pub hiding: Vec<String>,
    pub sequences: super::bfile::Sequences,
    /// What a certificate calls each of the `sequences`.
    pub public_names: BTreeMap<String, String>,
}

impl Program {
    pub fn field_types(&self, system: SystemId) -> Vec<Type> {
        match system {
            SystemId::Sliding => Type::board_fields().map(|(_, ty)| ty).into(),
            SystemId::User(index) => self.systems[index].fields.iter().map(|field| field.declared.ty()).collect(),
        }
    }

    /// Whether `test` holds of a node under `root`, or in a function that it calls and that `enters` lets in.
    pub fn reaches(&self, root: &Expr, enters: impl Fn(&Function) -> bool, test: impl Fn(&Expr) -> bool) -> bool {
        let (mut seen, mut todo, mut found) = (vec![false; self.functions.len()], vec![root], false);
        while let Some(expr) = todo.pop() {
            expr.visit(&mut |node| {
                found |= test(node);
                if let Op::Call(_, index) = node.op
                    && !std::mem::replace(&mut seen[index], true)
                    && enters(&self.functions[index])
                {
                    todo.extend(self.functions[index].clauses.iter().map(|clause| &clause.body));
                }
            });
        }
        found
    }
}
