//! The checker alone. With `--no-default-features` it is all that is built.

#![forbid(unsafe_code)]

use clap::Parser;

fn main() -> std::process::ExitCode {
    sigpipe::reset();
    everycase::check::command::Arguments::parse().run().into()
}
