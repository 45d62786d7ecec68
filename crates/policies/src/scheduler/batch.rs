//! Min-min, max-min and sufferage. They are heuristics for independent tasks, so they take a workflow a level
//! at a time: a level is the tasks whose parents are all in earlier ones.

use std::cmp::Reverse;

use cumulo_model::platform::VmId;
use cumulo_model::workflow::{Dag, TaskId};
use cumulo_model::{Problem, Time};
use cumulo_sim::workflow::{Plan, PlanView, Scheduler};

use super::planning::{Candidate, Frontier, PartialSchedule, Placing, Pools};

/// The largest sum of the squares of the levels' widths, which is what the time to plan goes by.
const MAX_COMPARISONS: u64 = 10_000_000_000;

/// Which task of a level goes next to the VM on which it is done first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Batch {
    /// The one that can be done soonest.
    MinMin,
    /// The one that can be done latest.
    MaxMin,
    /// The one that would lose most by having its second-best VM.
    Sufferage,
}

struct Appraisal {
    task: TaskId,
    candidate: Candidate,
    second_best: Option<VmId>,
    urgency: u64,
}

impl Scheduler for Batch {
    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let pools = Pools::new(view);
        let mut schedule = PartialSchedule::new(view, &pools, Placing::Append);
        for level in affordable_levels(&view.workflow().dag)? {
            let mut left: Vec<Appraisal> =
                level.into_iter().map(|task| self.appraise(task, &mut schedule)).collect();
            while let Some(next) =
                (0..left.len()).max_by_key(|&at| (left[at].urgency, Reverse(left[at].task)))
            {
                cumulo_model::interrupt::poll();
                let task = left.swap_remove(next).task;
                // Bookings since it was appraised may have made another VM as quick, and cheaper.
                let candidate = schedule.best(task);
                schedule.book(task, candidate);
                // A booking changes only its own VM's candidates, and perhaps binds other tasks to its site.
                for other in &mut left {
                    let mut vms = other.second_best.into_iter().chain([other.candidate.vm]);
                    if vms.any(|vm| vm == candidate.vm || !schedule.may_go_to(other.task, vm)) {
                        *other = self.appraise(other.task, &mut schedule);
                    }
                }
            }
        }
        Ok(Some(schedule.into_plan()))
    }
}

impl Batch {
    fn appraise(self, task: TaskId, schedule: &mut PartialSchedule) -> Appraisal {
        let candidate = schedule.best(task);
        let (second_best, urgency) = match self {
            Batch::MinMin => (None, Time::NEVER.nanos_since(candidate.done)),
            Batch::MaxMin => (None, candidate.done.nanos()),
            Batch::Sufferage => {
                let second = schedule.best_among(task, |vm| vm != candidate.vm);
                let done = second.map_or(Time::NEVER, |second| second.done);
                (second.map(|second| second.vm), done.nanos_since(candidate.done))
            }
        };
        Appraisal { task, candidate, second_best, urgency }
    }
}

/// The workflow's levels, unless they are too wide for a planner that compares every ready task at each step.
pub(super) fn affordable_levels(dag: &Dag) -> Result<Vec<Vec<TaskId>>, Problem> {
    let mut frontier = Frontier::new(dag);
    let first: Vec<TaskId> = frontier.entry_tasks().collect();
    let levels: Vec<Vec<TaskId>> = std::iter::successors(Some(first), |level| {
        let mut next = Vec::new();
        for &task in level.iter() {
            frontier.take(task, |child| next.push(child));
        }
        (!next.is_empty()).then_some(next)
    })
    .collect();
    let widths = levels.iter().map(|level| level.len() as u64);
    if widths.clone().map(|width| width * width).sum::<u64>() > MAX_COMPARISONS {
        let cause = format!(
            "this scheduler compares all ready tasks at every step, and with up to {} of them that is over the \
             limit of {MAX_COMPARISONS} comparisons",
            widths.max().unwrap_or_default()
        );
        return Err(Problem::new(cause).help("use `heft`, `cpop`, `peft` or `dynamic`"));
    }
    Ok(levels)
}
