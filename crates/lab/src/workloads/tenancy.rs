//! The tenancy driver with its dispatcher.

use cumulo_model::scenario::Scenario;
use cumulo_model::{KeyPath, Problem};
use cumulo_policies::Registry;
use cumulo_sim::tenancy::{Dispatcher, TenancyDriver};

use super::{Built, Setting};

fn dispatcher(scenario: &Scenario, registry: &Registry) -> Result<Box<dyn Dispatcher>, Problem> {
    registry.build(&scenario.policies.dispatcher, &KeyPath::new("policies").key("dispatcher"))
}

pub(super) fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    dispatcher(scenario, registry).map(drop)
}

pub(crate) fn driver(Setting { scenario, registry, seed, .. }: Setting) -> Built {
    let Some(tenancy) = &scenario.tenancy else { return Ok(None) };
    let (isolation, dispatcher) = (&scenario.policies.isolation, dispatcher(scenario, registry)?);
    Ok(Some(Box::new(TenancyDriver::new(tenancy, isolation, &scenario.platform, dispatcher, seed)?)))
}
