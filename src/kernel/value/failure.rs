//! Why an evaluation gave no value.

use super::Value;
use super::number::ArithmeticError;
use crate::budget::Halt;
use crate::source::{Diagnostic, Span, brief};

pub type Res<T = Value> = Result<T, Failure>;

/// Boxed, so that a result is no larger than a value.
#[derive(Debug)]
pub struct Failure(pub Box<Cause>);

#[derive(Debug)]
pub enum Cause {
    /// `case` holds the variables around the error, outermost first.
    Error {
        diagnostic: Diagnostic,
        case: Vec<String>,
        blame: Blame,
    },
    Halt(Halt),
    /// Recursion has used up the stack, and this call should be made first, from the top.
    Deep(usize, Vec<Value>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    Claim,
    /// The value exists, but is past one of the product's stated limits.
    Limit,
    /// The value exists, but a b-file ends before it.
    EndOfFile,
}

impl Failure {
    pub fn error(message: String, blame: Blame) -> Self {
        Self(Box::new(Cause::Error {
            diagnostic: Diagnostic::unplaced(message),
            case: Vec::new(),
            blame,
        }))
    }

    /// For a run with no bound, a limit is just where it ends.
    pub fn limit_as_halt(self) -> Self {
        match &*self.0 {
            Cause::Error {
                diagnostic,
                blame: Blame::Limit,
                ..
            } => Halt::TooLarge(diagnostic.one_line()).into(),
            Cause::Error {
                diagnostic,
                blame: Blame::EndOfFile,
                ..
            } => Halt::EndOfFile(diagnostic.message.clone()).into(),
            _ => self,
        }
    }

    pub fn halt(&self) -> Option<&Halt> {
        if let Cause::Halt(halt) = &*self.0 {
            Some(halt)
        } else {
            None
        }
    }

    #[cold]
    pub fn at(mut self, span: &Span) -> Self {
        if let Cause::Error { diagnostic, .. } = &mut *self.0 {
            diagnostic.span.get_or_insert_with(|| span.clone());
        }
        self
    }

    /// Forgets the place and the calls within which an error was met, where those are not the user's own.
    pub fn unplaced(mut self) -> Self {
        if let Cause::Error { diagnostic, case, .. } = &mut *self.0 {
            diagnostic.span = None;
            case.clear();
        }
        self
    }

    pub fn note(mut self, note: String) -> Self {
        if let Cause::Error { diagnostic, .. } = &mut *self.0 {
            diagnostic.notes.push(note);
        }
        self
    }

    /// Records a binding or call that the error lies within. Of a long chain, both ends are kept.
    #[cold]
    pub fn within(mut self, binding: impl FnOnce() -> String) -> Self {
        if let Cause::Error { case, .. } = &mut *self.0 {
            if case.len() == 12 {
                case.remove(8);
            }
            case.insert(0, brief(&binding()));
        }
        self
    }

    pub fn into_outcome(self) -> Result<Halt, Diagnostic> {
        match *self.0 {
            Cause::Halt(halt) => Ok(halt),
            Cause::Error { diagnostic, case, .. } if case.is_empty() => Err(diagnostic),
            Cause::Error { diagnostic, case, .. } => Err(diagnostic.note(format!("in the case {}", case.join(", ")))),
            Cause::Deep(..) => unreachable!("the outermost recursive call deals with depth"),
        }
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        Self(Box::new(Cause::Halt(halt)))
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::error(message, Blame::Claim)
    }
}

impl From<ArithmeticError> for Failure {
    fn from(error: ArithmeticError) -> Self {
        let is_limit = matches!(error, ArithmeticError::TooLarge | ArithmeticError::TooLargeToReduce);
        Self::error(brief(&error), if is_limit { Blame::Limit } else { Blame::Claim })
    }
}
