//! Runs all workflows of a scenario.

mod arrivals;
mod attempts;
mod bookings;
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
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{Platform, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::units::{Bytes, Duration};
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
use crate::{
    Answer, BadAnswer, Cloud, Driver, Leasing, Notification, Question, Tag, Totals, WaitingRequests, Workload,
};
use controls::Steering;
use copies::Holder;
use line::Queued;
use ready::ReadyQueue;
use results::WorkflowTally;
use scores::Scores;
use state::Phase;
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

impl Driver for WorkflowDriver {
    fn workload(&self) -> Workload {
        Workload::Workflows
    }

    fn start(&mut self, cloud: &mut Cloud) {
        self.shared.can_lose_vms = cloud.vms_come_and_go();
        self.shared.has_other_work = self.workflows.len() > 1 || cloud.is_shared();
        if self.shared.has_other_work || cloud.is_elastic() {
            self.shared.calendar = Calendar::new(cloud);
        }
        self.shared.ready.lists_sizes = cloud.packs_memory();
        self.shared.unfinished_workflows = self.submitted().count();
        if let Policies::Asked(scheduler) = &self.shared.policies {
            self.shared.steering.is_heard = true;
            if scheduler.leases_vms() {
                let is_on_demand = |vm| cloud.leasing_of(vm) == Leasing::OnDemand;
                self.shared.steering.leased_by_scheduler =
                    cloud.platform().vms().iter().map(is_on_demand).collect();
            }
        }
        self.shared.scores.open_tabs(self.workflows.len() as u32, cloud);
        self.expect_arrivals(cloud);
    }

    fn notify(&mut self, notification: Notification, cloud: &mut Cloud) {
        let tag = match notification {
            Notification::Timer(tag)
            | Notification::WorkDone { tag, .. }
            | Notification::HoldLost { tag, .. }
            | Notification::TransferDone(tag, _)
            | Notification::TransferFailed(tag, _) => tag,
            Notification::VmOpened(vm) => return self.vm_opened(vm, cloud),
            Notification::VmClosing(vm) | Notification::VmCrashed(vm) => return self.vm_left(vm, cloud),
            Notification::VmReleased(vm) => return self.vm_released(vm, cloud),
        };
        let subject = Subject::of(tag);
        if subject == Subject::Start {
            return self.submit(tag.id, cloud);
        }
        if subject == Subject::Wake {
            self.shared.steering.idle_wakes += 1;
            return self.shared.steering.tell(News::Woken);
        }
        // A fetch for a relay's followers may outlast its workflow.
        if !self.workflows.is_alive(tag.id) {
            return;
        }
        let mut workflow = self.context(tag.id, cloud);
        match (notification, subject) {
            (Notification::WorkDone { hold, .. }, Subject::Task(task)) => workflow.finish_task(task, hold),
            (Notification::HoldLost { .. }, Subject::Task(task)) => workflow.lose_task(task),
            (Notification::TransferDone(_, transfer), Subject::Fetch(dataset)) => {
                workflow.fetched(dataset, transfer)
            }
            (Notification::TransferFailed(_, transfer), Subject::Fetch(dataset)) => {
                workflow.lose_fetch(dataset, transfer)
            }
            (Notification::TransferDone(..), Subject::Stored(dataset)) => workflow.stored(dataset),
            (Notification::TransferFailed(..), Subject::Stored(dataset)) => workflow.lose_upload(dataset),
            (_, Subject::Release(task)) => workflow.unblock(task, None),
            (_, Subject::Manager) => workflow.hand_over(),
            (_, Subject::Unhold(vm)) => workflow.unhold(vm),
            (_, Subject::Lease) => workflow.claim_due_vms(),
            (_, Subject::Turn(task)) => {
                workflow.offer(task);
            }
            (_, Subject::Appear(dataset)) => workflow.appear(dataset),
            _ => {}
        }
    }

    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        self.decide(horizon, cloud)
    }

    #[inline]
    fn review(&mut self, cloud: &mut Cloud) -> bool {
        let has_news = (cloud.take_route_news() && self.reroute_fetches(cloud))
            || (self.shared.plans_can_change() && self.review_vms(cloud))
            || (self.shared.steering.is_heard && self.tell_dealt(cloud));
        self.shared.vms.tell_of_needs(cloud);
        has_news
    }

    fn question<'a>(&'a self, cloud: &'a Cloud) -> Option<Question<'a>> {
        let Policies::Outside(exchange) = &self.shared.policies else { return None };
        exchange.asked()?;
        let (queued, shape) = self.shared.ready.top()?;
        let (task, free) = self.ready_tasks(cloud).view(queued, shape);
        Some(Question::Task(task, free))
    }

    fn answer(&mut self, answer: Answer, cloud: &Cloud) -> Result<(), BadAnswer> {
        let Some(Question::Task(_, free)) = self.question(cloud) else { return Err(BadAnswer::NotAsked) };
        let may_take = |position: usize, vm| {
            let ready = self.ready_tasks(cloud).first(position.saturating_add(1));
            ready.get(position).is_some_and(|(_, free)| free.contains(vm))
        };
        let chosen = match answer {
            Answer::Vm(vm) if free.contains(vm) => Some((0, vm)),
            Answer::Task(position, vm) if may_take(position, vm) => Some((position, vm)),
            Answer::Vm(_) | Answer::Task(..) => return Err(BadAnswer::NotFree),
            Answer::Wait => None,
            _ => return Err(BadAnswer::WrongKind),
        };
        if let Policies::Outside(exchange) = &mut self.shared.policies {
            exchange.answer(chosen);
        }
        Ok(())
    }

    fn add_totals(&self, now: Time, totals: &mut Totals) {
        totals.tasks_completed += self.shared.tally.completed;
        totals.workflow_seconds += self.shared.tally.turnaround;
        for &id in &self.shared.under_way {
            totals.workflow_seconds +=
                Duration::between(self.workflows[id].prepared.submission.start, now).seconds();
            for task in self.workflows[id].state.tasks.iter() {
                totals.lost += u64::from(task.phase == Phase::Failed && !task.has_finished);
                totals.waiting += u64::from(task.phase == Phase::Ready);
            }
        }
    }

    fn failure(&self) -> Option<String> {
        let of_scheduler =
            if let Policies::Asked(scheduler) = &self.shared.policies { scheduler.failure() } else { None };
        of_scheduler.or_else(|| self.shared.placer.failure())
    }

    fn is_done(&self) -> bool {
        self.shared.unfinished_workflows == 0
    }

    fn waiting(&self, demand: &mut dyn FnMut(WaitingRequests)) {
        let vms = self.shared.vms.count();
        for shape in 0..self.shared.ready.shapes().len() as u32 {
            self.waiting_in(vms + shape, demand);
        }
        self.shared.vms.demands(0..vms, demand);
    }

    /// The tasks planned for each VM are a queue, and after those each shape is one.
    fn drain_changed_queues(&mut self, changed: &mut dyn FnMut(u32)) {
        let vms = self.shared.vms.count();
        self.shared.vms.changed.drain(&mut *changed);
        self.shared.ready.changed.drain(|shape| changed(vms + shape));
    }

    fn waiting_in(&self, queue: u32, demand: &mut dyn FnMut(WaitingRequests)) {
        let shared = &self.shared;
        match queue.checked_sub(shared.vms.count()) {
            Some(shape) => shared.ready.demands(shape as usize, &shared.steering.leased_by_scheduler, demand),
            None => shared.vms.demands(queue..queue + 1, demand),
        }
    }

    fn vms_of_queue(&self, queue: u32) -> Vec<VmId> {
        match queue.checked_sub(self.shared.vms.count()) {
            Some(shape) => self.shared.ready.shape(shape as usize).set.vms.clone(),
            None => vec![VmId(queue)],
        }
    }

    fn keeps(&self, vm: VmId) -> bool {
        self.shared.vms.is_needed(vm) || self.shared.steering.kept.contains(&vm)
    }

    fn describe(&self, tag: Tag) -> String {
        let prepared = &self.workflows[tag.id].prepared;
        match Subject::of(tag) {
            Subject::Task(task) | Subject::Release(task) | Subject::Turn(task) => {
                prepared.dag().task_names()[task].to_owned()
            }
            Subject::Fetch(dataset) | Subject::Stored(dataset) | Subject::Appear(dataset) => {
                prepared.dag().dataset_names()[dataset].to_owned()
            }
            Subject::Start | Subject::Lease | Subject::Unhold(_) | Subject::Wake | Subject::Manager => {
                prepared.submission.name.clone()
            }
        }
    }

    fn source(&self, tag: Tag) -> String {
        self.workflows[tag.id].prepared.submission.name.clone()
    }

    fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        self.report(cloud, outcome);
    }
}
