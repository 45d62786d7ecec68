//! Where each dataset of one workflow is at home. A VM is kept while it is the home of data that a reader lacks.

use std::collections::BTreeMap;
use std::ops::Deref;

use cumulo_model::IdVec;
use cumulo_model::platform::{DatacenterId, Node, VmId};
use cumulo_model::workflow::DatasetId;

use super::vm_table::{VmTable, is_closing};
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
        matches!(self.home, Node::Vm(vm) if !self.is_still_on(vm, cloud))
    }

    /// Whether the VM that wrote it has kept its contents since.
    pub fn is_still_on(&self, writer: VmId, cloud: &Cloud) -> bool {
        cloud.vm(writer).incarnation() == self.incarnation
    }

    pub fn has_lost_home(&self, cloud: &Cloud) -> bool {
        self.status == Status::Present && self.is_on_lost_vm(cloud)
    }
}

/// It can be read as a list, and changes only through its methods, which keep each VM's count of needed data right.
#[derive(Clone, Debug, Default)]
pub(in crate::workflow) struct DataHomes {
    data: IdVec<DatasetId, DataState>,
    /// The workflow's position, if VMs come and go so that its datasets pin them.
    pins_as: Option<u32>,
    /// If so, the datasets that are on each VM in each incarnation, and some that no longer are.
    on_vms: BTreeMap<(VmId, u32), Vec<DatasetId>>,
    /// Those that have lost their homes, and may have copies.
    homeless: Vec<DatasetId>,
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
            DataState {
                status: if origin.is_some() { Status::Coming } else { Status::Absent },
                home: origin.unwrap_or(Node::Store(DatacenterId(0))),
                incarnation: 0,
                published: submitted,
                unsupplied_readers: readers,
                unfinished_readers: readers,
            }
        };
        let data = prepared.origins.entries().map(initially).collect();
        let mut homes = DataHomes { data, pins_as, ..DataHomes::default() };
        for (dataset, &origin) in prepared.origins.entries() {
            if let Some(Node::Vm(vm)) = origin {
                homes.put_on(dataset, vm, Status::Coming, cloud);
            }
        }
        homes
    }

    #[inline]
    fn put_on(&mut self, dataset: DatasetId, vm: VmId, status: Status, cloud: &Cloud) {
        let data = &mut self.data[dataset];
        data.status = status;
        data.home = Node::Vm(vm);
        data.incarnation = cloud.vm(vm).incarnation();
        if self.pins_as.is_some() {
            self.on_vms.entry((vm, data.incarnation)).or_default().push(dataset);
        }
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
        self.put_on(dataset, vm, Status::Coming, cloud);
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
        self.homeless.extend(self.pins_as.map(|_| dataset));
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
                self.put_on(dataset, vm, Status::Present, cloud);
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

    /// Marks the datasets whose home is gone as absent, and returns them.
    pub(super) fn mark_lost(&mut self, vms: &mut VmTable, cloud: &Cloud) -> Vec<DatasetId> {
        let gone =
            self.on_vms.extract_if(.., |&(vm, incarnation), _| cloud.vm(vm).incarnation() != incarnation);
        let mut lost: Vec<DatasetId> = gone.flat_map(|(_, datasets)| datasets).collect();
        lost.retain(|&dataset| {
            let is_lost = self.data[dataset].has_lost_home(cloud);
            if is_lost {
                self.unpin(dataset, vms);
                self.give_up(dataset, Status::Absent);
            }
            is_lost
        });
        lost
    }

    /// The absent datasets that may have copies. Each is offered once, unless it is given up again.
    pub(super) fn take_homeless(&mut self) -> Vec<DatasetId> {
        let mut homeless = std::mem::take(&mut self.homeless);
        homeless.retain(|&dataset| self.data[dataset].status == Status::Absent);
        homeless.sort_unstable();
        homeless.dedup();
        homeless
    }

    /// Makes a copy its dataset's home. Its readers must then be [counted](Self::recount).
    pub(super) fn rehome(&mut self, dataset: DatasetId, vm: VmId, cloud: &Cloud) {
        self.data[dataset].unsupplied_readers = 0;
        self.put_on(dataset, vm, Status::Present, cloud);
    }

    /// The datasets on VMs that a timetable is ending, ascending.
    pub(super) fn on_closing_vms(&self, cloud: &Cloud) -> Vec<DatasetId> {
        let closing = self.on_vms.iter().filter(|&(&(vm, _), _)| is_closing(vm, cloud));
        let mut datasets: Vec<DatasetId> = closing.flat_map(|(_, datasets)| datasets).copied().collect();
        datasets.retain(|&dataset| matches!(self.home(dataset), Some(Node::Vm(vm)) if is_closing(vm, cloud)));
        datasets.sort_unstable();
        datasets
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
