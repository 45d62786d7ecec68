//! Runs all workflows of a scenario.

mod attempts;
mod clients;
mod data;
mod dispatch;
mod line;
mod outputs;
mod preload;
mod ready;
mod recovery;
mod replan;
mod results;
mod state;
mod tasks;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use cumulo_model::arrivals::ClosedLoops;
use cumulo_model::faults::Recovery;
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{Node, Platform, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::units::Bytes;
use cumulo_model::workflow::{Submission, TaskId};
use cumulo_model::{IdVec, Problem, Stream, Time};

use super::eligibility::{Eligibility, by_size};
use super::job::Job;
use super::lower_bound::LowerBound;
use super::plan::Order;
use super::vm_sets::{SpeedOrder, VmSets};
use super::{PlanView, Scheduler, Subject};
use crate::placement::{Placement, Placer, PlacerOptions};
use crate::record::Cause;
use crate::{Cloud, Demand, Driver, Notice, Tag, Workload};
use ready::ReadyQueue;
use results::Tally;
use state::Instance;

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

/// A task of any workflow of the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct TaskRef {
    workflow: u32,
    task: TaskId,
}

/// What the workflows keep for each VM.
#[derive(Clone, Debug, Default)]
struct VmTasks {
    /// Planned tasks that lack only slots, each with the time from which it has, oldest first.
    startable: VecDeque<(Time, TaskRef)>,
    /// Whether the VM is on the list of those to look at.
    listed: bool,
    /// Planned tasks that can fetch nothing until it has booted.
    awaiting_boot: Vec<TaskRef>,
    /// The planned tasks that have yet to start here, and the outputs here that a task has yet to get.
    /// They are counted only if VMs come and go.
    pins: u32,
    last_finished: Option<TaskRef>,
}

/// A rehearsal has a plan already, and no use for the policies.
enum Policies {
    Asked { scheduler: Box<dyn Scheduler>, placer: Box<Placer>, random: Box<Stream> },
    Rehearsed(Option<Order>),
}

struct Shared {
    policies: Policies,
    cache: Cache,
    recovery: Recovery,
    free_intermediate: bool,
    /// Whether VMs come and go, so that data can be lost.
    fragile: bool,
    /// Without a cache, and with nothing to lose, nobody ever asks where a copy is.
    tracks_copies: bool,
    /// Whether any ready task has been confined to a datacenter.
    confines: bool,
    sets: VmSets,
    ready: ReadyQueue,
    vms: IdVec<VmId, VmTasks>,
    /// VMs on which a planned task may be able to start.
    to_look_at: Vec<VmId>,
    /// For each fetch under way, by its transfer's index, the holder of its copy.
    holders: Vec<u32>,

    // Left for `dispatch`, since policies are asked only when all events of the instant have been applied.
    to_begin: Vec<u32>,
    to_place: Vec<(TaskRef, Cause)>,
    to_recover: Vec<u32>,
    newly_ready: Vec<TaskRef>,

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
        let random = Box::new(Stream::new(settings.placer.seed, "scheduler"));
        let policies = Policies::Asked { scheduler: settings.scheduler, placer: Box::new(placer), random };
        let mut driver = WorkflowDriver::of(jobs, policies, sets, settings.cache);
        driver.shared.recovery = settings.recovery;
        driver.shared.free_intermediate = settings.placer.free_intermediate;
        driver.shared.tally =
            Tally { warnings: initial.warnings, figures: initial.figures, ..Tally::default() };
        Ok(driver)
    }

    pub(super) fn rehearsing(view: &PlanView, order: Order) -> WorkflowDriver {
        let policies = Policies::Rehearsed(Some(order));
        WorkflowDriver::of(vec![view.job.clone()], policies, VmSets::new(view.order.clone()), view.cache)
    }

    fn of(jobs: Vec<Arc<Job>>, policies: Policies, sets: VmSets, cache: Cache) -> WorkflowDriver {
        let vms = sets.order.vm.len();
        let shared = Shared {
            policies,
            cache,
            recovery: Recovery::default(),
            free_intermediate: false,
            fragile: false,
            tracks_copies: true,
            confines: false,
            sets,
            ready: ReadyQueue::new(vms),
            vms: IdVec::filled(vms, VmTasks::default()),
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
    fn store_initial_data(&self, id: u32, cloud: &mut Cloud) {
        let job = &self.jobs[id as usize];
        for (dataset, origin) in job.origins.entries() {
            let Some(Node::Store(home)) = *origin else { continue };
            for store in [home].into_iter().chain(job.starts_away(dataset)) {
                if !cloud.store(store, job.size(dataset), Subject::Stored(dataset).tag(id)) {
                    let (name, site) =
                        (&job.dag().dataset_names()[dataset], cloud.platform().node_name(Node::Store(store)));
                    let message = format!("other workloads leave no room for `{name}` in `{site}`");
                    cloud.abort(Problem::at(job.submission.path.clone(), message).help("raise `storage`"));
                }
            }
        }
    }
}

impl Shared {
    fn is_rehearsal(&self) -> bool {
        matches!(self.policies, Policies::Rehearsed(_))
    }
}

impl Active<'_> {
    fn tag(&self, subject: Subject) -> Tag {
        subject.tag(self.id)
    }

    fn task_ref(&self, task: TaskId) -> TaskRef {
        TaskRef { workflow: self.id, task }
    }

    fn view<'a>(job: &'a Arc<Job>, cloud: &'a Cloud, sets: &'a VmSets, cache: Cache) -> PlanView<'a> {
        static NONE_BUSY: BTreeMap<VmId, Time> = BTreeMap::new();
        PlanView { job, cloud, order: &sets.order, cache, busy_until: &NONE_BUSY, is_first: true }
    }
}

impl Driver for WorkflowDriver {
    fn workload(&self) -> Workload {
        Workload::Workflows
    }

    fn start(&mut self, cloud: &mut Cloud) {
        self.shared.fragile = cloud.vms_come_and_go();
        let has_copies = self.jobs.iter().any(|job| !job.fetched.is_empty());
        self.shared.tracks_copies = self.shared.cache != Cache::None || self.shared.fragile || has_copies;
        if !self.shared.is_rehearsal() {
            self.submitted().for_each(|(id, _)| self.store_initial_data(id, cloud));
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
            Notice::VmClosing(vm) | Notice::VmCrashed(vm) | Notice::VmReleased(vm) => {
                return self.vm_left(vm, cloud);
            }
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
            (_, Subject::Appear(dataset)) => workflow.appear(dataset),
            _ => {
                workflow.state.submitted = workflow.cloud.cause();
                workflow.shared.to_begin.push(tag.id);
                self.submit(tag.id, cloud);
            }
        }
    }

    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        self.decide(horizon, cloud)
    }

    fn is_done(&self) -> bool {
        self.shared.unfinished_workflows == 0
    }

    fn waiting(&self, demand: &mut dyn FnMut(Demand)) {
        self.shared.ready.demands(demand);
    }

    fn keeps(&self, vm: VmId) -> bool {
        self.shared.vms[vm].pins > 0
    }

    fn describe(&self, tag: Tag) -> String {
        let job = &self.jobs[tag.id as usize];
        match Subject::of(tag) {
            Subject::Task(task) | Subject::Release(task) => job.dag().task_names()[task].to_owned(),
            Subject::Fetch(dataset) | Subject::Stored(dataset) | Subject::Appear(dataset) => {
                job.dag().dataset_names()[dataset].to_owned()
            }
            Subject::Start => job.submission.name.clone(),
        }
    }

    fn source(&self, tag: Tag) -> String {
        self.jobs[tag.id as usize].submission.name.clone()
    }

    fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        self.report(cloud, outcome);
    }
}
