//! The tenancy driver with its dispatcher.

use cumulo_model::scenario::Scenario;
use cumulo_model::{KeyPath, Problem};
use cumulo_policies::Registry;
use cumulo_sim::Control;
use cumulo_sim::tenancy::{Dispatcher, TenancyDriver};

use super::{Built, Setting};

fn dispatcher(scenario: &Scenario, registry: &Registry) -> Result<Box<dyn Dispatcher>, Problem> {
    registry.build(&scenario.policies.dispatcher, &KeyPath::new("policies").key("dispatcher"))
}

pub(super) fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    dispatcher(scenario, registry).map(drop)
}

pub(crate) fn driver(Setting { scenario, registry, seed, controls, .. }: Setting) -> Built {
    let Some(tenancy) = &scenario.tenancy else { return Ok(None) };
    let build = |dispatcher| {
        TenancyDriver::new(tenancy, &scenario.policies.isolation, &scenario.platform, dispatcher, seed)
    };
    Ok(Some(Box::new(if controls.contains(&Control::Dispatcher) {
        build(cumulo_policies::dispatcher::oldest_first())?.left_to_caller()
    } else {
        build(dispatcher(scenario, registry)?)?
    })))
}
