//! The top level of a scenario.

use std::sync::Arc;

use cumulo_model::scenario::Scenario;
use cumulo_model::{KeyPath, Problem};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use super::calibration::CalibrationSection;
use super::hosts::{self, MigrationSection};
use super::loads::{self, LoadSection};
use super::platform::PlatformSection;
use super::policies::PoliciesSection;
use super::workflows::{self, WorkflowSection};
use crate::Context;
use crate::faults::{FaultSection, RecoverySection};
use crate::hybrid::HybridSection;
use crate::index::IndexSection;
use crate::mapreduce::MapReduceSection;
use crate::placement::DataOptionsSection;
use crate::tenancy::TenancySection;

/// A platform, the work that it is given, and the policies in charge.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Cumulo scenario")]
pub(super) struct Root {
    /// Where an editor finds the JSON Schema. It is passed over.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// The title of its reports. Default: the file's name.
    name: Option<String>,
    /// Fixes every random draw. Default: 1.
    seed: Option<u64>,
    /// A file from `cumulo calibrate`, whose terms become the defaults.
    #[serde(rename = "calibration")]
    _calibration: Option<CalibrationSection>,
    /// The datacenters, their VMs and the links between them.
    platform: PlatformSection,
    /// Graphs of tasks that read and write datasets.
    #[serde(default)]
    workflows: Vec<WorkflowSection>,
    /// Settings for the datasets of all workflows together.
    data: Option<DataOptionsSection>,
    /// Tenants and their queries.
    tenants: Option<TenancySection>,
    /// Queries to split between a private and a public cloud.
    hybrid: Option<HybridSection>,
    /// A MapReduce cluster and its jobs.
    mapreduce: Option<MapReduceSection>,
    /// A distributed index and its queries.
    index: Option<IndexSection>,
    /// What VMs ask of their cores over time, beside any work.
    #[serde(default)]
    loads: Vec<LoadSection>,
    /// Live migrations at set times.
    #[serde(default)]
    migrations: Vec<MigrationSection>,
    /// Crashes, outages and slow spells.
    #[serde(default)]
    faults: FaultSection,
    /// How work recovers from crashes.
    #[serde(default)]
    recovery: RecoverySection,
    /// The algorithms in charge.
    #[serde(default)]
    policies: PoliciesSection,
}

/// The JSON Schema of a scenario, in which a policy may have any name and parameters.
pub fn schema(generator: &mut SchemaGenerator) -> Schema {
    generator.root_schema_for::<Root>()
}

impl Root {
    /// Gives `context` its platform, and then resolves the other sections against that.
    pub fn resolve(self, default_name: &str, context: &mut Context) -> Result<Scenario, Problem> {
        context.platform = Arc::new(self.platform.resolve(context)?);
        let others =
            [self.tenants.is_some(), self.hybrid.is_some(), self.mapreduce.is_some(), self.index.is_some()];
        if self.workflows.is_empty() && self.loads.is_empty() && !others.contains(&true) {
            return Err(Problem::at(KeyPath::new("workflows"), "the scenario has no workload")
                .help("add `workflows`, `tenants`, `hybrid`, `mapreduce`, `index` or `loads`"));
        }
        let mut scenario =
            Scenario::new(self.name.as_deref().unwrap_or(default_name), Arc::clone(&context.platform));
        scenario.seed = self.seed.unwrap_or(scenario.seed);
        scenario.recovery = self.recovery.resolve()?;
        context.retries = scenario.recovery.retries;
        scenario.workflows = workflows::resolve(self.workflows, context)?;
        scenario.data = section("data", self.data, |data| data.resolve(context))?.unwrap_or_default();
        scenario.tenancy =
            section("tenants", self.tenants, |tenants| tenants.resolve(context))?.map(Arc::new);
        scenario.hybrid = section("hybrid", self.hybrid, |hybrid| hybrid.resolve(context))?.map(Arc::new);
        scenario.mapreduce =
            section("mapreduce", self.mapreduce, |cluster| cluster.resolve(context))?.map(Arc::new);
        scenario.index = section("index", self.index, |index| index.resolve(context))?.map(Arc::new);
        // A section may have adjusted the platform.
        scenario.platform = Arc::clone(&context.platform);
        scenario.loads = loads::resolve(self.loads, context)?;
        scenario.migrations = hosts::migrations(&self.migrations, &scenario.platform)?;
        if scenario.recovery.evacuate && scenario.platform.hosts().count == 0 {
            context.warnings.push("`recovery.evacuate` is not used: the scenario has no `hosts`".to_owned());
        }
        scenario.faults = self.faults.resolve(&scenario.platform)?;
        context.warnings.extend(self.policies.unused(&scenario));
        scenario.policies = self.policies.resolve();
        super::plan::load(&mut scenario, context)?;
        scenario.warnings = std::mem::take(&mut context.warnings);
        Ok(scenario)
    }
}

fn section<S, T>(
    key: &str,
    written: Option<S>,
    resolve: impl FnOnce(S) -> Result<T, Problem>,
) -> Result<Option<T>, Problem> {
    written.map(resolve).transpose().map_err(|problem| problem.or_at(KeyPath::new(key)))
}
