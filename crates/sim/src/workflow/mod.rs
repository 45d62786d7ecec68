//! Workflows on the cloud: what schedulers see and decide, and the driver that carries it out.

mod calendar;
mod downlink;
mod driver;
mod eligibility;
mod forecast;
mod leases;
mod lower_bound;
mod plan;
mod prepared;
mod rehearsal;
mod replicas;
mod scheduler;
mod sites;
mod terms;
mod timeline;
mod view;
mod vm_sets;

use cumulo_model::define_id;
use cumulo_model::platform::VmId;
use cumulo_model::workflow::{DatasetId, TaskId};

pub use downlink::Downlink;
pub use driver::{Controls, EntryInfo, News, ReadyTasks, VmState, WorkflowDriver, WorkflowSettings};
pub use leases::{Leases, Span};
pub use plan::{Assignment, Plan};
pub use rehearsal::{Rehearsal, RehearsedTask};
pub use scheduler::{FreeVms, ReadyTask, Repair, Scheduler};
pub use sites::SiteBindings;
pub use terms::Terms;
pub use timeline::{MIN_BOOKING, Outlook, Timeline};
pub use view::{PlanSnapshot, PlanView};

use crate::Tag;

define_id! {
    /// A workflow of the run. They are numbered through the scenario's entries.
    pub struct WorkflowId;
}

/// A task of any workflow of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskRef {
    workflow: u32,
    task: TaskId,
}

impl TaskRef {
    /// This task of this workflow.
    pub fn new(workflow: WorkflowId, task: TaskId) -> TaskRef {
        TaskRef { workflow: workflow.0, task }
    }

    /// Its workflow.
    pub fn workflow(self) -> WorkflowId {
        WorkflowId(self.workflow)
    }

    /// Its id in the whole workflow.
    pub fn task(self) -> TaskId {
        self.task
    }
}

/// What a tag of the workflow driver stands for. The tag's `id` is the workflow's position in the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    /// A hold.
    Task(TaskId),
    /// A transfer to a reader's VM.
    Fetch(DatasetId),
    /// A transfer to the store that is to be its home, or the room that it takes in a store.
    Stored(DatasetId),
    /// Timers.
    Start,
    Release(TaskId),
    Appear(DatasetId),
    /// A planned VM is to be leased.
    Lease,
    /// In a rehearsal, other work has made way for a task.
    Turn(TaskId),
    /// The workflow's manager has dispatched a task.
    Manager,
    /// A plan has held a VM's tasks back until now.
    Unhold(VmId),
    /// The scheduler has asked to be woken.
    Wake,
}

impl Subject {
    pub fn tag(self, workflow: u32) -> Tag {
        let (kind, part) = match self {
            Subject::Task(task) => (0, task.0),
            Subject::Fetch(dataset) => (1, dataset.0),
            Subject::Stored(dataset) => (2, dataset.0),
            Subject::Release(task) => (3, task.0),
            Subject::Appear(dataset) => (4, dataset.0),
            Subject::Lease => (5, 0),
            Subject::Turn(task) => (6, task.0),
            Subject::Start => (7, 0),
            Subject::Manager => (16, 0),
            Subject::Unhold(vm) => (20, vm.0),
            Subject::Wake => (21, 0),
        };
        Tag { kind, id: workflow, part }
    }

    pub fn of(tag: Tag) -> Subject {
        match tag.kind {
            0 => Subject::Task(TaskId(tag.part)),
            1 => Subject::Fetch(DatasetId(tag.part)),
            2 => Subject::Stored(DatasetId(tag.part)),
            3 => Subject::Release(TaskId(tag.part)),
            4 => Subject::Appear(DatasetId(tag.part)),
            5 => Subject::Lease,
            6 => Subject::Turn(TaskId(tag.part)),
            16 => Subject::Manager,
            20 => Subject::Unhold(VmId(tag.part)),
            21 => Subject::Wake,
            _ => Subject::Start,
        }
    }
}
