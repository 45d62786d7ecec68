//! Random platforms, workloads, policies and faults together. `make soak` runs many more seeds.

mod cloud;
mod dice;
mod mapreduce;
mod workloads;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{RunError, RunOptions, explain};
use cumulo::model::Time;
use cumulo::model::outcome::Outcome;
use cumulo::model::units::Duration;
use cumulo::policies::Registry;
use serde_json::{Value, json};

use cloud::Cloud;
use dice::Dice;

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
    (scenario, cloud.heals)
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

/// Returns false if the scenario is refused as impossible, as a random one may well be.
fn holds(written: &Value, heals: bool, registry: &Registry) -> bool {
    let document = Document::parse(Path::new("soak.yaml"), &written.to_string()).unwrap();
    document.check_form().unwrap();
    let Ok(resolved) = document.resolve(&Files::default()) else { return false };
    let scenario = resolved.scenario;
    cumulo::lab::check_policies(&scenario, registry).unwrap();
    if let Err(RunError::Input(_)) = cumulo::lab::check(&scenario, registry) {
        return false;
    }
    // Progress is first reported after far more events than any of these runs needs.
    let endless = |clock: Time, _| panic!("the run has not ended by {} s", clock.seconds());
    let audited = RunOptions { audit: true, progress: Some(&endless), ..RunOptions::default() };
    let (outcome, explanation) = explain::run(&scenario, registry, audited).unwrap();
    check_accounts(&outcome, heals);
    mapreduce::check_jobs(written, &outcome, heals);
    let explained: Duration = explanation.split().unwrap().iter().map(|part| part.1).sum();
    assert_eq!(Some(explained.seconds()), outcome.metrics.get("makespan_s"));
    let unobserved = cumulo::lab::run(&scenario, registry, RunOptions::default()).unwrap();
    assert_eq!(unobserved.metrics, outcome.metrics, "watching a run changes it");
    true
}

#[test]
fn every_run_ends_passes_the_audit_and_accounts_for_its_work() {
    let setting = |name| std::env::var(name).ok().map(|value: String| value.parse::<u64>().unwrap());
    let (first, count) = (setting("SOAK_FROM").unwrap_or(0), setting("SOAK_SEEDS").unwrap_or(400));
    let registry = Registry::standard();
    let (mut ran, mut broken) = (0, Vec::new());
    for seed in first..first + count {
        let (scenario, heals) = scenario(seed, &registry);
        match catch_unwind(AssertUnwindSafe(|| holds(&scenario, heals, &registry))) {
            Ok(has_run) => ran += u64::from(has_run),
            Err(_) => {
                let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("soak-{seed}.yaml"));
                std::fs::write(&file, format!("{scenario:#}")).unwrap();
                println!("seed {seed} is saved as {}", file.display());
                broken.push(seed);
            }
        }
    }
    println!("{ran} of {count} scenarios ran; the others were refused as impossible");
    assert!(broken.is_empty(), "these seeds break a rule: {broken:?}");
    assert!(ran >= count / 2, "most scenarios are refused, so little is tested");
}
