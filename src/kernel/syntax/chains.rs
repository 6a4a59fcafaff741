//! A chain as a binder: `1 <= i < j <= n` stands for `i in 1..n, j in i + 1..n`.

use super::binders::Cases;
use super::tokens::Kind;
use super::{Parsed, Parser};
use crate::tree::{Binder, Binding, Expr, Op, Pattern, Relation, Symbol};
use crate::value::Value;
use crate::value::number::Operator;

impl Parser {
    fn order_at(&self, ahead: usize) -> Option<Relation> {
        let orders = [Relation::Less, Relation::AtMost, Relation::Greater, Relation::AtLeast];
        orders.into_iter().find(|order| self.sees_at(ahead, order.symbol()))
    }

    /// Whether that token is a new name, with an order after it.
    fn sees_link_at(&self, ahead: usize) -> bool {
        let is_new = matches!(&self.token(ahead).kind, Kind::Name(name) if self.variable(name).is_none());
        is_new && self.order_at(ahead + 1).is_some()
    }

    pub(super) fn sees_chain(&self) -> bool {
        let mut ahead = 0;
        while self.order_at(ahead).is_none() {
            match self.token(ahead).kind {
                Kind::End | Kind::Mark("in" | "let" | "where" | "," | ":" | ")" | "]" | "}") => return false,
                _ => {
                    ahead = self.brackets[self.at + ahead]
                        .close
                        .map_or(ahead, |close| close - self.at)
                        + 1
                }
            }
        }
        self.sees_link_at(ahead + 1)
    }

    fn order(&mut self) -> Parsed<Relation> {
        let order = self.order_at(0).ok_or_else(|| self.unexpected("`<` or `<=`"))?;
        self.at += 1;
        Ok(order)
    }

    pub(super) fn chain_binder(&mut self, cases: &mut Cases) -> Parsed<()> {
        let start = self.here();
        let first = self.sum()?;
        let mut orders = vec![self.order()?];
        let mut names = Vec::new();
        while self.sees_link_at(0) {
            names.push((self.here(), self.name()?));
            orders.push(self.order()?);
        }
        let last = self.sum()?;
        if self.order_at(0).is_some() {
            return Err(last.span.error("only new names may stand between the ends of a chain"));
        }
        let ascends = |order: &Relation| matches!(order, Relation::Less | Relation::AtMost);
        if orders.iter().any(|order| ascends(order) != ascends(&orders[0])) {
            return Err(self
                .since(&start)
                .error("a chain that binds names must ascend throughout, or descend throughout"));
        }
        let far_end = nearest_integer(&last, orders[names.len()].reversed());
        let mut near_end = nearest_integer(&first, orders[0]);
        for ((place, name), &order) in names.into_iter().zip(&orders[1..]) {
            let variable = self.declare(name, &place)?;
            let after = step(Expr::new(Op::Var(variable.clone()), Vec::new(), place), order);
            let mut ends = vec![std::mem::replace(&mut near_end, after), self.copy(&far_end)?];
            if !ascends(&order) {
                ends.reverse();
            }
            cases.sources.push(self.node(Op::Range, ends, &start)?);
            cases.binders.push(Binder {
                pattern: Pattern::Var(variable),
                binding: Binding::In,
            });
        }
        Ok(())
    }
}

/// The integer x nearest to `end` for which `end order x` holds.
fn nearest_integer(end: &Expr, order: Relation) -> Expr {
    let rounding = match order {
        Relation::Less | Relation::AtLeast => Symbol::Floor,
        _ => Symbol::Ceiling,
    };
    match end.op {
        Op::Literal(Value::Int(_)) => step(end.clone(), order),
        _ => step(
            Expr::new(Op::UnresolvedSymbol(rounding), vec![end.clone()], end.span.clone()),
            order,
        ),
    }
}

/// The same, for an end that is an integer.
fn step(end: Expr, order: Relation) -> Expr {
    let operator = match order {
        Relation::Less => Operator::Add,
        Relation::Greater => Operator::Subtract,
        _ => return end,
    };
    let span = end.span.clone();
    if let Op::Literal(Value::Int(n)) = end.op
        && let Some(next) = operator.on_words(n, 1)
    {
        return Expr::literal(next, &span);
    }
    Expr::new(Op::Arithmetic(operator), vec![end, Expr::literal(1, &span)], span)
}
