//! Under the default partitioner, a plan holds on its platform.

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{self, RunOptions};
use cumulo::model::Stream;
use cumulo::policies::Registry;
use serde_json::{Value, json};

use super::{assert_metrics, set, warnings};
use crate::support::{Sandbox, assert_says, run};

/// The paper's best plan sends `heavy`, which takes 8,000 s to upload. `light` takes 8 s.
const UPLOADS: &str = "
platform:
  datacenters: [{name: office, vms: [{name: own}]}, {name: cloud, vms: [{name: rented, count: 10}]}]
  wan: {bandwidth: 100 Mbps}
hybrid:
  private: {datacenter: office}
  public: {datacenter: cloud}
  limits: {disclosure: unlimited}
  items: [{name: salaries, size: 100 GB, sensitive_cells: 1000000}, {name: tides, size: 100 MB}]
  queries:
    - {name: heavy, private_time: 100 s, public_time: 10 s, needs: [salaries]}
    - {name: light, private_time: 60 s, public_time: 10 s, needs: [tides]}
";
const RENTED: &str = "platform.datacenters.cloud.vms.rented";
const ARRIVING: &str = "hybrid.arrivals={every: 0 s}";

#[test]
fn a_plan_that_loses_to_its_upload_is_made_again() {
    let expected =
        [("hybrid.time_s", 100.0), ("hybrid.queries_public", 1.0), ("hybrid.disclosure_cells", 0.0)];
    let sandbox = Sandbox::new();
    let finished = sandbox.run(UPLOADS, &["--out", "out"]).expect(0);
    assert_metrics(&finished, &expected);
    assert_metrics(&finished, &[("hybrid.replanned", 1.0), ("hybrid.all_private_time_s", 160.0)]);
    assert_eq!(warnings(&finished), "[]");
    assert_eq!(sandbox.table("out/partition.csv")[0]["reason"], "overheads");
    let summary = sandbox.call(&["run", "scenario.yaml"]).expect(0).stdout;
    assert_says(&summary, "against 160 s for staying private");
    assert!(!summary.contains("proven"), "{summary}");
    assert_metrics(&run(UPLOADS, &set(&[ARRIVING])), &expected);
}

#[test]
fn what_cannot_win_stays_private() {
    let hourly = format!("{RENTED}={{name: rented, count: 10, price: $1/h, billing: {{increment: 1 h}}}}");
    for changes in [
        // With the upload and the run, this only ties with the 160 s at home.
        [format!("{RENTED}.boot=142 s").as_str(), "hybrid.limits.money=unlimited"],
        [&hourly, "hybrid.limits.money=$9.99"],
        ["platform.datacenters.office.egress_price=$1/GB", "hybrid.limits.money=$0.09"],
        ["platform.datacenters.cloud.storage=99 MB", "hybrid.limits.money=unlimited"],
        ["hybrid.queries.light.result=2 GB", "hybrid.limits.money=unlimited"],
    ] {
        for arrivals in [&[][..], &[ARRIVING]] {
            let finished = run(UPLOADS, &set(&[&changes, arrivals].concat()));
            assert_metrics(
                &finished,
                &[("hybrid.time_s", 160.0), ("hybrid.money_usd", 0.0), ("hybrid.queries_public", 0.0)],
            );
        }
    }
}

#[test]
fn a_budget_buys_whole_increments() {
    // $15 would pay for 90 minutes, but buys one hour: three of the six queries.
    let queries: Vec<Value> =
        (0..6).map(|at| json!({"name": format!("q{at}"), "private_time": "2 h", "public_time": "20 min", "needs": []})).collect();
    let changes = [
        &format!("{RENTED}={{name: rented, count: 10, price: $1/h, billing: {{increment: 1 h}}}}"),
        &format!("hybrid.queries={}", json!(queries)),
        "hybrid.limits.money=$15",
    ];
    for arrivals in [&[][..], &[ARRIVING]] {
        let finished = run(UPLOADS, &set(&[&changes, arrivals].concat()));
        assert_metrics(
            &finished,
            &[("hybrid.queries_public", 3.0), ("hybrid.money_usd", 10.0), ("hybrid.time_s", 6.0 * 3600.0)],
        );
    }
}

#[test]
fn a_tie_among_many_queries_discloses_least() {
    // Any thirty of the sixty balance the sides, and only every second one is sensitive.
    let items: Vec<Value> = (0..60)
        .map(|at| json!({"name": format!("d{at}"), "sensitive_cells": (at + 1) % 2 * (100 + at)}))
        .collect();
    let query = |at| json!({"name": format!("q{at}"), "private_time": "10 s", "public_time": "10 s", "needs": [format!("d{at}")]});
    let queries: Vec<Value> = (0..60).map(query).collect();
    let changes = [format!("hybrid.items={}", json!(items)), format!("hybrid.queries={}", json!(queries))];
    let finished = run(UPLOADS, &set(&[&changes[0], &changes[1]]));
    assert_metrics(&finished, &[("hybrid.time_s", 300.0), ("hybrid.disclosure_cells", 0.0)]);
}

fn random_scenario(seed: u64) -> Value {
    let mut stream = Stream::new(seed, "scenario");
    let mut pick = |choices: &[&str]| choices[stream.below(choices.len())].to_owned();
    let group = |name: &str, pick: &mut dyn FnMut(&[&str]) -> String| {
        json!({
            "name": name,
            "count": 2,
            "boot": pick(&["0 s", "20 s", "200 s"]),
            "price": pick(&["$0/h", "$3.6/h", "$18/h"]),
            "billing": {"increment": pick(&["1 s", "1 min", "5 min"]), "minimum": pick(&["0 s", "2 min"])},
        })
    };
    let office = json!({"name": "office", "egress_price": pick(&["$0/GB", "$1/GB"]), "vms": [group("own", &mut pick)]});
    let rented = [group("small", &mut pick), group("large", &mut pick)];
    let cloud = json!({"name": "cloud", "egress_price": pick(&["$0/GB", "$1/GB"]), "vms": rented});
    let items =
        ["a", "b", "c"].map(|name| json!({"name": name, "size": pick(&["0 B", "100 MB", "900 MB", "5 GB"])}));
    let queries = [0, 1, 2, 3, 4, 5].map(|at| {
        json!({
            "name": format!("q{at}"),
            "frequency": 1 + at % 3,
            "private_time": pick(&["10 s", "70 s", "300 s"]),
            "public_time": pick(&["5 s", "30 s", "65 s"]),
            "result": pick(&["0 B", "50 MB", "700 MB"]),
            "needs": [pick(&["a", "b", "c"])],
        })
    });
    let mut hybrid = json!({
        "private": {"datacenter": "office"},
        "public": {"datacenter": "cloud"},
        "limits": {"money": pick(&["$1", "$3", "$8", "unlimited"])},
        "items": items,
        "queries": queries,
    });
    if seed % 2 == 1 {
        hybrid["arrivals"] = json!({"poisson": pick(&["1/s", "2/min", "20/h"])});
    }
    let wan = json!({"bandwidth": "10 MB/s", "latency": pick(&["0 s", "2 s"])});
    json!({"seed": seed, "platform": {"datacenters": [office, cloud], "wan": wan}, "hybrid": hybrid})
}

#[test]
fn no_default_plan_loses_or_overruns_on_random_platforms() {
    let registry = Registry::standard();
    let mut replanned = 0;
    let mut placed_on_arrival = 0;
    for seed in 0..600 {
        let text = random_scenario(seed).to_string();
        let resolved = Document::parse("s.yaml".as_ref(), &text).unwrap().resolve(&Files::default()).unwrap();
        let metrics = lab::run(&resolved.scenario, &registry, RunOptions::default()).unwrap().metrics;
        let metric = |name: &str| {
            metrics.get(&format!("hybrid.{name}")).unwrap_or_else(|| panic!("no {name}: {text}"))
        };
        assert!(metric("time_s") <= metric("all_private_time_s"), "{text}");
        assert_eq!(metric("budget_overrun_usd"), 0.0, "{text}");
        if metric("queries_public") > 0.0 {
            placed_on_arrival += seed % 2;
            replanned += u64::from(metrics.get("hybrid.replanned") == Some(1.0));
        }
    }
    assert!(
        replanned > 40 && placed_on_arrival > 100,
        "{replanned} planned again, {placed_on_arrival} on arrival"
    );
}
