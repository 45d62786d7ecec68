//! The workflows of one run, and their driver.

use std::sync::Arc;

use cumulo_model::arrivals::ClosedLoops;
use cumulo_model::platform::Platform;
use cumulo_model::scenario::Scenario;
use cumulo_model::workflow::Submission;
use cumulo_model::{KeyPath, Problem};
use cumulo_policies::Registry;
use cumulo_sim::Driver;
use cumulo_sim::placement::{Placement, PlacerOptions};
use cumulo_sim::workflow::{Scheduler, WorkflowDriver, WorkflowSettings};

use super::{Built, Setting};

/// A scenario's workflows under one seed.
pub(crate) struct Workflows {
    /// The scenario's platform, with its stores sized for these workflows if it asks for that.
    pub platform: Arc<Platform>,
    pub submissions: Vec<Submission>,
    pub warnings: Vec<String>,
    clients: ClosedLoops,
}

impl Workflows {
    pub fn draw(Setting { scenario, seed, .. }: Setting) -> Result<Workflows, Problem> {
        let mut submissions = Vec::new();
        let mut clients = ClosedLoops::default();
        for spec in &scenario.workflows {
            let first = submissions.len();
            submissions.append(&mut spec.submissions(&scenario.platform, seed)?);
            if let Some(generator) = spec.clients(seed) {
                clients.add(first..submissions.len(), generator, spec.path.clone());
            }
        }
        let mut platform = scenario.platform.clone();
        let warnings = scenario.data.apply(&mut platform, &mut submissions, seed)?;
        Ok(Workflows { platform, submissions, warnings, clients })
    }

    /// `others` are the drivers of the other workloads.
    pub fn driver<'a>(
        &self,
        Setting { scenario, registry, seed, details, .. }: Setting,
        others: &[Box<dyn Driver + '_>],
    ) -> Built<'a> {
        if scenario.workflows.is_empty() {
            return Ok(None);
        }
        let settings = WorkflowSettings {
            scheduler: scheduler(scenario, registry)?,
            placement: placement(scenario, registry)?,
            placer: PlacerOptions { seed, details, free_intermediate: scenario.data.free_intermediate },
            cache: scenario.policies.cache,
            recovery: scenario.recovery,
            resident_memory: others.iter().flat_map(|other| other.resident_memory(&self.platform)).collect(),
        };
        let driver = WorkflowDriver::new(&self.platform, &self.submissions, settings)?;
        Ok(Some(Box::new(driver.with_clients(self.clients.clone()))))
    }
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
    registry.build(&scenario.policies.scheduler, &KeyPath::new("policies").key("scheduler"))
}

fn placement(scenario: &Scenario, registry: &Registry) -> Result<Box<dyn Placement>, Problem> {
    registry.build(&scenario.policies.placement, &KeyPath::new("policies").key("placement"))
}
