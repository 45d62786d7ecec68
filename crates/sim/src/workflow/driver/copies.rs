//! The copies of one workflow's datasets that readers' VMs have, or are fetching.

use cumulo_model::platform::{DatacenterId, Node, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::units::Duration;
use cumulo_model::workflow::{DatasetId, TaskId};
use cumulo_model::{Id, IdVec, Time};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::{Cloud, TransferId};

/// Who a copy is for: a VM or, without a cache, one task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Holder(u32);

impl Holder {
    pub fn vm(vm: VmId) -> Holder {
        Holder(vm.0)
    }

    pub fn task(task: TaskId) -> Holder {
        Holder(task.0)
    }
}

pub(super) type Waiters = SmallVec<[TaskId; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Arrival {
    /// It waits for another VM of its datacenter to get the dataset.
    Relayed,
    Moving(TransferId),
    Here,
}

#[derive(Clone, Debug)]
struct DataCopy {
    vm: VmId,
    /// A copy is gone once its VM is in another.
    incarnation: u32,
    arrival: Arrival,
    /// When it should be there, with its route to itself.
    due: Time,
    /// There are none once it is there.
    waiters: Waiters,
}

impl DataCopy {
    #[inline]
    fn is_alive(&self, cloud: &Cloud) -> bool {
        self.incarnation == cloud.vm(self.vm).incarnation()
    }

    /// Like work, a fetch that is past its estimate is taken to need as long again as it is late.
    fn expected(&self, now: Time) -> Time {
        self.due.max(now + Duration::between(self.due, now))
    }

    /// Its transfer, if neither a task nor, through its datacenter's `relay`, another VM waits for that.
    fn unwanted(&self, relay: Option<&Relay>) -> Option<TransferId> {
        let Arrival::Moving(transfer) = self.arrival else { return None };
        let is_relayed = relay.is_some_and(|relay| relay.vm == self.vm && !relay.followers.is_empty());
        (self.waiters.is_empty() && !is_relayed).then_some(transfer)
    }
}

/// The first VM of a datacenter to fetch a dataset from outside, and those that wait to get it from there.
#[derive(Clone, Debug)]
struct Relay {
    vm: VmId,
    followers: Vec<VmId>,
}

/// A copy on a VM that has not lost it.
#[derive(Clone, Copy, Debug)]
pub(super) struct LiveCopy {
    /// The one task that it serves, if there is no cache.
    pub reader: Option<TaskId>,
    pub vm: VmId,
    /// When it should be there, unless it is.
    pub due: Option<Time>,
}

/// Each holder has at most one copy of a dataset, and each copy at most one transfer. No result depends on the
/// order of the maps.
#[derive(Clone, Debug, Default)]
pub(in crate::workflow) struct DataCopies {
    cache: Cache,
    /// Without a cache, and with no plan that can change, nobody ever asks where a copy is.
    is_tracked: bool,
    copies: FxHashMap<(DatasetId, Holder), DataCopy>,
    relays: FxHashMap<(DatasetId, DatacenterId), Relay>,
    /// These two spare recovery a pass over all copies, and are kept only if plans can change. They list each dataset's
    /// holders and the copies that are on their way, and some that no longer are.
    holders: IdVec<DatasetId, SmallVec<[Holder; 4]>>,
    awaited: Vec<(DatasetId, Holder)>,
}

impl DataCopies {
    pub(super) fn new(cache: Cache, is_tracked: bool) -> DataCopies {
        DataCopies { cache, is_tracked: is_tracked || cache != Cache::None, ..DataCopies::default() }
    }

    /// Prepares for recoveries, in a workflow of so many datasets.
    pub(super) fn list_holders(&mut self, datasets: usize) {
        self.holders = IdVec::filled(datasets, SmallVec::new());
    }

    #[inline(always)]
    fn insert(&mut self, dataset: DatasetId, holder: Holder, copy: DataCopy) {
        if let Some(holders) = self.holders.get_mut(dataset.index()) {
            holders.push(holder);
            self.awaited.extend((copy.arrival != Arrival::Here).then_some((dataset, holder)));
        }
        self.copies.insert((dataset, holder), copy);
    }

    #[inline]
    pub(super) fn holder(&self, task: TaskId, vm: VmId) -> Holder {
        if self.cache == Cache::None { Holder::task(task) } else { Holder::vm(vm) }
    }

    #[inline]
    fn get(&self, dataset: DatasetId, holder: Holder, vm: VmId, cloud: &Cloud) -> Option<&DataCopy> {
        self.copies.get(&(dataset, holder)).filter(|copy| copy.vm == vm && copy.is_alive(cloud))
    }

    /// Whether a VM has a copy that it need not fetch again, or is fetching one.
    pub fn is_cached(&self, dataset: DatasetId, vm: VmId, cloud: &Cloud) -> bool {
        self.cache != Cache::None && self.get(dataset, Holder::vm(vm), vm, cloud).is_some()
    }

    /// When the copy that would serve a task on a VM should be there, if there is one.
    pub(super) fn due(&self, dataset: DatasetId, task: TaskId, vm: VmId, cloud: &Cloud) -> Option<Time> {
        let copy = self.get(dataset, self.holder(task, vm), vm, cloud)?;
        Some(if copy.arrival == Arrival::Here { cloud.now() } else { copy.expected(cloud.now()) })
    }

    /// Has a task use the copy that its VM has or is getting, and returns whether that is there. Without one the task
    /// must fetch its own, and any fetch to a VM that it has left is stopped.
    #[inline(always)]
    pub(super) fn sign_up(
        &mut self,
        dataset: DatasetId,
        task: TaskId,
        vm: VmId,
        cloud: &mut Cloud,
    ) -> Option<bool> {
        if !self.is_tracked {
            return None;
        }
        let copy = self.copies.get_mut(&(dataset, self.holder(task, vm)))?;
        if copy.vm == vm && copy.is_alive(cloud) {
            if copy.arrival != Arrival::Here {
                copy.waiters.push(task);
            }
            return Some(copy.arrival == Arrival::Here);
        }
        if let Arrival::Moving(transfer) = copy.arrival {
            cloud.cancel_transfer(transfer);
        }
        None
    }

    /// Where a VM gets a dataset from, or `None` if it must wait for its datacenter's relay.
    #[inline(always)]
    pub(super) fn source(&mut self, dataset: DatasetId, home: Node, vm: VmId, cloud: &Cloud) -> Option<Node> {
        let platform = cloud.platform();
        if self.cache != Cache::Datacenter || platform.datacenter_of(home) == platform.vm(vm).datacenter {
            return Some(home);
        }
        let site = platform.vm(vm).datacenter;
        let copy_on = |vm: VmId| self.get(dataset, Holder::vm(vm), vm, cloud);
        let relay = self.relays.get(&(dataset, site)).map(|relay| relay.vm);
        match relay.and_then(copy_on) {
            Some(copy) if copy.arrival == Arrival::Here => Some(Node::Vm(copy.vm)),
            Some(_) => {
                self.relays.get_mut(&(dataset, site))?.followers.push(vm);
                None
            }
            None => {
                // If the relay is gone, a VM that got the dataset from it takes its place.
                let has_it = |&vm: &VmId| copy_on(vm).is_some_and(|copy| copy.arrival == Arrival::Here);
                let heir = if relay.is_some() { platform.vms_in(site).find(has_it) } else { None };
                self.relays.insert((dataset, site), Relay { vm: heir.unwrap_or(vm), followers: Vec::new() });
                Some(heir.map_or(home, Node::Vm))
            }
        }
    }

    /// Notes the copy that a task has begun to fetch. It has no transfer while it waits for a relay.
    #[inline(always)]
    pub(super) fn expect(
        &mut self,
        dataset: DatasetId,
        (task, vm): (TaskId, VmId),
        transfer: Option<TransferId>,
        due: Time,
        cloud: &Cloud,
    ) {
        if self.is_tracked {
            let arrival = transfer.map_or(Arrival::Relayed, Arrival::Moving);
            let copy = DataCopy {
                vm,
                incarnation: cloud.vm(vm).incarnation(),
                arrival,
                due,
                waiters: smallvec![task],
            };
            self.insert(dataset, self.holder(task, vm), copy);
        }
    }

    /// The task that a fetch was for, if it is known from its holder alone.
    #[inline(always)]
    pub(super) fn untracked_reader(&self, holder: Holder) -> Option<TaskId> {
        (!self.is_tracked).then_some(TaskId(holder.0))
    }

    /// A fetch has ended. Returns its VM, and the tasks that waited for it.
    #[inline(always)]
    pub(super) fn arrive(&mut self, dataset: DatasetId, holder: Holder) -> Option<(VmId, Waiters)> {
        let copy = self.copies.get_mut(&(dataset, holder))?;
        copy.arrival = Arrival::Here;
        Some((copy.vm, std::mem::take(&mut copy.waiters)))
    }

    /// The VMs that waited for `vm` to get a dataset. Each must now be [given its transfer](Self::set_transfer).
    #[inline]
    pub(super) fn take_followers(&mut self, dataset: DatasetId, vm: VmId, cloud: &Cloud) -> Vec<VmId> {
        if self.cache != Cache::Datacenter {
            return Vec::new();
        }
        match self.relays.get_mut(&(dataset, cloud.platform().vm(vm).datacenter)) {
            Some(relay) if relay.vm == vm => std::mem::take(&mut relay.followers),
            _ => Vec::new(),
        }
    }

    /// The fetches under way of the datasets that `wanted` picks, in the order of their transfers.
    pub(super) fn moving(
        &self,
        wanted: impl Fn(DatasetId) -> bool,
    ) -> Vec<(TransferId, DatasetId, Holder, VmId)> {
        let fetch = |(&(dataset, holder), copy): (&(DatasetId, Holder), &DataCopy)| match copy.arrival {
            Arrival::Moving(transfer) if wanted(dataset) => Some((transfer, dataset, holder, copy.vm)),
            _ => None,
        };
        let mut fetches: Vec<_> = self.copies.iter().filter_map(fetch).collect();
        fetches.sort_unstable();
        fetches
    }

    pub(super) fn set_transfer(&mut self, dataset: DatasetId, holder: Holder, transfer: TransferId) {
        if let Some(copy) = self.copies.get_mut(&(dataset, holder)) {
            copy.arrival = Arrival::Moving(transfer);
        }
    }

    /// A fetch has failed. Returns the tasks that waited for it, and whether it is their VM that was lost.
    pub(super) fn lose(
        &mut self,
        dataset: DatasetId,
        holder: Holder,
        cloud: &Cloud,
    ) -> Option<(Waiters, bool)> {
        let copy = self.copies.remove(&(dataset, holder))?;
        let is_reader_lost = !copy.is_alive(cloud);
        Some((copy.waiters, is_reader_lost))
    }

    /// Takes a task off a fetch, and stops that if it was for the task alone. Returns whether it waited for one.
    pub(super) fn withdraw(&mut self, dataset: DatasetId, task: TaskId, vm: VmId, cloud: &mut Cloud) -> bool {
        let key = (dataset, self.holder(task, vm));
        let Some(copy) = self.copies.get_mut(&key).filter(|copy| copy.waiters.contains(&task)) else {
            return false;
        };
        copy.waiters.retain(|waiter| *waiter != task);
        if let Some(transfer) = copy.unwanted(self.relays.get(&(dataset, cloud.platform().vm(vm).datacenter)))
        {
            self.copies.remove(&key);
            cloud.cancel_transfer(transfer);
        }
        true
    }

    /// Notes a copy that a VM has without fetching it.
    pub(super) fn keep(&mut self, dataset: DatasetId, holder: Holder, vm: VmId, cloud: &Cloud) {
        let incarnation = cloud.vm(vm).incarnation();
        let copy =
            DataCopy { vm, incarnation, arrival: Arrival::Here, due: cloud.now(), waiters: Waiters::new() };
        self.insert(dataset, holder, copy);
    }

    /// A VM has sent a dataset to a store, and keeps a copy if VMs keep any.
    pub(super) fn keep_sent(&mut self, dataset: DatasetId, vm: VmId, cloud: &Cloud) {
        if self.cache != Cache::None {
            self.keep(dataset, Holder::vm(vm), vm, cloud);
        }
    }

    /// A task has started, so the copies of its inputs that were for it alone are of no more use.
    #[inline]
    pub(super) fn forget_private(&mut self, task: TaskId, inputs: &[DatasetId]) {
        if self.is_tracked && self.cache == Cache::None {
            for &input in inputs {
                self.copies.remove(&(input, Holder::task(task)));
            }
        }
    }

    pub(super) fn forget_cached(&mut self, dataset: DatasetId, vm: VmId) {
        self.copies.remove(&(dataset, Holder::vm(vm)));
    }

    /// Takes every task off the fetches, which go on, and forgets those that are lost or have no transfer yet.
    pub(super) fn clear_waiters(&mut self, cloud: &Cloud) {
        self.awaited.retain(|key| {
            let Some(copy) = self.copies.get_mut(key) else { return false };
            copy.waiters.clear();
            if let Some(relay) = self.relays.get_mut(&(key.0, cloud.platform().vm(copy.vm).datacenter)) {
                relay.followers.clear();
            }
            if copy.arrival == Arrival::Relayed || !copy.is_alive(cloud) {
                self.copies.remove(key);
                return false;
            }
            copy.arrival != Arrival::Here
        });
    }

    /// Stops the fetches that nothing waits for.
    pub(super) fn drop_unwanted(&mut self, cloud: &mut Cloud) {
        let mut unwanted = Vec::new();
        for key in &self.awaited {
            let Some(copy) = self.copies.get(key) else { continue };
            if let Some(transfer) =
                copy.unwanted(self.relays.get(&(key.0, cloud.platform().vm(copy.vm).datacenter)))
            {
                unwanted.push(transfer);
                self.copies.remove(key);
            }
        }
        unwanted.sort_unstable();
        for transfer in unwanted {
            cloud.cancel_transfer(transfer);
        }
    }

    /// Forgets all copies, and gives their memory back.
    pub(super) fn clear(&mut self) {
        *self = DataCopies::new(self.cache, self.is_tracked);
    }

    /// The live copies of a dataset, ascending.
    pub(super) fn live(&mut self, dataset: DatasetId, cloud: &Cloud) -> Vec<LiveCopy> {
        let mut live = Vec::new();
        let Some(holders) = self.holders.get_mut(dataset.index()) else { return live };
        holders.sort_unstable();
        holders.dedup();
        holders.retain(|&mut holder| {
            let copy = self.copies.get(&(dataset, holder)).filter(|copy| copy.is_alive(cloud));
            live.extend(copy.map(|copy| LiveCopy {
                reader: (self.cache == Cache::None).then_some(TaskId(holder.0)),
                vm: copy.vm,
                due: (copy.arrival != Arrival::Here).then(|| copy.expected(cloud.now())),
            }));
            copy.is_some()
        });
        live
    }
}
