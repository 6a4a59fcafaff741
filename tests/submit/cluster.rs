//! A stand-in for Slurm, which keeps its queue in a folder.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

/// It writes each job's arguments to `queue/ID`, one a line, and its environment to `queue.ID.env`.
const SBATCH: &str = r#"[ "$1" != --version ] || exit 0
case "$*" in *--partition=closed*merge*) exit 1 ;; esac
id=$(($(ls "$QUEUE" | wc -l) + 1))
printf '%s\n' "$@" >"$QUEUE/$id"
env >"$QUEUE.$id.env"
case "$*" in *--clusters=*) echo "$id;west" ;; *) echo "$id" ;; esac"#;
pub const CLAIMS: &str = "claim small upto 5: forall n >= 1, p in perms(n): lis(p) * lds(p) >= n
claim euler expect refuted: forall n >= 0: is_prime(n^2 + n + 41)";
pub const OUT: &str = "it's 100% $out";

pub struct Cluster(TempDir);

impl Cluster {
    pub fn new(claims: &str) -> Self {
        let cluster = Self(tempfile::tempdir().unwrap());
        fs::create_dir(cluster.path("queue")).unwrap();
        fs::write(cluster.path("my notes.claims"), claims).unwrap();
        cluster.install("sbatch", SBATCH);
        cluster.install("scontrol", "echo 'MaxArraySize            = 3'");
        cluster.install("scancel", "echo cancelled \"$@\" >&2");
        cluster.install("squeue", "echo UNLIMITED");
        cluster
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn install(&self, name: &str, script: &str) {
        fs::write(self.path(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", format!("{}:/usr/bin:/bin", self.0.path().display()));
        command.env("QUEUE", self.path("queue"));
        command
    }

    pub fn everycase(&self, verb: &str, options: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_everycase"));
        command
            .current_dir(&self.0)
            .args([verb, "my notes.claims"])
            .args(options);
        command
    }

    pub fn submission(&self, options: &[&str]) -> Command {
        self.everycase("submit", &[&["--shards", "3", "--out", OUT], options].concat())
    }

    pub fn submit(&self, options: &[&str]) -> Output {
        self.submission(options).output().unwrap()
    }

    /// Has the jobs run this script in place of everycase.
    pub fn replace_program(&self, stand_in: &str) {
        self.install("stand-in", stand_in);
        let script = format!("{OUT}/slurm/job.sh");
        let program = fs::canonicalize(env!("CARGO_BIN_EXE_everycase")).unwrap();
        let program = shlex::try_quote(program.to_str().unwrap()).unwrap();
        fs::write(self.path(&script), self.read(&script).replace(&*program, "stand-in")).unwrap();
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn status(&self) -> Option<String> {
        fs::read_to_string(self.path(&format!("{OUT}/slurm/status"))).ok()
    }

    pub fn job(&self, id: u32) -> Vec<String> {
        self.read(&format!("queue/{id}")).lines().map(String::from).collect()
    }

    /// A job as Slurm starts it: in another directory, with the Slurm variables that sbatch was given.
    pub fn start(&self, id: u32) -> Command {
        let job = self.job(id);
        let environment = self.read(&format!("queue.{id}.env"));
        let inherited = environment.lines().filter(|line| line.starts_with("SLURM_"));
        let mut command = self.command("/bin/sh");
        command.current_dir("/").args(&job[job.len() - 3..]);
        command
            .envs(inherited.filter_map(|line| line.split_once('=')))
            .env("SLURM_JOB_ID", id.to_string());
        command
    }

    /// Runs a job, or one task of an array.
    pub fn run(&self, id: u32, task: u32, restarts: u32) -> Output {
        let mut command = self.start(id);
        command
            .env("SLURM_CPUS_PER_TASK", "3")
            .env("SLURM_ARRAY_TASK_ID", task.to_string());
        command
            .env("SLURM_RESTART_COUNT", restarts.to_string())
            .output()
            .unwrap()
    }

    pub fn run_shards(&self) {
        for (id, task) in [(1, 1), (1, 2), (2, 1)] {
            assert!(self.run(id, task, 0).status.success());
        }
    }

    pub fn queued(&self) -> usize {
        fs::read_dir(self.path("queue")).unwrap().count()
    }
}

pub fn errors(run: &Output) -> String {
    String::from_utf8_lossy(&run.stderr).into()
}
