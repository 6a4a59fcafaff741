//! The script that runs rounds of shards on a Slurm cluster.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const TEMPLATE: &str = include_str!("job.sh.in");
/// Slurm's default `MaxArraySize`.
const DEFAULT_ARRAY_SIZE: u64 = 1001;
/// The seconds that a job needs to stop, however little it has to save.
const LEAST_WARNING: u64 = 60;
/// Mebibytes a second that a job is taken to save, to a filesystem that the other shards are saving to as well.
const SAVE_RATE: u64 = 100;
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
    let letter = word
        .strip_prefix('-')
        .and_then(|letters| letters.trim_start_matches(FLAG_LETTERS).chars().next());
    RESERVED
        .iter()
        .any(|&(full, shortest)| name.len() >= shortest && full.starts_with(name))
        || letter.is_some_and(|letter| RESERVED_LETTERS.contains(letter))
}

/// How the rounds are given to Slurm.
#[derive(Clone, Copy)]
pub enum Jobs {
    /// Arrays of shards and a merge for each round, with at most so many tasks of an array running.
    ForEachRound { at_once: Option<u64> },
    /// One job with a task for each shard, which waits in the queue only once.
    One,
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
    /// How long before its time limit a job stops to save. Without it, that follows from the job's memory.
    pub warning: Option<Duration>,
    pub shards: u64,
    pub jobs: Jobs,
    pub max_rounds: u64,
    /// The user's options, which override the script's defaults.
    pub sbatch: Vec<String>,
}

pub fn utf8(path: &Path) -> Result<&str, String> {
    path.to_str()
        .ok_or_else(|| format!("the path {} is not UTF-8", path.display()))
}

fn quoted(word: &str) -> Result<String, String> {
    shlex::try_quote(word)
        .map(String::from)
        .map_err(|error| error.to_string())
}

fn quoted_words(words: &[String]) -> Result<String, String> {
    words.iter().map(|word| Ok(format!(" {}", quoted(word)?))).collect()
}

/// Whether a file's text is a script that `submit` wrote.
pub fn is_script(text: &str) -> bool {
    text.lines().take(2).eq(TEMPLATE.lines().take(2))
}

/// What a command prints, which is nothing if it cannot be run.
fn output(command: &mut Command) -> String {
    command
        .output()
        .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
        .unwrap_or_default()
}

/// The clusters to which sbatch may send a job with these options. It is empty for the local one.
fn clusters(options: &[String]) -> Vec<String> {
    let mut named = ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"]
        .iter()
        .filter_map(|name| std::env::var(name).ok())
        .collect::<Vec<_>>()
        .join(",");
    let mut words = options.iter();
    while let Some(word) = words.next() {
        let joined = match word.split_once('=').unwrap_or((word, "")) {
            ("--clusters" | "--cluster", value) => Some(value),
            _ => word
                .strip_prefix('-')
                .and_then(|letters| letters.trim_start_matches(FLAG_LETTERS).strip_prefix('M')),
        };
        match joined {
            Some("") => named = words.next().cloned().unwrap_or_default(),
            Some(value) => named = value.into(),
            None => {}
        }
    }
    if named.eq_ignore_ascii_case("all") {
        named =
            output(Command::new("sacctmgr").args(["--noheader", "--parsable2", "list", "clusters", "format=cluster"]));
    }
    named
        .split([',', '\n'])
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}

/// What a cluster takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most tasks in an array numbered from 1. It is 0 where arrays are switched off.
    array_tasks: u64,
    /// The most jobs at once, where each task counts as one.
    jobs: u64,
}

impl Limits {
    /// The tightest among the clusters that these sbatch options name, since any of them may get a round.
    pub fn of_clusters(options: &[String]) -> Self {
        let tighter = |a: Self, b: Self| Self {
            array_tasks: a.array_tasks.min(b.array_tasks),
            jobs: a.jobs.min(b.jobs),
        };
        clusters(options)
            .iter()
            .map(|name| Self::ask(Some(name)))
            .reduce(tighter)
            .unwrap_or_else(|| Self::ask(None))
    }

    /// scontrol takes one cluster at a time.
    fn ask(cluster: Option<&str>) -> Self {
        let mut scontrol = Command::new("scontrol");
        scontrol.env_remove("SLURM_CLUSTERS");
        scontrol.args(cluster.map(|name| format!("--clusters={name}")));
        Self::read(&output(scontrol.args(["show", "config"])))
    }

    /// Slurm ignores case, and shows `SchedulerParameters` as they were typed.
    fn read(config: &str) -> Self {
        let setting = |wanted: &str| {
            let mut lines = config.lines().filter_map(|line| line.split_once('='));
            lines
                .find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))
                .map(|(_, value)| value.trim())
        };
        let number = |text: &str| {
            text.split(|letter: char| !letter.is_ascii_digit())
                .next()?
                .parse::<u64>()
                .ok()
        };
        let scheduler = setting("SchedulerParameters").unwrap_or_default().to_ascii_lowercase();
        let most_tasks = scheduler
            .split_once("max_array_tasks=")
            .and_then(|(_, rest)| number(rest));
        let most_tasks = most_tasks.filter(|&tasks| tasks > 0).unwrap_or(u64::MAX);
        let last_index = setting("MaxArraySize")
            .and_then(number)
            .unwrap_or(DEFAULT_ARRAY_SIZE)
            .saturating_sub(1);
        let jobs = setting("MaxJobCount").and_then(number).unwrap_or(u64::MAX);
        Self {
            array_tasks: last_index.min(most_tasks),
            jobs,
        }
    }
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

    fn require_room(&self, limits: Limits, at_once: Option<u64>) -> Result<(), String> {
        // A round's merge is queued while the merge before it still runs.
        let most_shards = limits.jobs.saturating_sub(2);
        if self.shards > most_shards {
            return Err(format!(
                "this cluster holds {} jobs at most (MaxJobCount), so --shards can be {most_shards} at most",
                limits.jobs
            ));
        }
        if limits.array_tasks == 0 && at_once.is_some() {
            return Err("--at-once needs job arrays, which this cluster has switched off (MaxArraySize)".into());
        }
        Ok(())
    }

    /// The lines that queue one round. `sbatch` is the start of each command.
    fn queue_round(&self, sbatch: &str, limits: Limits, at_once: Option<u64>) -> Result<Vec<String>, String> {
        let is_option = |word: &str, name: &str| {
            word.strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('=') || name.len() == 2)
        };
        self.require_room(limits, at_once)?;
        let options = quoted_words(&self.sbatch)?;
        let has_arrays = limits.array_tasks > 0;
        let shard_log = self.log(if has_arrays { "shard-%A_%a" } else { "shard-%j" })?;
        let throttle = at_once.map(|tasks| format!("%{tasks}")).unwrap_or_default();
        // By a later round, Slurm may have forgotten the jobs that the user's dependency names.
        let depends = self
            .sbatch
            .iter()
            .any(|word| is_option(word, "--dependency") || is_option(word, "-d"));
        let lifted = if depends {
            r#" $([ "$1" -eq 1 ] || echo --dependency=)"#
        } else {
            ""
        };
        let mut queue = Vec::new();
        for before in (0..self.shards).step_by(limits.array_tasks.clamp(1, self.shards) as usize) {
            let tasks = limits.array_tasks.min(self.shards - before);
            let array = if has_arrays {
                format!(" --array=1-{tasks}{throttle}")
            } else {
                String::new()
            };
            queue.push(format!(
                "    queue {sbatch} {shard_log}{options}{lifted} $cluster{array} \"$script\" shard {before}"
            ));
        }
        // After `afterok`, one failed task would leave the merge pending for ever. This way it names that shard.
        queue.push(format!(
            "    queue {sbatch}-merge {}{options} $cluster --dependency=afterany\"$queued\" \"$script\" merge \"$1\"",
            self.log("merge-%j")?
        ));
        Ok(queue)
    }

    pub fn script(&self, limits: Limits) -> Result<String, String> {
        if let Some(word) = self.sbatch.iter().find(|word| is_reserved(word)) {
            return Err(format!(
                "the sbatch option {word} cannot be passed on: `submit` arranges the jobs itself"
            ));
        }
        let warning = self.warning.map(|warning| warning.as_secs());
        // A job sets its own alarm, so this must not come sooner.
        let last_warning = warning.unwrap_or(LEAST_WARNING).min(LEAST_WARNING);
        let sbatch = format!(
            "sbatch --parsable --requeue --open-mode=append --signal=B:USR1@{last_warning} --job-name=everycase"
        );
        let queue = match self.jobs {
            Jobs::ForEachRound { at_once } => self.queue_round(&sbatch, limits, at_once)?,
            Jobs::One => vec![format!(
                "    queue {sbatch} {}{} --ntasks={} \"$script\" rounds 1",
                self.log("rounds-%j")?,
                quoted_words(&self.sbatch)?,
                self.shards
            )],
        };
        let program = quoted(utf8(&self.program)?)?;
        let arguments = quoted_words(&self.arguments)?;
        let or_empty = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
        Ok(format!(
            include_str!("job.sh.in"),
            directory = quoted(utf8(&self.directory)?)?,
            out = quoted(utf8(&self.out)?)?,
            threads = or_empty(self.threads.map(|threads| threads as u64)),
            memory = or_empty(self.memory),
            warning = or_empty(warning),
            least_warning = LEAST_WARNING,
            save_rate = SAVE_RATE,
            shards = self.shards,
            max_rounds = self.max_rounds,
            queue = queue.join("\n"),
            shard = format_args!(
                "{program} verify --shard \"$shard/{}\" $resources{arguments}",
                self.shards
            ),
            merge = format_args!(
                "{program} merge{} $resources{arguments}",
                quoted_words(&self.merge_arguments)?
            ),
        ))
    }
}
