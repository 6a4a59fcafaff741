//! `everycase eval`.

use std::io::Write;
use std::path::PathBuf;

use kernel::budget::Halt;
use kernel::resolve::modules::{Disk, Modules};
use kernel::resolve::quotation::hiding_line;
use search::job::{Fate, Lock, Share};
use search::spelling::spelled;

use super::options::Resources;
use super::{Ending, Exit, inputs, remark};
use crate::folder::presence;
use crate::reading;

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
        let mut modules = Modules::new(&Disk);
        let program = reading::expression(&mut modules, &self.expression, &self.with, &[])?;
        let own = modules.all.len() - 1;
        let mut notices = inputs::from_outside(&modules, own, [&program.statement]);
        notices.extend(
            modules.all[own]
                .used
                .iter()
                .flat_map(|&with| inputs::from_outside(&modules, with, [])),
        );
        notices.iter().for_each(remark);
        reading::unused_names(&program).iter().for_each(remark);
        program
            .hiding
            .iter()
            .for_each(|definition| remark(hiding_line(definition)));
        // A value may be wanted anywhere, and most take no time worth saving.
        let room = self.resources.require_room_to_save();
        let room = room.inspect_err(|error| remark(format!("{}; so no work will be saved", error.message)));
        let _presence = Lock::shared(&presence(&self.resources.out));
        let (verifier, budget) = self
            .resources
            .start(Share::Whole, room.ok().and(self.resources.checkpoints()))?;
        let driver = &verifier.driver;
        let outcome = verifier.evaluate(&program, &budget);
        let outcome = outcome.and_then(|(value, remarks)| Ok((spelled(&value, &budget)?, remarks)));
        match outcome.map_err(|failure| failure.into_outcome()) {
            Ok((text, remarks)) => {
                let line = if self.json {
                    serde_json::json!({ "value": text }).to_string()
                } else {
                    text
                };
                if let Err(error) = writeln!(std::io::stdout(), "{line}") {
                    driver.save()?;
                    return Err(error.into());
                }
                remarks.iter().for_each(remark);
                driver.set_fate(Fate::Settled);
                driver.tidy()?;
                Ok(Exit::Expected)
            }
            Err(Ok(halt @ Halt::Io(_))) => driver.save().and(Err(halt)).map_err(Into::into),
            Err(Ok(halt)) => {
                driver.save()?;
                let progress = driver.progress.latest().map(|round| format!("; got to {round}"));
                remark(format!("undecided: {halt}{}", progress.unwrap_or_default()));
                Ok(Exit::Undecided)
            }
            Err(Err(diagnostic)) => driver.save().map_err(Into::into).and(Err(diagnostic)),
        }
    }
}
