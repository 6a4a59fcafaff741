//! `everycase eval`.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use super::options::Resources;
use super::{Ending, Exit, remark};
use crate::budget::Halt;
use crate::job::Share;
use crate::lang::library::{Disk, Library};

/// Print the value of one expression
#[derive(clap::Args)]
#[command(after_help = "Example:\n  everycase eval 'count(p in perms(9) where lis(p) < 4 and lds(p) < 4)'")]
pub struct Arguments {
    /// An expression of the claims language
    #[arg(allow_hyphen_values = true)]
    expression: String,
    /// A claims file whose definitions and systems it may use; may be repeated
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// Print the value as a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    resources: Resources,
}

impl Arguments {
    pub fn run(&self) -> Ending {
        let program = Library::new(&Disk).expression(&self.expression, &self.with)?;
        let (verifier, budget) = self.resources.start(Share::Whole)?;
        match verifier.evaluate(&program, &budget).map_err(|failure| failure.into_outcome()) {
            Ok((value, remarks)) => {
                let line =
                    if self.json { serde_json::json!({ "value": value }).to_string() } else { value.to_string() };
                writeln!(std::io::stdout(), "{line}")?;
                remarks.iter().for_each(remark);
                verifier.driver.tidy(&HashSet::new())?;
                Ok(Exit::Expected)
            }
            Err(Ok(halt @ Halt::Io(_))) => Err(halt.into()),
            Err(Ok(halt)) => {
                verifier.driver.save()?;
                let progress = verifier.driver.progress.latest().map(|round| format!("; got to {round}"));
                remark(format!("undecided: {halt}{}", progress.unwrap_or_default()));
                Ok(Exit::Undecided)
            }
            Err(Err(diagnostic)) => Err(diagnostic),
        }
    }
}
