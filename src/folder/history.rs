//! `run.jsonl`, which has a line for each run: its machine, its times, and how each of its claims ended.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use kernel::evidence::json;
use kernel::source::Diagnostic;
use search::job::write_atomically;
use search::verdict::Verdict;
use serde::{Deserialize, Serialize};

use super::{append_line, cannot, turn};

/// How a claim ended in one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub id: String,
    pub verdict: Verdict,
    pub seconds: f64,
    /// Where the run made no certificate, what the one in the folder is worth.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored: Option<Bearing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bearing {
    /// It answers all that the run asked.
    Suffices,
    /// It is of an earlier wording, and the new one could not be read.
    Outdated,
    /// The user has cleared the claim away.
    Dismissed,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    tool: String,
    started: String,
    pub seconds: f64,
    pub seconds_saving: f64,
    machine: String,
    pub threads: usize,
    pub claims: Vec<Ending>,
}

impl Run {
    pub fn since(started: SystemTime) -> Self {
        Self {
            tool: concat!("everycase ", env!("CARGO_PKG_VERSION")).into(),
            started: humantime::format_rfc3339_seconds(started).to_string(),
            seconds: started.elapsed().unwrap_or_default().as_secs_f64(),
            machine: format!("{} {}", std::env::consts::ARCH, std::env::consts::OS),
            ..Self::default()
        }
    }

    pub fn append_to(&self, folder: &Path) -> Result<(), Diagnostic> {
        let _turn = turn(folder)?;
        append_line(&path(folder), &json(self))
    }
}

/// Not `.json`, which in a folder of results means a certificate.
fn path(folder: &Path) -> PathBuf {
    folder.join("run.jsonl")
}

fn lines(folder: &Path) -> Vec<Vec<u8>> {
    let text = std::fs::read(path(folder)).unwrap_or_default();
    text.split_inclusive(|&byte| byte == b'\n').map(Vec::from).collect()
}

fn parse(line: &[u8]) -> Option<Run> {
    serde_json::from_slice::<Run>(line)
        .ok()
        .filter(|run| run.tool.starts_with("everycase"))
}

/// Removes the log, unless the file is someone else's. What it says of the unsettled claims that `keeps` accepts stays.
pub fn clear(folder: &Path, keeps: impl Fn(&Ending) -> bool) -> Result<(), Diagnostic> {
    let lines = lines(folder);
    if lines.is_empty() || !lines.iter().all(|line| line.starts_with(b"{\"tool\":\"everycase")) {
        return Ok(());
    }
    let claims: Vec<Ending> = unsettled(folder).into_iter().filter(keeps).collect();
    if claims.is_empty() {
        return std::fs::remove_file(path(folder)).map_err(cannot("remove", &path(folder)));
    }
    Ok(write_atomically(
        &path(folder),
        &(json(&Run {
            claims,
            ..Run::since(SystemTime::now())
        }) + "\n"),
    )?)
}

/// Takes these claims out of the unsettled ones.
pub fn dismiss(folder: &Path, claims: Vec<Ending>) -> Result<(), Diagnostic> {
    let claims = claims
        .into_iter()
        .map(|ending| Ending {
            stored: Some(Bearing::Dismissed),
            ..ending
        })
        .collect();
    Run {
        claims,
        ..Run::since(SystemTime::now())
    }
    .append_to(folder)
}

/// The claims whose latest run ended without a verdict that the folder could supply, by id.
pub fn unsettled(folder: &Path) -> Vec<Ending> {
    let endings = lines(folder)
        .into_iter()
        .filter_map(|line| parse(&line))
        .flat_map(|run| run.claims);
    let latest: BTreeMap<String, Ending> = endings.map(|ending| (ending.id.clone(), ending)).collect();
    let is_open = |ending: &Ending| {
        matches!(ending.verdict, Verdict::Undecided | Verdict::Error)
            && matches!(ending.stored, None | Some(Bearing::Outdated))
    };
    latest.into_values().filter(is_open).collect()
}
