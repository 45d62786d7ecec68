use std::path::Path;
use std::sync::Arc;

use cumulo_model::Problem;
use cumulo_model::platform::{DatacenterId, GroupId};
use cumulo_model::scenario::Scenario;
use cumulo_model::units::{Bandwidth, Bytes, Duration, Millicores};
use cumulo_model::workflow::{DatasetId, Submission, TaskId};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::Document;
use crate::Files;
use crate::yaml::Override;

const BASE: &str = "\
platform:
  datacenters:
    - name: east
      vms: [{name: small, count: 2}]
    - {name: west, vms: [{name: fast}]}
    - name: archive
  links:
    - {between: [east, west], bandwidth: 100 MB/s, latency: 40 ms}
workflows:
  - name: w
    datasets:
      - {name: raw, size: 600 MB}
      - {name: clean, size: 50 MB}
    tasks:
      - {name: a, runtime: 4 s, inputs: [raw], outputs: [clean]}
      - {name: b, runtime: 3 s, inputs: [clean]}
";

/// The base scenario with overrides, in which a few capitals abbreviate the long paths.
fn resolve(changes: &[&str]) -> Result<Scenario, Problem> {
    let mut document = Document::parse(Path::new("base.yaml"), BASE)?;
    for change in changes {
        let change =
            change.replace("SMALL", "platform.datacenters.east.vms.small").replace("W.", "workflows.w.");
        document.set(&Override::parse(&change)?)?;
    }
    Ok(document.resolve(&Files::default())?.scenario)
}

fn submissions(changes: &[&str], seed: u64) -> Vec<Submission> {
    let scenario = resolve(changes).unwrap();
    scenario.workflows[0].submissions(&scenario.platform, seed).unwrap()
}

#[test]
fn what_is_left_out_takes_its_default() {
    let scenario = resolve(&["SMALL.cores=2.5", "SMALL.memory=Unlimited"]).unwrap();
    let small = &scenario.platform.groups()[GroupId(0)];
    assert_eq!((scenario.name.as_str(), scenario.seed), ("base", 1));
    assert_eq!((small.cores, small.slots, small.speed), (Millicores(2500), 3, 1.0));
    assert_eq!((small.memory, small.bandwidth), (Bytes::UNLIMITED, Bandwidth::UNLIMITED));

    for (autoscale, count) in [("SMALL.autoscale={}", 2), ("SMALL.autoscale.max=9", 9)] {
        let scenario = resolve(&[autoscale]).unwrap();
        let small = &scenario.platform.groups()[GroupId(0)];
        let autoscale = small.autoscale.as_ref().unwrap();
        assert_eq!((small.count, autoscale.min, autoscale.policy.name.as_str()), (count, 0, "on-demand"));
        assert_eq!(scenario.warnings.len(), usize::from(count != 2));
    }
}

#[test]
fn a_parameter_is_set_with_or_without_its_policys_name() {
    let changes = [
        "policies.placement=anneal",
        "policies.placement.proposals=1e3",
        "policies.placement.anneal.objective=cost",
    ];
    let chosen = resolve(&changes).unwrap().policies.placement;
    assert_eq!(chosen.name, "anneal");
    assert_eq!(
        serde_json::Value::from(chosen.parameters),
        serde_json::json!({"proposals": 1000, "objective": "cost"})
    );
}

#[test]
fn the_wan_joins_only_the_pairs_without_a_link() {
    let scenario = resolve(&["platform.wan.bandwidth=5 MB/s"]).unwrap();
    let links: Vec<_> =
        scenario.platform.links().iter().map(|link| (link.from.0, link.to.0, link.bandwidth.0)).collect();
    assert_eq!(links, [(0, 1, 1e8), (1, 0, 1e8), (0, 2, 5e6), (1, 2, 5e6), (2, 0, 5e6), (2, 1, 5e6)]);
}

#[test]
fn what_cannot_be_meant_is_refused_with_its_cause() {
    let cases: &[(&[&str], &str)] = &[
        (&["SMALL.speed=0"], "`speed` must be from"),
        (&["SMALL.slots=0"], "`slots` must be from 1"),
        (&["SMALL.bandwidth=0"], "bandwidth of 0"),
        (&["SMALL.count=4e9"], "count=4e9: this makes 4000000000 VMs, which is over the limit of 1000000"),
        (&["SMALL.autoscale.min=3"], "above the group's maximum of 2"),
        (&["SMALL.power={idle: 9 W, full: 5 W}"], "cannot draw less"),
        (&["SMALL.spot.lifetime=0"], "lifetime of 0"),
        (&["SMALL.type=n2"], "needs a catalogue"),
        (&["SMALL.name=fast"], "base.yaml:5:33: the VM group name `fast` is a duplicate"),
        (&["platform.datacenters.west.vms.0.name=small-1"], "already the name of a VM"),
        (&["platform.datacenters.archive.name=east"], "duplicate"),
        (&["platform.datacenters=[]"], "no datacenter"),
        (&["platform.links.0.between=[east, wset]"], "did you mean `west`?"),
        (&["platform.links.0.between=[east, east]"], "two different"),
        (&["platform.links.1.between=[west, east]"], "joined already"),
        (&["workflows=[]"], "no workload"),
        (&["W.name=' '"], "needs a name"),
        (&["W.tasks=[]"], "has no tasks"),
        (&["W.file=x.json"], "only one of"),
        (&["W.default_runtime=1 s"], "there is none"),
        (&["W.deliver_to=north"], "no datacenter named `north`"),
        (&["W.noise=-1"], "`noise` must be from 0"),
        (&["W.tasks.b.name=a"], "the task name `a` is a duplicate"),
        (&["W.tasks.b.runtime=null"], "base.yaml:16:9: the task `b` has no run time"),
        (&["W.tasks.b.runtimes.fast=1 s"], "both `runtime` and `runtimes`"),
        (&["W.tasks.b={name: b, runtimes: {fats: 1 s}}"], "did you mean `fast`?"),
        (&["W.tasks.b.cores=0"], "`cores` must be from 1"),
        (&["W.tasks.b.vm=small-2"], "has 2, numbered from 0"),
        (&["W.tasks.b.outputs=[clean]"], "both `a` and `b` write"),
        (&["W.tasks.a.after=[b]"], "a -> b -> a"),
        (
            &["W.datasets.raw.name=rav"],
            "base.yaml:15:42: there is no dataset named `raw`; did you mean `rav`?",
        ),
        (&["W.datasets.raw.size=null"], "has no size"),
        (&["W.datasets.clean.from=west"], "written by a task"),
        (&["W.datasets.raw={name: raw, size: 0, from: west, at: east, fixed: true}"], "cannot move"),
        (&["W.arrivals.poisson=1/s"], "never end"),
        (&["W.arrivals.poisson=0/s", "W.count=1"], "above 0"),
        (&["W.arrivals.every=0 s", "W.duration=1 s"], "over the limit"),
        (&["W.duration=1 h"], "no `arrivals`"),
        (&["W.count=2e6"], "over the limit of 1000000"),
        (&["workflows.0={name: w, count: 1000, generate: {shape: chain, tasks: 1e5}}"], "100000000 tasks"),
        (
            &[
                "workflows.0={name: w, arrivals: {every: 1 h}, count: 10001, generate: {shape: chain, tasks: 1e5}}",
            ],
            "over the limit of 1000000000",
        ),
        (&["W.count=2", "workflows.1={name: 'w#1', generate: {shape: chain, tasks: 1}}"], "another name"),
    ];
    for (changes, words) in cases {
        let said = resolve(changes).map(drop).expect_err(words).to_string();
        assert!(said.contains(words), "`{words}` is not in `{said}`");
    }
}

#[test]
fn arrivals_count_from_the_start_and_stop_before_the_duration() {
    let starts = |changes: &[&str]| -> Vec<f64> {
        submissions(changes, 1).iter().map(|each| each.start.seconds()).collect()
    };
    assert_eq!(starts(&["W.start=5 s", "W.arrivals.every=10 s", "W.duration=30 s"]), [5.0, 15.0, 25.0]);
    assert_eq!(starts(&["W.arrivals.every=10 s", "W.duration=30 s", "W.count=2"]), [0.0, 10.0]);
    assert_eq!(starts(&["W.start=1 s", "W.arrivals.at=[7 s, 0 s]"]), [1.0, 8.0]);
    assert_eq!(starts(&["W.count=3"]), [0.0; 3]);
    // Poisson with mean 10,000, and so a standard deviation of 100.
    assert!(starts(&["W.arrivals.poisson=10/s", "W.duration=1000 s"]).len().abs_diff(10_000) < 400);
}

#[test]
fn submissions_share_what_is_not_drawn() {
    let [first, second] = &submissions(&["W.count=2", "W.datasets.raw.size={exponential: 1 GB}"], 1)[..]
    else {
        panic!("two are asked for")
    };
    assert_eq!((first.name.as_str(), second.name.as_str()), ("w#0", "w#1"));
    assert!(Arc::ptr_eq(&first.workflow.dag, &second.workflow.dag));
    assert!(Arc::ptr_eq(&first.workflow.tasks, &second.workflow.tasks));
    assert_ne!(first.workflow.datasets[DatasetId(0)], second.workflow.datasets[DatasetId(0)]);
    assert_eq!(first.workflow.datasets[DatasetId(1)].size, Bytes(50_000_000));
}

#[test]
fn a_tasks_draw_depends_on_the_seed_and_its_name_alone() {
    let drawn = "W.tasks.b.runtime={exponential: 3 s}";
    let runtime = |changes: &[&str], seed| submissions(changes, seed)[0].workflow.tasks[TaskId(1)].runtime;
    let others = [drawn, "W.tasks.a.runtime={exponential: 3 s}", "W.tasks.b.memory={exponential: 1 GB}"];
    assert_eq!(runtime(&[drawn], 1), runtime(&others, 1));
    assert_ne!(runtime(&[drawn], 1), runtime(&[drawn], 2));

    let many = submissions(&[drawn, "W.count=2500"], 1);
    let total: Duration = many.iter().map(|each| each.workflow.tasks[TaskId(1)].runtime).sum();
    // The mean of 2,500 has a standard deviation of 0.06 s.
    assert!((total.seconds() / 2500.0 - 3.0).abs() < 0.24);
}

#[test]
fn a_task_that_comes_out_long_is_long_on_every_group() {
    let each = "W.tasks.b={name: b, runtimes: {small: {exponential: 4 s}, fast: {exponential: 1 s}}}";
    let task = submissions(&[each], 1)[0].workflow.tasks[TaskId(1)].clone();
    let [(GroupId(0), small), (GroupId(1), fast)] = task.runtimes.unwrap()[..] else {
        panic!("in the groups' order")
    };
    assert!(small.0.abs_diff(4 * fast.0) <= 3);
    assert_eq!(task.runtime, fast);
}

#[test]
fn later_dataset_rules_override_earlier_ones_and_each_must_match() {
    let generated = "workflows.0={name: w, generate: {shape: chain, tasks: 3}}";
    let rules = "W.datasets=[{name: '*', size: {exponential: 1 GB}, from: archive}, {name: '*', only: derived, size: 7 B, at: west}]";
    let workflow = submissions(&[generated, rules], 1).remove(0).workflow;
    assert!(workflow.datasets.len() >= 2);
    for (id, dataset) in workflow.datasets.entries() {
        match workflow.dag.writer(id) {
            Some(_) => {
                assert_eq!((dataset.size, dataset.at, dataset.from), (Bytes(7), Some(DatacenterId(1)), None))
            }
            None => assert_eq!((dataset.at, dataset.from), (None, Some(DatacenterId(2)))),
        }
    }
    let scenario = resolve(&[generated, "W.datasets.\"*.hdr\".fixed=true"]).unwrap();
    let unmatched = scenario.workflows[0].submissions(&scenario.platform, 1);
    assert_eq!(unmatched.unwrap_err().message, "no dataset matches `*.hdr`");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::with_cases(600) })]

    #[test]
    fn a_mangled_scenario_is_read_or_refused_with_a_place(
        edits in prop::collection::vec((0..BASE.len(), 0..12_usize, r#"[-\[\]{}:,&*"\n 0-9é]{0,3}|1e99|null|east|small"#), 1..4),
    ) {
        let mut text = BASE.to_owned();
        for (start, length, replacement) in edits {
            text.replace_range(text.floor_char_boundary(start)..text.floor_char_boundary(start + length), &replacement);
        }
        match Document::parse(Path::new("base.yaml"), &text).and_then(|document| document.resolve(&Files::default())) {
            Ok(resolved) => prop_assert!(resolved.scenario.workflows.iter().all(|spec| spec.submissions(&resolved.scenario.platform, 1).is_ok())),
            Err(problem) => prop_assert!(matches!(problem.origin, cumulo_model::Origin::File(_, Some(_))), "{problem}"),
        }
    }
}
