//! Datasets that are written during the run, and the `data-local` scheduler.

use super::{place, scenario};
use crate::support::Sandbox;

const ROOMY: &[&str] = &["100 GB", "100 GB", "100 GB"];

/// `u` is written in `s0`. Each of `readers` tasks reads it with `other`, which is in `s1`.
fn one_output(other: &str, readers: usize) -> String {
    let datasets = format!("{{name: u, size: 4 GB}}, {{name: other, at: s1, {other}}}");
    let reader = |number| format!(", {{name: r{number}, runtime: 1 s, inputs: [u, other]}}");
    let readers: String = (0..readers).map(reader).collect();
    scenario(ROOMY, &datasets, &format!("{{name: write, runtime: 1 s, vm: v0, outputs: [u]}}{readers}"))
}

#[test]
fn bea_relocates_an_output_only_when_that_saves_bytes() {
    for (other, readers, home, gigabytes) in [
        // A pull of 3 against the 4 that relocation costs.
        ("size: 3 GB", 1, "s0", 3.0),
        // A pull of 6.
        ("size: 3 GB", 2, "s1", 4.0),
        // A pull of 4 ties, and ties stay.
        ("size: 9 GB", 1, "s0", 4.0),
        ("size: 9 GB", 3, "s1", 4.0),
        // Fixed data pulls with the output's size, however small it is.
        ("size: 1 MB, fixed: true", 2, "s1", 4.0),
    ] {
        for policy in ["bea", "bea-pso", "anneal"] {
            let placed = place(&one_output(other, readers), &[&format!("policies.placement={policy}")]);
            let found = (placed.homes(["u"]), placed.run.metric("wan_bytes"));
            assert_eq!(found, ([home], gigabytes * 1e9), "{policy}, {other}, {readers}");
        }
    }
}

#[test]
fn yuan_follows_any_shared_input_and_readers_wait_for_the_upload() {
    let placed = place(&one_output("size: 1 GB", 1), &["policies.placement=yuan"]);
    assert_eq!(placed.homes(["u"]), ["s1"]);
    // Write for 1 s, upload 4 GB for 4 s, read for 1 s.
    assert_eq!(
        ["makespan_s", "wan_bytes", "egress_usd"].map(|name| placed.run.metric(name)),
        [6.0, 4e9, 4.0]
    );
}

#[test]
fn a_fixed_output_stays_where_it_was_written() {
    let text = one_output("size: 9 GB", 3).replace("size: 4 GB", "size: 4 GB, fixed: true");
    for policy in ["random", "consistent-hash", "yuan", "bea"] {
        let placed = place(&text, &[&format!("policies.placement={policy}")]);
        assert_eq!((placed.homes(["u"]), placed.run.metric("wan_bytes")), (["s0"], 27e9), "{policy}");
    }
}

#[test]
fn an_output_goes_to_the_freest_store_when_its_own_is_full() {
    let tasks = "{name: t, runtime: 1 s, vm: v0, outputs: [u]}";
    assert_eq!(
        place(&scenario(&["1 GB", "5 GB", "6 GB"], "{name: u, size: 4 GB}", tasks), &[]).homes(["u"]),
        ["s2"]
    );
}

#[test]
fn initial_data_leaves_half_of_each_store_exactly_when_tasks_write() {
    let datasets = "{name: a, size: 4 GB}, {name: b, size: 4 GB}, {name: u, size: 1 GB}";
    let moved = |capacity: &str, outputs: &str| {
        let task = format!("{{name: t, runtime: 1 s, inputs: [a, b], outputs: [{outputs}]}}");
        place(&scenario(&[capacity; 2], datasets, &task), &[]).run.metric("wan_bytes")
    };
    assert_eq!([moved("10 GB", ""), moved("10 GB", "u"), moved("16 GB", "u")], [0.0, 4e9, 0.0]);
    // Half of 7 GB holds neither, so more of the store is used.
    assert_eq!(moved("7 GB", "u"), 4e9);
}

#[test]
fn an_output_that_fits_nowhere_fails_the_run() {
    let datasets = "{name: a, size: 3 GB}, {name: b, size: 3 GB}, {name: u, size: 3 GB}";
    let text = scenario(&["5 GB", "5 GB"], datasets, "{name: t, runtime: 1 s, inputs: [a, b], outputs: [u]}");
    let failed = Sandbox::new().run(&text, &[]).expect(3);
    for word in ["`u` (3 GB)", "`s0` (2 GB)", "`s1` (2 GB)"] {
        assert!(failed.stderr.contains(word), "{}", failed.stderr);
    }
}

#[test]
fn data_local_waits_for_the_datacenter_with_most_of_the_input() {
    let datasets =
        "{name: big, size: 3 GB, at: s1}, {name: p, size: 1 GB, at: s0}, {name: q, size: 1 GB, at: s0}";
    let tasks = "{name: t, runtime: 10 s, inputs: [p, q, big]}, {name: u, runtime: 10 s, inputs: [big]}, \
                 {name: free, runtime: 1 s, inputs: [p]}";
    let placed = place(&scenario(ROOMY, datasets, tasks), &[]);
    let rows = placed.sandbox.table("out/tasks.csv");
    let ran: Vec<_> =
        rows.iter().map(|row| (row["vm"].as_str(), row["finish_s"].parse::<f64>().unwrap())).collect();
    assert_eq!(ran, [("v1-0", 12.0), ("v1-0", 22.0), ("v0-0", 1.0)]);
}

#[test]
fn data_local_considers_only_datacenters_that_can_run_the_task() {
    let datasets = "{name: big, size: 3 GB, at: s0}, {name: small, size: 1 GB, at: s2}";
    let task = "{name: t, runtimes: {v1: 1 s, v2: 1 s}, inputs: [big, small]}";
    assert_eq!(place(&scenario(ROOMY, datasets, task), &[]).run.metric("wan_bytes"), 3e9);
}

#[test]
fn data_local_runs_a_task_without_inputs_beside_the_freest_store() {
    let text =
        scenario(&["5 GB", "9 GB", "7 GB"], "{name: a, size: 3 GB, at: s1}", "{name: t, runtime: 1 s}");
    assert_eq!(place(&text, &[]).sandbox.table("out/tasks.csv")[0]["vm"], "v2-0");
}
