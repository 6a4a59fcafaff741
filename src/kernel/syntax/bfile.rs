//! OEIS b-files: lines of an index and a term.

use dashu_int::IBig;

use crate::source::{Diagnostic, File, NOT_UTF_8, Span};
use crate::value::Terms;

pub fn parse(name: &str, text: &str) -> Result<Terms, Diagnostic> {
    let file = File::new(name, text);
    let mut terms = Terms::new();
    let mut at = 0;
    for line in file.text.split_inclusive('\n') {
        let span = Span {
            file: file.clone(),
            bytes: at..at + line.trim_end().len(),
        };
        at += line.len();
        let integer = |word: &str| {
            let digits = word.strip_prefix(['-', '−']).unwrap_or(word);
            let magnitude = digits
                .parse::<IBig>()
                .ok()
                .filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()));
            let magnitude = magnitude.ok_or_else(|| span.error(format!("`{word:.40}` is not an integer")))?;
            Ok::<_, Diagnostic>(if digits.len() < word.len() {
                -magnitude
            } else {
                magnitude
            })
        };
        let content = line.split('#').next().unwrap_or(line);
        if content.contains(char::REPLACEMENT_CHARACTER) {
            return Err(span.error(NOT_UTF_8));
        }
        match content.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            [index, term] => {
                if terms.insert(integer(index)?, integer(term)?).is_some() {
                    return Err(span.error(format!("term {index} is given twice")));
                }
            }
            _ => return Err(span.error("a line of a b-file is an index and a term, separated by a space")),
        }
    }
    Ok(terms)
}
