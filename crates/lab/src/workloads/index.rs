//! The index driver with its policies.

use cumulo_model::index::{Index, Points};
use cumulo_model::scenario::Scenario;
use cumulo_model::{KeyPath, Problem};
use cumulo_policies::Registry;
use cumulo_sim::index::{IndexDriver, IndexPolicies};

use super::{Built, Setting};

pub(super) fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    let Some(index) = &scenario.index else { return Ok(()) };
    // Names alone show whether the partitioning asks for an attribute that is not there.
    let names = Points { attributes: index.records.attributes(), values: Vec::new() };
    let prepared = policies(index, registry)?.partitioning.prepare(&names, index.vms.len());
    prepared.map_err(|problem| problem.or_at(key("partitioning")))
}

pub(crate) fn driver(setting: Setting) -> Built {
    let Some(index) = &setting.scenario.index else { return Ok(None) };
    let policies = policies(index, setting.registry)?;
    Ok(Some(Box::new(IndexDriver::new(index, &setting.scenario.platform, policies, setting.seed)?)))
}

fn policies(index: &Index, registry: &Registry) -> Result<IndexPolicies, Problem> {
    Ok(IndexPolicies {
        partitioning: registry.build(&index.partitioning, &key("partitioning"))?,
        cutting: registry.build(&index.cutting, &key("cutting"))?,
        maintenance: registry.build(&index.maintenance, &key("maintenance"))?,
    })
}

fn key(name: &str) -> KeyPath {
    KeyPath::new("index").key(name)
}
