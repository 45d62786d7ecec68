//! Plans, leases and the bill where there is other work or an autoscaler.

use crate::support::{Sandbox, check_cases, run};

#[test]
fn worked_cases() {
    check_cases("tests/cumulo/busy_cloud/cases");
}

#[test]
fn every_scheduler_gives_four_workflows_a_vm_each() {
    let planners = ["cpop", "peft", "dls", "min-min", "max-min", "sufferage", "refine"];
    let limited = ["{deadline: {deadline: 115 s}}", "{budget-heft: {budget: $1}}"];
    let four = include_str!("cases/four-workflows.yaml");
    let on_demand = four.replace("count: 4}]}]", "autoscale: {max: 4}}]}]");
    assert_ne!(four, on_demand);
    for scheduler in planners.into_iter().chain(limited).chain(["fifo", "dynamic", "round-robin", "random"]) {
        let choice = format!("policies.scheduler={scheduler}");
        let makespan = |scenario| run(scenario, &["--set", &choice]).metric("makespan_s");
        assert_eq!(makespan(four), 10.0, "{scheduler}");
        assert_eq!(makespan(&on_demand), 10.0, "{scheduler}, on demand");
        assert_eq!(
            makespan(include_str!("cases/fetches-do-not-pile-up.yaml")),
            140.0,
            "{scheduler}, with inputs"
        );
    }
}

#[test]
fn a_plan_that_cannot_be_rehearsed_still_has_its_budget() {
    let scenario = "
platform:
  datacenters:
    - name: dc
      vms: [{name: v, price: $3600/h, autoscale: {policy: {schedule: {steps: [{at: 0 s, vms: 1}, {at: 50 s, vms: 0}]}}}}]
workflows: [{name: w, tasks: [{name: a, runtime: 60 s}, {name: b, runtime: 10 s, after: [a]}]}]
policies: {scheduler: {budget-heft: {budget: $100}}}";
    let finished = Sandbox::new().run(scenario, &[]).expect(3);
    assert!(!(finished.stdout + &finished.stderr).contains("over the budget"));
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
