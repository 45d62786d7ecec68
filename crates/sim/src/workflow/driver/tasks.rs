//! A task's life: blocked, ready, assigned, started, finished.

use cumulo_model::platform::VmId;
use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{Distribution, Id, Time};

use super::state::{Phase, TaskState};
use super::{Active, Policies, preload};
use crate::workflow::plan::Order;
use crate::workflow::{SiteBindings, Subject};
use crate::{HoldId, RunError};

impl Active<'_> {
    /// Sets the workflow going, once it has been submitted.
    pub(super) fn begin(&mut self) {
        let (job, now) = (self.job, self.cloud.now());
        self.cloud.because(self.state.submitted);
        let blocked = |task| TaskState {
            blockers: job.dag().parents(task).len() as u32 + u32::from(job.release_time(task) > now),
            cause: self.state.submitted,
            ready: Time::NEVER,
            ..TaskState::default()
        };
        self.state.tasks = job.eligible.ids().map(blocked).collect();
        self.state.preloaded = vec![false; job.eligible.len().div_ceil(preload::BLOCK)];
        self.state.sites = SiteBindings::new(&job.circles);
        self.state.is_under_way = true;
        self.shared.under_way.insert(self.id);
        self.state.outstanding = job.eligible.len();
        for task in job.eligible.ids().filter(|&task| job.release_time(task) > now) {
            self.cloud.set_timer(job.release_time(task), self.tag(Subject::Release(task)));
        }
        self.begin_data();
        match &mut self.shared.policies {
            Policies::Rehearsed(order) => {
                order.take().into_iter().for_each(|order| self.adopt(&order, |task| task))
            }
            Policies::Asked { .. } => {
                self.draw_noise();
                self.shared.lower_bound.add(job, |task| self.state.noise_of(task), self.cloud.platform());
                self.first_plan();
            }
        }
        self.set_ready_all();
        self.settle(0);
    }

    /// One factor for each task, whatever its VM or attempt, so that rival policies meet the same run times.
    fn draw_noise(&mut self) {
        let submission = &self.job.submission;
        if submission.noise > 0.0 {
            let factor = Distribution::LogNormal { mean: 1.0, cv: submission.noise };
            let mut stream = self.cloud.stream(&format!("workflows/{}/noise", submission.name));
            self.state.noise = self.job.eligible.ids().map(|_| factor.sample(&mut stream)).collect();
        }
    }

    /// Carries out a plan whose tasks are known here as `real(task)`.
    pub(super) fn adopt(&mut self, order: &Order, real: impl Fn(TaskId) -> TaskId) {
        self.state.is_planned = true;
        self.shared.tally.plans_overlap |= self.shared.under_way.len() > 1;
        let planned = || order.entries().filter_map(|(task, place)| Some((real(task), (*place)?)));
        planned().for_each(|(task, _)| self.state.tasks[task].has_turn = true);
        for (task, (_, next)) in planned() {
            self.state.tasks[task].next_on_vm = next.map(&real);
            next.into_iter().for_each(|next| self.state.tasks[real(next)].has_turn = false);
        }
        for (task, (vm, _)) in planned() {
            self.state.tasks[task].vm = Some(vm);
            if self.shared.fragile {
                self.shared.vms[vm].pins += 1;
                self.cloud.request_vm(vm);
            }
            if self.cloud.vm(vm).is_up() {
                self.fetch_inputs(task, vm);
            } else {
                let waiter = self.task_ref(task);
                self.shared.vms[vm].awaiting_boot.push(waiter);
            }
        }
    }

    pub(super) fn set_ready_all(&mut self) {
        for task in self.state.tasks.ids() {
            if self.state.tasks[task].phase == Phase::Blocked && self.state.tasks[task].blockers == 0 {
                self.set_ready(task);
            }
        }
    }

    /// A parent has finished, or the task has been released.
    #[inline(always)]
    pub(super) fn unblock(&mut self, task: TaskId, by: Option<TaskId>) {
        let state = &mut self.state.tasks[task];
        if state.phase != Phase::Blocked {
            return;
        }
        state.blockers = state.blockers.saturating_sub(1);
        if state.blockers == 0 {
            (state.cause, state.enabled_by) = (self.cloud.cause(), by);
            self.set_ready(task);
        }
    }

    #[inline]
    fn set_ready(&mut self, task: TaskId) {
        let state = &mut self.state.tasks[task];
        (state.phase, state.ready) = (Phase::Ready, state.ready.min(self.cloud.now()));
        if self.state.is_planned {
            self.count_waiting(task, 1);
            self.offer(task);
        } else {
            self.shared.newly_ready.push(self.task_ref(task));
        }
    }

    /// Counts a ready task of a planned workflow as demand, or takes it off the count.
    #[inline]
    pub(super) fn count_waiting(&mut self, task: TaskId, change: i64) {
        let (eligible, claim, state) = (&self.job.eligible[task], self.job.claim(task), &mut *self.state);
        if state.tasks[task].vm.is_some() {
            return self.shared.ready.count_outside(eligible, claim, true, change);
        }
        // The VMs on offer were no use to it, so it waits for one of the others.
        let circle = self.job.circles.get(task.index()).copied().flatten();
        let lacking = state.lacking.entry((eligible.id, circle)).or_insert_with(|| {
            let (platform, site) = (self.cloud.platform(), state.sites.site(task));
            let would_help = |vm| {
                state.unknown_to_plan.contains(&vm)
                    && site.is_none_or(|site| platform.vm(vm).datacenter == site)
            };
            self.shared.sets.part_of(eligible, would_help, platform)
        });
        self.shared.ready.count_outside(lacking, claim, false, change);
    }

    /// Puts a planned task in line for its VM's slots, if they are all that it lacks.
    #[inline]
    pub(super) fn offer(&mut self, task: TaskId) {
        let state = &self.state.tasks[task];
        let Some(vm) = state.vm.filter(|_| state.is_startable()) else { return };
        let request = (self.cloud.now(), self.task_ref(task));
        let line = &mut self.shared.vms[vm].startable;
        line.insert(line.partition_point(|&earlier| earlier < request), request);
        self.shared.look_at(vm);
    }

    /// Takes a task's slots. Returns false if the VM has no room.
    #[inline]
    pub(super) fn take_slots(&mut self, task: TaskId, vm: VmId) -> bool {
        let (tag, state) = (self.tag(Subject::Task(task)), &mut self.state.tasks[task]);
        state.hold = self.cloud.hold(vm, self.job.claim(task), tag, state.cause);
        if state.hold.is_some() {
            (state.phase, state.vm, state.cause) = (Phase::Holding, Some(vm), self.cloud.cause());
            self.state.sites.bind(task, self.cloud.platform().vm(vm).datacenter);
        }
        self.state.tasks[task].hold.is_some()
    }

    /// Starts a planned task that has been in line `since` then, if its VM has room.
    #[inline]
    pub(super) fn start_planned(&mut self, task: TaskId, vm: VmId, since: Time) -> bool {
        if !self.take_slots(task, vm) {
            return false;
        }
        self.count_waiting(task, -1);
        let on_vm = &mut self.shared.vms[vm];
        on_vm.pins -= u32::from(self.shared.fragile);
        if let Some(previous) = on_vm.last_finished.filter(|_| since < self.cloud.now()) {
            self.state.tasks[task].enabled_by = (previous.workflow == self.id).then_some(previous.task);
        }
        self.start(task, vm);
        if let Some(next) = self.state.tasks[task].next_on_vm.take() {
            let state = &mut self.state.tasks[next];
            state.has_turn = true;
            if state.is_startable() {
                state.enabled_by = Some(task);
                self.offer(next);
            }
        }
        true
    }

    /// Starts a task that has its slots and its inputs.
    #[inline]
    pub(super) fn start(&mut self, task: TaskId, vm: VmId) {
        let work = self.next_stretch(task, vm);
        let state = &mut self.state.tasks[task];
        (state.phase, state.start, state.fetching) = (Phase::Running, self.cloud.now(), false);
        state.hold.into_iter().for_each(|hold| self.cloud.run(hold, work));
        self.inputs_taken(task);
    }

    #[inline]
    pub(super) fn finish_task(&mut self, task: TaskId, hold: HoldId) {
        let Some(vm) = self.state.tasks[task].vm else { return };
        if self.pass_checkpoint(task, vm, hold) {
            return;
        }
        self.cloud.release(hold);
        let state = &mut self.state.tasks[task];
        (state.phase, state.finish, state.hold, state.last_vm) =
            (Phase::Done, self.cloud.now(), None, Some(vm));
        let is_repeat = std::mem::replace(&mut state.has_finished, true);
        self.shared.vms[vm].last_finished = Some(self.task_ref(task));
        self.state.last = Some(task);
        self.job.dag().children(task).first().into_iter().for_each(|&child| self.preload(child));
        self.inputs_used(task);
        self.outputs_written(task, vm);
        if is_repeat {
            for waiter in self.state.redo_waiters.remove(&task).unwrap_or_default() {
                self.unblock(waiter, Some(task));
            }
        } else {
            self.shared.tally.completed += 1;
            self.job.dag().children(task).iter().for_each(|&child| self.unblock(child, Some(task)));
        }
        self.settle(1);
    }

    /// Takes things off the count of what is outstanding, and closes the workflow if nothing is left.
    #[inline]
    pub(super) fn settle(&mut self, count: usize) {
        self.state.outstanding -= count;
        if self.state.outstanding == 0 && self.state.is_under_way && !self.state.needs_recovery {
            self.state.is_under_way = false;
            self.shared.under_way.remove(&self.id);
            self.shared.unfinished_workflows -= 1;
            self.answer_client();
            let (tally, taken) =
                (&mut self.shared.tally, Duration::between(self.job.submission.start, self.cloud.now()));
            tally.turnaround += taken.seconds();
            tally.longest_turnaround = tally.longest_turnaround.max(taken);
            self.drop_unwanted_fetches();
            (self.state.copies, self.state.relays) = Default::default();
        }
    }

    pub(super) fn break_rules(&mut self, what: String) {
        self.cloud.abort(RunError::Policy(format!("scheduling `{}`, {what}", self.job.submission.name)));
    }
}
