//! The items of a claims file: `use`, `def`, `system`, `claim` and `table`, and the titles and notes among them.

use std::sync::Arc;

use dashu_int::IBig;

use super::tokens::Kind;
use super::{Parsed, Parser};
use crate::source::Span;
use crate::tree::{Clause, Expectation, Expr, Form, Heading, Name, Op, Reducer, Route, Statement, System, Variable};
use crate::value::Value;
use crate::value::number::Operator;

/// An id names a file, and file names are short.
const MAX_ID_BYTES: usize = 200;

pub enum Item {
    Use(String, Span),
    Def(Name, Clause),
    System(System),
    Statement(Statement),
}

/// What follows a statement's id, title and bound.
struct Content {
    form: Form,
    expected_at: Vec<(Variable, Expr)>,
    body: Expr,
}

impl Parser {
    /// Takes the titles that come next. The first string of each is the title, and any others are its note.
    pub(super) fn titles(&mut self) -> Parsed<()> {
        while self.takes("title") {
            let title = self.text().ok_or_else(|| self.unexpected("a title in quotes"))?;
            let note = self.paragraph();
            self.heading = Some(Arc::new(Heading { title, note }));
        }
        Ok(())
    }

    /// Strings in a row, since none runs past the end of a line.
    fn paragraph(&mut self) -> String {
        Vec::from_iter(std::iter::from_fn(|| self.text())).join(" ")
    }

    /// A claim or table, after the word `note`.
    fn noted(&mut self) -> Parsed<Item> {
        let note = self.paragraph();
        if note.is_empty() {
            return Err(self.unexpected("a note in quotes"));
        }
        if !self.sees("claim") && !self.sees("table") {
            return Err(self.unexpected("the claim or table that this note is about"));
        }
        let mut item = self.item()?;
        if let Item::Statement(statement) = &mut item {
            statement.note = Some(note);
        }
        Ok(item)
    }

    pub(super) fn item(&mut self) -> Parsed<Item> {
        let start = self.here();
        self.slots = 0;
        self.scope.clear();
        if self.takes("use") {
            let path = self.text().ok_or_else(|| self.unexpected("a file name in quotes"))?;
            Ok(Item::Use(path, self.since(&start)))
        } else if self.takes("def") {
            let (name, clause) = self.definition(&start)?;
            Ok(Item::Def(name, clause))
        } else if self.takes("system") {
            self.system(&start).map(Item::System)
        } else if self.takes("note") {
            self.noted()
        } else if self.takes("claim") {
            self.statement(&start, Self::claim).map(Item::Statement)
        } else if self.takes("table") {
            self.statement(&start, Self::table).map(Item::Statement)
        } else {
            Err(self.unexpected("`claim`, `def`, `system`, `table` or `use`"))
        }
    }

    pub(super) fn text(&mut self) -> Option<String> {
        let Kind::Text(text) = self.peek().clone() else {
            return None;
        };
        self.at += 1;
        Some(text)
    }

    pub(super) fn parameter(&mut self) -> Parsed<Name> {
        let span = self.here();
        let name = self.name()?;
        Ok(self.declare(name, &span)?.name)
    }

    fn statement(&mut self, start: &Span, rest: fn(&mut Self) -> Parsed<Content>) -> Parsed<Statement> {
        let Kind::Id(id) = self.peek().clone() else {
            return Err(self.unexpected("an id of letters, digits, `.`, `_` and `-`"));
        };
        if id.len() > MAX_ID_BYTES {
            return Err(self.here().error(format!("an id has at most {MAX_ID_BYTES} bytes")));
        }
        self.at += 1;
        let title = self.text();
        let written_bound = self.takes("upto").then(|| self.sum().map(Box::new)).transpose()?;
        let upto = written_bound.as_deref().map(bound).transpose()?;
        let route = if self.takes("by") {
            self.expect("sat").map(|()| Route::Sat)?
        } else {
            Route::Auto
        };
        let Content {
            form,
            expected_at,
            body,
        } = rest(self)?;
        Ok(Statement {
            id,
            title,
            heading: self.heading.clone(),
            note: None,
            upto,
            written_bound,
            route,
            form,
            expected_at,
            body,
            slots: self.slots,
            span: self.since(start),
        })
    }

    fn claim(&mut self) -> Parsed<Content> {
        let expectation = if self.takes("expect") {
            self.expect("refuted").map(|()| Expectation::Refuted)?
        } else {
            Expectation::True
        };
        let mut case = Vec::new();
        if expectation == Expectation::Refuted && self.takes("at") {
            while case.is_empty() || self.takes(",") {
                let place = self.here();
                let name = self.name()?;
                self.expect("=")?;
                case.push((place, name, self.expr()?));
            }
        }
        self.expect(":")?;
        let body = self.expr()?;
        let variables = body
            .under_lets()
            .as_fold()
            .filter(|fold| fold.reducer == Reducer::Forall);
        let variables = variables.map(|fold| fold.variables()).unwrap_or_default();
        let mut expected_at = Vec::new();
        for (place, name, value) in case {
            let Some(&variable) = variables.iter().find(|variable| variable.name == name) else {
                let error = place.error(format!("`{name}` is not a variable of this claim's outermost `forall`"));
                return Err(error.suggest(&name, variables.iter().map(|variable| &*variable.name)));
            };
            expected_at.push((variable.clone(), value));
        }
        Ok(Content {
            form: Form::Claim(expectation),
            expected_at,
            body,
        })
    }

    fn table(&mut self) -> Parsed<Content> {
        let start = self.here();
        self.expect("for")?;
        let cases = self.cases()?;
        self.expect(":")?;
        let mut cells = cases.variables(&start);
        let mut headings: Vec<String> = cells.iter().map(Expr::to_string).collect();
        let keys = cells.len();
        loop {
            headings.push(
                self.text()
                    .ok_or_else(|| self.unexpected("a column's heading in quotes"))?,
            );
            self.expect("=")?;
            cells.push(self.expr()?);
            if !self.takes(",") || !matches!(self.peek(), Kind::Text(_) | Kind::Name(_)) {
                break;
            }
        }
        let row = self.node(Op::Tuple, cells, &start)?;
        let body = self.fold(Reducer::List, cases, row, &start)?;
        Ok(Content {
            form: Form::Table { headings, keys },
            expected_at: Vec::new(),
            body,
        })
    }
}

fn bound(written: &Expr) -> Parsed<IBig> {
    let value = constant(written).and_then(|value| value.as_integer());
    value.ok_or_else(|| written.span.error("`upto` takes an integer, such as `40` or `10^6`"))
}

/// The value of a literal, or of arithmetic on literals.
pub(super) fn constant(expr: &Expr) -> Option<Value> {
    match &expr.op {
        Op::Literal(value) => Some(value.clone()),
        Op::Negate => Operator::Subtract.apply(&Value::Int(0), &constant(&expr.args[0])?).ok(),
        Op::Arithmetic(operator) => operator
            .apply(&constant(&expr.args[0])?, &constant(&expr.args[1])?)
            .ok(),
        _ => None,
    }
}
