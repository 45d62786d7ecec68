//! Closed forms of queueing theory, and the statistics.

use super::*;
use crate::support::Sandbox;

fn poisson(rate: f64, seconds: u32, cpu: &str, more: &str) -> String {
    let load = format!("arrivals: {{poisson: {rate}/s}}, duration: {seconds} s");
    format!("{{name: t, {load}, queries: [{{name: q, cpu: {cpu}}}], {more}}}")
}

const EXPONENTIAL: &str = "{exponential: 100 ms}";

#[test]
fn one_server_gives_the_mm1_latencies() {
    let finished = dispatched("least-loaded", "{name: vm}", &[&poisson(4.0, 6000, EXPONENTIAL, "")]);
    // Latency is exponential with mean 1 / (10 - 4) s.
    let expected = [("latency_mean_s", 1.0 / 6.0), ("latency_p50_s", 0.1155), ("latency_p99_s", 0.7675)];
    assert_near(&finished, 0.05, &expected);
    assert!(!warns(&finished, "growing"));
}

#[test]
fn one_queue_gives_erlang_c_and_random_splitting_gives_mm1() {
    let tenant = poisson(10.0, 4000, EXPONENTIAL, "");
    // With two servers at half load, a third of the queries wait, for 0.1 s on average.
    assert_near(
        &dispatched("least-loaded", "{name: vm, count: 2}", &[&tenant]),
        0.03,
        &[("latency_mean_s", 0.4 / 3.0)],
    );
    assert_near(&dispatched("random", "{name: vm, count: 2}", &[&tenant]), 0.04, &[("latency_mean_s", 0.2)]);
}

#[test]
fn a_queue_limit_of_zero_gives_erlang_b() {
    let finished = dispatched(
        "least-loaded",
        "{name: vm, count: 2}",
        &[&poisson(20.0, 1000, "100 ms", "queue_limit: 0")],
    );
    // B(2, 2) = 2 / (1 + 2 + 2).
    assert_near(&finished, 0.03, &[("queries_lost_share", 0.4), ("latency_max_s", 0.1)]);
}

#[test]
fn closed_clients_keep_littles_law_under_every_dispatcher() {
    let tenant =
        "{name: t, count: 2, arrivals: {clients: {count: 6, think: 10 ms}}, duration: 10 s, mix: tpc-c}";
    for dispatcher in DISPATCHERS {
        let finished =
            dispatched(dispatcher, "{name: vm, count: 3, slots: 2, disk_bandwidth: 100 MB/s}", &[tenant]);
        let clients = finished.metric("throughput_per_s") * (finished.metric("latency_mean_s") + 0.01);
        assert!((clients - 12.0).abs() < 0.2, "{dispatcher}: {clients}");
    }
}

#[test]
fn an_overloaded_run_ends_and_warns() {
    let finished = dispatched("least-loaded", "{name: vm}", &[&poisson(13.0, 200, EXPONENTIAL, "")]);
    assert!(warns(&finished, "still growing") && warns(&finished, "steady-state"));
    assert_eq!(finished.metric("queries_completed"), finished.metric("queries_submitted"));
}

#[test]
fn growth_is_overload_only_if_queries_hinder_each_other() {
    for (vm, is_overloaded) in [("{name: vm, cores: 1000}", false), ("{name: vm, slots: 1000}", true)] {
        let finished = dispatched("least-loaded", vm, &[&poisson(50.0, 10, "20 s", "")]);
        assert_eq!(warns(&finished, "still growing"), is_overloaded, "{vm}");
    }
}

#[test]
fn a_backlog_is_served_to_the_nanosecond() {
    let tenant = "{name: t, arrivals: {every: 2 ms}, duration: 2 s, queries: [{name: q, cpu: 3 ms}], \
                  sla: {latency: 500 ms, penalty: $0.5}}";
    // Query k waits k ms, so k = 497 is just in time.
    let expected = [
        ("wait_mean_s", 0.4995),
        ("latency_p50_s", 0.502),
        ("latency_p99_s", 0.992),
        ("sla_breaches", 502.0),
        ("penalty_usd", 251.0),
        ("throughput_per_s", 1000.0 / 3.0),
        ("tenants_meeting_sla", 0.0),
    ];
    assert_metrics(&dispatched("least-loaded", "{name: vm}", &[tenant]), &expected);
}

#[test]
fn an_sla_is_met_by_its_percentile_and_by_the_mean() {
    // The latencies are 1, 2, 3 and 4 s.
    for (sla, met, on_average) in
        [("3 s, percentile: 75", 1.0, 1.0), ("3 s", 0.0, 1.0), ("2 s, percentile: 50", 1.0, 0.0)]
    {
        let tenant = listed("t", "0 s, 0 s, 0 s, 0 s", "cpu: 1 s", &format!("sla: {{latency: {sla}}}"));
        let expected = [("tenants_meeting_sla", met), ("tenants_meeting_sla_on_average", on_average)];
        assert_metrics(&dispatched("least-loaded", "{name: vm}", &[&tenant]), &expected);
    }
}

#[test]
fn the_warm_up_is_left_out_and_each_query_keeps_the_sla_of_its_arrival() {
    let more =
        "warmup: 5 s, sla: {latency: 9 s}, changes: [{at: 10.5 s, sla: {latency: 0.5 s, penalty: $2}}]";
    let tenant = listed("t", "0 s, 0 s, 10 s, 14 s", "cpu: 1 s", more);
    let expected = [
        ("queries_submitted", 2.0),
        ("queries_in_warmup", 2.0),
        ("latency_mean_s", 1.0),
        // Only the one that ends at 11 s does so between the warm-up and the last arrival.
        ("throughput_per_s", 1.0 / 9.0),
        ("sla_breaches", 1.0),
        ("penalty_usd", 2.0),
    ];
    assert_metrics(&dispatched("least-loaded", "{name: vm}", &[&tenant]), &expected);
}

#[test]
fn a_warm_up_does_not_lower_throughput() {
    // None waits, so as many complete as arrive, however long each takes.
    let tenant = |name, gap, warmup| {
        format!(
            "{{name: {name}, arrivals: {{every: {gap}}}, duration: 200 s, warmup: {warmup}, queries: [{{name: q, cpu: 30.5 s}}]}}"
        )
    };
    let tenants = [tenant("a", "1 s", "100 s"), tenant("b", "0.5 s", "40 s")];
    let expected = [
        ("tenant.a.throughput_per_s", 1.0),
        ("tenant.b.throughput_per_s", 2.0),
        ("throughput_per_s", 3.0),
        ("throughput_fairness_index", 0.9),
    ];
    assert_metrics(
        &dispatched("least-loaded", "{name: vm, cores: 128}", &[&tenants[0], &tenants[1]]),
        &expected,
    );
}

#[test]
fn tenants_are_compared_and_share_the_bill() {
    let tenants = [listed("a", "0 s", "cpu: 2 s, io: 1 MB", ""), listed("b", "0 s", "cpu: 1 s", "")];
    let vms = "{name: vm, disk_bandwidth: 1 MB/s, price: $3600/h}";
    let sandbox = Sandbox::new();
    let finished = sandbox.run(&scenario(vms, &[&tenants[0], &tenants[1]], ""), &["--out", "out"]).expect(0);
    // a runs unhindered, and b at a quarter of its pace: (1 + 1/4)^2 / (2 (1 + 1/16)).
    let expected = [
        ("fairness_index", 25.0 / 34.0),
        ("worst_tenant_p99_s", 4.0),
        ("tenant.a.cost_share", 0.75),
        ("tenant.b.workers_usd", 1.0),
        ("tenant.a.split.disk_s", 1.0),
        ("tenant.a.split.compute_s", 2.0),
        ("tenant.b.split.waiting_s", 3.0),
        ("tenant.b.slowdown", 4.0),
    ];
    assert_metrics(&finished, &expected);
    let rows = sandbox.table("out/tenants.csv");
    assert_eq!((rows[1]["tenant"].as_str(), rows[1]["waiting_s"].parse()), ("b", Ok(3.0)));
}

#[test]
fn a_workflow_and_queries_share_cores_and_take_slots_by_age() {
    let workflow = "workflows: [{name: w, tasks: [{name: a, runtime: 10 s}, {name: b, runtime: 1 s, release: 3 s}]}]\n\
                    policies: {scheduler: fifo}";
    let tenant = listed("t", "2 s, 4 s", "cpu: 3 s", "");
    // On one slot: a, the first query until 13 s, b, and the second query until 17 s.
    assert_latencies(&run(&scenario("{name: vm}", &[&tenant], workflow), &[]), &[("t", 12.0)]);
    // On two: the first query at half speed until 8 s, b until 10 s, and the second until 16 s.
    assert_latencies(&run(&scenario("{name: vm, slots: 2}", &[&tenant], workflow), &[]), &[("t", 9.0)]);
}
