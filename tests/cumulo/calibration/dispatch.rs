//! The manager that hands tasks over one at a time.

use std::path::Path;

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::RunOptions;
use cumulo::model::units::Duration;
use cumulo::policies::Registry;
use cumulo::sim::record::Entry;
use cumulo_sim::audit::Audit;

use crate::support::{Sandbox, assert_refused, assert_says, check_cases, run};

const BAG: &str = "
platform: {datacenters: [{name: dc, vms: [{name: vm, cores: 4}]}]}
workflows: [{name: w, dispatch: 1/s, tasks: [{name: a, runtime: 9 s}, {name: b, runtime: 9 s}, {name: c, runtime: 9 s}]}]";

#[test]
fn worked_cases() {
    check_cases("tests/cumulo/calibration/cases");
}

#[test]
fn every_scheduler_waits_for_the_manager() {
    for scheduler in ["fifo", "random", "round-robin", "heft", "cpop", "refine"] {
        assert_eq!(
            run(BAG, &["--set", &format!("policies.scheduler={scheduler}")]).metric("makespan_s"),
            12.0
        );
    }
    assert_eq!(run(BAG, &["--set", "workflows.w.dispatch=unlimited"]).metric("makespan_s"), 9.0);
    assert_refused(&BAG.replace("1/s", "0/s"), &["above 0", "scenario.yaml:3"]);
}

#[test]
fn explain_gives_the_queue_and_the_service_and_tries_a_faster_manager() {
    let sandbox = Sandbox::new();
    sandbox.write("bag.yaml", BAG);
    let explained = sandbox.call(&["explain", "bag.yaml", "--json"]).expect(0).json();
    assert_eq!([&explained["split"]["dispatch_s"], &explained["split"]["compute_s"]], [3.0, 9.0]);
    assert_says(&sandbox.call(&["explain", "bag.yaml"]).stdout, "twice the dispatch rate: 12.5% sooner");
}

#[test]
fn the_manager_is_named_when_a_plan_is_not_kept() {
    let slow = BAG.replace("1/s", "0.1/s");
    let late = run(&slow, &["--set", "policies.scheduler={deadline: {deadline: 10 s}}"]);
    assert_says(&late.stderr, "a `dispatch` rate");
    let explained = Sandbox::new().write("bag.yaml", &slow).call(&["explain", "bag.yaml"]).expect(0);
    assert_says(&explained.stdout, "no faults, noise or dispatch");
}

#[test]
fn the_audit_catches_a_manager_that_is_too_fast_or_absent() {
    for (rate, words) in [("1.1/s", "too soon"), ("unlimited", "before it is dispatched")] {
        let document = Document::parse(Path::new("bag.yaml"), &BAG.replace("1/s", rate)).unwrap();
        let scenario = document.resolve(&Files::default()).unwrap().scenario;
        let mut record = Vec::<Entry>::new();
        let options = RunOptions { observers: vec![&mut record], ..RunOptions::default() };
        let outcome = cumulo::lab::run(&scenario, &Registry::standard(), options).unwrap();
        let mut submissions = scenario.workflows[0].submissions(&scenario.platform, 1).unwrap();
        submissions[0].dispatch_time = Duration::from_seconds(1.0);
        let mut audit = Audit::new(&scenario.platform, &submissions, false);
        for entry in &record {
            audit.read(entry);
        }
        assert_says(&audit.verdict(&outcome).unwrap_err().to_string(), words);
    }
}

#[test]
fn managers_finish_their_work_beside_tenants_crashes_and_an_autoscaler() {
    let scenario = "
platform:
  datacenters:
    - name: dc
      vms:
        - {name: fixed, count: 2, cores: 2, bandwidth: 50 MB/s}
        - {name: elastic, count: 4, boot: 5 s, price: $1/h, autoscale: {policy: on-demand}}
workflows:
  - {name: w, dispatch: 0.2/s, noise: 0.3, count: 3, arrivals: {every: 40 s}, generate: {shape: layered, tasks: 25}}
tenants: [{name: t, vms: fixed, arrivals: {poisson: 0.2/s}, duration: 200 s, queries: [{name: q, cpu: 1 s}]}]
faults: [{vm: fixed, mtbf: 300 s, repair: 20 s}, {vm: elastic, mtbf: 300 s, repair: 20 s}]";
    for scheduler in ["fifo", "heft"] {
        for seed in 1..=5 {
            let policy = format!("policies.scheduler={scheduler}");
            let run = run(scenario, &["--set", &policy, "--seed", &seed.to_string()]);
            assert_eq!(run.metric("tasks_completed"), 75.0);
            assert!(run.metric("task_retries") > 0.0);
        }
    }
}
