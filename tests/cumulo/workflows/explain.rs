//! `cumulo explain` on runs worked by hand.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_says};

fn explain(scenario: &str) -> Value {
    Sandbox::new().write("s.yaml", scenario).call(&["explain", "s.yaml", "--json"]).expect(0).json()
}

const SCENARIO: &str = "
platform:
  datacenters:
    - {name: east, egress_price: $0.10/GB}
    - {name: west, vms: [{name: vm, boot: 30 s, disk_bandwidth: 500 MB/s, price: $3.60/h}]}
  links: [{between: [east, west], bandwidth: 25 MB/s}]
workflows:
  - name: w
    start: 5 s
    datasets: [{name: raw, size: 1 GB, at: east}]
    tasks:
      - {name: a, runtime: 8 s, inputs: [raw]}
      - {name: b, runtime: 20 s, release: 70 s}
policies: {scheduler: fifo}";

#[test]
fn the_makespan_is_split_along_the_chain_that_set_it() {
    // `a` fetches from 30 s, reads from 70 s and computes until 80 s. `b` is due at 75 s and waits for it.
    let all = explain(SCENARIO);
    let split = json!({"scheduled_s": 75.0, "waiting_s": 5.0, "compute_s": 20.0, "boot_s": 0.0, "disk_s": 0.0, "transfer_s": 0.0, "repeated_s": 0.0, "dispatch_s": 0.0});
    assert_eq!(all["split"], split);
    let alone = explain(&SCENARIO.replace("release: 70 s", "after: [a]"));
    let split = json!({"scheduled_s": 5.0, "boot_s": 25.0, "transfer_s": 40.0, "disk_s": 2.0, "compute_s": 28.0, "waiting_s": 0.0, "repeated_s": 0.0, "dispatch_s": 0.0});
    assert_eq!(alone["split"], split);
    assert_eq!(alone["busiest_link"], json!({"name": "east to west", "bytes": 1_000_000_000, "share": 0.4}));
    assert_eq!(alone["busiest_vm"], json!({"name": "vm-0", "share": 0.28}));
}

#[test]
fn what_would_help_comes_from_running_again() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", SCENARIO.replace("release: 70 s", "after: [a]"));
    let text = sandbox.call(&["explain", "s.yaml"]).expect(0).stdout;
    let advice: Vec<&str> = text.lines().filter(|line| line.contains("twice")).collect();
    let expected = [
        "- twice the east-west bandwidth: 20% sooner, $0.02 less",
        "- twice the VMs' speed: 14% sooner, $0.014 less",
        "- twice the disk bandwidth: 1% sooner, $0.001 less",
        "- twice as many VMs: no sooner, $0.10 more",
    ];
    assert_eq!(advice, expected);
}

#[test]
fn time_lost_to_a_crash_is_repeated_work() {
    // `a` ran from 0 to 5 s, and its output was lost at 7 s.
    let split = &explain(include_str!("../faults/cases/lineage.yaml"))["split"];
    assert_eq!((&split["repeated_s"], &split["compute_s"]), (&json!(7.0), &json!(15.0)));
}

#[test]
fn only_work_since_the_last_save_is_repeated() {
    let split = &explain(include_str!("../faults/cases/checkpoints.yaml"))["split"];
    assert_eq!((&split["repeated_s"], &split["compute_s"]), (&json!(3.0), &json!(38.0)));
}

#[test]
fn a_planned_task_that_fetches_again_is_explained_as_under_fifo() {
    for scheduler in ["heft", "fifo"] {
        let all = explain(&format!(
            "
platform: {{datacenters: [{{name: dc, vms: [{{name: v, bandwidth: 1 MB/s}}]}}]}}
workflows: [{{name: w, datasets: [{{name: raw, size: 1 MB}}], tasks: [{{name: a, runtime: 100 s, inputs: [raw]}}]}}]
faults: [{{vm: v, at: 90 s, for: 10 s}}]
policies: {{scheduler: {scheduler}}}"
        ));
        let part = |name: &str| all["split"][name].as_f64().unwrap();
        // A plan fetches before it takes the slot, so its first fetch stays a transfer.
        assert_eq!(
            [part("repeated_s") + part("transfer_s"), part("waiting_s"), part("compute_s")],
            [91.0, 10.0, 100.0]
        );
    }
}

#[test]
fn a_tenants_latency_is_split_likewise() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: vm, boot: 2 s, disk_bandwidth: 1 MB/s}]}]}
tenants: [{name: acme, arrivals: {at: [0 s, 0 s]}, queries: [{name: q, cpu: 3 s, io: 1 MB}]}]";
    let split = json!({"boot_s": 2.0, "waiting_s": 2.0, "disk_s": 1.0, "compute_s": 3.0, "repeated_s": 0.0});
    assert_eq!(
        explain(scenario)["tenants"],
        json!([{"tenant": "acme", "latency_mean_s": 8.0, "split": split}])
    );
}

#[test]
fn a_plan_that_was_far_off_is_shown_with_a_scheduler_that_foresees_contention() {
    // HEFT sends four of the tasks west, as if each had the link to itself for 5 s.
    let datasets = Vec::from_iter((0..5).map(|n| format!("{{name: d{n}, size: 50 MB, at: east}}")));
    let tasks = Vec::from_iter((0..5).map(|n| format!("{{name: t{n}, runtime: 6 s, inputs: [d{n}]}}")));
    let scenario = format!(
        "
platform:
  datacenters: [{{name: east, vms: [{{name: near}}]}}, {{name: west, vms: [{{name: far, count: 4}}]}}]
  wan: {{bandwidth: 10 MB/s}}
workflows: [{{name: w, datasets: [{}], tasks: [{}]}}]",
        datasets.join(", "),
        tasks.join(", ")
    );
    let text = Sandbox::new().write("s.yaml", &scenario).call(&["explain", "s.yaml"]).expect(0).stdout;
    assert_says(&text, "The scheduler planned for 11 s");
    assert_says(&text, "- the `refine` scheduler: 30.8% sooner, with another plan\n");
    assert_says(&text, "- twice the east-west bandwidth: 38.5% sooner\n");
}

/// With no queue, one VM serves one of four queries that come at once, and two serve two.
#[test]
fn what_would_help_counts_lost_queries() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: vm}]}]}
tenants: [{name: t, queue_limit: 0, arrivals: {at: [0 s, 0 s, 0 s, 0 s]}, queries: [{name: q, cpu: 1 s}]}]";
    let text = Sandbox::new().write("s.yaml", scenario).call(&["explain", "s.yaml"]).expect(0).stdout;
    assert_says(&text, "- twice as many VMs: the same latency, 50% of queries lost instead of 75%\n");
}

#[test]
fn a_run_that_completes_nothing_has_no_chain() {
    let scenario = format!("{SCENARIO}\nfaults: [{{vm: vm, at: 1 s}}]");
    let text = Sandbox::new().write("s.yaml", scenario).call(&["explain", "s.yaml"]).expect(3).stdout;
    assert_says(&text, "Nothing was completed after time 0");
    assert!(!text.contains("stretches"), "{text}");
}

#[test]
fn faster_vms_are_not_tried_on_hybrid_queries() {
    let sandbox = Sandbox::new();
    sandbox.call(&["init", "hybrid"]).expect(0);
    let text = sandbox.call(&["explain", "scenario.yaml"]).expect(0).stdout;
    assert!(text.contains("twice as many VMs") && !text.contains("speed"), "{text}");
}

#[test]
fn queries_are_explained_by_their_latency() {
    for (kind, lead, effect) in
        [("tenants", "tenants' queries", "lower latency"), ("index", "index queries", "lower index latency")]
    {
        let sandbox = Sandbox::new();
        sandbox.call(&["init", kind]).expect(0);
        let text = sandbox.call(&["explain", "scenario.yaml"]).expect(0).stdout;
        assert_says(&text, &format!("went ==\n\nThe latency of the {lead}"));
        let first = text.lines().find(|line| line.contains("twice")).unwrap();
        assert!(first.contains("speed") && first.contains(effect) && !text.contains("not yet due"), "{text}");
    }
}
