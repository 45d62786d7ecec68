//! How far one workflow has come.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cumulo_model::platform::{DatacenterId, Node, Platform, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::workflow::{DatasetId, TaskId};
use cumulo_model::{Id, IdVec, Stream, Time};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::attempts::Saved;
use crate::placement::Progress;
use crate::record::Cause;
use crate::workflow::calendar::Booking;
use crate::workflow::scheduler::Homes;
use crate::workflow::vm_sets::VmSet;
use crate::workflow::{Assignment, SiteBindings};
use crate::{Cloud, HoldId, TimerId, TransferId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// It waits for a parent or for its release. A planned task has its VM already.
    #[default]
    Blocked,
    /// It waits for slots or, if planned, also for its inputs and its turn.
    Ready,
    /// It holds its slots and waits for its inputs.
    Holding,
    Running,
    Done,
    /// It has no retry left.
    Failed,
}

#[derive(Clone, Debug, Default)]
pub(super) struct TaskState {
    pub phase: Phase,
    pub has_finished: bool,
    /// Whether its inputs are being sent to its VM.
    pub fetching: bool,
    /// Whether the tasks planned before it on its VM have started.
    pub has_turn: bool,
    /// Whether it was planned and next on its VM, which crashed while an input was on its way there.
    pub lost_fetch: bool,
    /// Whether it stands in its VM's line.
    pub is_in_line: bool,
    /// Whether it needs its planned VM leased by now.
    pub is_due: bool,
    /// Whether it has left its planned VM for another, where it waits for no turn.
    pub has_moved: bool,
    /// Whether it is ready, and counts as demand for a further VM.
    pub wants_another_vm: bool,
    pub retries: u32,
    /// Unfinished parents, and its release.
    pub blockers: u32,
    /// Inputs that are not on its VM yet.
    pub missing: u32,
    pub vm: Option<VmId>,
    /// Where it last ran to its end.
    pub last_vm: Option<VmId>,
    pub next_on_vm: Option<TaskId>,
    pub hold: Option<HoldId>,
    pub enabled_by: Option<TaskId>,
    /// What it last waited for until it has a hold, and from then on the hold.
    pub cause: Cause,
    /// When it was first ready, which is its place in the queue for good.
    pub ready: Time,
    pub start: Time,
    pub finish: Time,
}

impl TaskState {
    pub fn is_waiting(&self) -> bool {
        matches!(self.phase, Phase::Blocked | Phase::Ready)
    }

    pub fn is_yet_to_start(&self) -> bool {
        self.is_waiting() || self.phase == Phase::Holding
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    /// Not written yet, lost, or freed.
    Absent,
    /// Written, or about to be there, but not at its home yet.
    Coming,
    Present,
    /// Written, and no store has room for it.
    Stranded,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct DataState {
    pub status: Status,
    pub home: Node,
    /// The life of the VM that wrote it, when it did.
    pub life: u32,
    /// What last brought it to its home.
    pub published: Cause,
    /// The readers that have yet to start, and whose VMs lack it. They are counted only if VMs come and go.
    pub unsupplied_readers: u32,
    pub unfinished_readers: u32,
}

impl DataState {
    /// The VM that must stay for this dataset's sake.
    pub fn pinned_vm(&self) -> Option<VmId> {
        match self.home {
            Node::Vm(vm) if self.status == Status::Present && self.unsupplied_readers > 0 => Some(vm),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    /// It waits for another VM of its datacenter to get the dataset.
    Relayed,
    Moving(TransferId),
    Here,
}

/// A dataset on a reader's VM, or on its way there.
#[derive(Debug)]
pub(super) struct Fetched {
    pub vm: VmId,
    pub life: u32,
    pub arrival: Arrival,
    /// When it should be there, with its route to itself.
    pub due: Time,
    pub waiters: SmallVec<[TaskId; 4]>,
}

impl Fetched {
    /// Its transfer, if neither a task nor, through its datacenter's `relay`, another VM waits for that.
    pub fn unwanted(&self, relay: Option<&Relay>) -> Option<TransferId> {
        let Arrival::Moving(transfer) = self.arrival else { return None };
        let is_relayed = relay.is_some_and(|relay| relay.vm == self.vm && !relay.followers.is_empty());
        (self.waiters.is_empty() && !is_relayed).then_some(transfer)
    }
}

/// Who a copy is for: a VM's number or, without a cache, a task's.
pub(super) fn holder(cache: Cache, task: TaskId, vm: VmId) -> u32 {
    if cache == Cache::None { task.0 } else { vm.0 }
}

/// The first VM of a datacenter to fetch a dataset from outside, and those that wait to get it from there.
#[derive(Debug)]
pub(super) struct Relay {
    pub vm: VmId,
    pub followers: Vec<VmId>,
}

#[derive(Debug, Default)]
pub(super) struct Instance {
    pub submitted: Cause,
    /// How many workflows began before it.
    pub seniority: u32,
    pub is_under_way: bool,
    pub is_planned: bool,
    pub needs_recovery: bool,
    /// Tasks that are not done, and datasets on their way to a store.
    pub outstanding: usize,
    pub last: Option<TaskId>,
    pub tasks: IdVec<TaskId, TaskState>,
    pub data: IdVec<DatasetId, DataState>,
    /// For each block of tasks.
    pub preloaded: Vec<bool>,
    pub copies: FxHashMap<(DatasetId, u32), Fetched>,
    pub relays: FxHashMap<(DatasetId, DatacenterId), Relay>,
    pub sites: SiteBindings,
    /// These two are empty unless the workflow has them.
    pub priorities: Vec<f64>,
    pub noise: Vec<f64>,
    /// Whether each dataset derives from fixed data. It is empty if none does.
    pub derives_from_fixed: Vec<bool>,

    /// For each finished task that runs again, the tasks that wait for what it lost.
    pub redo_waiters: BTreeMap<TaskId, Vec<TaskId>>,
    pub saved: BTreeMap<TaskId, Saved>,
    /// The VMs that the current plan could not choose from, though some task might run on them.
    pub unknown_to_plan: BTreeSet<VmId>,
    /// Those VMs, as unplanned tasks first found them, for each set of eligible VMs and circle.
    pub lacking: BTreeMap<(u32, Option<TaskId>), Arc<VmSet>>,
    /// The current plan's times, if the calendar is kept.
    pub bookings: IdVec<TaskId, Booking>,
    pub expected_finish: Time,
    /// The tasks that do not need their VMs yet, the last first, and the timer for the next.
    pub undue: Vec<(Time, TaskId)>,
    pub lease_timer: Option<TimerId>,
    /// For each VM, until when the plan has been found to bear the work that holds it.
    pub borne: BTreeMap<VmId, Time>,
    /// When the planner was last asked because of other work.
    pub reconsidered: Option<Time>,
    /// The datasets on their way from a VM that is closing to its datacenter's store.
    pub saves: BTreeMap<DatasetId, (TransferId, DatacenterId)>,
    /// The scheduler's own, once it is asked.
    pub random: Option<Box<Stream>>,
    /// Of the first plan.
    pub planned_finish: Option<Time>,
    /// It is kept only for the tables.
    pub first_plan: Vec<Assignment>,
}

impl Instance {
    pub fn noise_of(&self, task: TaskId) -> f64 {
        self.noise.get(task.index()).copied().unwrap_or(1.0)
    }

    /// The copy that `vm` has of a dataset, or is getting, under this holder.
    #[inline]
    pub fn copy(&self, dataset: DatasetId, holder: u32, vm: VmId, cloud: &Cloud) -> Option<&Fetched> {
        self.copies.get(&(dataset, holder)).filter(|copy| copy.vm == vm && copy.life == cloud.vm(vm).life())
    }
}

/// An instance as policies see it.
pub(super) struct Seen<'a> {
    pub state: &'a Instance,
    pub platform: &'a Platform,
    pub cache: Cache,
}

impl Progress for Seen<'_> {
    fn datacenter_of(&self, dataset: DatasetId) -> Option<DatacenterId> {
        self.home(dataset).map(|home| self.platform.datacenter_of(home))
    }

    fn is_finished(&self, task: TaskId) -> bool {
        self.state.tasks[task].phase == Phase::Done
    }
}

impl Homes for Seen<'_> {
    fn home(&self, dataset: DatasetId) -> Option<Node> {
        let data = &self.state.data[dataset];
        matches!(data.status, Status::Coming | Status::Present).then_some(data.home)
    }

    fn is_cached(&self, dataset: DatasetId, vm: VmId, cloud: &Cloud) -> bool {
        self.cache != Cache::None && self.state.copy(dataset, vm.0, vm, cloud).is_some()
    }
}
