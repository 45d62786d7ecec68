//! Queries that run on both sides at once.

use super::{SQL, assert_metrics, set, warnings};
use crate::support::{Finished, Sandbox, assert_refused, assert_says, run};

/// With four fifths of the rows public, both sides end at 20 s.
const ONE: &str = "
platform:
  datacenters: [{name: office, vms: [{name: own}]}, {name: cloud, vms: [{name: rented}]}]
  wan: {}
hybrid:
  private: {datacenter: office}
  public: {datacenter: cloud}
  limits: {disclosure: unlimited}
  split: true
  items: [{name: A, size: 100 MB, storage_cost: $5, sensitive_cells: 1000}]
  queries:
    - {name: q, private_time: 100 s, public_time: 25 s, cost: $10, result: 10 MB, needs: [A], divisible: true}
";
const UNCHECKED: &str = "policies.partitioner=greedy";

fn one(changes: &[&str]) -> Finished {
    run(ONE, &set(changes))
}

#[test]
fn time_cost_upload_and_disclosure_follow_the_share() {
    for partitioner in ["exact", "cpp-dp", "greedy"] {
        assert_metrics(
            &one(&[&format!("policies.partitioner={partitioner}")]),
            &[
                ("hybrid.planned_time_s", 20.0),
                ("hybrid.time_s", 20.0),
                ("hybrid.all_private_time_s", 100.0),
                ("hybrid.planned_money_usd", 12.0),
                ("hybrid.money_usd", 12.0),
                ("hybrid.upload_bytes", 80e6),
                ("hybrid.result_bytes", 8e6),
                ("hybrid.disclosure_sent_cells", 800.0),
                ("hybrid.queries_split", 1.0),
                ("hybrid.runs_completed", 1.0),
            ],
        );
    }
}

#[test]
fn each_limit_caps_the_share() {
    let disclosing = one(&["hybrid.limits.disclosure=400"]);
    assert_metrics(&disclosing, &[("hybrid.time_s", 60.0), ("hybrid.disclosure_cells", 400.0)]);
    assert_metrics(&one(&["hybrid.limits.money=$3"]), &[("hybrid.time_s", 80.0), ("hybrid.money_usd", 3.0)]);
}

#[test]
fn a_query_stays_whole_unless_it_may_be_split() {
    for (change, seconds) in [
        ("hybrid.split=false", 25.0),
        ("hybrid.queries.q.divisible=false", 25.0),
        ("hybrid.queries.q.merge_time=30 s", 25.0),
        ("hybrid.items.A.never_public=true", 100.0),
        ("policies.partitioner=all-private", 100.0),
        ("policies.partitioner=all-public", 25.0),
    ] {
        assert_metrics(&one(&[change]), &[("hybrid.time_s", seconds)]);
    }
    assert_says(&warnings(&one(&["hybrid.queries.q.divisible=false"])), "`split` has no effect");
}

#[test]
fn each_run_is_merged_at_home_once_both_parts_are_there() {
    // A share of 0.816 gives 18.4 s and a merge at home, and 20.4 s there. Only the last merge has to wait.
    for (runs, seconds) in [(1.0, 22.4), (3.0, 63.2)] {
        let run = one(&[
            UNCHECKED,
            "hybrid.queries.q.merge_time=2 s",
            &format!("hybrid.queries.q.frequency={runs}"),
        ]);
        assert_metrics(
            &run,
            &[
                ("hybrid.planned_time_s", 20.4 * runs),
                ("hybrid.time_s", seconds),
                ("hybrid.runs_completed", runs),
            ],
        );
    }
}

#[test]
fn exact_takes_rows_home_until_the_overheads_are_covered() {
    // All rows take 25 s to upload and 2.5 s to return, so the sides end together at a share of 100 / 152.5.
    let slow = "platform.wan.bandwidth=4 MB/s";
    assert_metrics(&one(&[slow, UNCHECKED]), &[("hybrid.time_s", 42.0)]);
    approx::assert_relative_eq!(one(&[slow]).metric("hybrid.time_s"), 52.5 / 1.525, max_relative = 0.01);
    // The upload costs $15 more than the plan counts, so $3 buy a tenth of the rows and not a fifth.
    let dear = one(&["platform.datacenters.office.egress_price=$150/GB", "hybrid.limits.money=$3"]);
    assert_metrics(&dear, &[("hybrid.budget_overrun_usd", 0.0), ("hybrid.time_s", 90.0)]);
}

#[test]
fn a_crash_repeats_only_its_own_part_and_a_lost_part_loses_the_run() {
    let crash = "faults=[{vm: rented, at: 10 s, for: 5 s}]";
    assert_metrics(&one(&[crash]), &[("hybrid.time_s", 35.0), ("hybrid.wasted_s", 10.0)]);
    let failed = Sandbox::new().run(ONE, &set(&[crash, "recovery.retries=0"])).expect(3);
    assert_metrics(&failed, &[("hybrid.runs_completed", 0.0), ("hybrid.runs_unfinished", 1.0)]);
}

#[test]
fn a_query_that_arrives_is_split_and_uploads_only_the_rows_that_are_not_there() {
    let query = |name, public| {
        format!("{{name: {name}, private_time: 100 s, public_time: {public}, needs: [A], divisible: true}}")
    };
    let queries = format!("hybrid.queries=[{}, {}]", query("even", "100 s"), query("fast", "25 s"));
    for partitioner in ["policies.partitioner=exact", UNCHECKED] {
        assert_metrics(
            &one(&[partitioner, &queries, "hybrid.arrivals={every: 60 s}"]),
            &[
                ("hybrid.response_mean_s", 35.0),
                ("hybrid.upload_bytes", 80e6),
                ("hybrid.disclosure_sent_cells", 800.0),
                ("hybrid.money_usd", 4.0),
            ],
        );
    }
}

#[test]
fn the_sensitive_rows_of_a_table_stay_at_home_first() {
    let sandbox = Sandbox::new();
    let changes = [
        "hybrid.split=true",
        "hybrid.limits.disclosure=0",
        "hybrid.catalog.tables.t.sensitive_fraction=30%",
        "hybrid.queries=[{name: total, sql: select avg(v) from t}, {name: kept, sql: select max(hidden) from t}]",
    ];
    let run = sandbox.run(SQL, &[&set(&changes)[..], &["--out", "out"]].concat()).expect(0);
    // An average travels as a sum and a count.
    assert_metrics(
        &run,
        &[
            ("hybrid.upload_bytes", 700e6),
            ("hybrid.disclosure_sent_cells", 0.0),
            ("hybrid.result_bytes", 16.0),
        ],
    );
    // Three tenths of 300.001 s and a merge of 40 B, which goes before the 450.001 s of the barred query.
    let rows = sandbox.table("out/partition.csv");
    for (row, finish) in rows.iter().zip([90.000_304, 540.001_304]) {
        approx::assert_relative_eq!(row["finish_s"].parse::<f64>().unwrap(), finish, epsilon = 1e-8);
    }
    let cells = |row: usize| ["side", "public_share", "reason"].map(|column| rows[row][column].as_str());
    assert_eq!([cells(0), cells(1)], [["both", "0.7", ""], ["private", "0", "never_public"]]);
    assert_eq!(sandbox.table("out/disclosure.csv")[0]["bytes"], "700000000");
}

#[test]
fn sql_that_cannot_be_merged_cannot_be_called_divisible() {
    let scenario = SQL.replace("sql: select hidden from t", "divisible: true, sql: select median(v) from t");
    assert_refused(&scenario, &["the partial results of `own` cannot be merged"]);
}
