//! Each rule of MTDRSM. The classifier, turns and batches also have tests beside their code.

use super::*;

fn mtdrsm(vms: &str, tenants: &[String]) -> Finished {
    dispatched("mtdrsm", vms, &Vec::from_iter(tenants.iter().map(String::as_str)))
}

const PAIR: &str = "{name: vm, count: 2, slots: 2, disk_bandwidth: 100 MB/s}";

#[test]
fn unlike_queries_share_a_worker() {
    let tenants = [
        listed("crunch", "0 ms, 2 ms", "cpu: 1 s", ""),
        listed("scan", "1 ms, 3 ms", "cpu: 1 ms, io: 100 MB", ""),
    ];
    let expected = [("makespan_s", 1.004), ("mtdrsm.cpu_queries", 2.0), ("mtdrsm.io_queries", 2.0)];
    assert_metrics(&mtdrsm(PAIR, &tenants), &expected);
    assert!(dispatched("least-loaded", PAIR, &[&tenants[0], &tenants[1]]).metric("makespan_s") > 2.0);
}

#[test]
fn load_is_demand_over_capacity() {
    // The third query finds 4 s of work on one core, and 6 s on two.
    let vms = "{name: one, slots: 2}, {name: two, cores: 2}";
    let tenants = [
        listed("a", "0 s", "cpu: 4 s", ""),
        listed("b", "1 s", "cpu: 6 s", ""),
        listed("c", "2 s", "cpu: 1 s", ""),
    ];
    assert_latencies(&mtdrsm(vms, &tenants), &[("a", 4.0), ("b", 6.0), ("c", 1.0)]);
}

#[test]
fn a_heavy_query_takes_the_fastest_and_a_light_one_the_slowest_that_is_in_time() {
    let vms = "{name: middling, speed: 2}, {name: fast, speed: 4}, {name: slow}";
    for (sla, latency) in [("", 1.0), ("sla: {latency: 0.5 s}", 0.5), ("sla: {latency: 0.1 s}", 0.25)] {
        let tenants = [listed("heavy", "0 s", "cpu: 8 s", ""), listed("light", "10 s", "cpu: 1 s", sla)];
        assert_latencies(&mtdrsm(vms, &tenants), &[("heavy", 2.0), ("light", latency)]);
    }
}

#[test]
fn queries_of_one_turn_go_to_different_workers() {
    // Both prefer the fast worker, where neither adds to the load that the other looks at.
    let vms = "{name: slow, slots: 2, disk_bandwidth: 100 MB/s}, {name: fast, slots: 2, speed: 2, disk_bandwidth: 200 MB/s}";
    for (arrival, latency) in [("0 s", 1.0), ("1 ms", 0.5)] {
        let tenants = [listed("crunch", "0 s", "cpu: 4 s", ""), listed("scan", arrival, "io: 100 MB", "")];
        assert_latencies(&mtdrsm(vms, &tenants), &[("scan", latency)]);
    }
}

#[test]
fn a_query_joins_a_busy_worker_only_within_its_sla_unless_nothing_is() {
    // The scan's own resource is unloaded on both workers, and it takes 1.1 s on the slow one, but on the
    // fast one 0.5 s to read and then 0.1 s on a shared core.
    let vms = "{name: slow, slots: 2, disk_bandwidth: 100 MB/s}, {name: fast, slots: 2, speed: 2, disk_bandwidth: 200 MB/s}";
    for (sla, latency) in [("0.6 s", 0.6), ("0.59 s", 1.1)] {
        let scan = listed("scan", "1 s", "cpu: 0.1 s, io: 100 MB", &format!("sla: {{latency: {sla}}}"));
        let tenants = [listed("crunch", "0 s", "cpu: 9 s", ""), scan];
        assert_latencies(&mtdrsm(vms, &tenants), &[("scan", latency)]);
    }
    let hopeless = listed("t", "0 s, 0 s", "cpu: 1 s", "sla: {latency: 1 s}");
    assert_metrics(
        &mtdrsm("{name: vm, slots: 2}", &[hopeless]),
        &[("wait_mean_s", 0.0), ("latency_mean_s", 2.0)],
    );
}

#[test]
fn a_more_loaded_worker_is_taken_if_only_it_is_in_time() {
    // vm-0 has more memory free, but two queries on its core. vm-1's query only reads.
    for (sla, latency) in [("", 3.0), ("sla: {latency: 2 s}", 1.0)] {
        let tenants = [
            listed("crunch", "0 s, 0 s", "cpu: 50 s", "vms: vm-0"),
            listed("scan", "0 s", "io: 5 GB, memory: 1 MB", "vms: vm-1"),
            listed("join", "1 s", "cpu: 1 s, memory: 1 GB", sla),
        ];
        let finished = mtdrsm("{name: vm, count: 2, slots: 4, disk_bandwidth: 100 MB/s}", &tenants);
        assert_latencies(&finished, &[("join", latency)]);
    }
}

#[test]
fn a_stale_report_misleads_until_the_next_one() {
    // `a` leaves vm-0 at 10 s, and `c` still runs on vm-1. Believed: 10 s of load on vm-0, 4 s on vm-1.
    let tenants = [
        listed("a", "0 s", "cpu: 10 s", ""),
        listed("c", "9 s", "cpu: 4 s", ""),
        listed("d", "10.5 s", "cpu: 0.5 s", ""),
    ];
    let tenants = tenants.each_ref().map(String::as_str);
    for (every, latency) in [("0 s", 0.5), ("1 h", 1.0), ("10.5 s", 0.5), ("10.6 s", 1.0), ("2 s", 0.5)] {
        let finished = dispatched(&format!("{{mtdrsm: {{report_every: {every}}}}}"), PAIR, &tenants);
        assert_latencies(&finished, &[("a", 10.0), ("d", latency)]);
    }
}

#[test]
fn a_worker_also_reports_when_a_query_is_half_done() {
    // `a` leaves vm-0 at 10 s, and `b` is there from 11 s to 13 s. `c` is on vm-1 throughout.
    let others = [
        listed("a", "0 s", "cpu: 10 s", "vms: vm-0"),
        listed("b", "11 s", "io: 200 MB", "vms: vm-0"),
        listed("c", "11 s", "cpu: 4 s", "vms: vm-1"),
    ];
    for (arrival, latency) in [("11.9 s", 1.0), ("12 s", 0.5)] {
        let probe = listed("d", arrival, "cpu: 0.5 s", "");
        let tenants = [&others[0], &others[1], &others[2], &probe].map(String::as_str);
        assert_latencies(
            &dispatched("{mtdrsm: {report_every: 1 h}}", PAIR, &tenants),
            &[("b", 2.0), ("d", latency)],
        );
    }
}

#[test]
fn a_latecomer_waits_for_the_batch() {
    let tenants =
        [listed("crunch", &["0 s"; 9].join(", "), "cpu: 1 s", ""), listed("scan", "0.5 s", "io: 1 MB", "")];
    // The first batch is three of the nine.
    for (batching, latency) in [(true, 2.5), (false, 0.5)] {
        let finished = dispatched(
            &format!("{{mtdrsm: {{batching: {batching}}}}}"),
            "{name: vm}",
            &[&tenants[0], &tenants[1]],
        );
        assert_latencies(&finished, &[("scan", latency)]);
    }
}

#[test]
fn it_asks_for_a_worker_rather_than_miss_an_sla() {
    let vms = "{name: vm, count: 3, slots: 2, autoscale: {min: 1}}";
    for (sla, latency, leases) in [("1.5 s", 1.0, 2.0), ("2 s", 2.0, 1.0)] {
        let tenant = listed("t", "0 s, 0 s", "cpu: 1 s", &format!("sla: {{latency: {sla}}}"));
        assert_metrics(&mtdrsm(vms, &[tenant]), &[("latency_mean_s", latency), ("leases", leases)]);
    }
}

#[test]
fn it_asks_once_while_a_worker_boots_and_whatever_the_autoscaler_wants() {
    let vms = "{name: vm, count: 9, slots: 4, boot: 5 s, autoscale: {min: 1, policy: {target-utilization: {every: 1 h}}}}";
    let tenant = listed("t", "10 s, 10 s, 10 s, 20 s, 20 s", "cpu: 1 s", "sla: {latency: 1 s}");
    assert_metrics(&mtdrsm(vms, &[tenant]), &[("leases", 2.0), ("latency_mean_s", 11.0 / 5.0)]);
}
