//! Disclosures, costs and progress that a plan must not overlook.

use crate::support::{assert_refused, run};

const PLATFORM: &str = "
platform:
  datacenters: [{name: a, vms: [{name: p}]}, {name: b, storage_price: $1/GB/month, vms: [{name: r, count: 10}]}]
  wan: {bandwidth: 1 GB/s}
hybrid:
  private: {datacenter: a, throughput: 1 MB/s}
  public: {datacenter: b, throughput: 100 MB/s}
";

#[test]
fn sql_in_which_some_database_reads_more_than_is_named_is_refused() {
    let columns = "[{name: id, width: 4 B}, {name: ssn, width: 9 B, sensitive: true}]";
    let tables =
        format!("[{{name: t, rows: 10, columns: {columns}}}, {{name: u, rows: 10, columns: {columns}}}]");
    for (sql, words) in [
        ("select id from t natural join (select cast(ssn as text) from u) x", "NATURAL"),
        ("select id as p from t p where concat(p) like '%1%'", "whole row"),
    ] {
        let workload = format!(
            "  limits: {{disclosure: 0}}\n  catalog: {{tables: {tables}}}\n  queries: [{{name: q, sql: \"{sql}\"}}]"
        );
        assert_refused(&format!("{PLATFORM}{workload}"), &[words]);
    }
}

#[test]
fn a_comment_in_sql_whose_lines_yaml_has_joined_is_refused() {
    let scenario = |sql: &str| {
        let columns = "[{name: id, width: 4 B}, {name: ssn, width: 9 B, never_public: true}]";
        let catalog = format!("{{tables: [{{name: t, rows: 1e6, columns: {columns}}}]}}");
        let sql = sql.replace('\n', "\n        ");
        format!(
            "{PLATFORM}  limits: {{disclosure: 0}}\n  catalog: {catalog}\n  queries:\n    - name: q\n      sql: {sql}\n"
        )
    };
    let lines = "select id from t -- some\nwhere ssn > 1";
    for joined in [
        format!(">\n{lines}"),
        format!(">-\n{lines}"),
        format!("'{lines}'"),
        format!("\"{lines}\""),
        lines.to_owned(),
    ] {
        assert_refused(&scenario(&joined), &["joined the lines", "`sql: |`"]);
    }
    for (sql, public) in [
        (format!("|\n{lines}"), 0.0),
        (format!("{lines:?}"), 0.0),
        (">\nselect id from t -- all of it".to_owned(), 1.0),
        (">\nselect id, '--' /* some */\nfrom t".to_owned(), 1.0),
    ] {
        assert_eq!(run(&scenario(&sql), &[]).metric("hybrid.queries_public"), public, "{sql}");
    }
}

#[test]
fn a_cost_that_is_not_given_follows_from_the_prices() {
    // Ten VMs for ten hours at $0.10, and a result at $0.12 with its GET.
    let processing = "  catalog: {tpch: 1}
  queries: [{name: q, needs: [], private_time: 100 h, public_time: 10 h, result: 1 GB}]";
    let storage = "  items: [{name: big, size: 100 GB}]
  queries: [{name: q, needs: [big], private_time: 1000 s, public_time: 10 s}]";
    for (workload, dollars) in [(processing, 10.120_001), (storage, 100.0)] {
        let scenario = format!("{PLATFORM}{workload}");
        approx::assert_abs_diff_eq!(
            run(&scenario, &[]).metric("hybrid.planned_money_usd"),
            dollars,
            epsilon = 2e-6
        );
        assert_eq!(run(&scenario, &["--set", "hybrid.limits.money=$1"]).metric("hybrid.queries_public"), 0.0);
    }
}

#[test]
fn an_arrival_counts_only_what_is_left_of_the_run_before_it() {
    let workload = "  arrivals: {at: [0 s, 99 s]}
  queries: [{name: q, private_time: 100 s, public_time: 101 s}, {name: z, private_time: 10 s, public_time: 50 s}]";
    assert_eq!(run(&format!("{PLATFORM}{workload}"), &[]).metric("makespan_s"), 110.0);
}
