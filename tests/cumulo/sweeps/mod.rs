//! `sweep`, `compare` and `report`.

mod answers;
mod bad_input;
mod findings;
mod folders;
mod goals;
mod policies;
mod safeguards;
mod store;
mod verdicts;

use std::collections::BTreeMap;

use crate::support::{Finished, Sandbox, assert_says};

const SPEED: &str = "platform.datacenters.dc.vms.vm.speed";
const COUNT: &str = "platform.datacenters.dc.vms.vm.count";
const CORES: &str = "platform.datacenters.dc.vms.vm.cores";

/// Four tasks of 10 s, on VMs that cost a dollar a second.
const FIXED: &str = "
platform: {datacenters: [{name: dc, vms: [{name: vm, price: $3600/h}]}]}
workflows:
  - name: w
    tasks: [{name: a, runtime: 10 s}, {name: b, runtime: 10 s}, {name: c, runtime: 10 s}, {name: d, runtime: 10 s}]
policies: {scheduler: fifo}
";

/// The same with run times that are drawn.
fn noisy() -> String {
    FIXED.replace("10 s", "{uniform: [5 s, 15 s]}")
}

/// A sandbox with `scenario.yaml`, and an `experiment.yaml` on it.
fn experiment(scenario: &str, rest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("scenario.yaml", scenario);
    revise(&sandbox, rest);
    sandbox
}

fn revise(sandbox: &Sandbox, rest: &str) {
    sandbox.write("experiment.yaml", format!("scenario: scenario.yaml\n{rest}"));
}

fn sweep(sandbox: &Sandbox, options: &[&str]) -> Finished {
    sweep_into(sandbox, "out", options)
}

fn sweep_into(sandbox: &Sandbox, out: &str, options: &[&str]) -> Finished {
    sandbox.call(&[&["sweep", "experiment.yaml", "--out", out, "--audit"], options].concat())
}

/// The printed lines that are not blank, with one space between words.
fn rows(printed: &str) -> Vec<String> {
    let row = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    printed.lines().filter(|line| !line.is_empty()).map(row).collect()
}

/// These columns of a CSV file, a row a line.
fn columns(sandbox: &Sandbox, file: &str, names: &[&str]) -> Vec<String> {
    let line = |row: &BTreeMap<String, String>| {
        names.iter().map(|&name| row[name].as_str()).collect::<Vec<_>>().join(" ")
    };
    sandbox.table(file).iter().map(line).collect()
}
