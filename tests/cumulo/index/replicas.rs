//! Two copies of each record. Routing a query takes 202 ms, serving it 222 ms and merging 120 ms.

use approx::assert_relative_eq;

use super::{PAIR, PAIR_POINTS, PAIR_QUERY, run_pair, with_files};
use crate::support::{Finished, Sandbox, assert_says};

fn replicated(queries: &str, faults: &str) -> Finished {
    run_pair(queries, &format!("  replicas: 2\nfaults: [{faults}]"), &[])
}

#[track_caller]
fn assert_answered_after(faults: &str, seconds: f64, takeovers: f64) {
    let run = replicated(PAIR_QUERY, faults).expect(0);
    assert_relative_eq!(run.metric("index.latency_mean_s"), seconds);
    assert_eq!(
        ["records_matched", "takeovers"].map(|name| run.metric(&format!("index.{name}"))),
        [2.0, takeovers]
    );
}

#[test]
fn a_query_asks_one_holder_the_least_loaded() {
    assert_answered_after("", 0.808, 0.0);
    // The second is routed at 404 ms, while node-1 is busy, so the master serves it: 746 ms. The first reply
    // then waits for that merge: 866 ms.
    let run = replicated("x_min,x_max,y_min,y_max,time_s\n10,11,10,11,0\n10,11,10,11,0\n", "").expect(0);
    assert_relative_eq!(run.metric("index.latency_mean_s"), 0.806);
    assert_eq!(
        ["nodes_contacted_mean", "records_matched"].map(|name| run.metric(&format!("index.{name}"))),
        [1.0, 4.0]
    );
}

#[test]
fn an_update_goes_to_every_holder_and_counts_once() {
    // Routing is 3 messages. Then node-1: the record 116 ms, serving 202 ms, its reply 100 ms, merging 100 ms.
    let run = replicated("operation,x,y\ninsert,5,5\n", "").expect(0);
    assert_relative_eq!(run.metric("index.insert_latency_mean_s"), 0.818);
    let counts = ["records_inserted", "records", "fullest_worker_records"];
    assert_eq!(counts.map(|name| run.metric(&format!("index.{name}"))), [1.0, 5.0, 5.0]);
}

#[test]
fn a_query_turns_to_another_holder_whether_or_not_the_first_comes_back() {
    assert_answered_after("{vm: node-1, at: 0 s}", 0.544, 0.0);
    assert_answered_after("{vm: node-1, at: 400 ms, for: 1 s}", 0.742, 0.0);
    // Its reply is cut off.
    assert_answered_after("{vm: node-1, at: 600 ms}", 0.942, 0.0);
}

#[test]
fn the_next_worker_takes_over_from_a_lost_master() {
    // It reads 2 cubes in 200 ms, builds for 2 ms and does the query again by itself.
    assert_answered_after("{vm: node-0, at: 600 ms}", 1.346, 1.0);
    assert_answered_after("{vm: node-0, at: 600 ms, for: 10 ms}", 1.346, 1.0);
}

#[test]
fn a_holder_catches_up_on_what_it_missed_before_it_answers() {
    let rows = "operation,x,y,time_s\ninsert,5,5,1\nquery,5,5,6\n";
    let run = replicated(rows, "{vm: node-1, at: 0 s, for: 10 s}, {vm: node-0, at: 5 s}").expect(0);
    // The insert does not wait for node-1.
    assert_relative_eq!(run.metric("index.insert_latency_mean_s"), 0.605);
    let counts = ["records_matched", "late_updates", "takeovers"];
    assert_eq!(counts.map(|name| run.metric(&format!("index.{name}"))), [1.0, 1.0, 1.0]);
}

#[test]
fn a_query_fails_only_when_every_holder_is_gone() {
    let three = ["--set", "platform.datacenters.dc.vms.node.count=3", "--set", "index.replicas=2"];
    let faults = "faults: [{vm: node-0, at: 0 s}, {vm: node-1, at: 0 s}]";
    // Only the first worker's records have lost both holders.
    let run = with_files("x,y\n0,0\n1,1\n2,2\n", "x,y\n0,0\n1,1\n2,2\n")
        .run(&format!("{PAIR}{faults}"), &three)
        .expect(3);
    assert_eq!(
        ["operations_failed", "records_matched"].map(|name| run.metric(&format!("index.{name}"))),
        [1.0, 2.0]
    );
}

#[test]
fn a_datacenter_can_be_lost_with_the_master_in_it() {
    let scenario = "
platform:
  datacenters: [{name: east, vms: [{name: a, count: 4}]}, {name: west, vms: [{name: b, count: 3}]}]
  wan: {latency: 30 ms}
index:
  records: {generate: {count: 700}}
  queries: {generate: {count: 300, selectivity: 0.05, inserts: 0.2, deletes: 0.2}}
  arrivals: {poisson: 50/s}
";
    let calm = Sandbox::new().run(scenario, &[]).expect(0);
    let outage = ["--set", "index.replicas=2", "--set", "faults=[{datacenter: east, at: 3 s}]"];
    let run = Sandbox::new().run(scenario, &outage).expect(0);
    for name in ["index.records_matched", "index.records_deleted", "index.records"] {
        assert_eq!(run.metric(name), calm.metric(name), "{name}");
    }
    assert_eq!(run.metric("index.takeovers"), 1.0);
}

#[test]
fn skewed_queries_crowd_the_first_worker_and_replicas_spread_them() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: node, count: 4, cores: 2}]}]}
index:
  records: {generate: {count: 400, distribution: clustered, clusters: 4, spread: 0.0001}}
  queries: {generate: {count: 2000, skew: 4}}
  arrivals: {poisson: 100/s}
  costs: {entry: 1 ms}
  cutting: none
";
    let share_of_first = |replicas: &str| {
        let sandbox = Sandbox::new();
        sandbox.run(scenario, &["--set", replicas, "--out", "out"]).expect(0);
        sandbox.table("out/index_workers.csv")[0]["queries"].parse::<f64>().unwrap() / 2000.0
    };
    // The fourth root of a quarter.
    assert_relative_eq!(share_of_first("index.replicas=1"), 0.707, epsilon = 0.03);
    assert!(share_of_first("index.replicas=2") < 0.5);
}

#[test]
fn each_copy_needs_a_worker_and_any_worker_a_route_to_the_others() {
    assert_says(&run_pair(PAIR_QUERY, "  replicas: 3", &[]).expect(2).stderr, "must be from 1 to 2");
    let apart = "platform: {datacenters: [{name: east, vms: [{name: a}]}, {name: west, vms: [{name: b}]}]}";
    let index = &PAIR[PAIR.find("index:").expect("the section is there")..];
    let run = with_files(PAIR_POINTS, PAIR_QUERY).run(&format!("{apart}\n{index}  replicas: 2"), &[]);
    assert_says(&run.expect(2).stderr, "no route");
}
