//! Runs all workflows of a scenario.

mod attempts;
mod bookings;
mod clients;
mod data;
mod dispatch;
mod hold_ups;
mod homes;
mod line;
mod outputs;
mod preload;
mod ready;
mod recovery;
mod remainder;
mod replan;
mod results;
mod state;
mod tasks;
mod vm_changes;
mod vm_tasks;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cumulo_model::arrivals::ClosedLoops;
use cumulo_model::faults::Recovery;
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{Node, Platform, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::units::Bytes;
use cumulo_model::workflow::{DatasetId, Submission, TaskId};
use cumulo_model::{IdVec, Problem, Time};

use super::calendar::Calendar;
use super::eligibility::{Eligibility, by_size};
use super::forecast::Forecast;
use super::job::Job;
use super::lower_bound::LowerBound;
use super::plan::Order;
use super::vm_sets::{BitSet, SpeedOrder, VmSet, VmSets};
use super::{PlanView, Scheduler, Subject, TaskRef, Timeline};
use crate::placement::{Placement, Placer, PlacerOptions};
use crate::record::Cause;
use crate::{Cloud, Demand, Driver, Leasing, Notice, Tag, Workload};
use ready::ReadyQueue;
use results::Tally;
use state::Instance;
use vm_tasks::VmTasks;

/// The policies and settings that all workflows of a run share.
pub struct WorkflowSettings {
    /// Gives tasks their VMs.
    pub scheduler: Box<dyn Scheduler>,
    /// Gives datasets their stores.
    pub placement: Box<dyn Placement>,
    /// The seed, and the settings that bear on placement.
    pub placer: PlacerOptions,
    /// Who keeps a dataset that has been fetched.
    pub cache: Cache,
    /// How tasks recover from crashes.
    pub recovery: Recovery,
    /// The memory that other workloads set aside on VMs for the whole run.
    pub resident_memory: BTreeMap<VmId, Bytes>,
}

/// A rehearsal has a plan already, and no use for a scheduler.
enum Policies {
    Asked(Box<dyn Scheduler>),
    Rehearsed {
        plan: Option<(Order, Forecast)>,
        /// For the VMs that other work or a timetable takes.
        timelines: BTreeMap<VmId, Timeline>,
    },
}

struct Shared {
    policies: Policies,
    placer: Placer,
    cache: Cache,
    recovery: Recovery,
    free_intermediate: bool,
    /// Whether VMs come and go, so that data can be lost.
    fragile: bool,
    /// Whether there is other work, which can hold a plan up.
    is_crowded: bool,
    /// Without a cache, and with nothing to lose, nobody ever asks where a copy is.
    tracks_copies: bool,
    /// Whether any ready task has been confined to a datacenter.
    confines: bool,
    sets: VmSets,
    ready: ReadyQueue,
    vms: IdVec<VmId, VmTasks>,
    calendar: Calendar,
    /// The VMs that a ready task is planned for, and those of them on which other work keeps one waiting.
    awaited: BitSet,
    contested: BTreeSet<VmId>,
    /// For each set of eligible VMs, those that an autoscaler adds when it sees fit.
    scaled: BTreeMap<u32, Arc<VmSet>>,
    /// VMs on which a planned task may be able to start.
    to_look_at: Vec<VmId>,
    /// For each fetch under way, by its transfer's index, the holder of its copy.
    holders: Vec<u32>,

    // Left for `dispatch`, since policies are asked only when all events of the instant have been applied.
    to_begin: Vec<u32>,
    to_place: Vec<(TaskRef, Cause)>,
    to_recover: Vec<u32>,
    newly_ready: Vec<TaskRef>,

    // Left for `review`, when the instant's work has been dealt.
    to_review: Vec<VmId>,
    to_save: Vec<(u32, DatasetId)>,

    begun: u32,
    under_way: BTreeSet<u32>,
    unfinished_workflows: usize,
    clients: ClosedLoops,
    /// Workflows whose clients are thinking.
    taken_by_clients: BTreeSet<u32>,
    lower_bound: LowerBound,
    tally: Tally,
}

/// The driver of a scenario's `workflows`.
pub struct WorkflowDriver {
    jobs: Vec<Arc<Job>>,
    instances: Vec<Instance>,
    shared: Shared,
}

/// One workflow, with all that its next step can touch.
struct Active<'a> {
    id: u32,
    job: &'a Arc<Job>,
    state: &'a mut Instance,
    shared: &'a mut Shared,
    cloud: &'a mut Cloud,
}

impl WorkflowDriver {
    /// Places the initial data, and refuses work that can be proved impossible.
    pub fn new(
        platform: &Platform,
        submissions: &[Submission],
        settings: WorkflowSettings,
    ) -> Result<Self, Problem> {
        let mut sets = VmSets::new(Arc::new(SpeedOrder::new(platform)));
        let by_size = |submission| by_size(submission, platform, &settings.resident_memory, &mut sets);
        let sized = submissions.iter().map(by_size).collect::<Result<Vec<_>, _>>()?;
        super::job::check_deliveries(submissions, platform)?;
        let (placer, initial) = Placer::start(settings.placement, platform, submissions, settings.placer)?;
        let jobs = submissions.iter().zip(sized).zip(&initial.homes).map(|((submission, sized), homes)| {
            Eligibility::job(submission.clone(), sized, homes, platform, &mut sets).map(Arc::new)
        });
        let jobs = jobs.collect::<Result<Vec<_>, _>>()?;
        let mut driver =
            WorkflowDriver::of(jobs, Policies::Asked(settings.scheduler), placer, sets, settings.cache);
        driver.shared.recovery = settings.recovery;
        driver.shared.tally =
            Tally { warnings: initial.warnings, figures: initial.figures, ..Tally::default() };
        Ok(driver)
    }

    pub(super) fn rehearsing(view: &PlanView, order: Order) -> WorkflowDriver {
        let platform = view.platform();
        let leases_vms = platform.groups().ids().any(|group| view.cloud.leasing(group) == Leasing::OnDemand);
        let forecast = if leases_vms { view.forecast(&order) } else { Forecast::default() };
        let taken = view.timelines().entries().filter(|(_, timeline)| !timeline.is_clear());
        let timelines = taken.map(|(vm, timeline)| (vm, timeline.clone())).collect();
        let policies = Policies::Rehearsed { plan: Some((order, forecast)), timelines };
        let sets = VmSets::new(view.order.clone());
        WorkflowDriver::of(vec![view.job.clone()], policies, view.placer.clone(), sets, view.cache)
    }

    fn of(
        jobs: Vec<Arc<Job>>,
        policies: Policies,
        placer: Placer,
        sets: VmSets,
        cache: Cache,
    ) -> WorkflowDriver {
        let vms = sets.order.vm.len();
        let shared = Shared {
            policies,
            free_intermediate: placer.frees_intermediate(),
            placer,
            cache,
            recovery: Recovery::default(),
            fragile: false,
            is_crowded: false,
            tracks_copies: true,
            confines: false,
            sets,
            ready: ReadyQueue::new(vms),
            vms: IdVec::filled(vms, VmTasks::default()),
            calendar: Calendar::default(),
            awaited: BitSet::new(vms),
            contested: BTreeSet::new(),
            scaled: BTreeMap::new(),
            to_review: Vec::new(),
            to_save: Vec::new(),
            begun: 0,
            to_look_at: Vec::new(),
            holders: Vec::new(),
            to_begin: Vec::new(),
            to_place: Vec::new(),
            to_recover: Vec::new(),
            newly_ready: Vec::new(),
            under_way: BTreeSet::new(),
            unfinished_workflows: jobs.len(),
            clients: ClosedLoops::default(),
            taken_by_clients: BTreeSet::new(),
            lower_bound: LowerBound::default(),
            tally: Tally::default(),
        };
        WorkflowDriver { instances: jobs.iter().map(|_| Instance::default()).collect(), jobs, shared }
    }

    #[inline]
    fn active<'a>(&'a mut self, id: u32, cloud: &'a mut Cloud) -> Active<'a> {
        let (job, state) = (&self.jobs[id as usize], &mut self.instances[id as usize]);
        Active { id, job, state, shared: &mut self.shared, cloud }
    }

    /// Initial data takes its room where it starts and where it is to live.
    fn store_initial_data(&self, id: u32, cloud: &mut Cloud) -> Result<(), String> {
        let job = &self.jobs[id as usize];
        for (dataset, origin) in job.origins.entries() {
            let Some(Node::Store(home)) = *origin else { continue };
            for store in [home].into_iter().chain(job.starts_away(dataset)) {
                if !cloud.store(store, job.size(dataset), Subject::Stored(dataset).tag(id)) {
                    let (name, site) =
                        (&job.dag().dataset_names()[dataset], cloud.platform().node_name(Node::Store(store)));
                    return Err(format!("other work leaves no room for `{name}` in `{site}`"));
                }
            }
        }
        Ok(())
    }
}

impl Shared {
    fn is_rehearsal(&self) -> bool {
        matches!(self.policies, Policies::Rehearsed { .. })
    }
}

impl Active<'_> {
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
        self.shared.fragile = cloud.vms_come_and_go();
        self.shared.is_crowded = self.jobs.len() > 1 || cloud.is_shared();
        if self.shared.is_crowded || cloud.is_elastic() {
            self.shared.calendar = Calendar::new(cloud);
        }
        self.shared.ready.lists_sizes = cloud.packs_memory();
        let has_copies = self.jobs.iter().any(|job| !job.fetched.is_empty());
        self.shared.tracks_copies =
            self.shared.cache != Cache::None || self.shared.fragile || self.shared.is_crowded || has_copies;
        if !self.shared.is_rehearsal() {
            for (id, job) in self.submitted() {
                if let Err(cause) = self.store_initial_data(id, cloud) {
                    cloud.abort(Problem::at(job.submission.path.clone(), cause).help("raise `storage`"));
                }
            }
        }
        for (id, job) in self.submitted() {
            cloud.set_timer(job.submission.start, Subject::Start.tag(id));
        }
    }

    fn notice(&mut self, notice: Notice, cloud: &mut Cloud) {
        let tag = match notice {
            Notice::Timer(tag)
            | Notice::WorkDone { tag, .. }
            | Notice::HoldLost { tag, .. }
            | Notice::TransferDone(tag, _)
            | Notice::TransferFailed(tag, _) => tag,
            Notice::VmOpened(vm) => return self.vm_opened(vm, cloud),
            Notice::VmClosing(vm) | Notice::VmCrashed(vm) => return self.vm_left(vm, cloud),
            Notice::VmReleased(vm) => return self.vm_released(vm, cloud),
        };
        let mut workflow = self.active(tag.id, cloud);
        match (notice, Subject::of(tag)) {
            (Notice::WorkDone { hold, .. }, Subject::Task(task)) => workflow.finish_task(task, hold),
            (Notice::HoldLost { .. }, Subject::Task(task)) => workflow.lose_task(task),
            (Notice::TransferDone(_, transfer), Subject::Fetch(dataset)) => {
                workflow.fetched(dataset, transfer)
            }
            (Notice::TransferFailed(_, transfer), Subject::Fetch(dataset)) => {
                workflow.lose_fetch(dataset, transfer)
            }
            (Notice::TransferDone(..), Subject::Stored(dataset)) => workflow.stored(dataset),
            (Notice::TransferFailed(..), Subject::Stored(dataset)) => workflow.lose_upload(dataset),
            (_, Subject::Release(task)) => workflow.unblock(task, None),
            (_, Subject::Lease) => workflow.claim_due_vms(),
            (_, Subject::Turn(task)) => {
                workflow.offer(task);
            }
            (_, Subject::Appear(dataset)) => workflow.appear(dataset),
            _ => {
                workflow.state.submitted = workflow.cloud.cause();
                self.submit(tag.id, cloud);
            }
        }
    }

    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        self.decide(horizon, cloud)
    }

    #[inline]
    fn review(&mut self, cloud: &mut Cloud) -> bool {
        (self.shared.fragile || self.shared.is_crowded) && self.review_vms(cloud)
    }

    fn is_done(&self) -> bool {
        self.shared.unfinished_workflows == 0
    }

    fn waiting(&self, demand: &mut dyn FnMut(Demand)) {
        self.shared.ready.demands(demand);
        for vm in self.shared.awaited.within(0..self.shared.vms.len() as u32).map(VmId) {
            demand(Demand::planned(&[vm], self.shared.vms[vm].ready_slots));
        }
    }

    fn keeps(&self, vm: VmId) -> bool {
        self.shared.vms[vm].is_needed()
    }

    fn describe(&self, tag: Tag) -> String {
        let job = &self.jobs[tag.id as usize];
        match Subject::of(tag) {
            Subject::Task(task) | Subject::Release(task) | Subject::Turn(task) => {
                job.dag().task_names()[task].to_owned()
            }
            Subject::Fetch(dataset) | Subject::Stored(dataset) | Subject::Appear(dataset) => {
                job.dag().dataset_names()[dataset].to_owned()
            }
            Subject::Start | Subject::Lease => job.submission.name.clone(),
        }
    }

    fn source(&self, tag: Tag) -> String {
        self.jobs[tag.id as usize].submission.name.clone()
    }

    fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        self.report(cloud, outcome);
    }
}
