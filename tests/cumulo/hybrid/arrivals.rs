//! Queries that are placed as they arrive.

use super::{ITEMS, SQL, assert_metrics, set};
use crate::support::{Sandbox, run};

#[test]
fn the_first_query_takes_the_disclosure_that_hindsight_gives_to_the_others() {
    let sandbox = Sandbox::new();
    let finished = sandbox.run(ITEMS, &["--set", "hybrid.arrivals={every: 10 s}", "--out", "out"]).expect(0);
    let expected = [
        ("hybrid.planned_time_s", 150.0),
        ("hybrid.planned_offline_time_s", 100.0),
        ("hybrid.online_ratio", 1.5),
        ("makespan_s", 160.0),
        ("hybrid.response_mean_s", (20.0 + 80.0 + 140.0) / 3.0),
    ];
    assert_metrics(&finished, &expected);
    let reasons: Vec<_> =
        sandbox.table("out/partition.csv").iter().map(|row| row["reason"].clone()).collect();
    assert_eq!(reasons, ["", "disclosure limit", "disclosure limit"]);
}

#[test]
fn the_order_of_arrival_decides() {
    let finished = run(ITEMS, &set(&["hybrid.arrivals={at: [9 s, 0 s, 1 s]}"]));
    assert_metrics(&finished, &[("hybrid.online_ratio", 1.0), ("makespan_s", 109.0)]);
}

#[test]
fn a_query_stays_home_when_the_public_queue_is_longer() {
    let changes = [
        "hybrid.arrivals={every: 1 s}",
        "hybrid.limits={disclosure: unlimited}",
        "hybrid.queries.q1.public_time=90 s",
    ];
    assert_metrics(&run(ITEMS, &set(&changes)), &[("hybrid.queries_public", 2.0), ("makespan_s", 104.0)]);
}

#[test]
fn vms_are_released_between_arrivals_and_columns_go_up_once() {
    let again = "hybrid.queries.own.sql=select v from t order by v";
    let finished = run(SQL, &set(&["hybrid.arrivals={every: 1 h}", again]));
    let expected =
        [("compute_usd", 4.0 * 300.0 / 36_000.0), ("hybrid.upload_bytes", 1e9), ("makespan_s", 3_710.0)];
    assert_metrics(&finished, &expected);
    assert_metrics(&finished, &[("hybrid.money_usd", finished.metric("cost_usd"))]);
}

#[test]
fn all_private_sends_nothing_on_arrival_either() {
    let finished =
        run(ITEMS, &set(&["hybrid.arrivals={poisson: 1/min}", "policies.partitioner=all-private"]));
    assert_metrics(&finished, &[("hybrid.disclosure_cells", 0.0), ("hybrid.online_ratio", 2.5)]);
}
