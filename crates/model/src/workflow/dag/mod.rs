//! The shape of a workflow: who reads and writes what, and who waits for whom.

mod prefetch;

use petgraph::algo::astar;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Adjacency, DatasetId, TaskId};
use crate::{Id, IdVec, Names, Problem};

/// The parts of a [`Dag`], in any order. Repeated pairs count once.
#[derive(Clone, Debug, Default)]
pub struct DagBuilder {
    /// The tasks' names, in file order.
    pub task_names: Names<TaskId>,
    /// The datasets' names.
    pub dataset_names: Names<DatasetId>,
    /// A task and a dataset that it reads.
    pub reads: Vec<(TaskId, DatasetId)>,
    /// A task and a dataset that it writes.
    pub writes: Vec<(TaskId, DatasetId)>,
    /// A task and a parent that it waits for, with or without data between them.
    pub after: Vec<(TaskId, TaskId)>,
}

/// An acyclic graph of tasks, in which a dataset has at most one writer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dag {
    task_names: Names<TaskId>,
    dataset_names: Names<DatasetId>,
    inputs: Adjacency<TaskId, DatasetId>,
    outputs: Adjacency<TaskId, DatasetId>,
    parents: Adjacency<TaskId, TaskId>,
    children: Adjacency<TaskId, TaskId>,
    readers: Adjacency<DatasetId, TaskId>,
    writers: IdVec<DatasetId, Option<TaskId>>,
    order: Vec<TaskId>,
}

impl DagBuilder {
    /// The graph. Fails on a dataset with two writers, or on a cycle, and then returns a task at fault.
    pub fn build(self) -> Result<Dag, (TaskId, Problem)> {
        let DagBuilder { task_names, dataset_names, reads, writes, after } = self;
        let tasks = task_names.len();
        let datasets = dataset_names.len();
        let inputs = Adjacency::from_pairs(tasks, reads.iter().copied()).without_repeats(datasets);
        drop(reads);
        let outputs = Adjacency::from_pairs(tasks, writes.iter().copied()).without_repeats(datasets);
        let mut writers = IdVec::<DatasetId, Option<TaskId>>::filled(datasets, None);
        for (task, dataset) in outputs.pairs() {
            if let Some(first) = writers[dataset].replace(task) {
                let first = &task_names[first];
                let second = &task_names[task];
                let name = &dataset_names[dataset];
                let problem =
                    Problem::new(format!("both `{first}` and `{second}` write the dataset `{name}`"));
                return Err((task, problem.help("give each task an output of its own")));
            }
        }
        let after = Adjacency::from_pairs(tasks, after.iter().copied());
        let mut parents = Adjacency::default();
        for task in (0..tasks).map(TaskId::new) {
            let through_data = inputs[task].iter().filter_map(|&dataset| writers[dataset]);
            parents.push_row(through_data.chain(after[task].iter().copied()));
        }
        let parents = parents.without_repeats(tasks);
        drop(after);
        let children = parents.inverted(tasks);
        let readers = inputs.inverted(datasets);
        let mut dag = Dag {
            task_names,
            dataset_names,
            inputs,
            outputs,
            parents,
            children,
            readers,
            writers,
            order: Vec::new(),
        };
        dag.order = dag.sorted()?;
        Ok(dag)
    }
}

impl Dag {
    /// The tasks' names.
    pub fn task_names(&self) -> &Names<TaskId> {
        &self.task_names
    }

    /// The datasets' names.
    pub fn dataset_names(&self) -> &Names<DatasetId> {
        &self.dataset_names
    }

    /// What a task reads.
    #[inline]
    pub fn inputs(&self, task: TaskId) -> &[DatasetId] {
        &self.inputs[task]
    }

    /// What a task writes.
    #[inline]
    pub fn outputs(&self, task: TaskId) -> &[DatasetId] {
        &self.outputs[task]
    }

    /// The tasks that a task waits for, the writers of its inputs among them.
    #[inline]
    pub fn parents(&self, task: TaskId) -> &[TaskId] {
        &self.parents[task]
    }

    /// The tasks that wait for a task, ascending.
    #[inline]
    pub fn children(&self, task: TaskId) -> &[TaskId] {
        &self.children[task]
    }

    /// The tasks that read a dataset, ascending.
    #[inline]
    pub fn readers(&self, dataset: DatasetId) -> &[TaskId] {
        &self.readers[dataset]
    }

    /// The task that writes a dataset, or `None` for initial data.
    #[inline]
    pub fn writer(&self, dataset: DatasetId) -> Option<TaskId> {
        self.writers[dataset]
    }

    /// Every task, each after its parents.
    pub fn topological_order(&self) -> &[TaskId] {
        &self.order
    }

    /// The number of distinct pairs of a parent and its child.
    pub fn dependencies(&self) -> usize {
        self.parents.total()
    }

    fn sorted(&self) -> Result<Vec<TaskId>, (TaskId, Problem)> {
        let tasks = (0..self.task_names.len()).map(TaskId::new);
        // Most files list parents first. Their order then lets later passes read memory in sequence.
        if tasks.clone().all(|task| self.children(task).first().is_none_or(|&child| child > task)) {
            return Ok(tasks.collect());
        }
        let mut unmet: IdVec<TaskId, u32> =
            tasks.clone().map(|task| self.parents(task).len() as u32).collect();
        let mut order = Vec::with_capacity(unmet.len());
        order.extend(tasks.clone().filter(|&task| unmet[task] == 0));
        let mut visited = 0;
        while let Some(&task) = order.get(visited) {
            visited += 1;
            for &child in self.children(task) {
                unmet[child] -= 1;
                if unmet[child] == 0 {
                    order.push(child);
                }
            }
        }
        let Some(mut task) = tasks.into_iter().find(|&task| unmet[task] > 0) else { return Ok(order) };
        // Each task left over has a parent left over, so a walk upwards comes round to a task on a cycle.
        let mut seen = IdVec::<TaskId, _>::filled(unmet.len(), false);
        while !std::mem::replace(&mut seen[task], true) {
            task = self.parents(task).iter().copied().find(|&parent| unmet[parent] > 0).unwrap_or(task);
        }
        Err((task, self.cycle_through(task)))
    }

    /// Describes the shortest cycle through `task`, which is the easiest one to mend.
    fn cycle_through(&self, task: TaskId) -> Problem {
        const SHOWN: usize = 20;
        // The task's incoming edges go to a twin, which turns the cycle into a path.
        let twin = self.task_names.len() as u32;
        let edges = self.children.pairs().map(|(from, to)| (from.0, if to == task { twin } else { to.0 }));
        let graph = DiGraph::<(), ()>::from_edges(edges);
        let path = astar(&graph, task.0.into(), |node| node == NodeIndex::from(twin), |_| 1_u32, |_| 0);
        let path = path.map_or_else(Vec::new, |(_, path)| path);
        let length = path.len().saturating_sub(1);
        let mut names: Vec<&str> = path[..length.min(SHOWN)]
            .iter()
            .map(|node| &self.task_names[TaskId::new(node.index())])
            .collect();
        names.extend((length > SHOWN).then_some("..."));
        names.push(&self.task_names[task]);
        Problem::new(format!("the tasks form a cycle: {}", names.join(" -> ")))
            .help("remove one of these dependencies")
    }
}

#[cfg(test)]
mod tests;
