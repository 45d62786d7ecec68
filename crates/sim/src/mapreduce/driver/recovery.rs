//! Crashes of workers and of the master.
//!
//! A crash destroys attempts, map output and replicas at once. The master acts only when it detects that.

use std::collections::BTreeSet;

use cumulo_model::Time;
use cumulo_model::mapreduce::JobId;
use cumulo_model::platform::VmId;
use cumulo_model::units::Bytes;

use super::MapReduceDriver;
use crate::mapreduce::failure_detector::LostWorker;
use crate::mapreduce::file_system::BlockId;
use crate::mapreduce::tags::{Phase, TaskId};
use crate::mapreduce::workers::WorkerId;
use crate::record::Cause;
use crate::{Cloud, TransferId};

impl MapReduceDriver {
    pub(super) fn vm_crashed(&mut self, vm: VmId, cause: Cause, cloud: &mut Cloud) {
        let worker = self.workers.find(vm);
        if let Some(worker) = worker
            && !self.failure_detector.is_undetected(worker)
        {
            self.lose_worker(worker, cause, cloud);
        }
        if self.master.runs_on(vm) && self.master.is_up() {
            self.lose_master(cause, cloud);
        }
        // A master that comes back learns at once who is left.
        if let Some(worker) = worker
            && !self.master.is_up()
        {
            self.detect_crash(worker, cause, cloud);
        }
    }

    pub(super) fn vm_opened(&mut self, vm: VmId, cause: Cause, cloud: &mut Cloud) {
        self.may_start = true;
        if self.master.runs_on(vm) && !self.master.is_up() {
            self.master.come_up(cloud.now());
            self.repairs.resume(&self.files, &self.workers, cause, cloud);
        }
        if let Some(worker) = self.workers.find(vm) {
            self.booting.remove(&worker);
            // A worker that restarts before its timeout reports that it is empty.
            self.detect_crash(worker, cause, cloud);
            if self.files.placement().is_data_node(worker) {
                // If that report recorded lost work, these repairs follow from the last such entry.
                let latest = cloud.cause();
                self.repairs.data_node_opened(worker, &self.files, &self.workers, latest, cloud);
            }
        }
    }

    fn lose_worker(&mut self, worker: WorkerId, cause: Cause, cloud: &mut Cloud) {
        self.may_start |= self.booting.remove(&worker);
        self.repairs.worker_crashed(worker);
        let mut lost = LostWorker::default();
        for hold in self.attempts.on(worker) {
            if let Some(task) = self.abort_attempt(hold, cloud) {
                lost.attempts.push((task, hold));
            }
        }
        for job in self.workers.map_outputs(worker).clone() {
            lost.maps.extend(self.running[job].lose_map_output_on(worker, &mut self.workers));
        }
        lost.blocks = self.files.remove_replicas_on(worker);
        for &block in &lost.blocks {
            if self.files.is_lost(block) {
                self.counters.count_loss(self.files.job(block), self.files.reader(block).is_none());
            }
        }
        self.failure_detector.worker_crashed(worker, lost, cause, cloud);
    }

    /// Acts on a worker's crash, if one is undetected.
    pub(super) fn detect_crash(&mut self, worker: WorkerId, cause: Cause, cloud: &mut Cloud) {
        let Some(lost) = self.failure_detector.detect(worker, cloud) else { return };
        let mut affected = BTreeSet::new();
        for block in lost.blocks {
            self.repairs.request(block, &self.files, &self.workers, cause, cloud);
            let job = self.files.job(block);
            if self.files.is_lost(block) && self.running.contains(job) {
                self.detect_lost_block(block, job, cloud);
                affected.insert(job);
            }
        }
        for (task, hold) in lost.attempts {
            if self.running.contains(task.job) && self.running.task(task).attempts.contains(&hold) {
                self.kill_attempt(task, hold, cloud);
                if self.running.task(task).attempts.is_empty() {
                    self.retry_task(task, cloud);
                }
                affected.insert(task.job);
            }
        }
        for map in lost.maps {
            if self.running.contains(map.job) && self.running.task(map).completion.is_some() {
                self.running[map.job].detect_lost_map_output(map.number);
                affected.insert(map.job);
            }
        }
        for job in affected {
            self.rerun_needed_maps(job, cloud);
            self.update_job(job, cloud);
        }
    }

    /// A running job fails for a block without replicas, unless its map is done or has the block already.
    fn detect_lost_block(&mut self, block: BlockId, job: JobId, cloud: &mut Cloud) {
        if let Some(reader) = self.files.reader(block) {
            let map = Phase::Map.task(job, reader);
            for hold in self.running.task(map).attempts.clone() {
                if self.attempts.get(hold).is_some_and(|attempt| attempt.received() == Bytes::ZERO) {
                    self.kill_attempt(map, hold, cloud);
                }
            }
            let state = self.running.task(map);
            if !state.attempts.is_empty() || state.completion.is_some() {
                return;
            }
        }
        self.running[job].fail_for_block(block, &self.files);
    }

    pub(super) fn rerun_needed_maps(&mut self, job: JobId, cloud: &mut Cloud) {
        for map in self.running[job].take_maps_to_rerun(&self.attempts) {
            self.retry_task(Phase::Map.task(job, map), cloud);
        }
    }

    /// Every running job goes back to the last checkpoint, or to its beginning.
    fn lose_master(&mut self, cause: Cause, cloud: &mut Cloud) {
        let checkpoint = self.master.crash(cloud.now());
        self.repairs.pause();
        self.counters.count_master_failure();
        for job in self.running.ids() {
            self.roll_back(job, checkpoint, cloud);
        }
        for worker in self.failure_detector.undetected() {
            self.detect_crash(worker, cause, cloud);
        }
        for job in self.running.ids() {
            self.rerun_needed_maps(job, cloud);
            self.running[job].rebuild_shuffle(&mut self.workers, cloud);
            self.update_job(job, cloud);
        }
    }

    fn roll_back(&mut self, job: JobId, checkpoint: Option<Time>, cloud: &mut Cloud) {
        self.running[job].reset_locality_wait(cloud);
        for task in self.running[job].running_tasks() {
            self.kill_attempts(task, cloud);
            self.retry_task(task, cloud);
        }
        for task in self.running[job].take_tasks_completed_after(checkpoint) {
            self.retry_task(task, cloud);
        }
    }

    /// A fault has undone a task, which has no attempt left.
    fn retry_task(&mut self, task: TaskId, cloud: &mut Cloud) {
        let job = &mut self.running[task.job];
        if let Some(undone) = job.fail_task(task, self.cluster.retries) {
            self.counters.count_waste(undone.took);
            self.files.discard(undone.blocks);
        }
        job.requeue(task, &self.files, &self.workers, cloud);
    }

    pub(super) fn repair_ended(
        &mut self,
        transfer: TransferId,
        has_arrived: bool,
        cause: Cause,
        cloud: &mut Cloud,
    ) {
        let repaired =
            self.repairs.transfer_ended(transfer, has_arrived, &mut self.files, &self.workers, cause, cloud);
        let Some(block) = repaired else { return };
        self.counters.count_repair(self.files.bytes(block));
        let job = self.files.job(block);
        if let Some(map) = self.files.reader(block)
            && self.running.contains(job)
        {
            self.may_start |= self.running[job].input_replicated(map, &self.files, &self.workers);
            self.queue.wake(job);
        }
    }
}
