//! The certificate file format. `docs/certificates.md` specifies it.

pub mod coins;
pub mod evidence;
pub mod infection;
pub mod perms;
pub mod sliding;
