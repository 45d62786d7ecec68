//! The hybrid driver with its partitioner, and the runs that its plan is tried and compared with.

pub(crate) mod baseline;
pub(crate) mod rehearsal;
mod splits;

use cumulo_model::metric::hybrid as metric;
use cumulo_model::outcome::Metrics;
use cumulo_model::scenario::Scenario;
use cumulo_model::{KeyPath, PolicyChoice, Problem};
use cumulo_policies::Registry;
use cumulo_sim::hybrid::{HybridDriver, Partitioner};

use super::{Built, Setting};

fn path() -> KeyPath {
    KeyPath::new("policies").key("partitioner")
}

fn has_public_work(metrics: &Metrics) -> bool {
    [&metric::QUERIES_PUBLIC, &metric::QUERIES_SPLIT].iter().any(|count| metrics.value(count) > Some(0.0))
}

fn partitioner(choice: &PolicyChoice, registry: &Registry) -> Result<Box<dyn Partitioner>, Problem> {
    registry.build(choice, &path())
}

pub(super) fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    partitioner(&scenario.policies.partitioner, registry).map(drop)
}

pub(crate) fn driver(Setting { scenario, registry, hybrid_plan, .. }: Setting) -> Built {
    let Some(hybrid) = &scenario.hybrid else { return Ok(None) };
    let chosen = &scenario.policies.partitioner;
    let exact = PolicyChoice::named("exact");
    let offline = if chosen.name.eq_ignore_ascii_case(&exact.name) { chosen } else { &exact };
    Ok(Some(Box::new(HybridDriver::new(
        hybrid,
        &scenario.platform,
        partitioner(chosen, registry)?,
        hybrid_plan.cloned(),
        partitioner(offline, registry).ok(),
    ))))
}
