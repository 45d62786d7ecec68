//! A workflow in which some amounts are still to be drawn.

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_engine::stable_hash;

use crate::Stream;
use crate::platform::GroupId;
use crate::units::{Bytes, Duration, Varying};
use crate::workflow::{DatasetId, TaskId, Workflow};

#[derive(Clone, Debug)]
enum TaskDraw {
    Runtime(Varying<Duration>),
    Runtimes(Vec<(GroupId, Varying<Duration>)>),
    Memory(Varying<Bytes>),
}

/// A workflow and the distributions of its run times, memory and sizes.
#[derive(Clone, Debug)]
pub struct WorkflowTemplate {
    /// Holds the mean of each amount that is drawn.
    pub(super) workflow: Workflow,
    task_draws: Vec<(TaskId, TaskDraw)>,
    sizes: BTreeMap<DatasetId, Varying<Bytes>>,
}

fn is_drawn<Q>(amount: &Varying<Q>) -> bool {
    matches!(amount, Varying::Drawn(_))
}

fn set_runtimes(workflow: &mut Workflow, task: TaskId, runtimes: Arc<[(GroupId, Duration)]>) {
    let task = &mut Arc::make_mut(&mut workflow.tasks)[task];
    task.runtime = runtimes.iter().map(|&(_, runtime)| runtime).min().unwrap_or_default();
    task.runtimes = Some(runtimes);
}

impl WorkflowTemplate {
    /// A workflow in which nothing is drawn yet.
    pub fn new(workflow: Workflow) -> WorkflowTemplate {
        WorkflowTemplate { workflow, task_draws: Vec::new(), sizes: BTreeMap::new() }
    }

    /// Gives a task its run time at speed 1.
    pub fn set_runtime(&mut self, task: TaskId, runtime: Varying<Duration>) {
        Arc::make_mut(&mut self.workflow.tasks)[task].runtime = runtime.mean();
        self.task_draws.extend(is_drawn(&runtime).then_some((task, TaskDraw::Runtime(runtime))));
    }

    /// Gives a task its run time on each group that may run it.
    pub fn set_runtimes(&mut self, task: TaskId, mut runtimes: Vec<(GroupId, Varying<Duration>)>) {
        runtimes.sort_by_key(|&(group, _)| group);
        set_runtimes(
            &mut self.workflow,
            task,
            runtimes.iter().map(|(group, time)| (*group, time.mean())).collect(),
        );
        if runtimes.iter().any(|(_, runtime)| is_drawn(runtime)) {
            self.task_draws.push((task, TaskDraw::Runtimes(runtimes)));
        }
    }

    /// Gives a task its memory.
    pub fn set_memory(&mut self, task: TaskId, memory: Varying<Bytes>) {
        Arc::make_mut(&mut self.workflow.tasks)[task].memory = memory.mean();
        self.task_draws.extend(is_drawn(&memory).then_some((task, TaskDraw::Memory(memory))));
    }

    pub(super) fn set_size(&mut self, dataset: DatasetId, size: &Varying<Bytes>) {
        Arc::make_mut(&mut self.workflow.datasets)[dataset].size = size.mean();
        match size {
            Varying::Drawn(_) => self.sizes.insert(dataset, size.clone()),
            Varying::Constant(_) => self.sizes.remove(&dataset),
        };
    }

    /// The workflow for the submission of this name. It shares with the template whatever is not drawn.
    ///
    /// Each amount has a stream of its own, so adding or changing a task leaves the others' draws alone.
    pub(super) fn draw(&self, seed: u64, submission: &str) -> Workflow {
        let dag = &self.workflow.dag;
        let [runtimes, memories, sizes] =
            ["runtime", "memory", "size"].map(|kind| format!("workflow/{submission}/{kind}"));
        let stream = |family: &str, name: &str| Stream::numbered(seed, family, stable_hash(name.as_bytes()));
        let mut workflow = self.workflow.clone();
        for &(task, ref draw) in &self.task_draws {
            let name = &dag.task_names()[task];
            match draw {
                TaskDraw::Runtime(runtime) => {
                    Arc::make_mut(&mut workflow.tasks)[task].runtime =
                        runtime.sample(&mut stream(&runtimes, name));
                }
                TaskDraw::Memory(memory) => {
                    Arc::make_mut(&mut workflow.tasks)[task].memory =
                        memory.sample(&mut stream(&memories, name));
                }
                TaskDraw::Runtimes(each) => {
                    // The same stream for every group: a task that comes out long is long everywhere.
                    let drawn =
                        each.iter().map(|(group, time)| (*group, time.sample(&mut stream(&runtimes, name))));
                    set_runtimes(&mut workflow, task, drawn.collect());
                }
            }
        }
        for (&dataset, size) in &self.sizes {
            Arc::make_mut(&mut workflow.datasets)[dataset].size =
                size.sample(&mut stream(&sizes, &dag.dataset_names()[dataset]));
        }
        workflow
    }
}
