//! A program outside the library's crates gets the whole command line with its own scheduler.

use std::path::Path;
use std::process::Command;

use crate::support::Sandbox;

const SCENARIO: &str = "
platform: {datacenters: [{name: dc, vms: [{name: vm}]}]}
workflows:
  - {name: long, tasks: [{name: a, runtime: 30 s}]}
  - {name: short, tasks: [{name: b, runtime: 10 s}]}";

#[test]
fn the_example_scheduler_runs_in_a_sweep_with_its_report() {
    // `cargo test` builds the examples beside the binary.
    let example = Path::new(env!("CARGO_BIN_EXE_cumulo")).with_file_name("examples").join("shortest_first");
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", SCENARIO).write(
        "e.yaml",
        "{scenario: s.yaml, vary: {policies.scheduler: [fifo, shortest-first]}, compare: {by: policies.scheduler}}",
    );
    let sweep = Command::new(example)
        .args(["sweep", "e.yaml", "--out", "out"])
        .current_dir(sandbox.path(""))
        .output();
    assert!(sweep.expect("the example is built: run the tests without `--test`").status.success());
    // The workflows end at 30 and 40 s, or at 10 and 40 s.
    let runs = sandbox.table("out/runs.csv");
    assert_eq!(Vec::from_iter(runs.iter().map(|row| row["workflow_time_mean_s"].as_str())), ["35", "25"]);
    assert!(sandbox.read("out/report.html").contains("shortest-first"));
}
