//! The estimators and solvers against answers that were worked out apart from them.

use std::collections::BTreeSet;
use std::fs;

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::model::hybrid::{Instance, Item, ItemId, Plan, Query, Spend, tpch};
use cumulo::model::units::Duration;
use cumulo::model::{Id, KeyPath, PolicyChoice};
use cumulo::policies::Registry;
use cumulo::sim::hybrid::{Partitioner, Proof};
use serde_json::{Value, json};

use crate::support::{repository, shared};

fn oracle(name: &str) -> Option<Value> {
    Some(
        serde_json::from_str(
            &fs::read_to_string(shared(&format!("oracles/{name}.json"))?).expect("a readable oracle"),
        )
        .expect("JSON"),
    )
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

fn whole(value: &Value) -> u64 {
    value.as_u64().expect("a whole number")
}

fn texts(value: &Value) -> BTreeSet<&str> {
    list(value).iter().map(|text| text.as_str().expect("a text")).collect()
}

/// An oracle's instance, with its money in units of this many micro-dollars.
fn instance(items: &Value, queries: &Value, limits: &Value, unit: u64) -> Instance {
    let item = |item: &Value| Item {
        spend: Spend {
            micro_dollars: whole(&item["storage_cost"]) * unit,
            cells: whole(&item["sensitive_cells"]),
        },
        ..Item::default()
    };
    let query = |query: &Value| Query {
        frequency: whole(&query["frequency"]),
        private_time: Duration(whole(&query["private_time"]) * 1_000_000),
        public_time: Duration(whole(&query["public_time"]) * 1_000_000),
        micro_dollars: whole(&query["processing_cost"]) * unit,
        needs: (0..list(items).len())
            .filter(|&at| list(&query["needs"]).contains(&items[at]["id"]))
            .map(ItemId::new)
            .collect(),
        ..Query::default()
    };
    let limit = |name: &str, unit: u64| limits[name].as_u64().map_or(u64::MAX, |limit| limit * unit);
    Instance {
        items: list(items).iter().map(item).collect(),
        queries: list(queries).iter().map(query).collect(),
        limits: Spend { micro_dollars: limit("money_limit", unit), cells: limit("disclosure_limit", 1) },
    }
}

/// The time of the partitioner's plan, which must be within the limits.
fn solve(instance: &Instance, choice: Value) -> (u64, Option<Proof>) {
    let choice: PolicyChoice = serde_json::from_value(choice).expect("a policy");
    let mut partitioner =
        Registry::standard().build::<dyn Partitioner>(&choice, &KeyPath::default()).expect("a partitioner");
    let partition = partitioner.partition(instance).expect("a plan");
    let plan = Plan::with_public(instance, partition.public);
    assert!(plan.spend().fits(instance.limits));
    (plan.loads().longest_ms(), partition.proof)
}

/// The shipped TPC-H scenario, with these queries in place of its own if there are any.
fn tpch_instance(queries: Option<Value>, percent: &str) -> Instance {
    let path = repository("scenarios/hybrid-tpch.yaml");
    let mut text = fs::read_to_string(&path)
        .expect("the shipped scenario")
        .replace("fraction: 5%", &format!("fraction: {percent}%"));
    if let Some(queries) = queries {
        text = format!("{}  queries: {queries}", text.split_once("  queries:").expect("a list of queries").0);
    }
    let resolved =
        Document::parse(&path, &text).expect("YAML").resolve(&Files::default()).expect("a valid scenario");
    resolved.scenario.hybrid.expect("a hybrid workload").instance
}

fn needs<'a>(instance: &'a Instance, query: &Query) -> BTreeSet<&'a str> {
    query.needs.iter().map(|&item| instance.items[item].name.as_str()).collect()
}

fn figures(query: &Query) -> [u64; 3] {
    [query.private_time.0 / 1_000_000, query.public_time.0 / 1_000_000, query.micro_dollars]
}

#[test]
fn the_solvers_give_the_recorded_times() {
    let Some(oracle) = oracle("cpp") else { return };
    for case in list(&oracle["instances"]) {
        let in_dollars = instance(&case["items"], &case["queries"], case, 1_000_000);
        let (time, proof) = solve(&in_dollars, json!({"exact": {"tolerance": 0}}));
        assert_eq!(
            (time, proof.unwrap().complete),
            (whole(&case["optimum"]["overall_run_time"]), true),
            "{}",
            case["name"]
        );
        for grid in [10, 50] {
            let recorded = whole(&case["dp_run_time"][grid.to_string()]);
            assert_eq!(solve(&in_dollars, json!({"cpp-dp": {"grid": grid}})).0, recorded, "{}", case["name"]);
        }
    }
}

#[test]
fn the_solvers_give_the_experiments_recorded_times() {
    let Some(oracle) = oracle("cpp_experiment") else { return };
    for case in list(&oracle["results"]) {
        let items = &oracle["items_by_lineitem_percent"][case["lineitem_percent"].to_string()];
        let instance = instance(items, &oracle["queries"], case, 1);
        // Where the disclosure limit cannot bind, the file repeats the programme's time at 1% sensitivity,
        // although the sensitive cells still shape the grid.
        if case["lineitem_percent"] == 1 || instance.limits.cells < Plan::all_public(&instance).spend().cells
        {
            assert_eq!(solve(&instance, json!("cpp-dp")).0, whole(&case["dp_run_time"]), "{case}");
        }
        let (time, proof) = solve(&instance, json!("exact"));
        let (least, best) = (whole(&case["lower_bound"]), whole(&case["best_run_time"]));
        assert!(time >= least && time as f64 * 0.9999 <= best as f64, "{time} in {case}");
        assert!(proof.unwrap().complete && proof.unwrap().lower_bound_ms <= best, "{proof:?} in {case}");
    }
}

#[test]
fn both_the_experiments_sql_and_ours_give_its_estimates() {
    let Some(oracle) = oracle("cpp_experiment") else { return };
    let recorded = list(&oracle["queries"]);
    let theirs: Value =
        recorded.iter().map(|query| json!({"name": query["id"], "sql": query["sql"]})).collect();
    for (queries, percent) in [(Some(theirs), "1"), (None, "5"), (None, "10")] {
        let instance = tpch_instance(queries, percent);
        assert_eq!(instance.queries.len(), recorded.len());
        for (query, recorded) in instance.queries.iter().zip(recorded) {
            let expected =
                ["private_time", "public_time", "processing_cost"].map(|key| whole(&recorded[key]));
            assert_eq!(
                (figures(query), needs(&instance, query)),
                (expected, texts(&recorded["needs"])),
                "{}",
                query.name
            );
        }
        for recorded in list(&oracle["items_by_lineitem_percent"][percent]) {
            let spend = instance.items.iter().find(|item| recorded["id"] == item.name).unwrap().spend;
            assert_eq!(
                (spend.micro_dollars, spend.cells),
                (whole(&recorded["storage_cost"]), whole(&recorded["sensitive_cells"]))
            );
        }
    }
}

#[test]
fn the_tpch_queries_need_exactly_the_recorded_columns() {
    let (Some(oracle), Some(folder)) = (oracle("tpch"), shared("data/tpch-queries")) else { return };
    let instance = tpch_instance(Some(json!([{"folder": folder}])), "5");
    assert_eq!(instance.queries.len(), 22);
    for query in instance.queries.iter() {
        assert_eq!(
            needs(&instance, query),
            texts(&oracle["queries"][&query.name]["columns"]),
            "{}",
            query.name
        );
    }
    assert_eq!(figures(instance.queries.get(5).unwrap()), [2_157_433, 431_487, 455_460]);
    for table in tpch(1.0) {
        assert_eq!(table.rows, whole(&oracle["tables"][&table.name]["rows"]));
    }
}

#[test]
fn the_shipped_workload_gives_the_documented_trade_off() {
    let mut instance = tpch_instance(None, "10");
    assert_eq!(figures(instance.queries.get(2).unwrap()), [2_157_433, 431_487, 455_460]);
    let (all_public, all_private) =
        (Plan::all_public(&instance).spend(), Plan::all_private(&instance).loads().private_ms);
    assert_eq!(all_public, Spend { micro_dollars: 228_024_769, cells: 525_097_200 });
    for (quarters, cells, thousandths) in
        [(1, u64::MAX, 757), (2, u64::MAX, 505), (3, u64::MAX, 254), (4, u64::MAX, 167), (4, 0, 851)]
    {
        instance.limits = Spend { micro_dollars: all_public.micro_dollars * quarters / 4, cells };
        assert_eq!((solve(&instance, json!("exact")).0 * 1_000 + all_private / 2) / all_private, thousandths);
    }
}
