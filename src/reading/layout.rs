//! Lines that the grammar groups otherwise than their indentation does.
//!
//! `forall` and its like extend as far right as they can. A later line that starts with `and` looks as if it were
//! outside them, unless it is indented further.

use kernel::source::{Diagnostic, Span, brief};
use kernel::syntax::is_bracketed;
use kernel::syntax::tokens::{Kind, Token};
use kernel::tree::{Connective, Expr, Op, Reducer};

use super::operators::{inside, with_brackets};

const TAB_STOP: usize = 8;

pub fn refuse(root: &Expr, tokens: &[Token]) -> Result<(), Diagnostic> {
    Page { tokens }.visit(root, &mut Vec::new())
}

struct Page<'a> {
    tokens: &'a [Token],
}

/// A form without brackets, whose last part takes in all that follows.
struct Open<'a> {
    node: &'a Expr,
    keyword: &'a Token,
}

impl<'a> Page<'a> {
    /// The place of the first token at or after this byte.
    fn place(&self, byte: usize) -> usize {
        self.tokens
            .partition_point(|token| token.span.bytes.start < byte)
            .min(self.tokens.len() - 1)
    }

    fn after(&self, expr: &Expr) -> &'a Token {
        &self.tokens[self.place(expr.span.bytes.end)]
    }

    /// The connective of this node, if it is the first word on its line.
    fn leading_connective(&self, node: &Expr) -> Option<&'a Token> {
        let Op::Logic(_) = node.op else { return None };
        let token = self.after(&node.args[0]);
        let gap = &node.span.file.text[node.args[0].span.bytes.end..token.span.bytes.start];
        (matches!(token.kind, Kind::Mark("and" | "or" | "implies" | "iff")) && gap.contains('\n')).then_some(token)
    }

    /// `around` has the forms that `node` is in the last part of, with no bracket between.
    fn visit(&self, node: &'a Expr, around: &mut Vec<Open<'a>>) -> Result<(), Diagnostic> {
        let mut nothing = Vec::new();
        let around = if is_bracketed(node) { &mut nothing } else { around };
        if let Some(connective) = self.leading_connective(node)
            && let Some(open) = around.iter().rev().find(|open| looks_outside(node, connective, open))
        {
            return Err(swallowed(node, connective, open));
        }
        let keyword = match node.op {
            _ if is_fenced(node) => None,
            Op::Fold(Reducer::Forall | Reducer::Exists, _) => Some(&self.tokens[self.place(opening(node))]),
            Op::Logic(Connective::Implies | Connective::Iff) => Some(self.after(&node.args[0])),
            Op::If => Some(self.after(&node.args[1])),
            _ => None,
        };
        for (place, part) in node.args.iter().enumerate() {
            let is_last = place + 1 == node.args.len();
            match node.op {
                Op::Logic(_) | Op::Not if keyword.is_none() || !is_last => self.visit(part, around)?,
                Op::Logic(_) | Op::If | Op::Let(_) | Op::Fold(Reducer::Forall | Reducer::Exists, _) if is_last => {
                    let depth = around.len();
                    around.extend(keyword.map(|keyword| Open { node, keyword }));
                    self.visit(part, around)?;
                    around.truncate(depth);
                }
                _ => self.visit(part, &mut Vec::new())?,
            }
        }
        self.refuse_line_that_begins_an_implication(node)
    }

    /// `A`, then the line `and B implies C`: the grammar makes `A and B` the premise.
    fn refuse_line_that_begins_an_implication(&self, node: &'a Expr) -> Result<(), Diagnostic> {
        if !matches!(node.op, Op::Logic(Connective::Implies | Connective::Iff))
            || self.leading_connective(node).is_some()
        {
            return Ok(());
        }
        let arrow = self.after(&node.args[0]);
        let mut last = None;
        self.find_last_leading(&node.args[0], &mut last);
        let Some((part, connective)) = last else { return Ok(()) };
        let ends_line = node.span.file.text[arrow.span.bytes.end..node.args[1].span.bytes.start].contains('\n');
        let shares_line = !node.span.file.text[connective.span.bytes.end..arrow.span.bytes.start].contains('\n');
        // An arrow that ends its line stands between what is above and what is below, as the grammar has it.
        if ends_line || !shares_line {
            return Ok(());
        }
        let narrow = with_brackets(node, &part.args[1].span.to(&node.args[1].span));
        Err(refusal(connective, &narrow, &with_brackets(node, &node.args[0].span)))
    }

    /// The last `and` or `or` in a chain of them that starts a line.
    fn find_last_leading(&self, chain: &'a Expr, last: &mut Option<(&'a Expr, &'a Token)>) {
        if matches!(chain.op, Op::Logic(Connective::And | Connective::Or)) && !is_bracketed(chain) {
            self.find_last_leading(&chain.args[0], last);
            *last = self
                .leading_connective(chain)
                .map(|connective| (chain, connective))
                .or(*last);
            self.find_last_leading(&chain.args[1], last);
        }
    }
}

/// Where a form begins, after any brackets of its own.
fn opening(node: &Expr) -> usize {
    inside(node).bytes.start
}

/// Whether a bracket on its first line marks it off. One that opens on an earlier line starts a block, in which the
/// layout counts as it does anywhere.
fn is_fenced(node: &Expr) -> bool {
    let is_blank = |letter: char| letter.is_whitespace() && letter != '\n';
    let after_brackets = || node.span.file.text[opening(node)..].trim_start_matches(is_blank);
    is_bracketed(node) && !after_brackets().starts_with(['\n', '#'])
}

/// Whether the line that this connective starts looks as if it were outside the open form.
fn looks_outside(node: &Expr, connective: &Token, open: &Open) -> bool {
    if indentation(&connective.span) > indentation(&open.keyword.span) {
        return false;
    }
    if matches!(node.op, Op::Logic(Connective::And | Connective::Or)) {
        return true;
    }
    // `implies` and `iff` bind loosely, so they leave only a quantifier in doubt, and then only if they could be outside.
    let Some(fold) = open.node.as_fold() else { return false };
    let read = node.args[1].free();
    fold.variables()
        .iter()
        .all(|variable| !read.contains_key(&variable.slot))
}

/// The width of the blanks with which the line of this place begins.
fn indentation(place: &Span) -> usize {
    let text = &place.file.text;
    let line = text[..place.bytes.start].rfind('\n').map_or(0, |end| end + 1);
    let blanks = text[line..].chars().take_while(|letter| letter.is_whitespace());
    blanks.fold(0, |width, blank| {
        if blank == '\t' {
            (width / TAB_STOP + 1) * TAB_STOP
        } else {
            width + 1
        }
    })
}

fn swallowed(node: &Expr, connective: &Token, open: &Open) -> Diagnostic {
    let last = &open.node.args[open.node.args.len() - 1];
    let outside = with_brackets(
        open.node,
        &Span {
            bytes: opening(open.node)..node.args[0].span.bytes.end,
            ..node.span.clone()
        },
    );
    refusal(connective, &outside, &with_brackets(open.node, &last.span)).note(format!(
        "to keep it inside, you may also indent it further than the line of `{}`, at {}",
        open.keyword.span.text(),
        open.keyword.span
    ))
}

fn refusal(connective: &Token, by_layout: &str, by_grammar: &str) -> Diagnostic {
    connective.span.error(format!(
        "this `{}` has two readings, one by the layout and one by the grammar: write `{}` or `{}`",
        connective.span.text(),
        brief(&by_layout),
        brief(&by_grammar)
    ))
}
