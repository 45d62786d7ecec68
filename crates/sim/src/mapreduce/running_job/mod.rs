//! A job between its submission and its end: which of its tasks wait, run or are done.

mod recovery;

use std::collections::BTreeSet;

use cumulo_model::mapreduce::{Job, JobId};
use cumulo_model::units::Bytes;

use super::file_system::FileSystem;
use super::locality_wait::LocalityWait;
use super::partitions::Partitions;
use super::pending::{Assignment, PendingMaps};
use super::policy::{JobScheduler, JobView};
use super::shuffle::Shuffle;
use super::tags::{Phase, TaskId};
use super::tasks::{Completion, TaskState, Tasks};
use super::workers::{Location, WorkerId, Workers};
use crate::record::Cause;
use crate::{Cloud, HoldId};

/// Reducers that start early are offered new output this many times at most, and once more at the end.
const MAX_EARLY_OFFERS: u32 = 10;

#[derive(Clone, Debug)]
pub(super) struct RunningJob {
    id: JobId,
    job: Job,
    maps: Tasks,
    reducers: Tasks,
    pending_maps: PendingMaps,
    pending_reducers: BTreeSet<u32>,
    locality_wait: LocalityWait,
    /// How many maps must be done before reducers start, and the entry that made it so.
    maps_before_reducers: u32,
    reducers_ready: Cause,

    partitions: Partitions,
    shuffle: Shuffle,
    /// Attempts of reducers that do not have all their input yet.
    fetching: BTreeSet<HoldId>,
    /// Completed maps whose output is known to be lost, and which no reducer has needed since.
    without_output: Vec<u32>,
    /// Why it cannot complete. The driver ends it at its next update.
    failure: Option<String>,
}

impl RunningJob {
    /// A job that `cause` submits, with every task pending.
    pub fn new(
        id: JobId,
        job: &Job,
        reduce_after: f64,
        partitions: Partitions,
        files: &FileSystem,
        workers: &Workers,
        cause: Cause,
    ) -> RunningJob {
        let mut running = RunningJob {
            id,
            job: job.clone(),
            maps: Tasks::new(job.maps, cause),
            reducers: Tasks::new(job.reducers, cause),
            pending_maps: PendingMaps::new(id),
            pending_reducers: (0..job.reducers).collect(),
            locality_wait: LocalityWait::new(id),
            // The allowance keeps 0.07 of 100 maps from being 8.
            maps_before_reducers: libm::ceil(reduce_after * f64::from(job.maps) - 1e-9) as u32,
            reducers_ready: cause,
            partitions,
            shuffle: Shuffle::new(id),
            fetching: BTreeSet::new(),
            without_output: Vec::new(),
            failure: None,
        };
        for map in (0..job.maps).rev() {
            running.queue_map(map, files, workers);
        }
        running
    }

    pub fn job(&self) -> &Job {
        &self.job
    }

    pub fn shuffle(&self) -> &Shuffle {
        &self.shuffle
    }

    pub fn partitions(&self) -> &Partitions {
        &self.partitions
    }

    pub fn view(&self) -> JobView<'_> {
        JobView {
            id: self.id,
            job: &self.job,
            running: self.maps.running() + self.reducers.running(),
            maps_done: self.maps.done(),
            reducers_done: self.reducers.done(),
            last_locality: self.locality_wait.last_locality(),
        }
    }

    fn tasks(&self, phase: Phase) -> &Tasks {
        match phase {
            Phase::Map => &self.maps,
            Phase::Reduce => &self.reducers,
        }
    }

    fn tasks_mut(&mut self, phase: Phase) -> &mut Tasks {
        match phase {
            Phase::Map => &mut self.maps,
            Phase::Reduce => &mut self.reducers,
        }
    }

    pub fn task(&self, task: TaskId) -> &TaskState {
        self.tasks(task.phase).get(task.number)
    }

    pub fn running_tasks(&self) -> Vec<TaskId> {
        let mut running = Vec::new();
        for phase in [Phase::Map, Phase::Reduce] {
            if self.tasks(phase).running() > 0 {
                running.extend(self.tasks(phase).with_attempts().map(|number| phase.task(self.id, number)));
            }
        }
        running
    }

    /// What a task writes to its disk.
    pub fn output_of(&self, task: TaskId) -> Bytes {
        match task.phase {
            Phase::Map => self.job.map_output(task.number),
            Phase::Reduce => self.partitions.output(task.number, &self.job),
        }
    }

    /// The entry since which a pending task could have started.
    pub fn ready_since(&self, task: TaskId) -> Cause {
        match task.phase {
            Phase::Map => self.task(task).ready,
            Phase::Reduce => self.task(task).ready.max(self.reducers_ready),
        }
    }

    pub fn has_ended(&self) -> bool {
        let is_complete = match self.job.reducers {
            0 => self.maps.done() == self.job.maps,
            reducers => self.reducers.done() == reducers,
        };
        is_complete || self.failure.is_some()
    }

    pub fn startable_tasks(&self) -> u64 {
        (self.pending_maps.all().len() + self.startable_reducers()) as u64
    }

    /// While maps wait, early reducers get no more slots than the maps have.
    fn startable_reducers(&self) -> usize {
        if self.maps.done() < self.maps_before_reducers {
            return 0;
        }
        if self.pending_maps.all().is_empty() {
            return self.pending_reducers.len();
        }
        let room = (self.maps.running() as usize).saturating_sub(self.fetching.len());
        room.min(self.pending_reducers.len())
    }

    /// The task to start in a free slot, unless the job would rather wait for one nearer to its data.
    pub fn next_task(
        &mut self,
        scheduler: &mut dyn JobScheduler,
        files: &FileSystem,
        workers: &Workers,
        cause: Cause,
        cloud: &mut Cloud,
    ) -> Option<(TaskId, WorkerId)> {
        if self.startable_reducers() > 0 {
            let reducer = *self.pending_reducers.first()?;
            return Some((Phase::Reduce.task(self.id, reducer), workers.free().first()?.id));
        }
        let Assignment { map, worker, locality } = self.pending_maps.best(files, workers)?;
        let wait = scheduler.wait(&self.view(), locality);
        if !self.locality_wait.accept(locality, wait, cause, cloud) {
            return None;
        }
        Some((Phase::Map.task(self.id, map), worker))
    }

    /// Where a slot would be nearer to one of its pending maps' blocks than any that is free.
    pub fn nearer_locations(&mut self, files: &FileSystem, workers: &Workers) -> Vec<Location> {
        let Some(best) = self.pending_maps.best(files, workers) else { return Vec::new() };
        self.pending_maps.nearer_than(best.locality, files, workers)
    }

    /// The pending map that is nearest to a worker.
    pub fn map_for(&mut self, worker: WorkerId, files: &FileSystem, workers: &Workers) -> Option<TaskId> {
        let map = self.pending_maps.best_for(worker, files, workers)?;
        Some(Phase::Map.task(self.id, map))
    }

    fn queue_map(&mut self, map: u32, files: &FileSystem, workers: &Workers) {
        self.pending_maps.add(map, files, workers);
        if let Some(block) = files.input(self.id, map)
            && files.is_lost(block)
        {
            self.fail_for_block(block, files);
        }
    }

    pub fn add_attempt(&mut self, task: TaskId, hold: HoldId, began: Cause) {
        self.tasks_mut(task.phase).add_attempt(task.number, hold, began);
        if task.phase == Phase::Map {
            self.pending_maps.remove(task.number);
        } else {
            self.pending_reducers.remove(&task.number);
            self.fetching.insert(hold);
        }
    }

    /// An attempt has all its input, or no longer runs.
    pub fn stop_fetching(&mut self, hold: HoldId) {
        self.fetching.remove(&hold);
    }

    pub fn remove_attempt(&mut self, task: TaskId, hold: HoldId) {
        self.tasks_mut(task.phase).remove_attempt(task.number, hold);
    }

    /// Returns whether this is the task's first completion.
    pub fn complete(
        &mut self,
        task: TaskId,
        completion: Completion,
        workers: &mut Workers,
        cause: Cause,
    ) -> bool {
        let worker = completion.worker;
        let is_first = self.tasks_mut(task.phase).complete(task.number, completion);
        if task.phase == Phase::Map && self.job.reducers > 0 {
            if self.maps.done() == self.maps_before_reducers {
                self.reducers_ready = cause;
            }
            self.shuffle.add(task.number, worker, workers);
        }
        is_first
    }

    /// Offers new map output if there is enough of it, and returns the attempts that may now fetch more.
    pub fn offer_map_output(&mut self) -> Vec<HoldId> {
        let is_enough = self.maps.done() >= self.maps_before_reducers
            && self.shuffle.unoffered_maps() >= self.job.maps.div_ceil(MAX_EARLY_OFFERS);
        if !is_enough && self.maps.done() != self.job.maps {
            return Vec::new();
        }
        self.shuffle.offer(&self.job);
        self.fetching.iter().copied().collect()
    }

    /// Gives up its timer and its map output. Returns why it failed, if it did.
    pub fn end(&mut self, files: &FileSystem, workers: &mut Workers, cloud: &mut Cloud) -> Option<String> {
        // The master may not have detected it yet, but a job with a hole in its output has not succeeded.
        if let Some(block) = self.lost_output_block(files) {
            self.fail_for_block(block, files);
        }
        self.locality_wait.reset(cloud);
        self.shuffle.clear(workers, cloud);
        self.failure.take()
    }
}
