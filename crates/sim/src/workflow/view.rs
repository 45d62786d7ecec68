//! What a planner may know: estimates, never the run's own draws or faults.

use std::cell::OnceCell;
use std::sync::Arc;

use cumulo_model::platform::{DatacenterId, GroupId, Node, Platform, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::workflow::{DatasetId, Submission, TaskId, Workflow};
use cumulo_model::{IdVec, Stream, Time};

use super::calendar::{Availability, Calendar};
use super::prepared::PreparedWorkflow;
use super::vm_sets::SpeedOrder;
use super::{Downlink, Leases, Plan, SiteBindings, Terms, Timeline, WorkflowId};
use crate::placement::Placer;
use crate::{Cloud, Leasing, Workload};

/// One workflow to plan. When it is planned again, this holds only the tasks that have yet to start, under
/// new ids and their old names, and the outputs of the others are its initial data.
pub struct PlanView<'a> {
    pub(super) prepared: &'a Arc<PreparedWorkflow>,
    pub(super) cloud: &'a Cloud,
    pub(super) order: &'a Arc<SpeedOrder>,
    pub(super) cache: Cache,
    /// Its position in the run.
    pub(super) id: u32,
    pub(super) placer: &'a Placer,
    pub(super) availability: Availability<'a>,
    pub(super) timelines: OnceCell<IdVec<VmId, Timeline>>,
    pub(super) downlinks: OnceCell<IdVec<VmId, Downlink>>,
    pub(super) is_first: bool,
    pub(super) terms: Terms,
}

/// What a [`PlanView`] shows, for code that cannot borrow it. It costs a copy of the cloud.
pub struct PlanSnapshot {
    prepared: Arc<PreparedWorkflow>,
    cloud: Cloud,
    order: Arc<SpeedOrder>,
    cache: Cache,
    id: u32,
    placer: Placer,
    calendar: Calendar,
    is_first: bool,
    terms: Terms,
}

impl PlanSnapshot {
    /// The view as it was.
    pub fn view(&self) -> PlanView<'_> {
        PlanView {
            prepared: &self.prepared,
            cloud: &self.cloud,
            order: &self.order,
            cache: self.cache,
            id: self.id,
            placer: &self.placer,
            availability: self.calendar.availability(&self.cloud, &self.prepared),
            timelines: OnceCell::new(),
            downlinks: OnceCell::new(),
            is_first: self.is_first,
            terms: self.terms,
        }
    }
}

impl<'a> PlanView<'a> {
    /// An owned copy.
    pub fn snapshot(&self) -> PlanSnapshot {
        PlanSnapshot {
            prepared: self.prepared.clone(),
            cloud: self.cloud.clone(),
            order: self.order.clone(),
            cache: self.cache,
            id: self.id,
            placer: self.placer.clone(),
            calendar: self.availability.calendar.clone(),
            is_first: self.is_first,
            terms: self.terms,
        }
    }

    /// The hardware.
    #[inline]
    pub fn platform(&self) -> &'a Platform {
        self.cloud.platform()
    }

    /// The workflow's name, start and delivery.
    pub fn submission(&self) -> &'a Submission {
        &self.prepared.submission
    }

    /// The workflow's number in the run.
    pub fn id(&self) -> WorkflowId {
        WorkflowId(self.id)
    }

    /// The whole workflow's start, deadline, budget and priority.
    pub fn terms(&self) -> Terms {
        self.terms
    }

    /// Whether the run will write tables and figures.
    pub fn wants_details(&self) -> bool {
        self.cloud.wants_details()
    }

    /// The groups that have a VM for each task, ascending.
    pub fn common_groups(&self) -> impl Iterator<Item = GroupId> + use<'a> {
        self.prepared.common_groups()
    }

    /// The tasks and datasets.
    #[inline]
    pub fn workflow(&self) -> &'a Workflow {
        &self.prepared.submission.workflow
    }

    /// The clock.
    pub fn now(&self) -> Time {
        self.cloud.now()
    }

    /// Whether this is the whole workflow, with nothing done yet.
    pub fn is_first_plan(&self) -> bool {
        self.is_first
    }

    /// Who keeps a dataset that has been fetched.
    pub fn cache(&self) -> Cache {
        self.cache
    }

    /// A random stream for planning this workflow.
    pub fn stream(&self) -> Stream {
        self.cloud.stream(&format!("planner/{}", self.prepared.submission.name))
    }

    /// The VMs that may run a task, ascending. There is at least one. See also [`Self::site_bindings`].
    #[inline]
    pub fn eligible(&self, task: TaskId) -> &'a [VmId] {
        &self.prepared.eligible[task].vms
    }

    /// The one of them that a task should keep, since its inputs are on their way there. Only a window has such tasks.
    #[inline]
    pub fn kept_vm(&self, task: TaskId) -> Option<VmId> {
        self.prepared.kept_vms.get(task.0 as usize).copied().flatten()
    }

    /// A number that tasks share only if they have the same eligible VMs. Most workflows have very few.
    #[inline]
    pub fn eligibility_class(&self, task: TaskId) -> u32 {
        self.prepared.eligible[task].id
    }

    /// The groups of the VMs that may run a task, ascending.
    #[inline]
    pub fn eligible_groups(&self, task: TaskId) -> &'a [GroupId] {
        &self.prepared.eligible[task].groups
    }

    /// Tracks the one rule that depends on the plan itself: tasks that share a fixed output share a datacenter.
    pub fn site_bindings(&self) -> SiteBindings {
        SiteBindings::new(&self.prepared.colocation_sets)
    }

    /// How long a task takes on a VM of this group that it has to itself: disk, overhead and computing.
    #[inline]
    pub fn runtime(&self, task: TaskId, group: GroupId) -> Duration {
        self.prepared.duration(task, group, 1.0, self.platform())
    }

    /// When a task could start if it had its inputs and a VM: now, or at its release.
    #[inline]
    pub fn earliest_start(&self, task: TaskId) -> Time {
        self.prepared.release_time(task).max(self.now())
    }

    /// The home of a dataset that no task here writes, and when it is expected there.
    pub fn origin(&self, dataset: DatasetId) -> Option<(Node, Time)> {
        let home = self.prepared.origins[dataset]?;
        let moving =
            |from| self.platform().transfer_time(Node::Store(from), home, self.prepared.size(dataset));
        let moved = self.now()
            + self.prepared.starts_away(dataset).and_then(moving).unwrap_or_default()
            + self.prepared.copy_time(dataset, home, self.platform());
        Some((home, self.prepared.late.get(&dataset).copied().unwrap_or(moved)))
    }

    /// Where readers get a dataset from, and from when. `written` is its writer's VM and end, if it has a writer here.
    #[inline]
    pub fn source(&self, dataset: DatasetId, written: Option<(VmId, Time)>) -> Option<(Node, Time)> {
        let Some((vm, end)) = written else { return self.origin(dataset) };
        let described = &self.workflow().datasets[dataset];
        let Some(store) = described.at.map(Node::Store) else { return Some((Node::Vm(vm), end)) };
        let upload = self.platform().transfer_time(Node::Vm(vm), store, described.size);
        let copied = self.prepared.copy_time(dataset, store, self.platform());
        Some((store, end + upload.unwrap_or(Duration::FOREVER) + copied))
    }

    /// Whether a dataset is in further stores beside its [`source`](Self::source), from the same time on.
    #[inline]
    pub fn has_replicas(&self, dataset: DatasetId) -> bool {
        !self.prepared.replicas_of(dataset).is_empty()
    }

    /// Where a VM would fetch a dataset from: its `source`, or a replica that reaches the VM sooner.
    #[inline]
    pub fn nearest(&self, dataset: DatasetId, source: Node, vm: VmId) -> Node {
        self.prepared.nearest(dataset, source, vm, self.cloud)
    }

    /// The VMs on which a task need not begin to fetch an input, each with when it should be there. `writer` is the
    /// VM of its writer here, and `since` is when it is at its [`source`](Self::source).
    #[inline]
    pub fn copies(
        &self,
        task: TaskId,
        dataset: DatasetId,
        writer: Option<VmId>,
        since: Time,
    ) -> impl Iterator<Item = (VmId, Time)> + use<'a> {
        let home = match (writer, self.prepared.origins[dataset]) {
            (Some(vm), _) if self.cache != Cache::None || self.workflow().datasets[dataset].at.is_none() => {
                Some(vm)
            }
            (None, Some(Node::Vm(vm))) => Some(vm),
            _ => None,
        };
        let reader = (self.cache == Cache::None).then_some(task);
        let fetched =
            self.prepared.fetched.range((dataset, reader, VmId(0))..=(dataset, reader, VmId(u32::MAX)));
        home.map(|vm| (vm, since)).into_iter().chain(fetched.map(|(&(_, _, vm), &due)| (vm, due)))
    }

    /// The VMs that have fetched a dataset, or have begun to. There are none in a first plan.
    pub fn fetched_by(&self, dataset: DatasetId) -> impl Iterator<Item = VmId> + use<'a> {
        let from_first = self.prepared.fetched.range((dataset, None, VmId(0))..);
        from_first.take_while(move |(key, _)| key.0 == dataset).map(|(key, _)| key.2)
    }

    /// Whether a VM is there to be planned with: it is open or booting, can be leased on demand, or has hours to
    /// come in a timetable.
    pub fn is_on_offer(&self, vm: VmId) -> bool {
        self.availability.is_on_offer(vm)
    }

    /// How long after a task ends on `vm` its slowest output reaches the stores that it must go to.
    #[inline]
    pub fn delivery_time(&self, task: TaskId, vm: VmId) -> Duration {
        let time = |&output: &DatasetId| {
            let store = Node::Store(self.prepared.destination(output)?);
            let upload = self.platform().transfer_time(Node::Vm(vm), store, self.prepared.size(output))?;
            Some(upload + self.prepared.copy_time(output, store, self.platform()))
        };
        self.prepared.dag().outputs(task).iter().filter_map(time).max().unwrap_or_default()
    }

    /// The store and the size of each output of a task that must go to one.
    #[inline]
    pub fn deliveries(&self, task: TaskId) -> impl Iterator<Item = (DatacenterId, Bytes)> {
        let outputs = self.prepared.dag().outputs(task).iter();
        outputs.filter_map(|&output| Some((self.prepared.destination(output)?, self.prepared.size(output))))
    }

    /// From when a VM can receive inputs: now, or once it has been leased and has booted.
    pub fn vm_up(&self, vm: VmId) -> Time {
        self.availability.up(vm)
    }

    /// As [`Self::vm_up`], for a plan that gives the VM this [lease time](Plan::lease_times).
    pub fn vm_up_if_leased_at(&self, vm: VmId, time: Time) -> Time {
        let boot = if self.is_on_demand(vm) { self.platform().vm(vm).boot } else { Duration::ZERO };
        let is_there = self.cloud.vm(vm).is_leased() && time <= self.now();
        self.vm_up(vm).max(if is_there { time } else { time + boot })
    }

    /// From when a VM has a slot that no running work, other plan or timetable takes.
    pub fn vm_ready(&self, vm: VmId) -> Time {
        let first_slot =
            |timeline: &Timeline| timeline.earliest(self.now(), super::MIN_BOOKING, crate::Claim::SLOT);
        if self.prepared.can_use(vm) {
            first_slot(&self.timelines()[vm])
        } else {
            first_slot(&self.availability.timeline(vm))
        }
    }

    /// The room that running work, other plans and timetables leave on each VM. One that can run no task has none.
    pub fn timelines(&self) -> &IdVec<VmId, Timeline> {
        let none = || Timeline::new(crate::Claim::default(), Time::NEVER, None);
        let timeline = |vm| if self.prepared.can_use(vm) { self.availability.timeline(vm) } else { none() };
        self.timelines.get_or_init(|| self.platform().vms().iter().map(timeline).collect())
    }

    /// What other plans' fetches leave of the downlink of a VM that can run some task.
    pub fn downlink(&self, vm: VmId) -> Downlink {
        let downlink =
            |vm| if self.prepared.can_use(vm) { self.availability.downlink(vm) } else { Downlink::default() };
        let all = || self.platform().vms().iter().map(downlink).collect();
        self.downlinks.get_or_init(all)[vm]
    }

    /// When the other work that runs on a VM or is planned for it should have ended, if there is any.
    pub fn other_work_until(&self, vm: VmId) -> Option<Time> {
        let others = self.cloud.occupants(vm).filter(|occupant| {
            occupant.owner.workload != Workload::Workflows || occupant.owner.tag.id != self.id
        });
        others.map(|occupant| occupant.until).chain(self.availability.calendar.booked_until(vm)).max()
    }

    /// Whether no other work runs on the VMs that it may use, or is planned for them.
    pub fn is_alone(&self) -> bool {
        !self
            .platform()
            .vms()
            .iter()
            .any(|vm| self.other_work_until(vm).is_some() && self.prepared.can_use(vm))
    }

    /// Whether a VM is paid for only while work needs it. Other VMs are paid for whether a plan uses them or not.
    pub fn is_on_demand(&self, vm: VmId) -> bool {
        self.cloud.leasing_of(vm) == Leasing::OnDemand
    }

    /// The lease that a VM has without this plan, and those that other plans will give it.
    pub fn leases(&self, vm: VmId) -> Leases {
        self.availability.leases(vm)
    }

    /// What is wrong with a plan, if anything: a task left out or on a VM that may not run it, or a deadlock.
    pub fn check(&self, plan: &Plan) -> Result<(), String> {
        plan.order(self.prepared, self.platform()).map(drop)
    }
}
