//! Verifies the claims of a file through the library, and has the checker re-examine each certificate.
//!
//! `cargo run --release --example library -- examples/numbers.claims`

use everycase::{Effort, Options};

fn main() -> Result<(), everycase::Error> {
    let path = std::env::args().nth(1).unwrap_or("examples/numbers.claims".into());
    for claim in everycase::load(path)? {
        let result = claim.verify(&Options::default());
        let status = result
            .certificate
            .map(|text| everycase::check(&text, Effort::Bounded).status);
        println!(
            "{}: {:?}, counterexample {:?}, certificate {status:?}",
            claim.id(),
            result.verdict,
            result.counterexample
        );
    }
    Ok(())
}
