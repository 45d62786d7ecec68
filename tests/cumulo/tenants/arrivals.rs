//! Each kind of arrivals, and replayed logs.

use super::*;
use crate::support::{Sandbox, shared};

fn submitted(keys: &str) -> Finished {
    let tenant = format!("{{name: t, {keys}, queries: [{{name: q, cpu: 1 ms}}]}}");
    dispatched("least-loaded", "{name: vm, count: 8}", &[&tenant])
}

#[test]
fn regular_arrivals_are_counted_exactly() {
    for (keys, count) in [
        ("arrivals: {every: 1 s}, duration: 10 s, count: 3", 30.0),
        ("arrivals: {at: [7 s, 0 s, 10 s]}, duration: 10 s, count: 2", 4.0),
        ("arrivals: {bursts: {size: 5, every: 3 s}}, duration: 10 s", 20.0),
        // 0 to 3 s, a pause, then every quarter second from 8 s.
        ("arrivals: {every: 1 s}, duration: 10 s, changes: [{at: 8 s, rate: 4/s}, {at: 4 s, load: 0}]", 12.0),
        ("arrivals: {clients: {count: 2, think: 999 ms}}, duration: 10 s", 20.0),
        // One client throughout, and two more at 4, 5 and 6 s.
        (
            "arrivals: {clients: {count: 1, think: 999 ms}}, duration: 10 s, \
             changes: [{at: 4 s, clients: 3}, {at: 7 s, clients: 1}]",
            16.0,
        ),
        ("arrivals: {poisson: 0/s}, duration: 10 s", 0.0),
    ] {
        assert_eq!(submitted(keys).metric("queries_submitted"), count, "{keys}");
    }
}

#[test]
fn varying_rates_bring_their_integral() {
    for (keys, count) in [
        // The quarter period after the peak: 100 (25 + 0.8 * 100 / 2 pi).
        (
            "arrivals: {daily: {mean: 100/s, peak: 180/s, peak_at: 0 s, period: 100 s}}, duration: 25 s",
            3773.0,
        ),
        ("arrivals: {profile: {rates: [200/s, 0/s, 20/s], step: 10 s}}, duration: 45 s", 4200.0),
        ("arrivals: {poisson: 0/s}, duration: 20 s, changes: [{at: 10 s, rate: 400/s}]", 4000.0),
        ("arrivals: {poisson: 50/s}, count: 2, duration: 20 s, changes: [{at: 10 s, load: 3}]", 4000.0),
    ] {
        assert_near(&submitted(keys), 0.05, &[("queries_submitted", count)]);
    }
}

#[test]
fn skew_spreads_the_load_by_zipfs_law() {
    // Each comes to 11,000 queries in all, in the proportion 6 : 3 : 2.
    for arrivals in ["{poisson: 366.7/s}", "{every: 2.727 ms}", "{clients: {count: 11, think: 29 ms}}"] {
        let finished = submitted(&format!("arrivals: {arrivals}, duration: 10 s, count: 3, skew: 1"));
        for (tenant, count) in [("t-0", 6000.0), ("t-1", 3000.0), ("t-2", 2000.0), ("t", 11_000.0)] {
            assert_near(&finished, 0.06, &[(&format!("tenant.{tenant}.queries_submitted"), count)]);
        }
    }
}

#[test]
fn rival_dispatchers_meet_identical_arrivals_and_demands() {
    let tenants = [
        "{name: a, count: 2, skew: 1, arrivals: {poisson: 60/s}, duration: 5 s, mix: tpc-c}",
        "{name: b, arrivals: {bursts: {size: 9, every: {exponential: 0.2 s}}}, duration: 5 s, mix: ycsb}",
    ];
    // With one slot a worker, the time on a worker is the demand, however long the wait.
    let demands = |dispatcher| {
        let finished = dispatched(dispatcher, "{name: vm, count: 3, disk_bandwidth: 100 MB/s}", &tenants);
        ["a-0.queries_submitted", "b.queries_submitted", "a.split.compute_s", "b.split.disk_s"]
            .map(|name| finished.metric(&format!("tenant.{name}")))
    };
    let first = demands(DISPATCHERS[0]);
    for dispatcher in &DISPATCHERS[1..] {
        assert_eq!(demands(dispatcher), first, "{dispatcher}");
    }
}

fn replay(file: &str, log: impl AsRef<[u8]>, options: &str, more: &str) -> Finished {
    let sandbox = Sandbox::new();
    let tenant = format!("{{name: u, arrivals: {{replay: {{file: {file}, {options}}}}}, {more}}}");
    sandbox.write(file, log).run(&scenario("{name: vm, count: 2}", &[&tenant], ""), &[])
}

#[test]
fn a_csv_log_is_replayed_however_it_was_saved() {
    let log = "time_s,user,cpu_ms\n0,ann,4000\n0,東京,3000\n2,ann,500\n";
    let windows =
        format!("\u{feff}{}\r\n", log.replace("user", "USER").replace(',', ";").replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [log.as_bytes(), windows.as_bytes(), &wide] {
        assert_latencies(&replay("log.csv", saved, "", "").expect(0), &[("u-ann", 2.75), ("u-東京", 3.0)]);
    }
    assert_latencies(&replay("log.csv", log, "speedup: 2", "").expect(0), &[("u-ann", 3.25)]);
}

#[test]
fn a_log_without_demands_takes_them_from_the_named_classes() {
    let classes = "queries: [{name: get, cpu: 1 s}, {name: put, cpu: 4 s}]";
    let finished = replay("log.csv", "time,query\n0 s,put\n9 s,get\n1 min,put\n", "", classes).expect(0);
    assert_latencies(&finished, &[("u", 3.0)]);
    assert!(replay("log.csv", "time,query\n0 s,gat\n", "", classes).expect(2).stderr.contains("`get`"));
    assert!(replay("log.csv", "time,cpu\n0 s,1 s\n", "", classes).expect(2).stderr.contains("already says"));
}

#[test]
fn a_log_counts_from_its_first_row_or_warns_of_the_wait() {
    for (times, options, makespan, warning) in [
        (["1714564800", "1714564810"], "", 11.0, "[]"),
        (["1999-12-31T23:59:55Z", "2000-01-01T01:00:05+01:00"], "", 11.0, "[]"),
        (["50000", "50010"], "", 50_011.0, "`count_from: first-row`"),
        (["50000", "50010"], "count_from: first-row", 11.0, "[]"),
        (["50000", "50010"], "count_from: zero", 50_011.0, "[]"),
        (["0", "1714564800"], "", 1_714_564_801.0, "after the earliest 1 of its 2 rows"),
    ] {
        let log = format!("time_s,cpu_s\n{},1\n{},1\n", times[0], times[1]);
        let finished = replay("log.csv", log, options, "").expect(0);
        assert_eq!(finished.metric("makespan_s"), makespan);
        assert!(super::warns(&finished, warning), "{times:?}: {}", finished.json()["warnings"]);
    }
}

#[test]
fn unix_times_are_read_to_the_nanosecond() {
    let rows = String::from_iter((1..=9).map(|tenth| format!("1714564800.{tenth}23456789,100\n")));
    let finished = replay("log.csv", format!("time_s,cpu_ms\n{rows}"), "", "vms: vm-0").expect(0);
    assert_eq!([finished.metric("wait_mean_s"), finished.metric("makespan_s")], [0.0, 0.9]);
}

#[test]
fn what_a_log_loses_is_named() {
    let log =
        "time_s,user,cpu_s,host\n0,zoe\u{308},1,a\n1,zo\u{eb},1,a\n2,Zo\u{eb},1,a\n10,bo,1,a\n12,bo,1,a\n";
    let finished =
        replay("log.csv", log, "", "duration: 10 s, sla: {latency: 9 s, percentile: 99%}").expect(0);
    assert_metrics(&finished, &[("tenant.u-zo\u{eb}.queries_completed", 2.0), ("tenants_meeting_sla", 2.0)]);
    for words in ["leaves out 2 of its 5 rows", "only in letter case", "not used: `host`"] {
        assert!(super::warns(&finished, words), "{words}");
    }
    let stderr = replay("log.csv", "time_s,duration_ms\n0,5\n", "", "").expect(2).stderr;
    assert!(stderr.contains("`duration_ms` went unread") && stderr.contains("`cpu_ms`"), "{stderr}");
}

#[test]
fn an_swf_job_on_several_processors_is_kept_combined_or_split() {
    let log = "; a job of 10 s on 2 processors\n1 5 -1 10 2 -1 -1 -1 -1 -1 -1 7 1 -1 -1 -1 -1 -1\n";
    for (options, queries, latency) in
        [("", 1.0, 10.0), ("processors: combine", 1.0, 20.0), ("processors: split", 2.0, 10.0)]
    {
        let expected = [("tenant.u-7.queries_completed", queries), ("makespan_s", 5.0 + latency)];
        assert_metrics(&replay("jobs.SWF", log, options, "").expect(0), &expected);
    }
}

#[test]
#[ignore = "it needs the traces in ../shared/data"]
fn archived_logs_give_their_jobs_users_and_processor_seconds() {
    for (name, jobs, users, seconds) in [
        ("NASA-iPSC-1993-3.1-cln.swf", 18_239.0, 69.0, 474_238_015.0),
        ("LCG-2005-first5000.swf", 5000.0, 24.0, 9_508_844.0),
    ] {
        let path = shared(&format!("data/traces/{name}"));
        let finished =
            replay(name, std::fs::read(path).expect("a readable log"), "processors: combine", "").expect(0);
        assert_metrics(
            &finished,
            &[("queries_completed", jobs), ("tenants", users), ("split.compute_s", seconds / jobs)],
        );
    }
}
