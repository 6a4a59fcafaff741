//! Operators, loosest first. A form that a reader could take in two ways is refused.

use super::tokens::{Kind, RAISED};
use super::{Parsed, Parser, is_bracketed, two_readings};
use crate::tree::{Connective, Expr, Op, Relation, Symbol};
use crate::value::number::Operator;

impl Parser {
    pub(super) fn expr(&mut self) -> Parsed {
        self.nested(|parser| {
            let left = parser.implication()?;
            if !parser.takes("iff") {
                return Ok(left);
            }
            let right = parser.implication()?;
            if parser.sees("iff") {
                return Err(parser
                    .here()
                    .error("`iff` does not chain: write `(a iff b) and (b iff c)`, or add brackets"));
            }
            parser.binary(Op::Logic(Connective::Iff), left, right)
        })
    }

    fn implication(&mut self) -> Parsed {
        let conjunction = |parser: &mut Self| parser.chain(&[("and", Op::Logic(Connective::And))], Self::negation);
        let left = self.chain(&[("or", Op::Logic(Connective::Or))], conjunction)?;
        if !self.takes("implies") {
            return Ok(left);
        }
        let right = self.nested(Self::implication)?;
        self.binary(Op::Logic(Connective::Implies), left, right)
    }

    /// Operators that group to the left.
    fn chain(&mut self, operators: &[(&str, Op)], operand: impl Fn(&mut Self) -> Parsed) -> Parsed {
        let mut left = operand(self)?;
        while let Some((_, op)) = operators.iter().find(|(mark, _)| self.takes(mark)) {
            let right = operand(self)?;
            if matches!(op, Op::Arithmetic(Operator::Divide)) && is_touching_product(&right) {
                let a = left.span.quote();
                let b = right.args[0].span.quote();
                let c = right.args[1].span.quote();
                let whole = right.span.quote();
                return Err(two_readings(
                    &left.span.to(&right.span),
                    &format!("{a}/({whole})"),
                    &format!("({a}/{b}){c}"),
                ));
            }
            left = self.binary(op.clone(), left, right)?;
        }
        Ok(left)
    }

    fn negation(&mut self) -> Parsed {
        let start = self.here();
        if !self.takes("not") {
            return self.comparison();
        }
        let operand = self.nested(Self::negation)?;
        self.node(Op::Not, vec![operand], &start)
    }

    fn comparison(&mut self) -> Parsed {
        use Relation::*;
        const RELATIONS: &[(&str, Relation)] = &[
            ("=", Equal),
            ("==", Equal),
            ("≡", Equal),
            ("!=", Unequal),
            ("≢", Unequal),
            ("<", Less),
            ("<=", AtMost),
            (">", Greater),
            (">=", AtLeast),
            ("in", In),
        ];
        let start = self.here();
        let mut sides = vec![self.update()?];
        if ["⊆", "⊇", "∣", "∤"].iter().any(|mark| self.sees(mark)) {
            return self.named_relations(sides.remove(0));
        }
        let mut relations = Vec::new();
        let mut congruence = None;
        loop {
            if self.sees("≡") || self.sees("≢") {
                congruence = Some(self.here());
            }
            if self.sees("not") && self.sees_at(1, "in") {
                self.at += 2;
                relations.push(NotIn);
            } else if let Some((_, relation)) = RELATIONS.iter().find(|(mark, _)| self.takes(mark)) {
                relations.push(*relation);
            } else {
                break;
            }
            sides.push(self.update()?);
        }
        if relations.is_empty() {
            return Ok(sides.remove(0));
        }
        if self.sees_modulus() {
            self.at += 2;
            sides.push(self.expr()?);
            self.expect(")")?;
            let congruent = self.node(Op::Congruent, sides, &start)?;
            return match relations[..] {
                [Unequal] => self.node(Op::Not, vec![congruent], &start),
                _ if relations.iter().all(|relation| *relation == Equal) => Ok(congruent),
                _ => Err(congruent
                    .span
                    .error("`(mod m)` follows a chain of `≡` and nothing else")),
            };
        }
        if let Some(sign) = congruence {
            return Err(sign.error("a congruence needs its modulus in brackets: `a ≡ b (mod m)`"));
        }
        for (i, relation) in relations.iter().enumerate() {
            let left = &sides[i];
            let right = &sides[i + 1];
            let a = left.span.quote();
            let b = right.span.quote();
            let sign = relation.symbol();
            if let (Unequal, Some(Unequal)) = (relation, relations.get(i + 1)) {
                let last = &sides[i + 2].span;
                let c = sides[i + 2].span.quote();
                return Err(two_readings(
                    &left.span.to(last),
                    &format!("{a} != {b} and {b} != {c}"),
                    &format!("distinct([{a}, {b}, {c}])"),
                ));
            }
            if let (Equal | Unequal, Some(remainder), false) = (relation, trailing_mod(right), has_mod(left)) {
                let value = right.span.to(&remainder.args[0].span).quote();
                let modulus = remainder.args[1].span.quote();
                let congruence = format!(
                    "{a} {} {value} (mod {modulus})",
                    if *relation == Equal { "≡" } else { "≢" }
                );
                return Err(two_readings(
                    &left.span.to(&right.span),
                    &congruence,
                    &format!("{a} {sign} ({b})"),
                ));
            }
        }
        self.node(Op::Compare(relations), sides, &start)
    }

    /// A chain such as `A ⊆ B ⊆ C`, whose links are built-ins.
    fn named_relations(&mut self, mut left: Expr) -> Parsed {
        let start = left.span.clone();
        let mut links = Vec::new();
        while let Some(mark) = ["⊆", "⊇", "∣", "∤"].into_iter().find(|mark| self.takes(mark)) {
            let right = self.update()?;
            let from = left.span.clone();
            let (symbol, sides) = match mark {
                "⊆" => (Symbol::Subset, vec![left, self.copy(&right)?]),
                "⊇" => (Symbol::Subset, vec![self.copy(&right)?, left]),
                _ => (Symbol::Divides, vec![left, self.copy(&right)?]),
            };
            let link = self.node(Op::UnresolvedSymbol(symbol), sides, &from)?;
            links.push(if mark == "∤" {
                self.node(Op::Not, vec![link], &from)?
            } else {
                link
            });
            left = right;
        }
        let first = links.remove(0);
        links.into_iter().try_fold(first, |all, link| {
            self.node(Op::Logic(Connective::And), vec![all, link], &start)
        })
    }

    /// `++`, `∪`, `∩` and `∖`. Papers differ on which binds more tightly, so they mix only with brackets.
    fn joined(&mut self) -> Parsed {
        let operators = [
            ("++", Op::Concat),
            ("∪", Op::UnresolvedSymbol(Symbol::Union)),
            ("∩", Op::UnresolvedSymbol(Symbol::Intersection)),
            ("∖", Op::UnresolvedSymbol(Symbol::Difference)),
        ];
        let mut left = self.range()?;
        let mut first = None;
        while let Some((mark, op)) = operators.iter().find(|(mark, _)| self.sees(mark)) {
            let first = *first.get_or_insert(mark);
            if first != mark {
                return Err(self.here().error(format!(
                    "`{first}` and `{mark}` together have two readings: add brackets"
                )));
            }
            self.at += 1;
            let right = self.range()?;
            left = self.binary(op.clone(), left, right)?;
        }
        Ok(left)
    }

    pub(super) fn sees_modulus(&self) -> bool {
        self.sees("(") && self.sees_at(1, "mod")
    }

    fn update(&mut self) -> Parsed {
        let mut state = self.joined()?;
        while self.takes("with") {
            let field = self.name()?;
            let indices = self.indices()?;
            self.expect(":")?;
            let value = self.joined()?;
            let start = state.span.clone();
            state = self.node(Op::With(field, 0), [vec![state, value], indices].concat(), &start)?;
        }
        Ok(state)
    }

    fn range(&mut self) -> Parsed {
        let low = self.sum()?;
        if !self.takes("..") {
            return Ok(low);
        }
        let high = self.sum()?;
        self.binary(Op::Range, low, high)
    }

    pub(super) fn sum(&mut self) -> Parsed {
        use Operator::*;
        let operator = |operator: Operator| (operator.symbol(), Op::Arithmetic(operator));
        self.chain(&[Add, Subtract].map(operator), |parser| {
            parser.chain(&[Multiply, Divide, Div, Mod].map(operator), |parser| {
                parser.signed(Self::touching)
            })
        })
    }

    fn signed(&mut self, operand: fn(&mut Self) -> Parsed) -> Parsed {
        let start = self.here();
        if !self.takes("-") {
            return operand(self);
        }
        let operand = self.nested(|parser| parser.signed(operand))?;
        self.node(Op::Negate, vec![operand], &start)
    }

    fn sees_factor(&self) -> bool {
        match self.peek() {
            Kind::Mark("|") => self.bars == 0 && !self.sees_at(1, "|"),
            Kind::Name(_) | Kind::Mark("(" | "⌊" | "⌈") => !self.sees_modulus(),
            _ => false,
        }
    }

    fn touching(&mut self) -> Parsed {
        let mut product = self.power()?;
        while self.token(0).touches && self.sees_factor() {
            let factor = self.power()?;
            let last = if is_touching_product(&product) {
                &product.args[1]
            } else {
                &product
            };
            if has_caret(last) {
                let base = last.args[0].span.quote();
                let exponent = last.args[1].span.quote();
                let rest = factor.span.quote();
                let span = last.span.to(&factor.span);
                return Err(two_readings(
                    &span,
                    &format!("{base}^({exponent}{rest})"),
                    &format!("({base}^{exponent}){rest}"),
                ));
            }
            let is_factorial = |expr: &Expr| matches!(expr.op, Op::UnresolvedSymbol(Symbol::Factorial));
            if is_factorial(&factor) && !factor.span.text().starts_with('(') && !is_factorial(last) {
                let a = product.span.quote();
                let b = factor.args[0].span.quote();
                return Err(two_readings(
                    &product.span.to(&factor.span),
                    &format!("({a}{b})!"),
                    &format!("{a}({b}!)"),
                ));
            }
            product = self.binary(Op::Arithmetic(Operator::Multiply), product, factor)?;
        }
        Ok(product)
    }

    fn power(&mut self) -> Parsed {
        let base = self.postfix()?;
        let exponent = if self.takes("^") {
            self.nested(|parser| parser.signed(Self::power))?
        } else if *self.peek() == Kind::Mark(RAISED) {
            self.at += 1;
            self.primary()?
        } else {
            return Ok(base);
        };
        self.binary(Op::Arithmetic(Operator::Power), base, exponent)
    }
}

/// The text between the operands of a binary node.
fn sign(expr: &Expr) -> &str {
    expr.span
        .file
        .text
        .get(expr.args[0].span.bytes.end..expr.args[1].span.bytes.start)
        .unwrap_or("")
}

fn is_touching_product(expr: &Expr) -> bool {
    matches!(expr.op, Op::Arithmetic(Operator::Multiply)) && sign(expr).is_empty() && !is_bracketed(expr)
}

fn has_caret(expr: &Expr) -> bool {
    matches!(expr.op, Op::Arithmetic(Operator::Power)) && sign(expr).contains('^') && !is_bracketed(expr)
}

/// The `mod` with which an expression ends, outside any brackets.
fn trailing_mod(expr: &Expr) -> Option<&Expr> {
    match expr.op {
        _ if is_bracketed(expr) => None,
        Op::Arithmetic(Operator::Mod) => Some(expr),
        Op::Arithmetic(Operator::Add | Operator::Subtract) => trailing_mod(&expr.args[1]),
        _ => None,
    }
}

fn has_mod(expr: &Expr) -> bool {
    match expr.op {
        Op::Arithmetic(Operator::Mod) => true,
        Op::Arithmetic(Operator::Add | Operator::Subtract) => expr.args.iter().any(has_mod),
        _ => false,
    }
}
