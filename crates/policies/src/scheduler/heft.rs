//! Heterogeneous Earliest Finish Time, after Topcuoglu, Hariri and Wu (2002).

use cumulo_model::Problem;
use cumulo_model::platform::VmId;
use cumulo_model::workflow::TaskId;
use cumulo_sim::workflow::{Plan, PlanView, Scheduler};

use super::planning::{MeanCosts, PartialSchedule, Placing, Pools, by_priority};

#[derive(Clone)]
pub(super) struct Heft;

impl Scheduler for Heft {
    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let pools = Pools::new(view);
        Ok(Some(plan_on(PartialSchedule::new(view, &pools, Placing::Insert), &order(view, &pools), |_| true)))
    }
}

/// The tasks by falling upward rank.
pub(super) fn order(view: &PlanView, pools: &Pools) -> Vec<TaskId> {
    by_priority(&view.workflow().dag, &MeanCosts::new(view, pools).upward())
}

/// Gives each task in turn the `allowed` VM on which it is done first, or any VM if none of those may run it.
pub(super) fn plan_on(
    mut schedule: PartialSchedule,
    order: &[TaskId],
    allowed: impl Fn(VmId) -> bool,
) -> Plan {
    for (position, &task) in order.iter().enumerate() {
        schedule.look_ahead(&order[position..]);
        let candidate = schedule.best_among(task, &allowed).unwrap_or_else(|| schedule.best(task));
        schedule.book(task, candidate);
    }
    schedule.into_plan()
}
