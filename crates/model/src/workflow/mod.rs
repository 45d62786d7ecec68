//! Workflows: tasks that read and write datasets.

mod adjacency;
mod dag;
pub mod generate;
mod spec;
mod targets;
mod whereabouts;

use std::sync::Arc;

pub use adjacency::Adjacency;
pub use dag::{Dag, DagBuilder};
pub use spec::*;
pub use targets::{Budget, Deadline, Targets};
pub use whereabouts::{Residency, Sites, Whereabouts};

use crate::platform::{DatacenterId, GroupId, VmRange};
use crate::units::{Bytes, Duration};
use crate::{IdVec, KeyPath, Time, define_id};

define_id! {
    /// A task of one workflow, numbered in file order.
    pub struct TaskId;
}
define_id! {
    /// A dataset of one workflow.
    pub struct DatasetId;
}

/// What a task asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// Its computing time at speed 1. Beside `runtimes`, the least of those.
    pub runtime: Duration,
    /// Its computing time on each group that may run it, not scaled by speed.
    pub runtimes: Option<Arc<[(GroupId, Duration)]>>,
    /// The slots that it takes, at least 1.
    pub cores: u32,
    /// The memory that it takes.
    pub memory: Bytes,
    /// It is not ready until this long after its workflow's start.
    pub release: Duration,
    /// The VMs that may run it, if not all.
    pub vms: Option<VmRange>,
}

impl Task {
    /// A one-core task that can run anywhere.
    pub fn new(runtime: Duration) -> Task {
        Task { runtime, runtimes: None, cores: 1, memory: Bytes::ZERO, release: Duration::ZERO, vms: None }
    }
}

/// A file, or any other data that moves as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dataset {
    /// Its size.
    pub size: Bytes,
    /// The store that is its home. Without it the placement policy decides.
    pub at: Option<DatacenterId>,
    /// For initial data: the store where it starts, and from which it must first move to its home.
    pub from: Option<DatacenterId>,
    /// Whether it never leaves its datacenter.
    pub fixed: bool,
}

impl Dataset {
    /// A dataset that may go anywhere.
    pub fn new(size: Bytes) -> Dataset {
        Dataset { size, ..Dataset::default() }
    }
}

/// A graph with a value for each task and dataset. Clones share each part until one is changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Workflow {
    /// Names and dependencies.
    pub dag: Arc<Dag>,
    /// One for each task of the graph.
    pub tasks: Arc<IdVec<TaskId, Task>>,
    /// One for each dataset of the graph.
    pub datasets: Arc<IdVec<DatasetId, Dataset>>,
    /// The datasets' replicas and residency.
    pub whereabouts: Arc<Whereabouts>,
}

impl Workflow {
    /// Joins a graph and its values.
    pub fn new(dag: Dag, tasks: Vec<Task>, datasets: Vec<Dataset>) -> Workflow {
        assert_eq!((tasks.len(), datasets.len()), (dag.task_names().len(), dag.dataset_names().len()));
        Workflow {
            dag: Arc::new(dag),
            tasks: Arc::new(tasks.into()),
            datasets: Arc::new(datasets.into()),
            whereabouts: Arc::default(),
        }
    }

    /// Whether residency lets a task run in a datacenter.
    pub fn lets_run(&self, task: TaskId, site: DatacenterId) -> bool {
        self.whereabouts.lets_run(task, site, &self.dag)
    }

    /// The sum of the tasks' run times at speed 1.
    pub fn total_runtime(&self) -> Duration {
        self.tasks.iter().map(|task| task.runtime).sum()
    }

    /// The longest chain of run times at speed 1, with transfers and release times left out.
    pub fn critical_path(&self) -> Duration {
        let mut finish = IdVec::<TaskId, _>::filled(self.tasks.len(), Duration::ZERO);
        for &task in self.dag.topological_order() {
            let ready = self.dag.parents(task).iter().map(|&parent| finish[parent]).max();
            finish[task] = ready.unwrap_or_default() + self.tasks[task].runtime;
        }
        finish.iter().copied().max().unwrap_or_default()
    }
}

/// One workflow of one run, with everything that policies may know already drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Submission {
    /// Unique in the run. It keys the workflow's random streams.
    pub name: String,
    /// Where the scenario describes it.
    pub path: KeyPath,
    /// Its tasks and datasets.
    pub workflow: Workflow,
    /// When it is submitted.
    pub start: Time,
    /// Whether a closed client submits it, at or after `start`, and perhaps never.
    pub awaits_client: bool,
    /// The store that gets the outputs which no task reads.
    pub deliver_to: Option<DatacenterId>,
    /// Computing time added to every task, not scaled by speed. Policies know it.
    pub overhead: Duration,
    /// What its manager spends on each task, one at a time and in no slot, before that is ready. Policies do not know it.
    pub dispatch_time: Duration,
    /// Real run times are the estimates times a lognormal factor of mean 1 and this coefficient of variation.
    pub noise: f64,
    /// What it is judged by.
    pub targets: Targets,
}

impl Submission {
    /// A workflow that starts at time 0, with no delivery, overhead, noise or targets.
    pub fn new(name: &str, workflow: Workflow) -> Submission {
        Submission {
            name: name.to_owned(),
            path: KeyPath::new("workflows").key(name),
            workflow,
            start: Time::ZERO,
            awaits_client: false,
            deliver_to: None,
            overhead: Duration::ZERO,
            dispatch_time: Duration::ZERO,
            noise: 0.0,
            targets: Targets::default(),
        }
    }
}
