//! Has the processor load what a large workflow's tasks will soon need. It changes no result.
//!
//! A task's neighbours lie anywhere in arrays that outgrow the cache, and each is found through the last: a row, its
//! items, their states. So each start takes one more step for each of the few tasks that started before it.

use cumulo_model::workflow::{DatasetId, TaskId};

use super::WorkflowContext;

/// A smaller workflow stays in the cache.
const LEAST_TASKS: usize = 2000;
/// Longer rows are read in sequence anyway.
const MAX_NEIGHBOURS: usize = 8;

fn some<T: Copy>(row: &[T]) -> impl Iterator<Item = T> {
    row[..row.len().min(MAX_NEIGHBOURS)].iter().copied()
}

impl WorkflowContext<'_> {
    #[inline]
    pub(super) fn looks_ahead(&self) -> bool {
        self.state.tasks.len() >= LEAST_TASKS
    }

    /// A task has started. Prepares for its end, and for the task that follows it on its VM.
    pub(super) fn look_ahead_from(&mut self, task: TaskId) {
        let [second, third, fourth] = self.state.last_started;
        self.state.last_started = [task, second, third];
        let dag = self.prepared.dag();
        dag.prefetch_rows_after(task);
        if let Some(next) = self.state.tasks[task].next_on_vm {
            self.prefetch_task(next);
        }
        dag.prefetch_items_after(second);
        for output in some(dag.outputs(third)) {
            self.prefetch_dataset(output);
        }
        for child in some(dag.children(third)) {
            self.prefetch_task(child);
        }
        for output in some(dag.outputs(fourth)) {
            dag.prefetch_readers(output);
        }
    }

    /// Prepares for the tasks that are next in the ready queue.
    pub(super) fn look_ahead_in_queue(&self, shape: usize) {
        let dag = self.prepared.dag();
        let line = &self.shared.ready.shape(shape).line;
        let own =
            |place| Some(line.near_front(place).filter(|queued| queued.task.workflow == self.id)?.task.task);
        for input in some(own(0).map_or(&[], |next| dag.inputs(next))) {
            self.prefetch_dataset(input);
        }
        if let Some(second) = own(1) {
            dag.prefetch_items_before(second);
        }
        if let Some(third) = own(2) {
            self.prefetch_task(third);
            dag.prefetch_rows_before(third);
        }
    }

    #[inline]
    fn prefetch_dataset(&self, dataset: DatasetId) {
        self.state.data.prefetch(dataset);
        self.prepared.submission.workflow.datasets.prefetch(dataset);
        self.prepared.dag().prefetch_dataset(dataset);
    }

    #[inline]
    fn prefetch_task(&self, task: TaskId) {
        self.state.tasks.prefetch(task);
        self.prepared.submission.workflow.tasks.prefetch(task);
        self.prepared.eligible.prefetch(task);
    }
}
