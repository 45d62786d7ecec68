//! What a scheduler hears while a run goes on, and what it can do about it.

use std::collections::BTreeSet;

use cumulo_model::Time;
use cumulo_model::platform::{GroupId, Platform, VmId};
use cumulo_model::workflow::Submission;

use super::scores::Fate;
use super::state::Phase;
use super::vm_table::VmTable;
use super::workflows::Workflows;
use super::{Policies, Shared, WorkflowDriver};
use crate::workflow::calendar::Calendar;
use crate::workflow::{ReadyTask, Subject, TaskRef, WorkflowId};
use crate::{Claim, Cloud, Leasing};

/// A scheduler that has been woken this often while no task has ended is not woken again, so that the run ends.
const MAX_IDLE_WAKES: u32 = 1_000_000;

/// Something that a scheduler may act on. The first four come before the instant's tasks are given VMs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum News {
    /// A workflow has been admitted.
    WorkflowBegan(WorkflowId),
    /// A task has finished on this VM.
    TaskEnded(TaskRef, VmId),
    /// A workflow that began has completed, or has been given up.
    WorkflowEnded(WorkflowId),
    /// A time that it has [asked for](Controls::wake_at) has come.
    Woken,
    /// A task without a plan has become ready, at first or after a fault, and has been given no VM.
    TaskWaits(TaskRef),
    /// All that can start in this instant has started. It comes after every instant, before autoscalers look.
    Dealt,
}

/// A VM as a scheduler finds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VmState {
    /// When its lease began, if it has one.
    pub leased_at: Option<Time>,
    /// When its boot will end, if it is booting.
    pub booting_until: Option<Time>,
    /// Whether it takes work now.
    pub is_open: bool,
    /// Whether it is open and has no work, no transfer, and no task or data of a workflow that needs it.
    pub is_idle: bool,
    /// The slots and memory that nothing holds.
    pub free: Claim,
    /// When what has been paid for runs out, which is now if it has no lease.
    pub paid_until: Time,
    /// When its boot, its work and the tasks of every plan for it should have ended.
    pub busy_until: Time,
}

/// The driver's side of the exchange with its scheduler.
#[derive(Clone, Debug, Default)]
pub(super) struct Steering {
    pub is_heard: bool,
    /// For each VM, whether it is one of an on-demand group that only the scheduler leases. It is empty if none is.
    pub leased_by_scheduler: Vec<bool>,
    /// What it has yet to hear, and the tasks that have joined the queue in this instant.
    pub news: Vec<News>,
    pub queued: Vec<TaskRef>,
    /// The VMs that it has leased and not released.
    pub kept: BTreeSet<VmId>,
    pub to_drop: Vec<(u32, Fate)>,
    pub idle_wakes: u32,
}

impl Steering {
    #[inline]
    pub fn tell(&mut self, news: News) {
        if self.is_heard {
            self.news.push(news);
        }
    }
}

/// What a scheduler can see and do when it [hears](crate::workflow::Scheduler::hear) news.
pub struct Controls<'a> {
    workflows: &'a Workflows,
    under_way: &'a BTreeSet<u32>,
    vms: &'a VmTable,
    calendar: &'a Calendar,
    steering: &'a mut Steering,
    cloud: &'a mut Cloud,
}

impl Controls<'_> {
    /// The clock.
    pub fn now(&self) -> Time {
        self.cloud.now()
    }

    /// The hardware.
    pub fn platform(&self) -> &Platform {
        self.cloud.platform()
    }

    /// A VM as it is now.
    pub fn vm(&self, vm: VmId) -> VmState {
        let state = self.cloud.vm(vm);
        let now = self.now();
        let leased_at = state.is_leased().then(|| state.leased_at());
        let others = [state.booting_until(), self.calendar.booked_until(vm)];
        VmState {
            leased_at,
            booting_until: state.booting_until(),
            is_open: state.is_open(),
            is_idle: state.is_open() && state.is_idle() && !self.vms.is_needed(vm),
            free: state.free(),
            paid_until: leased_at.map_or(now, |start| self.platform().vm(vm).billing.paid_until(start, now)),
            busy_until: others.into_iter().flatten().fold(self.cloud.expected_empty(vm), Time::max),
        }
    }

    /// The workflows that have begun and not ended, ascending.
    pub fn workflows(&self) -> impl Iterator<Item = WorkflowId> {
        self.under_way.iter().copied().map(WorkflowId)
    }

    /// A workflow that is under way, or that the news is about.
    pub fn submission(&self, workflow: WorkflowId) -> Option<&Submission> {
        self.workflows.get(workflow.0).map(|workflow| &workflow.prepared.submission)
    }

    /// A task without a plan, if it is ready and has no VM.
    pub fn waiting_task(&self, key: TaskRef) -> Option<ReadyTask<'_>> {
        let workflow = self.workflows.get(key.workflow).filter(|workflow| !workflow.state.is_planned)?;
        let is_ready = workflow.state.tasks.get(key.task.0 as usize)?.phase == Phase::Ready;
        is_ready.then(|| workflow.state.ready_task(key, &workflow.prepared, self.cloud))
    }

    /// The VMs of a group that can be leased now, ascending. Only an on-demand group has any.
    pub fn spare_vms(&self, group: GroupId) -> impl Iterator<Item = VmId> {
        let count = if self.cloud.leasing(group) == Leasing::OnDemand { usize::MAX } else { 0 };
        self.platform().members(group).iter().take(count).filter(|&vm| self.is_spare(vm))
    }

    fn is_spare(&self, vm: VmId) -> bool {
        !self.cloud.vm(vm).is_leased() && !self.cloud.vm(vm).is_faulty()
    }

    /// Leases the first of a group's [spare VMs](Self::spare_vms), if it has one, as [`Self::keep`] does.
    pub fn lease(&mut self, group: GroupId) -> Option<VmId> {
        let vm = self.spare_vms(group).next()?;
        self.keep(vm).then_some(vm)
    }

    /// Leases an on-demand VM unless it has a lease, and keeps it, even idle, until it is released, terminated or lost.
    /// Returns whether it could.
    pub fn keep(&mut self, vm: VmId) -> bool {
        let is_had = self.cloud.leasing_of(vm) == Leasing::OnDemand && self.cloud.request_vm(vm);
        if is_had {
            self.steering.kept.insert(vm);
            self.cloud.note_use(vm);
        }
        is_had
    }

    /// Leaves a VM to its group, which ends the lease once it is idle and what has been paid for runs out.
    pub fn release(&mut self, vm: VmId) {
        if self.steering.kept.remove(&vm) {
            self.cloud.note_use(vm);
        }
    }

    /// Ends an on-demand VM's lease in this instant, unless another workload needs it. As after a crash, its tasks
    /// start again and data that only it had is computed again.
    pub fn terminate(&mut self, vm: VmId) {
        self.release(vm);
        self.cloud.request_termination(vm);
    }

    /// Turns a workflow away. If a task of it has begun, it is aborted.
    pub fn reject(&mut self, workflow: WorkflowId) {
        self.steering.to_drop.push((workflow.0, Fate::Rejected));
    }

    /// Stops a workflow's tasks and transfers for good.
    pub fn abort(&mut self, workflow: WorkflowId) {
        self.steering.to_drop.push((workflow.0, Fate::Aborted));
    }

    /// Asks for [`News::Woken`] at a time, after which waiting tasks are offered again. It may be now.
    pub fn wake_at(&mut self, time: Time) {
        if time < Time::NEVER && self.steering.idle_wakes < MAX_IDLE_WAKES {
            self.cloud.set_timer(time, Subject::Wake.tag(0), self.cloud.cause());
        }
    }

    /// Asks for no further news in this run, which makes it quicker.
    pub fn stop_news(&mut self) {
        self.steering.is_heard = false;
    }
}

impl WorkflowDriver {
    /// Tells the scheduler all that it has yet to hear, and gives up the workflows that it drops. Returns whether
    /// there were any.
    pub(super) fn pass_on_news(&mut self, cloud: &mut Cloud) -> bool {
        let mut has_dropped = false;
        loop {
            has_dropped |= self.drop_workflows(cloud);
            let mut news = std::mem::take(&mut self.shared.steering.news);
            if news.is_empty() {
                return has_dropped;
            }
            let Shared { policies, under_way, vms, calendar, steering, .. } = &mut self.shared;
            let mut controls =
                Controls { workflows: &self.workflows, under_way, vms, calendar, steering, cloud };
            for item in news.drain(..) {
                if let (Policies::Asked(scheduler), true) = (&mut *policies, controls.steering.is_heard) {
                    scheduler.hear(item, &mut controls);
                }
            }
            steering.news = news;
        }
    }

    /// Tells the scheduler how the instant's work has been dealt. Returns whether there is more to dispatch.
    pub(super) fn tell_dealt(&mut self, cloud: &mut Cloud) -> bool {
        let Steering { news, queued, .. } = &mut self.shared.steering;
        queued.retain(|key| {
            self.workflows
                .get(key.workflow)
                .is_some_and(|own| own.state.tasks[key.task].phase == Phase::Ready)
        });
        news.extend(queued.drain(..).map(News::TaskWaits));
        news.push(News::Dealt);
        self.pass_on_news(cloud) || cloud.is_busy_now()
    }
}
