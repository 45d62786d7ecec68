//! Traces, and sections that are refused.

use crate::support::{Sandbox, assert_refused, run, shared};

const PLATFORM: &str =
    "platform: {datacenters: [{name: dc, vms: [{name: node, count: 4, cores: 2, bandwidth: 1 Gbps}]}]}\n";
/// Out of order, with a tie, every kind of zero, and trailing tabs.
const TRACE: &str = "поздно\t9\t9\t0\t5000\t70\n\
    a\t2\t0\t130000000\t0\t0\tin1\t\t\n\
    b\t2\t0\t1000\t20000000000\t300\n";

fn replay(trace: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.tsv", trace).write("s.yaml", format!("{PLATFORM}mapreduce: {{trace: t.tsv}}"));
    sandbox
}

#[test]
fn a_trace_gives_jobs_in_order_with_reducers_up_to_the_slots() {
    let sandbox = replay(TRACE);
    sandbox.call(&["run", "s.yaml", "--audit", "--out", "out"]).expect(0);
    let jobs = sandbox.table("out/jobs.csv");
    let column = |name: &str| Vec::from_iter(jobs.iter().map(|job| job[name].as_str()));
    assert_eq!(column("job"), ["a", "b", "поздно"]);
    assert_eq!(column("maps"), ["3", "1", "1"]);
    assert_eq!(column("reducers"), ["0", "8", "1"]);
    assert_eq!(column("output_bytes"), ["0", "300", "70"]);
}

#[test]
fn a_trace_saved_on_windows_gives_the_same_result() {
    let result =
        |trace: Vec<u8>| replay(trace).call(&["run", "s.yaml", "--json"]).expect(0).json()["metrics"].clone();
    let windows = format!("\u{feff}{}\r\n", TRACE.replace('\n', "\r\n"));
    let clean = result(TRACE.into());
    assert_eq!(result(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()), clean);
    assert_eq!(result(windows.into()), clean);
}

#[test]
fn a_malformed_row_is_refused_with_its_line() {
    let stderr = replay(TRACE.replace("1000\t", "1 kB\t")).call(&["run", "s.yaml"]).expect(2).stderr;
    assert!(stderr.contains("t.tsv:3") && stderr.contains("`1 kB`"), "{stderr}");
}

#[test]
#[ignore = "it needs the traces in ../shared/data"]
fn the_first_jobs_of_fb_2009_move_the_bytes_of_their_trace() {
    let trace = shared("data/traces/FB-2009_samples_24_times_1hr_0_first50jobs.tsv");
    let ended = run(&format!("{PLATFORM}mapreduce: {{trace: {trace:?}}}"), &[]);
    let totals = ["jobs_completed", "input_bytes", "shuffle_bytes", "output_bytes"];
    let expected = [50.0, 16208585408.0, 19133284339.0, 154932355988.0];
    assert_eq!(totals.map(|name| ended.metric(&format!("mapreduce.{name}"))), expected);
}

#[test]
fn impossible_settings_and_sizes_are_refused() {
    for (section, words) in [
        ("block: 0 B, jobs: [{name: j}]", "block cannot be empty"),
        ("replication: 0, jobs: [{name: j}]", "`replication` is 0"),
        ("parallel_fetches: 0, jobs: [{name: j}]", "at least one transfer"),
        ("reduce_after: 2, jobs: [{name: j}]", "from 0 to 1"),
        ("master: {vm: node}, jobs: [{name: j}]", "`node-0`"),
        ("master: {vm: node-0, checkpoint: 0 s}, jobs: [{name: j}]", "above 0"),
        ("", "exactly one of `jobs` and `trace`"),
        ("jobs: []", "no jobs"),
        ("jobs: [{name: j, every: 1 s}]", "needs `count`"),
        ("jobs: [{name: j, combiner: 4}]", "share that is left"),
        ("jobs: [{name: j, shuffle: 1 GB, reducers: 0}]", "no reducer"),
        ("jobs: [{name: j, partitioner: zpif}]", "`zipf`"),
        ("jobs: [{name: j, partitioner: {zipf: {skew: -1}}}]", "from 0 to 100"),
        ("jobs: [{name: j, count: 4000000000}]", "limit"),
        ("jobs: [{name: j, reducers: 4000000000}]", "`reducers`"),
        ("block: 1 B, jobs: [{name: j, input: 1 GB}]", "raise `block`"),
        ("block: 1 B, jobs: [{name: j, output: 1 GB}]", "raise `block`"),
    ] {
        assert_refused(&format!("{PLATFORM}mapreduce: {{{section}}}"), &[words]);
    }
    let apart = "platform: {datacenters: [{name: x, vms: [{name: a}]}, {name: y, vms: [{name: b}]}]}";
    assert_refused(&format!("{apart}\nmapreduce: {{jobs: [{{name: j}}]}}"), &["no route", "`b-0`"]);
    let wide = PLATFORM.replace("count: 4", "count: 5000");
    let jobs = "mapreduce: {jobs: [{name: j, input: 5 TB, shuffle: 5 TB}]}";
    assert_refused(&format!("{wide}{jobs}"), &["parallel_fetches"]);
}
