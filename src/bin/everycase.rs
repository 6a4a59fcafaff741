//! The verifier.

fn main() -> std::process::ExitCode {
    everycase::programs::everycase()
}
