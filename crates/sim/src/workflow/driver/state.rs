//! How far one workflow has come.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cumulo_model::platform::{DatacenterId, Platform, VmId};
use cumulo_model::units::Money;
use cumulo_model::workflow::{DatasetId, TaskId};
use cumulo_model::{Id, IdVec, Stream, Time};

use super::attempts::Saved;
use super::copies::DataCopies;
use super::homes::DataHomes;
use super::manager::Manager;
use super::recovery::Touched;
use super::scores::Fate;
use super::window::Window;
use crate::placement::Progress;
use crate::record::Cause;
use crate::workflow::calendar::Booking;
use crate::workflow::forecast::LeaseTimes;
use crate::workflow::prepared::PreparedWorkflow;
use crate::workflow::vm_sets::VmSet;
use crate::workflow::{Plan, ReadyTask, SiteBindings, TaskRef, Terms};
use crate::{Cloud, HoldId, TimerId, TransferId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// It waits for a parent, its release or its manager. A planned task has its VM already.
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
    /// Its workflow has been rejected or aborted.
    Dropped,
}

/// It fills one cache line.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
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
    /// Whether it has yet to enter the window of tasks that are planned. It stays blocked until then.
    pub is_beyond_window: bool,
    /// Unfinished parents, and its release.
    pub blockers: u32,
    /// Inputs that are not on its VM yet.
    pub missing: u32,
    pub vm: Option<VmId>,
    pub next_on_vm: Option<TaskId>,
    pub hold: Option<HoldId>,
    /// What it last waited for until it has a hold, and from then on the hold.
    pub cause: Cause,
    /// When it was first ready, which is its place in the queue for good.
    pub ready: Time,
}

const _: () = assert!(size_of::<TaskState>() == 64);

/// What has become of a task, for tables, rehearsals and recovery.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct History {
    /// Of its last attempt.
    pub start: Time,
    pub finish: Time,
    /// Where it last ran to its end.
    pub last_vm: Option<VmId>,
    pub enabled_by: Option<TaskId>,
    pub retries: u32,
}

impl TaskState {
    pub fn is_waiting(&self) -> bool {
        matches!(self.phase, Phase::Blocked | Phase::Ready)
    }

    pub fn is_yet_to_start(&self) -> bool {
        self.is_waiting() || self.phase == Phase::Holding
    }
}

/// A workflow's current plan, and what is kept of its first.
#[derive(Clone, Debug, Default)]
pub(super) struct PlanState {
    /// The VMs that it could not choose from, though some task might run on them.
    pub unknown_to_plan: BTreeSet<VmId>,
    /// Those VMs, as unplanned tasks first found them, for each set of eligible VMs and colocation set.
    pub lacking: BTreeMap<(u32, Option<TaskId>), Arc<VmSet>>,
    /// Its times, if the calendar is kept.
    pub bookings: IdVec<TaskId, Booking>,
    pub expected_finish: Time,
    /// The tasks that do not need their VMs yet, the last first, and the timer for the next.
    pub undue: Vec<(Time, TaskId)>,
    pub lease_timer: Option<TimerId>,
    /// For each VM, until when it has been found to bear the work that holds that VM.
    pub borne: BTreeMap<VmId, Time>,
    /// When the planner was last asked because of other work.
    pub reconsidered: Option<Time>,
    /// Whether there has been a plan of the whole workflow, and that plan, which is kept only for the tables.
    pub was_whole: bool,
    pub first_plan: Option<Box<Plan>>,
    /// The lease times that it gives, and the timers of the VMs that it still holds back.
    pub lease_times: LeaseTimes,
    pub held: BTreeMap<VmId, TimerId>,
    /// How often a VM that it could use has crashed.
    pub crashes: u32,
    pub window: Option<Window>,
    /// Whether a window has cost it data, so that it gets no other.
    pub stays_whole: bool,
}

#[derive(Clone, Debug, Default)]
pub(in crate::workflow) struct WorkflowState {
    pub terms: Terms,
    /// Whether the scheduler has agreed to run it, and whether any task has had slots.
    pub is_admitted: bool,
    pub has_started: bool,
    /// What its first plan should cost.
    pub planned_cost: Option<Money>,
    /// How and when it ended.
    pub(super) end: Option<(Fate, Time)>,
    pub submitted: Cause,
    /// How many workflows began before it.
    pub seniority: u32,
    pub is_under_way: bool,
    pub is_planned: bool,
    pub needs_recovery: bool,
    pub(super) touched: Touched,
    /// Tasks that are not done, and datasets on their way to a store.
    pub outstanding: usize,
    pub last: Option<TaskId>,
    pub(super) tasks: IdVec<TaskId, TaskState>,
    /// It is empty if nothing will ask for it.
    pub(super) histories: IdVec<TaskId, History>,
    /// The latest first.
    pub last_started: [TaskId; 3],
    pub data: DataHomes,
    pub copies: DataCopies,
    pub sites: SiteBindings,
    pub(super) manager: Option<Box<Manager>>,
    /// These two are empty unless the workflow has them.
    pub priorities: Vec<f64>,
    pub noise: Vec<f64>,
    /// Whether each dataset derives from fixed data. It is empty if none does.
    pub derives_from_fixed: Vec<bool>,

    /// For each finished task that runs again, the tasks that wait for what it lost.
    pub redo_waiters: BTreeMap<TaskId, Vec<TaskId>>,
    pub(super) saved: BTreeMap<TaskId, Saved>,
    pub(super) plan: PlanState,
    /// The datasets on their way from a VM that is closing to its datacenter's store.
    pub saves: BTreeMap<DatasetId, (TransferId, DatacenterId)>,
    /// For each dataset that is on its way from its home to its replicas, how many have yet to get it.
    pub copying: BTreeMap<DatasetId, u32>,
    /// The scheduler's own, once it is asked.
    pub random: Option<Box<Stream>>,
}

impl WorkflowState {
    pub fn noise_of(&self, task: TaskId) -> f64 {
        self.noise.get(task.index()).copied().unwrap_or(1.0)
    }

    #[inline]
    pub(super) fn note(&mut self, task: TaskId, change: impl FnOnce(&mut History)) {
        if let Some(history) = self.histories.get_mut(task.index()) {
            change(history);
        }
    }

    pub fn ready_since(&self, task: TaskId) -> Time {
        self.tasks[task].ready
    }

    #[inline]
    pub fn ready_task<'a>(
        &'a self,
        key: TaskRef,
        prepared: &'a PreparedWorkflow,
        cloud: &'a Cloud,
    ) -> ReadyTask<'a> {
        ReadyTask { prepared, state: self, cloud, key }
    }
}

/// A workflow as placement policies see it.
pub(super) struct Seen<'a> {
    pub state: &'a WorkflowState,
    pub platform: &'a Platform,
}

impl Progress for Seen<'_> {
    fn datacenter_of(&self, dataset: DatasetId) -> Option<DatacenterId> {
        self.state.data.home(dataset).map(|home| self.platform.datacenter_of(home))
    }

    fn is_finished(&self, task: TaskId) -> bool {
        self.state.tasks[task].phase == Phase::Done
    }
}
