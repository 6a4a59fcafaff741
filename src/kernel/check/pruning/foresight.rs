//! Evaluating an expression for all the members beneath a prefix at once, in three-valued logic.
//!
//! Invariant: an outline is given only if, for every such member, the plain evaluator has no error, asks nothing, and
//! arrives at a value that fits it. Otherwise the answer is `None`, and so is that of all that would be evaluated later.

use std::mem::replace;
use std::rc::Rc;

use super::arithmetic::{compare, reduce};
use crate::eval::{Evaluator, Total};
use crate::tree::{Binding, Connective, Expr, Fold, Op, Pattern, Reducer, Relation, Takes};
use crate::value::outline::{Outline, Run, Times, placed};
use crate::value::{Flow, Type, Value};

/// The summed heights of calls within calls.
const MAX_DEPTH: usize = 2000;

pub struct Foresight<'a> {
    /// For what is known exactly.
    pub evaluator: Evaluator<'a>,
    pub frame: Vec<Outline>,
    pub depth: usize,
}

impl Foresight<'_> {
    /// It may be a domain.
    fn lazy(&mut self, expr: &Expr) -> Option<Outline> {
        self.evaluator.meter.tick(2).ok()?;
        let args = &expr.args;
        match &expr.op {
            Op::Literal(value) => Some(Outline::Exactly(value.clone())),
            Op::Var(variable) => Some(self.frame[variable.slot].clone()),
            Op::Not => Some(Outline::of_truth(self.lazy(&args[0])?.truth().map(|truth| !truth))),
            Op::Logic(connective) => self.logic(*connective, args).map(Outline::of_truth),
            Op::Compare(relations) => self.chain(relations, args).map(Outline::of_truth),
            Op::If => match self.lazy(&args[0])?.truth() {
                Some(true) => self.lazy(&args[1]),
                Some(false) => self.lazy(&args[2]),
                None => Some(self.value(&args[1])?.or(self.value(&args[2])?)),
            },
            Op::Let(pattern) => {
                let value = self.lazy(&args[0])?;
                self.assign(pattern, value)?;
                self.lazy(&args[1])
            }
            Op::Fold(..) => self.fold(expr.as_fold()?),
            Op::Runs(..) => None,
            Op::Call(_, function) => {
                let arguments = args.iter().map(|arg| self.lazy(arg)).collect::<Option<Vec<_>>>()?;
                self.call(*function, &arguments)
            }
            _ => {
                let keeps_domains = matches!(expr.op, Op::Builtin(builtin) if builtin.takes == Takes::Domains);
                let argument = |arg| if keeps_domains { self.lazy(arg) } else { self.value(arg) };
                let arguments = args.iter().map(argument).collect::<Option<Vec<_>>>()?;
                self.operate(expr, &arguments)
            }
        }
    }

    fn value(&mut self, expr: &Expr) -> Option<Outline> {
        let outline = self.lazy(expr)?;
        self.forced(outline)
    }

    pub fn forced(&mut self, outline: Outline) -> Option<Outline> {
        match outline {
            Outline::Exactly(value) => self.evaluator.force(value).ok().map(Outline::Exactly),
            other => Some(other),
        }
    }

    pub fn assign(&mut self, pattern: &Pattern, value: Outline) -> Option<()> {
        match pattern {
            Pattern::Var(variable) => self.frame[variable.slot] = value,
            Pattern::Tuple(parts) => {
                for (part, run) in parts.iter().zip(value.runs()?.iter()) {
                    self.assign(part, run.member.clone())?;
                }
            }
        }
        Some(())
    }

    fn logic(&mut self, connective: Connective, sides: &[Expr]) -> Option<Option<bool>> {
        let left = self.lazy(&sides[0])?.truth();
        // When the left side is `decisive`, the whole is `outcome`. So it is when the right side is `outcome`.
        let (decisive, outcome) = match connective {
            Connective::And => (false, false),
            Connective::Or => (true, true),
            // It is for the plain evaluator to find out that the claim is not vacuous.
            Connective::Premise if left != Some(false) && !self.evaluator.premise_met => return None,
            Connective::Implies | Connective::Premise => (false, true),
            Connective::Iff => return Some(left.zip(self.lazy(&sides[1])?.truth()).map(|(a, b)| a == b)),
        };
        if left == Some(decisive) {
            return Some(Some(outcome));
        }
        let right = self.lazy(&sides[1])?.truth();
        Some(right.filter(|&right| right == outcome || left.is_some()))
    }

    fn chain(&mut self, relations: &[Relation], sides: &[Expr]) -> Option<Option<bool>> {
        let mut previous = self.lazy(&sides[0])?;
        let mut truth = Some(true);
        for (&relation, side) in relations.iter().zip(&sides[1..]) {
            let left = self.forced(previous)?;
            let right = self.lazy(side)?;
            let link = match (left.exact(), right.exact()) {
                (Some(Value::Int(a)), Some(Value::Int(b))) => Some(relation.accepts(a.cmp(b))),
                (Some(a), Some(b)) => Some(self.evaluator.relates(relation, a, b, side).ok()?),
                // These are the comparisons that can fail.
                _ if side.ty.has_state() || (side.ty == Type::Str && relation.is_membership()) => return None,
                _ => compare(&left, relation, &self.forced(right.clone())?, &side.ty),
            };
            match link {
                Some(false) => return Some(link),
                Some(true) => {}
                None => truth = None,
            }
            previous = right;
        }
        Some(truth)
    }

    /// Visits the body of each case of the binders from `index` on, in order, until `visit` says that the loop is over.
    pub fn cases(
        &mut self,
        fold: Fold,
        index: usize,
        times: Times,
        visit: &mut dyn FnMut(Run) -> Flow,
    ) -> Option<Flow> {
        let Some(binder) = fold.binders.get(index) else {
            let times = match self.lazy(fold.filter)?.truth() {
                Some(false) => return Some(Flow::Continue(())),
                Some(true) => times,
                None => times.perhaps(),
            };
            return Some(visit(Run {
                member: self.value(fold.body)?,
                times,
            }));
        };
        let source = &fold.node.args[index];
        let runs: Rc<[Run]> = match binder.binding {
            Binding::Let => [Run::once(self.lazy(source)?)].into(),
            Binding::In => self.value(source)?.runs()?,
            Binding::From => return None,
        };
        self.evaluator.meter.tick(10 + 4 * runs.len() as u64).ok()?;
        for run in runs.iter() {
            self.assign(&binder.pattern, run.member.clone())?;
            if self.cases(fold, index + 1, times.times(run.times)?, visit)?.is_break() {
                return Some(Flow::Break(()));
            }
        }
        Some(Flow::Continue(()))
    }

    fn fold(&mut self, fold: Fold) -> Option<Outline> {
        if let Reducer::Forall | Reducer::Exists = fold.reducer {
            return self.quantifier(fold).map(Outline::of_truth);
        }
        let mut bodies = Vec::new();
        let _ = self.cases(fold, 0, Times::ONCE, &mut |body| {
            bodies.push(body);
            Flow::Continue(())
        })?;
        if !fold.body.ty.is_data() {
            return None;
        }
        if placed(&bodies).len() < bodies.len() || bodies.iter().any(|body| body.sure().is_none()) {
            return reduce(fold.reducer, bodies, &fold.node.ty);
        }
        let mut total = Total::new(fold.reducer);
        for body in &bodies {
            total.cases += 1u8;
            if total
                .absorb(&self.evaluator.meter, body.sure()?.clone())
                .ok()?
                .is_break()
            {
                break;
            }
        }
        total.finish(Flow::Continue(())).ok().map(Outline::Exactly)
    }

    fn quantifier(&mut self, fold: Fold) -> Option<Option<bool>> {
        let decisive = fold.reducer == Reducer::Exists;
        let mut truth = Some(!decisive);
        let _ = self.cases(fold, 0, Times::ONCE, &mut |body| {
            match body.member.truth() {
                Some(found) if found != decisive => {}
                Some(_) if body.times.least > 0 => {
                    truth = Some(decisive);
                    return Flow::Break(());
                }
                _ => truth = None,
            }
            Flow::Continue(())
        })?;
        Some(truth)
    }

    pub fn call(&mut self, index: usize, arguments: &[Outline]) -> Option<Outline> {
        if let Some(values) = exact_values(arguments) {
            return self.evaluator.apply(index, &values).ok().map(Outline::Exactly);
        }
        let program = self.evaluator.context.program;
        for clause in &program.functions[index].clauses {
            let mut matches = true;
            for (parameter, argument) in clause.parameters.iter().zip(arguments) {
                if let Some(literal) = parameter.literal() {
                    matches &= argument.exact()? == literal;
                }
            }
            if !matches {
                continue;
            }
            let mut frame = arguments.to_vec();
            frame.resize(clause.slots, Outline::Anything);
            let outer = replace(&mut self.frame, frame);
            self.depth += clause.body.height;
            let outline = if self.depth < MAX_DEPTH {
                self.lazy(&clause.body)
            } else {
                None
            };
            self.depth -= clause.body.height;
            self.frame = outer;
            return outline;
        }
        None
    }
}

pub fn exact_values(outlines: &[Outline]) -> Option<Vec<Value>> {
    outlines.iter().map(|outline| outline.exact().cloned()).collect()
}
