//! Runs all workflows of a scenario.

mod arrivals;
mod attempts;
mod bookings;
mod calls;
mod controls;
mod copies;
mod data;
mod dispatch;
mod endings;
mod hold_ups;
mod homes;
mod line;
mod lookahead;
mod manager;
mod outputs;
mod ready;
mod ready_tasks;
mod recovery;
mod remainder;
mod replan;
mod replication;
mod results;
mod scores;
mod state;
mod survival;
mod tasks;
mod vm_changes;
mod vm_table;
mod window;
mod workflows;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cumulo_model::arrivals::ClosedLoops;
use cumulo_model::faults::Recovery;
use cumulo_model::platform::{Platform, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::units::Bytes;
use cumulo_model::workflow::{Submission, Submissions, TaskId};
use cumulo_model::{Problem, Time};

pub use controls::{Controls, News, VmState};
pub use ready_tasks::ReadyTasks;
pub use scores::EntryInfo;
pub(super) use state::WorkflowState;

use super::calendar::Calendar;
use super::forecast::{Forecast, LeaseTimes};
use super::lower_bound::LowerBound;
use super::plan::Order;
use super::prepared::PreparedWorkflow;
use super::vm_sets::{SpeedOrder, VmSet, VmSets};
use super::{PlanView, Repair, Scheduler, Subject, TaskRef, Timeline};
use crate::placement::Placer;
use crate::record::Cause;
use crate::simulation::Exchange;
use crate::{Cloud, Leasing, Tag};
use controls::Steering;
use copies::Holder;
use line::Queued;
use ready::ReadyQueue;
use results::WorkflowTally;
use scores::Scores;
use vm_table::VmTable;
use workflows::{LiveWorkflow, Preparer, Workflows};

/// The policies and settings that all workflows of a run share.
#[derive(Clone)]
pub struct WorkflowSettings {
    /// Gives tasks their VMs. Without one the run's caller does.
    pub scheduler: Option<Box<dyn Scheduler>>,
    /// Gives datasets their stores.
    pub placer: Placer,
    /// Who keeps a dataset that has been fetched.
    pub cache: Cache,
    /// How tasks recover from crashes.
    pub recovery: Recovery,
    /// The memory that other workloads set aside on VMs for the whole run.
    pub resident_memory: BTreeMap<VmId, Bytes>,
    /// The clients that submit some of the workflows.
    pub clients: ClosedLoops,
    /// The scenario's entries, each of which gets metrics of its own.
    pub entries: Vec<EntryInfo>,
}

/// A rehearsal has a plan already, and no use for a scheduler.
#[derive(Clone)]
enum Policies {
    Asked(Box<dyn Scheduler>),
    /// The caller is asked about the first task, and answers with a position among the ready ones and a VM.
    Outside(Exchange<TaskRef, (usize, VmId)>),
    Rehearsed {
        plan: Option<(Order, Forecast)>,
        /// For the VMs that other work or a timetable takes.
        timelines: BTreeMap<VmId, Timeline>,
        /// For the tasks whose inputs other work slows.
        arrivals: BTreeMap<TaskId, Time>,
        /// A factor for each task's run time, until the workflow begins.
        noise: Vec<f64>,
    },
}

#[derive(Clone)]
struct Shared {
    policies: Policies,
    steering: Steering,
    placer: Placer,
    cache: Cache,
    recovery: Recovery,
    resident_memory: BTreeMap<VmId, Bytes>,
    free_intermediate: bool,
    /// Whether VMs come and go, so that data can be lost.
    can_lose_vms: bool,
    /// Whether there is other work, which can hold a plan up.
    has_other_work: bool,
    /// Whether any ready task has been confined to a datacenter.
    confines: bool,
    sets: VmSets,
    ready: ReadyQueue,
    /// The tasks that have been told to wait, with their shapes, until this dispatch ends.
    declined: Vec<(usize, Queued)>,
    vms: VmTable,
    calendar: Calendar,
    /// The VMs on which other work keeps a ready task waiting.
    contested: BTreeSet<VmId>,
    /// For each set of eligible VMs, those that an autoscaler adds when it sees fit.
    scaled: BTreeMap<u32, Arc<VmSet>>,
    /// For each fetch under way, by its transfer's index, the holder of its copy.
    holders: Vec<Holder>,

    // Left for `dispatch`, since policies are asked only when all events of the instant have been applied.
    to_begin: Vec<u32>,
    to_place: Vec<(TaskRef, Cause)>,
    to_recover: Vec<u32>,
    newly_ready: Vec<TaskRef>,
    ended: Vec<u32>,

    begun: u32,
    under_way: BTreeSet<u32>,
    unfinished_workflows: usize,
    clients: ClosedLoops,
    /// Workflows whose clients are thinking.
    taken_by_clients: BTreeSet<u32>,
    lower_bound: LowerBound,
    tally: WorkflowTally,
    scores: Scores,
}

/// The driver of a scenario's `workflows`.
#[derive(Clone)]
pub struct WorkflowDriver {
    workflows: Workflows,
    shared: Shared,
}

/// One workflow, with all that its next step can touch.
struct WorkflowContext<'a> {
    id: u32,
    prepared: &'a Arc<PreparedWorkflow>,
    state: &'a mut WorkflowState,
    shared: &'a mut Shared,
    cloud: &'a mut Cloud,
}

impl WorkflowSettings {
    fn preparer<'a>(&'a mut self, platform: &'a Platform, sets: &'a mut VmSets) -> Preparer<'a> {
        Preparer { platform, resident_memory: &self.resident_memory, placer: &mut self.placer, sets }
    }
}

impl WorkflowDriver {
    /// Places the initial data, and refuses work that can be proved impossible.
    pub fn new(
        platform: &Platform,
        submissions: &[Submission],
        mut settings: WorkflowSettings,
    ) -> Result<WorkflowDriver, Problem> {
        let mut sets = VmSets::new(Arc::new(SpeedOrder::new(platform)));
        let (prepared_workflows, initial) = settings.preparer(platform, &mut sets).prepare(submissions)?;
        let mut driver = WorkflowDriver::of(Workflows::drawn(prepared_workflows), settings, sets);
        driver.shared.tally.warnings = initial.warnings;
        driver.shared.tally.figures = initial.figures;
        Ok(driver)
    }

    /// The same run with each workflow drawn as it arrives, if the workflows do not bear on each other's placement.
    pub fn drawing_on_arrival(
        platform: &Platform,
        submissions: &Arc<Submissions>,
        mut settings: WorkflowSettings,
    ) -> Result<Option<WorkflowDriver>, Problem> {
        if !settings.placer.places_each_alone() {
            return Ok(None);
        }
        let mut sets = VmSets::new(Arc::new(SpeedOrder::new(platform)));
        let workflows = Workflows::undrawn(submissions, &mut settings.preparer(platform, &mut sets))?;
        Ok(workflows.map(|workflows| WorkflowDriver::of(workflows, settings, sets)))
    }

    pub(super) fn rehearsing(
        view: &PlanView,
        order: Order,
        lease_times: &LeaseTimes,
        noise: &[f64],
    ) -> WorkflowDriver {
        let platform = view.platform();
        let leases_vms = platform.groups().ids().any(|group| view.cloud.leasing(group) == Leasing::OnDemand);
        let forecast =
            if leases_vms { view.forecast(&order, lease_times) } else { Forecast::untimed(lease_times) };
        let taken = view.timelines().entries().filter(|(_, timeline)| !timeline.is_clear());
        let timelines = taken.map(|(vm, timeline)| (vm, timeline.clone())).collect();
        let settings = WorkflowSettings {
            scheduler: None,
            placer: view.placer.clone(),
            cache: view.cache,
            recovery: Recovery::default(),
            resident_memory: BTreeMap::new(),
            clients: ClosedLoops::default(),
            entries: Vec::new(),
        };
        let workflows = Workflows::rehearsed(view.prepared.clone());
        let mut driver = WorkflowDriver::of(workflows, settings, VmSets::new(view.order.clone()));
        let arrivals = view.crowded_arrivals(&order);
        driver.shared.policies =
            Policies::Rehearsed { plan: Some((order, forecast)), timelines, arrivals, noise: noise.to_vec() };
        driver
    }

    fn of(workflows: Workflows, settings: WorkflowSettings, sets: VmSets) -> WorkflowDriver {
        let vms = sets.order.vm.len();
        let shared = Shared {
            steering: Steering::default(),
            policies: settings.scheduler.map_or(Policies::Outside(Exchange::new()), Policies::Asked),
            free_intermediate: settings.placer.frees_intermediate(),
            placer: settings.placer,
            cache: settings.cache,
            recovery: settings.recovery,
            resident_memory: settings.resident_memory,
            can_lose_vms: false,
            has_other_work: false,
            confines: false,
            sets,
            ready: ReadyQueue::new(vms),
            declined: Vec::new(),
            vms: VmTable::new(vms),
            calendar: Calendar::default(),
            contested: BTreeSet::new(),
            scaled: BTreeMap::new(),
            holders: Vec::new(),
            to_begin: Vec::new(),
            to_place: Vec::new(),
            to_recover: Vec::new(),
            newly_ready: Vec::new(),
            ended: Vec::new(),
            begun: 0,
            under_way: BTreeSet::new(),
            unfinished_workflows: 0,
            clients: settings.clients,
            taken_by_clients: BTreeSet::new(),
            lower_bound: LowerBound::default(),
            tally: WorkflowTally::default(),
            scores: Scores::new(settings.entries),
        };
        WorkflowDriver { workflows, shared }
    }

    pub(crate) fn ready_tasks<'a>(&'a self, cloud: &'a Cloud) -> ReadyTasks<'a> {
        let Shared { ready, sets, unfinished_workflows, .. } = &self.shared;
        let unfinished_workflows = *unfinished_workflows;
        ReadyTasks {
            workflows: &self.workflows,
            queue: ready,
            order: &sets.order,
            cloud,
            unfinished_workflows,
        }
    }

    #[inline]
    fn context<'a>(&'a mut self, id: u32, cloud: &'a mut Cloud) -> WorkflowContext<'a> {
        let LiveWorkflow { prepared, state } = &mut self.workflows[id];
        WorkflowContext { id, prepared, state, shared: &mut self.shared, cloud }
    }
}

impl Policies {
    fn repair(&self, workflow: &Submission) -> Repair {
        match self {
            Policies::Asked(scheduler) => scheduler.repair(workflow),
            Policies::Outside(_) | Policies::Rehearsed { .. } => Repair::Keep,
        }
    }
}

impl Shared {
    fn is_rehearsal(&self) -> bool {
        matches!(self.policies, Policies::Rehearsed { .. })
    }

    /// Whether a fault, an autoscaler or other work can come between a task and its VM.
    #[inline]
    fn plans_can_change(&self) -> bool {
        self.can_lose_vms || self.has_other_work
    }
}

impl WorkflowContext<'_> {
    fn tag(&self, subject: Subject) -> Tag {
        subject.tag(self.id)
    }

    fn task_ref(&self, task: TaskId) -> TaskRef {
        TaskRef { workflow: self.id, task }
    }
}
