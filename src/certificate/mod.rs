//! The certificate file format. `docs/certificates.md` specifies it.

pub mod evidence;
