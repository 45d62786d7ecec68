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

use crate::support::repository;

const INSTANCES: &str = include_str!("oracles/instances.json");
const EXPERIMENT: &str = include_str!("oracles/experiment.json");
/// The shares of `lineitem` that are sensitive in the experiment.
const PERCENTS: [u64; 3] = [1, 5, 10];

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).expect("JSON")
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

/// An oracle's instance from its `[money, cells]` pairs, with money in units of this many micro-dollars.
fn instance<'a>(
    items: impl Iterator<Item = [&'a Value; 2]>,
    queries: &Value,
    limits: [&Value; 2],
    unit: u64,
) -> Instance {
    let spend = |[money, cells]: [&Value; 2]| Spend {
        micro_dollars: money.as_u64().map_or(u64::MAX, |money| money * unit),
        cells: cells.as_u64().unwrap_or(u64::MAX),
    };
    let query = |query: &Value| Query {
        frequency: whole(&query[0]),
        private_time: Duration(whole(&query[1]) * 1_000_000),
        public_time: Duration(whole(&query[2]) * 1_000_000),
        micro_dollars: whole(&query[3]) * unit,
        needs: list(&query[4]).iter().map(|item| ItemId::new(whole(item) as usize)).collect(),
        ..Query::default()
    };
    Instance {
        items: items.map(|item| Item { spend: spend(item), ..Item::default() }).collect(),
        queries: list(queries).iter().map(query).collect(),
        limits: spend(limits),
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
    resolved.scenario.hybrid.expect("a hybrid workload").instance.clone()
}

fn needs<'a>(instance: &'a Instance, query: &Query) -> BTreeSet<&'a str> {
    query.needs.iter().map(|&item| instance.items[item].name.as_str()).collect()
}

fn figures(query: &Query) -> [u64; 3] {
    [query.private_time.0 / 1_000_000, query.public_time.0 / 1_000_000, query.micro_dollars]
}

#[test]
fn the_solvers_give_the_recorded_times() {
    for case in list(&parsed(INSTANCES)["instances"]) {
        let items = list(&case["items"]).iter().map(|item| [&item[0], &item[1]]);
        let in_dollars =
            instance(items, &case["queries"], [&case["limits"][0], &case["limits"][1]], 1_000_000);
        let (time, proof) = solve(&in_dollars, json!({"exact": {"tolerance": 0}}));
        assert_eq!((time, proof.unwrap().complete), (whole(&case["optimum"]), true), "{}", case["name"]);
        for (grid, recorded) in [10, 50].into_iter().zip(list(&case["dp"])) {
            assert_eq!(
                solve(&in_dollars, json!({"cpp-dp": {"grid": grid}})).0,
                whole(recorded),
                "{}",
                case["name"]
            );
        }
    }
}

#[test]
fn the_solvers_give_the_experiments_recorded_times() {
    let oracle = parsed(EXPERIMENT);
    for case in list(&oracle["results"]) {
        let level = PERCENTS.iter().position(|&percent| case[0] == percent).unwrap();
        let items = list(&oracle["items"]).iter().map(|item| [&item[1], &item[2][level]]);
        let instance = instance(items, &oracle["queries"], [&case[1], &case[2]], 1);
        let [least, best, programme] = [3, 4, 5].map(|position| whole(&case[position]));
        assert_eq!(solve(&instance, json!("cpp-dp")).0, programme, "{case}");
        let (time, proof) = solve(&instance, json!("exact"));
        assert!(time >= least && time as f64 * 0.9999 <= best as f64, "{time} in {case}");
        assert!(proof.unwrap().complete && proof.unwrap().lower_bound_ms <= best, "{proof:?} in {case}");
    }
}

#[test]
fn the_shipped_sql_gives_the_experiments_estimates() {
    let oracle = parsed(EXPERIMENT);
    let items = list(&oracle["items"]);
    for (level, percent) in PERCENTS.into_iter().enumerate() {
        let instance = tpch_instance(None, &percent.to_string());
        assert_eq!(instance.queries.len(), list(&oracle["queries"]).len());
        for (query, recorded) in instance.queries.iter().zip(list(&oracle["queries"])) {
            let names =
                list(&recorded[4]).iter().map(|item| items[whole(item) as usize][0].as_str().unwrap());
            assert_eq!(needs(&instance, query), names.collect(), "{}", query.name);
            assert_eq!(
                figures(query),
                [1, 2, 3].map(|position| whole(&recorded[position])),
                "{}",
                query.name
            );
        }
        for recorded in items {
            let spend = instance.items.iter().find(|item| recorded[0] == item.name).unwrap().spend;
            assert_eq!(
                spend,
                Spend { micro_dollars: whole(&recorded[1]), cells: whole(&recorded[2][level]) }
            );
        }
    }
}

#[test]
#[ignore = "needs the text of the TPC-H queries, in ../shared"]
fn the_tpch_queries_need_exactly_the_recorded_columns() {
    let oracle = parsed(&fs::read_to_string(repository("../shared/oracles/tpch.json")).unwrap());
    let folder = repository("../shared/data/tpch-queries");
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
    let all_public = Plan::all_public(&instance).spend();
    let all_private = Plan::all_private(&instance).loads().private_ms;
    assert_eq!(all_public, Spend { micro_dollars: 228_024_769, cells: 525_097_200 });
    for (quarters, cells, thousandths) in
        [(1, u64::MAX, 757), (2, u64::MAX, 505), (3, u64::MAX, 254), (4, u64::MAX, 167), (4, 0, 851)]
    {
        instance.limits = Spend { micro_dollars: all_public.micro_dollars * quarters / 4, cells };
        assert_eq!((solve(&instance, json!("exact")).0 * 1_000 + all_private / 2) / all_private, thousandths);
    }
}
