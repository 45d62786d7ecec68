//! The ready tasks as a scheduler sees them when it picks the next.

use super::line::Queued;
use super::ready::ReadyQueue;
use super::workflows::{LiveWorkflow, Workflows};
use crate::Cloud;
use crate::workflow::vm_sets::SpeedOrder;
use crate::workflow::{FreeVms, ReadyTask};

/// The ready tasks that have a free VM, in the queue's order. Nothing is listed until it is asked for.
#[derive(Clone, Copy)]
pub struct ReadyTasks<'a> {
    pub(super) workflows: &'a Workflows,
    pub(super) queue: &'a ReadyQueue,
    pub(super) order: &'a SpeedOrder,
    pub(super) cloud: &'a Cloud,
    pub(super) unfinished_workflows: usize,
}

impl<'a> ReadyTasks<'a> {
    /// The first `limit` of them, each with its free VMs.
    pub fn first(&self, limit: usize) -> Vec<(ReadyTask<'a>, FreeVms<'a>)> {
        self.queued(limit).into_iter().map(|(queued, shape)| self.view(queued, shape)).collect()
    }

    /// How many tasks are ready, with or without a free VM.
    pub fn waiting(&self) -> u64 {
        self.queue.count()
    }

    /// How many workflows have not ended, those yet to arrive included.
    pub fn unfinished_workflows(&self) -> usize {
        self.unfinished_workflows
    }

    pub(super) fn view(&self, queued: Queued, shape: usize) -> (ReadyTask<'a>, FreeVms<'a>) {
        let LiveWorkflow { prepared, state } = &self.workflows[queued.task.workflow];
        let ReadyTasks { queue, order, cloud, .. } = *self;
        let claim = prepared.claim(queued.task.task);
        let free = queue.free_vms(shape, claim, order, cloud);
        (state.ready_task(queued.task, prepared, cloud), free)
    }

    /// The first `limit` of them, each with its shape's position.
    pub(super) fn queued(&self, limit: usize) -> Vec<(Queued, usize)> {
        let mut found = Vec::new();
        for (position, shape) in self.queue.shapes().iter().enumerate() {
            let can_go = |&queued: &Queued| {
                // One whose colocation set has been given a datacenter meanwhile must first be queued again.
                let site = self.workflows[queued.task.workflow].state.sites.site(queued.task.task);
                site.is_none_or(|site| shape.set.datacenters == [site])
                    && self.view(queued, position).1.iter().next().is_some()
            };
            found.extend(shape.tasks().filter(can_go).take(limit).map(|queued| (queued, position)));
        }
        found.sort_unstable();
        found.truncate(limit);
        found
    }
}
