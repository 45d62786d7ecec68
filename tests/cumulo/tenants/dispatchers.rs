//! The rule of each baseline.

use super::*;

#[test]
fn least_loaded_goes_by_the_share_of_slots_in_use() {
    // The first listed, the empty one, and then 1 of 4 slots beats 1 of 2.
    let vms = "{name: narrow, cores: 2}, {name: wide, cores: 4, speed: 2}";
    let tenants = ["a", "b", "c"].map(|name| listed(name, "0 s", "cpu: 2 s", ""));
    let finished = dispatched("least-loaded", vms, &tenants.each_ref().map(String::as_str));
    assert_latencies(&finished, &[("a", 2.0), ("b", 1.0), ("c", 1.0)]);
}

#[test]
fn a_query_that_does_not_fit_holds_up_no_other() {
    let large = listed("large", "0 s, 0 s", "cpu: 4 s, memory: 6 GB", "");
    let small = listed("small", "1 s", "cpu: 1 s, memory: 1 GB", "");
    for dispatcher in DISPATCHERS.into_iter().filter(|&name| name != "static") {
        let finished = dispatched(dispatcher, "{name: vm, cores: 2, memory: 8 GB}", &[&large, &small]);
        assert_latencies(&finished, &[("large", 6.0), ("small", 1.0)]);
    }
}

#[test]
fn queries_keep_to_their_tenants_vms_and_to_workers_that_are_large_enough() {
    let vms = "{name: small, count: 2, memory: 1 GB}, {name: big, memory: 8 GB}, {name: own, speed: 2}";
    let large = listed("large", "0 s, 0 s, 0 s", "cpu: 1 s, memory: 2 GB", "vms: [small, big]");
    let apart = listed("apart", "0 s, 0 s, 0 s", "cpu: 1 s", "vms: own");
    for dispatcher in DISPATCHERS {
        assert_latencies(&dispatched(dispatcher, vms, &[&large, &apart]), &[("large", 2.0), ("apart", 1.0)]);
    }
}

#[test]
fn a_worker_in_two_pools_takes_the_older_query() {
    let tenants = [
        listed("busy", "0 s, 0 s", "cpu: 5 s", ""),
        listed("late", "2 s", "cpu: 1 s", "vms: vm-0"),
        listed("early", "1 s, 1 s", "cpu: 1 s", ""),
    ];
    let finished =
        dispatched("least-loaded", "{name: vm, count: 2}", &tenants.each_ref().map(String::as_str));
    assert_latencies(&finished, &[("early", 5.0), ("late", 5.0)]);
}

#[test]
fn static_deals_workers_in_turn_and_lends_none() {
    let tenants =
        [listed("a", "0 s, 0 s, 0 s, 0 s", "cpu: 1 s", ""), listed("b", "5 s, 5 s, 5 s", "cpu: 1 s", "")];
    let finished = dispatched("static", "{name: vm, count: 3}", &[&tenants[0], &tenants[1]]);
    assert_latencies(&finished, &[("a", 1.5), ("b", 2.0)]);
}

#[test]
fn workers_limits_each_tenant_to_its_hand() {
    let tenant = listed("t", "0 s, 0 s", "cpu: 1 s", "count: 3, workers: 1");
    let finished = dispatched("least-loaded", "{name: vm, count: 2}", &[&tenant]);
    assert_latencies(&finished, &[("t-0", 2.0), ("t-1", 1.5), ("t-2", 3.0)]);
}

#[test]
fn round_robin_queues_behind_a_long_query_and_power_of_two_does_not() {
    let tenants = [listed("long", "0 s", "cpu: 10 s", ""), listed("short", "1 s, 3 s", "cpu: 1 s", "")];
    for (dispatcher, latency) in [("round-robin", 4.5), ("power-of-two", 1.0)] {
        let finished = dispatched(dispatcher, "{name: vm, count: 2}", &[&tenants[0], &tenants[1]]);
        assert_latencies(&finished, &[("short", latency)]);
    }
}

fn saturating(name: &str, demand: &str, weight: u32) -> String {
    let load = "arrivals: {clients: {count: 20}}, duration: 100 s";
    format!("{{name: {name}, weight: {weight}, {load}, warmup: 20 s, queries: [{{name: q, {demand}}}]}}")
}

#[test]
fn fair_equalises_dominant_shares() {
    // One of a's queries takes 1/4 of the memory, and one of b's 1/12 of the slots: 3 and 9 are 3/4 each.
    let tenants = [saturating("a", "cpu: 100 ms, memory: 4 GB", 1), saturating("b", "cpu: 100 ms", 1)];
    let finished = dispatched("fair", "{name: vm, cores: 12, memory: 16 GB}", &[&tenants[0], &tenants[1]]);
    assert_near(&finished, 0.02, &[("tenant.a.throughput_per_s", 30.0), ("tenant.b.throughput_per_s", 90.0)]);
}

#[test]
fn fair_follows_the_weights_even_on_one_slot() {
    for cores in [1, 4] {
        let tenants = [saturating("a", "cpu: 50 ms", 3), saturating("b", "cpu: 50 ms", 1)];
        let finished =
            dispatched("fair", &format!("{{name: vm, cores: {cores}}}"), &[&tenants[0], &tenants[1]]);
        assert_near(&finished, 0.03, &[("tenant.a.cost_share", 0.75), ("throughput_fairness_index", 1.0)]);
    }
}
