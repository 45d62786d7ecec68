//! A task's life: blocked, ready, assigned, started, finished.

use cumulo_model::platform::VmId;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Time};

use super::scores::Fate;
use super::state::{History, Phase, TaskState};
use super::vm_table::Startable;
use super::{News, Policies, WorkflowContext};
use crate::workflow::{MIN_BOOKING, SiteBindings, Subject, Terms, WorkflowId};
use crate::{HoldId, Leasing, RunError};

impl WorkflowContext<'_> {
    /// Sets the workflow going, once it has been submitted.
    pub(super) fn begin(&mut self) {
        let prepared = self.prepared;
        let now = self.cloud.now();
        self.cloud.set_cause(self.state.submitted);
        let blocked = |task| TaskState {
            blockers: prepared.dag().parents(task).len() as u32
                + u32::from(prepared.release_time(task) > now),
            cause: self.state.submitted,
            ready: Time::NEVER,
            ..TaskState::default()
        };
        self.state.tasks = prepared.eligible.ids().map(blocked).collect();
        if self.cloud.wants_details()
            || self.shared.is_rehearsal()
            || self.shared.plans_can_change()
            || self.shared.recovery.checkpoints.is_some()
        {
            self.state.histories = IdVec::filled(self.state.tasks.len(), History::default());
        }
        self.state.sites = SiteBindings::new(&prepared.colocation_sets);
        self.state.seniority = self.shared.begun;
        self.shared.begun += 1;
        self.state.is_under_way = true;
        self.shared.under_way.insert(self.id);
        self.state.outstanding = prepared.eligible.len();
        for task in prepared.eligible.ids().filter(|&task| prepared.release_time(task) > now) {
            self.cloud.set_timer(
                prepared.release_time(task),
                self.tag(Subject::Release(task)),
                self.cloud.cause(),
            );
        }
        self.start_manager();
        self.begin_data();
        match &mut self.shared.policies {
            Policies::Rehearsed { plan, noise, .. } => {
                self.state.noise = std::mem::take(noise);
                if let Some((order, forecast)) = plan.take() {
                    self.adopt(&order, &forecast, |task| task);
                }
            }
            Policies::Asked(_) | Policies::Outside(_) => {
                let submission = &prepared.submission;
                if submission.noise > 0.0 {
                    // Drawn once, so that rival policies meet the same run times.
                    let mut stream = self.cloud.stream(&format!("workflows/{}/noise", submission.name));
                    self.state.noise = prepared.draw_noise(&mut stream);
                }
                let platform = self.cloud.platform();
                let fastest = self.shared.lower_bound.add(prepared, &self.state.noise, platform);
                self.state.terms = Terms::new(prepared, fastest, platform);
                self.first_plan();
                if !self.state.is_admitted {
                    return self.shared.steering.to_drop.push((self.id, Fate::Rejected));
                }
                self.shared.steering.tell(News::WorkflowBegan(WorkflowId(self.id)));
            }
        }
        for task in self.state.tasks.ids() {
            self.set_ready_if_free(task);
        }
        self.settle(0);
    }

    #[inline]
    pub(super) fn set_ready_if_free(&mut self, task: TaskId) {
        if self.state.tasks[task].phase == Phase::Blocked && self.state.tasks[task].blockers == 0 {
            self.set_ready(task);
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
            state.cause = self.cloud.cause();
            self.state.note(task, |history| history.enabled_by = by);
            self.set_ready(task);
        }
    }

    #[inline]
    pub(super) fn set_ready(&mut self, task: TaskId) {
        if self.awaits_dispatch(task) {
            return;
        }
        let state = &mut self.state.tasks[task];
        state.ready = state.ready.min(self.cloud.now());
        if state.is_beyond_window {
            return;
        }
        state.phase = Phase::Ready;
        if self.state.is_planned {
            self.count_as_waiting(task);
            self.claim_vm(task);
            self.offer(task);
        } else {
            self.shared.newly_ready.push(self.task_ref(task));
        }
    }

    /// Whether a planned task lacks only its slots. Under a timetable it takes them before it has its inputs, since
    /// a fetch that no closing time waits for might never end.
    #[inline]
    fn is_startable(&self, task: TaskId, vm: VmId) -> bool {
        let state = &self.state.tasks[task];
        let has_inputs = || state.missing == 0 || self.cloud.leasing_of(vm) == Leasing::Timetabled;
        state.phase == Phase::Ready && state.has_turn && state.fetching && has_inputs()
    }

    /// Puts a planned task in line for its VM's slots, if they are all that it lacks. Returns whether it has.
    #[inline]
    pub(super) fn offer(&mut self, task: TaskId) -> bool {
        let state = &self.state.tasks[task];
        let Some(vm) = state.vm.filter(|&vm| !state.is_in_line && self.is_startable(task, vm)) else {
            return false;
        };
        self.state.tasks[task].is_in_line = true;
        let request = Startable {
            seniority: self.state.seniority,
            since: self.cloud.now(),
            task: self.task_ref(task),
            claim: self.prepared.claim(task),
        };
        self.shared.vms.line_up(vm, request);
        true
    }

    /// Takes a task's slots. Returns false if the VM has no room.
    #[inline]
    pub(super) fn take_slots(&mut self, task: TaskId, vm: VmId) -> bool {
        let tag = self.tag(Subject::Task(task));
        let state = &mut self.state.tasks[task];
        state.hold = self.cloud.hold(vm, self.prepared.claim(task), tag, state.cause);
        if state.hold.is_some() {
            state.phase = Phase::Holding;
            state.vm = Some(vm);
            state.cause = self.cloud.cause();
            self.state.has_started = true;
            self.state.sites.bind(task, self.cloud.platform().vm(vm).datacenter);
        }
        self.state.tasks[task].hold.is_some()
    }

    /// Gives its slots to a planned task that has been in line `since` then, on a VM that has room.
    #[inline]
    pub(super) fn start_planned(&mut self, task: TaskId, vm: VmId, since: Time) {
        self.state.tasks[task].is_in_line = false;
        if self.shared.is_rehearsal() && self.gives_way(task, vm) {
            return;
        }
        self.stop_counting_as_waiting(task);
        self.unbook(task);
        self.note_start(task, vm);
        self.take_slots(task, vm);
        self.count_start_in_window();
        if let Some(previous) = self.shared.vms.last_finished(vm).filter(|_| since < self.cloud.now()) {
            self.state.note(task, |history| {
                history.enabled_by = (previous.workflow == self.id).then_some(previous.task)
            });
        }
        if self.state.tasks[task].missing == 0 {
            self.start(task, vm);
        } else {
            self.expect_end(task, vm);
        }
        if !self.state.tasks[task].has_moved {
            self.pass_turn(task);
        }
    }

    /// In a rehearsal, has a task wait for what other work, a timetable or a fetch that is under way makes it wait for.
    fn gives_way(&mut self, task: TaskId, vm: VmId) -> bool {
        let Policies::Rehearsed { timelines, arrivals, .. } = &mut self.shared.policies else { return false };
        let now = self.cloud.now();
        let mut start = arrivals.get(&task).map_or(now, |&arrival| arrival.max(now));
        if !self.prepared.fetched.is_empty() {
            for &input in self.prepared.dag().inputs(task) {
                let due = [None, Some(task)]
                    .into_iter()
                    .find_map(|reader| self.prepared.fetched.get(&(input, reader, vm)));
                start = start.max(due.copied().unwrap_or(now));
            }
        }
        if let Some(timeline) = timelines.get_mut(&vm) {
            let platform = self.cloud.platform();
            let length = self.prepared.duration(task, platform.group_of(vm), 1.0, platform).max(MIN_BOOKING);
            let claim = timeline.fit(self.prepared.claim(task));
            start = timeline.earliest(start, length, claim);
            if start == now {
                timeline.book(start, length, claim);
            }
        }
        if start > now {
            self.cloud.set_timer(start, self.tag(Subject::Turn(task)), self.cloud.cause());
        }
        start > now
    }

    /// Lets the next task of a plan's order go, now that this one has started or moved.
    #[inline]
    pub(super) fn pass_turn(&mut self, task: TaskId) {
        let mut following = self.state.tasks[task].next_on_vm.take();
        while let Some(next) = following {
            if self.state.tasks[next].has_moved {
                following = self.state.tasks[next].next_on_vm.take();
                continue;
            }
            self.state.tasks[next].has_turn = true;
            if self.offer(next) {
                self.state.note(next, |history| history.enabled_by = Some(task));
            }
            break;
        }
    }

    /// Starts a task that has its slots and its inputs.
    #[inline]
    pub(super) fn start(&mut self, task: TaskId, vm: VmId) {
        let work = self.next_stretch(task, vm);
        if self.looks_ahead() {
            self.look_ahead_from(task);
        }
        self.state.note(task, |history| history.start = self.cloud.now());
        let state = &mut self.state.tasks[task];
        state.phase = Phase::Running;
        state.fetching = false;
        if let Some(hold) = state.hold {
            self.cloud.run(hold, work, self.cloud.cause());
        }
        self.expect_end(task, vm);
        self.state.copies.forget_private(task, self.prepared.dag().inputs(task));
    }

    #[inline]
    pub(super) fn finish_task(&mut self, task: TaskId, hold: HoldId) {
        let Some(vm) = self.state.tasks[task].vm else { return };
        if self.pass_checkpoint(task, vm, hold) {
            return;
        }
        self.cloud.release(hold);
        self.state.note(task, |history| {
            history.finish = self.cloud.now();
            history.last_vm = Some(vm);
        });
        let state = &mut self.state.tasks[task];
        state.phase = Phase::Done;
        state.hold = None;
        let is_repeat = std::mem::replace(&mut state.has_finished, true);
        *self.shared.vms.last_finished(vm) = Some(self.task_ref(task));
        self.state.last = Some(task);
        self.shared.steering.idle_wakes = 0;
        self.shared.steering.tell(News::TaskEnded(self.task_ref(task), vm));
        self.inputs_used(task);
        self.outputs_written(task, vm);
        if is_repeat {
            for waiter in self.state.redo_waiters.remove(&task).unwrap_or_default() {
                self.unblock(waiter, Some(task));
            }
        } else {
            self.shared.tally.completed += 1;
            for &child in self.prepared.dag().children(task).iter() {
                self.unblock(child, Some(task));
            }
        }
        self.settle(1);
    }

    pub(super) fn break_rules(&mut self, what: String) {
        self.cloud.abort(RunError::Policy(format!("scheduling `{}`, {what}", self.prepared.submission.name)));
    }
}
