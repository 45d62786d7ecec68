//! Crashes of workers and of the master.
//!
//! A crash destroys attempts, map output and copies at once. The master acts on that only when it notices.

use std::collections::BTreeSet;

use cumulo_model::Time;
use cumulo_model::mapreduce::JobId;
use cumulo_model::platform::VmId;
use cumulo_model::units::Bytes;

use super::MapReduceDriver;
use super::files::BlockId;
use super::tags::{Phase, Subject, TaskId};
use super::workers::WorkerId;
use crate::{Cloud, HoldId, TimerId};

/// What went with a worker.
#[derive(Debug)]
pub(super) struct Death {
    pub timer: TimerId,
    attempts: Vec<(TaskId, HoldId)>,
    /// The maps whose output it held.
    maps: Vec<TaskId>,
    blocks: Vec<BlockId>,
}

impl MapReduceDriver<'_> {
    pub(super) fn vm_crashed(&mut self, vm: VmId, cloud: &mut Cloud) {
        let worker = self.workers.find(vm);
        if let Some(worker) = worker.filter(|worker| !self.deaths.contains_key(worker)) {
            self.lose_worker(worker, cloud);
        }
        if self.is_master(vm)
            && let Some(up_since) = self.master_up.take()
        {
            self.lose_master(up_since, cloud);
        }
        // A master that comes back learns at once who is left.
        if let Some(worker) = worker.filter(|_| self.master_up.is_none()) {
            self.notice_death(worker, cloud);
        }
    }

    pub(super) fn vm_opened(&mut self, vm: VmId, cloud: &mut Cloud) {
        self.may_start = true;
        if self.is_master(vm) && self.master_up.is_none() {
            self.master_up = Some(cloud.now());
            self.workers.all.ids().for_each(|worker| self.send_repairs(worker, cloud));
        }
        if let Some(worker) = self.workers.find(vm) {
            self.booting.remove(&worker);
            // A worker that restarts before its timeout reports that it is empty.
            self.notice_death(worker, cloud);
            if self.files.is_store(worker) {
                self.retry_homeless_blocks(cloud);
                self.send_repairs(worker, cloud);
            }
        }
    }

    fn lose_worker(&mut self, worker: WorkerId, cloud: &mut Cloud) {
        self.may_start |= self.booting.remove(&worker);
        self.repairs.forget_queue(worker);
        let holds = self.workers.all[worker].attempts.clone();
        let attempts: Vec<_> =
            holds.into_iter().filter_map(|hold| Some((self.waste(hold, cloud)?, hold))).collect();
        let mut maps = Vec::new();
        for (&job, run) in &mut self.runs.0 {
            let lost = run.shuffle.wipe(worker, &mut self.workers);
            maps.extend(lost.into_iter().map(|map| Phase::Map.task(job, map)));
        }
        let blocks = self.files.wipe(worker);
        for &block in blocks.iter().filter(|&&block| self.files.is_lost(block)) {
            self.tally.count_loss(self.files.blocks[block].job, self.files.reader(block).is_none());
        }
        if !(attempts.is_empty() && maps.is_empty() && blocks.is_empty()) {
            let timer =
                cloud.set_timer(cloud.now() + self.cluster.heartbeat_timeout, Subject::Silence(worker).tag());
            self.deaths.insert(worker, Death { timer, attempts, maps, blocks });
        }
    }

    pub(super) fn notice_death(&mut self, worker: WorkerId, cloud: &mut Cloud) {
        let Some(Death { timer, attempts, maps, blocks }) = self.deaths.remove(&worker) else { return };
        cloud.cancel_timer(timer);
        let mut jobs = BTreeSet::new();
        for block in blocks {
            self.request_repair(block, cloud);
            let job = self.files.blocks[block].job;
            if self.files.is_lost(block) && self.runs.0.contains_key(&job) {
                self.give_up_block(block, job, cloud);
                jobs.insert(job);
            }
        }
        for (task, hold) in attempts {
            if self.runs.0.contains_key(&task.job) && self.runs.task(task).attempts.contains(&hold) {
                self.stop_attempt(task, hold, cloud);
                if self.runs.task(task).attempts.is_empty() {
                    self.set_back(task, cloud);
                }
                jobs.insert(task.job);
            }
        }
        for task in maps {
            if self.runs.0.contains_key(&task.job) && self.runs.task(task).finish.is_some() {
                self.runs[task.job].without_output.push(task.number);
                jobs.insert(task.job);
            }
        }
        for job in jobs {
            self.rerun_needed_maps(job, cloud);
            self.review(job, cloud);
        }
    }

    /// A running job fails for a block without copies, unless its map is done or has the block already.
    fn give_up_block(&mut self, block: BlockId, job: JobId, cloud: &mut Cloud) {
        let Some(map) = self.files.reader(block).map(|map| Phase::Map.task(job, map)) else {
            return self.doom(block);
        };
        for hold in self.runs.task(map).attempts.clone() {
            if self.attempts.get(hold).is_some_and(|attempt| attempt.received == Bytes::ZERO) {
                self.stop_attempt(map, hold, cloud);
            }
        }
        let task = self.runs.task(map);
        if task.attempts.is_empty() && task.finish.is_none() {
            self.doom(block);
        }
    }

    /// Runs again the maps whose output is lost, if a reducer that waits or fetches does not have it.
    pub(super) fn rerun_needed_maps(&mut self, job: JobId, cloud: &mut Cloud) {
        let maps = std::mem::take(&mut self.runs[job].without_output);
        let run = &self.runs[job];
        let (needed, spared): (Vec<u32>, Vec<u32>) = maps.into_iter().partition(|&map| {
            !run.pending_reducers.is_empty()
                || run.fetching.iter().any(|&hold| !self.attempts[hold].intake.has_saved(map, &run.shuffle))
        });
        self.runs[job].without_output = spared;
        needed.into_iter().for_each(|map| self.set_back(Phase::Map.task(job, map), cloud));
    }

    /// Every running job goes back to the last checkpoint, or to its beginning.
    fn lose_master(&mut self, up_since: Time, cloud: &mut Cloud) {
        self.tally.master_failures += 1;
        let period = self.cluster.master.and_then(|master| master.checkpoint);
        let saved =
            period.map(|period| up_since.plus_nanos(cloud.now().nanos_since(up_since) / period.0 * period.0));
        self.runs.ids().into_iter().for_each(|job| self.roll_back(job, saved, cloud));
        for worker in Vec::from_iter(self.deaths.keys().copied()) {
            self.notice_death(worker, cloud);
        }
        for job in self.runs.ids() {
            self.rerun_needed_maps(job, cloud);
            self.gather_output(job, cloud);
            self.review(job, cloud);
        }
    }

    fn roll_back(&mut self, job: JobId, saved: Option<Time>, cloud: &mut Cloud) {
        self.stop_waiting(job, cloud);
        for task in self.running_tasks(job) {
            self.stop_attempts(task, cloud);
            self.set_back(task, cloud);
        }
        for (phase, count) in [(Phase::Map, self.jobs[job].maps), (Phase::Reduce, self.jobs[job].reducers)] {
            for task in (0..count).rev().map(|number| phase.task(job, number)) {
                if self.runs.task(task).finish.as_ref().is_some_and(|finish| Some(finish.at) > saved) {
                    self.set_back(task, cloud);
                }
            }
        }
        let run = &mut self.runs[job];
        run.without_output.retain(|&map| run.maps.all[map as usize].finish.is_some());
    }

    /// Lists a job's map output anew, from the maps that are still finished.
    fn gather_output(&mut self, job: JobId, cloud: &mut Cloud) {
        let run = &mut self.runs[job];
        run.shuffle.clear(&mut self.workers);
        if self.jobs[job].reducers > 0 {
            let gone = BTreeSet::from_iter(run.without_output.iter().copied());
            for (map, task) in (0..).zip(&run.maps.all).filter(|(map, _)| !gone.contains(map)) {
                task.finish.iter().for_each(|finish| run.shuffle.add(map, finish.worker, &mut self.workers));
            }
            self.offer_output(job, cloud);
        }
    }

    /// A fault has undone a task, which has no attempt left.
    fn set_back(&mut self, id: TaskId, cloud: &mut Cloud) {
        let task = self.runs.task(id);
        task.setbacks += 1;
        let setbacks = task.setbacks;
        if let Some(finish) = task.finish.take() {
            self.runs[id.job].phase(id.phase).done -= 1;
            self.tally.wasted += finish.took.seconds();
            self.files.discard(finish.blocks);
        }
        if !self.cluster.retries.allow(setbacks) {
            let reason = format!("its {id} has used up its {} retries", self.cluster.retries.0);
            self.runs[id.job].doom.get_or_insert(reason);
        }
        self.requeue(id, cloud);
    }

    pub(super) fn requeue(&mut self, id: TaskId, cloud: &mut Cloud) {
        let task = self.runs.task(id);
        task.ready = cloud.setback(task.began);
        if id.phase == Phase::Map {
            self.queue_map(id.job, id.number);
        } else {
            self.runs[id.job].pending_reducers.insert(id.number);
        }
    }

    /// Marks a running job to fail for want of a block.
    pub(super) fn doom(&mut self, block: BlockId) {
        let reason = match self.files.reader(block) {
            Some(map) => format!("block {map} of its input has no live copy"),
            None => "a block of its output has no live copy".to_owned(),
        };
        self.runs[self.files.blocks[block].job].doom.get_or_insert(reason);
    }
}
