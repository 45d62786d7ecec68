//! Generated records and operations.

use approx::assert_relative_eq;

use crate::support::{Finished, run};

fn generate(records: &str, queries: &str, arguments: &[&str]) -> Finished {
    let platform = "platform: {datacenters: [{name: dc, vms: [{name: node, count: 10}]}]}";
    run(
        &format!("{platform}\nindex: {{records: {{generate: {records}}}, queries: {{generate: {queries}}}}}"),
        arguments,
    )
}

#[test]
fn a_range_covers_its_share_of_the_records_whatever_their_shape() {
    for distribution in ["uniform", "clustered", "skewed"] {
        for attributes in [1, 2, 10] {
            let records = format!("{{count: 1000, attributes: {attributes}, distribution: {distribution}}}");
            let run = generate(&records, "{count: 20, selectivity: 0.03}", &[]);
            assert_eq!(run.metric("index.records_matched"), 20.0 * 30.0, "{records}");
            assert!(run.metric("index.cubes") <= 10.0 * 64.0);
        }
    }
}

#[test]
fn a_wide_range_is_sized_on_a_sample_that_follows_the_drift() {
    let queries = "{count: 3000, selectivity: 0.2, inserts: 0.47, deletes: 0.47, drift: 3}";
    let run = generate("{count: 1000}", queries, &[]);
    let matched = run.metric("index.records_matched") / run.metric("index.queries_completed");
    assert_relative_eq!(matched, 200.0, max_relative = 0.1);
}

#[test]
fn point_queries_and_deletes_find_a_record_that_exists_by_then() {
    let run = generate("{count: 300}", "{count: 2000, inserts: 0.3, deletes: 0.3, drift: -1}", &[]);
    let [queries, inserted, deleted] = ["queries_completed", "records_inserted", "records_deleted"]
        .map(|name| run.metric(&format!("index.{name}")));
    assert_eq!(run.metric("index.records_matched"), queries);
    assert_eq!(queries + inserted + deleted, 2000.0);
    assert_eq!(run.metric("index.records"), 300.0 + inserted - deleted);
    assert_relative_eq!(inserted, 600.0, max_relative = 0.11);
}

#[test]
fn deletes_may_empty_the_index() {
    let run = generate("{count: 5}", "{count: 1000, deletes: 0.5, selectivity: 0.5}", &[]);
    assert_eq!([run.metric("index.records"), run.metric("index.cubes")], [0.0, 0.0]);
}

#[test]
fn cutting_between_clusters_leaves_no_wasted_contact() {
    let wasted = |cutting: &str| {
        let records = "{count: 1200, distribution: clustered, clusters: 30, spread: 0.0005}";
        generate(records, "{count: 200}", &["--set", cutting]).metric("index.wasted_contacts_mean")
    };
    assert_eq!(wasted("index.cutting=clustering"), 0.0);
    assert!(wasted("index.cutting=none") > 1.0);
}

#[test]
fn poisson_arrivals_keep_their_rate() {
    let run = generate("{count: 10}", "{count: 1600}", &["--set", "index.arrivals={poisson: 16/s}"]);
    // The standard deviation is 2.5 s.
    assert_relative_eq!(run.metric("makespan_s"), 100.0, epsilon = 8.0);
}
