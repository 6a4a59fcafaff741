//! The script that runs rounds of shards on a Slurm cluster.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The largest array index under Slurm's default `MaxArraySize`.
const DEFAULT_LAST_INDEX: u64 = 1000;
/// These would take the arrays, their order, their ids or their requeueing out of the script's hands. Each long option
/// has the length of its shortest abbreviation, as sbatch takes those too.
const RESERVED: [(&str, usize); 7] = [
    ("--array", 4),
    ("--wrap", 4),
    ("--wait", 6),
    ("--test-only", 4),
    ("--quiet", 4),
    ("--signal", 4),
    ("--no-requeue", 6),
];
const RESERVED_LETTERS: &str = "aWQ";
/// The short options that take no value, and so may have another joined on.
const FLAG_LETTERS: [char; 6] = ['H', 'O', 'h', 's', 'v', 'V'];

fn is_reserved(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or(word);
    let letter = word.strip_prefix('-').and_then(|letters| letters.trim_start_matches(FLAG_LETTERS).chars().next());
    RESERVED.iter().any(|&(full, shortest)| name.len() >= shortest && full.starts_with(name))
        || letter.is_some_and(|letter| RESERVED_LETTERS.contains(letter))
}

/// A sharded run, to be queued.
pub struct Submission {
    /// Where relative paths start.
    pub directory: PathBuf,
    pub program: PathBuf,
    /// The run's `--out`, absolute.
    pub out: PathBuf,
    /// What both `verify --shard` and `merge` are given.
    pub arguments: Vec<String>,
    /// What `merge` alone is given.
    pub merge_arguments: Vec<String>,
    /// Without these, a job uses what Slurm gave it.
    pub threads: Option<usize>,
    pub memory: Option<u64>,
    pub shards: u64,
    pub at_once: Option<u64>,
    pub max_rounds: u64,
    /// The user's options, which override the script's defaults.
    pub sbatch: Vec<String>,
}

pub fn utf8(path: &Path) -> Result<&str, String> {
    path.to_str().ok_or_else(|| format!("the path {} is not UTF-8", path.display()))
}

fn quoted(word: &str) -> Result<String, String> {
    shlex::try_quote(word).map(String::from).map_err(|error| error.to_string())
}

fn quoted_words(words: &[String]) -> Result<String, String> {
    words.iter().map(|word| Ok(format!(" {}", quoted(word)?))).collect()
}

/// The most tasks that this cluster takes in an array numbered from 1.
pub fn array_limit() -> u64 {
    let output = Command::new("scontrol").args(["show", "config"]).output();
    let config = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let setting = |name: &str| {
        let value = config.split_once(name)?.1.trim_start_matches([' ', '=']);
        value.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<u64>().ok()
    };
    let last_index = setting("MaxArraySize").map_or(DEFAULT_LAST_INDEX, |size| size.saturating_sub(1));
    last_index.min(setting("max_array_tasks").unwrap_or(u64::MAX)).max(1)
}

impl Submission {
    /// Where the script, the logs and the verdicts go.
    pub fn folder(&self) -> PathBuf {
        self.out.join("slurm")
    }

    /// sbatch reads `%` in a log's path as a pattern, unless the path has a backslash.
    fn log(&self, pattern: &str) -> Result<String, String> {
        let folder = self.folder();
        quoted(&match utf8(&folder)? {
            folder if folder.contains('\\') => format!("--output={}/all.log", folder.replace('\\', "\\\\")),
            folder => format!("--output={}/{pattern}.log", folder.replace('%', "%%")),
        })
    }

    pub fn script(&self, array_limit: u64) -> Result<String, String> {
        let is_option = |word: &str, name: &str| {
            word.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('=') || name.len() == 2)
        };
        if let Some(word) = self.sbatch.iter().find(|word| is_reserved(word)) {
            return Err(format!("the sbatch option {word} cannot be passed on: `submit` arranges the jobs itself"));
        }
        let sbatch = "sbatch --parsable --requeue --open-mode=append --signal=B:USR1@60 --job-name=everycase";
        let (options, shard_log) = (quoted_words(&self.sbatch)?, self.log("shard-%A_%a")?);
        let throttle = self.at_once.map(|tasks| format!("%{tasks}")).unwrap_or_default();
        // By a later round, Slurm may have forgotten the jobs that the user's dependency names.
        let depends = self.sbatch.iter().any(|word| is_option(word, "--dependency") || is_option(word, "-d"));
        let lifted = if depends { r#" $([ "$1" -eq 1 ] || echo --dependency=)"# } else { "" };
        let mut queue = Vec::new();
        for before in (0..self.shards).step_by(array_limit as usize) {
            let tasks = array_limit.min(self.shards - before);
            queue.push(format!(
                "    queue {sbatch} {shard_log}{options}{lifted} $cluster --array=1-{tasks}{throttle} \"$script\" shard {before}"
            ));
        }
        // After `afterok`, one failed task would leave the merge pending for ever. This way it names that shard.
        queue.push(format!(
            "    queue {sbatch}-merge {}{options} $cluster --dependency=afterany\"$queued\" \"$script\" merge \"$1\"",
            self.log("merge-%j")?
        ));
        let (program, arguments) = (quoted(utf8(&self.program)?)?, quoted_words(&self.arguments)?);
        let or_empty = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
        Ok(format!(
            include_str!("slurm.sh.in"),
            directory = quoted(utf8(&self.directory)?)?,
            out = quoted(utf8(&self.out)?)?,
            threads = or_empty(self.threads.map(|threads| threads as u64)),
            memory = or_empty(self.memory),
            max_rounds = self.max_rounds,
            queue = queue.join("\n"),
            shard = format_args!("{program} verify --shard \"$shard/{}\" $resources{arguments}", self.shards),
            merge = format_args!("{program} merge{} $resources{arguments}", quoted_words(&self.merge_arguments)?),
        ))
    }
}
