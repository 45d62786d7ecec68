//! The driver, the notices that move it, and a job's beginning and end.
//!
//! What spans several parts of the state is here: `dispatch` gives out slots, `execution` takes an attempt
//! through its stages, and `recovery` deals with crashes.

mod dispatch;
mod execution;
mod recovery;

use std::collections::BTreeSet;
use std::sync::Arc;

use cumulo_model::arrivals::ClosedLoops;
use cumulo_model::mapreduce::{Job, JobId, MapReduce};
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{Platform, VmId};
use cumulo_model::{Id, IdVec, Problem, Time};

use super::attempts::Attempts;
use super::failure_detector::FailureDetector;
use super::file_system::FileSystem;
use super::master::MasterState;
use super::partitions::Partitions;
use super::policy::{JobScheduler, ShufflePartitioner};
use super::queue::{JobQueue, QueueEntry};
use super::repair::Repairs;
use super::results::{Counters, Ending};
use super::running_job::RunningJob;
use super::running_jobs::RunningJobs;
use super::speculator::Speculator;
use super::tags::Subject;
use super::workers::{WorkerId, Workers};
use crate::record::Cause;
use crate::{Cloud, Driver, Notification, Tag, WaitingRequests, Workload};

/// Runs a cluster's jobs.
#[derive(Clone)]
pub struct MapReduceDriver {
    cluster: Arc<MapReduce>,
    jobs: IdVec<JobId, Job>,
    scheduler: Box<dyn JobScheduler>,
    partitioners: Vec<Box<dyn ShufflePartitioner>>,

    master: MasterState,
    workers: Workers,
    failure_detector: FailureDetector,
    files: FileSystem,
    repairs: Repairs,
    /// DataNodes that have yet to boot. No task starts before they have.
    booting: BTreeSet<WorkerId>,

    /// The jobs to come whose time is known, and the time that a timer was last set for.
    due: BTreeSet<(Time, JobId)>,
    awaited: Time,
    clients: ClosedLoops,
    running: RunningJobs,
    queue: JobQueue,
    deadlocked: BTreeSet<JobId>,
    /// Whether anything has happened that could let a task start.
    may_start: bool,
    attempts: Attempts,
    speculator: Speculator,
    counters: Counters,
}

impl MapReduceDriver {
    /// Draws the jobs. `partitioners` has one for each of the cluster's profiles.
    pub fn new(
        cluster: Arc<MapReduce>,
        platform: &Platform,
        seed: u64,
        scheduler: Box<dyn JobScheduler>,
        partitioners: Vec<Box<dyn ShufflePartitioner>>,
    ) -> Result<MapReduceDriver, Problem> {
        let jobs = cluster.jobs(platform, seed)?;
        let clients = cluster.clients(&jobs, seed);
        let known = jobs.entries().filter(|(id, _)| !clients.is_untaken(id.index()));
        Ok(MapReduceDriver {
            master: MasterState::new(cluster.master),
            workers: Workers::new(&cluster.vms, platform),
            failure_detector: FailureDetector::new(cluster.heartbeat_timeout),
            files: FileSystem::new(&cluster, seed),
            repairs: Repairs::new(&cluster, seed),
            booting: BTreeSet::new(),
            due: known.map(|(id, job)| (job.submit, id)).collect(),
            awaited: Time::ZERO,
            clients,
            running: RunningJobs::default(),
            queue: JobQueue::default(),
            deadlocked: BTreeSet::new(),
            may_start: false,
            attempts: Attempts::new(cluster.vms.len()),
            speculator: Speculator::new(&cluster, platform),
            counters: Counters::new(jobs.len()),
            cluster,
            jobs,
            scheduler,
            partitioners,
        })
    }

    /// Whether a VM is the master's or a DataNode, so that an autoscaler has no say over it.
    fn depends_on(&self, vm: VmId) -> bool {
        let is_data_node = |worker| self.files.placement().is_data_node(worker);
        !self.is_done() && (self.master.runs_on(vm) || self.workers.find(vm).is_some_and(is_data_node))
    }

    /// The DataNodes are the workers that are leased at the start, and more if replication needs them.
    fn lease_data_nodes(&self, cause: Cause, cloud: &mut Cloud) -> Vec<WorkerId> {
        let is_leased = |worker: &WorkerId| cloud.vm(self.workers.vm(*worker)).is_leased();
        let (mut data_nodes, others): (Vec<WorkerId>, Vec<WorkerId>) =
            self.workers.ids().partition(is_leased);
        let missing = self.cluster.replication.saturating_sub(data_nodes.len());
        for worker in others.into_iter().take(missing) {
            cloud.require_vm(self.workers.vm(worker), cause);
            data_nodes.push(worker);
        }
        data_nodes
    }

    fn submit_due_jobs(&mut self, cause: Cause, cloud: &mut Cloud) {
        while let Some(&(submit, id)) = self.due.first() {
            if submit > cloud.now() {
                if std::mem::replace(&mut self.awaited, submit) != submit {
                    // A submission follows from nothing that happened in the run.
                    cloud.set_timer(submit, Subject::Submission.tag(), Cause::START);
                }
                return;
            }
            let job = &self.jobs[id];
            let partitions = match Partitions::new(job, &mut *self.partitioners[job.profile]) {
                Ok(partitions) => partitions,
                Err(error) => return cloud.abort(error),
            };
            let reduce_after = self.cluster.reduce_after;
            let running =
                RunningJob::new(id, job, reduce_after, partitions, &self.files, &self.workers, cause);
            self.running.insert(id, running);
            self.due.pop_first();
            self.update_job(id, cloud);
        }
    }

    /// Follows every change of a running job: ends it, or brings its place in the queue up to date.
    fn update_job(&mut self, id: JobId, cloud: &mut Cloud) {
        let job = &self.running[id];
        let since = self.queue.remove(id).map_or(cloud.now(), |entry| entry.since);
        self.deadlocked.remove(&id);
        if job.has_ended() {
            return self.end_job(id, cloud);
        }
        let tasks = job.startable_tasks();
        if tasks > 0 {
            let rank = self.scheduler.rank(&job.view());
            self.queue.insert(id, QueueEntry { rank, since, tasks, declined: 0 });
            self.may_start = true;
        }
        if job.may_be_deadlocked() {
            self.deadlocked.insert(id);
        }
    }

    fn end_job(&mut self, id: JobId, cloud: &mut Cloud) {
        for task in self.running[id].running_tasks() {
            self.kill_attempts(task, cloud);
        }
        let failure = self.running[id].end(&self.files, &mut self.workers, cloud);
        self.running.remove(id);
        self.speculator.job_ended(id);
        self.counters.count_end(id, cloud.now(), failure.map_or(Ending::Completed, Ending::Failed));
        match self.clients.answer(id.index(), cloud.now()) {
            Ok(Some((next, time))) => {
                self.jobs[JobId::new(next)].submit = time;
                self.due.insert((time, JobId::new(next)));
                cloud.set_timer(time, Subject::Submission.tag(), cloud.cause());
            }
            Ok(None) => {}
            Err(problem) => cloud.abort(problem),
        }
        if self.is_done() {
            self.repairs.stop(cloud);
            self.failure_detector.stop(cloud);
            self.cluster.vms.iter().copied().chain(self.master.vm()).for_each(|vm| cloud.note_use(vm));
        }
    }
}

impl Driver for MapReduceDriver {
    fn workload(&self) -> Workload {
        Workload::MapReduce
    }

    fn start(&mut self, cloud: &mut Cloud) {
        self.master.start(Cause::START, cloud);
        if !self.master.is_up() {
            self.repairs.pause();
        }
        let data_nodes = self.lease_data_nodes(Cause::START, cloud);
        self.booting.extend(data_nodes.iter().filter(|&&worker| !self.workers.is_up(worker, cloud)));
        self.files.start(&self.jobs, data_nodes, &self.workers, cloud);
        self.submit_due_jobs(Cause::START, cloud);
    }

    fn notify(&mut self, notification: Notification, cloud: &mut Cloud) {
        if self.is_done() {
            return;
        }
        let cause = cloud.cause();
        match notification {
            Notification::TransferDone(tag, transfer) => {
                self.transfer_ended(Subject::of(tag), transfer, true, cause, cloud);
            }
            Notification::TransferFailed(tag, transfer) => {
                self.transfer_ended(Subject::of(tag), transfer, false, cause, cloud);
            }
            Notification::WorkDone { hold, .. } => {
                self.speculator.work_done(hold, cloud);
                self.write_output(hold, cause, cloud);
            }
            Notification::Timer(tag) => match Subject::of(tag) {
                Subject::Submission => self.submit_due_jobs(cause, cloud),
                Subject::HeartbeatTimeout(worker) => self.detect_crash(worker, cause, cloud),
                Subject::StragglerCheck(task) => {
                    // A task gets one backup at a time.
                    if let [hold] = self.running.task(task).attempts[..] {
                        self.may_start |= self.speculator.check(hold, cause, cloud);
                    }
                }
                Subject::LocalityWait(job) => {
                    self.queue.wake(job);
                    self.may_start = true;
                }
                _ => {}
            },
            Notification::VmOpened(vm) => self.vm_opened(vm, cause, cloud),
            Notification::VmCrashed(vm) => self.vm_crashed(vm, cause, cloud),
            // The crash that follows a lost hold deals with it, and a VM with anything needed is not released.
            Notification::HoldLost { .. } | Notification::VmClosing(_) | Notification::VmReleased(_) => {}
        }
    }

    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        self.assign_slots(horizon, cloud)
    }

    fn is_done(&self) -> bool {
        self.due.is_empty() && self.running.is_empty()
    }

    fn waiting(&self, demand: &mut dyn FnMut(WaitingRequests)) {
        if self.queue.tasks() == 0 {
            return;
        }
        match self.master.vm() {
            Some(vm) if !self.master.is_up() => demand(WaitingRequests::of_slots(&[vm], 1)),
            _ => demand(WaitingRequests::of_slots(&self.cluster.vms, self.queue.tasks())),
        }
    }

    fn keeps(&self, vm: VmId) -> bool {
        let has_data =
            |worker| !self.workers.map_outputs(worker).is_empty() || self.files.has_replica_on(worker);
        self.depends_on(vm) || (!self.is_done() && self.workers.find(vm).is_some_and(has_data))
    }

    fn stands_on(&self, vm: VmId) -> bool {
        self.depends_on(vm)
    }

    fn failure(&self) -> Option<String> {
        self.scheduler.failure().or_else(|| self.partitioners.iter().find_map(|policy| policy.failure()))
    }

    fn describe(&self, tag: Tag) -> String {
        match Subject::of(tag).describe() {
            Some((job, what)) => format!("{what} of {}", self.jobs[job].name),
            None => String::new(),
        }
    }

    fn source(&self, tag: Tag) -> String {
        match Subject::of(tag).describe() {
            Some((job, _)) => self.jobs[job].name.clone(),
            None => self.workload().name().to_owned(),
        }
    }

    fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        let obstacle = if !self.master.is_up() {
            "the master is down"
        } else if self.cluster.vms.iter().all(|&vm| cloud.vm(vm).is_faulty()) {
            "every worker is down"
        } else {
            "its tasks wait for a slot or a link that never comes"
        };
        self.counters.report(&self.jobs, obstacle, cloud, outcome);
    }
}
