//! `--one-job`, which runs every round in one allocation.

use crate::cluster::{CLAIMS, Cluster, OUT, errors};

/// It runs the tasks one after another. The second is lost the first time.
const SRUN: &str = r#"echo "$@" >>"$QUEUE.srun"
tasks=${1#--ntasks=}
shift 4
status=0
for task in $(seq 0 $((tasks - 1))); do
    if [ "$task" = 1 ] && mkdir "$QUEUE.lost" 2>/dev/null; then status=137; continue; fi
    SLURM_PROCID=$task "$@" || status=$?
done
exit $status"#;

#[test]
fn one_job_runs_every_round_and_a_lost_shard_again() {
    let cluster = Cluster::new(CLAIMS);
    cluster.install("srun", SRUN);
    let run = cluster.submit(&["--one-job", "--", "--ntasks=1"]);
    assert!(run.status.success(), "{}", errors(&run));
    assert_eq!(cluster.queued(), 1);
    assert!(
        cluster
            .job(1)
            .windows(2)
            .any(|words| words == ["--ntasks=1", "--ntasks=3"])
    );
    // Two merges ask for another round.
    cluster.replace_program(
        r#"echo "$@" >>"$QUEUE.runs"
           [ "$1" = merge ] && [ "$(grep -c ^merge "$QUEUE.runs")" -lt 3 ] && exit 4
           exit 0"#,
    );
    let mut job = cluster.start(1);
    job.envs([
        ("SLURM_CPUS_PER_TASK", "2"),
        ("SLURM_CPUS_ON_NODE", "6"),
        ("SLURM_MEM_PER_NODE", "2400"),
    ]);
    assert!(job.output().unwrap().status.success());
    let runs = cluster.read("queue.runs");
    let shards = Vec::from_iter(
        runs.lines()
            .filter_map(|line| line.strip_prefix("verify --shard ")?.get(..1)),
    );
    assert_eq!(shards.concat(), "13123123123");
    assert!(
        runs.lines().all(|line| line.contains("--threads 2 --memory 700MiB")),
        "{runs}"
    );
    assert_eq!(cluster.read(&format!("{OUT}/slurm/round")), "3\n");
    assert_eq!((cluster.status().as_deref(), cluster.queued()), (Some("0\n"), 1));
}

#[test]
fn one_job_gives_the_bytes_of_one_run_and_is_requeued_at_its_time_limit() {
    let cluster = Cluster::new(CLAIMS);
    cluster.install(
        "srun",
        "trap 'exit 3' USR1; kill -USR1 $PPID; while :; do sleep 0.05; done",
    );
    assert!(cluster.submit(&["--one-job", "--upto", "5"]).status.success());
    cluster.install("scontrol", "echo \"$@\" >\"$QUEUE.scontrol\"");
    assert!(cluster.run(1, 0, 0).status.success());
    assert_eq!(
        (cluster.read("queue.scontrol").as_str(), cluster.status()),
        ("requeue 1\n", None)
    );
    cluster.install("srun", SRUN);
    let ending = cluster.run(1, 0, 1).status;
    assert_eq!(
        ending,
        cluster.everycase("verify", &["--upto", "5"]).output().unwrap().status
    );
    let certificate = |out: &str| cluster.read(&format!("{out}/certificates/small.json"));
    assert_eq!(certificate(OUT), certificate("results"));
}
