//! Finding attempts that work for much longer than their peers did, and workers for their backups.

use std::collections::BTreeSet;

use cumulo_model::Time;
use cumulo_model::mapreduce::{JobId, MapReduce};
use cumulo_model::platform::Platform;
use cumulo_model::units::Duration;
use rustc_hash::FxHashMap;

use super::attempt::Attempt;
use super::file_system::FileSystem;
use super::running_job::RunningJob;
use super::tags::{Phase, Subject, TaskId};
use super::workers::{FreeWorker, WorkerId, Workers};
use crate::record::Cause;
use crate::{Cloud, HoldId, TimerId};

/// How long finished work took, against what its bytes and rate alone would give.
#[derive(Clone, Copy, Debug, Default)]
struct Slowdown {
    actual_s: f64,
    nominal_s: f64,
}

impl Slowdown {
    fn ratio(self) -> Option<f64> {
        if self.nominal_s > 0.0 { Some(self.actual_s / self.nominal_s) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
struct WorkingAttempt {
    task: TaskId,
    since: Time,
    nominal: Duration,
    /// Goes off when it would become a straggler.
    timer: Option<TimerId>,
    straggling_since: Option<Time>,
}

/// Without speculation it keeps nothing. Nothing goes through its hash maps in their order.
#[derive(Clone, Debug)]
pub(super) struct Speculator {
    /// How many times slower than expected a straggler is.
    threshold: Option<f64>,
    median_speed: f64,
    /// Of all jobs together. It stands in until a phase has its own.
    overall: Slowdown,
    by_phase: FxHashMap<JobId, [Slowdown; 2]>,
    working: FxHashMap<HoldId, WorkingAttempt>,
    /// Stragglers that have no backup yet, and since when.
    stragglers: BTreeSet<(Time, HoldId)>,
}

impl Speculator {
    pub fn new(cluster: &MapReduce, platform: &Platform) -> Speculator {
        let mut speeds: Vec<f64> = cluster.vms.iter().map(|&vm| platform.vm(vm).speed).collect();
        speeds.sort_by(f64::total_cmp);
        Speculator {
            threshold: cluster.straggler,
            median_speed: speeds[speeds.len() / 2],
            overall: Slowdown::default(),
            by_phase: FxHashMap::default(),
            working: FxHashMap::default(),
            stragglers: BTreeSet::new(),
        }
    }

    /// Those without a backup, the oldest first.
    pub fn stragglers(&self) -> impl Iterator<Item = (Time, HoldId)> {
        self.stragglers.iter().copied()
    }

    pub fn work_began(
        &mut self,
        hold: HoldId,
        task: TaskId,
        nominal: Duration,
        cause: Cause,
        cloud: &mut Cloud,
    ) {
        if self.threshold.is_some() {
            let attempt =
                WorkingAttempt { task, since: cloud.now(), nominal, timer: None, straggling_since: None };
            self.working.insert(hold, attempt);
            self.check_later(hold, cause, cloud);
        }
    }

    pub fn work_done(&mut self, hold: HoldId, cloud: &mut Cloud) {
        self.stop_watching(hold, cloud);
        let Some(WorkingAttempt { task, since, nominal, .. }) = self.working.remove(&hold) else { return };
        let own = &mut self.by_phase.entry(task.job).or_default()[task.phase as usize];
        for slowdown in [&mut self.overall, own] {
            slowdown.actual_s += Duration::between(since, cloud.now()).seconds();
            slowdown.nominal_s += nominal.seconds();
        }
    }

    pub fn attempt_ended(&mut self, hold: HoldId, cloud: &mut Cloud) {
        self.stop_watching(hold, cloud);
        self.working.remove(&hold);
    }

    pub fn job_ended(&mut self, job: JobId) {
        self.by_phase.remove(&job);
    }

    /// Returns whether an attempt is a straggler. If not, it is checked again when it would be one.
    pub fn check(&mut self, hold: HoldId, cause: Cause, cloud: &mut Cloud) -> bool {
        self.stop_watching(hold, cloud);
        if self.deadline(hold).is_some_and(|deadline| deadline <= cloud.now())
            && let Some(attempt) = self.working.get_mut(&hold)
        {
            attempt.straggling_since = Some(cloud.now());
            self.stragglers.insert((cloud.now(), hold));
            return true;
        }
        self.check_later(hold, cause, cloud);
        false
    }

    /// The attempt is no straggler and has no timer from now on. Its time still counts when its work is done.
    pub fn stop_watching(&mut self, hold: HoldId, cloud: &mut Cloud) {
        let Some(attempt) = self.working.get_mut(&hold) else { return };
        if let Some(timer) = attempt.timer.take() {
            cloud.cancel_timer(timer);
        }
        if let Some(since) = attempt.straggling_since.take() {
            self.stragglers.remove(&(since, hold));
        }
    }

    fn check_later(&mut self, hold: HoldId, cause: Cause, cloud: &mut Cloud) {
        if let Some(deadline) = self.deadline(hold)
            && let Some(attempt) = self.working.get_mut(&hold)
        {
            attempt.timer =
                Some(cloud.set_monitor(deadline, Subject::StragglerCheck(attempt.task).tag(), cause));
        }
    }

    /// When an attempt that is working becomes a straggler, by what is known now.
    fn deadline(&self, hold: HoldId) -> Option<Time> {
        let WorkingAttempt { task, since, nominal, .. } = *self.working.get(&hold)?;
        if nominal == Duration::ZERO {
            return None;
        }
        let own = self.by_phase.get(&task.job).and_then(|phases| phases[task.phase as usize].ratio());
        let slowdown = own.or(self.overall.ratio()).unwrap_or(1.0 / self.median_speed);
        Some(since + nominal * (self.threshold? * slowdown))
    }
}

/// Another worker than the straggler's, as near to its block as can be. None if its input is gone.
pub(super) fn worker_for_backup(
    straggler: &Attempt,
    job: &RunningJob,
    files: &FileSystem,
    workers: &Workers,
) -> Option<WorkerId> {
    let task = straggler.task();
    let replicas = match task.phase {
        Phase::Map if files.is_input_lost(task.job, task.number) => return None,
        Phase::Map => files.input_replicas(task.job, task.number),
        Phase::Reduce if job.lacks_map_output() => return None,
        Phase::Reduce => &[],
    };
    let is_other = |free: &FreeWorker| free.id != straggler.worker();
    let first_other = |set: &BTreeSet<FreeWorker>| set.iter().copied().find(is_other);
    let node_local = replicas.iter().filter_map(|&replica| workers.if_free(replica)).filter(is_other).min();
    let rack_local =
        || replicas.iter().filter_map(|&replica| first_other(workers.free_in(workers.rack(replica)))).min();
    let best = node_local.or_else(rack_local).or_else(|| first_other(workers.free()))?;
    Some(best.id)
}
