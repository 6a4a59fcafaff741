//! Operators whose order of binding papers and programs do not agree on.

use kernel::source::{Diagnostic, Span};
use kernel::syntax::{is_bracketed, two_readings};
use kernel::tree::{Connective, Expr, Op, Reducer};
use kernel::value::number::Operator;

pub fn refuse(root: &Expr) -> Result<(), Diagnostic> {
    let rules = [
        remainder,
        range_in_list,
        factorial_or_unequal,
        implication_under_exists,
        braced_exponent,
    ];
    let mut first = None;
    root.visit(&mut |node| {
        if first.is_none() {
            first = rules.iter().find_map(|rule| rule(node));
        }
    });
    first.map_or(Ok(()), Err)
}

/// The text of `node` without any brackets of its own, with `inner` in brackets.
pub fn with_brackets(node: &Expr, inner: &Span) -> String {
    let outer = inside(node);
    let piece = |bytes| Span { bytes, ..outer.clone() };
    let before = piece(outer.bytes.start..inner.bytes.start);
    let after = piece(inner.bytes.end..outer.bytes.end);
    let space = |is_wanted: bool| if is_wanted { " " } else { "" };
    format!(
        "{}{}({}){}{}",
        before.quote(),
        space(!before.quote().is_empty()),
        inner.quote(),
        space(!after.quote().is_empty()),
        after.quote()
    )
}

/// A node's span, less the brackets around it.
pub fn inside(node: &Expr) -> Span {
    let (true, Some(last)) = (is_bracketed(node), node.args.last()) else {
        return node.span.clone();
    };
    let brackets = node.span.file.text[last.span.bytes.end..node.span.bytes.end]
        .matches(')')
        .count();
    let opening = node
        .span
        .text()
        .match_indices('(')
        .take(brackets)
        .last()
        .map_or(0, |(at, _)| at + 1);
    let start = (node.span.bytes.start + opening).min(node.args[0].span.bytes.start);
    Span {
        bytes: start..last.span.bytes.end,
        ..node.span.clone()
    }
}

fn is_bare_mod(expr: &Expr) -> bool {
    matches!(expr.op, Op::Arithmetic(Operator::Mod)) && !is_bracketed(expr)
}

/// In a paper `mod` binds loosest of all, and in a program as tightly as `*`.
fn remainder(node: &Expr) -> Option<Diagnostic> {
    use Operator::{Add, Div, Divide, Multiply, Subtract};
    let (Op::Arithmetic(operator), [left, right]) = (&node.op, &node.args[..]) else {
        return None;
    };
    let (loose, tight) = match operator {
        Add | Subtract | Multiply | Divide | Div if is_bare_mod(left) => (left.args[1].span.to(&right.span), left),
        Add | Subtract if is_bare_mod(right) => (left.span.to(&right.args[0].span), right),
        _ => return None,
    };
    Some(two_readings(
        &inside(node),
        &with_brackets(node, &loose),
        &with_brackets(node, &tight.span),
    ))
}

fn range_in_list(node: &Expr) -> Option<Diagnostic> {
    let (Op::List, [range @ Expr { op: Op::Range, .. }]) = (&node.op, &node.args[..]) else {
        return None;
    };
    let text = range.span.quote();
    (!is_bracketed(range)).then(|| two_readings(&node.span, &text, &format!("[({text})]")))
}

/// `n!=1 (mod n)`. Without a modulus it takes the types to tell, so `resolve` refuses that.
fn factorial_or_unequal(node: &Expr) -> Option<Diagnostic> {
    let (Op::Congruent, [left, right, modulus]) = (&node.op, &node.args[..]) else {
        return None;
    };
    if !node.span.file.text[left.span.bytes.end..].starts_with("!=") {
        return None;
    }
    let spelled = |sign| {
        format!(
            "{}{sign} {} (mod {})",
            left.span.quote(),
            right.span.quote(),
            modulus.span.quote()
        )
    };
    Some(two_readings(
        &left.span.to(&right.span),
        &spelled("! ="),
        &spelled(" !="),
    ))
}

/// An `implies` that can make a condition true, with no bracket around it.
fn bare_implication(condition: &Expr) -> Option<&Expr> {
    match condition.op {
        _ if is_bracketed(condition) => None,
        Op::Logic(Connective::Implies) => Some(condition),
        Op::Logic(Connective::And | Connective::Or) => condition.args.iter().find_map(bare_implication),
        Op::Let(_) | Op::If => condition.args[1..].iter().find_map(bare_implication),
        _ => None,
    }
}

fn implication_under_exists(node: &Expr) -> Option<Diagnostic> {
    let body = bare_implication(node.as_fold().filter(|fold| fold.reducer == Reducer::Exists)?.body)?;
    let whole = inside(node);
    let head = Span {
        bytes: whole.bytes.start..body.span.bytes.start,
        ..whole.clone()
    }
    .quote();
    let conjunct = |side: &Expr| match side.op {
        Op::Logic(Connective::Or | Connective::Implies) if !is_bracketed(side) => format!("({})", side.span.quote()),
        _ => side.span.quote(),
    };
    let tail = Span {
        bytes: body.span.bytes.end..whole.bytes.end,
        ..whole.clone()
    }
    .quote();
    let both = format!(
        "{head} {} and {} {tail}",
        conjunct(&body.args[0]),
        conjunct(&body.args[1])
    );
    let premise = body.args[0].span.quote();
    let error = two_readings(&whole, both.trim_end(), &with_brackets(node, &body.span));
    Some(
        error
            .note(format!(
                "as it stands, it is true as soon as one case fails `{premise}`"
            ))
            .note(format!(
                "for a condition on the whole, write `{}`",
                with_brackets(node, &whole.to(&body.args[0].span))
            )),
    )
}

/// `2^{n-1}`, which would be an error about a set.
fn braced_exponent(node: &Expr) -> Option<Diagnostic> {
    let (Op::Arithmetic(Operator::Power), [base, exponent]) = (&node.op, &node.args[..]) else {
        return None;
    };
    let (Op::Set, [inner]) = (&exponent.op, &exponent.args[..]) else {
        return None;
    };
    let ours = format!("{}^({})", base.span.quote(), inner.span.quote());
    Some(exponent.span.error(format!(
        "braces make a set, and do not group as in LaTeX: write `{ours}`"
    )))
}
