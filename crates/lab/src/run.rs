//! One run of a scenario.

use cumulo_model::outcome::Outcome;
use cumulo_model::platform::GroupId;
use cumulo_model::scenario::Scenario;
use cumulo_model::{KeyPath, Problem, Time};
use cumulo_policies::Registry;
use cumulo_sim::audit::Audit;
use cumulo_sim::elasticity::Autoscaler;
use cumulo_sim::record::Observer;
use cumulo_sim::{RunError, Simulation, TransferLog};

use crate::workloads::hybrid::{baseline, rehearsal};
use crate::workloads::workflows::Workflows;
use crate::workloads::{self, Setting};

/// How to run a scenario. None of these but the seed changes a result.
#[derive(Default)]
pub struct RunOptions<'a> {
    /// In place of the scenario's own.
    pub seed: Option<u64>,
    /// Whether to check the record against the model's rules.
    pub audit: bool,
    /// Whether to fill the outcome's tables and figures.
    pub details: bool,
    /// Readers of the record.
    pub observers: Vec<&'a mut dyn Observer>,
    /// Called now and then with the clock and the number of events so far.
    pub progress: Option<&'a dyn Fn(Time, u64)>,
}

/// Runs a scenario.
pub fn run(scenario: &Scenario, registry: &Registry, options: RunOptions) -> Result<Outcome, RunError> {
    check_policies(scenario, registry)?;
    let seed = options.seed.unwrap_or(scenario.seed);
    let setting = Setting { scenario, registry, seed, details: options.details, hybrid_plan: None };
    let plan = rehearsal::plan(setting)?;
    let mut outcome = simulate(Setting { hybrid_plan: plan.as_ref(), ..setting }, options)?;
    baseline::compare(setting, &mut outcome);
    Ok(outcome)
}

/// One simulation, with the setting's seed and details.
pub(crate) fn simulate(setting: Setting, options: RunOptions) -> Result<Outcome, RunError> {
    let Setting { scenario, registry, details, .. } = setting;
    let RunOptions { audit, observers, progress, .. } = options;
    let mut drivers = workloads::other_drivers(setting)?;
    let workflows = Workflows::draw(setting)?;
    drivers.extend(workflows.driver(setting, &drivers)?);
    let (platform, has_checkpoints) = (&workflows.platform, scenario.recovery.checkpoints.is_some());
    let mut audit = audit.then(|| Audit::new(platform, &workflows.submissions, has_checkpoints));
    let mut transfers = details.then(|| TransferLog::new(platform));
    let mut observers: Vec<&mut dyn Observer> = observers.into_iter().map(|observer| observer as _).collect();
    let check_links = audit.is_some();
    observers.extend(audit.iter_mut().map(|audit| audit as &mut dyn Observer));
    observers.extend(transfers.iter_mut().map(|transfers| transfers as &mut dyn Observer));
    let (faults, autoscalers) = (&scenario.faults[..], autoscalers(scenario, registry)?);
    let plain = Simulation::new(platform.clone(), setting.seed, drivers);
    let mut outcome =
        Simulation { faults, autoscalers, observers, details, check_links, progress, ..plain }.run()?;
    audit.map_or(Ok(()), |audit| audit.verdict(&outcome))?;
    transfers.into_iter().for_each(|transfers| transfers.add_to(&mut outcome));
    outcome.warnings.splice(..0, warnings(scenario).chain(workflows.warnings.iter().cloned()));
    Ok(outcome)
}

/// What is doubtful about a scenario, as far as that shows without running it.
pub fn warnings(scenario: &Scenario) -> impl Iterator<Item = String> {
    scenario.warnings.iter().cloned().chain(workloads::workflows::missing_route(scenario))
}

/// Checks the names and parameters of a scenario's policies.
pub fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    autoscalers(scenario, registry)?;
    workloads::check_policies(scenario, registry)
}

/// Checks all that can be checked without running: the policies, and that the work is possible.
pub fn check(scenario: &Scenario, registry: &Registry) -> Result<(), RunError> {
    check_policies(scenario, registry)?;
    let setting = Setting { scenario, registry, seed: scenario.seed, details: false, hybrid_plan: None };
    Workflows::draw(setting)?.driver(setting, &workloads::other_drivers(setting)?).map(drop)
}

type Autoscalers = Vec<(GroupId, Box<dyn Autoscaler>)>;

fn autoscalers(scenario: &Scenario, registry: &Registry) -> Result<Autoscalers, Problem> {
    let platform = &scenario.platform;
    let mut autoscalers = Vec::new();
    for (id, group) in platform.groups().entries() {
        if let Some(autoscale) = &group.autoscale {
            let site = KeyPath::new("platform")
                .key("datacenters")
                .key(&platform.datacenters()[group.datacenter].name);
            let path = site.key("vms").key(&group.name).key("autoscale").key("policy");
            autoscalers.push((id, registry.build::<dyn Autoscaler>(&autoscale.policy, &path)?));
        }
    }
    Ok(autoscalers)
}
