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
use cumulo_sim::{Control, Driver, RunError};

/// What a driver is made from.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub scenario: &'a Scenario,
    pub registry: &'a Registry,
    pub seed: u64,
    /// Whether tables and figures are wanted.
    pub details: bool,
    /// Whether the record is written.
    pub recording: bool,
    /// The decisions that the caller makes.
    pub controls: &'a [Control],
    /// The hybrid plan, if it is made before the run.
    pub hybrid_plan: Option<&'a Rehearsed>,
    /// Whether it is only a rehearsal or a baseline.
    pub is_trial: bool,
}

impl<'a> Setting<'a> {
    /// For a run that nobody watches or steers.
    pub fn new(scenario: &'a Scenario, registry: &'a Registry, seed: Option<u64>) -> Setting<'a> {
        let seed = seed.unwrap_or(scenario.seed);
        Setting {
            scenario,
            registry,
            seed,
            details: false,
            recording: false,
            controls: &[],
            hybrid_plan: None,
            is_trial: false,
        }
    }
}

/// A section's driver, if the scenario has the section.
pub(crate) type Built = Result<Option<Box<dyn Driver>>, RunError>;

/// Checks the name and parameters of each policy, whether or not its workload is there.
pub(crate) fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    workflows::check_policies(scenario, registry)?;
    tenancy::check_policies(scenario, registry)?;
    hybrid::check_policies(scenario, registry)?;
    mapreduce::check_policies(scenario, registry)?;
    index::check_policies(scenario, registry)
}

/// The drivers of every workload but workflows, which also shape the platform and the audit.
pub(crate) fn other_drivers(setting: Setting) -> Result<Vec<Box<dyn Driver>>, RunError> {
    let sections = [tenancy::driver, hybrid::driver, mapreduce::driver, index::driver];
    sections.into_iter().filter_map(|driver| driver(setting).transpose()).collect()
}
