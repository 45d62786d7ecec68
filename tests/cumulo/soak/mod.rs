//! Random platforms, workloads, policies and faults together. `make soak` runs many more seeds.

mod bystanders;
mod cloud;
mod dice;
mod hosts;
mod leases;
mod mapreduce;
mod pauses;
mod sense;
mod waiting;
mod workloads;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{RunError, RunOptions, explain};
use cumulo::model::Time;
use cumulo::model::outcome::Outcome;
use cumulo::model::scenario::Scenario;
use cumulo::model::units::Duration;
use cumulo::policies::Registry;
use serde_json::{Value, json};

use cloud::Cloud;
use dice::Dice;
use leases::NoIdleLease;
use sense::{Rule, Sense};
use waiting::NoNeedlessWait;

/// A scenario, and whether all of its work must complete.
fn scenario(seed: u64, registry: &Registry) -> (Value, bool) {
    let dice = &mut Dice::new(seed);
    let is_dynamic = dice.chance(0.8);
    let cloud = Cloud::random(dice, is_dynamic);
    let mut scenario = json!({"seed": seed, "platform": cloud.platform, "policies": {}});
    if is_dynamic {
        scenario["faults"] = dice.list(0, 4, |dice, _| cloud.fault(dice));
    }
    let others =
        [mapreduce::add_mapreduce, workloads::add_tenants, workloads::add_index, workloads::add_hybrid];
    // A hybrid workload needs two datacenters.
    for add in &others[..others.len() - usize::from(cloud.sites.len() < 2)] {
        if dice.chance(0.2) {
            add(dice, &cloud, registry, &mut scenario);
        }
    }
    if scenario["policies"] == json!({}) || dice.chance(0.7) {
        workloads::add_workflows(dice, &cloud, registry, &mut scenario);
    }
    let has_room = !dice.chance(0.35) || hosts::add_hosts(dice, &cloud, &mut scenario);
    if scenario["policies"]["scheduler"] == "low-carbon" {
        hosts::meter_everything(&mut scenario);
        scenario["policies"]["scheduler"] =
            json!({"low-carbon": {"deadline": "3 min", "count_idle": dice.chance(0.5)}});
    }
    (scenario, cloud.heals && has_room)
}

fn check_accounts(outcome: &Outcome, heals: bool) {
    let metric = |name: &str| outcome.metrics.get(name).unwrap_or(0.0);
    let ends = ["completed", "rejected", "aborted", "failed", "unfinished"];
    assert_eq!(
        metric("queries_submitted"),
        ends.iter().map(|end| metric(&format!("queries_{end}"))).sum::<f64>()
    );
    assert_eq!(metric("cost_usd"), metric("compute_usd") + metric("egress_usd") + metric("storage_usd"));
    if heals {
        // Only work that has used up its retries, or has lost every copy of its input, may be left.
        let is_excused = outcome.unfinished.iter().any(|reason| reason.contains("failed"));
        assert!(outcome.unfinished.is_empty() || is_excused, "{:?}", outcome.unfinished);
        assert_eq!(metric("queries_unfinished"), 0.0);
    }
}

fn resolve(written: &Value) -> Option<Scenario> {
    let document = Document::parse(Path::new("soak.yaml"), &written.to_string()).unwrap();
    document.check_form().unwrap();
    Some(document.resolve(&Files::default()).ok()?.scenario)
}

fn rules_for(written: &Value) -> Vec<Box<dyn Rule>> {
    let mut rules: Vec<Box<dyn Rule>> = Vec::new();
    // The record does not say when a client submits a workflow, and so when its tasks are released. Nor do the rules
    // know of tasks that wait for their manager.
    let mut workflows = written["workflows"].as_array().into_iter().flatten();
    if workflows.any(|workflow| !workflow["arrivals"]["clients"].is_null() || !workflow["dispatch"].is_null())
    {
        return rules;
    }
    if NoIdleLease::applies_to(written) {
        rules.push(Box::<NoIdleLease>::default());
    }
    if NoNeedlessWait::applies_to(written) {
        rules.push(Box::new(NoNeedlessWait));
    }
    rules
}

fn save(name: &str, scenario: &Value) {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.yaml"));
    std::fs::write(&file, format!("{scenario:#}")).unwrap();
    println!("saved as {}", file.display());
}

fn seeds() -> std::ops::Range<u64> {
    let setting = |name| std::env::var(name).ok().map(|value: String| value.parse::<u64>().unwrap());
    let first = setting("SOAK_FROM").unwrap_or(0);
    first..first + setting("SOAK_SEEDS").unwrap_or(400)
}

/// Returns false if the scenario is refused as impossible, as a random one may well be.
fn holds(written: &Value, heals: bool, registry: &Registry) -> bool {
    let Some(scenario) = resolve(written) else { return false };
    cumulo::lab::check_policies(&scenario, registry).unwrap();
    if let Err(RunError::Input(_)) = cumulo::lab::check(&scenario, registry) {
        return false;
    }
    // A run in which every task uses up its retries needs a fraction of these events.
    let endless =
        |clock: Time, events| assert!(events < 1 << 22, "the run has not ended by {} s", clock.seconds());
    let mut sense = Sense::new(&scenario, rules_for(written));
    let audited = RunOptions {
        audit: true,
        observers: vec![&mut sense],
        progress: Some(&endless),
        ..RunOptions::default()
    };
    let (outcome, explanation) = explain::run(&scenario, registry, audited).unwrap();
    check_accounts(&outcome, heals);
    for (name, _) in outcome.metrics.iter() {
        assert!(cumulo::model::metric::lookup(name).is_some(), "`{name}` is not in the table of metrics");
    }
    mapreduce::check_jobs(written, &outcome, heals);
    let explained: Duration = explanation.split().unwrap().iter().map(|part| part.1).sum();
    assert_eq!(Some(explained.seconds()), outcome.metrics.get("makespan_s"));
    let unobserved = cumulo::lab::run(&scenario, registry, RunOptions::default()).unwrap();
    assert_eq!(unobserved.metrics, outcome.metrics, "watching a run changes it");
    pauses::check_pauses(&scenario, registry, &unobserved);
    pauses::check_answers(written, registry);
    true
}

#[test]
fn every_run_ends_passes_the_audit_and_accounts_for_its_work() {
    let count = seeds().count() as u64;
    let registry = Registry::standard();
    let mut ran = 0;
    let mut broken = Vec::new();
    for seed in seeds() {
        let (scenario, heals) = scenario(seed, &registry);
        if let Some(folder) = std::env::var_os("SOAK_SAVE") {
            std::fs::write(Path::new(&folder).join(format!("{seed}.yaml")), scenario.to_string()).unwrap();
        }
        match catch_unwind(AssertUnwindSafe(|| holds(&scenario, heals, &registry))) {
            Ok(has_run) => ran += u64::from(has_run),
            Err(_) => {
                save(&format!("soak-{seed}"), &scenario);
                broken.push(seed);
            }
        }
    }
    println!("{ran} of {count} scenarios ran; the others were refused as impossible");
    assert!(broken.is_empty(), "these seeds break a rule: {broken:?}");
    assert!(ran >= count / 2, "most scenarios are refused, so little is tested");
}

#[test]
fn what_shares_nothing_with_a_workflow_does_not_change_it() {
    let registry = Registry::standard();
    let mut broken = Vec::new();
    for seed in seeds() {
        if let Some(scenario) = bystanders::that_interfere(seed, &registry) {
            save(&format!("bystanders-{seed}"), &scenario);
            broken.push(seed);
        }
    }
    assert!(broken.is_empty(), "under these seeds it does: {broken:?}");
}
