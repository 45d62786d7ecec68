//! The cluster's VMs, and which of them have a free slot.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cumulo_model::mapreduce::JobId;
use cumulo_model::platform::{GroupId, Node, Platform, VmId};
use cumulo_model::{Id, IdVec};

use crate::{Claim, Cloud};

cumulo_model::define_id! {
    /// A worker, by its position among the cluster's VMs.
    pub(super) struct WorkerId;
}

/// Where a slot can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Location {
    Worker(WorkerId),
    Rack(GroupId),
}

/// A worker with a free slot. The emptiest sorts first, so that tasks spread out, and then the fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FreeWorker {
    slots: Reverse<u32>,
    speed_bits: Reverse<u64>,
    pub id: WorkerId,
}

#[derive(Clone, Debug)]
struct Worker {
    vm: VmId,
    rack: GroupId,
    free: Option<FreeWorker>,
    /// The running jobs that have map output here.
    map_outputs: BTreeSet<JobId>,
}

#[derive(Clone, Debug)]
pub(super) struct Workers {
    all: IdVec<WorkerId, Worker>,
    free: BTreeSet<FreeWorker>,
    free_by_rack: IdVec<GroupId, BTreeSet<FreeWorker>>,
}

impl Workers {
    pub fn new(vms: &[VmId], platform: &Platform) -> Workers {
        let worker =
            |&vm| Worker { vm, rack: platform.group_of(vm), free: None, map_outputs: BTreeSet::new() };
        Workers {
            all: vms.iter().map(worker).collect(),
            free: BTreeSet::new(),
            free_by_rack: IdVec::filled(platform.groups().len(), BTreeSet::new()),
        }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = WorkerId> {
        self.all.ids()
    }

    pub fn find(&self, vm: VmId) -> Option<WorkerId> {
        self.all.binary_search_by_key(&vm, |worker| worker.vm).ok().map(WorkerId::new)
    }

    pub fn vm(&self, worker: WorkerId) -> VmId {
        self.all[worker].vm
    }

    pub fn node(&self, worker: WorkerId) -> Node {
        Node::Vm(self.vm(worker))
    }

    pub fn rack(&self, worker: WorkerId) -> GroupId {
        self.all[worker].rack
    }

    /// The worker itself, and then its rack.
    pub fn locations(&self, worker: WorkerId) -> [Location; 2] {
        [Location::Worker(worker), Location::Rack(self.rack(worker))]
    }

    /// When VMs crash together, this is false for all of them before the driver hears of the first.
    pub fn is_up(&self, worker: WorkerId, cloud: &Cloud) -> bool {
        cloud.vm(self.vm(worker)).is_up()
    }

    pub fn is_open(&self, worker: WorkerId, cloud: &Cloud) -> bool {
        cloud.vm(self.vm(worker)).is_open()
    }

    /// It changes whenever the worker loses its disk.
    pub fn incarnation(&self, worker: WorkerId, cloud: &Cloud) -> u32 {
        cloud.vm(self.vm(worker)).incarnation()
    }

    pub fn free(&self) -> &BTreeSet<FreeWorker> {
        &self.free
    }

    pub fn free_in(&self, rack: GroupId) -> &BTreeSet<FreeWorker> {
        &self.free_by_rack[rack]
    }

    pub fn if_free(&self, worker: WorkerId) -> Option<FreeWorker> {
        self.all[worker].free
    }

    pub fn is_free(&self, location: Location) -> bool {
        match location {
            Location::Worker(worker) => self.if_free(worker).is_some(),
            Location::Rack(rack) => !self.free_in(rack).is_empty(),
        }
    }

    /// Catches up with a worker's free slots. Returns whether it has one now and had none before.
    pub fn update(&mut self, id: WorkerId, cloud: &Cloud) -> bool {
        let worker = &mut self.all[id];
        let vm = cloud.vm(worker.vm);
        let speed = cloud.platform().vm(worker.vm).speed;
        let free = FreeWorker { slots: Reverse(vm.free().slots), speed_bits: Reverse(speed.to_bits()), id };
        let after = if vm.can_hold(Claim::SLOT) { Some(free) } else { None };
        let before = std::mem::replace(&mut worker.free, after);
        if before != after {
            for set in [&mut self.free, &mut self.free_by_rack[worker.rack]] {
                if let Some(before) = before {
                    set.remove(&before);
                }
                if let Some(after) = after {
                    set.insert(after);
                }
            }
        }
        before.is_none() && after.is_some()
    }

    /// The jobs that have map output on a worker.
    pub fn map_outputs(&self, worker: WorkerId) -> &BTreeSet<JobId> {
        &self.all[worker].map_outputs
    }

    pub fn add_map_output(&mut self, worker: WorkerId, job: JobId) {
        self.all[worker].map_outputs.insert(job);
    }

    pub fn remove_map_output(&mut self, worker: WorkerId, job: JobId) {
        self.all[worker].map_outputs.remove(&job);
    }
}
