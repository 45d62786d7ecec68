//! What a job must do again after a fault, and when it fails.

use cumulo_model::faults::Retries;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use cumulo_model::Time;

use super::RunningJob;
use crate::mapreduce::attempts::Attempts;
use crate::mapreduce::file_system::{BlockId, FileSystem};
use crate::mapreduce::tags::{Phase, TaskId};
use crate::mapreduce::tasks::Completion;
use crate::mapreduce::workers::{WorkerId, Workers};
use crate::{Cloud, HoldId};

impl RunningJob {
    /// The first reason is the one that is reported.
    fn fail_job(&mut self, reason: String) {
        self.failure.get_or_insert(reason);
    }

    pub fn fail_for_block(&mut self, block: BlockId, files: &FileSystem) {
        self.fail_job(match files.reader(block) {
            Some(map) => format!("block {map} of its input has no live copy"),
            None => "a block of its output has no live copy".to_owned(),
        });
    }

    /// Counts a failure against a task's retries, and returns the completion that it undoes.
    pub fn fail_task(&mut self, task: TaskId, retries: Retries) -> Option<Completion> {
        let undone = self.tasks_mut(task.phase).fail(task.number);
        if !retries.allow(self.task(task).failures) {
            self.fail_job(format!("its {task} has used up its {} retries", retries.0));
        }
        undone
    }

    /// Makes a task pending again, and records that its work since it last began is lost.
    pub fn requeue(&mut self, task: TaskId, files: &FileSystem, workers: &Workers, cloud: &mut Cloud) {
        let lost_work = cloud.record_lost_work(self.task(task).began);
        self.tasks_mut(task.phase).set_ready(task.number, lost_work);
        if task.phase == Phase::Map {
            self.queue_map(task.number, files, workers);
        } else {
            self.pending_reducers.insert(task.number);
        }
    }

    /// Takes note of a new replica of a map's block. Returns whether the map is pending.
    pub fn input_replicated(&mut self, map: u32, files: &FileSystem, workers: &Workers) -> bool {
        let is_pending = self.pending_maps.all().contains(&map);
        if is_pending {
            self.pending_maps.add(map, files, workers);
        }
        is_pending
    }

    /// A block that the job has written, and of which no replica is left.
    pub(super) fn lost_output_block(&self, files: &FileSystem) -> Option<BlockId> {
        let mut completions = self.maps.completions().chain(self.reducers.completions());
        completions.find_map(|(_, completion)| files.first_lost(&completion.blocks))
    }

    /// Destroys the map output on a worker that has crashed, and returns the maps that had made it.
    pub fn lose_map_output_on(&mut self, worker: WorkerId, workers: &mut Workers) -> Vec<TaskId> {
        let maps = self.shuffle.remove_output_on(worker, workers);
        maps.into_iter().map(|map| Phase::Map.task(self.id, map)).collect()
    }

    /// The master has learnt that a completed map's output is gone.
    pub fn detect_lost_map_output(&mut self, map: u32) {
        self.without_output.push(map);
    }

    /// Whether a new attempt of a reducer would find some map's output missing, with no attempt to make it.
    pub fn lacks_map_output(&self) -> bool {
        !self.without_output.is_empty() || !self.pending_maps.all().is_empty()
    }

    /// The maps whose output is lost, and is needed by a reducer that waits or fetches. They must run again.
    pub fn take_maps_to_rerun(&mut self, attempts: &Attempts) -> Vec<u32> {
        let mut needed = Vec::new();
        for map in std::mem::take(&mut self.without_output) {
            let lacks_it = |&hold: &HoldId| !attempts[hold].fetched_before_loss(map, &self.shuffle);
            if !self.pending_reducers.is_empty() || self.fetching.iter().any(lacks_it) {
                needed.push(map);
            } else {
                self.without_output.push(map);
            }
        }
        needed
    }

    /// Whether its reducers may be holding the very slots that its maps wait for.
    pub fn may_be_deadlocked(&self) -> bool {
        self.maps.running() == 0 && !self.pending_maps.all().is_empty() && !self.fetching.is_empty()
    }

    /// Up to half of the reducers' attempts that wait for pending maps, the latest first.
    pub fn reducers_to_preempt(&self, attempts: &Attempts) -> Vec<HoldId> {
        let pending = self.pending_maps.all();
        let waits = |&hold: &HoldId| {
            let attempt = &attempts[hold];
            pending.iter().any(|&map| !attempt.fetched_before_loss(map, &self.shuffle))
        };
        let mut waiting: Vec<HoldId> = self.fetching.iter().copied().filter(waits).collect();
        waiting.sort_by_key(|&hold| Reverse((attempts[hold].began(), attempts[hold].task().number)));
        waiting.truncate(waiting.len().div_ceil(2).min(pending.len()));
        waiting
    }

    pub fn reset_locality_wait(&mut self, cloud: &mut Cloud) {
        self.locality_wait.reset(cloud);
    }

    /// The tasks that a master forgets if it restarts from `checkpoint`: the maps and then the reducers, each
    /// from the last. They must run again, whatever has become of their output.
    pub fn take_tasks_completed_after(&mut self, checkpoint: Option<Time>) -> Vec<TaskId> {
        let is_forgotten = |completion: &Completion| Some(completion.at) > checkpoint;
        let mut forgotten = Vec::new();
        for phase in [Phase::Reduce, Phase::Map] {
            for (number, completion) in self.tasks(phase).completions() {
                if is_forgotten(completion) {
                    forgotten.push(phase.task(self.id, number));
                }
            }
        }
        forgotten.reverse();
        let is_kept = |map| self.maps.get(map).completion.as_ref().is_some_and(|done| !is_forgotten(done));
        self.without_output.retain(|&map| is_kept(map));
        forgotten
    }

    /// Lists and offers the map output anew, from the maps that are still complete. No reducer may be fetching.
    pub fn rebuild_shuffle(&mut self, workers: &mut Workers, cloud: &mut Cloud) {
        self.shuffle.clear(workers, cloud);
        if self.job.reducers == 0 {
            return;
        }
        let lost = BTreeSet::from_iter(self.without_output.iter().copied());
        for (map, completion) in self.maps.completions() {
            if !lost.contains(&map) {
                self.shuffle.add(map, completion.worker, workers);
            }
        }
        let fetching = self.offer_map_output();
        debug_assert!(fetching.is_empty());
    }
}
