//! A VM, a fault or a workload that shares nothing with a workflow does not change its result.

use cumulo::lab::RunOptions;
use cumulo::model::outcome::{Cell, Outcome};
use cumulo::policies::Registry;
use serde_json::{Value, json};

use super::cloud::{Cloud, group};
use super::dice::Dice;
use super::{resolve, workloads};

/// Workflows alone on a cloud, and the same beside VMs with too little memory for any of their tasks.
fn with_and_without(seed: u64, registry: &Registry) -> [Value; 2] {
    let dice = &mut Dice::new(!seed);
    let is_dynamic = dice.chance(0.6);
    let cloud = Cloud::random(dice, is_dynamic);
    let mut alone = json!({"seed": seed, "platform": cloud.platform, "policies": {}});
    if is_dynamic {
        alone["faults"] = dice.list(0, 2, |dice, _| cloud.fault(dice));
    }
    workloads::add_workflows(dice, &cloud, registry, &mut alone);
    for workflow in alone["workflows"].as_array_mut().unwrap() {
        for task in workflow["tasks"].as_array_mut().unwrap() {
            task["memory"] = dice.megabytes(1, 100);
        }
    }
    let mut beside = alone.clone();
    let mut other = group(dice, "other", true);
    other["memory"] = json!("1 kB");
    let groups = beside["platform"]["datacenters"][0]["vms"].as_array_mut().unwrap();
    groups.insert(dice.between(0, groups.len()), other);
    if dice.chance(0.6) {
        let fault = json!({"vm": "other", "mtbf": dice.seconds(2, 20), "repair": dice.seconds(0, 5), "until": "200 s"});
        let faults = alone["faults"].as_array().cloned().unwrap_or_default();
        beside["faults"] = faults.into_iter().chain([fault]).collect();
    }
    dice.maybe(0.5, &mut beside, "tenants", |_| {
        let queries = json!([{"name": "q", "cpu": {"exponential": "1 s"}}]);
        json!([{"name": "t", "vms": "other", "arrivals": {"poisson": "0.5/s"}, "duration": "40 s", "queries": queries}])
    });
    // An ensemble's workflows share one deadline, which counts from the first start.
    let is_ensemble =
        ["dpds", "wa-dpds", "spss"].iter().any(|name| !alone["policies"]["scheduler"][name].is_null());
    if dice.chance(0.5) && !is_ensemble {
        let tasks = dice.list(1, 4, |dice, number| {
            json!({"name": format!("t{number}"), "runtime": dice.seconds(0, 10), "vm": "other"})
        });
        let workflow = json!({"name": "other", "start": dice.seconds(0, 20), "tasks": tasks});
        beside["workflows"].as_array_mut().unwrap().push(workflow);
    }
    [alone, beside]
}

fn run(written: &Value, registry: &Registry) -> Option<Outcome> {
    let options = RunOptions { details: true, ..RunOptions::default() };
    cumulo::lab::run(&resolve(written)?, registry, options).ok()
}

/// Returns the scenario with the bystanders if they make a difference.
pub fn that_interfere(seed: u64, registry: &Registry) -> Option<Value> {
    let [alone, beside] = with_and_without(seed, registry);
    let before = run(&alone, registry).filter(|outcome| outcome.unfinished.is_empty())?;
    let after = run(&beside, registry)?;
    let tasks = |outcome: &Outcome| -> Vec<Vec<Cell>> {
        let rows = outcome.table("tasks").unwrap().rows();
        rows.filter(|row| row[0] != Cell::from("other")).map(<[Cell]>::to_vec).collect()
    };
    (tasks(&before) != tasks(&after)).then_some(beside)
}

/// Here no one group can run every task of a workflow.
#[test]
fn epsm_takes_no_times_from_a_group_that_can_run_no_task() {
    let [alone, _] = with_and_without(1188, &Registry::standard());
    assert!(alone["policies"]["scheduler"].to_string().contains("epsm"));
    assert!(that_interfere(1188, &Registry::standard()).is_none());
}
