//! Plans, leases and the bill where there is other work or an autoscaler.

use crate::support::{check_cases, run};

#[test]
fn worked_cases() {
    check_cases("tests/cumulo/busy_cloud/cases");
}

#[test]
fn every_scheduler_gives_four_workflows_a_vm_each() {
    let planners = ["cpop", "peft", "dls", "min-min", "max-min", "sufferage", "refine"];
    let limited = ["{deadline: {deadline: 15 s}}", "{budget-heft: {budget: $1}}"];
    for scheduler in planners.into_iter().chain(limited).chain(["fifo", "dynamic", "round-robin", "random"]) {
        let choice = format!("policies.scheduler={scheduler}");
        let finished = run(include_str!("cases/four-workflows.yaml"), &["--set", &choice]);
        assert_eq!(finished.metric("makespan_s"), 10.0, "{scheduler}");
    }
}

#[test]
fn a_timetable_binds_every_scheduler() {
    for scheduler in ["fifo", "dynamic", "cpop", "min-min", "refine", "{deadline: {deadline: 49 h}}"] {
        let choice = format!("policies.scheduler={scheduler}");
        let finished = run(include_str!("cases/timetable-binds-a-plan.yaml"), &["--set", &choice]);
        assert_eq!(finished.metric("makespan_s"), 49.0 * 3600.0, "{scheduler}");
        assert_eq!(finished.metric("vm_hours"), 5.0, "{scheduler}");
    }
}

/// Past the tasks that a planner sees one by one, a backlog still fills every VM evenly.
#[test]
fn a_long_backlog_is_spread_evenly() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: v, count: 3}]}]}
workflows: [{name: w, count: 600, tasks: [{name: t, runtime: 10 s}]}]";
    let finished = run(scenario, &[]);
    assert_eq!(finished.metric("makespan_s"), 2000.0);
    assert_eq!(finished.metric("planned_makespan_s"), 2000.0);
}
