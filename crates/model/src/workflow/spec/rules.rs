//! Settings for a workflow's datasets, by name or glob.

use std::collections::BTreeMap;
use std::sync::Arc;

use glob::Pattern;
use rustc_hash::FxHashMap;

use super::{WorkflowSource, WorkflowSpec, WorkflowTemplate};
use crate::platform::DatacenterId;
use crate::units::{Bytes, Varying};
use crate::workflow::whereabouts::Clash;
use crate::workflow::{Dag, DatasetId, Residency};
use crate::{Id, KeyPath, Problem, suggest};

/// Which of the datasets that match a name a rule is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DatasetSelection {
    /// Those that no task writes.
    Initial,
    /// Those that a task writes.
    Derived,
}

/// Settings for the datasets that match a name. What it leaves out stays as it was.
#[derive(Clone, Debug)]
pub struct DatasetRule {
    /// A dataset's name, or else a glob.
    pub name: String,
    /// Where the scenario gives it.
    pub path: KeyPath,
    /// Narrows the matches.
    pub only: Option<DatasetSelection>,
    /// The size.
    pub size: Option<Varying<Bytes>>,
    /// The store that is its home, and any further ones that hold a copy. It may be empty.
    pub at: Vec<DatacenterId>,
    /// The store where it starts. Derived matches pass this over.
    pub from: Option<DatacenterId>,
    /// Whether it never leaves its datacenter.
    pub fixed: Option<bool>,
    /// Where it and what is derived from it may be.
    pub residency: Option<Residency>,
}

impl DatasetRule {
    fn matches(&self, dag: &Dag, by_name: &FxHashMap<&str, DatasetId>) -> Result<Vec<DatasetId>, Problem> {
        let at = |key: &str, message: String| Problem::at(self.path.key(key), message);
        let name = &self.name;
        let names = dag.dataset_names();
        let mut matches = match by_name.get(name.as_str()) {
            Some(&dataset) => vec![dataset],
            None => {
                let pattern = Pattern::new(name).map_err(|error| {
                    at("name", format!("`{name}` is neither a dataset nor a glob: {}", error.msg))
                })?;
                (0..names.len())
                    .map(DatasetId::new)
                    .filter(|&dataset| pattern.matches(&names[dataset]))
                    .collect()
            }
        };
        if matches.is_empty() {
            return Err(Problem {
                help: suggest(name, names.iter()),
                ..at("name", format!("no dataset matches `{name}`"))
            });
        }
        let is_initial = |&dataset: &DatasetId| dag.writer(dataset).is_none();
        if let Some(only) = self.only {
            matches.retain(|dataset| is_initial(dataset) == (only == DatasetSelection::Initial));
        }
        if matches.is_empty() {
            Err(at("only", format!("no dataset of this kind matches `{name}`")))
        } else if self.from.is_some() && !matches.iter().any(is_initial) {
            Err(at("from", format!("`{name}` is written by a task, so it cannot start in a store"))
                .help("use `at` to give an output its store"))
        } else {
            Ok(matches)
        }
    }
}

impl WorkflowSpec {
    /// Makes `store` the home of each dataset that has none, and that its residency lets be there.
    pub fn default_to_store(&mut self, store: DatacenterId) {
        match &mut self.source {
            WorkflowSource::Listed(template) => template.default_to_store(store),
            WorkflowSource::Generated(..) => self.default_store = Some(store),
        }
    }
}

impl WorkflowTemplate {
    pub(super) fn default_to_store(&mut self, store: DatacenterId) {
        let datasets = Arc::make_mut(&mut self.workflow.datasets);
        for id in datasets.ids().filter(|&id| self.workflow.whereabouts.allows(id, store)) {
            datasets[id].at.get_or_insert(store);
        }
    }

    /// Applies rules in order, so that a later one overrides an earlier. Each must match a dataset.
    pub fn apply(&mut self, rules: &[DatasetRule]) -> Result<(), Problem> {
        if rules.is_empty() {
            return Ok(());
        }
        let dag = Arc::clone(&self.workflow.dag);
        let by_name = dag.dataset_names().iter().zip((0..).map(DatasetId)).collect();
        let mut last_rule = FxHashMap::default();
        let mut residency = BTreeMap::new();
        for rule in rules {
            for id in rule.matches(&dag, &by_name)? {
                for size in rule.size.iter() {
                    self.set_size(id, size);
                }
                let dataset = &mut Arc::make_mut(&mut self.workflow.datasets)[id];
                if let [home, ref others @ ..] = rule.at[..] {
                    dataset.at = Some(home);
                    let replicas = &mut Arc::make_mut(&mut self.workflow.whereabouts).replicas;
                    replicas.remove(&id);
                    replicas.extend((!others.is_empty()).then(|| (id, others.to_vec())));
                }
                residency.extend(rule.residency.clone().map(|stated| (id, stated)));
                dataset.from = rule.from.filter(|_| dag.writer(id).is_none()).or(dataset.from);
                dataset.fixed = rule.fixed.unwrap_or(dataset.fixed);
                last_rule.insert(id, &rule.path);
            }
        }
        let datasets = Arc::make_mut(&mut self.workflow.datasets);
        let whereabouts = Arc::make_mut(&mut self.workflow.whereabouts);
        let names = dag.dataset_names();
        for (&id, replicas) in &mut whereabouts.replicas {
            let dataset = &mut datasets[id];
            if dataset.fixed {
                let message = format!("`{}` is fixed, so it cannot be `at` several datacenters", &names[id]);
                return Err(
                    Problem::at(last_rule[&id].clone(), message).help("use `residency` in place of `fixed`")
                );
            }
            // The others are copied from its home, so that is where it starts if it can be.
            if let (Some(start), Some(home)) =
                (replicas.iter_mut().find(|store| Some(**store) == dataset.from), &mut dataset.at)
            {
                std::mem::swap(start, home);
            }
        }
        whereabouts.inherit(&residency, &dag).map_err(|Clash { task, datasets: [one, other] }| {
            let message = format!(
                "the task `{}` can run nowhere: the residency of `{}` and that of `{}` leave it no datacenter",
                &dag.task_names()[task],
                &names[one],
                &names[other]
            );
            let rule = last_rule.get(&other).or(last_rule.get(&one)).copied().unwrap_or(&rules[0].path);
            Problem::at(rule.clone(), message)
                .help("derived data keeps to all of its inputs' lists, unless it has its own `residency`, or `anywhere`")
        })?;
        for id in datasets.ids() {
            let dataset = &mut datasets[id];
            // Fixed data stays where it starts.
            if let (true, Some(from), Some(&path)) = (dataset.fixed, dataset.from, last_rule.get(&id))
                && *dataset.at.get_or_insert(from) != from
            {
                let name = &dag.dataset_names()[id];
                let message =
                    format!("`{name}` is fixed, so it cannot move `from` one datacenter to be `at` another");
                return Err(Problem::at(path.clone(), message).help("remove `from`, `at` or `fixed`"));
            }
        }
        Ok(())
    }
}
