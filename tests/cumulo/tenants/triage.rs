//! The rules of `triage`.

use super::*;
use crate::support::{assert_refused, check_cases};

#[test]
fn each_rule_gives_its_worked_case() {
    check_cases("tests/cumulo/tenants/triage_cases");
}

#[test]
fn without_slas_it_is_least_loaded_on_equal_workers() {
    let tenant = "{name: t, count: 5, arrivals: {poisson: 11/s}, duration: 60 s,
                   queries: [{name: a, cpu: {exponential: 50 ms}}, {name: b, cpu: {exponential: 150 ms}}]}";
    let [ours, twin] =
        ["triage", "least-loaded"].map(|name| dispatched(name, "{name: vm, count: 3, cores: 2}", &[tenant]));
    assert!(twin.metric("wait_mean_s") > 0.01);
    assert_metrics(
        &ours,
        &["latency_mean_s", "latency_p99_s", "latency_max_s"].map(|name| (name, twin.metric(name))),
    );
}

#[test]
fn a_query_goes_where_it_should_end_soonest() {
    let one = listed("one", "0 s", "cpu: 4 s", "");
    assert_latencies(&dispatched("triage", "{name: slow}, {name: fast, speed: 2}", &[&one]), &[("one", 2.0)]);
    // The first worker's disk is in use and the second's core, so each later query has one of them to itself.
    let tenants = [
        listed("scan", "0 s", "cpu: 0 s, io: 1 GB", ""),
        listed("crunch", "0 s", "cpu: 10 s", ""),
        listed("reader", "1 s", "cpu: 0 s, io: 100 MB", ""),
        listed("counter", "3 s", "cpu: 1 s", ""),
    ];
    let vms = "{name: vm, count: 2, slots: 2, disk_bandwidth: 100 MB/s}";
    let finished = dispatched("triage", vms, &tenants.each_ref().map(String::as_str));
    assert_latencies(&finished, &[("reader", 1.0), ("counter", 1.0), ("scan", 10.0), ("crunch", 10.0)]);
}

#[test]
fn another_workloads_task_counts_as_computing() {
    // Beside the task the query would take 2 s on the faster worker.
    let task = "workflows: [{name: w, tasks: [{name: a, runtime: 100 s, vm: fast}]}]\npolicies: {dispatcher: triage}";
    let tenant = listed("t", "1 s", "cpu: 1.25 s", "");
    let finished = run(&scenario("{name: fast, speed: 1.25, slots: 2}, {name: slow}", &[&tenant], task), &[]);
    assert_latencies(&finished, &[("t", 1.25)]);
}

fn steady(every: &str) -> String {
    let load = format!("arrivals: {{every: {every}}}, duration: 20 s, sla: {{latency: 10 s}}");
    format!("{{name: steady, {load}, queries: [{{name: q, cpu: 1 s}}]}}")
}

#[test]
fn late_queries_get_their_share_of_the_work() {
    // The first starts at 2 s, and three others then pay for the second.
    let hopeless = listed("hopeless", "0.5 s, 0.5 s", "cpu: 1 s", "sla: {latency: 0.5 s}");
    let finished = dispatched("{triage: {late_share: 0.25}}", "{name: vm}", &[&steady("1 s"), &hopeless]);
    assert_metrics(&finished, &[("tenant.hopeless.latency_max_s", 6.5), ("triage.deferred", 2.0)]);
    let none = scenario("{name: vm}", &[&hopeless], "policies: {dispatcher: {triage: {late_share: 0}}}");
    assert_refused(&none, &["`late_share` must be above 0"]);
}

#[test]
fn a_late_query_gets_a_last_chance_before_its_timeout() {
    // The second is owed from 6.5 s, and starts at 7 s.
    let hopeless = listed("hopeless", "0.5 s, 0.5 s", "cpu: 1 s", "sla: {latency: 0.5 s}, timeout: 8 s");
    let finished = dispatched("triage", "{name: vm}", &[&steady("1 s"), &hopeless]);
    assert_metrics(&finished, &[("tenant.hopeless.latency_max_s", 7.5), ("queries_aborted", 0.0)]);
}

#[test]
fn a_worker_is_emptied_for_an_owed_query_that_fits_nowhere() {
    // The two slots never come free together. It is owed from 1 s, so the slot that is free at 1.5 s is kept.
    let wide = listed("wide", "0.75 s", "cpu: 1 s, cores: 2", "sla: {latency: 1 s}");
    for (dispatcher, latency) in [("triage", 2.25), ("least-loaded", 20.75)] {
        let finished = dispatched(dispatcher, "{name: vm, cores: 2}", &[&steady("0.5 s"), &wide]);
        assert_latencies(&finished, &[("wide", latency)]);
    }
}

#[test]
fn long_queries_leave_memory_for_a_short_one() {
    // A second long query would leave three slots, but no room for the next short one.
    let web = listed("web", "0 s, 5 s", "cpu: 0.5 s, memory: 2 GB", "sla: {latency: 1 s}");
    let batch = listed("batch", "1 s, 1 s", "cpu: 100 s, memory: 4 GB", "sla: {latency: 1 h}");
    let finished = dispatched("triage", "{name: vm, cores: 5, memory: 9 GB}", &[&web, &batch]);
    assert_latencies(&finished, &[("web", 0.5), ("batch", 150.0)]);
}

#[test]
fn a_query_that_loses_its_worker_keeps_its_deadline() {
    let first = listed("first", "0 s", "cpu: 1 s", "sla: {latency: 10 s}");
    let second = listed("second", "0.2 s", "cpu: 1 s", "sla: {latency: 10 s}");
    let rest = "policies: {dispatcher: triage}\nfaults: [{vm: vm, at: 0.5 s, for: 1 s}]";
    let finished = run(&scenario("{name: vm}", &[&first, &second], rest), &[]);
    assert_latencies(&finished, &[("first", 2.5), ("second", 3.3)]);
}

#[test]
fn pools_that_share_a_worker_are_served_by_deadline() {
    let tenants = [
        listed("busy", "0 s, 0 s", "cpu: 2 s", "sla: {latency: 100 s}"),
        listed("loose", "0.5 s, 0.5 s", "cpu: 1 s", "sla: {latency: 50 s}"),
        listed("tight", "1 s", "cpu: 1 s", "sla: {latency: 3 s}, vms: vm-0"),
    ];
    let finished = dispatched("triage", "{name: vm, count: 2}", &tenants.each_ref().map(String::as_str));
    assert_latencies(&finished, &[("tight", 2.0), ("loose", 3.0)]);
}

#[test]
fn a_late_query_earns_credit_from_another_pool_on_its_worker() {
    // The start at 1 s passes it, so it is owed the worker at 2 s.
    let hopeless = listed("hopeless", "0.25 s", "cpu: 1 s", "sla: {latency: 0.5 s}, vms: vm-0");
    let finished = dispatched("triage", "{name: vm, count: 2}", &[&steady("0.5 s"), &hopeless]);
    assert_latencies(&finished, &[("hopeless", 2.75)]);
}

#[test]
fn a_late_query_earns_credit_from_younger_late_ones() {
    // The start at 1 s passes it, so the slot that is free at 1.5 s is kept.
    let all_late = steady("0.5 s").replace("latency: 10 s", "latency: 0.5 s");
    let wide = listed("wide", "0.75 s", "cpu: 1 s, cores: 2", "sla: {latency: 0.5 s}");
    assert_latencies(&dispatched("triage", "{name: vm, cores: 2}", &[&all_late, &wide]), &[("wide", 2.25)]);
}

#[test]
fn a_worker_that_is_being_emptied_is_closed_to_other_pools() {
    // It is owed from 1 s, so the slot that is free at 1.5 s is kept.
    let wide = listed("wide", "0.6 s", "cpu: 1 s, cores: 2", "sla: {latency: 1 s}, vms: vm-0");
    let finished = dispatched("triage", "{name: vm, count: 2, cores: 2}", &[&steady("0.25 s"), &wide]);
    assert_latencies(&finished, &[("wide", 2.4)]);
}

#[test]
fn a_pool_without_an_sla_stands_back_for_one_that_shares_its_worker() {
    let tenants = [
        listed("busy", "0 s, 0 s", "cpu: 2 s", "sla: {latency: 100 s}"),
        listed("bulk", "0.5 s", "cpu: 1 s", "vms: vm-0"),
        listed("tight", "1 s, 1 s", "cpu: 1 s", "sla: {latency: 3 s}"),
    ];
    let finished = dispatched("triage", "{name: vm, count: 2}", &tenants.each_ref().map(String::as_str));
    assert_latencies(&finished, &[("tight", 2.0), ("bulk", 3.5)]);
}
