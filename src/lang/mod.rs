//! Syntax, types, the built-ins and the plain evaluator: what a claim means.

pub mod attempt;
pub mod bfile;
pub mod builtins;
pub mod clauses;
pub mod domain;
pub mod eval;
pub mod graph;
pub mod library;
pub mod oracle;
pub mod parse;
mod print;
pub mod question;
pub mod quotation;
pub mod resolve;
pub mod source;
pub mod tree;
pub mod types;
mod vacuity;

/// The stack of every thread that evaluates claims.
pub const STACK_BYTES: usize = 64 << 20;

/// Runs `work` on a stack that deep recursion and the deepest nesting allowed cannot overflow.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("one thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
