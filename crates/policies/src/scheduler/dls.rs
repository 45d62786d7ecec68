//! Dynamic Level Scheduling, after Sih and Lee (1993).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Problem};
use cumulo_sim::workflow::{Plan, PlanView, Scheduler};

use super::batch::affordable_levels;
use super::planning::{Candidate, Frontier, PartialSchedule, Placing, Pools};

#[derive(Clone)]
pub(super) struct Dls;

impl Scheduler for Dls {
    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let dag = &view.workflow().dag;
        let pools = Pools::new(view);
        affordable_levels(dag)?;
        let medians: IdVec<TaskId, _> =
            view.workflow().tasks.ids().map(|task| median_runtime(view, &pools, task)).collect();
        let mut static_levels = medians.clone();
        for &task in dag.topological_order().iter().rev() {
            let below = dag.children(task).iter().map(|&child| static_levels[child]).max();
            static_levels[task] += below.unwrap_or_default();
        }
        // The static level, less the start, plus how much faster than the median this VM is.
        let dynamic_level = |task: TaskId, candidate: Candidate| {
            (
                i128::from((static_levels[task] + medians[task]).0) - i128::from(candidate.done.nanos()),
                Reverse(task),
            )
        };
        let unappraised = |task| (i128::MAX, Reverse(task));

        let mut schedule = PartialSchedule::new(view, &pools, Placing::Append);
        let mut frontier = Frontier::new(dag);
        let mut ready: BinaryHeap<_> = frontier.entry_tasks().map(unappraised).collect();
        // Bookings only lower dynamic levels, so a task whose fresh level beats all the stale ones is the highest.
        while let Some((_, Reverse(task))) = ready.pop() {
            cumulo_model::interrupt::poll();
            let candidate = schedule.best(task);
            let level = dynamic_level(task, candidate);
            if ready.peek().is_some_and(|&next| next > level) {
                ready.push(level);
            } else {
                schedule.book(task, candidate);
                frontier.take(task, |child| ready.push(unappraised(child)));
            }
        }
        Ok(Some(schedule.into_plan()))
    }
}

/// Over the VMs that may run the task.
fn median_runtime(view: &PlanView, pools: &Pools, task: TaskId) -> Duration {
    let mut runtimes: Vec<_> = pools.kinds(view, task).map(|(kind, time)| (time, kind.vms)).collect();
    runtimes.sort_unstable();
    let nth = |n| {
        runtimes.iter().flat_map(|&(time, vms)| std::iter::repeat_n(time, vms)).nth(n).unwrap_or_default()
    };
    let vms = view.eligible(task).len();
    Duration(nth((vms - 1) / 2).0.midpoint(nth(vms / 2).0))
}
