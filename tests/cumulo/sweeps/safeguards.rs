//! Neither lost work nor a lost file may pass for a result.

use crate::support::{Sandbox, assert_says, run};

const WORKFLOW: &str = "
platform: {datacenters: [{name: dc, vms: [{name: v, price: $3600/h}]}]}
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}]}]";

#[test]
fn results_never_replace_an_input() {
    let sandbox = Sandbox::new();
    sandbox.run(WORKFLOW, &["--out", "out"]).expect(0);
    let own = "policies.scheduler={plan: {file: out/plan.csv}}";
    let plan = sandbox.read("out/plan.csv");
    let compare = [
        "compare",
        "scenario.yaml",
        "--set",
        own,
        "--vary",
        "platform.datacenters.dc.vms.v.speed=1,2",
        "--out",
        "out",
    ];
    for refused in [sandbox.call(&compare), sandbox.run(WORKFLOW, &["--set", own, "--out", "out"])] {
        assert!(refused.expect(2).stderr.contains("is an input"));
    }
    assert_eq!(sandbox.read("out/plan.csv"), plan);
}

#[test]
fn two_axes_cannot_reach_one_value_by_name_and_by_position() {
    let by_name = "platform.datacenters.dc.vms.v.count=1,2";
    let by_position = "platform.datacenters.0.vms.0.count=1,2";
    let refused = Sandbox::new().write("s.yaml", WORKFLOW).call(&[
        "compare",
        "s.yaml",
        "--vary",
        by_name,
        "--vary",
        by_position,
    ]);
    assert!(refused.expect(2).stderr.contains("overwrites"));
}

#[test]
fn a_goal_is_not_met_by_rejecting_queries() {
    // Four queries come at once. One worker serves two in time and rejects the others.
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: v, price: $1/h, billing: {minimum: 1 h}}]}]}
tenants: [{name: t, arrivals: {at: [0 s, 0 s, 0 s, 0 s]}, queue_limit: 1, queries: [{name: q, cpu: 50 ms}]}]";
    let experiment = "
scenario: s.yaml
vary: {platform.datacenters.dc.vms.v.count: [1, 4]}
goal: {minimize: cost_usd, subject_to: {worst_tenant_p99_s: {max: 0.2}}}";
    let sandbox = Sandbox::new();
    sandbox
        .write("s.yaml", scenario)
        .write("e.yaml", experiment)
        .call(&["sweep", "e.yaml", "--out", "out"])
        .expect(0);
    assert_eq!(sandbox.table("out/goal.csv")[0]["platform.datacenters.dc.vms.v.count"], "4");
}

#[test]
fn a_run_that_passes_its_planners_limit_says_so() {
    for (scheduler, words) in [
        ("{deadline: {deadline: 10 s}}", "past the deadline"),
        ("{budget-heft: {budget: $10}}", "over the budget"),
    ] {
        let scheduler = format!("policies.scheduler={scheduler}");
        assert!(!run(WORKFLOW, &["--set", &scheduler]).stderr.contains(words));
        let slowed = run(WORKFLOW, &["--set", &scheduler, "--set", "faults=[{vm: v, at: 0 s, slowdown: 2}]"]);
        assert!(slowed.stderr.contains(words), "{}", slowed.stderr);
    }
}

#[test]
fn a_run_and_a_sweep_never_share_a_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", WORKFLOW).write("e.yaml", "scenario: s.yaml\nreplications: 2");
    let call = |command, file, out| sandbox.call(&[command, file, "--out", out]);
    call("sweep", "e.yaml", "swept").expect(0);
    sandbox.call(&["sweep", "e.yaml", "--out", "shard", "--shard", "0/2"]).expect(0);
    for out in ["swept", "shard"] {
        assert_says(&call("run", "s.yaml", out).expect(2).stderr, "holds the results of a sweep");
    }
    assert!(sandbox.path("swept/runs.csv").exists() && !sandbox.path("swept/result.json").exists());

    let wrote = call("run", "s.yaml", "one").expect(0).stderr;
    assert_says(
        &wrote,
        "wrote to one: bill.csv, leases.csv, placement.csv, plan.csv, report.html, result.json, tasks.csv",
    );
    assert_says(&call("sweep", "e.yaml", "one").expect(2).stderr, "holds the results of a single run");
    assert!(sandbox.path("one/tasks.csv").exists() && !sandbox.path("one/manifest.json").exists());
}
