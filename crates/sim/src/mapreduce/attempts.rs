//! An attempt at a task: take a slot, fetch, work, and finish or be stopped.

use std::ops::{Index, IndexMut};

use cumulo_model::mapreduce::JobId;
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{Distribution, Stream, Time};
use rustc_hash::FxHashMap;

use super::MapReduceDriver;
use super::policy::Locality;
use super::run::Finish;
use super::shuffle::{Intake, Piece};
use super::tags::{Phase, Subject, TaskId};
use super::workers::WorkerId;
use super::writing::Writing;
use crate::{Claim, Cloud, HoldId, TimerId, TransferId, Work};

/// What a transfer carries.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cargo {
    For(HoldId, Load),
    Repair,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Load {
    Block(Bytes),
    Shuffle(Piece),
    Output,
}

#[derive(Debug)]
pub(super) struct Attempt {
    pub task: TaskId,
    pub worker: WorkerId,
    pub began: Time,
    /// How many attempts at its task came before.
    number: u32,
    pub is_backup: bool,
    pub locality: Locality,
    /// Some may have ended; `in_flight` counts the others.
    pub transfers: Vec<TransferId>,
    pub in_flight: u32,
    /// The input that has reached it or was there, and how much of that crossed the network.
    pub received: Bytes,
    pub fetched: Bytes,
    pub intake: Intake,
    pub working_since: Option<Time>,
    pub overdue: Option<TimerId>,
    pub writing: Writing,
}

/// The attempts that really run. Nothing goes through them in the map's order.
#[derive(Debug, Default)]
pub(super) struct Attempts(FxHashMap<HoldId, Attempt>);

impl Attempts {
    pub fn get(&self, hold: HoldId) -> Option<&Attempt> {
        self.0.get(&hold)
    }
}

impl Index<HoldId> for Attempts {
    type Output = Attempt;

    fn index(&self, hold: HoldId) -> &Attempt {
        &self.0[&hold]
    }
}

impl IndexMut<HoldId> for Attempts {
    fn index_mut(&mut self, hold: HoldId) -> &mut Attempt {
        self.0.get_mut(&hold).expect("the attempt is running")
    }
}

impl MapReduceDriver<'_> {
    /// Starts a task on a worker with a free slot. If the task is running, this is its backup.
    pub(super) fn start_attempt(&mut self, id: TaskId, worker: WorkerId, cloud: &mut Cloud) {
        let run = &mut self.runs[id.job];
        run.phase(id.phase).running += 1;
        let unblocked = run.reducers_ready;
        let task = &mut run.phase(id.phase).all[id.number as usize];
        let is_backup = !task.attempts.is_empty();
        let (subject, since) = match id.phase {
            _ if is_backup => (Subject::Backup(id), cloud.setback(task.began)),
            Phase::Map => (Subject::Attempt(id), task.ready),
            Phase::Reduce => (Subject::Attempt(id), task.ready.max(unblocked)),
        };
        let vm = self.workers.all[worker].vm;
        let hold = cloud.hold(vm, Claim::SLOT, subject.tag(), since).expect("the worker has a free slot");
        let attempt = Attempt {
            task: id,
            worker,
            began: cloud.now(),
            number: task.started,
            is_backup,
            locality: Locality::Node,
            transfers: Vec::new(),
            in_flight: 0,
            received: Bytes::ZERO,
            fetched: Bytes::ZERO,
            intake: Intake::default(),
            working_since: None,
            overdue: None,
            writing: Writing::default(),
        };
        self.tally.count_start(&attempt, task.started > 0);
        self.attempts.0.insert(hold, attempt);
        self.workers.all[worker].attempts.insert(hold);
        task.attempts.push(hold);
        task.started += 1;
        if !is_backup {
            task.began = cloud.cause();
        }
        if id.phase == Phase::Map {
            run.pending_maps.all.remove(&id.number);
            self.fetch_block(hold, cloud);
        } else {
            run.pending_reducers.remove(&id.number);
            run.fetching.insert(hold);
            self.fetch_shuffle(hold, cloud);
        }
        self.review(id.job, cloud);
        self.follow_vms(cloud);
    }

    /// Without a live copy, the attempt idles until the master notices the loss.
    fn fetch_block(&mut self, hold: HoldId, cloud: &mut Cloud) {
        let Attempt { task, worker, .. } = self.attempts[hold];
        let Some(block) = self.files.input(task.job, task.number) else {
            return self.begin_work(hold, cloud);
        };
        let Some((locality, source)) = self.files.nearest(block, worker, &self.workers, cloud) else {
            return;
        };
        let bytes = self.files.blocks[block].bytes;
        self.attempts[hold].locality = locality;
        if source == worker {
            self.attempts[hold].received = bytes;
            self.begin_work(hold, cloud);
        } else {
            self.send_for(hold, (source, worker), bytes, Load::Block(bytes), cloud);
        }
    }

    /// Asks for as much of a reducer's input as is on offer, and begins its work once it has everything.
    fn fetch_shuffle(&mut self, hold: HoldId, cloud: &mut Cloud) {
        let Attempt { task, worker, .. } = self.attempts[hold];
        let share = self.runs[task.job].bytes_of(task, &self.jobs[task.job]).0;
        self.attempts[hold].intake.catch_up(&self.runs[task.job].shuffle, task.number);
        loop {
            let (attempt, shuffle, job) =
                (&mut self.attempts[hold], &self.runs[task.job].shuffle, &self.jobs[task.job]);
            if attempt.in_flight == self.cluster.parallel_fetches {
                return;
            }
            match attempt.intake.take(shuffle, job, share, |holder| self.workers.is_up(holder, cloud)) {
                Some((holder, piece)) if holder == worker || piece.bytes == Bytes::ZERO => {
                    attempt.received += piece.bytes
                }
                Some((holder, piece)) => {
                    self.send_for(hold, (holder, worker), piece.bytes, Load::Shuffle(piece), cloud)
                }
                None if attempt.in_flight == 0 && attempt.intake.is_complete(job) => break,
                None => return,
            }
        }
        self.runs[task.job].fetching.remove(&hold);
        self.begin_work(hold, cloud);
    }

    pub(super) fn send_for(
        &mut self,
        hold: HoldId,
        ends: (WorkerId, WorkerId),
        bytes: Bytes,
        load: Load,
        cloud: &mut Cloud,
    ) {
        let task = self.attempts[hold].task;
        let subject = if matches!(load, Load::Output) { Subject::Output(task) } else { Subject::Input(task) };
        let transfer = self.send(ends, bytes, subject, Cargo::For(hold, load), cloud);
        let attempt = &mut self.attempts[hold];
        attempt.transfers.push(transfer);
        attempt.in_flight += 1;
    }

    pub(super) fn load_arrived(&mut self, hold: HoldId, load: Load, cloud: &mut Cloud) {
        let attempt = &mut self.attempts[hold];
        attempt.in_flight -= 1;
        if let Load::Block(bytes) | Load::Shuffle(Piece { bytes, .. }) = load {
            (attempt.received, attempt.fetched) = (attempt.received + bytes, attempt.fetched + bytes);
        }
        match load {
            Load::Block(_) => self.begin_work(hold, cloud),
            Load::Shuffle(_) => self.fetch_shuffle(hold, cloud),
            Load::Output if attempt.in_flight == 0 => self.write_next_block(hold, cloud),
            Load::Output => {}
        }
    }

    pub(super) fn load_failed(&mut self, hold: HoldId, load: Load, cloud: &mut Cloud) {
        let attempt = &mut self.attempts[hold];
        if !self.workers.is_up(attempt.worker, cloud) {
            return;
        }
        let job = attempt.task.job;
        attempt.in_flight -= 1;
        match load {
            Load::Block(_) => self.fetch_block(hold, cloud),
            Load::Shuffle(piece) => {
                attempt.intake.give_back(piece, &self.runs[job].shuffle, &self.jobs[job]);
                self.fetch_shuffle(hold, cloud);
            }
            Load::Output => self.write_block_again(hold, cloud),
        }
    }

    /// How long an attempt computes for at speed 1, without noise.
    pub(super) fn nominal_time(&self, attempt: &Attempt) -> Duration {
        let profile = &self.cluster.profiles[self.jobs[attempt.task.job].profile];
        let rate = if attempt.task.phase == Phase::Map { profile.map_rate } else { profile.reduce_rate };
        self.cluster.overhead + attempt.received / rate
    }

    fn begin_work(&mut self, hold: HoldId, cloud: &mut Cloud) {
        let attempt = &self.attempts[hold];
        let (task, job) = (attempt.task, &self.jobs[attempt.task.job]);
        let mut compute =
            self.nominal_time(attempt) / cloud.platform().vm(self.workers.all[attempt.worker].vm).speed;
        if self.cluster.noise > 0.0 {
            let name = format!("mapreduce/noise/{}/{task}", task.job.0);
            let mut random = Stream::numbered(cloud.seed(), &name, attempt.number.into());
            compute =
                compute * Distribution::LogNormal { mean: 1.0, cv: self.cluster.noise }.sample(&mut random);
        }
        let write = self.runs[task.job].bytes_of(task, job).1;
        cloud.run(hold, Work { read: attempt.received, write, ..Work::computing(compute) });
        let is_final = task.phase == Phase::Reduce || job.reducers == 0;
        let attempt = &mut self.attempts[hold];
        (attempt.working_since, attempt.transfers) = (Some(cloud.now()), Vec::new());
        attempt.writing.left = if is_final { write } else { Bytes::ZERO };
        self.watch_for_straggler(hold, cloud);
    }

    pub(super) fn work_done(&mut self, hold: HoldId, cloud: &mut Cloud) {
        self.note_pace(hold, cloud);
        self.write_next_block(hold, cloud);
    }

    /// Makes an attempt that has written everything the result of its task.
    pub(super) fn commit(&mut self, hold: HoldId, cloud: &mut Cloud) {
        let Some(attempt) = self.vacate(hold, cloud) else { return };
        let Attempt { task: id, worker, .. } = attempt;
        self.stop_attempts(id, cloud);
        let (at, blocks) = (cloud.now(), self.keep_output(&attempt, cloud));
        let task = self.runs.task(id);
        task.finish = Some(Finish { at, took: Duration::between(attempt.began, at), worker, blocks });
        let is_first = !std::mem::replace(&mut task.has_ever_finished, true);
        self.tally.count_finish(&attempt, is_first);
        let run = &mut self.runs[id.job];
        run.phase(id.phase).done += 1;
        if id.phase == Phase::Map && self.jobs[id.job].reducers > 0 {
            if run.maps.done == run.maps_before_reducers {
                run.reducers_ready = cloud.cause();
            }
            run.shuffle.add(id.number, worker, &mut self.workers);
            self.offer_output(id.job, cloud);
        }
        self.review(id.job, cloud);
    }

    pub(super) fn offer_output(&mut self, id: JobId, cloud: &mut Cloud) {
        let (run, job) = (&mut self.runs[id], &self.jobs[id]);
        if run.has_output_to_offer(job) {
            run.shuffle.offer(job);
            run.fetching.clone().into_iter().for_each(|hold| self.fetch_shuffle(hold, cloud));
        }
    }

    /// Frees all that an attempt has in the cloud, if it really runs. The master still counts it.
    fn vacate(&mut self, hold: HoldId, cloud: &mut Cloud) -> Option<Attempt> {
        self.stop_watching(hold, cloud);
        let attempt = self.attempts.0.remove(&hold)?;
        attempt.transfers.iter().for_each(|&transfer| cloud.cancel_transfer(transfer));
        cloud.release(hold);
        self.workers.all[attempt.worker].attempts.remove(&hold);
        self.runs[attempt.task.job].fetching.remove(&hold);
        Some(attempt)
    }

    /// As `vacate`, for an attempt that comes to nothing.
    pub(super) fn waste(&mut self, hold: HoldId, cloud: &mut Cloud) -> Option<TaskId> {
        let attempt = self.vacate(hold, cloud)?;
        self.tally.wasted += Duration::between(attempt.began, cloud.now()).seconds();
        Some(attempt.task)
    }

    /// Stops one of the attempts that the master counts for a task.
    pub(super) fn stop_attempt(&mut self, task: TaskId, hold: HoldId, cloud: &mut Cloud) {
        self.waste(hold, cloud);
        self.runs.task(task).attempts.retain(|other| *other != hold);
        self.runs[task.job].phase(task.phase).running -= 1;
    }

    pub(super) fn stop_attempts(&mut self, task: TaskId, cloud: &mut Cloud) {
        self.runs
            .task(task)
            .attempts
            .clone()
            .into_iter()
            .for_each(|hold| self.stop_attempt(task, hold, cloud));
    }

    pub(super) fn running_tasks(&self, job: JobId) -> Vec<TaskId> {
        let phases = [(Phase::Map, &self.runs[job].maps), (Phase::Reduce, &self.runs[job].reducers)];
        let running = phases.into_iter().filter(|(_, tasks)| tasks.running > 0).flat_map(|(phase, tasks)| {
            let numbered = (0..).zip(&tasks.all).filter(|(_, task)| !task.attempts.is_empty());
            numbered.map(move |(number, _)| phase.task(job, number))
        });
        running.collect()
    }
}
