//! A sweep's folder when it is copied, or filled by shards and by Slurm.

use std::fs;

use super::*;

fn swept() -> Sandbox {
    let sandbox = experiment(&noisy(), &format!("vary: {{{COUNT}: [1, 2]}}\nreplications: 2"));
    sweep(&sandbox, &[]).expect(0);
    sandbox
}

#[test]
fn a_copy_without_the_hidden_folder_can_be_reported_on() {
    let sandbox = swept();
    let runs = sandbox.read("out/runs.csv");
    fs::remove_dir_all(sandbox.path("out/.cumulo")).unwrap();
    sandbox.write("out/runs.csv", "mine");
    assert_says(&sandbox.call(&["report", "out"]).expect(2).stderr, ".cumulo");
    assert_eq!(sandbox.read("out/runs.csv"), "mine");
    sandbox.write("out/runs.csv", runs).call(&["report", "out"]).expect(0);
    sweep(&sandbox, &[]).expect(0);
}

#[test]
fn a_copy_without_its_store_keeps_its_tables() {
    let sandbox = swept();
    let runs = sandbox.read("out/runs.csv");
    fs::remove_dir_all(sandbox.path("out/store")).unwrap();
    assert_says(&sandbox.call(&["report", "out"]).expect(2).stderr, "`store` is missing");
    assert_eq!(sandbox.read("out/runs.csv"), runs);
}

#[test]
fn a_shard_removes_the_tables_that_it_outdates() {
    let sandbox = swept();
    sweep(&sandbox, &["--shard", "0/2"]).expect(0);
    assert!(sandbox.path("out/runs.csv").exists());
    // Fewer variants need no new run, but are another sweep.
    revise(&sandbox, &format!("vary: {{{COUNT}: [1]}}\nreplications: 2"));
    sandbox.write("out/summary.tex", "edited");
    sweep(&sandbox, &["--shard", "0/2"]).expect(0);
    assert!(!sandbox.path("out/runs.csv").exists() && !sandbox.path("out/report.html").exists());
    assert_eq!(sandbox.read("out/summary.tex"), "edited");
}
