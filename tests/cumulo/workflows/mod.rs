//! The rules of the model, on workflows.

mod audit;
mod explain;

use crate::support::{Sandbox, assert_refused, check_cases, run};

#[test]
fn worked_cases() {
    check_cases("tests/cumulo/workflows/cases");
}

#[test]
fn a_stream_too_long_to_hold_cannot_be_recorded() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: v}]}]}
workflows: [{name: w, arrivals: {every: 1 h}, count: 30000, generate: {shape: chain, tasks: 1000}}]";
    assert_refused(scenario, &["all 30000000 tasks at once", "without --out or --audit"]);
}

#[test]
fn nanoseconds_add_up_exactly_after_a_year() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: vm}]}]}
workflows: [{name: w, start: 365 d, generate: {shape: chain, tasks: 100000, runtime: 10 ns, size: 0 B}}]
policies: {scheduler: fifo}";
    let run = run(scenario, &[]);
    assert_eq!((run.metric("workflow_time_mean_s"), run.metric("makespan_s")), (0.001, 31_536_000.001));
}

#[test]
fn planners_see_estimates_and_all_schedulers_meet_the_same_noise() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: vm}]}]}
workflows: [{name: w, noise: 0.5, overhead: 1 s, generate: {shape: layered, tasks: 400, runtime: 10 s, size: 0 B}}]";
    let planned = run(scenario, &[]);
    let dynamic = run(scenario, &["--set", "policies.scheduler=random"]);
    assert_eq!(planned.metric("planned_makespan_s"), 4400.0);
    assert_eq!(planned.metric("makespan_s"), dynamic.metric("makespan_s"));
    // The sum of 400 run times has a standard deviation of 100 s.
    let off = (planned.metric("makespan_s") - 4400.0).abs();
    assert!(off > 0.001 && off < 400.0, "{off}");
}

#[test]
fn tables_give_each_task_transfer_and_home() {
    let sandbox = Sandbox::new();
    sandbox.run(include_str!("cases/shared-input.yaml"), &["--out", "out"]).expect(0);
    let transfer =
        "dataset,from,to,bytes,start_s,finish_s,source,status\nf,e-0,w-0,300000000,4,14,w,completed\n";
    assert_eq!(sandbox.read("out/transfers.csv").replace('\r', ""), transfer);
    let tasks = sandbox.table("out/tasks.csv");
    let column = |name: &str| Vec::from_iter(tasks.iter().map(|row| row[name].as_str()));
    assert_eq!([column("vm"), column("start_s")], [["e-0", "w-0", "w-0"], ["0", "14", "20"]]);
    assert_eq!(sandbox.table("out/placement.csv")[0]["datacenter"], "east");
}
