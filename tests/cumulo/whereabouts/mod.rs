//! Replicas of datasets, and residency.

use crate::support::{Sandbox, check_cases};

#[test]
fn worked_cases() {
    check_cases("tests/cumulo/whereabouts/cases");
}

#[test]
fn every_placement_keeps_a_residency_and_what_inherits_it() {
    let scenario = "
platform:
  datacenters:
    - {name: ohio, vms: [{name: o, speed: 10}]}
    - {name: paris, vms: [{name: p}]}
    - {name: dublin, vms: [{name: d}]}
  wan: {bandwidth: 100 MB/s}
workflows:
  - name: w
    generate: {shape: sharing-online, tasks: 20}
    datasets: [{name: '*', only: initial, residency: [paris, dublin]}]";
    for placement in [
        "local",
        "random",
        "consistent-hash",
        "yuan",
        "bea",
        "bea-pso",
        "{anneal: {proposals: 50, replicas: 3}}",
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .run(scenario, &["--set", &format!("policies.placement={placement}"), "--out", "out"])
            .expect(0);
        for table in ["out/placement.csv", "out/tasks.csv"] {
            let rows = sandbox.table(table);
            assert!(
                rows.len() >= 20 && rows.iter().all(|row| row["datacenter"] != "ohio"),
                "{placement}: {table}"
            );
        }
    }
}
