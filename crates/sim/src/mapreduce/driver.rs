//! The master's state, the notices that move it, and a job's beginning and end.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::arrivals::ClosedLoops;
use cumulo_model::mapreduce::{Job, JobId, MapReduce};
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{Platform, VmId};
use cumulo_model::units::Bytes;
use cumulo_model::{Id, IdVec, Problem, Stream, Time};

use super::attempts::{Attempts, Cargo};
use super::failures::Death;
use super::files::Files;
use super::policy::{JobScheduler, ShufflePartitioner};
use super::queue::{JobQueue, Ticket};
use super::repair::Repairs;
use super::results::{Ending, Tally};
use super::run::{Run, Runs, partition};
use super::speculation::Speculation;
use super::tags::Subject;
use super::workers::{WorkerId, Workers};
use crate::record::Cause;
use crate::{Cloud, Demand, Driver, Notice, Tag, TransferId, Workload};

/// Runs a cluster's jobs.
pub struct MapReduceDriver<'a> {
    pub(super) cluster: &'a MapReduce,
    pub(super) jobs: IdVec<JobId, Job>,
    pub(super) scheduler: Box<dyn JobScheduler>,
    partitioners: Vec<Box<dyn ShufflePartitioner>>,

    pub(super) workers: Workers,
    pub(super) files: Files,
    pub(super) repairs: Repairs,
    /// Chooses the homes of output blocks.
    pub(super) random: Stream,
    /// Workers with inputs that have yet to boot. No task starts before they have.
    pub(super) booting: BTreeSet<WorkerId>,
    /// Crashes that the master has yet to notice.
    pub(super) deaths: BTreeMap<WorkerId, Death>,
    /// Since when the master has been up, if it is.
    pub(super) master_up: Option<Time>,

    /// The jobs to come whose time is known, and the time that a timer was last set for.
    due: BTreeSet<(Time, JobId)>,
    awaited: Time,
    clients: ClosedLoops,
    pub(super) runs: Runs,
    pub(super) queue: JobQueue,
    pub(super) deadlocked: BTreeSet<JobId>,
    /// Whether anything has happened that could let a task start.
    pub(super) may_start: bool,
    pub(super) attempts: Attempts,
    /// What each transfer carries, by its index.
    cargo: Vec<Cargo>,
    pub(super) speculation: Speculation,
    pub(super) tally: Tally,
}

impl<'a> MapReduceDriver<'a> {
    /// Draws the jobs. `partitioners` has one for each of the cluster's profiles.
    pub fn new(
        cluster: &'a MapReduce,
        platform: &Platform,
        seed: u64,
        scheduler: Box<dyn JobScheduler>,
        partitioners: Vec<Box<dyn ShufflePartitioner>>,
    ) -> Result<MapReduceDriver<'a>, Problem> {
        let jobs = cluster.jobs(platform, seed)?;
        let clients = cluster.clients(&jobs, seed);
        let known = jobs.entries().filter(|(id, _)| !clients.is_untaken(id.index()));
        Ok(MapReduceDriver {
            workers: Workers::new(&cluster.vms, platform),
            files: Files::default(),
            repairs: Repairs::new(cluster.vms.len(), seed),
            random: Stream::new(seed, "mapreduce/outputs"),
            booting: BTreeSet::new(),
            deaths: BTreeMap::new(),
            master_up: None,
            due: known.map(|(id, job)| (job.submit, id)).collect(),
            awaited: Time::ZERO,
            clients,
            runs: Runs::default(),
            queue: JobQueue::default(),
            deadlocked: BTreeSet::new(),
            may_start: false,
            attempts: Attempts::default(),
            cargo: Vec::new(),
            speculation: Speculation::new(cluster, platform),
            tally: Tally::new(jobs.len()),
            cluster,
            jobs,
            scheduler,
            partitioners,
        })
    }

    pub(super) fn is_master(&self, vm: VmId) -> bool {
        self.cluster.master.is_some_and(|master| master.vm == vm)
    }

    /// Whether the master or the file system stands on a VM, so that an autoscaler has no say over it.
    pub(super) fn depends_on(&self, vm: VmId) -> bool {
        !self.is_done()
            && (self.is_master(vm) || self.workers.find(vm).is_some_and(|at| self.files.is_store(at)))
    }

    /// The file system lies on the workers that are leased at the start, and on more if its copies need them.
    fn lease_stores(&self, cloud: &mut Cloud) -> Vec<WorkerId> {
        let is_leased = |worker: &WorkerId| cloud.vm(self.workers.all[*worker].vm).is_leased();
        let (mut stores, others): (Vec<WorkerId>, Vec<WorkerId>) =
            self.workers.all.ids().partition(is_leased);
        for worker in others.into_iter().take(self.cluster.replication.saturating_sub(stores.len())) {
            cloud.require_vm(self.workers.all[worker].vm);
            stores.push(worker);
        }
        stores.sort_unstable();
        stores
    }

    fn submit_due_jobs(&mut self, cloud: &mut Cloud) {
        while let Some(&(submit, id)) = self.due.first() {
            if submit > cloud.now() {
                if std::mem::replace(&mut self.awaited, submit) != submit {
                    // A submission follows from nothing that happened in the run.
                    cloud.because(Cause::START);
                    cloud.set_timer(submit, Subject::Arrival.tag());
                }
                return;
            }
            let job = &self.jobs[id];
            let bounds = match partition(job, &mut *self.partitioners[job.profile]) {
                Ok(bounds) => bounds,
                Err(error) => return cloud.abort(error),
            };
            self.runs
                .0
                .insert(id, Box::new(Run::new(id, job, self.cluster.reduce_after, bounds, cloud.cause())));
            self.due.pop_first();
            (0..job.maps).rev().for_each(|map| self.queue_map(id, map));
            self.review(id, cloud);
        }
    }

    pub(super) fn queue_map(&mut self, job: JobId, map: u32) {
        self.runs[job].pending_maps.add(map, &self.files, &self.workers);
        if let Some(block) = self.files.input(job, map).filter(|&block| self.files.is_lost(block)) {
            self.doom(block);
        }
    }

    /// Follows every change of a running job: ends it, or brings its place in the queue up to date.
    pub(super) fn review(&mut self, id: JobId, cloud: &mut Cloud) {
        let (run, job) = (&self.runs[id], &self.jobs[id]);
        let since = self.queue.remove(id).map_or(cloud.now(), |ticket| ticket.since);
        self.deadlocked.remove(&id);
        if run.doom.is_some() || run.is_complete(job) {
            return self.end_job(id, cloud);
        }
        let tasks = (run.pending_maps.all.len() + run.startable_reducers()) as u64;
        if tasks > 0 {
            self.queue.insert(id, Ticket { rank: self.scheduler.rank(&run.view(id, job)), since, tasks });
            self.may_start = true;
        }
        if run.may_be_deadlocked() {
            self.deadlocked.insert(id);
        }
    }

    fn end_job(&mut self, id: JobId, cloud: &mut Cloud) {
        // The master may not have noticed yet, but a job with a hole in its output has not succeeded.
        if let Some(block) = self.lost_output(id) {
            self.doom(block);
        }
        for task in self.running_tasks(id) {
            self.stop_attempts(task, cloud);
        }
        self.stop_waiting(id, cloud);
        self.runs[id].shuffle.clear(&mut self.workers);
        let ending =
            self.runs.0.remove(&id).and_then(|run| run.doom).map_or(Ending::Completed, Ending::Failed);
        self.tally.jobs[id].end = Some((cloud.now(), ending));
        match self.clients.answer(id.index(), cloud.now()) {
            Ok(Some((next, time))) => {
                self.jobs[JobId::new(next)].submit = time;
                self.due.insert((time, JobId::new(next)));
                cloud.set_timer(time, Subject::Arrival.tag());
            }
            Ok(None) => {}
            Err(problem) => cloud.abort(problem),
        }
        if self.is_done() {
            self.repairs.stop(cloud);
            std::mem::take(&mut self.deaths).into_values().for_each(|death| cloud.cancel_timer(death.timer));
        }
    }

    pub(super) fn send(
        &mut self,
        (from, to): (WorkerId, WorkerId),
        bytes: Bytes,
        subject: Subject,
        cargo: Cargo,
        cloud: &mut Cloud,
    ) -> TransferId {
        let transfer = cloud.transfer(self.workers.node(from), self.workers.node(to), bytes, subject.tag());
        self.cargo.resize(self.cargo.len().max(transfer.index() + 1), cargo);
        self.cargo[transfer.index()] = cargo;
        transfer
    }

    fn transfer_ended(&mut self, transfer: TransferId, has_arrived: bool, cloud: &mut Cloud) {
        match self.cargo[transfer.index()] {
            Cargo::Repair => self.repair_ended(transfer, has_arrived, cloud),
            Cargo::For(hold, load) if has_arrived => self.load_arrived(hold, load, cloud),
            Cargo::For(hold, load) => self.load_failed(hold, load, cloud),
        }
    }
}

impl Driver for MapReduceDriver<'_> {
    fn workload(&self) -> Workload {
        Workload::MapReduce
    }

    fn start(&mut self, cloud: &mut Cloud) {
        let is_up = self
            .cluster
            .master
            .is_none_or(|master| cloud.require_vm(master.vm) && cloud.vm(master.vm).is_up());
        self.master_up = is_up.then_some(Time::ZERO);
        let stores = self.lease_stores(cloud);
        self.booting.extend(stores.iter().filter(|&&worker| !self.workers.is_up(worker, cloud)));
        self.files = Files::new(&self.jobs, self.cluster.replication, stores, &self.workers, cloud);
        self.submit_due_jobs(cloud);
    }

    fn notice(&mut self, notice: Notice, cloud: &mut Cloud) {
        match notice {
            _ if self.is_done() => {}
            Notice::TransferDone(_, transfer) => self.transfer_ended(transfer, true, cloud),
            Notice::TransferFailed(_, transfer) => self.transfer_ended(transfer, false, cloud),
            Notice::WorkDone { hold, .. } => self.work_done(hold, cloud),
            Notice::Timer(tag) => match Subject::of(tag) {
                Subject::Arrival => self.submit_due_jobs(cloud),
                Subject::Silence(worker) => self.notice_death(worker, cloud),
                Subject::Overdue(task) => self.check_for_straggler(task, cloud),
                _ => self.may_start = true,
            },
            Notice::VmOpened(vm) => self.vm_opened(vm, cloud),
            Notice::VmCrashed(vm) => self.vm_crashed(vm, cloud),
            // The crash that follows a lost hold deals with it, and a VM with anything needed is not released.
            Notice::HoldLost { .. } | Notice::VmClosing(_) | Notice::VmReleased(_) => {}
        }
    }

    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        self.give_out_slots(horizon, cloud)
    }

    fn is_done(&self) -> bool {
        self.due.is_empty() && self.runs.0.is_empty()
    }

    fn waiting(&self, demand: &mut dyn FnMut(Demand)) {
        let (vms, count) = match &self.cluster.master {
            Some(master) if self.master_up.is_none() => {
                (std::slice::from_ref(&master.vm), self.queue.tasks().min(1))
            }
            _ => (&self.cluster.vms[..], self.queue.tasks()),
        };
        if count > 0 {
            demand(Demand::of_slots(vms, count));
        }
    }

    fn keeps(&self, vm: VmId) -> bool {
        let has_data = |worker| self.workers.all[worker].outputs > 0 || self.files.holds_any(worker);
        self.depends_on(vm) || (!self.is_done() && self.workers.find(vm).is_some_and(has_data))
    }

    fn stands_on(&self, vm: VmId) -> bool {
        self.depends_on(vm)
    }

    fn describe(&self, tag: Tag) -> String {
        let described = Subject::of(tag).describe();
        described.map_or_else(String::new, |(job, what)| format!("{what} of {}", self.jobs[job].name))
    }

    fn source(&self, tag: Tag) -> String {
        Subject::of(tag).describe().map_or(self.workload().name(), |(job, _)| &self.jobs[job].name).to_owned()
    }

    fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        let obstacle = if self.master_up.is_none() {
            "the master is down"
        } else if self.workers.all.ids().all(|worker| cloud.vm(self.workers.all[worker].vm).is_faulty()) {
            "every worker is down"
        } else {
            "its tasks wait for a slot or a link that never comes"
        };
        self.tally.report(&self.jobs, obstacle, cloud, outcome);
    }
}
