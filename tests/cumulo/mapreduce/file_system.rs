//! Where copies go, what is lost with them, and that no byte goes astray.

use std::collections::BTreeSet;

use crate::support::{Sandbox, run};

const RACKS: &str = "
platform:
  datacenters:
    - name: dc
      vms: [{name: a, count: 4, bandwidth: 1 Gbps}, {name: b, count: 4, bandwidth: 1 Gbps}, {name: c, count: 4, bandwidth: 1 Gbps}]
";

#[test]
fn the_second_copy_is_in_another_rack_and_the_third_beside_it() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("{RACKS}mapreduce: {{jobs: [{{name: j, output: 6400 MB}}]}}"), &["--out", "out"])
        .expect(0);
    let hops = sandbox.table("out/transfers.csv");
    let (first, second): (Vec<_>, Vec<_>) = hops.iter().partition(|hop| hop["from"] == "a-0");
    assert_eq!((first.len(), second.len()), (100, 100));
    for (first, second) in first.iter().zip(&second) {
        assert_eq!(first["to"], second["from"]);
        assert!(!first["to"].starts_with('a') && second["to"] != second["from"]);
        assert_eq!(second["to"][..1], second["from"][..1]);
    }
    assert_eq!(BTreeSet::from_iter(first.iter().map(|hop| &hop["to"])).len(), 8);
}

#[test]
fn losing_a_rack_fails_just_the_jobs_whose_only_copy_was_there() {
    let scenario = format!(
        "{RACKS}mapreduce: {{jobs: [{{name: j, submit: 2 s, count: 90, input: 64 MB}}]}}\nfaults: [{{vm: b, at: 1 s}}]"
    );
    let single = Sandbox::new().run(&scenario, &["--set", "mapreduce.replication=1"]).expect(3);
    let lost = single.metric("mapreduce.blocks_lost");
    // A third of 90, within three standard deviations.
    assert!((17.0..=43.0).contains(&lost), "{lost}");
    assert_eq!(single.metric("mapreduce.jobs_failed"), lost);
    assert_eq!(single.metric("mapreduce.jobs_completed"), 90.0 - lost);
    assert_eq!(run(&scenario, &["--set", "mapreduce.replication=2"]).metric("mapreduce.blocks_lost"), 0.0);
}

#[test]
fn bytes_add_up_exactly_through_skew_speculation_and_crashes() {
    let scenario = format!(
        "{RACKS}
mapreduce:
  replication: 6
  heartbeat_timeout: 2 s
  reduce_after: 0.3
  speculation: true
  noise: 0.5
  partitioner: {{zipf: {{skew: 0.7}}}}
  jobs: [{{name: j, count: 3, every: 100 s, input: 2000000003 B, shuffle: 3000000019 B, output: 700000001 B, reducers: 7}}]
faults: [{{vm: a, mtbf: 30 s, repair: 5 s}}]"
    );
    for seed in ["1", "2", "3"] {
        let ended = run(&scenario, &["--seed", seed]);
        let metric = |name| ended.metric(&format!("mapreduce.{name}"));
        assert!(metric("maps_repeated") > 0.0 && metric("backups") > 0.0);
        assert_eq!(["maps", "reduces"].map(metric), [96.0, 21.0]);
        assert_eq!(
            ["input_bytes", "shuffle_bytes", "output_bytes"].map(metric),
            [6000000009.0, 9000000057.0, 2100000003.0]
        );
    }
}

#[test]
fn shuffle_transfers_grow_with_vms_and_not_with_maps() {
    let sandbox = Sandbox::new();
    let scenario = format!("{RACKS}mapreduce: {{jobs: [{{name: j, input: 20 GB, shuffle: 4.5 GB}}]}}");
    assert_eq!(sandbox.run(&scenario, &["--out", "out"]).expect(0).metric("mapreduce.reduces"), 5.0);
    let transfers = sandbox.table("out/transfers.csv");
    assert_eq!(transfers.iter().filter(|row| row["dataset"].starts_with("shuffle")).count(), 11 * 5);
}
