//! Random workloads and policies.

use cumulo::policies::Registry;
use serde_json::{Value, json};

use super::cloud::Cloud;
use super::dice::Dice;

/// So many different datacenters, from a random one on.
fn some_sites(dice: &mut Dice, cloud: &Cloud, count: usize) -> Value {
    let first = dice.between(0, cloud.sites.len() - 1);
    cloud.sites.iter().cycle().skip(first).take(count).cloned().collect()
}

fn dataset(dice: &mut Dice, cloud: &Cloud, name: &str, is_initial: bool) -> Value {
    let mut dataset = json!({"name": name, "size": dice.megabytes(0, 30)});
    dice.maybe(if is_initial { 0.4 } else { 0.05 }, &mut dataset, "at", |dice| {
        json!(dice.pick(&cloud.sites))
    });
    dice.maybe(0.06, &mut dataset, "fixed", |_| json!(true));
    if is_initial && dataset["fixed"].is_null() {
        dice.maybe(0.2, &mut dataset, "from", |dice| json!(dice.pick(&cloud.sites)));
    }
    if dataset["fixed"].is_null() && cloud.sites.len() > 1 {
        dice.maybe(0.08, &mut dataset, "at", |dice| some_sites(dice, cloud, 2));
    }
    if dataset["at"].is_null() && dataset["from"].is_null() {
        let most = cloud.sites.len().saturating_sub(1).max(1);
        dice.maybe(if is_initial { 0.1 } else { 0.02 }, &mut dataset, "residency", |dice| {
            some_sites(dice, cloud, most)
        });
        dice.maybe(0.2, &mut dataset, "residency", |_| json!("anywhere"));
    }
    dataset
}

/// Any kind of arrivals that needs no file, about one in three seconds.
pub fn arrivals(dice: &mut Dice) -> Value {
    let think = [json!("0 s"), json!("2 s"), json!({"exponential": "3 s"})];
    let kinds = [
        json!({"poisson": "0.5/s"}),
        json!({"every": "3 s"}),
        json!({"bursts": {"size": 3, "every": {"uniform": ["5 s", "9 s"]}}}),
        json!({"daily": {"mean": "0.3/s", "peak": "0.6/s", "period": "20 s"}}),
        json!({"profile": {"rates": ["0/s", "0.6/s"], "step": "5 s"}}),
        json!({"clients": {"count": 2, "think": "2 s"}}),
        json!({"clients": {"count": dice.between(1, 3), "think": dice.pick(&think)}}),
    ];
    dice.pick(&kinds)
}

pub fn workflow(dice: &mut Dice, cloud: &Cloud, position: usize) -> Value {
    let mut datasets: Vec<Value> =
        (0..dice.between(1, 3)).map(|n| dataset(dice, cloud, &format!("in{n}"), true)).collect();
    let tasks = dice.list(1, 12, |dice, number| {
        let inputs = dice.list(0, 3, |dice, _| dice.pick(&datasets)["name"].clone());
        let outputs = dice.list(0, 2, |dice, output| {
            datasets.push(dataset(dice, cloud, &format!("d{number}x{output}"), false));
            json!(format!("d{number}x{output}"))
        });
        let mut task = json!({"name": format!("t{number}"), "inputs": inputs, "outputs": outputs});
        if dice.chance(0.05) {
            task["runtimes"] = json!({dice.pick(&cloud.groups): dice.seconds(0, 10)});
        } else {
            task["runtime"] = dice.seconds(0, 10);
            dice.maybe(0.06, &mut task, "vm", |dice| cloud.vm_or_group(dice));
            dice.maybe(0.1, &mut task, "cores", |_| json!(2));
        }
        dice.maybe(0.3, &mut task, "memory", |dice| dice.megabytes(0, 100));
        dice.maybe(0.1, &mut task, "release", |dice| dice.seconds(0, 30));
        if number > 0 {
            dice.maybe(0.2, &mut task, "after", |dice| json!([format!("t{}", dice.between(0, number - 1))]));
        }
        task
    });
    let mut workflow = json!({"name": format!("w{position}"), "datasets": datasets, "tasks": tasks});
    dice.maybe(0.3, &mut workflow, "start", |dice| dice.seconds(0, 20));
    dice.maybe(0.3, &mut workflow, "deliver_to", |dice| json!(dice.pick(&cloud.sites)));
    dice.maybe(0.2, &mut workflow, "noise", |_| json!(0.3));
    dice.maybe(0.1, &mut workflow, "overhead", |_| json!("500 ms"));
    let deadlines = [json!("40 s"), json!({"factor": {"uniform": [1, 6]}}), json!({"between": 0.5})];
    dice.maybe(0.6, &mut workflow, "deadline", |dice| dice.pick(&deadlines));
    dice.maybe(0.2, &mut workflow, "budget", |_| json!({"factor": 2}));
    dice.maybe(0.3, &mut workflow, "priority", |dice| json!(dice.between(0, 2)));
    dice.maybe(0.05, &mut workflow, "dispatch", |_| json!("0.5/s"));
    workflow
}

/// Any registered policy that a scenario chooses at `path`, with parameters where it needs some.
pub fn policy(dice: &mut Dice, registry: &Registry, path: &str) -> Value {
    let entries = registry.entries().iter().filter(|entry| entry.path == path && entry.name != "plan");
    match dice.pick(&Vec::from_iter(entries.map(|entry| entry.name))) {
        "budget-heft" => json!({"budget-heft": {"budget": "$10", "evaluations": 10}}),
        "deadline" if dice.chance(0.5) => json!({"deadline": {"evaluations": 10}}),
        "deadline" => json!({"deadline": {"deadline": "1 h", "evaluations": 10}}),
        "refine" => json!({"refine": {"evaluations": 10}}),
        "pso" => json!({"pso": {"particles": 4, "rounds": 4}}),
        name @ ("dpds" | "wa-dpds" | "spss") => {
            json!({name: {"deadline": dice.seconds(10, 300), "budget": dice.pick(&["$0.02", "$0.20", "$10"])}})
        }
        "anneal" => json!({"anneal": {"proposals": 20, "replicas": dice.between(1, 3)}}),
        name => json!(name),
    }
}

pub fn add_workflows(dice: &mut Dice, cloud: &Cloud, registry: &Registry, scenario: &mut Value) {
    scenario["workflows"] = dice.list(1, 3, |dice, position| {
        let mut workflow = workflow(dice, cloud, position);
        if dice.chance(0.2) {
            workflow["arrivals"] = arrivals(dice);
            let (key, end) = dice.pick(&[("count", json!(4)), ("duration", json!("12 s"))]);
            workflow[key] = end;
        }
        workflow
    });
    scenario["policies"]["scheduler"] = policy(dice, registry, "policies.scheduler");
    scenario["policies"]["cache"] = json!(dice.pick(&["none", "vm", "datacenter"]));
    dice.maybe(0.4, &mut scenario["policies"], "placement", |dice| {
        policy(dice, registry, "policies.placement")
    });
    dice.maybe(0.2, scenario, "data", |_| json!({"free_intermediate": true}));
    dice.maybe(0.1, scenario, "recovery", |dice| json!({"retries": dice.between(0, 2)}));
    dice.maybe(0.15, scenario, "recovery", |_| json!({"checkpoint": {"every": "2 s", "cost": "100 ms"}}));
}

pub fn add_tenants(dice: &mut Dice, cloud: &Cloud, registry: &Registry, scenario: &mut Value) {
    scenario["tenants"] = dice.list(1, 2, |dice, position| {
        let queries = dice.list(1, 2, |dice, class| {
            let mut class = json!({"name": format!("q{class}"), "cpu": {"exponential": "1 s"}, "io": dice.megabytes(0, 20), "memory": dice.megabytes(0, 50)});
            dice.maybe(0.3, &mut class, "cores", |dice| json!(dice.between(2, 7)));
            class
        });
        let mut tenant =
            json!({"name": format!("tenant{position}"), "arrivals": arrivals(dice), "duration": "40 s", "queries": queries});
        dice.maybe(0.3, &mut tenant, "vms", |dice| cloud.vm_or_group(dice));
        dice.maybe(0.2, &mut tenant, "warmup", |dice| dice.seconds(1, 20));
        dice.maybe(0.5, &mut tenant, "sla", |dice| {
            json!({"latency": dice.pick(&["500 ms", "3 s", "30 s"]), "penalty": dice.pick(&["$0", "$0.01"])})
        });
        dice.maybe(0.2, &mut tenant, "timeout", |dice| dice.seconds(1, 10));
        dice.maybe(0.2, &mut tenant, "queue_limit", |dice| json!(dice.between(1, 4)));
        dice.maybe(0.5, &mut tenant, "retries", |dice| json!(dice.between(0, 3)));
        tenant
    });
    scenario["policies"]["dispatcher"] = policy(dice, registry, "policies.dispatcher");
    // It alone holds queries back, so it has the most ways to go wrong.
    dice.maybe(0.25, &mut scenario["policies"], "dispatcher", |_| json!("triage"));
    let levels = [
        json!({"hypervisor": {"memory": "10 MB", "disk": "1 MB"}}),
        json!({"separate-schema": {"memory": "5 MB", "disk": "1 MB"}}),
    ];
    dice.maybe(0.15, &mut scenario["policies"], "isolation", |dice| dice.pick(&levels));
}

pub fn add_hybrid(dice: &mut Dice, _: &Cloud, registry: &Registry, scenario: &mut Value) {
    let queries = dice.list(1, 4, |dice, number| {
        let mut query = json!({"name": format!("q{number}"), "divisible": dice.chance(0.7), "frequency": dice.between(1, 2), "private_time": dice.seconds(1, 10),
               "public_time": dice.seconds(1, 4), "cost": "$1", "needs": ["a"], "result": dice.megabytes(0, 5)});
        dice.maybe(0.5, &mut query, "merge_time", |dice| dice.seconds(0, 0));
        query
    });
    let items =
        json!([{"name": "a", "storage_cost": "$1", "sensitive_cells": 100, "size": dice.megabytes(0, 20)}]);
    scenario["hybrid"] = json!({"private": {"datacenter": "dc0"}, "public": {"datacenter": "dc1"}, "limits": {"money": "$4", "disclosure": dice.pick(&[60, 100, 100])}, "items": items, "queries": queries});
    scenario["hybrid"]["split"] = json!(dice.chance(0.5));
    dice.maybe(0.4, &mut scenario["hybrid"], "arrivals", arrivals);
    scenario["policies"]["partitioner"] = policy(dice, registry, "policies.partitioner");
}

pub fn add_index(dice: &mut Dice, cloud: &Cloud, registry: &Registry, scenario: &mut Value) {
    let mut index = json!({
        "records": {"generate": {"count": 60}},
        "queries": {"generate": {"count": 20, "inserts": 0.2, "deletes": 0.1, "selectivity": 0.1}},
        "arrivals": arrivals(dice),
        "cutting": policy(dice, registry, "index.cutting"),
    });
    dice.maybe(0.5, &mut index, "vms", |dice| json!(dice.pick(&cloud.groups)));
    dice.maybe(0.5, &mut index, "replicas", |dice| json!(dice.pick(&[2, 2, 3])));
    dice.maybe(0.3, &mut index, "maintenance", |_| json!({"periodic": {"every": "2 s"}}));
    // Steps that last long enough for faults to meet them.
    dice.maybe(0.5, &mut index, "costs", |_| json!({"message": "100 ms", "entry": "2 ms"}));
    scenario["index"] = index;
}
