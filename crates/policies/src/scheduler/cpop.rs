//! Critical Path On a Processor, after Topcuoglu, Hariri and Wu (2002).

use std::cmp::Reverse;

use cumulo_model::platform::VmId;
use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Problem};
use cumulo_sim::Claim;
use cumulo_sim::workflow::{MIN_BOOKING, Plan, PlanView, Scheduler};

use super::planning::{MeanCosts, PartialSchedule, Placing, PoolId, Pools, Ranks, by_priority, highest};

#[derive(Clone)]
pub(super) struct Cpop;

impl Scheduler for Cpop {
    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let dag = &view.workflow().dag;
        let pools = Pools::new(view);
        let costs = MeanCosts::new(view, &pools);
        let priorities: Ranks =
            costs.upward().iter().zip(costs.downward().iter()).map(|(up, down)| up + down).collect();

        let entry = highest(priorities.ids().filter(|&task| dag.parents(task).is_empty()), &priorities);
        let next = |&task: &TaskId| highest(dag.children(task).iter().copied(), &priorities);
        let path: Vec<TaskId> = std::iter::successors(entry, next).collect();
        let mut is_critical = IdVec::filled(priorities.len(), false);
        for &task in path.iter() {
            is_critical[task] = true;
        }
        let critical_vm = fastest_for(&path, view, &pools);

        let mut schedule = PartialSchedule::new(view, &pools, Placing::Insert);
        for task in by_priority(dag, &priorities) {
            let wanted = |vm| !is_critical[task] || Some(vm) == critical_vm;
            let candidate = schedule.best_among(task, wanted).unwrap_or_else(|| schedule.best(task));
            schedule.book(task, candidate);
        }
        Ok(Some(schedule.into_plan()))
    }
}

/// Of the VMs that may run the most of `path`, the one that would be done with it first. A leased one wins a tie.
fn fastest_for(path: &[TaskId], view: &PlanView, pools: &Pools) -> Option<VmId> {
    let mut totals = IdVec::<PoolId, _>::filled(pools.all.len(), (0, Duration::ZERO));
    for (pool, runtime) in path.iter().flat_map(|&task| pools.runtimes(view, task)) {
        totals[pool] = (totals[pool].0 + 1, totals[pool].1 + runtime);
    }
    let released = view.earliest_start(*path.first()?);
    let mut widest = Claim::SLOT;
    for task in path.iter().map(|&task| &view.workflow().tasks[task]) {
        widest = Claim { slots: widest.slots.max(task.cores), memory: widest.memory.max(task.memory) };
    }
    let rank = |&vm: &VmId| {
        let (tasks, time) = totals[pools.of_vm[vm]];
        let ready = released.max(view.downlink(vm).busy_until);
        let timeline = &view.timelines()[vm];
        let start = timeline.earliest(ready, time.max(MIN_BOOKING), timeline.fit(widest));
        (Reverse(tasks), start + time, view.leases(vm).is_empty())
    };
    view.platform().vms().iter().min_by_key(rank)
}
