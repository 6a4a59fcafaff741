//! A definition that ends in at most one call of itself, perhaps added to something, is a loop written in place.

use cranelift_codegen::ir::InstBuilder;
use kernel::tree::Relation::{AtMost, Equal, Greater, Less};
use kernel::tree::{Connective, Expr, Op, Pattern, Program};
use kernel::value::Type;
use kernel::value::number::Operator;

use super::emit::{Cell, Emitter, Label, NOTHING, Val, Word};
use super::held::is_scalar;
use super::machine::Register;
use super::service::{MAX_CALLS, Recalled, Service, is_remembered};

/// A long chain looks among the latest calls at every so many links, and is remembered there. That is enough to meet an
/// earlier chain soon, and costs a short one nothing.
const LINKS: i64 = 128;
const MAX_CLAUSES: usize = 64;
const ZERO: Word = Word::constant(0);

/// How the result of the call is joined to the rest. The order of joining does not matter to any of these.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Join {
    Sum,
    Product,
    Min,
    Max,
}

/// A part of the body whose value is the result, once that is joined to what has been put by.
enum Link<'e> {
    End,
    Again,
    If,
    Let(&'e Pattern),
    /// The left side settles it if it has this truth.
    Unless(bool),
    Joined {
        join: Join,
        put_by: &'e Expr,
        rest: &'e Expr,
    },
}

fn link<'e>(program: &Program, index: usize, expr: &'e Expr) -> Option<Link<'e>> {
    let is_again = |node: &Expr| matches!(node.op, Op::Call(_, callee) if callee == index);
    let recurs = |part: &Expr| program.reaches(part, |_| true, is_again);
    let joined = |join| match &expr.args[..] {
        [put_by, rest] | [rest, put_by] if expr.ty == Type::Number && !recurs(put_by) => {
            Some(Link::Joined { join, put_by, rest })
        }
        _ => None,
    };
    match &expr.op {
        _ if !recurs(expr) => Some(Link::End),
        Op::Call(..) if is_again(expr) && !expr.args.iter().any(recurs) => Some(Link::Again),
        Op::Arithmetic(Operator::Add) => joined(Join::Sum),
        Op::Arithmetic(Operator::Multiply) => joined(Join::Product),
        Op::Builtin(builtin) if builtin.name == "min" => joined(Join::Min),
        Op::Builtin(builtin) if builtin.name == "max" => joined(Join::Max),
        _ if expr.args.first().is_none_or(recurs) => None,
        Op::If => Some(Link::If),
        Op::Let(pattern) => Some(Link::Let(pattern)),
        Op::Logic(Connective::And) => Some(Link::Unless(false)),
        Op::Logic(Connective::Or) => Some(Link::Unless(true)),
        _ => None,
    }
}

struct Form {
    join: Option<Join>,
    /// For each parameter, whether every call passes it on as it is.
    is_fixed: Vec<bool>,
}

impl Form {
    fn of(program: &Program, index: usize) -> Option<Self> {
        let function = &program.functions[index];
        let mut form = Self {
            join: None,
            is_fixed: vec![true; function.parameters.len()],
        };
        let mut todo: Vec<&Expr> = function.clauses.iter().map(|clause| &clause.body).collect();
        // With several parameters it has no table, so its links must be too cheap to be worth remembering.
        let is_dear = todo
            .iter()
            .any(|body| program.reaches(body, |_| true, |node| node.as_fold().is_some()));
        if !is_scalar(&function.result) || todo.len() > MAX_CLAUSES || (is_dear && function.parameters.len() > 1) {
            return None;
        }
        while let Some(expr) = todo.pop() {
            match link(program, index, expr)? {
                Link::End => {}
                Link::Again => {
                    for (slot, arg) in expr.args.iter().enumerate() {
                        form.is_fixed[slot] &= matches!(&arg.op, Op::Var(variable) if variable.slot == slot);
                    }
                }
                Link::If | Link::Let(_) | Link::Unless(_) => todo.extend(&expr.args[1..]),
                Link::Joined { join, rest, .. } if *form.join.get_or_insert(join) == join => todo.push(rest),
                Link::Joined { .. } => return None,
            }
        }
        Some(form)
    }
}

struct Chain {
    index: usize,
    /// Of those that change.
    arguments: Vec<Option<Cell>>,
    put_by: Cell,
    /// The value at the end of the chain.
    last: Cell,
    again: Label,
    ended: Label,
}

impl Emitter<'_, '_> {
    /// The value of a call, if its definition is a chain.
    pub fn chain(&mut self, index: usize, first: &[Val]) -> Option<Val> {
        let function = &self.unit.program.functions[index];
        let Form { join, is_fixed } = Form::of(self.unit.program, index)?;
        let nothing = Word::constant(match join {
            None | Some(Join::Sum) => 0,
            Some(Join::Product) => 1,
            Some(Join::Min) => i64::MAX,
            Some(Join::Max) => i64::MIN,
        });
        let mut first = first.to_vec();
        let mut arguments = Vec::new();
        for (value, is_fixed) in first.iter_mut().zip(is_fixed) {
            let word = (!is_fixed).then(|| self.word(value));
            arguments.push(word.map(|word| self.cell_with(word)));
            *value = word.map_or_else(|| value.clone(), Val::from);
        }
        let mut chain = Chain {
            index,
            arguments,
            put_by: self.cell_with(nothing),
            last: self.cell(),
            again: Label::default(),
            ended: Label::default(),
        };
        let mut result = self.cell();
        let mut done = Label::default();
        let mut too_far = Label::default();
        let mut links = self.cell_with(ZERO);
        let entry = self.look_up_one(index, &first, &mut result, &mut done);

        let head = self.head();
        let current = self.current(&chain, &first);
        self.clauses_of_chain(&mut chain, &current);
        self.place(std::mem::take(&mut chain.again));
        let current = self.current(&chain, &first);
        self.look_up_one(index, &current, &mut chain.last, &mut chain.ended);
        let count = self.peek(&links);
        let count = self.plus(count, 1);
        self.put(&mut links, count);
        self.now_and_then(&mut chain, &current, count, &mut too_far);
        self.leave_for(head);

        self.place(too_far);
        let (operands, block) = self.operands(first.iter().cloned().zip(&function.parameters));
        let word = self.serve(Service::Apply(index, operands), &[block]);
        self.put(&mut chain.last, word);
        self.put(&mut chain.put_by, nothing);

        self.place(std::mem::take(&mut chain.ended));
        let last = self.peek(&chain.last);
        let word = join.map_or(last, |join| self.joined(join, &chain.put_by, last));
        self.put(&mut result, word);
        self.share(entry, word);
        let count = self.peek(&links);
        self.jump_if(count, Less, Word::constant(LINKS), true, &mut done);
        if is_remembered(function) {
            let key = self.words(&first);
            self.set(Register::Passed, word);
            self.serve(Service::Remember(index), &key);
        }
        self.place(done);
        Some(Self::typed(self.peek(&result), &function.result))
    }

    fn words(&mut self, values: &[Val]) -> Vec<Word> {
        values.iter().map(|value| self.word(value)).collect()
    }

    /// With more arguments, a look-up would miss the cache and cost more than the links that it saves.
    fn look_up_one(&mut self, index: usize, arguments: &[Val], result: &mut Cell, found: &mut Label) -> Word {
        match arguments {
            &[Val::Word(only)] => self.look_up(index, &[only], result, found),
            _ => ZERO,
        }
    }

    fn current(&mut self, chain: &Chain, first: &[Val]) -> Vec<Val> {
        let types = &self.unit.program.functions[chain.index].parameters;
        let argument = |((cell, first), ty): ((&Option<Cell>, &Val), &Type)| {
            cell.as_ref()
                .map_or_else(|| first.clone(), |cell| Self::typed(self.peek(cell), ty))
        };
        chain.arguments.iter().zip(first).zip(types).map(argument).collect()
    }

    /// After every so many links it polls, gives up on a chain that is too long, and looks among the latest calls.
    fn now_and_then(&mut self, chain: &mut Chain, current: &[Val], count: Word, too_far: &mut Label) {
        let mut onward = Label::default();
        let rest = self.raw(count, Word::constant(LINKS - 1), |builder, count, mask| {
            builder.ins().band(count, mask)
        });
        self.jump_if(rest, Equal, ZERO, false, &mut onward);
        self.seldom();
        self.poll(LINKS);
        self.jump_if(count, AtMost, Word::constant(MAX_CALLS), false, too_far);
        if is_remembered(&self.unit.program.functions[chain.index]) {
            let key = self.words(current);
            let recalled = self.serve(Service::Recall(chain.index), &key);
            let word = self.get(Register::Passed);
            self.put(&mut chain.last, word);
            self.jump_if(
                recalled,
                Equal,
                Word::constant(Recalled::Known as i64),
                true,
                &mut chain.ended,
            );
        }
        self.place(onward);
    }

    fn clauses_of_chain(&mut self, chain: &mut Chain, arguments: &[Val]) {
        let function = &self.unit.program.functions[chain.index];
        for clause in &function.clauses {
            let mut otherwise = Label::default();
            for ((parameter, argument), ty) in clause.parameters.iter().zip(arguments).zip(&function.parameters) {
                if let Some(value) = parameter.literal() {
                    self.relate(ty, argument, Equal, &value.clone().into(), false, &mut otherwise);
                }
            }
            let mut frame = arguments.to_vec();
            frame.resize(clause.slots, NOTHING);
            let outer = std::mem::replace(&mut self.frame, frame);
            self.follow(chain, &clause.body);
            self.frame = outer;
            self.place(otherwise);
        }
        self.fail();
    }

    /// Every way through it ends the chain or goes round again.
    fn follow(&mut self, chain: &mut Chain, expr: &Expr) {
        let args = &expr.args;
        let mut otherwise = Label::default();
        match link(self.unit.program, chain.index, expr).expect("its form has been looked at") {
            _ if !self.live => {}
            Link::End => {
                let value = self.expr(expr);
                self.end(chain, &value);
            }
            Link::Again => {
                let changing = args.iter().zip(&chain.arguments).filter(|(_, cell)| cell.is_some());
                let values: Vec<Val> = changing.map(|(arg, _)| self.expr(arg)).collect();
                for (word, cell) in self
                    .words(&values)
                    .into_iter()
                    .zip(chain.arguments.iter_mut().flatten())
                {
                    self.put(cell, word);
                }
                self.jump(&mut chain.again);
            }
            Link::If => {
                self.test(&args[0], false, &mut otherwise);
                self.follow(chain, &args[1]);
                self.place(otherwise);
                self.follow(chain, &args[2]);
            }
            Link::Let(pattern) => {
                let value = self.expr(&args[0]);
                self.assign(pattern, value);
                self.follow(chain, &args[1]);
            }
            Link::Unless(truth) => {
                self.test(&args[0], truth, &mut otherwise);
                self.follow(chain, &args[1]);
                self.place(otherwise);
                self.end(chain, &Word::constant(truth.into()).into());
            }
            Link::Joined { join, put_by, rest } => {
                let value = self.expr(put_by);
                let word = self.word(&value);
                let word = self.joined(join, &chain.put_by, word);
                self.put(&mut chain.put_by, word);
                self.follow(chain, rest);
            }
        }
    }

    fn end(&mut self, chain: &mut Chain, value: &Val) {
        let word = self.word(value);
        self.put(&mut chain.last, word);
        self.jump(&mut chain.ended);
    }

    fn joined(&mut self, join: Join, so_far: &Cell, word: Word) -> Word {
        let so_far = self.peek(so_far);
        match join {
            Join::Sum => self.ring(Operator::Add, so_far, word),
            Join::Product => self.ring(Operator::Multiply, so_far, word),
            Join::Min => self.extreme(Less, so_far, word),
            Join::Max => self.extreme(Greater, so_far, word),
        }
    }
}
