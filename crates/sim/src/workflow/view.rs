//! What a planner may know: estimates, never the run's own draws or faults.

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::platform::{GroupId, Node, Platform, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::units::Duration;
use cumulo_model::workflow::{DatasetId, Submission, TaskId, Workflow};
use cumulo_model::{Stream, Time};

use super::job::Job;
use super::vm_sets::SpeedOrder;
use super::{Plan, SiteBindings};
use crate::{Cloud, Leasing};

/// One workflow to plan. When it is planned again, this holds only the tasks that have yet to start, under
/// new ids and their old names, and the outputs of the others are its initial data.
pub struct PlanView<'a> {
    pub(super) job: &'a Arc<Job>,
    pub(super) cloud: &'a Cloud,
    pub(super) order: &'a Arc<SpeedOrder>,
    pub(super) cache: Cache,
    /// When VMs that the workflow's running tasks fill are expected to have a slot again.
    pub(super) busy_until: &'a BTreeMap<VmId, Time>,
    pub(super) is_first: bool,
}

impl<'a> PlanView<'a> {
    /// The hardware.
    #[inline]
    pub fn platform(&self) -> &'a Platform {
        self.cloud.platform()
    }

    /// The workflow's name, start and delivery.
    pub fn submission(&self) -> &'a Submission {
        &self.job.submission
    }

    /// The tasks and datasets.
    #[inline]
    pub fn workflow(&self) -> &'a Workflow {
        &self.job.submission.workflow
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
        self.cloud.stream(&format!("planner/{}", self.job.submission.name))
    }

    /// The VMs that may run a task, ascending. There is at least one. See also [`Self::site_bindings`].
    #[inline]
    pub fn eligible(&self, task: TaskId) -> &'a [VmId] {
        &self.job.eligible[task].vms
    }

    /// A number that tasks share only if they have the same eligible VMs. Most workflows have very few.
    #[inline]
    pub fn eligibility_class(&self, task: TaskId) -> u32 {
        self.job.eligible[task].id
    }

    /// The groups of the VMs that may run a task, ascending.
    #[inline]
    pub fn eligible_groups(&self, task: TaskId) -> &'a [GroupId] {
        &self.job.eligible[task].groups
    }

    /// Tracks the one rule that depends on the plan itself: tasks that share a fixed output share a datacenter.
    pub fn site_bindings(&self) -> SiteBindings {
        SiteBindings::new(&self.job.circles)
    }

    /// How long a task takes on a VM of this group that it has to itself: disk, overhead and computing.
    #[inline]
    pub fn runtime(&self, task: TaskId, group: GroupId) -> Duration {
        self.job.duration(task, group, 1.0, self.platform())
    }

    /// When a task could start if it had its inputs and a VM: now, or at its release.
    #[inline]
    pub fn earliest_start(&self, task: TaskId) -> Time {
        self.job.release_time(task).max(self.now())
    }

    /// The home of a dataset that no task here writes, and when it is expected there.
    pub fn origin(&self, dataset: DatasetId) -> Option<(Node, Time)> {
        let home = self.job.origins[dataset]?;
        let moving = |from| self.platform().transfer_time(Node::Store(from), home, self.job.size(dataset));
        let moved = self.now() + self.job.starts_away(dataset).and_then(moving).unwrap_or_default();
        Some((home, self.job.late.get(&dataset).copied().unwrap_or(moved)))
    }

    /// The VMs that have already fetched a dataset. There are none in a first plan.
    pub fn fetched_by(&self, dataset: DatasetId) -> impl Iterator<Item = VmId> + use<'a> {
        self.job.fetched.range((dataset, VmId(0))..=(dataset, VmId(u32::MAX))).map(|&(_, vm)| vm)
    }

    /// Whether a VM is there to be planned with: it is open or booting, or can be leased on demand.
    pub fn is_on_offer(&self, vm: VmId) -> bool {
        is_on_offer(self.cloud, vm)
    }

    /// How long after a task ends on `vm` its slowest output reaches the store that it must go to.
    #[inline]
    pub fn delivery_time(&self, task: TaskId, vm: VmId) -> Duration {
        let time = |&output: &DatasetId| {
            let store = Node::Store(self.job.destination(output)?);
            self.platform().transfer_time(Node::Vm(vm), store, self.job.size(output))
        };
        self.job.dag().outputs(task).iter().filter_map(time).max().unwrap_or_default()
    }

    /// From when a VM can receive inputs: now, or once it has booted.
    pub fn vm_up(&self, vm: VmId) -> Time {
        let state = self.cloud.vm(vm);
        let boot = if state.is_leased() { Duration::ZERO } else { self.platform().vm(vm).boot };
        state.booting_until().unwrap_or(self.now() + boot)
    }

    /// From when a VM can start this workflow's tasks. Other workflows and workloads are not counted.
    pub fn vm_ready(&self, vm: VmId) -> Time {
        self.vm_up(vm).max(self.busy_until.get(&vm).copied().unwrap_or_default())
    }

    /// Whether a VM is paid for only if a plan uses it: from now until it has run its last task and no task
    /// still needs its outputs. Other VMs are paid for until the run ends.
    pub fn is_on_demand(&self, vm: VmId) -> bool {
        self.cloud.leasing(self.platform().group_of(vm)) == Leasing::OnDemand
    }

    /// What is wrong with a plan, if anything: a task left out or on a VM that may not run it, or a deadlock.
    pub fn check(&self, plan: &Plan) -> Result<(), String> {
        plan.order(self.job, self.platform()).map(drop)
    }
}

pub(super) fn is_on_offer(cloud: &Cloud, vm: VmId) -> bool {
    let (state, leasing) = (cloud.vm(vm), cloud.leasing(cloud.platform().group_of(vm)));
    let can_be_had = state.booting_until().is_some() || (leasing == Leasing::OnDemand && !state.is_leased());
    state.is_open() || (can_be_had && !state.is_faulty())
}
