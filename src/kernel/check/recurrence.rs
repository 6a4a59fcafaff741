//! Identities for all n, between sequences that obey linear recurrences with constant coefficients.
//!
//! Such sequences are closed under sums, products, partial sums and indices a·n + b, with orders that can be bounded
//! from the tree alone. A sequence of order d that is zero at d consecutive places, past its threshold, is zero from there on.
//!
//! Past the threshold no clause changes and no range is empty, so every part of the claim that any n evaluates has
//! been evaluated by then. That is why a pole cannot lie beyond the cases checked.

use dashu_int::IBig;
use dashu_ratio::RBig;

use super::horizon::{Argument, Horizon};
use super::sequences::Behaviour::{self, *};
use super::sequences::{Axis, MAX_ORDER, add, arithmetic, multiply};
use crate::budget::{Budget, Halt};
use crate::eval::{Context, Evaluator, Nesting, Plain};
use crate::tree::{
    Binding, Calling, Connective, Expr, Fold, Form, Op, Parameter, Pattern, Program, Reducer, Relation, Symbol,
};
use crate::value::number::rational;
use crate::value::{Failure, Res, Type, Value};

/// The most values of n that a proof may ask to have checked.
const MAX_CASES: u32 = 100_000;
const STEPS: u64 = 200_000_000;

struct Prover<'a> {
    evaluator: Evaluator<'a>,
    /// The definitions being examined.
    within: Vec<usize>,
    /// The first that has cut an evaluation short.
    halt: Option<Halt>,
}

/// That of a claim `forall n >= a: L = R`, if both sides are in the class. An error if the budget keeps it from finding out.
pub fn horizon(program: &Program, budget: &Budget) -> Result<Option<Horizon>, Halt> {
    let has_all_its_steps = budget.steps_left() >= STEPS;
    let context = Context::new(program);
    let mut prover = Prover {
        evaluator: Evaluator::new(&context, &Plain, &budget.with_steps(STEPS)),
        within: Vec::new(),
        halt: None,
    };
    prover.evaluator.nesting = Nesting::Inside;
    let bound = bound_of_statement(&mut prover, program);
    match prover.halt {
        Some(halt @ (Halt::Stopped | Halt::Time | Halt::Memory { .. })) => Err(halt),
        Some(Halt::Steps) if !has_all_its_steps => Err(Halt::Steps),
        _ => Ok(bound),
    }
}

fn bound_of_statement(prover: &mut Prover, program: &Program) -> Option<Horizon> {
    let statement = &program.statement;
    let fold = statement
        .body
        .as_fold()
        .filter(|fold| fold.is_open() && matches!(statement.form, Form::Claim(_)))?;
    let mut frame = vec![Foreign; statement.slots];
    let mut axis = Axis::default();
    let first = rational(&prover.known(&fold.node.args[0], &frame)?).ok()?.ceil();
    axis.raise(first.clone());
    bind(&fold.binders[0].pattern, Behaviour::variable(), &mut frame)?;
    let order = prover.cases(fold, 1, &mut frame, &mut axis)?;
    let from = axis.from?;
    (order <= MAX_ORDER && &from - first < MAX_CASES.into() && prover.evaluator.notes.is_empty()).then_some(Horizon {
        length: order,
        from,
        argument: Argument::Recurrence,
    })
}

fn bind(pattern: &Pattern, term: Behaviour, frame: &mut [Behaviour]) -> Option<()> {
    match (pattern, term) {
        (Pattern::Var(variable), term) => frame[variable.slot] = term,
        (Pattern::Tuple(_), Known(_) | Constant) => pattern
            .variables()
            .iter()
            .for_each(|variable| frame[variable.slot] = Constant),
        _ => return None,
    }
    Some(())
}

fn is_fixed(expr: &Expr, frame: &[Behaviour]) -> bool {
    expr.free().keys().all(|&slot| frame[slot].is_fixed())
}

impl Prover<'_> {
    fn unless_failed<T>(&mut self, outcome: Res<T>) -> Option<T> {
        let halt = outcome.as_ref().err().and_then(Failure::halt);
        self.halt = self.halt.take().or(halt.cloned());
        outcome.ok()
    }

    /// The value of an expression that reads only known variables.
    fn known(&mut self, expr: &Expr, frame: &[Behaviour]) -> Option<Value> {
        expr.free()
            .keys()
            .all(|&slot| matches!(frame[slot], Known(_)))
            .then_some(())?;
        let values = frame.iter().map(|term| {
            if let Known(value) = term {
                value.clone()
            } else {
                Value::Int(0)
            }
        });
        let value = self.evaluator.with_frame(values, |evaluator| evaluator.value(expr));
        self.unless_failed(value)
    }

    /// The binders from `index` on run over the same values for every n, so each binding is one more identity.
    fn cases(&mut self, fold: Fold, index: usize, frame: &mut [Behaviour], axis: &mut Axis) -> Option<u64> {
        for (binder, source) in fold.binders.iter().zip(&fold.node.args).skip(index) {
            let term = if binder.binding == Binding::Let {
                self.term(source, frame, axis)?
            } else {
                is_fixed(source, frame).then_some(Constant)?
            };
            bind(&binder.pattern, term, frame)?;
        }
        is_fixed(fold.filter, frame).then_some(())?;
        self.identity(fold.body, frame, axis)
    }

    /// The greatest order among the differences that a statement says are zero.
    fn identity(&mut self, expr: &Expr, frame: &mut [Behaviour], axis: &mut Axis) -> Option<u64> {
        match &expr.op {
            Op::Logic(Connective::And) => Some(self.identity(&expr.args[0], frame, axis)?.max(self.identity(
                &expr.args[1],
                frame,
                axis,
            )?)),
            Op::Let(pattern) => {
                bind(pattern, self.term(&expr.args[0], frame, axis)?, frame)?;
                self.identity(&expr.args[1], frame, axis)
            }
            Op::Fold(Reducer::Forall, _) => self.cases(expr.as_fold()?, 0, frame, axis),
            Op::Compare(relations)
                if relations.iter().all(|relation| *relation == Relation::Equal) && expr.args[0].ty == Type::Number =>
            {
                let sides: Vec<Behaviour> = expr
                    .args
                    .iter()
                    .map(|side| self.term(side, frame, axis))
                    .collect::<Option<_>>()?;
                sides.windows(2).try_fold(0, |most, pair| {
                    Some(most.max(add(&pair[0], &pair[1], &RBig::NEG_ONE)?.order()?))
                })
            }
            _ => None,
        }
    }

    fn term(&mut self, expr: &Expr, frame: &mut [Behaviour], axis: &mut Axis) -> Option<Behaviour> {
        self.unless_failed(self.evaluator.meter.tick(100).map_err(Failure::from))?;
        // A quotient of polynomials that is exact in every case checked need not be so later.
        if expr.ty == Type::Polynomial {
            return None;
        }
        if expr.free().keys().all(|&slot| matches!(frame[slot], Known(_))) {
            return self.known(expr, frame).map(Known);
        }
        if is_fixed(expr, frame) {
            return Some(Constant);
        }
        let args = &expr.args;
        let term = match &expr.op {
            Op::Var(variable) => frame[variable.slot].clone(),
            Op::Negate => multiply(&Known(Value::Int(-1)), &self.term(&args[0], frame, axis)?)?,
            Op::Let(pattern) => {
                bind(pattern, self.term(&args[0], frame, axis)?, frame)?;
                self.term(&args[1], frame, axis)?
            }
            Op::Arithmetic(operator) => arithmetic(
                *operator,
                self.term(&args[0], frame, axis)?,
                self.term(&args[1], frame, axis)?,
                axis,
            )?,
            Op::Fold(Reducer::Sum, _) => self.sum(expr.as_fold()?, frame, axis)?,
            // The ends of a chain of binders are rounded.
            Op::Builtin(builtin) if builtin.name == Symbol::Floor.name() => {
                let is_whole = |term: &Behaviour| term.line().is_some_and(|(a, b)| a.is_int() && b.is_int());
                self.term(&args[0], frame, axis).filter(is_whole)?
            }
            Op::Call(_, index) | Op::Defined(_, index) => {
                let arguments = args
                    .iter()
                    .map(|arg| self.term(arg, frame, axis))
                    .collect::<Option<_>>()?;
                self.call(*index, arguments, axis)?
            }
            _ => return None,
        };
        match term {
            Polynomial(size) | Sequence(size) | Recurrent(size) if size > MAX_ORDER => None,
            Foreign => None,
            term => Some(term),
        }
    }

    /// A sum is a difference of two partial sums, once its range is no longer empty.
    fn sum(&mut self, fold: Fold, frame: &mut [Behaviour], axis: &mut Axis) -> Option<Behaviour> {
        let ([binder], range) = (fold.binders, &fold.node.args[0]) else {
            return None;
        };
        (binder.binding == Binding::In && matches!(range.op, Op::Range) && fold.filter.is_true()).then_some(())?;
        let low = self.term(&range.args[0], frame, axis)?.index()?;
        let high = self.term(&range.args[1], frame, axis)?.index()?;
        let mut inner: Vec<Behaviour> = frame
            .iter()
            .map(|term| if term.is_fixed() { term.clone() } else { Foreign })
            .collect();
        bind(&binder.pattern, Behaviour::variable(), &mut inner)?;
        let mut along = Axis::default();
        let summand = self.term(fold.body, &mut inner, &mut along)?;
        let width = (&high.0 - &low.0, &high.1 - &low.1);
        if width.0 > IBig::ZERO {
            axis.require(&width, &IBig::ZERO);
        } else if high.0.is_zero() || !width.0.is_zero() || width.1 < IBig::ZERO {
            return None;
        }
        let moving: Vec<_> = [&low, &high].into_iter().filter(|end| !end.0.is_zero()).collect();
        if let Some(from) = along.from {
            moving.iter().for_each(|end| axis.require(end, &(&from + 1u8)));
        }
        Some(
            summand
                .degree()
                .map_or(Sequence(moving.len() as u64 * (summand.order()? + 1)), |degree| {
                    Polynomial(degree + 1)
                }),
        )
    }

    fn call(&mut self, index: usize, mut arguments: Vec<Behaviour>, axis: &mut Axis) -> Option<Behaviour> {
        let function = &self.evaluator.context.program.functions[index];
        if let ([clause], false) = (&function.clauses[..], function.calling == Calling::Recursive)
            && clause
                .parameters
                .iter()
                .all(|parameter| matches!(parameter, Parameter::Name(_)))
        {
            arguments.resize(clause.slots, Foreign);
            return self.term(&clause.body, &mut arguments, axis);
        }
        // Otherwise it is a sequence in one argument, with the others known.
        let fixed: Vec<Option<Value>> = arguments
            .iter()
            .map(|term| {
                if let Known(value) = term {
                    Some(value.clone())
                } else {
                    None
                }
            })
            .collect();
        let place = fixed
            .iter()
            .position(Option::is_none)
            .filter(|&place| fixed[place + 1..].iter().all(Option::is_some))?;
        let at = arguments[place].index()?;
        if axis.defining == Some((index, fixed.clone())) {
            let lag = u64::try_from(-at.1)
                .ok()
                .filter(|lag| at.0.is_one() && (1..=MAX_ORDER).contains(lag))?;
            axis.lag = axis.lag.max(lag);
            return Some(Recurrent(0));
        }
        if self.within.contains(&index) {
            return None;
        }
        let mut along = Axis {
            defining: Some((index, fixed.clone())),
            ..Axis::default()
        };
        let applies = |parameters: &[Parameter]| {
            parameters
                .iter()
                .zip(&fixed)
                .all(|pair| !matches!(pair, (Parameter::Match(a), Some(b)) if a != b))
        };
        let mut clauses = function.clauses.iter().filter(|clause| applies(&clause.parameters));
        let general = loop {
            let clause = clauses.next()?;
            let Parameter::Match(base) = &clause.parameters[place] else {
                break clause;
            };
            along.raise(rational(base).ok()?.floor() + 1u8);
        };
        arguments[place] = Behaviour::variable();
        arguments.resize(general.slots, Foreign);
        self.within.push(index);
        let body = self.term(&general.body, &mut arguments, &mut along);
        self.within.pop();
        let rest = match body? {
            Recurrent(order) => order,
            other => other.order()?,
        };
        // With a whole window of terms defined, all later ones are.
        let Some(from) = along.from else {
            return (along.lag == 0).then_some(Sequence(rest));
        };
        for step in 0..=along.lag {
            let window: Vec<Value> = fixed
                .iter()
                .map(|value| value.clone().unwrap_or_else(|| (&from + step).into()))
                .collect();
            let term = self.evaluator.apply(index, &window);
            rational(&self.unless_failed(term)?).ok()?;
        }
        axis.require(&at, &from);
        Some(Sequence(along.lag + rest))
    }
}
