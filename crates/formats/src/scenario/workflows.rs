//! The `workflows` section.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cumulo_model::arrivals::Series;
use cumulo_model::units::{Duration, Money, Rate};
use cumulo_model::workflow::generate::{Generator, MAX_TASKS};
use cumulo_model::workflow::{
    MAX_ARRIVALS, MAX_STREAM_TASKS, Targets, WorkflowSource, WorkflowSpec, WorkflowTemplate,
};
use cumulo_model::{KeyPath, Problem, Time};
use schemars::JsonSchema;
use serde::Deserialize;

use super::checks::{check_limit, check_name, check_range};
use super::inline::{self, DatasetSection, TaskSection};
use super::limit::{Limit, dispatch_time};
use super::targets::{RelativeBudget, RelativeDeadline, Target};
use crate::Context;
use crate::arrivals::WrittenArrivals;
use crate::workflow::{FlopRate, GraphChoice, ReadOptions, SizeUnit};

/// A workflow: a `file`, or `generate`, or `datasets` and `tasks`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WorkflowSection {
    /// Unique in the scenario.
    name: String,
    /// WfFormat, DAX, DOT, a Nextflow trace or `sacct -P`, plain or gzipped, or a folder of Snakemake's benchmarks.
    file: Option<PathBuf>,
    /// For a trace or benchmarks: the file of their graph, or `none`. Default: the `*dag*` file beside them.
    graph: Option<PathBuf>,
    /// For a `file`: the run time of the tasks that it gives none.
    default_runtime: Option<Duration>,
    /// For a DOT `file`: the work that a VM of speed 1 does. Default: 1 Gflop/s.
    flop_rate: Option<FlopRate>,
    /// For a `file`: the unit of its sizes, where its format does not settle it.
    size_unit: Option<SizeUnit>,
    /// For a `file`: whether tasks need the memory that it records. Default: true.
    enforce_memory: Option<bool>,
    /// A workflow of a well-known shape, drawn for each seed.
    generate: Option<Generator>,
    /// The datasets. Beside `file` or `generate`, settings by name or glob, applied in order.
    #[serde(default)]
    datasets: Vec<DatasetSection>,
    /// The tasks.
    tasks: Option<Vec<TaskSection>>,
    /// When it is submitted, or when its arrivals begin.
    #[serde(default)]
    start: Duration,
    /// Submits it again and again, until `count` or `duration`.
    arrivals: Option<WrittenArrivals>,
    /// How many times it is submitted. Without `arrivals`, all at `start`.
    count: Option<u32>,
    /// Arrivals stop before this long after `start`.
    duration: Option<Duration>,
    /// The datacenter whose store gets the outputs that no task reads.
    deliver_to: Option<String>,
    /// Computing time added to every task, not scaled by speed.
    #[serde(default)]
    overhead: Duration,
    /// The rate at which its manager hands tasks over, one at a time. Default: unlimited.
    #[serde(default)]
    dispatch: Limit<Rate>,
    /// The coefficient of variation of real run times around the estimates that policies see.
    #[serde(default)]
    noise: f64,
    /// How long each submission may take from its start. A miss is counted, and is no error.
    deadline: Option<Target<Duration, RelativeDeadline>>,
    /// What each submission may spend on leases and egress. A miss is counted, and is no error.
    budget: Option<Target<Money, RelativeBudget>>,
    /// A whole number, with 0 first. Default: 0.
    #[serde(default)]
    priority: u32,
}

pub(super) fn resolve(
    sections: Vec<WorkflowSection>,
    context: &mut Context,
) -> Result<Vec<WorkflowSpec>, Problem> {
    let list = KeyPath::new("workflows");
    let mut is_stream = BTreeMap::new();
    let mut specs = Vec::new();
    let mut tasks = 0.0;
    let mut outside_streams = 0.0;
    for (position, section) in sections.into_iter().enumerate() {
        let new = is_stream
            .insert(section.name.clone(), section.arrivals.is_some() || section.count.is_some())
            .is_none();
        check_name("workflow", &section.name, new, || list.item(position))?;
        let has_arrivals = section.arrivals.is_some();
        let spec = section.resolve(context, list.item(position))?;
        tasks += spec.expected_tasks();
        outside_streams += if has_arrivals { 0.0 } else { spec.expected_tasks() };
        check_limit(outside_streams, MAX_TASKS, "tasks", &spec.path)?;
        check_limit(tasks, MAX_STREAM_TASKS, "tasks", &spec.path)?;
        specs.push(spec);
    }
    for spec in &specs {
        if let Some((stream, _)) =
            spec.name.rsplit_once('#').filter(|(stem, _)| is_stream.get(*stem) == Some(&true))
        {
            let message = format!("the arrivals of `{stream}` are named `{stream}#0` and so on");
            return Err(Problem::at(spec.path.key("name"), message).help("give this workflow another name"));
        }
    }
    Ok(specs)
}

impl WorkflowSection {
    fn resolve(mut self, context: &mut Context, path: KeyPath) -> Result<WorkflowSpec, Problem> {
        check_range(self.noise, 0.0..=100.0, &path, "noise")?;
        let deliver_to =
            self.deliver_to.as_ref().map(|name| context.platform.find_datacenter(name)).transpose();
        let targets = Targets {
            deadline: self
                .deadline
                .take()
                .map(|deadline| deadline.resolve(path.key("deadline")))
                .transpose()?,
            budget: self.budget.take().map(|budget| budget.resolve()),
            priority: self.priority,
        };
        Ok(WorkflowSpec {
            targets,
            deliver_to: deliver_to.map_err(|problem| problem.or_at(path.key("deliver_to")))?,
            arrivals: self.arrivals(&path, context)?,
            source: self.source(context, &path)?,
            name: self.name,
            start: Time::ZERO + self.start,
            default_store: None,
            overhead: self.overhead,
            dispatch_time: dispatch_time(self.dispatch.dispatch(&path)?),
            noise: self.noise,
            path,
        })
    }

    fn arrivals(&self, path: &KeyPath, context: &mut Context) -> Result<Option<Series>, Problem> {
        let start = Time::ZERO + self.start;
        let series = match (&self.arrivals, self.count) {
            (Some(written), count) => written.series(start, count, self.duration, path, context)?,
            (None, _) if self.duration.is_some() => {
                return Err(Problem::at(
                    path.key("duration"),
                    "`duration` ends a stream, but there are no `arrivals`",
                )
                .help("add `arrivals: {poisson: 1/min}`, or remove `duration`"));
            }
            (None, Some(count)) => Series { start, ..Series::at_once(count as usize) },
            (None, None) => return Ok(None),
        };
        let key = path.key(if self.arrivals.is_some() { "arrivals" } else { "count" });
        check_limit(series.expected_count(), MAX_ARRIVALS, "arrivals", &key)?;
        Ok(Some(series))
    }

    fn source(&mut self, context: &mut Context, path: &KeyPath) -> Result<WorkflowSource, Problem> {
        let options = self.read_options(path, context)?;
        let list = path.key("datasets");
        let rules = self
            .datasets
            .iter()
            .enumerate()
            .map(|(position, dataset)| dataset.rule(&context.platform, list.item(position)));
        let rules = rules.collect::<Result<Vec<_>, _>>()?;
        let mut template = match (&self.file, self.generate.take(), self.tasks.take()) {
            (Some(file), None, None) => from_file(file, &options, context, path)?,
            (None, Some(generator), None) => {
                generator.validate(&path.key("generate"))?;
                return Ok(WorkflowSource::Generated(Box::new(generator), rules));
            }
            (None, None, Some(tasks)) if !tasks.is_empty() => {
                inline::template(tasks, &self.datasets, &context.platform, path)?
            }
            (None, None, _) => {
                return Err(Problem::at(
                    path.key("tasks"),
                    format!("the workflow `{}` has no tasks", self.name),
                )
                .help("give it `tasks`, a `file` or `generate`"));
            }
            (_, _, tasks) => {
                let second = path.key(if tasks.is_some() { "tasks" } else { "generate" });
                return Err(Problem::at(second, "a workflow has only one of `file`, `generate` and `tasks`")
                    .help("keep one, or make two workflows"));
            }
        };
        template.apply(&rules)?;
        Ok(WorkflowSource::Listed(template))
    }

    fn read_options(&self, path: &KeyPath, context: &Context) -> Result<ReadOptions, Problem> {
        let WorkflowSection { flop_rate, size_unit, default_runtime, enforce_memory, .. } = *self;
        let graph = match self.graph.clone().map(GraphChoice::from).unwrap_or_default() {
            GraphChoice::File(file) => GraphChoice::File(context.path_at(file, &path.key("graph"))),
            other => other,
        };
        let given = [
            ("graph", self.graph.is_some()),
            ("default_runtime", default_runtime.is_some()),
            ("flop_rate", flop_rate.is_some()),
            ("size_unit", size_unit.is_some()),
            ("enforce_memory", enforce_memory.is_some()),
        ];
        match given.into_iter().find(|&(_, given)| given && self.file.is_none()) {
            Some((key, _)) => Err(Problem::at(
                path.key(key),
                format!("`{key}` says how to read a `file`, but there is none"),
            )
            .help("remove it")),
            None => Ok(ReadOptions {
                flop_rate,
                size_unit,
                default_runtime,
                enforce_memory: enforce_memory.unwrap_or(true),
                graph,
            }),
        }
    }
}

fn from_file(
    file: &Path,
    options: &ReadOptions,
    context: &mut Context,
    path: &KeyPath,
) -> Result<WorkflowTemplate, Problem> {
    let read = context.read_workflow(file, path.key("file"), options)?;
    if let Some(obstacle) = &read.obstacle {
        return Err(obstacle.clone());
    }
    read.runnable(&context.locate(file)).map_err(|problem| {
        problem.help(format!(
            "give the workflow a `default_runtime`, or add `--set {}=60s`",
            path.key("default_runtime")
        ))
    })?;
    for warning in &read.warnings {
        if !context.warnings.contains(warning) {
            context.warnings.push(warning.clone());
        }
    }
    Ok(WorkflowTemplate::new(read.workflow.clone()))
}
