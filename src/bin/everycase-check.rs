//! The checker alone. With `--no-default-features` it is all that is built.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    everycase::programs::check()
}
