//! Who gets a slot: among jobs, and between workloads.

use crate::support::{Sandbox, run};

/// All blocks are on `data`, since `spare` is not leased at the start. A map takes 4 s, and a fetch 1 s.
const NEAR_AND_FAR: &str = "
platform:
  datacenters:
    - name: dc
      vms: [{name: data, bandwidth: 64 MB/s}, {name: spare, autoscale: {policy: {on-demand: {idle: 1 min}}}}]
mapreduce: {replication: 1, jobs: [{name: j, input: 128 MB}]}
";

#[test]
fn fair_lets_a_small_job_past_a_large_one() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: node, cores: 2}]}]}
mapreduce: {replication: 1, jobs: [{name: large, input: 768 MB}, {name: small, input: 64 MB}]}
";
    for (scheduler, small, medium) in [("fifo", 28.0, 24.0), ("fair", 4.0, 28.0), ("DELAY", 4.0, 28.0)] {
        let ended = run(scenario, &["--set", &format!("policies.job_scheduler={scheduler}")]);
        assert_eq!(ended.metric("mapreduce.small.job_time_mean_s"), small, "{scheduler}");
        assert_eq!(ended.metric("mapreduce.medium.job_time_mean_s"), medium, "{scheduler}");
    }
}

#[test]
fn delay_waits_for_a_local_slot_but_only_so_long() {
    for (scheduler, makespan, local) in
        [("fair", 5.0, 0.5), ("delay", 8.0, 1.0), ("{delay: {node_wait: 1 s, rack_wait: 0.5 s}}", 6.5, 0.5)]
    {
        let ended = run(NEAR_AND_FAR, &["--set", &format!("policies.job_scheduler={scheduler}")]);
        assert_eq!(ended.metric("makespan_s"), makespan, "{scheduler}");
        assert_eq!(ended.metric("mapreduce.node_local_share"), local, "{scheduler}");
    }
}

#[test]
fn a_job_that_has_declined_many_slots_takes_a_local_one_or_any_after_its_wait() {
    // `spare` is offered at 0, 1, 2 and 3 s, as four empty maps take it, which count as local. `data` is free at 4 s.
    let scenario = NEAR_AND_FAR
        .replace("{name: j, input: 128 MB}", "{name: j, input: 128 MB}, {name: empty, count: 4, every: 1 s}");
    for (wait, makespan, local) in [("5 s", 8.0, 1.0), ("3.5 s", 8.5, 5.0 / 6.0)] {
        let scheduler = format!("policies.job_scheduler={{delay: {{node_wait: {wait}, rack_wait: 0 s}}}}");
        let ended = run(&scenario, &["--set", &scheduler]);
        assert_eq!(ended.metric("makespan_s"), makespan, "{wait}");
        assert_eq!(ended.metric("mapreduce.node_local_share"), local, "{wait}");
    }
}

#[test]
fn a_map_prefers_its_blocks_rack_to_a_faster_vm_elsewhere() {
    // The file system is on rack-0 alone, which a task keeps busy. The other two VMs are leased at time 0.
    let scenario = "
platform:
  datacenters:
    - name: dc
      vms:
        - {name: far, speed: 2, autoscale: {policy: {schedule: {steps: [{at: 0 s, vms: 1}]}}}}
        - {name: rack, count: 2, autoscale: {min: 1, policy: {schedule: {steps: [{at: 0 s, vms: 2}]}}}}
workflows: [{name: w, tasks: [{name: t, runtime: 9 s, vm: rack-0}]}]
mapreduce: {replication: 1, jobs: [{name: j, submit: 1 s, input: 64 MB}]}
";
    let ended = run(scenario, &[]);
    assert_eq!(ended.metric("mapreduce.rack_local_share"), 1.0);
    assert_eq!(ended.metric("mapreduce.job_time_mean_s"), 4.0);
}

#[test]
fn a_freed_slot_goes_to_the_oldest_request_of_any_workload() {
    // The first job runs until 4 s, the query of 1 s until 7 s, and the job of 2 s until 11 s.
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: node}]}]}
tenants: [{name: t, arrivals: {at: [1 s, 3 s]}, queries: [{name: q, cpu: 3 s}]}]
mapreduce: {replication: 1, jobs: [{name: j, input: 64 MB, count: 2, every: 2 s}]}
";
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(scenario, &["--out", "out"]).expect(0).metric("makespan_s"), 14.0);
    let starts = sandbox.table("out/jobs.csv").into_iter().map(|job| job["start_s"].parse::<f64>().unwrap());
    assert_eq!(Vec::from_iter(starts), [0.0, 7.0]);
}

#[test]
fn a_failed_workers_share_of_the_makespan_is_explained_as_repeated_work() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", include_str!("cases/completed-map-runs-again.yaml"));
    let text = sandbox.call(&["explain", "s.yaml"]).expect(0).stdout;
    let line = |part| text.lines().find(|line| line.trim_start().starts_with(part)).unwrap_or_default();
    assert!(line("repeated work").contains("7.5 s") && line("compute").contains("6 s"), "{text}");
}
