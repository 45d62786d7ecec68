//! Whatever happens to a sweep, the same command ends in the same bytes.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::*;
use crate::support::repository;

fn grid(replications: usize) -> String {
    format!("vary: {{{SPEED}: [1, 2], {COUNT}: [1, 3]}}\nreplications: {replications}")
}

fn store_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.path("out/store")).into_iter().flatten();
    entries
        .map(|entry| entry.expect("a readable folder").path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "runs"))
        .collect()
}

#[track_caller]
fn assert_same_as_in_one_go(sandbox: &Sandbox) {
    sweep_into(sandbox, "whole", &["--jobs", "1"]).expect(0);
    for file in ["runs.csv", "summary.csv", "comparison.csv", "report.md", "report.html"] {
        assert!(
            sandbox.read(&format!("out/{file}")) == sandbox.read(&format!("whole/{file}")),
            "{file} differs"
        );
    }
}

/// How many runs `report` finds.
fn stored(sandbox: &Sandbox) -> usize {
    sandbox.call(&["report", "out"]).expect(3);
    columns(sandbox, "out/runs.csv", &["status"]).iter().filter(|status| *status == "ok").count()
}

#[test]
fn a_killed_sweep_with_a_truncated_store_resumes_to_the_same_bytes() {
    let sandbox = experiment(&noisy(), &grid(500));
    let mut command =
        sandbox.command(&["sweep", "experiment.yaml", "--out", "out", "--audit", "--jobs", "1"]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let written = || store_files(&sandbox).iter().map(|file| fs::metadata(file).unwrap().len()).sum::<u64>();
    while written() < 20_000 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let file = fs::OpenOptions::new().write(true).open(&store_files(&sandbox)[0]).unwrap();
    file.set_len(written() - 7).unwrap();
    let kept = stored(&sandbox);
    assert!(kept > 5, "{kept} runs were kept");
    assert_says(&sweep(&sandbox, &[]).expect(0).stderr, &format!("{} to make, {kept} stored", 2000 - kept));
    assert_same_as_in_one_go(&sandbox);
}

/// A limit on the size of files makes writes fail part of the way, as a full disk does.
#[cfg(unix)]
#[test]
fn a_failed_write_stops_the_sweep_and_loses_no_stored_run() {
    let sandbox = experiment(&noisy(), &grid(50));
    let limited = "trap '' XFSZ; ulimit -f 32; exec \"$0\" sweep experiment.yaml --out out --audit";
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", limited, env!("CARGO_BIN_EXE_cumulo")])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_says(&String::from_utf8_lossy(&output.stderr), "the same command resumes");
    let kept = stored(&sandbox);
    assert!(kept > 10, "{kept} runs were kept");
    assert_says(&sweep(&sandbox, &[]).expect(0).stderr, &format!("{kept} stored"));
    assert_same_as_in_one_go(&sandbox);
}

#[test]
fn shards_write_at_once_and_the_missing_ones_are_named() {
    let sandbox = experiment(&noisy(), &grid(10));
    let together = |shards: &[&str]| {
        std::thread::scope(|scope| {
            for shard in shards {
                scope.spawn(|| sweep(&sandbox, &["--shard", shard]).expect(0));
            }
        });
    };
    together(&["0/5", "3/5"]);
    let partial = sandbox.call(&["report", "out"]).expect(3);
    assert_says(&partial.stderr, "missing shards, of 5: 1-2,4");
    assert_says(&partial.stdout, "no verdict");
    together(&["1/5", "2/5", "4/5"]);
    sandbox.call(&["report", "out"]).expect(0);
    assert_same_as_in_one_go(&sandbox);
}

#[test]
fn only_new_rows_are_run_and_no_stale_one_is_reused() {
    let scenario =
        "platform: {datacenters: [{name: dc, vms: [{name: vm}]}]}\nworkflows: [{name: w, file: w.dot}]\n";
    let sandbox = experiment(scenario, &format!("vary: {{{SPEED}: [1, 2]}}\nreplications: 2"));
    let again = |counts: &str| {
        assert_says(&sweep(&sandbox, &[]).expect(0).stderr, counts);
        columns(&sandbox, "out/runs.csv", &["makespan_s"]).join(" ")
    };
    sandbox.write("w.dot", "digraph { t [size=4e9] }");
    assert_eq!(again("4 to make, 0 stored"), "4 4 2 2");
    revise(&sandbox, &format!("vary: {{{SPEED}: [4, 1, 2]}}\nreplications: 3"));
    assert_eq!(again("5 to make, 4 stored"), "1 1 1 4 4 4 2 2 2");
    sandbox.write("scenario.yaml", format!("# A comment changes nothing.\n{scenario}"));
    again("0 to make, 9 stored");
    sandbox.write("w.dot", "digraph { t [size=8e9] }");
    assert_eq!(again("9 to make, 0 stored"), "2 2 2 8 8 8 4 4 4");
    sandbox.write("scenario.yaml", scenario.replace("name: w,", "name: w, start: 1 s,"));
    assert_eq!(again("9 to make, 0 stored"), "3 3 3 9 9 9 5 5 5");
}

#[cfg(target_os = "linux")]
#[test]
fn another_executable_reads_the_stored_runs_but_reuses_none() {
    let sandbox = experiment(FIXED, &grid(1));
    sweep(&sandbox, &[]).expect(0);
    // The copy is written by another process, so that no thread here holds it open when it is started.
    let script = "cp \"$0\" other && echo >>other && ./other report out && ./other sweep experiment.yaml --out out --audit";
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", script, env!("CARGO_BIN_EXE_cumulo")])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert!(output.status.success());
    assert_says(&String::from_utf8_lossy(&output.stderr), "4 to make, 0 stored");
}

#[test]
fn the_files_of_an_earlier_experiment_do_not_linger() {
    let sandbox = experiment(FIXED, &format!("{}\ngoal: {{minimize: cost_usd}}", grid(1)));
    sweep(&sandbox, &[]).expect(0);
    revise(&sandbox, "compare: {metrics: [makespan_s]}");
    sweep(&sandbox, &[]).expect(0);
    assert!(!sandbox.path("out/goal.csv").exists());
    assert_eq!(fs::read_dir(sandbox.path("out/charts")).unwrap().count(), 1);
}

/// The fixture was written by release 0.1.0, and must never be made again: it stands for what users have stored.
#[test]
fn a_store_of_format_1_opens() {
    let sandbox = Sandbox::new();
    for file in ["manifest.json", "store/fixture.runs"] {
        sandbox.write(
            &format!("out/{file}"),
            fs::read(repository("tests/fixtures/sweep-format-1").join(file)).unwrap(),
        );
    }
    let printed = sandbox.call(&["report", "out"]).expect(3).stdout;
    let rows = columns(&sandbox, "out/runs.csv", &["case", "seed", "status", "makespan_s"]);
    assert_eq!(rows[..4], ["plain 1 ok 40", "plain 2 ok 40", "fast 1 ok 20", "fast 2 ok 20"]);
    assert!(rows[4].starts_with("broken 1 unfinished") && rows[6].starts_with("narrow 1 infeasible"));
    assert_says(&printed, "Choose case fast");
    assert_eq!(columns(&sandbox, "out/goal.csv", &["case"]), ["fast"]);
    assert_eq!(columns(&sandbox, "out/published.csv", &["published", "ours"]), ["-45 -50"]);

    let manifest = sandbox.read("out/manifest.json");
    sandbox.write(
        "out/manifest.json",
        manifest.replace("\"cumulo_sweep_format\": 1", "\"cumulo_sweep_format\": 200"),
    );
    assert_says(&sandbox.call(&["report", "out"]).expect(2).stderr, "use a later release");
    sandbox.write("out/manifest.json", manifest.replace("\"by\": 0", "\"by\": 7"));
    assert_says(&sandbox.call(&["report", "out"]).expect(2).stderr, "damaged");
}
