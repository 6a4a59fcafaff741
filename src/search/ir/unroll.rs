//! Expressions as terms. Loops are written out, and definitions are put in the place of their calls.
//!
//! A part that the plain evaluator might not reach is unrolled all the same, so it must not be able to fail either.

use std::mem::replace;

use kernel::eval::Evaluator;
use kernel::source::Span;
use kernel::tree::{Binding, Clause, Connective, Expr, Fold, Function, Op, Pattern, Program, Reducer, Relation, Takes};
use kernel::value::number::Operator;
use kernel::value::{Res, Type, Value};

use super::gate::{Node, Range};
use super::terms::{MAX_MEMBERS, Member, Term, Terms};

/// The summed heights of calls within calls.
const MAX_DEPTH: usize = 4000;

pub struct Unroller<'a> {
    pub program: &'a Program,
    pub terms: Terms<'a>,
    pub frame: Vec<Term>,
    /// The truths that say whether the loops around the part in hand have reached it.
    pub reached: Vec<Node>,
    /// Each says that the claim's premise is true in one place.
    pub premises: Vec<Node>,
    pub depth: usize,
    /// The first part of the user's own text that could not be unrolled.
    pub obstacle: Option<Span>,
    /// The parts of the condition that say something of a prefix.
    pub pruning: Vec<Span>,
    /// Within a definition from the library.
    pub is_in_library: bool,
}

impl Unroller<'_> {
    pub fn truth(&mut self, expr: &Expr) -> Option<Node> {
        let term = self.term(expr)?;
        self.terms.scalar(&term)
    }

    /// A term that is no domain.
    pub fn value(&mut self, expr: &Expr) -> Option<Term> {
        let term = self.term(expr)?;
        self.terms.forced(term)
    }

    pub fn term(&mut self, expr: &Expr) -> Option<Term> {
        let earlier = self.obstacle.is_some();
        let term = self.try_term(expr);
        match term {
            Some(_) if !earlier => self.obstacle = None,
            None if !self.is_in_library => _ = self.obstacle.get_or_insert_with(|| expr.span.clone()),
            _ => {}
        }
        term
    }

    fn try_term(&mut self, expr: &Expr) -> Option<Term> {
        self.terms.spend(1)?;
        let args = &expr.args;
        let node = match &expr.op {
            Op::Literal(value) => return Some(Term::Known(value.clone())),
            Op::Var(variable) => return Some(self.frame[variable.slot].clone()),
            Op::Let(pattern) => {
                let value = self.term(&args[0])?;
                self.assign(pattern, value)?;
                return self.term(&args[1]);
            }
            Op::If => return self.conditional(expr),
            Op::Fold(..) => return self.fold(expr.as_fold()?),
            Op::Not => {
                let truth = self.truth(&args[0])?;
                self.terms.circuit.not(truth)
            }
            Op::Logic(connective) => self.logic(*connective, args)?,
            Op::Compare(relations) => self.chain(relations, args)?,
            _ => return self.strict(expr),
        };
        Some(self.terms.typed(node, &Type::Bool))
    }

    pub fn assign(&mut self, pattern: &Pattern, value: Term) -> Option<()> {
        match pattern {
            Pattern::Var(variable) => self.frame[variable.slot] = value,
            Pattern::Tuple(parts) => {
                for (part, value) in parts.iter().zip(self.terms.fixed(&value)?) {
                    self.assign(part, value)?;
                }
            }
        }
        Some(())
    }

    pub fn note_premise(&mut self, truth: Node) {
        self.premises
            .push(self.terms.circuit.all(self.reached.iter().copied().chain([truth])));
    }

    fn logic(&mut self, connective: Connective, sides: &[Expr]) -> Option<Node> {
        let left = self.truth(&sides[0])?;
        if connective == Connective::Premise {
            self.note_premise(left);
        }
        let circuit = &mut self.terms.circuit;
        match (connective, circuit.known(left)) {
            (Connective::And, Some(0)) | (Connective::Or, Some(1)) => return Some(left),
            (Connective::Implies | Connective::Premise, Some(0)) => return Some(circuit.truth(true)),
            _ => {}
        }
        let right = self.truth(&sides[1])?;
        let circuit = &mut self.terms.circuit;
        Some(match connective {
            Connective::And => circuit.all([left, right]),
            Connective::Or => circuit.any([left, right]),
            Connective::Implies | Connective::Premise => {
                let denied = circuit.not(left);
                circuit.any([denied, right])
            }
            Connective::Iff => {
                let differ = circuit.xor(left, right);
                circuit.not(differ)
            }
        })
    }

    fn chain(&mut self, relations: &[Relation], sides: &[Expr]) -> Option<Node> {
        let mut left = self.term(&sides[0])?;
        let mut links = Vec::new();
        for (&relation, side) in relations.iter().zip(&sides[1..]) {
            let right = self.term(side)?;
            let link = self.link(&left, relation, &right, side)?;
            if self.terms.circuit.known(link) == Some(0) {
                return Some(link);
            }
            links.push(link);
            left = right;
        }
        Some(self.terms.circuit.all(links))
    }

    fn link(&mut self, left: &Term, relation: Relation, right: &Term, side: &Expr) -> Option<Node> {
        use Relation::{AtLeast, AtMost, Equal, Greater, In, Less, NotIn, Unequal};
        let terms = &mut self.terms;
        let truth = match (relation, left, right) {
            _ if side.ty.has_state() => return None,
            (In | NotIn, Term::Known(value), Term::Known(collection)) => {
                let is_in = terms.constants.get(|evaluator| {
                    let value = evaluator.force(value.clone())?;
                    Ok(evaluator.host().contains(collection, &value)?.into())
                })?;
                terms.circuit.truth(is_in.is_true())
            }
            (In | NotIn, ..) => terms.contains(right, left)?,
            (Equal | Unequal, ..) => terms
                .as_distinctness(left, right)
                .or_else(|| terms.equal(left, right))?,
            (Less | AtLeast, ..) => terms.less(left, right)?,
            (Greater | AtMost, ..) => terms.less(right, left)?,
        };
        Some(if matches!(relation, NotIn | Unequal | AtLeast | AtMost) {
            terms.circuit.not(truth)
        } else {
            truth
        })
    }

    fn conditional(&mut self, expr: &Expr) -> Option<Term> {
        let [condition, yes, no] = &expr.args[..] else {
            return None;
        };
        let truth = self.truth(condition)?;
        match self.terms.circuit.known(truth) {
            Some(0) => self.term(no),
            Some(_) => self.term(yes),
            None => {
                let options = [self.value(no)?, self.value(yes)?];
                self.terms.pick(&options, truth, &expr.ty)
            }
        }
    }

    /// Visits each case of the binders from `index` on, with the truth that says whether it is one.
    pub fn cases(
        &mut self,
        fold: Fold,
        index: usize,
        visit: &mut dyn FnMut(&mut Self, Node) -> Option<()>,
    ) -> Option<()> {
        let outer = self.reached.len();
        self.cases_since(outer, fold, index, visit)
    }

    fn cases_since(
        &mut self,
        outer: usize,
        fold: Fold,
        index: usize,
        visit: &mut dyn FnMut(&mut Self, Node) -> Option<()>,
    ) -> Option<()> {
        let Some(binder) = fold.binders.get(index) else {
            let passes = self.truth(fold.filter)?;
            return self.within(passes, |unroller| {
                let present = unroller.terms.circuit.all(unroller.reached[outer..].iter().copied());
                visit(unroller, present)
            });
        };
        let source = &fold.node.args[index];
        let value = self.term(source)?;
        let members = match binder.binding {
            Binding::Let => [self.terms.always(value)].into(),
            Binding::In => self.terms.members(&value, &source.ty.member()?)?,
            Binding::From => return None,
        };
        for member in members.iter() {
            self.terms.spend(1)?;
            self.assign(&binder.pattern, member.term.clone())?;
            self.within(member.present, |unroller| {
                unroller.cases_since(outer, fold, index + 1, visit)
            })?;
        }
        Some(())
    }

    /// Unrolls what is reached only if a truth holds.
    fn within(&mut self, truth: Node, work: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        if self.terms.circuit.known(truth) == Some(0) {
            return Some(());
        }
        self.reached.push(truth);
        let outcome = work(self);
        self.reached.pop();
        outcome
    }

    /// The value of the body in each case.
    pub fn bodies(&mut self, fold: Fold, index: usize) -> Option<Vec<Member>> {
        let mut members = Vec::new();
        self.cases(fold, index, &mut |unroller, present| {
            members.push(Member {
                present,
                term: unroller.value(fold.body)?,
            });
            Some(())
        })?;
        Some(members)
    }

    /// Whether some member that is present has this truth.
    pub fn occurs(&mut self, members: &[Member], wanted: bool) -> Option<Node> {
        let mut ways = Vec::new();
        for member in members {
            let truth = self.terms.scalar(&member.term)?;
            let is_wanted = if wanted { truth } else { self.terms.circuit.not(truth) };
            ways.push(self.terms.circuit.all([member.present, is_wanted]));
        }
        Some(self.terms.circuit.any(ways))
    }

    fn fold(&mut self, fold: Fold) -> Option<Term> {
        let ty = &fold.node.ty;
        let free = fold.node.free();
        if free.keys().all(|&slot| self.frame[slot].known().is_some()) && !fold.node.has_premise() {
            let frame = self
                .frame
                .iter()
                .map(|term| term.known().cloned().unwrap_or(Value::Int(0)));
            let value = self
                .terms
                .constants
                .get(|evaluator| evaluator.with_frame(frame, |evaluator| evaluator.lazy(fold.node)));
            return value.map(Term::Known);
        }
        let members = self.bodies(fold, 0)?;
        let node = match fold.reducer {
            Reducer::Exists => self.occurs(&members, true)?,
            Reducer::Forall => {
                let fails = self.occurs(&members, false)?;
                self.terms.circuit.not(fails)
            }
            Reducer::Count => self.terms.circuit.sum(members.iter().map(|member| member.present)),
            Reducer::Sum | Reducer::Product | Reducer::Min | Reducer::Max => {
                self.terms.reduce(fold.reducer, &members)?
            }
            Reducer::List | Reducer::Set if members.len() <= MAX_MEMBERS && ty.is_data() => {
                return Some(self.terms.collection(members, ty));
            }
            Reducer::List | Reducer::Set | Reducer::First | Reducer::Tally => return None,
        };
        Some(self.terms.typed(node, ty))
    }

    /// A node that needs the values of all its arguments.
    fn strict(&mut self, expr: &Expr) -> Option<Term> {
        let keeps_domains = match expr.op {
            Op::Builtin(builtin) => builtin.takes == Takes::Domains,
            Op::Call(..) => true,
            _ => false,
        };
        let mut arguments = Vec::new();
        for arg in &expr.args {
            arguments.push(if keeps_domains {
                self.term(arg)?
            } else {
                self.value(arg)?
            });
        }
        if let Some(values) = arguments.iter().map(|argument| argument.known().cloned()).collect() {
            return self
                .terms
                .constants
                .get(|evaluator| apply(evaluator, expr, values))
                .map(Term::Known);
        }
        self.operate(expr, &arguments).or_else(|| {
            self.terms
                .tabulate(expr, &arguments, |evaluator, values| apply(evaluator, expr, values))
        })
    }

    fn operate(&mut self, expr: &Expr, arguments: &[Term]) -> Option<Term> {
        let terms = &mut self.terms;
        let ty = &expr.ty;
        match (&expr.op, arguments) {
            (Op::Tuple | Op::List | Op::Set, _) if ty.is_data() => Some(terms.row(arguments.iter().cloned(), ty)),
            (Op::Negate, [x]) => terms.arithmetic(Operator::Subtract, &Term::Known(Value::Int(0)), x),
            (Op::Arithmetic(operator), [a, b]) => terms.arithmetic(*operator, a, b),
            (Op::Congruent, _) => terms.congruent(arguments).map(|truth| terms.typed(truth, ty)),
            (Op::Range, [low, high]) => self.range(low, high),
            (Op::Concat, [a, b]) => {
                let members = [terms.loose_members(a)?, terms.loose_members(b)?].concat();
                (members.len() <= MAX_MEMBERS).then(|| terms.collection(members, ty))
            }
            (Op::Index, [whole, index]) => {
                let options = terms.fixed(whole)?;
                let index = terms.scalar(index)?;
                let place = terms.circuit.plus(index, -1);
                terms.pick(&options, place, ty)
            }
            (Op::Slice, [whole, Term::Known(Value::Int(first)), Term::Known(Value::Int(last))]) => {
                let all = terms.fixed(whole)?;
                let part = if last < first {
                    &[]
                } else {
                    all.get(usize::try_from(*first).ok()?.checked_sub(1)?..*last as usize)?
                };
                Some(terms.row(part.iter().cloned(), ty))
            }
            (Op::Builtin(builtin), _) => terms.builtin(builtin.name, expr, arguments),
            (Op::Defined(name, function), _) => terms.builtin(name, expr, arguments).or_else(|| {
                let outer = replace(&mut self.is_in_library, true);
                let term = self.call(*function, arguments, Self::term);
                self.is_in_library = outer;
                term
            }),
            (Op::Call(_, function), _) => self.call(*function, arguments, Self::term),
            _ => None,
        }
    }

    /// Every integer that could be in it, each with the truth that it is.
    fn range(&mut self, low: &Term, high: &Term) -> Option<Term> {
        let low = self.terms.scalar(low)?;
        let high = self.terms.scalar(high)?;
        let candidates = Range::new(self.terms.circuit.range(low).low, self.terms.circuit.range(high).high);
        self.terms
            .spend(Some(candidates.size() as usize).filter(|&size| size <= MAX_MEMBERS)?)?;
        let circuit = &mut self.terms.circuit;
        let member = |n: i64| {
            let node = circuit.constant(n);
            let outside = [circuit.less(node, low), circuit.less(high, node)];
            let is_outside = circuit.any(outside);
            Member {
                present: circuit.not(is_outside),
                term: Term::Known(Value::Int(n)),
            }
        };
        let members = (candidates.low..=candidates.high).map(member).collect();
        Some(self.terms.collection(members, &Type::Number.list()))
    }

    /// Works on the body of the clause that applies, if it is the same clause for every member.
    pub fn call<T>(
        &mut self,
        function: usize,
        arguments: &[Term],
        work: impl FnOnce(&mut Self, &Expr) -> Option<T>,
    ) -> Option<T> {
        let clause = self
            .clause(&self.program.functions[function], arguments)
            .filter(|_| self.depth < MAX_DEPTH)?;
        let mut frame = arguments.to_vec();
        frame.resize(clause.slots, Term::Known(Value::Int(0)));
        let outer = replace(&mut self.frame, frame);
        self.depth += clause.body.height;
        let outcome = work(self, &clause.body);
        self.depth -= clause.body.height;
        self.frame = outer;
        outcome
    }

    fn clause<'f>(&mut self, function: &'f Function, arguments: &[Term]) -> Option<&'f Clause> {
        self.terms.spend(function.clauses.len())?;
        for clause in &function.clauses {
            let mut matches = true;
            for (parameter, argument) in clause.parameters.iter().zip(arguments) {
                if let Some(literal) = parameter.literal() {
                    matches &= argument.known()? == literal;
                }
            }
            if matches {
                return Some(clause);
            }
        }
        None
    }
}

/// What the plain evaluator makes of a node whose arguments have these values.
fn apply(evaluator: &mut Evaluator, expr: &Expr, values: Vec<Value>) -> Res {
    match (&expr.op, &values[..]) {
        (Op::Arithmetic(operator), [a, b]) => evaluator.meter.arithmetic(*operator, a, b),
        (Op::Call(_, function), _) => evaluator.apply(*function, &values),
        (Op::Index, [whole, index]) => evaluator.index(whole.clone(), index),
        _ => evaluator.operate(expr, &values),
    }
}
