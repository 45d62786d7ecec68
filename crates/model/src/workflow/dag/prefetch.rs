//! Hints that a part of a graph will soon be read. A row's place must be at hand before its items can be asked for.

use super::Dag;
use crate::workflow::{DatasetId, TaskId};

#[doc(hidden)]
impl Dag {
    #[inline]
    pub fn prefetch_rows_before(&self, task: TaskId) {
        self.inputs.prefetch_place(task);
        self.parents.prefetch_place(task);
    }

    #[inline]
    pub fn prefetch_items_before(&self, task: TaskId) {
        self.inputs.prefetch_items(task);
        self.parents.prefetch_items(task);
    }

    #[inline]
    pub fn prefetch_rows_after(&self, task: TaskId) {
        self.outputs.prefetch_place(task);
        self.children.prefetch_place(task);
    }

    #[inline]
    pub fn prefetch_items_after(&self, task: TaskId) {
        self.outputs.prefetch_items(task);
        self.children.prefetch_items(task);
    }

    #[inline]
    pub fn prefetch_dataset(&self, dataset: DatasetId) {
        self.readers.prefetch_place(dataset);
        self.writers.prefetch(dataset);
    }

    #[inline]
    pub fn prefetch_readers(&self, dataset: DatasetId) {
        self.readers.prefetch_items(dataset);
    }
}
