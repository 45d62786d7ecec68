//! Workflows that closed clients submit, each when an earlier one has ended.

use std::sync::Arc;

use cumulo_model::arrivals::ClosedLoops;

use super::{Active, WorkflowDriver};
use crate::Cloud;
use crate::workflow::Subject;
use crate::workflow::job::Job;

impl WorkflowDriver {
    /// Leaves the submissions of these clients' series to them.
    pub fn with_clients(mut self, clients: ClosedLoops) -> WorkflowDriver {
        self.shared.clients = clients;
        self.shared.unfinished_workflows = self.submitted().count();
        self
    }

    /// The workflows but for those that no client has taken, each with its position.
    pub(super) fn submitted(&self) -> impl Iterator<Item = (u32, &Arc<Job>)> {
        (0..).zip(&self.jobs).filter(|&(id, _)| !self.shared.clients.is_untaken(id as usize))
    }

    /// A workflow's time has come. If that was up to a client, only now are its start and its data there.
    pub(super) fn submit(&mut self, id: u32, cloud: &mut Cloud) {
        if self.shared.taken_by_clients.remove(&id) {
            let cause = cloud.cause();
            Arc::make_mut(&mut self.jobs[id as usize]).submission.start = cloud.now();
            if let Err(reason) = self.store_initial_data(id, cloud) {
                let name = &self.jobs[id as usize].submission.name;
                return self.shared.tally.stranded.push(format!("{name}: {reason}"));
            }
            cloud.because(cause);
        }
        self.shared.to_begin.push(id);
    }
}

impl Active<'_> {
    /// This workflow has ended, so its client, if it has one, thinks and submits the next.
    pub(super) fn answer_client(&mut self) {
        match self.shared.clients.answer(self.id as usize, self.cloud.now()) {
            Ok(Some((next, time))) => {
                self.shared.unfinished_workflows += 1;
                self.shared.taken_by_clients.insert(next as u32);
                self.cloud.set_timer(time, Subject::Start.tag(next as u32));
            }
            Ok(None) => {}
            Err(problem) => self.cloud.abort(problem),
        }
    }
}
