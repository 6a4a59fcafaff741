//! The checker: re-examines a certificate by the plain rules, trusting nothing that it says.

pub mod audit;
pub mod coins;
pub mod infection;
pub mod perms;
pub mod sliding;
