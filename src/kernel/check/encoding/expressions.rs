//! Expressions, in the evaluator's order. A part is passed over only if no case reaches it.

use super::circuit::{FALSE, Literal, TRUE};
use super::encoder::Encoder;
use super::terms::{Part, Shape, Term, not_encoded};
use crate::tree::{Binding, Calling, Connective, Expr, Fold, Op, Parameter, Pattern, Reducer, Relation};
use crate::value::{Flow, Res, Value, stop_if};

/// The summed heights of the calls that may be in progress.
const MAX_HEIGHT: usize = 4000;

impl Encoder<'_, '_> {
    pub fn is_known(&mut self, expr: &Expr) -> bool {
        let slots = self.slots_read.entry(std::ptr::from_ref(expr).addr());
        let slots = slots.or_insert_with(|| expr.free().into_keys().collect());
        slots.iter().all(|&slot| self.unknown[slot].is_none())
    }

    pub fn term(&mut self, expr: &Expr) -> Res<Term> {
        self.tick(1)?;
        if self.is_known(expr) {
            return self.evaluator.lazy(expr).map(Term::Known);
        }
        self.unknown_term(expr).map_err(|failure| failure.at(&expr.span))
    }

    fn truth(&mut self, expr: &Expr) -> Res<Literal> {
        Ok(self.term(expr)?.literal())
    }

    fn unknown_term(&mut self, expr: &Expr) -> Res<Term> {
        let args = &expr.args[..];
        match &expr.op {
            // Even to compare two states may fail.
            _ if expr.ty.has_state() => Err(not_encoded()),
            Op::Runs(..) => Err(not_encoded()),
            Op::Var(variable) => self.unknown[variable.slot].clone().ok_or_else(not_encoded),
            Op::Not => Ok(Term::truth(-self.truth(&args[0])?)),
            Op::Logic(connective) => self.logic(*connective, &args[0], &args[1]).map(Term::truth),
            Op::Compare(relations) => self.chain(relations, args).map(Term::truth),
            Op::If => {
                let condition = self.truth(&args[0])?;
                let mut ways = Vec::new();
                for (guard, branch) in [(condition, &args[1]), (-condition, &args[2])] {
                    ways.extend(
                        self.under(guard, |encoder| encoder.term(branch))?
                            .map(|term| (guard, term)),
                    );
                }
                if ways.len() == 1 {
                    Ok(ways.remove(0).1)
                } else {
                    self.the_one(&ways)
                }
            }
            Op::Let(pattern) => {
                let term = self.term(&args[0])?;
                self.assign(pattern, term)?;
                self.term(&args[1])
            }
            Op::Fold(..) => self.fold(expr.as_fold().expect("a fold has a condition and a body"), 0),
            op => {
                let terms = args.iter().map(|arg| self.term(arg)).collect::<Res<Vec<_>>>()?;
                self.failures.place = Some(expr.span.clone());
                if let Some(term) = self.operate(expr, &terms)? {
                    return Ok(term);
                }
                let entered = match *op {
                    Op::Call(_, function) => self.call(function, &terms)?,
                    Op::Defined(_, function) if terms.iter().any(Term::is_whole) => {
                        self.call(function, &terms).map_err(|failure| failure.unplaced())?
                    }
                    _ => None,
                };
                entered.map_or_else(|| self.operate_by_cases(expr, &terms), Ok)
            }
        }
    }

    fn logic(&mut self, connective: Connective, left: &Expr, right: &Expr) -> Res<Literal> {
        let left = self.truth(left)?;
        let is_reached = match connective {
            Connective::And | Connective::Implies | Connective::Premise => left,
            Connective::Or => -left,
            Connective::Iff => TRUE,
        };
        let right = self.under(is_reached, |encoder| encoder.truth(right))?.unwrap_or(FALSE);
        Ok(match connective {
            Connective::And => self.circuit.all([left, right]),
            Connective::Or => self.circuit.any([left, right]),
            Connective::Implies | Connective::Premise => self.circuit.any([-left, right]),
            Connective::Iff => self.circuit.alike(left, right),
        })
    }

    fn chain(&mut self, relations: &[Relation], sides: &[Expr]) -> Res<Literal> {
        let mut terms = Vec::new();
        if relations.iter().all(|relation| *relation == Relation::Equal) {
            for side in sides {
                let term = self.term(side)?;
                terms.push(self.written_out(&term)?);
            }
            return self.are_equal(&terms);
        }
        let mut left = self.term(&sides[0])?;
        let mut so_far = TRUE;
        for (relation, side) in relations.iter().zip(&sides[1..]) {
            let link = |encoder: &mut Self| {
                let right = encoder.term(side)?;
                Ok((encoder.relate(*relation, &left, &right)?, right))
            };
            let Some((link, right)) = self.under(so_far, link)? else {
                return Ok(FALSE);
            };
            so_far = self.circuit.all([so_far, link]);
            left = right;
        }
        Ok(so_far)
    }

    pub fn assign(&mut self, pattern: &Pattern, term: Term) -> Res<()> {
        match (pattern, term) {
            (Pattern::Var(variable), Term::Known(value)) => {
                self.unknown[variable.slot] = None;
                self.evaluator.assign(pattern, value);
            }
            (Pattern::Var(variable), term) => self.unknown[variable.slot] = Some(term),
            (Pattern::Tuple(patterns), tuple) => {
                for (place, pattern) in patterns.iter().enumerate() {
                    let part = match &tuple {
                        Term::Whole(_, parts) => parts[place].1.clone(),
                        _ => self.by_cases(std::slice::from_ref(&tuple), |_, values| {
                            Ok(values[0].items()[place].clone())
                        })?,
                    };
                    self.assign(pattern, part)?;
                }
            }
        }
        Ok(())
    }

    /// `None` if it is better made for each combination of values, or if its clause depends on the case.
    fn call(&mut self, index: usize, terms: &[Term]) -> Res<Option<Term>> {
        let function = &self.evaluator.context.program.functions[index];
        let is_open_to_doubt =
            |(parameter, term): (&Parameter, &Term)| matches!(parameter, Parameter::Match(_)) && term.known().is_none();
        if (function.calling == Calling::Recursive && !terms.iter().any(Term::is_whole))
            || function
                .clauses
                .iter()
                .any(|clause| clause.parameters.iter().zip(terms).any(is_open_to_doubt))
        {
            return Ok(None);
        }
        let mut frame = Vec::from_iter(terms.iter().map(|term| term.known().cloned().unwrap_or(Value::Int(0))));
        let clause = function
            .clause_for(&frame)
            .filter(|_| self.height < MAX_HEIGHT)
            .ok_or_else(not_encoded)?;
        let mut unknown = Vec::from_iter(terms.iter().map(|term| term.known().is_none().then(|| term.clone())));
        frame.resize(clause.slots, Value::Int(0));
        unknown.resize(clause.slots, None);
        self.evaluator.with_frame(frame, |evaluator| {
            let mut callee = Encoder {
                evaluator,
                unknown,
                circuit: self.circuit,
                failures: self.failures,
                slots_read: self.slots_read,
                height: self.height + function.height,
            };
            callee.term(&clause.body).map(Some)
        })
    }

    /// With the binders from `index` on.
    pub fn fold(&mut self, fold: Fold, index: usize) -> Res<Term> {
        let mut cases = Vec::new();
        let _ = self.gather(fold, index, TRUE, &mut cases)?;
        self.failures.place = Some(fold.node.span.clone());
        let mut some_case_is = |sign: Literal| {
            let ways = Vec::from_iter(
                cases
                    .iter()
                    .map(|(guard, body)| self.circuit.all([*guard, sign * body.literal()])),
            );
            self.circuit.any(ways)
        };
        match fold.reducer {
            Reducer::Exists => Ok(Term::truth(some_case_is(1))),
            Reducer::Forall => Ok(Term::truth(-some_case_is(-1))),
            Reducer::Count => self.count(&cases),
            Reducer::Sum => self.sum(&cases),
            Reducer::Min | Reducer::Max => self.extreme(fold.reducer, Shape::List, &cases),
            Reducer::First => self.first(Shape::List, cases),
            Reducer::List => Ok(Term::Whole(Shape::List, cases.into())),
            Reducer::Set => self.set(&cases),
            Reducer::Product | Reducer::Tally => Err(not_encoded()),
        }
    }

    /// Adds each case's body, under the condition that there is such a case. It stops at one that always ends the loop.
    fn gather(&mut self, fold: Fold, index: usize, guard: Literal, cases: &mut Vec<Part>) -> Res<Flow> {
        let Some(binder) = fold.binders.get(index) else {
            let passes = self.truth(fold.filter)?;
            let guard = self.circuit.all([guard, passes]);
            let Some(body) = self.under(passes, |encoder| encoder.term(fold.body))? else {
                return Ok(Flow::Continue(()));
            };
            let body = self.written_out(&body)?;
            let ends = match fold.reducer {
                Reducer::Forall => body.literal() == FALSE,
                Reducer::Exists => body.literal() == TRUE,
                reducer => reducer == Reducer::First,
            };
            self.circuit.size += 1;
            cases.push((guard, body));
            return Ok(stop_if(ends && guard == TRUE));
        };
        let given = self.term(&fold.node.args[index])?;
        let members = match binder.binding {
            Binding::Let => [(TRUE, given)].into(),
            Binding::In => self.parts(&given)?,
            Binding::From => return Err(not_encoded()),
        };
        for (is_there, member) in members.iter() {
            let guard = self.circuit.all([guard, *is_there]);
            let beneath = |encoder: &mut Self| {
                encoder.assign(&binder.pattern, member.clone())?;
                encoder.gather(fold, index + 1, guard, cases)
            };
            if self.under(guard, beneath)? == Some(Flow::Break(())) {
                return Ok(Flow::Break(()));
            }
        }
        Ok(Flow::Continue(()))
    }
}
