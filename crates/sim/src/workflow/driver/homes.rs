//! Where each dataset of one workflow is at home. A VM is kept while it is the home of data that a reader lacks.

use std::ops::Deref;

use cumulo_model::IdVec;
use cumulo_model::platform::{DatacenterId, Node, VmId};
use cumulo_model::workflow::DatasetId;

use super::vm_table::VmTable;
use crate::Cloud;
use crate::record::Cause;
use crate::workflow::prepared::PreparedWorkflow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::workflow) enum Status {
    /// Not written yet, lost, or freed.
    Absent,
    /// Written, or about to be there, but not at its home yet.
    Coming,
    Present,
    /// Written, and no store has room for it.
    Stranded,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::workflow) struct DataState {
    pub status: Status,
    pub home: Node,
    /// That of its home, if that is a VM, when it got there.
    incarnation: u32,
    /// What last brought it to its home.
    pub published: Cause,
    /// The readers that have yet to start, and whose VMs lack it. They are counted only if VMs come and go.
    unsupplied_readers: u32,
    unfinished_readers: u32,
}

impl DataState {
    /// The VM that must stay for this dataset's sake.
    #[inline]
    pub fn pinned_vm(&self) -> Option<VmId> {
        match self.home {
            Node::Vm(vm) if self.status == Status::Present && self.unsupplied_readers > 0 => Some(vm),
            _ => None,
        }
    }

    /// Whether its home is a VM that has lost its contents since.
    pub fn is_on_lost_vm(&self, cloud: &Cloud) -> bool {
        matches!(self.home, Node::Vm(vm) if cloud.vm(vm).incarnation() != self.incarnation)
    }

    /// Whether the VM that wrote it has kept its contents since.
    pub fn is_still_on(&self, writer: VmId, cloud: &Cloud) -> bool {
        cloud.vm(writer).incarnation() == self.incarnation
    }

    pub fn has_lost_home(&self, cloud: &Cloud) -> bool {
        self.status == Status::Present && self.is_on_lost_vm(cloud)
    }

    #[inline]
    fn put_on(&mut self, vm: VmId, status: Status, cloud: &Cloud) {
        self.status = status;
        self.home = Node::Vm(vm);
        self.incarnation = cloud.vm(vm).incarnation();
    }
}

/// It can be read as a list, and changes only through its methods, which keep each VM's count of needed data right.
#[derive(Clone, Debug, Default)]
pub(in crate::workflow) struct DataHomes {
    data: IdVec<DatasetId, DataState>,
    /// The workflow's position, if VMs come and go so that its datasets pin them.
    pins_as: Option<u32>,
    /// If so, every dataset that is on a VM, and some that no longer are.
    on_vms: Vec<DatasetId>,
}

impl Deref for DataHomes {
    type Target = IdVec<DatasetId, DataState>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.data
    }
}

impl DataHomes {
    /// Initial data is coming to its origin, and the rest is absent.
    pub(super) fn new(
        prepared: &PreparedWorkflow,
        pins_as: Option<u32>,
        submitted: Cause,
        cloud: &Cloud,
    ) -> DataHomes {
        let initially = |(dataset, origin): (DatasetId, &Option<Node>)| {
            let readers = prepared.dag().readers(dataset).len() as u32;
            let home = origin.unwrap_or(Node::Store(DatacenterId(0)));
            DataState {
                status: if origin.is_some() { Status::Coming } else { Status::Absent },
                home,
                incarnation: if let Node::Vm(vm) = home { cloud.vm(vm).incarnation() } else { 0 },
                published: submitted,
                unsupplied_readers: readers,
                unfinished_readers: readers,
            }
        };
        let on_vms = prepared.origins.entries().filter(|(_, origin)| matches!(origin, Some(Node::Vm(_))));
        let on_vms = on_vms.map(|(dataset, _)| dataset).collect();
        DataHomes { data: prepared.origins.entries().map(initially).collect(), pins_as, on_vms }
    }

    /// A dataset's home, or the store to which it is on its way.
    pub fn home(&self, dataset: DatasetId) -> Option<Node> {
        let data = &self.data[dataset];
        matches!(data.status, Status::Coming | Status::Present).then_some(data.home)
    }

    #[inline]
    fn pin(&self, dataset: DatasetId, vms: &mut VmTable, cloud: &Cloud) {
        if let Some(workflow) = self.pins_as
            && let Some(vm) = self.data[dataset].pinned_vm()
        {
            vms.pin_data(vm, workflow, dataset, cloud);
        }
    }

    #[inline]
    fn unpin(&self, dataset: DatasetId, vms: &mut VmTable) {
        if let Some(workflow) = self.pins_as
            && let Some(vm) = self.data[dataset].pinned_vm()
        {
            vms.unpin_data(vm, workflow);
        }
    }

    /// A dataset that was absent has been written.
    #[inline]
    pub(super) fn write(&mut self, dataset: DatasetId, vm: VmId, cloud: &Cloud) {
        self.data[dataset].put_on(vm, Status::Coming, cloud);
        if self.pins_as.is_some() {
            self.on_vms.push(dataset);
        }
    }

    /// A dataset that is coming goes to a store.
    pub(super) fn send_to(&mut self, dataset: DatasetId, store: DatacenterId) {
        self.data[dataset].home = Node::Store(store);
    }

    /// A dataset that was coming is at its home.
    #[inline]
    pub(super) fn publish(&mut self, dataset: DatasetId, cause: Cause, vms: &mut VmTable, cloud: &Cloud) {
        self.data[dataset].status = Status::Present;
        self.data[dataset].published = cause;
        self.pin(dataset, vms, cloud);
    }

    /// A dataset that is coming, or is in a store, is no more, or fits no store.
    pub(super) fn give_up(&mut self, dataset: DatasetId, status: Status) {
        self.data[dataset].status = status;
    }

    /// A dataset has been saved from its VM to a store. Returns that VM.
    pub(super) fn move_to_store(
        &mut self,
        dataset: DatasetId,
        store: DatacenterId,
        cause: Cause,
        vms: &mut VmTable,
    ) -> Node {
        self.unpin(dataset, vms);
        self.data[dataset].published = cause;
        std::mem::replace(&mut self.data[dataset].home, Node::Store(store))
    }

    /// One more reader has a dataset on its VM.
    #[inline]
    pub(super) fn count_supplied(&mut self, dataset: DatasetId, vms: &mut VmTable) {
        if self.pins_as.is_some() {
            if self.data[dataset].unsupplied_readers == 1 {
                self.unpin(dataset, vms);
            }
            self.data[dataset].unsupplied_readers -= 1;
        }
    }

    /// A reader that had a dataset on `vm` needs it again. If the home has gone meanwhile, that VM becomes it.
    pub(super) fn count_unsupplied(
        &mut self,
        dataset: DatasetId,
        vm: VmId,
        vms: &mut VmTable,
        cloud: &Cloud,
    ) {
        if self.pins_as.is_some() {
            self.unpin(dataset, vms);
            if self.data[dataset].has_lost_home(cloud) {
                self.data[dataset].put_on(vm, Status::Present, cloud);
            }
            self.data[dataset].unsupplied_readers += 1;
            self.pin(dataset, vms, cloud);
        }
    }

    /// A reader has finished. Returns whether it was the last.
    #[inline]
    pub(super) fn count_finished(&mut self, dataset: DatasetId) -> bool {
        self.data[dataset].unfinished_readers -= 1;
        self.data[dataset].unfinished_readers == 0
    }

    /// Makes each of `survivors` its dataset's home, and marks the other datasets whose home is gone as lost. Returns
    /// both kinds and those on closing VMs, whose readers must then be [counted](Self::recount), which also has them saved.
    pub(super) fn replace_lost(
        &mut self,
        survivors: impl IntoIterator<Item = (DatasetId, VmId)>,
        vms: &mut VmTable,
        cloud: &Cloud,
    ) -> Vec<DatasetId> {
        let mut changed = Vec::new();
        let mut on_vms = std::mem::take(&mut self.on_vms);
        on_vms.retain(|&dataset| {
            if self.data[dataset].has_lost_home(cloud) {
                self.unpin(dataset, vms);
                self.data[dataset].status = Status::Absent;
                changed.push(dataset);
            }
            let Some(Node::Vm(vm)) = self.home(dataset) else { return false };
            changed.extend(cloud.vm(vm).is_draining().then_some(dataset));
            true
        });
        for (dataset, vm) in survivors {
            self.data[dataset].unsupplied_readers = 0;
            self.data[dataset].put_on(vm, Status::Present, cloud);
            on_vms.push(dataset);
            changed.push(dataset);
        }
        self.on_vms = on_vms;
        changed
    }

    /// Sets a dataset's readers that have yet to start, none of which is supplied, and those that have yet to finish.
    pub(super) fn recount(
        &mut self,
        dataset: DatasetId,
        [unstarted, unfinished]: [u32; 2],
        vms: &mut VmTable,
        cloud: &Cloud,
    ) {
        self.unpin(dataset, vms);
        self.data[dataset].unsupplied_readers = unstarted;
        self.data[dataset].unfinished_readers = unfinished;
        self.pin(dataset, vms, cloud);
    }
}
