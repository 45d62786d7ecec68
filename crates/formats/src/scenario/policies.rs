//! The `policies` section.

use cumulo_model::PolicyChoice;
use cumulo_model::scenario::{Cache, Policies, Scenario};
use cumulo_model::tenancy::Isolation;
use schemars::JsonSchema;
use serde::Deserialize;

/// The algorithms in charge. `cumulo policies` lists them with their parameters.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PoliciesSection {
    /// Gives workflow tasks their VMs. Default: `heft`.
    scheduler: Option<PolicyChoice>,
    /// Gives datasets their stores. Default: `local`.
    placement: Option<PolicyChoice>,
    /// Who keeps a dataset that has been fetched. Default: `vm`.
    cache: Option<CacheChoice>,
    /// Gives tenants' queries their workers. Default: `least-loaded`.
    dispatcher: Option<PolicyChoice>,
    /// How tenants share a database. Default: `none`.
    isolation: Option<Isolation>,
    /// Splits a hybrid workload. Default: `exact`.
    partitioner: Option<PolicyChoice>,
    /// Gives MapReduce jobs their slots. Default: `fifo`.
    job_scheduler: Option<PolicyChoice>,
    /// Gives VMs their hosts. Default: `first-fit`.
    allocation: Option<PolicyChoice>,
    /// Moves VMs between hosts. Default: `none`.
    consolidation: Option<PolicyChoice>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CacheChoice {
    /// Each reader fetches its own copy.
    None,
    /// A VM fetches a dataset once.
    Vm,
    /// As `vm`, and a dataset crosses into a datacenter once.
    Datacenter,
}

impl PoliciesSection {
    /// A warning for each policy that is set for a workload that the scenario lacks.
    pub fn unused(&self, scenario: &Scenario) -> impl Iterator<Item = String> {
        let workflows = !scenario.workflows.is_empty();
        let tenants = scenario.tenancy.is_some();
        let hosts = scenario.platform.hosts().count > 0;
        [
            ("scheduler", self.scheduler.is_some(), "workflows", workflows),
            ("placement", self.placement.is_some(), "workflows", workflows),
            ("cache", self.cache.is_some(), "workflows", workflows),
            ("dispatcher", self.dispatcher.is_some(), "tenants", tenants),
            ("isolation", self.isolation.is_some(), "tenants", tenants),
            ("partitioner", self.partitioner.is_some(), "hybrid", scenario.hybrid.is_some()),
            ("job_scheduler", self.job_scheduler.is_some(), "mapreduce", scenario.mapreduce.is_some()),
            ("allocation", self.allocation.is_some(), "hosts", hosts),
            ("consolidation", self.consolidation.is_some(), "hosts", hosts),
        ]
        .into_iter()
        .filter(|&(_, is_set, _, has_work)| is_set && !has_work)
        .map(|(key, _, section, _)| format!("`policies.{key}` is not used: the scenario has no `{section}`"))
    }

    pub fn resolve(self) -> Policies {
        let defaults = Policies::default();
        Policies {
            scheduler: self.scheduler.unwrap_or(defaults.scheduler),
            placement: self.placement.unwrap_or(defaults.placement),
            cache: self.cache.map_or(defaults.cache, |cache| match cache {
                CacheChoice::None => Cache::None,
                CacheChoice::Vm => Cache::Vm,
                CacheChoice::Datacenter => Cache::Datacenter,
            }),
            dispatcher: self.dispatcher.unwrap_or(defaults.dispatcher),
            isolation: self.isolation.unwrap_or(defaults.isolation),
            partitioner: self.partitioner.unwrap_or(defaults.partitioner),
            job_scheduler: self.job_scheduler.unwrap_or(defaults.job_scheduler),
            allocation: self.allocation.unwrap_or(defaults.allocation),
            consolidation: self.consolidation.unwrap_or(defaults.consolidation),
        }
    }
}
