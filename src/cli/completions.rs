//! `everycase completions`.

use std::io::Write;

use clap::CommandFactory;

use super::{Command, Ending, Exit};

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  everycase completions bash > ~/.local/share/bash-completion/completions/everycase")]
pub struct Arguments {
    /// The shell that will read it
    shell: clap_complete::Shell,
}

impl Arguments {
    pub fn run(&self) -> Ending {
        // The generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Command::command(), "everycase", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(Exit::Expected)
    }
}
