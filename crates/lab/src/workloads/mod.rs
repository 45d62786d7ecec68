//! From each section of a scenario to its driver, with the policies that the scenario chooses.

pub(crate) mod hybrid;
mod index;
mod mapreduce;
mod tenancy;
pub(crate) mod workflows;

use cumulo_model::Problem;
use cumulo_model::scenario::Scenario;
use cumulo_policies::Registry;
use cumulo_sim::hybrid::Rehearsed;
use cumulo_sim::{Driver, RunError};

/// What a driver is made from.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub scenario: &'a Scenario,
    pub registry: &'a Registry,
    pub seed: u64,
    /// Whether tables and figures are wanted.
    pub details: bool,
    /// The hybrid plan, if it is made before the run.
    pub hybrid_plan: Option<&'a Rehearsed>,
}

/// A section's driver, if the scenario has the section.
pub(crate) type Built<'a> = Result<Option<Box<dyn Driver + 'a>>, RunError>;

/// Checks the name and parameters of each policy, whether or not its workload is there.
pub(crate) fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    workflows::check_policies(scenario, registry)?;
    tenancy::check_policies(scenario, registry)?;
    hybrid::check_policies(scenario, registry)?;
    mapreduce::check_policies(scenario, registry)?;
    index::check_policies(scenario, registry)
}

/// The drivers of every workload but workflows, which also shape the platform and the audit.
pub(crate) fn other_drivers<'a>(setting: Setting<'a>) -> Result<Vec<Box<dyn Driver + 'a>>, RunError> {
    let sections = [tenancy::driver, hybrid::driver, mapreduce::driver, index::driver];
    sections.into_iter().filter_map(|driver| driver(setting).transpose()).collect()
}
