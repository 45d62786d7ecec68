//! Faults, recovery, spot VMs and autoscaling.

mod windows;

use approx::assert_relative_eq;

use crate::support::{Sandbox, assert_refused, check_cases, run};

#[test]
fn worked_cases() {
    check_cases("tests/cumulo/faults/cases");
}

#[test]
fn booting_vms_count_as_capacity_on_its_way() {
    let scenario = "
platform:
  datacenters: [{name: dc, vms: [{name: v, boot: 90 s, autoscale: {max: 100}}]}]
workflows: [{name: w, tasks: [{name: a, runtime: 30 s}, {name: b, runtime: 30 s}, {name: c, runtime: 30 s}]}]";
    for policy in ["{queue-length: {every: 10 s}}", "on-demand"] {
        for scheduler in ["policies.scheduler=heft", "policies.scheduler=fifo"] {
            let policy = format!("platform.datacenters.dc.vms.v.autoscale.policy={policy}");
            let run = run(scenario, &["--set", &policy, "--set", scheduler]);
            assert_eq!(
                (run.metric("leases"), run.metric("makespan_s")),
                (3.0, 120.0),
                "{policy} {scheduler}"
            );
        }
    }
}

/// A task of length T that restarts on exponential failures of mean M takes M (e^(T/M) - 1) on average.
#[test]
fn restarts_take_the_time_that_renewal_theory_gives() {
    const TASKS: usize = 5000;
    // Failures are memoryless, so tasks that arrive far apart are as good as separate runs.
    let scenario = format!(
        "
platform: {{datacenters: [{{name: dc, vms: [{{name: v}}]}}]}}
workflows: [{{name: w, arrivals: {{every: 300 s}}, count: {TASKS}, tasks: [{{name: a, runtime: 15 s}}]}}]
faults: [{{vm: v, mtbf: 10 s, repair: 0 s}}]
policies: {{scheduler: fifo}}"
    );
    let mean = run(&scenario, &[]).metric("workflow_time_mean_s");
    // One task's time has a standard deviation of 24 s, so this allows three standard errors.
    assert_relative_eq!(mean, 10.0 * (4.481_689 - 1.0), max_relative = 0.03);
}

#[test]
fn rival_schedulers_meet_the_same_faults() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: v, count: 4}]}]}
workflows:
  - {name: w, generate: {shape: layered, tasks: 30}}
  - {name: end, tasks: [{name: last, runtime: 0 s, release: 5 h}]}
faults: [{vm: v, mtbf: 10 min, repair: 10 s, until: 4 h}]";
    let crashes = ["heft", "fifo", "random"]
        .map(|name| run(scenario, &["--set", &format!("policies.scheduler={name}")]).metric("vm_crashes"));
    assert!(crashes[0] > 60.0 && crashes == [crashes[0]; 3], "{crashes:?}");
}

#[test]
fn a_freed_slot_goes_to_the_oldest_request_of_any_workload() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: v}]}]}
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}, {name: b, runtime: 10 s, release: 2 s}]}]
tenants: [{name: t, arrivals: {at: [1 s, 3 s]}, queries: [{name: q, cpu: 1 s}]}]";
    for scheduler in ["policies.scheduler=fifo", "policies.scheduler=heft"] {
        let sandbox = Sandbox::new();
        let run = sandbox.run(scenario, &["--set", scheduler, "--out", "out"]).expect(0);
        // The queries run from 10 and from 21 s, on either side of b.
        assert_eq!(sandbox.table("out/tasks.csv")[1]["start_s"], "11");
        assert_eq!(run.metric("latency_mean_s"), (10.0 + 19.0) / 2.0);
    }
}

#[test]
fn a_fault_that_makes_no_sense_is_refused() {
    let base = "
platform: {datacenters: [{name: x, vms: [{name: v}]}, {name: y}]}
workflows: [{name: w, tasks: [{name: a, runtime: 1 s}]}]
";
    for (fault, word) in [
        ("{vm: v-1, at: 1 s}", "`v-1`"),
        ("{vm: v}", "`at` or `mtbf`"),
        ("{at: 1 s}", "exactly one"),
        ("{vm: v, at: 1 s, repair: 1 s}", "write `for`"),
        ("{vm: v, mtbf: 0 s}", "at least 1 ms"),
        ("{link: [x, y], at: 1 s}", "no link"),
        ("{vm: v, at: 1 s, slowdown: 0.5}", "half speed"),
    ] {
        assert_refused(&format!("{base}faults: [{fault}]"), &[word, "scenario.yaml:4:"]);
    }
}
