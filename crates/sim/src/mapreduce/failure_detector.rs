//! Crashes of workers that the master has yet to detect.

use std::collections::BTreeMap;

use cumulo_model::units::Duration;

use super::file_system::BlockId;
use super::tags::{Subject, TaskId};
use super::workers::WorkerId;
use crate::record::Cause;
use crate::{Cloud, HoldId, TimerId};

/// What went with a worker.
#[derive(Clone, Debug, Default)]
pub(super) struct LostWorker {
    pub attempts: Vec<(TaskId, HoldId)>,
    /// The maps whose output it held.
    pub maps: Vec<TaskId>,
    pub blocks: Vec<BlockId>,
}

/// Each undetected crash has one timer, for its heartbeat timeout.
#[derive(Clone, Debug)]
pub(super) struct FailureDetector {
    timeout: Duration,
    undetected: BTreeMap<WorkerId, (TimerId, LostWorker)>,
}

impl FailureDetector {
    pub fn new(timeout: Duration) -> FailureDetector {
        FailureDetector { timeout, undetected: BTreeMap::new() }
    }

    pub fn is_undetected(&self, worker: WorkerId) -> bool {
        self.undetected.contains_key(&worker)
    }

    pub fn undetected(&self) -> Vec<WorkerId> {
        self.undetected.keys().copied().collect()
    }

    /// Starts a worker's timeout, unless nothing went with it.
    pub fn worker_crashed(&mut self, worker: WorkerId, lost: LostWorker, cause: Cause, cloud: &mut Cloud) {
        if lost.attempts.is_empty() && lost.maps.is_empty() && lost.blocks.is_empty() {
            return;
        }
        let timer =
            cloud.set_timer(cloud.now() + self.timeout, Subject::HeartbeatTimeout(worker).tag(), cause);
        self.undetected.insert(worker, (timer, lost));
    }

    /// Hands over what went with a worker, once.
    pub fn detect(&mut self, worker: WorkerId, cloud: &mut Cloud) -> Option<LostWorker> {
        let (timer, lost) = self.undetected.remove(&worker)?;
        cloud.cancel_timer(timer);
        Some(lost)
    }

    /// Forgets every crash, so that no timeout outlasts the last job.
    pub fn stop(&mut self, cloud: &mut Cloud) {
        for (timer, _) in std::mem::take(&mut self.undetected).into_values() {
            cloud.cancel_timer(timer);
        }
    }
}
