//! `everycase submit`, against a stand-in for Slurm. `.ci/slurm` tests it against the real one.

#![cfg(all(feature = "search", unix))]

mod cluster;
mod one_job;

use std::process::Output;

use cluster::{CLAIMS, Cluster, OUT, errors};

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
        assert!(
            cluster.job(id).windows(5).any(|words| words == wanted),
            "{:?}",
            cluster.job(id)
        );
    }
    assert!(
        cluster
            .job(1)
            .iter()
            .any(|word| word.ends_with("it's 100%% $out/slurm/shard-%A_%a.log"))
    );
    for (id, task, restarts) in [(1, 1, 0), (2, 1, 0), (1, 2, 0), (1, 1, 1), (3, 0, 0)] {
        let run = cluster.run(id, task, restarts);
        assert!(run.status.success(), "{}", errors(&run));
    }
    let whole = cluster
        .everycase("verify", &["--json", "--upto", "41", "--only", "euler"])
        .output()
        .unwrap();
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
    cluster.replace_program("exit 4");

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
    assert!(
        run.status.code() == Some(2) && errors(&run).contains("cancelled 1 2"),
        "{}",
        errors(&run)
    );
}

#[test]
fn a_round_stays_on_the_cluster_that_took_its_first_job() {
    let cluster = Cluster::new(CLAIMS);
    let run = cluster.submit(&["--", "--clusters=east,west", "--partition=closed"]);
    assert!(
        cluster.job(2).contains(&"--clusters=west".into()),
        "{:?}",
        cluster.job(2)
    );
    assert!(
        errors(&run).contains("cancelled --clusters=west 1 2"),
        "{}",
        errors(&run)
    );
}

#[test]
fn options_that_would_undo_the_arrangement_are_refused_however_they_are_spelled() {
    let cluster = Cluster::new(CLAIMS);
    let status = |option| cluster.submit(&["--dry-run", "--", option]).status.code();
    for option in [
        "--arr=1-9",
        "-a1-9",
        "--test",
        "-HW",
        "--quiet",
        "-Q",
        "--signal=TERM@30",
        "--no-requeue",
    ] {
        assert_eq!(status(option), Some(2), "{option}");
    }
    for option in [
        "--account=a",
        "-Aa",
        "-Jwait",
        "--wait-all-nodes=1",
        "--no-kill",
        "--time=10",
        "--qos=Q",
    ] {
        assert_eq!(status(option), Some(0), "{option}");
    }
}

#[test]
fn a_dry_run_and_bad_usage_leave_nothing_behind() {
    let cluster = Cluster::new(CLAIMS);
    let script = String::from_utf8(cluster.submit(&["--dry-run", "--at-once", "1"]).stdout).unwrap();
    assert!(
        script.contains("sbatch") && script.contains("--array=1-2%1"),
        "{script}"
    );
    for options in [
        &["--plain"][..],
        &["--", "--array=1-9"],
        &["--sbatch=--wait"],
        &["--only", "absent"],
    ] {
        assert_eq!(cluster.submit(options).status.code(), Some(2), "{options:?}");
    }
    assert!(cluster.queued() == 0 && !cluster.path(OUT).exists());
    let boundless = Cluster::new("claim open: forall n >= 1: n! >= n").submit(&[]);
    assert!(errors(&boundless).contains("needs a bound"));
}

#[test]
fn a_job_uses_its_own_grant_and_not_that_of_the_job_that_queued_it() {
    let cluster = Cluster::new(CLAIMS);
    let larger = [("SLURM_MEM_PER_NODE", "64000"), ("SLURM_CPUS_PER_TASK", "32")];
    assert!(cluster.submission(&[]).envs(larger).output().unwrap().status.success());
    cluster.replace_program("exit 4");
    let smaller = [("SLURM_MEM_PER_NODE", "80"), ("SLURM_CPUS_PER_TASK", "1")];
    assert!(cluster.start(3).envs(smaller).output().unwrap().status.success());
    for id in [1, 4] {
        let run = cluster
            .start(id)
            .env("SLURM_MEM_PER_CPU", "400")
            .env("SLURM_CPUS_ON_NODE", "2")
            .output()
            .unwrap();
        assert!(errors(&run).contains("--threads 2 --memory 700MiB"), "{}", errors(&run));
    }
}

#[test]
fn the_warning_follows_from_memory_and_leaves_half_the_time_for_work() {
    for (options, mebibytes, time_left, seconds) in [
        (&[][..], "800", "4:00:00", 67),
        (&[], "256000", "1-00:00:00", 2300),
        (&[], "256000", "09:08", 274),
        (&["--memory", "1000MiB"], "256000", "4:00:00", 70),
        (&["--warning", "20m"], "800", "4:00:00", 1200),
        (&["--warning", "20m"], "800", "10:00", 300),
    ] {
        let cluster = Cluster::new(CLAIMS);
        cluster.install("squeue", &format!("echo {time_left}"));
        cluster.submit(options);
        let run = cluster.start(1).env("SLURM_MEM_PER_NODE", mebibytes).output().unwrap();
        assert!(
            errors(&run).contains(&format!("save {seconds} s before")),
            "{}",
            errors(&run)
        );
    }
    let cluster = Cluster::new(CLAIMS);
    assert_eq!(cluster.submit(&["--warning", "0s"]).status.code(), Some(2));
    cluster.submit(&["--warning", "10s"]);
    assert!(cluster.job(1).contains(&"--signal=B:USR1@10".into()));
}

/// Work that goes on until it is stopped, and then exits with `$STATUS`. First it sends its job `$SIGNAL`, if any.
const ENDLESS: &str = r#"trap 'kill $!; exit $STATUS' TERM
sleep 60 >/dev/null 2>&1 &
[ -z "$SIGNAL" ] || kill -$SIGNAL $PPID
wait"#;

#[test]
fn a_job_near_its_time_limit_requeues_itself() {
    let cluster = Cluster::new(CLAIMS);
    cluster.submit(&[]);
    cluster.replace_program(ENDLESS);
    cluster.install("squeue", "echo 0:02");
    cluster.install("scontrol", "echo scontrol \"$@\" >&2");
    let task = [
        ("SLURM_ARRAY_JOB_ID", "1"),
        ("SLURM_ARRAY_TASK_ID", "2"),
        ("STATUS", "3"),
    ];
    let run = cluster.start(1).envs(task).output().unwrap();
    assert!(
        run.status.success() && errors(&run).contains("scontrol requeue 1_2"),
        "{}",
        errors(&run)
    );
}

#[test]
fn a_merge_that_is_requeued_leaves_the_status_to_its_next_run() {
    // A stopped merge exits 1 if it has already met an unexpected verdict.
    for (signal, status) in [("TERM", "3"), ("TERM", "1"), ("USR1", "3"), ("USR1", "1")] {
        let cluster = Cluster::new(CLAIMS);
        cluster.submit(&[]);
        cluster.run_shards();
        cluster.replace_program(ENDLESS);
        cluster.install("scontrol", "kill -TERM $$");
        cluster
            .start(3)
            .env("SIGNAL", signal)
            .env("STATUS", status)
            .output()
            .unwrap();
        assert_eq!(cluster.status(), None, "{signal} {status}");
        cluster.install("stand-in", "exit 0");
        cluster.run(3, 0, 1);
        assert_eq!(cluster.status().unwrap(), "0\n");
    }
}

#[test]
fn a_merge_that_is_requeued_after_its_end_changes_nothing() {
    let cluster = Cluster::new(CLAIMS);
    cluster.submit(&[]);
    cluster.run_shards();
    cluster.run(3, 0, 0);
    cluster.run(3, 0, 1);
    assert_eq!(cluster.status().unwrap(), "0\n");
    assert_eq!(cluster.queued(), 3);
}

fn arrays(run: Output) -> Vec<String> {
    assert!(run.status.success(), "{}", errors(&run));
    let script = String::from_utf8(run.stdout).unwrap();
    script
        .split(' ')
        .filter_map(|word| word.strip_prefix("--array="))
        .map(String::from)
        .collect()
}

#[test]
fn arrays_fit_every_cluster_that_may_get_them() {
    let cluster = Cluster::new(CLAIMS);
    cluster.install("sacctmgr", "echo east; echo west");
    cluster.install(
        "scontrol",
        "case $1 in
        --clusters=east) echo 'MaxArraySize = 3' ;;
        --clusters=west) echo 'MaxArraySize = 9'; echo 'SchedulerParameters = defer,Max_Array_Tasks=1,bf_continue' ;;
        *) echo 'MaxArraySize = 1001' ;;
        esac",
    );
    for (options, wanted) in [
        (&["--cluster-constraint=east"][..], &["1-3"][..]),
        (&["--clusters=east"], &["1-2", "1-1"]),
        (&["--clusters", "east"], &["1-2", "1-1"]),
        (&["-Mwest", "-HM", "east"], &["1-2", "1-1"]),
        (&["-Meast,west"], &["1-1", "1-1", "1-1"]),
        (&["--cluster=all"], &["1-1", "1-1", "1-1"]),
    ] {
        assert_eq!(
            arrays(cluster.submit(&[&["--dry-run", "--"], options].concat())),
            wanted,
            "{options:?}"
        );
    }
    for name in ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"] {
        assert_eq!(
            arrays(cluster.submission(&["--dry-run"]).env(name, "east").output().unwrap()),
            ["1-2", "1-1"]
        );
    }
}

#[test]
fn without_arrays_each_shard_is_a_job() {
    for size in [0, 1] {
        let cluster = Cluster::new(CLAIMS);
        cluster.install("scontrol", &format!("echo 'MaxArraySize = {size}'"));
        assert!(errors(&cluster.submit(&["--at-once", "2"])).contains("needs job arrays"));
        cluster.submit(&[]);
        for id in 1..=4 {
            assert!(!cluster.job(id).iter().any(|word| word.starts_with("--array")));
            assert!(cluster.start(id).output().unwrap().status.success());
        }
        assert_eq!(cluster.status().unwrap(), "0\n");
    }
}

#[test]
fn more_shards_than_the_cluster_holds_jobs_are_refused() {
    let cluster = Cluster::new(CLAIMS);
    cluster.install("scontrol", "echo 'MaxJobCount = 4'");
    assert!(errors(&cluster.submit(&[])).contains("--shards can be 2 at most"));
    assert_eq!(cluster.queued(), 0);
    cluster.install("scontrol", "echo 'MaxJobCount = 5'");
    assert!(cluster.submit(&[]).status.success());
}

#[test]
fn the_users_files_outlast_submissions_and_merges() {
    let cluster = Cluster::new(CLAIMS);
    let names = [
        "shards/data.json",
        "shards/1-of-3.txt",
        "shards/pots/1-of-3.json",
        "slurm/mine.sh",
    ];
    names
        .iter()
        .for_each(|name| cluster.write(&format!("{OUT}/{name}"), "mine"));
    cluster.submit(&[]);
    cluster.run_shards();
    cluster.run(3, 0, 0);
    assert_eq!(cluster.status().unwrap(), "0\n");
    cluster.run(1, 1, 0);
    assert!(cluster.submit(&[]).status.success());
    assert_eq!(cluster.status(), None);
    assert!(!cluster.path(&format!("{OUT}/shards/1-of-3.json")).exists());
    for name in names {
        assert_eq!(cluster.read(&format!("{OUT}/{name}")), "mine");
    }
}

#[test]
fn a_file_of_the_users_that_is_in_the_way_is_refused_and_kept() {
    for name in [
        "slurm/job.sh",
        "slurm/status",
        "slurm/verdicts",
        "slurm/round",
        "slurm/status/x",
        "shards/1-of-3.json",
    ] {
        let cluster = Cluster::new(CLAIMS);
        let path = format!("{OUT}/{name}");
        cluster.write(&path, "7\n");
        let run = cluster.submit(&[]);
        assert!(
            run.status.code() == Some(2) && errors(&run).contains("move it"),
            "{name}: {}",
            errors(&run)
        );
        assert_eq!(cluster.read(&path), "7\n");
        assert_eq!(cluster.queued(), 0);
    }
}
