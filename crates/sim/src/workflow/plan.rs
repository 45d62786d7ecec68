//! A planner's decision, and the check that it can be carried out.

use std::collections::BTreeMap;

use cumulo_model::platform::{Platform, VmId};
use cumulo_model::units::Money;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Time};

use super::SiteBindings;
use super::prepared::PreparedWorkflow;

/// A task and its VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The task.
    pub task: TaskId,
    /// The VM.
    pub vm: VmId,
}

/// A VM for every task, and an order for every VM.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// Every task once. Each VM starts its tasks in the order in which they stand here.
    pub assignments: Vec<Assignment>,
    /// When the planner expects the last task to finish, delivery included.
    pub finish: Time,
    /// What the planner expects it to cost, if it has an estimate.
    pub cost: Option<Money>,
    /// When to lease each of these VMs, in place of just in time. On one that is leased already, the plan's tasks and
    /// their fetches wait until then.
    pub lease_times: BTreeMap<VmId, Time>,
}

/// Each task's VM, and the task that follows it there.
pub(super) type Order = IdVec<TaskId, Option<(VmId, Option<TaskId>)>>;

impl Plan {
    /// A plan without a cost, whose VMs are leased just in time.
    pub fn new(assignments: Vec<Assignment>, finish: Time) -> Plan {
        Plan { assignments, finish, cost: None, lease_times: BTreeMap::new() }
    }

    /// The plan by task, or else what is wrong with it.
    pub(super) fn order(&self, prepared: &PreparedWorkflow, platform: &Platform) -> Result<Order, String> {
        let names = prepared.dag().task_names();
        if self.lease_times.iter().any(|(&vm, &time)| !platform.vms().contains(vm) || time == Time::NEVER) {
            return Err("the plan has a lease time that never comes, or is for no VM".to_owned());
        }
        let mut order = Order::filled(names.len(), None);
        let mut sites = SiteBindings::new(&prepared.colocation_sets);
        let mut following = IdVec::<VmId, Option<TaskId>>::filled(platform.vms().len(), None);
        let mut parents_come_first = true;
        for &Assignment { task, vm } in self.assignments.iter().rev() {
            if task.0 as usize >= names.len() || !platform.vms().contains(vm) {
                return Err("the plan names a task or a VM that does not exist".to_owned());
            }
            let site = platform.vm(vm).datacenter;
            if !prepared.eligible[task].contains(vm) || sites.site(task).is_some_and(|bound| bound != site) {
                let vm = platform.vm_name(vm);
                return Err(format!("the plan puts `{}` on `{vm}`, which may not run it", &names[task]));
            }
            sites.bind(task, site);
            parents_come_first &= prepared.dag().children(task).iter().all(|&child| order[child].is_some());
            if order[task].replace((vm, following[vm].replace(task))).is_some() {
                return Err(format!("the plan lists `{}` twice", &names[task]));
            }
        }
        if let Some(task) = order.ids().find(|&task| order[task].is_none()) {
            return Err(format!("the plan leaves out `{}`", &names[task]));
        }
        if parents_come_first {
            return Ok(order);
        }
        match first_deadlocked(&self.assignments, &order, prepared) {
            None => Ok(order),
            Some(Assignment { task, vm }) => Err(format!(
                "the plan would deadlock: `{}` is next on `{}`, but waits for a task that can only start after it or \
                 after another that waits likewise",
                &names[task],
                platform.vm_name(vm)
            )),
        }
    }
}

/// The first assignment that never starts.
fn first_deadlocked(
    assignments: &[Assignment],
    order: &Order,
    prepared: &PreparedWorkflow,
) -> Option<Assignment> {
    let mut starts = IdVec::<TaskId, bool>::filled(order.len(), false);
    for task in feasible_sequence(order, prepared) {
        starts[task] = true;
    }
    assignments.iter().copied().find(|assignment| !starts[assignment.task])
}

/// The tasks that can start, each after its parents and its VM's previous task.
pub(super) fn feasible_sequence(order: &Order, prepared: &PreparedWorkflow) -> Vec<TaskId> {
    let dag = prepared.dag();
    let next = |task: TaskId| order[task].and_then(|(_, next)| next);
    let mut unmet: IdVec<TaskId, u32> = order.ids().map(|task| dag.parents(task).len() as u32).collect();
    for task in order.ids().filter_map(next) {
        unmet[task] += 1;
    }
    let mut free: Vec<TaskId> = order.ids().filter(|&task| unmet[task] == 0).collect();
    let mut sequence = Vec::with_capacity(order.len());
    while let Some(task) = free.pop() {
        sequence.push(task);
        for &waiter in dag.children(task).iter().chain(&next(task)) {
            unmet[waiter] -= 1;
            if unmet[waiter] == 0 {
                free.push(waiter);
            }
        }
    }
    sequence
}
