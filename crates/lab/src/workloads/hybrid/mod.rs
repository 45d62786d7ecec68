//! The hybrid driver with its partitioner, and the plans that it is compared with.

use cumulo_model::hybrid::Spend;
use cumulo_model::scenario::Scenario;
use cumulo_model::units::Duration;
use cumulo_model::{KeyPath, PolicyChoice, Problem};
use cumulo_policies::Registry;
use cumulo_sim::hybrid::{HybridDriver, Partitioner, Yardsticks};

use super::{Built, Setting};
use crate::RunOptions;

fn partitioner(choice: &PolicyChoice, registry: &Registry) -> Result<Box<dyn Partitioner>, Problem> {
    registry.build(choice, &KeyPath::new("policies").key("partitioner"))
}

pub(super) fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    partitioner(&scenario.policies.partitioner, registry).map(drop)
}

pub(crate) fn driver(setting: Setting) -> Built {
    let Setting { scenario, registry, .. } = setting;
    let Some(hybrid) = &scenario.hybrid else { return Ok(None) };
    let (chosen, exact) = (&scenario.policies.partitioner, PolicyChoice::named("exact"));
    let offline = if chosen.name.eq_ignore_ascii_case(&exact.name) { chosen } else { &exact };
    let yardsticks = Yardsticks {
        all_private: Box::new(move || all_private_time(setting)),
        offline: partitioner(offline, registry).ok(),
    };
    Ok(Some(Box::new(HybridDriver::new(
        hybrid,
        &scenario.platform,
        partitioner(chosen, registry)?,
        yardsticks,
    ))))
}

/// Runs the whole scenario again, with the same seed, faults and other workloads, and every query private.
fn all_private_time(setting: Setting) -> Option<Duration> {
    let mut scenario = setting.scenario.clone();
    scenario.policies.partitioner = PolicyChoice::named("all-private");
    // So that no time goes into an offline optimum that nobody reads.
    scenario.hybrid.as_mut()?.instance.limits = Spend::default();
    let options = RunOptions { seed: Some(setting.seed), ..RunOptions::default() };
    let outcome = crate::run(&scenario, setting.registry, options).ok()?;
    outcome.metrics.get("hybrid.time_s").map(Duration::from_seconds)
}
