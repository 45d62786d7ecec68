//! Tasks that must share a datacenter because one writes a fixed dataset that another reads.

use std::sync::Arc;

use cumulo_model::platform::DatacenterId;
use cumulo_model::workflow::TaskId;
use cumulo_model::{Id, IdVec};

/// For each task, the first task of its circle if it has one. It is empty if no task has.
pub(super) type Circles = Arc<IdVec<TaskId, Option<TaskId>>>;

/// Where the tasks that share fixed outputs are bound to run: the first of them to get a VM decides for all.
#[derive(Clone, Debug, Default)]
pub struct SiteBindings {
    circles: Circles,
    sites: IdVec<TaskId, Option<DatacenterId>>,
}

impl SiteBindings {
    pub(super) fn new(circles: &Circles) -> SiteBindings {
        SiteBindings { circles: circles.clone(), sites: IdVec::filled(circles.len(), None) }
    }

    /// The datacenter in which a task must run, given the tasks bound so far.
    #[inline]
    pub fn site(&self, task: TaskId) -> Option<DatacenterId> {
        self.sites[(*self.circles.get(task.index())?)?]
    }

    /// Notes where a task runs. That must be its [`site`](Self::site), if it has one.
    #[inline]
    pub fn bind(&mut self, task: TaskId, datacenter: DatacenterId) {
        if let Some(&Some(circle)) = self.circles.get(task.index()) {
            self.sites[circle] = Some(datacenter);
        }
    }
}
