//! The cluster's VMs, and which of them have a free slot.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cumulo_model::platform::{GroupId, Node, Platform, VmId};
use cumulo_model::{Id, IdVec};

use crate::{Claim, Cloud, HoldId};

cumulo_model::define_id! {
    /// A worker, by its position among the cluster's VMs.
    pub(super) struct WorkerId;
}

/// Orders the workers that have room: the emptiest first, so that tasks spread out, and then the fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Vacancy {
    slots: Reverse<u32>,
    speed_bits: Reverse<u64>,
    pub worker: WorkerId,
}

#[derive(Debug)]
pub(super) struct Worker {
    pub vm: VmId,
    pub rack: GroupId,
    pub vacancy: Option<Vacancy>,
    pub attempts: BTreeSet<HoldId>,
    /// How many running jobs have map output here.
    pub outputs: u32,
}

#[derive(Debug)]
pub(super) struct Workers {
    pub all: IdVec<WorkerId, Worker>,
    pub vacancies: BTreeSet<Vacancy>,
    by_rack: IdVec<GroupId, BTreeSet<Vacancy>>,
}

impl Workers {
    pub fn new(vms: &[VmId], platform: &Platform) -> Workers {
        let worker = |&vm| Worker {
            vm,
            rack: platform.group_of(vm),
            vacancy: None,
            attempts: BTreeSet::new(),
            outputs: 0,
        };
        Workers {
            all: vms.iter().map(worker).collect(),
            vacancies: BTreeSet::new(),
            by_rack: IdVec::filled(platform.groups().len(), BTreeSet::new()),
        }
    }

    pub fn find(&self, vm: VmId) -> Option<WorkerId> {
        self.all.binary_search_by_key(&vm, |worker| worker.vm).ok().map(WorkerId::new)
    }

    pub fn node(&self, worker: WorkerId) -> Node {
        Node::Vm(self.all[worker].vm)
    }

    pub fn rack(&self, worker: WorkerId) -> GroupId {
        self.all[worker].rack
    }

    /// When VMs crash together, this is false for all of them before the driver hears of the first.
    pub fn is_up(&self, worker: WorkerId, cloud: &Cloud) -> bool {
        cloud.vm(self.all[worker].vm).is_up()
    }

    pub fn vacancies_in(&self, rack: GroupId) -> &BTreeSet<Vacancy> {
        &self.by_rack[rack]
    }

    /// Catches up with a worker's free slots. Returns whether it has room now and had none before.
    pub fn update(&mut self, id: WorkerId, cloud: &Cloud) -> bool {
        let worker = &mut self.all[id];
        let (state, speed) = (cloud.vm(worker.vm), cloud.platform().vm(worker.vm).speed);
        let vacancy =
            Vacancy { slots: Reverse(state.free().slots), speed_bits: Reverse(speed.to_bits()), worker: id };
        let after = state.can_hold(Claim::SLOT).then_some(vacancy);
        let before = std::mem::replace(&mut worker.vacancy, after);
        if before != after {
            for set in [&mut self.vacancies, &mut self.by_rack[worker.rack]] {
                if let Some(before) = before {
                    set.remove(&before);
                }
                set.extend(after);
            }
        }
        before.is_none() && after.is_some()
    }
}
