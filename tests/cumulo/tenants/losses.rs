//! Queue limits, timeouts, crashes, and workers that come and go.

use super::*;
use crate::support::Sandbox;

#[test]
fn the_queue_limit_counts_only_what_cannot_start() {
    // At 0 s two start, one waits and two are rejected. At 1 s two slots come free as two more arrive.
    let tenant = listed("t", "0 s, 0 s, 0 s, 0 s, 0 s, 1 s, 1 s", "cpu: 1 s", "queue_limit: 1");
    for dispatcher in ["least-loaded", "mtdrsm", "fair"] {
        let finished = dispatched(dispatcher, "{name: vm, cores: 2}", &[&tenant]);
        assert_metrics(&finished, &[("queries_rejected", 2.0), ("sla_breaches", 2.0), ("makespan_s", 3.0)]);
        assert!(warns(&finished, "did not complete"));
    }
}

#[test]
fn a_timeout_aborts_waiting_and_running_queries_but_not_one_that_ends_with_it() {
    // The second completes at 4 s, as its time is up. The third has not started, and the fourth has.
    let tenant =
        listed("t", "0 s, 0 s, 0 s, 1 s, 5 s", "cpu: 2 s", "timeout: 4 s, sla: {latency: 9 s, penalty: $1}");
    for dispatcher in DISPATCHERS {
        let expected = [
            ("queries_aborted", 2.0),
            ("penalty_usd", 2.0),
            ("latency_mean_s", 8.0 / 3.0),
            ("makespan_s", 7.0),
        ];
        assert_metrics(&dispatched(dispatcher, "{name: vm}", &[&tenant]), &expected);
    }
}

#[test]
fn a_query_on_a_dead_worker_is_retried_in_its_place_or_fails() {
    let crash = "faults: [{vm: vm, at: 3 s, for: 2 s}]";
    let tenants = |retries| [listed("a", "0 s", "cpu: 4 s", retries), listed("b", "1 s", "cpu: 1 s", "")];
    let [a, b] = tenants("");
    let expected = [
        ("tenant.a.split.repeated_s", 3.0),
        ("tenant.a.split.waiting_s", 2.0),
        ("tenant.a.latency_mean_s", 9.0),
        ("tenant.b.latency_mean_s", 9.0),
        ("queries_retried", 1.0),
        ("queries_wasted_s", 3.0),
    ];
    assert_metrics(&run(&scenario("{name: vm}", &[&a, &b], crash), &[]), &expected);
    let [a, b] = tenants("retries: 0");
    let expected = [("queries_failed", 1.0), ("sla_breaches", 1.0), ("tenant.b.latency_mean_s", 5.0)];
    assert_metrics(&run(&scenario("{name: vm}", &[&a, &b], crash), &[]), &expected);
}

#[test]
fn a_dead_workers_queue_moves_to_the_others() {
    let tenant = listed("t", "0 s, 0 s, 0 s, 0 s", "cpu: 2 s", "");
    for dispatcher in DISPATCHERS {
        let rest = format!("faults: [{{vm: vm-0, at: 1 s}}]\npolicies: {{dispatcher: {dispatcher}}}");
        let finished = run(&scenario("{name: vm, count: 2}", &[&tenant], &rest), &[]);
        assert_metrics(&finished, &[("queries_completed", 4.0), ("makespan_s", 8.0)]);
    }
}

#[test]
fn queries_without_a_worker_left_are_named() {
    let text = scenario(
        "{name: vm}",
        &[&listed("t", "0 s, 2 s, 5 s", "cpu: 1 s", "")],
        "faults: [{vm: vm, at: 2.5 s}]",
    );
    let finished = Sandbox::new().run(&text, &[]).expect(3);
    assert_metrics(
        &finished,
        &[("queries_submitted", 3.0), ("queries_unfinished", 2.0), ("sla_breaches", 2.0)],
    );
    assert!((finished.stdout + &finished.stderr).contains("no worker is left"));
}

#[test]
fn booting_workers_count_as_capacity_on_its_way() {
    let vms = "{name: vm, count: 30, boot: 90 s, autoscale: {policy: {queue-length: {every: 10 s}}}}";
    let finished = dispatched("least-loaded", vms, &[&listed("t", "0 s, 0 s, 0 s", "cpu: 30 s", "")]);
    assert_metrics(
        &finished,
        &[("leases", 3.0), ("makespan_s", 120.0), ("split.boot_s", 90.0), ("split.waiting_s", 0.0)],
    );
}

#[test]
fn no_vm_is_leased_for_a_query_that_is_bound_to_another() {
    let tenant = listed("t", "1 s, 1 s, 1 s, 1 s", "cpu: 60 s", "");
    for policy in ["on-demand", "{queue-length: {every: 1 s}}"] {
        let vms = format!("{{name: vm, count: 4, price: $3600/h, autoscale: {{min: 1, policy: {policy}}}}}");
        for dispatcher in ["round-robin", "random", "power-of-two"] {
            assert_metrics(
                &dispatched(dispatcher, &vms, &[&tenant]),
                &[("leases", 1.0), ("compute_usd", 241.0)],
            );
        }
        assert_metrics(&dispatched("least-loaded", &vms, &[&tenant]), &[("leases", 4.0)]);
    }
}

#[test]
fn a_query_that_found_no_worker_gets_the_vm_that_was_leased_for_it() {
    let tenant = listed("t", "0 s, 10 s", "cpu: 100 s", "");
    for dispatcher in DISPATCHERS {
        let finished = dispatched(dispatcher, "{name: vm, count: 4, boot: 60 s, autoscale: {}}", &[&tenant]);
        assert_metrics(&finished, &[("leases", 2.0), ("latency_max_s", 160.0)]);
    }
}

#[test]
fn the_queue_of_a_dead_worker_is_demand_again() {
    let vms = "{name: fixed}, {name: spare, count: 4, boot: 1 s, autoscale: {}}";
    let rest = "faults: [{vm: fixed, at: 5 s}]\npolicies: {dispatcher: round-robin}";
    let finished = run(&scenario(vms, &[&listed("t", "0 s, 0 s, 0 s", "cpu: 10 s", "")], rest), &[]);
    assert_metrics(&finished, &[("makespan_s", 16.0)]);
}

#[test]
fn a_large_query_gets_a_worker_from_the_group_that_fits_it() {
    let vms = "{name: small, count: 9, memory: 4 GB, autoscale: {}}, {name: big, memory: 16 GB, boot: 1 s, autoscale: {}}";
    let tenants =
        [listed("large", "0 s", "cpu: 1 s, memory: 5 GB", ""), listed("tiny", "0 s, 0 s", "cpu: 1 s", "")];
    let finished = dispatched("least-loaded", vms, &[&tenants[0], &tenants[1]]);
    assert_latencies(&finished, &[("large", 2.0)]);
}

#[test]
fn every_query_is_accounted_for_while_all_goes_wrong_at_once() {
    let vms = "{name: vm, count: 4, slots: 3, memory: 4 GB, disk_bandwidth: 50 MB/s}, \
               {name: extra, count: 4, slots: 2, memory: 8 GB, boot: 0.2 s, autoscale: {policy: {on-demand: {idle: 0.1 s}}}, \
                spot: {lifetime: 1 s, notice: 20 ms, unavailable: 0.1 s}}";
    let tenants = [
        "{name: a, count: 2, arrivals: {every: 10 ms}, duration: 3 s, mix: tpc-c, queue_limit: 4, retries: 0, sla: {latency: 30 ms}}",
        "{name: b, arrivals: {bursts: {size: 20, every: 1 s}}, duration: 3 s, timeout: 0.4 s, vms: [vm-3, extra], \
          queries: [{name: q, cpu: 0.1 s, io: 1 MB, memory: {exponential: 0.7 GB}}]}",
    ];
    let dispatchers = DISPATCHERS.into_iter().chain(["{mtdrsm: {report_every: 50 ms}}"]);
    for (seed, dispatcher) in dispatchers.enumerate() {
        for level in ["separate-database", "hypervisor"] {
            let rest = format!(
                "seed: {seed}\nfaults: [{{vm: vm, mtbf: 0.5 s, repair: 0.2 s}}]\n\
                 policies: {{dispatcher: {dispatcher}, isolation: {level}}}"
            );
            let finished = run(&scenario(vms, &tenants, &rest), &[]);
            let sum = |names: &[&str]| names.iter().map(|name| finished.metric(name)).sum::<f64>();
            let ended = sum(&["queries_completed", "queries_rejected", "queries_aborted", "queries_failed"]);
            let parts = sum(&[
                "split.waiting_s",
                "split.boot_s",
                "split.disk_s",
                "split.compute_s",
                "split.repeated_s",
            ]);
            assert_metrics(&finished, &[("queries_submitted", 660.0), ("latency_mean_s", parts)]);
            assert!(
                ended == 660.0 && finished.metric("queries_wasted_s") > 0.0,
                "{dispatcher} under {level}"
            );
        }
    }
}
