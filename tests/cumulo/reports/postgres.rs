//! From PostgreSQL's records to results.

use approx::assert_relative_eq;

use crate::support::{Sandbox, assert_refused, assert_says};

/// `ada` asks at 0 s for 2 s, and `bo` at 1 s for 3 s.
const LOG: &str = r#"{"timestamp":"2024-05-01 12:00:02.000 CEST","user":"ada","dbname":"shop","session_id":"66322ec0.1","ps":"SELECT","error_severity":"LOG","message":"duration: 2000.000 ms  statement: SELECT 1"}
{"timestamp":"2024-05-01 12:00:04.000 CEST","user":"bo","dbname":"shop","session_id":"66322ec0.2","ps":"SELECT","error_severity":"LOG","message":"duration: 3000.000 ms  statement: SELECT 2"}
"#;

const CSV_LOG: &str = "2024-05-01 12:00:02.000 UTC,ada,shop,1,,66322ec0.1,1,SELECT,,,0,LOG,00000,duration: 2000.000 ms,,,,,,,,,\n";

const STATEMENTS: &str = "queryid,calls,mean_exec_time,stddev_exec_time\n1,3,1,0.5\n2,1,9,0\n";

const STATS: &str = "schemaname,tablename,attname,null_frac,avg_width,n_distinct,reltuples
public,people,id,0,8,-1,1000000\npublic,people,ssn,0.5,12,-0.5,1000000\ncrm,people,id,0,8,-1,10\n";

const ONE_VM: &str = "platform: {datacenters: [{name: dc, vms: [{name: vm}]}]}\n";

#[test]
fn a_replayed_query_arrives_its_duration_before_its_stamp() {
    let sandbox = Sandbox::new();
    sandbox.write("pg.log", LOG);
    let scenario = format!("{ONE_VM}tenants: [{{name: db, arrivals: {{replay: {{file: pg.log}}}}}}]");
    let by_user = sandbox.run(&scenario, &[]).expect(0);
    assert_eq!(["makespan_s", "tenant.db-bo.latency_mean_s"].map(|name| by_user.metric(name)), [5.0, 4.0]);
    let by_database =
        sandbox.run(&scenario, &["--set", "tenants.db.arrivals.replay.tenant=database"]).expect(0);
    assert_eq!(by_database.metric("tenant.db-shop.queries_completed"), 2.0);
    sandbox.write("pg.log", "0 1 28908 0 1714564800 389609\n");
    assert_says(&sandbox.run(&scenario, &[]).expect(2).stderr, "`pgbench --log`");
}

#[test]
fn statements_are_drawn_by_their_calls() {
    let tenant = "{name: db, arrivals: {every: 1 s}, duration: 10000 s, queries: {file: s.csv}}";
    let ended =
        Sandbox::new().write("s.csv", STATEMENTS).run(&format!("{ONE_VM}tenants: [{tenant}]"), &[]).expect(0);
    assert_relative_eq!(ended.metric("latency_mean_s"), 0.003, max_relative = 0.04);
    assert_refused(
        &format!("{ONE_VM}tenants: [{}]", tenant.replace("file", "fle")),
        &["scenario.yaml:2:", "`file`"],
    );
}

#[test]
fn statistics_give_the_tables_and_the_scenario_adds_what_is_sensitive() {
    let sandbox = Sandbox::new();
    sandbox.write("stats.csv", STATS);
    let scenario = |table: &str, sql: &str| {
        format!(
            "platform: {{datacenters: [{{name: own, vms: [{{name: a}}]}}, {{name: cloud, vms: [{{name: b}}]}}], wan: {{}}}}
hybrid:
  private: {{datacenter: own, throughput: 1 MB/s}}
  public: {{datacenter: cloud, throughput: 1 GB/s}}
  limits: {{disclosure: unlimited}}
  catalog: {{statistics: stats.csv, tables: [{{name: {table}, columns: [{{name: ssn, sensitive: true}}]}}]}}
  queries: [{{name: q, sql: 'SELECT * FROM {sql}'}}]
policies: {{partitioner: all-public}}"
        )
    };
    for (table, sql, cells) in [
        ("people", "public.people", 1e6),
        ("public.people", "people", 1e6),
        ("people", "PEOPLE", 1e6),
        ("people", "crm.people", 0.0),
    ] {
        let ended = sandbox.run(&scenario(table, sql), &[]).expect(0);
        assert_eq!(ended.metric("hybrid.disclosure_cells"), cells, "{table}, {sql}");
    }
    assert_says(
        &sandbox.run(&scenario("poeple", "people"), &[]).expect(2).stderr,
        "needs `rows` and `columns`",
    );
    assert_says(
        &sandbox.run(&scenario("crm.people", "people"), &[]).expect(2).stderr,
        "`ssn` needs a `width`",
    );
}

#[test]
fn each_record_runs_as_it_is_and_as_init_writes_it() {
    for (file, text) in [("a.json", LOG), ("b.csv", CSV_LOG), ("c.csv", STATEMENTS), ("d.txt", STATS)] {
        let sandbox = Sandbox::new();
        let bare =
            sandbox.write(file, text).write("other/.keep", "").call(&["run", file, "--json"]).expect(0);
        assert_says(&bare.stderr, "this assumes the built-in platform");
        sandbox.call(&["init", file, "--out", "other/s.yaml"]).expect(0);
        let written = sandbox.call(&["run", "other/s.yaml", "--json"]).expect(0);
        assert!(
            bare.metric("makespan_s") > 0.0 && bare.json()["metrics"] == written.json()["metrics"],
            "{file}"
        );
    }
}

#[test]
fn a_damaged_record_is_refused_as_what_it_is() {
    for (text, words) in [
        (LOG[..LOG.len() - 9].to_owned(), "jsonlog"),
        (STATEMENTS.replace("1,3,1,0.5", "1,3"), "ends before the column `mean_exec_time`"),
        (STATS.replace(",10\n", ",-1\n"), "never been analysed"),
        ("2024-05-01 12:00:00.000 UTC [7] LOG:  duration: 1.0 ms\n".to_owned(), "log_destination"),
    ] {
        assert_says(&Sandbox::new().write("record", text).call(&["run", "record"]).expect(2).stderr, words);
    }
}
