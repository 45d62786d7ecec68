//! `refine`, `budget-heft` and `deadline`, on cases whose best plan is known.

use approx::assert_relative_eq;

use super::schedule;
use crate::support::{Finished, Sandbox, assert_refused, run};

/// Each of `count` tasks takes 10 s and reads 8 MB. One VM is beside the data, and four are behind a 1 MB/s link.
fn behind_a_thin_link(count: usize) -> String {
    let list = |entry: fn(usize) -> String| (0..count).map(entry).collect::<Vec<_>>().join(", ");
    let datasets = list(|number| format!("{{name: d{number}, size: 8 MB, at: near}}"));
    let tasks = list(|number| format!("{{name: t{number}, runtime: 10 s, inputs: [d{number}]}}"));
    format!(
        "
platform:
  datacenters: [{{name: near, vms: [{{name: n}}]}}, {{name: far, vms: [{{name: f, count: 4}}]}}]
  wan: {{bandwidth: 1 MB/s}}
workflows: [{{name: w, datasets: [{datasets}], tasks: [{tasks}]}}]
"
    )
}

/// Eight tasks of an hour. A cheap VM costs $1 for each, and a fast one $2 for each half hour.
const RENTAL: &str = "
platform:
  datacenters:
    - name: site
      vms:
        - {name: cheap, count: 4, price: $1/h, autoscale: {policy: on-demand}}
        - {name: fast, count: 4, speed: 2, price: $4/h, autoscale: {policy: on-demand}}
workflows: [{name: w, generate: {shape: layered, tasks: 8, width: 8, runtime: 1 h, size: 0}}]
";

fn under(scenario: &str, scheduler: &str) -> Finished {
    run(scenario, &["--set", &format!("policies.scheduler={scheduler}")])
}

#[track_caller]
fn assert_hours_and_dollars(finished: &Finished, hours: f64, dollars: f64) {
    assert_eq!(finished.metric("makespan_s"), hours * 3600.0);
    assert_relative_eq!(finished.metric("cost_usd"), dollars, max_relative = 1e-9);
}

#[test]
fn refine_sees_the_contention_that_heft_does_not() {
    // With k tasks far away, the run takes the longer of 10 (5 - k) and 8 k + 10 seconds.
    let scenario = behind_a_thin_link(5);
    let heft = under(&scenario, "heft");
    assert_eq!((heft.metric("planned_makespan_s"), heft.metric("makespan_s")), (18.0, 42.0));
    let refined = under(&scenario, "refine");
    assert_eq!((refined.metric("planned_makespan_s"), refined.metric("makespan_s")), (30.0, 30.0));
}

#[test]
fn refine_with_one_evaluation_is_heft() {
    assert_eq!(under(&behind_a_thin_link(5), "{refine: {evaluations: 1}}").metric("makespan_s"), 42.0);
    assert_refused(
        &format!("{RENTAL}policies: {{scheduler: {{refine: {{evaluations: 0}}}}}}"),
        &["`evaluations`"],
    );
}

#[test]
fn refine_sees_neither_the_noise_nor_the_faults_to_come() {
    let plan = |scenario: &str| {
        let sandbox = Sandbox::new();
        let (finished, _) = schedule(&sandbox, scenario, "{refine: {evaluations: 100}}");
        (sandbox.read("out/plan.csv"), finished.metric("planned_makespan_s"), finished.metric("makespan_s"))
    };
    let calm = behind_a_thin_link(9);
    let rough = calm.replace("name: w,", "name: w, noise: 0.5,") + "faults: [{vm: n-0, at: 5 s, for: 1 h}]";
    let calm = plan(&calm);
    let rough = plan(&rough);
    assert_eq!((calm.0, calm.1), (rough.0, rough.1));
    assert_ne!(calm.2, rough.2);
}

#[test]
fn a_larger_budget_buys_a_shorter_run() {
    // Within an hour the cheap VMs do only four tasks, and within an hour and a half no more.
    assert_hours_and_dollars(&under(RENTAL, "{budget-heft: {budget: $8}}"), 2.0, 8.0);
    assert_hours_and_dollars(&under(RENTAL, "{budget-heft: {budget: $11.99}}"), 2.0, 8.0);
    assert_hours_and_dollars(&under(RENTAL, "{budget-heft: {budget: $12}}"), 1.0, 12.0);
    assert_hours_and_dollars(&under(RENTAL, "{budget-heft: {budget: $100}}"), 1.0, 12.0);
}

#[test]
fn a_later_deadline_costs_less() {
    assert_hours_and_dollars(&under(RENTAL, "{deadline: {deadline: 1 h}}"), 1.0, 12.0);
    assert_hours_and_dollars(&under(RENTAL, "{deadline: {deadline: 5 h}}"), 2.0, 8.0);
}

#[test]
fn a_deadline_counts_from_the_workflows_start() {
    let late = RENTAL.replace("name: w,", "name: w, start: 3 h,");
    assert_hours_and_dollars(&under(&late, "{deadline: {deadline: 1 h}}"), 4.0, 12.0);
}

#[test]
fn billing_by_the_hour_changes_the_cheapest_fleet() {
    // A fast VM now costs $4 for one task or two, so two of them take two tasks each.
    let hourly = RENTAL.replace("autoscale:", "billing: {increment: 1 h}, autoscale:");
    assert_hours_and_dollars(&under(&hourly, "{deadline: {deadline: 1 h}}"), 1.0, 12.0);
}

#[test]
fn a_limit_out_of_reach_is_refused_with_the_best_that_was_found() {
    let with = |scheduler: &str| format!("{RENTAL}policies: {{scheduler: {scheduler}}}");
    assert_refused(&with("{budget-heft: {budget: $7}}"), &["the cheapest costs $8"]);
    assert_refused(&with("{deadline: {deadline: 59 min}}"), &["the shortest takes 3600 s"]);
    assert_refused(&with("budget-heft"), &["budget"]);
}

#[test]
fn a_fault_may_break_a_limit_but_the_work_is_finished() {
    let scenario = format!("{RENTAL}faults: [{{vm: cheap-0, at: 59 min}}]");
    assert!(under(&scenario, "{deadline: {deadline: 1 h}}").metric("makespan_s") > 3600.0);
    assert!(under(&scenario, "{budget-heft: {budget: $8}}").metric("cost_usd") > 8.0);
}
