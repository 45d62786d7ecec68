//! Times and bytes worked out by hand.

use approx::assert_relative_eq;

use super::{PAIR_QUERY, run_pair, with_files};

#[test]
fn a_query_is_routed_sent_served_returned_and_merged() {
    let run = run_pair(PAIR_QUERY, "", &[]).expect(0);
    // Routing: 2 cubes and 2 messages, 202 ms. The request: 100 B and a range of 32 B, 132 ms.
    // Serving: 2 entries, 2 records and 2 messages, 222 ms. The reply: 132 ms. Merging: 120 ms.
    assert_relative_eq!(run.metric("index.latency_mean_s"), 0.808);
    assert_relative_eq!(run.metric("makespan_s"), 0.808);
    assert_eq!(run.metric("network_bytes"), 264.0);
    assert_eq!(run.metric("index.records_matched"), 2.0);
    assert_eq!(run.metric("index.nodes_contacted_mean"), 1.0);
    assert_eq!(run.metric("index.entries_visited_mean"), 4.0);
    assert_eq!(run.metric("index.size_bytes"), 80.0);
}

#[test]
fn a_broadcast_asks_the_master_too_and_keeps_no_cubes() {
    let run = run_pair(PAIR_QUERY, "", &["--set", "index.routing=broadcast"]).expect(0);
    // Routing is now 3 messages. The master's own search ends while the other is still under way.
    assert_relative_eq!(run.metric("index.latency_mean_s"), 0.906);
    assert_eq!(run.metric("network_bytes"), 264.0);
    assert_eq!(run.metric("index.nodes_contacted_mean"), 2.0);
    assert_eq!(run.metric("index.wasted_contacts_mean"), 1.0);
    assert_eq!(run.metric("index.size_bytes"), 0.0);
}

#[test]
fn a_query_that_meets_no_cube_is_answered_by_the_master_at_its_speed() {
    let run = run_pair("x,y\n5,5\n", "", &["--set", "platform.datacenters.dc.vms.node.speed=2"]).expect(0);
    assert_relative_eq!(run.metric("index.latency_mean_s"), 0.051);
    assert_eq!(run.metric("index.nodes_contacted_mean"), 0.0);
}

#[test]
fn a_query_waits_for_an_earlier_insert_in_its_range_and_finds_it() {
    let run = run_pair("operation,x,y,time_s\ninsert,5,5,0\nquery,5,5,0\n", "", &[]).expect(0);
    assert_eq!(run.metric("index.records_matched"), 1.0);
    assert_eq!(run.metric("index.widenings"), 1.0);
    // All on the master. Routing: 200 ms. Serving: a leaf, a cube and 2 messages, 202 ms.
    // Merging: a message, 1 entry to take the old cube out and 2 to put the new one in, 103 ms.
    assert_relative_eq!(run.metric("index.insert_latency_mean_s"), 0.505);
    // Then the query: 202 ms, 213 ms and 110 ms.
    assert_relative_eq!(run.metric("index.latency_mean_s"), 1.03);
}

#[test]
fn operations_beyond_the_limit_in_flight_wait_and_that_counts() {
    let queries = "x_min,x_max,y_min,y_max,time_s\n10,11,10,11,0\n10,11,10,11,0\n";
    let run = run_pair(queries, "", &["--set", "index.max_in_flight=1"]).expect(0);
    assert_relative_eq!(run.metric("index.latency_p50_s"), 0.808);
    assert_relative_eq!(run.metric("index.latency_p99_s"), 1.616);
    assert!(run.stdout.contains("max_in_flight"));
}

#[test]
fn a_freed_slot_goes_to_the_oldest_request_of_any_workload() {
    // The request reaches node-1 at 334 ms: after `second` was ready, and before `third`.
    let workflow = "
policies: {scheduler: fifo}
workflows:
  - name: w
    tasks:
      - {name: first, runtime: 1 s, vm: node-1}
      - {name: second, runtime: 2 s, vm: node-1, release: 300 ms}
      - {name: third, runtime: 4 s, vm: node-1, release: 400 ms}
";
    let run = run_pair(PAIR_QUERY, workflow, &[]).expect(0);
    assert_relative_eq!(run.metric("index.latency_mean_s"), 3.474);
    assert_relative_eq!(run.metric("makespan_s"), 7.222);
}

#[test]
fn the_wait_after_a_recut_follows_the_benefit_and_cost_rule() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: node}]}]}
index:
  records: {file: points.csv}
  queries: {file: queries.csv}
  cutting: none
  maintenance: {benefit-cost: {max_wait: 100 s}}
  costs: {entry: 1 ms, record: 2 ms, message: 0}
";
    let until = |end: f64| {
        let queries = (2..7).map(|second| format!("query,10,{second}\n")).collect::<String>();
        let rows = format!("operation,x,time_s\ndelete,40,1\n{queries}insert,5,101\nquery,99,{end}\n");
        let sandbox = with_files("x\n0\n10\n40\n", &rows);
        let recuts = sandbox.run(scenario, &["--out", "out"]).expect(0).metric("index.recuts");
        (recuts, sandbox.table("out/index_workers.csv")[0]["wait_s"].parse::<f64>().unwrap())
    };
    // The first check, at 100 s, shrinks [0, 40] to [0, 10] in mt = 2 ms. By then 5 queries have taken
    // qt = 4 ms each. So ΔT = (2 ms · 40) / (4 ms · 30 · 5 / 100.002 s), and the next check is at 113.3356 s.
    assert_eq!(until(113.33), (1.0, 13.3336));
    // That one finds the insert but shrinks nothing, so the maximum follows.
    assert_eq!(until(113.34), (2.0, 100.0));
}

#[test]
fn only_a_worker_that_has_changed_is_cut_again_and_then_is_asked_less() {
    let rows = "operation,x,y,time_s\ndelete,11,11,0\nquery,11,11,60\n";
    let periodic = run_pair(rows, "", &["--set", "index.maintenance={periodic: {every: 5 s}}"]).expect(0);
    assert_eq!(periodic.metric("index.recuts"), 1.0);
    assert_eq!(periodic.metric("index.nodes_contacted_mean"), 0.0);
    // 1 record and a message on the worker; a message and 4 entries on the master.
    assert_relative_eq!(periodic.metric("index.maintenance_s"), 0.205);
    assert_eq!(periodic.metric("index.maintenance_bytes"), 132.0);

    let never = run_pair(rows, "", &["--set", "index.maintenance=never"]).expect(0);
    assert_eq!(never.metric("index.recuts"), 0.0);
    assert_eq!(never.metric("index.wasted_contacts_mean"), 1.0);
}
