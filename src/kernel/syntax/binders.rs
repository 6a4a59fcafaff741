//! Binders: `x in S`, `let x = E` and `n >= 5`, with their `where` condition.

use super::tokens::Kind;
use super::{Parsed, Parser};
use crate::source::Span;
use crate::tree::{Binder, Binding, Expr, Op, Pattern, Reducer, Symbol};
use crate::value::number::Operator;

pub struct Cases {
    pub binders: Vec<Binder>,
    pub sources: Vec<Expr>,
    pub filter: Expr,
}

impl Cases {
    /// The binders' variables, as expressions.
    pub fn variables(&self, span: &Span) -> Vec<Expr> {
        let variables = self.binders.iter().flat_map(|binder| binder.pattern.variables());
        variables
            .map(|variable| Expr::new(Op::Var(variable.clone()), Vec::new(), span.clone()))
            .collect()
    }
}

impl Parser {
    /// Leaves the variables in scope.
    pub(super) fn cases(&mut self) -> Parsed<Cases> {
        let mut cases = Cases {
            binders: Vec::new(),
            sources: Vec::new(),
            filter: Expr::literal(true, &self.here()),
        };
        loop {
            if self.sees_chain() {
                self.chain_binder(&mut cases)?;
            } else {
                self.binder(&mut cases)?;
            }
            if !self.takes(",") {
                break;
            }
        }
        if self.takes("where") {
            cases.filter = self.expr()?;
        }
        Ok(cases)
    }

    fn binder(&mut self, cases: &mut Cases) -> Parsed<()> {
        let (patterns, binding, source) = if self.takes("let") {
            let (pattern, value) = self.assignment()?;
            (vec![pattern], Binding::Let, value)
        } else {
            self.ranging()?
        };
        for _ in 1..patterns.len() {
            cases.sources.push(self.copy(&source)?);
        }
        cases.sources.push(source);
        let binders = patterns.into_iter().map(|pattern| Binder { pattern, binding });
        cases.binders.extend(binders);
        Ok(())
    }

    /// `x in S`, `x, y in S` or `n >= 5`.
    fn ranging(&mut self) -> Parsed<(Vec<Pattern>, Binding, Expr)> {
        let (patterns, (binding, source)) = self.patterns_before(|parser| {
            let start = parser.here();
            if parser.takes("in") {
                Ok((Binding::In, parser.expr()?))
            } else if parser.takes(">=") {
                Ok((Binding::From, parser.sum()?))
            } else if parser.takes(">") {
                let bound = parser.sum()?;
                let below = Expr::new(
                    Op::UnresolvedSymbol(Symbol::FloorOfABound),
                    vec![bound.clone()],
                    bound.span,
                );
                Ok((
                    Binding::From,
                    parser.binary(Op::Arithmetic(Operator::Add), below, Expr::literal(1, &start))?,
                ))
            } else {
                Err(parser
                    .unexpected("`in`")
                    .note("a binder is `x in a..b`, `x in S` or `a <= x < b`, and a condition on it follows `where`"))
            }
        })?;
        Ok((patterns, binding, source))
    }

    /// `x = E`, after `let`. Leaves the variables in scope.
    pub(super) fn assignment(&mut self) -> Parsed<(Pattern, Expr)> {
        let start = self.here();
        let (mut patterns, value) = self.patterns_before(|parser| parser.expect("=").and_then(|()| parser.expr()))?;
        match patterns.pop() {
            Some(pattern) if patterns.is_empty() => Ok((pattern, value)),
            _ => Err(start.error("several names need brackets: `let (a, b) = …`")),
        }
    }

    /// Patterns whose variables come into scope only after what follows them.
    fn patterns_before<T>(&mut self, rest: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<(Vec<Pattern>, T)> {
        let outer = self.scope.len();
        let mut patterns = vec![self.pattern()?];
        while self.takes(",") {
            patterns.push(self.pattern()?);
        }
        let declared = self.scope.split_off(outer);
        let rest = rest(self)?;
        self.scope.extend(declared);
        Ok((patterns, rest))
    }

    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        let start = self.here();
        if !self.takes("(") {
            let name = self.name()?;
            return Ok(Pattern::Var(self.declare(name, &start)?));
        }
        let mut parts = self.nested(|parser| parser.list(")", Self::pattern))?;
        Ok(if parts.len() == 1 {
            parts.remove(0)
        } else {
            Pattern::Tuple(parts)
        })
    }

    /// Whether binders come next, as opposed to the arguments of a user's own `count`.
    pub(super) fn sees_binder(&self) -> bool {
        let in_pattern = |ahead| matches!(self.token(ahead).kind, Kind::Name(_) | Kind::Mark("(" | ")" | ","));
        let close = self.brackets[self.at - 1].close.unwrap_or(usize::MAX);
        let length = (0..)
            .take_while(|&ahead| in_pattern(ahead) && self.at + ahead < close)
            .count();
        self.sees("let") || self.sees_at(length, "in") || (self.sees_chain() && !self.may_be_an_argument(close))
    }

    /// Whether a chain could be a condition, passed to a `count` that the file defines.
    fn may_be_an_argument(&self, close: usize) -> bool {
        let own_count = [Kind::Mark("def"), Kind::Name("count".into())];
        let mut inside = self.tokens.iter().take(close).skip(self.at);
        !inside.any(|token| token.kind == Kind::Mark("where"))
            && self
                .tokens
                .windows(2)
                .any(|pair| pair.iter().map(|token| &token.kind).eq(&own_count))
    }

    pub(super) fn fold(&self, reducer: Reducer, cases: Cases, body: Expr, start: &Span) -> Parsed {
        let mut args = cases.sources;
        args.extend([cases.filter, body]);
        self.node(Op::Fold(reducer, cases.binders), args, start)
    }
}
