//! What `run --out` writes.

use serde_json::Value;

use super::*;

/// The trace's complete events, each as "place category start-end", in seconds.
fn spans(sandbox: &Sandbox) -> Vec<String> {
    let trace: Value = serde_json::from_str(&sandbox.read("out/trace.json")).expect("a well-formed trace");
    let events = trace["traceEvents"].as_array().expect("a well-formed trace");
    let place = |pid: &Value| {
        let named = events.iter().find(|event| event["name"] == "process_name" && event["pid"] == *pid);
        named.expect("a well-formed trace")["args"]["name"].as_str().expect("a well-formed trace")
    };
    let mut lanes = std::collections::BTreeMap::new();
    let span = |event: &Value| {
        let [start, length] =
            ["ts", "dur"].map(|key| event[key].as_f64().expect("a well-formed trace") / 1e6);
        let free_from = lanes.insert(event["tid"].as_u64().expect("a well-formed trace"), start + length);
        assert!(free_from.is_none_or(|free| free <= start + 1e-9), "{event} overlaps the one before it");
        format!(
            "{} {} {start}-{}",
            place(&event["pid"]),
            event["cat"].as_str().expect("a well-formed trace"),
            start + length
        )
    };
    events.iter().filter(|event| event["ph"] == "X").map(span).collect()
}

#[test]
fn the_trace_and_the_report_show_work_transfers_faults_and_the_bill() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run(&scenario(), &["--out", "out"]).expect(0).stdout;
    assert_eq!(sandbox.read("out/result.json"), printed);
    let expected = [
        "e-0 leased 0-29",
        "e-0 down 12-15",
        "e-0 holding slots 0-10",
        "e-0 lost or stopped 10-12",
        "e-0 holding slots 15-25",
        "e-0 workflows 25-29",
        "e-0 incoming transfer 0-10",
        "e-0 incoming transfer 15-25",
        "w-0 leased 0-29",
        "w-0 booting 0-2",
        "w-0 workflows 2-8",
    ];
    assert_eq!(spans(&sandbox), expected);
    let page = sandbox.read("out/report.html");
    for words in [
        "100 MB from west store, at 15 s for 10 s",
        "west to east: 200",
        "$29.00",
        "$2.00",
        "Utilization",
        "Where the time went",
    ] {
        assert!(page.contains(words), "`{words}` is not in the report");
    }
    assert!(!page.contains("<img"));
    assert!(sandbox.table("out/tasks.csv").iter().any(|row| row["task"] == format!("'{HOSTILE}")));
}

#[test]
fn a_second_run_replaces_the_first_and_spares_the_users_files() {
    let sandbox = Sandbox::new();
    sandbox.run(&scenario(), &["--out", "out"]).expect(0);
    sandbox.write("out/notes.csv", "mine");
    let tenants = "platform: {datacenters: [{name: dc, vms: [{name: vm, slots: 3}]}]}
tenants: [{name: t, arrivals: {at: [0 s, 0 s, 1 s]}, queries: [{name: q, cpu: 1 s}]}]";
    sandbox.run(tenants, &["--out", "out"]).expect(0);
    assert_eq!(spans(&sandbox)[1..], ["vm-0 tenants 0-2.5", "vm-0 tenants 0-2.5", "vm-0 tenants 1-3"]);
    assert!(!sandbox.path("out/tasks.csv").exists());
    assert_eq!(sandbox.read("out/notes.csv"), "mine");

    let result = sandbox.read("out/result.json");
    sandbox.write("out/tasks.csv", "mine");
    assert!(sandbox.run(&scenario(), &["--out", "out"]).expect(2).stderr.contains("will not overwrite"));
    assert_eq!([sandbox.read("out/tasks.csv"), sandbox.read("out/result.json")], ["mine", &result]);
}

#[test]
fn a_large_run_is_drawn_in_shades_with_neighbours_on_one_row() {
    let sandbox = Sandbox::new();
    let scenario = "platform: {datacenters: [{name: dc, vms: [{name: vm, count: 480}]}]}
tenants: [{name: t, arrivals: {poisson: 300/s}, duration: 15 s, queries: [{name: q, cpu: {exponential: 1 s}}]}]
policies: {dispatcher: random}";
    sandbox.run(scenario, &["--out", "out"]).expect(0);
    let page = sandbox.read("out/report.html");
    assert!(page.contains(">vm-470 to 479<") && page.contains("a deeper shade"));
    assert!(page.len() < 500_000, "{} bytes", page.len());
}

const TWO_WORKLOADS: &str = "
platform:
  catalogue: types.csv
  datacenters:
    - {name: east, region: north-1, vms: [{name: vm, type: large}]}
    - {name: west}
  wan: {}
workflows:
  - name: w
    deliver_to: west
    datasets: [{name: result, size: 1 MB}]
    tasks: [{name: wide, runtime: 4 s, cores: 3, outputs: [result]}, {name: narrow, runtime: 2 s}]
tenants: [{name: t, arrivals: {at: [3 s]}, queries: [{name: q, cpu: 1 s}]}]";

fn with_types() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("types.csv", "machine_type,region,vcpu,memory_gib,usd_per_hour\nlarge,north-1,4,16,3600\n");
    sandbox
}

#[test]
fn a_page_opens_with_the_answer_and_lists_its_assumptions() {
    let sandbox = with_types();
    sandbox.run(TWO_WORKLOADS, &["--out", "out"]).expect(0);
    let page = sandbox.read("out/report.html");
    let order = [
        "This run completed 2 tasks in 4 s, for $4.00. It answered 1 of 1 queries, 99% of those within 1 s.",
        "Work by VM",
        "<h3>Workflows</h3>",
        "<h3>Tenants</h3>",
        "<h2>Assumptions</h2>",
        "large</td>",
        "north-1</td>",
        "16 GiB</td>",
        "$3600.00/h</td>",
        "left unlimited",
        "<h2>The bill</h2>",
    ];
    let places = order.map(|words| page.find(words).unwrap_or_else(|| panic!("no `{words}`")));
    assert!(places.is_sorted(), "{places:?}");
}

#[test]
fn a_bar_is_as_high_as_its_share_of_the_slots() {
    let sandbox = with_types();
    sandbox.run(TWO_WORKLOADS, &["--out", "out"]).expect(0);
    let page = sandbox.read("out/report.html");
    // Each leaves a pixel to its neighbour.
    let height = |name: &str| {
        let bar = page.split("<rect ").find(|bar| bar.contains(&format!("{name}: at 0 s"))).unwrap();
        bar.split("height=\"").nth(1).unwrap().split('"').next().unwrap().parse::<f64>().unwrap() + 1.0
    };
    assert_eq!([height("wide"), height("narrow"), height("leased") - 1.0], [54.0, 18.0, 72.0]);
}

#[test]
fn the_terminal_groups_the_summary_by_workload() {
    let printed = with_types().write("s.yaml", TWO_WORKLOADS).call(&["run", "s.yaml"]).expect(0).stdout;
    let starts: Vec<&str> = printed.lines().filter_map(|line| line.split_whitespace().next()).collect();
    assert!(
        starts.ends_with(&[
            "Workflows",
            "tasks",
            "Tenants",
            "queries",
            "latency",
            "Assumptions",
            "unlimited"
        ]),
        "{printed}"
    );
}

#[test]
fn data_that_leaves_priced_vms_for_free_gets_a_warning() {
    for (setting, warns) in [
        ("seed=1", true),
        ("platform.datacenters.east.egress_price=$0/GB", false),
        ("platform.datacenters.east.vms.vm.price=$0/h", false),
        ("workflows.w.deliver_to=east", false),
    ] {
        let stderr = with_types().run(TWO_WORKLOADS, &["--set", setting]).expect(0).stderr;
        assert_eq!(stderr.contains("data left `east` for free"), warns, "{setting}: {stderr}");
    }
}
