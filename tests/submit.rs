//! `everycase submit`, against a stand-in for Slurm. `.ci/slurm` tests it against the real one.

#![cfg(all(feature = "search", unix))]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

/// It writes each job's arguments to `queue/ID`, one a line.
const SBATCH: &str = r#"[ "$1" != --version ] || exit 0
case "$*" in *--partition=closed*merge*) exit 1 ;; esac
id=$(($(ls "$QUEUE" | wc -l) + 1))
printf '%s\n' "$@" >"$QUEUE/$id"
case "$*" in *--clusters=*) echo "$id;west" ;; *) echo "$id" ;; esac"#;
const CLAIMS: &str = "claim small upto 5: forall n >= 1, p in perms(n): lis(p) * lds(p) >= n
claim euler expect refuted: forall n >= 0: is_prime(n^2 + n + 41)";
const OUT: &str = "it's 100% $out";

struct Cluster(TempDir);

impl Cluster {
    fn new(claims: &str) -> Self {
        let cluster = Self(tempfile::tempdir().unwrap());
        fs::create_dir(cluster.path("queue")).unwrap();
        fs::write(cluster.path("my notes.claims"), claims).unwrap();
        cluster.install("sbatch", SBATCH);
        cluster.install("scontrol", "echo 'MaxArraySize            = 3'");
        cluster.install("scancel", "echo cancelled \"$@\" >&2");
        cluster
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn install(&self, name: &str, script: &str) {
        fs::write(self.path(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", format!("{}:/usr/bin:/bin", self.0.path().display()));
        command.env("QUEUE", self.path("queue"));
        command
    }

    fn everycase(&self, verb: &str, options: &[&str]) -> Output {
        let mut command = self.command(env!("CARGO_BIN_EXE_everycase"));
        command.current_dir(&self.0).args([verb, "my notes.claims"]).args(options).output().unwrap()
    }

    fn submit(&self, options: &[&str]) -> Output {
        self.everycase("submit", &[&["--shards", "3", "--out", OUT], options].concat())
    }

    fn job(&self, id: u32) -> Vec<String> {
        self.read(&format!("queue/{id}")).lines().map(String::from).collect()
    }

    /// Runs a job, or one task of an array, from another directory.
    fn run(&self, id: u32, task: u32, restarts: u32) -> Output {
        let job = self.job(id);
        let mut command = self.command("/bin/sh");
        command.current_dir("/").args(&job[job.len() - 3..]).env("SLURM_CPUS_PER_TASK", "3");
        command.env("SLURM_ARRAY_TASK_ID", task.to_string()).env("SLURM_RESTART_COUNT", restarts.to_string());
        command.output().unwrap()
    }

    fn queued(&self) -> usize {
        fs::read_dir(self.path("queue")).unwrap().count()
    }
}

fn errors(run: &Output) -> String {
    String::from_utf8_lossy(&run.stderr).into()
}

#[test]
fn arrays_and_a_merge_give_the_bytes_of_one_run() {
    let cluster = Cluster::new(CLAIMS);
    let run = cluster.submit(&[
        "--json",
        "--upto",
        "41",
        "--only",
        "euler",
        "--sbatch",
        "--comment=a 'b'",
        "--sbatch",
        "-p long",
        "--",
        "--mem=1G",
    ]);
    assert!(run.status.success(), "{}", errors(&run));
    for (id, own) in [(1, "--array=1-2"), (2, "--array=1-1"), (3, "--dependency=afterany:1:2")] {
        let wanted = ["--comment=a 'b'", "-p", "long", "--mem=1G", own];
        assert!(cluster.job(id).windows(5).any(|words| words == wanted), "{:?}", cluster.job(id));
    }
    assert!(cluster.job(1).iter().any(|word| word.ends_with("it's 100%% $out/slurm/shard-%A_%a.log")));
    for (id, task, restarts) in [(1, 1, 0), (2, 1, 0), (1, 2, 0), (1, 1, 1), (3, 0, 0)] {
        let run = cluster.run(id, task, restarts);
        assert!(run.status.success(), "{}", errors(&run));
    }
    let whole = cluster.everycase("verify", &["--json", "--upto", "41", "--only", "euler"]);
    assert_eq!(cluster.read(&format!("{OUT}/slurm/verdicts")).as_bytes(), whole.stdout);
    assert_eq!(
        cluster.read(&format!("{OUT}/certificates/euler.json")),
        cluster.read("results/certificates/euler.json")
    );
    assert_eq!(cluster.read(&format!("{OUT}/slurm/status")), "0\n");
    assert!(cluster.read(&format!("{OUT}/run.jsonl")).contains("\"threads\":3"));
}

#[test]
fn the_merge_names_a_task_that_failed() {
    let cluster = Cluster::new(CLAIMS);
    cluster.submit(&[]);
    cluster.run(1, 1, 0);
    cluster.run(2, 1, 0);
    assert!(errors(&cluster.run(3, 0, 0)).contains("missing shard 2/3"));
    assert_eq!(cluster.read(&format!("{OUT}/slurm/status")), "2\n");
}

#[test]
fn a_merge_that_needs_more_queues_one_further_round() {
    let cluster = Cluster::new(CLAIMS);
    cluster.submit(&["--rounds", "2", "--", "--dependency=afterok:99"]);
    // A real second round takes seconds of work, so here the program is one that always asks for it.
    cluster.install("insatiable", "exit 4");
    let script = format!("{OUT}/slurm/job.sh");
    let program = fs::canonicalize(env!("CARGO_BIN_EXE_everycase")).unwrap();
    let program = shlex::try_quote(program.to_str().unwrap()).unwrap();
    fs::write(cluster.path(&script), cluster.read(&script).replace(&*program, "insatiable")).unwrap();

    assert!(cluster.run(3, 0, 0).status.success());
    assert!(cluster.job(6).contains(&"--dependency=afterany:4:5".into()));
    let lifts_dependency = |id| cluster.job(id).contains(&"--dependency=".into());
    assert!(!lifts_dependency(1) && lifts_dependency(4));
    assert!(cluster.run(3, 0, 1).status.success());
    assert_eq!(cluster.queued(), 6, "a requeued merge queued its round twice");
    assert_eq!((cluster.run(6, 0, 0).status.code(), cluster.queued()), (Some(3), 6));
}

#[test]
fn a_refused_job_withdraws_its_round() {
    let run = Cluster::new(CLAIMS).submit(&["--", "--partition=closed"]);
    assert!(run.status.code() == Some(2) && errors(&run).contains("cancelled 1 2"), "{}", errors(&run));
}

#[test]
fn a_round_stays_on_the_cluster_that_took_its_first_job() {
    let cluster = Cluster::new(CLAIMS);
    let run = cluster.submit(&["--", "--clusters=east,west", "--partition=closed"]);
    assert!(cluster.job(2).contains(&"--clusters=west".into()), "{:?}", cluster.job(2));
    assert!(errors(&run).contains("cancelled --clusters=west 1 2"), "{}", errors(&run));
}

#[test]
fn options_that_would_undo_the_arrangement_are_refused_however_they_are_spelled() {
    let cluster = Cluster::new(CLAIMS);
    let status = |option| cluster.submit(&["--dry-run", "--", option]).status.code();
    for option in ["--arr=1-9", "-a1-9", "--test", "-HW", "--quiet", "-Q", "--signal=TERM@30", "--no-requeue"] {
        assert_eq!(status(option), Some(2), "{option}");
    }
    for option in ["--account=a", "-Aa", "-Jwait", "--wait-all-nodes=1", "--no-kill", "--time=10", "--qos=Q"] {
        assert_eq!(status(option), Some(0), "{option}");
    }
}

#[test]
fn a_dry_run_and_bad_usage_leave_nothing_behind() {
    let cluster = Cluster::new(CLAIMS);
    let script = String::from_utf8(cluster.submit(&["--dry-run", "--at-once", "1"]).stdout).unwrap();
    assert!(script.contains("sbatch") && script.contains("--array=1-2%1"), "{script}");
    for options in [&["--plain"][..], &["--", "--array=1-9"], &["--sbatch=--wait"], &["--only", "absent"]] {
        assert_eq!(cluster.submit(options).status.code(), Some(2), "{options:?}");
    }
    assert!(cluster.queued() == 0 && !cluster.path(OUT).exists());
    let boundless = Cluster::new("claim open: forall n >= 1: n! >= n").submit(&[]);
    assert!(errors(&boundless).contains("needs a bound"));
}
