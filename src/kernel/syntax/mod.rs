//! The parser. It tracks which names are variables, because `n(n+1)` is a product where `f(n+1)` is a call.

pub mod bfile;
mod binders;
mod chains;
mod clauses;
mod declared;
pub mod foreign;
mod items;
mod latex;
mod moves;
mod operands;
mod operators;
mod systems;
pub mod tokens;

use std::cell::Cell;
use std::sync::Arc;

pub use clauses::clause_with_functions;
pub use items::Item;
use tokens::{Kind, Token};

use crate::source::{Diagnostic, File, Span, brief};
use crate::tree::{Expr, Form, Heading, Name, Op, Pattern, Route, Statement, Variable};

pub const MAX_NESTING: usize = 200;
/// The height of a tree, which a long chain such as `a + b + …` also adds to.
pub const MAX_HEIGHT: usize = 2000;
/// The nodes that short forms may repeat, besides some for each token. `a, b in S` has S twice, and S may do the same.
pub const MAX_COPIED: usize = 1 << 20;

type Parsed<T = Expr> = Result<T, Diagnostic>;

pub fn items(file: &Arc<File>) -> Parsed<Vec<Item>> {
    let mut parser = Parser::new(tokens::tokens(file)?);
    let mut items = Vec::new();
    parser.titles()?;
    while *parser.peek() != Kind::End {
        items.push(parser.item()?);
        parser.titles()?;
    }
    Ok(items)
}

/// Each of the names `given` is bound to its value by a `let` around the whole.
pub fn expression(file: &Arc<File>, given: &[(Name, Expr)]) -> Parsed<Statement> {
    let mut parser = Parser::new(tokens::tokens(file)?);
    let variables = given
        .iter()
        .map(|(name, value)| parser.declare(name.clone(), &value.span));
    let variables = variables.collect::<Parsed<Vec<_>>>()?;
    let mut body = parser.expr()?;
    if *parser.peek() != Kind::End {
        return Err(parser.unexpected("an operator or the end"));
    }
    let span = body.span.clone();
    for (variable, (_, value)) in variables.into_iter().zip(given).rev() {
        body = parser.node(Op::Let(Pattern::Var(variable)), vec![value.clone(), body], &span)?;
    }
    Ok(Statement {
        id: "eval".into(),
        title: None,
        heading: None,
        note: None,
        upto: None,
        written_bound: None,
        route: Route::Auto,
        form: Form::Expression,
        expected_at: Vec::new(),
        body,
        slots: parser.slots,
        span,
    })
}

struct Parser {
    tokens: Vec<Token>,
    /// For each opening bracket, its closing bracket and the `for` directly inside it.
    brackets: Vec<Bracket>,
    at: usize,
    scope: Vec<Variable>,
    slots: usize,
    nesting: usize,
    /// The `|` that are open. Within them, a `|` after an operand closes one.
    bars: usize,
    within: systems::Within,
    /// The latest title.
    heading: Option<Arc<Heading>>,
    copied: Cell<usize>,
}

#[derive(Clone, Copy, Default)]
struct Bracket {
    close: Option<usize>,
    comprehension: Option<usize>,
}

impl Parser {
    fn new(tokens: Vec<Token>) -> Self {
        let mut brackets = vec![Bracket::default(); tokens.len()];
        let mut open = Vec::new();
        let mut is_in_a_system = false;
        for (at, token) in tokens.iter().enumerate() {
            match (&token.kind, open.last().copied()) {
                (Kind::Mark("(" | "[" | "{"), _) => open.push(at),
                (Kind::Mark(")" | "]" | "}"), Some(last)) => brackets[last].close = open.pop().map(|_| at),
                (Kind::Mark("for"), Some(last)) => drop(brackets[last].comprehension.get_or_insert(at)),
                (Kind::Name(name), None) if **name == *"system" => is_in_a_system = true,
                (Kind::Mark("def"), Some(_)) if is_in_a_system => open.truncate(1),
                (Kind::Mark("def" | "claim" | "table"), _) => {
                    is_in_a_system = false;
                    open.clear();
                }
                _ => {}
            }
        }
        Self {
            tokens,
            brackets,
            at: 0,
            scope: Vec::new(),
            slots: 0,
            nesting: 0,
            bars: 0,
            within: systems::Within::default(),
            heading: None,
            copied: Cell::new(0),
        }
    }

    fn token(&self, ahead: usize) -> &Token {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &Kind {
        &self.token(0).kind
    }

    fn here(&self) -> Span {
        self.token(0).span.clone()
    }

    /// From `start` to the last token taken.
    fn since(&self, start: &Span) -> Span {
        start.to(&self.tokens[self.at - 1].span)
    }

    /// Whether that token is this mark, or this word, which need not be reserved.
    fn sees_at(&self, ahead: usize, word: &str) -> bool {
        match &self.token(ahead).kind {
            Kind::Mark(mark) => *mark == word,
            Kind::Name(name) => **name == *word,
            _ => false,
        }
    }

    fn sees(&self, word: &str) -> bool {
        self.sees_at(0, word)
    }

    fn takes(&mut self, word: &str) -> bool {
        let seen = self.sees(word);
        self.at += usize::from(seen);
        seen
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.takes(word) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{word}`")))
        }
    }

    fn unexpected(&self, wanted: &str) -> Diagnostic {
        let found = if *self.peek() == Kind::End {
            "the end".into()
        } else {
            format!("`{:.40}`", self.here().text())
        };
        let error = self.here().error(format!("expected {wanted}, found {found}"));
        let factor = |kind: &Kind| matches!(kind, Kind::Number(_) | Kind::Name(_));
        match self.at.checked_sub(1).map(|last| &self.tokens[last].kind) {
            Some(last) if (factor(last) || *last == Kind::Mark(")")) && (factor(self.peek()) || self.sees("(")) => {
                error.note("for a product, write `*` or let the factors touch, as in `2n`")
            }
            Some(Kind::Name(name)) if name.ends_with('_') && self.sees("{") => {
                error.note("a subscript is LaTeX: write `a(n)` for a sequence, or `p[i]` for a list")
            }
            _ if self.sees("|") && self.sees_at(1, "|") => error.note("there is no `||`: write `or`"),
_ if self.sees("|") || wanted == "`|`" => error.note("`|S|` is a size: write `d ∣ n` (U+2223) or `n mod d = 0` for division, and `{x for x in S where …}` for a set"),
_ if self.sees("if") || self.sees("where") => {
                error.note("a condition follows the binders: `[x for x in S where …]`")
            }
            _ if self.sees("for") => error.note("one `for` takes several binders: `[… for x in A, y in B]`"),
            _ => error,
        }
    }

    fn name(&mut self) -> Parsed<Name> {
        let Kind::Name(name) = self.peek().clone() else {
            return Err(self.unexpected("a name"));
        };
        self.at += 1;
        Ok(name)
    }

    /// Items separated by commas, up to and including `close`.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.takes(close) {
            items.push(item(self)?);
            if !self.takes(",") && !self.sees(close) {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    /// The parts of a tuple, up to and including its closing bracket, with a name for each or for none.
    fn parts<T>(&mut self, part: fn(&mut Self) -> Parsed<T>) -> Parsed<(Vec<Name>, Vec<T>)> {
        let start = self.here();
        let mut names = Vec::new();
        let parts = self.list(")", |parser| {
            if matches!(parser.peek(), Kind::Name(_)) && parser.sees_at(1, ":") {
                let place = parser.here();
                let name = parser.name()?;
                if names.contains(&name) {
                    return Err(place.error(format!("two parts are called `{name}`")));
                }
                names.push(name);
                parser.at += 1;
            }
            part(parser)
        })?;
        if !names.is_empty() && (names.len() < parts.len() || parts.len() == 1) {
            return Err(self
                .since(&start)
                .error("a tuple with named parts has two or more, and a name for each"));
        }
        Ok((names, parts))
    }

    fn variable(&self, name: &str) -> Option<&Variable> {
        self.scope.iter().find(|variable| *variable.name == *name)
    }

    fn declare(&mut self, name: Name, span: &Span) -> Parsed<Variable> {
        if self.variable(&name).is_some() {
            return Err(span.error(format!(
                "`{name}` is already a variable here, and may not hide itself: choose another name"
            )));
        }
        let variable = Variable { name, slot: self.slots };
        self.slots += 1;
        if &*variable.name != "_" {
            self.scope.push(variable.clone());
        }
        Ok(variable)
    }

    /// Runs `parse`, after which the variables that it declared are out of scope.
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = self.scope.len();
        let parsed = parse(self);
        self.scope.truncate(outer);
        parsed
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(self
                .here()
                .error(format!("this is nested more than {MAX_NESTING} deep")));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    fn node(&self, op: Op, args: Vec<Expr>, start: &Span) -> Parsed {
        let node = Expr::new(op, args, self.since(start));
        if node.height > MAX_HEIGHT {
            return Err(start.error(format!("this expression chains more than {MAX_HEIGHT} operations")));
        }
        Ok(node)
    }

    fn copy(&self, expr: &Expr) -> Parsed {
        self.copied.set(self.copied.get() + expr.size());
        if self.copied.get() > MAX_COPIED + 4 * self.tokens.len() {
            let limit = format!("with its short forms written out, the file grows by over {MAX_COPIED} parts");
            return Err(expr.span.error(limit).note("give this a name with `let`"));
        }
        Ok(expr.clone())
    }

    fn binary(&self, op: Op, left: Expr, right: Expr) -> Parsed {
        let start = left.span.clone();
        self.node(op, vec![left, right], &start)
    }
}

/// Whether brackets enclose a whole operation, in which case its span reaches past its last operand's.
pub fn is_bracketed(expr: &Expr) -> bool {
    expr.args
        .last()
        .is_some_and(|last| last.span.bytes.end < expr.span.bytes.end)
        && expr.span.text().starts_with('(')
}

pub fn two_readings(span: &Span, first: &str, second: &str) -> Diagnostic {
    let [written, first, second] = [&span.quote(), first, second].map(|text| brief(&text));
    span.error(format!("`{written}` has two readings: write `{first}` or `{second}`"))
}
