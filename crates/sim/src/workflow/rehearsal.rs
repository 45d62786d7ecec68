//! A trial run of a plan: the same engine, on estimates, with nothing else in the cloud.

use cumulo_model::platform::VmId;
use cumulo_model::units::Money;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Time};

use super::{Plan, PlanView, WorkflowDriver};
use crate::cloud::Blueprint;
use crate::elasticity::Fleet;
use crate::simulation::Run;
use crate::{ChargeKind, Cloud};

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
    /// Leases from now on, and egress.
    pub cost: Money,
    /// The task that ended last, or whose delivery did. Its chain of `enabled_by` is the critical path.
    pub last: Option<TaskId>,
    /// Every task.
    pub tasks: IdVec<TaskId, RehearsedTask>,
}

impl PlanView<'_> {
    /// Simulates a plan without noise, faults or other work. Fails as [`Self::check`] does.
    pub fn rehearse(&self, plan: &Plan) -> Result<Rehearsal, String> {
        let platform = self.cloud.platform();
        let order = plan.order(self.job, platform)?;
        let on_demand =
            platform.groups().ids().filter(|&group| self.cloud.leasing(group) == crate::Leasing::OnDemand);
        let fleet = Fleet::new(platform, Vec::new(), on_demand);
        let leasing = fleet.leasing(platform);
        let mut cloud = Cloud::new(Blueprint {
            platform: platform.clone(),
            seed: 0,
            details: false,
            recording: false,
            leasing,
        });
        let is_there = |&vm: &VmId| self.cloud.vm(vm).is_leased() && !self.cloud.vm(vm).is_faulty();
        cloud.begin_rehearsal(
            self.now(),
            platform.vms().iter().filter(is_there).map(|vm| (vm, self.vm_up(vm), self.vm_ready(vm))),
        );

        let mut driver = WorkflowDriver::rehearsing(self, order);
        let mut run = Run::new(cloud, fleet, vec![&mut driver]);
        run.complete().map_err(|error| error.to_string())?;
        let bill = run.cloud.bill().into_iter().filter(|line| line.kind != ChargeKind::Storage);
        let (cost, end) = (bill.map(|line| line.amount).sum(), run.cloud.now());
        driver.rehearsal(end, cost).ok_or_else(|| "the plan cannot be carried out".to_owned())
    }
}
