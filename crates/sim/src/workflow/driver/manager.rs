//! A workflow's manager, which hands its tasks over one at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Time};

use super::WorkflowContext;
use super::state::Phase;
use crate::record::Cause;
use crate::workflow::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Unseen,
    Queued,
    Dispatched,
}

#[derive(Clone, Debug)]
pub(super) struct Manager {
    stages: IdVec<TaskId, Stage>,
    /// By when they joined, then in file order. The first is in service, and leaves only when that ends, so that a
    /// task which joins later in the same instant can still go before it.
    queue: BinaryHeap<Reverse<(Time, TaskId)>>,
    /// What began the service that is under way.
    busy_since: Cause,
}

impl WorkflowContext<'_> {
    /// Gives the workflow a manager if it has a `dispatch` rate. Planners' estimates leave that out.
    pub(super) fn start_manager(&mut self) {
        if self.prepared.submission.dispatch_time > Duration::ZERO && !self.shared.is_rehearsal() {
            let stages = IdVec::filled(self.state.tasks.len(), Stage::Unseen);
            let manager = Manager { stages, queue: BinaryHeap::new(), busy_since: Cause::START };
            self.state.manager = Some(Box::new(manager));
        }
    }

    /// Whether a task that nothing else blocks has yet to be handed over. If so, it is now in the queue.
    #[inline]
    pub(super) fn awaits_dispatch(&mut self, task: TaskId) -> bool {
        let Some(manager) = &mut self.state.manager else { return false };
        if manager.stages[task] != Stage::Unseen {
            return manager.stages[task] == Stage::Queued;
        }
        manager.stages[task] = Stage::Queued;
        manager.queue.push(Reverse((self.cloud.now(), task)));
        if manager.queue.len() == 1 {
            self.serve_next(self.state.tasks[task].cause);
        }
        true
    }

    fn serve_next(&mut self, cause: Cause) {
        let Some(manager) = self.state.manager.as_mut().filter(|manager| !manager.queue.is_empty()) else {
            return;
        };
        manager.busy_since = cause;
        let around = self.cloud.cause();
        let end = self.cloud.now() + self.prepared.submission.dispatch_time;
        self.cloud.set_timer(end, self.tag(Subject::Manager), cause);
        self.cloud.set_cause(around);
    }

    /// The manager's service has ended.
    pub(super) fn hand_over(&mut self) {
        let tag_of = |task| Subject::Task(task).tag(self.id);
        let Some(manager) = &mut self.state.manager else { return };
        let Some(Reverse((_, task))) = manager.queue.pop() else { return };
        manager.stages[task] = Stage::Dispatched;
        let handed_over = self.cloud.record_dispatch(tag_of(task), manager.busy_since);
        self.serve_next(handed_over);
        // A fault may have taken one of its inputs meanwhile.
        let state = &mut self.state.tasks[task];
        if state.phase == Phase::Blocked && state.blockers == 0 {
            state.cause = handed_over;
            self.set_ready(task);
        }
    }
}
