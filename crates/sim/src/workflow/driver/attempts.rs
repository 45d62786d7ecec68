//! Attempts that are cut short: retries, and the checkpoints that spare some of the work.

use cumulo_model::Time;
use cumulo_model::faults::Checkpoints;
use cumulo_model::platform::VmId;
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::workflow::TaskId;

use super::state::Phase;
use super::{Policies, WorkflowContext};
use crate::{HoldId, Work};

/// What a task's checkpoints hold.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Saved {
    /// The computing that is left, and all of it, on the VM that made the last save.
    left: Duration,
    whole: Duration,
    /// When that was, and how long the task had run for what is saved.
    at: Time,
    spent: Duration,
}

impl WorkflowContext<'_> {
    /// A task's work on a VM, and how much of its computing no checkpoint holds.
    #[inline]
    fn work_on(&self, task: TaskId, vm: VmId) -> (Work, Duration) {
        let platform = self.cloud.platform();
        let work = self.prepared.work(task, platform.group_of(vm), self.state.noise_of(task), platform);
        let left = |saved: &Saved| saved.left * (work.compute.0 as f64 / saved.whole.0 as f64);
        (work, self.state.saved.get(&task).map_or(work.compute, left))
    }

    /// Tells the cloud when a task that holds its slots should end, since its real work would give the noise away.
    #[inline]
    pub(super) fn expect_end(&mut self, task: TaskId, vm: VmId) {
        let state = &self.state.tasks[task];
        let is_watched = self.shared.plans_can_change()
            || self.shared.steering.is_heard
            || matches!(self.shared.policies, Policies::Outside(_));
        let Some(hold) = state.hold.filter(|_| is_watched) else { return };
        let platform = self.cloud.platform();
        let whole = self.prepared.duration(task, platform.group_of(vm), 1.0, platform);
        let left = self
            .state
            .saved
            .get(&task)
            .map_or(whole, |saved| whole * (saved.left.0 as f64 / saved.whole.0 as f64));
        let start = if state.phase == Phase::Running { self.cloud.now() } else { self.inputs_due(task, vm) };
        self.cloud.expect_end(hold, start + left);
    }

    /// A task's work up to its next save, or else to its end.
    #[inline]
    pub(super) fn next_stretch(&self, task: TaskId, vm: VmId) -> Work {
        let (work, left) = self.work_on(task, vm);
        match self.shared.recovery.checkpoints {
            Some(Checkpoints { every, cost }) if left > every => {
                Work { compute: every + cost, write: Bytes::ZERO, ..work }
            }
            _ => Work { compute: left, ..work },
        }
    }

    /// If the work that has just ended was a stretch up to a save, notes that and goes on. Returns whether it was.
    #[inline]
    pub(super) fn pass_checkpoint(&mut self, task: TaskId, vm: VmId, hold: HoldId) -> bool {
        let Some(Checkpoints { every, .. }) = self.shared.recovery.checkpoints else { return false };
        let (work, left) = self.work_on(task, vm);
        if left > every {
            let at = self.cloud.now();
            let spent = self.saved_time(task) + self.unsaved_time(task, self.cloud.now());
            self.state.saved.insert(task, Saved { left: left - every, whole: work.compute, at, spent });
            self.cloud.keep_progress(hold);
            self.cloud.run(
                hold,
                Work { read: Bytes::ZERO, ..self.next_stretch(task, vm) },
                self.cloud.cause(),
            );
        }
        left > every
    }

    fn saved_time(&self, task: TaskId) -> Duration {
        self.state.saved.get(&task).map_or(Duration::ZERO, |saved| saved.spent)
    }

    /// How long a task's last attempt had run by `end` since its start or its last save.
    fn unsaved_time(&self, task: TaskId, end: Time) -> Duration {
        let saved_at = self.state.saved.get(&task).map_or(Time::ZERO, |saved| saved.at);
        Duration::between(self.state.histories[task].start.max(saved_at), end)
    }

    /// A crash has taken a task's slots.
    pub(super) fn lose_task(&mut self, task: TaskId) {
        if self.state.tasks[task].phase == Phase::Running {
            self.shared.tally.wasted += self.unsaved_time(task, self.cloud.now()).seconds();
        }
        let state = &mut self.state.tasks[task];
        state.vm = None;
        state.hold = None;
        state.fetching = false;
        state.cause = self.cloud.cause();
        self.retry(task);
        self.call_for_recovery();
    }

    /// A finished task must run again from nothing, since an output of it is lost.
    pub(super) fn redo(&mut self, task: TaskId) {
        let spent = self.saved_time(task) + self.unsaved_time(task, self.state.histories[task].finish);
        self.shared.tally.wasted += spent.seconds();
        self.state.saved.remove(&task);
        let state = &mut self.state.tasks[task];
        state.vm = None;
        state.cause = self.cloud.record_lost_work(state.cause);
        self.retry(task);
    }

    /// Sends a task back to wait, or fails it if it has no retry left.
    pub(super) fn retry(&mut self, task: TaskId) {
        self.touch(task);
        let state = &mut self.state.tasks[task];
        let retries = &mut self.state.histories[task].retries;
        if self.shared.recovery.retries.allow(*retries + 1) {
            state.phase = Phase::Blocked;
            *retries += 1;
            self.shared.tally.retries += 1;
        } else {
            state.phase = Phase::Failed;
        }
    }
}
