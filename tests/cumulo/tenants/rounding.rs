//! Work that exactly fills an SLA or a timeout is in time, and work that does not is late.

use super::*;

/// VMs, arrivals, demand, isolation, and the microseconds that the slowest query takes in exact arithmetic.
const EXACT: [(&str, &str, &str, &str, u64); 8] = [
    // 3,000 queued queries of 2/3 ms, each of which rounds up.
    ("speed: 3", "{bursts: {size: 3000, every: 1 h}}", "cpu: 2 ms", "none", 2_000_000),
    ("speed: 3, slots: 3000", "{bursts: {size: 3000, every: 1 h}}", "cpu: 2 ms", "none", 2_000_000),
    ("disk_bandwidth: 3 MB/s", "{bursts: {size: 3000, every: 1 h}}", "io: 2 kB", "none", 2_000_000),
    (
        "disk_bandwidth: 3 MB/s, cores: 3000",
        "{bursts: {size: 3000, every: 1 h}}",
        "io: 2 kB",
        "none",
        2_000_000,
    ),
    // Fully loaded, so no idle time absorbs an error.
    ("speed: 3, cores: 2", "{bursts: {size: 6, every: 2 ms}}", "cpu: 2 ms", "none", 2000),
    ("speed: 3, slots: 9", "{bursts: {size: 3, every: 2 ms}}", "cpu: 2 ms", "none", 2000),
    ("speed: 3", "{clients: {count: 30}}", "cpu: 2 ms", "none", 20_000),
    // A seventh of a core.
    ("speed: 1", "{at: [0 s]}, count: 7", "cpu: 10 s", "{hypervisor: {speed_loss: 0}}", 70_000_000),
];

fn bounded((vm, arrivals, demand, isolation, _): (&str, &str, &str, &str, u64), bound: &str) -> Finished {
    let tenant = format!(
        "{{name: t, arrivals: {arrivals}, duration: 1 s, {bound}, queries: [{{name: q, {demand}}}]}}"
    );
    run(
        &scenario(
            &format!("{{name: vm, {vm}}}"),
            &[&tenant],
            &format!("policies: {{isolation: {isolation}}}"),
        ),
        &[],
    )
}

#[test]
fn rounding_breaches_no_sla_and_aborts_no_query() {
    for case in EXACT {
        let finished =
            bounded(case, &format!("sla: {{latency: {0} us, percentile: 100}}, timeout: {0} us", case.4));
        assert_eq!(finished.metric("sla_breaches"), 0.0, "{case:?}");
        assert_eq!(finished.metric("tenants_meeting_sla_on_average"), finished.metric("tenants"), "{case:?}");
    }
}

#[test]
fn ten_microseconds_are_not_rounding() {
    for case in EXACT {
        let bound = case.4 - 10;
        assert!(
            bounded(case, &format!("sla: {{latency: {bound} us}}")).metric("sla_breaches") > 0.0,
            "{case:?}"
        );
        assert!(bounded(case, &format!("timeout: {bound} us")).metric("queries_aborted") > 0.0, "{case:?}");
    }
}

#[test]
fn where_nothing_is_rounded_ten_nanoseconds_are_late() {
    let case = ("speed: 1", "{bursts: {size: 1000, every: 1 h}}", "cpu: 1 ms", "none", 0);
    assert_eq!(bounded(case, "sla: {latency: 999999990 ns}").metric("sla_breaches"), 1.0);
}

#[test]
fn rounding_fills_no_queue() {
    // The third of each burst ends just as the next burst comes.
    let case = ("speed: 3", "{bursts: {size: 3, every: 2 ms}}", "cpu: 2 ms", "none", 0);
    assert_metrics(&bounded(case, "queue_limit: 2"), &[("queries_completed", 1500.0), ("makespan_s", 1.0)]);
}
