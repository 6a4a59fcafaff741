//! The verifier.

fn main() -> std::process::ExitCode {
    everycase::cli::main()
}
