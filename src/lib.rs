//! An exhaustive verifier for combinatorial claims.

#![cfg_attr(feature = "search", deny(unsafe_code))]
#![cfg_attr(not(feature = "search"), forbid(unsafe_code))]

pub mod budget;
pub mod certificate;
pub mod check;
#[cfg(feature = "search")]
pub mod cli;
#[cfg(feature = "search")]
pub mod job;
pub mod lang;
pub mod proof;
#[cfg(feature = "search")]
pub mod report;
pub mod rules;
#[cfg(feature = "search")]
pub mod search;
pub mod value;

/// The value of an expression of the claims language.
#[cfg(feature = "search")]
pub fn eval(expression: &str) -> Result<value::Value, lang::source::Diagnostic> {
    lang::on_large_stack(|| {
        let program = lang::library::Library::new(&lang::library::Disk).expression(expression, &[])?;
        let verifier =
            search::verdict::Verifier::new(job::Driver::new(job::Settings::default()), certificate::Search::Engines);
        let budget = budget::Budget::unlimited().with_memory(job::free_memory());
        let outcome = verifier.evaluate(&program, &budget);
        outcome.map(|(value, _)| value).map_err(|failure| failure.into_outcome().map_or_else(|error| error, Into::into))
    })
}
