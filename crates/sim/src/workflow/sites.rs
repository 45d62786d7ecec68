//! Tasks that must share a datacenter because one writes a fixed dataset that another reads.

use std::sync::Arc;

use cumulo_model::platform::DatacenterId;
use cumulo_model::workflow::TaskId;
use cumulo_model::{Id, IdVec};

/// For each task, the first task of its colocation set if it has one. It is empty if no task has.
pub(super) type ColocationSets = Arc<IdVec<TaskId, Option<TaskId>>>;

/// Where the tasks that share fixed outputs are bound to run: the first of them to get a VM decides for all.
#[derive(Clone, Debug, Default)]
pub struct SiteBindings {
    colocation_sets: ColocationSets,
    sites: IdVec<TaskId, Option<DatacenterId>>,
}

impl SiteBindings {
    pub(super) fn new(colocation_sets: &ColocationSets) -> SiteBindings {
        SiteBindings {
            colocation_sets: colocation_sets.clone(),
            sites: IdVec::filled(colocation_sets.len(), None),
        }
    }

    /// The datacenter in which a task must run, given the tasks bound so far.
    #[inline]
    pub fn site(&self, task: TaskId) -> Option<DatacenterId> {
        self.sites[(*self.colocation_sets.get(task.index())?)?]
    }

    /// Notes where a task runs. That must be its [`site`](Self::site), if it has one.
    #[inline]
    pub fn bind(&mut self, task: TaskId, datacenter: DatacenterId) {
        if let Some(&Some(colocation_set)) = self.colocation_sets.get(task.index()) {
            self.sites[colocation_set] = Some(datacenter);
        }
    }
}
