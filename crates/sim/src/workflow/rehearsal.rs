//! A trial run of a plan: the same engine, on estimates. Other work only takes the VMs that it should.

use std::collections::BTreeMap;

use cumulo_model::platform::VmId;
use cumulo_model::units::{Duration, Money};
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Stream, Time};

use super::{Assignment, Leases, Plan, PlanView, WorkflowDriver};
use crate::cloud::CloudConfig;
use crate::elasticity::{Autoscaler, Fleet, OnDemand};
use crate::simulation::Drivers;
use crate::{ChargeKind, Cloud, Leasing, Simulation, Workload};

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
    /// If the workflow has a budget, what counts against that: egress, and its part of the leases that it runs in.
    pub share: Option<Money>,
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
        let rehearsal = drivers.find::<WorkflowDriver>().and_then(|driver| driver.rehearsal(bill.until));
        let rehearsal = rehearsal.ok_or("the plan cannot be carried out")?;
        let mut leases = BTreeMap::<VmId, Leases>::new();
        for (vm, span) in cloud.ended_leases().filter(|&(vm, _)| self.prepared.can_use(vm)) {
            leases.entry(vm).or_insert_with(|| self.leases(vm)).add(span);
        }
        let added = leases.iter().filter(|&(&vm, _)| self.is_on_demand(vm));
        let added =
            added.map(|(&vm, with_plan)| platform.vm(vm).price * (with_plan.billed() - self.paid_anyway(vm)));
        let egress = bill.part(ChargeKind::Egress);
        Ok(Rehearsal {
            cost: added.sum::<Money>() + self.standing_cost(bill.until) + egress,
            share: self.terms.budget.map(|_| self.share(plan, &rehearsal, &leases) + egress),
            ..rehearsal
        })
    }

    /// The time that an on-demand VM is billed for without this plan.
    fn paid_anyway(&self, vm: VmId) -> Duration {
        let state = self.cloud.vm(vm);
        let all = self.leases(vm).billed();
        if self.is_first || !state.is_leased() {
            return all;
        }
        // In a later plan, the rest of an increment may have been begun by this very workflow.
        let taken = Duration::between(
            state.leased_at(),
            self.other_work_until(vm).unwrap_or_default().max(self.now()),
        );
        all - (self.platform().vm(vm).billing.billed(taken) - taken)
    }

    /// What the VMs that it may use, and that are not on demand, cost until `finish`, less what other work pays for
    /// or is past.
    pub fn standing_cost(&self, finish: Time) -> Money {
        let platform = self.platform();
        let priced = platform.groups().ids().filter(|&group| {
            platform.groups()[group].price.0 > 0.0 && self.cloud.leasing(group) != Leasing::OnDemand
        });
        let vms =
            priced.flat_map(|group| platform.members(group).iter()).filter(|&vm| self.prepared.can_use(vm));
        vms.map(|vm| platform.vm(vm).price * self.standing_time(vm, finish)).sum()
    }

    fn standing_time(&self, vm: VmId, finish: Time) -> Duration {
        let state = self.cloud.vm(vm);
        let leased_by = |time| match self.availability.hours(vm) {
            Some(hours) => hours.leased_by(time),
            None if state.is_leased() && !state.is_faulty() => Duration::between(state.leased_at(), time),
            None => Duration::ZERO,
        };
        let billed =
            |time| if time == Duration::ZERO { time } else { self.platform().vm(vm).billing.billed(time) };
        let taken = leased_by(self.other_work_until(vm).unwrap_or_default().max(self.now()));
        billed(leased_by(finish)) - if self.is_first { billed(taken) } else { taken }
    }

    /// A plan's part of these leases, by its slot time beside that of other work.
    fn share(&self, plan: &Plan, rehearsal: &Rehearsal, leases: &BTreeMap<VmId, Leases>) -> Money {
        let mut held = BTreeMap::<VmId, u128>::new();
        for &Assignment { task, vm } in &plan.assignments {
            let RehearsedTask { start, finish, .. } = rehearsal.tasks[task];
            *held.entry(vm).or_default() +=
                u128::from(self.prepared.claim(task).slots) * u128::from(finish.nanos_since(start));
        }
        let part = |(vm, own): (VmId, u128)| {
            let all = own + self.cloud.slot_nanos(vm) + self.availability.calendar.slot_nanos(vm);
            let billed = leases.get(&vm).map_or(Duration::ZERO, Leases::billed);
            self.platform().vm(vm).price * (billed * (own as f64 / all.max(1) as f64))
        };
        held.into_iter().map(part).sum()
    }
}
