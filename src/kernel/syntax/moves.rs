//! A system's moves, with their guards and assignments.

use super::binders::Cases;
use super::{Parsed, Parser};
use crate::tree::{Connective, Expr, Fairness, Move, Op, Reducer};

const CONDITIONS: &str = "a move's guard follows `when`, and an assignment is made conditional by `if C then x := 1`";

/// The field that it writes, and its node among the move's cases.
type Assignment = (usize, Expr);

impl Parser {
    pub(super) fn transition(&mut self, fairness: Fairness) -> Parsed<Move> {
        let start = self.here();
        let name = self.name()?;
        let mut cases = Cases {
            binders: Vec::new(),
            sources: Vec::new(),
            filter: Expr::literal(true, &start),
        };
        if self.takes("(") && !self.takes(")") {
            cases = self.cases()?;
            self.expect(")")?;
        }
        if self.takes("when") {
            let guard = self.expr()?;
            cases.filter = if cases.filter.is_true() {
                guard
            } else {
                self.binary(Op::Logic(Connective::And), cases.filter, guard)?
            };
        }
        self.refuse_stray_condition()?;
        self.expect("do")?;
        let parameters = self.node(Op::Tuple, cases.variables(&start), &start)?;
        let (targets, assignments): (Vec<usize>, Vec<Expr>) = self.actions()?.into_iter().unzip();
        let body = self.node(Op::Tuple, [vec![parameters], assignments].concat(), &start)?;
        Ok(Move {
            name,
            fairness,
            cases: self.fold(Reducer::List, cases, body, &start)?,
            targets,
        })
    }

    fn refuse_stray_condition(&self) -> Parsed<()> {
        if ["if", "when", "where"].iter().any(|word| self.sees(word)) {
            return Err(self
                .here()
                .error(format!("`{}` is in the wrong place", self.here().text()))
                .note(CONDITIONS));
        }
        Ok(())
    }

    fn actions(&mut self) -> Parsed<Vec<Assignment>> {
        let mut assignments = self.action()?;
        while self.takes(",") {
            assignments.extend(self.action()?);
        }
        Ok(assignments)
    }

    /// An assignment, several in brackets, or an `if`.
    fn action(&mut self) -> Parsed<Vec<Assignment>> {
        let assignments = self.nested(|parser| {
            if parser.takes("(") {
                let inner = parser.actions()?;
                parser.expect(")").map(|()| inner)
            } else if parser.sees("if") {
                parser.conditional()
            } else {
                parser.one_assignment().map(|assignment| vec![assignment])
            }
        })?;
        self.refuse_stray_condition().map(|()| assignments)
    }

    /// Each assignment beneath it gets an `if` of its own.
    fn conditional(&mut self) -> Parsed<Vec<Assignment>> {
        let start = self.here();
        self.expect("if")?;
        let condition = self.expr()?;
        self.expect("then")?;
        let yes = self.action()?;
        let no = if self.takes("else") { self.action()? } else { Vec::new() };
        let guarded = |(target, assignment): Assignment, branch: usize| {
            let nothing = self.node(Op::List, Vec::new(), &start)?;
            let mut args = vec![self.copy(&condition)?, nothing.clone(), nothing];
            args[branch] = match assignment.op {
                Op::If => assignment,
                _ => self.node(Op::List, vec![assignment], &start)?,
            };
            Ok((target, self.node(Op::If, args, &start)?))
        };
        yes.into_iter()
            .map(|assignment| guarded(assignment, 1))
            .chain(no.into_iter().map(|assignment| guarded(assignment, 2)))
            .collect()
    }

    fn one_assignment(&mut self) -> Parsed<Assignment> {
        let place = self.here();
        let field = self.name()?;
        let fields = &self.within.fields;
        let unknown = || {
            place
                .error(format!("`{field}` is not a field of this system"))
                .suggest(&field, fields.iter().map(|name| &**name))
        };
        let target = fields.iter().position(|name| *name == field).ok_or_else(unknown)?;
        if self.within.ids.iter().any(|id| id.name == field) {
            return Err(place.error(format!("`{field}` is a type, and cannot be assigned")));
        }
        let mut parts = self.indices()?;
        self.expect(":=")?;
        parts.push(self.expr()?);
        Ok((target, self.node(Op::Tuple, parts, &place)?))
    }

    /// What follows the name of a field in a place such as `x[i].kind`.
    pub(super) fn indices(&mut self) -> Parsed<Vec<Expr>> {
        let mut indices = Vec::new();
        loop {
            let start = self.here();
            if self.takes("[") {
                indices.push(self.expr()?);
                self.expect("]")?;
            } else if self.takes(".") {
                let name = self.name()?;
                indices.push(self.node(Op::UnresolvedPart(name), Vec::new(), &start)?);
            } else {
                return Ok(indices);
            }
        }
    }
}
