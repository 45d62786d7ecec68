//! Tasks and datasets that the scenario itself lists.

use std::collections::BTreeMap;

use cumulo_model::platform::{GroupId, Platform, VmRange};
use cumulo_model::units::{Bytes, Duration, Varying};
use cumulo_model::workflow::{
    Dag, DagBuilder, Dataset, DatasetId, DatasetRule, DatasetSelection, Residency, Task, TaskId, Workflow,
    WorkflowTemplate,
};
use cumulo_model::{Id, Interner, KeyPath, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use super::checks::{check_name, check_range};
use super::group::MAX_CORES;
use crate::VmNames;

/// A dataset. Beside `file` or `generate`, settings for the datasets that match.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DatasetSection {
    /// Unique in the workflow. Beside `file` or `generate`, a name or a glob such as "*.hdr".
    name: String,
    /// Narrows a glob to the datasets that no task writes, or to the others.
    only: Option<DatasetSelection>,
    /// Required unless a file or a generator gives it.
    size: Option<Varying<Bytes>>,
    /// The datacenter whose store is its home, or several that each hold a copy. Default: the placement policy decides.
    at: Option<VmNames>,
    /// For initial data: the datacenter where it starts, and from which it is moved to its home.
    from: Option<String>,
    /// Whether it never leaves its datacenter. Default: false.
    fixed: Option<bool>,
    /// The datacenters where it, and all that is derived from it, may be stored, cached or read, or `anywhere`.
    /// Default: those that all inputs of its writer allow.
    residency: Option<VmNames>,
}

/// A task.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TaskSection {
    /// Unique in the workflow.
    name: String,
    /// Its computing time at speed 1.
    runtime: Option<Varying<Duration>>,
    /// In place of `runtime`: its time on each VM group that may run it, not scaled by speed.
    runtimes: Option<BTreeMap<String, Varying<Duration>>>,
    /// The slots that it takes. Default: 1.
    cores: Option<u32>,
    /// The memory that it takes. Default: none.
    #[serde(default)]
    memory: Varying<Bytes>,
    /// The datasets that it reads.
    #[serde(default)]
    inputs: Vec<String>,
    /// The datasets that it writes.
    #[serde(default)]
    outputs: Vec<String>,
    /// The tasks that it waits for, besides those that write its inputs.
    #[serde(default)]
    after: Vec<String>,
    /// It is not ready until this long after the workflow's start.
    #[serde(default)]
    release: Duration,
    /// The VM or the group that must run it.
    vm: Option<String>,
}

impl DatasetSection {
    pub fn rule(&self, platform: &Platform, path: KeyPath) -> Result<DatasetRule, Problem> {
        let find_all = |names: &VmNames, key: &str| {
            let names = match names {
                VmNames::One(name) => std::slice::from_ref(name),
                VmNames::Many(names) => names,
            };
            let mut sites = Vec::new();
            for name in names {
                let site = platform.find_datacenter(name).map_err(|problem| problem.or_at(path.key(key)))?;
                if sites.contains(&site) {
                    return Err(Problem::at(path.key(key), format!("`{name}` is listed twice")));
                }
                sites.push(site);
            }
            if sites.is_empty() {
                return Err(Problem::at(path.key(key), "the list has no datacenter")
                    .help("name one, or remove the key"));
            }
            Ok(sites)
        };
        let at = self.at.as_ref().map(|names| find_all(names, "at")).transpose()?.unwrap_or_default();
        let residency = match &self.residency {
            Some(VmNames::One(word)) if word.eq_ignore_ascii_case("anywhere") => Some(Residency::Anywhere),
            Some(names) => {
                let mut sites = find_all(names, "residency")?;
                sites.sort_unstable();
                Some(Residency::Within(sites.into()))
            }
            None => None,
        };
        let from = self.from.as_ref().map(|name| platform.find_datacenter(name)).transpose();
        let from = from.map_err(|problem| problem.or_at(path.key("from")))?;
        let name = self.name.clone();
        let size = self.size.clone();
        Ok(DatasetRule { name, only: self.only, size, at, from, fixed: self.fixed, residency, path })
    }
}

/// The workflow at `path`, whose datasets still need their rules applied.
pub(super) fn template(
    tasks: Vec<TaskSection>,
    datasets: &[DatasetSection],
    platform: &Platform,
    path: &KeyPath,
) -> Result<WorkflowTemplate, Problem> {
    let list = path.key("tasks");
    let dag = dag(&tasks, dataset_names(datasets, &path.key("datasets"))?, &list)?;
    let mut vms = VmFinder { platform, ranges: BTreeMap::new(), groups: BTreeMap::new() };
    let needs = tasks.iter().enumerate().map(|(position, task)| task.needs(&mut vms, &list.item(position)));
    let needs = needs.collect::<Result<_, _>>()?;
    let mut template =
        WorkflowTemplate::new(Workflow::new(dag, needs, vec![Dataset::default(); datasets.len()]));
    for (position, task) in tasks.into_iter().enumerate() {
        let id = TaskId::new(position);
        let name = task.name;
        let path = || list.item(position);
        template.set_memory(id, task.memory);
        match (task.runtime, task.runtimes.filter(|runtimes| !runtimes.is_empty())) {
            (Some(runtime), None) => template.set_runtime(id, runtime),
            (None, Some(runtimes)) => {
                let by_group = runtimes.into_iter().map(|(group, runtime)| {
                    let found = vms
                        .group(&group)
                        .map_err(|problem| problem.or_at(path().key("runtimes").key(&group)));
                    Ok((found?, runtime))
                });
                template.set_runtimes(id, by_group.collect::<Result<_, Problem>>()?);
            }
            (Some(_), Some(_)) => {
                let message = format!("the task `{name}` has both `runtime` and `runtimes`");
                return Err(Problem::at(path().key("runtimes"), message).help("keep one of the two"));
            }
            (None, None) => {
                return Err(Problem::at(path(), format!("the task `{name}` has no run time"))
                    .help("add `runtime: 10 s`"));
            }
        }
    }
    Ok(template)
}

/// Remembers look-ups, since the platform's own search its groups one by one.
struct VmFinder<'a> {
    platform: &'a Platform,
    ranges: BTreeMap<String, VmRange>,
    groups: BTreeMap<String, GroupId>,
}

fn remembered<T: Copy>(
    known: &mut BTreeMap<String, T>,
    name: &str,
    find: impl FnOnce() -> Result<T, Problem>,
) -> Result<T, Problem> {
    match known.get(name) {
        Some(&found) => Ok(found),
        None => Ok(*known.entry(name.to_owned()).or_insert(find()?)),
    }
}

impl VmFinder<'_> {
    fn range(&mut self, name: &str) -> Result<VmRange, Problem> {
        remembered(&mut self.ranges, name, || self.platform.find_vms(name))
    }

    fn group(&mut self, name: &str) -> Result<GroupId, Problem> {
        remembered(&mut self.groups, name, || self.platform.find_group(name))
    }
}

impl TaskSection {
    /// The task without the amounts that may be drawn.
    fn needs(&self, vms: &mut VmFinder, path: &KeyPath) -> Result<Task, Problem> {
        let cores = self.cores.unwrap_or(1);
        check_range(cores, 1.0..=MAX_CORES, path, "cores")?;
        let vms = self
            .vm
            .as_ref()
            .map(|name| vms.range(name))
            .transpose()
            .map_err(|problem| problem.or_at(path.key("vm")))?;
        Ok(Task { cores, release: self.release, vms, ..Task::new(Duration::ZERO) })
    }
}

fn dataset_names(datasets: &[DatasetSection], list: &KeyPath) -> Result<Interner<DatasetId>, Problem> {
    let mut names = Interner::default();
    for (position, DatasetSection { name, size, .. }) in datasets.iter().enumerate() {
        check_name("dataset", name, names.intern(name).1, || list.item(position))?;
        if size.is_none() {
            return Err(Problem::at(list.item(position), format!("the dataset `{name}` has no size"))
                .help("add `size: 10 MB`"));
        }
    }
    Ok(names)
}

fn dag(tasks: &[TaskSection], datasets: Interner<DatasetId>, list: &KeyPath) -> Result<Dag, Problem> {
    let mut names = Interner::<TaskId>::default();
    for (position, task) in tasks.iter().enumerate() {
        check_name("task", &task.name, names.intern(&task.name).1, || list.item(position))?;
    }
    let builder = DagBuilder {
        reads: pairs(tasks, list, "inputs", |task| &task.inputs, ("dataset", &datasets))?,
        writes: pairs(tasks, list, "outputs", |task| &task.outputs, ("dataset", &datasets))?,
        after: pairs(tasks, list, "after", |task| &task.after, ("task", &names))?,
        task_names: names.into_names(),
        dataset_names: datasets.into_names(),
    };
    builder.build().map_err(|(task, problem)| problem.or_at(list.item(task.index())))
}

/// Each task with each of the things that it names under `key`.
fn pairs<I: Id>(
    tasks: &[TaskSection],
    list: &KeyPath,
    key: &str,
    named: fn(&TaskSection) -> &[String],
    (kind, known): (&str, &Interner<I>),
) -> Result<Vec<(TaskId, I)>, Problem> {
    let mut pairs = Vec::new();
    for (position, task) in tasks.iter().enumerate() {
        for (place, name) in named(task).iter().enumerate() {
            let Some(id) = known.find(name) else {
                let mut problem = Problem::unknown(kind, name, known.names().iter());
                problem.help.get_or_insert_with(|| format!("list it under the workflow's `{kind}s`"));
                return Err(problem.or_at(list.item(position).key(key).item(place)));
            };
            pairs.push((TaskId::new(position), id));
        }
    }
    Ok(pairs)
}
