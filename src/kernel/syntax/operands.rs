//! Operands: literals, names, calls, brackets, and the forms that begin with a keyword.

use super::tokens::Kind;
use super::{Parsed, Parser, foreign, is_bracketed, two_readings};
use crate::source::{Diagnostic, Span};
use crate::tree::{Expr, Name, Op, Reducer, Symbol};
use crate::value::Value;

impl Parser {
    pub(super) fn postfix(&mut self) -> Parsed {
        let start = self.here();
        let mut operand = self.primary()?;
        loop {
            operand = if self.takes("!") {
                if self.sees("!") {
                    let n = operand.span.quote();
                    let double = format!("product(i for i in 1..{n} where i ≡ {n} (mod 2))");
                    return Err(two_readings(&start.to(&self.here()), &format!("({n}!)!"), &double));
                }
                self.node(Op::UnresolvedSymbol(Symbol::Factorial), vec![operand], &start)?
            } else if self.takes("[") {
                let index = self.expr()?;
                self.expect("]")?;
                match index.op {
                    Op::Range if !is_bracketed(&index) => {
                        self.node(Op::Slice, [vec![operand], index.args].concat(), &start)?
                    }
                    _ => self.node(Op::Index, vec![operand, index], &start)?,
                }
            } else if self.takes(".") {
                let place = self.here();
                let field = self.name()?;
                if self.sees("(") && self.sees_at(1, ")") {
                    let error = place.error(format!(
                        "there are no methods: write `{field}({})`",
                        operand.span.quote()
                    ));
                    return Err(foreign::spelling(&field).into_iter().fold(error, Diagnostic::note));
                }
                self.node(Op::Field(field, 0), vec![operand], &start)?
            } else {
                return Ok(operand);
            };
        }
    }

    pub(super) fn primary(&mut self) -> Parsed {
        let start = self.here();
        let kind = self.peek().clone();
        self.at += 1;
        match kind {
            Kind::Number(n) => Ok(Expr::literal(n, &start)),
            Kind::Text(text) => Ok(Expr::literal(&*text, &start)),
            Kind::Mark("true") => Ok(Expr::literal(true, &start)),
            Kind::Mark("false") => Ok(Expr::literal(false, &start)),
            Kind::Mark("infinity") => Ok(Expr::literal(Value::Infinity, &start)),
            Kind::Name(name) => self.named(name, &start),
            Kind::Mark("(") => {
                let (names, mut parts) = self.parts(Self::expr)?;
                match parts.len() {
                    0 => Err(self.since(&start).error("these brackets are empty")),
                    1 => Ok(Expr {
                        span: self.since(&start),
                        ..parts.remove(0)
                    }),
                    _ if names.is_empty() => self.node(Op::Tuple, parts, &start),
                    _ => self.node(Op::UnresolvedRecord(names), parts, &start),
                }
            }
            Kind::Mark("[") => self.collection(Reducer::List, Op::List, "]", &start),
            Kind::Mark("{") => self.collection(Reducer::Set, Op::Set, "}", &start),
            Kind::Mark(open @ ("⌊" | "⌈")) => {
                let (rounding, close) = if open == "⌊" {
                    (Symbol::Floor, "⌋")
                } else {
                    (Symbol::Ceiling, "⌉")
                };
                let inner = self.expr()?;
                self.expect(close)?;
                self.node(Op::UnresolvedSymbol(rounding), vec![inner], &start)
            }
            Kind::Mark("|") => {
                self.bars += 1;
                let inner = self.expr();
                self.bars -= 1;
                let inner = inner?;
                self.expect("|")?;
                self.node(Op::UnresolvedSymbol(Symbol::Size), vec![inner], &start)
            }
            Kind::Mark(word @ ("forall" | "exists")) => self.scoped(|parser| {
                let cases = parser.cases()?;
                parser.expect(":")?;
                let body = parser.expr()?;
                parser.fold(
                    if word == "forall" {
                        Reducer::Forall
                    } else {
                        Reducer::Exists
                    },
                    cases,
                    body,
                    &start,
                )
            }),
            Kind::Mark("let") => self.scoped(|parser| {
                let (pattern, value) = parser.assignment()?;
                parser.expect(":")?;
                let body = parser.expr()?;
                parser.node(Op::Let(pattern), vec![value, body], &start)
            }),
            Kind::Mark("if") => {
                let condition = self.expr()?;
                self.expect("then")?;
                let yes = self.expr()?;
                let one_branch = "a value needs both branches; to leave a field as it is, write `do if C then x := 1`";
                self.expect("else").map_err(|error| {
                    if self.within.fields.is_empty() {
                        error
                    } else {
                        error.note(one_branch)
                    }
                })?;
                let no = self.expr()?;
                self.node(Op::If, vec![condition, yes, no], &start)
            }
            _ => {
                self.at -= 1;
                Err(self.unexpected("a value"))
            }
        }
    }

    fn collection(&mut self, reducer: Reducer, op: Op, close: &str, start: &Span) -> Parsed {
        if let Some(comprehension) = self.comprehension(reducer, close, start) {
            return comprehension;
        }
        let members = self.list(close, Self::expr)?;
        if let (Op::Set, [range @ Expr { op: Op::Range, .. }]) = (&op, &members[..])
            && !is_bracketed(range)
        {
            let range = range.span.quote();
            return Err(two_readings(
                &self.since(start),
                &format!("set({range})"),
                &format!("{{({range})}}"),
            ));
        }
        self.node(op, members, start)
    }

    /// `E for B` and the closing bracket, if the bracket just taken holds that. The binders are read first.
    fn comprehension(&mut self, reducer: Reducer, close: &str, start: &Span) -> Option<Parsed> {
        let head = self.at;
        let keyword = self.brackets[self.at - 1].comprehension?;
        Some(self.scoped(|parser| {
            parser.at = keyword + 1;
            let cases = parser.cases()?;
            parser.expect(close)?;
            let end = std::mem::replace(&mut parser.at, head);
            let body = parser.expr()?;
            parser.expect("for")?;
            parser.at = end;
            parser.fold(reducer, cases, body, start)
        }))
    }

    /// `name(E for B)`, after its opening bracket.
    fn call_with_cases(&mut self, name: &Span) -> Parsed {
        use Reducer::{First, Max, Min, Product, Sum, Tally};
        match name.text() {
            "count" => return Err(name.error("`count` takes binders alone: `count(x in S where …)`")),
            "all" | "any" => return Err(name.error("write `forall x in S: …` or `exists x in S: …`")),
            _ => {}
        }
        let reducer = [First, Sum, Product, Min, Max, Tally]
            .into_iter()
            .find(|reducer| reducer.name() == name.text());
        let cases = self
            .comprehension(reducer.unwrap_or(Reducer::List), ")", name)
            .expect("the bracket holds a `for`")?;
        match reducer {
            Some(_) => Ok(cases),
            None => self.node(Op::UnresolvedCases(name.clone()), vec![cases], name),
        }
    }

    /// `solve(s in D where C)`, after its opening bracket. The built-in is given D, and the first such state.
    fn solution(&mut self, start: &Span) -> Parsed {
        let cases = self.cases()?;
        self.expect(")")?;
        let domain = self.copy(&cases.sources[0])?;
        let sought = cases.variables(start).remove(0);
        let first = self.fold(Reducer::First, cases, sought, start)?;
        self.node(Op::UnresolvedSymbol(Symbol::Solve), vec![domain, first], start)
    }

    fn named(&mut self, name: Name, start: &Span) -> Parsed {
        let opens = self.sees("(") && !self.sees_modulus();
        let is_fold = opens && self.brackets[self.at].comprehension.is_some();
        if let (Some(variable), false) = (self.variable(&name), is_fold) {
            return self.node(Op::Var(variable.clone()), Vec::new(), start);
        }
        if let Some(head) = self.head_of(&name) {
            return self.written_out(name, head, start);
        }
        if !opens {
            return self.node(Op::Unresolved(name, Vec::new()), Vec::new(), start);
        }
        self.at += 1;
        if is_fold {
            return self.call_with_cases(start);
        }
        if &*name == "count" && self.sees_binder() {
            return self.scoped(|parser| {
                let cases = parser.cases()?;
                parser.expect(")")?;
                parser.fold(Reducer::Count, cases, Expr::literal(true, start), start)
            });
        }
        if *name == *Symbol::Solve.name()
            && self.sees_at(1, "in")
            && matches!(self.peek(), Kind::Name(sought) if self.variable(sought).is_none())
        {
            return self.scoped(|parser| parser.solution(start));
        }
        let mut options = Vec::new();
        let arguments = self.list(")", |parser| {
            if matches!(parser.peek(), Kind::Name(_)) && parser.sees_at(1, ":") {
                options.push(parser.name()?);
                parser.at += 1;
            } else if !options.is_empty() {
                return Err(parser.here().error("named options come after the other arguments"));
            }
            parser.expr()
        })?;
        self.node(Op::Unresolved(name, options), arguments, start)
    }
}
