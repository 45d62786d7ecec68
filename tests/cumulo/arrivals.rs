//! Every kind of `arrivals` under every workload.

use crate::support::{Finished, Sandbox, assert_refused, run};

const PLATFORM: &str = "
platform:
  datacenters: [{name: dc, vms: [{name: vm, count: 3}]}, {name: far, vms: [{name: rented}]}]
  wan: {bandwidth: 1 GB/s}
";

/// Four requests that take 1 s each, with the table and the column that have their arrivals.
fn workloads(arrivals: &str) -> [(String, &'static str, &'static str); 4] {
    let queries =
        ["a", "b", "c", "d"].map(|name| format!("{{name: {name}, private_time: 1 s, public_time: 9 h}}"));
    [
        (
            format!(
                "workflows: [{{name: w, arrivals: {arrivals}, count: 4, tasks: [{{name: t, runtime: 1 s}}]}}]"
            ),
            "tasks",
            "ready_s",
        ),
        (
            format!(
                "hybrid: {{private: {{datacenter: dc}}, public: {{datacenter: far}}, arrivals: {arrivals}, queries: [{}]}}",
                queries.join(", ")
            ),
            "partition",
            "arrival_s",
        ),
        (
            format!(
                "mapreduce: {{vms: vm, jobs: [{{name: j, arrivals: {arrivals}, count: 4, input: 16 MB}}]}}"
            ),
            "jobs",
            "submit_s",
        ),
        // Routing, serving and merging take five messages' time between them.
        (
            format!(
                "index: {{vms: vm-0, arrivals: {arrivals}, records: {{generate: {{count: 9}}}}, \
                 queries: {{generate: {{count: 4}}}}, costs: {{entry: 0, record: 0, message: 200 ms}}}}"
            ),
            "index_operations",
            "arrival_s",
        ),
    ]
}

fn times_under_each_workload(arrivals: &str) -> [Vec<f64>; 4] {
    workloads(arrivals).map(|(section, table, column)| {
        let sandbox = Sandbox::new();
        sandbox.write("log.csv", "time_s\n1714564800\n1714564840\n1714564804\n1714564818\n");
        sandbox.run(&format!("{PLATFORM}{section}"), &["--out", "out"]).expect(0);
        sandbox.table(&format!("out/{table}.csv")).iter().map(|row| row[column].parse().unwrap()).collect()
    })
}

#[test]
fn regular_arrivals_come_at_the_same_times_under_every_workload() {
    for (arrivals, expected) in [
        ("{every: 5 s}", [0.0, 5.0, 10.0, 15.0]),
        ("{every: {constant: 5 s}}", [0.0, 5.0, 10.0, 15.0]),
        ("{at: [1 s, 2 s, 7 s, 7 s]}", [1.0, 2.0, 7.0, 7.0]),
        ("{bursts: {size: 3, every: 1 min}}", [0.0, 0.0, 0.0, 60.0]),
        ("{replay: {file: log.csv, speedup: 2}}", [0.0, 2.0, 9.0, 20.0]),
        ("{clients: {count: 1, think: 2 s}}", [0.0, 3.0, 6.0, 9.0]),
        ("{clients: {count: 1}}", [0.0, 1.0, 2.0, 3.0]),
        ("{clients: {count: 9, think: 2 s}}", [0.0; 4]),
    ] {
        assert_eq!(times_under_each_workload(arrivals), [expected; 4].map(Vec::from), "{arrivals}");
    }
}

#[test]
fn a_rate_that_varies_is_followed_under_every_workload() {
    for (arrivals, from, to) in [
        ("{profile: {rates: [0/s, 1/s], step: 1 h}}", 3600.0, 3660.0),
        // The rate starts at 0 and rises with the square of the time: 0.001 come in 100 s, and 33 in 3,200 s.
        ("{daily: {mean: 1/s, peak: 2/s}}", 100.0, 4200.0),
        ("{poisson: 1/s}", 0.0, 60.0),
    ] {
        for times in times_under_each_workload(arrivals) {
            assert!(
                times.len() == 4 && times.iter().all(|&time| from < time && time < to),
                "{arrivals}: {times:?}"
            );
        }
    }
}

#[test]
fn arrivals_that_bring_nothing_are_refused_under_every_workload() {
    for (arrivals, words) in [
        ("{poisson: 0/s}", "above 0"),
        ("{clients: {count: 0}}", "from 1 to 1000000 clients"),
        ("{bursts: {size: 0, every: 1 s}}", "from 1 to 1000000"),
        ("{profile: {rates: [0/s, 1e9/s]}}", "2 billion draws"),
    ] {
        for (section, ..) in workloads(arrivals) {
            assert_refused(&format!("{PLATFORM}{section}"), &[words]);
        }
    }
}

fn closed_workflows(keys: &str, scheduler: &str) -> Finished {
    let scenario = format!(
        "platform: {{datacenters: [{{name: dc, storage_price: $730/GB/month, vms: [{{name: vm, cores: 2}}]}}]}}
workflows:
  - {{name: w, start: 100 s, {keys}, deliver_to: dc, datasets: [{{name: in, size: 3600 GB}}, {{name: out, size: 0}}],
     tasks: [{{name: t, runtime: 8 s, release: 2 s, inputs: [in], outputs: [out]}}]}}
policies: {{scheduler: {scheduler}}}"
    );
    run(&scenario, &[])
}

#[test]
fn closed_clients_submit_workflows_until_the_duration_and_leave_no_trace_of_others() {
    for scheduler in ["fifo", "heft", "{deadline: {deadline: 10 s}}"] {
        // Each submits at 100, 115 and 130 s. An input costs $1 a second: the first two are there from time 0.
        let finished =
            closed_workflows("arrivals: {clients: {count: 2, think: 5 s}}, duration: 45 s", scheduler);
        for (name, value) in [
            ("tasks_completed", 6.0),
            ("tasks_unfinished", 0.0),
            ("makespan_s", 140.0),
            ("workflow_time_mean_s", 10.0),
            ("storage_usd", 2.0 * (140.0 + 25.0 + 10.0)),
        ] {
            approx::assert_relative_eq!(finished.metric(name), value, max_relative = 1e-9);
        }
    }
}

#[test]
fn clients_that_would_never_stop_are_refused() {
    let workflows = "workflows: [{name: w, arrivals: {clients: {count: 1}}, duration: 1 s, tasks: [{name: t, runtime: 0}]}]";
    assert_refused(&format!("{PLATFORM}{workflows}"), &["give it a `count`"]);
    let jobs = "mapreduce: {jobs: [{name: j, arrivals: {clients: {count: 1}}, duration: 1 s}]}";
    assert_refused(&format!("{PLATFORM}{jobs}"), &["need a `count`"]);
}

#[test]
fn jobs_stop_before_their_duration_even_if_none_has_come() {
    for (keys, count) in [
        ("every: 10 s, submit: 5 s, duration: 30 s", 3.0),
        ("arrivals: {poisson: 1/year}, duration: 1 s", 0.0),
    ] {
        let jobs = format!("mapreduce: {{jobs: [{{name: j, {keys}, input: 1 MB}}]}}");
        assert_eq!(run(&format!("{PLATFORM}{jobs}"), &[]).metric("mapreduce.jobs_completed"), count);
    }
}
