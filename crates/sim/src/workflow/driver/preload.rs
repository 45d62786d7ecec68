//! Reads ahead what a task's neighbours in the file will need, which changes no result.
//!
//! A large workflow's tasks run in nearly random order within a level, so each would wait for main memory half
//! a dozen times in a row. Neighbours mostly run at about the same time, and one sweep over them overlaps the waits.

use cumulo_model::Id;
use cumulo_model::workflow::TaskId;

use super::WorkflowContext;

/// How many neighbours are read together.
pub(super) const BLOCK: usize = 64;

impl WorkflowContext<'_> {
    #[inline]
    pub(super) fn preload(&mut self, task: TaskId) {
        let block = task.index() / BLOCK;
        if !std::mem::replace(&mut self.state.preloaded[block], true) {
            self.preload_block(block);
        }
    }

    #[inline(never)]
    fn preload_block(&self, block: usize) {
        let dag = self.prepared.dag();
        let mut sum = 0;
        for task in (block * BLOCK..self.state.tasks.len()).take(BLOCK).map(TaskId::new) {
            let state = &self.state.tasks[task];
            let asked = &self.prepared.submission.workflow.tasks[task];
            sum ^= state.cause.0 ^ state.phase as u64 ^ asked.runtime.0 ^ u64::from(asked.cores);
            sum ^= u64::from(self.prepared.eligible[task].id);
            sum ^= dag.inputs(task).first().map_or(0, |input| u64::from(input.0));
            sum ^= dag.children(task).first().map_or(0, |child| u64::from(child.0));
            if let Some(&output) = dag.outputs(task).first() {
                sum ^= self.prepared.size(output).0 ^ self.state.data[output].published.0;
                sum ^= dag.readers(output).first().map_or(0, |reader| u64::from(reader.0));
            }
        }
        std::hint::black_box(sum);
    }
}
