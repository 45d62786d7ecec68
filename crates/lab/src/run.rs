//! One run of a scenario.

use cumulo_model::outcome::Outcome;
use cumulo_model::platform::GroupId;
use cumulo_model::scenario::Scenario;
use cumulo_model::workflow::Submission;
use cumulo_model::{KeyPath, Problem, Time};
use cumulo_policies::{Occasion, Registry};
use cumulo_sim::audit::Audit;
use cumulo_sim::elasticity::Autoscaler;
use cumulo_sim::hosts::HostSetup;
use cumulo_sim::record::Observer;
use cumulo_sim::{Answer, Control, RunError, Setup, Simulation, Status, TransferLog};

use crate::calibration;
use crate::workloads::hybrid::{baseline, rehearsal};
use crate::workloads::workflows::Workflows;
use crate::workloads::{self, Setting};

/// How to run a scenario. None of these but the seed and `replay` changes a result.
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
    /// To play again a run whose decisions its caller made: which those were, and the answers in order.
    pub replay: Option<(&'a [Control], &'a [Answer])>,
}

/// How to start a run that its caller steps through.
#[derive(Clone, Debug, Default)]
pub struct StartOptions {
    /// In place of the scenario's own.
    pub seed: Option<u64>,
    /// Whether to fill the outcome's tables and figures. The table of transfers needs a [`TransferLog`] as well.
    pub details: bool,
    /// Whether to write the record, for the observers of each step.
    pub recording: bool,
    /// The decisions that the caller makes.
    pub controls: Vec<Control>,
}

/// Runs a scenario.
pub fn run(scenario: &Scenario, registry: &Registry, options: RunOptions) -> Result<Outcome, RunError> {
    check_policies(scenario, registry)?;
    let setting = Setting { details: options.details, ..Setting::new(scenario, registry, options.seed) };
    let plan = rehearsal::plan(setting)?;
    let mut outcome = simulate(Setting { hybrid_plan: plan.as_ref(), ..setting }, options)?;
    baseline::compare(setting, &mut outcome);
    calibration::add_metrics(scenario, &mut outcome);
    Ok(outcome)
}

/// A run of a scenario at time 0, which can pause, ask its caller and be cloned.
pub fn start(
    scenario: &Scenario,
    registry: &Registry,
    options: &StartOptions,
) -> Result<Simulation, RunError> {
    check_policies(scenario, registry)?;
    let plain = Setting::new(scenario, registry, options.seed);
    let plan = rehearsal::plan(plain)?;
    let setting = Setting {
        details: options.details,
        recording: options.recording,
        controls: &options.controls,
        hybrid_plan: plan.as_ref(),
        ..plain
    };
    Simulation::new(set_up(setting)?.0)
}

/// As [`Simulation::finish`] for a run that [`start`] made of this scenario, with the comparisons that take further
/// runs. Those are left to the scenario's own policies.
pub fn finish(
    simulation: Simulation,
    scenario: &Scenario,
    registry: &Registry,
    observers: &mut [&mut dyn Observer],
) -> Result<Outcome, RunError> {
    let setting = Setting::new(scenario, registry, Some(simulation.seed()));
    let mut outcome = simulation.finish(observers)?;
    baseline::compare(setting, &mut outcome);
    calibration::add_metrics(scenario, &mut outcome);
    Ok(outcome)
}

/// What a run is made of, and its workflows unless they are drawn as they arrive.
fn set_up(setting: Setting) -> Result<(Setup, Vec<Submission>), RunError> {
    let Setting { scenario, registry, seed, details, recording, controls, is_trial, .. } = setting;
    if let Some(tell) = &registry.before_building {
        tell(Occasion { scenario, seed, is_trial });
    }
    let mut drivers = workloads::other_drivers(setting)?;
    let workflows = Workflows::new(setting, &drivers)?;
    drivers.extend(workflows.driver);
    let group =
        |control: &Control| if let Control::Autoscaler(group) = *control { Some(group) } else { None };
    let setup = Setup {
        platform: workflows.platform,
        seed,
        faults: &scenario.faults,
        hosts: host_setup(scenario, registry)?,
        autoscalers: autoscalers(scenario, registry)?,
        controlled: controls.iter().filter_map(group).collect(),
        drivers,
        warnings: warnings(scenario).chain(workflows.warnings).collect(),
        recording,
        details,
        check_links: false,
    };
    Ok((setup, workflows.submissions))
}

/// One simulation, with the setting's seed and details.
pub(crate) fn simulate(setting: Setting, options: RunOptions) -> Result<Outcome, RunError> {
    let RunOptions { audit, observers, progress, replay, .. } = options;
    let (controls, answers) = replay.unwrap_or_default();
    let mut answers = answers.iter();
    let recording = audit || setting.details || !observers.is_empty();
    let (setup, mut submissions) = set_up(Setting { recording, controls, ..setting })?;
    if !audit {
        // So that workflows which have ended can be freed.
        submissions.clear();
    }
    let platform = &*setup.platform.clone();
    let mut simulation = Simulation::new(Setup { check_links: audit, ..setup })?;
    let has_checkpoints = setting.scenario.recovery.checkpoints.is_some();
    let mut audit = audit.then(|| Audit::new(platform, &submissions, has_checkpoints));
    let mut transfers = setting.details.then(|| TransferLog::new(platform));
    let mut observers: Vec<&mut dyn Observer> = observers.into_iter().map(|observer| observer as _).collect();
    if let Some(audit) = &mut audit {
        observers.push(audit);
    }
    if let Some(transfers) = &mut transfers {
        observers.push(transfers);
    }
    loop {
        match simulation.step(Time::NEVER, &mut observers)? {
            Status::Done => break,
            Status::Decide => {
                let Some(&answer) = answers.next() else { break };
                simulation.answer(answer).map_err(|refusal| RunError::Policy(refusal.to_string()))?;
            }
            Status::Advanced => {
                if let Some(progress) = progress {
                    progress(simulation.now(), simulation.events());
                }
            }
        }
    }
    let mut outcome = simulation.finish(&mut observers)?;
    if let Some(audit) = audit {
        audit.verdict(&outcome)?;
    }
    if let Some(transfers) = transfers {
        transfers.add_to(&mut outcome);
    }
    Ok(outcome)
}

/// What is doubtful about a scenario, as far as that shows without running it.
pub fn warnings(scenario: &Scenario) -> impl Iterator<Item = String> {
    scenario.warnings.iter().cloned().chain(workloads::workflows::missing_route(scenario))
}

/// Checks the names and parameters of a scenario's policies.
pub fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    autoscalers(scenario, registry)?;
    host_setup(scenario, registry)?;
    workloads::check_policies(scenario, registry)
}

/// Checks all that can be checked without running: the policies, and that the work is possible.
pub fn check(scenario: &Scenario, registry: &Registry) -> Result<(), RunError> {
    check_policies(scenario, registry)?;
    let (setup, _) = set_up(Setting { is_trial: true, ..Setting::new(scenario, registry, None) })?;
    if scenario.platform.datacenters().ids().any(|site| scenario.platform.has_hosts(site)) {
        // Whether the VMs fit depends on the allocation, so they are placed.
        Simulation::new(setup)?;
    }
    Ok(())
}

fn host_setup<'a>(scenario: &'a Scenario, registry: &Registry) -> Result<HostSetup<'a>, Problem> {
    let path = KeyPath::new("policies");
    Ok(HostSetup {
        loads: &scenario.loads,
        migrations: &scenario.migrations,
        evacuates: scenario.recovery.evacuate,
        allocation: registry.build(&scenario.policies.allocation, &path.key("allocation"))?,
        consolidation: registry.build(&scenario.policies.consolidation, &path.key("consolidation"))?,
    })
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
