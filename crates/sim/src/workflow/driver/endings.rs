//! The end of a workflow: completed, or given up by its scheduler.

use cumulo_model::platform::Node;
use cumulo_model::units::Duration;

use super::homes::Status;
use super::scores::Fate;
use super::state::Phase;
use super::{News, WorkflowContext, WorkflowDriver};
use crate::Cloud;
use crate::workflow::WorkflowId;

impl WorkflowDriver {
    /// Gives up the workflows that the scheduler has rejected or aborted. Returns whether there were any.
    pub(super) fn drop_workflows(&mut self, cloud: &mut Cloud) -> bool {
        let mut dropped = std::mem::take(&mut self.shared.steering.to_drop);
        dropped.retain(|(id, _)| self.shared.under_way.contains(id));
        if dropped.is_empty() {
            return false;
        }
        dropped.sort_by_key(|&(id, _)| id);
        dropped.dedup_by_key(|&mut (id, _)| id);
        let is_hit = |workflow: u32| dropped.binary_search_by_key(&workflow, |&(id, _)| id).is_ok();
        self.shared.ready.withdraw(is_hit);
        self.shared.vms.withdraw(is_hit);
        self.shared.newly_ready.retain(|task| !is_hit(task.workflow));
        self.shared.to_recover.retain(|&id| !is_hit(id));
        self.shared.to_place.retain(|(task, _)| !is_hit(task.workflow));
        cloud.cancel_transfers(|tag| is_hit(tag.id));
        for &(id, fate) in &dropped {
            self.context(id, cloud).give_up(fate);
        }
        true
    }
}

impl WorkflowContext<'_> {
    /// Takes things off the count of what is outstanding, and closes the workflow if nothing is left.
    #[inline]
    pub(super) fn settle(&mut self, count: usize) {
        self.state.outstanding -= count;
        if self.state.outstanding == 0 && self.state.is_under_way && !self.state.needs_recovery {
            self.close(Fate::Completed);
        }
    }

    /// Its tasks have left every queue, and its transfers have been stopped.
    fn give_up(&mut self, fate: Fate) {
        let fate = if self.state.has_started { Fate::Aborted } else { fate };
        self.take_back_counts();
        let mut dropped = 0;
        for task in self.state.tasks.ids() {
            let state = &mut self.state.tasks[task];
            if let Some(hold) = state.hold.take() {
                self.shared.tally.wasted += self.cloud.time_at_work(hold).seconds();
                self.cloud.release(hold);
            }
            state.phase = if state.phase == Phase::Done { Phase::Done } else { Phase::Dropped };
            dropped += u64::from(!state.has_finished);
        }
        let tally = &mut self.shared.tally;
        *if fate == Fate::Rejected { &mut tally.rejected } else { &mut tally.aborted } += dropped;
        self.state.data.mark_lost(&mut self.shared.vms, self.cloud);
        for dataset in self.state.data.ids() {
            self.state.data.recount(dataset, [0, 0], &mut self.shared.vms, self.cloud);
            let data = &self.state.data[dataset];
            if data.status == Status::Coming && matches!(data.home, Node::Store(_)) {
                self.vacate(dataset);
            }
        }
        self.close(fate);
    }

    fn close(&mut self, fate: Fate) {
        let now = self.cloud.now();
        self.state.is_under_way = false;
        self.state.end = Some((fate, now));
        self.shared.under_way.remove(&self.id);
        self.shared.unfinished_workflows -= 1;
        // A client that came straight back after each rejection might never let the clock move.
        if fate == Fate::Completed {
            self.answer_client();
        }
        self.shared.tally.turnaround += Duration::between(self.prepared.submission.start, now).seconds();
        self.shared.scores.add(self.id, self.state, fate, now);
        if self.state.is_admitted {
            self.shared.steering.tell(News::WorkflowEnded(WorkflowId(self.id)));
        }
        self.state.copies.drop_unwanted(self.cloud);
        self.drop_saves();
        self.forget_plan();
        self.state.copies.clear();
        self.shared.ended.push(self.id);
        self.state.random = None;
        self.state.manager = None;
    }
}
