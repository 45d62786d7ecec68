//! What a policy sees of a dataset that has just been written.

use cumulo_model::platform::{DatacenterId, Platform};
use cumulo_model::units::Bytes;
use cumulo_model::workflow::{DatasetId, Submission, TaskId};

/// How far one workflow has come.
pub trait Progress {
    /// The datacenter of a dataset's home, or the one to which it is on its way. `None` if it does not exist.
    fn datacenter_of(&self, dataset: DatasetId) -> Option<DatacenterId>;
    /// Whether a task has finished.
    fn is_finished(&self, task: TaskId) -> bool;
}

/// A dataset that has just been written.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    /// The hardware.
    pub platform: &'a Platform,
    /// Its workflow.
    pub submission: &'a Submission,
    /// Its id in that workflow.
    pub dataset: DatasetId,
    /// The datacenter of the VM that wrote it.
    pub written_in: DatacenterId,
    /// The state of its workflow.
    pub progress: &'a dyn Progress,
}

impl Output<'_> {
    /// Its size.
    pub fn size(&self) -> Bytes {
        self.submission.workflow.datasets[self.dataset].size
    }
}

/// Where an output is to live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OutputHome {
    /// On the VM that wrote it.
    Vm,
    /// In this store, which has room for it and which it can reach.
    Store(DatacenterId),
    /// It needs a store and fits none. The text names it and the free space.
    Nowhere(String),
}
