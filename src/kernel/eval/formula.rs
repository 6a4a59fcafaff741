//! What a quantifier over `runs` asks: whether some fair run satisfies a formula of linear temporal logic.

use std::mem::replace;
use std::sync::Arc;

use super::{Evaluator, Nesting};
use crate::budget::Halt;
use crate::tree::{Binding, Connective, Expr, Fold, Op, Reducer, Variable};
use crate::value::{Grain, Res, State, Value};

/// Written out, with both sides of each `iff` twice.
const MAX_PARTS: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    /// The condition with this number holds of the current state.
    Atom(usize),
    Not(Box<Formula>),
    All(Vec<Formula>),
    /// The second holds now or later, and the first holds until then.
    Until(Box<Formula>, Box<Formula>),
}

impl Formula {
    const TRUE: Self = Self::All(Vec::new());

    fn parts(&self) -> u64 {
        1 + match self {
            Self::Atom(_) => 0,
            Self::Not(inner) => inner.parts(),
            Self::All(parts) => parts.iter().map(Self::parts).sum(),
            Self::Until(first, second) => first.parts() + second.parts(),
        }
    }

    fn negated(self) -> Self {
        if let Self::Not(inner) = self {
            *inner
        } else {
            Self::Not(Box::new(self))
        }
    }

    fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::All(parts.into_iter().map(Self::negated).collect()).negated()
    }

    fn eventually(self) -> Self {
        match self {
            Self::Not(inner) if matches!(*inner, Self::All(_)) => {
                Self::any(Self::Not(inner).alternatives().into_iter().map(Self::eventually))
            }
            _ => Self::Until(Box::new(Self::TRUE), Box::new(self)),
        }
    }

    /// It holds just if one of these does.
    pub fn alternatives(self) -> Vec<Self> {
        match self.negated() {
            Self::All(parts) => parts
                .into_iter()
                .flat_map(|part| part.negated().alternatives())
                .collect(),
            other => vec![other.negated()],
        }
    }
}

/// A condition on one state, with the values of its other variables.
pub struct Atom<'e> {
    pub condition: &'e Expr,
    pub frame: Vec<Value>,
}

pub struct RunQuestion<'e> {
    pub start: Arc<State>,
    pub current: &'e Variable,
    pub atoms: Vec<Atom<'e>>,
    /// For a `forall`, this is what a counterexample satisfies.
    pub sought: Formula,
}

/// A fair run that satisfies what is sought, from the first start state that has one.
pub struct FairRun {
    pub start: Value,
    /// The plain rules show only that there is a run.
    pub lasso: Option<Lasso>,
}

/// The names of the moves that lead to a loop, and of those that repeat. In a state with no step, none repeat.
pub struct Lasso {
    pub trace: Vec<String>,
    pub cycle: Vec<String>,
}

impl<'e> RunQuestion<'e> {
    /// For an [`Op::Runs`] node, in the evaluator's frame.
    pub fn new(evaluator: &mut Evaluator, node: &'e Expr) -> Res<Self> {
        let Op::Runs(quantifier, current) = &node.op else {
            unreachable!("it is such a node")
        };
        let start = State::start_of(&evaluator.value(&node.args[0].args[0])?, Grain::States)?;
        let mut question = Self {
            start,
            current,
            atoms: Vec::new(),
            sought: Formula::TRUE,
        };
        let formula = question.formula(evaluator, &node.args[1])?;
        question.sought = if *quantifier == Reducer::Forall {
            formula.negated()
        } else {
            formula
        };
        Ok(question)
    }

    /// The truth of a condition that speaks of no state of the run.
    fn constant(&self, evaluator: &mut Evaluator, expr: &Expr) -> Res<Option<bool>> {
        let is_constant = !expr.is_temporal() && !expr.free().contains_key(&self.current.slot);
        is_constant.then(|| evaluator.truth(expr)).transpose()
    }

    fn formula(&mut self, evaluator: &mut Evaluator, expr: &'e Expr) -> Res<Formula> {
        let args = &expr.args;
        if !expr.is_temporal() {
            evaluator.meter.afford(100 * self.atoms.len() as u64)?;
            self.atoms.push(Atom {
                condition: expr,
                frame: evaluator.frame().to_vec(),
            });
            return Ok(Formula::Atom(self.atoms.len() - 1));
        }
        if let Some(fold) = expr.as_fold() {
            let mut parts = Vec::new();
            self.cases(evaluator, fold, 0, &mut parts)?;
            return Ok(if fold.reducer == Reducer::Forall {
                Formula::All(parts)
            } else {
                Formula::any(parts)
            });
        }
        if let Op::Let(pattern) = &expr.op {
            let value = evaluator.lazy(&args[0])?;
            evaluator.assign(pattern, value);
            return self.formula(evaluator, &args[1]);
        }
        // As elsewhere, what a constant condition rules out is not evaluated.
        match (&expr.op, self.constant(evaluator, &args[0])?) {
            (Op::If, Some(truth)) => return self.formula(evaluator, &args[if truth { 1 } else { 2 }]),
            (Op::Logic(Connective::And), Some(false)) => return Ok(Formula::TRUE.negated()),
            (Op::Logic(Connective::Or), Some(true)) | (Op::Logic(Connective::Implies), Some(false)) => {
                return Ok(Formula::TRUE);
            }
            _ => {}
        }
        let parts = args
            .iter()
            .map(|arg| self.formula(evaluator, arg))
            .collect::<Res<Vec<_>>>()?;
        let size = parts.iter().map(Formula::parts).sum();
        if size > MAX_PARTS {
            return Err(Halt::TooLarge(format!("a formula about a run may have at most {MAX_PARTS} parts")).into());
        }
        evaluator.meter.afford(size)?;
        let part = |place: usize| parts[place].clone();
        let choice = |yes, no| {
            Formula::any([
                Formula::All(vec![part(0), yes]),
                Formula::All(vec![part(0).negated(), no]),
            ])
        };
        Ok(match expr.op {
            Op::Not => part(0).negated(),
            Op::Logic(Connective::And) => Formula::All(parts),
            Op::Logic(Connective::Or) => Formula::any(parts),
            Op::Logic(Connective::Implies | Connective::Premise) => Formula::any([part(0).negated(), part(1)]),
            Op::Logic(Connective::Iff) => choice(part(1), part(1).negated()),
            Op::If => choice(part(1), part(2)),
            _ if expr.is_call_of("always") => part(0).negated().eventually().negated(),
            _ if expr.is_call_of("eventually") => part(0).eventually(),
            _ => Formula::Until(Box::new(part(0)), Box::new(part(1))),
        })
    }

    /// A formula for each case of a quantifier's binders from `index` on.
    fn cases(&mut self, evaluator: &mut Evaluator, fold: Fold<'e>, index: usize, parts: &mut Vec<Formula>) -> Res<()> {
        let Some(binder) = fold.binders.get(index) else {
            match (self.constant(evaluator, fold.filter)?, fold.reducer) {
                (Some(false), _) => {}
                (Some(true), _) => parts.push(self.formula(evaluator, fold.body)?),
                (None, Reducer::Forall) => parts.push(Formula::any([
                    self.formula(evaluator, fold.filter)?.negated(),
                    self.formula(evaluator, fold.body)?,
                ])),
                (None, _) => parts.push(Formula::All(vec![
                    self.formula(evaluator, fold.filter)?,
                    self.formula(evaluator, fold.body)?,
                ])),
            }
            return Ok(());
        };
        let given = evaluator.value(&fold.node.args[index])?;
        let members = if binder.binding == Binding::Let {
            [given].into()
        } else {
            crate::value::members(&given)
        };
        members.iter().try_for_each(|member| {
            evaluator.assign(&binder.pattern, member.clone());
            self.cases(evaluator, fold, index + 1, parts)
        })
    }

    pub fn is_true_of(&self, evaluator: &mut Evaluator, atom: &Atom, state: &Value) -> Res<bool> {
        let mut frame = atom.frame.clone();
        frame[self.current.slot] = state.clone();
        let nesting = replace(&mut evaluator.nesting, Nesting::Inside);
        let truth = evaluator.with_frame(frame, |evaluator| evaluator.truth(atom.condition));
        evaluator.nesting = nesting;
        truth.map_err(|failure| failure.within(|| format!("{} = {state}", self.current.name)))
    }
}

impl Evaluator<'_> {
    /// The truth of an [`Op::Runs`] node. If a run settles it, its variable is left holding the start of that run.
    pub(super) fn on_runs(&mut self, node: &Expr) -> Res<bool> {
        let question = RunQuestion::new(self, node)?;
        let found = self.oracle.run(self, &question)?;
        if let Some(run) = &found {
            self.stack[self.base + question.current.slot] = run.start.clone();
        }
        Ok(found.is_some() == matches!(node.op, Op::Runs(Reducer::Exists, _)))
    }
}
