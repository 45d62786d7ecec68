//! A trial run of a plan: the same engine, on estimates. Other work only takes the VMs that it should.

use cumulo_model::platform::VmId;
use cumulo_model::units::{Duration, Money};
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Stream, Time};

use super::{Plan, PlanView, WorkflowDriver};
use crate::cloud::CloudConfig;
use crate::elasticity::{Autoscaler, Fleet, OnDemand};
use crate::simulation::Drivers;
use crate::{Bill, ChargeKind, Cloud, Leasing, Simulation, Workload};

/// How one task fared in a rehearsal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RehearsedTask {
    /// When it began.
    pub start: Time,
    /// When it ended.
    pub finish: Time,
    /// The task that it waited for last: a parent, the writer of its last input to arrive, or the task on its
    /// VM whose start or end made way for it. `None` if it waited only for initial data, a release or a boot.
    pub enabled_by: Option<TaskId>,
}

/// How a plan fared under contention.
#[derive(Clone, Debug, PartialEq)]
pub struct Rehearsal {
    /// When its last task or delivery ended.
    pub finish: Time,
    /// Egress, and what it adds to the leases of the VMs that it may use.
    pub cost: Money,
    /// The task that ended last, or whose delivery did. Its chain of `enabled_by` is the critical path.
    pub last: Option<TaskId>,
    /// Every task.
    pub tasks: IdVec<TaskId, RehearsedTask>,
}

impl PlanView<'_> {
    /// Simulates a plan without noise or faults, and with the placement policy's uploads. Its tasks start only where
    /// [`Self::timelines`] has room. Fails as [`Self::check`] does.
    pub fn rehearse(&self, plan: &Plan) -> Result<Rehearsal, String> {
        self.rehearse_with(plan, &[])
    }

    /// A factor for each task's run time, as the workflow's `noise` might have it. They are never the run's own.
    pub fn draw_noise(&self, random: &mut Stream) -> Vec<f64> {
        self.prepared.draw_noise(random)
    }

    /// As [`Self::rehearse`], with each task's run time times its factor. Tasks past the last factor have 1.
    pub fn rehearse_with(&self, plan: &Plan, factors: &[f64]) -> Result<Rehearsal, String> {
        let platform = self.cloud.platform();
        let order = plan.order(self.prepared, platform)?;
        let mut autoscalers: Vec<(_, Box<dyn Autoscaler>)> = Vec::new();
        for group in platform.groups().ids().filter(|&group| self.cloud.leasing(group) == Leasing::OnDemand) {
            autoscalers.push((group, Box::new(OnDemand { idle: self.cloud.terms(group).linger })));
        }
        let fleet = Fleet::new(platform, autoscalers, std::iter::empty());
        let mut cloud = Cloud::new(CloudConfig {
            platform: platform.clone(),
            seed: 0,
            details: false,
            recording: false,
            terms: fleet.terms(platform),
            workloads: vec![Workload::Workflows],
        });
        let is_there = |&vm: &VmId| {
            let state = self.cloud.vm(vm);
            !state.is_faulty() && (state.is_leased() || (self.is_on_offer(vm) && !self.is_on_demand(vm)))
        };
        // A VM that its timetable has closed still serves its data.
        let up = |vm| if self.cloud.vm(vm).is_up() { self.now() } else { self.vm_up(vm) };
        cloud.begin_rehearsal(self.cloud, platform.vms().iter().filter(is_there).map(|vm| (vm, up(vm))));

        let driver = WorkflowDriver::rehearsing(self, order, &plan.lease_times, factors);
        let drivers = Drivers::new(vec![Box::new(driver)]);
        let (cloud, drivers) =
            Simulation::on(cloud, fleet, drivers).rehearse().map_err(|error| error.to_string())?;
        let bill = cloud.bill();
        let usable = platform.vms().iter().filter(|&vm| self.prepared.can_use(vm));
        let leases: Money = usable.map(|vm| platform.vm(vm).price * self.added_time(vm, &bill)).sum();
        let cost = leases + bill.part(ChargeKind::Egress);
        let rehearsal =
            drivers.find::<WorkflowDriver>().and_then(|driver| driver.rehearsal(bill.until, cost));
        rehearsal.ok_or_else(|| "the plan cannot be carried out".to_owned())
    }

    /// The time that a VM is billed for in a rehearsal, less what is paid for other work or is past.
    fn added_time(&self, vm: VmId, bill: &Bill) -> Duration {
        let taken_until = self.other_work_until(vm).unwrap_or_default().max(self.now());
        if let Some(hours) = self.availability.hours(vm) {
            return hours.leased_by(bill.until) - hours.leased_by(taken_until);
        }
        let state = self.cloud.vm(vm);
        let taken = if state.is_leased() {
            Duration::between(state.leased_at(), taken_until)
        } else {
            Duration::ZERO
        };
        // In a later plan, the rest of an increment may have been begun by this very workflow.
        let is_paid = self.is_first && taken > Duration::ZERO;
        bill.vms[vm].billed - if is_paid { self.platform().vm(vm).billing.billed(taken) } else { taken }
    }
}
