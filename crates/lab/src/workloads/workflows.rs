//! The workflows of one run, and their driver.

use std::sync::Arc;

use cumulo_model::platform::Platform;
use cumulo_model::scenario::Scenario;
use cumulo_model::workflow::{Submission, Submissions};
use cumulo_model::{KeyPath, Problem};
use cumulo_policies::Registry;
use cumulo_sim::placement::{Placement, Placer, PlacerOptions};
use cumulo_sim::workflow::{EntryInfo, Scheduler, WorkflowDriver, WorkflowSettings};
use cumulo_sim::{Control, Driver};

use super::Setting;

/// A scenario's workflows under one seed.
pub(crate) struct Workflows {
    /// The scenario's platform, with its stores sized for these workflows if it asks for that.
    pub platform: Arc<Platform>,
    /// There are none here if they are drawn as they arrive.
    pub submissions: Vec<Submission>,
    pub warnings: Vec<String>,
    pub driver: Option<Box<dyn Driver>>,
}

impl Workflows {
    /// `others` are the drivers of the other workloads.
    pub fn new(setting: Setting, others: &[Box<dyn Driver>]) -> Result<Workflows, Problem> {
        let Setting { scenario, seed, .. } = setting;
        let mut platform = scenario.platform.clone();
        let undrawn = Arc::new(Submissions::new(&scenario.workflows, &platform, seed)?);
        // Tables, the record's readers and these two settings need all workflows at once.
        let needs_all = setting.details
            || setting.recording
            || scenario.data.slack.is_some()
            || scenario.data.fixed_share > 0.0;
        if undrawn.len() > scenario.workflows.len()
            && !needs_all
            && let Some(driver) =
                WorkflowDriver::drawing_on_arrival(&platform, &undrawn, settings(setting, &undrawn, others)?)?
        {
            return Ok(Workflows {
                platform,
                submissions: Vec::new(),
                warnings: Vec::new(),
                driver: Some(Box::new(driver)),
            });
        }
        let mut submissions = undrawn.draw_all()?;
        let warnings = scenario.data.apply(&mut platform, &mut submissions, seed)?;
        let mut driver: Option<Box<dyn Driver>> = None;
        if !scenario.workflows.is_empty() {
            driver = Some(Box::new(WorkflowDriver::new(
                &platform,
                &submissions,
                settings(setting, &undrawn, others)?,
            )?));
        }
        Ok(Workflows { platform, submissions, warnings, driver })
    }
}

fn settings(
    setting: Setting,
    submissions: &Submissions,
    others: &[Box<dyn Driver>],
) -> Result<WorkflowSettings, Problem> {
    let Setting { scenario, registry, seed, details, controls, .. } = setting;
    let options = PlacerOptions { seed, details, free_intermediate: scenario.data.free_intermediate };
    Ok(WorkflowSettings {
        scheduler: if controls.contains(&Control::Scheduler) {
            None
        } else {
            let scheduler = scheduler(scenario, registry)?;
            scheduler.check(&scenario.workflows).map_err(|problem| problem.or_at(scheduler_path()))?;
            Some(scheduler)
        },
        placer: Placer::new(placement(scenario, registry)?, options),
        cache: scenario.policies.cache,
        recovery: scenario.recovery,
        resident_memory: others.iter().flat_map(|other| other.resident_memory(&scenario.platform)).collect(),
        clients: submissions.clients().clone(),
        entries: Vec::from_iter(submissions.entries().map(|(first, spec)| EntryInfo {
            name: spec.name.clone(),
            first: first as u32,
            has_budget: spec.targets.budget.is_some(),
        })),
    })
}

/// Schedulers keep a task where its data can reach it, so a forgotten link shows only as idle VMs on the bill.
pub(crate) fn missing_route(scenario: &Scenario) -> Option<String> {
    let platform = &scenario.platform;
    let [one, other, ..] = platform.connected_parts() else { return None };
    let ends = [*one.first()?, *other.first()?];
    let ends = if platform.route(ends[0], ends[1]).is_none() { ends } else { [ends[1], ends[0]] };
    let [from, to] = ends.map(|end| &platform.datacenters()[end].name);
    (!scenario.workflows.is_empty()).then(|| {
        format!(
            "there is no route from `{from}` to `{to}`: VMs that a workflow's data cannot reach stay idle, and are \
             still billed; add `platform.links` or `platform.wan`"
        )
    })
}

pub(super) fn check_policies(scenario: &Scenario, registry: &Registry) -> Result<(), Problem> {
    scheduler(scenario, registry)?;
    placement(scenario, registry).map(drop)
}

fn scheduler(scenario: &Scenario, registry: &Registry) -> Result<Box<dyn Scheduler>, Problem> {
    registry.build(&scenario.policies.scheduler, &scheduler_path())
}

fn scheduler_path() -> KeyPath {
    KeyPath::new("policies").key("scheduler")
}

fn placement(scenario: &Scenario, registry: &Registry) -> Result<Box<dyn Placement>, Problem> {
    registry.build(&scenario.policies.placement, &KeyPath::new("policies").key("placement"))
}
