//! The certificate file format. `docs/certificates.md` specifies it.

pub mod cases;
pub mod coins;
pub mod evidence;
mod file;
pub mod infection;
pub mod perms;
pub mod sliding;

pub use file::{Certificate, Decision, Exhibit, FORMAT, Search, json};
