//! Data placement, from the scenario to the executed transfers.

mod bad_input;
mod data;
mod measured;
mod offline;
mod online;

use std::collections::BTreeMap;

use crate::support::{Finished, Sandbox};

/// A scenario of one workflow on sites `s0`, `s1` ... with these capacities and one VM each. Links carry
/// 1 GB/s, and egress costs $1/GB. Tasks run where their data is, and fetch their own copies.
fn scenario(capacities: &[&str], datasets: &str, tasks: &str) -> String {
    let site = |(site, storage)| {
        format!(
            "    - {{name: s{site}, storage: {storage}, egress_price: $1/GB, vms: [{{name: v{site}}}]}}\n"
        )
    };
    let sites: String = capacities.iter().enumerate().map(site).collect();
    format!(
        "platform:\n  datacenters:\n{sites}  wan: {{bandwidth: 1 GB/s}}\n\
         workflows:\n  - name: w\n    datasets: [{datasets}]\n    tasks: [{tasks}]\n\
         policies: {{scheduler: data-local, placement: bea, cache: none}}\n"
    )
}

/// A finished run, and the datacenter of each dataset that was in a store.
struct Placed {
    run: Finished,
    homes: BTreeMap<String, String>,
    sandbox: Sandbox,
}

impl Placed {
    fn homes<const N: usize>(&self, datasets: [&str; N]) -> [&str; N] {
        datasets.map(|dataset| self.homes[dataset].as_str())
    }
}

/// Runs a scenario with each of `settings` as a `--set`.
#[track_caller]
fn place(scenario: &str, settings: &[&str]) -> Placed {
    let sandbox = Sandbox::new();
    let arguments: Vec<&str> =
        settings.iter().flat_map(|setting| ["--set", setting]).chain(["--out", "out"]).collect();
    let run = sandbox.run(scenario, &arguments).expect(0);
    let rows = sandbox.table("out/placement.csv");
    let homes = rows.iter().map(|row| (row["dataset"].clone(), row["datacenter"].clone())).collect();
    Placed { run, homes, sandbox }
}
