//! Datasets that are at home on a VM: they keep it while a reader needs them, and outlive it where they can.

use std::collections::BTreeMap;

use cumulo_model::platform::{Node, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::workflow::DatasetId;

use super::Active;
use super::state::{Arrival, Status};
use crate::Leasing;
use crate::workflow::Subject;

impl Active<'_> {
    /// Counts a dataset towards its home's needed data, if it is such.
    #[inline]
    pub(super) fn pin_home(&mut self, dataset: DatasetId) {
        let Some(vm) = self.state.data[dataset].pinned_vm().filter(|_| self.shared.fragile) else { return };
        self.shared.vms[vm].needed_data += 1;
        self.shared.vms[vm].add_stake(self.id);
        if self.cloud.vm(vm).is_draining() && self.cloud.leasing_of(vm) == Leasing::Timetabled {
            self.shared.to_save.push((self.id, dataset));
        }
    }

    /// Undoes [`Self::pin_home`], before the dataset changes.
    #[inline]
    pub(super) fn unpin_home(&mut self, dataset: DatasetId) {
        if let Some(vm) = self.state.data[dataset].pinned_vm().filter(|_| self.shared.fragile) {
            self.shared.vms[vm].needed_data -= 1;
            self.shared.vms[vm].remove_stake(self.id);
        }
    }

    /// One more reader has a dataset on its VM.
    #[inline]
    pub(super) fn count_supplied(&mut self, dataset: DatasetId) {
        if self.shared.fragile {
            if self.state.data[dataset].unsupplied_readers == 1 {
                self.unpin_home(dataset);
            }
            self.state.data[dataset].unsupplied_readers -= 1;
        }
    }

    /// A reader that had a dataset on `vm` needs it again. If the home has gone meanwhile, that VM becomes it.
    pub(super) fn count_unsupplied(&mut self, dataset: DatasetId, vm: VmId) {
        if self.shared.fragile {
            self.unpin_home(dataset);
            if self.has_lost_home(dataset) {
                self.set_home(dataset, vm);
            }
            self.state.data[dataset].unsupplied_readers += 1;
            self.pin_home(dataset);
        }
    }

    fn has_lost_home(&self, dataset: DatasetId) -> bool {
        let data = &self.state.data[dataset];
        data.status == Status::Present
            && matches!(data.home, Node::Vm(vm) if self.cloud.vm(vm).life() != data.life)
    }

    fn set_home(&mut self, dataset: DatasetId, vm: VmId) {
        let data = &mut self.state.data[dataset];
        data.status = Status::Present;
        data.home = Node::Vm(vm);
        data.life = self.cloud.vm(vm).life();
    }

    /// For each dataset that has been written and has no home now, a VM that has a copy: an open one if it can be,
    /// and then the first listed.
    pub(super) fn surviving_copies(&self) -> BTreeMap<DatasetId, VmId> {
        let platform = self.cloud.platform();
        let rank = |vm: VmId| (!self.cloud.vm(vm).is_open(), vm);
        let mut survivors = BTreeMap::new();
        #[allow(clippy::iter_over_hash_type, reason = "only the least is kept")]
        for (&(dataset, _), copy) in &self.state.copies {
            let is_there = copy.arrival == Arrival::Here && self.cloud.vm(copy.vm).life() == copy.life;
            if !is_there || !(self.has_lost_home(dataset) || self.is_lost(dataset)) {
                continue;
            }
            // So that it reaches every reader that the old home did.
            let old_site = platform.datacenter_of(self.state.data[dataset].home);
            if platform.route(platform.vm(copy.vm).datacenter, old_site).is_some() {
                let best = survivors.entry(dataset).or_insert(copy.vm);
                *best = std::cmp::min_by_key(*best, copy.vm, |&vm| rank(vm));
            }
        }
        survivors
    }

    /// Gives each dataset whose home is gone a surviving copy as its home, or else marks it lost. None may be pinned.
    pub(super) fn replace_lost_homes(&mut self) {
        for (dataset, vm) in self.surviving_copies() {
            self.set_home(dataset, vm);
        }
        for dataset in self.state.data.ids() {
            if self.has_lost_home(dataset) {
                self.state.data[dataset].status = Status::Absent;
            }
        }
    }

    /// Sends a dataset to the store from a VM that its timetable ends, unless every reader is fetching it already.
    /// If the store has no room, the VM stays until they have.
    pub(super) fn save(&mut self, dataset: DatasetId) {
        let Some(vm) = self.state.data[dataset].pinned_vm() else { return };
        let mut readers = self.job.dag().readers(dataset).iter().map(|&reader| &self.state.tasks[reader]);
        if !self.cloud.vm(vm).is_draining()
            || self.state.saves.contains_key(&dataset)
            || !readers.any(|reader| reader.is_yet_to_start() && !reader.fetching)
        {
            return;
        }
        let store = self.cloud.platform().vm(vm).datacenter;
        self.cloud.because(self.state.data[dataset].published);
        if self.cloud.store(store, self.job.size(dataset), self.tag(Subject::Stored(dataset))) {
            let transfer = self.send(dataset, Node::Vm(vm), Node::Store(store), Subject::Stored(dataset));
            self.state.saves.insert(dataset, (transfer, store));
        }
    }

    /// Settles a transfer to a store, if it was a save. Returns whether it was.
    pub(super) fn end_save(&mut self, dataset: DatasetId, has_arrived: bool) -> bool {
        let Some((_, store)) = self.state.saves.remove(&dataset) else { return false };
        if !has_arrived {
            self.cloud.free(store, self.job.size(dataset), self.tag(Subject::Stored(dataset)));
            return true;
        }
        self.unpin_home(dataset);
        let old_home = std::mem::replace(&mut self.state.data[dataset].home, Node::Store(store));
        self.state.data[dataset].published = self.cloud.cause();
        if let Node::Vm(vm) = old_home
            && self.shared.cache != Cache::None
        {
            self.keep_copy(dataset, vm.0, vm);
        }
        true
    }

    /// Stops the saves of a workflow that has ended.
    pub(super) fn drop_saves(&mut self) {
        while let Some((&dataset, &(transfer, _))) = self.state.saves.first_key_value() {
            self.cloud.cancel_transfer(transfer);
            self.end_save(dataset, false);
        }
    }
}
