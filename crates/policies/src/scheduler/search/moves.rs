//! Local search along the simulated critical path.
//!
//! A plan is one list of all tasks, parents first, and each VM's order is the list's. So no move can deadlock.

use cumulo_model::platform::VmId;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Stream};
use cumulo_sim::workflow::{Plan, PlanView};

use super::{Search, Trial, regroup};

/// Spends the evaluations that are left on changes to the best plan. If it `has_leases`, the bill moves in steps, so
/// the search also moves whole runs of tasks, and walks on across plans that tie in all but the score's last part.
pub(super) fn improve(search: &mut Search, has_leases: bool) {
    let mut start = Neighbourhood::of(search.view, &search.best);
    // A draw may give no move, and some plans have none at all.
    for _ in 0..4 * search.evaluations_left {
        if search.evaluations_left == 0 {
            break;
        }
        let random = &mut search.random;
        let drawn = if has_leases && random.below(3) > 0 {
            regroup::draw(search.view, &start.plan, random)
        } else {
            start.draw(random)
        };
        let Some(trial) = drawn.and_then(|plan| search.judge(plan)) else { continue };
        let is_better = trial.score < search.best.score;
        if is_better || (has_leases && trial.score[..2] == search.best.score[..2]) {
            start = Neighbourhood::of(search.view, &trial);
        }
        if is_better {
            search.best = trial;
        }
    }
}

struct Neighbourhood<'a> {
    view: &'a PlanView<'a>,
    /// In the order in which the tasks really started.
    plan: Plan,
    places: IdVec<TaskId, usize>,
    critical_path: Vec<TaskId>,
}

impl<'a> Neighbourhood<'a> {
    fn of(view: &'a PlanView<'a>, trial: &Trial) -> Neighbourhood<'a> {
        let mut plan = trial.plan.clone();
        let tasks = &trial.rehearsal.tasks;
        plan.assignments.sort_by_key(|assignment| tasks[assignment.task].start);
        let mut places = IdVec::filled(tasks.len(), 0);
        for (place, assignment) in plan.assignments.iter().enumerate() {
            places[assignment.task] = place;
        }
        let path = std::iter::successors(trial.rehearsal.last, |&task| tasks[task].enabled_by);
        Neighbourhood { view, plan, places, critical_path: path.take(tasks.len()).collect() }
    }

    /// A plan that differs in one or two tasks, or `None` if the move drawn changes nothing or is not allowed.
    fn draw(&self, random: &mut Stream) -> Option<Plan> {
        // Tasks off the path matter too: their transfers compete with the path's.
        let task = match random.below(5) {
            0 => pick(&self.plan.assignments, random)?.task,
            _ => pick(&self.critical_path, random)?,
        };
        match random.below(8) {
            0 | 1 => self.moved(task, pick(self.view.eligible(task), random)?, self.places[task]),
            2 => self.moved(task, self.vm_of(self.relative(task, random)?), self.places[task]),
            3 => self.moved(task, pick(&self.plan.assignments, random)?.vm, self.free_place(task, random)),
            4 => self.moved(task, self.vm_of(task), self.free_place(task, random)),
            5 => {
                let relative = self.relative(task, random)?;
                self.moved(relative, self.vm_of(task), self.places[relative])
            }
            _ => self.swapped(task, self.plan.assignments[self.free_place(task, random)].task),
        }
    }

    fn vm_of(&self, task: TaskId) -> VmId {
        self.plan.assignments[self.places[task]].vm
    }

    fn may_run(&self, task: TaskId, vm: VmId) -> bool {
        self.view.eligible(task).binary_search(&vm).is_ok()
    }

    /// A parent or a child.
    fn relative(&self, task: TaskId, random: &mut Stream) -> Option<TaskId> {
        let dag = &self.view.workflow().dag;
        pick(if random.below(2) == 0 { dag.parents(task) } else { dag.children(task) }, random)
    }

    /// The places after a task's parents and before its children.
    fn free_places(&self, task: TaskId) -> std::ops::Range<usize> {
        let dag = &self.view.workflow().dag;
        let first = dag.parents(task).iter().map(|&parent| self.places[parent] + 1).max();
        let end = dag.children(task).iter().map(|&child| self.places[child]).min();
        first.unwrap_or(0)..end.unwrap_or(self.places.len())
    }

    fn free_place(&self, task: TaskId, random: &mut Stream) -> usize {
        let places = self.free_places(task);
        places.start + random.below(places.len())
    }

    fn moved(&self, task: TaskId, vm: VmId, place: usize) -> Option<Plan> {
        let from = self.places[task];
        let passed = &self.plan.assignments[from.min(place)..=from.max(place)];
        let changes_nothing =
            vm == self.vm_of(task) && passed.iter().filter(|other| other.vm == vm).count() == 1;
        if changes_nothing || !self.may_run(task, vm) {
            return None;
        }
        let mut plan = self.plan.clone();
        let mut assignment = plan.assignments.remove(from);
        assignment.vm = vm;
        plan.assignments.insert(place, assignment);
        Some(plan)
    }

    /// Two tasks trade VMs, and places too if their parents and children allow. `other` is in a free place of `task`.
    fn swapped(&self, task: TaskId, other: TaskId) -> Option<Plan> {
        let vm = self.vm_of(task);
        let other_vm = self.vm_of(other);
        if vm == other_vm || !self.may_run(task, other_vm) || !self.may_run(other, vm) {
            return None;
        }
        let place = self.places[task];
        let other_place = self.places[other];
        let mut plan = self.plan.clone();
        plan.assignments[place].vm = other_vm;
        plan.assignments[other_place].vm = vm;
        if self.free_places(other).contains(&place) {
            plan.assignments.swap(place, other_place);
        }
        Some(plan)
    }
}

pub(super) fn pick<T: Copy>(items: &[T], random: &mut Stream) -> Option<T> {
    items.get(random.below(items.len())).copied()
}
