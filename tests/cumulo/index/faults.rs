//! Crashes, outages and VMs that come and go. Undisturbed, the query is served from 334 to 556 ms.

use approx::assert_relative_eq;

use super::{PAIR, PAIR_POINTS, PAIR_QUERY, run_pair, with_files};
use crate::support::Finished;

#[track_caller]
fn assert_answered_after(run: Finished, seconds: f64) {
    let run = run.expect(0);
    assert_eq!(run.metric("index.records_matched"), 2.0);
    assert_relative_eq!(run.metric("index.latency_mean_s"), seconds);
}

/// Completed, failed and unfinished.
#[track_caller]
fn fates(run: &Finished) -> [f64; 3] {
    let fates =
        ["completed", "failed", "unfinished"].map(|fate| run.metric(&format!("index.operations_{fate}")));
    assert_eq!(fates.iter().sum::<f64>(), run.metric("index.operations_submitted"));
    fates
}

#[test]
fn a_repaired_worker_rebuilds_its_tree_and_searches_again() {
    // At 1.4 s it reads 32 B in 100 ms and builds for 2 ms; then 222, 132 and 120 ms as before.
    let fault = "faults: [{vm: node-1, at: 400 ms, for: 1 s}]";
    assert_answered_after(run_pair(PAIR_QUERY, fault, &[]), 1.976);
    // A second slot does not let the search overtake the rebuilding.
    let two_cores = ["--set", "platform.datacenters.dc.vms.node.cores=2"];
    assert_answered_after(run_pair(PAIR_QUERY, fault, &two_cores), 1.976);
}

#[test]
fn a_reply_that_a_crash_of_the_master_cuts_off_is_sent_again() {
    // From 1.6 s: the reply, 132 ms; reading 2 records and 2 cubes, 300 ms; building, 4 ms; merging, 120 ms.
    assert_answered_after(run_pair(PAIR_QUERY, "faults: [{vm: node-0, at: 600 ms, for: 1 s}]", &[]), 2.156);
}

#[test]
fn an_insert_that_is_repeated_after_a_crash_adds_one_record() {
    let rows = "operation,x,y\ninsert,5,5\nquery,5,5\n";
    let run = run_pair(rows, "faults: [{vm: node-0, at: 300 ms, for: 1 s}]", &[]).expect(0);
    assert_eq!((run.metric("index.records_matched"), run.metric("index.records")), (1.0, 5.0));
}

#[test]
fn a_worker_that_is_gone_fails_just_the_queries_that_need_it() {
    let rows = "x_min,x_max,y_min,y_max\n0,11,0,11\n0,1,0,1\n";
    let fault = "faults: [{vm: node-1, at: 0 s}]";
    let run = run_pair(rows, fault, &[]).expect(3);
    assert_eq!(fates(&run), [1.0, 1.0, 0.0]);
    // The half of the first answer that could be had does not count.
    assert_eq!(run.metric("index.records_matched"), 2.0);
    assert_eq!(run.metric("index.lost_share"), 0.5);
    assert!(format!("{}{}", run.stdout, run.stderr).contains("needed node-1"));
    assert_eq!(
        fates(&run_pair(rows, fault, &["--set", "index.routing=broadcast"]).expect(3)),
        [0.0, 2.0, 0.0]
    );
}

#[test]
fn a_vm_that_is_lost_for_good_while_it_is_down_fails_what_waited() {
    let faults = "faults: [{vm: node-1, at: 0 s, for: 10 s}, {vm: node-1, at: 5 s}]";
    assert_eq!(fates(&run_pair(PAIR_QUERY, faults, &[]).expect(3)), [0.0, 1.0, 0.0]);
}

#[test]
fn a_vm_that_never_stays_up_long_enough_does_not_hang_the_run() {
    // Rebuilding takes 102 ms and the search 222 ms.
    for up in ["50 ms", "200 ms"] {
        let faults = format!("faults: [{{vm: node-1, mtbf: {{uniform: [{up}, {up}]}}, repair: 1 s}}]");
        let run =
            run_pair(PAIR_QUERY, &faults, &["--set", "platform.datacenters.dc.vms.node.bandwidth=1 GB/s"]);
        assert_eq!(fates(&run.expect(3)), [0.0, 1.0, 0.0]);
    }
}

fn across_a_link(queries: &str, fault: &str) -> Finished {
    let platform = "platform:
  datacenters: [{name: east, vms: [{name: master}]}, {name: west, vms: [{name: far}]}]
  links: [{between: [east, west], bandwidth: 1000 B/s}]";
    let index = &PAIR[PAIR.find("index:").expect("the section is there")..];
    let scenario = format!("{platform}\n{index}  max_in_flight: 1\nfaults: [{fault}]");
    with_files(PAIR_POINTS, queries).run(&scenario, &[])
}

#[test]
fn messages_stall_while_a_link_is_down() {
    assert_answered_after(across_a_link(PAIR_QUERY, "{link: [east, west], at: 250 ms, for: 2 s}"), 2.808);
}

#[test]
fn a_link_that_never_comes_back_leaves_operations_unfinished() {
    let run = across_a_link("x,y\n0,0\n10,10\n1,1\n", "{link: [east, west], at: 0 s}").expect(3);
    assert_eq!(fates(&run), [1.0, 0.0, 2.0]);
}

#[test]
fn the_index_leases_and_keeps_vms_that_autoscale() {
    let rows = "x_min,x_max,y_min,y_max,time_s\n10,11,10,11,1000\n";
    let elastic = ["--set", "platform.datacenters.dc.vms.node.autoscale={min: 0}"];
    assert_answered_after(run_pair(rows, "", &elastic), 0.808);
    // After a crash it leases the VM anew.
    assert_answered_after(run_pair(rows, "faults: [{vm: node-1, at: 1000.4 s, for: 1 s}]", &elastic), 1.976);
}
