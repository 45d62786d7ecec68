//! When each task of one workflow is due: its earliest finish, stretched so that the last ends at the deadline.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use cumulo_model::platform::{Contention, GroupId};
use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Time};
use cumulo_sim::workflow::PlanView;

#[derive(Clone, Copy, Default)]
struct Step {
    /// Its fetches and its run time, and the longest chain or delivery after it.
    length: Duration,
    tail: Duration,
    has_started: bool,
    has_ended: bool,
}

impl Step {
    fn chain(self) -> Duration {
        self.length + self.tail
    }
}

#[derive(Clone)]
pub(super) struct Stretch {
    due: Time,
    steps: IdVec<TaskId, Step>,
    /// The tasks that may not have started, the longest chain last.
    unstarted: Vec<TaskId>,
    /// When the chain after each task that may be running would end.
    running: BinaryHeap<(Time, TaskId)>,
}

fn steps_on(group: GroupId, view: &PlanView) -> IdVec<TaskId, Step> {
    let workflow = view.workflow();
    let bandwidth = view.platform().groups()[group].bandwidth;
    let is_shared = view.platform().contention() != Contention::None;
    let example = view.platform().members(group).iter().next();
    let mut steps = IdVec::<TaskId, Step>::filled(workflow.tasks.len(), Step::default());
    for &task in workflow.dag.topological_order().iter().rev() {
        let sizes = workflow.dag.inputs(task).iter().map(|&input| workflow.datasets[input].size);
        let fetched = if is_shared { sizes.sum() } else { sizes.max().unwrap_or_default() };
        steps[task].length = fetched / bandwidth + view.runtime(task, group);
        let chains = workflow.dag.children(task).iter().map(|&child| steps[child].chain());
        steps[task].tail =
            chains.fold(example.map_or(Duration::ZERO, |vm| view.delivery_time(task, vm)), Duration::max);
    }
    steps
}

impl Stretch {
    /// Times are those on the slowest group that can be in time, or else on the fastest.
    pub fn new(view: &PlanView, due: Time) -> Stretch {
        let platform = view.platform();
        let mut groups: Vec<GroupId> = view.common_groups().collect();
        if groups.is_empty() {
            let usable = view.workflow().tasks.ids().flat_map(|task| view.eligible_groups(task));
            groups.extend(usable.copied().collect::<BTreeSet<_>>());
        }
        groups.sort_by_key(|&group| platform.groups()[group].speed.to_bits());
        let mut best = None::<(Duration, IdVec<TaskId, Step>)>;
        for group in groups {
            let steps = steps_on(group, view);
            let longest = steps.iter().map(|step| step.chain()).max().unwrap_or_default();
            if best.as_ref().is_none_or(|known| longest < known.0) {
                best = Some((longest, steps));
            }
            if view.now() + longest <= due {
                break;
            }
        }
        let steps = best.unwrap_or_default().1;
        let mut unstarted: Vec<TaskId> = steps.ids().collect();
        unstarted.sort_unstable_by_key(|&task| (steps[task].chain(), Reverse(task)));
        Stretch { due, steps, unstarted, running: BinaryHeap::new() }
    }

    /// For a task that is ready now.
    pub fn due_time(&mut self, task: TaskId, now: Time) -> Time {
        if self.due == Time::NEVER {
            return Time::NEVER;
        }
        while self.unstarted.pop_if(|task| self.steps[*task].has_started).is_some() {}
        while self.running.peek().is_some_and(|&(_, task)| self.steps[task].has_ended) {
            self.running.pop();
        }
        let step = self.steps[task];
        let unstarted = self.unstarted.last().map(|&task| self.steps[task].chain());
        let running = self.running.peek().map(|&(end, _)| Duration::between(now, end));
        let longest = unstarted.into_iter().chain(running).fold(step.chain(), Duration::max);
        let share = if longest == Duration::ZERO { 1.0 } else { step.length.0 as f64 / longest.0 as f64 };
        self.due.min(now + Duration::between(now, self.due) * share)
    }

    pub fn start(&mut self, task: TaskId, finish: Time) {
        self.steps[task].has_started = true;
        self.running.push((finish + self.steps[task].tail, task));
    }

    pub fn end(&mut self, task: TaskId) {
        self.steps[task].has_ended = true;
    }
}
