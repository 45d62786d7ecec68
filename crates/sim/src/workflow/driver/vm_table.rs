//! What the workflows keep for each VM: the planned tasks that wait for it, and their reasons to keep it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cumulo_model::platform::{Node, VmId};
use cumulo_model::workflow::DatasetId;
use cumulo_model::{IdVec, Time};

use super::TaskRef;
use super::line::{InLine, Line};
use crate::changes::Changes;
use crate::workflow::vm_sets::BitSet;
use crate::{Claim, Cloud, Leasing, WaitingRequests};

/// A planned task that lacks only its slots. The least goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Startable {
    /// Later workflows were planned around earlier ones, so those come first.
    pub seniority: u32,
    pub since: Time,
    pub task: TaskRef,
    pub claim: Claim,
}

impl InLine for Startable {
    /// A search also stops at a task that is too young for the horizon.
    type Need = (Claim, Time);

    #[inline]
    fn need(&self) -> (Claim, Time) {
        (self.claim, self.since)
    }

    #[inline]
    fn least(one: (Claim, Time), other: (Claim, Time)) -> (Claim, Time) {
        (one.0.least(other.0), one.1.max(other.1))
    }
}

#[derive(Clone, Debug, Default)]
struct Row {
    startable: Line<Startable>,
    /// Whether the VM is in `to_look_at`, and in `to_review`.
    is_listed: bool,
    is_in_review: bool,
    /// Planned tasks that can fetch nothing until it opens.
    awaiting_boot: Vec<TaskRef>,
    /// The ready tasks that are planned here, by their planned starts. They are listed only beside other work.
    ready: BTreeSet<(Time, TaskRef)>,
    /// How many there are, and the slots of those that no further VM would help.
    ready_count: u32,
    ready_slots: u64,
    last_finished: Option<TaskRef>,
    was_faulty: bool,

    // The rest is counted only if VMs come and go.
    /// For each workflow, its planned tasks that have yet to start here and its needed datasets here.
    stakes: BTreeMap<u32, u32>,
    /// The planned tasks that need it leased by now.
    due_tasks: u32,
    /// The datasets that are at home here, and that a reader's VM lacks.
    needed_data: u32,
}

#[derive(Clone, Debug)]
pub(super) struct VmTable {
    rows: IdVec<VmId, Row>,
    /// The VMs on which a planned task may be able to start.
    to_look_at: Vec<VmId>,
    /// The VMs that have changed since the last review.
    to_review: Vec<VmId>,
    /// The VMs that a ready task is planned for.
    awaited: BitSet,
    /// The VMs whose ready tasks have changed since autoscalers last heard.
    pub changed: Changes,
    /// Needed datasets on VMs that a timetable is ending, with their workflows.
    to_save: Vec<(u32, DatasetId)>,
    /// The VMs that have come to be needed, or ceased to be, since the cloud was last told.
    to_tell: Vec<VmId>,
}

/// Whether a timetable is ending a VM, so that the data which is needed from it must be saved.
pub(super) fn is_closing(vm: VmId, cloud: &Cloud) -> bool {
    cloud.vm(vm).is_draining() && cloud.leasing_of(vm) == Leasing::Timetabled
}

impl VmTable {
    pub fn new(vms: usize) -> VmTable {
        VmTable {
            rows: IdVec::filled(vms, Row::default()),
            to_look_at: Vec::new(),
            to_review: Vec::new(),
            awaited: BitSet::new(vms),
            changed: Changes::default(),
            to_save: Vec::new(),
            to_tell: Vec::new(),
        }
    }

    /// Takes the tasks of these workflows out of every line.
    pub fn withdraw(&mut self, is_hit: impl Fn(u32) -> bool) {
        for row in self.rows.iter_mut() {
            row.startable.retain(|startable| !is_hit(startable.task.workflow));
            row.awaiting_boot.retain(|task| !is_hit(task.workflow));
        }
    }

    pub fn await_boot(&mut self, vm: VmId, task: TaskRef) {
        self.rows[vm].awaiting_boot.push(task);
    }

    pub fn stop_awaiting_boot(&mut self, vm: VmId, task: TaskRef) {
        self.rows[vm].awaiting_boot.retain(|&waiter| waiter != task);
    }

    pub fn take_awaiting_boot(&mut self, vm: VmId) -> Vec<TaskRef> {
        std::mem::take(&mut self.rows[vm].awaiting_boot)
    }

    #[inline]
    pub fn last_finished(&mut self, vm: VmId) -> &mut Option<TaskRef> {
        &mut self.rows[vm].last_finished
    }

    /// Whether a VM was down when it was last reviewed.
    pub fn was_faulty(&self, vm: VmId) -> bool {
        self.rows[vm].was_faulty
    }

    pub fn set_faulty(&mut self, vm: VmId, is_faulty: bool) {
        self.rows[vm].was_faulty = is_faulty;
    }
}

/// The lines of tasks that lack only their slots.
impl VmTable {
    #[inline]
    pub fn line_up(&mut self, vm: VmId, request: Startable) {
        self.rows[vm].startable.insert(request);
        self.look_at(vm);
    }

    #[inline]
    pub fn line(&mut self, vm: VmId) -> &mut Line<Startable> {
        &mut self.rows[vm].startable
    }

    /// A VM may have room for a task of its line, if it has any.
    #[inline]
    pub fn look_at(&mut self, vm: VmId) {
        let row = &mut self.rows[vm];
        if !row.startable.is_empty() && !std::mem::replace(&mut row.is_listed, true) {
            self.to_look_at.push(vm);
        }
    }

    #[inline]
    pub fn to_look_at(&self) -> &[VmId] {
        &self.to_look_at
    }

    /// Ends the look at one of them. It stays on the list, as the `kept`-th, or else leaves it.
    #[inline]
    pub fn end_look(&mut self, vm: VmId, kept: Option<usize>) {
        self.rows[vm].is_listed = kept.is_some();
        if let Some(position) = kept {
            self.to_look_at[position] = vm;
        }
    }

    /// Ends the looks at all of them, of which so many were kept.
    #[inline]
    pub fn end_looks(&mut self, kept: usize) {
        self.to_look_at.truncate(kept);
    }
}

/// The ready tasks that are planned for each VM, and the review of VMs that have changed.
impl VmTable {
    /// Counts a task that asks for so many slots in or out.
    #[inline]
    pub fn count_ready(&mut self, vm: VmId, slots: u32, is_waiting: bool) {
        let row = &mut self.rows[vm];
        if is_waiting {
            row.ready_count += 1;
            row.ready_slots += u64::from(slots);
        } else {
            row.ready_count -= 1;
            row.ready_slots -= u64::from(slots);
        }
        self.awaited.set(vm.0, row.ready_count > 0);
        self.changed.mark(vm.0);
    }

    pub fn list_ready(&mut self, vm: VmId, entry: (Time, TaskRef), is_waiting: bool) {
        if is_waiting {
            self.rows[vm].ready.insert(entry);
        } else {
            self.rows[vm].ready.remove(&entry);
        }
        self.mark_for_review(vm);
    }

    /// The listed ones, by their planned starts.
    pub fn ready(&self, vm: VmId) -> impl ExactSizeIterator<Item = TaskRef> {
        self.rows[vm].ready.iter().map(|entry| entry.1)
    }

    pub fn count(&self) -> u32 {
        self.rows.len() as u32
    }

    pub fn demands(&self, vms: Range<u32>, demand: &mut dyn FnMut(WaitingRequests)) {
        for vm in self.awaited.within(vms).map(VmId) {
            demand(WaitingRequests::planned(&[vm], self.rows[vm].ready_slots));
        }
    }

    #[inline]
    pub fn mark_for_review(&mut self, vm: VmId) {
        if !std::mem::replace(&mut self.rows[vm].is_in_review, true) {
            self.to_review.push(vm);
        }
    }

    pub fn to_review(&self) -> &[VmId] {
        &self.to_review
    }

    pub fn is_in_review(&self, vm: VmId) -> bool {
        self.rows[vm].is_in_review
    }

    pub fn end_review(&mut self) {
        for vm in self.to_review.drain(..) {
            self.rows[vm].is_in_review = false;
        }
    }
}

/// Why each VM is needed.
impl VmTable {
    pub fn is_needed(&self, vm: VmId) -> bool {
        self.has_due_tasks(vm) || self.rows[vm].needed_data > 0
    }

    /// Changes the reasons for which a VM is needed.
    #[inline]
    fn recount(&mut self, vm: VmId, change: impl FnOnce(&mut Row)) {
        let was_needed = self.is_needed(vm);
        change(&mut self.rows[vm]);
        if self.is_needed(vm) != was_needed {
            self.to_tell.push(vm);
        }
    }

    #[inline]
    pub fn tell_of_needs(&mut self, cloud: &mut Cloud) {
        while let Some(vm) = self.to_tell.pop() {
            cloud.note_use(vm);
        }
    }

    pub fn has_due_tasks(&self, vm: VmId) -> bool {
        self.rows[vm].due_tasks > 0
    }

    /// The workflows that would miss it.
    pub fn stakeholders(&self, vm: VmId) -> Vec<u32> {
        self.rows[vm].stakes.keys().copied().collect()
    }

    pub fn pin_task(&mut self, vm: VmId, workflow: u32) {
        *self.rows[vm].stakes.entry(workflow).or_default() += 1;
    }

    /// A pinned task needs it leased from now on.
    pub fn mark_due(&mut self, vm: VmId) {
        self.recount(vm, |row| row.due_tasks += 1);
        self.mark_for_review(vm);
    }

    pub fn unpin_task(&mut self, vm: VmId, workflow: u32, was_due: bool) {
        self.recount(vm, |row| row.due_tasks -= u32::from(was_due));
        let row = &mut self.rows[vm];
        if let Some(count) = row.stakes.get_mut(&workflow) {
            *count -= 1;
            if *count == 0 {
                row.stakes.remove(&workflow);
            }
        }
    }

    pub fn pin_data(&mut self, vm: VmId, workflow: u32, dataset: DatasetId, cloud: &Cloud) {
        self.pin_task(vm, workflow);
        self.recount(vm, |row| row.needed_data += 1);
        if is_closing(vm, cloud) {
            self.ask_to_save(workflow, dataset);
        }
    }

    pub fn ask_to_save(&mut self, workflow: u32, dataset: DatasetId) {
        self.to_save.push((workflow, dataset));
    }

    pub fn unpin_data(&mut self, vm: VmId, workflow: u32) {
        self.unpin_task(vm, workflow, false);
        self.recount(vm, |row| row.needed_data -= 1);
    }

    /// In a rehearsal, begins or ends the wait for the output of a task that is still running.
    pub fn await_output(&mut self, home: Node, is_awaited: bool) {
        if let Node::Vm(vm) = home {
            self.recount(vm, |row| if is_awaited { row.needed_data += 1 } else { row.needed_data -= 1 });
        }
    }

    pub fn take_to_save(&mut self) -> Vec<(u32, DatasetId)> {
        std::mem::take(&mut self.to_save)
    }
}
