//! Queries of several cores.

use super::*;
use crate::support::{Sandbox, assert_refused};

/// One tenant that replays jobs given as submit time, run time and processors.
fn jobs(jobs: &[[u32; 3]], vms: &str, rest: &str) -> Finished {
    let line = |[submit, runtime, width]: &[u32; 3]| {
        format!("1 {submit} -1 {runtime} {width} -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1\n")
    };
    let tenant = "{name: t, arrivals: {replay: {file: log.swf}}}";
    let sandbox = Sandbox::new();
    sandbox.write("log.swf", String::from_iter(jobs.iter().map(line)));
    sandbox.run(&scenario(vms, &[tenant], rest), &[]).expect(0)
}

#[test]
fn a_job_waits_for_all_its_slots_and_holds_up_no_narrower_one() {
    for dispatcher in DISPATCHERS {
        // The third runs beside the first, from 2 to 7 s. The second follows the first, from 100 to 110 s.
        let rest = format!("policies: {{dispatcher: {dispatcher}}}");
        let finished = jobs(&[[0, 100, 3], [1, 10, 2], [2, 5, 1]], "{name: vm, cores: 4}", &rest);
        let expected = [("latency_mean_s", (100.0 + 109.0 + 5.0) / 3.0), ("utilization", 325.0 / 440.0)];
        assert_metrics(&finished, &expected);
    }
}

#[test]
fn a_job_goes_whole_to_the_one_vm_that_is_wide_enough() {
    for dispatcher in DISPATCHERS {
        let vms = "{name: narrow, count: 4, cores: 2}, {name: wide, cores: 8}";
        let finished =
            jobs(&[[0, 10, 6], [0, 10, 6]], vms, &format!("policies: {{dispatcher: {dispatcher}}}"));
        assert_metrics(&finished, &[("makespan_s", 20.0)]);
    }
}

#[test]
fn a_job_that_no_vm_can_hold_is_cut_and_counts_once() {
    for dispatcher in ["least-loaded", "mtdrsm", "static", "round-robin", "fair"] {
        // 10 is cut into 4, 3 and 3, and the last of them waits.
        let finished = jobs(
            &[[0, 10, 10]],
            "{name: vm, count: 2, cores: 4}",
            &format!("policies: {{dispatcher: {dispatcher}}}"),
        );
        let expected = [
            ("queries_submitted", 1.0),
            ("queries_cut", 1.0),
            ("latency_mean_s", 20.0),
            ("utilization", 100.0 / 160.0),
        ];
        assert_metrics(&finished, &expected);
    }
}

#[test]
fn slots_beyond_the_cores_are_time_shared() {
    assert_metrics(
        &jobs(&[[0, 10, 4]], "{name: vm, cores: 2, slots: 4}", ""),
        &[("makespan_s", 20.0), ("slowdown", 1.0)],
    );
}

#[test]
fn autoscalers_lease_the_vms_that_the_parts_need() {
    for dispatcher in DISPATCHERS {
        let vms = "{name: narrow, count: 9, boot: 1 s, autoscale: {}}, {name: wide, count: 9, cores: 4, boot: 5 s, autoscale: {}}";
        let finished = jobs(&[[0, 10, 9]], vms, &format!("policies: {{dispatcher: {dispatcher}}}"));
        assert_metrics(&finished, &[("leases", 3.0), ("makespan_s", 15.0)]);
    }
}

#[test]
fn a_crash_repeats_only_the_part_that_it_hit() {
    let finished =
        jobs(&[[0, 10, 4]], "{name: vm, count: 2, cores: 2}", "faults: [{vm: vm-0, at: 4 s, for: 1 s}]");
    assert_metrics(
        &finished,
        &[("queries_completed", 1.0), ("queries_retried", 1.0), ("latency_mean_s", 15.0)],
    );
}

#[test]
fn a_part_that_is_lost_takes_the_others_with_it() {
    let after = listed("after", "1 s", "cpu: 1 s", "");
    for (keys, rest, loss, end) in [
        ("retries: 0", "faults: [{vm: vm-0, at: 4 s}]", "queries_failed", 5.0),
        ("timeout: 3 s", "", "queries_aborted", 4.0),
    ] {
        let wide = listed("wide", "0 s", "cpu: 10 s, cores: 6", keys);
        let finished = run(&scenario("{name: vm, count: 2, cores: 2}", &[&wide, &after], rest), &[]);
        assert_metrics(&finished, &[("queries_submitted", 2.0), (loss, 1.0), ("makespan_s", end)]);
    }
}

#[test]
fn a_cut_query_is_one_in_its_tenants_queue_until_a_part_starts() {
    let wide = listed("t", "0 s, 0 s, 0 s", "cpu: 1 s, cores: 6", "queue_limit: 1");
    let finished = dispatched("least-loaded", "{name: vm, cores: 2}", &[&wide]);
    assert_metrics(&finished, &[("queries_completed", 2.0), ("queries_rejected", 1.0), ("makespan_s", 6.0)]);
}

#[test]
fn a_cut_query_without_a_worker_is_unfinished_once() {
    let text = scenario(
        "{name: vm, cores: 2}",
        &[&listed("t", "0 s", "cpu: 9 s, cores: 6", "")],
        "faults: [{vm: vm, at: 1 s}]",
    );
    let finished = Sandbox::new().run(&text, &[]).expect(3);
    assert_metrics(&finished, &[("queries_submitted", 1.0), ("queries_unfinished", 1.0)]);
    assert!((finished.stdout + &finished.stderr).contains("no worker with 2 slots"));
}

#[test]
fn parts_share_the_reads_and_the_memory() {
    let vms = "{name: vm, count: 2, cores: 2, memory: 4 GB, disk_bandwidth: 1 MB/s}";
    let tenant = |memory| listed("t", "0 s", &format!("cpu: 1 s, cores: 4, io: 6 MB, memory: {memory}"), "");
    assert_latencies(&dispatched("least-loaded", vms, &[&tenant("8 GB")]), &[("t", 4.0)]);
    assert_refused(&scenario(vms, &[&tenant("9 GB")], ""), &["fits no worker"]);
}

#[test]
fn under_a_hypervisor_a_query_is_cut_to_its_slice() {
    let tenants =
        [listed("a", "0 s", "cpu: 10 s, cores: 4", ""), listed("b", "0 s", "cpu: 10 s, cores: 2", "")];
    let rest = "policies: {isolation: {hypervisor: {speed_loss: 0}}}";
    let finished = run(&scenario("{name: vm, cores: 4}", &[&tenants[0], &tenants[1]], rest), &[]);
    assert_latencies(&finished, &[("a", 20.0), ("b", 10.0)]);
}

#[test]
fn fair_counts_slots_and_not_queries() {
    let tenant = |name, cores| {
        format!(
            "{{name: {name}, arrivals: {{clients: {{count: 9}}}}, warmup: 10 s, duration: 50 s, queries: [{{name: q, cpu: 1 s, cores: {cores}}}]}}"
        )
    };
    let finished = dispatched("fair", "{name: vm, cores: 8}", &[&tenant("a", 2), &tenant("b", 1)]);
    assert_metrics(&finished, &[("tenant.a.throughput_per_s", 2.0), ("tenant.b.throughput_per_s", 4.0)]);
}

#[test]
fn widths_past_the_limits_are_refused() {
    for (arrivals, cores, words) in [
        ("{every: 1 s}", 0, "from 1 to 2000000"),
        ("{every: 1 s}", 2_000_000, "2 billion parts"),
        ("{clients: {count: 2}}", 2_000_000, "parts under way"),
    ] {
        let tenant = format!(
            "{{name: t, arrivals: {arrivals}, duration: 1 h, queries: [{{name: q, cpu: 1 s, cores: {cores}}}]}}"
        );
        assert_refused(&scenario("{name: vm}", &[&tenant], ""), &[words]);
    }
}
