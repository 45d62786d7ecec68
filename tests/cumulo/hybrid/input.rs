//! The `hybrid` section and its files.

use super::{ITEMS, SQL, assert_metrics, set};
use crate::support::{Sandbox, run};

#[track_caller]
fn refused(scenario: &str, change: &str, words: &str) {
    let stderr = Sandbox::new().run(scenario, &set(&[change])).expect(2).stderr;
    assert!(stderr.contains(words), "{change}: `{words}` is not in:\n{stderr}");
}

#[test]
fn bad_items_and_queries_are_refused() {
    for (change, words) in [
        ("hybrid.limits.disclosure=null", "`limits.disclosure` must be stated"),
        ("hybrid.limits.disclosure=-1", "not a count of cells"),
        ("hybrid.limits.money=45", "$45"),
        ("hybrid.items.B.name=A", "already"),
        ("hybrid.queries.q2.name=q1", "already a query"),
        ("hybrid.queries.q1.needs=[C]", "no item named `C`"),
        ("hybrid.queries.q1.needs=null", "needs: []"),
        ("hybrid.queries.q1.public_time=null", "needs `public_time`"),
        ("hybrid.queries.q1.frequency=-1", "frequency"),
        ("hybrid.queries.q1.frequency=1e15", "290 years"),
        (
            "hybrid.queries.q1={name: q1, frequency: 1e9, private_time: 1 ms, public_time: 1 ms, needs: []}",
            "runs times VMs",
        ),
        ("hybrid.items.A.storage_cost=$1e14", "add up to over"),
        ("hybrid.items.A.sensitive_cells=18446744073709551615", "add up to over"),
        ("hybrid.public.datacenter=office", "different datacenters"),
        ("hybrid.public.datacenter=clod", "did you mean `cloud`"),
        ("platform.datacenters.cloud.vms=[]", "no VMs"),
        ("hybrid.queries.q1={name: q1, sql: select 1}", "needs a catalogue"),
        ("hybrid.arrivals={at: [1 s]}", "each of the 3 queries"),
        ("policies.partitioner={exact: {tolerance: 1}}", "below 1"),
        ("policies.partitioner={cpp-dp: {grid: 0}}", "from 1 to 500"),
    ] {
        refused(ITEMS, change, words);
    }
}

#[test]
fn bad_catalogues_and_sql_are_refused() {
    for (change, words) in [
        ("hybrid.limits={}", "`limits.disclosure` must be stated"),
        ("hybrid.private.throughput=0", "above 0"),
        ("hybrid.private.throughput=null", "without a throughput"),
        ("hybrid.private.throughput_per_vm=1 MB/s", "not both"),
        ("hybrid.catalog.tables.t.sensitive_fraction=5", "`5%`"),
        ("hybrid.catalog.tables.t.columns.hidden.name=V", "already a column"),
        ("hybrid.catalog.tables.t.columns.v.width=10", "unit"),
        ("hybrid.catalog.tables.t.columns.v.max=2024-01-01", "same kind"),
        (
            "hybrid.catalog={tpch: 1, tables: [{name: custmer, never_public: true}]}",
            "did you mean `customer`",
        ),
        (
            "hybrid.catalog={tpch: 1, tables: [{name: customer, columns: [{name: c_nam, sensitive: true}]}]}",
            "did you mean `c_name`",
        ),
        ("hybrid.queries.big.sql=select w from t", "line 1, column 8"),
        ("hybrid.queries.big.sql=report.sql", "write `file:`"),
        ("hybrid.queries.big.needs=[t.v]", "worked out from the SQL"),
        ("hybrid.queries.big.parameters={day: 1}", "placeholder"),
        ("hybrid.queries.big.sql=select 1 from t a, t b, t c", "joins each table on a key"),
        ("platform.wan=null", "no route"),
        ("hybrid.catalog.dialect=sqlit", "`sqlite`"),
    ] {
        refused(SQL, change, words);
    }
    refused(
        &format!("{SQL}policies: {{partitioner: greedy}}"),
        "platform.datacenters.cloud.storage=1 MB",
        "has 1 MB left",
    );
    let priced = SQL.replace("count: 4", "count: 4, price: $1/h");
    refused(&priced, "hybrid.prices.node=$2/h", "one place");
}

#[test]
fn limits_are_inclusive_and_may_be_shares() {
    for (money, time) in
        [("$35", 100.0), ("$34.999999", 150.0), ("50%", 150.0), ("0", 250.0), ("Unlimited", 100.0)]
    {
        assert_metrics(
            &run(ITEMS, &set(&[&format!("hybrid.limits.money={money}")])),
            &[("makespan_s", time)],
        );
    }
}

#[test]
fn an_empty_workload_takes_no_time() {
    assert_metrics(
        &run(ITEMS, &set(&["hybrid.queries=[]"])),
        &[("hybrid.planned_time_s", 0.0), ("makespan_s", 0.0)],
    );
}

#[test]
fn a_mean_width_keeps_its_fraction() {
    let finished = run(SQL, &set(&["hybrid.catalog.tables.t.columns.v.width=2.25 B"]));
    assert_metrics(&finished, &[("hybrid.upload_bytes", 2.25e8)]);
}

#[test]
fn a_folder_gives_its_sql_files_in_order_however_they_were_saved() {
    let sandbox = Sandbox::new();
    let utf16: Vec<u8> = "\u{feff}SELECT V FROM T;\r\n\r\nselect hidden from t;\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    sandbox.write("reports/b.SQL", utf16).write("reports/a.sql", "\u{feff}select * from t");
    sandbox.write("reports/._a.sql", [0xff_u8, 0]).write("reports/notes.txt", "not SQL");
    let arguments =
        ["--set", "hybrid.queries=[{folder: reports}, {name: again, file: reports/a.sql}]", "--out", "out"];
    sandbox.run(SQL, &arguments).expect(0);
    let rows = sandbox.table("out/partition.csv");
    let found: Vec<_> = rows.iter().map(|row| (row["query"].as_str(), row["needs"].as_str())).collect();
    assert_eq!(
        found,
        [("a", "t.v t.hidden"), ("b-1", "t.v"), ("b-2", "t.hidden"), ("again", "t.v t.hidden")]
    );

    let stderr =
        sandbox.write("reports/c.sql", "select v,\n  hiden from t").run(SQL, &arguments).expect(2).stderr;
    assert!(stderr.contains("c.sql:2:3") && stderr.contains("did you mean `hidden`"), "{stderr}");
}
