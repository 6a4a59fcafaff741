//! Single tokens that were probably not meant as they are read.

use kernel::source::{Diagnostic, NOT_UTF_8};
use kernel::syntax::tokens::{Kind, Token};
use kernel::syntax::two_readings;

pub fn refuse(tokens: &[Token]) -> Result<(), Diagnostic> {
    for (at, token) in tokens.iter().enumerate() {
        let text = token.span.text();
        match &token.kind {
            Kind::Number(_) if text.len() > 1 && text.starts_with('0') => return Err(leading_zero(tokens, at)),
            Kind::Text(_) if text.contains(char::REPLACEMENT_CHARACTER) => return Err(token.span.error(NOT_UTF_8)),
            _ => {}
        }
    }
    Ok(())
}

/// `1,000` is two numbers, and `011` is eleven.
fn leading_zero(tokens: &[Token], at: usize) -> Diagnostic {
    let is_number = |at: usize| matches!(tokens[at].kind, Kind::Number(_));
    let continues = |at: usize| at >= 2 && is_number(at) && tokens[at - 1].kind == Kind::Mark(",") && is_number(at - 2);
    let is_group = |at: usize| at < tokens.len() && continues(at) && tokens[at].touches;
    let mut first = at;
    while is_group(first) || (first == at && continues(at)) {
        first -= 2;
    }
    let mut last = at;
    while is_group(last + 2) {
        last += 2;
    }
    let numbers = || tokens[first..=last].iter().step_by(2).map(|token| token.span.text());
    let trimmed = |digits: &str| format!("{:0>1}", digits.trim_start_matches('0'));
    let span = tokens[first].span.to(&tokens[last].span);
    if first == last {
        return two_readings(&span, &trimmed(span.text()), &format!("\"{}\"", span.text()));
    }
    two_readings(
        &span,
        &trimmed(&numbers().collect::<String>()),
        &Vec::from_iter(numbers().map(trimmed)).join(", "),
    )
}
