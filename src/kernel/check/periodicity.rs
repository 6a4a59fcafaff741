//! Claims for all n about the values of octal games.
//!
//! If n is read only through periodic values and remainders, then past some threshold the claim's truth is periodic. Then one
//! period of cases past the threshold settle all the rest, errors included.

use Dependence::{Known, Linear, Periodic};
use dashu_base::Gcd;
use dashu_int::IBig;

use super::horizon::{Argument, Horizon};
use crate::budget::{Budget, Halt};
use crate::eval::{Context, Evaluator, Nesting, Silent};
use crate::tree::{Binding, Calling, Expr, Fold, Form, Op, Parameter, Pattern, Program};
use crate::value::Value;
use crate::value::number::{Operator, rational};
use crate::value::octal::{Octal, Period};

/// The longest period of a claim, and the latest threshold past its first value.
const MAX_CASES: i64 = 1 << 30;
const STEPS: u64 = 10_000_000;

/// Gives a game's period, unless it gives up. It is told the greatest heap that the claim's first case reads.
pub type Periods<'p> = dyn FnMut(&Octal, usize) -> Result<Option<Period>, Halt> + 'p;

/// What an expression is, as a function of n past the threshold.
#[derive(Clone)]
enum Dependence {
    Known(Value),
    /// a·n + b.
    Linear(i64, i64),
    /// With a period that divides the claim's.
    Periodic,
}

struct Reader<'a> {
    evaluator: Evaluator<'a>,
    /// Each game with the a > 0 and the b of a heap that is read.
    heaps: Vec<(Octal, i64, i64)>,
    period: i64,
    threshold: i64,
}

/// `None` unless the claim is `forall n >= a: …`, reads a `nim_value`, and has a periodic truth.
pub fn horizon(program: &Program, budget: &Budget, periods: &mut Periods) -> Result<Option<Horizon>, Halt> {
    let context = Context::new(program);
    let mut reader = Reader {
        evaluator: Evaluator::in_frame(
            &context,
            &Silent,
            &budget.with_steps(STEPS),
            Vec::new(),
            Nesting::Inside,
        ),
        heaps: Vec::new(),
        period: 1,
        threshold: i64::MIN,
    };
    let first = reader.statement(program);
    budget.poll()?;
    let Some(first) = first.filter(|_| !reader.heaps.is_empty()) else {
        return Ok(None);
    };
    let heaps = std::mem::take(&mut reader.heaps);
    let greatest = heaps
        .iter()
        .map(|(_, a, b)| a.saturating_mul(first).saturating_add(*b))
        .fold(0, i64::max);
    for (game, a, b) in heaps {
        let period = periods(&game, greatest as usize)?;
        let taken = period
            .and_then(|Period { start, length }| reader.reach(a, b, start as i64).and(reader.repeat(length as i64)));
        if taken.is_none() {
            return Ok(None);
        }
    }
    let is_near = reader.threshold.saturating_sub(first) <= MAX_CASES;
    Ok(is_near.then(|| Horizon {
        length: reader.period as u64,
        from: IBig::from(reader.threshold),
        argument: Argument::Period,
    }))
}

impl Dependence {
    fn line(&self) -> Option<(i64, i64)> {
        match self {
            Known(value) => Some((0, value.as_i64()?)),
            &Linear(a, b) => Some((a, b)),
            Periodic => None,
        }
    }

    fn is_linear(&self) -> bool {
        matches!(self, Linear(..))
    }
}

impl Reader<'_> {
    /// Gives the first value of n.
    fn statement(&mut self, program: &Program) -> Option<i64> {
        let statement = &program.statement;
        let fold = statement
            .body
            .as_fold()
            .filter(|fold| fold.is_open() && matches!(statement.form, Form::Claim(_)))?;
        let mut frame = vec![Periodic; statement.slots];
        let Known(least) = self.term(&fold.node.args[0], &mut frame)? else {
            return None;
        };
        let first = i64::try_from(rational(&least).ok()?.ceil()).ok()?;
        self.threshold = first;
        bind(&fold.binders[0].pattern, Linear(1, 0), &mut frame)?;
        self.cases(fold, 1, &mut frame)?;
        self.evaluator.notes.is_empty().then_some(first)
    }

    /// Requires a·n + b >= least, for a > 0.
    fn reach(&mut self, a: i64, b: i64, least: i64) -> Option<()> {
        let n = least.checked_sub(b)?.checked_add(a - 1)?.div_euclid(a);
        self.threshold = self.threshold.max(n);
        Some(())
    }

    fn repeat(&mut self, period: i64) -> Option<Dependence> {
        let period = Some(period).filter(|period| (1..=MAX_CASES).contains(period))?;
        let common = (self.period as u64).gcd(period as u64) as i64;
        self.period = Some(self.period / common * period).filter(|&period| period <= MAX_CASES)?;
        Some(Periodic)
    }

    /// `Some` if the binders from `index` on, the condition and the body are all periodic.
    fn cases(&mut self, fold: Fold, index: usize, frame: &mut [Dependence]) -> Option<()> {
        let Some(binder) = fold.binders.get(index) else {
            self.term(fold.filter, frame)?;
            return (!self.term(fold.body, frame)?.is_linear()).then_some(());
        };
        let members = match (binder.binding, self.term(&fold.node.args[index], frame)?) {
            (Binding::Let, term) | (Binding::In, term @ Periodic) => vec![term],
            (Binding::In, Known(collection)) => {
                let collection = self.evaluator.force(collection).ok()?;
                crate::value::members(&collection).iter().cloned().map(Known).collect()
            }
            _ => return None,
        };
        members.into_iter().try_for_each(|member| {
            bind(&binder.pattern, member, frame)?;
            self.cases(fold, index + 1, frame)
        })
    }

    fn term(&mut self, expr: &Expr, frame: &mut [Dependence]) -> Option<Dependence> {
        self.evaluator.meter.tick(100).ok()?;
        let read = Vec::from_iter(expr.free().into_keys().map(|slot| &frame[slot]));
        if read.iter().all(|term| matches!(term, Known(_))) {
            let values = frame.iter().map(|term| {
                if let Known(value) = term {
                    value.clone()
                } else {
                    Value::Int(0)
                }
            });
            let value = self.evaluator.with_frame(values, |evaluator| evaluator.lazy(expr));
            // Whatever is not worked out here is still the same for every n. So is an error, which the cases that are run meet.
            return Some(value.map_or(Periodic, Known));
        }
        if !read.iter().any(|term| term.is_linear()) {
            return Some(Periodic);
        }
        match &expr.op {
            Op::Var(variable) => Some(frame[variable.slot].clone()),
            Op::Let(pattern) => {
                bind(pattern, self.term(&expr.args[0], frame)?, frame)?;
                self.term(&expr.args[1], frame)
            }
            Op::Fold(..) => self.cases(expr.as_fold()?, 0, frame).map(|()| Periodic),
            Op::Runs(..) => None,
            _ => {
                let terms = expr
                    .args
                    .iter()
                    .map(|arg| self.term(arg, frame))
                    .collect::<Option<Vec<_>>>()?;
                if terms.iter().any(Dependence::is_linear) {
                    self.operate(&expr.op, terms)
                } else {
                    Some(Periodic)
                }
            }
        }
    }

    /// Some argument is linear.
    fn operate(&mut self, op: &Op, mut terms: Vec<Dependence>) -> Option<Dependence> {
        match (op, &terms[..]) {
            (Op::Builtin(builtin), &[Known(ref game), Linear(a @ 1.., b)]) if builtin.name == "nim_value" => {
                self.heaps.push((game.text().parse().ok()?, a, b));
                Some(Periodic)
            }
            (Op::Arithmetic(Operator::Mod), [_, Known(modulus)]) | (Op::Congruent, [_, _, Known(modulus)]) => {
                self.repeat(modulus.as_i64()?)
            }
            (Op::Arithmetic(operator), [left, right]) => match (operator, left.line()?, right.line()?) {
                (Operator::Add, (a, b), (c, d)) => Some(Linear(a.checked_add(c)?, b.checked_add(d)?)),
                (Operator::Subtract, (a, b), (c, d)) => Some(Linear(a.checked_sub(c)?, b.checked_sub(d)?)),
                (Operator::Multiply, (0, factor), (a, b)) | (Operator::Multiply, (a, b), (0, factor)) => {
                    Some(Linear(a.checked_mul(factor)?, b.checked_mul(factor)?))
                }
                _ => None,
            },
            // A comparison with a fixed integer stays the same once that is passed.
            (
                Op::Compare(_),
                &[Linear(a @ 1.., b), Known(Value::Int(limit))] | &[Known(Value::Int(limit)), Linear(a @ 1.., b)],
            ) => self.reach(a, b, limit.checked_add(1)?).map(|()| Periodic),
            (Op::Call(_, index) | Op::Defined(_, index), _) => {
                let function = &self.evaluator.context.program.functions[*index];
                let ([clause], Calling::Direct) = (&function.clauses[..], function.calling) else {
                    return None;
                };
                clause
                    .parameters
                    .iter()
                    .all(|parameter| matches!(parameter, Parameter::Name(_)))
                    .then_some(())?;
                terms.resize(clause.slots, Periodic);
                self.term(&clause.body, &mut terms)
            }
            _ => None,
        }
    }
}

fn bind(pattern: &Pattern, term: Dependence, frame: &mut [Dependence]) -> Option<()> {
    match (pattern, term) {
        (Pattern::Var(variable), term) => frame[variable.slot] = term,
        (Pattern::Tuple(parts), Known(whole)) => {
            parts
                .iter()
                .zip(whole.items())
                .try_for_each(|(part, value)| bind(part, Known(value.clone()), frame))?;
        }
        (Pattern::Tuple(parts), Periodic) => parts.iter().try_for_each(|part| bind(part, Periodic, frame))?,
        (Pattern::Tuple(_), Linear(..)) => return None,
    }
    Some(())
}
