//! How data outlives its VM: a copy becomes its home, or it is saved to a store before a timetable ends the VM.

use std::collections::BTreeMap;

use cumulo_model::platform::{Node, VmId};
use cumulo_model::workflow::DatasetId;

use super::WorkflowContext;
use crate::workflow::Subject;

impl WorkflowContext<'_> {
    /// For each dataset that has been written and has no home now, a VM that has a copy: an open one if it can be,
    /// and then the first listed.
    pub(super) fn surviving_copies(&self) -> BTreeMap<DatasetId, VmId> {
        let platform = self.cloud.platform();
        let is_homeless =
            |dataset| self.state.data[dataset].has_lost_home(self.cloud) || self.is_lost(dataset);
        let mut survivors = BTreeMap::new();
        for copy in self.state.copies.live(is_homeless, self.cloud) {
            // So that it reaches every reader that the old home did.
            let old_site = platform.datacenter_of(self.state.data[copy.dataset].home);
            if copy.due.is_none() && platform.route(platform.vm(copy.vm).datacenter, old_site).is_some() {
                let best = survivors.entry(copy.dataset).or_insert(copy.vm);
                *best = std::cmp::min_by_key(*best, copy.vm, |&vm| (!self.cloud.vm(vm).is_open(), vm));
            }
        }
        survivors
    }

    /// Sends a dataset to the store from a VM that its timetable ends, unless every reader is fetching it already.
    /// If the store has no room, the VM stays until they have.
    pub(super) fn save(&mut self, dataset: DatasetId) {
        let Some(vm) = self.state.data[dataset].pinned_vm() else { return };
        let mut readers =
            self.prepared.dag().readers(dataset).iter().map(|&reader| &self.state.tasks[reader]);
        if !self.cloud.vm(vm).is_draining()
            || self.state.saves.contains_key(&dataset)
            || !readers.any(|reader| reader.is_yet_to_start() && !reader.fetching)
        {
            return;
        }
        let store = self.cloud.platform().vm(vm).datacenter;
        self.cloud.set_cause(self.state.data[dataset].published);
        if self.cloud.store(
            store,
            self.prepared.size(dataset),
            self.tag(Subject::Stored(dataset)),
            self.cloud.cause(),
        ) {
            let transfer = self.send(dataset, Node::Vm(vm), Node::Store(store), Subject::Stored(dataset));
            self.state.saves.insert(dataset, (transfer, store));
        }
    }

    /// Settles a transfer to a store, if it was a save. Returns whether it was.
    pub(super) fn end_save(&mut self, dataset: DatasetId, has_arrived: bool) -> bool {
        let Some((_, store)) = self.state.saves.remove(&dataset) else { return false };
        if !has_arrived {
            self.free_room(dataset, store);
        } else if let Node::Vm(vm) =
            self.state.data.move_to_store(dataset, store, self.cloud.cause(), &mut self.shared.vms)
        {
            self.state.copies.keep_sent(dataset, vm, self.cloud);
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
