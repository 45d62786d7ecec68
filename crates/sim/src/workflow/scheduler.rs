//! The scheduler trait, and what it sees of a ready task.

use cumulo_model::outcome::{Metrics, Outcome};
use cumulo_model::platform::{Contention, DatacenterId, GroupId, Node, Platform, VmId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::workflow::{DatasetId, Submission, TaskId, WorkflowSpec};
use cumulo_model::{Problem, Stream, Time};
use dyn_clone::DynClone;

use super::driver::WorkflowState;
use super::prepared::PreparedWorkflow;
use super::vm_sets::{BitSet, SpeedOrder, VmSet};
use super::{Controls, News, Plan, PlanView, ReadyTasks, TaskRef, Terms};
use crate::{Claim, Cloud, Leasing};

/// Gives workflow tasks their VMs. One instance serves all workflows of one run.
///
/// A *planner* overrides [`plan`](Self::plan). Any other scheduler is asked about each task once it is ready,
/// and a VM has room for it. Without any method overridden, this is `fifo`.
pub trait Scheduler: DynClone + Send {
    /// Refuses, before the run, a scenario whose workflows give it nothing to go by.
    fn check(&self, _workflows: &[WorkflowSpec]) -> Result<(), Problem> {
        Ok(())
    }

    /// Whether to run a workflow that starts, before it is planned. One that is rejected has missed its deadline.
    /// Workflows that start together come by their `priority`.
    fn admit(&mut self, _view: &PlanView) -> Result<bool, Problem> {
        Ok(true)
    }

    /// Assigns every task of a workflow that starts, or `None` to be asked task by task.
    ///
    /// A planner is asked again when a VM that it can use comes or goes, and when other work holds its plan up.
    /// The view then holds only what is left or, in a large workflow that has met many crashes and whose
    /// [`repair`](Self::repair) is [`Repair::Hasten`], the next window of that. Tasks and datasets are numbered afresh.
    fn plan(&mut self, _view: &PlanView) -> Result<Option<Plan>, Problem> {
        Ok(None)
    }

    /// What becomes of a workflow's plan when other work holds it up.
    fn repair(&self, _workflow: &Submission) -> Repair {
        Repair::Hasten
    }

    /// What the user should hear once the run has ended, such as that a limit was not kept.
    fn verdict(&self, _metrics: &Metrics) -> Option<String> {
        None
    }

    /// A priority for each task of a workflow that starts. Ready tasks go by falling priority, then by when
    /// they became ready, then in file order.
    fn priorities(&mut self, _view: &PlanView) -> Option<Vec<f64>> {
        None
    }

    /// The priority of a task that has just become ready, in place of any from [`priorities`](Self::priorities).
    fn priority(&mut self, _task: &ReadyTask) -> Option<f64> {
        None
    }

    /// Makes a task that has just become ready wait for a VM of one of its [`ReadyTask::datacenters`].
    fn confine(&mut self, _task: &ReadyTask) -> Option<DatacenterId> {
        None
    }

    /// The position among `ready` of the task to [assign](Self::assign) next. There is at least one.
    fn pick(&mut self, _ready: &ReadyTasks) -> usize {
        0
    }

    /// One of the `free` VMs, of which there is at least one, or `None` to be asked again after the next event.
    /// `random` is the scheduler's own stream for this workflow.
    fn assign(&mut self, _task: &ReadyTask, free: &FreeVms, _random: &mut Stream) -> Option<VmId> {
        free.iter().next()
    }

    /// Something has happened. With the controls it can lease and release VMs, give workflows up and set timers.
    fn hear(&mut self, _news: News, controls: &mut Controls) {
        controls.stop_news();
    }

    /// Whether on-demand groups grow for its tasks only when it [leases](Controls::lease) a VM. It is asked once.
    fn leases_vms(&self) -> bool {
        false
    }

    /// Adds metrics of its own once the run has ended, and tables and figures if they are
    /// [wanted](PlanView::wants_details).
    fn report(&mut self, _outcome: &mut Outcome) {}

    /// Why it can no longer be trusted, as when code that it calls has failed. That ends the run without results.
    fn failure(&self) -> Option<String> {
        None
    }
}

dyn_clone::clone_trait_object!(Scheduler);

/// What becomes of a plan that other work holds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repair {
    /// After a long delay the planner is asked again, and its new plan is taken if it ends sooner. After any
    /// delay, a ready task moves to a VM that has room for it and would end it sooner.
    Hasten,
    /// After a long delay, or one that takes the plan past `due`, the planner is asked again. No task moves otherwise.
    Replan {
        /// When the workflow should have ended.
        due: Time,
    },
    /// The plan stands.
    Keep,
}

/// A task whose parents have finished.
#[derive(Clone, Copy)]
pub struct ReadyTask<'a> {
    pub(super) prepared: &'a PreparedWorkflow,
    pub(super) state: &'a WorkflowState,
    pub(super) cloud: &'a Cloud,
    pub(super) key: TaskRef,
}

impl<'a> ReadyTask<'a> {
    /// Its id in its workflow.
    pub fn id(&self) -> TaskId {
        self.key.task
    }

    /// What [`News`] and [`Controls`] call it.
    pub fn key(&self) -> TaskRef {
        self.key
    }

    /// Its workflow's start, deadline, budget and priority.
    pub fn terms(&self) -> Terms {
        self.state.terms
    }

    /// The slots and memory that it takes.
    pub fn claim(&self) -> Claim {
        self.prepared.claim(self.key.task)
    }

    /// Its workflow.
    pub fn submission(&self) -> &'a Submission {
        &self.prepared.submission
    }

    /// The hardware.
    pub fn platform(&self) -> &'a Platform {
        self.cloud.platform()
    }

    /// The clock.
    pub fn now(&self) -> Time {
        self.cloud.now()
    }

    /// When it was first ready.
    pub fn ready_since(&self) -> Time {
        self.state.ready_since(self.key.task)
    }

    /// The datacenters that have a VM which may run it, ascending.
    pub fn datacenters(&self) -> &'a [DatacenterId] {
        &self.prepared.eligible[self.key.task].datacenters
    }

    /// Whether a VM may run it, free or not.
    pub fn may_run_on(&self, vm: VmId) -> bool {
        let site = self.state.sites.site(self.key.task);
        self.prepared.eligible[self.key.task].contains(vm)
            && site.is_none_or(|site| site == self.platform().vm(vm).datacenter)
    }

    /// The groups that have a VM which may run it, ascending.
    pub fn groups(&self) -> &'a [GroupId] {
        &self.prepared.eligible[self.key.task].groups
    }

    /// A number that tasks of any workflow share only if they may run on the same VMs, wherever fixed data is written.
    pub fn eligibility_class(&self) -> u32 {
        self.prepared.eligible[self.key.task].id
    }

    /// Whether a VM has any of its inputs, or is fetching one.
    pub fn has_input_on(&self, vm: VmId) -> bool {
        self.prepared.dag().inputs(self.key.task).iter().any(|&dataset| self.is_on(dataset, vm))
    }

    /// The free space of a datacenter's store.
    pub fn store_room(&self, datacenter: DatacenterId) -> Bytes {
        self.cloud.store_room(datacenter)
    }

    /// The size and home of each input. One with replicas comes once more for each.
    pub fn inputs(&self) -> impl Iterator<Item = (Bytes, Node)> {
        self.prepared.dag().inputs(self.key.task).iter().flat_map(move |&dataset| {
            let replicas = self.prepared.replicas_of(dataset).iter().copied().map(Node::Store);
            self.state
                .data
                .home(dataset)
                .into_iter()
                .chain(replicas)
                .map(move |home| (self.prepared.size(dataset), home))
        })
    }

    /// How long it would take on a VM that it has to itself, disk included.
    pub fn runtime(&self, vm: VmId) -> Duration {
        self.prepared.duration(self.key.task, self.platform().group_of(vm), 1.0, self.platform())
    }

    /// As [`Self::fetch_time`], but no less than all that the VM lacks takes over its downlink together.
    pub fn shared_fetch_time(&self, vm: VmId) -> Duration {
        let alone = self.fetch_time(vm);
        if self.platform().contention() == Contention::None {
            return alone;
        }
        let lacking =
            self.prepared.dag().inputs(self.key.task).iter().filter(|&&dataset| !self.is_on(dataset, vm));
        alone.max(
            lacking.map(|&dataset| self.prepared.size(dataset)).sum::<Bytes>()
                / self.platform().vm(vm).bandwidth,
        )
    }

    fn is_on(&self, dataset: DatasetId, vm: VmId) -> bool {
        self.state.data.home(dataset) == Some(Node::Vm(vm))
            || self.state.copies.is_cached(dataset, vm, self.cloud)
    }

    /// How long its slowest input that a VM lacks would take to get there, with the route to itself.
    pub fn fetch_time(&self, vm: VmId) -> Duration {
        let inputs = self.prepared.dag().inputs(self.key.task).iter();
        let time = |&dataset: &DatasetId| {
            self.prepared.fetch_time(dataset, self.state.data.home(dataset)?, vm, self.cloud)
        };
        let lacking = inputs.filter(|&&dataset| !self.state.copies.is_cached(dataset, vm, self.cloud));
        lacking.filter_map(time).max().unwrap_or_default()
    }
}

/// The VMs that may run a task and have room for it now.
#[derive(Clone, Copy)]
pub struct FreeVms<'a> {
    pub(super) set: &'a VmSet,
    pub(super) claim: Claim,
    pub(super) ranks: &'a BitSet,
    pub(super) order: &'a SpeedOrder,
    pub(super) cloud: &'a Cloud,
}

impl<'a> FreeVms<'a> {
    /// The fastest first, and the first listed among equals.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = VmId> {
        let ranks = self.set.ranks.iter().flat_map(|range| self.ranks.within(range.clone()));
        ranks.map(|rank| self.order.vm[rank as usize]).filter(|&vm| self.cloud.vm(vm).can_hold(self.claim))
    }

    /// Whether `vm` is one of them.
    pub fn contains(&self, vm: VmId) -> bool {
        self.set.contains(vm) && self.cloud.vm(vm).can_hold(self.claim)
    }

    /// The VMs that may run the task, free or not, ascending.
    pub fn eligible(&self) -> &'a [VmId] {
        &self.set.vms
    }

    /// When the current lease of a VM began.
    pub fn leased_at(&self, vm: VmId) -> Time {
        self.cloud.vm(vm).leased_at()
    }

    /// Whether a VM is paid for only while work needs it.
    pub fn is_on_demand(&self, vm: VmId) -> bool {
        self.cloud.leasing_of(vm) == Leasing::OnDemand
    }

    /// The slots and memory that a VM has free.
    pub fn room(&self, vm: VmId) -> Claim {
        self.cloud.vm(vm).free()
    }
}
