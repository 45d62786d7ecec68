//! How data outlives its VM: a copy becomes its home, or it is saved to a store before a timetable ends the VM.

use cumulo_model::platform::{Node, VmId};
use cumulo_model::workflow::DatasetId;

use super::WorkflowContext;
use super::copies::LiveCopy;
use super::homes::Status;
use crate::workflow::Subject;

impl WorkflowContext<'_> {
    /// Gives each dataset whose home is gone a new one, if a VM has a copy, and has those on closing VMs saved. Returns
    /// the datasets that have lost or gained a home.
    pub(super) fn replace_lost_homes(&mut self) -> Vec<DatasetId> {
        let mut changed = self.state.data.mark_lost(&mut self.shared.vms, self.cloud);
        for dataset in self.state.data.take_homeless() {
            let copies = self.state.copies.live(dataset, self.cloud);
            if let Some(vm) = self.heir(dataset, &copies) {
                self.state.data.rehome(dataset, vm, self.cloud);
                changed.push(dataset);
            } else if !copies.is_empty() {
                // One that is on its way may yet arrive.
                self.state.data.give_up(dataset, Status::Absent);
            }
        }
        for dataset in self.state.data.on_closing_vms(self.cloud) {
            self.shared.vms.ask_to_save(self.id, dataset);
        }
        changed
    }

    /// The VM that should be the home of a dataset which has none: an open one if it can be, and then the first listed.
    pub(super) fn heir(&self, dataset: DatasetId, copies: &[LiveCopy]) -> Option<VmId> {
        let platform = self.cloud.platform();
        // So that it reaches every reader that the old home did.
        let old_site = platform.datacenter_of(self.state.data[dataset].home);
        let can_serve = |&vm: &VmId| platform.route(platform.vm(vm).datacenter, old_site).is_some();
        let holders = copies.iter().filter(|copy| copy.due.is_none()).map(|copy| copy.vm);
        holders.filter(can_serve).min_by_key(|&vm| (!self.cloud.vm(vm).is_open(), vm))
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
