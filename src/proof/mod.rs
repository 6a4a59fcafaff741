//! Arguments that the prover and the checker both apply.

pub mod recurrence;
