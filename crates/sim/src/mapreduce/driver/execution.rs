//! An attempt's stages: it takes a slot, fetches, works, writes, and commits or is killed.

use std::ops::Range;

use cumulo_model::mapreduce::JobId;
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{Distribution, Stream};

use super::MapReduceDriver;
use crate::mapreduce::attempt::Attempt;
use crate::mapreduce::file_system::BlockId;
use crate::mapreduce::tags::{Phase, Subject, TaskId};
use crate::mapreduce::tasks::Completion;
use crate::mapreduce::workers::WorkerId;
use crate::record::Cause;
use crate::{Cloud, HoldId, TransferId, Work};

impl MapReduceDriver {
    /// Starts a task on a worker with a free slot. If the task is running, this is its backup.
    pub(super) fn start_attempt(&mut self, task: TaskId, worker: WorkerId, cloud: &mut Cloud) {
        let job = &mut self.running[task.job];
        let attempt = Attempt::new(task, job.task(task), worker, cloud.now());
        let since = if attempt.is_backup() {
            cloud.record_lost_work(job.task(task).began)
        } else {
            job.ready_since(task)
        };
        self.counters.count_start(&attempt);
        let (hold, began) = self.attempts.start(attempt, &self.workers, since, cloud);
        job.add_attempt(task, hold, began);
        match task.phase {
            Phase::Map => self.fetch_block(hold, began, cloud),
            Phase::Reduce => self.fetch_shuffle(hold, began, cloud),
        }
        self.update_job(task.job, cloud);
        self.update_workers(began, cloud);
    }

    fn fetch_block(&mut self, hold: HoldId, cause: Cause, cloud: &mut Cloud) {
        if self.attempts.fetch_block(hold, &self.files, &self.workers, cause, cloud) {
            self.begin_work(hold, cause, cloud);
        }
    }

    fn fetch_shuffle(&mut self, hold: HoldId, cause: Cause, cloud: &mut Cloud) {
        let id = self.attempts[hold].task().job;
        let job = &self.running[id];
        if self.attempts.fetch_shuffle(hold, job, self.cluster.parallel_fetches, &self.workers, cause, cloud)
        {
            self.stop_fetching(id, hold);
            self.begin_work(hold, cause, cloud);
        }
    }

    /// This can make room for another reducer, which takes any slot.
    fn stop_fetching(&mut self, job: JobId, hold: HoldId) {
        self.running[job].stop_fetching(hold);
        self.queue.wake(job);
    }

    /// Goes on with the attempt or the repair that a transfer was for.
    pub(super) fn transfer_ended(
        &mut self,
        subject: Subject,
        transfer: TransferId,
        has_arrived: bool,
        cause: Cause,
        cloud: &mut Cloud,
    ) {
        let (Subject::Input(task) | Subject::Output(task)) = subject else {
            return self.repair_ended(transfer, has_arrived, cause, cloud);
        };
        let job = &self.running[task.job];
        let hold = self.attempts.owner(transfer, &job.task(task).attempts);
        let attempt = &mut self.attempts[hold];
        if has_arrived {
            attempt.transfer_ended();
        } else if self.workers.is_up(attempt.worker(), cloud) {
            attempt.transfer_failed(transfer, job, &self.workers, cloud);
        } else {
            // The crash of its own worker follows, and ends it.
            return;
        }
        match (subject, task.phase) {
            (Subject::Output(_), _) => self.write_output(hold, cause, cloud),
            (_, Phase::Reduce) => self.fetch_shuffle(hold, cause, cloud),
            (_, Phase::Map) if has_arrived => self.begin_work(hold, cause, cloud),
            (_, Phase::Map) => self.fetch_block(hold, cause, cloud),
        }
    }

    fn begin_work(&mut self, hold: HoldId, cause: Cause, cloud: &mut Cloud) {
        let attempt = &mut self.attempts[hold];
        let task = attempt.task();
        let job = &self.jobs[task.job];
        let nominal = attempt.nominal_time(job, &self.cluster);
        let mut compute = nominal / cloud.platform().vm(self.workers.vm(attempt.worker())).speed;
        if self.cluster.noise > 0.0 {
            let name = format!("mapreduce/noise/{}/{task}", task.job.0);
            let mut random = Stream::numbered(cloud.seed(), &name, attempt.number().into());
            let noise = Distribution::LogNormal { mean: 1.0, cv: self.cluster.noise };
            compute = compute * noise.sample(&mut random);
        }
        let write = self.running[task.job].output_of(task);
        cloud.run(hold, Work { read: attempt.received(), write, ..Work::computing(compute) }, cause);
        let is_job_output = task.phase == Phase::Reduce || job.reducers == 0;
        attempt.begin_work(if is_job_output { write } else { Bytes::ZERO });
        self.speculator.work_began(hold, task, nominal, cause, cloud);
    }

    pub(super) fn write_output(&mut self, hold: HoldId, cause: Cause, cloud: &mut Cloud) {
        if self.attempts.write_output(hold, &mut self.files, &self.workers, cause, cloud) {
            self.commit(hold, cause, cloud);
        }
    }

    /// Makes an attempt that has written everything the result of its task.
    fn commit(&mut self, hold: HoldId, cause: Cause, cloud: &mut Cloud) {
        let Some(attempt) = self.release_attempt(hold, cloud) else { return };
        let task = attempt.task();
        self.kill_attempts(task, cloud);
        let completion = Completion {
            at: cloud.now(),
            took: Duration::between(attempt.began(), cloud.now()),
            worker: attempt.worker(),
            blocks: self.commit_output(&attempt, cause, cloud),
        };
        let job = &mut self.running[task.job];
        let is_first = job.complete(task, completion, &mut self.workers, cause);
        self.counters.count_finish(&attempt, is_first);
        if task.phase == Phase::Map {
            for reducer in job.offer_map_output() {
                self.fetch_shuffle(reducer, cause, cloud);
            }
        }
        self.update_job(task.job, cloud);
    }

    /// Adds an attempt's blocks to the file system, with those of their replicas that are left.
    fn commit_output(&mut self, attempt: &Attempt, cause: Cause, cloud: &mut Cloud) -> Range<BlockId> {
        let job = attempt.task().job;
        let first = self.files.next_block();
        for written in attempt.output().blocks() {
            let replicas = written.surviving_replicas(&self.workers, cloud);
            if replicas.is_empty() {
                self.counters.count_loss(job, true);
            }
            let block = self.files.add(job, written.bytes(), &replicas);
            self.repairs.request(block, &self.files, &self.workers, cause, cloud);
        }
        first..self.files.next_block()
    }

    /// Frees all that an attempt has in the cloud, if it really runs. The master still counts it.
    fn release_attempt(&mut self, hold: HoldId, cloud: &mut Cloud) -> Option<Attempt> {
        self.speculator.attempt_ended(hold, cloud);
        let attempt = self.attempts.remove(hold, cloud)?;
        self.stop_fetching(attempt.task().job, hold);
        Some(attempt)
    }

    /// As `release_attempt`, for one that comes to nothing.
    pub(super) fn abort_attempt(&mut self, hold: HoldId, cloud: &mut Cloud) -> Option<TaskId> {
        let attempt = self.release_attempt(hold, cloud)?;
        self.counters.count_waste(Duration::between(attempt.began(), cloud.now()));
        Some(attempt.task())
    }

    /// Ends one of the attempts that the master counts for a task.
    pub(super) fn kill_attempt(&mut self, task: TaskId, hold: HoldId, cloud: &mut Cloud) {
        self.abort_attempt(hold, cloud);
        self.running[task.job].remove_attempt(task, hold);
    }

    pub(super) fn kill_attempts(&mut self, task: TaskId, cloud: &mut Cloud) {
        for hold in self.running.task(task).attempts.clone() {
            self.kill_attempt(task, hold, cloud);
        }
    }
}
