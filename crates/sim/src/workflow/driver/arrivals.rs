//! How workflows arrive: at times that are known from the start, or each when a closed client's last has ended.

use std::sync::Arc;

use cumulo_model::Problem;
use cumulo_model::platform::Node;
use cumulo_model::workflow::DatasetId;

use super::workflows::Preparer;
use super::{WorkflowContext, WorkflowDriver};
use crate::Cloud;
use crate::workflow::Subject;

impl WorkflowDriver {
    /// The workflows but for those that no client has taken.
    pub(super) fn submitted(&self) -> impl Iterator<Item = u32> {
        (0..self.workflows.len() as u32).filter(|&id| !self.shared.clients.is_untaken(id as usize))
    }

    /// Initial data takes its room from time 0. The timers are all set now, so that each wins its ties.
    pub(super) fn expect_arrivals(&self, cloud: &mut Cloud) {
        if let Some(undrawn) = self.workflows.undrawn_data() {
            for (store, &bytes) in undrawn.entries() {
                let fits = cloud.store(store, bytes, Subject::Stored(DatasetId(0)).tag(0), cloud.cause());
                debug_assert!(fits, "workflows are drawn on arrival only if their data fits");
            }
        } else if !self.shared.is_rehearsal() {
            for id in self.submitted() {
                if let Err(cause) = self.store_initial_data(id, cloud) {
                    let path = self.workflows[id].prepared.submission.path.clone();
                    cloud.abort(Problem::at(path, cause).help("raise `storage`"));
                }
            }
        }
        for id in self.submitted() {
            cloud.set_timer(self.workflows.start(id), Subject::Start.tag(id), cloud.cause());
        }
    }

    fn store_initial_data(&self, id: u32, cloud: &mut Cloud) -> Result<(), String> {
        let prepared = &self.workflows[id].prepared;
        for (dataset, store) in prepared.initial_stores() {
            if !cloud.store(store, prepared.size(dataset), Subject::Stored(dataset).tag(id), cloud.cause()) {
                let name = &prepared.dag().dataset_names()[dataset];
                let site = cloud.platform().node_name(Node::Store(store));
                return Err(format!("other work leaves no room for `{name}` in `{site}`"));
            }
        }
        Ok(())
    }

    /// A workflow's time has come. If that was up to a client, only now are its start and its data there.
    pub(super) fn submit(&mut self, id: u32, cloud: &mut Cloud) {
        let preparer = Preparer {
            platform: cloud.platform(),
            resident_memory: &self.shared.resident_memory,
            placer: &mut self.shared.placer,
            sets: &mut self.shared.sets,
        };
        if let Err(problem) = self.workflows.draw(id, preparer) {
            return cloud.abort(problem);
        }
        self.workflows[id].state.submitted = cloud.cause();
        if self.shared.taken_by_clients.remove(&id) {
            Arc::make_mut(&mut self.workflows[id].prepared).submission.start = cloud.now();
            if let Err(reason) = self.store_initial_data(id, cloud) {
                let name = &self.workflows[id].prepared.submission.name;
                return self.shared.tally.stranded.push(format!("{name}: {reason}"));
            }
        }
        self.shared.to_begin.push(id);
    }
}

impl WorkflowContext<'_> {
    /// This workflow has ended, so its client, if it has one, thinks and submits the next.
    pub(super) fn answer_client(&mut self) {
        match self.shared.clients.answer(self.id as usize, self.cloud.now()) {
            Ok(Some((next, time))) => {
                self.shared.unfinished_workflows += 1;
                self.shared.taken_by_clients.insert(next as u32);
                self.cloud.set_timer(time, Subject::Start.tag(next as u32), self.cloud.cause());
            }
            Ok(None) => {}
            Err(problem) => self.cloud.abort(problem),
        }
    }
}
