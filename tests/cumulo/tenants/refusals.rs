//! What cannot run is refused with the reason.

use super::*;
use crate::support::assert_refused;

#[test]
fn a_tenant_that_cannot_run_is_refused() {
    let load = "arrivals: {poisson: 1/s}, duration: 9 s";
    let queries = "queries: [{name: q, cpu: 1 ms}]";
    for (keys, words) in [
        (format!("{load}, queries: [{{name: q, memory: 3 GB}}]"), "fits no worker: it needs 3 GB"),
        (format!("arrivals: {{poisson: 1/s}}, {queries}"), "add a `duration`"),
        (load.to_owned(), "add `queries`"),
        (format!("{load}, {queries}, mix: ycsb"), "not both"),
        (format!("{load}, mix: tpcc"), "did you mean `tpc-c`"),
        (format!("{load}, {queries}, count: 0"), "at least 1"),
        (format!("{load}, {queries}, count: 4000000000"), "limit of 100000 tenants"),
        (format!("{load}, {queries}, weight: 0"), "must be from"),
        (format!("{load}, {queries}, workers: 3"), "from 1 to 2"),
        (format!("{load}, {queries}, warmup: 9 s"), "during the warm-up"),
        (format!("{load}, {queries}, timeout: 0"), "abort every query"),
        (format!("{load}, {queries}, sla: {{latency: 1 s, percentile: 0.99}}"), "write a percentage"),
        (format!("{load}, {queries}, changes: [{{at: 1 s}}]"), "changes nothing"),
        (format!("{load}, {queries}, changes: [{{at: 1 s, clients: 2}}]"), "`rate` or `load`"),
        (format!("arrivals: {{every: 0 s}}, duration: 1 s, {queries}"), "above 0"),
        (format!("arrivals: {{poisson: 1e6/s}}, duration: 1 year, {queries}"), "limit of 2 billion"),
        (format!("arrivals: {{poisson: 1e12/s}}, duration: 1 us, {queries}"), "10 ns apart"),
        (format!("arrivals: {{daily: {{mean: 1/s, peak: 3/s}}}}, duration: 1 h, {queries}"), "`profile`"),
        (
            "arrivals: {clients: {count: 2}}, duration: 1 s, queries: [{name: q, io: 1 MB}]".to_owned(),
            "take no time",
        ),
        (
            format!("arrivals: {{clients: {{count: 5}}}}, duration: 1 s, queue_limit: 1, {queries}"),
            "`think` time",
        ),
    ] {
        assert_refused(
            &scenario("{name: vm, count: 2, memory: 2 GB}", &[&format!("{{name: t, {keys}}}")], ""),
            &[words],
        );
    }
}

#[test]
fn static_needs_a_worker_for_each_tenant() {
    let tenant = listed("t", "0 s", "cpu: 1 s", "count: 3");
    assert_refused(
        &scenario("{name: vm, count: 2}", &[&tenant], "policies: {dispatcher: static}"),
        &["3 tenants and 2 workers"],
    );
}

#[test]
fn tenants_names_are_unique_however_they_come_about() {
    let tenants = [listed("t", "0 s", "cpu: 1 s", "count: 2"), listed("t-1", "0 s", "cpu: 1 s", "")];
    assert_refused(
        &scenario("{name: vm}", &[&tenants[0], &tenants[1]], ""),
        &["two tenants are named `t-1`"],
    );
}
